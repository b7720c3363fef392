; passes: inline
; also: default<O2>
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cases = constant [11 x ptr] [ptr @straight, ptr @decided, ptr @looping, ptr @by_value, ptr @slots_in_a_loop,
  ptr @through_pointer, ptr @kept_apart, ptr @mutual, ptr @dynamic_stack, ptr @sideways, ptr null]
declare i32 @note(i32)

; CHECK-NOT: define internal i32 @twice(
define internal i32 @twice(i32 %x) {
  %sum = add i32 %x, %x
  ret i32 %sum
}

; CHECK-LABEL: @straight(
; CHECK-NEXT: [[SUM:%.*]] = add i32 %a, %a
; CHECK-NEXT: %both = xor i32 [[SUM]], 14
define i32 @straight(i32 %a, i32 %b) {
  %first = call i32 @twice(i32 %a)
  %second = call i32 @twice(i32 7)
  %both = xor i32 %first, %second
  ret i32 %both
}

; Too costly, unless the mode is known.
define i32 @modal(i32 %mode, i32 %x) {
entry:
  switch i32 %mode, label %long [i32 0, label %join
                                 i32 1, label %join]
long:
  %n1 = call i32 @note(i32 1)
  %n2 = call i32 @note(i32 2)
  %n3 = call i32 @note(i32 3)
  %n4 = call i32 @note(i32 4)
  %n5 = call i32 @note(i32 5)
  %n6 = call i32 @note(i32 6)
  %n7 = call i32 @note(i32 7)
  %n8 = call i32 @note(i32 8)
  %n9 = call i32 @note(i32 9)
  br label %join
join:
  %result = phi i32 [%x, %entry], [%x, %entry], [%n9, %long]
  ret i32 %result
}

; CHECK-LABEL: @decided(
; CHECK-NOT: call
; CHECK: %unknown = call i32 @modal(i32 %b, i32 %a)
define i32 @decided(i32 %a, i32 %b) {
  %known = call i32 @modal(i32 1, i32 %a)
  %unknown = call i32 @modal(i32 %b, i32 %known)
  ret i32 %unknown
}

define internal i32 @sum_to(i32 %start, i32 %count) {
entry:
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %head]
  %sum = phi i32 [%start, %entry], [%more, %head]
  %masked = and i32 %i, %start
  %more = add i32 %sum, %masked
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %count
  br i1 %again, label %head, label %done, !llvm.loop !0
done:
  ret i32 %more
}

; Each copy of the loop has hints of its own. The callee may spin, so the caller gives up its promise.
; CHECK: define i32 @looping(i32 %a, i32 %b) {
; CHECK: !llvm.loop [[FIRST:![0-9]+]]
; CHECK-NOT: !llvm.loop [[FIRST]]
; CHECK: ret i32
define i32 @looping(i32 %a, i32 %b) mustprogress {
  %count = and i32 %b, 15
  %first = call i32 @sum_to(i32 %a, i32 %count)
  %second = call i32 @sum_to(i32 255, i32 %count)
  %both = add i32 %first, %second
  ret i32 %both
}

define internal i32 @spoil(ptr byval([2 x i32]) align 4 %pair) {
  %old = load i32, ptr %pair
  store i32 0, ptr %pair
  ret i32 %old
}

; CHECK-LABEL: @by_value(
; CHECK: call void @llvm.memcpy
; CHECK-NOT: @spoil
define i32 @by_value(i32 %a, i32 %b) {
  %pair = alloca [2 x i32]
  store i32 %a, ptr %pair
  %seen = call i32 @spoil(ptr byval([2 x i32]) align 4 %pair)
  %kept = load i32, ptr %pair
  %both = add i32 %seen, %kept
  ret i32 %both
}

define i32 @peek(ptr %at) noinline {
  %value = load i32, ptr %at
  ret i32 %value
}

define internal i32 @with_slot(i32 %x, ptr %outer) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %own = call i32 @peek(ptr %slot)
  %theirs = tail call i32 @peek(ptr %outer)
  %both = add i32 %own, %theirs
  ret i32 %both
}

; The slot moves to the entry, and the call that reaches the caller's stack is no longer `tail`.
; CHECK-LABEL: @slots_in_a_loop(
; CHECK: alloca
; CHECK-NEXT: alloca
; CHECK: head:
; CHECK: @llvm.lifetime.start
; CHECK-NOT: tail call
; CHECK: @llvm.lifetime.end
define i32 @slots_in_a_loop(i32 %a, i32 %b) {
entry:
  %total = alloca i32
  store i32 %b, ptr %total
  br label %head
head:
  %i = phi i32 [0, %entry], [%next, %head]
  %got = call i32 @with_slot(i32 %a, ptr %total)
  store i32 %got, ptr %total
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %head, label %done
done:
  ret i32 %got
}

define internal i32 @apply(ptr %function, i32 %x) {
  %result = call i32 %function(i32 %x)
  ret i32 %result
}

define internal i32 @negate(i32 %x) {
  %result = sub i32 0, %x
  ret i32 %result
}

; CHECK-LABEL: @through_pointer(
; CHECK-NEXT: sub i32 0, %a
define i32 @through_pointer(i32 %a, i32 %b) {
  %result = call i32 @apply(ptr @negate, i32 %a)
  ret i32 %result
}

define weak i32 @replaceable(i32 %x) {
  ret i32 %x
}

define i32 @wider(i32 %x) "target-features"="+avx2" {
  ret i32 %x
}

define i32 @unwanted(i32 %x) noinline {
  ret i32 %x
}

define i32 @countdown(i32 %x) {
  %stop = icmp eq i32 %x, 0
  br i1 %stop, label %done, label %on
on:
  %less = lshr i32 %x, 1
  %rest = call i32 @countdown(i32 %less)
  %sum = add i32 %rest, %x
  ret i32 %sum
done:
  ret i32 0
}

declare i32 @setjmp(ptr) returns_twice
define i32 @jumps_back(i32 %x) {
  %buffer = alloca [64 x i64], align 16
  %again = call i32 @setjmp(ptr %buffer)
  ret i32 %again
}

; CHECK-LABEL: @kept_apart(
; CHECK-NEXT: @replaceable
; CHECK-NEXT: @wider
; CHECK-NEXT: @unwanted
; CHECK-NEXT: @countdown
; CHECK-NEXT: @jumps_back
define i32 @kept_apart(i32 %a, i32 %b) {
  %1 = call i32 @replaceable(i32 %a)
  %2 = call i32 @wider(i32 %1)
  %3 = call i32 @unwanted(i32 %2)
  %4 = call i32 @countdown(i32 %3)
  %5 = call i32 @jumps_back(i32 %4)
  ret i32 %4
}

; CHECK-LABEL: @has_the_features(
; CHECK-NEXT: ret i32 %x
define i32 @has_the_features(i32 %x) "target-cpu"="x86-64-v3" {
  %same = call i32 @wider(i32 %x)
  ret i32 %same
}

define internal i32 @is_even(i32 %x) alwaysinline {
  %stop = icmp eq i32 %x, 0
  br i1 %stop, label %yes, label %on
on:
  %less = sub i32 %x, 1
  %rest = call i32 @is_odd(i32 %less)
  ret i32 %rest
yes:
  ret i32 1
}

define internal i32 @is_odd(i32 %x) alwaysinline {
  %stop = icmp eq i32 %x, 0
  br i1 %stop, label %no, label %on
on:
  %less = sub i32 %x, 1
  %rest = call i32 @is_even(i32 %less)
  ret i32 %rest
no:
  ret i32 0
}

define i32 @mutual(i32 %a, i32 %b) {
  %small = and i32 %a, 15
  %result = call i32 @is_even(i32 %small)
  ret i32 %result
}

define internal i32 @with_array(i32 %count) alwaysinline {
  %array = alloca i32, i32 %count
  store i32 %count, ptr %array
  %first = call i32 @peek(ptr %array)
  ret i32 %first
}

; A forced callee goes even into a function that is not optimized.
; CHECK-LABEL: @dynamic_stack(
; CHECK: @llvm.stacksave
; CHECK: alloca i32, i32 %count
; CHECK: @llvm.stackrestore
; CHECK: call i32 @negate
define i32 @dynamic_stack(i32 %a, i32 %b) noinline optnone {
  %low = and i32 %a, 7
  %count = add i32 %low, 1
  %first = call i32 @with_array(i32 %count)
  %result = call i32 @negate(i32 %first)
  ret i32 %result
}

define internal i32 @two_ways_in(i1 %second, i32 %x) alwaysinline {
entry:
  br i1 %second, label %right, label %left
left:
  %l = phi i32 [%x, %entry], [%r1, %right]
  %l1 = lshr i32 %l, 1
  %l_stop = icmp eq i32 %l1, 0
  br i1 %l_stop, label %done, label %right
right:
  %r = phi i32 [%x, %entry], [%l1, %left]
  %r1 = udiv i32 %r, 3
  %r_stop = icmp eq i32 %r1, 0
  br i1 %r_stop, label %done, label %left
done:
  %last = phi i32 [%l, %left], [%r, %right]
  ret i32 %last
}

define i32 @sideways(i32 %a, i32 %b) {
  %first = call i32 @two_ways_in(i1 true, i32 %a)
  %second = call i32 @two_ways_in(i1 false, i32 %b)
  %scaled = mul i32 %first, 5
  %both = add i32 %scaled, %second
  ret i32 %both
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
