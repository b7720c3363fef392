; passes: inline<threshold=60>
; A callee may cost more where it is handed a function whose body is known.

declare void @unknown()

define void @known() {
  ret void
}

define void @repeat(ptr %action) {
  call void %action()
  call void %action()
  call void %action()
  call void %action()
  call void %action()
  call void %action()
  call void %action()
  call void %action()
  ret void
}

; CHECK-LABEL: @with_known(
; CHECK-NOT: @repeat
define void @with_known() {
  call void @repeat(ptr @known)
  ret void
}

; CHECK-LABEL: @with_unknown(
; CHECK-NEXT: call void @repeat
define void @with_unknown() {
  call void @repeat(ptr @unknown)
  ret void
}
