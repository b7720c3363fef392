; passes: loop-rotate,loop-unroll
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

declare ptr @table() nounwind willreturn memory(none)
declare ptr @fresh_table()
declare void @use(i8)

; The call can be hoisted once the body is sure to run.
; CHECK-LABEL: @call_without_effects(
; CHECK: icmp slt i64 0, %n
define void @call_without_effects(i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  %table = call ptr @table()
  %byte = load i8, ptr %table
  %skips = icmp eq i8 %byte, 0
  br i1 %skips, label %latch, label %work
work:
  call void @use(i8 %byte)
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %head
exit:
  ret void
}

; CHECK-LABEL: @call_with_effects(
; CHECK-NOT: icmp slt i64 0, %n
; CHECK: ret
define void @call_with_effects(i64 %n) {
entry:
  br label %head
head:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %more = icmp slt i64 %i, %n
  br i1 %more, label %body, label %exit
body:
  %table = call ptr @fresh_table()
  %byte = load i8, ptr %table
  %skips = icmp eq i8 %byte, 0
  br i1 %skips, label %latch, label %work
work:
  call void @use(i8 %byte)
  br label %latch
latch:
  %next = add nsw i64 %i, 1
  br label %head
exit:
  ret void
}

; CHECK-LABEL: @short_array(
; CHECK: store
; CHECK-NOT: store
; CHECK: ret void
define void @short_array(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr [4 x i64], ptr %p, i64 0, i64 %i
  store i64 %i, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @long_array(
; CHECK: store
; CHECK: store
; CHECK: ret void
define void @long_array(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr [400 x i64], ptr %p, i64 0, i64 %i
  store i64 %i, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Two more than a remainder of four is five at most, so the loop goes.
; CHECK-LABEL: @moved_remainder(
; CHECK-NOT: phi i32
; CHECK: ret void
define void @moved_remainder(i32 %n) {
entry:
  %rest = and i32 %n, 3
  %count = add i32 %rest, 2
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %next, %loop ]
  call void @use(i8 0)
  %next = add i32 %left, -1
  %done = icmp eq i32 %left, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
