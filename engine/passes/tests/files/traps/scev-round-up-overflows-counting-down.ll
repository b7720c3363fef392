; passes: indvars
; also: five
; For a loop that counts down, (start - end + step - 1) / step overflows when the distance is near the size
; of the type, although the induction variable itself stays in range.
; PRINTS: down(-100) = 0
; PRINTS-NEXT: down(0) = 2
; PRINTS-NEXT: down(60) = 3
; PRINTS-NEXT: down(80) = 3
; PRINTS: down_tested_last(127) = 5
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.down = private constant [15 x i8] c"down(%d) = %d\0A\00"
@fmt.down_tested_last = private constant [27 x i8] c"down_tested_last(%d) = %d\0A\00"

define i32 @down(i8 %from) noinline {
entry:
  br label %loop
loop:
  %i = phi i8 [ %from, %entry ], [ %i1, %body ]
  %n = phi i32 [ 0, %entry ], [ %n1, %body ]
  %more = icmp sgt i8 %i, -100
  br i1 %more, label %body, label %out
body:
  %n1 = add i32 %n, 1
  %i1 = add nsw i8 %i, -60
  br label %loop
out:
  ret i32 %n
}

define i32 @down_tested_last(i8 %from) noinline {
entry:
  br label %loop
loop:
  %i = phi i8 [ %from, %entry ], [ %i1, %loop ]
  %n = phi i32 [ 0, %entry ], [ %n1, %loop ]
  %n1 = add i32 %n, 1
  %i1 = add nsw i8 %i, -60
  %more = icmp sgt i8 %i, -100
  br i1 %more, label %loop, label %out
out:
  ret i32 %n1
}

define i32 @main() noinline optnone {
  %r1 = call i32 @down(i8 -100)
  call i32 (ptr, ...) @printf(ptr @fmt.down, i32 -100, i32 %r1)
  %r2 = call i32 @down(i8 0)
  call i32 (ptr, ...) @printf(ptr @fmt.down, i32 0, i32 %r2)
  %r3 = call i32 @down(i8 60)
  call i32 (ptr, ...) @printf(ptr @fmt.down, i32 60, i32 %r3)
  %r4 = call i32 @down(i8 80)
  call i32 (ptr, ...) @printf(ptr @fmt.down, i32 80, i32 %r4)
  %r5 = call i32 @down(i8 120)
  call i32 (ptr, ...) @printf(ptr @fmt.down, i32 120, i32 %r5)
  %r6 = call i32 @down(i8 127)
  call i32 (ptr, ...) @printf(ptr @fmt.down, i32 127, i32 %r6)
  %r7 = call i32 @down_tested_last(i8 -100)
  call i32 (ptr, ...) @printf(ptr @fmt.down_tested_last, i32 -100, i32 %r7)
  %r8 = call i32 @down_tested_last(i8 0)
  call i32 (ptr, ...) @printf(ptr @fmt.down_tested_last, i32 0, i32 %r8)
  %r9 = call i32 @down_tested_last(i8 60)
  call i32 (ptr, ...) @printf(ptr @fmt.down_tested_last, i32 60, i32 %r9)
  %r10 = call i32 @down_tested_last(i8 80)
  call i32 (ptr, ...) @printf(ptr @fmt.down_tested_last, i32 80, i32 %r10)
  %r11 = call i32 @down_tested_last(i8 120)
  call i32 (ptr, ...) @printf(ptr @fmt.down_tested_last, i32 120, i32 %r11)
  %r12 = call i32 @down_tested_last(i8 127)
  call i32 (ptr, ...) @printf(ptr @fmt.down_tested_last, i32 127, i32 %r12)
  ret i32 0
}

declare i32 @printf(ptr, ...)
