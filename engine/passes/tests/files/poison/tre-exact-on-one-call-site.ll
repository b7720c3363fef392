; passes: tailcallelim
; Two call sites shift by the same amount but only the innermost is exact. The loop runs the levels
; in reverse, so the exact shift would meet a value that the source never gave it.
; Counterexample: %n = 3 -> source returns 1, wrong returns poison
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK-NOT: {{lshr exact|call i8 @f}}
define i8 @f(i8 %n) {
entry:
  %m = sub i8 %n, 1
  switch i8 %n, label %outer [ i8 0, label %base
                               i8 1, label %inner ]
base:
  ret i8 12
inner:
  %a = call i8 @f(i8 %m)
  %a1 = lshr exact i8 %a, 1
  ret i8 %a1
outer:
  %b = call i8 @f(i8 %m)
  %b1 = lshr i8 %b, 1
  ret i8 %b1
}
