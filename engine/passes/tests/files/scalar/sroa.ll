; passes: sroa
; also: five
; unchecked: @fields_through_copies
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare i32 @note(i32)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
@kept = global ptr null

; CHECK-LABEL: @merged_by_phi(
; CHECK-NOT: alloca
; CHECK: phi i32
define i32 @merged_by_phi(i32 %x, i32 %y) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %less = icmp slt i32 %x, %y
  br i1 %less, label %raise, label %done
raise:
  store i32 %y, ptr %slot
  br label %done
done:
  %result = load i32, ptr %slot
  ret i32 %result
}

; Each variable takes the other's old value.
; CHECK-LABEL: @swapped_in_loop(
; CHECK-NOT: alloca
define i32 @swapped_in_loop(i32 %x, i32 %y) {
entry:
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 1, ptr %b
  %turns = and i32 %y, 3
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old.a = load i32, ptr %a
  %old.b = load i32, ptr %b
  store i32 %old.b, ptr %a
  store i32 %old.a, ptr %b
  %next = add i32 %turn, 1
  %again = icmp ult i32 %turn, %turns
  br i1 %again, label %loop, label %done
done:
  %result = load i32, ptr %a
  ret i32 %result
}

; CHECK-LABEL: @fields_through_copies(
; CHECK-NOT: alloca
; CHECK-NOT: memcpy
; CHECK: sub i32 %x, %y
define i32 @fields_through_copies(i32 %x, i32 %y) {
  %first = alloca { i32, i32 }
  %second = alloca [8 x i8]
  %first.y = getelementptr { i32, i32 }, ptr %first, i32 0, i32 1
  store i32 %x, ptr %first
  store i32 %y, ptr %first.y
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 8, i1 false)
  %second.y = getelementptr i8, ptr %second, i64 4
  %a = load i32, ptr %second
  %b = load i32, ptr %second.y
  %result = sub i32 %a, %b
  ret i32 %result
}

; CHECK-LABEL: @overlapping_types(
; CHECK-NOT: alloca
define i32 @overlapping_types(i32 %x, i32 %y) {
  %slot = alloca [8 x i8], align 8
  %byte = trunc i32 %y to i8
  call void @llvm.memset.p0.i64(ptr %slot, i8 %byte, i64 8, i1 false)
  %middle = getelementptr i8, ptr %slot, i64 1
  %real = bitcast i32 %x to float
  store float %real, ptr %middle, align 1
  %lanes = load <2 x i32>, ptr %slot
  %low = extractelement <2 x i32> %lanes, i32 0
  %high = extractelement <2 x i32> %lanes, i32 1
  %result = xor i32 %low, %high
  ret i32 %result
}

; As an integer, the poison in one lane would reach the other.
; CHECK-LABEL: @lanes_stay_apart(
; CHECK: ret <2 x i32> %lanes
define <2 x i32> @lanes_stay_apart(i64 %whole, <2 x i32> %lanes) {
  %slot = alloca i64
  store i64 %whole, ptr %slot
  store <2 x i32> %lanes, ptr %slot
  %result = load <2 x i32>, ptr %slot
  ret <2 x i32> %result
}

; CHECK-LABEL: @odd_width(
; CHECK-NOT: alloca
; CHECK: ret i31
define i31 @odd_width(float %x) {
  %slot = alloca i32
  store float %x, ptr %slot
  %result = load i31, ptr %slot
  ret i31 %result
}

; CHECK-LABEL: @aggregate_access(
; CHECK-NOT: alloca
define i32 @aggregate_access(i32 %x, i32 %y) {
  %slot = alloca { i8, i32 }
  %pair = insertvalue { i8, i32 } { i8 1, i32 poison }, i32 %y, 1
  store { i8, i32 } %pair, ptr %slot
  %field = getelementptr i8, ptr %slot, i64 4
  %result = load i32, ptr %field
  ret i32 %result
}

; CHECK-LABEL: @address_in_variable(
; CHECK-NEXT: ret i32 %y
define i32 @address_in_variable(i32 %x, i32 %y) {
  %slot = alloca i32
  %pointer = alloca ptr
  store i32 %x, ptr %slot
  store ptr %slot, ptr %pointer
  %address = load ptr, ptr %pointer
  store i32 %y, ptr %address
  %result = load i32, ptr %slot
  ret i32 %result
}

; CHECK-LABEL: @address_escapes(
; CHECK: alloca i32
define i32 @address_escapes(i32 %x, i32 %y) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  store ptr %slot, ptr @kept
  %address = load ptr, ptr @kept
  store i32 %y, ptr %address
  %result = load i32, ptr %slot
  ret i32 %result
}

; CHECK-LABEL: @unknown_index(
; CHECK: alloca [2 x i32]
define i32 @unknown_index(i32 %x, i32 %y) {
  %slot = alloca [2 x i32], align 8
  store i64 7, ptr %slot
  %index = and i32 %y, 1
  %element = getelementptr i32, ptr %slot, i32 %index
  store i32 %x, ptr %element
  %result = load i32, ptr %slot
  ret i32 %result
}

; CHECK-LABEL: @volatile_access(
; CHECK: load volatile
define i32 @volatile_access(i32 %x, i32 %y) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %result = load volatile i32, ptr %slot
  ret i32 %result
}

; The functions that the harness calls with pairs of numbers.
@cases = constant [10 x ptr] [
  ptr @merged_by_phi, ptr @swapped_in_loop, ptr @fields_through_copies, ptr @overlapping_types,
  ptr @aggregate_access, ptr @address_in_variable, ptr @address_escapes, ptr @unknown_index, ptr @volatile_access, ptr null
]
