; passes: slp-vectorizer
; also: five
; Packing moves the later loads above the earlier stores. That is allowed only
; if the two pointers are known not to overlap; here they are called with every small offset.
; PRINTS: 1025 1036 1049 1064 25 36 49 64 81 100 121 144
; PRINTS-NEXT: 1 1025 1036 1049 1064 36 49 64 81 100 121 144
; PRINTS-NEXT: 1 4 1025 1036 1049 1064 49 64 81 100 121 144
; PRINTS-NEXT: 1 4 9 1025 1036 1049 1064 64 81 100 121 144
; PRINTS: 1 4 9 16 25 36 49 64 1025 1036 1049 1064
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.item = private constant [4 x i8] c" %d\00"
@fmt.line = private constant [2 x i8] c"\0A\00"

@buf = global [12 x i32] zeroinitializer

define void @bump(ptr %dst, ptr %src) noinline #0 {
  %s0 = getelementptr i32, ptr %src, i64 0
  %v0 = load i32, ptr %s0
  %w0 = add i32 %v0, 1000
  %d0 = getelementptr i32, ptr %dst, i64 0
  store i32 %w0, ptr %d0
  %s1 = getelementptr i32, ptr %src, i64 1
  %v1 = load i32, ptr %s1
  %w1 = add i32 %v1, 1000
  %d1 = getelementptr i32, ptr %dst, i64 1
  store i32 %w1, ptr %d1
  %s2 = getelementptr i32, ptr %src, i64 2
  %v2 = load i32, ptr %s2
  %w2 = add i32 %v2, 1000
  %d2 = getelementptr i32, ptr %dst, i64 2
  store i32 %w2, ptr %d2
  %s3 = getelementptr i32, ptr %src, i64 3
  %v3 = load i32, ptr %s3
  %w3 = add i32 %v3, 1000
  %d3 = getelementptr i32, ptr %dst, i64 3
  store i32 %w3, ptr %d3
  ret void
}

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
  call void @fill(ptr @buf, i64 12)
  call void @bump(ptr getelementptr (i32, ptr @buf, i64 0), ptr getelementptr (i32, ptr @buf, i64 4))
  call void @dump(ptr @buf, i64 12)
  call void @fill(ptr @buf, i64 12)
  call void @bump(ptr getelementptr (i32, ptr @buf, i64 1), ptr getelementptr (i32, ptr @buf, i64 4))
  call void @dump(ptr @buf, i64 12)
  call void @fill(ptr @buf, i64 12)
  call void @bump(ptr getelementptr (i32, ptr @buf, i64 2), ptr getelementptr (i32, ptr @buf, i64 4))
  call void @dump(ptr @buf, i64 12)
  call void @fill(ptr @buf, i64 12)
  call void @bump(ptr getelementptr (i32, ptr @buf, i64 3), ptr getelementptr (i32, ptr @buf, i64 4))
  call void @dump(ptr @buf, i64 12)
  call void @fill(ptr @buf, i64 12)
  call void @bump(ptr getelementptr (i32, ptr @buf, i64 4), ptr getelementptr (i32, ptr @buf, i64 4))
  call void @dump(ptr @buf, i64 12)
  call void @fill(ptr @buf, i64 12)
  call void @bump(ptr getelementptr (i32, ptr @buf, i64 5), ptr getelementptr (i32, ptr @buf, i64 4))
  call void @dump(ptr @buf, i64 12)
  call void @fill(ptr @buf, i64 12)
  call void @bump(ptr getelementptr (i32, ptr @buf, i64 6), ptr getelementptr (i32, ptr @buf, i64 4))
  call void @dump(ptr @buf, i64 12)
  call void @fill(ptr @buf, i64 12)
  call void @bump(ptr getelementptr (i32, ptr @buf, i64 7), ptr getelementptr (i32, ptr @buf, i64 4))
  call void @dump(ptr @buf, i64 12)
  call void @fill(ptr @buf, i64 12)
  call void @bump(ptr getelementptr (i32, ptr @buf, i64 8), ptr getelementptr (i32, ptr @buf, i64 4))
  call void @dump(ptr @buf, i64 12)
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
