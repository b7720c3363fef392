; passes: inline
; A call in a loop may cost more, but not if the callee spends its time in a call of its own.

; CHECK-LABEL: @caller(
; CHECK-NOT: @plain(
; CHECK: call i32 @busy(
define i32 @caller(i32 %x) {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %second, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %first = call i32 @plain(i32 %state, i32 %x)
  %second = call i32 @busy(i32 %first, i32 %x)
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %second
}

declare i32 @note(i32)

define i32 @plain(i32 %m0, i32 %x) {
  %m1 = mul i32 %m0, %x
  %m2 = xor i32 %m1, %x
  %m3 = add i32 %m2, %x
  %m4 = mul i32 %m3, %x
  %m5 = xor i32 %m4, %x
  %m6 = add i32 %m5, %x
  %m7 = mul i32 %m6, %x
  %m8 = xor i32 %m7, %x
  %m9 = add i32 %m8, %x
  %m10 = mul i32 %m9, %x
  %m11 = xor i32 %m10, %x
  %m12 = add i32 %m11, %x
  %m13 = mul i32 %m12, %x
  %m14 = xor i32 %m13, %x
  %m15 = add i32 %m14, %x
  %m16 = mul i32 %m15, %x
  %m17 = xor i32 %m16, %x
  %m18 = add i32 %m17, %x
  %m19 = mul i32 %m18, %x
  %m20 = xor i32 %m19, %x
  %m21 = add i32 %m20, %x
  %m22 = mul i32 %m21, %x
  %m23 = xor i32 %m22, %x
  %m24 = add i32 %m23, %x
  %m25 = mul i32 %m24, %x
  %m26 = xor i32 %m25, %x
  %m27 = add i32 %m26, %x
  %m28 = mul i32 %m27, %x
  %m29 = xor i32 %m28, %x
  %m30 = add i32 %m29, %x
  %m31 = mul i32 %m30, %x
  %m32 = xor i32 %m31, %x
  %m33 = add i32 %m32, %x
  %m34 = mul i32 %m33, %x
  %m35 = xor i32 %m34, %x
  %m36 = add i32 %m35, %x
  %m37 = mul i32 %m36, %x
  %m38 = xor i32 %m37, %x
  %m39 = add i32 %m38, %x
  %m40 = mul i32 %m39, %x
  %m41 = xor i32 %m40, %x
  %m42 = add i32 %m41, %x
  %m43 = mul i32 %m42, %x
  %m44 = xor i32 %m43, %x
  %m45 = add i32 %m44, %x
  %m46 = mul i32 %m45, %x
  %m47 = xor i32 %m46, %x
  %m48 = add i32 %m47, %x
  %m49 = mul i32 %m48, %x
  %m50 = xor i32 %m49, %x
  %m51 = add i32 %m50, %x
  %m52 = mul i32 %m51, %x
  %m53 = xor i32 %m52, %x
  %m54 = add i32 %m53, %x
  %m55 = mul i32 %m54, %x
  %m56 = xor i32 %m55, %x
  %m57 = add i32 %m56, %x
  %m58 = mul i32 %m57, %x
  %m59 = xor i32 %m58, %x
  %m60 = add i32 %m59, %x
  %m61 = mul i32 %m60, %x
  %m62 = xor i32 %m61, %x
  %m63 = add i32 %m62, %x
  %m64 = mul i32 %m63, %x
  %m65 = xor i32 %m64, %x
  %m66 = add i32 %m65, %x
  %m67 = mul i32 %m66, %x
  %m68 = xor i32 %m67, %x
  %m69 = add i32 %m68, %x
  %m70 = mul i32 %m69, %x
  %m71 = xor i32 %m70, %x
  %m72 = add i32 %m71, %x
  %m73 = mul i32 %m72, %x
  %m74 = xor i32 %m73, %x
  %m75 = add i32 %m74, %x
  %m76 = mul i32 %m75, %x
  %m77 = xor i32 %m76, %x
  %m78 = add i32 %m77, %x
  %m79 = mul i32 %m78, %x
  %m80 = xor i32 %m79, %x
  %m81 = add i32 %m80, %x
  %m82 = mul i32 %m81, %x
  %m83 = xor i32 %m82, %x
  %m84 = add i32 %m83, %x
  %m85 = mul i32 %m84, %x
  %m86 = xor i32 %m85, %x
  %m87 = add i32 %m86, %x
  %m88 = mul i32 %m87, %x
  %m89 = xor i32 %m88, %x
  %m90 = add i32 %m89, %x
  ret i32 %m90
}

define i32 @busy(i32 %m0, i32 %x) {
  %m1 = mul i32 %m0, %x
  %m2 = xor i32 %m1, %x
  %m3 = add i32 %m2, %x
  %m4 = mul i32 %m3, %x
  %m5 = xor i32 %m4, %x
  %m6 = add i32 %m5, %x
  %m7 = mul i32 %m6, %x
  %m8 = xor i32 %m7, %x
  %m9 = add i32 %m8, %x
  %m10 = mul i32 %m9, %x
  %m11 = xor i32 %m10, %x
  %m12 = add i32 %m11, %x
  %m13 = mul i32 %m12, %x
  %m14 = xor i32 %m13, %x
  %m15 = add i32 %m14, %x
  %m16 = mul i32 %m15, %x
  %m17 = xor i32 %m16, %x
  %m18 = add i32 %m17, %x
  %m19 = mul i32 %m18, %x
  %m20 = xor i32 %m19, %x
  %m21 = add i32 %m20, %x
  %m22 = mul i32 %m21, %x
  %m23 = xor i32 %m22, %x
  %m24 = add i32 %m23, %x
  %m25 = mul i32 %m24, %x
  %m26 = xor i32 %m25, %x
  %m27 = add i32 %m26, %x
  %m28 = mul i32 %m27, %x
  %m29 = xor i32 %m28, %x
  %m30 = add i32 %m29, %x
  %m31 = mul i32 %m30, %x
  %m32 = xor i32 %m31, %x
  %m33 = add i32 %m32, %x
  %m34 = mul i32 %m33, %x
  %m35 = xor i32 %m34, %x
  %m36 = add i32 %m35, %x
  %m37 = mul i32 %m36, %x
  %m38 = xor i32 %m37, %x
  %m39 = add i32 %m38, %x
  %m40 = mul i32 %m39, %x
  %m41 = xor i32 %m40, %x
  %m42 = add i32 %m41, %x
  %m43 = mul i32 %m42, %x
  %m44 = xor i32 %m43, %x
  %m45 = add i32 %m44, %x
  %m46 = mul i32 %m45, %x
  %m47 = xor i32 %m46, %x
  %m48 = add i32 %m47, %x
  %m49 = mul i32 %m48, %x
  %m50 = xor i32 %m49, %x
  %m51 = add i32 %m50, %x
  %m52 = mul i32 %m51, %x
  %m53 = xor i32 %m52, %x
  %m54 = add i32 %m53, %x
  %m55 = mul i32 %m54, %x
  %m56 = xor i32 %m55, %x
  %m57 = add i32 %m56, %x
  %m58 = mul i32 %m57, %x
  %m59 = xor i32 %m58, %x
  %m60 = add i32 %m59, %x
  %m61 = mul i32 %m60, %x
  %m62 = xor i32 %m61, %x
  %m63 = add i32 %m62, %x
  %m64 = mul i32 %m63, %x
  %m65 = xor i32 %m64, %x
  %m66 = add i32 %m65, %x
  %m67 = mul i32 %m66, %x
  %m68 = xor i32 %m67, %x
  %m69 = add i32 %m68, %x
  %m70 = mul i32 %m69, %x
  %m71 = xor i32 %m70, %x
  %m72 = add i32 %m71, %x
  %m73 = mul i32 %m72, %x
  %m74 = xor i32 %m73, %x
  %m75 = add i32 %m74, %x
  %m76 = mul i32 %m75, %x
  %m77 = xor i32 %m76, %x
  %m78 = add i32 %m77, %x
  %m79 = mul i32 %m78, %x
  %m80 = xor i32 %m79, %x
  %m81 = add i32 %m80, %x
  %m82 = mul i32 %m81, %x
  %m83 = xor i32 %m82, %x
  %m84 = add i32 %m83, %x
  %m85 = mul i32 %m84, %x
  %m86 = xor i32 %m85, %x
  %m87 = add i32 %m86, %x
  %m88 = mul i32 %m87, %x
  %m89 = xor i32 %m88, %x
  %m90 = add i32 %m89, %x
  %noted = call i32 @note(i32 %m90)
  ret i32 %noted
}
