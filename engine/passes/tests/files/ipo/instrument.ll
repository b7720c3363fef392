; passes: default<O2>
; unchecked: @inner @outer

declare void @work()

define internal void @inner() #0 {
  ret void
}

; CHECK-LABEL: @outer(
; CHECK: @__cyg_profile_func_enter(ptr @outer,
; CHECK: @__cyg_profile_func_enter(ptr @inner,
; CHECK: @__cyg_profile_func_exit(ptr @inner,
; CHECK: @__cyg_profile_func_exit(ptr @outer,
; CHECK-NEXT: musttail call void @work()
define void @outer() #0 {
  call void @inner()
  musttail call void @work()
  ret void
}

; CHECK-LABEL: @late(
; CHECK-NEXT: ret void
define void @late() "instrument-function-entry-inlined"="mcount" {
  ret void
}

; CHECK-NOT: "instrument-function-entry"=
attributes #0 = { "instrument-function-entry"="__cyg_profile_func_enter" "instrument-function-exit"="__cyg_profile_func_exit" }
