; passes: loop-idiom
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@cases = constant [12 x ptr] [ptr @fill, ptr @fill_down, ptr @fill_by_halves, ptr @gaps, ptr @mixed_bytes, ptr @copy,
  ptr @shift_down, ptr @shift_up, ptr @smear, ptr @read_between, ptr @freestanding, ptr null]
@to = global [16 x i32] zeroinitializer
@from = global [8 x i32] [i32 9, i32 8, i32 7, i32 6, i32 5, i32 4, i32 3, i32 2]

define void @scramble(i32 %b) {
  %v = insertelement <8 x i32> <i32 -1, i32 -2, i32 -3, i32 -4, i32 -5, i32 -6, i32 -7, i32 -8>, i32 %b, i32 2
  store <8 x i32> %v, ptr @to, align 4
  ret void
}

define i32 @digest() {
  %v = load <8 x i32>, ptr @to, align 4
  %w = mul <8 x i32> %v, <i32 3, i32 5, i32 7, i32 11, i32 13, i32 17, i32 19, i32 23>
  %s = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %w)
  ret i32 %s
}

; CHECK-LABEL: @fill(
; CHECK: @llvm.memset{{.*}}i8 -1
; CHECK-NOT: store
define i32 @fill(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  store i32 -1, ptr %p
  %next = add nsw i64 %i, 1
  %more = icmp ne i64 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}

; CHECK-LABEL: @fill_down(
; CHECK: @llvm.memset
define i32 @fill_down(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  store i32 0, ptr %p
  %next = add nsw i64 %i, -1
  %more = icmp ne i64 %i, 0
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}

; CHECK-LABEL: @fill_by_halves(
; CHECK: @llvm.memset
; CHECK-NOT: store
define i32 @fill_by_halves(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  %q = getelementptr inbounds i8, ptr %p, i64 2
  store i16 0, ptr %q
  store i16 0, ptr %p
  %next = add nsw i64 %i, 1
  %more = icmp ne i64 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}

; CHECK-LABEL: @gaps(
; CHECK-NOT: @llvm.mem
define i32 @gaps(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  store i16 0, ptr %p
  %next = add nsw i64 %i, 1
  %more = icmp ne i64 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}

; CHECK-LABEL: @mixed_bytes(
; CHECK-NOT: @llvm.mem
define i32 @mixed_bytes(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  store i32 1, ptr %p
  %next = add nsw i64 %i, 1
  %more = icmp ne i64 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}

; CHECK-LABEL: @copy(
; CHECK: @llvm.memcpy
define i32 @copy(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  %q = getelementptr inbounds i32, ptr @from, i64 %i
  %v = load i32, ptr %q
  store i32 %v, ptr %p
  %next = add nsw i64 %i, 1
  %more = icmp ne i64 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}

; CHECK-LABEL: @shift_down(
; CHECK: @llvm.memmove
define i32 @shift_down(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  %q = getelementptr inbounds i8, ptr %p, i64 4
  %v = load i32, ptr %q
  store i32 %v, ptr %p
  %next = add nsw i64 %i, 1
  %more = icmp ne i64 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}

; CHECK-LABEL: @shift_up(
; CHECK: @llvm.memmove
define i32 @shift_up(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  %q = getelementptr inbounds i8, ptr %p, i64 4
  %v = load i32, ptr %p
  store i32 %v, ptr %q
  %next = add nsw i64 %i, -1
  %more = icmp ne i64 %i, 0
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}

; CHECK-LABEL: @smear(
; CHECK-NOT: @llvm.mem
define i32 @smear(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  %q = getelementptr inbounds i8, ptr %p, i64 4
  %v = load i32, ptr %p
  store i32 %v, ptr %q
  %next = add nsw i64 %i, 1
  %more = icmp ne i64 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}

; CHECK-LABEL: @read_between(
; CHECK-NOT: @llvm.mem
define i32 @read_between(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  %q = getelementptr inbounds i8, ptr %p, i64 4
  %v = load i32, ptr %q
  store i32 %v, ptr @from
  store i32 0, ptr %p
  %next = add nsw i64 %i, 1
  %more = icmp ne i64 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}

; CHECK-LABEL: @freestanding(
; CHECK-NOT: @llvm.mem
; CHECK: store i32 0
define i32 @freestanding(i32 %a, i32 %b) "no-builtins" {
entry:
  %low = and i32 %a, 7
  %n = zext i32 %low to i64
  call void @scramble(i32 %b)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr @to, i64 %i
  store i32 0, ptr %p
  %next = add nsw i64 %i, 1
  %more = icmp ne i64 %i, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = call i32 @digest()
  ret i32 %r
}
