; passes: indvars
; A divisor that is never zero can still be poison, and dividing by poison is undefined behaviour.
; An exit value with a division needs both facts before it leaves its guard.
; Counterexample: %x = 9, %y = 255, %n = 0 -> source returns 0, wrong has undefined behaviour
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK: freeze i8 %y
; CHECK: %[[DIVISOR:.*]] = call i8 @llvm.umax.i8(i8 %{{.*}}, i8 1)
; CHECK-NEXT: udiv i8 %{{.*}}, %[[DIVISOR]]
define i8 @f(i8 %x, i8 %y, i8 %n) {
entry:
  %d = add nuw i8 %y, 1
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i1, %body ]
  %s = phi i8 [ 0, %entry ], [ %s1, %body ]
  %stop = icmp eq i8 %i, %n
  br i1 %stop, label %out, label %body
body:
  %q = udiv i8 %x, %d
  %s1 = add i8 %s, %q
  %i1 = add i8 %i, 1
  br label %loop
out:
  ret i8 %s
}
