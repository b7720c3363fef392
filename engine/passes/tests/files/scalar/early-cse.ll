; passes: early-cse
; also: five
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare i32 @note(i32)
@first = global i32 0
@second = global i32 0
@either = global ptr @first

define void @bump() {
  %old = load i32, ptr @first
  %new = add i32 %old, 1
  store i32 %new, ptr @first
  ret void
}

; The sum that stays keeps only the flags of both.
; CHECK-LABEL: @commuted(
; CHECK-NEXT: %a = add i8 %narrow.x, %narrow.y
; CHECK-NEXT: mul i8 %a, %a
define i8 @commuted(i8 %narrow.x, i8 %narrow.y) {
  %a = add nsw i8 %narrow.x, %narrow.y
  %b = add i8 %narrow.y, %narrow.x
  %result = mul i8 %a, %b
  ret i8 %result
}

; CHECK-LABEL: @siblings(
; CHECK-COUNT-2: mul i32 %x, %y
define i32 @siblings(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, 3
  br i1 %less, label %left, label %right
left:
  %a = mul i32 %x, %y
  ret i32 %a
right:
  %b = mul i32 %x, %y
  ret i32 %b
}

; CHECK-LABEL: @condition_settled(
; CHECK: ret i32 %x
define i32 @condition_settled(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  br i1 %less, label %inside, label %outside
inside:
  %again = icmp sgt i32 %y, %x
  %result = select i1 %again, i32 %x, i32 9
  ret i32 %result
outside:
  ret i32 0
}

; CHECK-LABEL: @past_other_store(
; CHECK-NOT: store i32 1
; CHECK: ret i32 %x
define i32 @past_other_store(i32 %x, i32 %y) {
  store i32 1, ptr @first
  store i32 %x, ptr @first
  store i32 %y, ptr @second
  %result = load i32, ptr @first
  ret i32 %result
}

; CHECK-LABEL: @not_past_possible_alias(
; CHECK: %result = load i32, ptr @first
define i32 @not_past_possible_alias(i32 %x, i32 %y) {
  %other = load ptr, ptr @either
  store i32 %x, ptr @first
  store i32 %y, ptr %other
  %result = load i32, ptr @first
  ret i32 %result
}

; CHECK-LABEL: @not_past_call_on_one_path(
; CHECK: %result = load i32, ptr @first
define i32 @not_past_call_on_one_path(i32 %x, i32 %y) {
  store i32 %x, ptr @first
  %odd = trunc i32 %y to i1
  br i1 %odd, label %call, label %done
call:
  call void @bump()
  br label %done
done:
  %result = load i32, ptr @first
  ret i32 %result
}

; CHECK-LABEL: @store_seen_before_overwritten(
; CHECK-COUNT-2: store i32
define i32 @store_seen_before_overwritten(i32 %x, i32 %y) {
  %other = load ptr, ptr @either
  store i32 %x, ptr @first
  %result = load i32, ptr %other
  store i32 %y, ptr @first
  ret i32 %result
}

; The functions that the harness calls with pairs of numbers.
@cases = constant [7 x ptr] [
  ptr @siblings, ptr @condition_settled, ptr @past_other_store, ptr @not_past_possible_alias,
  ptr @not_past_call_on_one_path, ptr @store_seen_before_overwritten, ptr null
]
