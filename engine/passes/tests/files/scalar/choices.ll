; passes: simplifycfg<before-threading;switch-to-lookup>,jump-threading<merges>,instcombine,gvn
; also: default<O2>
@cases = constant [11 x ptr] [ptr @one_bit_apart, ptr @two_bits_apart, ptr @optional, ptr @unwrapped, ptr @maybe_unused, ptr @clamped, ptr @vowel, ptr @padded, ptr @partly_known, ptr @unknown_divisor, ptr null]
declare i32 @note(i32)

; CHECK-LABEL: @optional(
; CHECK-NOT: select
; CHECK: ret
define i32 @optional(i32 %a, i32 %b) {
entry:
  %empty = icmp eq i32 %a, %b
  br i1 %empty, label %merge, label %some
some:
  %next = add i32 %a, 1
  br label %merge
merge:
  %tag = phi i64 [ 0, %entry ], [ 1, %some ]
  %item = phi i32 [ %a, %entry ], [ %next, %some ]
  %is_some = trunc i64 %tag to i1
  br i1 %is_some, label %use, label %exit
use:
  call i32 @note(i32 %item)
  br label %exit
exit:
  ret i32 %item
}

; CHECK-LABEL: @unwrapped(
; CHECK-NOT: {{select|phi}}
; CHECK: ret
define i32 @unwrapped(i32 %a, i32 %b) {
entry:
  %slot = alloca i32
  store i32 %a, ptr %slot
  %n = call i32 @note(i32 %b)
  %never = icmp eq i32 %n, -1
  br i1 %never, label %merge, label %some
some:
  call i32 @note(i32 %a)
  br label %merge
merge:
  %item = phi ptr [ null, %entry ], [ %slot, %some ]
  %r = load i32, ptr %item
  ret i32 %r
}

; The call might not return, so null need not be loaded from.
; CHECK-LABEL: @maybe_unused(
; CHECK: phi ptr
define i32 @maybe_unused(i32 %a, i32 %b) {
entry:
  %slot = alloca i32
  store i32 %a, ptr %slot
  %n = call i32 @note(i32 %b)
  %never = icmp eq i32 %n, -1
  br i1 %never, label %merge, label %some
some:
  call i32 @note(i32 %a)
  br label %merge
merge:
  %item = phi ptr [ null, %entry ], [ %slot, %some ]
  call i32 @note(i32 0)
  %r = load i32, ptr %item
  ret i32 %r
}

; CHECK-LABEL: @clamped(
; CHECK-NOT: load
; CHECK: ret
define i32 @clamped(i32 %a, i32 %b) {
  %x = alloca i32
  %low = alloca i32
  %high = alloca i32
  store i32 %a, ptr %x
  store i32 2, ptr %low
  store i32 %b, ptr %high
  %under = icmp slt i32 %a, 2
  %over = icmp sgt i32 %a, %b
  %upper = select i1 %over, ptr %high, ptr %x
  %chosen = select i1 %under, ptr %low, ptr %upper
  %r = load i32, ptr %chosen
  ret i32 %r
}

; CHECK-LABEL: @vowel(
; CHECK-NOT: switch
; CHECK: lshr i32
define i32 @vowel(i32 %c, i32 %b) {
entry:
  switch i32 %c, label %exit [ i32 1, label %yes  i32 256, label %end  i32 5, label %yes  i32 16, label %yes  i32 31, label %yes ]
yes:
  br label %exit
end:
  %n = call i32 @note(i32 %b)
  ret i32 %n
exit:
  %r = phi i32 [ 0, %entry ], [ 1, %yes ]
  ret i32 %r
}

; CHECK-LABEL: @padded(
; CHECK-NOT: icmp
; CHECK: load
define i32 @padded(i32 %a, i32 %b) {
entry:
  %month = urem i32 %a, 6
  switch i32 %month, label %exit [ i32 1, label %short  i32 3, label %middle  i32 4, label %middle ]
short:
  br label %exit
middle:
  br label %exit
exit:
  %r = phi i32 [ 3100, %entry ], [ 2800, %short ], [ 3000, %middle ]
  ret i32 %r
}

; CHECK-LABEL: @partly_known(
; CHECK: merge:
; CHECK-NOT: mul
; CHECK: ret
define i32 @partly_known(i32 %a, i32 %b) {
entry:
  %less = icmp slt i32 %a, %b
  br i1 %less, label %known, label %other
known:
  %product = mul i32 %a, %b
  call i32 @note(i32 %product)
  br label %merge
other:
  call i32 @note(i32 %b)
  br label %merge
merge:
  %again = mul i32 %a, %b
  ret i32 %again
}

; The call before the second division might not return.
; CHECK-LABEL: @unknown_divisor(
; CHECK: merge:
; CHECK: udiv
define i32 @unknown_divisor(i32 %a, i32 %b) {
entry:
  %d = or i32 %b, 1
  %less = icmp slt i32 %a, %b
  br i1 %less, label %known, label %other
known:
  %quotient = udiv i32 %a, %d
  call i32 @note(i32 %quotient)
  br label %merge
other:
  call i32 @note(i32 %b)
  br label %merge
merge:
  call i32 @note(i32 %a)
  %again = udiv i32 %a, %d
  ret i32 %again
}

; CHECK-LABEL: @literal_length(
; CHECK-NEXT: ret i64 4
define i64 @literal_length() {
  %length = add i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @cases, i64 4) to i64), i64 ptrtoint (ptr @cases to i64)), 0
  ret i64 %length
}

; CHECK-LABEL: @chosen_below(
; CHECK: call i32 @note(i32 %b)
define void @chosen_below(i1 %c, i32 %a, i32 %b) {
  %chosen = select i1 %c, i32 %a, i32 %b
  br i1 %c, label %exit, label %use
use:
  call i32 @note(i32 %chosen)
  br label %exit
exit:
  ret void
}

; CHECK-LABEL: @packed(
; CHECK-NOT: i64
; CHECK: ret i32
define i32 @packed(i1 %c, i32 %a) {
  %wide = zext i32 %a to i64
  %some = or disjoint i64 %wide, 4294967296
  %optional = select i1 %c, i64 %some, i64 0
  %value = trunc i64 %optional to i32
  %flag = and i64 %optional, 4294967296
  %is_none = icmp eq i64 %flag, 0
  %r = select i1 %is_none, i32 1, i32 %value
  ret i32 %r
}

; CHECK-LABEL: @one_bit_apart(
; CHECK-NOT: switch
; CHECK: select
define i32 @one_bit_apart(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 15
  switch i32 %low, label %other [ i32 12, label %exit  i32 14, label %exit ]
other:
  br label %exit
exit:
  %chosen = phi i32 [ %a, %entry ], [ %a, %entry ], [ %b, %other ]
  ret i32 %chosen
}

; CHECK-LABEL: @two_bits_apart(
; CHECK: switch
define i32 @two_bits_apart(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 15
  switch i32 %low, label %other [ i32 9, label %exit  i32 12, label %exit ]
other:
  br label %exit
exit:
  %chosen = phi i32 [ %a, %entry ], [ %a, %entry ], [ %b, %other ]
  ret i32 %chosen
}
