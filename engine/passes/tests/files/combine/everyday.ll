; passes: instcombine,aggressive-instcombine,instcombine

declare void @keep(i32)

; CHECK-LABEL: @sign_of_difference(
; CHECK-NEXT: call i32 @llvm.scmp.i32.i32(i32 %x, i32 %y)
define i32 @sign_of_difference(i32 %x, i32 %y) {
  %above = icmp sgt i32 %x, %y
  %below = icmp slt i32 %x, %y
  %plus = zext i1 %above to i32
  %minus = zext i1 %below to i32
  %order = sub i32 %plus, %minus
  ret i32 %order
}

; CHECK-LABEL: @less_or_whether_greater(
; CHECK-NEXT: call i32 @llvm.ucmp.i32.i8(i8 %x, i8 %y)
define i32 @less_or_whether_greater(i8 %x, i8 %y) {
  %below = icmp ult i8 %x, %y
  %above = icmp ult i8 %y, %x
  %plus = zext i1 %above to i32
  %order = select i1 %below, i32 -1, i32 %plus
  ret i32 %order
}

; CHECK-LABEL: @mixed_signs(
; CHECK-NOT: call
; CHECK: ret
define i32 @mixed_signs(i32 %x, i32 %y) {
  %above = icmp sgt i32 %x, %y
  %below = icmp ult i32 %x, %y
  %plus = zext i1 %above to i32
  %minus = zext i1 %below to i32
  %order = sub i32 %plus, %minus
  ret i32 %order
}

; CHECK-LABEL: @step_if(
; CHECK-NEXT: [[STEP:%.*]] = select i1 %c, i64 12, i64 0
; CHECK-NEXT: getelementptr inbounds nuw i8, ptr %p, i64 [[STEP]]
define ptr @step_if(ptr %p, i1 %c) {
  %next = getelementptr inbounds nuw i8, ptr %p, i64 12
  %chosen = select i1 %c, ptr %next, ptr %p
  ret ptr %chosen
}

; CHECK-LABEL: @step_from_another(
; CHECK: select i1 %c, ptr %next, ptr %q
define ptr @step_from_another(ptr %p, ptr %q, i1 %c) {
  %next = getelementptr inbounds nuw i8, ptr %p, i64 12
  %chosen = select i1 %c, ptr %next, ptr %q
  ret ptr %chosen
}

; CHECK-LABEL: @fields_put_back(
; CHECK: ret i32 %x
define i32 @fields_put_back(i32 %x, ptr %p) {
  %low = trunc i32 %x to i16
  store i16 %low, ptr %p
  %wide = zext i16 %low to i32
  %high = and i32 %x, -65536
  %whole = or i32 %high, %wide
  ret i32 %whole
}

; CHECK-LABEL: @fields_moved_down(
; CHECK: lshr i64 %x, 16
; CHECK-NOT: {{ or }}
; CHECK: ret
define i32 @fields_moved_down(i64 %x, ptr %p, ptr %q) {
  %from16 = lshr i64 %x, 16
  %from32 = lshr i64 %x, 32
  %second = trunc i64 %from16 to i16
  %third = trunc i64 %from32 to i8
  store i16 %second, ptr %p
  store i8 %third, ptr %q
  %low = zext i16 %second to i32
  %wide = zext i8 %third to i32
  %high = shl i32 %wide, 16
  %whole = or i32 %high, %low
  ret i32 %whole
}

; CHECK-LABEL: @fields_of_two(
; CHECK: or disjoint
define i32 @fields_of_two(i32 %x, i32 %y, ptr %p) {
  %low = trunc i32 %x to i16
  store i16 %low, ptr %p
  %wide = zext i16 %low to i32
  %high = and i32 %y, -65536
  %whole = or i32 %high, %wide
  ret i32 %whole
}

; CHECK-LABEL: @flag_in_a_byte(
; CHECK-NOT: phi i8
; CHECK: phi i1
; CHECK-NOT: phi i8
; CHECK: ret
define i1 @flag_in_a_byte(i32 %bits) {
entry:
  br label %loop
loop:
  %rest = phi i32 [ %bits, %entry ], [ %less, %loop ]
  %flag = phi i8 [ 1, %entry ], [ %next, %loop ]
  %was = trunc nuw i8 %flag to i1
  %fine = icmp ne i32 %rest, 6
  %both = and i1 %was, %fine
  %byte = zext i1 %both to i8
  %odd = trunc i32 %rest to i1
  %next = select i1 %odd, i8 %flag, i8 %byte
  %less = lshr i32 %rest, 1
  %done = icmp eq i32 %less, 0
  br i1 %done, label %exit, label %loop
exit:
  %result = trunc nuw i8 %next to i1
  ret i1 %result
}

; CHECK-LABEL: @tag_of_three(
; CHECK: phi i8
define i8 @tag_of_three(i1 %c, ptr %p) {
entry:
  br i1 %c, label %then, label %join
then:
  call void @keep(i32 0)
  br label %join
join:
  %tag = phi i8 [ 1, %entry ], [ 2, %then ]
  %odd = trunc i8 %tag to i1
  store i1 %odd, ptr %p
  ret i8 %tag
}

; CHECK-LABEL: @clamp_keeps_its_maximum(
; CHECK: fcmp ogt double %raised, 9.0
define i1 @clamp_keeps_its_maximum(double %x) {
  %low = fcmp olt double %x, 2.0
  %raised = select i1 %low, double 2.0, double %x
  %high = fcmp ogt double %raised, 9.0
  ret i1 %high
}

; CHECK-LABEL: @index_of_wide_counter(
; CHECK: [[ROW:%.*]] = sext i32 %row to i64
; CHECK: add nsw i64 {{.*}}%i
; CHECK: sext i32 %wrapping to i64
define void @index_of_wide_counter(ptr %p, i32 %row) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %narrow = trunc nsw i64 %i to i32
  %exact = add nsw i32 %row, %narrow
  %index = sext i32 %exact to i64
  %first = getelementptr i8, ptr %p, i64 %index
  store i8 1, ptr %first
  %wrapping = sub i32 %row, %narrow
  %other = sext i32 %wrapping to i64
  %second = getelementptr i8, ptr %p, i64 %other
  store i8 2, ptr %second
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @shorter_path(
; CHECK: call i32 @llvm.smin.i32(
define i32 @shorter_path(i32 %known, i32 %other) {
  %further = add nsw i32 %other, 1
  %shorter = icmp slt i32 %known, %further
  %best = select i1 %shorter, i32 %known, i32 %further
  ret i32 %best
}

; CHECK-LABEL: @letter_or_digit(
; CHECK-COUNT-2: icmp
; CHECK-NOT: icmp
; CHECK: ret
define i1 @letter_or_digit(i8 %c) {
  %from.upper = add i8 %c, -65
  %upper = icmp ult i8 %from.upper, 26
  %from.digit = add i8 %c, -48
  %digit = icmp ult i8 %from.digit, 10
  %from.lower = add i8 %c, -97
  %lower = icmp ult i8 %from.lower, 26
  %two = select i1 %upper, i1 true, i1 %digit
  %three = select i1 %two, i1 true, i1 %lower
  ret i1 %three
}

; CHECK-LABEL: @neither_letter_nor_digit(
; CHECK-COUNT-2: icmp
; CHECK-NOT: icmp
; CHECK: ret
define i1 @neither_letter_nor_digit(i8 %c) {
  %from.upper = add i8 %c, -65
  %upper = icmp uge i8 %from.upper, 26
  %from.digit = add i8 %c, -48
  %digit = icmp uge i8 %from.digit, 10
  %from.lower = add i8 %c, -97
  %lower = icmp uge i8 %from.lower, 26
  %two = and i1 %upper, %digit
  %three = and i1 %two, %lower
  ret i1 %three
}

; CHECK-LABEL: @runs_two_bits_apart(
; CHECK-COUNT-3: icmp
define i1 @runs_two_bits_apart(i8 %c) {
  %from.upper = add i8 %c, -65
  %upper = icmp ult i8 %from.upper, 26
  %from.digit = add i8 %c, -48
  %digit = icmp ult i8 %from.digit, 10
  %from.lower = add i8 %c, -99
  %lower = icmp ult i8 %from.lower, 26
  %two = select i1 %upper, i1 true, i1 %digit
  %three = select i1 %two, i1 true, i1 %lower
  ret i1 %three
}

; CHECK-LABEL: @table_on_the_stack(
; CHECK-NOT: alloca
; CHECK: ret
define i16 @table_on_the_stack(i1 %c, i16 %x) {
  %slot = alloca [2 x i16]
  %second = getelementptr i8, ptr %slot, i64 2
  store i16 5, ptr %slot
  store i16 9, ptr %second
  %index = zext i1 %c to i64
  %at = getelementptr i16, ptr %slot, i64 %index
  %item = load i16, ptr %at
  ret i16 %item
}

; CHECK-LABEL: @table_that_is_changed(
; CHECK: alloca
define i16 @table_that_is_changed(i1 %c, i16 %x) {
  %slot = alloca [2 x i16]
  %second = getelementptr i8, ptr %slot, i64 2
  store i16 5, ptr %slot
  store i16 9, ptr %second
  %index = zext i1 %c to i64
  %at = getelementptr i16, ptr %slot, i64 %index
  store i16 7, ptr %at
  %item = load i16, ptr %at
  ret i16 %item
}

; CHECK-LABEL: @fits_in_mask(
; CHECK-NEXT: icmp ult i32 %x, 128
define i1 @fits_in_mask(i32 %x) {
  %low = and i32 %x, 127
  %fits = icmp eq i32 %low, %x
  ret i1 %fits
}

; CHECK-LABEL: @mask_with_a_gap(
; CHECK-NOT: icmp ult
; CHECK: ret i1
define i1 @mask_with_a_gap(i32 %x) {
  %low = and i32 %x, 125
  %fits = icmp eq i32 %low, %x
  ret i1 %fits
}

; CHECK-LABEL: @shift_between_complements(
; CHECK-NEXT: ashr i32 %x, %n
; CHECK-NEXT: ret i32
define i32 @shift_between_complements(i32 %x, i32 %n) {
  %not = xor i32 %x, -1
  %shifted = ashr exact i32 %not, %n
  %back = xor i32 %shifted, -1
  ret i32 %back
}

; CHECK-LABEL: @sum_too_large(
; CHECK-NEXT: icmp sgt i8 %x, 118
define i1 @sum_too_large(i8 %x, i8 %y) {
  %pair = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %x, i8 9)
  %overflows = extractvalue { i8, i1 } %pair, 1
  ret i1 %overflows
}

; CHECK-LABEL: @difference_too_small(
; CHECK-NEXT: icmp slt i8 %x, -119
define i1 @difference_too_small(i8 %x, i8 %y) {
  %pair = call { i8, i1 } @llvm.ssub.with.overflow.i8(i8 %x, i8 9)
  %overflows = extractvalue { i8, i1 } %pair, 1
  ret i1 %overflows
}

; CHECK-LABEL: @less_the_least(
; CHECK-NEXT: icmp sgt i8 %x, -1
define i1 @less_the_least(i8 %x, i8 %y) {
  %pair = call { i8, i1 } @llvm.ssub.with.overflow.i8(i8 %x, i8 -128)
  %overflows = extractvalue { i8, i1 } %pair, 1
  ret i1 %overflows
}

; CHECK-LABEL: @sum_of_two_unknowns(
; CHECK-NEXT: call
define i1 @sum_of_two_unknowns(i8 %x, i8 %y) {
  %pair = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %x, i8 %y)
  %overflows = extractvalue { i8, i1 } %pair, 1
  ret i1 %overflows
}

; CHECK-LABEL: @chosen_place_on_the_stack(
; CHECK: phi i32
define i32 @chosen_place_on_the_stack(i1 %c, i32 %x, i32 %y) {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %x, ptr %pair
  store i32 %y, ptr %second
  br i1 %c, label %then, label %join
then:
  call void @keep(i32 0)
  br label %join
join:
  %place = phi ptr [ %pair, %entry ], [ %second, %then ]
  %chosen = load i32, ptr %place
  ret i32 %chosen
}

; CHECK-LABEL: @chosen_place_written_first(
; CHECK: phi ptr
define i32 @chosen_place_written_first(i1 %c, i32 %x, i32 %y) {
entry:
  %pair = alloca [2 x i32]
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %x, ptr %pair
  store i32 %y, ptr %second
  br i1 %c, label %then, label %join
then:
  call void @keep(i32 0)
  br label %join
join:
  %place = phi ptr [ %pair, %entry ], [ %second, %then ]
  store i32 5, ptr %second
  %chosen = load i32, ptr %place
  ret i32 %chosen
}

; CHECK-LABEL: @two_congruential_steps(
; CHECK-NEXT: mul i32 %x, 35
; CHECK-NEXT: add i32 {{.*}}, 93
; CHECK-NEXT: ret i32
define i32 @two_congruential_steps(i32 %x) {
  %moved = add nsw i32 %x, 2
  %scaled = mul nsw i32 %moved, 5
  %first = add nsw i32 %scaled, 3
  %again = mul nsw i32 %first, 7
  %second = add nsw i32 %again, 2
  ret i32 %second
}

; CHECK-LABEL: @step_that_is_used(
; CHECK: mul i32 %first, 7
define i32 @step_that_is_used(i32 %x) {
  %scaled = mul i32 %x, 5
  %first = add i32 %scaled, 3
  call void @keep(i32 %first)
  %again = mul i32 %first, 7
  ret i32 %again
}

; CHECK-LABEL: @step_waits_for_a_load(
; CHECK: select i1 %small, ptr %next, ptr %p
define ptr @step_waits_for_a_load(ptr %p) {
  %x = load i32, ptr %p
  %small = icmp ult i32 %x, 9
  %next = getelementptr inbounds nuw i8, ptr %p, i64 4
  %chosen = select i1 %small, ptr %next, ptr %p
  ret ptr %chosen
}
