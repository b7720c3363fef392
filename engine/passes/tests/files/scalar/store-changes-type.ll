; passes: early-cse
; also: default<O2>
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@storage = global i32 0

; The last store leaves the bytes as they are, but the load cannot look past it.
; CHECK-LABEL: @retyped(
; CHECK: ret i32 %result
define i32 @retyped(ptr %one, ptr %other, i32 %x, i32 %y) noinline {
  store i32 %x, ptr %one, !tbaa !3
  store i32 %y, ptr %other, !tbaa !4
  store i32 %y, ptr %other, !tbaa !3
  %result = load i32, ptr %one, !tbaa !3
  ret i32 %result
}

; CHECK-LABEL: @written_back(
; CHECK-NOT: store
; CHECK: ret i32
define i32 @written_back(i32 %x, i32 %y) {
  %old = load i32, ptr @storage, !tbaa !3
  store i32 %old, ptr @storage, !tbaa !3
  ret i32 %old
}

define i32 @same_storage(i32 %x, i32 %y) {
  %result = call i32 @retyped(ptr @storage, ptr @storage, i32 %x, i32 %y)
  ret i32 %result
}

@cases = constant [3 x ptr] [ptr @same_storage, ptr @written_back, ptr null]

!0 = !{!"root"}
!1 = !{!"count", !5, i64 0}
!2 = !{!"colour", !5, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!"char", !0, i64 0}
