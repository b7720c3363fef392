; passes: expression-search<loops>

; CHECK-LABEL: @in_and_after_a_loop(
; CHECK: %all = or i32
; CHECK: %outside = add i32
define i32 @in_and_after_a_loop(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ %a, %entry ], [ %mixed, %loop ]
  %both = and i32 %x, %b
  %either = xor i32 %x, %b
  %all = add i32 %both, %either
  %mixed = call i32 @note(i32 %all)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  %common = and i32 %a, %mixed
  %differing = xor i32 %a, %mixed
  %outside = add i32 %common, %differing
  ret i32 %outside
}

declare i32 @note(i32)
