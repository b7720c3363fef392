; passes: indvars
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: @from_zero(
; CHECK-NOT: %next = add i8 %i
; CHECK: ret i8
define i8 @from_zero(i8 %start, i32 %n) mustprogress {
entry:
  %first = zext i8 0 to i32
  %enters = icmp ult i32 %first, %n
  br i1 %enters, label %loop, label %end
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %wide = zext i8 %next to i32
  %goes_on = icmp ult i32 %wide, %n
  br i1 %goes_on, label %loop, label %end
end:
  %r = phi i8 [ 0, %entry ], [ %next, %loop ]
  ret i8 %r
}

; CHECK-LABEL: @from_anywhere(
; CHECK-NOT: %next = add i8 %i
; CHECK: ret i8
define i8 @from_anywhere(i8 %start, i32 %n) mustprogress {
entry:
  %first = zext i8 %start to i32
  %enters = icmp ult i32 %first, %n
  br i1 %enters, label %loop, label %end
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %wide = zext i8 %next to i32
  %goes_on = icmp ult i32 %wide, %n
  br i1 %goes_on, label %loop, label %end
end:
  %r = phi i8 [ 0, %entry ], [ %next, %loop ]
  ret i8 %r
}

; CHECK-LABEL: @signed(
; CHECK-NOT: %next = add i8 %i
; CHECK: ret i8
define i8 @signed(i8 %start, i32 %n) mustprogress {
entry:
  %first = sext i8 %start to i32
  %enters = icmp slt i32 %first, %n
  br i1 %enters, label %loop, label %end
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %wide = sext i8 %next to i32
  %goes_on = icmp slt i32 %wide, %n
  br i1 %goes_on, label %loop, label %end
end:
  %r = phi i8 [ 0, %entry ], [ %next, %loop ]
  ret i8 %r
}

; From 255, it wraps at once and then ends.
; CHECK-LABEL: @start_not_tested(
; CHECK: %next = add i8 %i
define i8 @start_not_tested(i8 %start, i32 %n) mustprogress {
entry:
  %first = zext i8 %start to i32
  %enters = icmp ult i32 0, %n
  br i1 %enters, label %loop, label %end
loop:
  %i = phi i8 [ %start, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %wide = zext i8 %next to i32
  %goes_on = icmp ult i32 %wide, %n
  br i1 %goes_on, label %loop, label %end
end:
  %r = phi i8 [ 0, %entry ], [ %next, %loop ]
  ret i8 %r
}

; A later lap may reach a greater value.
; CHECK-LABEL: @odd_stride(
; CHECK: %next = add i8 %i
define i8 @odd_stride(i8 %start, i32 %n) mustprogress {
entry:
  %first = zext i8 0 to i32
  %enters = icmp ult i32 %first, %n
  br i1 %enters, label %loop, label %end
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 3
  %wide = zext i8 %next to i32
  %goes_on = icmp ult i32 %wide, %n
  br i1 %goes_on, label %loop, label %end
end:
  %r = phi i8 [ 0, %entry ], [ %next, %loop ]
  ret i8 %r
}

; CHECK-LABEL: @may_run_for_ever(
; CHECK: %next = add i8 %i
define i8 @may_run_for_ever(i8 %start, i32 %n) {
entry:
  %first = zext i8 0 to i32
  %enters = icmp ult i32 %first, %n
  br i1 %enters, label %loop, label %end
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %wide = zext i8 %next to i32
  %goes_on = icmp ult i32 %wide, %n
  br i1 %goes_on, label %loop, label %end
end:
  %r = phi i8 [ 0, %entry ], [ %next, %loop ]
  ret i8 %r
}
