; passes: loop-vectorize
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @only_widened(
; CHECK-NOT: load <8 x i32>
; CHECK: load <4 x i32>
define i64 @only_widened(ptr noalias %a, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %term = sext i32 %x to i64
  %more = add i64 %sum, %term
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %more
}

; Work on narrow values fills whole registers.
; CHECK-LABEL: @computed_first(
; CHECK: sdiv <8 x i32>
define i64 @computed_first(ptr noalias %a, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %part = sdiv i32 %x, 60
  %term = sext i32 %part to i64
  %more = add i64 %sum, %term
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %more
}

; CHECK-LABEL: @chosen(
; CHECK: select <8 x i1> {{.*}}, <8 x i32>
define i64 @chosen(ptr noalias %a, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %wide = sext i32 %x to i64
  %is_positive = icmp sgt i32 %x, 0
  %term = select i1 %is_positive, i64 %wide, i64 7
  %more = add i64 %sum, %term
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %more
}

attributes #0 = { "target-cpu"="x86-64-v3" }
