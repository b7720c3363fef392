; passes: sroa,early-cse,instcombine
; also: five
; Inlining keeps the copy that byval stands for. A callee that only reads its argument
; still needs it when it can change the original by another route.
; PRINTS: replace(6) = 5
; PRINTS-NEXT: replace(7) = 6
; PRINTS-NEXT: replace(7) = 7
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.replace = private constant [20 x i8] c"replace(%d) = %lld\0A\00"

@shared = global i64 5

define internal i64 @snapshot(ptr readonly byval(i64) align 8 %copy, i64 %new) {
  store i64 %new, ptr @shared
  %v = load i64, ptr %copy
  ret i64 %v
}

define i64 @replace(i64 %new) noinline {
  %r = call i64 @snapshot(ptr byval(i64) align 8 @shared, i64 %new)
  ret i64 %r
}

define i32 @main() noinline optnone {
  %r1 = call i64 @replace(i64 6)
  call i32 (ptr, ...) @printf(ptr @fmt.replace, i32 6, i64 %r1)
  %r2 = call i64 @replace(i64 7)
  call i32 (ptr, ...) @printf(ptr @fmt.replace, i32 7, i64 %r2)
  %r3 = call i64 @replace(i64 7)
  call i32 (ptr, ...) @printf(ptr @fmt.replace, i32 7, i64 %r3)
  ret i32 0
}

declare i32 @printf(ptr, ...)
