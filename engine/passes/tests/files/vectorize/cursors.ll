; passes: loop-vectorize
; also: default<O2>
; unchecked: @run
; Elements that are loaded side by side, or stored with an escape, and values that are filled forward.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@functions = constant [10 x ptr] [
  ptr @unpack, ptr @escape_after, ptr @escape_before, ptr @gap, ptr @steered,
  ptr @fill_forward, ptr @seldom_stores, ptr @stored_anyway, ptr @trailing, ptr @trailing_cycle
], align 16
@memory = global [4096 x i32] zeroinitializer, align 16
@cases = constant [2 x ptr] [ptr @run, ptr null], align 16

; It loads no more elements than lanes want one.
; CHECK-LABEL: define i32 @unpack(
; CHECK: @llvm.ctpop
; CHECK: @llvm.masked.load.v8i32
define i32 @unpack(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %5, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc4, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx
  %cmp1 = icmp eq i32 %3, 0
  br i1 %cmp1, label %if.then, label %if.end
if.then:
  %inc = add nsw i64 %1, 1
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %1
  %4 = load i32, ptr %arrayidx2
  store i32 %4, ptr %arrayidx
  br label %if.end
if.end:
  %5 = phi i64 [ %1, %for.body ], [ %inc, %if.then ]
  %inc4 = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc4, %n
  br i1 %cmp, label %for.body, label %6
6:
  %7 = trunc i64 %5 to i32
  br label %for.end
for.end:
  %conv = phi i32 [ 0, %entry ], [ %7, %6 ]
  ret i32 %conv
}

; CHECK-LABEL: define i32 @escape_after(
; CHECK: @llvm.masked.store.v8i32
; CHECK: @llvm.masked.store.v8i32
define i32 @escape_after(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi ptr [ %a, %entry ], [ %4, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx
  %mul = mul i32 %3, %3
  %shr = lshr i32 %mul, 3
  %add = add i32 %shr, 1
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %1, i64 4
  store i32 %add, ptr %1
  %tobool = icmp ne i32 %3, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %incdec.ptr1 = getelementptr inbounds nuw i8, ptr %1, i64 8
  store i32 7, ptr %incdec.ptr
  br label %if.end
if.end:
  %4 = phi ptr [ %incdec.ptr, %for.body ], [ %incdec.ptr1, %if.then ]
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi ptr [ %a, %entry ], [ %4, %if.end ]
  %sub.ptr.lhs.cast = ptrtoint ptr %5 to i64
  %sub.ptr.rhs.cast = ptrtoint ptr %a to i64
  %sub.ptr.sub = sub i64 %sub.ptr.lhs.cast, %sub.ptr.rhs.cast
  %6 = lshr exact i64 %sub.ptr.sub, 2
  %conv = trunc i64 %6 to i32
  ret i32 %conv
}

; CHECK-LABEL: define i32 @escape_before(
; CHECK: @llvm.masked.store.v8i32
; CHECK: @llvm.masked.store.v8i32
define i32 @escape_before(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc2, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc4, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx
  %tobool = icmp ne i32 %3, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %inc = add nsw i64 %1, 1
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %1
  store i32 7, ptr %arrayidx1
  br label %if.end
if.end:
  %4 = phi i64 [ %1, %for.body ], [ %inc, %if.then ]
  %add = add i32 %3, 1
  %inc2 = add nsw i64 %4, 1
  %arrayidx3 = getelementptr inbounds i32, ptr %a, i64 %4
  store i32 %add, ptr %arrayidx3
  %inc4 = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc4, %n
  br i1 %cmp, label %for.body, label %5
5:
  %6 = trunc i64 %inc2 to i32
  br label %for.end
for.end:
  %conv = phi i32 [ 0, %entry ], [ %6, %5 ]
  ret i32 %conv
}

; The cursor leaves a gap.
; CHECK-LABEL: define i32 @gap(
; CHECK-NOT: x i32>
define i32 @gap(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi ptr [ %a, %entry ], [ %4, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx
  store i32 %3, ptr %1
  %tobool = icmp ne i32 %3, 0
  br i1 %tobool, label %if.then, label %if.else
if.then:
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %1, i64 8
  store i32 7, ptr %arrayidx1
  %add.ptr = getelementptr inbounds nuw i8, ptr %1, i64 12
  br label %if.end
if.else:
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %1, i64 4
  br label %if.end
if.end:
  %4 = phi ptr [ %add.ptr, %if.then ], [ %incdec.ptr, %if.else ]
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi ptr [ %a, %entry ], [ %4, %if.end ]
  %sub.ptr.lhs.cast = ptrtoint ptr %5 to i64
  %sub.ptr.rhs.cast = ptrtoint ptr %a to i64
  %sub.ptr.sub = sub i64 %sub.ptr.lhs.cast, %sub.ptr.rhs.cast
  %6 = lshr exact i64 %sub.ptr.sub, 2
  %conv = trunc i64 %6 to i32
  ret i32 %conv
}

; What is loaded moves the cursor.
; CHECK-LABEL: define i32 @steered(
; CHECK-NOT: x i32>
define i32 @steered(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %5, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx
  %cmp1 = icmp eq i32 %3, 0
  br i1 %cmp1, label %if.then, label %if.else
if.then:
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %1
  %4 = load i32, ptr %arrayidx2
  %and = and i32 %4, 1
  %conv = zext i32 %and to i64
  %add = add nsw i64 %1, %conv
  br label %if.end
if.else:
  store i32 1, ptr %arrayidx
  br label %if.end
if.end:
  %5 = phi i64 [ %add, %if.then ], [ %1, %if.else ]
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %6
6:
  %7 = trunc i64 %5 to i32
  br label %for.end
for.end:
  %conv4 = phi i32 [ 0, %entry ], [ %7, %6 ]
  ret i32 %conv4
}

; CHECK-LABEL: define i32 @fill_forward(
; CHECK: @llvm.smax.v8i32
define i32 @fill_forward(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i32 [ 5, %entry ], [ %4, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = mul i32 %1, 3
  %add = add i32 %mul, 1
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %2
  store i32 %add, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx1
  %tobool = icmp ne i32 %3, 0
  %4 = select i1 %tobool, i32 %3, i32 %1
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi i32 [ 5, %entry ], [ %4, %for.body ]
  ret i32 %5
}

; The load takes the stored lanes, one later.
; CHECK-LABEL: define i32 @trailing(
; CHECK: <i32 7, i32 8, i32 9
; CHECK: @llvm.masked.store
define i32 @trailing(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i32 [ 0, %entry ], [ %add, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx
  %add = add i32 %1, %3
  %arrayidx1 = getelementptr inbounds i32, ptr %b, i64 %2
  %4 = load i32, ptr %arrayidx1
  %tobool = icmp ne i32 %4, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %add3 = add i32 %4, 1
  %add4 = add nsw i64 %2, 1
  %arrayidx5 = getelementptr inbounds i32, ptr %a, i64 %add4
  store i32 %add3, ptr %arrayidx5
  br label %if.end
if.end:
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi i32 [ 0, %entry ], [ %add, %if.end ]
  ret i32 %5
}

; What is stored needs what was loaded.
; CHECK-LABEL: define i32 @trailing_cycle(
; CHECK-NOT: x i32>
define i32 @trailing_cycle(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i32 [ 0, %entry ], [ %add, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %2
  %3 = load i32, ptr %arrayidx
  %add = add i32 %1, %3
  %arrayidx1 = getelementptr inbounds i32, ptr %b, i64 %2
  %4 = load i32, ptr %arrayidx1
  %tobool = icmp ne i32 %4, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %add3 = add i32 %3, 1
  %add4 = add nsw i64 %2, 1
  %arrayidx5 = getelementptr inbounds i32, ptr %a, i64 %add4
  store i32 %add3, ptr %arrayidx5
  br label %if.end
if.end:
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi i32 [ 0, %entry ], [ %add, %if.end ]
  ret i32 %5
}

; Nothing is touched unless some lane stores.
; CHECK-LABEL: define i32 @seldom_stores(
; CHECK: @llvm.vector.reduce.or
; CHECK-NEXT: br i1
; CHECK: @llvm.masked.load
; CHECK: @llvm.masked.store
define i32 @seldom_stores(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx
  %cmp1 = icmp ugt i32 %2, 1069547520
  br i1 %cmp1, label %if.then, label %if.end
if.then:
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %1
  %3 = load i32, ptr %arrayidx2
  %add = add i32 %3, 3
  store i32 %add, ptr %arrayidx2
  br label %if.end
if.end:
  %inc = add nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

; Every element is written anyway, so the second store needs no mask.
; CHECK-LABEL: define i32 @stored_anyway(
; CHECK: store <8 x i32>
; CHECK-NOT: masked.store
define i32 @stored_anyway(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %conv = trunc i64 %1 to i32
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %1
  store i32 %conv, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx1
  %cmp2 = icmp ugt i32 %2, 1069547520
  br i1 %cmp2, label %if.then, label %if.end
if.then:
  store i32 3, ptr %arrayidx
  store i32 1, ptr %arrayidx1
  br label %if.end
if.end:
  %3 = load i32, ptr %arrayidx1
  %add = add i32 %3, 2
  store i32 %add, ptr %arrayidx1
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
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
  %cmp = icmp slt i64 %1, 10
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
  %arrayidx11 = getelementptr inbounds [10 x ptr], ptr @functions, i64 0, i64 %1
  %7 = load ptr, ptr %arrayidx11, align 8
  %cmp12 = icmp slt i64 %1, 8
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
