; passes: instcombine
; unchecked: @cube
declare i32 @note(i32)
declare void @fill(ptr)

; CHECK-LABEL: @entry_is_its_condition(
; CHECK: phi i1 [ false, %entry ], [ %odd, %more ]
define i1 @entry_is_its_condition(i32 %a) {
entry:
  %c = icmp slt i32 %a, 5
  br i1 %c, label %more, label %exit
more:
  %x = call i32 @note(i32 %a)
  %odd = trunc i32 %x to i1
  br label %exit
exit:
  %both = phi i1 [ %c, %entry ], [ %odd, %more ]
  ret i1 %both
}

; CHECK-LABEL: @entry_is_another_condition(
; CHECK: phi i1 [ %d, %entry ]
define i1 @entry_is_another_condition(i32 %a, i1 %c, i1 %d) {
entry:
  br i1 %c, label %more, label %exit
more:
  %x = call i32 @note(i32 %a)
  %odd = trunc i32 %x to i1
  br label %exit
exit:
  %both = phi i1 [ %d, %entry ], [ %odd, %more ]
  ret i1 %both
}

; CHECK-LABEL: @carry_in_a_byte(
; CHECK: phi i1 [ false, %entry ], [ %carries, %loop ]
define void @carry_in_a_byte() {
entry:
  br label %loop
loop:
  %carry = phi i8 [ 0, %entry ], [ %byte, %loop ]
  %wide = zext i8 %carry to i32
  %x = call i32 @note(i32 %wide)
  %carries = icmp ult i32 %x, 99
  %byte = zext i1 %carries to i8
  %more = icmp slt i32 %x, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @tag_of_chosen_pair(
; CHECK-NOT: extractvalue
; CHECK: ret
define i8 @tag_of_chosen_pair(i1 %c, i1 %d, ptr %out) {
entry:
  br i1 %c, label %choose, label %exit
choose:
  %pair = select i1 %d, { i8, i8 } { i8 1, i8 0 }, { i8, i8 } { i8 2, i8 0 }
  br label %exit
exit:
  %merged = phi { i8, i8 } [ zeroinitializer, %entry ], [ %pair, %choose ]
  store { i8, i8 } %merged, ptr %out
  %tag = extractvalue { i8, i8 } %merged, 0
  ret i8 %tag
}

; CHECK-LABEL: @constant_of_minimum_last(
; CHECK: @llvm.minnum.f32(float %x, float 1.0
define float @constant_of_minimum_last(float %x) {
  %least = call float @llvm.minnum.f32(float 1.0, float %x)
  ret float %least
}

; CHECK-LABEL: @fill_with_nothing(
; CHECK-NEXT: call void @llvm.memset.p0.i64(ptr %q, i8 0
; CHECK-NEXT: ret void
define void @fill_with_nothing(ptr %p, ptr %q) {
  call void @llvm.memset.p0.i64(ptr %p, i8 undef, i64 64, i1 false)
  call void @llvm.memset.p0.i64(ptr %q, i8 0, i64 64, i1 false)
  ret void
}

; CHECK-LABEL: @is_letter(
; CHECK: and i8 %c, -33
define i1 @is_letter(i8 %c) {
  %from_lower = add i8 %c, -97
  %lower = icmp ult i8 %from_lower, 26
  %from_upper = add i8 %c, -65
  %upper = icmp ult i8 %from_upper, 26
  %letter = or i1 %lower, %upper
  ret i1 %letter
}

@text = constant [4 x i8] c"abcd"
@other = constant [4 x i8] c"efgh"

; CHECK-LABEL: @length_of_literal(
; CHECK-NEXT: ret i64 3
define i64 @length_of_literal() {
  ret i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @text, i64 3) to i64), i64 ptrtoint (ptr @text to i64))
}

; CHECK-LABEL: @between_literals(
; CHECK-NEXT: ret i64 sub
define i64 @between_literals() {
  ret i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @other, i64 3) to i64), i64 ptrtoint (ptr @text to i64))
}

; CHECK-LABEL: @cube(
; CHECK-NEXT: fmul
; CHECK-NEXT: fmul
; CHECK-NEXT: ret
define double @cube(double %x) {
  %cube = call double @llvm.powi.f64.i32(double %x, i32 3)
  ret double %cube
}

; CHECK-LABEL: @load_again_past_a_minimum(
; CHECK-NOT: select i1 %less, ptr
; CHECK: ret i32
define i32 @load_again_past_a_minimum(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %less = icmp slt i32 %b, %a
  %greater = select i1 %less, ptr %p, ptr %q
  %low = call i32 @llvm.smin.i32(i32 %b, i32 %a)
  %high = load i32, ptr %greater
  %spread = sub i32 %high, %low
  ret i32 %spread
}

; CHECK-LABEL: @load_again_past_what_may_free(
; CHECK: select i1 %less, ptr %p, ptr %q
define i32 @load_again_past_what_may_free(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %less = icmp slt i32 %b, %a
  %greater = select i1 %less, ptr %p, ptr %q
  call void @fill(ptr %p)
  %high = load i32, ptr %greater
  ret i32 %high
}

@line_end = constant [2 x i8] c"\0D\0A"

; CHECK-LABEL: @length_between_addresses(
; CHECK: store i16 2573, ptr %to
define void @length_between_addresses(ptr %to) {
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr @line_end, i64 sub (i64 ptrtoint (ptr getelementptr (i8, ptr @line_end, i64 2) to i64), i64 ptrtoint (ptr @line_end to i64)), i1 false)
  ret void
}

; CHECK-LABEL: @set_unless_set(
; CHECK: ret i8 1
define i8 @set_unless_set(i8 %flag, i1 %better) {
  %is_set = trunc nuw i8 %flag to i1
  %takes = select i1 %is_set, i1 %better, i1 true
  %next = select i1 %takes, i8 1, i8 %flag
  ret i8 %next
}

; CHECK-LABEL: @may_stay_clear(
; CHECK: select i1 %takes, i8 1, i8 %flag
define i8 @may_stay_clear(i8 %flag, i1 %better) {
  %is_set = trunc nuw i8 %flag to i1
  %takes = select i1 %is_set, i1 %better, i1 false
  %next = select i1 %takes, i8 1, i8 %flag
  ret i8 %next
}

; Both ranges run across the bit that tells them apart.
; CHECK-LABEL: @ranges_that_wrap(
; CHECK: or i1
define i1 @ranges_that_wrap(i8 %c) {
  %first = add i8 %c, -126
  %is_first = icmp ult i8 %first, 4
  %second = add i8 %c, 2
  %is_second = icmp ult i8 %second, 4
  %either = or i1 %is_first, %is_second
  ret i1 %either
}
