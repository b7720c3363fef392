; passes: default<O2>
@cases = constant [2 x ptr] [ptr @known_class, ptr null]
@table = internal constant [2 x ptr] [ptr @doubled, ptr @forwarded]

; Both calls become direct, the second only once the first is inlined.
; CHECK-LABEL: @known_class(
; CHECK-NOT: call
; CHECK: ret
define i32 @known_class(i32 %a, i32 %b) {
  %object = alloca ptr
  call void @construct(ptr %object)
  %methods = load ptr, ptr %object
  %at = getelementptr ptr, ptr %methods, i64 1
  %method = load ptr, ptr %at
  %r = call i32 %method(ptr %object, i32 %a)
  ret i32 %r
}

define internal void @construct(ptr %object) {
  store ptr @table, ptr %object
  ret void
}

define internal i32 @forwarded(ptr %object, i32 %x) {
  %methods = load ptr, ptr %object
  %method = load ptr, ptr %methods
  %r = call i32 %method(ptr %object, i32 %x)
  ret i32 %r
}

define internal i32 @doubled(ptr %object, i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %again = load i32, ptr %slot
  %r = shl i32 %again, 1
  ret i32 %r
}
