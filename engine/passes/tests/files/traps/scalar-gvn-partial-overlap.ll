; passes: sroa,early-cse,instcombine
; also: five
; Accesses with different start addresses still alias when their bytes overlap. A load that lies inside
; an earlier store takes the bytes at its own offset, counted from the little end.
; PRINTS: patched(_, 0, 0) = 0
; PRINTS-NEXT: patched(_, 287454020, 85) = 290796356
; PRINTS-NEXT: inside(_, 287454020) = 51
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.patched = private constant [25 x i8] c"patched(_, %d, %d) = %d\0A\00"
@fmt.inside = private constant [20 x i8] c"inside(_, %d) = %d\0A\00"

@cell = global [16 x i8] zeroinitializer, align 8

define i32 @patched(ptr %p, i32 %x, i8 %y) noinline {
  store i32 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 2
  store i8 %y, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}

define i8 @inside(ptr %p, i32 %x) noinline {
  store i32 %x, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %b = load i8, ptr %q
  ret i8 %b
}

define i32 @main() noinline optnone {
  %r1 = call i32 @patched(ptr @cell, i32 0, i8 0)
  call i32 (ptr, ...) @printf(ptr @fmt.patched, i32 0, i32 0, i32 %r1)
  %r2 = call i32 @patched(ptr @cell, i32 287454020, i8 85)
  call i32 (ptr, ...) @printf(ptr @fmt.patched, i32 287454020, i32 85, i32 %r2)
  %r3 = call i8 @inside(ptr @cell, i32 287454020)
  %r3.w = zext i8 %r3 to i32
  call i32 (ptr, ...) @printf(ptr @fmt.inside, i32 287454020, i32 %r3.w)
  ret i32 0
}

declare i32 @printf(ptr, ...)
