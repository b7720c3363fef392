; passes: loop-vectorize
; also: five
; What attributes and loop hints change.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @sse2(
; CHECK-NOT: <8 x
; CHECK: store <4 x i32>
define i64 @sse2(ptr %a, ptr %b, i64 %n) "target-cpu"="x86-64" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %y = add i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @avx2_by_feature(
; CHECK: store <8 x i32>
define i64 @avx2_by_feature(ptr %a, ptr %b, i64 %n) "target-features"="+avx,+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %y = add i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, 8
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @no_vector_registers(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @no_vector_registers(ptr %a, ptr %b, i64 %n) "target-features"="-sse,-sse2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %y = add i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @no_implicit_float(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @no_implicit_float(ptr %a, ptr %b, i64 %n) noimplicitfloat #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %y = add i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @small_and_growing(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @small_and_growing(ptr %a, ptr %b, i64 %n) optsize #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %y = add i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @small_and_exact(
; CHECK: store <8 x i32>
define i64 @small_and_exact(ptr %a, ptr %b, i64 %n) optsize #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %y = add i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, 64
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @turned_off(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @turned_off(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %y = add i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret i64 0
}

; CHECK-LABEL: @already_done(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @already_done(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %y = add i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !2
exit:
  ret i64 0
}

; CHECK-LABEL: @width_two(
; CHECK: store <2 x i32>
; CHECK: !llvm.loop [[VECTOR:![0-9]+]]
; CHECK: store i32
; CHECK: !llvm.loop [[SCALAR:![0-9]+]]
define i64 @width_two(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  %y = add i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !4
exit:
  ret i64 0
}

; CHECK: [[DONE:![0-9]+]] = !{!"llvm.loop.isvectorized", i32 1}
; CHECK: [[VECTOR]] = distinct !{[[VECTOR]], [[PROGRESS:![0-9]+]], [[DONE]]}
; CHECK: [[SCALAR]] = distinct !{[[SCALAR]], [[PROGRESS]], [[DONE]]}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 false}
!2 = distinct !{!2, !3}
!3 = !{!"llvm.loop.isvectorized", i32 1}
!4 = distinct !{!4, !5, !6}
!5 = !{!"llvm.loop.vectorize.width", i32 2}
!6 = !{!"llvm.loop.mustprogress"}

attributes #0 = { "target-cpu"="x86-64-v3" }
