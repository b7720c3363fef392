; passes: simplifycfg<if-decided>

; CHECK-LABEL: @decided(
; CHECK-NEXT: ret i8 1
define i8 @decided() {
  br i1 true, label %then, label %else
then:
  ret i8 1
else:
  ret i8 2
}

; CHECK-LABEL: @passed_over(
; CHECK-NEXT: br label %next
define i8 @passed_over() {
  br label %next
next:
  ret i8 1
}
