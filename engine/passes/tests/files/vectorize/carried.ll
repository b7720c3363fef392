; passes: loop-vectorize
; also: default<O2>
; Values that are carried round a loop in other ways than a plain reduction.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [15 x ptr] [
  ptr @last_index, ptr @last_value, ptr @first_minimum, ptr @last_maximum,
  ptr @float_minimum_with_zeros_and_nans, ptr @minimum_is_seen, ptr @offsets, ptr @conditional_count,
  ptr @sum_of_sums, ptr @hash, ptr @hash_is_seen, ptr @hash_with_xor,
  ptr @random_numbers, ptr @total_is_stored, ptr @total_before_the_last
]

; CHECK-LABEL: define i64 @last_index(
; CHECK: reduce.umax
define i64 @last_index(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
1:
  %2 = sext i32 %6 to i64
  br label %for.cond.cleanup
for.cond.cleanup:
  %conv2 = phi i64 [ -7, %entry ], [ %2, %1 ]
  ret i64 %conv2
for.body:
  %3 = phi i32 [ -7, %entry ], [ %6, %for.body ]
  %4 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %4
  %5 = load i32, ptr %arrayidx
  %rem = and i32 %5, 15
  %cmp1 = icmp eq i32 %rem, 3
  %conv = trunc i64 %4 to i32
  %6 = select i1 %cmp1, i32 %conv, i32 %3
  %inc = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %1
}

; CHECK-LABEL: define i64 @last_value(
; CHECK: extractelement <{{[0-9]+}} x i32> %{{.*}}, i32 %
define i64 @last_value(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 5, %entry ], [ %6, %for.body ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 5, %entry ], [ %6, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %b, i64 %3
  %5 = load i32, ptr %arrayidx1
  %rem = and i32 %5, 15
  %cmp2 = icmp eq i32 %rem, 3
  %6 = select i1 %cmp2, i32 %4, i32 %2
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @first_minimum(
; CHECK: reduce.umin
define i64 @first_minimum(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
1:
  %2 = mul i32 %9, 1000
  br label %for.cond.cleanup
for.cond.cleanup:
  %mul = phi i32 [ 9000, %entry ], [ %2, %1 ]
  %3 = phi i32 [ -1, %entry ], [ %8, %1 ]
  %add = add i32 %mul, %3
  %conv2 = zext i32 %add to i64
  ret i64 %conv2
for.body:
  %4 = phi i32 [ 9, %entry ], [ %9, %for.body ]
  %5 = phi i32 [ -1, %entry ], [ %8, %for.body ]
  %6 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %6
  %7 = load i32, ptr %arrayidx
  %and = and i32 %7, 15
  %cmp1 = icmp ult i32 %and, %4
  %conv = trunc i64 %6 to i32
  %8 = select i1 %cmp1, i32 %conv, i32 %5
  %9 = call i32 @llvm.umin.i32(i32 %and, i32 %4)
  %inc = add nuw nsw i64 %6, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %1
}

; CHECK-LABEL: define i64 @last_maximum(
; CHECK: reduce.umax
define i64 @last_maximum(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
1:
  %2 = zext nneg i32 %10 to i64
  br label %for.cond.cleanup
for.cond.cleanup:
  %conv = phi i64 [ 3, %entry ], [ %2, %1 ]
  %3 = phi i32 [ 0, %entry ], [ %9, %1 ]
  %conv3 = zext i32 %3 to i64
  %mul = shl i64 %conv3, 3
  %add = add i64 %conv, %mul
  ret i64 %add
for.body:
  %4 = phi i32 [ 3, %entry ], [ %10, %for.body ]
  %5 = phi i32 [ 0, %entry ], [ %9, %for.body ]
  %6 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %6
  %7 = load i32, ptr %arrayidx
  %and = and i32 %7, 7
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %6
  %8 = load i32, ptr %arrayidx1
  %cmp2 = icmp sge i32 %and, %4
  %9 = select i1 %cmp2, i32 %8, i32 %5
  %10 = call i32 @llvm.smax.i32(i32 %and, i32 %4)
  %inc = add nuw nsw i64 %6, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %1
}

; CHECK-LABEL: define i64 @float_minimum_with_zeros_and_nans(
; CHECK: fcmp olt <
define i64 @float_minimum_with_zeros_and_nans(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
1:
  %2 = bitcast float %8 to i32
  br label %for.cond.cleanup
for.cond.cleanup:
  %3 = phi i32 [ 1065353216, %entry ], [ %2, %1 ]
  %conv6 = zext i32 %3 to i64
  ret i64 %conv6
for.body:
  %4 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %5 = phi float [ 1.000000e+00, %entry ], [ %8, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %4
  %6 = load i32, ptr %arrayidx
  %and = and i32 %6, -2147483648
  %and2 = and i32 %6, 6
  %cmp3 = icmp eq i32 %and2, 6
  %mul = select i1 %cmp3, i32 2143289344, i32 0
  %or = or disjoint i32 %and, %mul
  %7 = bitcast i32 %or to float
  %cmp4 = fcmp olt float %7, %5
  %8 = select i1 %cmp4, float %7, float %5
  %inc = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %1
}

; CHECK-LABEL: define i64 @minimum_is_seen(
; CHECK: @llvm.umin.v8i32
define i64 @minimum_is_seen(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ -1, %entry ], [ %5, %for.body ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ -1, %entry ], [ %5, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %5 = call i32 @llvm.umin.i32(i32 %4, i32 %2)
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %3
  store i32 %5, ptr %arrayidx2
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @offsets(
; CHECK: shufflevector
; CHECK: store <
define i64 @offsets(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 3, %entry ], [ %add, %for.body ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 3, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %3
  store i32 %2, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx1
  %add = add i32 %2, %4
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @conditional_count(
; CHECK: store <
define i64 @conditional_count(ptr %a, ptr %b, i64 %n) #0 {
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
  %and = and i32 %4, 1
  %tobool = icmp ne i32 %and, 0
  %add = add i32 %2, 2
  %5 = select i1 %tobool, i32 %add, i32 %2
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %3
  store i32 %5, ptr %arrayidx1
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @sum_of_sums(
; CHECK: reduce.add
define i64 @sum_of_sums(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 1, %entry ], [ %add, %for.body ]
  %2 = phi i32 [ 2, %entry ], [ %add1, %for.body ]
  %conv = zext i32 %2 to i64
  %shl = shl i64 %conv, 32
  %conv2 = zext i32 %1 to i64
  %or = or disjoint i64 %shl, %conv2
  ret i64 %or
for.body:
  %3 = phi i32 [ 1, %entry ], [ %add, %for.body ]
  %4 = phi i32 [ 2, %entry ], [ %add1, %for.body ]
  %5 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %5
  %6 = load i32, ptr %arrayidx
  %add = add i32 %3, %6
  %add1 = add i32 %4, %add
  %inc = add nuw nsw i64 %5, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @hash(
; CHECK: mul <
; CHECK: reduce.add
define i64 @hash(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 17, %entry ], [ %add, %for.body ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 17, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %shl = shl i32 %2, 5
  %sub = sub i32 %shl, %2
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %add = add i32 %sub, %4
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @hash_is_seen(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @hash_is_seen(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 17, %entry ], [ %add, %for.body ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 17, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = mul i32 %2, 33
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %add = add i32 %mul, %4
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %3
  store i32 %add, ptr %arrayidx1
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @hash_with_xor(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @hash_with_xor(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 17, %entry ], [ %xor, %for.body ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 17, %entry ], [ %xor, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = mul i32 %2, 33
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %xor = xor i32 %mul, %4
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @random_numbers(
; CHECK: mul <
; CHECK: store <
define i64 @random_numbers(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %conv = trunc i64 %n to i32
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ %conv, %entry ], [ %add, %for.body ]
  %conv2 = zext i32 %1 to i64
  ret i64 %conv2
for.body:
  %2 = phi i32 [ %conv, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = mul i32 %2, 1664525
  %add = add i32 %mul, 1013904223
  %shr = lshr i32 %add, 8
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %3
  store i32 %shr, ptr %arrayidx
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @total_is_stored(
; CHECK: reduce.add
; CHECK: store i32
define i64 @total_is_stored(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 1, %entry ], [ %add, %for.body ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 1, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %add = add i32 %2, %4
  store i32 %add, ptr %a
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @total_before_the_last(
; CHECK: reduce.add
define i64 @total_before_the_last(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 0, %entry ], [ %2, %for.body ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 1, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %add = add i32 %2, %4
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; Each function runs at 80 lengths, with `b` far from `a` and at every small distance.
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
  %is.last = icmp eq i64 %k.next, 6000
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare i32 @llvm.umin.i32(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
