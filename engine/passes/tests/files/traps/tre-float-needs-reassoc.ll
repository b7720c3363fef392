; passes: tailcallelim
; also: five
; Without the reassoc flag a floating-point sum keeps the order of the recursion: innermost term first.
; A base case of -0.0 must also come back with its sign.
; PRINTS: total(0) = -0
; PRINTS-NEXT: total(1) = 100000000
; PRINTS-NEXT: total(2) = 0
; PRINTS-NEXT: total(3) = 1
; PRINTS-NEXT: total(4) = 3
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.total = private constant [18 x i8] c"total(%d) = %.9g\0A\00"

@terms = constant [4 x float] [float 1.0e8, float -1.0e8, float 1.0, float 2.0]

define float @total(i32 %n) noinline {
entry:
  %z = icmp eq i32 %n, 0
  br i1 %z, label %base, label %rec
base:
  ret float -0.0
rec:
  %m = sub i32 %n, 1
  %r = call float @total(i32 %m)
  %p = getelementptr [4 x float], ptr @terms, i32 0, i32 %m
  %x = load float, ptr %p
  %s = fadd float %r, %x
  ret float %s
}

define i32 @main() noinline optnone {
  %r1 = call float @total(i32 0)
  %r1.w = fpext float %r1 to double
  call i32 (ptr, ...) @printf(ptr @fmt.total, i32 0, double %r1.w)
  %r2 = call float @total(i32 1)
  %r2.w = fpext float %r2 to double
  call i32 (ptr, ...) @printf(ptr @fmt.total, i32 1, double %r2.w)
  %r3 = call float @total(i32 2)
  %r3.w = fpext float %r3 to double
  call i32 (ptr, ...) @printf(ptr @fmt.total, i32 2, double %r3.w)
  %r4 = call float @total(i32 3)
  %r4.w = fpext float %r4 to double
  call i32 (ptr, ...) @printf(ptr @fmt.total, i32 3, double %r4.w)
  %r5 = call float @total(i32 4)
  %r5.w = fpext float %r5 to double
  call i32 (ptr, ...) @printf(ptr @fmt.total, i32 4, double %r5.w)
  ret i32 0
}

declare i32 @printf(ptr, ...)
