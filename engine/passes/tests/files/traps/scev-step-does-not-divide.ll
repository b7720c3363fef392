; passes: indvars
; also: five
; With a less-than test the count is the distance divided by the step, rounded up. With a not-equal test
; an odd step may lap the whole type first, so the count comes from the modular inverse, not a division.
; PRINTS: below(0, 0) = 0
; PRINTS-NEXT: below(5, 0) = 0
; PRINTS-NEXT: below(0, 1) = 1
; PRINTS-NEXT: below(0, 6) = 1
; PRINTS: until_equal(200, 5) = 191
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.below = private constant [20 x i8] c"below(%d, %d) = %d\0A\00"
@fmt.until_equal = private constant [26 x i8] c"until_equal(%d, %d) = %d\0A\00"

define i32 @below(i32 %from, i32 %to) noinline {
entry:
  %enter = icmp slt i32 %from, %to
  br i1 %enter, label %loop, label %out
loop:
  %i = phi i32 [ %from, %entry ], [ %i1, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %n1 = add i32 %n, 1
  %i1 = add nsw i32 %i, 7
  %more = icmp slt i32 %i1, %to
  br i1 %more, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %n1, %loop ]
  ret i32 %r
}

define i32 @until_equal(i8 %from, i8 %to) noinline {
entry:
  %enter = icmp ne i8 %from, %to
  br i1 %enter, label %loop, label %out
loop:
  %i = phi i8 [ %from, %entry ], [ %i1, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %n1 = add i32 %n, 1
  %i1 = add i8 %i, 3
  %more = icmp ne i8 %i1, %to
  br i1 %more, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %n1, %loop ]
  ret i32 %r
}

define i32 @main() noinline optnone {
  %r1 = call i32 @below(i32 0, i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.below, i32 0, i32 0, i32 %r1)
  %r2 = call i32 @below(i32 5, i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.below, i32 5, i32 0, i32 %r2)
  %r3 = call i32 @below(i32 0, i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.below, i32 0, i32 1, i32 %r3)
  %r4 = call i32 @below(i32 0, i32 6)
  call i32 (ptr, ...) @printf(ptr @fmt.below, i32 0, i32 6, i32 %r4)
  %r5 = call i32 @below(i32 0, i32 7)
  call i32 (ptr, ...) @printf(ptr @fmt.below, i32 0, i32 7, i32 %r5)
  %r6 = call i32 @below(i32 0, i32 8)
  call i32 (ptr, ...) @printf(ptr @fmt.below, i32 0, i32 8, i32 %r6)
  %r7 = call i32 @below(i32 -10, i32 11)
  call i32 (ptr, ...) @printf(ptr @fmt.below, i32 -10, i32 11, i32 %r7)
  %r8 = call i32 @below(i32 -10, i32 12)
  call i32 (ptr, ...) @printf(ptr @fmt.below, i32 -10, i32 12, i32 %r8)
  %r9 = call i32 @until_equal(i8 0, i8 0)
  call i32 (ptr, ...) @printf(ptr @fmt.until_equal, i32 0, i32 0, i32 %r9)
  %r10 = call i32 @until_equal(i8 0, i8 9)
  call i32 (ptr, ...) @printf(ptr @fmt.until_equal, i32 0, i32 9, i32 %r10)
  %r11 = call i32 @until_equal(i8 0, i8 10)
  call i32 (ptr, ...) @printf(ptr @fmt.until_equal, i32 0, i32 10, i32 %r11)
  %r12 = call i32 @until_equal(i8 0, i8 1)
  call i32 (ptr, ...) @printf(ptr @fmt.until_equal, i32 0, i32 1, i32 %r12)
  %r13 = call i32 @until_equal(i8 -56, i8 5)
  call i32 (ptr, ...) @printf(ptr @fmt.until_equal, i32 200, i32 5, i32 %r13)
  ret i32 0
}

declare i32 @printf(ptr, ...)
