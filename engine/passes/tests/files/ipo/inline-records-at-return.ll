; passes: inline
; The records before a return stay with it, whichever block is copied next.

@cell = global i8 0

define internal void @returns_early(i1 %stop, i8 %x) !dbg !10 {
entry:
  br i1 %stop, label %done, label %spin
done:
    #dbg_value(i8 %x, !11, !DIExpression(), !12)
  ret void, !dbg !12
spin:
  %i = phi i8 [ %x, %entry ], [ %next, %spin ]
  %next = add i8 %i, 1, !dbg !12
  store volatile i8 %next, ptr @cell, !dbg !12
  br label %spin
}

define internal void @returns_late(i1 %stop, i8 %x) !dbg !20 {
entry:
  br i1 %stop, label %spin, label %done
done:
    #dbg_value(i8 %x, !21, !DIExpression(), !22)
  ret void, !dbg !22
spin:
  %i = phi i8 [ %x, %entry ], [ %next, %spin ]
  %next = add i8 %i, 1, !dbg !22
  store volatile i8 %next, ptr @cell, !dbg !22
  br label %spin
}

; CHECK-LABEL: @first(
; CHECK-NOT: #dbg_value
; CHECK: store volatile
; CHECK: #dbg_value(i8 %x
; CHECK-NEXT: ret void
define void @first(i1 %stop, i8 %x) !dbg !30 {
  call void @returns_early(i1 %stop, i8 %x), !dbg !32
  ret void
}

; CHECK-LABEL: @second(
; CHECK-NOT: #dbg_value
; CHECK: store volatile
; CHECK: #dbg_value(i8 %x
; CHECK-NEXT: ret void
define void @second(i1 %stop, i8 %x) !dbg !40 {
  call void @returns_late(i1 %stop, i8 %x), !dbg !42
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{null})
!10 = distinct !DISubprogram(name: "returns_early", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!11 = !DILocalVariable(name: "x", scope: !10)
!12 = !DILocation(line: 1, scope: !10)
!20 = distinct !DISubprogram(name: "returns_late", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!21 = !DILocalVariable(name: "x", scope: !20)
!22 = !DILocation(line: 1, scope: !20)
!30 = distinct !DISubprogram(name: "first", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!31 = !DILocalVariable(name: "x", scope: !30)
!32 = !DILocation(line: 1, scope: !30)
!40 = distinct !DISubprogram(name: "second", file: !1, type: !3, unit: !0, spFlags: DISPFlagDefinition)
!41 = !DILocalVariable(name: "x", scope: !40)
!42 = !DILocation(line: 1, scope: !40)
