; passes: loop-vectorize
; also: default<O2>
; unchecked: @run
; Sums of floats that may not be reordered.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@functions = constant [7 x ptr] [
  ptr @exact, ptr @rounded, ptr @negative_zero, ptr @conditional, ptr @costly,
  ptr @two_terms, ptr @plain
], align 16
@memory = global [4096 x i32] zeroinitializer, align 16
@cases = constant [2 x ptr] [ptr @run, ptr null], align 16

; Quarters add up exactly, for so many iterations.
; CHECK-LABEL: define i32 @exact(
; CHECK: 16776
; CHECK: fadd <8 x float>
define i32 @exact(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi float [ 1.000000e+00, %entry ], [ %add, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %b, i64 %2
  %3 = load float, ptr %arrayidx
  %add = fadd float %1, 2.500000e-01
  %mul = fmul float %3, %add
  %arrayidx1 = getelementptr inbounds float, ptr %a, i64 %2
  store float %mul, ptr %arrayidx1
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %4
4:
  %5 = fptoui float %add to i32
  br label %for.end
for.end:
  %conv = phi i32 [ 1, %entry ], [ %5, %4 ]
  ret i32 %conv
}

; Tenths are rounded.
; CHECK-LABEL: define i32 @rounded(
; CHECK-NOT: x float>
define i32 @rounded(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi float [ 1.000000e+00, %entry ], [ %add, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %add = fadd float %1, 0x3FB99999A0000000
  %arrayidx = getelementptr inbounds float, ptr %a, i64 %2
  store float %add, ptr %arrayidx
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %3
3:
  %4 = fptoui float %add to i32
  br label %for.end
for.end:
  %conv = phi i32 [ 1, %entry ], [ %4, %3 ]
  ret i32 %conv
}

; The first lane would lose its sign.
; CHECK-LABEL: define i32 @negative_zero(
; CHECK-NOT: x float>
define i32 @negative_zero(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi float [ -0.000000e+00, %entry ], [ %add, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %a, i64 %2
  store float %1, ptr %arrayidx
  %add = fadd float %1, 1.000000e+00
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %3
3:
  %4 = fptoui float %add to i32
  br label %for.end
for.end:
  %conv = phi i32 [ 0, %entry ], [ %4, %3 ]
  ret i32 %conv
}

; The terms are chosen in vectors, and added in order.
; CHECK-LABEL: define i32 @conditional(
; CHECK: splat (float -0.000000e+00)
; CHECK-COUNT-8: fadd float
define i32 @conditional(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi float [ -0.000000e+00, %entry ], [ %4, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %b, i64 %2
  %3 = load float, ptr %arrayidx
  %cmp1 = fcmp ogt float %3, 1.500000e+00
  %add = fadd float %1, %3
  %4 = select i1 %cmp1, float %add, float %1
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi float [ -0.000000e+00, %entry ], [ %4, %for.body ]
  store float %5, ptr %a
  ret i32 0
}

; CHECK-LABEL: define i32 @costly(
; CHECK: fdiv <8 x float>
; CHECK-COUNT-8: fadd float
define i32 @costly(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi float [ 0.000000e+00, %entry ], [ %add5, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %b, i64 %2
  %3 = load float, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds float, ptr %a, i64 %2
  %4 = load float, ptr %arrayidx1
  %add = fadd float %4, 1.000000e+00
  %div = fdiv float %3, %add
  %add3 = fadd float %3, 3.000000e+00
  %div4 = fdiv float %div, %add3
  %mul = fmul float %div4, 0x3FD3333340000000
  %add5 = fadd float %1, %mul
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi float [ 0.000000e+00, %entry ], [ %add5, %for.body ]
  store float %5, ptr %a
  ret i32 0
}

; Each lane's terms come before the next lane's.
; CHECK-LABEL: define i32 @two_terms(
; CHECK: fdiv <8 x float>
; CHECK: fsub float
; CHECK: fadd float
; CHECK: fsub float
define i32 @two_terms(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi float [ 0.000000e+00, %entry ], [ %add12, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %b, i64 %2
  %3 = load float, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds float, ptr %a, i64 %2
  %4 = load float, ptr %arrayidx1
  %add = fadd float %4, 1.000000e+00
  %div = fdiv float %3, %add
  %add2 = fadd float %3, 3.000000e+00
  %div3 = fdiv float %div, %add2
  %add4 = fadd float %add, 5.000000e+00
  %div5 = fdiv float %div3, %add4
  %sub = fsub float %1, %div5
  %add6 = fadd float %3, 7.000000e+00
  %div7 = fdiv float %add, %add6
  %add8 = fadd float %add, 2.000000e+00
  %div9 = fdiv float %div7, %add8
  %add10 = fadd float %3, 9.000000e+00
  %div11 = fdiv float %div9, %add10
  %add12 = fadd float %sub, %div11
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi float [ 0.000000e+00, %entry ], [ %add12, %for.body ]
  store float %5, ptr %a
  ret i32 0
}

; The loop only waits for its sum.
; CHECK-LABEL: define i32 @plain(
; CHECK-NOT: x float>
define i32 @plain(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.end
for.body:
  %1 = phi float [ 0.000000e+00, %entry ], [ %add, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %b, i64 %2
  %3 = load float, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds float, ptr %a, i64 %2
  %4 = load float, ptr %arrayidx1
  %mul = fmul float %3, %4
  %add = fadd float %1, %mul
  %inc = add nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %5 = phi float [ 0.000000e+00, %entry ], [ %add, %for.body ]
  store float %5, ptr %a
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
  %cmp = icmp slt i64 %0, 7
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
  %arrayidx11 = getelementptr inbounds [7 x ptr], ptr @functions, i64 0, i64 %0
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
