; passes: loop-vectorize
; also: default<O2>
; Outer loops whose lanes skip the inner loop differently, or all store to the same places.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@functions = constant [4 x ptr] [ptr @guarded, ptr @gives_value, ptr @shared_store, ptr @shared_update], align 16
@memory = global [4096 x i32] zeroinitializer, align 16
@cases = constant [2 x ptr] [ptr @run, ptr null], align 16

; CHECK-LABEL: define i32 @guarded(
; CHECK: @llvm.vector.reduce.or
; CHECK: @llvm.masked.load
; CHECK: @llvm.masked.store
define i32 @guarded(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end12
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc11, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx
  %cmp1 = icmp ult i32 %2, 5
  br i1 %cmp1, label %for.body4, label %if.end
for.body4:
  %3 = phi i32 [ 1, %for.body ], [ %add, %for.body4 ]
  %4 = phi i64 [ 1, %for.body ], [ %inc, %for.body4 ]
  %shr = lshr i32 %3, 1
  %arrayidx5 = getelementptr inbounds [40 x i32], ptr %b, i64 %4
  %arrayidx6 = getelementptr inbounds [40 x i32], ptr %arrayidx5, i64 0, i64 %1
  %5 = load i32, ptr %arrayidx6
  %xor = xor i32 %shr, %5
  %mul = mul i32 %xor, 3
  %shr7 = lshr i32 %3, 7
  %and = and i32 %shr7, 63
  %add = add i32 %mul, %and
  %arrayidx8 = getelementptr inbounds [40 x i32], ptr %a, i64 %4
  %arrayidx9 = getelementptr inbounds [40 x i32], ptr %arrayidx8, i64 0, i64 %1
  store i32 %add, ptr %arrayidx9
  %inc = add nsw i64 %4, 1
  %cmp3 = icmp slt i64 %4, 29
  br i1 %cmp3, label %for.body4, label %if.end
if.end:
  %inc11 = add nsw i64 %1, 1
  %cmp = icmp slt i64 %inc11, %n
  br i1 %cmp, label %for.body, label %for.end12
for.end12:
  ret i32 0
}

; A value leaves the guarded blocks.
; CHECK-LABEL: define i32 @gives_value(
; CHECK-NOT: x i32>
define i32 @gives_value(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end10
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc9, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx
  %cmp1 = icmp eq i32 %2, 0
  br i1 %cmp1, label %for.body4, label %if.end
for.body4:
  %3 = phi i32 [ 1, %for.body ], [ %xor, %for.body4 ]
  %4 = phi i64 [ 1, %for.body ], [ %inc, %for.body4 ]
  %shr = lshr i32 %3, 1
  %arrayidx5 = getelementptr inbounds [40 x i32], ptr %b, i64 %4
  %arrayidx6 = getelementptr inbounds [40 x i32], ptr %arrayidx5, i64 0, i64 %1
  %5 = load i32, ptr %arrayidx6
  %xor = xor i32 %shr, %5
  %inc = add nsw i64 %4, 1
  %cmp3 = icmp slt i64 %4, 29
  br i1 %cmp3, label %for.body4, label %if.end
if.end:
  %6 = phi i32 [ 1, %for.body ], [ %xor, %for.body4 ]
  %arrayidx7 = getelementptr inbounds i32, ptr %a, i64 %1
  store i32 %6, ptr %arrayidx7
  %inc9 = add nsw i64 %1, 1
  %cmp = icmp slt i64 %inc9, %n
  br i1 %cmp, label %for.body, label %for.end10
for.end10:
  ret i32 0
}

; The last lane's store is the one that stays.
; CHECK-LABEL: define i32 @shared_store(
; CHECK: extractelement <8 x i32>
; CHECK-SAME: i64 7
define i32 @shared_store(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.end10
1:
  %2 = phi i64 [ 0, %entry ], [ %inc9, %for.end ]
  br label %for.body3
for.body3:
  %3 = phi i32 [ 1, %1 ], [ %xor, %for.body3 ]
  %4 = phi i64 [ 1, %1 ], [ %inc, %for.body3 ]
  %shr = lshr i32 %3, 1
  %arrayidx = getelementptr inbounds [40 x i32], ptr %a, i64 %4
  %arrayidx4 = getelementptr inbounds [40 x i32], ptr %arrayidx, i64 0, i64 %2
  %5 = load i32, ptr %arrayidx4
  %xor = xor i32 %shr, %5
  store i32 %xor, ptr %arrayidx4
  %arrayidx7 = getelementptr inbounds i32, ptr %b, i64 %4
  store i32 %xor, ptr %arrayidx7
  %inc = add nsw i64 %4, 1
  %cmp2 = icmp slt i64 %4, 29
  br i1 %cmp2, label %for.body3, label %for.end
for.end:
  %inc9 = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc9, %n
  br i1 %cmp, label %1, label %for.end10
for.end10:
  ret i32 0
}

; The next iteration reads it.
; CHECK-LABEL: define i32 @shared_update(
; CHECK-NOT: x i32>
define i32 @shared_update(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.end12
1:
  %2 = phi i64 [ 0, %entry ], [ %inc11, %for.end ]
  br label %for.body3
for.body3:
  %3 = phi i32 [ 1, %1 ], [ %xor6, %for.body3 ]
  %4 = phi i64 [ 1, %1 ], [ %inc, %for.body3 ]
  %shr = lshr i32 %3, 1
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %4
  %5 = load i32, ptr %arrayidx
  %xor = xor i32 %shr, %5
  %arrayidx4 = getelementptr inbounds [40 x i32], ptr %a, i64 %4
  %arrayidx5 = getelementptr inbounds [40 x i32], ptr %arrayidx4, i64 0, i64 %2
  %6 = load i32, ptr %arrayidx5
  %xor6 = xor i32 %xor, %6
  store i32 %xor6, ptr %arrayidx5
  store i32 %xor6, ptr %arrayidx
  %inc = add nsw i64 %4, 1
  %cmp2 = icmp slt i64 %4, 29
  br i1 %cmp2, label %for.body3, label %for.end
for.end:
  %inc11 = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc11, %n
  br i1 %cmp, label %1, label %for.end12
for.end12:
  ret i32 0
}

; CHECK-LABEL: define i32 @run(
define i32 @run(i32 %x, i32 %y) noinline optnone {
entry:
  %conv = sext i32 %y to i64
  %and = and i32 %y, 63
  %or = or i32 %and, 1
  %conv4 = zext nneg i32 %or to i64
  %and26 = and i32 %x, 31
  %add27 = add nsw i32 %and26, 1
  %conv28 = zext nneg i32 %add27 to i64
  br label %for.cond
for.cond:
  %0 = phi i64 [ 0, %entry ], [ %inc42, %for.end40 ]
  %1 = phi i32 [ 0, %entry ], [ %add37, %for.end40 ]
  %cmp = icmp slt i64 %0, 4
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
  %arrayidx11 = getelementptr inbounds [4 x ptr], ptr @functions, i64 0, i64 %0
  %6 = load ptr, ptr %arrayidx11, align 8
  %call = call i32 %6(ptr getelementptr inbounds nuw (i8, ptr @memory, i64 8192), ptr getelementptr inbounds nuw (i8, ptr @memory, i64 64), i64 %conv28)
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
