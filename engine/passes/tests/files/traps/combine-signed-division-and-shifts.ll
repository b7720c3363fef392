; passes: instcombine
; also: five
; Signed division rounds toward zero where a shift rounds down, a multiply without nsw cannot be divided away,
; and two extended shift amounts must be added in the wide type.
; PRINTS: divide(-2147483648) = -268435456
; PRINTS-NEXT: divide(-9) = -1
; PRINTS-NEXT: divide(-1) = 0
; PRINTS-NEXT: divide(0) = 0
; PRINTS: two_flags(2147483647) = -4
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.divide = private constant [17 x i8] c"divide(%d) = %d\0A\00"
@fmt.remainder = private constant [20 x i8] c"remainder(%d) = %d\0A\00"
@fmt.round_trip = private constant [21 x i8] c"round_trip(%d) = %d\0A\00"
@fmt.two_flags = private constant [20 x i8] c"two_flags(%d) = %d\0A\00"

define i32 @divide(i32 %x) noinline {
  %v = sdiv i32 %x, 8
  ret i32 %v
}

define i32 @remainder(i32 %x) noinline {
  %v = srem i32 %x, 8
  ret i32 %v
}

define i32 @round_trip(i32 %x) noinline {
  %t = mul i32 %x, 6
  %v = sdiv i32 %t, 6
  ret i32 %v
}

define i32 @two_flags(i32 %x) noinline {
  %p = trunc i32 %x to i1
  %q = icmp ne i32 %x, 0
  %m = zext i1 %p to i32
  %n = zext i1 %q to i32
  %t = shl i32 %x, %m
  %v = shl i32 %t, %n
  ret i32 %v
}

define i32 @main() noinline optnone {
  %r1 = call i32 @divide(i32 -2147483648)
  call i32 (ptr, ...) @printf(ptr @fmt.divide, i32 -2147483648, i32 %r1)
  %r2 = call i32 @divide(i32 -9)
  call i32 (ptr, ...) @printf(ptr @fmt.divide, i32 -9, i32 %r2)
  %r3 = call i32 @divide(i32 -1)
  call i32 (ptr, ...) @printf(ptr @fmt.divide, i32 -1, i32 %r3)
  %r4 = call i32 @divide(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.divide, i32 0, i32 %r4)
  %r5 = call i32 @divide(i32 8)
  call i32 (ptr, ...) @printf(ptr @fmt.divide, i32 8, i32 %r5)
  %r6 = call i32 @divide(i32 2147483647)
  call i32 (ptr, ...) @printf(ptr @fmt.divide, i32 2147483647, i32 %r6)
  %r7 = call i32 @remainder(i32 -2147483648)
  call i32 (ptr, ...) @printf(ptr @fmt.remainder, i32 -2147483648, i32 %r7)
  %r8 = call i32 @remainder(i32 -9)
  call i32 (ptr, ...) @printf(ptr @fmt.remainder, i32 -9, i32 %r8)
  %r9 = call i32 @remainder(i32 -1)
  call i32 (ptr, ...) @printf(ptr @fmt.remainder, i32 -1, i32 %r9)
  %r10 = call i32 @remainder(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.remainder, i32 0, i32 %r10)
  %r11 = call i32 @remainder(i32 8)
  call i32 (ptr, ...) @printf(ptr @fmt.remainder, i32 8, i32 %r11)
  %r12 = call i32 @remainder(i32 2147483647)
  call i32 (ptr, ...) @printf(ptr @fmt.remainder, i32 2147483647, i32 %r12)
  %r13 = call i32 @round_trip(i32 -2147483648)
  call i32 (ptr, ...) @printf(ptr @fmt.round_trip, i32 -2147483648, i32 %r13)
  %r14 = call i32 @round_trip(i32 -9)
  call i32 (ptr, ...) @printf(ptr @fmt.round_trip, i32 -9, i32 %r14)
  %r15 = call i32 @round_trip(i32 -1)
  call i32 (ptr, ...) @printf(ptr @fmt.round_trip, i32 -1, i32 %r15)
  %r16 = call i32 @round_trip(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.round_trip, i32 0, i32 %r16)
  %r17 = call i32 @round_trip(i32 8)
  call i32 (ptr, ...) @printf(ptr @fmt.round_trip, i32 8, i32 %r17)
  %r18 = call i32 @round_trip(i32 2147483647)
  call i32 (ptr, ...) @printf(ptr @fmt.round_trip, i32 2147483647, i32 %r18)
  %r19 = call i32 @two_flags(i32 -2147483648)
  call i32 (ptr, ...) @printf(ptr @fmt.two_flags, i32 -2147483648, i32 %r19)
  %r20 = call i32 @two_flags(i32 -9)
  call i32 (ptr, ...) @printf(ptr @fmt.two_flags, i32 -9, i32 %r20)
  %r21 = call i32 @two_flags(i32 -1)
  call i32 (ptr, ...) @printf(ptr @fmt.two_flags, i32 -1, i32 %r21)
  %r22 = call i32 @two_flags(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.two_flags, i32 0, i32 %r22)
  %r23 = call i32 @two_flags(i32 8)
  call i32 (ptr, ...) @printf(ptr @fmt.two_flags, i32 8, i32 %r23)
  %r24 = call i32 @two_flags(i32 2147483647)
  call i32 (ptr, ...) @printf(ptr @fmt.two_flags, i32 2147483647, i32 %r24)
  ret i32 0
}

declare i32 @printf(ptr, ...)
