; passes: loop-vectorize
; also: default<O2>
; A scalar loop skips, a vector at a time, the iterations in which it does nothing.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@memory = global [4096 x i32] zeroinitializer, align 16
@functions = constant [8 x ptr] [
  ptr @sparse, ptr @runs, ptr @record, ptr @call_in_table, ptr @call,
  ptr @leaves, ptr @always_stores, ptr @seldom_idle
], align 16
@cases = constant [2 x ptr] [ptr @run, ptr null], align 16

; CHECK-LABEL: define i32 @sparse(
; CHECK: load <8 x i32>
; CHECK: @llvm.cttz
define i32 @sparse(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i32 [ 1, %entry ], [ %4, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx
  %tobool = icmp ne i32 %3, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %shr = lshr i32 %1, 1
  %xor = xor i32 %shr, %3
  %add = add nsw i64 %2, 2
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %add
  store i32 %xor, ptr %arrayidx2
  br label %if.end
if.end:
  %4 = phi i32 [ %1, %for.body ], [ %xor, %if.then ]
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi i32 [ 1, %entry ], [ %4, %if.end ]
  ret i32 %5
}

; The scan compares with the state, and the counter catches up.
; CHECK-LABEL: define i32 @runs(
; CHECK: load <8 x i32>
; CHECK: @llvm.cttz
define i32 @runs(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i32 [ 0, %entry ], [ %8, %if.end ]
  %2 = phi i32 [ 0, %entry ], [ %7, %if.end ]
  %3 = phi i32 [ 0, %entry ], [ %6, %if.end ]
  %4 = phi i64 [ 0, %entry ], [ %inc4, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %4
  %5 = load i32, ptr %arrayidx
  %cmp1 = icmp eq i32 %5, %1
  br i1 %cmp1, label %if.then, label %if.else
if.then:
  %inc = add i32 %2, 1
  br label %if.end
if.else:
  %div = udiv i32 %3, 3
  %add = add i32 %div, %2
  %and = and i32 %add, 7
  %idxprom = zext i32 %and to i64
  %arrayidx3 = getelementptr inbounds nuw i32, ptr %a, i64 %idxprom
  store i32 %5, ptr %arrayidx3
  br label %if.end
if.end:
  %6 = phi i32 [ %3, %if.then ], [ %add, %if.else ]
  %7 = phi i32 [ %inc, %if.then ], [ 0, %if.else ]
  %8 = phi i32 [ %1, %if.then ], [ %5, %if.else ]
  %inc4 = add nsw i64 %4, 1
  %cmp = icmp slt i64 %inc4, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %9 = phi i32 [ 0, %entry ], [ %7, %if.end ]
  %10 = phi i32 [ 0, %entry ], [ %6, %if.end ]
  %add5 = add i32 %10, %9
  ret i32 %add5
}

; A NaN would take the record too, so the lanes cannot each keep their own.
; CHECK-LABEL: define i32 @record(
; CHECK: load <8 x float>
; CHECK: @llvm.cttz
define i32 @record(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, -1
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi float [ 0.000000e+00, %entry ], [ %6, %for.body ]
  %2 = phi i32 [ 0, %entry ], [ %5, %for.body ]
  %3 = phi i64 [ %n, %entry ], [ %dec, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %b, i64 %3
  %4 = load float, ptr %arrayidx
  %cmp1 = fcmp ole float %4, %1
  %conv = trunc i64 %3 to i32
  %5 = select i1 %cmp1, i32 %2, i32 %conv
  %6 = select i1 %cmp1, float %1, float %4
  %dec = add nsw i64 %3, -1
  %cmp = icmp sgt i64 %3, 0
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %7 = phi i32 [ 0, %entry ], [ %5, %for.body ]
  ret i32 %7
}

; The array has a known size, so it does not matter whether the call returns.
; CHECK-LABEL: define i32 @call_in_table(
; CHECK: load <8 x i32>
; CHECK: @llvm.cttz
define i32 @call_in_table(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [4096 x i32], ptr @memory, i64 0, i64 %1
  %2 = load i32, ptr %arrayidx
  %tobool = icmp ne i32 %2, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %conv = trunc i64 %1 to i32
  %call = call i32 @note(i32 %conv)
  br label %if.end
if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

declare i32 @note(i32 noundef)

; The elements after a call that may not return may not be there.
; CHECK-LABEL: define i32 @call(
; CHECK-NOT: x i32>
define i32 @call(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx
  %tobool = icmp ne i32 %2, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %conv = trunc i64 %1 to i32
  %call = call i32 @note(i32 %conv)
  br label %if.end
if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

; Nor those after an exit.
; CHECK-LABEL: define i32 @leaves(
; CHECK-NOT: x i32>
define i32 @leaves(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i32 [ 1, %entry ], [ %4, %if.end5 ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end5 ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx
  %tobool = icmp ne i32 %3, 0
  br i1 %tobool, label %if.then, label %if.end5
if.then:
  %and = and i32 %3, 1
  %tobool2 = icmp ne i32 %and, 0
  br i1 %tobool2, label %for.end, label %if.end
if.end:
  %shr = lshr i32 %1, 1
  %xor = xor i32 %shr, %3
  br label %if.end5
if.end5:
  %4 = phi i32 [ %1, %for.body ], [ %xor, %if.end ]
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi i32 [ 1, %entry ], [ %4, %if.end5 ], [ %1, %if.then ]
  ret i32 %5
}

; No iteration is idle.
; CHECK-LABEL: define i32 @always_stores(
; CHECK-NOT: x i32>
define i32 @always_stores(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i32 [ 1, %entry ], [ %4, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx
  %tobool = icmp ne i32 %3, 0
  %shr = lshr i32 %1, 1
  %xor = xor i32 %shr, %3
  %4 = select i1 %tobool, i32 %xor, i32 %1
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %2
  store i32 %4, ptr %arrayidx2
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi i32 [ 1, %entry ], [ %4, %for.body ]
  ret i32 %5
}

; Most numbers are not negative.
; CHECK-LABEL: define i32 @seldom_idle(
; CHECK-NOT: x i32>
define i32 @seldom_idle(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i32 [ 1, %entry ], [ %4, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx
  %cmp1 = icmp sgt i32 %3, -1
  br i1 %cmp1, label %if.then, label %if.end
if.then:
  %shr = lshr i32 %1, 1
  %xor = xor i32 %shr, %3
  %arrayidx3 = getelementptr inbounds i32, ptr %a, i64 %2
  store i32 %xor, ptr %arrayidx3
  br label %if.end
if.end:
  %4 = phi i32 [ %1, %for.body ], [ %xor, %if.then ]
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi i32 [ 1, %entry ], [ %4, %if.end ]
  ret i32 %5
}

; CHECK-LABEL: define i32 @run(
define i32 @run(i32 %x, i32 %y) noinline optnone {
entry:
  %conv = sext i32 %y to i64
  %and = and i32 %y, 63
  %or = or i32 %and, 1
  %conv4 = zext nneg i32 %or to i64
  %rem15 = srem i32 %y, 9
  %idx.ext = sext i32 %rem15 to i64
  %add.ptr = getelementptr inbounds i32, ptr getelementptr inbounds nuw (i8, ptr @memory, i64 8192), i64 %idx.ext
  %and21 = and i32 %x, 1
  %tobool22 = icmp ne i32 %and21, 0
  %idx.ext24 = select i1 %tobool22, i64 2048, i64 16
  %add.ptr25 = getelementptr inbounds i32, ptr @memory, i64 %idx.ext24
  %and26 = and i32 %x, 255
  %add27 = add nsw i32 %and26, 1
  %conv28 = zext nneg i32 %add27 to i64
  br label %for.cond
for.cond:
  %0 = phi i64 [ 0, %entry ], [ %inc42, %for.end40 ]
  %1 = phi i32 [ 0, %entry ], [ %add37, %for.end40 ]
  %cmp = icmp slt i64 %0, 8
  br i1 %cmp, label %for.body3, label %for.end43
for.body3:
  %2 = phi i64 [ 0, %for.cond ], [ %inc, %cond.end ]
  %mul = mul nuw nsw i64 %2, 7
  %add = add nsw i64 %mul, %conv
  %rem = srem i64 %add, %conv4
  %tobool = icmp ne i64 %rem, 0
  br i1 %tobool, label %cond.end, label %cond.false
cond.false:
  %mul5 = mul nuw nsw i64 %2, 40503
  %rem6 = urem i64 %mul5, 999
  %3 = trunc i64 %rem6 to i32
  %4 = mul i32 %3, 9001
  %5 = add i32 %4, 1065353216
  br label %cond.end
cond.end:
  %conv9 = phi i32 [ 0, %for.body3 ], [ %5, %cond.false ]
  %arrayidx = getelementptr inbounds [4096 x i32], ptr @memory, i64 0, i64 %2
  store i32 %conv9, ptr %arrayidx
  %inc = add nuw nsw i64 %2, 1
  %cmp2 = icmp slt i64 %2, 4095
  br i1 %cmp2, label %for.body3, label %for.end
for.end:
  %mul10 = mul i32 %1, 31
  %arrayidx11 = getelementptr inbounds [8 x ptr], ptr @functions, i64 0, i64 %0
  %6 = load ptr, ptr %arrayidx11, align 8
  %call = call i32 %6(ptr %add.ptr, ptr %add.ptr25, i64 %conv28)
  %add29 = add i32 %mul10, %call
  br label %for.body34
for.body34:
  %7 = phi i32 [ %add29, %for.end ], [ %add37, %for.body34 ]
  %8 = phi i64 [ 0, %for.end ], [ %inc39, %for.body34 ]
  %mul35 = mul i32 %7, 3
  %arrayidx36 = getelementptr inbounds [4096 x i32], ptr @memory, i64 0, i64 %8
  %9 = load i32, ptr %arrayidx36
  %add37 = add i32 %mul35, %9
  %inc39 = add nsw i64 %8, 1
  %cmp32 = icmp slt i64 %8, 4095
  br i1 %cmp32, label %for.body34, label %for.end40
for.end40:
  %inc42 = add nuw nsw i64 %0, 1
  br label %for.cond
for.end43:
  ret i32 %1
}

attributes #0 = { "target-cpu"="x86-64-v3" }
