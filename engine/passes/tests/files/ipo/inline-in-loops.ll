; passes: inline
; Calls in loops, which may cost more. What a wrapper is sure to call is as hot as the wrapper.

define void @construct(ptr %object) {
  store i32 1, ptr %object
  call void @effect(i32 0)
  call void @effect(i32 1)
  call void @effect(i32 2)
  call void @effect(i32 3)
  call void @effect(i32 4)
  call void @effect(i32 5)
  call void @effect(i32 6)
  call void @effect(i32 7)
  call void @effect(i32 8)
  call void @effect(i32 9)
  call void @effect(i32 10)
  call void @effect(i32 11)
  ret void
}

define void @checked(ptr %object, i1 %is_valid) {
  br i1 %is_valid, label %fine, label %fail
fail:
  call void @abort()
  unreachable
fine:
  call void @construct(ptr %object)
  ret void
}

define void @sometimes(ptr %object, i1 %is_wanted) {
  br i1 %is_wanted, label %wanted, label %done
wanted:
  call void @construct(ptr %object)
  br label %done
done:
  ret void
}

; CHECK-LABEL: define void @loop_of_checked(
; CHECK-NOT: call void @construct(
; CHECK: ret
define void @loop_of_checked(i1 %flag) {
entry:
  %object = alloca i32
  br label %loop
loop:
  call void @checked(ptr %object, i1 %flag)
  %again = call i1 @more(ptr %object)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: define void @loop_of_sometimes(
; CHECK: call void @construct(
; CHECK: ret
define void @loop_of_sometimes(i1 %flag) {
entry:
  %object = alloca i32
  br label %loop
loop:
  call void @sometimes(ptr %object, i1 %flag)
  %again = call i1 @more(ptr %object)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

declare void @effect(i32)
declare i1 @more(ptr)
declare void @abort() noreturn

define void @advance(ptr %state) {
  %is_done = call i1 @more(ptr %state)
  br i1 %is_done, label %done, label %work
work:
  call void @effect(i32 0)
  call void @effect(i32 1)
  call void @effect(i32 2)
  call void @effect(i32 3)
  call void @effect(i32 4)
  call void @effect(i32 5)
  call void @effect(i32 6)
  call void @effect(i32 7)
  call void @effect(i32 8)
  call void @effect(i32 9)
  call void @effect(i32 10)
  br label %done
done:
  ret void
}

; Memory that is the caller's alone is as good as a slot.
; CHECK-LABEL: define void @owns_state(
; CHECK-NOT: call void @advance(
; CHECK: ret
define void @owns_state(ptr noalias %state) {
entry:
  br label %loop
loop:
  call void @advance(ptr %state)
  %again = call i1 @more(ptr %state)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: define void @shares_state(
; CHECK: call void @advance(
; CHECK: ret
define void @shares_state(ptr %state) {
entry:
  br label %loop
loop:
  call void @advance(ptr %state)
  %again = call i1 @more(ptr %state)
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
