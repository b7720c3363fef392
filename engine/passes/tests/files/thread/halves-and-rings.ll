; passes: constraint-elimination

; CHECK-LABEL: @search(
; CHECK: udiv i8 %sum, 2
define i8 @search(i8 noundef %n, i8 noundef %key) {
entry:
  br label %loop
loop:
  %low = phi i8 [ 0, %entry ], [ %new_low, %body ]
  %high = phi i8 [ %n, %entry ], [ %new_high, %body ]
  %is_open = icmp sle i8 %low, %high
  br i1 %is_open, label %body, label %exit
body:
  %sum = add nsw i8 %low, %high
  %middle = sdiv i8 %sum, 2
  %is_below = icmp slt i8 %middle, %key
  %above = add nsw i8 %middle, 1
  %below = add nsw i8 %middle, -1
  %new_low = select i1 %is_below, i8 %above, i8 %low
  %new_high = select i1 %is_below, i8 %high, i8 %below
  br label %loop
exit:
  ret i8 %low
}

; CHECK-LABEL: @search_from_below_zero(
; CHECK: sdiv i8 %sum, 2
define i8 @search_from_below_zero(i8 noundef %n, i8 noundef %key) {
entry:
  br label %loop
loop:
  %low = phi i8 [ -3, %entry ], [ %new_low, %body ]
  %high = phi i8 [ %n, %entry ], [ %new_high, %body ]
  %is_open = icmp sle i8 %low, %high
  br i1 %is_open, label %body, label %exit
body:
  %sum = add nsw i8 %low, %high
  %middle = sdiv i8 %sum, 2
  %is_below = icmp slt i8 %middle, %key
  %above = add nsw i8 %middle, 1
  %below = add nsw i8 %middle, -1
  %new_low = select i1 %is_below, i8 %above, i8 %low
  %new_high = select i1 %is_below, i8 %high, i8 %below
  br label %loop
exit:
  ret i8 %low
}

; CHECK-LABEL: @next_in_ring(
; CHECK-NOT: freeze
; CHECK: select i1 %{{.*}}, i8 %next, i8 0
define i8 @next_in_ring(i8 %n, i8 %unknown) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %last = phi i8 [ 0, %entry ], [ %wrapped, %body ]
  %is_inside = icmp ult i8 %i, %n
  br i1 %is_inside, label %body, label %exit
body:
  %next = add nuw i8 %i, 1
  %wrapped = urem i8 %next, %n
  br label %loop
exit:
  ret i8 %last
}

; CHECK-LABEL: @may_start_undefined(
; CHECK: freeze i8 %next
define i8 @may_start_undefined(i8 %n, i8 %unknown) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %unknown, %entry ], [ %next, %body ]
  %last = phi i8 [ 0, %entry ], [ %wrapped, %body ]
  %is_inside = icmp ult i8 %i, %n
  br i1 %is_inside, label %body, label %exit
body:
  %next = add nuw i8 %i, 1
  %wrapped = urem i8 %next, %n
  br label %loop
exit:
  ret i8 %last
}
