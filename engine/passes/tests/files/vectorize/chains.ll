; passes: slp-vectorizer
; also: default<O2>
; Phis are packed unless one chain of vectors is slower than the scalar chains side by side.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@functions = constant [2 x ptr] [ptr @rounds, ptr @sums], align 16
@memory = global [4096 x i32] zeroinitializer, align 16
@cases = constant [2 x ptr] [ptr @run, ptr null], align 16

; CHECK-LABEL: define i32 @rounds(
; CHECK-NOT: @llvm.fshl.v
define i32 @rounds(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  %0 = load i32, ptr %b
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %b, i64 4
  %1 = load i32, ptr %arrayidx1
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %b, i64 8
  %2 = load i32, ptr %arrayidx2
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %b, i64 12
  %3 = load i32, ptr %arrayidx3
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %b, i64 16
  %4 = load i32, ptr %arrayidx4
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %b, i64 20
  %5 = load i32, ptr %arrayidx5
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %b, i64 24
  %6 = load i32, ptr %arrayidx6
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %b, i64 28
  %7 = load i32, ptr %arrayidx7
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %b, i64 32
  %8 = load i32, ptr %arrayidx8
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %b, i64 36
  %9 = load i32, ptr %arrayidx9
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %b, i64 40
  %10 = load i32, ptr %arrayidx10
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %b, i64 44
  %11 = load i32, ptr %arrayidx11
  %arrayidx12 = getelementptr inbounds nuw i8, ptr %b, i64 48
  %12 = load i32, ptr %arrayidx12
  %arrayidx13 = getelementptr inbounds nuw i8, ptr %b, i64 52
  %13 = load i32, ptr %arrayidx13
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %b, i64 56
  %14 = load i32, ptr %arrayidx14
  %arrayidx15 = getelementptr inbounds nuw i8, ptr %b, i64 60
  %15 = load i32, ptr %arrayidx15
  br label %do.body
do.body:
  %16 = phi i32 [ %15, %entry ], [ %51, %do.body ]
  %17 = phi i32 [ %14, %entry ], [ %63, %do.body ]
  %18 = phi i32 [ %13, %entry ], [ %59, %do.body ]
  %19 = phi i32 [ %12, %entry ], [ %55, %do.body ]
  %20 = phi i32 [ %11, %entry ], [ %add60, %do.body ]
  %21 = phi i32 [ %10, %entry ], [ %add52, %do.body ]
  %22 = phi i32 [ %9, %entry ], [ %add76, %do.body ]
  %23 = phi i32 [ %8, %entry ], [ %add68, %do.body ]
  %24 = phi i32 [ %7, %entry ], [ %60, %do.body ]
  %25 = phi i32 [ %6, %entry ], [ %56, %do.body ]
  %26 = phi i32 [ %5, %entry ], [ %52, %do.body ]
  %27 = phi i32 [ %4, %entry ], [ %64, %do.body ]
  %28 = phi i32 [ %3, %entry ], [ %add74, %do.body ]
  %29 = phi i32 [ %2, %entry ], [ %add66, %do.body ]
  %30 = phi i32 [ %1, %entry ], [ %add58, %do.body ]
  %31 = phi i32 [ %0, %entry ], [ %add50, %do.body ]
  %32 = phi i64 [ %n, %entry ], [ %dec, %do.body ]
  %add = add i32 %31, %27
  %xor = xor i32 %19, %add
  %33 = call i32 @llvm.fshl.i32(i32 %xor, i32 %xor, i32 16)
  %add16 = add i32 %23, %33
  %xor17 = xor i32 %27, %add16
  %34 = call i32 @llvm.fshl.i32(i32 %xor17, i32 %xor17, i32 12)
  %add18 = add i32 %add, %34
  %xor19 = xor i32 %33, %add18
  %35 = call i32 @llvm.fshl.i32(i32 %xor19, i32 %xor19, i32 16)
  %add20 = add i32 %add16, %35
  %xor21 = xor i32 %34, %add20
  %36 = call i32 @llvm.fshl.i32(i32 %xor21, i32 %xor21, i32 12)
  %add22 = add i32 %30, %26
  %xor23 = xor i32 %18, %add22
  %37 = call i32 @llvm.fshl.i32(i32 %xor23, i32 %xor23, i32 16)
  %add24 = add i32 %22, %37
  %xor25 = xor i32 %26, %add24
  %38 = call i32 @llvm.fshl.i32(i32 %xor25, i32 %xor25, i32 12)
  %add26 = add i32 %add22, %38
  %xor27 = xor i32 %37, %add26
  %39 = call i32 @llvm.fshl.i32(i32 %xor27, i32 %xor27, i32 16)
  %add28 = add i32 %add24, %39
  %xor29 = xor i32 %38, %add28
  %40 = call i32 @llvm.fshl.i32(i32 %xor29, i32 %xor29, i32 12)
  %add30 = add i32 %29, %25
  %xor31 = xor i32 %17, %add30
  %41 = call i32 @llvm.fshl.i32(i32 %xor31, i32 %xor31, i32 16)
  %add32 = add i32 %21, %41
  %xor33 = xor i32 %25, %add32
  %42 = call i32 @llvm.fshl.i32(i32 %xor33, i32 %xor33, i32 12)
  %add34 = add i32 %add30, %42
  %xor35 = xor i32 %41, %add34
  %43 = call i32 @llvm.fshl.i32(i32 %xor35, i32 %xor35, i32 16)
  %add36 = add i32 %add32, %43
  %xor37 = xor i32 %42, %add36
  %44 = call i32 @llvm.fshl.i32(i32 %xor37, i32 %xor37, i32 12)
  %add38 = add i32 %28, %24
  %xor39 = xor i32 %16, %add38
  %45 = call i32 @llvm.fshl.i32(i32 %xor39, i32 %xor39, i32 16)
  %add40 = add i32 %20, %45
  %xor41 = xor i32 %24, %add40
  %46 = call i32 @llvm.fshl.i32(i32 %xor41, i32 %xor41, i32 12)
  %add42 = add i32 %add38, %46
  %xor43 = xor i32 %45, %add42
  %47 = call i32 @llvm.fshl.i32(i32 %xor43, i32 %xor43, i32 16)
  %add44 = add i32 %add40, %47
  %xor45 = xor i32 %46, %add44
  %48 = call i32 @llvm.fshl.i32(i32 %xor45, i32 %xor45, i32 12)
  %add46 = add i32 %add18, %40
  %xor47 = xor i32 %47, %add46
  %49 = call i32 @llvm.fshl.i32(i32 %xor47, i32 %xor47, i32 16)
  %add48 = add i32 %add36, %49
  %xor49 = xor i32 %40, %add48
  %50 = call i32 @llvm.fshl.i32(i32 %xor49, i32 %xor49, i32 12)
  %add50 = add i32 %add46, %50
  %xor51 = xor i32 %49, %add50
  %51 = call i32 @llvm.fshl.i32(i32 %xor51, i32 %xor51, i32 16)
  %add52 = add i32 %add48, %51
  %xor53 = xor i32 %50, %add52
  %52 = call i32 @llvm.fshl.i32(i32 %xor53, i32 %xor53, i32 12)
  %add54 = add i32 %add26, %44
  %xor55 = xor i32 %35, %add54
  %53 = call i32 @llvm.fshl.i32(i32 %xor55, i32 %xor55, i32 16)
  %add56 = add i32 %add44, %53
  %xor57 = xor i32 %44, %add56
  %54 = call i32 @llvm.fshl.i32(i32 %xor57, i32 %xor57, i32 12)
  %add58 = add i32 %add54, %54
  %xor59 = xor i32 %53, %add58
  %55 = call i32 @llvm.fshl.i32(i32 %xor59, i32 %xor59, i32 16)
  %add60 = add i32 %add56, %55
  %xor61 = xor i32 %54, %add60
  %56 = call i32 @llvm.fshl.i32(i32 %xor61, i32 %xor61, i32 12)
  %add62 = add i32 %add34, %48
  %xor63 = xor i32 %39, %add62
  %57 = call i32 @llvm.fshl.i32(i32 %xor63, i32 %xor63, i32 16)
  %add64 = add i32 %add20, %57
  %xor65 = xor i32 %48, %add64
  %58 = call i32 @llvm.fshl.i32(i32 %xor65, i32 %xor65, i32 12)
  %add66 = add i32 %add62, %58
  %xor67 = xor i32 %57, %add66
  %59 = call i32 @llvm.fshl.i32(i32 %xor67, i32 %xor67, i32 16)
  %add68 = add i32 %add64, %59
  %xor69 = xor i32 %58, %add68
  %60 = call i32 @llvm.fshl.i32(i32 %xor69, i32 %xor69, i32 12)
  %add70 = add i32 %add42, %36
  %xor71 = xor i32 %43, %add70
  %61 = call i32 @llvm.fshl.i32(i32 %xor71, i32 %xor71, i32 16)
  %add72 = add i32 %add28, %61
  %xor73 = xor i32 %36, %add72
  %62 = call i32 @llvm.fshl.i32(i32 %xor73, i32 %xor73, i32 12)
  %add74 = add i32 %add70, %62
  %xor75 = xor i32 %61, %add74
  %63 = call i32 @llvm.fshl.i32(i32 %xor75, i32 %xor75, i32 16)
  %add76 = add i32 %add72, %63
  %xor77 = xor i32 %62, %add76
  %64 = call i32 @llvm.fshl.i32(i32 %xor77, i32 %xor77, i32 12)
  %dec = add nsw i64 %32, -1
  %tobool = icmp ne i64 %dec, 0
  br i1 %tobool, label %do.body, label %do.end
do.end:
  ret i32 %add74
}

declare i32 @llvm.fshl.i32(i32, i32, i32)

; CHECK-LABEL: define i32 @sums(
; CHECK: phi <8 x i32>
; CHECK: add <8 x i32>
define i32 @sums(ptr noalias %a, ptr noalias %b, i64 %n) #0 {
entry:
  %0 = load i32, ptr %b
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %b, i64 4
  %1 = load i32, ptr %arrayidx1
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %b, i64 8
  %2 = load i32, ptr %arrayidx2
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %b, i64 12
  %3 = load i32, ptr %arrayidx3
  %arrayidx4 = getelementptr inbounds nuw i8, ptr %b, i64 16
  %4 = load i32, ptr %arrayidx4
  %arrayidx5 = getelementptr inbounds nuw i8, ptr %b, i64 20
  %5 = load i32, ptr %arrayidx5
  %arrayidx6 = getelementptr inbounds nuw i8, ptr %b, i64 24
  %6 = load i32, ptr %arrayidx6
  %arrayidx7 = getelementptr inbounds nuw i8, ptr %b, i64 28
  %7 = load i32, ptr %arrayidx7
  %arrayidx8 = getelementptr inbounds nuw i8, ptr %b, i64 32
  %8 = load i32, ptr %arrayidx8
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %b, i64 36
  %9 = load i32, ptr %arrayidx9
  %arrayidx10 = getelementptr inbounds nuw i8, ptr %b, i64 40
  %10 = load i32, ptr %arrayidx10
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %b, i64 44
  %11 = load i32, ptr %arrayidx11
  %arrayidx12 = getelementptr inbounds nuw i8, ptr %b, i64 48
  %12 = load i32, ptr %arrayidx12
  %arrayidx13 = getelementptr inbounds nuw i8, ptr %b, i64 52
  %13 = load i32, ptr %arrayidx13
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %b, i64 56
  %14 = load i32, ptr %arrayidx14
  %arrayidx15 = getelementptr inbounds nuw i8, ptr %b, i64 60
  %15 = load i32, ptr %arrayidx15
  br label %do.body
do.body:
  %16 = phi i32 [ %7, %entry ], [ %add45, %do.body ]
  %17 = phi i32 [ %6, %entry ], [ %add41, %do.body ]
  %18 = phi i32 [ %5, %entry ], [ %add37, %do.body ]
  %19 = phi i32 [ %4, %entry ], [ %add33, %do.body ]
  %20 = phi i32 [ %3, %entry ], [ %add29, %do.body ]
  %21 = phi i32 [ %2, %entry ], [ %add25, %do.body ]
  %22 = phi i32 [ %1, %entry ], [ %add21, %do.body ]
  %23 = phi i32 [ %0, %entry ], [ %add17, %do.body ]
  %24 = phi i64 [ %n, %entry ], [ %dec, %do.body ]
  %mul = shl nsw i64 %24, 3
  %arrayidx16 = getelementptr inbounds i32, ptr %b, i64 %mul
  %25 = load i32, ptr %arrayidx16
  %add17 = add i32 %23, %25
  %add19 = or disjoint i64 %mul, 1
  %arrayidx20 = getelementptr inbounds i32, ptr %b, i64 %add19
  %26 = load i32, ptr %arrayidx20
  %add21 = add i32 %22, %26
  %add23 = or disjoint i64 %mul, 2
  %arrayidx24 = getelementptr inbounds i32, ptr %b, i64 %add23
  %27 = load i32, ptr %arrayidx24
  %add25 = add i32 %21, %27
  %add27 = or disjoint i64 %mul, 3
  %arrayidx28 = getelementptr inbounds i32, ptr %b, i64 %add27
  %28 = load i32, ptr %arrayidx28
  %add29 = add i32 %20, %28
  %add31 = or disjoint i64 %mul, 4
  %arrayidx32 = getelementptr inbounds i32, ptr %b, i64 %add31
  %29 = load i32, ptr %arrayidx32
  %add33 = add i32 %19, %29
  %add35 = or disjoint i64 %mul, 5
  %arrayidx36 = getelementptr inbounds i32, ptr %b, i64 %add35
  %30 = load i32, ptr %arrayidx36
  %add37 = add i32 %18, %30
  %add39 = or disjoint i64 %mul, 6
  %arrayidx40 = getelementptr inbounds i32, ptr %b, i64 %add39
  %31 = load i32, ptr %arrayidx40
  %add41 = add i32 %17, %31
  %add43 = or disjoint i64 %mul, 7
  %arrayidx44 = getelementptr inbounds i32, ptr %b, i64 %add43
  %32 = load i32, ptr %arrayidx44
  %add45 = add i32 %16, %32
  %dec = add nsw i64 %24, -1
  %tobool = icmp ne i64 %dec, 0
  br i1 %tobool, label %do.body, label %do.end
do.end:
  store i32 %add17, ptr %a
  %arrayidx47 = getelementptr inbounds nuw i8, ptr %a, i64 4
  store i32 %add21, ptr %arrayidx47
  %arrayidx48 = getelementptr inbounds nuw i8, ptr %a, i64 8
  store i32 %add25, ptr %arrayidx48
  %arrayidx49 = getelementptr inbounds nuw i8, ptr %a, i64 12
  store i32 %add29, ptr %arrayidx49
  %arrayidx50 = getelementptr inbounds nuw i8, ptr %a, i64 16
  store i32 %add33, ptr %arrayidx50
  %arrayidx51 = getelementptr inbounds nuw i8, ptr %a, i64 20
  store i32 %add37, ptr %arrayidx51
  %arrayidx52 = getelementptr inbounds nuw i8, ptr %a, i64 24
  store i32 %add41, ptr %arrayidx52
  %arrayidx53 = getelementptr inbounds nuw i8, ptr %a, i64 28
  store i32 %add45, ptr %arrayidx53
  %arrayidx54 = getelementptr inbounds nuw i8, ptr %a, i64 32
  store i32 %8, ptr %arrayidx54
  %arrayidx55 = getelementptr inbounds nuw i8, ptr %a, i64 36
  store i32 %9, ptr %arrayidx55
  %arrayidx56 = getelementptr inbounds nuw i8, ptr %a, i64 40
  store i32 %10, ptr %arrayidx56
  %arrayidx57 = getelementptr inbounds nuw i8, ptr %a, i64 44
  store i32 %11, ptr %arrayidx57
  %arrayidx58 = getelementptr inbounds nuw i8, ptr %a, i64 48
  store i32 %12, ptr %arrayidx58
  %arrayidx59 = getelementptr inbounds nuw i8, ptr %a, i64 52
  store i32 %13, ptr %arrayidx59
  %arrayidx60 = getelementptr inbounds nuw i8, ptr %a, i64 56
  store i32 %14, ptr %arrayidx60
  %arrayidx61 = getelementptr inbounds nuw i8, ptr %a, i64 60
  store i32 %15, ptr %arrayidx61
  ret i32 0
}

; CHECK-LABEL: define i32 @run(
define i32 @run(i32 %x, i32 %y) noinline optnone {
entry:
  %conv = sext i32 %y to i64
  %and = and i32 %y, 63
  %or = or i32 %and, 1
  %conv4 = zext nneg i32 %or to i64
  %and26 = and i32 %x, 15
  %add27 = add nsw i32 %and26, 1
  %conv28 = zext nneg i32 %add27 to i64
  br label %for.cond
for.cond:
  %0 = phi i64 [ 0, %entry ], [ %inc42, %for.end40 ]
  %1 = phi i32 [ 0, %entry ], [ %add37, %for.end40 ]
  %cmp = icmp slt i64 %0, 2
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
  %arrayidx11 = getelementptr inbounds [2 x ptr], ptr @functions, i64 0, i64 %0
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
