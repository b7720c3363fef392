; passes: tailcallelim
; also: five
; Every return that is not the shifted call counts as a base case, including one that computes on another
; recursive call and one that ignores its recursive call, even if that call was already turned into a jump.
; PRINTS: computes(0) = 6
; PRINTS-NEXT: computes(2) = 96
; PRINTS-NEXT: computes(3) = 117
; PRINTS-NEXT: computes(4) = 468
; PRINTS: ignores(6) = 3200
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.computes = private constant [19 x i8] c"computes(%d) = %d\0A\00"
@fmt.ignores = private constant [18 x i8] c"ignores(%d) = %d\0A\00"

define i32 @computes(i32 %n) noinline {
entry:
  %m = sub i32 %n, 1
  switch i32 %n, label %rec [ i32 0, label %base
                              i32 3, label %side ]
base:
  ret i32 6
side:
  %t = call i32 @computes(i32 %m)
  %u = xor i32 %t, 21
  ret i32 %u
rec:
  %r = call i32 @computes(i32 %m)
  %s = shl i32 %r, 2
  ret i32 %s
}

define i32 @ignores(i32 %n) noinline {
entry:
  %m = sub i32 %n, 1
  switch i32 %n, label %rec [ i32 0, label %base
                              i32 3, label %side ]
base:
  ret i32 6
side:
  %t = call i32 @ignores(i32 %m)
  ret i32 50
rec:
  %r = call i32 @ignores(i32 %m)
  %s = shl i32 %r, 2
  ret i32 %s
}

define i32 @main() noinline optnone {
  %r1 = call i32 @computes(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.computes, i32 0, i32 %r1)
  %r2 = call i32 @computes(i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.computes, i32 2, i32 %r2)
  %r3 = call i32 @computes(i32 3)
  call i32 (ptr, ...) @printf(ptr @fmt.computes, i32 3, i32 %r3)
  %r4 = call i32 @computes(i32 4)
  call i32 (ptr, ...) @printf(ptr @fmt.computes, i32 4, i32 %r4)
  %r5 = call i32 @computes(i32 6)
  call i32 (ptr, ...) @printf(ptr @fmt.computes, i32 6, i32 %r5)
  %r6 = call i32 @ignores(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.ignores, i32 0, i32 %r6)
  %r7 = call i32 @ignores(i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.ignores, i32 2, i32 %r7)
  %r8 = call i32 @ignores(i32 3)
  call i32 (ptr, ...) @printf(ptr @fmt.ignores, i32 3, i32 %r8)
  %r9 = call i32 @ignores(i32 4)
  call i32 (ptr, ...) @printf(ptr @fmt.ignores, i32 4, i32 %r9)
  %r10 = call i32 @ignores(i32 6)
  call i32 (ptr, ...) @printf(ptr @fmt.ignores, i32 6, i32 %r10)
  ret i32 0
}

declare i32 @printf(ptr, ...)
