; passes: tailcallelim
; If the loop shifts a scale factor and multiplies by the base at the end, the shift sees other values
; than the source did and must lose nuw and nsw.
; Counterexample: %n = 3, %x = 0 -> source returns 0, wrong returns poison
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK-NOT: {{nuw|nsw|call i8 @f}}
define i8 @f(i8 %n, i8 %x) {
entry:
  %z = icmp eq i8 %n, 0
  br i1 %z, label %base, label %rec
base:
  ret i8 %x
rec:
  %m = sub i8 %n, 1
  %r = call i8 @f(i8 %m, i8 %x)
  %s = shl nuw nsw i8 %r, 3
  ret i8 %s
}
