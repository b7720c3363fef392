; passes: instcombine

; CHECK-LABEL: @above(
; CHECK-NEXT: icmp sgt i8 %x, 59
define i1 @above(i8 %x) {
  %q = sdiv i8 %x, 10
  %r = icmp sgt i8 %q, 5
  ret i1 %r
}

; CHECK-LABEL: @below_negative(
; CHECK-NEXT: icmp slt i8 %x, -29
define i1 @below_negative(i8 %x) {
  %q = sdiv i8 %x, 10
  %r = icmp slt i8 %q, -2
  ret i1 %r
}

; CHECK-LABEL: @around_zero(
; CHECK-NEXT: add i8 %x, 9
; CHECK-NEXT: icmp ult i8 {{.*}}, 19
define i1 @around_zero(i8 %x) {
  %q = sdiv i8 %x, 10
  %r = icmp eq i8 %q, 0
  ret i1 %r
}

; CHECK-LABEL: @all_but_the_last(
; CHECK-NEXT: icmp ult i8 %x, -6
define i1 @all_but_the_last(i8 %x) {
  %q = udiv i8 %x, 10
  %r = icmp ne i8 %q, 25
  ret i1 %r
}

; CHECK-LABEL: @negative_divisor(
; CHECK-NEXT: sdiv
define i1 @negative_divisor(i8 %x) {
  %q = sdiv i8 %x, -10
  %r = icmp sgt i8 %q, 5
  ret i1 %r
}

; CHECK-LABEL: @limit(
; CHECK-NEXT: @llvm.umul.with.overflow.i8(i8 %x, i8 %y)
; CHECK-NOT: udiv
define i1 @limit(i8 %x, i8 %y) {
  %most = udiv i8 -1, %x
  %r = icmp ugt i8 %y, %most
  ret i1 %r
}

; CHECK-LABEL: @at_the_limit(
; CHECK-NEXT: udiv
define i1 @at_the_limit(i8 %x, i8 %y) {
  %most = udiv i8 -1, %x
  %r = icmp uge i8 %y, %most
  ret i1 %r
}

; CHECK-LABEL: @divided_back(
; CHECK-NEXT: @llvm.umul.with.overflow.i8(i8 %x, i8 %y)
; CHECK-NOT: udiv
define i1 @divided_back(i8 %x, i8 %y) {
  %product = mul i8 %y, %x
  %back = udiv i8 %product, %x
  %r = icmp eq i8 %back, %y
  ret i1 %r
}

; CHECK-LABEL: @divided_by_the_same(
; CHECK: udiv
define i1 @divided_by_the_same(i8 %x, i8 %y) {
  %product = mul i8 %y, %x
  %back = udiv i8 %product, %x
  %r = icmp eq i8 %back, %x
  ret i1 %r
}

; CHECK-LABEL: @small_numbers(
; CHECK: urem i64
define i128 @small_numbers(i32 %x) {
  %wide = zext i32 %x to i128
  %scaled = mul i128 %wide, 7
  %r = urem i128 %scaled, 1000
  ret i128 %r
}

; CHECK-LABEL: @large_numbers(
; CHECK: urem i128
define i128 @large_numbers(i32 %x) {
  %wide = zext i32 %x to i128
  %scaled = mul i128 %wide, 7000000000
  %r = urem i128 %scaled, 1000
  ret i128 %r
}

; CHECK-LABEL: @twice_divided(
; CHECK-NEXT: sdiv i8 %x, 15
define i8 @twice_divided(i8 %x, i8 %y) {
  %first = sdiv i8 %x, 3
  %r = sdiv i8 %first, 5
  ret i8 %r
}

; CHECK-LABEL: @product_too_large(
; CHECK-NEXT: sdiv i8 %x, 13
define i8 @product_too_large(i8 %x, i8 %y) {
  %first = sdiv i8 %x, 13
  %r = sdiv i8 %first, 11
  ret i8 %r
}

; CHECK-LABEL: @larger_factor(
; CHECK-NEXT: mul nsw i8 %x, 3
define i8 @larger_factor(i8 %x, i8 %y) {
  %first = mul nsw i8 %x, 15
  %r = sdiv i8 %first, 5
  ret i8 %r
}

; CHECK-LABEL: @smaller_factor(
; CHECK-NEXT: udiv i8 %x, 3
define i8 @smaller_factor(i8 %x, i8 %y) {
  %first = shl nuw i8 %x, 2
  %r = udiv i8 %first, 12
  ret i8 %r
}

; CHECK-LABEL: @factor_may_wrap(
; CHECK: sdiv
define i8 @factor_may_wrap(i8 %x, i8 %y) {
  %first = mul nuw i8 %x, 15
  %r = sdiv i8 %first, 5
  ret i8 %r
}

; CHECK-LABEL: @by_a_shifted_power(
; CHECK-NOT: udiv
; CHECK: lshr
define i8 @by_a_shifted_power(i8 %x, i8 %y) {
  %first = shl i8 4, %y
  %r = udiv i8 %x, %first
  ret i8 %r
}

; CHECK-LABEL: @by_a_shifted_three(
; CHECK: udiv
define i8 @by_a_shifted_three(i8 %x, i8 %y) {
  %first = shl i8 3, %y
  %r = udiv i8 %x, %first
  ret i8 %r
}

; CHECK-LABEL: @by_a_chosen_power(
; CHECK-NOT: urem
; CHECK: and i8
define i8 @by_a_chosen_power(i8 %x, i1 %c) {
  %by = select i1 %c, i8 4, i8 -128
  %r = urem i8 %x, %by
  ret i8 %r
}
