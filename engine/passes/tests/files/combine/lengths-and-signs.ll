; passes: instcombine
; unchecked: @length @fused_length @not_a_length
; PRINTS: 5 5 1
target triple = "x86_64-unknown-linux-gnu"

@format = private constant [10 x i8] c"%g %g %d\0A\00"
declare float @sqrtf(float)
declare double @sqrt(double)
declare i32 @printf(ptr, ...)

; CHECK-LABEL: @length(
; CHECK: @llvm.sqrt.f32
define float @length(float %x, float %y) {
  %xx = fmul float %x, %x
  %yy = fmul float %y, %y
  %sum = fadd float %xx, %yy
  %root = call float @sqrtf(float %sum)
  ret float %root
}

; CHECK-LABEL: @fused_length(
; CHECK: @llvm.sqrt.f64
define double @fused_length(double %x, double %y) {
  %yy = fmul double %y, %y
  %sum = call double @llvm.fmuladd.f64(double %x, double %x, double %yy)
  %root = call double @sqrt(double %sum)
  ret double %root
}

; CHECK-LABEL: @not_a_length(
; CHECK: @sqrtf
define float @not_a_length(float %x, float %y) {
  %xx = fmul float %x, %x
  %xy = fmul float %x, %y
  %sum = fadd float %xx, %xy
  %root = call float @sqrtf(float %sum)
  ret float %root
}

; CHECK-LABEL: @signs_join_sums(
; CHECK-NOT: fneg
; CHECK: %[[LESS:.*]] = fsub float %a,
; CHECK: fadd float %[[LESS]],
define float @signs_join_sums(float %a, float %x, float %y, float %z) {
  %minus = fneg float %x
  %first = fmul float %minus, %y
  %sum = fadd float %first, %a
  %second = fmul float %z, %minus
  %difference = fsub float %sum, %second
  ret float %difference
}

; CHECK-LABEL: @product_comes_first(
; CHECK: fneg
define float @product_comes_first(float %a, float %x, float %y) {
  %minus = fneg float %x
  %product = fmul float %minus, %y
  %difference = fsub float %product, %a
  ret float %difference
}

define i32 @main() {
  %short = call float @length(float -3.0, float 4.0)
  %first = fpext float %short to double
  %second = call double @fused_length(double 3.0, double -4.0)
  %root = call float @not_a_length(float 1.0, float -4.0)
  %is_nan = fcmp uno float %root, 0.0
  %third = zext i1 %is_nan to i32
  call i32 (ptr, ...) @printf(ptr @format, double %first, double %second, i32 %third)
  ret i32 0
}
