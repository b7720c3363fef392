; passes: early-cse,indvars,loop-unroll<no-runtime>

; CHECK-LABEL: @cannot_wrap_to_its_end(
; CHECK-NOT: loop:
; CHECK-COUNT-3: store
; CHECK-NOT: store
; CHECK: ret
define i8 @cannot_wrap_to_its_end(ptr %p, i8 %n) {
entry:
  %count = call i8 @llvm.umin.i8(i8 %n, i8 3)
  br label %loop
loop:
  %position = phi i8 [ 0, %entry ], [ %further, %loop ]
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  store i8 %position, ptr %p
  %further = add i8 %position, 1
  %next = add nuw i8 %i, 1
  %done = icmp eq i8 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %i
}

; CHECK-LABEL: @may_wrap_to_its_end(
; CHECK: loop:
define i8 @may_wrap_to_its_end(ptr %p, i8 %n) {
entry:
  %count = call i8 @llvm.umin.i8(i8 %n, i8 3)
  br label %loop
loop:
  %position = phi i8 [ 0, %entry ], [ %further, %loop ]
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  store i8 %position, ptr %p
  %further = add i8 %position, 1
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %count
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %i
}

; CHECK-LABEL: @step_and_like_sum(
; CHECK: add nsw i8 %i, 1
define void @step_and_like_sum(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add nsw i8 %i, 1
  %beside = add i8 %i, 1
  %x = load i8, ptr %p
  store i8 %beside, ptr %p
  %done = icmp eq i8 %x, 3
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
