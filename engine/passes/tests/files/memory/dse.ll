; passes: dse
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@cases = constant [8 x ptr] [ptr @on_all_paths, ptr @on_one_path, ptr @by_halves, ptr @dying_slot, ptr @next_round,
  ptr @trimmed, ptr @moving_address, ptr null]
@cell = global i32 5
@array = global [16 x i32] zeroinitializer, align 16
declare i32 @note(i32)
declare void @free(ptr allocptr) allockind("free") nounwind

; CHECK-LABEL: @on_all_paths(
; CHECK-NOT: store i32 77
define i32 @on_all_paths(i32 %a, i32 %b) {
  store i32 77, ptr @cell
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %right
left:
  store i32 %a, ptr @cell
  ret i32 0
right:
  store i32 %b, ptr @cell
  ret i32 1
}

; CHECK-LABEL: @on_one_path(
; CHECK: store i32 77
define i32 @on_one_path(i32 %a, i32 %b) {
  store i32 77, ptr @cell
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %right
left:
  store i32 %a, ptr @cell
  br label %right
right:
  ret i32 1
}

; CHECK-LABEL: @by_halves(
; CHECK-NOT: store i32
define i32 @by_halves(i32 %a, i32 %b) {
  store i32 %a, ptr @cell
  store i16 1, ptr @cell
  store i16 2, ptr getelementptr (i8, ptr @cell, i64 2)
  %v = load i32, ptr @cell
  ret i32 %v
}

; CHECK-LABEL: @dying_slot(
; CHECK: store i32 %a
; CHECK-NOT: store i32 %b
define i32 @dying_slot(i32 %a, i32 %b) {
  %slot = alloca i32
  store i32 %a, ptr %slot
  %v = load i32, ptr %slot
  store i32 %b, ptr %slot
  call i32 @note(i32 %v)
  ret i32 %v
}

; CHECK-LABEL: @next_round(
; CHECK: store i32 %a
; CHECK: store i32 %next
define i32 @next_round(i32 %a, i32 %b) {
entry:
  %slot = alloca i32
  store i32 %a, ptr %slot
  br label %loop
loop:
  %v = load i32, ptr %slot
  %next = lshr i32 %v, 3
  store i32 %next, ptr %slot
  %more = icmp ugt i32 %next, 2
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

; CHECK-LABEL: @trimmed(
; CHECK: @llvm.memset{{.*}}i64 16){{.*}} i8 3, i64 48
define i32 @trimmed(i32 %a, i32 %b) {
  call void @llvm.memset.p0.i64(ptr align 16 @array, i8 3, i64 64, i1 false)
  store <4 x i32> zeroinitializer, ptr @array
  store i32 %a, ptr getelementptr (i8, ptr @array, i64 60)
  %v = load i32, ptr getelementptr (i8, ptr @array, i64 16)
  ret i32 %v
}

; CHECK-LABEL: @moving_address(
; CHECK: store i32 %a
; CHECK: store i32 %b
define i32 @moving_address(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ], [ %next, %again ]
  %p = getelementptr i32, ptr @array, i32 %i
  store i32 %a, ptr %p
  %done = icmp eq i32 %i, 3
  br i1 %done, label %exit, label %latch
latch:
  %next = add i32 %i, 1
  %odd = trunc i32 %i to i1
  br i1 %odd, label %again, label %loop
again:
  store i32 %b, ptr %p
  br label %loop
exit:
  %v = load i32, ptr getelementptr (i8, ptr @array, i64 4)
  ret i32 %v
}

; CHECK-LABEL: @freed(
; CHECK-NOT: store
define void @freed(ptr %p) {
  store i32 1, ptr %p
  call void @free(ptr %p)
  ret void
}

define void @may_throw() memory(none) {
  ret void
}

; CHECK-LABEL: @seen_by_handler(
; CHECK: store i32 1
define void @seen_by_handler(ptr %p) {
  store i32 1, ptr %p
  call void @may_throw()
  store i32 2, ptr %p
  ret void
}
