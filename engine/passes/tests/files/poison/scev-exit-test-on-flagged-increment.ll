; passes: indvars
; The last increment of a loop may be poison as long as nothing uses it.
; Moving the exit test onto the incremented value requires dropping its flags.
; Counterexample: %from = 126 -> source returns 1, wrong has undefined behaviour
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK-NOT: icmp {{.*}} %i1
define i8 @f(i8 %from) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %from, %entry ], [ %i1, %loop ]
  %s = phi i8 [ 0, %entry ], [ %s1, %loop ]
  %s1 = xor i8 %s, %i
  %i1 = add nsw i8 %i, 1
  %more = icmp ne i8 %i, 127
  br i1 %more, label %loop, label %out
out:
  ret i8 %s1
}
