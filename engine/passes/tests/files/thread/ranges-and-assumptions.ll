; passes: correlated-propagation

declare void @may_exit(i8)

; CHECK-LABEL: @next_arm(
; CHECK: icmp ult i8 %x, 70
define i1 @next_arm(i8 %x) {
  %is_earlier = icmp ult i8 %x, 60
  br i1 %is_earlier, label %earlier, label %later
earlier:
  ret i1 false
later:
  %distance = add i8 %x, -60
  %is_in = icmp ult i8 %distance, 10
  ret i1 %is_in
}

; CHECK-LABEL: @next_signed_arm(
; CHECK: icmp sgt i8 %x, 5
define i1 @next_signed_arm(i8 %x) {
  %is_earlier = icmp slt i8 %x, -5
  br i1 %is_earlier, label %earlier, label %later
earlier:
  ret i1 false
later:
  %distance = add i8 %x, 5
  %is_in = icmp ugt i8 %distance, 10
  ret i1 %is_in
}

; CHECK-LABEL: @gap_before_it(
; CHECK: icmp ult i8 %distance, 10
define i1 @gap_before_it(i8 %x) {
  %is_earlier = icmp ult i8 %x, 59
  br i1 %is_earlier, label %earlier, label %later
earlier:
  ret i1 false
later:
  %distance = add i8 %x, -60
  %is_in = icmp ult i8 %distance, 10
  ret i1 %is_in
}

; CHECK-LABEL: @range_wraps(
; CHECK-NOT: icmp slt i8 %x, -116
; CHECK: ret i1
define i1 @range_wraps(i8 %x) {
  %is_earlier = icmp slt i8 %x, 120
  br i1 %is_earlier, label %earlier, label %later
earlier:
  ret i1 false
later:
  %distance = add i8 %x, -120
  %is_in = icmp ult i8 %distance, 20
  ret i1 %is_in
}

; CHECK-LABEL: @assumed_to_fit(
; CHECK: ret i8 %step
define i8 @assumed_to_fit(i8 %step, i8 %left) {
  %taken = call i8 @llvm.umin.i8(i8 %step, i8 %left)
  %fits = icmp ule i8 %step, %left
  call void @llvm.assume(i1 %fits)
  ret i8 %taken
}

; CHECK-LABEL: @assumed_after_a_call(
; CHECK: call void @may_exit(i8 %taken)
define i8 @assumed_after_a_call(i8 %step, i8 %left) {
  %taken = call i8 @llvm.umin.i8(i8 %step, i8 %left)
  %fits = icmp ule i8 %step, %left
  call void @may_exit(i8 %taken)
  call void @llvm.assume(i1 %fits)
  ret i8 %taken
}

; CHECK-LABEL: @negative_rounds_down(
; CHECK: ashr i8 %flipped, 3
define i8 @negative_rounds_down(i8 %x) {
  %is_below = icmp slt i8 %x, 0
  br i1 %is_below, label %below, label %above
above:
  ret i8 0
below:
  %flipped = xor i8 %x, -1
  %shifted = lshr i8 %flipped, 3
  %floor = xor i8 %shifted, -1
  ret i8 %floor
}

; CHECK-LABEL: @may_be_zero(
; CHECK: lshr i8 %flipped, 3
define i8 @may_be_zero(i8 %x) {
  %is_below = icmp slt i8 %x, 1
  br i1 %is_below, label %below, label %above
above:
  ret i8 0
below:
  %flipped = xor i8 %x, -1
  %shifted = lshr i8 %flipped, 3
  %floor = xor i8 %shifted, -1
  ret i8 %floor
}

; CHECK-LABEL: @behind_a_mask(
; CHECK: ret i1 true
define i1 @behind_a_mask(i8 %x) {
  %made = and i8 %x, -4
  %is_small = icmp ult i8 %made, 9
  br i1 %is_small, label %then, label %else
then:
  %r = icmp ult i8 %x, 12
  ret i1 %r
else:
  ret i1 false
}

; CHECK-LABEL: @masked_bits_count(
; CHECK: ret i1 %r
define i1 @masked_bits_count(i8 %x) {
  %made = and i8 %x, -4
  %is_small = icmp ult i8 %made, 9
  br i1 %is_small, label %then, label %else
then:
  %r = icmp ult i8 %x, 11
  ret i1 %r
else:
  ret i1 false
}

; CHECK-LABEL: @behind_a_difference(
; CHECK: ret i1 true
define i1 @behind_a_difference(i8 %x) {
  %made = sub i8 32, %x
  %is_small = icmp ult i8 %made, 9
  br i1 %is_small, label %then, label %else
then:
  %r = icmp ult i8 %x, 33
  ret i1 %r
else:
  ret i1 false
}
