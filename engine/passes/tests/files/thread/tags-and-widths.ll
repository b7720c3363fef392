; passes: correlated-propagation

declare void @keep()

; CHECK-LABEL: @tag_is_one(
; CHECK: phi i64 [ 1, %entry ], [ %other, %none ]
define i64 @tag_is_one(i64 %tag, i64 %other) {
entry:
  %some = trunc nuw i64 %tag to i1
  br i1 %some, label %join, label %none
none:
  call void @keep()
  br label %join
join:
  %merged = phi i64 [ %tag, %entry ], [ %other, %none ]
  ret i64 %merged
}

; CHECK-LABEL: @tag_is_only_odd(
; CHECK: phi i64 [ %tag, %entry ], [ %other, %none ]
define i64 @tag_is_only_odd(i64 %tag, i64 %other) {
entry:
  %some = trunc i64 %tag to i1
  br i1 %some, label %join, label %none
none:
  call void @keep()
  br label %join
join:
  %merged = phi i64 [ %tag, %entry ], [ %other, %none ]
  ret i64 %merged
}

; CHECK-LABEL: @both_fit(
; CHECK: udiv i32
define i64 @both_fit(i64 %x, i64 %y) {
  %dividend = lshr i64 %x, 32
  %divisor = and i64 %y, 255
  %quotient = udiv i64 %dividend, %divisor
  ret i64 %quotient
}

; CHECK-LABEL: @one_bit_too_many(
; CHECK: udiv i64
define i64 @one_bit_too_many(i64 %x, i64 %y) {
  %dividend = lshr i64 %x, 31
  %divisor = and i64 %y, 255
  %quotient = udiv i64 %dividend, %divisor
  ret i64 %quotient
}
