; passes: loop-flatten,loop-split
; also: default<O2>
; Loops that are plain but for their last iteration, and nests that are one loop in truth.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [4 x ptr] [
  ptr @last_has_no_neighbour, ptr @middle_is_skipped, ptr @chunks, ptr @filters
]

; The first loop has no test.
; CHECK-LABEL: define i64 @last_has_no_neighbour(
; CHECK: store i32
; CHECK: store i32
define i64 @last_has_no_neighbour(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %sub = add nsw i64 %n, -1
  br label %for.body
for.body:
  %2 = phi i64 [ 0, %1 ], [ %inc, %cond.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx
  %cmp1 = icmp eq i64 %2, %sub
  br i1 %cmp1, label %cond.end, label %cond.false
cond.false:
  %add = add nuw nsw i64 %2, 1
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %add
  %4 = load i32, ptr %arrayidx2
  br label %cond.end
cond.end:
  %cond = phi i32 [ 0, %for.body ], [ %4, %cond.false ]
  %add3 = add i32 %3, %cond
  %arrayidx4 = getelementptr inbounds i32, ptr %a, i64 %2
  store i32 %add3, ptr %arrayidx4
  %inc = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; Half of the iterations would be left scalar.
; CHECK-LABEL: define i64 @middle_is_skipped(
; CHECK: store i32
; CHECK-NOT: store i32
define i64 @middle_is_skipped(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %1, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
1:
  %div = sdiv i64 %n, 2
  br label %for.body
for.body:
  %2 = phi i64 [ 0, %1 ], [ %inc, %cond.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %2
  %3 = load i32, ptr %arrayidx
  %cmp1 = icmp eq i64 %2, %div
  br i1 %cmp1, label %cond.end, label %cond.false
cond.false:
  %add = add nuw nsw i64 %2, 1
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %add
  %4 = load i32, ptr %arrayidx2
  br label %cond.end
cond.end:
  %cond = phi i32 [ 0, %for.body ], [ %4, %cond.false ]
  %add3 = add i32 %3, %cond
  %arrayidx4 = getelementptr inbounds i32, ptr %a, i64 %2
  store i32 %add3, ptr %arrayidx4
  %inc = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; All chunks but the last have three elements.
; CHECK-LABEL: define i64 @chunks(
; CHECK: getelementptr {{.*}}i64 3
; CHECK: @llvm.umin
define i64 @chunks(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp ne i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi ptr [ %a, %entry ], [ %incdec.ptr, %for.body ]
  %2 = phi ptr [ %b, %entry ], [ %add.ptr, %for.body ]
  %3 = phi i64 [ %n, %entry ], [ %sub1, %for.body ]
  %4 = call i64 @llvm.umin.i64(i64 %3, i64 3)
  %sub = add i64 %4, -1
  %arrayidx = getelementptr inbounds nuw i8, ptr %2, i64 %sub
  %5 = load i8, ptr %arrayidx
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %1, i64 1
  store i8 %5, ptr %1
  %sub1 = sub i64 %3, %4
  %add.ptr = getelementptr inbounds nuw i8, ptr %2, i64 %4
  %tobool = icmp ne i64 %3, %4
  br i1 %tobool, label %for.body, label %for.cond.cleanup
}

; The inner loop only skips.
; CHECK-LABEL: define i64 @filters(
; CHECK: {{^}}for.cond1:
; CHECK-NEXT: icmp eq ptr
define i64 @filters(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %add.ptr = getelementptr inbounds i32, ptr %b, i64 %n
  br label %for.cond
for.cond:
  %0 = phi i32 [ 0, %entry ], [ %add, %if.then2 ]
  %1 = phi ptr [ %b, %entry ], [ %incdec.ptr, %if.then2 ]
  br label %for.cond1
for.cond1:
  %2 = phi ptr [ %1, %for.cond ], [ %incdec.ptr, %if.end ]
  %cmp = icmp eq ptr %2, %add.ptr
  br i1 %cmp, label %if.then, label %if.end
if.then:
  %conv = zext i32 %0 to i64
  ret i64 %conv
if.end:
  %incdec.ptr = getelementptr inbounds nuw i8, ptr %2, i64 4
  %3 = load i32, ptr %2
  %and = and i32 %3, 1
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %if.then2, label %for.cond1
if.then2:
  %mul = mul i32 %0, 3
  %add = add i32 %mul, %3
  br label %for.cond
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

declare i64 @llvm.umin.i64(i64, i64)
declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
