; passes: recompute-globalsaa,gvn,dse
@kept = internal global i32 0
@other = internal global i32 0
@flag = global i32 0

declare void @unknown()

define void @reads() {
  %v = load i32, ptr @kept
  store i32 %v, ptr @other
  ret void
}

define void @writes() {
  store i32 7, ptr @kept
  ret void
}

define void @calls_reader() {
  call void @reads()
  ret void
}

define void @calls_writer() nounwind {
  call void @writes()
  ret void
}

define void @calls_unknown() {
  call void @unknown()
  ret void
}

define void @waits() {
  %v = load atomic i32, ptr @flag acquire, align 4
  ret void
}

define weak void @replaceable() {
  ret void
}

; CHECK-LABEL: @only_read(
; CHECK: store i32 1
; CHECK: ret i32 1
define i32 @only_read() {
  store i32 1, ptr @kept
  call void @calls_reader()
  %r = load i32, ptr @kept
  store i32 2, ptr @kept
  ret i32 %r
}

; CHECK-LABEL: @not_touched(
; CHECK-NOT: store i32 1
; CHECK: ret void
define void @not_touched() {
  store i32 1, ptr @other
  call void @calls_writer()
  store i32 2, ptr @other
  ret void
}

; CHECK-LABEL: @written_further_down(
; CHECK: ret i32 %r
define i32 @written_further_down() {
  store i32 1, ptr @kept
  call void @calls_writer()
  %r = load i32, ptr @kept
  ret i32 %r
}

; CHECK-LABEL: @called_back(
; CHECK: ret i32 %r
define i32 @called_back() {
  store i32 1, ptr @kept
  call void @calls_unknown()
  %r = load i32, ptr @kept
  ret i32 %r
}

; CHECK-LABEL: @by_another_thread(
; CHECK: ret i32 %r
define i32 @by_another_thread() {
  store i32 1, ptr @kept
  call void @waits()
  %r = load i32, ptr @kept
  ret i32 %r
}

; CHECK-LABEL: @by_another_definition(
; CHECK: ret i32 %r
define i32 @by_another_definition() {
  store i32 1, ptr @kept
  call void @replaceable()
  %r = load i32, ptr @kept
  ret i32 %r
}
