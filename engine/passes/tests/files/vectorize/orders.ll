; passes: loop-load-elim,loop-vectorize,slp-vectorizer
; also: default<O2>
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; The other store may be in the way, so a copy of the loop keeps the load.
; CHECK-LABEL: define void @recurrence(
; CHECK: ptrtoint
; CHECK: mul i32
; CHECK: mul i32
; CHECK: ret void
define void @recurrence(ptr %to, ptr %from, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = getelementptr inbounds i32, ptr %to, i64 %i
  %x_before = getelementptr inbounds i32, ptr %x, i64 -1
  %old = load i32, ptr %x_before
  %y = getelementptr inbounds i32, ptr %from, i64 %i
  %term = load i32, ptr %y
  %square = mul i32 %old, %old
  %new = add i32 %square, 3
  store i32 %new, ptr %x
  %other = xor i32 %old, %term
  store i32 %other, ptr %y
  %next = add nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Nothing waits for the load, so it is not worth a copy.
; CHECK-LABEL: define void @no_recurrence(
; CHECK: %old = load i32, ptr %x_before
define void @no_recurrence(ptr %to, ptr %from, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = getelementptr inbounds i32, ptr %to, i64 %i
  %x_before = getelementptr inbounds i32, ptr %x, i64 -1
  %old = load i32, ptr %x_before
  %y = getelementptr inbounds i32, ptr %from, i64 %i
  %term = load i32, ptr %y
  %square = mul i32 %term, %term
  %new = add i32 %square, 3
  store i32 %new, ptr %x
  %other = xor i32 %old, %term
  store i32 %other, ptr %y
  %next = add nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: define void @backwards(
; CHECK-NOT: <i32 7, i32 6
; CHECK: mul <8 x i32>
; CHECK-NOT: <i32 7, i32 6
; CHECK: ret void
define void @backwards(ptr %to, ptr %from, i64 %n) #0 {
entry:
  %factor = trunc i64 %n to i32
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %x = getelementptr inbounds i32, ptr %from, i64 %i
  %old = load i32, ptr %x
  %new = mul i32 %old, %factor
  %y = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 %new, ptr %y
  %next = add nsw i64 %i, -1
  %done = icmp eq i64 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The counter's lanes have an order, so the others must be turned to match.
; CHECK-LABEL: define void @backwards_with_counter(
; CHECK: <i32 7, i32 6
define void @backwards_with_counter(ptr %to, ptr %from, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %x = getelementptr inbounds i32, ptr %from, i64 %i
  %old = load i32, ptr %x
  %factor = trunc i64 %i to i32
  %new = mul i32 %old, %factor
  %y = getelementptr inbounds i32, ptr %to, i64 %i
  store i32 %new, ptr %y
  %next = add nsw i64 %i, -1
  %done = icmp eq i64 %next, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: define void @butterflies(
; CHECK: load <16 x i32>
; CHECK-NOT: sub i32
; CHECK: store <16 x i32>
define void @butterflies(ptr %to, ptr %from, i64 %n) #0 {
  %p0 = getelementptr i32, ptr %from, i64 0
  %a0 = load i32, ptr %p0
  %p1 = getelementptr i32, ptr %from, i64 1
  %a1 = load i32, ptr %p1
  %p2 = getelementptr i32, ptr %from, i64 2
  %a2 = load i32, ptr %p2
  %p3 = getelementptr i32, ptr %from, i64 3
  %a3 = load i32, ptr %p3
  %p4 = getelementptr i32, ptr %from, i64 4
  %a4 = load i32, ptr %p4
  %p5 = getelementptr i32, ptr %from, i64 5
  %a5 = load i32, ptr %p5
  %p6 = getelementptr i32, ptr %from, i64 6
  %a6 = load i32, ptr %p6
  %p7 = getelementptr i32, ptr %from, i64 7
  %a7 = load i32, ptr %p7
  %p8 = getelementptr i32, ptr %from, i64 8
  %a8 = load i32, ptr %p8
  %p9 = getelementptr i32, ptr %from, i64 9
  %a9 = load i32, ptr %p9
  %p10 = getelementptr i32, ptr %from, i64 10
  %a10 = load i32, ptr %p10
  %p11 = getelementptr i32, ptr %from, i64 11
  %a11 = load i32, ptr %p11
  %p12 = getelementptr i32, ptr %from, i64 12
  %a12 = load i32, ptr %p12
  %p13 = getelementptr i32, ptr %from, i64 13
  %a13 = load i32, ptr %p13
  %p14 = getelementptr i32, ptr %from, i64 14
  %a14 = load i32, ptr %p14
  %p15 = getelementptr i32, ptr %from, i64 15
  %a15 = load i32, ptr %p15
  %b0 = add i32 %a0, %a1
  %b1 = sub i32 %a0, %a1
  %b2 = add i32 %a2, %a3
  %b3 = sub i32 %a2, %a3
  %b4 = add i32 %a4, %a5
  %b5 = sub i32 %a4, %a5
  %b6 = add i32 %a6, %a7
  %b7 = sub i32 %a6, %a7
  %b8 = add i32 %a8, %a9
  %b9 = sub i32 %a8, %a9
  %b10 = add i32 %a10, %a11
  %b11 = sub i32 %a10, %a11
  %b12 = add i32 %a12, %a13
  %b13 = sub i32 %a12, %a13
  %b14 = add i32 %a14, %a15
  %b15 = sub i32 %a14, %a15
  %c0 = add i32 %b0, %b2
  %c1 = add i32 %b1, %b3
  %c2 = sub i32 %b0, %b2
  %c3 = sub i32 %b1, %b3
  %c4 = add i32 %b4, %b6
  %c5 = add i32 %b5, %b7
  %c6 = sub i32 %b4, %b6
  %c7 = sub i32 %b5, %b7
  %c8 = add i32 %b8, %b10
  %c9 = add i32 %b9, %b11
  %c10 = sub i32 %b8, %b10
  %c11 = sub i32 %b9, %b11
  %c12 = add i32 %b12, %b14
  %c13 = add i32 %b13, %b15
  %c14 = sub i32 %b12, %b14
  %c15 = sub i32 %b13, %b15
  %d0 = add i32 %c0, %c8
  %d1 = add i32 %c1, %c9
  %d2 = add i32 %c2, %c10
  %d3 = add i32 %c3, %c11
  %d4 = add i32 %c4, %c12
  %d5 = add i32 %c5, %c13
  %d6 = add i32 %c6, %c14
  %d7 = add i32 %c7, %c15
  %d8 = sub i32 %c0, %c8
  %d9 = sub i32 %c1, %c9
  %d10 = sub i32 %c2, %c10
  %d11 = sub i32 %c3, %c11
  %d12 = sub i32 %c4, %c12
  %d13 = sub i32 %c5, %c13
  %d14 = sub i32 %c6, %c14
  %d15 = sub i32 %c7, %c15
  %q0 = getelementptr i32, ptr %to, i64 0
  store i32 %d0, ptr %q0
  %q1 = getelementptr i32, ptr %to, i64 1
  store i32 %d1, ptr %q1
  %q2 = getelementptr i32, ptr %to, i64 2
  store i32 %d2, ptr %q2
  %q3 = getelementptr i32, ptr %to, i64 3
  store i32 %d3, ptr %q3
  %q4 = getelementptr i32, ptr %to, i64 4
  store i32 %d4, ptr %q4
  %q5 = getelementptr i32, ptr %to, i64 5
  store i32 %d5, ptr %q5
  %q6 = getelementptr i32, ptr %to, i64 6
  store i32 %d6, ptr %q6
  %q7 = getelementptr i32, ptr %to, i64 7
  store i32 %d7, ptr %q7
  %q8 = getelementptr i32, ptr %to, i64 8
  store i32 %d8, ptr %q8
  %q9 = getelementptr i32, ptr %to, i64 9
  store i32 %d9, ptr %q9
  %q10 = getelementptr i32, ptr %to, i64 10
  store i32 %d10, ptr %q10
  %q11 = getelementptr i32, ptr %to, i64 11
  store i32 %d11, ptr %q11
  %q12 = getelementptr i32, ptr %to, i64 12
  store i32 %d12, ptr %q12
  %q13 = getelementptr i32, ptr %to, i64 13
  store i32 %d13, ptr %q13
  %q14 = getelementptr i32, ptr %to, i64 14
  store i32 %d14, ptr %q14
  %q15 = getelementptr i32, ptr %to, i64 15
  store i32 %d15, ptr %q15
  ret void
}

; CHECK-LABEL: define void @moves_large_structs(
; CHECK-NOT: <6 x i64>
; CHECK-NOT: <12 x i64>
; CHECK: ret void
define void @moves_large_structs(ptr noalias %to, ptr noalias %from, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from0 = getelementptr inbounds [3 x i64], ptr %from, i64 %i, i64 0
  %field0 = load i64, ptr %from0
  %to0 = getelementptr inbounds [3 x i64], ptr %to, i64 %i, i64 0
  store i64 %field0, ptr %to0
  %from1 = getelementptr inbounds [3 x i64], ptr %from, i64 %i, i64 1
  %field1 = load i64, ptr %from1
  %to1 = getelementptr inbounds [3 x i64], ptr %to, i64 %i, i64 1
  store i64 %field1, ptr %to1
  %from2 = getelementptr inbounds [3 x i64], ptr %from, i64 %i, i64 2
  %field2 = load i64, ptr %from2
  %to2 = getelementptr inbounds [3 x i64], ptr %to, i64 %i, i64 2
  store i64 %field2, ptr %to2
  %next = add nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: define void @moves_small_structs(
; CHECK: <8 x i64>
define void @moves_small_structs(ptr noalias %to, ptr noalias %from, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from0 = getelementptr inbounds [2 x i64], ptr %from, i64 %i, i64 0
  %field0 = load i64, ptr %from0
  %to0 = getelementptr inbounds [2 x i64], ptr %to, i64 %i, i64 0
  store i64 %field0, ptr %to0
  %from1 = getelementptr inbounds [2 x i64], ptr %from, i64 %i, i64 1
  %field1 = load i64, ptr %from1
  %to1 = getelementptr inbounds [2 x i64], ptr %to, i64 %i, i64 1
  store i64 %field1, ptr %to1
  %next = add nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

@memory = global [1024 x i32] zeroinitializer, align 8
@cases = constant [6 x ptr] [ptr @run_recurrence, ptr @run_no_recurrence, ptr @run_backwards, ptr @run_backwards_with_counter, ptr @run_butterflies, ptr null]
declare i32 @note(i32)

; Runs a kernel on arrays that are a few elements apart, and notes all memory.
define i32 @run(ptr %kernel, i32 %a, i32 %b) noinline optnone {
entry:
  %low = and i32 %a, 15
  %apart = sub i32 %low, 6
  %to = getelementptr i32, ptr @memory, i64 64
  %from = getelementptr i32, ptr %to, i32 %apart
  %rest = and i32 %b, 63
  %count = add i32 %rest, 1
  %n = zext i32 %count to i64
  call void %kernel(ptr %to, ptr %from, i64 %n)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i32, ptr @memory, i32 %i
  %old = load i32, ptr %at
  %seen = call i32 @note(i32 %old)
  store i32 %seen, ptr %at
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 200
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %seen
}

define i32 @run_recurrence(i32 %a, i32 %b) {
  %seen = call i32 @run(ptr @recurrence, i32 %a, i32 %b)
  ret i32 %seen
}

define i32 @run_no_recurrence(i32 %a, i32 %b) {
  %seen = call i32 @run(ptr @no_recurrence, i32 %a, i32 %b)
  ret i32 %seen
}

define i32 @run_backwards(i32 %a, i32 %b) {
  %seen = call i32 @run(ptr @backwards, i32 %a, i32 %b)
  ret i32 %seen
}

define i32 @run_backwards_with_counter(i32 %a, i32 %b) {
  %seen = call i32 @run(ptr @backwards_with_counter, i32 %a, i32 %b)
  ret i32 %seen
}

define i32 @run_butterflies(i32 %a, i32 %b) {
  %seen = call i32 @run(ptr @butterflies, i32 %a, i32 %b)
  ret i32 %seen
}

attributes #0 = { "target-cpu"="x86-64-v3" }
