; passes: tailcallelim
; also: default<O2>
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@cases = constant [2 x ptr] [
  ptr @swaps,
  ptr null
]

; CHECK-LABEL: @swap(
; CHECK-NOT: call i32 @swap
; CHECK: ret
define i32 @swap(ptr byval([2 x i32]) %a, ptr byval([2 x i32]) %b, i32 %n) {
  %stop = icmp eq i32 %n, 0
  %first = load i32, ptr %a
  br i1 %stop, label %base, label %again
again:
  %tripled = mul i32 %first, 3
  store i32 %tripled, ptr %a
  %less = sub i32 %n, 1
  %inner = call i32 @swap(ptr byval([2 x i32]) %b, ptr byval([2 x i32]) %a, i32 %less)
  ret i32 %inner
base:
  ret i32 %first
}

; CHECK-LABEL: @lends_its_copy(
; CHECK: call i32 @lends_its_copy
define i32 @lends_its_copy(ptr byval(i32) %a, ptr %p, i32 %n) {
  %stop = icmp eq i32 %n, 0
  br i1 %stop, label %base, label %again
again:
  %inner = call i32 @lends_its_copy(ptr byval(i32) %p, ptr %a, i32 0)
  ret i32 %inner
base:
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @swaps(
; CHECK: ret
define i32 @swaps(i32 %x, i32 %y) {
  %a = alloca [2 x i32]
  %b = alloca [2 x i32]
  store i32 %x, ptr %a
  store i32 7, ptr %b
  %n = and i32 %y, 7
  %result = call i32 @swap(ptr byval([2 x i32]) %a, ptr byval([2 x i32]) %b, i32 %n)
  %kept = load i32, ptr %a
  %r = xor i32 %result, %kept
  ret i32 %r
}
