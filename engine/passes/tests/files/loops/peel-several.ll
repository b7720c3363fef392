; passes: loop-peel

; CHECK-LABEL: @first_three(
; CHECK: %i = phi i8 {{.*}}[ 3,
; CHECK: select i1 false
define i32 @first_three(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 1, %entry ], [ %more, %loop ]
  %is_early = icmp ult i8 %i, 3
  %factor = select i1 %is_early, i32 3, i32 5
  %more = mul i32 %sum, %factor
  %next = add nuw i8 %i, 1
  %goes_on = icmp ult i8 %next, %n
  br i1 %goes_on, label %loop, label %end
end:
  ret i32 %more
}

; CHECK-LABEL: @first_five(
; CHECK: select i1 %is_early
define i32 @first_five(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 1, %entry ], [ %more, %loop ]
  %is_early = icmp ult i8 %i, 5
  %factor = select i1 %is_early, i32 3, i32 5
  %more = mul i32 %sum, %factor
  %next = add nuw i8 %i, 1
  %goes_on = icmp ult i8 %next, %n
  br i1 %goes_on, label %loop, label %end
end:
  ret i32 %more
}
