; passes: jump-threading,simplifycfg
; also: five
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare i32 @note(i32)

; CHECK-LABEL: @range_before_merge(
; CHECK: call i32 @note(i32 1)
; CHECK-NEXT: call i32 @note(i32 3)
; CHECK-NEXT: br label %yes
define i32 @range_before_merge(i32 %x, i32 %y) {
  %large = icmp sgt i32 %x, 10
  br i1 %large, label %left, label %right
left:
  %a = call i32 @note(i32 1)
  br label %join
right:
  %b = call i32 @note(i32 2)
  br label %join
join:
  %c = call i32 @note(i32 3)
  %above = icmp sgt i32 %x, 5
  br i1 %above, label %yes, label %no
yes:
  ret i32 %c
no:
  ret i32 %y
}

; A signed bound says nothing of the unsigned one on the path where it fails, nor here where it holds.
; CHECK-LABEL: @other_signedness(
; CHECK: call i32 @note(i32 3)
; CHECK-NOT: call i32 @note(i32 3)
; CHECK: ret i32 %y
define i32 @other_signedness(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  br i1 %less, label %left, label %join
left:
  %a = call i32 @note(i32 1)
  br label %join
join:
  %c = call i32 @note(i32 3)
  %below = icmp ult i32 %x, %y
  br i1 %below, label %yes, label %no
yes:
  ret i32 %c
no:
  ret i32 %y
}

; CHECK-LABEL: @too_much_to_copy(
; CHECK: call i32 @note(i32 5)
; CHECK-NOT: call i32 @note(i32 5)
; CHECK: ret i32 %y
define i32 @too_much_to_copy(i32 %x, i32 %y) {
entry:
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %left, label %join
left:
  %a = call i32 @note(i32 1)
  br label %join
join:
  %b = call i32 @note(i32 3)
  %c = call i32 @note(i32 4)
  %d = call i32 @note(i32 5)
  br i1 %zero, label %yes, label %no
yes:
  ret i32 %d
no:
  ret i32 %y
}

; The first state leads straight to the second.
; CHECK-LABEL: @machine(
; CHECK: call i32 @note(i32 10)
; CHECK-NOT: br label %loop
; CHECK: call i32 @note(i32 11)
define i32 @machine(i32 %x, i32 %y) {
entry:
  %start = and i32 %x, 3
  br label %loop
loop:
  %state = phi i32 [ %start, %entry ], [ 1, %first ], [ 3, %second ], [ 0, %third ]
  switch i32 %state, label %done [ i32 0, label %first
                                   i32 1, label %second
                                   i32 2, label %third ]
first:
  %a = call i32 @note(i32 10)
  br label %loop
second:
  %b = call i32 @note(i32 11)
  br label %loop
third:
  %c = call i32 @note(i32 12)
  br label %loop
done:
  ret i32 %state
}

; The functions that the harness calls with pairs of numbers.
@cases = constant [5 x ptr] [
  ptr @range_before_merge, ptr @other_signedness, ptr @too_much_to_copy, ptr @machine, ptr null
]

; CHECK-LABEL: @state_by_select(
; CHECK-NOT: select i1 %odd
; CHECK: ret
define i32 @state_by_select(i32 %bits, i32 %start) {
entry:
  br label %loop
loop:
  %state = phi i32 [ %start, %entry ], [ %next, %latch ]
  %rest = phi i32 [ %bits, %entry ], [ %fewer, %latch ]
  %odd = trunc i32 %rest to i1
  switch i32 %state, label %exit [ i32 0, label %outside  i32 1, label %inside  i32 2, label %escaped ]
outside:
  call i32 @note(i32 10)
  %opened = select i1 %odd, i32 1, i32 %state
  br label %latch
inside:
  call i32 @note(i32 11)
  %closed = select i1 %odd, i32 2, i32 3
  br label %latch
escaped:
  call i32 @note(i32 12)
  br label %latch
latch:
  %next = phi i32 [ %opened, %outside ], [ %closed, %inside ], [ 0, %escaped ]
  %fewer = lshr i32 %rest, 1
  %more = icmp ne i32 %fewer, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %rest
}
