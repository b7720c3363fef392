; passes: slp-vectorizer
; also: five
; Volatile and ordered atomic accesses keep their width and order even when the addresses are provably distinct.
; One page is mapped twice in a row, so each store is seen by the next load only if the order is kept.
; PRINTS: 1 1001 2001 3001 4001 36
; PRINTS-NEXT: 1 1001 2001 3001 4001 36
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.item = private constant [4 x i8] c" %d\00"
@fmt.line = private constant [2 x i8] c"\0A\00"

@name = private constant [5 x i8] c"page\00"

define void @with_volatile(ptr %p) noinline #0 {
  %s0 = getelementptr i32, ptr %p, i64 0
  %v0 = load volatile i32, ptr %s0, align 4
  %w0 = add i32 %v0, 1000
  %d0 = getelementptr i32, ptr %p, i64 1025
  store volatile i32 %w0, ptr %d0, align 4
  %s1 = getelementptr i32, ptr %p, i64 1
  %v1 = load volatile i32, ptr %s1, align 4
  %w1 = add i32 %v1, 1000
  %d1 = getelementptr i32, ptr %p, i64 1026
  store volatile i32 %w1, ptr %d1, align 4
  %s2 = getelementptr i32, ptr %p, i64 2
  %v2 = load volatile i32, ptr %s2, align 4
  %w2 = add i32 %v2, 1000
  %d2 = getelementptr i32, ptr %p, i64 1027
  store volatile i32 %w2, ptr %d2, align 4
  %s3 = getelementptr i32, ptr %p, i64 3
  %v3 = load volatile i32, ptr %s3, align 4
  %w3 = add i32 %v3, 1000
  %d3 = getelementptr i32, ptr %p, i64 1028
  store volatile i32 %w3, ptr %d3, align 4
  ret void
}

define void @with_atomic(ptr %p) noinline #0 {
  %s0 = getelementptr i32, ptr %p, i64 0
  %v0 = load atomic i32, ptr %s0 seq_cst, align 4
  %w0 = add i32 %v0, 1000
  %d0 = getelementptr i32, ptr %p, i64 1025
  store atomic i32 %w0, ptr %d0 seq_cst, align 4
  %s1 = getelementptr i32, ptr %p, i64 1
  %v1 = load atomic i32, ptr %s1 seq_cst, align 4
  %w1 = add i32 %v1, 1000
  %d1 = getelementptr i32, ptr %p, i64 1026
  store atomic i32 %w1, ptr %d1 seq_cst, align 4
  %s2 = getelementptr i32, ptr %p, i64 2
  %v2 = load atomic i32, ptr %s2 seq_cst, align 4
  %w2 = add i32 %v2, 1000
  %d2 = getelementptr i32, ptr %p, i64 1027
  store atomic i32 %w2, ptr %d2 seq_cst, align 4
  %s3 = getelementptr i32, ptr %p, i64 3
  %v3 = load atomic i32, ptr %s3 seq_cst, align 4
  %w3 = add i32 %v3, 1000
  %d3 = getelementptr i32, ptr %p, i64 1028
  store atomic i32 %w3, ptr %d3 seq_cst, align 4
  ret void
}

declare i32 @memfd_create(ptr, i32)
declare i32 @ftruncate(i32, i64)
declare ptr @mmap(ptr, i64, i32, i32, i32, i64)

define void @fill(ptr %p, i64 %n) noinline optnone {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %i1 = add i64 %i, 1
  %t = trunc i64 %i1 to i32
  %v = mul i32 %t, %t
  %q = getelementptr i32, ptr %p, i64 %i
  store i32 %v, ptr %q
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

define void @dump(ptr %p, i64 %n) noinline optnone {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %q = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %q
  call i32 (ptr, ...) @printf(ptr @fmt.item, i32 %v)
  %i1 = add i64 %i, 1
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %out
out:
  call i32 (ptr, ...) @printf(ptr @fmt.line)
  ret void
}

define i32 @main() noinline optnone {
  %fd = call i32 @memfd_create(ptr @name, i32 0)
  call i32 @ftruncate(i32 %fd, i64 8192)
  %p = call ptr @mmap(ptr null, i64 8192, i32 3, i32 1, i32 %fd, i64 0)
  %second = getelementptr i8, ptr %p, i64 4096
  call ptr @mmap(ptr %second, i64 4096, i32 3, i32 17, i32 %fd, i64 0)
  call void @fill(ptr %p, i64 6)
  call void @with_volatile(ptr %p)
  call void @dump(ptr %p, i64 6)
  call void @fill(ptr %p, i64 6)
  call void @with_atomic(ptr %p)
  call void @dump(ptr %p, i64 6)
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
