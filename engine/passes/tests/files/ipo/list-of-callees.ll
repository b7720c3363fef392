; passes: inline,loop-unroll-full<callees;if-listed>,sroa,inline<newly-direct>
; also: default<O2>
; A short loop over a list of functions on the stack is unrolled in time for them to be inlined.

@format = constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @double(i32 %x) {
  %doubled = shl i32 %x, 1
  ret i32 %doubled
}

define i32 @flip(i32 %x) {
  %flipped = xor i32 %x, 5
  ret i32 %flipped
}

; CHECK-LABEL: @all_steps(
; CHECK-NOT: call
; CHECK: ret i32
define i32 @all_steps(i32 %x, i64 %n) {
entry:
  %steps = alloca [2 x ptr]
  %second = getelementptr i8, ptr %steps, i64 8
  store ptr @double, ptr %steps
  store ptr @flip, ptr %second
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %y = phi i32 [ %x, %entry ], [ %z, %loop ]
  %at = getelementptr inbounds ptr, ptr %steps, i64 %i
  %step = load ptr, ptr %at
  %z = call i32 %step(i32 %y)
  %next = add nuw i64 %i, 1
  %is_done = icmp eq i64 %next, 2
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %z
}

; CHECK-LABEL: @some_steps(
; CHECK: call i32 %step(
define i32 @some_steps(i32 %x, i64 %n) {
entry:
  %steps = alloca [2 x ptr]
  %second = getelementptr i8, ptr %steps, i64 8
  store ptr @double, ptr %steps
  store ptr @flip, ptr %second
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %y = phi i32 [ %x, %entry ], [ %z, %loop ]
  %at = getelementptr inbounds ptr, ptr %steps, i64 %i
  %step = load ptr, ptr %at
  %z = call i32 %step(i32 %y)
  %next = add nuw i64 %i, 1
  %is_done = icmp eq i64 %next, %n
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %z
}

define i32 @main() {
  %all = call i32 @all_steps(i32 9, i64 0)
  %some = call i32 @some_steps(i32 9, i64 1)
  call i32 (ptr, ...) @printf(ptr @format, i32 %all, i32 %some)
  ret i32 0
}
