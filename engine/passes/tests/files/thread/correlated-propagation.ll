; passes: correlated-propagation
; also: five
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare i32 @note(i32)

; CHECK-LABEL: @within_bounds(
; CHECK: add nuw nsw i32 %x, 1
; CHECK: udiv i32
; CHECK: select i1 true, i32 %third
define i32 @within_bounds(i32 %x, i32 %y) {
  %small = icmp ult i32 %x, 100
  br i1 %small, label %inside, label %outside
inside:
  %next = add i32 %x, 1
  %third = sdiv i32 %next, 3
  %fits = icmp slt i32 %third, 34
  %result = select i1 %fits, i32 %third, i32 %y
  ret i32 %result
outside:
  ret i32 0
}

; CHECK-LABEL: @bound_does_not_dominate(
; CHECK: add i32 %x, 1
; CHECK: sdiv i32
define i32 @bound_does_not_dominate(i32 %x, i32 %y) {
  %small = icmp ult i32 %x, 100
  br i1 %small, label %inside, label %join
inside:
  %a = call i32 @note(i32 1)
  br label %join
join:
  %next = add i32 %x, 1
  %third = sdiv i32 %next, 3
  ret i32 %third
}

; CHECK-LABEL: @transitive(
; CHECK: zext i1 true
define i32 @transitive(i32 %x, i32 %y) {
  %z = call i32 @note(i32 0)
  %first = icmp slt i32 %x, %y
  %second = icmp sle i32 %y, %z
  %both = and i1 %first, %second
  br i1 %both, label %inside, label %outside
inside:
  %less = icmp slt i32 %x, %z
  %result = zext i1 %less to i32
  ret i32 %result
outside:
  ret i32 7
}

; CHECK-LABEL: @impossible_case(
; CHECK: switch i32 %low
; CHECK-NOT: i32 9, label
; CHECK: ]
define i32 @impossible_case(i32 %x, i32 %y) {
  %low = and i32 %x, 7
  switch i32 %low, label %other [ i32 9, label %nine
                                  i32 2, label %two ]
nine:
  ret i32 9
two:
  ret i32 2
other:
  ret i32 %y
}

; The functions that the harness calls with pairs of numbers.
@cases = constant [5 x ptr] [
  ptr @within_bounds, ptr @bound_does_not_dominate, ptr @transitive, ptr @impossible_case, ptr null
]

; CHECK-LABEL: @either_range(
; CHECK-NOT: icmp ult i32 %c, 128
; CHECK: icmp ult i32 %c, 100
define i1 @either_range(i32 %c) {
  %from_upper = add i32 %c, -65
  %upper = icmp ult i32 %from_upper, 26
  %from_lower = add i32 %c, -97
  %lower = icmp ult i32 %from_lower, 26
  %letter = or i1 %upper, %lower
  br i1 %letter, label %yes, label %no
yes:
  %ascii = icmp ult i32 %c, 128
  %early = icmp ult i32 %c, 100
  %both = and i1 %ascii, %early
  ret i1 %both
no:
  ret i1 false
}

; CHECK-LABEL: @generator(
; CHECK: urem
; CHECK: srem i32 %falling
define i32 @generator(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %state = phi i32 [ 1325, %entry ], [ %new, %loop ]
  %signed = phi i32 [ 1325, %entry ], [ %new_signed, %loop ]
  %scaled = mul nsw i32 %state, 3125
  %new = srem i32 %scaled, 65521
  %falling = add nsw i32 %signed, -700
  %new_signed = srem i32 %falling, 1021
  %next = add i8 %i, 1
  %more = icmp ult i8 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %sum = add i32 %new, %new_signed
  ret i32 %sum
}

; CHECK-LABEL: @wraps_once(
; CHECK: call i8 @llvm.umin.i8
; CHECK: urem i32 %further, 26
define i32 @wraps_once(i32 %x) {
  %letter = and i32 %x, 31
  %near = add i32 %letter, 20
  %once = urem i32 %near, 26
  %further = add i32 %letter, 21
  %twice = urem i32 %further, 26
  %sum = add i32 %once, %twice
  ret i32 %sum
}

; CHECK-LABEL: @constant_tested_first(
; CHECK: select i1 %more, i32 21, i32 %x
define i32 @constant_tested_first(i32 %x) {
  %more = icmp ult i32 21, %x
  %least = select i1 %more, i32 21, i32 %x
  ret i32 %least
}
