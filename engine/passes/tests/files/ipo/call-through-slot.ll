; passes: default<O2>
; The slot escapes into the call that it names, as that of `std::any` does.

define linkonce_odr i8 @manage(ptr %self) {
  %field = getelementptr i8, ptr %self, i64 8
  %x = load i8, ptr %field
  ret i8 %x
}

; CHECK-LABEL: @holder(
; CHECK-NEXT: ret i8 %x
define i8 @holder(i8 %x) {
  %slot = alloca [16 x i8], align 8
  store ptr @manage, ptr %slot
  %field = getelementptr i8, ptr %slot, i64 8
  store i8 %x, ptr %field
  %callee = load ptr, ptr %slot
  %r = call i8 %callee(ptr %slot)
  ret i8 %r
}
