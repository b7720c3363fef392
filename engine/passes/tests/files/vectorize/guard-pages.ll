; passes: loop-vectorize<width=4>
; The conditional load lies between two certain ones, but on a page of its own that cannot be read.
; CHECK-LABEL: @total(
; CHECK: <4 x i32>

target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @mmap(ptr, i64, i32, i32, i32, i64)
declare i32 @mprotect(ptr, i64, i32)

define i32 @total(ptr %slots, i64 %count) noinline "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %latch]
  %sum = phi i32 [0, %entry], [%new, %latch]
  %slot = getelementptr inbounds [16384 x i8], ptr %slots, i64 %i
  %used = load i32, ptr %slot
  %is_used = icmp ne i32 %used, 0
  br i1 %is_used, label %read, label %latch
read:
  %far = getelementptr inbounds i8, ptr %slot, i64 8192
  %value = load i32, ptr %far
  br label %latch
latch:
  %term = phi i32 [%value, %read], [0, %loop]
  %new = add i32 %sum, %term
  %next = add nuw nsw i64 %i, 1
  %is_done = icmp eq i64 %next, %count
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %new
}

define i32 @main() {
  %slots = call ptr @mmap(ptr null, i64 1638400, i32 3, i32 34, i32 -1, i64 0)
  %guard = getelementptr i8, ptr %slots, i64 8192
  call i32 @mprotect(ptr %guard, i64 4096, i32 0)
  %sum = call i32 @total(ptr %slots, i64 100)
  ret i32 %sum
}
