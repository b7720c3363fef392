; passes: loop-rotate

; CHECK-LABEL: @counted(
; CHECK-NEXT: entry:
; CHECK-NEXT: [[GUARD:%.*]] = icmp
; CHECK-NEXT: br i1 [[GUARD]], label %body, label %out{{$}}
; CHECK: %more = icmp slt i32 %next, %n
; CHECK-NEXT: br i1 %more, label %body, label %out, !llvm.loop
; CHECK: out:
; CHECK-NEXT: phi i32 [ 0, %entry ], [ %next, %body ]
define i32 @counted(i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %out
body:
  call void @sink(i32 %i)
  %next = add nsw i32 %i, 1
  br label %head, !llvm.loop !0
out:
  ret i32 %i
}

; CHECK-LABEL: @always_entered(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %body
define void @always_entered() {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, 9
  br i1 %more, label %body, label %out
body:
  call void @sink(i32 %i)
  %next = add nsw i32 %i, 1
  br label %head
out:
  ret void
}

; CHECK-LABEL: @only_steps(
; CHECK: load
; CHECK-NOT: load
; CHECK: br i1 %end, label %out, label %head
define ptr @only_steps(ptr %text) {
entry:
  br label %head
head:
  %at = phi ptr [ %text, %entry ], [ %next, %body ]
  %byte = load i8, ptr %at
  %end = icmp eq i8 %byte, 0
  br i1 %end, label %out, label %body
body:
  %next = getelementptr inbounds i8, ptr %at, i64 1
  br label %head
out:
  ret ptr %at
}

; CHECK-LABEL: @convergent_test(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %head
define void @convergent_test() {
entry:
  br label %head
head:
  %more = call i1 @vote()
  br i1 %more, label %body, label %out
body:
  call void @sink(i32 0)
  br label %head
out:
  ret void
}

declare void @sink(i32)
declare i1 @vote() convergent alwaysinline

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}

; CHECK-LABEL: @test_is_a_call(
; CHECK-NEXT: entry:
; CHECK-NEXT: br label %head
define void @test_is_a_call() {
entry:
  br label %head
head:
  %more = call i1 @poll()
  br i1 %more, label %body, label %out
body:
  call void @sink(i32 0)
  br label %head
out:
  ret void
}

declare i1 @poll()

; CHECK-LABEL: @cast_for_the_body(
; CHECK-NOT: phi i8
; CHECK: ret
define void @cast_for_the_body(ptr %p, i32 %n) {
entry:
  br label %header
header:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %byte = trunc i32 %i to i8
  %more = icmp ult i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  store i8 %byte, ptr %p
  %next = add i32 %i, 50
  br label %header
exit:
  ret void
}
