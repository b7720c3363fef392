; passes: aggressive-instcombine
; also: default<O2>
target triple = "x86_64-pc-linux-gnu"

@water = constant [6 x i8] c"water\00"
@words = global [16 x i8] c"waterwatchwaters"
@cases = constant [2 x ptr] [ptr @run, ptr null]

; CHECK-LABEL: @equal(
; CHECK: [[TEXT:%.*]] = select i1 {{.*}}, ptr %text, ptr @water
; CHECK-NEXT: @bcmp(ptr [[TEXT]], ptr @water, i64 5)
define i1 @equal(ptr %text, i64 %length) {
  %size = call i64 @llvm.umin.i64(i64 %length, i64 5)
  %order = call i32 @bcmp(ptr %text, ptr @water, i64 %size)
  %is_same = icmp eq i32 %order, 0
  %has_length = icmp eq i64 %length, 5
  %both = select i1 %is_same, i1 %has_length, i1 false
  ret i1 %both
}

; A shorter text counts here, so its bytes are needed.
; CHECK-LABEL: @begins(
; CHECK: @bcmp(ptr %text, ptr @water, i64 %size)
define i1 @begins(ptr %text, i64 %length) {
  %size = call i64 @llvm.umin.i64(i64 %length, i64 5)
  %order = call i32 @bcmp(ptr %text, ptr @water, i64 %size)
  %is_same = icmp eq i32 %order, 0
  %has_length = icmp ult i64 %length, 5
  %both = select i1 %is_same, i1 %has_length, i1 false
  ret i1 %both
}

define i32 @run(i32 %x, i32 %y) {
  %from = urem i32 %x, 11
  %count = and i32 %y, 7
  %length = zext i32 %count to i64
  %text = getelementptr i8, ptr @words, i32 %from
  %is_equal = call i1 @equal(ptr %text, i64 %length)
  %begins = call i1 @begins(ptr %text, i64 %length)
  %first = select i1 %is_equal, i32 2, i32 0
  %second = zext i1 %begins to i32
  %result = or i32 %first, %second
  ret i32 %result
}

declare i32 @bcmp(ptr, ptr, i64)
