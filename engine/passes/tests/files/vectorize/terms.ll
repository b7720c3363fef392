; passes: loop-vectorize
; also: default<O2>
; Sums whose terms are worked out before they are added, and strides that go backwards.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@functions = constant [4 x ptr] [ptr @chosen, ptr @backwards, ptr @every_other, ptr @few_shifts], align 16
@memory = global [4096 x i32] zeroinitializer, align 16
@cases = constant [2 x ptr] [ptr @run, ptr null], align 16

; The term is chosen in bytes.
; CHECK-LABEL: define i32 @chosen(
; CHECK: x i8> splat (i8 2)
; CHECK: sext <
define i32 @chosen(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i32 [ 0, %entry ], [ %5, %if.end6 ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end6 ]
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %2
  %3 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %3 to i32
  %and = and i32 %conv, 1
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.else
if.then:
  %add = add i32 %1, 2
  br label %if.end6
if.else:
  %and3 = and i32 %conv, 64
  %tobool4 = icmp ne i32 %and3, 0
  %dec = add i32 %1, -1
  %4 = select i1 %tobool4, i32 %dec, i32 %1
  br label %if.end6
if.end6:
  %5 = phi i32 [ %add, %if.then ], [ %4, %if.else ]
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %6 = phi i32 [ 0, %entry ], [ %5, %if.end6 ]
  ret i32 %6
}

; The order of the lanes does not matter.
; CHECK-LABEL: define i32 @backwards(
; CHECK-NOT: <i32 7, i32 6
; CHECK: @llvm.vector.reduce.add
define i32 @backwards(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = add nsw i64 %n, -1
  %1 = icmp ne i64 %n, 0
  br i1 %1, label %while.body, label %while.end
while.body:
  %2 = phi i64 [ %0, %entry ], [ %dec, %while.body ]
  %3 = phi i32 [ 0, %entry ], [ %add, %while.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %2
  %4 = load i32, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %b, i64 %2
  %5 = load i32, ptr %arrayidx1
  %mul = mul i32 %4, %5
  %add = add i32 %3, %mul
  %dec = add nsw i64 %2, -1
  %tobool = icmp ne i64 %2, 0
  br i1 %tobool, label %while.body, label %while.end
while.end:
  %6 = phi i32 [ 0, %entry ], [ %add, %while.body ]
  ret i32 %6
}

; The wide load ends with the first element that is read.
; CHECK-LABEL: define i32 @every_other(
; CHECK: load <16 x i32>
; CHECK: <i32 1, i32 3
define i32 @every_other(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = add nsw i64 %n, -1
  %1 = icmp ne i64 %n, 0
  br i1 %1, label %while.body, label %while.end
while.body:
  %2 = phi i64 [ %0, %entry ], [ %dec, %while.body ]
  %3 = phi i32 [ 0, %entry ], [ %xor, %while.body ]
  %mul = shl nsw i64 %2, 1
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %mul
  %4 = load i32, ptr %arrayidx
  %xor = xor i32 %3, %4
  %dec = add nsw i64 %2, -1
  %tobool = icmp ne i64 %2, 0
  br i1 %tobool, label %while.body, label %while.end
while.end:
  %5 = phi i32 [ 0, %entry ], [ %xor, %while.body ]
  ret i32 %5
}

; The counter is a shift, so there are few iterations.
; CHECK-LABEL: define i32 @few_shifts(
; CHECK-NOT: x i64>
; CHECK-NOT: x i32>
define i32 @few_shifts(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = load i32, ptr %b
  %conv = zext i32 %0 to i64
  %and = and i64 %n, 63
  %1 = icmp sgt i64 %and, 7
  br i1 %1, label %for.body, label %for.end
for.body:
  %2 = phi ptr [ %a, %entry ], [ %incdec.ptr, %for.body ]
  %3 = phi i64 [ %and, %entry ], [ %sub, %for.body ]
  %shr = lshr i64 %conv, %3
  %conv2 = trunc i64 %shr to i32
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %2, i64 4
  store i32 %conv2, ptr %2
  %sub = add nsw i64 %3, -8
  %cmp = icmp sgt i64 %3, 15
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
  %idx.ext = sext i32 %rem15 to i64
  %add.ptr = getelementptr inbounds i32, ptr getelementptr inbounds nuw (i8, ptr @memory, i64 8192), i64 %idx.ext
  %and21 = and i32 %x, 1
  %tobool22 = icmp ne i32 %and21, 0
  %idx.ext24 = select i1 %tobool22, i64 2048, i64 16
  %add.ptr25 = getelementptr inbounds i32, ptr @memory, i64 %idx.ext24
  %and26 = and i32 %x, 127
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
