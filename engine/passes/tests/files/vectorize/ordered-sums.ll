; passes: slp-vectorizer
; also: default<O2>
; Like terms of a sum that keeps its order, and stores that are repeated.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@functions = constant [3 x ptr] [ptr @dot, ptr @loads, ptr @twice], align 16
@memory = global [4096 x i32] zeroinitializer, align 16
@cases = constant [2 x ptr] [ptr @run, ptr null], align 16

; CHECK-LABEL: define i32 @dot(
; CHECK: fmul <8 x float>
; CHECK-COUNT-7: fadd float
define i32 @dot(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = load float, ptr %a
  %1 = load float, ptr %b
  %mul = fmul float %0, %1
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %a, i64 4
  %2 = load float, ptr %arrayidx2
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %b, i64 4
  %3 = load float, ptr %arrayidx3
  %mul4 = fmul float %2, %3
  %add = fadd float %mul, %mul4
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %a, i64 8
  %4 = load float, ptr %arrayidx5
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %b, i64 8
  %5 = load float, ptr %arrayidx6
  %mul7 = fmul float %4, %5
  %add8 = fadd float %add, %mul7
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %a, i64 12
  %6 = load float, ptr %arrayidx9
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %b, i64 12
  %7 = load float, ptr %arrayidx10
  %mul11 = fmul float %6, %7
  %add12 = fadd float %add8, %mul11
  %arrayidx13 = getelementptr inbounds nuw i8, ptr %a, i64 16
  %8 = load float, ptr %arrayidx13
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %b, i64 16
  %9 = load float, ptr %arrayidx14
  %mul15 = fmul float %8, %9
  %add16 = fadd float %add12, %mul15
  %arrayidx17 = getelementptr inbounds nuw i8, ptr %a, i64 20
  %10 = load float, ptr %arrayidx17
  %arrayidx18 = getelementptr inbounds nuw i8, ptr %b, i64 20
  %11 = load float, ptr %arrayidx18
  %mul19 = fmul float %10, %11
  %add20 = fadd float %add16, %mul19
  %arrayidx21 = getelementptr inbounds nuw i8, ptr %a, i64 24
  %12 = load float, ptr %arrayidx21
  %arrayidx22 = getelementptr inbounds nuw i8, ptr %b, i64 24
  %13 = load float, ptr %arrayidx22
  %mul23 = fmul float %12, %13
  %add24 = fadd float %add20, %mul23
  %arrayidx25 = getelementptr inbounds nuw i8, ptr %a, i64 28
  %14 = load float, ptr %arrayidx25
  %arrayidx26 = getelementptr inbounds nuw i8, ptr %b, i64 28
  %15 = load float, ptr %arrayidx26
  %mul27 = fmul float %14, %15
  %add28 = fadd float %add24, %mul27
  store float %add28, ptr %a
  ret i32 0
}

; Loading the terms is no dearer than reading their lanes.
; CHECK-LABEL: define i32 @loads(
; CHECK-NOT: x float>
define i32 @loads(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = load float, ptr %b
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %b, i64 4
  %1 = load float, ptr %arrayidx1
  %add = fadd float %0, %1
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %b, i64 8
  %2 = load float, ptr %arrayidx2
  %add3 = fadd float %add, %2
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %b, i64 12
  %3 = load float, ptr %arrayidx4
  %add5 = fadd float %add3, %3
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %b, i64 16
  %4 = load float, ptr %arrayidx6
  %add7 = fadd float %add5, %4
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %b, i64 20
  %5 = load float, ptr %arrayidx8
  %add9 = fadd float %add7, %5
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %b, i64 24
  %6 = load float, ptr %arrayidx10
  %add11 = fadd float %add9, %6
  %arrayidx12 = getelementptr inbounds nuw i8, ptr %b, i64 28
  %7 = load float, ptr %arrayidx12
  %add13 = fadd float %add11, %7
  store float %add13, ptr %a
  ret i32 0
}

; The load between the two runs must see the first.
; CHECK-LABEL: define i32 @twice(
; CHECK: store <4 x i32>
; CHECK: load i32
; CHECK: store <4 x i32>
define i32 @twice(ptr %a, ptr %b, i64 %n) #0 {
entry:
  store i32 1, ptr %a
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %a, i64 4
  store i32 2, ptr %arrayidx1
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %a, i64 8
  store i32 3, ptr %arrayidx2
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %a, i64 12
  store i32 4, ptr %arrayidx3
  %0 = load i32, ptr %b
  store i32 9, ptr %arrayidx3
  store i32 9, ptr %arrayidx2
  store i32 9, ptr %arrayidx1
  store i32 9, ptr %a
  ret i32 %0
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
  %cmp = icmp slt i64 %0, 3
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
  %arrayidx11 = getelementptr inbounds [3 x ptr], ptr @functions, i64 0, i64 %0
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
