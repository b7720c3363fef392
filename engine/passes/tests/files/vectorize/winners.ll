; passes: loop-rotate,instcombine,loop-load-elim
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @largest(
; CHECK-NOT: phi ptr
; CHECK: ret i32
define i32 @largest(ptr %a, i64 %n) #0 {
entry:
  br label %for.cond
for.cond:
  %b.0 = phi ptr [ %a, %entry ], [ %arrayidx.b.0, %for.body ]
  %i.0 = phi i64 [ 1, %entry ], [ %inc, %for.body ]
  %cmp = icmp slt i64 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %0 = load i32, ptr %b.0, align 4
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i.0
  %1 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp slt i32 %0, %1
  %arrayidx.b.0 = select i1 %cmp1, ptr %arrayidx, ptr %b.0
  %inc = add nsw i64 %i.0, 1
  br label %for.cond
for.end:
  %2 = load i32, ptr %b.0, align 4
  ret i32 %2
}

; CHECK-LABEL: @overwritten(
; CHECK: phi ptr
; CHECK: store i32 0
; CHECK-NEXT: load i32
define i32 @overwritten(ptr %a, i64 %n, ptr %o) #0 {
entry:
  br label %for.cond
for.cond:
  %b.0 = phi ptr [ %a, %entry ], [ %arrayidx.b.0, %for.body ]
  %i.0 = phi i64 [ 1, %entry ], [ %inc, %for.body ]
  %cmp = icmp slt i64 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %0 = load i32, ptr %b.0, align 4
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i.0
  %1 = load i32, ptr %arrayidx, align 4
  %cmp1 = icmp slt i32 %0, %1
  %arrayidx.b.0 = select i1 %cmp1, ptr %arrayidx, ptr %b.0
  %inc = add nsw i64 %i.0, 1
  br label %for.cond
for.end:
  store i32 0, ptr %o, align 4
  %2 = load i32, ptr %b.0, align 4
  ret i32 %2
}

attributes #0 = { noinline nounwind "target-cpu"="x86-64-v3" }
