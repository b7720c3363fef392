; passes: loop-vectorize
; also: default<O2>
; Loops whose end is not known exactly.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@table = global [64 x i32] [i32 0, i32 0, i32 0, i32 0, i32 0, i32 3, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 9, i32 9, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 1, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 77]
@index_wraps.ring = internal global [65536 x i32] zeroinitializer
@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [9 x ptr] [
  ptr @search_table, ptr @search_backwards, ptr @copy_until, ptr @search_unknown_memory,
  ptr @square_roots, ptr @counter_may_wrap, ptr @index_wraps, ptr @bound_is_loaded,
  ptr @pointer_is_loaded
]

; CHECK-LABEL: define i64 @search_table(
; CHECK: icmp eq <
; CHECK: reduce.or
define i64 @search_table(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %cleanup
1:
  %rem = srem i64 %n, 11
  br label %for.body
for.body:
  %2 = phi i1 [ %0, %1 ], [ %cmp, %if.end ]
  %3 = phi i64 [ 0, %1 ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds [64 x i32], ptr @table, i64 0, i64 %3
  %4 = load i32, ptr %arrayidx
  %conv = zext i32 %4 to i64
  %cmp1 = icmp eq i64 %conv, %rem
  %cmp3 = icmp eq i64 %3, 63
  %5 = select i1 %cmp1, i1 true, i1 %cmp3
  br i1 %5, label %cleanup, label %if.end
if.end:
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %cleanup
cleanup:
  %6 = phi i1 [ %0, %entry ], [ %cmp, %if.end ], [ %2, %for.body ]
  %7 = phi i64 [ undef, %entry ], [ undef, %if.end ], [ %3, %for.body ]
  %8 = select i1 %6, i64 %7, i64 -1
  ret i64 %8
}

; CHECK-LABEL: define i64 @search_backwards(
; CHECK: reduce.or
define i64 @search_backwards(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %rem = srem i64 %n, 8
  %idx.neg = sub i64 0, %rem
  %add.ptr = getelementptr inbounds i32, ptr getelementptr inbounds nuw (i8, ptr @table, i64 252), i64 %idx.neg
  br label %while.cond
while.cond:
  %0 = phi ptr [ %add.ptr, %entry ], [ %incdec.ptr, %while.cond ]
  %1 = load i32, ptr %0
  %cmp = icmp ne i32 %1, 3
  %incdec.ptr = getelementptr inbounds i8, ptr %0, i64 -4
  br i1 %cmp, label %while.cond, label %while.end
while.end:
  %sub.ptr.lhs.cast = ptrtoint ptr %0 to i64
  %sub.ptr.sub = sub i64 %sub.ptr.lhs.cast, ptrtoint (ptr @table to i64)
  %sub.ptr.div = ashr exact i64 %sub.ptr.sub, 2
  ret i64 %sub.ptr.div
}

; CHECK-LABEL: define i64 @copy_until(
; CHECK: reduce.or
; CHECK: store <
define i64 @copy_until(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %rem = srem i64 %n, 32
  %0 = getelementptr inbounds [64 x i32], ptr @table, i64 0, i64 %rem
  %1 = load i32, ptr %0
  %2 = icmp ne i32 %1, 77
  br i1 %2, label %for.body, label %for.end
for.body:
  %3 = phi i32 [ %1, %entry ], [ %8, %for.body ]
  %4 = phi i32 [ 0, %entry ], [ %add5, %for.body ]
  %5 = phi i64 [ %rem, %entry ], [ %inc, %for.body ]
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %5
  %6 = load i32, ptr %arrayidx2
  %add = add i32 %3, %6
  %arrayidx3 = getelementptr inbounds i32, ptr %a, i64 %5
  store i32 %add, ptr %arrayidx3
  %7 = load i32, ptr %arrayidx2
  %add5 = add i32 %4, %7
  %inc = add nsw i64 %5, 1
  %arrayidx = getelementptr inbounds [64 x i32], ptr @table, i64 0, i64 %inc
  %8 = load i32, ptr %arrayidx
  %cmp = icmp ne i32 %8, 77
  br i1 %cmp, label %for.body, label %for.end
for.end:
  %9 = phi i32 [ 0, %entry ], [ %add5, %for.body ]
  %10 = phi i64 [ %rem, %entry ], [ %inc, %for.body ]
  %conv = zext i32 %9 to i64
  %add6 = add nsw i64 %conv, %10
  ret i64 %add6
}

; CHECK-LABEL: define i64 @search_unknown_memory(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @search_unknown_memory(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %cleanup
for.body:
  %1 = phi i1 [ %0, %entry ], [ %cmp, %if.end ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx
  %rem = and i32 %3, 63
  %cmp1 = icmp eq i32 %rem, 0
  br i1 %cmp1, label %cleanup, label %if.end
if.end:
  %inc = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %cleanup
cleanup:
  %4 = phi i1 [ %0, %entry ], [ %cmp, %if.end ], [ %1, %for.body ]
  %5 = phi i64 [ undef, %entry ], [ undef, %if.end ], [ %2, %for.body ]
  %6 = select i1 %4, i64 %5, i64 -1
  ret i64 %6
}

; CHECK-LABEL: define i64 @square_roots(
; CHECK: fcmp olt <
; CHECK: llvm.sqrt.v
define i64 @square_roots(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx
  %rem = and i32 %2, 4095
  %sub = add nsw i32 %rem, -60
  %conv = sitofp i32 %sub to float
  %call = call float @sqrtf(float %conv)
  %cmp1 = fcmp oeq float %call, %call
  %mul = fmul float %call, 1.600000e+01
  %conv3 = fptosi float %mul to i32
  %3 = select i1 %cmp1, i32 %conv3, i32 -1
  %arrayidx4 = getelementptr inbounds i32, ptr %a, i64 %1
  store i32 %3, ptr %arrayidx4
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @counter_may_wrap(
; CHECK: store <
define i64 @counter_may_wrap(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = load i32, ptr %b
  %rem = and i32 %0, 3
  %1 = trunc i64 %n to i32
  %conv = add i32 %1, 1
  %2 = icmp ule i32 %rem, %conv
  br i1 %2, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %3 = phi i32 [ %rem, %entry ], [ %inc, %for.body ]
  %idxprom = zext i32 %3 to i64
  %arrayidx2 = getelementptr inbounds nuw i32, ptr %a, i64 %idxprom
  %4 = load i32, ptr %arrayidx2
  %add3 = add i32 %4, 7
  store i32 %add3, ptr %arrayidx2
  %inc = add i32 %3, 1
  %cmp = icmp ule i32 %inc, %conv
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @index_wraps(
; CHECK: store <
define i64 @index_wraps(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = load i32, ptr %b
  %and = and i32 %0, 1
  %tobool = icmp ne i32 %and, 0
  %conv = select i1 %tobool, i16 -20, i16 20
  %1 = icmp sgt i64 %n, 0
  br i1 %1, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %2 = load i32, ptr getelementptr inbounds nuw (i8, ptr @index_wraps.ring, i64 12)
  %3 = load i32, ptr getelementptr inbounds nuw (i8, ptr @index_wraps.ring, i64 100)
  %add = add i32 %2, %3
  %4 = load i32, ptr getelementptr inbounds nuw (i8, ptr @index_wraps.ring, i64 262120)
  %add5 = add i32 %add, %4
  %conv6 = zext i32 %add5 to i64
  ret i64 %conv6
for.body:
  %5 = phi i16 [ %conv, %entry ], [ %inc, %for.body ]
  %6 = phi i64 [ 0, %entry ], [ %inc4, %for.body ]
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %6
  %7 = load i32, ptr %arrayidx2
  %inc = add i16 %5, 1
  %idxprom = zext i16 %5 to i64
  %arrayidx3 = getelementptr inbounds nuw [65536 x i32], ptr @index_wraps.ring, i64 0, i64 %idxprom
  store i32 %7, ptr %arrayidx3
  %inc4 = add nuw nsw i64 %6, 1
  %cmp = icmp slt i64 %inc4, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @bound_is_loaded(
; CHECK: store <
define i64 @bound_is_loaded(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %conv = trunc i64 %n to i32
  store i32 %conv, ptr %b
  %0 = icmp sgt i32 %conv, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %1
  store i32 5, ptr %arrayidx
  %inc = add nuw nsw i64 %1, 1
  %2 = load i32, ptr %b
  %conv1 = sext i32 %2 to i64
  %cmp = icmp slt i64 %inc, %conv1
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i64 @pointer_is_loaded(
; CHECK: store <
define i64 @pointer_is_loaded(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %add.ptr = getelementptr inbounds nuw i8, ptr %b, i64 800
  store ptr %a, ptr %add.ptr
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  store ptr null, ptr %add.ptr
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %2 = load ptr, ptr %add.ptr
  %arrayidx = getelementptr inbounds i8, ptr %2, i64 %1
  %3 = load i8, ptr %arrayidx
  %conv1 = add i8 %3, 3
  store i8 %conv1, ptr %arrayidx
  %inc = add nuw nsw i64 %1, 1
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
  %is.last = icmp eq i64 %k.next, 3600
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare float @sqrtf(float noundef)
declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
