; passes: default<O2>
; A short string: a pointer to its own buffer, a length, and the buffer. It grows only if the length says so.

; CHECK-LABEL: define i64 @append(
; CHECK-NOT: {{alloca|call void @}}
; CHECK: ret
define i64 @append(i64 %n) {
entry:
  %string = alloca [32 x i8], align 8
  %length = getelementptr inbounds i8, ptr %string, i64 8
  %buffer = getelementptr inbounds i8, ptr %string, i64 16
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %gone ]
  %sum = phi i64 [ 0, %entry ], [ %more, %gone ]
  store ptr %buffer, ptr %string
  store i64 3, ptr %length
  %is_tenth = icmp eq i64 %i, 10
  br i1 %is_tenth, label %count, label %check
count:
  store i64 %sum, ptr @tenth
  br label %check
check:
  %old = load i64, ptr %length
  %start = load ptr, ptr %string
  %is_short = icmp eq ptr %start, %buffer
  br i1 %is_short, label %write, label %grow
grow:
  call void @grow(ptr %string)
  br label %write
write:
  %text = load ptr, ptr %string
  %end = getelementptr inbounds i8, ptr %text, i64 %old
  %letter = trunc i64 %i to i8
  store i8 %letter, ptr %end
  %again = load ptr, ptr %string
  %last = getelementptr inbounds i8, ptr %again, i64 3
  %read = load i8, ptr %last
  %wide = zext i8 %read to i64
  %more = add i64 %sum, %wide
  %is_own = icmp eq ptr %again, %buffer
  br i1 %is_own, label %gone, label %free
free:
  call void @release(ptr %again)
  br label %gone
gone:
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %more
}

@tenth = global i64 0

declare void @grow(ptr)
declare void @release(ptr)
