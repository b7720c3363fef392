; passes: tailcallelim

@count = global i64 0
@other = global i32 0

; CHECK-LABEL: define i32 @plain(
; CHECK: deeper:
; CHECK-NOT: call i32 @plain(
; CHECK: br label %entry
define i32 @plain(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @plain(i32 %less)
  ret i32 %inner
}

; CHECK-LABEL: define i32 @product(
; CHECK: deeper:
; CHECK-NOT: call i32 @product(
; CHECK: mul i32
; CHECK: br label %entry
define i32 @product(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @product(i32 %less)
  %result = mul nsw i32 %inner, %n
  ret i32 %result
}

; CHECK-LABEL: define i32 @affine(
; CHECK: deeper:
; CHECK-NOT: call i32 @affine(
; CHECK: br label %entry
define i32 @affine(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @affine(i32 %less)
  %scaled = mul i32 %inner, 3
  %result = sub i32 %n, %scaled
  ret i32 %result
}

; CHECK-LABEL: define i32 @largest(
; CHECK: phi i32 [ -2147483648,
; CHECK: deeper:
; CHECK-NOT: call i32 @largest(
; CHECK: br label %entry
define i32 @largest(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @largest(i32 %less)
  %result = call i32 @llvm.smax.i32(i32 %inner, i32 %n)
  ret i32 %result
}

; CHECK-LABEL: define i32 @scale_loses_flags(
; CHECK: deeper:
; CHECK: shl i32
; CHECK: br label %entry
define i32 @scale_loses_flags(i32 %n, i32 %x) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 %x
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @scale_loses_flags(i32 %less, i32 %x)
  %result = shl nuw nsw i32 %inner, 3
  ret i32 %result
}

; CHECK-LABEL: define i32 @shift_past_width(
; CHECK: lshr i32 %x
; CHECK: select
; CHECK: deeper:
; CHECK: @llvm.umin.i32(i32 {{.*}}, i32 32)
; CHECK-NEXT: br label %entry
define i32 @shift_past_width(i32 %n, i32 %x) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 %x
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @shift_past_width(i32 %less, i32 %x)
  %result = lshr exact i32 %inner, 5
  ret i32 %result
}

; CHECK-LABEL: define i32 @shifted_by_result(
; CHECK: call i32 @shifted_by_result(
define i32 @shifted_by_result(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @shifted_by_result(i32 %less)
  %result = shl i32 1, %inner
  ret i32 %result
}

; CHECK-LABEL: define i32 @result_used_twice(
; CHECK: call i32 @result_used_twice(
define i32 @result_used_twice(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @result_used_twice(i32 %less)
  %result = mul i32 %inner, %inner
  ret i32 %result
}

; CHECK-LABEL: define i32 @mixed_operations(
; CHECK: call i32 @mixed_operations(
define i32 @mixed_operations(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @mixed_operations(i32 %less)
  %sum = add i32 %inner, %n
  %result = xor i32 %sum, 5
  ret i32 %result
}

; CHECK-LABEL: define i32 @result_ignored(
; CHECK: select
; CHECK: deeper:
; CHECK-NOT: call i32 @result_ignored(
; CHECK: br label %entry
define i32 @result_ignored(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  call void @sink(ptr null)
  %less = sub i32 %n, 1
  %inner = call i32 @result_ignored(i32 %less)
  ret i32 %n
}

; CHECK-LABEL: define float @float_reassoc(
; CHECK: phi float [ -0.0
; CHECK: deeper:
; CHECK: fadd reassoc float
; CHECK: br label %entry
define float @float_reassoc(i32 %n, float %x) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret float 1.0
deeper:
  %less = sub i32 %n, 1
  %inner = call float @float_reassoc(i32 %less, float %x)
  %result = fadd reassoc ninf float %inner, %x
  ret float %result
}

; CHECK-LABEL: define float @float_strict(
; CHECK: call float @float_strict(
define float @float_strict(i32 %n, float %x) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret float 1.0
deeper:
  %less = sub i32 %n, 1
  %inner = call float @float_strict(i32 %less, float %x)
  %result = fadd float %inner, %x
  ret float %result
}

; CHECK-LABEL: define i32 @load_not_written(
; CHECK: deeper:
; CHECK-NOT: call i32 @load_not_written(
; CHECK: br label %entry
define i32 @load_not_written(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  store i32 %n, ptr @other
  %less = sub i32 %n, 1
  %inner = call i32 @load_not_written(i32 %less)
  %x = load i32, ptr @count
  %result = add i32 %inner, %x
  ret i32 %result
}

; CHECK-LABEL: define i32 @load_written(
; CHECK: call i32 @load_written(
define i32 @load_written(i32 %n) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  store i32 %n, ptr @count
  %less = sub i32 %n, 1
  %inner = call i32 @load_written(i32 %less)
  %x = load i32, ptr @count
  %result = add i32 %inner, %x
  ret i32 %result
}

; A deeper level may end the program before this one divides.
; CHECK-LABEL: define i32 @division_after_exit(
; CHECK: call i32 @division_after_exit(
define i32 @division_after_exit(i32 %n, i32 %d) {
entry:
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  call void @sink(ptr null)
  %less = sub i32 %n, 1
  %inner = call i32 @division_after_exit(i32 %less, i32 %d)
  %x = udiv i32 7, %d
  %result = add i32 %inner, %x
  ret i32 %result
}

; CHECK-LABEL: define i32 @slot_is_passed(
; CHECK: = call i32 @slot_is_passed(
define i32 @slot_is_passed(i32 %n, ptr %p) {
entry:
  %slot = alloca i32
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @slot_is_passed(i32 %less, ptr %slot)
  ret i32 %inner
}

; CHECK-LABEL: define i32 @slot_has_escaped(
; CHECK: tail call void @sink(ptr null)
; CHECK: {{^}}  call void @sink(ptr %slot)
; CHECK: = call i32 @slot_has_escaped(
define i32 @slot_has_escaped(i32 %n) {
entry:
  %slot = alloca i32
  call void @sink(ptr null)
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  call void @sink(ptr %slot)
  %less = sub i32 %n, 1
  %inner = call i32 @slot_has_escaped(i32 %less)
  ret i32 %inner
}

; CHECK-LABEL: define i32 @slot_is_private(
; CHECK: alloca
; CHECK: entry:
; CHECK: deeper:
; CHECK-NOT: call i32 @slot_is_private(
; CHECK: br label %entry
define i32 @slot_is_private(i32 %n) {
entry:
  %slot = alloca i32
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  call void @sink(ptr captures(none) %slot)
  %less = sub i32 %n, 1
  %inner = call i32 @slot_is_private(i32 %less)
  ret i32 %inner
}

; CHECK-LABEL: define i32 @returns_twice(
; CHECK: = call i32 @returns_twice(
define i32 @returns_twice(i32 %n) {
entry:
  call void @mark()
  %done = icmp eq i32 %n, 0
  br i1 %done, label %base, label %deeper
base:
  ret i32 1
deeper:
  %less = sub i32 %n, 1
  %inner = call i32 @returns_twice(i32 %less)
  ret i32 %inner
}

declare void @sink(ptr)
declare void @mark() returns_twice
