; passes: aggressive-instcombine
; also: default<O2>
@cases = constant [8 x ptr] [ptr @one_by_one, ptr @one_taken_twice, ptr @count, ptr @wrong_mask, ptr @reversed, ptr @reversed_in_bytes, ptr @round_missing, ptr null]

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

; CHECK-LABEL: @one_by_one(
; CHECK-NEXT: [[ALL:%.*]] = call i32 @llvm.bitreverse.i32(i32 %x)
; CHECK-NEXT: lshr i32 [[ALL]], 24
define i32 @one_by_one(i32 %x, i32 %unused) {
  %r0 = and i32 %x, 1
  %down1 = lshr i32 %x, 1
  %bit1 = and i32 %down1, 1
  %up1 = shl i32 %r0, 1
  %r1 = or i32 %up1, %bit1
  %down2 = lshr i32 %x, 2
  %bit2 = and i32 %down2, 1
  %up2 = shl i32 %r1, 1
  %r2 = or i32 %up2, %bit2
  %down3 = lshr i32 %x, 3
  %bit3 = and i32 %down3, 1
  %up3 = shl i32 %r2, 1
  %r3 = or i32 %up3, %bit3
  %down4 = lshr i32 %x, 4
  %bit4 = and i32 %down4, 1
  %up4 = shl i32 %r3, 1
  %r4 = or i32 %up4, %bit4
  %down5 = lshr i32 %x, 5
  %bit5 = and i32 %down5, 1
  %up5 = shl i32 %r4, 1
  %r5 = or i32 %up5, %bit5
  %down6 = lshr i32 %x, 6
  %bit6 = and i32 %down6, 1
  %up6 = shl i32 %r5, 1
  %r6 = or i32 %up6, %bit6
  %down7 = lshr i32 %x, 7
  %bit7 = and i32 %down7, 1
  %up7 = shl i32 %r6, 1
  %r7 = or i32 %up7, %bit7
  ret i32 %r7
}

; CHECK-LABEL: @one_taken_twice(
; CHECK-NOT: bitreverse
; CHECK: ret
define i32 @one_taken_twice(i32 %x, i32 %unused) {
  %r0 = and i32 %x, 1
  %down1 = lshr i32 %x, 1
  %bit1 = and i32 %down1, 1
  %up1 = shl i32 %r0, 1
  %r1 = or i32 %up1, %bit1
  %down2 = lshr i32 %x, 2
  %bit2 = and i32 %down2, 1
  %up2 = shl i32 %r1, 1
  %r2 = or i32 %up2, %bit2
  %down3 = lshr i32 %x, 4
  %bit3 = and i32 %down3, 1
  %up3 = shl i32 %r2, 1
  %r3 = or i32 %up3, %bit3
  %down4 = lshr i32 %x, 4
  %bit4 = and i32 %down4, 1
  %up4 = shl i32 %r3, 1
  %r4 = or i32 %up4, %bit4
  %down5 = lshr i32 %x, 5
  %bit5 = and i32 %down5, 1
  %up5 = shl i32 %r4, 1
  %r5 = or i32 %up5, %bit5
  %down6 = lshr i32 %x, 6
  %bit6 = and i32 %down6, 1
  %up6 = shl i32 %r5, 1
  %r6 = or i32 %up6, %bit6
  %down7 = lshr i32 %x, 7
  %bit7 = and i32 %down7, 1
  %up7 = shl i32 %r6, 1
  %r7 = or i32 %up7, %bit7
  ret i32 %r7
}
