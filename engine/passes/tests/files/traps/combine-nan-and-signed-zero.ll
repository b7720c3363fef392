; passes: instcombine
; also: five
; Floats that compare equal can differ in the sign of zero, and every ordered comparison is false for NaN.
; Without nsz or nnan the integer identities for select, not, or and add do not carry over.
; PRINTS: equal_pick(0, -0) = 0
; PRINTS-NEXT: equal_pick(-0, 0) = -0
; PRINTS-NEXT: equal_pick(1, 2) = 2
; PRINTS-NEXT: equal_pick(nan, 1) = 1
; PRINTS: plus_zero(nan, 1) = nan
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.equal_pick = private constant [28 x i8] c"equal_pick(%g, %g) = %.17g\0A\00"
@fmt.inverted = private constant [26 x i8] c"inverted(%g, %g) = %.17g\0A\00"
@fmt.either_side = private constant [29 x i8] c"either_side(%g, %g) = %.17g\0A\00"
@fmt.plus_zero = private constant [27 x i8] c"plus_zero(%g, %g) = %.17g\0A\00"

define double @equal_pick(double %x, double %y) noinline {
  %c = fcmp oeq double %x, %y
  %v = select i1 %c, double %x, double %y
  ret double %v
}

define double @inverted(double %x, double %y) noinline {
  %c = fcmp olt double %x, %y
  %n = xor i1 %c, true
  %v = select i1 %n, double 1.0, double 2.0
  ret double %v
}

define double @either_side(double %x, double %y) noinline {
  %l = fcmp olt double %x, %y
  %g = fcmp ogt double %x, %y
  %c = select i1 %l, i1 true, i1 %g
  %v = uitofp i1 %c to double
  ret double %v
}

define double @plus_zero(double %x, double %y) noinline {
  %v = fadd double %x, 0.0
  ret double %v
}

define i32 @main() noinline optnone {
  %r1 = call double @equal_pick(double 0x0000000000000000, double 0x8000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.equal_pick, double 0x0000000000000000, double 0x8000000000000000, double %r1)
  %r2 = call double @equal_pick(double 0x8000000000000000, double 0x0000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.equal_pick, double 0x8000000000000000, double 0x0000000000000000, double %r2)
  %r3 = call double @equal_pick(double 0x3FF0000000000000, double 0x4000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.equal_pick, double 0x3FF0000000000000, double 0x4000000000000000, double %r3)
  %r4 = call double @equal_pick(double 0x7FF8000000000000, double 0x3FF0000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.equal_pick, double 0x7FF8000000000000, double 0x3FF0000000000000, double %r4)
  %r5 = call double @inverted(double 0x0000000000000000, double 0x8000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.inverted, double 0x0000000000000000, double 0x8000000000000000, double %r5)
  %r6 = call double @inverted(double 0x8000000000000000, double 0x0000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.inverted, double 0x8000000000000000, double 0x0000000000000000, double %r6)
  %r7 = call double @inverted(double 0x3FF0000000000000, double 0x4000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.inverted, double 0x3FF0000000000000, double 0x4000000000000000, double %r7)
  %r8 = call double @inverted(double 0x7FF8000000000000, double 0x3FF0000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.inverted, double 0x7FF8000000000000, double 0x3FF0000000000000, double %r8)
  %r9 = call double @either_side(double 0x0000000000000000, double 0x8000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.either_side, double 0x0000000000000000, double 0x8000000000000000, double %r9)
  %r10 = call double @either_side(double 0x8000000000000000, double 0x0000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.either_side, double 0x8000000000000000, double 0x0000000000000000, double %r10)
  %r11 = call double @either_side(double 0x3FF0000000000000, double 0x4000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.either_side, double 0x3FF0000000000000, double 0x4000000000000000, double %r11)
  %r12 = call double @either_side(double 0x7FF8000000000000, double 0x3FF0000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.either_side, double 0x7FF8000000000000, double 0x3FF0000000000000, double %r12)
  %r13 = call double @plus_zero(double 0x0000000000000000, double 0x8000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.plus_zero, double 0x0000000000000000, double 0x8000000000000000, double %r13)
  %r14 = call double @plus_zero(double 0x8000000000000000, double 0x0000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.plus_zero, double 0x8000000000000000, double 0x0000000000000000, double %r14)
  %r15 = call double @plus_zero(double 0x3FF0000000000000, double 0x4000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.plus_zero, double 0x3FF0000000000000, double 0x4000000000000000, double %r15)
  %r16 = call double @plus_zero(double 0x7FF8000000000000, double 0x3FF0000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.plus_zero, double 0x7FF8000000000000, double 0x3FF0000000000000, double %r16)
  ret i32 0
}

declare i32 @printf(ptr, ...)
