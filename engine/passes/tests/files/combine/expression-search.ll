; passes: expression-search

declare void @use(i32)
declare void @llvm.assume(i1)
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.cttz.i32(i32, i1)
declare float @llvm.fabs.f32(float)

; CHECK-LABEL: @two_flags(
; CHECK-NEXT: and i32 %bits, 384
; CHECK-NEXT: icmp eq i32 %{{.*}}, 384
; CHECK-NEXT: ret
define i1 @two_flags(i32 %bits) {
  %a = and i32 %bits, 256
  %has_a = icmp ne i32 %a, 0
  %low = trunc i32 %bits to i8
  %has_b = icmp slt i8 %low, 0
  %both = and i1 %has_a, %has_b
  ret i1 %both
}

; CHECK-LABEL: @the_other_one(
; CHECK-NEXT: @llvm.smax.i32
; CHECK-NEXT: ret
define i32 @the_other_one(i32 noundef %a, i32 noundef %b) {
  %sum = add i32 %a, %b
  %least = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  %rest = sub i32 %sum, %least
  ret i32 %rest
}

; CHECK-LABEL: @capped_sum(
; CHECK-NEXT: @llvm.uadd.sat.i64
; CHECK-NEXT: ret
define i64 @capped_sum(i64 %a, i64 %b) {
  %sum = add i64 %a, %b
  %wrapped = icmp ult i64 %sum, %a
  %capped = select i1 %wrapped, i64 -1, i64 %sum
  ret i64 %capped
}

; The count is used for zero as well, so it must stop being poison there.
; CHECK-LABEL: @flag_dropped(
; CHECK-NEXT: call i32 @llvm.cttz.i32(i32 %x, i1 false)
; CHECK-NEXT: ret
define i32 @flag_dropped(i32 %x) {
  %count = call range(i32 0, 32) i32 @llvm.cttz.i32(i32 %x, i1 true)
  %none = icmp eq i32 %x, 0
  %result = select i1 %none, i32 32, i32 %count
  ret i32 %result
}

; No sample is likely to meet the one number for which the two differ. The proof does.
; CHECK-LABEL: @differs_once(
; CHECK: icmp eq
; CHECK-NOT: ret i32 %x
define i32 @differs_once(i32 %x) {
  %turned = mul i32 %x, 5
  %odd_one = icmp eq i32 %turned, 1234567
  %bit = zext i1 %odd_one to i32
  %result = xor i32 %x, %bit
  ret i32 %result
}

; CHECK-LABEL: @equal_pointers_stay(
; CHECK: select
define ptr @equal_pointers_stay(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  %chosen = select i1 %same, ptr %p, ptr %q
  ret ptr %chosen
}

; CHECK-LABEL: @equal_floats_may_be_two_zeros(
; CHECK: select
define float @equal_floats_may_be_two_zeros(float %x, float %y) {
  %same = fcmp oeq float %x, %y
  %chosen = select i1 %same, float %x, float %y
  ret float %chosen
}

; CHECK-LABEL: @near_zero(
; CHECK-NEXT: @llvm.fabs.f32
; CHECK-NEXT: fcmp olt
; CHECK-NEXT: ret
define i1 @near_zero(float %x) {
  %above = fcmp ogt float %x, -0.5
  %below = fcmp olt float %x, 0.5
  %near = and i1 %above, %below
  ret i1 %near
}

; CHECK-LABEL: @lanes_differ(
; CHECK-NEXT: icmp ugt <2 x i8> %x, <i8 7, i8 63>
; CHECK-NEXT: ret
define <2 x i1> @lanes_differ(<2 x i8> %x) {
  %high = lshr <2 x i8> %x, <i8 3, i8 6>
  %large = icmp ne <2 x i8> %high, zeroinitializer
  ret <2 x i1> %large
}

; CHECK-LABEL: @assumed(
; CHECK: ret i32 %a
define i32 @assumed(i32 %a, i32 %b) {
  %ordered = icmp slt i32 %a, %b
  call void @llvm.assume(i1 %ordered)
  %least = call i32 @llvm.smin.i32(i32 %a, i32 %b)
  ret i32 %least
}

; What is done before the loop costs nothing in it.
; CHECK-LABEL: @invariant_stays_outside(
; CHECK: loop:
; CHECK-NEXT: phi
; CHECK-NEXT: %next = add i32 %i, %step
define void @invariant_stays_outside(i32 %a, i32 %b) {
entry:
  %flipped = xor i32 %a, -1
  %step = sub i32 %b, %flipped
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, %step
  call void @use(i32 %i)
  br label %loop
}
