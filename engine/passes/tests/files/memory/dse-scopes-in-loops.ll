; passes: dse
; Scopes that a loop declares hold within one round.

; CHECK-LABEL: @same_round(
; CHECK-NOT: store i32 1,
; CHECK: store i32 %read
define void @same_round(ptr %to, ptr %from, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %rest ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  store i32 1, ptr %to, !alias.scope !0
  br label %rest
rest:
  %read = load i32, ptr %from, !noalias !0
  store i32 %read, ptr %to, !alias.scope !0
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The first round only writes, and the second only reads.
; CHECK-LABEL: @next_round(
; CHECK: store i32 1,
define i32 @next_round(ptr %to, ptr %from) {
entry:
  br label %loop
loop:
  %is_first = phi i1 [ true, %entry ], [ false, %writes ]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br i1 %is_first, label %writes, label %reads
writes:
  store i32 1, ptr %to, !alias.scope !0
  br label %loop
reads:
  %read = load i32, ptr %from, !noalias !0
  store i32 2, ptr %to
  ret i32 %read
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
