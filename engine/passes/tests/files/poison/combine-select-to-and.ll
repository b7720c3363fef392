; passes: instcombine
; A select hides poison in the arm it does not take; a bitwise and does not.
; Counterexample: %x = 1, %n = 9 -> source returns false, wrong returns poison
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK: select i1 %fits, i1 %set, i1 false
define i1 @f(i8 %x, i8 %n) {
  %fits = icmp ult i8 %n, 8
  %s = lshr i8 %x, %n
  %set = icmp ne i8 %s, 0
  %r = select i1 %fits, i1 %set, i1 false
  ret i1 %r
}
