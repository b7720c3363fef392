; passes: recursive-attrs,licm,constmerge
; CHECK: @first = private unnamed_addr constant [2 x i32] [i32 3, i32 4], align 8
; CHECK-NOT: @second =
; CHECK: @named = internal constant
; CHECK: @listed = constant ptr getelementptr (i8, ptr @first, i64 4)
@first = private unnamed_addr constant [2 x i32] [i32 3, i32 4], align 4
@second = private unnamed_addr constant [2 x i32] [i32 3, i32 4], align 8
@named = internal constant [2 x i32] [i32 3, i32 4]
@listed = constant ptr getelementptr (i8, ptr @second, i64 4)
@cases = constant [4 x ptr] [ptr @repeats, ptr @repeats_loudly, ptr @reads_tables, ptr null]
declare i32 @note(i32)

define i32 @is_even(i32 %n) {
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %yes, label %down
down:
  %less = add i32 %n, -1
  %r = call i32 @is_odd(i32 %less)
  ret i32 %r
yes:
  ret i32 1
}

define i32 @is_odd(i32 %n) {
  %even = call i32 @is_even(i32 %n)
  %r = xor i32 %even, 1
  ret i32 %r
}

define i32 @ping(i32 %n) {
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %done, label %down
down:
  %r = call i32 @pong(i32 %n)
  ret i32 %r
done:
  ret i32 1
}

define i32 @pong(i32 %n) {
  %less = add i32 %n, -1
  %r = call i32 @ping(i32 %less)
  call i32 @note(i32 %n)
  ret i32 %r
}

; CHECK-LABEL: @repeats(
; CHECK: call i32 @is_even
; CHECK: loop:
define i32 @repeats(i32 %a, i32 %b) {
entry:
  %n = and i32 %a, 7
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %next, %loop ]
  %even = call i32 @is_even(i32 %n)
  %step = add i32 %even, 1
  %next = add i32 %sum, %step
  %more = icmp ult i32 %next, 9
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @repeats_loudly(
; CHECK: loop:
; CHECK: call i32 @ping
define i32 @repeats_loudly(i32 %a, i32 %b) {
entry:
  %n = and i32 %a, 7
  br label %loop
loop:
  %sum = phi i32 [ 0, %entry ], [ %next, %loop ]
  %step = call i32 @ping(i32 %n)
  %next = add i32 %sum, %step
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @reads_tables(
; CHECK: getelementptr i32, ptr @first
define i32 @reads_tables(i32 %a, i32 %b) {
  %i = and i32 %a, 1
  %at = getelementptr i32, ptr @second, i32 %i
  %r = load i32, ptr %at
  ret i32 %r
}
