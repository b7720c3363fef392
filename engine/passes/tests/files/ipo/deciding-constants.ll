; passes: ipsccp<deciding>,globaldce
@total = global i32 0

; CHECK-LABEL: @dispatch(
; CHECK-NOT: switch
; CHECK: call void @second()
define internal void @dispatch(i8 %kind) {
  %wide = zext i8 %kind to i64
  switch i64 %wide, label %one [ i64 2, label %two ]
one:
  call void @first()
  ret void
two:
  call void @second()
  ret void
}

; CHECK-NOT: @first(
define internal void @first() {
  store i32 1, ptr @total
  ret void
}

; CHECK-LABEL: define internal void @second(
define internal void @second() {
  store i32 2, ptr @total
  ret void
}

; A constant that decides nothing waits for the later run.
; CHECK-LABEL: @scale(
; CHECK-NEXT: mul i32 %x, %factor
define internal i32 @scale(i32 %x, i32 %factor) {
  %scaled = mul i32 %x, %factor
  ret i32 %scaled
}

define i32 @entry(i32 %x) {
  call void @dispatch(i8 2)
  %y = call i32 @scale(i32 %x, i32 3)
  ret i32 %y
}

define internal i32 @twice(i32 %x) {
  %r = shl i32 %x, 1
  ret i32 %r
}

; CHECK-LABEL: @applies(
; CHECK-NEXT: call i32 @twice(i32 %x)
define internal i32 @applies(ptr %function, i32 %x) {
  %r = call i32 %function(i32 %x)
  ret i32 %r
}

define i32 @passes_a_function(i32 %x) {
  %r = call i32 @applies(ptr @twice, i32 %x)
  ret i32 %r
}
