; passes: instcombine
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: @floor(
; CHECK: ashr i64 %x, 6
define ptr @floor(ptr %p, i64 %x) {
  %q = sdiv i64 %x, 64
  %r = srem i64 %x, 64
  %word = getelementptr inbounds i64, ptr %p, i64 %q
  %before = getelementptr inbounds i8, ptr %word, i64 -8
  %is_negative = icmp slt i64 %r, 0
  %chosen = select i1 %is_negative, ptr %before, ptr %word
  ret ptr %chosen
}

; CHECK-LABEL: @half_an_element(
; CHECK: select
define ptr @half_an_element(ptr %p, i64 %x) {
  %q = sdiv i64 %x, 64
  %r = srem i64 %x, 64
  %word = getelementptr inbounds i64, ptr %p, i64 %q
  %before = getelementptr inbounds i8, ptr %word, i64 -4
  %is_negative = icmp slt i64 %r, 0
  %chosen = select i1 %is_negative, ptr %before, ptr %word
  ret ptr %chosen
}

; CHECK-LABEL: @in_order(
; CHECK: bitcast i16
define <2 x i8> @in_order(i32 %x) {
  %high = lshr i32 %x, 8
  %one = insertelement <2 x i32> poison, i32 %x, i64 0
  %both = insertelement <2 x i32> %one, i32 %high, i64 1
  %r = trunc <2 x i32> %both to <2 x i8>
  ret <2 x i8> %r
}

; CHECK-LABEL: @with_a_gap(
; CHECK-NOT: bitcast
define <2 x i8> @with_a_gap(i32 %x) {
  %high = lshr i32 %x, 16
  %one = insertelement <2 x i32> poison, i32 %x, i64 0
  %both = insertelement <2 x i32> %one, i32 %high, i64 1
  %r = trunc <2 x i32> %both to <2 x i8>
  ret <2 x i8> %r
}
