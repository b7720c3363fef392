; passes: loop-unroll-and-jam
; also: default<O2>
; Outer iterations side by side.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [4 x ptr] [
  ptr @row_sums, ptr @adds_rows, ptr @reads_the_shared_row, ptr @result_is_used
]

; Four sums hide each other's latency.
; CHECK-LABEL: define i64 @row_sums(
; CHECK-COUNT-4: fadd
define i64 @row_sums(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %div = sdiv i64 %n, 2
  %0 = icmp sgt i64 %div, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %2 = icmp sgt i64 %n, 0
  br label %3
3:
  %4 = phi i64 [ 0, %1 ], [ %inc9, %for.cond.cleanup3 ]
  br i1 %2, label %6, label %for.cond.cleanup3
for.cond.cleanup3:
  %5 = phi float [ 0.000000e+00, %3 ], [ %add6, %for.body4 ]
  %arrayidx7 = getelementptr inbounds float, ptr %a, i64 %4
  store float %5, ptr %arrayidx7
  %inc9 = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc9, %div
  br i1 %cmp, label %3, label %for.cond.cleanup
6:
  %mul = shl nsw i64 %4, 6
  br label %for.body4
for.body4:
  %7 = phi float [ 0.000000e+00, %6 ], [ %add6, %for.body4 ]
  %8 = phi i64 [ 0, %6 ], [ %inc, %for.body4 ]
  %add = add nsw i64 %mul, %8
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %add
  %9 = load i8, ptr %arrayidx
  %conv5 = uitofp i8 %9 to float
  %add6 = fadd float %7, %conv5
  %inc = add nuw nsw i64 %8, 1
  %cmp2 = icmp slt i64 %inc, %n
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3
}

; The shared row is loaded and stored once for four others.
; CHECK-LABEL: define i64 @adds_rows(
; CHECK-COUNT-4: mul i32
; CHECK: store i32
; CHECK: mul i32
define i64 @adds_rows(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %div = sdiv i64 %n, 3
  %0 = icmp sgt i64 %div, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %2 = icmp sgt i64 %n, 0
  br label %3
3:
  %4 = phi i64 [ 0, %1 ], [ %inc14, %for.cond.cleanup3 ]
  br i1 %2, label %5, label %for.cond.cleanup3
for.cond.cleanup3:
  %inc14 = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc14, %div
  br i1 %cmp, label %3, label %for.cond.cleanup
5:
  %mul8 = mul nsw i64 %4, 40
  br label %for.body4
for.body4:
  %6 = phi i64 [ 0, %5 ], [ %inc, %for.body4 ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %6
  %7 = load i32, ptr %arrayidx
  %mul = mul i32 %7, 3
  %add9 = add nsw i64 %mul8, %6
  %arrayidx10 = getelementptr inbounds i32, ptr %b, i64 %add9
  %8 = load i32, ptr %arrayidx10
  %add11 = add i32 %mul, %8
  store i32 %add11, ptr %arrayidx
  %inc = add nuw nsw i64 %6, 1
  %cmp2 = icmp slt i64 %inc, %n
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3
}

; Each sweep needs the one before to be further on.
; CHECK-LABEL: define i64 @reads_the_shared_row(
; CHECK: mul i32
; CHECK-NOT: mul i32
define i64 @reads_the_shared_row(ptr %a, ptr %unused, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %2 = phi i64 [ 0, %entry ], [ %inc9, %3 ]
  br label %for.body4
3:
  %inc9 = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc9, %n
  br i1 %cmp, label %1, label %for.cond.cleanup
for.body4:
  %4 = phi i64 [ 0, %1 ], [ %add, %for.body4 ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %4
  %5 = load i32, ptr %arrayidx
  %mul = mul i32 %5, 3
  %add = add nuw nsw i64 %4, 1
  %arrayidx5 = getelementptr inbounds i32, ptr %a, i64 %add
  %6 = load i32, ptr %arrayidx5
  %add6 = add i32 %mul, %6
  store i32 %add6, ptr %arrayidx
  %cmp2 = icmp slt i64 %add, %n
  br i1 %cmp2, label %for.body4, label %3
}

; The old loop does the last iteration.
; CHECK-LABEL: define i64 @result_is_used(
; CHECK-COUNT-5: fadd
define i64 @result_is_used(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %div = sdiv i64 %n, 2
  %0 = icmp sgt i64 %div, 0
  br i1 %0, label %3, label %for.cond.cleanup
1:
  %2 = fptosi float %7 to i64
  br label %for.cond.cleanup
for.cond.cleanup:
  %conv11 = phi i64 [ 0, %entry ], [ %2, %1 ]
  ret i64 %conv11
3:
  %4 = icmp sgt i64 %n, 0
  br label %5
5:
  %6 = phi i64 [ 0, %3 ], [ %inc9, %for.cond.cleanup3 ]
  br i1 %4, label %8, label %for.cond.cleanup3
for.cond.cleanup3:
  %7 = phi float [ 0.000000e+00, %5 ], [ %add6, %for.body4 ]
  %arrayidx7 = getelementptr inbounds float, ptr %a, i64 %6
  store float %7, ptr %arrayidx7
  %inc9 = add nuw nsw i64 %6, 1
  %cmp = icmp slt i64 %inc9, %div
  br i1 %cmp, label %5, label %1
8:
  %mul = shl nsw i64 %6, 6
  br label %for.body4
for.body4:
  %9 = phi float [ 0.000000e+00, %8 ], [ %add6, %for.body4 ]
  %10 = phi i64 [ 0, %8 ], [ %inc, %for.body4 ]
  %add = add nsw i64 %mul, %10
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %add
  %11 = load i8, ptr %arrayidx
  %conv5 = uitofp i8 %11 to float
  %add6 = fadd float %9, %conv5
  %inc = add nuw nsw i64 %10, 1
  %cmp2 = icmp slt i64 %inc, %n
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3
}

; CHECK-LABEL: define i32 @main(
define i32 @main() noinline optnone {
entry:
  br label %round
round:
  %k = phi i64 [ 0, %entry ], [ %k.next, %report ]
  %case = udiv i64 %k, 400
  %slot = getelementptr ptr, ptr @functions, i64 %case
  %callee = load ptr, ptr %slot
  %n.less = urem i64 %k, 80
  %n = add i64 %n.less, 1
  %near = urem i64 %k, 53
  %pass = urem i64 %k, 400
  %is.far = icmp ult i64 %pass, 80
  %distance = select i1 %is.far, i64 1512, i64 %near
  %b = getelementptr i32, ptr getelementptr (i32, ptr @memory, i64 988), i64 %distance
  br label %fill
fill:
  %i = phi i64 [ 0, %round ], [ %i.next, %fill ]
  %seed = add i64 %i, %k
  %square = mul i64 %seed, %seed
  %mixed = mul i64 %square, 2654435761
  %high = lshr i64 %mixed, 11
  %word = trunc i64 %high to i32
  %cell = getelementptr i32, ptr @memory, i64 %i
  store i32 %word, ptr %cell
  %i.next = add i64 %i, 1
  %filled = icmp eq i64 %i.next, 4096
  br i1 %filled, label %run, label %fill
run:
  %result = call i64 %callee(ptr getelementptr (i32, ptr @memory, i64 1000), ptr %b, i64 %n)
  br label %sum
sum:
  %j = phi i64 [ 0, %run ], [ %j.next, %sum ]
  %hash = phi i64 [ %result, %run ], [ %hash.next, %sum ]
  %pair = getelementptr i64, ptr @memory, i64 %j
  %bits = load i64, ptr %pair
  %scaled = mul i64 %hash, 31
  %hash.next = add i64 %scaled, %bits
  %j.next = add i64 %j, 1
  %summed = icmp eq i64 %j.next, 2048
  br i1 %summed, label %report, label %sum
report:
  call i32 (ptr, ...) @printf(ptr @format, i64 %case, i64 %hash.next)
  %k.next = add i64 %k, 1
  %is.last = icmp eq i64 %k.next, 1600
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
