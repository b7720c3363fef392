; passes: inferattrs,instcombine
; unchecked: @two_to_a_whole_power
; PRINTS: 32 inf 3 1 0

target triple = "x86_64-unknown-linux-gnu"

@format = private constant [16 x i8] c"%g %g %g %d %d\0A\00"
@marks = private constant [2 x i8] c".,"

declare double @pow(double, double)
declare double @fmod(double, double)
declare ptr @memchr(ptr, i32, i64)
declare i32 @printf(ptr, ...)

; CHECK-LABEL: @two_to_a_whole_power(
; CHECK-NEXT: call double @ldexp(double 1.000000e+00, i32 %n)
define double @two_to_a_whole_power(i32 %n) {
  %exponent = sitofp i32 %n to double
  %power = call double @pow(double 2.0, double %exponent)
  ret double %power
}

; CHECK-LABEL: @two_to_any_power(
; CHECK-NEXT: @pow
define double @two_to_any_power(double %exponent) {
  %power = call double @pow(double 2.0, double %exponent)
  ret double %power
}

; CHECK-LABEL: @finite_remainder(
; CHECK: frem
define double @finite_remainder(i32 %n) {
  %x = sitofp i32 %n to double
  %rest = call double @fmod(double %x, double 4.0)
  ret double %rest
}

; CHECK-LABEL: @remainder_may_fail(
; CHECK-NEXT: @fmod
define double @remainder_may_fail(double %x) {
  %rest = call double @fmod(double %x, double 4.0)
  ret double %rest
}

; CHECK-LABEL: @is_mark(
; CHECK-NOT: {{memchr|lshr}}
; CHECK: ret
define i32 @is_mark(i32 %letter) {
  %place = call ptr @memchr(ptr @marks, i32 %letter, i64 2)
  %found = icmp ne ptr %place, null
  %result = zext i1 %found to i32
  ret i32 %result
}

define i32 @main() {
  %small = call double @two_to_a_whole_power(i32 5)
  %huge = call double @two_to_a_whole_power(i32 5000)
  %rest = call double @finite_remainder(i32 7)
  %comma = call i32 @is_mark(i32 300)
  %dash = call i32 @is_mark(i32 45)
  call i32 (ptr, ...) @printf(ptr @format, double %small, double %huge, double %rest, i32 %comma, i32 %dash)
  ret i32 0
}
