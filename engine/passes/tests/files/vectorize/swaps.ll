; passes: slp-vectorizer
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; The two elements may be the same one, so the stores to the first can wait only once those to the second do.
; CHECK-LABEL: @swap_halves(
; CHECK: store <2 x i64>
; CHECK: store <2 x i64>
define void @swap_halves(ptr %all, i64 %i, i64 %j) {
  %a = getelementptr inbounds [2 x i64], ptr %all, i64 %i
  %b = getelementptr inbounds [2 x i64], ptr %all, i64 %j
  %a0 = load i64, ptr %a
  %b0 = load i64, ptr %b
  store i64 %b0, ptr %a
  store i64 %a0, ptr %b
  %a.high = getelementptr inbounds i8, ptr %a, i64 8
  %b.high = getelementptr inbounds i8, ptr %b, i64 8
  %a1 = load i64, ptr %a.high
  %b1 = load i64, ptr %b.high
  store i64 %b1, ptr %a.high
  store i64 %a1, ptr %b.high
  ret void
}

; CHECK-LABEL: @swap_what_may_overlap(
; CHECK-NOT: x i64>
; CHECK: ret void
define void @swap_what_may_overlap(ptr %a, ptr %b) {
  %a0 = load i64, ptr %a
  %b0 = load i64, ptr %b
  store i64 %b0, ptr %a
  store i64 %a0, ptr %b
  %a.high = getelementptr inbounds i8, ptr %a, i64 8
  %b.high = getelementptr inbounds i8, ptr %b, i64 8
  %a1 = load i64, ptr %a.high
  %b1 = load i64, ptr %b.high
  store i64 %b1, ptr %a.high
  store i64 %a1, ptr %b.high
  ret void
}
