; passes: constraint-elimination
; also: default<O2>
@cases = constant [7 x ptr] [ptr @below_minimum, ptr @falling, ptr @halfway, ptr @may_wrap, ptr @one_too_far, ptr @ring, ptr null]
declare i32 @note(i32)
declare i32 @llvm.umin.i32(i32, i32)

; CHECK-LABEL: @below_minimum(
; CHECK-NOT: icmp ult i32 %i, %a
; CHECK: ret
define i32 @below_minimum(i32 %x, i32 %y) {
entry:
  %a = and i32 %x, 15
  %n = call i32 @llvm.umin.i32(i32 %a, i32 %y)
  %none = icmp eq i32 %n, 0
  br i1 %none, label %exit, label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %inside = icmp ult i32 %i, %a
  br i1 %inside, label %body, label %fail
body:
  call i32 @note(i32 %i)
  %next = add nuw i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
fail:
  br label %exit
exit:
  %r = phi i32 [ 0, %entry ], [ 1, %body ], [ 2, %fail ]
  ret i32 %r
}

; CHECK-LABEL: @falling(
; CHECK-NOT: icmp ult i32 %below, %n
; CHECK: ret
define i32 @falling(i32 %x, i32 %n) {
entry:
  %start = and i32 %x, 15
  %fits = icmp ult i32 %start, %n
  %some = icmp ne i32 %start, 0
  %go = and i1 %fits, %some
  br i1 %go, label %loop, label %exit
loop:
  %j = phi i32 [ %start, %entry ], [ %below, %body ]
  %below = add i32 %j, -1
  %inside = icmp ult i32 %below, %n
  br i1 %inside, label %body, label %exit
body:
  %more = icmp ne i32 %below, 0
  br i1 %more, label %loop, label %exit
exit:
  %r = phi i32 [ 0, %entry ], [ 1, %loop ], [ 2, %body ]
  ret i32 %r
}

; CHECK-LABEL: @halfway(
; CHECK-NOT: icmp ult i32 %middle
; CHECK: ret
define i32 @halfway(i32 %low, i32 %high) {
entry:
  %some = icmp ult i32 %low, %high
  br i1 %some, label %split, label %exit
split:
  %size = sub i32 %high, %low
  %half = lshr i32 %size, 1
  %middle = add i32 %low, %half
  %inside = icmp ult i32 %middle, %high
  br i1 %inside, label %exit, label %fail
fail:
  call i32 @note(i32 0)
  unreachable
exit:
  %r = phi i32 [ 0, %entry ], [ %middle, %split ]
  ret i32 %r
}

; For i = -1, i + 1 is below n, and i is not.
; CHECK-LABEL: @may_wrap(
; CHECK: icmp ult i32 %i, %n
define i32 @may_wrap(i32 %start, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %latch ]
  %next = add i32 %i, 1
  %room = icmp ult i32 %next, %n
  br i1 %room, label %body, label %exit
body:
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %latch, label %exit
latch:
  %more = icmp ult i32 %next, 9
  br i1 %more, label %loop, label %exit
exit:
  %r = phi i32 [ 0, %loop ], [ 1, %body ], [ 2, %latch ]
  ret i32 %r
}

; CHECK-LABEL: @one_too_far(
; CHECK: icmp ult i32 %i, %n
define i32 @one_too_far(i32 %x, i32 %y) {
entry:
  %n = and i32 %x, 15
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %body, label %exit
body:
  %next = add nuw i32 %i, 1
  %more = icmp ule i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = phi i32 [ %i, %loop ], [ -1, %body ]
  ret i32 %r
}

; Only the remainder of the first index is left.
; CHECK-LABEL: @ring(
; CHECK: urem i32 %x
; CHECK-NOT: urem
define i32 @ring(i32 %x, i32 %y) {
entry:
  %size = or i32 %y, 1
  %first = urem i32 %x, %size
  br label %loop
loop:
  %at = phi i32 [ %first, %entry ], [ %wrapped, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %after = add i32 %at, 1
  %wrapped = urem i32 %after, %size
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 9
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %wrapped
}
