; passes: instcombine
; also: default<O2>
@table = private constant [6 x i16] [i16 3, i16 1, i16 4, i16 1, i16 5, i16 9], align 2
@counts = global [6 x i16] [i16 2, i16 7, i16 1, i16 8, i16 2, i16 8], align 2

; CHECK-LABEL: @looked_up(
; CHECK-NOT: alloca
; CHECK-NOT: memcpy
; CHECK: ptr @table
define i16 @looked_up(i64 %n) {
  %slot = alloca [12 x i8], align 2
  %index = urem i64 %n, 6
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memcpy.p0.p0.i64(ptr align 2 %slot, ptr align 2 @table, i64 12, i1 false)
  %place = getelementptr inbounds i16, ptr %slot, i64 %index
  %entry = load i16, ptr %place, align 2
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i16 %entry
}

; CHECK-LABEL: @copy_is_changed(
; CHECK: memcpy
define i16 @copy_is_changed(i64 %n, i64 %m) {
  %slot = alloca [12 x i8], align 2
  %index = urem i64 %n, 6
  %other = urem i64 %m, 6
  call void @llvm.memcpy.p0.p0.i64(ptr align 2 %slot, ptr align 2 @table, i64 12, i1 false)
  %changed = getelementptr inbounds i16, ptr %slot, i64 %other
  store i16 0, ptr %changed, align 2
  %place = getelementptr inbounds i16, ptr %slot, i64 %index
  %entry = load i16, ptr %place, align 2
  ret i16 %entry
}

; CHECK-LABEL: @source_is_changed(
; CHECK: memcpy
define i16 @source_is_changed(i64 %n) {
  %slot = alloca [12 x i8], align 2
  %index = urem i64 %n, 6
  call void @llvm.memcpy.p0.p0.i64(ptr align 2 %slot, ptr align 2 @counts, i64 12, i1 false)
  store i16 0, ptr @counts, align 2
  %place = getelementptr inbounds i16, ptr %slot, i64 %index
  %entry = load i16, ptr %place, align 2
  ret i16 %entry
}

; CHECK-LABEL: @alignment_to_spare(
; CHECK-NOT: alloca
; CHECK: ptr @table
define i16 @alignment_to_spare(i64 %n) {
  %slot = alloca [12 x i8], align 16
  %index = and i64 %n, 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %slot, ptr align 2 @table, i64 12, i1 false)
  %place = getelementptr inbounds i16, ptr %slot, i64 %index
  %entry = load i16, ptr %place, align 2
  ret i16 %entry
}

; CHECK-LABEL: @alignment_in_use(
; CHECK: alloca
define i16 @alignment_in_use(i64 %n) {
  %slot = alloca [12 x i8], align 16
  %index = and i64 %n, 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %slot, ptr align 2 @table, i64 12, i1 false)
  %place = getelementptr inbounds i16, ptr %slot, i64 %index
  %entry = load i16, ptr %place, align 8
  ret i16 %entry
}
