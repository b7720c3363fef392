; passes: always-inline,elim-avail-extern
; unchecked: @asm_goto @varargs @strict @token @deopt

target triple = "x86_64-unknown-linux-gnu"

declare i32 @land(i32)
declare void @all(ptr, ...)
declare void @use(ptr)
declare void @barrier() convergent
declare void @wide(<8 x float>)

define internal i32 @jumps(i32 %x) alwaysinline {
  callbr void asm "", "i,!i"(i32 %x) to label %next [label %other]
next:
  ret i32 0
other:
  ret i32 1
}

; CHECK-LABEL: @asm_goto(
; CHECK-NEXT: callbr void asm "", "i,!i"(i32 3)
define i32 @asm_goto() {
  %r = call i32 @jumps(i32 3)
  ret i32 %r
}

define internal i32 @hop(i32 %x) alwaysinline {
  %slot = alloca i32
  call void @use(ptr %slot)
  %small = icmp ult i32 %x, 9
  br i1 %small, label %done, label %on
on:
  %r = musttail call i32 @land(i32 %x)
  ret i32 %r
done:
  ret i32 0
}

; CHECK-LABEL: @musttail_stays(
; CHECK: musttail call i32 @land(
; CHECK-NEXT: ret i32
define i32 @musttail_stays(i32 %x) {
  %r = musttail call i32 @hop(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: @musttail_goes(
; CHECK: = call i32 @land(
define i32 @musttail_goes(i32 %x) {
  %r = call i32 @hop(i32 %x)
  %s = add i32 %r, 1
  ret i32 %s
}

define internal void @thunk(ptr %p, ...) alwaysinline {
  musttail call void (ptr, ...) @all(ptr %p, ...)
  ret void
}

; CHECK-LABEL: @varargs(
; CHECK-NEXT: call void (ptr, ...) @all(ptr %p, i8 signext 1, i32 2)
define void @varargs(ptr %p) {
  call void (ptr, ...) @thunk(ptr %p, i8 signext 1, i32 2)
  ret void
}

define weak float @halve(float %x) alwaysinline gc "shadow-stack" {
  %y = fmul float %x, 0.5
  %less = fcmp olt float %y, 1.0
  %down = call float @llvm.floor.f32(float %y)
  %r = select i1 %less, float %down, float %y
  ret float %r
}

; CHECK-LABEL: @coroutine({{.*}} gc "shadow-stack"
; CHECK-NEXT: fmul
define float @coroutine(float %x) presplitcoroutine {
  %r = call float @halve(float %x)
  ret float %r
}

; CHECK-LABEL: @strict(
; CHECK-NEXT: constrained.fmul.f32(float %x, float 5.0{{.*}}, metadata !"round.tonearest", metadata !"fpexcept.ignore")
; CHECK-NEXT: constrained.fcmp.f32({{.*}}, metadata !"olt", metadata !"fpexcept.ignore")
; CHECK-NEXT: constrained.floor.f32(
define float @strict(float %x) strictfp {
  %r = call float @halve(float %x) strictfp
  ret float %r
}

define internal void @waits() alwaysinline convergent {
  %token = call token @llvm.experimental.convergence.entry()
  call void @barrier() [ "convergencectrl"(token %token) ]
  ret void
}

; CHECK-LABEL: @token(
; CHECK-NEXT: %ours = call token
; CHECK-NEXT: call void @barrier() [ "convergencectrl"(token %ours) ]
define void @token() convergent {
  %ours = call token @llvm.experimental.convergence.anchor()
  call void @waits() [ "convergencectrl"(token %ours) ]
  ret void
}

define internal void @polls() alwaysinline {
  call void @use(ptr null) [ "deopt"(i32 2) ]
  ret void
}

; CHECK-LABEL: @deopt(
; CHECK-NEXT: call void @use(ptr null) [ "deopt"(i32 1, i32 2) ]
define void @deopt() {
  call void @polls() [ "deopt"(i32 1) ]
  ret void
}

; Inlining would change the registers that the vector is passed in. The body must not be lost.
; CHECK-LABEL: define internal void @passes_wide(
define available_externally void @passes_wide() alwaysinline "target-features"="+avx" {
  call void @wide(<8 x float> zeroinitializer)
  ret void
}

; CHECK-LABEL: @narrow_registers(
; CHECK-NEXT: call void @passes_wide()
define void @narrow_registers() {
  call void @passes_wide()
  ret void
}

; CHECK-LABEL: @same_registers(
; CHECK-NEXT: call void @wide(
define void @same_registers() "target-features"="+avx,+avx2" {
  call void @passes_wide()
  ret void
}
