; passes: licm

@first = global i32 0
@table = constant i32 5

; CHECK-LABEL: @division_sure_to_run(
; CHECK: udiv
; CHECK: loop:
define void @division_sure_to_run(i32 %n, i32 %d) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = udiv i32 %n, %d
  call void @sink(i32 %x)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; The first call may never return.
; CHECK-LABEL: @division_after_call(
; CHECK: loop:
; CHECK: udiv
; CHECK: out:
define void @division_after_call(i32 %n, i32 %d) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @sink(i32 0)
  %x = udiv i32 %n, %d
  call void @sink(i32 %x)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @division_on_one_path(
; CHECK: loop:
; CHECK: udiv
; CHECK: out:
define void @division_on_one_path(i32 %n, i32 %d, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %x = udiv i32 %n, %d
  call void @sink(i32 %x)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_noalias(
; CHECK: load
; CHECK: loop:
define void @load_noalias(i32 %n, ptr noalias %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  %at = getelementptr inbounds i32, ptr %q, i32 %i
  store i32 %x, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_may_alias(
; CHECK: loop:
; CHECK: load
; CHECK: out:
define void @load_may_alias(i32 %n, ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p
  %at = getelementptr inbounds i32, ptr %q, i32 %i
  store i32 %x, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_other_type(
; CHECK: load
; CHECK: loop:
define void @load_other_type(i32 %n, ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p, !tbaa !4
  %at = getelementptr inbounds i32, ptr %q, i32 %i
  store i32 %x, ptr %at, !tbaa !5
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_beside_char(
; CHECK: loop:
; CHECK: load
; CHECK: out:
define void @load_beside_char(i32 %n, ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p, !tbaa !4
  %at = getelementptr inbounds i32, ptr %q, i32 %i
  store i32 %x, ptr %at, !tbaa !6
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_other_scope(
; CHECK: load
; CHECK: loop:
define void @load_other_scope(i32 %n, ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %p, !alias.scope !9
  %at = getelementptr inbounds i32, ptr %q, i32 %i
  store i32 %x, ptr %at, !noalias !9
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @scope_of_one_iteration(
; CHECK: loop:
; CHECK: load
; CHECK: out:
define void @scope_of_one_iteration(i32 %n, ptr %p, ptr %q) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @llvm.experimental.noalias.scope.decl(metadata !9)
  %x = load i32, ptr %p, !alias.scope !9
  %at = getelementptr inbounds i32, ptr %q, i32 %i
  store i32 %x, ptr %at, !noalias !9
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_other_field(
; CHECK: load
; CHECK: loop:
define void @load_other_field(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %field = getelementptr inbounds i8, ptr %p, i64 4
  %x = load i32, ptr %field
  %at = getelementptr inbounds [3 x i32], ptr %p, i32 %i
  store i32 %x, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_some_element(
; CHECK: loop:
; CHECK: load
; CHECK: out:
define void @load_some_element(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %field = getelementptr inbounds i8, ptr %p, i64 4
  %x = load i32, ptr %field
  %at = getelementptr inbounds i32, ptr %p, i32 %i
  store i32 %x, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_private_slot(
; CHECK: load
; CHECK: loop:
define void @load_private_slot(i32 %n) {
entry:
  %slot = alloca i32
  call void @fill(ptr captures(none) %slot)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %slot
  call void @sink(i32 %x)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_escaped_slot(
; CHECK: loop:
; CHECK: load
; CHECK: out:
define void @load_escaped_slot(i32 %n) {
entry:
  %slot = alloca i32
  call void @fill(ptr %slot)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %slot
  call void @sink(i32 %x)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_speculated(
; CHECK: load i32, ptr @table, align 4{{$}}
; CHECK: loop:
define void @load_speculated(i32 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %x = load i32, ptr @table, !noundef !{}
  call void @sink(i32 %x)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_guarded(
; CHECK: loop:
; CHECK: load
; CHECK: out:
define void @load_guarded(i32 %n, ptr noalias %p, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %x = load i32, ptr %p
  call void @sink(i32 %x)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_volatile(
; CHECK: loop:
; CHECK: load
; CHECK: out:
define void @load_volatile(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load volatile i32, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @load_before_fence(
; CHECK: loop:
; CHECK: load
; CHECK: out:
define void @load_before_fence(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr @first
  fence acquire
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %x
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @promoted(
; CHECK: load
; CHECK: loop:
; CHECK-NOT: store
; CHECK: out:
; CHECK-NEXT: store i32 %new, ptr %p
define void @promoted(i32 %n, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; Another thread may own the variable when the loop does not store to it.
; CHECK-LABEL: @store_on_one_path(
; CHECK: load
; CHECK: then:
; CHECK-NEXT: add
; CHECK-NEXT: store
; CHECK: out:
; CHECK-NEXT: ret
define void @store_on_one_path(i32 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %then, label %latch
then:
  %old = load i32, ptr @first
  %new = add i32 %old, %i
  store i32 %new, ptr @first
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; The caller sees the store if the call unwinds.
; CHECK-LABEL: @store_before_call(
; CHECK: loop:
; CHECK: store
; CHECK: out:
define void @store_before_call(i32 %n, ptr noalias %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  call void @sink(i32 0)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; Promoting the slot makes the last store one to the same variable.
; CHECK-LABEL: @address_through_memory(
; CHECK: loop:
; CHECK: store i32 %new, ptr %p
; CHECK-NEXT: store i32 7, ptr %p
define void @address_through_memory(i32 %n, ptr noalias %slot, ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  store ptr %p, ptr %slot
  %same = load ptr, ptr %slot
  %old = load i32, ptr %p
  %new = add i32 %old, %i
  store i32 %new, ptr %p
  store i32 7, ptr %same
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @sunk(
; CHECK: out:
; CHECK-NEXT: mul
define i32 @sunk(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = mul i32 %i, %i
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %x
}

declare void @sink(i32)
declare void @fill(ptr)

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"enum", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = !{!1, !1, i64 0}
!7 = distinct !{!7}
!8 = distinct !{!8, !7}
!9 = !{!8}

; CHECK-LABEL: @writable_parameter(
; CHECK: exit:
; CHECK: store i32
define void @writable_parameter(ptr noalias writable align 4 dereferenceable(4) %count, ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i1, ptr %p, i8 %i
  %is_set = load i1, ptr %at
  br i1 %is_set, label %then, label %latch
then:
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @parameter_may_be_read_only(
; CHECK: store i32
; CHECK: latch:
define void @parameter_may_be_read_only(ptr noalias align 4 dereferenceable(4) %count, ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i1, ptr %p, i8 %i
  %is_set = load i1, ptr %at
  br i1 %is_set, label %then, label %latch
then:
  %old = load i32, ptr %count
  %new = add i32 %old, 1
  store i32 %new, ptr %count
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @behind_a_loop_that_ends(
; CHECK: udiv
; CHECK: outer:
define i32 @behind_a_loop_that_ends(ptr %p, i32 %x, i32 %y, i8 %n) mustprogress {
entry:
  br label %outer
outer:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  %j = phi i8 [ %i, %outer ], [ %later, %inner ]
  %later = mul i8 %j, %n
  %again = icmp ugt i8 %later, 100
  br i1 %again, label %inner, label %latch
latch:
  %quotient = udiv i32 %x, %y
  %at = getelementptr i32, ptr %p, i8 %later
  store i32 %quotient, ptr %at
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %outer, label %exit
exit:
  ret i32 0
}

; CHECK-LABEL: @behind_a_loop_that_may_spin(
; CHECK: latch:
; CHECK-NEXT: udiv
define i32 @behind_a_loop_that_may_spin(ptr %p, i32 %x, i32 %y, i8 %n) {
entry:
  br label %outer
outer:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  br label %inner
inner:
  %j = phi i8 [ %i, %outer ], [ %later, %inner ]
  %later = mul i8 %j, %n
  %again = icmp ugt i8 %later, 100
  br i1 %again, label %inner, label %latch
latch:
  %quotient = udiv i32 %x, %y
  %at = getelementptr i32, ptr %p, i8 %later
  store i32 %quotient, ptr %at
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %outer, label %exit
exit:
  ret i32 0
}
