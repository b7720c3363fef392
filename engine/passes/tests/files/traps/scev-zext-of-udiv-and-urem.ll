; passes: indvars
; also: five
; zext passes through udiv and urem to their two operands and stops there: a wrapping sum below stays narrow.
; a - (a / b) * c is a remainder only when c is b, and the signed operations do not qualify at all.
; PRINTS: quotient_of_sum(10, 20, 2) = 20
; PRINTS-NEXT: quotient_of_sum(200, 100, 2) = 28
; PRINTS-NEXT: quotient_of_sum(255, 1, 1) = 0
; PRINTS-NEXT: remainder_of_product(7, 9, 2) = 6
; PRINTS: signed_remainder(23, -7, 1) = 2
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.quotient_of_sum = private constant [36 x i8] c"quotient_of_sum(%d, %d, %d) = %lld\0A\00"
@fmt.remainder_of_product = private constant [41 x i8] c"remainder_of_product(%d, %d, %d) = %lld\0A\00"
@fmt.lookalike = private constant [30 x i8] c"lookalike(%d, %d, %d) = %lld\0A\00"
@fmt.signed_remainder = private constant [37 x i8] c"signed_remainder(%d, %d, %d) = %lld\0A\00"

define i64 @quotient_of_sum(i8 %a, i8 %b, i32 %count) noinline {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %k1, %loop ]
  %s = phi i64 [ 0, %entry ], [ %s1, %loop ]
  %t = add i8 %a, %b
  %e = udiv i8 %t, 3
  %w = zext i8 %e to i64
  %s1 = add i64 %s, %w
  %k1 = add i32 %k, 1
  %more = icmp ne i32 %k1, %count
  br i1 %more, label %loop, label %out
out:
  ret i64 %s1
}

define i64 @remainder_of_product(i8 %a, i8 %b, i32 %count) noinline {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %k1, %loop ]
  %s = phi i64 [ 0, %entry ], [ %s1, %loop ]
  %t = mul i8 %a, %b
  %e = urem i8 %t, 10
  %w = zext i8 %e to i64
  %s1 = add i64 %s, %w
  %k1 = add i32 %k, 1
  %more = icmp ne i32 %k1, %count
  br i1 %more, label %loop, label %out
out:
  ret i64 %s1
}

define i64 @lookalike(i8 %a, i8 %b, i32 %count) noinline {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %k1, %loop ]
  %s = phi i64 [ 0, %entry ], [ %s1, %loop ]
  %q = udiv i8 %a, 6
  %t = mul i8 %q, 7
  %e = sub i8 %a, %t
  %w = zext i8 %e to i64
  %s1 = add i64 %s, %w
  %k1 = add i32 %k, 1
  %more = icmp ne i32 %k1, %count
  br i1 %more, label %loop, label %out
out:
  ret i64 %s1
}

define i64 @signed_remainder(i8 %a, i8 %b, i32 %count) noinline {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %k1, %loop ]
  %s = phi i64 [ 0, %entry ], [ %s1, %loop ]
  %e = srem i8 %a, %b
  %w = zext i8 %e to i64
  %s1 = add i64 %s, %w
  %k1 = add i32 %k, 1
  %more = icmp ne i32 %k1, %count
  br i1 %more, label %loop, label %out
out:
  ret i64 %s1
}

define i32 @main() noinline optnone {
  %r1 = call i64 @quotient_of_sum(i8 10, i8 20, i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.quotient_of_sum, i32 10, i32 20, i32 2, i64 %r1)
  %r2 = call i64 @quotient_of_sum(i8 -56, i8 100, i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.quotient_of_sum, i32 200, i32 100, i32 2, i64 %r2)
  %r3 = call i64 @quotient_of_sum(i8 -1, i8 1, i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.quotient_of_sum, i32 255, i32 1, i32 1, i64 %r3)
  %r4 = call i64 @remainder_of_product(i8 7, i8 9, i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.remainder_of_product, i32 7, i32 9, i32 2, i64 %r4)
  %r5 = call i64 @remainder_of_product(i8 16, i8 16, i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.remainder_of_product, i32 16, i32 16, i32 1, i64 %r5)
  %r6 = call i64 @remainder_of_product(i8 -56, i8 3, i32 5)
  call i32 (ptr, ...) @printf(ptr @fmt.remainder_of_product, i32 200, i32 3, i32 5, i64 %r6)
  %r7 = call i64 @lookalike(i8 5, i8 0, i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.lookalike, i32 5, i32 0, i32 1, i64 %r7)
  %r8 = call i64 @lookalike(i8 12, i8 0, i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.lookalike, i32 12, i32 0, i32 1, i64 %r8)
  %r9 = call i64 @lookalike(i8 -1, i8 0, i32 3)
  call i32 (ptr, ...) @printf(ptr @fmt.lookalike, i32 255, i32 0, i32 3, i64 %r9)
  %r10 = call i64 @signed_remainder(i8 23, i8 7, i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.signed_remainder, i32 23, i32 7, i32 1, i64 %r10)
  %r11 = call i64 @signed_remainder(i8 -23, i8 7, i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.signed_remainder, i32 -23, i32 7, i32 2, i64 %r11)
  %r12 = call i64 @signed_remainder(i8 23, i8 -7, i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.signed_remainder, i32 23, i32 -7, i32 1, i64 %r12)
  ret i32 0
}

declare i32 @printf(ptr, ...)
