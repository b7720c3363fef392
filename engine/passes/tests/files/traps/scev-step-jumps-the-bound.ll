; passes: indvars
; also: five
; Without a no-wrap flag a step larger than one can jump over the top of the type and land below
; the bound again. The less-than formula holds only when that is ruled out.
; PRINTS: laps(0, 0) = 0
; PRINTS-NEXT: laps(0, 100) = 15
; PRINTS-NEXT: laps(0, 252) = 36
; PRINTS-NEXT: laps(0, 253) = 73
; PRINTS-NEXT: laps(0, 255) = 73
; PRINTS-NEXT: laps(250, 254) = 147
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.laps = private constant [19 x i8] c"laps(%d, %d) = %d\0A\00"

define i32 @laps(i8 %from, i8 %to) noinline {
entry:
  %enter = icmp ult i8 %from, %to
  br i1 %enter, label %loop, label %out
loop:
  %i = phi i8 [ %from, %entry ], [ %i1, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %n1 = add i32 %n, 1
  %i1 = add i8 %i, 7
  %more = icmp ult i8 %i1, %to
  br i1 %more, label %loop, label %out
out:
  %r = phi i32 [ 0, %entry ], [ %n1, %loop ]
  ret i32 %r
}

define i32 @main() noinline optnone {
  %r1 = call i32 @laps(i8 0, i8 0)
  call i32 (ptr, ...) @printf(ptr @fmt.laps, i32 0, i32 0, i32 %r1)
  %r2 = call i32 @laps(i8 0, i8 100)
  call i32 (ptr, ...) @printf(ptr @fmt.laps, i32 0, i32 100, i32 %r2)
  %r3 = call i32 @laps(i8 0, i8 -4)
  call i32 (ptr, ...) @printf(ptr @fmt.laps, i32 0, i32 252, i32 %r3)
  %r4 = call i32 @laps(i8 0, i8 -3)
  call i32 (ptr, ...) @printf(ptr @fmt.laps, i32 0, i32 253, i32 %r4)
  %r5 = call i32 @laps(i8 0, i8 -1)
  call i32 (ptr, ...) @printf(ptr @fmt.laps, i32 0, i32 255, i32 %r5)
  %r6 = call i32 @laps(i8 -6, i8 -2)
  call i32 (ptr, ...) @printf(ptr @fmt.laps, i32 250, i32 254, i32 %r6)
  ret i32 0
}

declare i32 @printf(ptr, ...)
