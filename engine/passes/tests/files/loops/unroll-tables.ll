; passes: loop-unroll-full

@fixed = constant [4 x i8] c"abc\00"
@changing = global [4 x i8] c"abc\00"

declare void @keep(i8)

; CHECK-LABEL: @walks_fixed_table(
; CHECK-COUNT-3: call
; CHECK-NOT: call
; CHECK: ret
define void @walks_fixed_table() {
entry:
  br label %loop
loop:
  %at = phi ptr [ @fixed, %entry ], [ %next, %loop ]
  call void @keep(i8 1)
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %x = load i8, ptr %next
  %done = icmp eq i8 %x, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @walks_changing_table(
; CHECK: loop:
define void @walks_changing_table() {
entry:
  br label %loop
loop:
  %at = phi ptr [ @changing, %entry ], [ %next, %loop ]
  call void @keep(i8 1)
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %x = load i8, ptr %next
  %done = icmp eq i8 %x, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

@names = constant [3 x ptr] [ptr @fixed, ptr @changing, ptr null]

; CHECK-LABEL: @walks_names(
; CHECK-COUNT-2: call
; CHECK-NOT: call
; CHECK: ret
define void @walks_names() {
entry:
  br label %loop
loop:
  %at = phi ptr [ @names, %entry ], [ %next, %loop ]
  call void @keep(i8 1)
  %next = getelementptr inbounds i8, ptr %at, i64 8
  %name = load ptr, ptr %next
  %done = icmp eq ptr %name, null
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

@weak_names = constant [3 x ptr] [ptr @fixed, ptr @optional, ptr null]

; CHECK-LABEL: @walks_weak_names(
; CHECK: loop:
define void @walks_weak_names() {
entry:
  br label %loop
loop:
  %at = phi ptr [ @weak_names, %entry ], [ %next, %loop ]
  call void @keep(i8 1)
  %next = getelementptr inbounds i8, ptr %at, i64 8
  %name = load ptr, ptr %next
  %done = icmp eq ptr %name, null
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

@optional = extern_weak global i8
