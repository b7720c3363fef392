; passes: default<O2>

; The counter lives in the slot that it indexes, as that of an array's iterator does. Only once it is a value can the
; loop be unrolled, and the slot go.
; CHECK-LABEL: @counter_beside_its_array(
; CHECK-NOT: alloca
; CHECK: ret
define i32 @counter_beside_its_array(i32 %x, i32 %y) {
entry:
  %iterator = alloca [24 x i8], align 8
  %items = getelementptr i8, ptr %iterator, i64 8
  %second = getelementptr i8, ptr %iterator, i64 12
  %third = getelementptr i8, ptr %iterator, i64 16
  store i64 0, ptr %iterator
  store i32 %x, ptr %items
  store i32 %y, ptr %second
  store i32 7, ptr %third
  br label %header
header:
  %product = phi i32 [ 1, %entry ], [ %more, %body ]
  %at = load i64, ptr %iterator
  %done = icmp eq i64 %at, 3
  br i1 %done, label %exit, label %body
body:
  %next = add i64 %at, 1
  store i64 %next, ptr %iterator
  %place = getelementptr inbounds i32, ptr %items, i64 %at
  %item = load i32, ptr %place
  %more = mul i32 %product, %item
  br label %header
exit:
  ret i32 %product
}

; Only once the two pointers are seen to be one do the loads go, and the loop with them.
; CHECK-LABEL: @compared_with_itself(
; CHECK-NOT: getelementptr {{.*}}, i64 {{1|4}}{{$}}
; CHECK: ret
define ptr @compared_with_itself(ptr %start, i64 %n) {
entry:
  br label %header
header:
  %i = phi i64 [ 0, %entry ], [ %next, %same ]
  %left = phi ptr [ %start, %entry ], [ %left.next, %same ]
  %right = phi ptr [ %start, %entry ], [ %right.next, %same ]
  %done = icmp eq i64 %i, %n
  br i1 %done, label %exit, label %body
body:
  %x = load i32, ptr %left
  %y = load i32, ptr %right
  %equal = icmp eq i32 %x, %y
  br i1 %equal, label %same, label %exit
same:
  %next = add i64 %i, 1
  %left.next = getelementptr inbounds i32, ptr %left, i64 1
  %right.next = getelementptr inbounds i32, ptr %right, i64 1
  br label %header
exit:
  ret ptr %left
}
