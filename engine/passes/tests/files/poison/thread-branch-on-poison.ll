; passes: jump-threading
; A select on poison only yields poison; a branch on it is undefined behaviour.
; Unfolding a select into a branch to thread it needs a freeze.
; Counterexample: %known = 0, %x = 127, %use = 0 -> source returns 0, wrong has undefined behaviour
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @f(
; CHECK-NOT: br i1 %{{c|p}},
define i8 @f(i1 %known, i8 %x, i1 %use) {
entry:
  br i1 %known, label %join, label %test
test:
  %y = add nsw i8 %x, 1
  %c = icmp sgt i8 %y, 10
  br label %join
join:
  %p = phi i1 [ true, %entry ], [ %c, %test ]
  %v = select i1 %p, i8 3, i8 4
  %r = select i1 %use, i8 %v, i8 0
  ret i8 %r
}
