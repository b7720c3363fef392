; passes: instcombine
; (a && c) || (b && !c) never looks at c when a and b are false.
; The single select on c needs c frozen.
; Counterexample: %a = 0, %b = 0, %c = poison -> source returns false, wrong returns poison
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK: %[[FROZEN:.*]] = freeze i1 %c
; CHECK: select i1 %[[FROZEN]], i1 %a, i1 %b
define i1 @f(i1 %a, i1 %b, i1 %c) {
  %nc = xor i1 %c, true
  %l = select i1 %a, i1 %c, i1 false
  %m = select i1 %b, i1 %nc, i1 false
  %r = select i1 %l, i1 true, i1 %m
  ret i1 %r
}
