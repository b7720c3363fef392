; passes: correlated-propagation
; also: default<O2>
@cases = constant [4 x ptr] [ptr @width_of_code, ptr @same_test_again, ptr @arm_is_loaded, ptr null]
@cell = global i32 7
declare i32 @note(i32)

; A byte is small on its edge, so only the other edge has to ask.
; CHECK-LABEL: @width_of_code(
; CHECK: long:
; CHECK: select
; CHECK: merge:
; CHECK: phi i32 {{.*}}[ 1, %short ]
; CHECK-NOT: select
; CHECK: ret
define i32 @width_of_code(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %use ]
  %x = call i32 @note(i32 %a)
  %is_short = icmp slt i32 %x, %b
  br i1 %is_short, label %short, label %long
long:
  %y = call i32 @note(i32 %x)
  br label %merge
short:
  %byte = and i32 %x, 127
  br label %merge
merge:
  %code = phi i32 [ %byte, %short ], [ %y, %long ]
  br label %use
use:
  %small = icmp ult i32 %code, 128
  %high = lshr i32 %code, 6
  %width = select i1 %small, i32 1, i32 %high
  %seen = call i32 @note(i32 %width)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %seen
}

; CHECK-LABEL: @same_test_again(
; CHECK: some:
; CHECK: add i32 %y, %total
; CHECK-NOT: select
; CHECK: ret
define i32 @same_test_again(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %merge ]
  %total = phi i32 [ %a, %entry ], [ %kept, %merge ]
  %is_some = icmp slt i32 %total, %b
  br i1 %is_some, label %some, label %merge
some:
  %y = call i32 @note(i32 %total)
  br label %merge
merge:
  %value = phi i32 [ undef, %loop ], [ %y, %some ]
  %sum = add i32 %value, %total
  %kept = select i1 %is_some, i32 %sum, i32 %total
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %kept
}

; The load cannot move ahead of the store.
; CHECK-LABEL: @arm_is_loaded(
; CHECK: merge:
; CHECK: select i1 %is_some, i32 %loaded
define i32 @arm_is_loaded(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %merge ]
  %total = phi i32 [ %a, %entry ], [ %kept, %merge ]
  %is_some = icmp slt i32 %total, %b
  br i1 %is_some, label %some, label %merge
some:
  %y = call i32 @note(i32 %total)
  br label %merge
merge:
  store i32 %i, ptr @cell
  %loaded = load i32, ptr @cell
  %kept = select i1 %is_some, i32 %loaded, i32 %total
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %kept
}

; CHECK-LABEL: @some_and_smaller(
; CHECK: merge:
; CHECK-NOT: select
; CHECK: exit:
define i32 @some_and_smaller(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %merge ]
  %at = phi i32 [ 0, %entry ], [ %new_at, %merge ]
  %place = getelementptr i8, ptr %p, i32 %i
  %x = load i8, ptr %place
  %is_some = icmp sgt i8 %x, 9
  %is_odd = trunc i8 %x to i1
  br i1 %is_some, label %some, label %merge
some:
  %y = udiv i8 100, %x
  br label %merge
merge:
  %payload = phi i8 [ %y, %some ], [ 0, %loop ]
  %is_small = icmp ult i8 %payload, %x
  %is_new = and i1 %is_some, %is_small
  %new_at = select i1 %is_new, i32 %i, i32 %at
  %next = add i32 %i, 1
  %goes_on = icmp ult i32 %next, %n
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i32 %new_at
}

; CHECK-LABEL: @odd_and_smaller(
; CHECK: merge:
; CHECK: select
define i32 @odd_and_smaller(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %merge ]
  %at = phi i32 [ 0, %entry ], [ %new_at, %merge ]
  %place = getelementptr i8, ptr %p, i32 %i
  %x = load i8, ptr %place
  %is_some = icmp sgt i8 %x, 9
  %is_odd = trunc i8 %x to i1
  br i1 %is_some, label %some, label %merge
some:
  %y = udiv i8 100, %x
  br label %merge
merge:
  %payload = phi i8 [ %y, %some ], [ 0, %loop ]
  %is_small = icmp ult i8 %payload, %x
  %is_new = and i1 %is_odd, %is_small
  %new_at = select i1 %is_new, i32 %i, i32 %at
  %next = add i32 %i, 1
  %goes_on = icmp ult i32 %next, %n
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i32 %new_at
}
