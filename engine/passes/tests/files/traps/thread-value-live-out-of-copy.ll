; passes: jump-threading
; also: five
; A value defined in a copied block has two definitions afterwards. Every later use, including
; the loop phi and the use after the loop, needs a phi that merges the original and the copy.
; PRINTS: mix(1, 2) = 2
; PRINTS-NEXT: mix(2, 2) = 6
; PRINTS-NEXT: mix(2, 7) = 21
; PRINTS-NEXT: mix(5, 7) = 3087
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.mix = private constant [18 x i8] c"mix(%d, %d) = %d\0A\00"

@seen = global i32 0

define i32 @mix(i32 %n, i32 %k) noinline {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %i1, %latch ]
  %acc = phi i32 [ 1, %entry ], [ %v, %latch ]
  %odd = trunc i32 %i to i1
  br i1 %odd, label %known, label %join
known:
  store i32 %i, ptr @seen
  br label %join
join:
  %f = phi i32 [ 3, %known ], [ %k, %head ]
  %v = mul i32 %acc, %f
  %small = icmp ult i32 %f, 5
  br i1 %small, label %latch, label %note
note:
  store i32 %v, ptr @seen
  br label %latch
latch:
  %i1 = add i32 %i, 1
  %more = icmp ult i32 %i1, %n
  br i1 %more, label %head, label %out
out:
  ret i32 %v
}

define i32 @main() noinline optnone {
  %r1 = call i32 @mix(i32 1, i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.mix, i32 1, i32 2, i32 %r1)
  %r2 = call i32 @mix(i32 2, i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.mix, i32 2, i32 2, i32 %r2)
  %r3 = call i32 @mix(i32 2, i32 7)
  call i32 (ptr, ...) @printf(ptr @fmt.mix, i32 2, i32 7, i32 %r3)
  %r4 = call i32 @mix(i32 5, i32 7)
  call i32 (ptr, ...) @printf(ptr @fmt.mix, i32 5, i32 7, i32 %r4)
  ret i32 0
}

declare i32 @printf(ptr, ...)
