; passes: tailcallelim
; also: five
; An instruction between the recursive call and the return may move above the call only if
; the call cannot change its result. This load reads a counter that the deeper levels increase.
; PRINTS: weigh(0) = 0
; PRINTS-NEXT: weigh(1) = 1
; PRINTS-NEXT: weigh(2) = 6
; PRINTS-NEXT: weigh(6) = 54
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.weigh = private constant [16 x i8] c"weigh(%d) = %d\0A\00"

@calls = global i32 0

define i32 @weigh(i32 %n) noinline {
entry:
  %z = icmp eq i32 %n, 0
  br i1 %z, label %base, label %rec
base:
  ret i32 0
rec:
  %m = sub i32 %n, 1
  %old = load i32, ptr @calls
  %new = add i32 %old, 1
  store i32 %new, ptr @calls
  %r = call i32 @weigh(i32 %m)
  %w = load i32, ptr @calls
  %s = add i32 %r, %w
  ret i32 %s
}

define i32 @main() noinline optnone {
  %r1 = call i32 @weigh(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.weigh, i32 0, i32 %r1)
  %r2 = call i32 @weigh(i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.weigh, i32 1, i32 %r2)
  %r3 = call i32 @weigh(i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.weigh, i32 2, i32 %r3)
  %r4 = call i32 @weigh(i32 6)
  call i32 (ptr, ...) @printf(ptr @fmt.weigh, i32 6, i32 %r4)
  ret i32 0
}

declare i32 @printf(ptr, ...)
