; passes: loop-rotate

; The header's record is copied, and one in the body follows the counter to its new phi.
; CHECK: entry:
; CHECK-NEXT: #dbg_value(i32 0,
; CHECK: %i = phi
; CHECK-NEXT: #dbg_value(i32 %i,
; CHECK: %next = add
; CHECK-NEXT: #dbg_value(i32 %next,
define void @counted(i32 %n, ptr %p) !dbg !3 {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
    #dbg_value(i32 %i, !4, !DIExpression(), !6)
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %out
body:
    #dbg_value(i32 %i, !5, !DIExpression(), !6)
  store i32 %i, ptr %p
  %next = add nsw i32 %i, 1
  br label %head
out:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
!1 = !DIFile(filename: "counted.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "counted", file: !1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "i", scope: !3)
!5 = !DILocalVariable(name: "copy", scope: !3)
!6 = !DILocation(line: 1, scope: !3)
