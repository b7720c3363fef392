; passes: slp-vectorizer
; A packed operation keeps a flag only if every lane had it.
; Counterexample: %a = 0, %b = 2147483647 -> source returns <5, -2147483644>, wrong has poison in lane 1
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK: add <2 x i32>
define <2 x i32> @f(i32 %a, i32 %b) "target-cpu"="x86-64-v3" {
  %x = add nsw i32 %a, 5
  %y = add i32 %b, 5
  %r0 = insertelement <2 x i32> poison, i32 %x, i32 0
  %r = insertelement <2 x i32> %r0, i32 %y, i32 1
  ret <2 x i32> %r
}
