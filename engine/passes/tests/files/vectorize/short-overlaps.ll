; passes: loop-unroll-full,loop-vectorize
; also: default<O2>
; A loop with a constant count stays whole if only a run-time check lets it become one vector.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@functions = constant [2 x ptr] [ptr @may_overlap, ptr @apart], align 16
@memory = global [4096 x i32] zeroinitializer, align 16
@cases = constant [2 x ptr] [ptr @run, ptr null], align 16

; CHECK-LABEL: define i32 @may_overlap(
; CHECK: or <8 x i32>
define i32 @may_overlap(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %for.body
for.body:
  %0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %0
  %1 = load i32, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %0
  %2 = load i32, ptr %arrayidx1
  %or = or i32 %2, %1
  store i32 %or, ptr %arrayidx1
  %inc = add nsw i64 %0, 1
  %cmp = icmp slt i64 %0, 7
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

; The straight-line vectorizer needs no check here.
; CHECK-LABEL: define i32 @apart(
; CHECK-NOT: phi
; CHECK-COUNT-8: store i32
define i32 @apart(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  br label %for.body
for.body:
  %0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %0
  %1 = load i32, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %0
  %2 = load i32, ptr %arrayidx1
  %or = or i32 %2, %1
  store i32 %or, ptr %arrayidx1
  %inc = add nsw i64 %0, 1
  %cmp = icmp slt i64 %0, 7
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

; CHECK-LABEL: define i32 @run(
define i32 @run(i32 %x, i32 %y) noinline optnone {
entry:
  %conv = sext i32 %y to i64
  %and = and i32 %y, 63
  %or = or i32 %and, 1
  %conv4 = zext nneg i32 %or to i64
  %rem15 = srem i32 %y, 9
  %0 = sext i32 %rem15 to i64
  %and21 = and i32 %x, 1
  %tobool22 = icmp ne i32 %and21, 0
  %and26 = and i32 %x, 127
  %add27 = add nsw i32 %and26, 1
  %conv28 = zext nneg i32 %add27 to i64
  br label %for.cond
for.cond:
  %1 = phi i64 [ 0, %entry ], [ %inc42, %for.end40 ]
  %2 = phi i32 [ 0, %entry ], [ %add37, %for.end40 ]
  %cmp = icmp slt i64 %1, 2
  br i1 %cmp, label %for.body3, label %for.end43
for.body3:
  %3 = phi i64 [ 0, %for.cond ], [ %inc, %cond.end ]
  %mul = mul nuw nsw i64 %3, 7
  %add = add nsw i64 %mul, %conv
  %rem = srem i64 %add, %conv4
  %tobool = icmp ne i64 %rem, 0
  br i1 %tobool, label %cond.end, label %cond.false
cond.false:
  %mul5 = mul nuw nsw i64 %3, 40503
  %rem6 = urem i64 %mul5, 999
  %4 = trunc i64 %rem6 to i32
  %5 = mul i32 %4, 9001
  %6 = add i32 %5, 1065353216
  br label %cond.end
cond.end:
  %conv9 = phi i32 [ 0, %for.body3 ], [ %6, %cond.false ]
  %arrayidx = getelementptr inbounds [4096 x i32], ptr @memory, i64 0, i64 %3
  store i32 %conv9, ptr %arrayidx
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp slt i64 %3, 4095
  br i1 %cmp2, label %for.body3, label %for.end
for.end:
  %mul10 = mul i32 %2, 31
  %arrayidx11 = getelementptr inbounds [2 x ptr], ptr @functions, i64 0, i64 %1
  %7 = load ptr, ptr %arrayidx11, align 8
  %cmp12 = icmp slt i64 %1, 1
  %idx.ext = select i1 %cmp12, i64 %0, i64 0
  %add.ptr = getelementptr inbounds i32, ptr getelementptr inbounds nuw (i8, ptr @memory, i64 8192), i64 %idx.ext
  %8 = and i1 %cmp12, %tobool22
  %idx.ext24 = select i1 %8, i64 2048, i64 16
  %add.ptr25 = getelementptr inbounds i32, ptr @memory, i64 %idx.ext24
  %call = call i32 %7(ptr %add.ptr, ptr %add.ptr25, i64 %conv28)
  %add29 = add i32 %mul10, %call
  br label %for.body34
for.body34:
  %9 = phi i32 [ %add29, %for.end ], [ %add37, %for.body34 ]
  %10 = phi i64 [ 0, %for.end ], [ %inc39, %for.body34 ]
  %mul35 = mul i32 %9, 3
  %arrayidx36 = getelementptr inbounds [4096 x i32], ptr @memory, i64 0, i64 %10
  %11 = load i32, ptr %arrayidx36
  %add37 = add i32 %mul35, %11
  %inc39 = add nsw i64 %10, 1
  %cmp32 = icmp slt i64 %10, 4095
  br i1 %cmp32, label %for.body34, label %for.end40
for.end40:
  %inc42 = add nuw nsw i64 %1, 1
  br label %for.cond
for.end43:
  ret i32 %2
}

attributes #0 = { "target-cpu"="x86-64-v3" }
