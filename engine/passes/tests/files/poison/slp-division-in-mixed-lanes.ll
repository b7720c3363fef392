; passes: slp-vectorizer
; Two opcodes in one pack are usually done as two vector operations and a blend. A division may not be
; one of them: it would also run in the other lane. Code generation often drops that lane and hides it.
; Counterexample: %a = 4, %b = 0 -> source returns <25, 0>, wrong has undefined behaviour
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK-NOT: udiv <2 x i32>
define <2 x i32> @f(i32 %a, i32 %b) "target-cpu"="x86-64-v3" {
  %x = udiv i32 100, %a
  %y = mul i32 100, %b
  %r0 = insertelement <2 x i32> poison, i32 %x, i32 0
  %r = insertelement <2 x i32> %r0, i32 %y, i32 1
  ret <2 x i32> %r
}
