; passes: instcombine
; Two shifts that are each in range may add up to an amount that is not.
; Counterexample: %x = -128 -> source returns -1, wrong returns poison
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK: ashr i8 %x, 7
define i8 @f(i8 %x) {
  %t = ashr i8 %x, 5
  %r = ashr i8 %t, 6
  ret i8 %r
}
