; passes: instcombine

declare float @llvm.fabs.f32(float)
declare float @llvm.sqrt.f32(float)
declare float @llvm.maxnum.f32(float, float)
declare float @llvm.maximum.f32(float, float)
declare double @llvm.floor.f64(double)

; CHECK-LABEL: @byte_is_small(
; CHECK-NEXT: ret i1 true
define i1 @byte_is_small(i8 %byte) {
  %number = uitofp i8 %byte to float
  %scaled = fmul float %number, 0.25
  %small = fcmp olt float %scaled, 100.0
  ret i1 %small
}

; CHECK-LABEL: @root_may_be_nan(
; CHECK-NEXT: fcmp oge float %x, 0.0
define i1 @root_may_be_nan(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  %real = fcmp oge float %root, 0.0
  ret i1 %real
}

; CHECK-LABEL: @below_a_fraction(
; CHECK-NEXT: icmp slt i32 %n, -2
define i1 @below_a_fraction(i32 %n) {
  %number = sitofp i32 %n to float
  %below = fcmp olt float %number, -2.5
  ret i1 %below
}

; Several integers round to this bound.
; CHECK-LABEL: @rounded_bound(
; CHECK: fcmp
define i1 @rounded_bound(i32 %n) {
  %number = sitofp i32 %n to float
  %same = fcmp oeq float %number, 16777216.0
  ret i1 %same
}

; CHECK-LABEL: @exact_round_trip(
; CHECK-NEXT: ret i32 %n
; CHECK-LABEL: @lossy_round_trip(
; CHECK: fptosi
define i32 @exact_round_trip(i32 %n) {
  %number = sitofp i32 %n to double
  %whole = call double @llvm.floor.f64(double %number)
  %back = fptosi double %whole to i32
  ret i32 %back
}

define i32 @lossy_round_trip(i32 %n) {
  %number = sitofp i32 %n to float
  %back = fptosi float %number to i32
  ret i32 %back
}

; CHECK-LABEL: @nan_is_passed_over(
; CHECK: @llvm.maxnum
; CHECK-LABEL: @nan_is_passed_on(
; CHECK-NOT: @llvm.maximum
; CHECK: ret
define float @nan_is_passed_over(float %x) {
  %size = call float @llvm.fabs.f32(float %x)
  %most = call float @llvm.maxnum.f32(float %size, float -1.0)
  ret float %most
}

define float @nan_is_passed_on(float %x) {
  %size = call float @llvm.fabs.f32(float %x)
  %most = call float @llvm.maximum.f32(float %size, float -1.0)
  ret float %most
}

; CHECK-LABEL: @flushed_difference(
; CHECK: fsub
define i1 @flushed_difference(float %x, float %y) "denormal-fp-math"="preserve-sign" {
  %gap = fsub float %x, %y
  %less = fcmp olt float %gap, 0.0
  ret i1 %less
}

; CHECK-LABEL: @factored(
; CHECK-NEXT: fmul reassoc nsz float %x, 4.0
; CHECK-LABEL: @not_factored(
; CHECK: fadd
define float @factored(float %x) {
  %thrice = fmul reassoc nsz float %x, 3.0
  %sum = fadd reassoc nsz float %thrice, %x
  ret float %sum
}

define float @not_factored(float %x) {
  %thrice = fmul float %x, 3.0
  %sum = fadd float %thrice, %x
  ret float %sum
}

; CHECK-LABEL: @never_infinite(
; CHECK-NEXT: ret float %x
define nofpclass(inf) float @never_infinite(i1 %c, float %x) {
  %chosen = select i1 %c, float %x, float 0x7FF0000000000000
  ret float %chosen
}

; CHECK-LABEL: @one_bit_integer(
; CHECK-NEXT: ret i1 true
define i1 @one_bit_integer() {
  %bit = fptosi double -1.0 to i1
  ret i1 %bit
}
