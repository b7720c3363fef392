; passes: recompute-globalsaa,gvn,simplifycfg<switch-to-lookup>
; PRINTS: 1 2 2 1
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@hidden = internal global i32 0
@other = internal global i32 0
@passed = internal global i32 0
@stored = internal global i32 0
@slot = global ptr null
@format = constant [13 x i8] c"%d %d %d %d\0A\00"

declare i32 @printf(ptr, ...)

; CHECK-LABEL: @only_by_name(
; CHECK: ret i32 1
define i32 @only_by_name(ptr %p) {
  store i32 1, ptr @hidden
  store i32 2, ptr %p
  %r = load i32, ptr @hidden
  ret i32 %r
}

; CHECK-LABEL: @given_as_an_argument(
; CHECK: ret i32 %r
define i32 @given_as_an_argument(ptr %p) {
  store i32 1, ptr @passed
  store i32 2, ptr %p
  %r = load i32, ptr @passed
  ret i32 %r
}

; CHECK-LABEL: @stored_through_a_select(
; CHECK: ret i32 %r
define i32 @stored_through_a_select(i1 %c) {
  %either = select i1 %c, ptr @stored, ptr @passed
  store ptr %either, ptr @slot
  %p = load volatile ptr, ptr @slot
  store i32 1, ptr @stored
  store i32 2, ptr %p
  %r = load i32, ptr @stored
  ret i32 %r
}

; A table would hold their addresses.
; CHECK-LABEL: @chosen(
; CHECK: switch
define i32 @chosen(i32 %n) {
entry:
  switch i32 %n, label %join [ i32 0, label %zero  i32 1, label %one  i32 2, label %two ]
zero:
  br label %join
one:
  br label %join
two:
  br label %join
join:
  %p = phi ptr [ @hidden, %entry ], [ @other, %zero ], [ @slot, %one ], [ @passed, %two ]
  store i32 1, ptr @hidden
  store i32 2, ptr %p
  %r = load i32, ptr @hidden
  ret i32 %r
}

define i32 @main() {
  %a = call i32 @only_by_name(ptr @passed)
  %b = call i32 @given_as_an_argument(ptr @passed)
  %c = call i32 @stored_through_a_select(i1 true)
  %d = call i32 @chosen(i32 0)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d)
  ret i32 0
}
