; passes: instcombine
; also: five
; One comparison decides another only under the same signedness, for the truth value actually known,
; and without moving a constant across an addition that can wrap.
; PRINTS: mixed_signs(0, -128) = 1
; PRINTS-NEXT: mixed_signs(0, -1) = 1
; PRINTS-NEXT: mixed_signs(0, 4) = 0
; PRINTS-NEXT: mixed_signs(0, 20) = 0
; PRINTS: wrapping_sum(1, 127) = 1
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.mixed_signs = private constant [26 x i8] c"mixed_signs(%d, %d) = %d\0A\00"
@fmt.wrong_polarity = private constant [29 x i8] c"wrong_polarity(%d, %d) = %d\0A\00"
@fmt.wrapping_sum = private constant [27 x i8] c"wrapping_sum(%d, %d) = %d\0A\00"

define i1 @mixed_signs(i1 %a, i8 %x) noinline {
  %c = icmp slt i8 %x, 5
  %b = icmp ugt i8 %x, 20
  %t = select i1 %a, i1 true, i1 %b
  %v = select i1 %c, i1 %t, i1 false
  ret i1 %v
}

define i1 @wrong_polarity(i1 %a, i8 %x) noinline {
  %c = icmp ugt i8 %x, 100
  %b = icmp ugt i8 %x, 20
  %t = select i1 %a, i1 %b, i1 false
  %v = select i1 %c, i1 true, i1 %t
  ret i1 %v
}

define i1 @wrapping_sum(i1 %a, i8 %x) noinline {
  %y = add i8 %x, 10
  %c = icmp slt i8 %y, 30
  %v = select i1 %a, i1 %c, i1 false
  ret i1 %v
}

define i32 @main() noinline optnone {
  %r1 = call i1 @mixed_signs(i1 false, i8 -128)
  %r1.w = zext i1 %r1 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 0, i32 -128, i32 %r1.w)
  %r2 = call i1 @mixed_signs(i1 false, i8 -1)
  %r2.w = zext i1 %r2 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 0, i32 -1, i32 %r2.w)
  %r3 = call i1 @mixed_signs(i1 false, i8 4)
  %r3.w = zext i1 %r3 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 0, i32 4, i32 %r3.w)
  %r4 = call i1 @mixed_signs(i1 false, i8 20)
  %r4.w = zext i1 %r4 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 0, i32 20, i32 %r4.w)
  %r5 = call i1 @mixed_signs(i1 false, i8 21)
  %r5.w = zext i1 %r5 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 0, i32 21, i32 %r5.w)
  %r6 = call i1 @mixed_signs(i1 false, i8 127)
  %r6.w = zext i1 %r6 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 0, i32 127, i32 %r6.w)
  %r7 = call i1 @mixed_signs(i1 true, i8 -128)
  %r7.w = zext i1 %r7 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 1, i32 -128, i32 %r7.w)
  %r8 = call i1 @mixed_signs(i1 true, i8 -1)
  %r8.w = zext i1 %r8 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 1, i32 -1, i32 %r8.w)
  %r9 = call i1 @mixed_signs(i1 true, i8 4)
  %r9.w = zext i1 %r9 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 1, i32 4, i32 %r9.w)
  %r10 = call i1 @mixed_signs(i1 true, i8 20)
  %r10.w = zext i1 %r10 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 1, i32 20, i32 %r10.w)
  %r11 = call i1 @mixed_signs(i1 true, i8 21)
  %r11.w = zext i1 %r11 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 1, i32 21, i32 %r11.w)
  %r12 = call i1 @mixed_signs(i1 true, i8 127)
  %r12.w = zext i1 %r12 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.mixed_signs, i32 1, i32 127, i32 %r12.w)
  %r13 = call i1 @wrong_polarity(i1 false, i8 -128)
  %r13.w = zext i1 %r13 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 0, i32 -128, i32 %r13.w)
  %r14 = call i1 @wrong_polarity(i1 false, i8 -1)
  %r14.w = zext i1 %r14 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 0, i32 -1, i32 %r14.w)
  %r15 = call i1 @wrong_polarity(i1 false, i8 4)
  %r15.w = zext i1 %r15 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 0, i32 4, i32 %r15.w)
  %r16 = call i1 @wrong_polarity(i1 false, i8 20)
  %r16.w = zext i1 %r16 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 0, i32 20, i32 %r16.w)
  %r17 = call i1 @wrong_polarity(i1 false, i8 21)
  %r17.w = zext i1 %r17 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 0, i32 21, i32 %r17.w)
  %r18 = call i1 @wrong_polarity(i1 false, i8 127)
  %r18.w = zext i1 %r18 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 0, i32 127, i32 %r18.w)
  %r19 = call i1 @wrong_polarity(i1 true, i8 -128)
  %r19.w = zext i1 %r19 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 1, i32 -128, i32 %r19.w)
  %r20 = call i1 @wrong_polarity(i1 true, i8 -1)
  %r20.w = zext i1 %r20 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 1, i32 -1, i32 %r20.w)
  %r21 = call i1 @wrong_polarity(i1 true, i8 4)
  %r21.w = zext i1 %r21 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 1, i32 4, i32 %r21.w)
  %r22 = call i1 @wrong_polarity(i1 true, i8 20)
  %r22.w = zext i1 %r22 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 1, i32 20, i32 %r22.w)
  %r23 = call i1 @wrong_polarity(i1 true, i8 21)
  %r23.w = zext i1 %r23 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 1, i32 21, i32 %r23.w)
  %r24 = call i1 @wrong_polarity(i1 true, i8 127)
  %r24.w = zext i1 %r24 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrong_polarity, i32 1, i32 127, i32 %r24.w)
  %r25 = call i1 @wrapping_sum(i1 false, i8 -128)
  %r25.w = zext i1 %r25 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 0, i32 -128, i32 %r25.w)
  %r26 = call i1 @wrapping_sum(i1 false, i8 -1)
  %r26.w = zext i1 %r26 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 0, i32 -1, i32 %r26.w)
  %r27 = call i1 @wrapping_sum(i1 false, i8 4)
  %r27.w = zext i1 %r27 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 0, i32 4, i32 %r27.w)
  %r28 = call i1 @wrapping_sum(i1 false, i8 20)
  %r28.w = zext i1 %r28 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 0, i32 20, i32 %r28.w)
  %r29 = call i1 @wrapping_sum(i1 false, i8 21)
  %r29.w = zext i1 %r29 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 0, i32 21, i32 %r29.w)
  %r30 = call i1 @wrapping_sum(i1 false, i8 127)
  %r30.w = zext i1 %r30 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 0, i32 127, i32 %r30.w)
  %r31 = call i1 @wrapping_sum(i1 true, i8 -128)
  %r31.w = zext i1 %r31 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 1, i32 -128, i32 %r31.w)
  %r32 = call i1 @wrapping_sum(i1 true, i8 -1)
  %r32.w = zext i1 %r32 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 1, i32 -1, i32 %r32.w)
  %r33 = call i1 @wrapping_sum(i1 true, i8 4)
  %r33.w = zext i1 %r33 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 1, i32 4, i32 %r33.w)
  %r34 = call i1 @wrapping_sum(i1 true, i8 20)
  %r34.w = zext i1 %r34 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 1, i32 20, i32 %r34.w)
  %r35 = call i1 @wrapping_sum(i1 true, i8 21)
  %r35.w = zext i1 %r35 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 1, i32 21, i32 %r35.w)
  %r36 = call i1 @wrapping_sum(i1 true, i8 127)
  %r36.w = zext i1 %r36 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.wrapping_sum, i32 1, i32 127, i32 %r36.w)
  ret i32 0
}

declare i32 @printf(ptr, ...)
