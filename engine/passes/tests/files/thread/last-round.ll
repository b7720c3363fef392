; passes: jump-threading<merges>
; also: default<O2>
; The copy of %merge takes all of its entries, %rest among them. Through the loop, %rest comes from a phi of the original,
; which says nothing of it while the copy is being made.
@items = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]

; CHECK-LABEL: @chain(
; CHECK-NOT: br i1 true
; CHECK: ret i32
define i32 @chain(ptr nonnull %first, ptr nonnull %end, ptr nonnull %extra) {
entry:
  br label %head
head:
  %count = phi i32 [ 0, %entry ], [ %more, %body ]
  %rest = phi ptr [ %extra, %entry ], [ %rest.next, %body ]
  %at = phi ptr [ %first, %entry ], [ %at.next, %body ]
  %is_over = icmp eq ptr %at, %end
  br i1 %is_over, label %second, label %step
step:
  %stepped = getelementptr inbounds i8, ptr %at, i64 4
  br label %merge
second:
  br label %merge
merge:
  %rest.next = phi ptr [ %rest, %step ], [ null, %second ]
  %at.next = phi ptr [ %stepped, %step ], [ %at, %second ]
  %item = phi ptr [ %at, %step ], [ %rest, %second ]
  %is_some = icmp ne ptr %item, null
  br i1 %is_some, label %some, label %test
some:
  br label %test
test:
  %wrapped = phi ptr [ null, %merge ], [ %item, %some ]
  %goes_on = icmp ne ptr %wrapped, null
  br i1 %goes_on, label %body, label %out
body:
  %more = add i32 %count, 1
  %is_runaway = icmp eq i32 %more, 100
  br i1 %is_runaway, label %out, label %head
out:
  %result = phi i32 [ %count, %test ], [ -1, %body ]
  ret i32 %result
}

define i32 @main() {
  %end = getelementptr i8, ptr @items, i64 12
  %count = call i32 @chain(ptr @items, ptr %end, ptr %end)
  %is_wrong = icmp ne i32 %count, 4
  %status = zext i1 %is_wrong to i32
  ret i32 %status
}
