; passes: correlated-propagation

; Each sum is below twice the modulus, so one subtraction does for each remainder.
; CHECK-LABEL: @chain(
; CHECK-COUNT-2: urem i32 %{{x|y}}
; CHECK-NOT: urem
; CHECK: ret
define i32 @chain(i32 %x, i32 %y) {
  %a = urem i32 %x, 1009
  %b = urem i32 %y, 1009
  %first = add i32 %a, %b
  %c = urem i32 %first, 1009
  %second = add i32 %c, %b
  %d = urem i32 %second, 1009
  ret i32 %d
}
