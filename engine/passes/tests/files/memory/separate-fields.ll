; passes: separate-fields,sroa

declare void @keep(ptr)

; CHECK-LABEL: @counters_beside_array(
; CHECK-NOT: %tail = load
; CHECK: add i32 {{.*}}, 16843009
define i32 @counters_beside_array(ptr %from, ptr %to, i64 %i, i32 %x) {
  %slot = alloca [24 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memset.p0.i64(ptr align 4 %slot, i8 1, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr %from, i64 10, i1 false)
  %items = getelementptr i8, ptr %slot, i64 4
  %count = getelementptr i8, ptr %slot, i64 20
  %index = and i64 %i, 3
  %place = getelementptr i32, ptr %items, i64 %index
  store i32 %x, ptr %place
  %head = load i32, ptr %slot
  %tail = load i32, ptr %count
  %sum = add i32 %head, %tail
  store i32 %sum, ptr %count
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr align 4 %slot, i64 24, i1 false)
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %sum
}

; CHECK-LABEL: @index_reaches_the_last(
; CHECK: %tail = load
define i32 @index_reaches_the_last(ptr %from, ptr %to, i64 %i, i32 %x) {
  %slot = alloca [24 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memset.p0.i64(ptr align 4 %slot, i8 1, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr %from, i64 10, i1 false)
  %items = getelementptr i8, ptr %slot, i64 4
  %count = getelementptr i8, ptr %slot, i64 20
  %index = urem i64 %i, 5
  %place = getelementptr i32, ptr %items, i64 %index
  store i32 %x, ptr %place
  %head = load i32, ptr %slot
  %tail = load i32, ptr %count
  %sum = add i32 %head, %tail
  store i32 %sum, ptr %count
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr align 4 %slot, i64 24, i1 false)
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %sum
}

; CHECK-LABEL: @index_may_be_negative(
; CHECK: %head = load i32, ptr %slot
; CHECK: %tail = load
define i32 @index_may_be_negative(ptr %from, ptr %to, i64 %i, i32 %x) {
  %slot = alloca [24 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memset.p0.i64(ptr align 4 %slot, i8 1, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr %from, i64 10, i1 false)
  %items = getelementptr i8, ptr %slot, i64 4
  %count = getelementptr i8, ptr %slot, i64 20
  %index = srem i64 %i, 5
  %place = getelementptr i32, ptr %items, i64 %index
  store i32 %x, ptr %place
  %head = load i32, ptr %slot
  %tail = load i32, ptr %count
  %sum = add i32 %head, %tail
  store i32 %sum, ptr %count
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr align 4 %slot, i64 24, i1 false)
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %sum
}

; CHECK-LABEL: @load_astride_the_end(
; CHECK: %tail = load
define i32 @load_astride_the_end(ptr %from, ptr %to, i64 %i, i32 %x) {
  %slot = alloca [24 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memset.p0.i64(ptr align 4 %slot, i8 1, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr %from, i64 10, i1 false)
  %items = getelementptr i8, ptr %slot, i64 4
  %count = getelementptr i8, ptr %slot, i64 20
  %index = and i64 %i, 3
  %place = getelementptr i32, ptr %items, i64 %index
  store i32 %x, ptr %place
  %last = getelementptr i8, ptr %slot, i64 18
  store i32 7, ptr %last, align 1
  %head = load i32, ptr %slot
  %tail = load i32, ptr %count
  %sum = add i32 %head, %tail
  store i32 %sum, ptr %count
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr align 4 %slot, i64 24, i1 false)
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %sum
}

; CHECK-LABEL: @address_escapes(
; CHECK: %tail = load
define i32 @address_escapes(ptr %from, ptr %to, i64 %i, i32 %x) {
  %slot = alloca [24 x i8], align 4
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @llvm.memset.p0.i64(ptr align 4 %slot, i8 1, i64 24, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %slot, ptr %from, i64 10, i1 false)
  %items = getelementptr i8, ptr %slot, i64 4
  %count = getelementptr i8, ptr %slot, i64 20
  %index = and i64 %i, 3
  %place = getelementptr i32, ptr %items, i64 %index
  store i32 %x, ptr %place
  call void @keep(ptr %items)
  %head = load i32, ptr %slot
  %tail = load i32, ptr %count
  %sum = add i32 %head, %tail
  store i32 %sum, ptr %count
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr align 4 %slot, i64 24, i1 false)
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %sum
}

; CHECK-LABEL: @declared(
; CHECK-NOT: #dbg_declare
; CHECK: ret i32 %x
define i32 @declared(i64 %i, i32 %x) !dbg !3 {
  %slot = alloca [5 x i32]
    #dbg_declare(ptr %slot, !4, !DIExpression(), !6)
  %count = getelementptr i8, ptr %slot, i64 16
  store i32 %x, ptr %count
  %index = and i64 %i, 3
  %place = getelementptr i32, ptr %slot, i64 %index
  store i32 0, ptr %place
  %tail = load i32, ptr %count
  ret i32 %tail
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "queue.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "declared", file: !1, type: !7, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "queue", scope: !3, type: !5)
!5 = !DICompositeType(tag: DW_TAG_structure_type, name: "Queue", size: 160)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DISubroutineType(types: !{})
