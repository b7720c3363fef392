; passes: jump-threading
; also: five
; What holds on the entry edge of a loop holds for a copy of the header on that edge, not for the header itself.
; The unreachable blocks at the end hold a value defined by itself; a backward walk must not spin on them.
; PRINTS: every_fourth(0) = 100
; PRINTS-NEXT: every_fourth(1) = 100
; PRINTS-NEXT: every_fourth(2) = 101
; PRINTS-NEXT: every_fourth(4) = 103
; PRINTS-NEXT: every_fourth(5) = 203
; PRINTS-NEXT: every_fourth(9) = 306
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.every_fourth = private constant [23 x i8] c"every_fourth(%d) = %d\0A\00"

define i32 @every_fourth(i32 %n) noinline {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %i1, %latch ], [ %self, %dead ]
  %s = phi i32 [ 0, %entry ], [ %s1, %latch ], [ 0, %dead ]
  %low = and i32 %i, 3
  %hit = icmp eq i32 %low, 0
  br i1 %hit, label %big, label %latch
big:
  br label %latch
latch:
  %w = phi i32 [ 100, %big ], [ 1, %head ]
  %s1 = add i32 %s, %w
  %i1 = add i32 %i, 1
  %more = icmp ult i32 %i1, %n
  br i1 %more, label %head, label %out
out:
  ret i32 %s1
dead:
  %self = add i32 %self, 4
  %stay = icmp ne i32 %self, 0
  br i1 %stay, label %dead, label %head
}

define i32 @main() noinline optnone {
  %r1 = call i32 @every_fourth(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.every_fourth, i32 0, i32 %r1)
  %r2 = call i32 @every_fourth(i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.every_fourth, i32 1, i32 %r2)
  %r3 = call i32 @every_fourth(i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.every_fourth, i32 2, i32 %r3)
  %r4 = call i32 @every_fourth(i32 4)
  call i32 (ptr, ...) @printf(ptr @fmt.every_fourth, i32 4, i32 %r4)
  %r5 = call i32 @every_fourth(i32 5)
  call i32 (ptr, ...) @printf(ptr @fmt.every_fourth, i32 5, i32 %r5)
  %r6 = call i32 @every_fourth(i32 9)
  call i32 (ptr, ...) @printf(ptr @fmt.every_fourth, i32 9, i32 %r6)
  ret i32 0
}

declare i32 @printf(ptr, ...)
