; Spellings that LLVM 22 no longer has. The bitcode beside this file is what `llvm-as` of LLVM 17 makes of it.

source_filename = "llvm17.ll"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@a = global { [4 x ptr] } zeroinitializer
@b = extern_weak global i8
@point = global ptr getelementptr inbounds ({ [4 x ptr] }, ptr @a, i32 0, inrange i32 0, i32 2)

declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.va_start(ptr)
declare ptr @llvm.stacksave()
declare i32 @llvm.eh.typeid.for(ptr)
declare void @llvm.stackrestore(ptr)
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare <2 x i32> @llvm.masked.load.v2i32.p0(ptr, i32, <2 x i1>, <2 x i32>)
declare void @llvm.masked.store.v2i32.p0(<2 x i32>, ptr, i32, <2 x i1>)
declare <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr>, i32, <2 x i1>, <2 x i32>)
declare void @llvm.masked.scatter.v2i32.v2p0(<2 x i32>, <2 x ptr>, i32, <2 x i1>)
declare <2 x i32> @llvm.experimental.vector.reverse.v2i32(<2 x i32>)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @llvm.dbg.declare(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)
declare void @llvm.dbg.assign(metadata, metadata, metadata, metadata, metadata, metadata)
declare x86_mmx @attributes(ptr nocapture readonly, x86_mmx) memory(read, argmem: write)

define void @markers(ptr %other, ...) {
  %slot = alloca [2 x i32], align 4
  %first = getelementptr [2 x i32], ptr %slot, i64 0, i64 0
  call void @llvm.lifetime.start.p0(i64 8, ptr nonnull %first) nounwind
  call void @llvm.lifetime.start.p0(i64 -1, ptr %other)
  call void @llvm.va_start(ptr %other)
  %stack = call ptr @llvm.stacksave()
  call void @llvm.stackrestore(ptr %stack)
  call void @llvm.lifetime.end.p0(i64 8, ptr %slot)
  ret void
}

define <2 x i32> @masked(ptr %p, <2 x ptr> %ps, <2 x i1> %m) {
  %loaded = tail call <2 x i32> @llvm.masked.load.v2i32.p0(ptr %p, i32 8, <2 x i1> %m, <2 x i32> poison), !note !12
  call void @llvm.masked.store.v2i32.p0(<2 x i32> %loaded, ptr nonnull %p, i32 1, <2 x i1> %m)
  %gathered = call <2 x i32> @llvm.masked.gather.v2i32.v2p0(<2 x ptr> %ps, i32 0, <2 x i1> %m, <2 x i32> %loaded)
  call void @llvm.masked.scatter.v2i32.v2p0(<2 x i32> %gathered, <2 x ptr> %ps, i32 2, <2 x i1> %m)
  %reversed = call <2 x i32> @llvm.experimental.vector.reverse.v2i32(<2 x i32> %gathered)
  ret <2 x i32> %reversed
}

define { i64, i1 } @expressions(i1 %c) {
  store i64 add (i64 mul (i64 ptrtoint (ptr @a to i64), i64 3), i64 1), ptr getelementptr (i8, ptr @a, i64 zext (i1 icmp eq (ptr @b, ptr null) to i64)), align 8
  store <2 x i64> <i64 1, i64 shl nuw (i64 ptrtoint (ptr @a to i64), i64 1)>, ptr @a, align 8
  ret { i64, i1 } { i64 lshr exact (i64 ptrtoint (ptr @a to i64), i64 2), i1 true }
}

define i64 @edges(i8 %x) {
entry:
  switch i8 %x, label %other [
    i8 0, label %join
    i8 1, label %join
  ]
other:
  br label %join
join:
  %first = phi i64 [ and (i64 ptrtoint (ptr @a to i64), i64 96), %entry ], [ and (i64 ptrtoint (ptr @a to i64), i64 96), %entry ], [ 1, %other ]
  %second = phi i64 [ 2, %entry ], [ 2, %entry ], [ 3, %other ]
  ret i64 %first
}

define i32 @debugged(i32 %x) !dbg !3 {
  %slot = alloca i32, align 4, !DIAssignID !8
  call void @llvm.dbg.declare(metadata ptr %slot, metadata !5, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.assign(metadata i1 undef, metadata !5, metadata !DIExpression(), metadata !8, metadata ptr %slot, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.value(metadata i32 %later, metadata !9, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.value(metadata !{}, metadata !9, metadata !DIExpression()), !dbg !7
  call void @llvm.dbg.value(metadata !DIArgList(i32 %x, i32 4), metadata !5, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus)), !dbg !7
  call void @llvm.dbg.label(metadata !6), !dbg !7
  %later = load i32, ptr %slot, align 4, !dbg !7, !note !12
  ret i32 %later, !dbg !7
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!2}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !DIFile(filename: "a.c", directory: "")
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!3 = distinct !DISubprogram(name: "debugged", file: !1, type: !DISubroutineType(types: !{}), unit: !2, spFlags: DISPFlagDefinition)
!4 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!5 = !DILocalVariable(name: "x", scope: !3, type: !4)
!6 = !DILabel(scope: !3, name: "here", file: !1, line: 2)
!7 = !DILocation(line: 1, column: 2, scope: !3)
!8 = distinct !DIAssignID()
!9 = !DILocalVariable(name: "pair", scope: !3, type: !10)
!10 = !DICompositeType(tag: DW_TAG_structure_type, name: "pair", size: 64, elements: !{!11, !13})
!11 = !DIDerivedType(tag: DW_TAG_member, name: "second", scope: !10, baseType: !4, size: 32, offset: 32, annotations: !{!{!"key", !"value"}})
!12 = !{}
!13 = !DIDerivedType(tag: DW_TAG_member, name: "text", scope: !10, baseType: !DIStringType(name: "text", size: 8), size: 8)
