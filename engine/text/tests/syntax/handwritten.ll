%pair = type { i8, i1 }
%hidden = type opaque
@three = global [3x i8] c"abc"

declare i8 @llvm.ctlz.i8(i8)
declare i64 @llvm.objectsize.i64.p0(ptr, i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i32, i1)
declare %pair @llvm.uadd.with.overflow.i8(i8, i8)
declare i8 @llvm.ctpop.i8(i8, i8)

define internal void @""(ptr sret(%hidden) %out) {
  ret void
}

define i8 @f(<4x i8> %v, <4 x i32> %w, ptr %p, ptr %q) {
  %a = call i8 @llvm.vector.reduce.umin.v4i32(<4 x i8> %v)
  %b = call i32 @llvm.vector.reduce.umin.v4i32(<4 x i32> %w)
  %c = call i32 @llvm.umax(i32 %b, i32 3)
  %d = call i8 @llvm.umax(i8 %a, i8 3)
  %e = call i8 @llvm.ctlz.i8(i8 %d)
  %size = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 true)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 %size, i32 4, i1 false)
  %sum = call %pair @llvm.uadd.with.overflow.i8(i8 %e, i8 1)
  %low = extractvalue %pair %sum, 0
  ret i8 %low
}
