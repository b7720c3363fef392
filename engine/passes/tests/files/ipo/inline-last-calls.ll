; passes: inline<last-calls>

declare void @note(i8)

; CHECK-NOT: @once(
define internal void @once() {
  call void @note(i8 1)
  ret void
}

; CHECK-LABEL: define internal void @twice(
define internal void @twice() {
  call void @note(i8 2)
  ret void
}

define void @exported() {
  call void @note(i8 3)
  ret void
}

; CHECK-LABEL: @caller(
; CHECK-NEXT: call void @note(i8 1)
; CHECK: call void @twice()
; CHECK-NEXT: call void @twice()
; CHECK-NEXT: call void @exported()
define void @caller() {
  call void @once()
  call void @twice()
  call void @twice()
  call void @exported()
  ret void
}
