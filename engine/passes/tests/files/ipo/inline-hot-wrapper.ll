; passes: inline
; A callee that is too large for its wrapper is weighed again where a loop calls that wrapper.

@cell = global i32 0

define void @large(i32 %x) {
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  store volatile i32 %x, ptr @cell
  ret void
}

define void @wrapper(i32 %x) {
  call void @large(i32 %x)
  ret void
}

; CHECK-LABEL: @in_a_loop(
; CHECK: store volatile
define void @in_a_loop(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @wrapper(i32 %i)
  %next = add i32 %i, 1
  %goes_on = icmp ult i32 %next, %n
  br i1 %goes_on, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @once(
; CHECK-NEXT: call void @large(
define void @once(i32 %x) {
  call void @wrapper(i32 %x)
  ret void
}
