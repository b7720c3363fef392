; passes: simplifycfg<strict-tests>

declare void @keep(i8)

; CHECK-LABEL: @goes_on_while_both(
; CHECK: [[FIRST:%.*]] = freeze i1 %more
; CHECK-NEXT: br i1 [[FIRST]], label %{{.*}}, label %exit
; CHECK: br i1 %small, label %loop, label %exit
define i8 @goes_on_while_both(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i8 %i
  %x = load i8, ptr %at
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  %small = icmp ult i8 %x, 100
  %both = and i1 %more, %small
  br i1 %both, label %loop, label %exit
exit:
  ret i8 %i
}

; CHECK-LABEL: @goes_on_while_either(
; CHECK: br i1 %small, label %loop, label %exit
define i8 @goes_on_while_either(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i8 %i
  %x = load i8, ptr %at
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  %small = icmp ult i8 %x, 100
  %either = or i1 %more, %small
  br i1 %either, label %loop, label %exit
exit:
  ret i8 %i
}

; CHECK-LABEL: @tested_before_its_step(
; CHECK: icmp eq i8 %next, 10
define i8 @tested_before_its_step(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @keep(i8 %i)
  %next = add i8 %i, 1
  %more = icmp ult i8 %i, 9
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %next
}

; CHECK-LABEL: @step_past_the_top(
; CHECK: icmp slt i8 %i, 127
define i8 @step_past_the_top(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @keep(i8 %i)
  %next = add i8 %i, 1
  %more = icmp slt i8 %i, 127
  br i1 %more, label %loop, label %exit
exit:
  ret i8 %next
}
