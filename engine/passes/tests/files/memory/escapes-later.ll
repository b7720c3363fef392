; passes: gvn
@slot = global ptr null

declare noalias ptr @malloc(i64)
declare void @unknown()

; CHECK-LABEL: @before(
; CHECK: ret i32 1
define i32 @before(i1 %c) {
  %block = call ptr @malloc(i64 4)
  store i32 1, ptr %block
  %p = load ptr, ptr @slot
  store i32 2, ptr %p
  call void @unknown()
  %r = load i32, ptr %block
  br i1 %c, label %keep, label %done
keep:
  store ptr %block, ptr @slot
  br label %done
done:
  ret i32 %r
}

; CHECK-LABEL: @in_the_round_before(
; CHECK: ret i32 %r
define i32 @in_the_round_before(i32 %n) {
entry:
  %block = call ptr @malloc(i64 4)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ 1, %keep ]
  store i32 1, ptr %block
  %p = load ptr, ptr @slot
  store i32 2, ptr %p
  %r = load i32, ptr %block
  %more = icmp eq i32 %i, 0
  br i1 %more, label %keep, label %done
keep:
  store ptr %block, ptr @slot
  br label %loop
done:
  ret i32 %r
}

; CHECK-LABEL: @call_after(
; CHECK: ret i32 %r
define i32 @call_after(i1 %c) {
  %block = call ptr @malloc(i64 4)
  br i1 %c, label %keep, label %done
keep:
  store ptr %block, ptr @slot
  br label %done
done:
  store i32 1, ptr %block
  call void @unknown()
  %r = load i32, ptr %block
  ret i32 %r
}

; CHECK-LABEL: @block_or_null(
; CHECK: ret i32 1
define i32 @block_or_null(ptr %p, i1 %c) {
  %block = call ptr @malloc(i64 4)
  %data = select i1 %c, ptr %block, ptr null
  store i32 1, ptr %p
  store i32 2, ptr %data
  %r = load i32, ptr %p
  ret i32 %r
}

; CHECK-LABEL: @where_null_is_valid(
; CHECK: ret i32 %r
define i32 @where_null_is_valid(ptr %p, i1 %c) null_pointer_is_valid {
  %block = call ptr @malloc(i64 4)
  %data = select i1 %c, ptr %block, ptr null
  store i32 1, ptr %p
  store i32 2, ptr %data
  %r = load i32, ptr %p
  ret i32 %r
}
