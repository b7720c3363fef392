; passes: loop-vectorize
; also: five
; A loop that reads every second element does not touch the gap after its last one.
; A wide load with a shuffle does, so the final iterations must be masked or left scalar.
; PRINTS: evens(_, 4) = 4169784
; PRINTS-NEXT: evens(_, 8) = 8274480
; PRINTS-NEXT: evens(_, 32) = 31564480
; PRINTS-NEXT: evens(_, 64) = 59192704
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.evens = private constant [19 x i8] c"evens(_, %d) = %d\0A\00"

define i32 @evens(ptr %p, i64 %n) noinline #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %s = phi i32 [ 0, %entry ], [ %s1, %loop ]
  %k = shl nuw nsw i64 %i, 1
  %q = getelementptr inbounds i32, ptr %p, i64 %k
  %x = load i32, ptr %q
  %s1 = add i32 %s, %x
  %i1 = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %s1
}

declare i32 @llvm.vector.reduce.add.v4i32(<4 x i32>)

; Returns the last %bytes bytes of a filled page; the page after it cannot be accessed.
define ptr @before_guard(i64 %bytes) noinline optnone {
  %base = call ptr @mmap(ptr null, i64 8192, i32 3, i32 34, i32 -1, i64 0)
  call void @fill(ptr %base, i64 1024)
  %end = getelementptr i8, ptr %base, i64 4096
  call i32 @mprotect(ptr %end, i64 4096, i32 0)
  %back = sub i64 0, %bytes
  %p = getelementptr i8, ptr %end, i64 %back
  ret ptr %p
}

declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare i32 @mprotect(ptr, i64, i32)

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

define i32 @main() noinline optnone {
  %p4 = call ptr @before_guard(i64 28)
  %r1 = call i32 @evens(ptr %p4, i64 4)
  call i32 (ptr, ...) @printf(ptr @fmt.evens, i32 4, i32 %r1)
  %p8 = call ptr @before_guard(i64 60)
  %r2 = call i32 @evens(ptr %p8, i64 8)
  call i32 (ptr, ...) @printf(ptr @fmt.evens, i32 8, i32 %r2)
  %p32 = call ptr @before_guard(i64 252)
  %r3 = call i32 @evens(ptr %p32, i64 32)
  call i32 (ptr, ...) @printf(ptr @fmt.evens, i32 32, i32 %r3)
  %p64 = call ptr @before_guard(i64 508)
  %r4 = call i32 @evens(ptr %p64, i64 64)
  call i32 (ptr, ...) @printf(ptr @fmt.evens, i32 64, i32 %r4)
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
