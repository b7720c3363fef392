; passes: loop-peel,simplifycfg
; also: default<O2>
@cases = constant [5 x ptr] [ptr @flag, ptr @cleared_if_set, ptr @first_count, ptr @later_count, ptr null]
declare i32 @note(i32)

; CHECK-LABEL: @flag(
; CHECK-NOT: phi i1
; CHECK: ret
define i32 @flag(i32 %a, i32 %b) {
entry:
  %n = and i32 %a, 7
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %fresh = phi i1 [ true, %entry ], [ false, %latch ]
  br i1 %fresh, label %open, label %latch
open:
  call i32 @note(i32 %b)
  br label %latch
latch:
  %v = call i32 @note(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

; CHECK-LABEL: @cleared_if_set(
; CHECK-NOT: %skip = phi
; CHECK: ret
define i32 @cleared_if_set(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %skip = phi i32 [ %a, %entry ], [ %left, %latch ]
  %none = icmp eq i32 %skip, 0
  br i1 %none, label %latch, label %jump
jump:
  call i32 @note(i32 %skip)
  br label %latch
latch:
  %left = phi i32 [ %skip, %loop ], [ 0, %jump ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %i
}

; CHECK-LABEL: @first_count(
; CHECK-NOT: icmp eq
; CHECK: ret
define i32 @first_count(i32 %a, i32 %b) {
entry:
  %n = and i32 %a, 7
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_first = icmp eq i32 %i, 0
  br i1 %is_first, label %latch, label %comma
comma:
  call i32 @note(i32 %i)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %i
}

; CHECK-LABEL: @later_count(
; CHECK: phi i32 [ 0, %entry ]
; CHECK: icmp eq i32 %i, 2
define i32 @later_count(i32 %a, i32 %b) {
entry:
  %n = and i32 %a, 7
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %is_third = icmp eq i32 %i, 2
  br i1 %is_third, label %latch, label %comma
comma:
  call i32 @note(i32 %i)
  br label %latch
latch:
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %i
}

; CHECK-LABEL: @null_only_at_first(
; CHECK-COUNT-2: load ptr
; CHECK-NOT: br i1 %is_first
; CHECK: ret
define i32 @null_only_at_first(ptr %list, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %last = phi ptr [ null, %entry ], [ %item, %latch ]
  %at = getelementptr ptr, ptr %list, i8 %i
  %item = load ptr, ptr %at
  %x = load i32, ptr %item
  %is_first = icmp eq ptr %last, null
  br i1 %is_first, label %latch, label %copy
copy:
  store i32 %x, ptr %last
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %x
}

; CHECK-LABEL: @null_at_any_time(
; CHECK: load ptr
; CHECK-NOT: load ptr
; CHECK: br i1 %is_first
define i32 @null_at_any_time(ptr %list, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %latch ]
  %last = phi ptr [ null, %entry ], [ %item, %latch ]
  %at = getelementptr ptr, ptr %list, i8 %i
  %item = load ptr, ptr %at
  %x = load i32, ptr %list
  %is_first = icmp eq ptr %last, null
  br i1 %is_first, label %latch, label %copy
copy:
  store i32 %x, ptr %last
  br label %latch
latch:
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %x
}
