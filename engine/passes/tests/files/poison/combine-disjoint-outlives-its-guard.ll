; passes: instcombine
; When a select is replaced by one of its arms, flags that held only under the condition must go.
; Counterexample: %x = 16 -> source returns 16, wrong returns poison
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK-NOT: ret i8 %set
define i8 @f(i8 %x) {
  %bit = and i8 %x, 16
  %clear = icmp eq i8 %bit, 0
  %set = or disjoint i8 %x, 16
  %r = select i1 %clear, i8 %set, i8 %x
  ret i8 %r
}
