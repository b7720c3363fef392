; passes: instcombine
; PRINTS: 4
; PRINTS: 4
; PRINTS: 2.77259
; PRINTS: 4
; PRINTS: 4
; PRINTS: 1.04858e+06
; PRINTS: 12
; PRINTS: 10000
; PRINTS: 0.03125

@format = constant [4 x i8] c"%g\0A\00"

declare i32 @printf(ptr, ...)
declare double @llvm.exp.f64(double) nounwind willreturn memory(none)
declare double @llvm.exp2.f64(double) nounwind willreturn memory(none)
declare double @llvm.log.f64(double) nounwind willreturn memory(none)
declare double @llvm.pow.f64(double, double) nounwind willreturn memory(none)

; CHECK-LABEL: @undone(
; CHECK-NEXT: ret double %x
define double @undone(double %x) {
  %e = call fast double @llvm.exp.f64(double %x)
  %r = call fast double @llvm.log.f64(double %e)
  ret double %r
}

; CHECK-LABEL: @strict_inside(
; CHECK: @llvm.log
define double @strict_inside(double %x) {
  %e = call nnan double @llvm.exp.f64(double %x)
  %r = call fast double @llvm.log.f64(double %e)
  ret double %r
}

; CHECK-LABEL: @other_base(
; CHECK: @llvm.log
define double @other_base(double %x) {
  %e = call fast double @llvm.exp2.f64(double %x)
  %r = call fast double @llvm.log.f64(double %e)
  ret double %r
}

; CHECK-LABEL: @root_squared(
; CHECK-NEXT: ret double %x
define double @root_squared(double %x) {
  %s = call fast double @llvm.sqrt.f64(double %x)
  %r = fmul fast double %s, %s
  ret double %r
}

; CHECK-LABEL: @root_of_a_square(
; CHECK-NEXT: @llvm.fabs
define double @root_of_a_square(double %x) {
  %s = fmul fast double %x, %x
  %r = call fast double @llvm.sqrt.f64(double %s)
  ret double %r
}

; CHECK-LABEL: @exponents_added(
; CHECK: @llvm.exp2
; CHECK-NOT: @llvm.exp2
define double @exponents_added(double %x) {
  %y = fmul fast double %x, %x
  %a = call fast double @llvm.exp2.f64(double %x)
  %b = call fast double @llvm.exp2.f64(double %y)
  %r = fmul fast double %a, %b
  ret double %r
}

; CHECK-LABEL: @divided_by_a_quotient(
; CHECK-NEXT: fmul
; CHECK-NEXT: ret
define double @divided_by_a_quotient(double %x) {
  %q = fdiv fast double 1.0, %x
  %r = fdiv fast double 3.0, %q
  ret double %r
}

; CHECK-LABEL: @constant_base(
; CHECK-NOT: @llvm.pow
; CHECK: @llvm.exp2
define double @constant_base(double %x) {
  %r = call fast double @llvm.pow.f64(double 10.0, double %x)
  ret double %r
}

; CHECK-LABEL: @half_exponent(
; CHECK-NOT: @llvm.pow
; CHECK: @llvm.sqrt
define double @half_exponent(double %x) {
  %r = call fast double @llvm.pow.f64(double %x, double -2.5)
  ret double %r
}

; CHECK-LABEL: @main(
define i32 @main() {
  %undone = call double @undone(double 4.0)
  call i32 (ptr, ...) @printf(ptr @format, double %undone)
  %strict_inside = call double @strict_inside(double 4.0)
  call i32 (ptr, ...) @printf(ptr @format, double %strict_inside)
  %other_base = call double @other_base(double 4.0)
  call i32 (ptr, ...) @printf(ptr @format, double %other_base)
  %root_squared = call double @root_squared(double 4.0)
  call i32 (ptr, ...) @printf(ptr @format, double %root_squared)
  %root_of_a_square = call double @root_of_a_square(double 4.0)
  call i32 (ptr, ...) @printf(ptr @format, double %root_of_a_square)
  %exponents_added = call double @exponents_added(double 4.0)
  call i32 (ptr, ...) @printf(ptr @format, double %exponents_added)
  %divided_by_a_quotient = call double @divided_by_a_quotient(double 4.0)
  call i32 (ptr, ...) @printf(ptr @format, double %divided_by_a_quotient)
  %constant_base = call double @constant_base(double 4.0)
  call i32 (ptr, ...) @printf(ptr @format, double %constant_base)
  %half_exponent = call double @half_exponent(double 4.0)
  call i32 (ptr, ...) @printf(ptr @format, double %half_exponent)
  ret i32 0
}
