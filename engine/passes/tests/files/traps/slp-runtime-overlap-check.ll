; passes: loop-vectorize
; also: five
; The run-time overlap check of a vector loop is in bytes and must cover a whole vector step,
; interleaving included. The distances below sit on both sides of 4, 8, 16 and 32 elements.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.item = private constant [4 x i8] c" %d\00"
@fmt.line = private constant [2 x i8] c"\0A\00"

@buf = global [100 x i32] zeroinitializer

define void @carry(ptr %dst, ptr %src, i64 %n) noinline #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %s = getelementptr i32, ptr %src, i64 %i
  %v = load i32, ptr %s
  %w = add i32 %v, 1000
  %d = getelementptr i32, ptr %dst, i64 %i
  store i32 %w, ptr %d
  %i1 = add i64 %i, 1
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

define void @fill(ptr %p, i64 %n) noinline optnone {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %i1 = add i64 %i, 1
  %t = trunc i64 %i1 to i32
  %v = mul i32 %t, %t
  %q = getelementptr i32, ptr %p, i64 %i
  store i32 %v, ptr %q
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

define void @dump(ptr %p, i64 %n) noinline optnone {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %q = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %q
  call i32 (ptr, ...) @printf(ptr @fmt.item, i32 %v)
  %i1 = add i64 %i, 1
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %out
out:
  call i32 (ptr, ...) @printf(ptr @fmt.line)
  ret void
}

define i32 @main() noinline optnone {
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 0), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 1), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 2), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 4), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 5), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 8), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 9), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 16), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 17), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 32), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 33), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
