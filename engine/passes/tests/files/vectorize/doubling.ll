; passes: loop-vectorize
; also: default<O2>
; unchecked: @run
; Two iterations of a loop over 128-bit vectors share 256-bit ones.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@functions = constant [8 x ptr] [
  ptr @scale, ptr @shuffled, ptr @native, ptr @dependent, ptr @total,
  ptr @running, ptr @carried, ptr @copy
], align 16
@memory = global [4096 x i32] zeroinitializer, align 16
@cases = constant [2 x ptr] [ptr @run, ptr null], align 16

; CHECK-LABEL: define i32 @scale(
; CHECK: icmp uge i64
; CHECK: load <8 x i32>
; CHECK: mul <8 x i32>
; CHECK: store <8 x i32>
define i32 @scale(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.end
1:
  %conv = trunc i64 %n to i32
  %splat.splatinsert = insertelement <4 x i32> poison, i32 %conv, i64 0
  %splat.splat = shufflevector <4 x i32> %splat.splatinsert, <4 x i32> poison, <4 x i32> zeroinitializer
  br label %for.body
for.body:
  %2 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %mul = shl nsw i64 %2, 2
  %add.ptr = getelementptr inbounds i32, ptr %b, i64 %mul
  %3 = load <4 x i32>, ptr %add.ptr, align 4
  %mul1 = mul <4 x i32> %3, splat (i32 3)
  %add = add <4 x i32> %mul1, %splat.splat
  %add.ptr3 = getelementptr inbounds i32, ptr %a, i64 %mul
  store <4 x i32> %add, ptr %add.ptr3, align 4
  %inc = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

; Each half is shuffled by itself.
; CHECK-LABEL: define i32 @shuffled(
; CHECK: <i32 1, i32 10, i32 3, i32 8, i32 5, i32 14, i32 7, i32 12>
define i32 @shuffled(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = shl nsw i64 %1, 2
  %add.ptr = getelementptr inbounds i32, ptr %b, i64 %mul
  %2 = load <4 x i32>, ptr %add.ptr, align 4
  %mul1 = mul <4 x i32> %2, %2
  %shuffle = shufflevector <4 x i32> %2, <4 x i32> %mul1, <4 x i32> <i32 1, i32 6, i32 3, i32 4>
  %add.ptr3 = getelementptr inbounds i32, ptr %a, i64 %mul
  store <4 x i32> %shuffle, ptr %add.ptr3, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

; Loads that are not adjacent are joined.
; CHECK-LABEL: define i32 @native(
; CHECK: load <4 x i32>
; CHECK: load <4 x i32>
; CHECK: @llvm.x86.avx2.pmadd.wd
define i32 @native(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = shl nsw i64 %1, 3
  %add.ptr = getelementptr inbounds i32, ptr %b, i64 %mul
  %2 = load <4 x i32>, ptr %add.ptr, align 4
  %3 = bitcast <4 x i32> %2 to <8 x i16>
  %shr = lshr <4 x i32> %2, splat (i32 3)
  %4 = bitcast <4 x i32> %shr to <8 x i16>
  %5 = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> %3, <8 x i16> %4)
  %add = add <4 x i32> %5, %2
  %mul1 = shl nsw i64 %1, 2
  %add.ptr2 = getelementptr inbounds i32, ptr %a, i64 %mul1
  store <4 x i32> %add, ptr %add.ptr2, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

declare <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16>, <8 x i16>) nounwind willreturn memory(none)

; Each iteration reads what the one before stored.
; CHECK-LABEL: define i32 @dependent(
; CHECK-NOT: <8 x i32>
define i32 @dependent(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = shl nsw i64 %1, 2
  %add.ptr = getelementptr inbounds i32, ptr %a, i64 %mul
  %2 = load <4 x i32>, ptr %add.ptr, align 4
  %mul1 = mul <4 x i32> %2, splat (i32 3)
  %add = add <4 x i32> %mul1, splat (i32 1)
  %add.ptr4 = getelementptr inbounds nuw i8, ptr %add.ptr, i64 20
  store <4 x i32> %add, ptr %add.ptr4, align 4
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

; Each half takes a share of the terms.
; CHECK-LABEL: define i32 @total(
; CHECK: phi <8 x i32>
; CHECK: add <8 x i32>
; CHECK: add <4 x i32>
define i32 @total(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi <4 x i32> [ <i32 1, i32 2, i32 3, i32 4>, %entry ], [ %add, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = shl nsw i64 %2, 2
  %add.ptr = getelementptr inbounds i32, ptr %b, i64 %mul
  %3 = load <4 x i32>, ptr %add.ptr, align 4
  %shr = lshr <4 x i32> %3, splat (i32 3)
  %add = add <4 x i32> %1, %shr
  %inc = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %4 = phi <4 x i32> [ <i32 1, i32 2, i32 3, i32 4>, %entry ], [ %add, %for.body ]
  %vecext = extractelement <4 x i32> %4, i32 0
  %vecext1 = extractelement <4 x i32> %4, i32 3
  %xor = xor i32 %vecext, %vecext1
  ret i32 %xor
}

; The sum is used on the way.
; CHECK-LABEL: define i32 @running(
; CHECK-NOT: <8 x i32>
define i32 @running(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi <4 x i32> [ zeroinitializer, %entry ], [ %add, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = shl nsw i64 %2, 2
  %add.ptr = getelementptr inbounds i32, ptr %b, i64 %mul
  %3 = load <4 x i32>, ptr %add.ptr, align 4
  %add = add <4 x i32> %1, %3
  %mul1 = mul <4 x i32> %add, splat (i32 3)
  %add.ptr3 = getelementptr inbounds i32, ptr %a, i64 %mul
  store <4 x i32> %mul1, ptr %add.ptr3, align 4
  %inc = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

; CHECK-LABEL: define i32 @carried(
; CHECK-NOT: <8 x i32>
define i32 @carried(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi <4 x i32> [ zeroinitializer, %entry ], [ %add, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = mul <4 x i32> %1, splat (i32 3)
  %mul1 = shl nsw i64 %2, 2
  %add.ptr = getelementptr inbounds i32, ptr %b, i64 %mul1
  %3 = load <4 x i32>, ptr %add.ptr, align 4
  %add = add <4 x i32> %mul, %3
  %add.ptr3 = getelementptr inbounds i32, ptr %a, i64 %mul1
  store <4 x i32> %add, ptr %add.ptr3, align 4
  %inc = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  ret i32 0
}

; CHECK-LABEL: define i32 @copy(
; CHECK-NOT: <8 x i32>
define i32 @copy(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = shl nsw i64 %1, 2
  %add.ptr = getelementptr inbounds i32, ptr %b, i64 %mul
  %2 = load <4 x i32>, ptr %add.ptr, align 4
  %add.ptr2 = getelementptr inbounds i32, ptr %a, i64 %mul
  store <4 x i32> %2, ptr %add.ptr2, align 4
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
