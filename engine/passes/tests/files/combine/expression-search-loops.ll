; passes: expression-search<loops>

; CHECK-LABEL: @in_and_after_a_loop(
; CHECK: %all = or i32
; CHECK: %outside = add i32
define i32 @in_and_after_a_loop(i32 %a, i32 %b) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %x = phi i32 [ %a, %entry ], [ %mixed, %loop ]
  %both = and i32 %x, %b
  %either = xor i32 %x, %b
  %all = add i32 %both, %either
  %mixed = call i32 @note(i32 %all)
  %next = add i8 %i, 1
  %more = icmp ult i8 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  %common = and i32 %a, %mixed
  %differing = xor i32 %a, %mixed
  %outside = add i32 %common, %differing
  ret i32 %outside
}

declare i32 @note(i32)

; The sum is needless only in the first lane.
; CHECK-LABEL: @lanes_differ(
; CHECK: add <4 x i32> %x, <i32 0, i32 1, i32 2, i32 3>
define void @lanes_differ(ptr %values, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr <4 x i32>, ptr %values, i64 %i
  %x = load <4 x i32>, ptr %place
  %sum = add <4 x i32> %x, <i32 0, i32 1, i32 2, i32 3>
  %turned = call <4 x i32> @llvm.fshl.v4i32(<4 x i32> %sum, <4 x i32> %sum, <4 x i32> splat (i32 3))
  %low = and <4 x i32> %turned, splat (i32 1023)
  store <4 x i32> %low, ptr %place
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
