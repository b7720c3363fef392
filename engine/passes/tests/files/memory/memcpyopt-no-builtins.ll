; passes: memcpyopt
; Inside memmove, a new memmove would recurse.
; CHECK-NOT: @llvm.memmove

define void @memmove(ptr %a, ptr %c) "no-builtins" {
  %b = alloca [4000 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 4000, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %b, i64 4000, i1 false)
  ret void
}
