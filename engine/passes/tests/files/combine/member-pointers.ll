; passes: instcombine
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

define i32 @aligned() align 2 {
  ret i32 1
}

define i32 @anywhere() {
  ret i32 2
}

; CHECK-LABEL: @virtual_bit(
; CHECK-NEXT: ret i64 0
define i64 @virtual_bit() {
  %r = and i64 ptrtoint (ptr @aligned to i64), 1
  ret i64 %r
}

; CHECK-LABEL: @bit_not_known(
; CHECK-NEXT: and i64
define i64 @bit_not_known() {
  %r = and i64 ptrtoint (ptr @anywhere to i64), 1
  ret i64 %r
}

; CHECK-LABEL: @called(
; CHECK-NEXT: call i32 @aligned()
define i32 @called() {
  %function = inttoptr i64 ptrtoint (ptr @aligned to i64) to ptr
  %r = call i32 %function()
  ret i32 %r
}
