; passes: instcombine
; also: five
; Each function is one operand or one arm away from a real select-of-bools fold.
; All eight inputs are printed, so a loose match or a swapped arm shows.
; PRINTS: choose(0, 0, 0) = 0
; PRINTS-NEXT: choose(0, 0, 1) = 0
; PRINTS-NEXT: choose(0, 1, 0) = 0
; PRINTS-NEXT: choose(0, 1, 1) = 1
; PRINTS: absorbed(1, 1, 1) = 1
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.choose = private constant [25 x i8] c"choose(%d, %d, %d) = %d\0A\00"
@fmt.neither = private constant [26 x i8] c"neither(%d, %d, %d) = %d\0A\00"
@fmt.almost_xor = private constant [29 x i8] c"almost_xor(%d, %d, %d) = %d\0A\00"
@fmt.absorbed = private constant [27 x i8] c"absorbed(%d, %d, %d) = %d\0A\00"

define i1 @choose(i1 %a, i1 %b, i1 %c) noinline {
  %nc = xor i1 %c, true
  %l = select i1 %nc, i1 %a, i1 false
  %r = select i1 %b, i1 %c, i1 false
  %v = select i1 %l, i1 true, i1 %r
  ret i1 %v
}

define i1 @neither(i1 %a, i1 %b, i1 %c) noinline {
  %na = xor i1 %a, true
  %nb = xor i1 %b, true
  %v = select i1 %na, i1 %nb, i1 false
  ret i1 %v
}

define i1 @almost_xor(i1 %a, i1 %b, i1 %c) noinline {
  %both = select i1 %a, i1 %b, i1 false
  %nb = xor i1 %both, true
  %any = select i1 %a, i1 true, i1 %c
  %v = select i1 %nb, i1 %any, i1 false
  ret i1 %v
}

define i1 @absorbed(i1 %a, i1 %b, i1 %c) noinline {
  %na = xor i1 %a, true
  %t = or i1 %na, %c
  %v = select i1 %t, i1 %b, i1 %a
  ret i1 %v
}

define i32 @main() noinline optnone {
  %r1 = call i1 @choose(i1 false, i1 false, i1 false)
  %r1.w = zext i1 %r1 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.choose, i32 0, i32 0, i32 0, i32 %r1.w)
  %r2 = call i1 @choose(i1 false, i1 false, i1 true)
  %r2.w = zext i1 %r2 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.choose, i32 0, i32 0, i32 1, i32 %r2.w)
  %r3 = call i1 @choose(i1 false, i1 true, i1 false)
  %r3.w = zext i1 %r3 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.choose, i32 0, i32 1, i32 0, i32 %r3.w)
  %r4 = call i1 @choose(i1 false, i1 true, i1 true)
  %r4.w = zext i1 %r4 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.choose, i32 0, i32 1, i32 1, i32 %r4.w)
  %r5 = call i1 @choose(i1 true, i1 false, i1 false)
  %r5.w = zext i1 %r5 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.choose, i32 1, i32 0, i32 0, i32 %r5.w)
  %r6 = call i1 @choose(i1 true, i1 false, i1 true)
  %r6.w = zext i1 %r6 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.choose, i32 1, i32 0, i32 1, i32 %r6.w)
  %r7 = call i1 @choose(i1 true, i1 true, i1 false)
  %r7.w = zext i1 %r7 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.choose, i32 1, i32 1, i32 0, i32 %r7.w)
  %r8 = call i1 @choose(i1 true, i1 true, i1 true)
  %r8.w = zext i1 %r8 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.choose, i32 1, i32 1, i32 1, i32 %r8.w)
  %r9 = call i1 @neither(i1 false, i1 false, i1 false)
  %r9.w = zext i1 %r9 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.neither, i32 0, i32 0, i32 0, i32 %r9.w)
  %r10 = call i1 @neither(i1 false, i1 false, i1 true)
  %r10.w = zext i1 %r10 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.neither, i32 0, i32 0, i32 1, i32 %r10.w)
  %r11 = call i1 @neither(i1 false, i1 true, i1 false)
  %r11.w = zext i1 %r11 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.neither, i32 0, i32 1, i32 0, i32 %r11.w)
  %r12 = call i1 @neither(i1 false, i1 true, i1 true)
  %r12.w = zext i1 %r12 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.neither, i32 0, i32 1, i32 1, i32 %r12.w)
  %r13 = call i1 @neither(i1 true, i1 false, i1 false)
  %r13.w = zext i1 %r13 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.neither, i32 1, i32 0, i32 0, i32 %r13.w)
  %r14 = call i1 @neither(i1 true, i1 false, i1 true)
  %r14.w = zext i1 %r14 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.neither, i32 1, i32 0, i32 1, i32 %r14.w)
  %r15 = call i1 @neither(i1 true, i1 true, i1 false)
  %r15.w = zext i1 %r15 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.neither, i32 1, i32 1, i32 0, i32 %r15.w)
  %r16 = call i1 @neither(i1 true, i1 true, i1 true)
  %r16.w = zext i1 %r16 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.neither, i32 1, i32 1, i32 1, i32 %r16.w)
  %r17 = call i1 @almost_xor(i1 false, i1 false, i1 false)
  %r17.w = zext i1 %r17 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.almost_xor, i32 0, i32 0, i32 0, i32 %r17.w)
  %r18 = call i1 @almost_xor(i1 false, i1 false, i1 true)
  %r18.w = zext i1 %r18 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.almost_xor, i32 0, i32 0, i32 1, i32 %r18.w)
  %r19 = call i1 @almost_xor(i1 false, i1 true, i1 false)
  %r19.w = zext i1 %r19 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.almost_xor, i32 0, i32 1, i32 0, i32 %r19.w)
  %r20 = call i1 @almost_xor(i1 false, i1 true, i1 true)
  %r20.w = zext i1 %r20 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.almost_xor, i32 0, i32 1, i32 1, i32 %r20.w)
  %r21 = call i1 @almost_xor(i1 true, i1 false, i1 false)
  %r21.w = zext i1 %r21 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.almost_xor, i32 1, i32 0, i32 0, i32 %r21.w)
  %r22 = call i1 @almost_xor(i1 true, i1 false, i1 true)
  %r22.w = zext i1 %r22 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.almost_xor, i32 1, i32 0, i32 1, i32 %r22.w)
  %r23 = call i1 @almost_xor(i1 true, i1 true, i1 false)
  %r23.w = zext i1 %r23 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.almost_xor, i32 1, i32 1, i32 0, i32 %r23.w)
  %r24 = call i1 @almost_xor(i1 true, i1 true, i1 true)
  %r24.w = zext i1 %r24 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.almost_xor, i32 1, i32 1, i32 1, i32 %r24.w)
  %r25 = call i1 @absorbed(i1 false, i1 false, i1 false)
  %r25.w = zext i1 %r25 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.absorbed, i32 0, i32 0, i32 0, i32 %r25.w)
  %r26 = call i1 @absorbed(i1 false, i1 false, i1 true)
  %r26.w = zext i1 %r26 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.absorbed, i32 0, i32 0, i32 1, i32 %r26.w)
  %r27 = call i1 @absorbed(i1 false, i1 true, i1 false)
  %r27.w = zext i1 %r27 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.absorbed, i32 0, i32 1, i32 0, i32 %r27.w)
  %r28 = call i1 @absorbed(i1 false, i1 true, i1 true)
  %r28.w = zext i1 %r28 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.absorbed, i32 0, i32 1, i32 1, i32 %r28.w)
  %r29 = call i1 @absorbed(i1 true, i1 false, i1 false)
  %r29.w = zext i1 %r29 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.absorbed, i32 1, i32 0, i32 0, i32 %r29.w)
  %r30 = call i1 @absorbed(i1 true, i1 false, i1 true)
  %r30.w = zext i1 %r30 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.absorbed, i32 1, i32 0, i32 1, i32 %r30.w)
  %r31 = call i1 @absorbed(i1 true, i1 true, i1 false)
  %r31.w = zext i1 %r31 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.absorbed, i32 1, i32 1, i32 0, i32 %r31.w)
  %r32 = call i1 @absorbed(i1 true, i1 true, i1 true)
  %r32.w = zext i1 %r32 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.absorbed, i32 1, i32 1, i32 1, i32 %r32.w)
  ret i32 0
}

declare i32 @printf(ptr, ...)
