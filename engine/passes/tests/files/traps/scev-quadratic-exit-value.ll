; passes: indvars
; also: five
; The sum 0 + 1 + ... + (n-1) is n(n-1)/2, but the product needs one more bit than the result.
; Halving after it has wrapped loses the top bit.
; PRINTS: triangle(1) = 0
; PRINTS-NEXT: triangle(2) = 1
; PRINTS-NEXT: triangle(10) = 45
; PRINTS-NEXT: triangle(65536) = 2147450880
; PRINTS-NEXT: triangle(65537) = -2147450880
; PRINTS-NEXT: triangle(92683) = 55607
; PRINTS-NEXT: triangle(200000) = -1474936480
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.triangle = private constant [19 x i8] c"triangle(%d) = %d\0A\00"

define i32 @triangle(i32 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %loop ]
  %s = phi i32 [ 0, %entry ], [ %s1, %loop ]
  %s1 = add i32 %s, %i
  %i1 = add i32 %i, 1
  %more = icmp ne i32 %i1, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %s1
}

define i32 @main() noinline optnone {
  %r1 = call i32 @triangle(i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.triangle, i32 1, i32 %r1)
  %r2 = call i32 @triangle(i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.triangle, i32 2, i32 %r2)
  %r3 = call i32 @triangle(i32 10)
  call i32 (ptr, ...) @printf(ptr @fmt.triangle, i32 10, i32 %r3)
  %r4 = call i32 @triangle(i32 65536)
  call i32 (ptr, ...) @printf(ptr @fmt.triangle, i32 65536, i32 %r4)
  %r5 = call i32 @triangle(i32 65537)
  call i32 (ptr, ...) @printf(ptr @fmt.triangle, i32 65537, i32 %r5)
  %r6 = call i32 @triangle(i32 92683)
  call i32 (ptr, ...) @printf(ptr @fmt.triangle, i32 92683, i32 %r6)
  %r7 = call i32 @triangle(i32 200000)
  call i32 (ptr, ...) @printf(ptr @fmt.triangle, i32 200000, i32 %r7)
  ret i32 0
}

declare i32 @printf(ptr, ...)
