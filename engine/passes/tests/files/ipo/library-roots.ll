; passes: inferattrs,instcombine
; PRINTS: 1.41421354 1.41421356 1.41421354 0 inf 3
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@format = constant [25 x i8] c"%.9g %.9g %.9g %g %g %g\0A\00"

declare double @sqrt(double)
declare i32 @printf(ptr, ...)

; CHECK-LABEL: @wanted_as_a_float(
; CHECK-NEXT: call float @sqrtf(float %x)
; CHECK-NEXT: ret
define float @wanted_as_a_float(float %x) {
  %wide = fpext float %x to double
  %root = call double @sqrt(double %wide)
  %r = fptrunc double %root to float
  ret float %r
}

; CHECK-LABEL: @wanted_as_a_double(
; CHECK: call double @sqrt(
define double @wanted_as_a_double(float %x) {
  %wide = fpext float %x to double
  %root = call double @sqrt(double %wide)
  ret double %root
}

; CHECK-LABEL: @of_a_size(
; CHECK-NEXT: @llvm.fabs.f32
; CHECK-NEXT: @llvm.sqrt.f32
; CHECK-NEXT: ret
define float @of_a_size(float %x) {
  %wide = fpext float %x to double
  %size = call double @llvm.fabs.f64(double %wide)
  %root = call double @sqrt(double %size)
  %r = fptrunc double %root to float
  ret float %r
}

; CHECK-LABEL: @half_power(
; CHECK-NOT: @llvm.pow
; CHECK: @llvm.sqrt
; CHECK: select
define double @half_power(double %x) {
  %r = call double @llvm.pow.f64(double %x, double 0.5)
  ret double %r
}

define i32 @main() {
  %a = call float @wanted_as_a_float(float 2.0)
  %b = call double @wanted_as_a_double(float 2.0)
  %c = call float @of_a_size(float -2.0)
  %d = call double @half_power(double -0.0)
  %e = call double @half_power(double 0xFFF0000000000000)
  %f = call double @half_power(double 9.0)
  %wide_a = fpext float %a to double
  %wide_c = fpext float %c to double
  call i32 (ptr, ...) @printf(ptr @format, double %wide_a, double %b, double %wide_c, double %d, double %e, double %f)
  ret i32 0
}
