; passes: indvars

; CHECK-LABEL: @tests(
; CHECK: call void @use(i1 true, i1 true, i1 %has_next)
define void @tests(i32 %n) {
entry:
  %end = sext i32 %n to i64
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %exit
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %narrow = trunc nuw nsw i64 %i to i32
  %before = add nsw i32 %narrow, -1
  %after = add nsw i32 %narrow, 1
  %is_inside = icmp slt i32 %narrow, %n
  %was_inside = icmp slt i32 %before, %n
  %has_next = icmp slt i32 %after, %n
  call void @use(i1 %is_inside, i1 %was_inside, i1 %has_next)
  %next = add nuw nsw i64 %i, 1
  %more = icmp slt i64 %next, %end
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

declare void @use(i1, i1, i1)
