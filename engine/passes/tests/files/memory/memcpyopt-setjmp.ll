; passes: memcpyopt
; The first slot is read after a longjmp, and must not have been written through the second.
; CHECK-LABEL: @share(
; CHECK: @write_then_longjmp(ptr %c)
; CHECK-LABEL: @inplace(
; CHECK: @write_then_longjmp(ptr %t)

declare i32 @_setjmp(ptr) returns_twice nounwind
declare void @init(ptr captures(none)) nounwind
declare void @show(ptr readonly captures(none)) nounwind
declare void @write_then_longjmp(ptr captures(none)) nounwind

define void @share(ptr %b) {
  %a = alloca [64 x i8]
  %c = alloca [64 x i8]
  call void @init(ptr %a)
  %r = call i32 @_setjmp(ptr %b)
  %z = icmp eq i32 %r, 0
  br i1 %z, label %first, label %again
again:
  call void @show(ptr %a)
  ret void
first:
  call void @llvm.memcpy.p0.p0.i64(ptr %c, ptr %a, i64 64, i1 false)
  call void @write_then_longjmp(ptr %c)
  ret void
}

define void @inplace(ptr %b) {
  %a = alloca [64 x i8]
  %t = alloca [64 x i8]
  call void @init(ptr %a)
  %r = call i32 @_setjmp(ptr %b)
  %z = icmp eq i32 %r, 0
  br i1 %z, label %first, label %done
first:
  call void @write_then_longjmp(ptr %t)
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %t, i64 64, i1 false)
  br label %done
done:
  call void @show(ptr %a)
  ret void
}
