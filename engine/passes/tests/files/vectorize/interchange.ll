; passes: loop-interchange
; also: default<O2>
; Nests that go down columns, and those that must keep their order.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [5 x ptr] [
  ptr @column_sums, ptr @down_columns, ptr @rows_of_any_length, ptr @diagonal,
  ptr @total_is_carried
]

; The sums wait in an array, for more than one strip.
; CHECK-LABEL: define i64 @column_sums(
; CHECK: alloca i8, i32 256
define i64 @column_sums(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %mul = shl nsw i64 %n, 2
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %2 = phi i64 [ 0, %entry ], [ %inc12, %for.cond.cleanup3 ]
  br label %for.body4
for.cond.cleanup3:
  %arrayidx10 = getelementptr inbounds i8, ptr %a, i64 %2
  store i8 %conv9, ptr %arrayidx10
  %inc12 = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc12, %mul
  br i1 %cmp, label %1, label %for.cond.cleanup
for.body4:
  %3 = phi i8 [ 1, %1 ], [ %conv9, %for.body4 ]
  %4 = phi i64 [ 0, %1 ], [ %inc, %for.body4 ]
  %mul6 = mul nuw nsw i64 %4, 330
  %add = add nuw nsw i64 %mul6, %2
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %add
  %5 = load i8, ptr %arrayidx
  %6 = mul i8 %3, 3
  %conv9 = add i8 %5, %6
  %inc = add nuw nsw i64 %4, 1
  %cmp2 = icmp slt i64 %4, 16
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3
}

; No value has to wait.
; CHECK-LABEL: define i64 @down_columns(
; CHECK-NOT: alloca
; CHECK-COUNT-4: phi i64
define i64 @down_columns(ptr %a, ptr %unused, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %2 = phi i64 [ 0, %entry ], [ %inc11, %for.cond.cleanup3 ]
  br label %for.body4
for.cond.cleanup3:
  %inc11 = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc11, %n
  br i1 %cmp, label %1, label %for.cond.cleanup
for.body4:
  %3 = phi i64 [ 1, %1 ], [ %inc, %for.body4 ]
  %sub = add nsw i64 %3, -1
  %mul = mul nuw nsw i64 %sub, 80
  %add = add nuw nsw i64 %mul, %2
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %add
  %4 = load i32, ptr %arrayidx
  %mul5 = mul i32 %4, 3
  %add6 = add i32 %mul5, 1
  %mul7 = mul nuw nsw i64 %3, 80
  %add8 = add nuw nsw i64 %mul7, %2
  %arrayidx9 = getelementptr inbounds i32, ptr %a, i64 %add8
  store i32 %add6, ptr %arrayidx9
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp slt i64 %3, 19
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3
}

; Rows may overlap, or run backwards.
; CHECK-LABEL: define i64 @rows_of_any_length(
; CHECK-COUNT-2: store i32
define i64 @rows_of_any_length(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %rem = srem i64 %n, 7
  %mul = mul nsw i64 %rem, 9
  %sub = add nsw i64 %mul, -9
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %2 = phi i64 [ 0, %entry ], [ %inc16, %for.cond.cleanup3 ]
  %arrayidx8 = getelementptr inbounds i32, ptr %b, i64 %2
  br label %for.body4
for.cond.cleanup3:
  %inc16 = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc16, %n
  br i1 %cmp, label %1, label %for.cond.cleanup
for.body4:
  %3 = phi i64 [ 0, %1 ], [ %inc, %for.body4 ]
  %mul5 = mul nsw i64 %3, %sub
  %add = add nsw i64 %mul5, %2
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %add
  %4 = load i32, ptr %arrayidx
  %mul6 = mul i32 %4, 5
  %5 = load i32, ptr %arrayidx8
  %6 = trunc i64 %3 to i32
  %7 = add i32 %mul6, %6
  %conv11 = add i32 %5, %7
  store i32 %conv11, ptr %arrayidx
  %inc = add nuw nsw i64 %3, 1
  %cmp2 = icmp slt i64 %3, 16
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3
}

; Swapped, a row would be read before it is written.
; CHECK-LABEL: define i64 @diagonal(
; CHECK-COUNT-2: phi i64
; CHECK-NOT: phi
define i64 @diagonal(ptr %a, ptr %unused, i64 %n) #0 {
entry:
  br label %0
for.cond.cleanup:
  ret i64 0
0:
  %1 = phi i64 [ 0, %entry ], [ %inc12, %for.cond.cleanup3 ]
  br label %for.body4
for.cond.cleanup3:
  %inc12 = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %1, 39
  br i1 %cmp, label %0, label %for.cond.cleanup
for.body4:
  %2 = phi i64 [ 1, %0 ], [ %add, %for.body4 ]
  %add = add nuw nsw i64 %2, 1
  %mul = mul nuw nsw i64 %add, 80
  %add5 = add nuw nsw i64 %mul, %1
  %sub = add nsw i64 %add5, -1
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %sub
  %3 = load i32, ptr %arrayidx
  %mul6 = mul i32 %3, 3
  %add7 = add i32 %mul6, 1
  %mul8 = mul nuw nsw i64 %2, 80
  %add9 = add nuw nsw i64 %mul8, %1
  %arrayidx10 = getelementptr inbounds i32, ptr %a, i64 %add9
  store i32 %add7, ptr %arrayidx10
  %cmp2 = icmp slt i64 %2, 19
  br i1 %cmp2, label %for.body4, label %for.cond.cleanup3
}

; The order of all terms matters.
; CHECK-LABEL: define i64 @total_is_carried(
; CHECK-NOT: alloca
define i64 @total_is_carried(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %2, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 0, %entry ], [ %add6, %for.cond.cleanup3 ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
2:
  %3 = phi i32 [ 0, %entry ], [ %add6, %for.cond.cleanup3 ]
  %4 = phi i64 [ 0, %entry ], [ %inc8, %for.cond.cleanup3 ]
  br label %for.body4
for.cond.cleanup3:
  %inc8 = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc8, %n
  br i1 %cmp, label %2, label %for.cond.cleanup
for.body4:
  %5 = phi i32 [ %3, %2 ], [ %add6, %for.body4 ]
  %6 = phi i64 [ 0, %2 ], [ %inc, %for.body4 ]
  %mul = mul i32 %5, 3
  %mul5 = mul nuw nsw i64 %6, 80
  %add = add nuw nsw i64 %mul5, %4
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %add
  %7 = load i32, ptr %arrayidx
  %add6 = add i32 %mul, %7
  %inc = add nuw nsw i64 %6, 1
  %cmp2 = icmp slt i64 %6, 16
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
  %is.last = icmp eq i64 %k.next, 2000
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
