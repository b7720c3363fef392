; passes: loop-unroll-full

declare i32 @lookup(i32) memory(none)
declare i32 @memcmp(ptr, ptr, i64) memory(argmem: read)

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

@words = constant [12 x [4 x i8]] zeroinitializer

; CHECK-LABEL: @comparing(
; CHECK-NOT: phi
; CHECK: ret
define void @comparing(ptr %to, ptr %word) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %known = getelementptr [4 x i8], ptr @words, i64 %i
  %order = call i32 @memcmp(ptr %known, ptr %word, i64 4)
  %place = getelementptr i32, ptr %to, i64 %i
  %old = load i32, ptr %place
  %mixed = xor i32 %old, %order
  store i32 %mixed, ptr %place
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 12
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
