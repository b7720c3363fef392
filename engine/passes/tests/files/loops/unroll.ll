; passes: loop-unroll,simplifycfg
; also: loop-unroll-full,instcombine,loop-unroll<O3>,gvn
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@cases = constant [10 x ptr] [ptr @halving, ptr @table_sum, ptr @early_exit, ptr @nest, ptr @inner_stays, ptr @any_count, ptr @small_bound,
  ptr @hint_forbids, ptr @for_size, ptr null]
@table = constant [4 x i32] [i32 3, i32 5, i32 7, i32 11]
declare i32 @note(i32)

; CHECK-LABEL: @table_sum(
; CHECK-NEXT: entry:
; CHECK-NEXT: ret i32 26
define i32 @table_sum(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new, %loop ]
  %p = getelementptr i32, ptr @table, i64 %i
  %v = load i32, ptr %p
  %new = add i32 %sum, %v
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}

; CHECK-LABEL: @halving(
; CHECK: @note(i32 9)
; CHECK-NEXT: @note(i32 4)
; CHECK-NEXT: @note(i32 2)
; CHECK-NEXT: ret
define i32 @halving(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %size = phi i32 [ 9, %entry ], [ %half, %loop ]
  %v = call i32 @note(i32 %size)
  %half = lshr i32 %size, 1
  %more = icmp ugt i32 %half, 1
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

; CHECK-LABEL: @early_exit(
; CHECK: @note(i32 0)
; CHECK: @note(i32 1)
; CHECK: @note(i32 2)
; CHECK-NOT: @note
define i32 @early_exit(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %v = call i32 @note(i32 %i)
  %hit = icmp eq i32 %i, %a
  br i1 %hit, label %exit, label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  %r = add i32 %v, %i
  ret i32 %r
}

; CHECK-LABEL: @nest(
; CHECK-NOT: phi
define i32 @nest(i32 %a, i32 %b) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i1, %latch ]
  %x = phi i32 [ %a, %entry ], [ %z, %latch ]
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j1, %inner ]
  %y = phi i32 [ %x, %outer ], [ %z, %inner ]
  %m = mul i32 %y, %b
  %z = xor i32 %m, %j
  %j1 = add i32 %j, 1
  %c = icmp ne i32 %j1, 3
  br i1 %c, label %inner, label %latch
latch:
  %i1 = add i32 %i, 1
  %d = icmp ne i32 %i1, 2
  br i1 %d, label %outer, label %exit
exit:
  ret i32 %z
}

; CHECK-LABEL: @inner_stays(
; CHECK-COUNT-2: lshr
define i32 @inner_stays(i32 %a, i32 %b) {
entry:
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i1, %latch ]
  %x = phi i32 [ %a, %entry ], [ %w, %latch ]
  br label %inner
inner:
  %y = phi i32 [ %x, %outer ], [ %z, %inner ]
  %z = lshr i32 %y, 1
  %c = icmp ugt i32 %z, 9
  br i1 %c, label %inner, label %latch
latch:
  %w = mul i32 %z, %b
  %i1 = add i32 %i, 1
  %d = icmp ne i32 %i1, 2
  br i1 %d, label %outer, label %exit
exit:
  ret i32 %w
}

; CHECK-LABEL: @any_count(
; CHECK-COUNT-9: mul
; CHECK: !llvm.loop
define i32 @any_count(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 1023
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ %b, %entry ], [ %y, %loop ]
  %y = phi i32 [ 1, %entry ], [ %z, %loop ]
  %m = mul i32 %x, 3
  %z = add i32 %m, %i
  %next = add i32 %i, 1
  %more = icmp ne i32 %i, %low
  br i1 %more, label %loop, label %exit
exit:
  %r = sub i32 %z, %y
  ret i32 %r
}

; CHECK-LABEL: @small_bound(
; CHECK: @note(i32 3)
define i32 @small_bound(i32 %a, i32 %b) {
entry:
  %low = and i32 %a, 3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = call i32 @note(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %i, %low
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

; CHECK-LABEL: @hint_forbids(
; CHECK: @note(i32 %i)
define i32 @hint_forbids(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = call i32 @note(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret i32 %v
}

; CHECK-LABEL: @for_size(
; CHECK: @note(i32 %i)
define i32 @for_size(i32 %a, i32 %b) optsize {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %v = call i32 @note(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 6
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %v
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
