; passes: simple-loop-unswitch<tight>,simplifycfg
@cases = constant [4 x ptr] [ptr @by_computed_mode, ptr @by_mode, ptr @with_call, ptr null]
declare i32 @note(i32)

; CHECK-LABEL: @by_mode(
; CHECK: freeze i32 %mode
; CHECK: switch
; CHECK-NOT: switch
define i32 @by_mode(i32 %mode, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %x = phi i32 [ %b, %entry ], [ %y, %latch ]
  switch i32 %mode, label %latch [ i32 1, label %triple  i32 2, label %flip  i32 3, label %exit ]
triple:
  %t = mul i32 %x, 3
  br label %latch
flip:
  %f = xor i32 %x, %i
  br label %latch
latch:
  %y = phi i32 [ %i, %loop ], [ %t, %triple ], [ %f, %flip ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %exit
exit:
  %r = phi i32 [ %y, %latch ], [ %x, %loop ]
  ret i32 %r
}

; CHECK-LABEL: @with_call(
; CHECK-NOT: freeze
; CHECK: br i1 %which
define i32 @with_call(i32 %a, i32 %b) {
entry:
  %which = icmp slt i32 %a, %b
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %which, label %call, label %latch
call:
  call i32 @note(i32 %i)
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %i
}

; CHECK-LABEL: @by_computed_mode(
; CHECK: switch i32 %mode
; CHECK: phi
define i32 @by_computed_mode(i32 noundef %a, i32 %b) {
entry:
  %mode = and i32 %a, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %sum = phi i32 [ %b, %entry ], [ %new, %latch ]
  switch i32 %mode, label %latch [ i32 1, label %add  i32 2, label %double ]
add:
  %more = add i32 %sum, %i
  br label %latch
double:
  %twice = shl i32 %sum, 1
  br label %latch
latch:
  %new = phi i32 [ %sum, %loop ], [ %more, %add ], [ %twice, %double ]
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, 5
  br i1 %again, label %loop, label %exit
exit:
  ret i32 %new
}
