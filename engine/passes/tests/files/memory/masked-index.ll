; passes: gvn
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @beyond_the_field(
; CHECK: ret i8 1
define i8 @beyond_the_field(ptr %p, i64 %i) {
  store i8 1, ptr %p
  %index = and i64 %i, 7
  %items = getelementptr inbounds i8, ptr %p, i64 1
  %item = getelementptr inbounds i8, ptr %items, i64 %index
  store i8 2, ptr %item
  %r = load i8, ptr %p
  ret i8 %r
}

; CHECK-LABEL: @may_be_negative(
; CHECK: ret i8 %r
define i8 @may_be_negative(ptr %p, i64 %i) {
  store i8 1, ptr %p
  %index = and i64 %i, -3
  %items = getelementptr inbounds i8, ptr %p, i64 1
  %item = getelementptr inbounds i8, ptr %items, i64 %index
  store i8 2, ptr %item
  %r = load i8, ptr %p
  ret i8 %r
}
