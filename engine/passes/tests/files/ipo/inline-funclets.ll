; passes: always-inline

target triple = "x86_64-pc-windows-msvc"

declare i32 @__CxxFrameHandler3(...)
declare void @work(i32)

define internal void @cleans_up() alwaysinline personality ptr @__CxxFrameHandler3 {
  invoke void @work(i32 1) to label %done unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @work(i32 2) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  call void @work(i32 3)
  ret void
}

; CHECK-LABEL: @at_invoke(
; CHECK-DAG: invoke void @work(i32 2) [ "funclet"(
; CHECK-DAG: cleanupret from %{{[0-9]+}} unwind label %outer
; CHECK-DAG: invoke void @work(i32 3)
define void @at_invoke() personality ptr @__CxxFrameHandler3 {
  invoke void @cleans_up() to label %done unwind label %outer
outer:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}

; The funclet unwinds to %last, so nothing in it may unwind to the caller.
; CHECK-LABEL: @in_funclet(
; CHECK: invoke void @work(i32 1) [ "funclet"(token %pad) ]
; CHECK: cleanuppad within %pad []
; CHECK-NEXT: call void @work(i32 2)
; CHECK-NEXT: unreachable
; CHECK: call void @work(i32 3) [ "funclet"(token %pad) ]
define void @in_funclet() personality ptr @__CxxFrameHandler3 {
  invoke void @work(i32 0) to label %done unwind label %outer
outer:
  %pad = cleanuppad within none []
  call void @cleans_up() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind label %last
last:
  %final = cleanuppad within none []
  cleanupret from %final unwind to caller
done:
  ret void
}
