; passes: indvars

; CHECK-LABEL: @triangle(
; CHECK: freeze
define i8 @triangle(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %more, %loop ]
  %more = add i8 %sum, %i
  %next = add i8 %i, 1
  %ends = icmp eq i8 %i, %n
  br i1 %ends, label %done, label %loop
done:
  ret i8 %more
}

; CHECK-LABEL: @triangle_of_defined(
; CHECK-NOT: freeze
define i8 @triangle_of_defined(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i8 [ 0, %entry ], [ %more, %loop ]
  %more = add i8 %sum, %i
  %next = add i8 %i, 1
  %ends = icmp eq i8 %i, %n
  br i1 %ends, label %done, label %loop
done:
  ret i8 %more
}
