; passes: inline

declare void @use(ptr)

define void @probed() "probe-stack"="other" "stack-probe-size"="8192" "no-jump-tables"="false" "profile-sample-accurate"="true" {
  ret void
}

; CHECK: define void @keeps_own() #[[OWN:[0-9]+]] {
; CHECK-NEXT: ret void
define void @keeps_own() "probe-stack"="inline-asm" "stack-probe-size"="1024" "no-jump-tables"="true" {
  call void @probed()
  ret void
}

; CHECK: define void @takes_over() #[[TAKEN:[0-9]+]] {
define void @takes_over() mustprogress "stack-probe-size"="16384" {
  call void @probed()
  ret void
}

define void @any_mode() "denormal-fp-math"="dynamic,dynamic" "instrument-function-entry-inlined"="mcount" {
  ret void
}
define void @flushes() "denormal-fp-math-f32"="preserve-sign" {
  ret void
}
define void @signs() "branch-protection-pauth-lr" {
  ret void
}
define void @patched() "loader-replaceable" {
  ret void
}

; CHECK-LABEL: @modes(
; CHECK-NEXT: call void @flushes()
; CHECK-NEXT: call void @signs()
; CHECK-NEXT: call void @patched()
; CHECK-NEXT: ret void
define void @modes() {
  call void @any_mode()
  call void @flushes()
  call void @signs()
  call void @patched()
  ret void
}

declare void @take(ptr inalloca(i32))

; CHECK-LABEL: @argument_block(
; CHECK-NEXT: stacksave
; CHECK-NEXT: alloca inalloca
define void @argument_block() {
  call void @any_mode()
  %top = call ptr @llvm.stacksave.p0()
  %block = alloca inalloca i32
  call void @take(ptr inalloca(i32) %block)
  call void @llvm.stackrestore.p0(ptr %top)
  ret void
}

; CHECK-DAG: #[[OWN]] = { "no-jump-tables"="true" "probe-stack"="inline-asm" "profile-sample-accurate"="true" "stack-probe-size"="1024" }
; CHECK-DAG: #[[TAKEN]] = { "probe-stack"="other" "profile-sample-accurate"="true" "stack-probe-size"="8192" }
