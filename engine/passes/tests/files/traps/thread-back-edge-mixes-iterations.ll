; passes: jump-threading
; also: five
; Across a back edge one SSA name stands for two values: last iteration's and this one's.
; A path solver must forget what it knew about a name when the path passes its definition again.
; PRINTS: until_wrap(0, 0) = 0
; PRINTS-NEXT: until_wrap(250, 10) = 0
; PRINTS-NEXT: until_wrap(0, 100) = 2
; PRINTS-NEXT: until_wrap(0, 1) = 255
; PRINTS: until_still(1000) = 11
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.until_wrap = private constant [25 x i8] c"until_wrap(%d, %d) = %d\0A\00"
@fmt.until_still = private constant [22 x i8] c"until_still(%d) = %d\0A\00"

define i32 @until_wrap(i8 %start, i8 %step) noinline {
entry:
  br label %head
head:
  %cur = phi i8 [ %start, %entry ], [ %next, %latch ]
  %n = phi i32 [ 0, %entry ], [ %n1, %latch ]
  %next = add i8 %cur, %step
  %grew = icmp ugt i8 %next, %cur
  br i1 %grew, label %latch, label %out
latch:
  %n1 = add i32 %n, 1
  br label %head
out:
  ret i32 %n
}

define i32 @until_still(i32 %first) noinline {
start:
  br label %test
test:
  %now = phi i32 [ %first, %start ], [ %half, %body ]
  %before = phi i32 [ -1, %start ], [ %now, %body ]
  %k = phi i32 [ 0, %start ], [ %k1, %body ]
  %same = icmp eq i32 %now, %before
  br i1 %same, label %done, label %body
body:
  %half = lshr i32 %now, 1
  %k1 = add i32 %k, 1
  br label %test
done:
  ret i32 %k
}

define i32 @main() noinline optnone {
  %r1 = call i32 @until_wrap(i8 0, i8 0)
  call i32 (ptr, ...) @printf(ptr @fmt.until_wrap, i32 0, i32 0, i32 %r1)
  %r2 = call i32 @until_wrap(i8 -6, i8 10)
  call i32 (ptr, ...) @printf(ptr @fmt.until_wrap, i32 250, i32 10, i32 %r2)
  %r3 = call i32 @until_wrap(i8 0, i8 100)
  call i32 (ptr, ...) @printf(ptr @fmt.until_wrap, i32 0, i32 100, i32 %r3)
  %r4 = call i32 @until_wrap(i8 0, i8 1)
  call i32 (ptr, ...) @printf(ptr @fmt.until_wrap, i32 0, i32 1, i32 %r4)
  %r5 = call i32 @until_wrap(i8 7, i8 50)
  call i32 (ptr, ...) @printf(ptr @fmt.until_wrap, i32 7, i32 50, i32 %r5)
  %r6 = call i32 @until_still(i32 -1)
  call i32 (ptr, ...) @printf(ptr @fmt.until_still, i32 -1, i32 %r6)
  %r7 = call i32 @until_still(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.until_still, i32 0, i32 %r7)
  %r8 = call i32 @until_still(i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.until_still, i32 1, i32 %r8)
  %r9 = call i32 @until_still(i32 1000)
  call i32 (ptr, ...) @printf(ptr @fmt.until_still, i32 1000, i32 %r9)
  ret i32 0
}

declare i32 @printf(ptr, ...)
