; passes: simplifycfg

; A branch on the order of two data is worth more work on both sides than one on a bound.

; CHECK-LABEL: @by_data(
; CHECK-NOT: br
; CHECK: select i1 %test
define i64 @by_data(ptr %p, ptr %carry, i64 %y, i64 %c) {
entry:
  %x = load i64, ptr %p
  %sum = add i64 %y, %c
  %test = icmp ult i64 %x, %sum
  br i1 %test, label %borrow, label %plain
plain:
  %a = sub i64 %x, %y
  %b = sub i64 %a, %c
  br label %join
borrow:
  %d = sub i64 4096, %y
  %e = sub i64 %d, %c
  %f = add i64 %e, %x
  br label %join
join:
  %r = phi i64 [ %b, %plain ], [ %f, %borrow ]
  ret i64 %r
}

; CHECK-LABEL: @by_bound(
; CHECK: br i1 %test
define i64 @by_bound(ptr %p, ptr %carry, i64 %y, i64 %c) {
entry:
  %x = load i64, ptr %p
  %sum = add i64 %y, %c
  %test = icmp ult i64 %x, %y
  br i1 %test, label %borrow, label %plain
plain:
  %a = sub i64 %x, %y
  %b = sub i64 %a, %c
  br label %join
borrow:
  %d = sub i64 4096, %y
  %e = sub i64 %d, %c
  %f = add i64 %e, %x
  br label %join
join:
  %r = phi i64 [ %b, %plain ], [ %f, %borrow ]
  ret i64 %r
}
