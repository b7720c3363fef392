; passes: jump-threading
; A test before a loop's latch decides a branch after the loop. Copying the latch for that would give the loop two.

; CHECK-LABEL: @guard_is_tested_again(
; CHECK: br i1 %more, label %loop
; CHECK-NOT: label %loop
define void @guard_is_tested_again(ptr %p, i1 %guard) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %guard, label %work, label %latch
work:
  store volatile i64 %i, ptr %p
  br label %latch
latch:
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 9
  br i1 %more, label %loop, label %after
after:
  br i1 %guard, label %last, label %done
last:
  store volatile i64 0, ptr %p
  br label %done
done:
  ret void
}
