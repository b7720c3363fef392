; passes: instcombine
; Work on an extended value is done before the extension.

; CHECK-LABEL: @floor_of_float(
; CHECK-NEXT: [[FLOOR:%.*]] = call float @llvm.floor.f32(float %x)
; CHECK-NEXT: fptosi float [[FLOOR]] to i32
define i32 @floor_of_float(float %x) {
  %wide = fpext float %x to double
  %floor = call double @llvm.floor.f64(double %wide)
  %int = fptosi double %floor to i32
  ret i32 %int
}

; CHECK-LABEL: @greater_float(
; CHECK-NEXT: [[MOST:%.*]] = call float @llvm.maxnum.f32(float %x, float 5.0
; CHECK-NEXT: fpext float [[MOST]] to double
define double @greater_float(float %x) {
  %wide = fpext float %x to double
  %most = call double @llvm.maxnum.f64(double %wide, double 0.5)
  ret double %most
}

; CHECK-LABEL: @bound_is_no_float(
; CHECK: @llvm.maxnum.f64
define double @bound_is_no_float(float %x) {
  %wide = fpext float %x to double
  %most = call double @llvm.maxnum.f64(double %wide, double 0.1)
  ret double %most
}

; A root is not exact in the narrow type.
; CHECK-LABEL: @root_of_float(
; CHECK: @llvm.sqrt.f64
define i32 @root_of_float(float %x) {
  %wide = fpext float %x to double
  %root = call double @llvm.sqrt.f64(double %wide)
  %int = fptosi double %root to i32
  ret i32 %int
}

; CHECK-LABEL: @quotient(
; CHECK-NEXT: sdiv i16 %x, 60
define i32 @quotient(i16 %x) {
  %wide = sext i16 %x to i32
  %quotient = sdiv i32 %wide, 60
  ret i32 %quotient
}

; CHECK-LABEL: @large_divisor(
; CHECK: sdiv i32
define i32 @large_divisor(i16 %x) {
  %wide = sext i16 %x to i32
  %quotient = sdiv i32 %wide, 32768
  ret i32 %quotient
}

; The least number has a size too, so the narrow call must not be poison there.
; CHECK-LABEL: @size(
; CHECK-NEXT: [[SIZE:%.*]] = call i32 @llvm.abs.i32(i32 %x, i1 false)
; CHECK-NEXT: zext i32 [[SIZE]] to i64
define i64 @size(i32 %x) {
  %wide = sext i32 %x to i64
  %is_negative = icmp slt i64 %wide, 0
  %negated = sub nsw i64 0, %wide
  %size = select i1 %is_negative, i64 %negated, i64 %wide
  ret i64 %size
}
