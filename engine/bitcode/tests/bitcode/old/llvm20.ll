; Spellings that LLVM 22 no longer has. The bitcode beside this file is what `llvm-as` of LLVM 20 makes of it.

source_filename = "llvm20.ll"

@a = global [4 x i64] zeroinitializer
@signed = global ptr ptrauth (ptr @a, i32 1, i64 2, ptr @signed)

declare ptr @llvm.thread.pointer()
declare void @attributes(ptr nocapture) memory(write, inaccessiblemem: read)

define i64 @f(ptr %p) !dbg !3 {
  %thread = call ptr @llvm.thread.pointer(), !dbg !5
    #dbg_value(ptr %thread, !4, !DIExpression(), !5)
  ret i64 mul nuw (i64 ptrtoint (ptr @a to i64), i64 3), !dbg !5
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!2}

!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = !DIFile(filename: "a.c", directory: "")
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), unit: !2, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "x", scope: !3, type: !6)
!5 = !DILocation(line: 1, column: 2, scope: !3)
!6 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !7, size: 64)
!7 = !DICompositeType(tag: DW_TAG_structure_type, name: "s", size: 16, num_extra_inhabitants: 3, elements: !{})
