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

; CHECK-LABEL: @size_is_one(
; CHECK: @take(ptr %p, ptr %p, i64 1)
define void @size_is_one(ptr %p, i64 %length) {
entry:
  %size = call i64 @llvm.umin.i64(i64 %length, i64 1)
  %empty = icmp eq i64 %length, 0
  br i1 %empty, label %end, label %some
some:
  call void @take(ptr %p, ptr %p, i64 %size)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @size_is_one_or_two(
; CHECK: @take(ptr %p, ptr %p, i64 %size)
define void @size_is_one_or_two(ptr %p, i64 %length) {
entry:
  %size = call i64 @llvm.umin.i64(i64 %length, i64 2)
  %empty = icmp eq i64 %length, 0
  br i1 %empty, label %end, label %some
some:
  call void @take(ptr %p, ptr %p, i64 %size)
  br label %end
end:
  ret void
}

declare void @take(ptr, ptr, i64)

; CHECK-LABEL: @half_of_a_gap(
; CHECK: udiv i32 %gap, 2
define i32 @half_of_a_gap(i32 %low, i32 %high) {
entry:
  %ordered = icmp sle i32 %low, %high
  br i1 %ordered, label %search, label %end
search:
  %gap = sub nsw i32 %high, %low
  %half = sdiv i32 %gap, 2
  ret i32 %half
end:
  ret i32 0
}

; CHECK-LABEL: @ordered_without_signs(
; CHECK: sdiv i32 %gap, 2
define i32 @ordered_without_signs(i32 %low, i32 %high) {
entry:
  %ordered = icmp ule i32 %low, %high
  br i1 %ordered, label %search, label %end
search:
  %gap = sub nsw i32 %high, %low
  %half = sdiv i32 %gap, 2
  ret i32 %half
end:
  ret i32 0
}
