; passes: tailcallelim
; also: five
; An accumulator reverses the order in which the levels are combined, so it needs one associative operator.
; Neither n - f(n-1) nor a multiply followed by an add qualifies as it stands.
; PRINTS: alternating(0) = 100
; PRINTS-NEXT: alternating(1) = -99
; PRINTS-NEXT: alternating(2) = 101
; PRINTS-NEXT: alternating(3) = -98
; PRINTS: horner(5) = 422
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.alternating = private constant [22 x i8] c"alternating(%d) = %d\0A\00"
@fmt.horner = private constant [17 x i8] c"horner(%d) = %d\0A\00"

define i32 @alternating(i32 %n) noinline {
entry:
  %z = icmp eq i32 %n, 0
  br i1 %z, label %base, label %rec
base:
  ret i32 100
rec:
  %m = sub i32 %n, 1
  %r = call i32 @alternating(i32 %m)
  %s = sub i32 %n, %r
  ret i32 %s
}

define i32 @horner(i32 %n) noinline {
entry:
  %z = icmp eq i32 %n, 0
  br i1 %z, label %base, label %rec
base:
  ret i32 1
rec:
  %m = sub i32 %n, 1
  %r = call i32 @horner(i32 %m)
  %t = mul i32 %r, 3
  %s = add i32 %t, %n
  ret i32 %s
}

define i32 @main() noinline optnone {
  %r1 = call i32 @alternating(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.alternating, i32 0, i32 %r1)
  %r2 = call i32 @alternating(i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.alternating, i32 1, i32 %r2)
  %r3 = call i32 @alternating(i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.alternating, i32 2, i32 %r3)
  %r4 = call i32 @alternating(i32 3)
  call i32 (ptr, ...) @printf(ptr @fmt.alternating, i32 3, i32 %r4)
  %r5 = call i32 @alternating(i32 4)
  call i32 (ptr, ...) @printf(ptr @fmt.alternating, i32 4, i32 %r5)
  %r6 = call i32 @alternating(i32 9)
  call i32 (ptr, ...) @printf(ptr @fmt.alternating, i32 9, i32 %r6)
  %r7 = call i32 @horner(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.horner, i32 0, i32 %r7)
  %r8 = call i32 @horner(i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.horner, i32 1, i32 %r8)
  %r9 = call i32 @horner(i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.horner, i32 2, i32 %r9)
  %r10 = call i32 @horner(i32 5)
  call i32 (ptr, ...) @printf(ptr @fmt.horner, i32 5, i32 %r10)
  ret i32 0
}

declare i32 @printf(ptr, ...)
