; passes: vector-combine<early>,slp-vectorizer
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @four_floats(
; CHECK: load <4 x float>
; CHECK: fmul <4 x float>
; CHECK: store <4 x float>
define void @four_floats(ptr %to, ptr %from, float %by) #0 {
  %from.high = getelementptr i8, ptr %from, i64 8
  %xy = load <2 x float>, ptr %from, align 4
  %zw = load <2 x float>, ptr %from.high, align 4
  %x = extractelement <2 x float> %xy, i64 0
  %x.scaled = fmul float %x, %by
  %y = extractelement <2 x float> %xy, i64 1
  %y.scaled = fmul float %y, %by
  %z = extractelement <2 x float> %zw, i64 0
  %z.scaled = fmul float %z, %by
  %w = extractelement <2 x float> %zw, i64 1
  %w.scaled = fmul float %w, %by
  %to.high = getelementptr i8, ptr %to, i64 8
  %low.half = insertelement <2 x float> poison, float %x.scaled, i64 0
  %low = insertelement <2 x float> %low.half, float %y.scaled, i64 1
  store <2 x float> %low, ptr %to, align 4
  %high.half = insertelement <2 x float> poison, float %z.scaled, i64 0
  %high = insertelement <2 x float> %high.half, float %w.scaled, i64 1
  store <2 x float> %high, ptr %to.high, align 4
  ret void
}

; CHECK-LABEL: @pairs_apart(
; CHECK-NOT: store float
; CHECK: ret
define void @pairs_apart(ptr %to, ptr %from, float %by) #0 {
  %from.high = getelementptr i8, ptr %from, i64 8
  %xy = load <2 x float>, ptr %from, align 4
  %zw = load <2 x float>, ptr %from.high, align 4
  %x = extractelement <2 x float> %xy, i64 0
  %x.scaled = fmul float %x, %by
  %y = extractelement <2 x float> %xy, i64 1
  %y.scaled = fmul float %y, %by
  %z = extractelement <2 x float> %zw, i64 0
  %z.scaled = fmul float %z, %by
  %w = extractelement <2 x float> %zw, i64 1
  %w.scaled = fmul float %w, %by
  %to.high = getelementptr i8, ptr %to, i64 12
  %low.half = insertelement <2 x float> poison, float %x.scaled, i64 0
  %low = insertelement <2 x float> %low.half, float %y.scaled, i64 1
  store <2 x float> %low, ptr %to, align 4
  %high.half = insertelement <2 x float> poison, float %z.scaled, i64 0
  %high = insertelement <2 x float> %high.half, float %w.scaled, i64 1
  store <2 x float> %high, ptr %to.high, align 4
  ret void
}

; CHECK-LABEL: @butterfly(
; CHECK: fmul <2 x double>
; CHECK-COUNT-2: store <2 x double>
define void @butterfly(ptr %a, ptr %b, ptr %w) #0 {
  %a.im.at = getelementptr i8, ptr %a, i64 8
  %a.re = load double, ptr %a
  %a.im = load double, ptr %a.im.at
  %b.im.at = getelementptr i8, ptr %b, i64 8
  %b.re = load double, ptr %b
  %b.im = load double, ptr %b.im.at
  %w.im.at = getelementptr i8, ptr %w, i64 8
  %w.re = load double, ptr %w
  %w.im = load double, ptr %w.im.at
  %rr = fmul double %b.re, %w.re
  %ii = fmul double %b.im, %w.im
  %re = fsub double %rr, %ii
  %ri = fmul double %b.re, %w.im
  %ir = fmul double %b.im, %w.re
  %im = fadd double %ri, %ir
  %sum.re = fadd double %a.re, %re
  %sum.im = fadd double %a.im, %im
  store double %sum.re, ptr %a
  store double %sum.im, ptr %a.im.at
  %difference.re = fsub double %a.re, %re
  %difference.im = fsub double %a.im, %im
  store double %difference.re, ptr %b
  store double %difference.im, ptr %b.im.at
  ret void
}

attributes #0 = { "target-cpu"="x86-64-v3" }
