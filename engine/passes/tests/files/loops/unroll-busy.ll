; passes: loop-unroll-full

declare i32 @lookup(i32) memory(none)

; CHECK-LABEL: @plain(
; CHECK-NOT: phi
; CHECK: ret
define void @plain(ptr %to, i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr i32, ptr %to, i64 %i
  %old = load i32, ptr %place
  %mixed = xor i32 %old, 5
  %scaled = mul i32 %mixed, %x
  store i32 %scaled, ptr %place
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 12
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @calling(
; CHECK: phi
define void @calling(ptr %to, i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr i32, ptr %to, i64 %i
  %old = load i32, ptr %place
  %mixed = call i32 @lookup(i32 %old)
  %scaled = mul i32 %mixed, %x
  store i32 %scaled, ptr %place
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 12
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
