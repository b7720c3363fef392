; passes: simple-loop-unswitch<nontrivial>
; also: simple-loop-unswitch,simplifycfg
@cases = constant [5 x ptr] [ptr @exit_at_top, ptr @part_of_test, ptr @two_copies, ptr @effect_first, ptr null]
declare i32 @note(i32)

; CHECK-LABEL: @exit_at_top(
; CHECK: br i1 %stop
; CHECK: loop:
; CHECK-NOT: br i1 %stop
define i32 @exit_at_top(i32 %a, i32 %b) {
entry:
  %stop = icmp slt i32 %a, %b
  br label %loop
loop:
  %i = phi i32 [ 2, %entry ], [ %next, %body ]
  br i1 %stop, label %exit, label %body
body:
  call i32 @note(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %i
}

; CHECK-LABEL: @part_of_test(
; CHECK: freeze i1 %go
; CHECK: loop:
; CHECK: br i1 %more
define i32 @part_of_test(i32 %a, i32 %b) {
entry:
  %go = icmp slt i32 %a, %b
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, 5
  %both = select i1 %more, i1 %go, i1 false
  br i1 %both, label %body, label %exit
body:
  call i32 @note(i32 %i)
  %next = add i32 %i, 1
  br label %loop
exit:
  ret i32 %i
}

; CHECK-LABEL: @two_copies(
; CHECK: freeze i1 %which
; CHECK-NOT: br i1 %which
define i32 @two_copies(i32 %a, i32 %b) {
entry:
  %which = icmp slt i32 %a, %b
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  br i1 %which, label %call, label %latch
call:
  %v = call i32 @note(i32 %i)
  br label %latch
latch:
  %w = phi i32 [ %v, %call ], [ %i, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %w
}

; CHECK-LABEL: @effect_first(
; CHECK: @note
; CHECK-NEXT: br i1 %stop
define i32 @effect_first(i32 %a, i32 %b) optsize {
entry:
  %stop = icmp slt i32 %a, %b
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  call i32 @note(i32 %i)
  br i1 %stop, label %exit, label %body
body:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %i
}

; CHECK-LABEL: @exit_needs_first_index(
; CHECK: [[FIRST:%.*]] = add i8 %n, -1
; CHECK: br i1 %fails
; CHECK: loop:
; CHECK-NOT: %fails
; CHECK: phi i8 {{.*}}[[FIRST]]
define i8 @exit_needs_first_index(ptr %p, i8 %n, i1 %fails) {
entry:
  br label %loop
loop:
  %count = phi i8 [ %n, %entry ], [ %index, %body ]
  %index = add i8 %count, -1
  br i1 %fails, label %failure, label %body
body:
  store volatile i8 %index, ptr %p
  %done = icmp eq i8 %index, 0
  br i1 %done, label %exit, label %loop
failure:
  ret i8 %index
exit:
  ret i8 0
}
