; passes: loop-vectorize
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; The scalar loop waits for an addition and a blend in every iteration.
; CHECK-LABEL: @by_floats(
; CHECK: select <8 x i1>
define float @by_floats(ptr %terms, ptr %keys, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %chosen, %loop ]
  %at = getelementptr inbounds float, ptr %terms, i64 %i
  %term = load float, ptr %at
  %key.at = getelementptr inbounds i32, ptr %keys, i64 %i
  %key = load float, ptr %key.at
  %wanted = fcmp ogt float %key, 0.0
  %more = fadd float %sum, %term
  %chosen = select i1 %wanted, float %more, float %sum
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret float %chosen
}

; This choice becomes a branch, so the scalar loop waits only for the terms that it takes.
; CHECK-LABEL: @by_integers(
; CHECK-NOT: x float>
; CHECK: ret
define float @by_integers(ptr %terms, ptr %keys, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi float [ 0.0, %entry ], [ %chosen, %loop ]
  %at = getelementptr inbounds float, ptr %terms, i64 %i
  %term = load float, ptr %at
  %key.at = getelementptr inbounds i32, ptr %keys, i64 %i
  %key = load i32, ptr %key.at
  %wanted = icmp sgt i32 %key, 0
  %more = fadd float %sum, %term
  %chosen = select i1 %wanted, float %more, float %sum
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret float %chosen
}

attributes #0 = { "target-cpu"="x86-64-v3" }
