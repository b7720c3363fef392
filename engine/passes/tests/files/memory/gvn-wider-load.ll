; passes: gvn

; The other byte may be poison.
; CHECK-LABEL: @part(
; CHECK: load i8
define i8 @part(ptr %p, ptr %out) {
  %wide = load i16, ptr %p
  %narrow = load i8, ptr %p
  store i16 %wide, ptr %out
  ret i8 %narrow
}

; CHECK-LABEL: @part_of_defined(
; CHECK-NOT: load i8
define i8 @part_of_defined(ptr %p, ptr %out) {
  %wide = load i16, ptr %p, !noundef !{}
  %narrow = load i8, ptr %p
  store i16 %wide, ptr %out
  ret i8 %narrow
}
