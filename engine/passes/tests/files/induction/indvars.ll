; passes: indvars,loop-deletion

target datalayout = "e-n8:16:32:64"

; CHECK-LABEL: @constant_sum(
; CHECK-NOT: loop:
; CHECK: ret i32 4950
define i32 @constant_sum() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %sum, %i
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 100
  br i1 %more, label %loop, label %out
out:
  ret i32 %total
}

; The product needs one more bit than the sum.
; CHECK-LABEL: @quadratic(
; CHECK: mul i64
; CHECK: lshr i64
; CHECK: trunc
; CHECK-NOT: loop:
define i32 @quadratic(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %sum, %i
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %total
}

; After one iteration the result is 0, whatever the step is.
; CHECK-LABEL: @step_may_be_poison(
; CHECK: freeze i32 %step
; CHECK-NOT: loop:
define i32 @step_may_be_poison(i32 %n, i32 %step) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %sum, %step
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK-LABEL: @divisor_may_be_poison(
; CHECK: [[Y:%.*]] = freeze i32 %y
; CHECK-NEXT: [[D:%.*]] = add i32 [[Y]], 1
; CHECK-NEXT: [[SAFE:%.*]] = call i32 @llvm.umax.i32(i32 [[D]], i32 1)
; CHECK-NEXT: udiv i32 {{.*}}, [[SAFE]]
; CHECK-NOT: loop:
define i32 @divisor_may_be_poison(i32 %n, i32 %x, i32 %y) {
entry:
  %d = add nuw i32 %y, 1
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ 0, %entry ], [ %total, %latch ]
  %stop = icmp eq i32 %i, %n
  br i1 %stop, label %out, label %latch
latch:
  %q = udiv i32 %x, %d
  %total = add i32 %sum, %q
  %next = add nsw i32 %i, 1
  %more = icmp ne i32 %next, 99
  br i1 %more, label %loop, label %out
out:
  ret i32 %sum
}

; CHECK-LABEL: @odd_step_laps(
; CHECK: mul i8 %n, 85
; CHECK-NOT: loop:
define i32 @odd_step_laps(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %sum, 1
  %next = add i8 %i, 3
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %total
}

; CHECK-LABEL: @step_jumps_the_bound(
; CHECK: loop:
; CHECK: ret i32 %total
define i32 @step_jumps_the_bound(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %sum, 1
  %next = add i8 %i, 7
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %total
}

; CHECK-LABEL: @busy_loop_keeps_its_sum(
; CHECK: ret i32 %total
define i32 @busy_loop_keeps_its_sum(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %sum, %i
  call void @sink(i32 %i)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %total
}

; CHECK-LABEL: @busy_loop_ends_at_its_bound(
; CHECK: ret i32 %n
define i32 @busy_loop_ends_at_its_bound(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @sink(i32 %i)
  %next = add nsw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %next
}

; CHECK-LABEL: @widened(
; CHECK: loop:
; CHECK-NEXT: [[I:%.*]] = phi i64
; CHECK-NEXT: getelementptr i8, ptr %p, i64 [[I]]
; CHECK-NOT: i32
; CHECK: icmp slt i64
define void @widened(i32 %from, i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  %at = getelementptr i8, ptr %p, i64 %wide
  store i8 0, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @may_wrap(
; CHECK: phi i32
; CHECK-NEXT: sext
define void @may_wrap(i32 %from, i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %from, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  %at = getelementptr i8, ptr %p, i64 %wide
  store i8 0, ptr %at
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @last_step_may_be_poison(
; CHECK: icmp ne i8 %i, 127
define void @last_step_may_be_poison(i8 %from) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %from, %entry ], [ %next, %loop ]
  call void @sink(i32 0)
  %next = add nsw i8 %i, 1
  %more = icmp ne i8 %i, 127
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @bounds(
; CHECK: urem i32 %i, 10
; CHECK-NEXT: @show(i1 true, i1 %small, i32 %digit)
; CHECK-NEXT: add nuw nsw
define void @bounds(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %natural = icmp sge i32 %i, 0
  %small = icmp slt i32 %i, 50
  %digit = srem i32 %i, 10
  call void (...) @show(i1 %natural, i1 %small, i32 %digit)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; The counter that stays loses the flag that the other lacks.
; CHECK-LABEL: @congruent(
; CHECK: phi
; CHECK-NEXT: call void @sink(i32 %i)
; CHECK-NEXT: %next = add i32 %i, 1
define void @congruent(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = phi i32 [ 0, %entry ], [ %after, %loop ]
  %after = add i32 %j, 1
  call void @sink(i32 %j)
  %next = add nsw i32 %i, 1
  %more = call i1 @test(i32 %next)
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @runs_once(
; CHECK: call void @sink(i32 0)
; CHECK-NOT: br i1
; CHECK: br label %out
define void @runs_once() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @sink(i32 %i)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 1
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @two_exits(
; CHECK: umin
; CHECK-NOT: phi i32 [ 0, %entry ]
; CHECK: br label %out
define i32 @two_exits(i32 %n, i32 %m) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i32 %i, %m
  br i1 %found, label %out, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  %result = phi i32 [ %i, %loop ], [ -1, %latch ]
  ret i32 %result
}

; CHECK-LABEL: @triangle(
; CHECK-NOT: outer:
; CHECK: ret i32 45
define i32 @triangle() {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %count = phi i32 [ 0, %entry ], [ %merged, %latch ]
  %any = icmp sgt i32 %i, 0
  br i1 %any, label %inner, label %latch
inner:
  %j = phi i32 [ 0, %outer ], [ %after, %inner ]
  %so_far = phi i32 [ %count, %outer ], [ %bumped, %inner ]
  %bumped = add i32 %so_far, 1
  %after = add nsw i32 %j, 1
  %again = icmp slt i32 %after, %i
  br i1 %again, label %inner, label %latch
latch:
  %merged = phi i32 [ %count, %outer ], [ %bumped, %inner ]
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, 10
  br i1 %more, label %outer, label %out
out:
  ret i32 %merged
}

declare void @sink(i32)
declare void @show(...)
declare i1 @test(i32)
