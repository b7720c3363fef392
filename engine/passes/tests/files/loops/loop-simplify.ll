; passes: loop-simplify
; unchecked: @computed_goto

; CHECK-LABEL: @two_entries_two_latches(
; CHECK: phi i32 [ 0, %entry ], [ 1, %side ]
; CHECK-NEXT: br label %loop{{$}}
; CHECK: br label %loop, !llvm.loop
; CHECK-NOT: !llvm.loop
; CHECK: ret void
define void @two_entries_two_latches(i1 %c) {
entry:
  br i1 %c, label %loop, label %side
side:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 1, %side ], [ 2, %loop ], [ 3, %more ]
  %again = call i1 @test(i32 %i)
  br i1 %again, label %loop, label %more, !llvm.loop !0
more:
  %still = call i1 @test(i32 7)
  br i1 %still, label %loop, label %out, !llvm.loop !0
out:
  ret void
}

; The edges of an indirectbr stay as they are.
; CHECK-LABEL: @computed_goto(
; CHECK-NEXT: entry:
; CHECK-NEXT: indirectbr ptr %to, [label %loop, label %out]
; CHECK: indirectbr ptr %to, [label %loop, label %out]
define void @computed_goto(ptr %to) {
entry:
  indirectbr ptr %to, [label %loop, label %out]
loop:
  indirectbr ptr %to, [label %loop, label %out]
out:
  ret void
}

; CHECK-LABEL: @shared_pad(
; CHECK-COUNT-2: unwind label %pad
define void @shared_pad() personality ptr @test {
entry:
  invoke i1 @test(i32 0) to label %loop unwind label %pad
loop:
  invoke i1 @test(i32 1) to label %loop unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %caught
}

declare i1 @test(i32)

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
