; passes: loop-split,loop-load-elim,loop-distribute,loop-vectorize
; also: default<O2>
; Inner loops that are cut, or given values in registers.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [9 x ptr] [
  ptr @crosses_its_middle, ptr @wraps_around, ptr @recurrence, ptr @recurrence_is_disturbed,
  ptr @index_of_greatest, ptr @pointer_to_least, ptr @best_is_overwritten, ptr @heavy_terms,
  ptr @light_terms
]

; Vectors on both sides of the element that all read.
; CHECK-LABEL: define i64 @crosses_its_middle(
; CHECK: store <8 x i32>
; CHECK: store i32
; CHECK: store <8 x i32>
define i64 @crosses_its_middle(ptr %a, ptr %unused, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %arrayidx = getelementptr inbounds nuw i8, ptr %a, i64 160
  br label %for.body
for.body:
  %2 = phi i64 [ 0, %1 ], [ %inc, %for.body ]
  %3 = load i32, ptr %arrayidx
  %mul1 = mul i32 %3, 3
  %4 = trunc i64 %2 to i32
  %conv3 = add i32 %mul1, %4
  %arrayidx4 = getelementptr inbounds i32, ptr %a, i64 %2
  store i32 %conv3, ptr %arrayidx4
  %inc = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The indices are inductions once the first iterations are done.
; CHECK-LABEL: define i64 @wraps_around(
; CHECK: store <8 x i32>
define i64 @wraps_around(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %sub = add nsw i64 %n, -1
  %sub1 = add nsw i64 %n, -2
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ %sub1, %entry ], [ %2, %for.body ]
  ret i64 %1
for.body:
  %2 = phi i64 [ %sub, %entry ], [ %4, %for.body ]
  %3 = phi i64 [ %sub1, %entry ], [ %2, %for.body ]
  %4 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %4
  %5 = load i32, ptr %arrayidx
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %2
  %6 = load i32, ptr %arrayidx2
  %mul = mul i32 %6, 3
  %add = add i32 %5, %mul
  %arrayidx3 = getelementptr inbounds i32, ptr %b, i64 %3
  %7 = load i32, ptr %arrayidx3
  %add4 = add i32 %add, %7
  %arrayidx5 = getelementptr inbounds i32, ptr %a, i64 %4
  store i32 %add4, ptr %arrayidx5
  %inc = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The stored value is not loaded again.
; CHECK-LABEL: define i64 @recurrence(
; CHECK: phi i32
; CHECK: load i32
; CHECK-NOT: load
define i64 @recurrence(ptr %a, ptr %unused, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx
  %shr = lshr i32 %2, 1
  %add = add nuw nsw i64 %1, 1
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %add
  %3 = load i32, ptr %arrayidx1
  %add2 = add i32 %shr, %3
  store i32 %add2, ptr %arrayidx1
  %cmp = icmp slt i64 %add, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The other store may come between, so the distance is checked.
; CHECK-LABEL: define i64 @recurrence_is_disturbed(
; CHECK: ptrtoint
; CHECK: phi i32
define i64 @recurrence_is_disturbed(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx
  %shr = lshr i32 %2, 1
  %add = add nuw nsw i64 %1, 1
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %add
  store i32 %shr, ptr %arrayidx1
  %conv = trunc i64 %1 to i32
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %1
  store i32 %conv, ptr %arrayidx2
  %cmp = icmp slt i64 %add, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The best value is carried beside its index.
; CHECK-LABEL: define i64 @index_of_greatest(
; CHECK: icmp ugt <8 x i32>
define i64 @index_of_greatest(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ 0, %entry ], [ %6, %for.body ]
  ret i64 %1
for.body:
  %2 = phi i64 [ 0, %entry ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %b, i64 %2
  %5 = load i32, ptr %arrayidx1
  %cmp2 = icmp ugt i32 %4, %5
  %6 = select i1 %cmp2, i64 %3, i64 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; And beside a pointer.
; CHECK-LABEL: define i64 @pointer_to_least(
; CHECK: icmp ult <8 x i32>
define i64 @pointer_to_least(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %add.ptr = getelementptr inbounds i32, ptr %b, i64 %n
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi ptr [ %b, %entry ], [ %6, %for.body ]
  %sub.ptr.lhs.cast = ptrtoint ptr %1 to i64
  %sub.ptr.rhs.cast = ptrtoint ptr %b to i64
  %sub.ptr.sub = sub i64 %sub.ptr.lhs.cast, %sub.ptr.rhs.cast
  %sub.ptr.div = ashr exact i64 %sub.ptr.sub, 2
  ret i64 %sub.ptr.div
for.body:
  %2 = phi ptr [ %b, %entry ], [ %6, %for.body ]
  %3 = phi ptr [ %b, %entry ], [ %incdec.ptr, %for.body ]
  %4 = load i32, ptr %3
  %5 = load i32, ptr %2
  %cmp1 = icmp ult i32 %4, %5
  %6 = select i1 %cmp1, ptr %3, ptr %2
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %3, i64 4
  %cmp = icmp ne ptr %incdec.ptr, %add.ptr
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; A store may change the best value.
; CHECK-LABEL: define i64 @best_is_overwritten(
; CHECK-NOT: phi i32
define i64 @best_is_overwritten(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ 0, %entry ], [ %6, %for.body ]
  ret i64 %1
for.body:
  %2 = phi i64 [ 0, %entry ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %b, i64 %2
  %5 = load i32, ptr %arrayidx1
  %cmp2 = icmp ugt i32 %4, %5
  %6 = select i1 %cmp2, i64 %3, i64 %2
  %conv = trunc i64 %3 to i32
  %arrayidx3 = getelementptr inbounds i32, ptr %a, i64 %3
  store i32 %conv, ptr %arrayidx3
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The terms are computed in vectors, and summed in order.
; CHECK-LABEL: define i64 @heavy_terms(
; CHECK: alloca float
; CHECK: fdiv <8 x float>
define i64 @heavy_terms(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
1:
  %2 = fmul float %add7, 1.000000e+06
  %3 = fptosi float %2 to i64
  br label %for.cond.cleanup
for.cond.cleanup:
  %conv14 = phi i64 [ 0, %entry ], [ %3, %1 ]
  ret i64 %conv14
for.body:
  %4 = phi float [ 0.000000e+00, %entry ], [ %add7, %for.body ]
  %5 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %5
  %6 = load i8, ptr %arrayidx
  %conv = uitofp i8 %6 to float
  %div = fdiv float %conv, 3.000000e+00
  %add = fadd float %div, 1.000000e+00
  %add1 = fadd float %conv, 2.000000e+00
  %div2 = fdiv float %add, %add1
  %add3 = fadd float %conv, 5.000000e+00
  %div4 = fdiv float %div2, %add3
  %mul = fmul float %conv, %conv
  %add5 = fadd float %mul, 7.000000e+00
  %div6 = fdiv float %div4, %add5
  %add7 = fadd float %4, %div6
  %conv11 = add i8 %6, 1
  %arrayidx12 = getelementptr inbounds i8, ptr %a, i64 %5
  store i8 %conv11, ptr %arrayidx12
  %inc = add nuw nsw i64 %5, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %1
}

; There is too little to gain.
; CHECK-LABEL: define i64 @light_terms(
; CHECK-NOT: alloca
define i64 @light_terms(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
1:
  %2 = fptosi float %add to i64
  br label %for.cond.cleanup
for.cond.cleanup:
  %conv2 = phi i64 [ 0, %entry ], [ %2, %1 ]
  ret i64 %conv2
for.body:
  %3 = phi float [ 0.000000e+00, %entry ], [ %add, %for.body ]
  %4 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %4
  %5 = load i8, ptr %arrayidx
  %conv1 = uitofp i8 %5 to float
  %add = fadd float %3, %conv1
  %inc = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %1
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
  %is.last = icmp eq i64 %k.next, 3600
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
