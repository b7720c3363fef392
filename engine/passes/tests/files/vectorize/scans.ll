; passes: loop-load-elim,loop-vectorize
; also: default<O2>
; Searches, scans, narrow sums, cursors and periodic indices.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [13 x ptr] [
  ptr @least_where_odd, ptr @greatest_magnitude, ptr @running_greatest, ptr @distance,
  ptr @products, ptr @keeps_large, ptr @keeps_by_pointer, ptr @keeps_in_a_ring,
  ptr @doubles_each, ptr @repeating_key, ptr @ramp, ptr @counts_finite,
  ptr @sliding_window
]

; Only some lanes take part.
; CHECK-LABEL: define i64 @least_where_odd(
; CHECK: icmp ult <
define i64 @least_where_odd(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ -1, %entry ], [ %9, %if.end5 ]
  ret i64 %1
for.body:
  %2 = phi i32 [ -1, %entry ], [ %10, %if.end5 ]
  %3 = phi i64 [ -1, %entry ], [ %9, %if.end5 ]
  %4 = phi i64 [ 0, %entry ], [ %inc, %if.end5 ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %4
  %5 = load i32, ptr %arrayidx
  %and = and i32 %5, 1
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.end5
if.then:
  %arrayidx1 = getelementptr inbounds i32, ptr %b, i64 %4
  %6 = load i32, ptr %arrayidx1
  %cmp2 = icmp ult i32 %6, %2
  %7 = select i1 %cmp2, i64 %4, i64 %3
  %8 = call i32 @llvm.umin.i32(i32 %6, i32 %2)
  br label %if.end5
if.end5:
  %9 = phi i64 [ %3, %for.body ], [ %7, %if.then ]
  %10 = phi i32 [ %2, %for.body ], [ %8, %if.then ]
  %inc = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The magnitude of the best is carried too.
; CHECK-LABEL: define i64 @greatest_magnitude(
; CHECK: fcmp ogt <
define i64 @greatest_magnitude(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ 0, %entry ], [ %8, %for.body ]
  ret i64 %1
for.body:
  %2 = phi i64 [ 0, %entry ], [ %8, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %b, i64 %3
  %4 = load float, ptr %arrayidx
  %5 = call float @llvm.fabs.f32(float %4)
  %arrayidx1 = getelementptr inbounds float, ptr %b, i64 %2
  %6 = load float, ptr %arrayidx1
  %7 = call float @llvm.fabs.f32(float %6)
  %cmp2 = fcmp ogt float %5, %7
  %8 = select i1 %cmp2, i64 %3, i64 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; A scan with no identity.
; CHECK-LABEL: define i64 @running_greatest(
; CHECK: @llvm.umax.v8i32
define i64 @running_greatest(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 0, %entry ], [ %5, %for.body ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 0, %entry ], [ %5, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %5 = call i32 @llvm.umax.i32(i32 %4, i32 %2)
  %arrayidx3 = getelementptr inbounds i32, ptr %a, i64 %3
  store i32 %5, ptr %arrayidx3
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The terms stay bytes.
; CHECK-LABEL: define i64 @distance(
; CHECK: @llvm.umin.v32i8
; CHECK: @llvm.vector.reduce.add
define i64 @distance(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  ret i64 %1
for.body:
  %2 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 %3
  %4 = load i8, ptr %arrayidx
  %conv = zext i8 %4 to i32
  %arrayidx1 = getelementptr inbounds i8, ptr %b, i64 %3
  %5 = load i8, ptr %arrayidx1
  %conv2 = zext i8 %5 to i32
  %sub = sub nsw i32 %conv, %conv2
  %6 = call i32 @llvm.abs.i32(i32 %sub, i1 true)
  %conv3 = zext nneg i32 %6 to i64
  %add = add nsw i64 %2, %conv3
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; Neighbours are added before they join the sum.
; CHECK-LABEL: define i64 @products(
; CHECK: mul {{.*}}<16 x i32>
; CHECK: <i32 0, i32 2, i32 4
define i64 @products(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %conv3 = zext i32 %1 to i64
  ret i64 %conv3
for.body:
  %2 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i16, ptr %a, i64 %3
  %4 = load i16, ptr %arrayidx
  %conv = sext i16 %4 to i32
  %arrayidx1 = getelementptr inbounds i16, ptr %b, i64 %3
  %5 = load i16, ptr %arrayidx1
  %conv2 = sext i16 %5 to i32
  %mul = mul nsw i32 %conv, %conv2
  %add = add i32 %2, %mul
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The stores may also be behind the loads, or ahead of them.
; CHECK-LABEL: define i64 @keeps_large(
; CHECK: @llvm.masked.store.v8i32
define i64 @keeps_large(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
1:
  %2 = sext i32 %6 to i64
  br label %for.cond.cleanup
for.cond.cleanup:
  %conv = phi i64 [ 0, %entry ], [ %2, %1 ]
  ret i64 %conv
for.body:
  %3 = phi i32 [ 0, %entry ], [ %6, %if.end ]
  %4 = phi i64 [ 0, %entry ], [ %inc3, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %4
  %5 = load i32, ptr %arrayidx
  %tobool = icmp slt i32 %5, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %inc = add nsw i32 %3, 1
  %idxprom = sext i32 %3 to i64
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %idxprom
  store i32 %5, ptr %arrayidx2
  br label %if.end
if.end:
  %6 = phi i32 [ %3, %for.body ], [ %inc, %if.then ]
  %inc3 = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc3, %n
  br i1 %cmp, label %for.body, label %1
}

; This cursor moves first.
; CHECK-LABEL: define i64 @keeps_by_pointer(
; CHECK: @llvm.masked.store.v8i32
define i64 @keeps_by_pointer(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi ptr [ %a, %entry ], [ %5, %if.end ]
  %sub.ptr.lhs.cast = ptrtoint ptr %1 to i64
  %sub.ptr.rhs.cast = ptrtoint ptr %a to i64
  %sub.ptr.sub = sub i64 %sub.ptr.lhs.cast, %sub.ptr.rhs.cast
  %sub.ptr.div = ashr exact i64 %sub.ptr.sub, 2
  ret i64 %sub.ptr.div
for.body:
  %2 = phi ptr [ %a, %entry ], [ %5, %if.end ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %and = and i32 %4, 4
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %conv = trunc i64 %3 to i32
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %2, i64 4
  store i32 %conv, ptr %incdec.ptr
  br label %if.end
if.end:
  %5 = phi ptr [ %2, %for.body ], [ %incdec.ptr, %if.then ]
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The index may wrap between two lanes.
; CHECK-LABEL: define i64 @keeps_in_a_ring(
; CHECK-NOT: masked.store
define i64 @keeps_in_a_ring(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i8 [ -56, %entry ], [ %5, %if.end ]
  %conv = zext i8 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i8 [ -56, %entry ], [ %5, %if.end ]
  %3 = phi i64 [ 0, %entry ], [ %inc3, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %tobool = icmp slt i32 %4, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %inc = add i8 %2, 1
  %idxprom = zext i8 %2 to i64
  %arrayidx2 = getelementptr inbounds nuw i32, ptr %a, i64 %idxprom
  store i32 %4, ptr %arrayidx2
  br label %if.end
if.end:
  %5 = phi i8 [ %2, %for.body ], [ %inc, %if.then ]
  %inc3 = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc3, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; Half as much is loaded.
; CHECK-LABEL: define i64 @doubles_each(
; CHECK: <i32 0, i32 0, i32 1, i32 1
define i64 @doubles_each(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %div = lshr i64 %1, 1
  %arrayidx = getelementptr inbounds i16, ptr %b, i64 %div
  %2 = load i16, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i16, ptr %a, i64 %1
  store i16 %2, ptr %arrayidx1
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The key may be overwritten.
; CHECK-LABEL: define i64 @repeating_key(
; CHECK: load <4 x i8>
define i64 @repeating_key(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %and = and i64 %1, 3
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %and
  %2 = load i8, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i8, ptr %a, i64 %1
  %3 = load i8, ptr %arrayidx1
  %4 = xor i8 %3, %2
  store i8 %4, ptr %arrayidx1
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The counter has 32-bit lanes.
; CHECK-LABEL: define i64 @ramp(
; CHECK: sitofp <8 x i32>
define i64 @ramp(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %conv = sitofp i64 %1 to float
  %mul = fmul float %conv, 5.000000e-01
  %and = and i64 %1, 2
  %conv1 = sitofp i64 %and to float
  %add = fadd float %mul, %conv1
  %conv2 = fptoui float %add to i32
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %1
  store i32 %conv2, ptr %arrayidx
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; A test of the class has a vector form.
; CHECK-LABEL: define i64 @counts_finite(
; CHECK: @llvm.is.fpclass.v8f32
define i64 @counts_finite(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  ret i64 %1
for.body:
  %2 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds float, ptr %b, i64 %3
  %4 = load float, ptr %arrayidx
  %5 = call i1 @llvm.is.fpclass.f32(float %4, i32 504)
  %conv = zext i1 %5 to i64
  %add = add nsw i64 %2, %conv
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The outer count has only a lower bound.
; CHECK-LABEL: define i64 @sliding_window(
; CHECK: fadd <
define i64 @sliding_window(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = trunc i64 %n to i32
  %1 = and i32 %0, 7
  %conv = add i32 %1, 3
  %2 = icmp sle i32 %conv, %0
  br i1 %2, label %3, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
3:
  %4 = phi i64 [ 0, %entry ], [ %8, %7 ]
  %5 = trunc nuw nsw i64 %4 to i32
  %6 = zext nneg i32 %conv to i64
  br label %for.body8
7:
  %arrayidx14 = getelementptr inbounds float, ptr %a, i64 %4
  store float %add12, ptr %arrayidx14
  %8 = add nuw nsw i64 %4, 1
  %inc16 = add nuw nsw i32 %5, 1
  %add2 = add nsw i32 %inc16, %conv
  %cmp = icmp sle i32 %add2, %0
  br i1 %cmp, label %3, label %for.cond.cleanup
for.body8:
  %9 = phi i64 [ 0, %3 ], [ %13, %for.body8 ]
  %10 = phi float [ 0.000000e+00, %3 ], [ %add12, %for.body8 ]
  %11 = add nsw i64 %9, %4
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %11
  %12 = load i8, ptr %arrayidx
  %conv11 = uitofp i8 %12 to float
  %add12 = fadd float %10, %conv11
  %13 = add nuw nsw i64 %9, 1
  %cmp5 = icmp slt i64 %13, %6
  br i1 %cmp5, label %for.body8, label %7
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
  %is.last = icmp eq i64 %k.next, 5200
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare float @llvm.fabs.f32(float)
declare i32 @llvm.abs.i32(i32, i1 immarg)
declare i1 @llvm.is.fpclass.f32(float, i32 immarg)
declare i32 @llvm.umin.i32(i32, i32)
declare i32 @llvm.umax.i32(i32, i32)
declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
