; passes: jump-threading
; also: five
; Ranges wrap, and a signed bound is not an unsigned one. The false edge of an and does not make
; both operands false, and the false edge of an ordered comparison includes NaN.
; PRINTS: wraps(100) = 0
; PRINTS-NEXT: wraps(101) = 1
; PRINTS-NEXT: wraps(195) = 1
; PRINTS-NEXT: wraps(196) = 0
; PRINTS: unordered(1, nan) = 0
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.wraps = private constant [16 x i8] c"wraps(%d) = %d\0A\00"
@fmt.signs = private constant [16 x i8] c"signs(%d) = %d\0A\00"
@fmt.either = private constant [21 x i8] c"either(%d, %d) = %d\0A\00"
@fmt.unordered = private constant [24 x i8] c"unordered(%g, %g) = %d\0A\00"

@mark = global i32 0

define i32 @wraps(i8 %x) noinline {
entry:
  %c = icmp ugt i8 %x, 100
  br i1 %c, label %arm, label %join
arm:
  store i32 1, ptr @mark
  br label %join
join:
  %y = add i8 %x, 60
  %d = icmp ugt i8 %y, 160
  br i1 %d, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

define i32 @signs(i32 %x) noinline {
entry:
  %c = icmp slt i32 %x, 10
  br i1 %c, label %arm, label %join
arm:
  store i32 1, ptr @mark
  br label %join
join:
  %d = icmp ult i32 %x, 20
  br i1 %d, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

define i32 @either(i32 %x, i32 %y) noinline {
entry:
  %p = icmp sgt i32 %x, 0
  %q = icmp sgt i32 %y, 0
  %c = and i1 %p, %q
  br i1 %c, label %arm, label %join
arm:
  store i32 1, ptr @mark
  br label %join
join:
  %d = icmp slt i32 %x, 1
  br i1 %d, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

define i32 @unordered(double %x, double %y) noinline {
entry:
  %c = fcmp olt double %x, %y
  br i1 %c, label %arm, label %join
arm:
  store i32 1, ptr @mark
  br label %join
join:
  %d = fcmp oge double %x, %y
  br i1 %d, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 0
}

define i32 @main() noinline optnone {
  %r1 = call i32 @wraps(i8 100)
  call i32 (ptr, ...) @printf(ptr @fmt.wraps, i32 100, i32 %r1)
  %r2 = call i32 @wraps(i8 101)
  call i32 (ptr, ...) @printf(ptr @fmt.wraps, i32 101, i32 %r2)
  %r3 = call i32 @wraps(i8 -61)
  call i32 (ptr, ...) @printf(ptr @fmt.wraps, i32 195, i32 %r3)
  %r4 = call i32 @wraps(i8 -60)
  call i32 (ptr, ...) @printf(ptr @fmt.wraps, i32 196, i32 %r4)
  %r5 = call i32 @wraps(i8 -1)
  call i32 (ptr, ...) @printf(ptr @fmt.wraps, i32 255, i32 %r5)
  %r6 = call i32 @signs(i32 -2147483648)
  call i32 (ptr, ...) @printf(ptr @fmt.signs, i32 -2147483648, i32 %r6)
  %r7 = call i32 @signs(i32 -1)
  call i32 (ptr, ...) @printf(ptr @fmt.signs, i32 -1, i32 %r7)
  %r8 = call i32 @signs(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.signs, i32 0, i32 %r8)
  %r9 = call i32 @signs(i32 9)
  call i32 (ptr, ...) @printf(ptr @fmt.signs, i32 9, i32 %r9)
  %r10 = call i32 @signs(i32 19)
  call i32 (ptr, ...) @printf(ptr @fmt.signs, i32 19, i32 %r10)
  %r11 = call i32 @signs(i32 20)
  call i32 (ptr, ...) @printf(ptr @fmt.signs, i32 20, i32 %r11)
  %r12 = call i32 @either(i32 1, i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.either, i32 1, i32 1, i32 %r12)
  %r13 = call i32 @either(i32 1, i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.either, i32 1, i32 0, i32 %r13)
  %r14 = call i32 @either(i32 0, i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.either, i32 0, i32 1, i32 %r14)
  %r15 = call i32 @either(i32 0, i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.either, i32 0, i32 0, i32 %r15)
  %r16 = call i32 @unordered(double 0x3FF0000000000000, double 0x4000000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.unordered, double 0x3FF0000000000000, double 0x4000000000000000, i32 %r16)
  %r17 = call i32 @unordered(double 0x4000000000000000, double 0x3FF0000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.unordered, double 0x4000000000000000, double 0x3FF0000000000000, i32 %r17)
  %r18 = call i32 @unordered(double 0x7FF8000000000000, double 0x3FF0000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.unordered, double 0x7FF8000000000000, double 0x3FF0000000000000, i32 %r18)
  %r19 = call i32 @unordered(double 0x3FF0000000000000, double 0x7FF8000000000000)
  call i32 (ptr, ...) @printf(ptr @fmt.unordered, double 0x3FF0000000000000, double 0x7FF8000000000000, i32 %r19)
  ret i32 0
}

declare i32 @printf(ptr, ...)
