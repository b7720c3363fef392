; passes: early-cse
; When one instruction replaces an equal one, it keeps only the flags that both had.
; Counterexample: %x = 7, %c = 0 -> source returns 1, wrong returns poison
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK: %a = lshr i8 %x, 2
; CHECK-NEXT: ret i8 %a
define i8 @f(i8 %x, i1 %c) {
  %a = lshr exact i8 %x, 2
  %b = lshr i8 %x, 2
  %r = select i1 %c, i8 %a, i8 %b
  ret i8 %r
}
