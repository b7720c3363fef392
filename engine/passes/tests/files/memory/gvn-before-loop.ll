; passes: gvn
declare void @unknown() nofree nosync

; CHECK-LABEL: @carried(
; CHECK: load i32
; CHECK: loop:
; CHECK-NOT: load
define void @carried(ptr align 4 dereferenceable(4) %length, ptr %p) {
entry:
  call void @unknown()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %bit = trunc i32 %i to i1
  br i1 %bit, label %push, label %latch
push:
  %old = load i32, ptr %length
  store i32 %old, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %length
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_fault(
; CHECK: push:
; CHECK-NEXT: load i32
define void @may_fault(ptr %length, ptr %p) {
entry:
  call void @unknown()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %bit = trunc i32 %i to i1
  br i1 %bit, label %push, label %latch
push:
  %old = load i32, ptr %length
  store i32 %old, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %length
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @after_the_loop(
; CHECK: done:
; CHECK: load i32
define i32 @after_the_loop(ptr align 4 dereferenceable(8) %p) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %more = icmp ult i32 %i, 5
  br i1 %more, label %latch, label %done
latch:
  %next = add i32 %i, 1
  br label %loop
done:
  %field = getelementptr inbounds i8, ptr %p, i64 4
  %r = load i32, ptr %field
  ret i32 %r
}
