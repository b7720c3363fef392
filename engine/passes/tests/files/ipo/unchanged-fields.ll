; passes: globalopt
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@settings = internal global { i32, i32, i32 } { i32 1, i32 2, i32 3 }
@indexed = internal global { i32, i32, i32 } { i32 1, i32 2, i32 3 }
@cleared = internal global { i32, i32, i32 } { i32 1, i32 2, i32 3 }

define void @change(i16 %x, i64 %i) {
  store i16 %x, ptr getelementptr (i8, ptr @settings, i64 6)
  %item = getelementptr i16, ptr @indexed, i64 %i
  store i16 %x, ptr %item
  call void @llvm.memset.p0.i64(ptr @cleared, i8 0, i64 12, i1 false)
  ret void
}

; CHECK-LABEL: @beside(
; CHECK-NEXT: add i32 1, 3
define i32 @beside() {
  %a = load i32, ptr @settings
  %b = load i32, ptr getelementptr (i8, ptr @settings, i64 8)
  %r = add i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: @partly_written(
; CHECK-NEXT: load i32
define i32 @partly_written() {
  %r = load i32, ptr getelementptr (i8, ptr @settings, i64 4)
  ret i32 %r
}

; CHECK-LABEL: @written_anywhere(
; CHECK-NEXT: load i32
define i32 @written_anywhere() {
  %r = load i32, ptr getelementptr (i8, ptr @indexed, i64 4)
  ret i32 %r
}

; CHECK-LABEL: @written_in_bulk(
; CHECK-NEXT: load i32
define i32 @written_in_bulk() {
  %r = load i32, ptr getelementptr (i8, ptr @cleared, i64 4)
  ret i32 %r
}

@numbers = internal global [2 x [4 x i32]] zeroinitializer
@pointers = internal global [4 x ptr] zeroinitializer

; CHECK-LABEL: @never_read(
; CHECK-NOT: store i32
; CHECK: store ptr
define void @never_read(i64 %i, ptr %p) {
  %number = getelementptr inbounds i32, ptr @numbers, i64 %i
  store i32 1, ptr %number
  %pointer = getelementptr inbounds ptr, ptr @pointers, i64 %i
  store ptr %p, ptr %pointer
  ret void
}
