; passes: jump-threading
; also: five
; Several switch cases, and the default, can lead to one block. The fact known on arrival is the union
; over all those edges, and the block's phis keep one entry per edge.
; PRINTS: shared_cases(0) = 50
; PRINTS-NEXT: shared_cases(2) = 1
; PRINTS-NEXT: shared_cases(4) = 1
; PRINTS-NEXT: shared_cases(9) = 9
; PRINTS-NEXT: shared_default(6) = -1
; PRINTS-NEXT: shared_default(7) = 70
; PRINTS-NEXT: shared_default(8) = 70
; PRINTS-NEXT: shared_default(9) = -1
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.shared_cases = private constant [23 x i8] c"shared_cases(%d) = %d\0A\00"
@fmt.shared_default = private constant [25 x i8] c"shared_default(%d) = %d\0A\00"

define i32 @shared_cases(i32 %x) noinline {
entry:
  switch i32 %x, label %other [ i32 2, label %join
                                i32 4, label %join
                                i32 9, label %join ]
other:
  br label %join
join:
  %v = phi i32 [ %x, %entry ], [ %x, %entry ], [ %x, %entry ], [ 50, %other ]
  %small = icmp ult i32 %v, 5
  br i1 %small, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 %v
}

define i32 @shared_default(i32 %x) noinline {
entry:
  switch i32 %x, label %test [ i32 7, label %test
                               i32 8, label %eight ]
eight:
  br label %test
test:
  %w = phi i32 [ %x, %entry ], [ %x, %entry ], [ 7, %eight ]
  %is7 = icmp eq i32 %w, 7
  br i1 %is7, label %hit, label %miss
hit:
  ret i32 70
miss:
  ret i32 -1
}

define i32 @main() noinline optnone {
  %r1 = call i32 @shared_cases(i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.shared_cases, i32 0, i32 %r1)
  %r2 = call i32 @shared_cases(i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.shared_cases, i32 2, i32 %r2)
  %r3 = call i32 @shared_cases(i32 4)
  call i32 (ptr, ...) @printf(ptr @fmt.shared_cases, i32 4, i32 %r3)
  %r4 = call i32 @shared_cases(i32 9)
  call i32 (ptr, ...) @printf(ptr @fmt.shared_cases, i32 9, i32 %r4)
  %r5 = call i32 @shared_default(i32 6)
  call i32 (ptr, ...) @printf(ptr @fmt.shared_default, i32 6, i32 %r5)
  %r6 = call i32 @shared_default(i32 7)
  call i32 (ptr, ...) @printf(ptr @fmt.shared_default, i32 7, i32 %r6)
  %r7 = call i32 @shared_default(i32 8)
  call i32 (ptr, ...) @printf(ptr @fmt.shared_default, i32 8, i32 %r7)
  %r8 = call i32 @shared_default(i32 9)
  call i32 (ptr, ...) @printf(ptr @fmt.shared_default, i32 9, i32 %r8)
  ret i32 0
}

declare i32 @printf(ptr, ...)
