; passes: slp-vectorizer,vector-combine
; also: default<O2>
; Strided lanes that are shuffled out of wide loads.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [2 x ptr] [
  ptr @transposes, ptr @leaves_gaps
]

; Even and odd elements come from one load.
; CHECK-LABEL: define i64 @transposes(
; CHECK: load <8 x i32>
; CHECK-NOT: insertelement
define i64 @transposes(ptr %a, ptr %b, i64 %n) #0 {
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
  %mul = mul i32 %0, %1
  %add = add i32 %mul, 1
  store i32 %add, ptr %a
  %add10 = add i32 %mul, 2
  %arrayidx11 = getelementptr inbounds nuw i8, ptr %a, i64 4
  store i32 %add10, ptr %arrayidx11
  %mul12 = mul i32 %2, %3
  %add13 = add i32 %mul12, 3
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %a, i64 8
  store i32 %add13, ptr %arrayidx14
  %add16 = add i32 %mul12, 4
  %arrayidx17 = getelementptr inbounds nuw i8, ptr %a, i64 12
  store i32 %add16, ptr %arrayidx17
  %mul18 = mul i32 %4, %5
  %add19 = add i32 %mul18, 5
  %arrayidx20 = getelementptr inbounds nuw i8, ptr %a, i64 16
  store i32 %add19, ptr %arrayidx20
  %add22 = add i32 %mul18, 6
  %arrayidx23 = getelementptr inbounds nuw i8, ptr %a, i64 20
  store i32 %add22, ptr %arrayidx23
  %mul24 = mul i32 %6, %7
  %add25 = add i32 %mul24, 7
  %arrayidx26 = getelementptr inbounds nuw i8, ptr %a, i64 24
  store i32 %add25, ptr %arrayidx26
  %add28 = add i32 %mul24, 8
  %arrayidx29 = getelementptr inbounds nuw i8, ptr %a, i64 28
  store i32 %add28, ptr %arrayidx29
  ret i64 0
}

; The odd elements are not read, and may not be.
; CHECK-LABEL: define i64 @leaves_gaps(
; CHECK-NOT: load <
define i64 @leaves_gaps(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = load i32, ptr %b
  %arrayidx1 = getelementptr inbounds nuw i8, ptr %b, i64 8
  %1 = load i32, ptr %arrayidx1
  %arrayidx2 = getelementptr inbounds nuw i8, ptr %b, i64 16
  %2 = load i32, ptr %arrayidx2
  %arrayidx3 = getelementptr inbounds nuw i8, ptr %b, i64 24
  %3 = load i32, ptr %arrayidx3
  %mul = mul i32 %0, %0
  %add = add i32 %mul, 1
  %shr = lshr i32 %add, 3
  %xor = xor i32 %shr, 77
  store i32 %xor, ptr %a
  %mul5 = mul i32 %1, %1
  %add6 = add i32 %mul5, 2
  %shr7 = lshr i32 %add6, 3
  %xor8 = xor i32 %shr7, 77
  %arrayidx9 = getelementptr inbounds nuw i8, ptr %a, i64 4
  store i32 %xor8, ptr %arrayidx9
  %mul10 = mul i32 %2, %2
  %add11 = add i32 %mul10, 3
  %shr12 = lshr i32 %add11, 3
  %xor13 = xor i32 %shr12, 77
  %arrayidx14 = getelementptr inbounds nuw i8, ptr %a, i64 8
  store i32 %xor13, ptr %arrayidx14
  %mul15 = mul i32 %3, %3
  %add16 = add i32 %mul15, 4
  %shr17 = lshr i32 %add16, 3
  %xor18 = xor i32 %shr17, 77
  %arrayidx19 = getelementptr inbounds nuw i8, ptr %a, i64 12
  store i32 %xor18, ptr %arrayidx19
  ret i64 0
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
  %is.last = icmp eq i64 %k.next, 800
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
