; passes: sroa

; An address that is stored where nothing reads it does not escape.

declare void @take(ptr)

; CHECK-LABEL: @unread(
; CHECK-NEXT: ret i32 %x
define i32 @unread(i32 %x) {
  %text = alloca { ptr, i32 }
  %buffer = getelementptr i8, ptr %text, i64 8
  store ptr %buffer, ptr %text
  store i32 %x, ptr %buffer
  %y = load i32, ptr %buffer
  ret i32 %y
}

; CHECK-LABEL: @read(
; CHECK: store ptr %buffer, ptr %text
; CHECK: load i32, ptr %buffer
define i32 @read(i32 %x) {
  %text = alloca { ptr, i32 }
  %buffer = getelementptr i8, ptr %text, i64 8
  store ptr %buffer, ptr %text
  store i32 %x, ptr %buffer
  %data = load ptr, ptr %text
  call void @take(ptr %data)
  %y = load i32, ptr %buffer
  ret i32 %y
}

; CHECK-LABEL: @copied_out(
; CHECK: store ptr %buffer, ptr %text
; CHECK: load i32, ptr %buffer
define i32 @copied_out(i32 %x, ptr %to) {
  %text = alloca { ptr, i32 }
  %buffer = getelementptr i8, ptr %text, i64 8
  store ptr %buffer, ptr %text
  store i32 %x, ptr %buffer
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %text, i64 8, i1 false)
  call void @take(ptr %to)
  %y = load i32, ptr %buffer
  ret i32 %y
}

; CHECK-LABEL: @watched(
; CHECK: store volatile ptr %buffer, ptr %text
define void @watched() {
  %text = alloca { ptr, i32 }
  %buffer = getelementptr i8, ptr %text, i64 8
  store volatile ptr %buffer, ptr %text
  ret void
}

; CHECK-LABEL: @held_by_another(
; CHECK-NEXT: ret i32 %x
define i32 @held_by_another(i32 %x) {
  %view = alloca { ptr, i32 }
  %value = alloca i32
  %other = alloca i32
  store ptr %value, ptr %view
  %field = getelementptr i8, ptr %view, i64 8
  store ptr %other, ptr %view
  store i32 %x, ptr %value
  %y = load i32, ptr %value
  store i32 %y, ptr %field
  %z = load i32, ptr %field
  ret i32 %z
}
