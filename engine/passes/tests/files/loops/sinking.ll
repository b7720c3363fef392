; passes: licm

; CHECK-LABEL: @last_element(
; CHECK: exit:
; CHECK: load i8
define i8 @last_element(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i8 %i
  %x = load i8, ptr %at
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %x
}

; CHECK-LABEL: @last_element_overwritten(
; CHECK: load i8
; CHECK: store
; CHECK: exit:
define i8 @last_element_overwritten(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i8 %i
  %x = load i8, ptr %at
  store i8 0, ptr %p
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %x
}

; CHECK-LABEL: @order_of_first_difference(
; CHECK: br i1 %same
; CHECK: icmp slt i8 %x, 5
; CHECK-NEXT: br label %exit
define i1 @order_of_first_difference(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i8, ptr %p, i8 %i
  %x = load i8, ptr %at
  %less = icmp slt i8 %x, 5
  %same = icmp eq i8 %x, 5
  br i1 %same, label %latch, label %exit
latch:
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %result = phi i1 [ %less, %loop ], [ false, %latch ]
  ret i1 %result
}

; CHECK-LABEL: @needed_on_both_ways_out(
; CHECK: br i1 %same
; CHECK-COUNT-2: icmp slt i8 %x, 5
define i1 @needed_on_both_ways_out(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i8, ptr %p, i8 %i
  %x = load i8, ptr %at
  %less = icmp slt i8 %x, 5
  %same = icmp eq i8 %x, 5
  br i1 %same, label %latch, label %exit
latch:
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %result = phi i1 [ %less, %loop ], [ %less, %latch ]
  ret i1 %result
}

; CHECK-LABEL: @needed_inside_too(
; CHECK: icmp slt i8 %x, 5
; CHECK: br i1 %same
define i1 @needed_inside_too(ptr %p, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr i8, ptr %p, i8 %i
  %x = load i8, ptr %at
  %less = icmp slt i8 %x, 5
  %same = icmp eq i8 %x, 5
  br i1 %same, label %latch, label %exit
latch:
  store i1 %less, ptr %p
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %result = phi i1 [ %less, %loop ], [ %less, %latch ]
  ret i1 %result
}
