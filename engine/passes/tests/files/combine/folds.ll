; passes: instcombine
; also: five
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare i32 @note(i32)
declare void @llvm.assume(i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
@table = constant { i8, [2 x i16] } { i8 1, [2 x i16] [i16 2, i16 3] }
@replaceable = weak constant i32 4
@from = global [6 x i32] zeroinitializer
@to = global [6 x i32] zeroinitializer

; CHECK-LABEL: @shift_undone(
; CHECK-NEXT: ret <2 x i8> %x
define <2 x i8> @shift_undone(<2 x i8> %x, <2 x i8> %n) {
  %up = shl nuw <2 x i8> %x, %n
  %down = lshr <2 x i8> %up, %n
  ret <2 x i8> %down
}

; CHECK-LABEL: @high_bits_lost(
; CHECK-NOT: ret i8 %x
define i8 @high_bits_lost(i8 %x, i8 %n) {
  %up = shl i8 %x, %n
  %down = lshr i8 %up, %n
  ret i8 %down
}

; CHECK-LABEL: @unneeded_bits(
; CHECK-NEXT: and i32 %x, 255
; CHECK-NEXT: ret
define i32 @unneeded_bits(i32 %x, i32 %y) {
  %high = shl i32 %y, 8
  %sum = add i32 %high, %x
  %result = and i32 %sum, 255
  ret i32 %result
}

; A carry from below reaches the needed bits.
; CHECK-LABEL: @carry_needed(
; CHECK: add
define i32 @carry_needed(i32 %x, i32 %y) {
  %low = and i32 %y, 255
  %sum = add i32 %low, %x
  %result = and i32 %sum, 256
  ret i32 %result
}

; CHECK-LABEL: @range_test(
; CHECK-NEXT: add i32 %x, -3
; CHECK-NEXT: icmp ult i32 %{{.*}}, 8
define i32 @range_test(i32 %x, i32 %y) {
  %above = icmp sge i32 %x, 3
  %below = icmp sle i32 %x, 10
  %both = select i1 %above, i1 %below, i1 false
  %result = zext i1 %both to i32
  ret i32 %result
}

; CHECK-LABEL: @into_phi(
; CHECK: phi i32 [ 15, %left ], [ 21, %entry ]
; CHECK-NEXT: ret
define i32 @into_phi(i32 %x, i32 %y) {
entry:
  %less = icmp slt i32 %x, %y
  br i1 %less, label %left, label %join
left:
  br label %join
join:
  %merged = phi i32 [ 5, %left ], [ 7, %entry ]
  %result = mul i32 %merged, 3
  ret i32 %result
}

; CHECK-LABEL: @loads_merged(
; CHECK: phi ptr
; CHECK-NEXT: load i32
define i32 @loads_merged(i32 %x, i32 %y) {
  store i32 %y, ptr @from
  %noted = call i32 @note(i32 %x)
  %odd = trunc i32 %x to i1
  br i1 %odd, label %left, label %right
left:
  %a = load i32, ptr @from
  br label %join
right:
  %b = load i32, ptr @to
  br label %join
join:
  %result = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %result
}

; CHECK-LABEL: @load_overwritten(
; CHECK: phi i32
define i32 @load_overwritten(i32 %x, i32 %y) {
  %odd = trunc i32 %x to i1
  br i1 %odd, label %left, label %right
left:
  %a = load i32, ptr @from
  br label %join
right:
  %b = load i32, ptr @to
  store i32 %y, ptr @to
  br label %join
join:
  %result = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %result
}

; CHECK-LABEL: @phi_of_condition(
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @phi_of_condition(i32 %x, i32 %y) {
entry:
  %less = icmp slt i32 %x, %y
  br i1 %less, label %left, label %join
left:
  %noted = call i32 @note(i32 %x)
  br label %join
join:
  %merged = phi i1 [ false, %left ], [ true, %entry ]
  %result = select i1 %merged, i32 %x, i32 3
  ret i32 %result
}

; CHECK-LABEL: @majority(
; CHECK-NEXT: freeze
; CHECK-NEXT: xor
; CHECK-NEXT: select
; CHECK-NEXT: ret
define i1 @majority(i1 %a, i1 %b, i1 %c) {
  %ab = and i1 %a, %b
  %bc = and i1 %b, %c
  %ac = and i1 %a, %c
  %two = or i1 %ab, %bc
  %result = or i1 %two, %ac
  ret i1 %result
}

; CHECK-LABEL: @assumed_not_null(
; CHECK-NEXT: load ptr, ptr %p, align 8, !nonnull
; CHECK-NEXT: ret
define ptr @assumed_not_null(ptr %p) {
  %loaded = load ptr, ptr %p
  %set = icmp ne ptr %loaded, null
  call void @llvm.assume(i1 %set)
  ret ptr %loaded
}

; The call may exit when the pointer is null.
; CHECK-LABEL: @assumed_after_call(
; CHECK-NOT: !nonnull
; CHECK: llvm.assume
define ptr @assumed_after_call(ptr %p) {
  %loaded = load ptr, ptr %p
  %noted = call i32 @note(i32 0)
  %set = icmp ne ptr %loaded, null
  call void @llvm.assume(i1 %set)
  ret ptr %loaded
}

; Dividing by an arm that is not taken could trap.
; CHECK-LABEL: @not_into_divisor(
; CHECK: select
; CHECK-NEXT: udiv
define i32 @not_into_divisor(i32 %x, i32 %y) {
  %large = icmp ugt i32 %x, %y
  %divisor = select i1 %large, i32 %x, i32 5
  %result = udiv i32 100, %divisor
  ret i32 %result
}

; CHECK-LABEL: @constant_bytes(
; CHECK-NEXT: ret i32 196610
define i32 @constant_bytes(i32 %x, i32 %y) {
  %result = load i32, ptr getelementptr (i8, ptr @table, i64 2), align 2
  ret i32 %result
}

; CHECK-LABEL: @linker_may_replace(
; CHECK-NEXT: load
define i32 @linker_may_replace(i32 %x, i32 %y) {
  %result = load i32, ptr @replaceable
  ret i32 %result
}

; CHECK-LABEL: @copy_of_copy(
; CHECK-NOT: alloca
; CHECK: memcpy{{.*}} @to, {{.*}} @from,
define i32 @copy_of_copy(i32 %x, i32 %y) {
  %slot = alloca [6 x i32]
  store i32 %x, ptr @from
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @from, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr @to, ptr %slot, i64 24, i1 false)
  %result = load i32, ptr @to
  ret i32 %result
}

; CHECK-LABEL: @original_changed(
; CHECK: alloca
define i32 @original_changed(i32 %x, i32 %y) {
  %slot = alloca [6 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr %slot, ptr @from, i64 24, i1 false)
  store i32 %y, ptr @from
  call void @llvm.memcpy.p0.p0.i64(ptr @to, ptr %slot, i64 24, i1 false)
  %result = load i32, ptr @to
  ret i32 %result
}

; CHECK-LABEL: @exact_reciprocal(
; CHECK-NEXT: fmul float %x, 2.500000e-01
; CHECK-NEXT: fdiv float %{{.*}}, 3.000000e+00
define float @exact_reciprocal(float %x) {
  %quarter = fdiv float %x, 4.0
  %twelfth = fdiv float %quarter, 3.0
  ret float %twelfth
}

; CHECK-LABEL: @offsets_added(
; CHECK-NEXT: getelementptr inbounds nuw i8, ptr %p, i64 20
; CHECK-NEXT: ret
define ptr @offsets_added(ptr %p) {
  %second = getelementptr inbounds { i64, [3 x i32] }, ptr %p, i64 0, i32 1
  %last = getelementptr inbounds i32, ptr %second, i64 3
  ret ptr %last
}

; The functions that the harness calls with pairs of numbers.
@cases = constant [13 x ptr] [
  ptr @unneeded_bits, ptr @carry_needed, ptr @range_test, ptr @into_phi, ptr @not_into_divisor, ptr @constant_bytes,
  ptr @linker_may_replace, ptr @copy_of_copy, ptr @original_changed, ptr @loads_merged, ptr @load_overwritten, ptr @phi_of_condition, ptr null
]
