; passes: loop-vectorize
; also: default<O2>
; Loops with a tested exit that vectors would slow down, beside one that they speed up.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@steps = global [64 x i32] [i32 1, i32 2, i32 3, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 9, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 30, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 0, i32 99]
@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [3 x ptr] [
  ptr @starts_anew, ptr @is_resumed, ptr @strikes_multiples
]

; Each search goes a long way.
; CHECK-LABEL: define i64 @starts_anew(
; CHECK: x i32>
define i64 @starts_anew(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %2, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ 0, %entry ], [ %add, %while.end ]
  ret i64 %1
2:
  %3 = phi i64 [ 0, %entry ], [ %add, %while.end ]
  %4 = phi i64 [ 0, %entry ], [ %inc3, %while.end ]
  br label %while.cond
while.cond:
  %5 = phi i64 [ 0, %2 ], [ %inc, %while.cond ]
  %arrayidx = getelementptr inbounds [64 x i32], ptr @steps, i64 0, i64 %5
  %6 = load i32, ptr %arrayidx
  %conv = zext i32 %6 to i64
  %cmp1 = icmp slt i64 %conv, %4
  %inc = add nsw i64 %5, 1
  br i1 %cmp1, label %while.cond, label %while.end
while.end:
  %add = add nsw i64 %3, %5
  %inc3 = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc3, %n
  br i1 %cmp, label %2, label %for.cond.cleanup
}

; Each search goes on from the one before.
; CHECK-LABEL: define i64 @is_resumed(
; CHECK-NOT: x i32>
define i64 @is_resumed(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %2, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ 0, %entry ], [ %add, %while.end ]
  ret i64 %1
2:
  %3 = phi i64 [ 0, %entry ], [ %add, %while.end ]
  %4 = phi i64 [ 0, %entry ], [ %6, %while.end ]
  %5 = phi i64 [ 0, %entry ], [ %inc3, %while.end ]
  br label %while.cond
while.cond:
  %6 = phi i64 [ %4, %2 ], [ %inc, %while.cond ]
  %arrayidx = getelementptr inbounds [64 x i32], ptr @steps, i64 0, i64 %6
  %7 = load i32, ptr %arrayidx
  %conv = zext i32 %7 to i64
  %cmp1 = icmp slt i64 %conv, %5
  %inc = add nsw i64 %6, 1
  br i1 %cmp1, label %while.cond, label %while.end
while.end:
  %add = add nsw i64 %3, %6
  %inc3 = add nuw nsw i64 %5, 1
  %cmp = icmp slt i64 %inc3, %n
  br i1 %cmp, label %2, label %for.cond.cleanup
}

; Only the counter could be a vector.
; CHECK-LABEL: define i64 @strikes_multiples(
; CHECK-NOT: x i64>
define i64 @strikes_multiples(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp slt i64 %n, 3001
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ %n, %entry ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %a, i64 %1
  store i8 0, ptr %arrayidx
  %add = add nsw i64 %1, %n
  %cmp = icmp slt i64 %add, 3001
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
