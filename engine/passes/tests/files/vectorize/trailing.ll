; passes: loop-vectorize
; also: default<O2>
; Values from two iterations before, outcomes of three ways, and strides that leave the cache line.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [3 x ptr] [
  ptr @two_behind, ptr @three_ways, ptr @down_a_column
]

; One shuffle for each.
; CHECK-LABEL: define i64 @two_behind(
; CHECK: <i32 6, i32 7, i32 8
define i64 @two_behind(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp slt i64 0, %n
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 1, %entry ], [ %7, %for.body ]
  %2 = phi i32 [ 2, %entry ], [ %3, %for.body ]
  %add4 = add i32 %1, %2
  %conv = zext i32 %add4 to i64
  ret i64 %conv
for.body:
  %3 = phi i32 [ 1, %entry ], [ %7, %for.body ]
  %4 = phi i32 [ 2, %entry ], [ %3, %for.body ]
  %5 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %5
  %6 = load i32, ptr %arrayidx
  %mul = mul i32 %3, 3
  %add = add i32 %6, %mul
  %add1 = add i32 %add, %4
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %5
  store i32 %add1, ptr %arrayidx2
  %7 = load i32, ptr %arrayidx
  %inc = add nsw i64 %5, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The outcomes are compared as masks.
; CHECK-LABEL: define i64 @three_ways(
; CHECK: icmp ult <
; CHECK-NOT: icmp sle <
; CHECK: br i1
define i64 @three_ways(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp slt i64 0, %n
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  ret i64 %1
for.body:
  %2 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %3
  %5 = load i32, ptr %arrayidx1
  %cmp2 = icmp ult i32 %4, %5
  %cmp3 = icmp eq i32 %4, %5
  %cond = select i1 %cmp3, i32 0, i32 1
  %6 = select i1 %cmp2, i32 -1, i32 %cond
  %cmp5 = icmp sle i32 %6, 0
  %conv6 = zext i1 %cmp5 to i32
  %conv7 = sext i32 %conv6 to i64
  %add = add nsw i64 %2, %conv7
  %inc = add nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; Waiting for memory would hide the gain.
; CHECK-LABEL: define i64 @down_a_column(
; CHECK-NOT: x i32>
define i64 @down_a_column(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp slt i64 0, %n
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = mul nsw i64 %1, 17
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %mul
  %2 = load i32, ptr %arrayidx
  %xor = xor i32 %2, 5
  %conv = zext i32 %xor to i64
  %add = add nsw i64 %conv, %1
  %conv1 = trunc i64 %add to i32
  store i32 %conv1, ptr %arrayidx
  %inc = add nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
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
  %is.last = icmp eq i64 %k.next, 1200
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
