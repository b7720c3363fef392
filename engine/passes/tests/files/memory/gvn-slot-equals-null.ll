; passes: gvn
; A lifetime marker keeps its slot.
; CHECK: lifetime.start.p0(ptr %s)

declare void @g(ptr)

define void @f() null_pointer_is_valid {
e:
  %s = alloca i32
  %c = icmp eq ptr %s, null
  br i1 %c, label %a, label %b
a:
  call void @llvm.lifetime.start.p0(ptr %s)
  call void @g(ptr %s)
  ret void
b:
  ret void
}
