; passes: instcombine

; CHECK-LABEL: @chosen(
; CHECK-NOT: with.overflow
; CHECK: ret
define i32 @chosen(i8 %x) {
  %pair = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %x, i8 10)
  %product = extractvalue { i8, i1 } %pair, 0
  %overflows = extractvalue { i8, i1 } %pair, 1
  %wide = zext i8 %product to i32
  %result = select i1 %overflows, i32 -1, i32 %wide
  ret i32 %result
}

; A branch can use the processor's flag.
; CHECK-LABEL: @tested(
; CHECK: @llvm.smul.with.overflow
define i32 @tested(i8 %x) {
  %pair = call { i8, i1 } @llvm.smul.with.overflow.i8(i8 %x, i8 10)
  %product = extractvalue { i8, i1 } %pair, 0
  %overflows = extractvalue { i8, i1 } %pair, 1
  %wide = zext i8 %product to i32
  br i1 %overflows, label %fail, label %fine
fail:
  ret i32 -1
fine:
  ret i32 %wide
}

; CHECK-LABEL: @saturated_sum(
; CHECK-NEXT: @llvm.uadd.sat.i8(
define i8 @saturated_sum(i8 %x, i8 %y) {
  %sum = add i8 %x, %y
  %wraps = icmp ult i8 %sum, %x
  %result = select i1 %wraps, i8 -1, i8 %sum
  ret i8 %result
}

; Adding zero does not wrap.
; CHECK-LABEL: @not_greater(
; CHECK-NOT: uadd.sat
; CHECK: ret
define i8 @not_greater(i8 %x, i8 %y) {
  %sum = add i8 %x, %y
  %is_low = icmp ule i8 %sum, %x
  %result = select i1 %is_low, i8 -1, i8 %sum
  ret i8 %result
}
