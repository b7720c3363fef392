; passes: indvars

declare void @keep(i32)

; CHECK-LABEL: @never_below_its_start(
; CHECK: ret i32 0
define i32 @never_below_its_start(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %least = phi i32 [ 0, %entry ], [ %chosen, %loop ]
  %wide = zext i8 %i to i32
  %less = icmp slt i32 %wide, %least
  %chosen = select i1 %less, i32 %wide, i32 %least
  call void @keep(i32 %wide)
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %least
}

; CHECK-LABEL: @may_fall_below(
; CHECK: ret i32 %least
define i32 @may_fall_below(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %least = phi i32 [ 1, %entry ], [ %chosen, %loop ]
  %wide = zext i8 %i to i32
  %less = icmp slt i32 %wide, %least
  %chosen = select i1 %less, i32 %wide, i32 %least
  call void @keep(i32 %wide)
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %least
}

; CHECK-LABEL: @same_operand_again(
; CHECK: or i32 %first, %bits
; CHECK: loop:
; CHECK-NOT: {{ or }}
; CHECK: xor i32 %toggled, %bits
define i32 @same_operand_again(i32 %first, i32 %bits, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %set = phi i32 [ %first, %entry ], [ %more, %loop ]
  %toggled = phi i32 [ %first, %entry ], [ %other, %loop ]
  %more = or i32 %set, %bits
  %other = xor i32 %toggled, %bits
  call void @keep(i32 %set)
  call void @keep(i32 %other)
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %more
}

; CHECK-LABEL: @falls_to_zero(
; CHECK: [[FITS:%.*]] = icmp ult i8 %top, %length
; CHECK: loop:
; CHECK: br i1 [[FITS]], label %body
define void @falls_to_zero(i8 %top, i8 %length) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %top, %entry ], [ %next, %body ]
  %inside = icmp ult i8 %i, %length
  br i1 %inside, label %body, label %failure
body:
  %next = add i8 %i, -1
  call void @keep(i32 1)
  %done = icmp eq i8 %i, 0
  br i1 %done, label %exit, label %loop
failure:
  call void @keep(i32 2)
  ret void
exit:
  ret void
}

; CHECK-LABEL: @falls_past_zero(
; CHECK: br i1 %inside, label %body
define void @falls_past_zero(i8 %top, i8 %length) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %top, %entry ], [ %next, %body ]
  %inside = icmp ult i8 %i, %length
  br i1 %inside, label %body, label %failure
body:
  %next = add i8 %i, -1
  call void @keep(i32 1)
  %done = icmp eq i8 %i, -1
  br i1 %done, label %exit, label %loop
failure:
  call void @keep(i32 2)
  ret void
exit:
  ret void
}
