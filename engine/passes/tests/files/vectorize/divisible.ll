; passes: loop-rotate,instcombine,loop-vectorize
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @thirds(
; CHECK-NOT: urem <
; CHECK: mul <8 x i32>
define i32 @thirds(ptr %a, i64 %n) #0 {
entry:
  br label %for.cond
for.cond:
  %c.0 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %cmp = icmp slt i64 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4
  %rem = urem i32 %0, 3
  %cmp1 = icmp eq i32 %rem, 0
  %conv = zext i1 %cmp1 to i32
  %add = add nsw i32 %c.0, %conv
  %inc = add nsw i64 %i.0, 1
  br label %for.cond
for.end:
  ret i32 %c.0
}

; CHECK-LABEL: @dozens(
; CHECK-NOT: srem <
; CHECK: @llvm.fshr.v8i32
define i32 @dozens(ptr %a, i64 %n) #0 {
entry:
  br label %for.cond
for.cond:
  %c.0 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %cmp = icmp slt i64 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4
  %rem = srem i32 %0, 12
  %cmp1 = icmp ne i32 %rem, 0
  %conv = zext i1 %cmp1 to i32
  %add = add nsw i32 %c.0, %conv
  %inc = add nsw i64 %i.0, 1
  br label %for.cond
for.end:
  ret i32 %c.0
}

; CHECK-LABEL: @remainder_of_one(
; CHECK: urem <8 x i32>
define i32 @remainder_of_one(ptr %a, i64 %n) #0 {
entry:
  br label %for.cond
for.cond:
  %c.0 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %cmp = icmp slt i64 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4
  %rem = urem i32 %0, 3
  %cmp1 = icmp eq i32 %rem, 1
  %conv = zext i1 %cmp1 to i32
  %add = add nsw i32 %c.0, %conv
  %inc = add nsw i64 %i.0, 1
  br label %for.cond
for.end:
  ret i32 %c.0
}

; CHECK-LABEL: @alternate(
; CHECK-NOT: phi <
; CHECK: add {{.*}}<4 x i64>
define void @alternate(ptr %a, i64 %n) #0 {
entry:
  br label %for.cond
for.cond:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %cmp = icmp slt i64 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %and = and i64 %i.0, 1
  %arrayidx = getelementptr inbounds i64, ptr %a, i64 %i.0
  %0 = load i64, ptr %arrayidx, align 8
  %add = add nsw i64 %0, %and
  store i64 %add, ptr %arrayidx, align 8
  %inc = add nsw i64 %i.0, 1
  br label %for.cond
for.end:
  ret void
}

; CHECK-LABEL: @long_period(
; CHECK: phi <
define void @long_period(ptr %a, i64 %n) #0 {
entry:
  br label %for.cond
for.cond:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %cmp = icmp slt i64 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %and = and i64 %i.0, 63
  %arrayidx = getelementptr inbounds i64, ptr %a, i64 %i.0
  %0 = load i64, ptr %arrayidx, align 8
  %add = add nsw i64 %0, %and
  store i64 %add, ptr %arrayidx, align 8
  %inc = add nsw i64 %i.0, 1
  br label %for.cond
for.end:
  ret void
}

attributes #0 = { noinline nounwind "target-cpu"="x86-64-v3" }
