; passes: simplifycfg<strict-tests>

; CHECK-LABEL: @asks_which_ended_it(
; CHECK: exit:
; CHECK-NEXT: phi i64
; CHECK-NEXT: ret i64
define i64 @asks_which_ended_it(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i64 %i
  %x = load i8, ptr %at, !noundef !{}
  %next = add i64 %i, 1
  %small = icmp ult i8 %x, 99
  %other = icmp ult i64 %next, %n
  %test = select i1 %small, i1 %other, i1 false
  br i1 %test, label %loop, label %exit
exit:
  %end = select i1 %small, i64 %next, i64 %i
  ret i64 %end
}

; The second condition is not known where the first has failed.
; CHECK-LABEL: @asks_for_the_second(
; CHECK: select i1 %other
define i64 @asks_for_the_second(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr i8, ptr %p, i64 %i
  %x = load i8, ptr %at, !noundef !{}
  %next = add i64 %i, 1
  %small = icmp ult i8 %x, 99
  %other = icmp ult i64 %next, %n
  %test = select i1 %small, i1 %other, i1 false
  br i1 %test, label %loop, label %exit
exit:
  %end = select i1 %other, i64 %next, i64 %i
  ret i64 %end
}

; CHECK-LABEL: @falls_back(
; CHECK: %end = phi i8 [ %link, %step ], [ 0, %loop ]
define i8 @falls_back(ptr %links, i8 %start) {
entry:
  br label %loop
loop:
  %k = phi i8 [ %start, %entry ], [ %link, %step ]
  %is_root = icmp eq i8 %k, 0
  br i1 %is_root, label %exit, label %step
step:
  %at = getelementptr i8, ptr %links, i8 %k
  %link = load i8, ptr %at
  %is_back = icmp ult i8 %link, %k
  br i1 %is_back, label %loop, label %exit
exit:
  %end = phi i8 [ %link, %step ], [ %k, %loop ]
  ret i8 %end
}

; CHECK-LABEL: @leaves_where_it_differs(
; CHECK: %end = phi i8 [ %link, %step ], [ %k, %loop ]
define i8 @leaves_where_it_differs(ptr %links, i8 %start) {
entry:
  br label %loop
loop:
  %k = phi i8 [ %start, %entry ], [ %link, %step ]
  %is_root = icmp eq i8 %k, 0
  br i1 %is_root, label %step, label %exit
step:
  %link = load volatile i8, ptr %links
  %is_back = icmp ult i8 %link, 5
  br i1 %is_back, label %loop, label %exit
exit:
  %end = phi i8 [ %link, %step ], [ %k, %loop ]
  ret i8 %end
}
