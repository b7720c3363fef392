; passes: inline,loop-unroll-full<if-tiny-loops>

; CHECK-LABEL: @three(
; CHECK-COUNT-3: load
define i32 @three(ptr %p) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %added, %body ]
  %more = icmp ult i64 %i, 3
  br i1 %more, label %body, label %exit
body:
  %at = getelementptr i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %added = add i32 %sum, %x
  %next = add i64 %i, 1
  br label %test
exit:
  ret i32 %sum
}

; CHECK-LABEL: @six(
; CHECK: load
; CHECK-NOT: load
define i32 @six(ptr %p) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %added, %body ]
  %more = icmp ult i64 %i, 6
  br i1 %more, label %body, label %exit
body:
  %at = getelementptr i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %added = add i32 %sum, %x
  %next = add i64 %i, 1
  br label %test
exit:
  ret i32 %sum
}

; CHECK-LABEL: @never_called(
; CHECK: load
; CHECK-NOT: load
define i32 @never_called(ptr %p) {
entry:
  br label %test
test:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %added, %body ]
  %more = icmp ult i64 %i, 3
  br i1 %more, label %body, label %exit
body:
  %at = getelementptr i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %added = add i32 %sum, %x
  %next = add i64 %i, 1
  br label %test
exit:
  ret i32 %sum
}

; CHECK-LABEL: @caller(
define i32 @caller(ptr %p) {
  %first = call i32 @three(ptr %p)
  %second = call i32 @six(ptr %p)
  %r = add i32 %first, %second
  ret i32 %r
}
