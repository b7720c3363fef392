; passes: loop-vectorize
; also: default<O2>
; Accesses with no constant stride or no masked instruction, and calls.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@table = global [64 x i32] [i32 0, i32 0, i32 0, i32 0, i32 0, i32 3, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 9, i32 9, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 77]
@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [12 x ptr] [
  ptr @conditional_bytes, ptr @both_arms_strided, ptr @conditional_field, ptr @conditional_invariant,
  ptr @stride_is_unknown, ptr @column_is_updated, ptr @table_may_overlap, ptr @histogram,
  ptr @divide, ptr @outer_may_overlap, ptr @outer_goes_down_columns, ptr @small_calls
]

; CHECK-LABEL: define i64 @conditional_bytes(
; CHECK: llvm.cttz
define i64 @conditional_bytes(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %1
  %2 = load i8, ptr %arrayidx
  %cmp1 = icmp ugt i8 %2, 99
  br i1 %cmp1, label %if.then, label %if.end
if.then:
  %3 = mul i8 %2, 3
  %conv5 = add i8 %3, 1
  %arrayidx6 = getelementptr inbounds i8, ptr %a, i64 %1
  store i8 %conv5, ptr %arrayidx6
  br label %if.end
if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @both_arms_strided(
; CHECK: add <
; CHECK: store i32
define i64 @both_arms_strided(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx
  %and = and i32 %2, 4
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.else
if.then:
  %shr = lshr i32 %2, 3
  %mul = mul i32 %shr, 5
  %xor = xor i32 %2, 9
  %add = add i32 %mul, %xor
  %mul1 = mul nsw i64 %1, 3
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %mul1
  store i32 %add, ptr %arrayidx2
  br label %if.end
if.else:
  %add3 = add i32 %2, 77
  %mul4 = mul i32 %add3, %2
  %shr5 = lshr i32 %mul4, 2
  %mul6 = mul nsw i64 %1, 3
  %arrayidx7 = getelementptr inbounds i32, ptr %a, i64 %mul6
  store i32 %shr5, ptr %arrayidx7
  br label %if.end
if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @conditional_field(
; CHECK: reduce.add
define i64 @conditional_field(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 0, %entry ], [ %6, %if.end ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 0, %entry ], [ %6, %if.end ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %mul = shl nsw i64 %3, 1
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %mul
  %4 = load i32, ptr %arrayidx
  %and = and i32 %4, 1
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %add = or disjoint i64 %mul, 1
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %add
  %5 = load i32, ptr %arrayidx2
  %add3 = add i32 %2, %5
  br label %if.end
if.end:
  %6 = phi i32 [ %2, %for.body ], [ %add3, %if.then ]
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @conditional_invariant(
; CHECK: alloca
; CHECK: select i1
define i64 @conditional_invariant(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %cmp = icmp sgt i64 %n, 60
  %cond2 = select i1 %cmp, i32 -2147483648, i32 0
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 0, %entry ], [ %6, %if.end ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 0, %entry ], [ %6, %if.end ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %3
  %4 = load i32, ptr %arrayidx
  %cmp4 = icmp ult i32 %4, %cond2
  br i1 %cmp4, label %if.then, label %if.end
if.then:
  %5 = load i32, ptr %b
  %add = add i32 %2, %5
  br label %if.end
if.end:
  %6 = phi i32 [ %2, %for.body ], [ %add, %if.then ]
  %inc = add nuw nsw i64 %3, 1
  %cmp3 = icmp slt i64 %inc, %n
  br i1 %cmp3, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @stride_is_unknown(
; CHECK: mul <
define i64 @stride_is_unknown(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %rem = srem i64 %n, 5
  %sub = add nsw i64 %rem, -2
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = mul nsw i64 %1, %sub
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %mul
  %2 = load i32, ptr %arrayidx
  %mul1 = mul i32 %2, %2
  %add = add i32 %mul1, 3
  %shr = lshr i32 %2, 5
  %mul2 = mul i32 %add, %shr
  %shr3 = lshr i32 %2, 9
  %xor = xor i32 %mul2, %shr3
  %arrayidx4 = getelementptr inbounds i32, ptr %a, i64 %1
  store i32 %xor, ptr %arrayidx4
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @column_is_updated(
; CHECK: mul <
define i64 @column_is_updated(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %rem = srem i64 %n, 4
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = mul nsw i64 %1, %rem
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %mul
  %2 = load i32, ptr %arrayidx
  %mul1 = mul i32 %2, %2
  %add = add i32 %mul1, 3
  %shr = lshr i32 %2, 5
  %mul2 = mul i32 %add, %shr
  %shr3 = lshr i32 %2, 9
  %xor = xor i32 %mul2, %shr3
  %add4 = add i32 %2, 1
  %mul5 = mul i32 %xor, %add4
  store i32 %mul5, ptr %arrayidx
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @table_may_overlap(
; CHECK: mul <
define i64 @table_may_overlap(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx
  %rem = and i32 %2, 15
  %idxprom = zext i32 %rem to i64
  %arrayidx1 = getelementptr inbounds nuw i32, ptr %b, i64 %idxprom
  %3 = load i32, ptr %arrayidx1
  %mul = mul i32 %3, %3
  %add = add i32 %mul, 3
  %shr = lshr i32 %3, 5
  %mul2 = mul i32 %add, %shr
  %shr3 = lshr i32 %3, 9
  %xor = xor i32 %mul2, %shr3
  store i32 %xor, ptr %arrayidx
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @histogram(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @histogram(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc2, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx
  %rem = and i32 %2, 15
  %idxprom = zext i32 %rem to i64
  %arrayidx1 = getelementptr inbounds nuw i32, ptr %a, i64 %idxprom
  %3 = load i32, ptr %arrayidx1
  %inc = add i32 %3, 1
  store i32 %inc, ptr %arrayidx1
  %inc2 = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc2, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @divide(
; CHECK: fdiv <
define i64 @divide(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx
  %shr = ashr i32 %2, 28
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %1
  %3 = load i32, ptr %arrayidx1
  %or = or i32 %3, 1
  %tobool = icmp ne i32 %shr, 0
  br i1 %tobool, label %if.then, label %if.end
if.then:
  %div = sdiv i32 %or, %shr
  %rem = srem i32 %or, %shr
  %add = add nsw i32 %div, %rem
  store i32 %add, ptr %arrayidx1
  br label %if.end
if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @outer_may_overlap(
; CHECK: phi <
define i64 @outer_may_overlap(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %rem = srem i64 %n, 7
  %2 = icmp sgt i64 %rem, -1
  br label %3
3:
  %4 = phi i64 [ 0, %1 ], [ %inc8, %for.cond.cleanup3 ]
  br i1 %2, label %for.body4, label %for.cond.cleanup3
for.cond.cleanup3:
  %5 = phi i32 [ 0, %3 ], [ %add5, %for.body4 ]
  %arrayidx6 = getelementptr inbounds i32, ptr %a, i64 %4
  store i32 %5, ptr %arrayidx6
  %inc8 = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc8, %n
  br i1 %cmp, label %3, label %for.cond.cleanup
for.body4:
  %6 = phi i32 [ 0, %3 ], [ %add5, %for.body4 ]
  %7 = phi i64 [ 0, %3 ], [ %inc, %for.body4 ]
  %mul = mul i32 %6, %6
  %add = add nuw nsw i64 %4, %7
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %add
  %8 = load i32, ptr %arrayidx
  %add5 = add i32 %mul, %8
  %inc = add nuw nsw i64 %7, 1
  %cmp2 = icmp slt i64 %7, %rem
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3
}

; CHECK-LABEL: define i64 @outer_goes_down_columns(
; CHECK: store <
define i64 @outer_goes_down_columns(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %rem = srem i64 %n, 3
  %tobool = icmp ne i64 %rem, 0
  %conv = select i1 %tobool, i64 80, i64 3
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %add = add nsw i64 %rem, 2
  %2 = icmp sgt i64 %rem, -2
  br label %3
3:
  %4 = phi i64 [ 0, %1 ], [ %inc14, %for.cond.cleanup6 ]
  br i1 %2, label %for.body7, label %for.cond.cleanup6
for.cond.cleanup6:
  %inc14 = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc14, %n
  br i1 %cmp, label %3, label %for.cond.cleanup
for.body7:
  %5 = phi i64 [ 1, %3 ], [ %inc, %for.body7 ]
  %sub = add nsw i64 %5, -1
  %mul = mul nsw i64 %sub, %conv
  %add8 = add nsw i64 %mul, %4
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %add8
  %6 = load i32, ptr %arrayidx
  %shr = lshr i32 %6, 1
  %mul9 = mul nsw i64 %5, %conv
  %add10 = add nsw i64 %mul9, %4
  %arrayidx11 = getelementptr inbounds i32, ptr %a, i64 %add10
  %7 = load i32, ptr %arrayidx11
  %add12 = add i32 %7, %shr
  store i32 %add12, ptr %arrayidx11
  %inc = add nuw nsw i64 %5, 1
  %cmp4 = icmp slt i64 %5, %add
  br i1 %cmp4, label %for.body7, label %for.cond.cleanup6
}

; CHECK-LABEL: define i64 @small_calls(
; CHECK: call void @put
define i64 @small_calls(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %add.ptr = getelementptr inbounds i32, ptr %a, i64 %1
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx
  call void @put(ptr %add.ptr, i32 %2)
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

define internal void @put(ptr %p, i32 %x) #0 {
entry:
  %shr = lshr i32 %x, 21
  %call = call i32 @clip(i32 %shr)
  store i32 %call, ptr %p
  ret void
}

define internal i32 @clip(i32 %x) #0 {
entry:
  %0 = call i32 @llvm.umin.i32(i32 %x, i32 1000)
  ret i32 %0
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
  %is.last = icmp eq i64 %k.next, 4800
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare i32 @llvm.umin.i32(i32, i32)
declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
