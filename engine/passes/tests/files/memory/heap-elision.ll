; passes: inferattrs,heap-elision
; also: default<O2>
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@cases = constant [8 x ptr] [
  ptr @small, ptr @large, ptr @escapes, ptr @volatile,
  ptr @outlives_its_round, ptr @cleared, ptr @partly_cleared,
  ptr null
]
@kept = global ptr null
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare ptr @realloc(ptr, i64)
declare void @free(ptr)

; CHECK-LABEL: @only_written(
; CHECK-NOT: call
; CHECK: ret i1 false
define i1 @only_written(i64 %size) {
  %p = call ptr @malloc(i64 %size)
  %failed = icmp eq ptr %p, null
  store i8 1, ptr %p
  %q = call ptr @realloc(ptr %p, i64 900)
  store i8 2, ptr %q
  call void @free(ptr %q)
  ret i1 %failed
}

; CHECK-LABEL: @small(
; CHECK: alloca [16 x i8], align 16
; CHECK-NEXT: call void @llvm.memset
; CHECK-NOT: call
; CHECK: ret
define i32 @small(i32 %x, i32 %y) {
  %p = call ptr @calloc(i64 4, i64 4)
  store i32 %x, ptr %p
  %i = and i32 %y, 3
  %at = getelementptr i32, ptr %p, i32 %i
  %r = load i32, ptr %at
  call void @free(ptr %p)
  ret i32 %r
}

; CHECK-LABEL: @large(
; CHECK: @malloc
define i32 @large(i32 %x, i32 %y) {
  %p = call ptr @malloc(i64 4000)
  store i32 %x, ptr %p
  %r = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %r
}

; CHECK-LABEL: @escapes(
; CHECK: @malloc
define i32 @escapes(i32 %x, i32 %y) {
  %p = call ptr @malloc(i64 4)
  store ptr %p, ptr @kept
  store i32 %x, ptr %p
  
  ret i32 0
}

; CHECK-LABEL: @volatile(
; CHECK: @malloc
define i32 @volatile(i32 %x, i32 %y) {
  %p = call ptr @malloc(i64 4)
  store volatile i32 %x, ptr %p
  call void @free(ptr %p)
  ret i32 0
}

; CHECK-LABEL: @outlives_its_round(
; CHECK: @malloc
define i32 @outlives_its_round(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %last = phi ptr [ @kept, %entry ], [ %p, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = call ptr @malloc(i64 4)
  store i32 %i, ptr %p
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %done
done:
  %r = load i32, ptr %last
  ret i32 %r
}

; CHECK-LABEL: @cleared(
; CHECK: @calloc(i64 1, i64 %size)
; CHECK-NOT: memset
; CHECK: ret
define i32 @cleared(i32 %x, i32 %y) {
  %low = and i32 %y, 60
  %more = add i32 %low, 4
  %size = zext i32 %more to i64
  %p = call ptr @malloc(i64 %size)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 %size, i1 false)
  %r = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %r
}

; CHECK-LABEL: @partly_cleared(
; CHECK: @malloc
define i32 @partly_cleared(i32 %x, i32 %y) {
  %low = and i32 %y, 60
  %more = add i32 %low, 4
  %size = zext i32 %more to i64
  %p = call ptr @malloc(i64 %size)
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  %r = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %r
}
