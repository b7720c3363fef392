; passes: aggressive-instcombine
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@cases = constant [6 x ptr] [ptr @swap, ptr @little_endian, ptr @big_endian, ptr @gap, ptr @write_between, ptr null]
@bytes = global [4 x i8] c"\01\82\03\84"

; CHECK-LABEL: @swap(
; CHECK-NEXT: @llvm.bswap.i32(i32 %a)
define i32 @swap(i32 %a, i32 %b) {
  %b0 = shl i32 %a, 24
  %up = shl i32 %a, 8
  %b1 = and i32 %up, 16711680
  %down = lshr i32 %a, 8
  %b2 = and i32 %down, 65280
  %b3 = lshr i32 %a, 24
  %x = or i32 %b0, %b1
  %y = or i32 %x, %b2
  %r = or i32 %y, %b3
  ret i32 %r
}

; CHECK-LABEL: @little_endian(
; CHECK-NEXT: load i16
; CHECK-NEXT: zext
define i32 @little_endian(i32 %a, i32 %b) {
  %first = load i8, ptr @bytes
  %second = load i8, ptr getelementptr (i8, ptr @bytes, i64 1)
  %x = zext i8 %first to i32
  %y = zext i8 %second to i32
  %high = shl i32 %y, 8
  %r = or i32 %high, %x
  ret i32 %r
}

; CHECK-LABEL: @big_endian(
; CHECK-NEXT: load i16
; CHECK-NEXT: @llvm.bswap.i16
define i32 @big_endian(i32 %a, i32 %b) {
  %first = load i8, ptr @bytes
  %second = load i8, ptr getelementptr (i8, ptr @bytes, i64 1)
  %x = zext i8 %first to i32
  %y = zext i8 %second to i32
  %high = shl i32 %x, 8
  %r = or i32 %high, %y
  ret i32 %r
}

; CHECK-LABEL: @gap(
; CHECK-COUNT-2: load i8
define i32 @gap(i32 %a, i32 %b) {
  %first = load i8, ptr @bytes
  %second = load i8, ptr getelementptr (i8, ptr @bytes, i64 2)
  %x = zext i8 %first to i32
  %y = zext i8 %second to i32
  %high = shl i32 %y, 8
  %r = or i32 %high, %x
  ret i32 %r
}

; CHECK-LABEL: @write_between(
; CHECK-COUNT-2: load i8
define i32 @write_between(i32 %a, i32 %b) {
  %first = load i8, ptr @bytes
  store i32 %a, ptr @bytes, align 1
  %second = load i8, ptr getelementptr (i8, ptr @bytes, i64 1)
  %x = zext i8 %first to i32
  %y = zext i8 %second to i32
  %high = shl i32 %y, 8
  %r = or i32 %high, %x
  ret i32 %r
}
