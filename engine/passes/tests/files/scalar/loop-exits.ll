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

; CHECK-LABEL: @order_of_pairs(
; CHECK-NOT: select
; CHECK-DAG: br i1 %by_first
; CHECK-DAG: br i1 %by_second
define i8 @order_of_pairs(ptr %p, i8 %a, i8 %b) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i8 %i
  %x = load i8, ptr %at
  %next = add i8 %i, 1
  %tie = icmp eq i8 %x, %a
  %by_second = icmp ult i8 %i, %b
  %by_first = icmp ult i8 %x, %a
  %less = select i1 %tie, i1 %by_second, i1 %by_first
  br i1 %less, label %loop, label %exit
exit:
  ret i8 %i
}

; CHECK-LABEL: @no_order_of_pairs(
; CHECK: br i1 %less
define i8 @no_order_of_pairs(ptr %p, i8 %a, i8 %b) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i8 %i
  %x = load i8, ptr %at
  %next = add i8 %i, 1
  %tie = icmp eq i8 %x, %a
  %by_second = icmp ult i8 %i, %b
  %by_first = icmp ult i8 %x, 9
  %less = select i1 %tie, i1 %by_second, i1 %by_first
  br i1 %less, label %loop, label %exit
exit:
  ret i8 %i
}

declare void @give_up(double) noreturn

; CHECK-LABEL: @least_of_numbers(
; CHECK: fcmp ule
define double @least_of_numbers(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %go_on ]
  %best = phi double [ 0.0, %entry ], [ %chosen, %go_on ]
  %at = getelementptr double, ptr %p, i8 %i
  %x = load double, ptr %at
  %stays = fcmp ole double %best, %x
  %chosen = select i1 %stays, double %best, double %x
  %is_odd = fcmp uno double %best, %x
  br i1 %is_odd, label %fail, label %go_on
go_on:
  call void @keep(i8 %i)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
fail:
  call void @give_up(double %x)
  unreachable
exit:
  ret double %chosen
}

; CHECK-LABEL: @least_is_reported(
; CHECK: fcmp ole
define double @least_is_reported(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %go_on ]
  %best = phi double [ 0.0, %entry ], [ %chosen, %go_on ]
  %at = getelementptr double, ptr %p, i8 %i
  %x = load double, ptr %at
  %stays = fcmp ole double %best, %x
  %chosen = select i1 %stays, double %best, double %x
  %is_odd = fcmp uno double %best, %x
  br i1 %is_odd, label %fail, label %go_on
go_on:
  call void @keep(i8 %i)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
fail:
  call void @give_up(double %chosen)
  unreachable
exit:
  ret double %chosen
}
