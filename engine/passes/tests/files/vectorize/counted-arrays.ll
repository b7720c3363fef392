; passes: loop-vectorize
; An array ends before the field that counts its elements.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @few(
; CHECK-NOT: x i32>
; CHECK: ret
define i32 @few(ptr %list) #0 {
entry:
  %count.at = getelementptr i8, ptr %list, i64 24
  %count = load i8, ptr %count.at
  %end = zext i8 %count to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %place = getelementptr i32, ptr %list, i64 %i
  %item = load i32, ptr %place
  %more = add i32 %sum, %item
  %next = add nuw nsw i64 %i, 1
  %goes_on = icmp ult i64 %next, %end
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i32 %more
}

; CHECK-LABEL: @many(
; CHECK: add <8 x i32>
define i32 @many(ptr %list) #0 {
entry:
  %count.at = getelementptr i8, ptr %list, i64 1020
  %count = load i8, ptr %count.at
  %end = zext i8 %count to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %place = getelementptr i32, ptr %list, i64 %i
  %item = load i32, ptr %place
  %more = add i32 %sum, %item
  %next = add nuw nsw i64 %i, 1
  %goes_on = icmp ult i64 %next, %end
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i32 %more
}

attributes #0 = { "target-cpu"="x86-64-v3" }
