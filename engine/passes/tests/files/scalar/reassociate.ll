; passes: reassociate,licm
@cases = constant [5 x ptr] [ptr @constants, ptr @cancels, ptr @invariants, ptr @nothing_to_gain, ptr null]

; CHECK-LABEL: @constants(
; CHECK-NEXT: sub i32 %a, %b
; CHECK-NEXT: add i32 %{{.*}}, -4
define i32 @constants(i32 %a, i32 %b) {
  %x = add i32 %a, 3
  %y = add i32 %b, 7
  %r = sub i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: @cancels(
; CHECK-NEXT: xor i32 %b, 9
define i32 @cancels(i32 %a, i32 %b) {
  %x = xor i32 %a, %b
  %y = xor i32 %x, 9
  %r = xor i32 %y, %a
  ret i32 %r
}

; CHECK-LABEL: @invariants(
; CHECK: sub i32 %a, %b
; CHECK: loop:
define i32 @invariants(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %next, %loop ]
  %x = add i32 %i, %a
  %y = sub i32 %x, %b
  %next = shl i32 %i, 1
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %exit
exit:
  %r = mul i32 %y, %y
  ret i32 %r
}

; CHECK-LABEL: @nothing_to_gain(
; CHECK-COUNT-2: add nsw
define i32 @nothing_to_gain(i32 %a, i32 %b) {
  %c = and i32 %a, 7
  %d = and i32 %b, 7
  %x = add nsw i32 %c, 1
  %r = add nsw i32 %x, %d
  ret i32 %r
}

; CHECK-LABEL: @neighbour(
; CHECK: getelementptr i32, ptr %p
; CHECK-NEXT: getelementptr i8, ptr %{{.*}}, i64 -8
define ptr @neighbour(ptr %p, i32 %i) {
  %j = add nsw i32 %i, -2
  %k = sext i32 %j to i64
  %q = getelementptr inbounds i32, ptr %p, i64 %k
  ret ptr %q
}

; CHECK-LABEL: @index_may_wrap(
; CHECK-NEXT: add i32
define ptr @index_may_wrap(ptr %p, i32 %i) {
  %j = add i32 %i, -2
  %k = sext i32 %j to i64
  %q = getelementptr inbounds i32, ptr %p, i64 %k
  ret ptr %q
}
