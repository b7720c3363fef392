; passes: loop-deletion

; CHECK-LABEL: @counted(
; CHECK-NOT: loop:
define void @counted(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @must_progress(
; CHECK-NOT: loop:
define void @must_progress(ptr %list) mustprogress {
entry:
  br label %loop
loop:
  %i = phi ptr [ %list, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %i
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @may_never_end(
; CHECK: loop:
define void @may_never_end(ptr %list) {
entry:
  br label %loop
loop:
  %i = phi ptr [ %list, %entry ], [ %next, %loop ]
  %next = load ptr, ptr %i
  %more = icmp ne ptr %next, null
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @volatile_load(
; CHECK: loop:
define void @volatile_load(i32 %n, ptr %p) {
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

; CHECK-LABEL: @call_may_not_return(
; CHECK: loop:
define void @call_may_not_return(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @think()
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @result_is_used(
; CHECK: loop:
define i32 @result_is_used(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret i32 %i
}

; CHECK-LABEL: @inner_may_never_end(
; CHECK: loop:
; CHECK: spin:
define void @inner_may_never_end(i32 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br label %spin
spin:
  br i1 %c, label %spin, label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; CHECK-LABEL: @irreducible_inside(
; CHECK: loop:
define void @irreducible_inside(i32 %n, i1 %c) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %left, label %right
left:
  br i1 %c, label %right, label %latch
right:
  br label %left
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

declare void @think() nounwind memory(none)
