; passes: aggressive-instcombine
; also: default<O2>
@cases = constant [6 x ptr] [ptr @count, ptr @wrong_mask, ptr @reversed, ptr @reversed_in_bytes, ptr @round_missing, ptr null]

; CHECK-LABEL: @count(
; CHECK-NEXT: @llvm.ctpop.i32(i32 %x)
define i32 @count(i32 %x, i32 %unused) {
  %x1 = lshr i32 %x, 1
  %high = and i32 %x1, 1431655765
  %pairs = sub i32 %x, %high
  %low2 = and i32 %pairs, 858993459
  %x2 = lshr i32 %pairs, 2
  %high2 = and i32 %x2, 858993459
  %nibbles = add i32 %high2, %low2
  %x4 = lshr i32 %nibbles, 4
  %sum = add i32 %nibbles, %x4
  %bytes = and i32 %sum, 252645135
  %all = mul i32 %bytes, 16843009
  %count = lshr i32 %all, 24
  ret i32 %count
}

; CHECK-LABEL: @wrong_mask(
; CHECK-NOT: ctpop
define i32 @wrong_mask(i32 %x, i32 %unused) {
  %x1 = lshr i32 %x, 1
  %high = and i32 %x1, 1431655765
  %pairs = sub i32 %x, %high
  %low2 = and i32 %pairs, 858993459
  %x2 = lshr i32 %pairs, 2
  %high2 = and i32 %x2, 858993457
  %nibbles = add i32 %high2, %low2
  %x4 = lshr i32 %nibbles, 4
  %sum = add i32 %nibbles, %x4
  %bytes = and i32 %sum, 252645135
  %all = mul i32 %bytes, 16843009
  %count = lshr i32 %all, 24
  ret i32 %count
}

; CHECK-LABEL: @reversed(
; CHECK-NEXT: @llvm.bitreverse.i32(i32 %r0)
; CHECK-NEXT: ret
define i32 @reversed(i32 %r0, i32 %unused) {
  %low0 = and i32 %r0, 65535
  %up0 = shl i32 %low0, 16
  %high0 = lshr i32 %r0, 16
  %down0 = and i32 %high0, 65535
  %r1 = or i32 %up0, %down0
  %low1 = and i32 %r1, 16711935
  %up1 = shl i32 %low1, 8
  %high1 = lshr i32 %r1, 8
  %down1 = and i32 %high1, 16711935
  %r2 = or i32 %up1, %down1
  %low2 = and i32 %r2, 252645135
  %up2 = shl i32 %low2, 4
  %high2 = lshr i32 %r2, 4
  %down2 = and i32 %high2, 252645135
  %r3 = or i32 %up2, %down2
  %low3 = and i32 %r3, 858993459
  %up3 = shl i32 %low3, 2
  %high3 = lshr i32 %r3, 2
  %down3 = and i32 %high3, 858993459
  %r4 = or i32 %up3, %down3
  %low4 = and i32 %r4, 1431655765
  %up4 = shl i32 %low4, 1
  %high4 = lshr i32 %r4, 1
  %down4 = and i32 %high4, 1431655765
  %r5 = or i32 %up4, %down4
  ret i32 %r5
}

; CHECK-LABEL: @reversed_in_bytes(
; CHECK-NEXT: @llvm.bitreverse.i32(i32 %r0)
; CHECK-NEXT: @llvm.bswap
define i32 @reversed_in_bytes(i32 %r0, i32 %unused) {
  %low0 = and i32 %r0, 1431655765
  %up0 = shl i32 %low0, 1
  %high0 = lshr i32 %r0, 1
  %down0 = and i32 %high0, 1431655765
  %r1 = or i32 %up0, %down0
  %low1 = and i32 %r1, 858993459
  %up1 = shl i32 %low1, 2
  %high1 = lshr i32 %r1, 2
  %down1 = and i32 %high1, 858993459
  %r2 = or i32 %up1, %down1
  %low2 = and i32 %r2, 252645135
  %up2 = shl i32 %low2, 4
  %high2 = lshr i32 %r2, 4
  %down2 = and i32 %high2, 252645135
  %r3 = or i32 %up2, %down2
  ret i32 %r3
}

; CHECK-LABEL: @round_missing(
; CHECK-NOT: bitreverse
; CHECK: ret
define i32 @round_missing(i32 %r0, i32 %unused) {
  %low0 = and i32 %r0, 858993459
  %up0 = shl i32 %low0, 2
  %high0 = lshr i32 %r0, 2
  %down0 = and i32 %high0, 858993459
  %r1 = or i32 %up0, %down0
  %low1 = and i32 %r1, 252645135
  %up1 = shl i32 %low1, 4
  %high1 = lshr i32 %r1, 4
  %down1 = and i32 %high1, 252645135
  %r2 = or i32 %up1, %down1
  ret i32 %r2
}
