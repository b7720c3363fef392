; passes: default<O2>
; unchecked: @loop_token

target triple = "x86_64-unknown-linux-gnu"

declare void @barrier() convergent
declare void @take(ptr inalloca(i32))

; CHECK-LABEL: @loop_token(
; CHECK: br label
define void @loop_token() convergent {
  %outer = call token @llvm.experimental.convergence.entry()
  br label %once
once:
  %inner = call token @llvm.experimental.convergence.loop() [ "convergencectrl"(token %outer) ]
  call void @barrier() [ "convergencectrl"(token %inner) ]
  ret void
}

; CHECK-LABEL: @argument_block(
; CHECK: call void @argument_block(
define void @argument_block(i1 %again) {
  %block = alloca inalloca i32
  call void @take(ptr inalloca(i32) %block)
  br i1 %again, label %on, label %done
on:
  tail call void @argument_block(i1 false)
  ret void
done:
  ret void
}

; CHECK-LABEL: @no_vectors(
; CHECK-NOT: x i8>
; CHECK: ret i128
define i128 @no_vectors(i8 %byte) noimplicitfloat {
  %slot = alloca i128
  call void @llvm.memset.p0.i64(ptr %slot, i8 %byte, i64 16, i1 false)
  %r = load i128, ptr %slot
  ret i128 %r
}
