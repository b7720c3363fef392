; passes: default<O2>

@exported = constant i32 10
@own = dso_local constant i32 20
@hidden_name = hidden alias i32 (), ptr @replaceable

define i32 @replaceable() {
  ret i32 1
}

; CHECK-LABEL: @constants(
; CHECK-NEXT: load i32, ptr @exported
; CHECK-NEXT: add i32 %a, 20
define i32 @constants() {
  %a = load i32, ptr @exported
  %b = load i32, ptr @own
  %r = add i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: @through_alias(
; CHECK-NEXT: call i32 @hidden_name()
define i32 @through_alias() {
  %r = call i32 @hidden_name()
  ret i32 %r
}

; CHECK-LABEL: @size(
; CHECK-NEXT: ret i64 -1
define i64 @size() {
  %r = call i64 @llvm.objectsize.i64.p0(ptr @exported, i1 false, i1 true, i1 false)
  ret i64 %r
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
