; passes: instcombine
declare i1 @ask(i32)

; CHECK-LABEL: @two_values(
; CHECK: i32 1, i32 %x
define void @two_values(i32 %x) {
entry:
  br label %loop
loop:
  %flag = phi i32 [ 0, %entry ], [ %next, %loop ]
  %is_set = icmp ne i32 %flag, 0
  %r = select i1 %is_set, i32 %flag, i32 %x
  %c = call i1 @ask(i32 %r)
  %next = select i1 %c, i32 1, i32 %flag
  %more = call i1 @ask(i32 0)
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @any_value(
; CHECK: i32 %flag, i32 %x
define void @any_value(i32 %x) {
entry:
  br label %loop
loop:
  %flag = phi i32 [ 0, %entry ], [ %next, %loop ]
  %is_set = icmp ne i32 %flag, 0
  %r = select i1 %is_set, i32 %flag, i32 %x
  %c = call i1 @ask(i32 %r)
  %next = select i1 %c, i32 %x, i32 %flag
  %more = call i1 @ask(i32 0)
  br i1 %more, label %loop, label %done
done:
  ret void
}
