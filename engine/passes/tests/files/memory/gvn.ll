; passes: gvn
; also: gvn,dse,instcombine,simplifycfg,gvn
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@cases = constant [15 x ptr] [ptr @both_arms, ptr @one_arm, ptr @critical_edge, ptr @may_not_return, ptr @round_a_loop,
  ptr @through_phi, ptr @indexed_phi, ptr @punned, ptr @half_overwritten, ptr @from_fill, ptr @through_copy,
  ptr @source_changed, ptr @equal_to_constant, ptr @chained_on_edge, ptr null]
@cell = global i32 5
@other = global i32 9
@array = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@link = global ptr @array
declare i32 @note(i32)

; CHECK-LABEL: @both_arms(
; CHECK: phi i32
; CHECK-NOT: load
define i32 @both_arms(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %right
left:
  store i32 %a, ptr @cell
  store i32 1, ptr @other
  br label %join
right:
  store i32 %b, ptr @cell
  br label %join
join:
  %v = load i32, ptr @cell
  ret i32 %v
}

; CHECK-LABEL: @one_arm(
; CHECK: call i32 @note
; CHECK-NEXT: load i32, ptr @cell
; CHECK: join:
; CHECK-NOT: load
define i32 @one_arm(i32 %a, i32 %b) {
  store i32 %a, ptr @cell
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %join
left:
  call i32 @note(i32 %b)
  br label %join
join:
  %v = load i32, ptr @cell
  ret i32 %v
}

; CHECK-LABEL: @critical_edge(
; CHECK-NOT: load
; CHECK: store
; CHECK: load i32, ptr @cell
; CHECK-NEXT: br label %join
define i32 @critical_edge(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %join
left:
  store i32 %a, ptr @cell
  br label %join
join:
  %v = load i32, ptr @cell
  ret i32 %v
}

define void @pure_but_unsure() memory(none) {
  ret void
}

; CHECK-LABEL: @may_not_return(
; CHECK: call void @pure_but_unsure
; CHECK-NEXT: load
define i32 @may_not_return(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %join
left:
  store i32 %a, ptr @cell
  br label %join
join:
  call void @pure_but_unsure()
  %v = load i32, ptr @cell
  ret i32 %v
}

; CHECK-LABEL: @round_a_loop(
; CHECK: load i32, ptr @cell
; CHECK: loop:
; CHECK-NOT: load
define i32 @round_a_loop(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %v = load i32, ptr @cell
  %c = icmp slt i32 %i, %b
  br i1 %c, label %add, label %latch
add:
  %sum = add i32 %v, %a
  store i32 %sum, ptr @cell
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

; CHECK-LABEL: @through_phi(
; CHECK-NOT: load
define i32 @through_phi(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %right
left:
  store i32 %a, ptr @cell
  br label %join
right:
  store i32 %b, ptr @other
  br label %join
join:
  %p = phi ptr [ @cell, %left ], [ @other, %right ]
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @indexed_phi(
; CHECK: join:
; CHECK-NOT: load
define i32 @indexed_phi(i32 %a, i32 %b) {
entry:
  %i = and i32 %a, 3
  %j = and i32 %b, 3
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %join
left:
  %q = getelementptr i32, ptr @array, i32 %i
  store i32 %b, ptr %q
  br label %join
join:
  %k = phi i32 [ %i, %left ], [ %j, %entry ]
  %p = getelementptr i32, ptr @array, i32 %k
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @punned(
; CHECK: lshr i32 %a, 16
; CHECK-NOT: load
define i32 @punned(i32 %a, i32 %b) {
  %slot = alloca i32
  store i32 %a, ptr %slot
  %p = getelementptr i8, ptr %slot, i64 2
  %v = load i8, ptr %p
  %r = zext i8 %v to i32
  ret i32 %r
}

; CHECK-LABEL: @half_overwritten(
; CHECK: load i32
define i32 @half_overwritten(i32 %a, i32 %b) {
  store i32 %a, ptr @cell
  store i8 7, ptr getelementptr (i8, ptr @cell, i64 1)
  %v = load i32, ptr @cell
  ret i32 %v
}

; CHECK-LABEL: @from_fill(
; CHECK: ret i32 16843009
define i32 @from_fill(i32 %a, i32 %b) {
  call void @llvm.memset.p0.i64(ptr @array, i8 1, i64 16, i1 false)
  %v = load i32, ptr getelementptr (i8, ptr @array, i64 8)
  ret i32 %v
}

; CHECK-LABEL: @through_copy(
; CHECK: ret i32 %a
define i32 @through_copy(i32 %a, i32 %b) {
  %slot = alloca [4 x i32]
  store i32 %a, ptr getelementptr (i8, ptr @array, i64 4)
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @array, i64 16, i1 false)
  store i32 %b, ptr getelementptr (i8, ptr @array, i64 4)
  %p = getelementptr i8, ptr %slot, i64 4
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @source_changed(
; CHECK: load i32, ptr %slot
define i32 @source_changed(i32 %a, i32 %b) {
  %slot = alloca [4 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @array, i64 16, i1 false)
  store i32 %b, ptr @array
  %v = load i32, ptr %slot
  ret i32 %v
}

; CHECK-LABEL: @equal_to_constant(
; CHECK: ret i32 12
; CHECK: ret i32 %a
define i32 @equal_to_constant(i32 %a, i32 %b) {
  %c = icmp eq i32 %a, 4
  %d = icmp slt i32 %b, 9
  %both = and i1 %c, %d
  br i1 %both, label %yes, label %no
yes:
  %r = mul i32 %a, 3
  ret i32 %r
no:
  ret i32 %a
}

; CHECK-LABEL: @chained_on_edge(
; CHECK: join:
; CHECK-NOT: load
define i32 @chained_on_edge(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %join
left:
  store ptr @array, ptr @link
  store i32 %a, ptr getelementptr (i8, ptr @array, i64 4)
  br label %join
join:
  %p = load ptr, ptr @link
  %q = getelementptr i8, ptr %p, i64 4
  %v = load i32, ptr %q
  ret i32 %v
}

; The base lies before the object, so its distance from the load says nothing of the object's size.
; CHECK-LABEL: @base_out_of_bounds(
; CHECK: ret i32 %v
define i32 @base_out_of_bounds(ptr %base, i1 %c) {
entry:
  %field = getelementptr i8, ptr %base, i64 64
  store i32 1, ptr %field
  store i32 2, ptr @cell
  %slot = alloca i32
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr %field, i64 4, i1 false)
  %v = load i32, ptr %slot
  ret i32 %v
}

; A scope that is declared in a loop says nothing of the store in the iteration before.
; CHECK-LABEL: @scope_per_iteration(
; CHECK: loop:
; CHECK: load i32, ptr %p
define void @scope_per_iteration(ptr %p, ptr %q, i1 %again) {
entry:
  store i32 0, ptr %p
  br label %loop
loop:
  call void @llvm.experimental.noalias.scope.decl(metadata !2)
  %v = load i32, ptr %p, !alias.scope !2
  %w = add i32 %v, 1
  store i32 %w, ptr %q, !noalias !2
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

!0 = distinct !{!0}
!1 = distinct !{!1, !0}
!2 = !{!1}
