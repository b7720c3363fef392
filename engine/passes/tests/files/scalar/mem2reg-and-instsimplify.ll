; passes: mem2reg,verify,instsimplify
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

; CHECK-LABEL: @slots(
; CHECK-NOT: %whole
; CHECK: %pair = alloca
; CHECK-NOT: %whole
; CHECK: store i32 %x, ptr %second
define i32 @slots(i32 %x, i32 %y) {
  %whole = alloca i32
  %pair = alloca [2 x i32]
  store i32 %x, ptr %whole
  %read = load i32, ptr %whole
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %read, ptr %second
  %back = load i32, ptr %second
  ret i32 %back
}

; CHECK-LABEL: @identities(
; CHECK-NEXT: %one = mul i32 %x, 8
; CHECK-NEXT: %other = mul i32 %x, 8
; CHECK-NEXT: %sum = add i32 %one, %other
define i32 @identities(i32 %x, i32 %y) {
  %zero = sub i32 %y, %y
  %same = add i32 %x, %zero
  %one = mul i32 %same, 8
  %other = mul i32 %x, 8
  %sum = add i32 %one, %other
  ret i32 %sum
}

@cases = constant [3 x ptr] [ptr @slots, ptr @identities, ptr null]
