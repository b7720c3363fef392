; passes: tailcallelim
; CHECK-LABEL: @zero_or_one(
; CHECK-NOT: call i32
; CHECK: ret i32
define i32 @zero_or_one(i32 %n) {
entry:
  %is_last = icmp ult i32 %n, 2
  br i1 %is_last, label %base, label %deeper
base:
  ret i32 1
deeper:
  %half = lshr i32 %n, 1
  %inner = call i32 @zero_or_one(i32 %half)
  %truth = icmp ne i32 %inner, 0
  %r = zext i1 %truth to i32
  ret i32 %r
}

; CHECK-LABEL: @other_numbers(
; CHECK: call i32
define i32 @other_numbers(i32 %n) {
entry:
  %is_last = icmp ult i32 %n, 2
  br i1 %is_last, label %base, label %deeper
base:
  ret i32 2
deeper:
  %half = lshr i32 %n, 1
  %inner = call i32 @other_numbers(i32 %half)
  %truth = icmp ne i32 %inner, 0
  %r = zext i1 %truth to i32
  ret i32 %r
}
