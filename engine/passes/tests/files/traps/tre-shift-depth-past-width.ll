; passes: tailcallelim
; also: five
; Repeated small shifts saturate at zero or at the sign; one shift by the summed amount does not.
; The sum may replace them only when it is clamped or proved smaller than the bit width.
; PRINTS: left(0) = 5
; PRINTS-NEXT: left(1) = 40
; PRINTS-NEXT: left(10) = 1073741824
; PRINTS-NEXT: left(11) = 0
; PRINTS: arithmetic(64) = -1
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.left = private constant [15 x i8] c"left(%d) = %d\0A\00"
@fmt.logical = private constant [18 x i8] c"logical(%d) = %d\0A\00"
@fmt.arithmetic = private constant [21 x i8] c"arithmetic(%d) = %d\0A\00"

define i32 @left(i32 %n) noinline {
entry:
  %z = icmp eq i32 %n, 0
  br i1 %z, label %base, label %rec
base:
  ret i32 5
rec:
  %m = sub i32 %n, 1
  %r = call i32 @left(i32 %m)
  %s = shl i32 %r, 3
  ret i32 %s
}

define i32 @logical(i32 %n) noinline {
entry:
  %z = icmp eq i32 %n, 0
  br i1 %z, label %base, label %rec
base:
  ret i32 -7
rec:
  %m = sub i32 %n, 1
  %r = call i32 @logical(i32 %m)
  %s = lshr i32 %r, 1
  ret i32 %s
}

define i32 @arithmetic(i32 %n) noinline {
entry:
  %z = icmp eq i32 %n, 0
  br i1 %z, label %base, label %rec
base:
  ret i32 -1000000
rec:
  %m = sub i32 %n, 1
  %r = call i32 @arithmetic(i32 %m)
  %s = ashr i32 %r, 4
  ret i32 %s
}

define i32 @main() noinline optnone {
  %r1 = call i32 @left(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.left, i32 0, i32 %r1)
  %r2 = call i32 @left(i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.left, i32 1, i32 %r2)
  %r3 = call i32 @left(i32 10)
  call i32 (ptr, ...) @printf(ptr @fmt.left, i32 10, i32 %r3)
  %r4 = call i32 @left(i32 11)
  call i32 (ptr, ...) @printf(ptr @fmt.left, i32 11, i32 %r4)
  %r5 = call i32 @left(i32 12)
  call i32 (ptr, ...) @printf(ptr @fmt.left, i32 12, i32 %r5)
  %r6 = call i32 @left(i32 256)
  call i32 (ptr, ...) @printf(ptr @fmt.left, i32 256, i32 %r6)
  %r7 = call i32 @logical(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.logical, i32 0, i32 %r7)
  %r8 = call i32 @logical(i32 31)
  call i32 (ptr, ...) @printf(ptr @fmt.logical, i32 31, i32 %r8)
  %r9 = call i32 @logical(i32 32)
  call i32 (ptr, ...) @printf(ptr @fmt.logical, i32 32, i32 %r9)
  %r10 = call i32 @logical(i32 33)
  call i32 (ptr, ...) @printf(ptr @fmt.logical, i32 33, i32 %r10)
  %r11 = call i32 @logical(i32 256)
  call i32 (ptr, ...) @printf(ptr @fmt.logical, i32 256, i32 %r11)
  %r12 = call i32 @arithmetic(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.arithmetic, i32 0, i32 %r12)
  %r13 = call i32 @arithmetic(i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.arithmetic, i32 1, i32 %r13)
  %r14 = call i32 @arithmetic(i32 7)
  call i32 (ptr, ...) @printf(ptr @fmt.arithmetic, i32 7, i32 %r14)
  %r15 = call i32 @arithmetic(i32 8)
  call i32 (ptr, ...) @printf(ptr @fmt.arithmetic, i32 8, i32 %r15)
  %r16 = call i32 @arithmetic(i32 9)
  call i32 (ptr, ...) @printf(ptr @fmt.arithmetic, i32 9, i32 %r16)
  %r17 = call i32 @arithmetic(i32 64)
  call i32 (ptr, ...) @printf(ptr @fmt.arithmetic, i32 64, i32 %r17)
  ret i32 0
}

declare i32 @printf(ptr, ...)
