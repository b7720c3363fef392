; passes: div-rem-pairs

; CHECK-LABEL: @remainder_later(
; CHECK: urem
; CHECK-NEXT: udiv
define i8 @remainder_later(i8 %x, i8 %y, i1 %go) {
entry:
  %first = udiv i8 %x, %y
  br i1 %go, label %then, label %exit
then:
  %second = urem i8 %x, %y
  ret i8 %second
exit:
  ret i8 %first
}

; CHECK-LABEL: @quotient_later(
; CHECK: sdiv
; CHECK-NEXT: srem
define i8 @quotient_later(i8 %x, i8 %y, i1 %go) {
entry:
  %first = srem i8 %x, %y
  br i1 %go, label %then, label %exit
then:
  %second = sdiv i8 %x, %y
  ret i8 %second
exit:
  ret i8 %first
}

; CHECK-LABEL: @signs_differ(
; CHECK: then:
; CHECK-NEXT: srem
define i8 @signs_differ(i8 %x, i8 %y, i1 %go) {
entry:
  %first = udiv i8 %x, %y
  br i1 %go, label %then, label %exit
then:
  %second = srem i8 %x, %y
  ret i8 %second
exit:
  ret i8 %first
}

; CHECK-LABEL: @on_either_side(
; CHECK: then:
; CHECK-NEXT: udiv
; CHECK: else:
; CHECK-NEXT: urem
define i8 @on_either_side(i8 %x, i8 %y, i1 %go) {
  br i1 %go, label %then, label %else
then:
  %quotient = udiv i8 %x, %y
  ret i8 %quotient
else:
  %remainder = urem i8 %x, %y
  ret i8 %remainder
}
