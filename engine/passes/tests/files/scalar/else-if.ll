; passes: simplifycfg
; The last test of an if-else chain stays a branch like the others, though its arms meet in a block of their own.

; CHECK-LABEL: @vote(
; CHECK: br i1 %empty
; CHECK: br i1 %agrees
define i32 @vote(i32 %count, i1 %agrees) {
entry:
  %empty = icmp eq i32 %count, 0
  br i1 %empty, label %done, label %counted
counted:
  br i1 %agrees, label %for, label %against
for:
  %more = add i32 %count, 1
  br label %met
against:
  %less = add i32 %count, -1
  br label %met
met:
  %changed = phi i32 [ %more, %for ], [ %less, %against ]
  br label %done
done:
  %result = phi i32 [ 1, %entry ], [ %changed, %met ]
  ret i32 %result
}

; CHECK-LABEL: @one_test(
; CHECK: select i1 %agrees
define i32 @one_test(i32 %count, i1 %agrees) {
  br i1 %agrees, label %for, label %against
for:
  %more = add i32 %count, 1
  br label %met
against:
  %less = add i32 %count, -1
  br label %met
met:
  %changed = phi i32 [ %more, %for ], [ %less, %against ]
  ret i32 %changed
}
