; passes: inline,globaldce
declare i32 @note(i32)

; CHECK-LABEL: define internal void @shared(
define internal void @shared(i32 %x) {
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  ret void
}

; CHECK-NOT: @unshared(
define internal void @unshared(i32 %x) {
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  call i32 @note(i32 %x)
  ret void
}

define internal void @forced_twice(i32 %x) alwaysinline {
  call void @shared(i32 %x)
  ret void
}

define internal void @forced_once(i32 %x) alwaysinline {
  call void @unshared(i32 %x)
  ret void
}

; CHECK-LABEL: @caller(
; CHECK: call void @shared(i32 %a)
; CHECK: call void @shared(i32 %b)
; CHECK-NOT: @unshared
define void @caller(i32 %a, i32 %b) {
  call void @forced_twice(i32 %a)
  call void @forced_twice(i32 %b)
  call void @forced_once(i32 %a)
  ret void
}
