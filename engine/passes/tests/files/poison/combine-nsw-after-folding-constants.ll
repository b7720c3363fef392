; passes: instcombine
; Two nsw additions merge into one nsw addition only if the sum of the constants does not itself overflow.
; Counterexample: %x = -100 -> source returns 70, wrong returns poison
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK: add i8 %x, -86
define i8 @f(i8 %x) {
  %t = add nsw i8 %x, 90
  %r = add nsw i8 %t, 80
  ret i8 %r
}
