; passes: loop-vectorize
; What every arm of a branch loads needs no mask.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @both_arms(
; CHECK-NOT: masked.load
; CHECK: store <8 x i32>
define void @both_arms(ptr noalias %to, ptr %from, ptr %steps) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from.at = getelementptr i32, ptr %from, i64 %i
  %step.at = getelementptr i32, ptr %steps, i64 %i
  %value = load i32, ptr %from.at
  %is_high = icmp sgt i32 %value, 0
  br i1 %is_high, label %high, label %low
high:
  %up = load i32, ptr %step.at
  %raised = add i32 %value, %up
  br label %latch
low:
  %down = load i32, ptr %step.at
  %lowered = sub i32 %value, %down
  br label %latch
latch:
  %result = phi i32 [ %raised, %high ], [ %lowered, %low ]
  %to.at = getelementptr i32, ptr %to, i64 %i
  store i32 %result, ptr %to.at
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, 16
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @one_arm(
; CHECK: masked.load
define void @one_arm(ptr noalias %to, ptr %from, ptr %steps) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from.at = getelementptr i32, ptr %from, i64 %i
  %step.at = getelementptr i32, ptr %steps, i64 %i
  %value = load i32, ptr %from.at
  %is_high = icmp sgt i32 %value, 0
  br i1 %is_high, label %high, label %low
high:
  %up = load i32, ptr %step.at
  %raised = add i32 %value, %up
  br label %latch
low:
  %down = shl i32 %value, 3
  %lowered = sub i32 %value, %down
  br label %latch
latch:
  %result = phi i32 [ %raised, %high ], [ %lowered, %low ]
  %to.at = getelementptr i32, ptr %to, i64 %i
  store i32 %result, ptr %to.at
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, 16
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

attributes #0 = { "target-cpu"="x86-64-v3" }
