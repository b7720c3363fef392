; passes: tailcallelim
; also: five
; A byval argument is a fresh copy made at the call. When the call becomes a jump, all copies must be
; read before any of them is written, or arguments that trade places overwrite each other.
; PRINTS: trade(0, _, _) = 308
; PRINTS-NEXT: trade(1, _, _) = 803
; PRINTS-NEXT: trade(2, _, _) = 308
; PRINTS-NEXT: trade(5, _, _) = 803
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.trade = private constant [24 x i8] c"trade(%d, _, _) = %lld\0A\00"

@first = global i64 3
@second = global i64 8

define i64 @trade(i32 %n, ptr byval(i64) align 8 %a, ptr byval(i64) align 8 %b) noinline {
entry:
  %z = icmp eq i32 %n, 0
  br i1 %z, label %base, label %rec
base:
  %x = load i64, ptr %a
  %y = load i64, ptr %b
  %h = mul i64 %x, 100
  %v = add i64 %h, %y
  ret i64 %v
rec:
  %m = sub i32 %n, 1
  %r = call i64 @trade(i32 %m, ptr byval(i64) align 8 %b, ptr byval(i64) align 8 %a)
  ret i64 %r
}

define i32 @main() noinline optnone {
  %r1 = call i64 @trade(i32 0, ptr byval(i64) align 8 @first, ptr byval(i64) align 8 @second)
  call i32 (ptr, ...) @printf(ptr @fmt.trade, i32 0, i64 %r1)
  %r2 = call i64 @trade(i32 1, ptr byval(i64) align 8 @first, ptr byval(i64) align 8 @second)
  call i32 (ptr, ...) @printf(ptr @fmt.trade, i32 1, i64 %r2)
  %r3 = call i64 @trade(i32 2, ptr byval(i64) align 8 @first, ptr byval(i64) align 8 @second)
  call i32 (ptr, ...) @printf(ptr @fmt.trade, i32 2, i64 %r3)
  %r4 = call i64 @trade(i32 5, ptr byval(i64) align 8 @first, ptr byval(i64) align 8 @second)
  call i32 (ptr, ...) @printf(ptr @fmt.trade, i32 5, i64 %r4)
  ret i32 0
}

declare i32 @printf(ptr, ...)
