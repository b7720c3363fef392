; passes: memcpyopt
; also: memcpyopt,dse,gvn,instcombine
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@cases = constant [10 x ptr] [ptr @copy_of_copy, ptr @copy_of_fill, ptr @moved, ptr @both_live, ptr @constant_slot,
  ptr @returned_in_place, ptr @destination_is_read, ptr @kept_between_rounds, ptr @overlapping, ptr null]
@first = global [8 x i32] [i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8], align 4
@second = global [8 x i32] zeroinitializer, align 4
@table = constant [8 x i32] [i32 9, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 1], align 4

define void @fill(ptr captures(none) %p, i32 %a) nounwind {
  %v = insertelement <8 x i32> splat (i32 3), i32 %a, i32 1
  store <8 x i32> %v, ptr %p, align 4
  ret void
}

define void @bump(ptr captures(none) %p) nounwind {
  %v = load <8 x i32>, ptr %p, align 4
  %w = add <8 x i32> %v, splat (i32 1)
  store <8 x i32> %w, ptr %p, align 4
  ret void
}

define i32 @sum(ptr readonly captures(none) %p) nounwind {
  %v = load <8 x i32>, ptr %p, align 4
  %s = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %v)
  ret i32 %s
}

; CHECK-LABEL: @copy_of_copy(
; CHECK: @llvm.memcpy{{.*}}@second, {{.*}}@first, i64 8)
define i32 @copy_of_copy(i32 %a, i32 %b) {
  %slot = alloca [8 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @first, i64 32, i1 false)
  %p = getelementptr i8, ptr %slot, i64 8
  call void @llvm.memcpy.p0.p0.i64(ptr @second, ptr %p, i64 16, i1 false)
  %s = call i32 @sum(ptr @second)
  ret i32 %s
}

; CHECK-LABEL: @copy_of_fill(
; CHECK: @llvm.memset{{.*}}@second, i8 2, i64 20
define i32 @copy_of_fill(i32 %a, i32 %b) {
  %slot = alloca [8 x i32]
  call void @llvm.memset.p0.i64(ptr %slot, i8 2, i64 32, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr @second, ptr %slot, i64 20, i1 false)
  %s = call i32 @sum(ptr @second)
  ret i32 %s
}

; CHECK-LABEL: @moved(
; CHECK-NOT: memcpy
define i32 @moved(i32 %a, i32 %b) {
  %to = alloca [8 x i32]
  %from = alloca [8 x i32]
  call void @fill(ptr %from, i32 %a)
  br label %next
next:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 32, i1 false)
  call void @bump(ptr %to)
  %s = call i32 @sum(ptr %to)
  ret i32 %s
}

; CHECK-LABEL: @both_live(
; CHECK: memcpy
define i32 @both_live(i32 %a, i32 %b) {
  %to = alloca [8 x i32]
  %from = alloca [8 x i32]
  call void @fill(ptr %from, i32 %a)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 32, i1 false)
  call void @bump(ptr %to)
  %s = call i32 @sum(ptr %from)
  ret i32 %s
}

; CHECK-LABEL: @constant_slot(
; CHECK-NOT: alloca
define i32 @constant_slot(i32 %a, i32 %b) {
  %slot = alloca [8 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @table, i64 32, i1 false)
  %i = and i32 %a, 7
  %p = getelementptr i32, ptr %slot, i32 %i
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @returned_in_place(
; CHECK-NOT: memcpy
define i32 @returned_in_place(i32 %a, i32 %b) {
  %pair = alloca [16 x i32]
  %slot = alloca [8 x i32]
  call void @fill(ptr %slot, i32 %a)
  call void @llvm.lifetime.start.p0(ptr %pair)
  %half = getelementptr i8, ptr %pair, i64 32
  call void @llvm.memcpy.p0.p0.i64(ptr %half, ptr %slot, i64 32, i1 false)
  %s = call i32 @sum(ptr %half)
  ret i32 %s
}

; CHECK-LABEL: @destination_is_read(
; CHECK: memcpy
define i32 @destination_is_read(i32 %a, i32 %b) {
  %to = alloca [8 x i32]
  %slot = alloca [8 x i32]
  call void @fill(ptr %to, i32 %b)
  call void @fill(ptr %slot, i32 %a)
  %old = call i32 @sum(ptr %to)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 32, i1 false)
  %new = call i32 @sum(ptr %to)
  %r = sub i32 %old, %new
  ret i32 %r
}

; CHECK-LABEL: @kept_between_rounds(
; CHECK: memcpy
define i32 @kept_between_rounds(i32 %a, i32 %b) {
entry:
  %to = alloca [8 x i32]
  %from = alloca [8 x i32]
  call void @fill(ptr %from, i32 %a)
  br label %loop
loop:
  %again = phi i1 [ true, %entry ], [ false, %loop ]
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 32, i1 false)
  call void @bump(ptr %to)
  %s = call i32 @sum(ptr %to)
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %s
}

; CHECK-LABEL: @overlapping(
; CHECK: @llvm.memcpy
; CHECK: @llvm.memmove
define i32 @overlapping(i32 %a, i32 %b) {
  call void @llvm.memmove.p0.p0.i64(ptr @second, ptr @first, i64 32, i1 false)
  call void @bump(ptr @second)
  call void @llvm.memmove.p0.p0.i64(ptr getelementptr (i8, ptr @second, i64 4), ptr @second, i64 28, i1 false)
  %s = call i32 @sum(ptr @second)
  ret i32 %s
}

; CHECK-LABEL: @zeroed_fields(
; CHECK: @llvm.memset{{.*}} %p, i8 0, i64 15
; CHECK-NEXT: store i8 0
define void @zeroed_fields(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 8
  %third = getelementptr i8, ptr %p, i64 12
  %fourth = getelementptr i8, ptr %p, i64 14
  %apart = getelementptr i8, ptr %p, i64 16
  store i32 0, ptr %second
  store ptr null, ptr %p
  store i16 0, ptr %third
  store i8 0, ptr %fourth
  store i8 0, ptr %apart
  ret void
}

define void @by_value(ptr byval([8 x i32]) align 4 %p) {
  ret void
}

; CHECK-LABEL: @passed_by_value(
; CHECK-NEXT: @by_value({{.*}} %p)
define void @passed_by_value(ptr %p) {
  %slot = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr align 4 %p, i64 32, i1 false)
  call void @by_value(ptr byval([8 x i32]) align 4 %slot)
  ret void
}

; CHECK-LABEL: @callee_may_write_source(
; CHECK: memcpy
define i32 @callee_may_write_source(ptr %p) {
  %slot = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr align 4 %p, i64 32, i1 false)
  %s = call i32 @sum(ptr %slot)
  ret i32 %s
}
