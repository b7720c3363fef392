; passes: five
; What looks simpler than it is.
target triple = "x86_64-unknown-linux-gnu"

declare void @use(i32)
declare i1 @more()
declare void @die() noreturn

; Only the inner loop must end. When it folds away, the outer one may still spin.
; CHECK-LABEL: @hint_of_inner_loop(
; CHECK: mul i32
define void @hint_of_inner_loop(i32 %start) {
entry:
  br label %outer
outer:
  %x = phi i32 [ %start, %entry ], [ %next, %inner ]
  %zero = icmp eq i32 %x, 0
  br i1 %zero, label %done, label %body
body:
  %next = mul i32 %x, 3
  br label %inner
inner:
  br i1 false, label %inner, label %outer, !llvm.loop !0
done:
  ret void
}

; Only the outer loop must end.
; CHECK-LABEL: @hint_of_outer_loop(
; CHECK: mul i32
define void @hint_of_outer_loop(i32 %start) {
entry:
  br label %outer
outer:
  %again = call i1 @more()
  br i1 %again, label %inner, label %done
inner:
  %x = phi i32 [ %start, %outer ], [ %next, %inner ]
  %next = mul i32 %x, 3
  %zero = icmp eq i32 %next, 0
  br i1 %zero, label %latch, label %inner
latch:
  br label %outer, !llvm.loop !0
done:
  ret void
}

; Whoever resumes the coroutine may have written through another pointer.
; CHECK-LABEL: @coroutine(
; CHECK: load i32, ptr %p
define void @coroutine(ptr noalias %p) presplitcoroutine {
  store i32 1, ptr %p
  %resumed = call i1 @more()
  %value = load i32, ptr %p
  call void @use(i32 %value)
  ret void
}

; CHECK-LABEL: @swift_error(
; CHECK: store ptr null, ptr %error
define swiftcc void @swift_error(ptr %items, i64 %count, ptr swifterror %error) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %item = getelementptr inbounds i32, ptr %items, i64 %i
  store i32 1, ptr %item
  store ptr null, ptr %error
  %next = add nsw i64 %i, 1
  %again = icmp slt i64 %next, %count
  br i1 %again, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @escaped_slot(
; CHECK: @llvm.localescape
define void @escaped_slot() {
  %slot = alloca i32
  call void @die()
  call void (...) @llvm.localescape(ptr %slot)
  ret void
}

declare void @llvm.localescape(...)

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
