; passes: lower-expect,lower-constant-intrinsics
@cases = constant [3 x ptr] [ptr @unlikely, ptr @likely_case, ptr null]
@table = global [10 x i8] zeroinitializer
@replaceable = weak global [10 x i8] zeroinitializer

; CHECK-LABEL: @unlikely(
; CHECK-NEXT: %is_set = icmp ne i32 %a, 0
; CHECK-NEXT: br i1 %is_set, {{.*}} !prof [[UNLIKELY:![0-9]+]]
define i32 @unlikely(i32 %a, i32 %b) {
  %hinted = call i32 @llvm.expect.i32(i32 %a, i32 0)
  %is_set = icmp ne i32 %hinted, 0
  br i1 %is_set, label %rare, label %usual
rare:
  ret i32 1
usual:
  ret i32 %b
}

; CHECK-LABEL: @likely_case(
; CHECK: ], !prof [[CASE:![0-9]+]]
define i32 @likely_case(i32 %a, i32 %b) {
  %hinted = call i32 @llvm.expect.i32(i32 %a, i32 5)
  switch i32 %hinted, label %rare [i32 4, label %rare
                                   i32 5, label %usual]
rare:
  ret i32 1
usual:
  ret i32 %b
}

define void @answers(...) {
  ret void
}

; CHECK-LABEL: @questions(
; CHECK-NEXT: @answers(i1 true, i1 false, i1 false, i64 7, i64 -1, i64 0, i64 -1)
define void @questions(i32 %x, ptr %p) {
  %number = call i1 @llvm.is.constant.i32(i32 4)
  %unknown = call i1 @llvm.is.constant.i32(i32 %x)
  %address = call i1 @llvm.is.constant.p0(ptr @table)
  %left = call i64 @llvm.objectsize.i64.p0(ptr getelementptr (i8, ptr @table, i64 3), i1 false, i1 true, i1 false)
  %most = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %least = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 true, i1 true, i1 false)
  %weak = call i64 @llvm.objectsize.i64.p0(ptr @replaceable, i1 false, i1 true, i1 false)
  call void (...) @answers(i1 %number, i1 %unknown, i1 %address, i64 %left, i64 %most, i64 %least, i64 %weak)
  ret void
}

; CHECK: [[UNLIKELY]] = !{!"branch_weights", !"expected", i32 1, i32 2000}
; CHECK: [[CASE]] = !{!"branch_weights", !"expected", i32 1, i32 1, i32 2000}
