; passes: indvars
; also: five
; Rounding up as (distance + step - 1) / step overflows when the distance is near the size of the type,
; even though the induction variable itself never wraps.
; PRINTS: up(0, 0) = 0
; PRINTS-NEXT: up(0, 100) = 2
; PRINTS-NEXT: up(-128, 78) = 5
; PRINTS-NEXT: up(-128, 79) = 5
; PRINTS-NEXT: up(-128, 122) = 5
; PRINTS-NEXT: up(-125, 125) = 5
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.up = private constant [17 x i8] c"up(%d, %d) = %d\0A\00"

define i32 @up(i8 %from, i8 %to) noinline {
entry:
  %enter = icmp slt i8 %from, %to
  br i1 %enter, label %loop, label %out
loop:
  %i = phi i8 [ %from, %entry ], [ %i1, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %n1 = add i32 %n, 1
  %i1 = add nsw i8 %i, 50
  %more = icmp slt i8 %i1, %to
  br i1 %more, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %n1, %loop ]
  ret i32 %r
}

define i32 @main() noinline optnone {
  %r1 = call i32 @up(i8 0, i8 0)
  call i32 (ptr, ...) @printf(ptr @fmt.up, i32 0, i32 0, i32 %r1)
  %r2 = call i32 @up(i8 0, i8 100)
  call i32 (ptr, ...) @printf(ptr @fmt.up, i32 0, i32 100, i32 %r2)
  %r3 = call i32 @up(i8 -128, i8 78)
  call i32 (ptr, ...) @printf(ptr @fmt.up, i32 -128, i32 78, i32 %r3)
  %r4 = call i32 @up(i8 -128, i8 79)
  call i32 (ptr, ...) @printf(ptr @fmt.up, i32 -128, i32 79, i32 %r4)
  %r5 = call i32 @up(i8 -128, i8 122)
  call i32 (ptr, ...) @printf(ptr @fmt.up, i32 -128, i32 122, i32 %r5)
  %r6 = call i32 @up(i8 -125, i8 125)
  call i32 (ptr, ...) @printf(ptr @fmt.up, i32 -125, i32 125, i32 %r6)
  ret i32 0
}

declare i32 @printf(ptr, ...)
