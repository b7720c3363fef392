; passes: indvars,loop-deletion
@cases = constant [5 x ptr] [ptr @trails, ptr @drifts, ptr @meet, ptr @may_pass_and_wrap, ptr null]
declare i32 @note(i32)

; CHECK-LABEL: @trails(
; CHECK: phi
; CHECK-NOT: phi
; CHECK: ret
define i32 @trails(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %ahead, %loop ]
  %ahead = phi i32 [ 2, %entry ], [ %next, %loop ]
  call i32 @note(i32 %x)
  %next = add nsw i32 %ahead, 1
  %more = icmp slt i32 %next, 9
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %a
}

; CHECK-LABEL: @drifts(
; CHECK: %x = phi
; CHECK: %ahead = phi
define i32 @drifts(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %x = phi i32 [ 0, %entry ], [ %ahead, %loop ]
  %ahead = phi i32 [ 2, %entry ], [ %next, %loop ]
  call i32 @note(i32 %x)
  %next = add nsw i32 %ahead, 1
  %more = icmp slt i32 %next, 9
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %a
}

; CHECK-LABEL: @meet(
; CHECK-NOT: phi
; CHECK: ret
define i32 @meet(i32 %a, i32 %b) {
entry:
  %first = trunc i32 %a to i8
  %last = trunc i32 %b to i8
  br label %loop
loop:
  %low = phi i8 [ %first, %entry ], [ %up, %loop ]
  %high = phi i8 [ %last, %entry ], [ %down, %loop ]
  %up = add i8 %low, 1
  %down = add i8 %high, -1
  %more = icmp ult i8 %up, %down
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i8 %up to i32
  ret i32 %r
}

; CHECK-LABEL: @may_pass_and_wrap(
; CHECK: %high = phi
define i32 @may_pass_and_wrap(i32 %a, i32 %b) {
entry:
  %first = trunc i32 %a to i8
  %last = trunc i32 %b to i8
  br label %loop
loop:
  %low = phi i8 [ %first, %entry ], [ %up, %loop ]
  %high = phi i8 [ %last, %entry ], [ %down, %loop ]
  %up = add i8 %low, 1
  %down = add i8 %high, -3
  %more = icmp ult i8 %up, %down
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i8 %up to i32
  ret i32 %r
}
