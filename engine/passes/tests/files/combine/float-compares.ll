; passes: instcombine

; CHECK-LABEL: @past_infinity(
; CHECK-NEXT: ret i1 false
define i1 @past_infinity(double %x) {
  %result = fcmp ogt double %x, 0x7FF0000000000000
  ret i1 %result
}

; CHECK-LABEL: @past_infinity_or_nan(
; CHECK-NEXT: fcmp
define i1 @past_infinity_or_nan(double %x) {
  %result = fcmp ugt double %x, 0x7FF0000000000000
  ret i1 %result
}

; CHECK-LABEL: @unlike_nan(
; CHECK-NEXT: ret <2 x i1> splat (i1 true)
define <2 x i1> @unlike_nan(<2 x float> %x) {
  %result = fcmp une <2 x float> %x, splat (float 0x7FF8000000000000)
  ret <2 x i1> %result
}

; CHECK-LABEL: @negative_magnitude(
; CHECK-NEXT: ret i1 false
define i1 @negative_magnitude(float %x) {
  %size = call float @llvm.fabs.f32(float %x)
  %result = fcmp olt float %size, 0.0
  ret i1 %result
}

; CHECK-LABEL: @zero_magnitude(
; CHECK: fcmp
define i1 @zero_magnitude(float %x) {
  %size = call float @llvm.fabs.f32(float %x)
  %result = fcmp ole float %size, 0.0
  ret i1 %result
}
