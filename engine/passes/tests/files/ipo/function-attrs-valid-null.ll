; passes: function-attrs
; Where null is an address, an offset from it may be any object.
; CHECK: define ptr @at(

define ptr @at(i64 %x) null_pointer_is_valid {
  %p = getelementptr i8, ptr null, i64 %x
  ret ptr %p
}
