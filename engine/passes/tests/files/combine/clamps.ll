; passes: instcombine

; CHECK-LABEL: @by_sign(
; CHECK-NEXT: @llvm.smax.i32(i32 %x, i32 -32768)
; CHECK-NEXT: @llvm.smin.i32(i32 {{.*}}, i32 32767)
define i32 @by_sign(i32 %x) {
  %shifted = add i32 %x, 32768
  %is_outside = icmp ugt i32 %shifted, 65535
  %is_high = icmp sgt i32 %x, 0
  %limit = select i1 %is_high, i32 32767, i32 -32768
  %r = select i1 %is_outside, i32 %limit, i32 %x
  ret i32 %r
}

; CHECK-LABEL: @by_shift(
; CHECK-NEXT: @llvm.smax.i32(i32 %x, i32 -32768)
; CHECK-NEXT: @llvm.smin.i32(i32 {{.*}}, i32 32767)
define i32 @by_shift(i32 %x) {
  %shifted = add i32 %x, 32768
  %is_outside = icmp ugt i32 %shifted, 65535
  %sign = ashr i32 %x, 31
  %limit = xor i32 %sign, 32767
  %r = select i1 %is_outside, i32 %limit, i32 %x
  ret i32 %r
}

; CHECK-LABEL: @other_limit(
; CHECK-NOT: @llvm.smax
define i32 @other_limit(i32 %x) {
  %shifted = add i32 %x, 32768
  %is_outside = icmp ugt i32 %shifted, 65535
  %is_high = icmp sgt i32 %x, 0
  %limit = select i1 %is_high, i32 32767, i32 -32767
  %r = select i1 %is_outside, i32 %limit, i32 %x
  ret i32 %r
}

; CHECK-LABEL: @sign_tested_outside(
; CHECK-NOT: @llvm.smax
define i32 @sign_tested_outside(i32 %x) {
  %shifted = add i32 %x, 32768
  %is_outside = icmp ugt i32 %shifted, 65535
  %is_high = icmp sgt i32 %x, 40000
  %limit = select i1 %is_high, i32 32767, i32 -32768
  %r = select i1 %is_outside, i32 %limit, i32 %x
  ret i32 %r
}

; CHECK-LABEL: @to_a_byte(
; CHECK-NEXT: @llvm.smax.i32(i32 %x, i32 0)
; CHECK-NEXT: @llvm.smin.i32(i32 {{.*}}, i32 255)
define i8 @to_a_byte(i32 %x) {
  %is_outside = icmp ugt i32 %x, 255
  %turned = xor i32 %x, -1
  %limit = ashr i32 %turned, 31
  %r = select i1 %is_outside, i32 %limit, i32 %x
  %byte = trunc i32 %r to i8
  ret i8 %byte
}

; CHECK-LABEL: @not_cut_to_a_byte(
; CHECK-NOT: @llvm.smax
define i32 @not_cut_to_a_byte(i32 %x) {
  %is_outside = icmp ugt i32 %x, 255
  %turned = xor i32 %x, -1
  %limit = ashr i32 %turned, 31
  %r = select i1 %is_outside, i32 %limit, i32 %x
  ret i32 %r
}

; The least number is its own negation.
; CHECK-LABEL: @negation_may_wrap(
; CHECK-NOT: @llvm.smax
; CHECK: ret i8
define i8 @negation_may_wrap(i32 %x) {
  %is_outside = icmp ugt i32 %x, 255
  %turned = sub i32 0, %x
  %limit = ashr i32 %turned, 31
  %r = select i1 %is_outside, i32 %limit, i32 %x
  %byte = trunc i32 %r to i8
  ret i8 %byte
}

; CHECK-LABEL: @limit_before_steps(
; CHECK-NEXT: @llvm.smin.i32(i32 %x, i32 200)
; CHECK-NOT: select
; CHECK: ret
define i8 @limit_before_steps(i32 %x) {
  %is_high = icmp sgt i32 %x, 200
  %half = lshr i32 %x, 1
  %narrow = trunc i32 %half to i8
  %r = select i1 %is_high, i8 100, i8 %narrow
  ret i8 %r
}

; CHECK-LABEL: @other_limit_before_steps(
; CHECK: select
define i8 @other_limit_before_steps(i32 %x) {
  %is_high = icmp sgt i32 %x, 200
  %half = lshr i32 %x, 1
  %narrow = trunc i32 %half to i8
  %r = select i1 %is_high, i8 101, i8 %narrow
  ret i8 %r
}
