; passes: simplifycfg
; also: five
; A branch may become a select only if everything in the skipped arm is safe to run anyway.
; A load behind a null test is not.
; PRINTS: peek(_) = 42
; PRINTS-NEXT: peek(_) = -1
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.peek = private constant [14 x i8] c"peek(_) = %d\0A\00"

@cell = global i32 42

define i32 @peek(ptr %p) noinline {
entry:
  %null = icmp eq ptr %p, null
  br i1 %null, label %join, label %read
read:
  %v = load i32, ptr %p
  br label %join
join:
  %r = phi i32 [ -1, %entry ], [ %v, %read ]
  ret i32 %r
}

define i32 @main() noinline optnone {
  %r1 = call i32 @peek(ptr @cell)
  call i32 (ptr, ...) @printf(ptr @fmt.peek, i32 %r1)
  %r2 = call i32 @peek(ptr null)
  call i32 (ptr, ...) @printf(ptr @fmt.peek, i32 %r2)
  ret i32 0
}

declare i32 @printf(ptr, ...)
