; passes: default<O2>

; The choice becomes a maximum, and so an accumulator, only after its branches have become a select.
; CHECK-LABEL: @largest(
; CHECK-NOT: call i32 @largest
; CHECK: ret i32
define i32 @largest(ptr %values, i64 %count) {
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %out, label %more
more:
  %value = load i32, ptr %values
  %next = getelementptr inbounds i8, ptr %values, i64 4
  %fewer = add i64 %count, -1
  %rest = call i32 @largest(ptr %next, i64 %fewer)
  %is_less = icmp ugt i32 %rest, %value
  br i1 %is_less, label %theirs, label %ours
theirs:
  br label %chosen
ours:
  br label %chosen
chosen:
  %larger = phi i32 [ %rest, %theirs ], [ %value, %ours ]
  br label %out
out:
  %result = phi i32 [ 0, %0 ], [ %larger, %chosen ]
  ret i32 %result
}
