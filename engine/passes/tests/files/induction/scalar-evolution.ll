; passes: print<scalar-evolution>

; CHECK-LABEL: Classifying expressions for: @remainders
; CHECK: %narrow_first = zext
; CHECK-NEXT: -->  [[SAME:.*/u 112.*]] U: [0,56)
; CHECK: %wide_first = urem
; CHECK-NEXT: -->  [[SAME]] U: [0,56)
; CHECK: %lookalike = zext
; CHECK-NEXT: -->  (zext i32 (%t + (-7 * (%t /u 6))) to i64)
define void @remainders(i32 %t) {
  %half = udiv i32 %t, 2
  %rest = urem i32 %half, 56
  %narrow_first = zext i32 %rest to i64
  %wide = zext i32 %t to i64
  %wide_half = udiv i64 %wide, 2
  %wide_first = urem i64 %wide_half, 56
  %sixth = udiv i32 %t, 6
  %more = mul i32 %sixth, 7
  %difference = sub i32 %t, %more
  %lookalike = zext i32 %difference to i64
  ret void
}

; CHECK-LABEL: Classifying expressions for: @counted
; CHECK: -->  {0,+,1}<nuw><nsw><%loop> U: [0,2147483647) S: [0,2147483647) Exits: (-1 + %n)
; CHECK: -->  {0,+,0,+,1}<%loop>
; CHECK: -->  {%p,+,4}<%loop>
; CHECK: Loop %loop: backedge-taken count is (-1 + %n)
; CHECK-NEXT: Loop %loop: constant max backedge-taken count is i32 2147483646
define void @counted(i32 %n, ptr %p) {
entry:
  %any = icmp sgt i32 %n, 0
  br i1 %any, label %loop, label %out
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %total = add i32 %sum, %i
  %at = getelementptr i32, ptr %p, i32 %i
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

; An even step may never meet the end.
; CHECK-LABEL: Determining loop execution counts for: @may_miss
; CHECK-NEXT: Loop %loop: Unpredictable backedge-taken count.
define void @may_miss(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 2
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}
