; passes: lower-constant-intrinsics,instcombine
; unchecked: @local_text @changed_text

target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare ptr @grid(i32, i32) allocsize(0, 1)
declare i64 @strlen(ptr readonly captures(none))
declare void @use(ptr)

; CHECK-LABEL: @heap(
; CHECK: ret i64 32
define i64 @heap(ptr %field) {
  %block = call ptr @malloc(i64 40)
  store ptr %block, ptr %field
  %again = load ptr, ptr %field
  %inner = getelementptr i8, ptr %again, i64 8
  %r = call i64 @llvm.objectsize.i64.p0(ptr %inner, i1 false, i1 true, i1 false)
  ret i64 %r
}

; CHECK-LABEL: @either(
; CHECK: ret i64 2010
define i64 @either(i1 %c) {
  %a = alloca [10 x i8]
  %b = alloca [20 x i8]
  %p = select i1 %c, ptr %a, ptr %b
  %most = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 true, i1 false)
  %least = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 true, i1 true, i1 false)
  %high = mul i64 %most, 100
  %r = add i64 %high, %least
  ret i64 %r
}

; CHECK-LABEL: @unknown(
; CHECK: ret i64 -1
define i64 @unknown(i64 %n) {
  %block = call ptr @malloc(i64 %n)
  %r = call i64 @llvm.objectsize.i64.p0(ptr %block, i1 false, i1 true, i1 false)
  ret i64 %r
}

; CHECK-LABEL: @walked(
; CHECK: mul {{.*}}i64
; CHECK: phi i64
; CHECK-NOT: ret i64 -1
define i64 @walked(i32 noundef %rows, i32 noundef %columns) {
entry:
  %block = call ptr @grid(i32 %rows, i32 %columns)
  br label %loop
loop:
  %p = phi ptr [ %block, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr %p, i64 1
  %byte = load i8, ptr %p
  %ends = icmp eq i8 %byte, 0
  br i1 %ends, label %done, label %loop
done:
  %r = call i64 @llvm.objectsize.i64.p0(ptr %next, i1 false, i1 true, i1 true)
  ret i64 %r
}

; CHECK-LABEL: @local_text(
; CHECK: ret i64 3
define i64 @local_text() {
  %text = alloca [4 x i8]
  store i32 6513249, ptr %text
  call void @use(ptr null)
  %r = call i64 @strlen(ptr %text)
  ret i64 %r
}

; CHECK-LABEL: @changed_text(
; CHECK: call i64 @strlen
define i64 @changed_text() {
  %text = alloca [4 x i8]
  store i32 6513249, ptr %text
  call void @use(ptr %text)
  %r = call i64 @strlen(ptr %text)
  ret i64 %r
}
