; passes: simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts;strict-tests>
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@cases = constant [9 x ptr] [ptr @linear, ptr @bit_map, ptr @table, ptr @hole_with_effect, ptr @sparse, ptr @hoisted,
  ptr @sunk, ptr @two_operands_differ, ptr null]
@cell = global i32 0
declare i32 @note(i32)

; CHECK-LABEL: @linear(
; CHECK-NOT: switch
; CHECK: mul i32
define i32 @linear(i32 %a, i32 %b) {
entry:
  switch i32 %a, label %other [ i32 -1, label %c0 i32 0, label %c1 i32 1, label %c2 ]
c0:
  br label %join
c1:
  br label %join
c2:
  br label %join
other:
  call i32 @note(i32 %a)
  br label %join
join:
  %v = phi i32 [ 10, %c0 ], [ 13, %c1 ], [ 16, %c2 ], [ %b, %other ]
  ret i32 %v
}

; CHECK-LABEL: @bit_map(
; CHECK-NOT: switch
; CHECK: lshr
define i32 @bit_map(i32 %a, i32 %b) {
entry:
  switch i32 %a, label %join [ i32 1, label %c0 i32 2, label %c1 i32 4, label %c2 ]
c0:
  br label %join
c1:
  br label %join
c2:
  br label %join
join:
  %v = phi i8 [ 5, %c0 ], [ -3, %c1 ], [ 9, %c2 ], [ 7, %entry ]
  %r = sext i8 %v to i32
  ret i32 %r
}

; CHECK-LABEL: @table(
; CHECK-NOT: switch
; CHECK: load i32
define i32 @table(i32 %a, i32 %b) {
entry:
  switch i32 %a, label %join [ i32 2, label %c0 i32 3, label %c1 i32 5, label %c2 i32 6, label %c3 ]
c0:
  br label %join
c1:
  br label %join
c2:
  br label %join
c3:
  br label %join
join:
  %v = phi i32 [ 5, %c0 ], [ -3, %c1 ], [ 9, %c2 ], [ 1, %c3 ], [ 7, %entry ]
  ret i32 %v
}

; CHECK-LABEL: @hole_with_effect(
; CHECK: switch
define i32 @hole_with_effect(i32 %a, i32 %b) {
entry:
  switch i32 %a, label %other [ i32 2, label %c0 i32 3, label %c1 i32 5, label %c2 ]
c0:
  br label %join
c1:
  br label %join
c2:
  br label %join
other:
  call i32 @note(i32 %a)
  br label %join
join:
  %v = phi i32 [ 5, %c0 ], [ -3, %c1 ], [ 9, %c2 ], [ 7, %other ]
  ret i32 %v
}

; CHECK-LABEL: @sparse(
; CHECK: switch
define i32 @sparse(i32 %a, i32 %b) {
entry:
  switch i32 %a, label %join [ i32 2, label %c0 i32 3, label %c1 i32 100, label %c2 ]
c0:
  br label %join
c1:
  br label %join
c2:
  br label %join
join:
  %v = phi i32 [ 5, %c0 ], [ -3, %c1 ], [ 9, %c2 ], [ 7, %entry ]
  ret i32 %v
}

; CHECK-LABEL: @hoisted(
; CHECK: %x = add i32 %a, %b
; CHECK-NEXT: @note(i32 %x)
; CHECK-NEXT: br i1
define i32 @hoisted(i32 %a, i32 %b) {
  %c = icmp eq i32 %a, 1
  br i1 %c, label %left, label %right
left:
  %x = add nuw i32 %a, %b
  %u = call i32 @note(i32 %x)
  store i32 %u, ptr @cell
  ret i32 1
right:
  %y = add i32 %a, %b
  %v = call i32 @note(i32 %y)
  ret i32 %v
}

; CHECK-LABEL: @sunk(
; CHECK: @note
; CHECK-NEXT: store
; CHECK-NOT: @note
define i32 @sunk(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %right
left:
  %u = call i32 @note(i32 %a)
  store i32 %u, ptr @cell
  br label %join
right:
  %v = call i32 @note(i32 %b)
  store i32 %v, ptr @cell
  br label %join
join:
  %r = load i32, ptr @cell
  ret i32 %r
}

; CHECK-LABEL: @two_operands_differ(
; CHECK: icmp sgt
; CHECK-NEXT: label %right, label %left
; CHECK-COUNT-2: store
define i32 @two_operands_differ(i32 %a, i32 %b) {
  %slot = alloca i32
  %c = icmp sle i32 %a, %b
  br i1 %c, label %left, label %right
left:
  store i32 %a, ptr %slot
  br label %join
right:
  store i32 %b, ptr @cell
  br label %join
join:
  %r = load i32, ptr @cell
  ret i32 %r
}
