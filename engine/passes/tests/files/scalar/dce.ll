; passes: dce
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare i32 @note(i32)

; CHECK-LABEL: @unused(
; CHECK-NEXT: %seen = call i32 @note(i32 %x)
; CHECK-NEXT: %kept = add i32 %y, 0
; CHECK-NEXT: ret i32 %kept
define i32 @unused(i32 %x, i32 %y) {
  %seen = call i32 @note(i32 %x)
  %product = mul i32 %seen, %y
  %square = mul i32 %product, %product
  %kept = add i32 %y, 0
  ret i32 %kept
}

@cases = constant [2 x ptr] [ptr @unused, ptr null]
