; passes: sroa

; Each half of the variable is described where it is assigned.
; CHECK-LABEL: @halves(
; CHECK-NEXT: #dbg_value(i32 %x, ![[PAIR:[0-9]+]], !DIExpression(DW_OP_LLVM_fragment, 0, 32)
; CHECK-NEXT: #dbg_value(i32 %y, ![[PAIR]], !DIExpression(DW_OP_LLVM_fragment, 32, 32)
; CHECK-NEXT: ret i64
define i64 @halves(i32 %x, i32 %y, i64 %z) !dbg !3 {
  %slot = alloca [2 x i32]
    #dbg_declare(ptr %slot, !4, !DIExpression(), !6)
  %high = getelementptr i8, ptr %slot, i64 4
  store i32 %x, ptr %slot
  store i32 %y, ptr %high
  %low.value = load i32, ptr %slot
  %high.value = load i32, ptr %high
  ret i64 %z
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "halves.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "halves", file: !1, type: !7, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "pair", scope: !3, type: !5)
!5 = !DIBasicType(name: "long", size: 64, encoding: DW_ATE_signed)
!6 = !DILocation(line: 1, scope: !3)
!7 = !DISubroutineType(types: !{})
