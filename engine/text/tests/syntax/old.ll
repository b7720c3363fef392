; Spellings of LLVM 17 to 21 that are upgraded.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @reads(ptr nocapture readonly) argmemonly readonly
declare void @pure() #0
declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @llvm.dbg.label(metadata)
declare void @llvm.lifetime.start.p0(i64 immarg, ptr nocapture)

define void @f(i32 %a) !dbg !3 {
  %slot = alloca i128
  call void @llvm.lifetime.start.p0(i64 16, ptr %slot)
  call void @llvm.dbg.value(metadata i32 %a, metadata !4, metadata !DIExpression()), !dbg !5
  tail call void @llvm.dbg.value(metadata i32 3, metadata !4, metadata !DIExpression()) #0, !dbg !5
  call void @llvm.dbg.value(metadata !DIArgList(i32 %a, i32 1), metadata !4, metadata !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus)), !dbg !5
  call void @llvm.dbg.label(metadata !6), !dbg !5
  ret void
}

attributes #0 = { readnone nounwind }

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C99, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = distinct !DISubprogram(name: "f", unit: !1, type: !DISubroutineType(types: null), spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "a", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
!6 = !DILabel(scope: !3, name: "l", file: !2, line: 1)
