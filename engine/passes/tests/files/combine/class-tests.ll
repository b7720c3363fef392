; passes: instcombine

; CHECK-LABEL: @nan(
; CHECK-NEXT: fcmp uno double %x, 0.0
define i1 @nan(double %x) {
  %test = call i1 @llvm.is.fpclass.f64(double %x, i32 3)
  ret i1 %test
}

; CHECK-LABEL: @finite(
; CHECK-NEXT: [[SIZE:%.*]] = call <4 x float> @llvm.fabs.v4f32(<4 x float> %x)
; CHECK-NEXT: fcmp one <4 x float> [[SIZE]], splat (float 0x7FF0000000000000)
define <4 x i1> @finite(<4 x float> %x) {
  %test = call <4 x i1> @llvm.is.fpclass.v4f32(<4 x float> %x, i32 504)
  ret <4 x i1> %test
}

; CHECK-LABEL: @infinite(
; CHECK: fcmp oeq double {{.*}}, 0x7FF0000000000000
define i1 @infinite(double %x) {
  %test = call i1 @llvm.is.fpclass.f64(double %x, i32 516)
  ret i1 %test
}

; No compare tells one kind of NaN from the other.
; CHECK-LABEL: @quiet_nan(
; CHECK-NEXT: @llvm.is.fpclass
define i1 @quiet_nan(double %x) {
  %test = call i1 @llvm.is.fpclass.f64(double %x, i32 2)
  ret i1 %test
}

; CHECK-LABEL: @must_not_signal(
; CHECK-NEXT: @llvm.is.fpclass
define i1 @must_not_signal(double %x) strictfp {
  %test = call i1 @llvm.is.fpclass.f64(double %x, i32 3) strictfp
  ret i1 %test
}
