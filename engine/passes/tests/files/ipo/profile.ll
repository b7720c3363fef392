; passes: inline<threshold=0>,jump-threading
declare void @note(i32)

define void @notes(i32 %x) {
  call void @note(i32 %x)
  call void @note(i32 1)
  call void @note(i32 2)
  ret void
}

; CHECK-LABEL: @hot(
; CHECK-NOT: @notes
define void @hot(i32 %x) !prof !10 {
  call void @notes(i32 %x)
  ret void
}

; CHECK-LABEL: @lukewarm(
; CHECK: @notes
define void @lukewarm(i32 %x) !prof !11 {
  call void @notes(i32 %x)
  ret void
}

; Of the 60 runs that went to %yes, the 40 that came through %set are now threaded.
; CHECK-LABEL: @diverted(
; CHECK: br i1 %c, label %yes, label %no, !prof ![[REST:[0-9]+]]
; CHECK: ![[REST]] = !{!"branch_weights", i32 20, i32 40}
define void @diverted(i1 %a, i1 %b) !prof !11 {
entry:
  br i1 %a, label %set, label %merge, !prof !12
set:
  call void @note(i32 0)
  br label %merge
merge:
  %c = phi i1 [ true, %set ], [ %b, %entry ]
  br i1 %c, label %yes, label %no, !prof !13
yes:
  call void @note(i32 1)
  ret void
no:
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"ProfileSummary", !1}
!1 = !{!2, !3}
!2 = !{!"ProfileFormat", !"InstrProf"}
!3 = !{!"DetailedSummary", !4}
!4 = !{!5, !6}
!5 = !{i32 990000, i64 1000, i32 1}
!6 = !{i32 999999, i64 2, i32 9}
!10 = !{!"function_entry_count", i64 5000}
!11 = !{!"function_entry_count", i64 100}
!12 = !{!"branch_weights", i32 40, i32 60}
!13 = !{!"branch_weights", i32 60, i32 40}
