; passes: instcombine
; CHECK-LABEL: @minus_one(
; CHECK: ret i1 true
define i1 @minus_one() {
  %bit = fptosi double -1.5 to i1
  ret i1 %bit
}
