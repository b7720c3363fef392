; passes: simplifycfg<before-threading;sink-common-insts>

declare void @keep(i8)

; CHECK-LABEL: @one_range(
; CHECK: select i1 %first, i1 %second, i1 false
; CHECK: ret
define void @one_range(i8 %x, i8 %y) {
entry:
  %first = icmp ugt i8 %x, 3
  br i1 %first, label %further, label %end
further:
  %second = icmp ult i8 %x, 9
  br i1 %second, label %both, label %end
both:
  call void @keep(i8 %x)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @two_subjects(
; CHECK-NOT: select
; CHECK: ret
define void @two_subjects(i8 %x, i8 %y) {
entry:
  %first = icmp ugt i8 %x, 3
  br i1 %first, label %further, label %end
further:
  %second = icmp ult i8 %y, 9
  br i1 %second, label %both, label %end
both:
  call void @keep(i8 %x)
  br label %end
end:
  ret void
}

; CHECK-LABEL: @one_place(
; CHECK: store
; CHECK-NOT: store
; CHECK: ret
define void @one_place(ptr %p, i64 %i, i64 %j, i1 %a, i1 %b) {
entry:
  br i1 %a, label %one, label %further
further:
  call void @keep(i8 0)
  br i1 %b, label %two, label %three
one:
  %at.one = getelementptr i8, ptr %p, i64 %i
  store i8 1, ptr %at.one
  br label %end
two:
  %at.two = getelementptr i8, ptr %p, i64 %i
  store i8 2, ptr %at.two
  br label %end
three:
  %at.three = getelementptr i8, ptr %p, i64 %i
  store i8 3, ptr %at.three
  br label %end
end:
  ret void
}

; CHECK-LABEL: @two_places(
; CHECK-COUNT-2: store
; CHECK: ret
define void @two_places(ptr %p, i64 %i, i64 %j, i1 %a, i1 %b) {
entry:
  br i1 %a, label %one, label %further
further:
  call void @keep(i8 0)
  br i1 %b, label %two, label %three
one:
  %at.one = getelementptr i8, ptr %p, i64 %i
  store i8 1, ptr %at.one
  br label %end
two:
  %at.two = getelementptr i8, ptr %p, i64 %j
  store i8 2, ptr %at.two
  br label %end
three:
  %at.three = getelementptr i8, ptr %p, i64 %i
  store i8 3, ptr %at.three
  br label %end
end:
  ret void
}

; CHECK-LABEL: @seldom_chosen(
; CHECK-NOT: select
; CHECK: ret
define float @seldom_chosen(i1 %c, float %x, float %y) {
entry:
  br i1 %c, label %then, label %end, !prof !0
then:
  br label %end
end:
  %chosen = phi float [ %x, %then ], [ %y, %entry ]
  ret float %chosen
}

; CHECK-LABEL: @ladder_of_sizes(
; CHECK: br i1 %small
define i8 @ladder_of_sizes(i8 %x) {
entry:
  %small = icmp ult i8 %x, 3
  br i1 %small, label %end, label %further
further:
  %medium = icmp ult i8 %x, 9
  br i1 %medium, label %end, label %large
large:
  call void @keep(i8 %x)
  br label %end
end:
  %size = phi i8 [ 1, %entry ], [ 2, %further ], [ 3, %large ]
  ret i8 %size
}

!0 = !{!"branch_weights", i32 1, i32 2000}
