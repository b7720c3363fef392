; passes: inline<threshold=0>,function-attrs<if-kept>

; It is going to be inlined wherever it is called, but for the one call that forbids it.
; CHECK: define internal i32 @tiny(ptr %p)
define internal i32 @tiny(ptr %p) {
  %x = load i32, ptr %p
  ret i32 %x
}

; CHECK: define internal i32 @kept(ptr readonly captures(none) %p)
define internal i32 @kept(ptr %p) noinline {
  %x = load i32, ptr %p
  ret i32 %x
}

define i32 @both(ptr %p) {
  %x = call i32 @tiny(ptr %p) noinline
  %y = call i32 @kept(ptr %p)
  %sum = add i32 %x, %y
  ret i32 %sum
}
