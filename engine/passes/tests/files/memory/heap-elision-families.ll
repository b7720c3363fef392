; passes: heap-elision
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare ptr @_Znwm(i64) nobuiltin
declare void @_ZdlPvm(ptr, i64) nobuiltin
declare void @free(ptr)
declare ptr @take(i64, i64 allocalign) allockind("alloc,uninitialized,aligned") allocsize(0) "alloc-family"="pool"
declare void @give(ptr allocptr) allockind("free") "alloc-family"="pool"

; CHECK-LABEL: @new_expression(
; CHECK-NOT: {{invoke|call}}
; CHECK: ret void
define void @new_expression() personality ptr null {
  %p = invoke ptr @_Znwm(i64 4) builtin to label %made unwind label %pad
made:
  store i32 1, ptr %p
  call void @_ZdlPvm(ptr %p, i64 4) builtin
  ret void
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

; CHECK-LABEL: @operator_called(
; CHECK: @_Znwm
define void @operator_called() {
  %p = call ptr @_Znwm(i64 4)
  call void @_ZdlPvm(ptr %p, i64 4)
  ret void
}

; CHECK-LABEL: @by_attributes(
; CHECK: alloca [8 x i8], align 32
; CHECK-NOT: call
; CHECK: ret
define i32 @by_attributes(i32 %x, i32 %y) {
  %p = call ptr @take(i64 8, i64 32)
  store i32 %x, ptr %p
  %r = load i32, ptr %p
  call void @give(ptr %p)
  ret i32 %r
}

; CHECK-LABEL: @other_family(
; CHECK: @take
define void @other_family() {
  %p = call ptr @take(i64 8, i64 8)
  call void @free(ptr %p)
  ret void
}
