; Typed pointers, and what else has gone since. The bitcode beside this file is what `llvm-as` of LLVM 14 makes of it.

source_filename = "llvm14.ll"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; Bitcode defines `%outer` before `%inner`, which it holds by value.
%inner = type { %outer*, [2 x %inner]*, void (%inner*)*, { %inner } addrspace(3)*, i8 addrspace(1)** }
%outer = type { [2 x %inner], %inner, <2 x %outer*> }

@first = global %inner zeroinitializer
@second = global %outer zeroinitializer
@text = constant [3 x i8] c"hi\00"
@start = global i8* getelementptr inbounds ([3 x i8], [3 x i8]* @text, i64 0, i64 0)
@middle = global i16* bitcast (i8* getelementptr inbounds ([3 x i8], [3 x i8]* @text, i64 0, i64 1) to i16*)
@table = constant { [3 x i8*] } zeroinitializer
@slot = global i8** getelementptr inbounds ({ [3 x i8*] }, { [3 x i8*] }* @table, i32 0, inrange i32 0, i32 2)
@weak = extern_weak global i32
@other = alias i64, bitcast (%inner* @first to i64*)

declare i32 @pure(i8* nocapture readonly) argmemonly readonly
declare void @hidden() inaccessiblememonly writeonly
declare void @both(i8* readnone) inaccessiblemem_or_argmemonly
declare void (i8*)* @handler(...) readnone
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
declare void @llvm.lifetime.start.p0i8(i64, i8*)
declare <2 x i32> @llvm.masked.gather.v2i32.v2p0i32(<2 x i32*>, i32, <2 x i1>, <2 x i32>)
declare void @llvm.var.annotation(i8*, i8*, i8*, i32, i8*)
declare i8* @llvm.ptr.annotation.p0i8(i8*, i8*, i8*, i32, i8*)
declare i32 @llvm.flt.rounds()
declare void @llvm.dbg.addr(metadata, metadata, metadata)

define i32 @calls(%outer* byval(%outer) %p, <2 x i32*> %many, <2 x i1> %mask) uwtable !dbg !3 {
  %slot = alloca i64
  call void @llvm.dbg.addr(metadata i64* %slot, metadata !5, metadata !DIExpression()), !dbg !7
  %bytes = bitcast i64* %slot to i8*
  call void @llvm.lifetime.start.p0i8(i64 8, i8* %bytes)
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %bytes, i8* bitcast (%inner* @first to i8*), i64 8, i1 false)
  %some = call <2 x i32> @llvm.masked.gather.v2i32.v2p0i32(<2 x i32*> %many, i32 4, <2 x i1> %mask, <2 x i32> undef)
  %mode = call i32 @llvm.flt.rounds()
  call void bitcast (void (i8*)* (...)* @handler to void (i32)*)(i32 %mode)
  %result = call i32 @pure(i8* %bytes) readonly
  ret i32 %result
}

define i64 @expressions() {
  %sum = add i64 udiv (i64 ptrtoint (i32* @weak to i64), i64 3), zext (i1 icmp ne (i32* @weak, i32* null) to i64)
  ret i64 %sum
}

define void @jumps(i32 %x, i32* %p) {
  %y = callbr i32 asm "", "=r,=*m,r,i,~{flags}"(i32* elementtype(i32) %p, i32 %x, i8* blockaddress(@jumps, %far))
      to label %near [label %far]
near:
  ret void
far:
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: FullDebug, imports: !{!8, !9})
!2 = !DIFile(filename: "old.cpp", directory: "/")
!3 = distinct !DISubprogram(name: "calls", file: !2, type: !4, spFlags: DISPFlagDefinition, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "slot", scope: !3, type: !6)
!6 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!7 = !DILocation(line: 1, scope: !3)
!8 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !1, entity: !10)
!9 = !DIImportedEntity(tag: DW_TAG_imported_module, scope: !11, entity: !10)
!10 = !DINamespace(name: "space", scope: null)
!11 = distinct !DILexicalBlock(scope: !3)
