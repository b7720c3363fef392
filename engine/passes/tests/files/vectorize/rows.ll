; passes: loop-vectorize,slp-vectorizer
; The stride of a block is not one element, and its vectors lie along the rows.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @block(
; CHECK-NOT: icmp
; CHECK-NOT: insertelement
; CHECK: mul <8 x i32>
; CHECK-NOT: extractelement
; CHECK: ret
define i32 @block(ptr %first, i8 %width) #0 {
entry:
  %stride = zext i8 %width to i64
  br label %loop
loop:
  %row = phi ptr [ %first, %entry ], [ %below, %loop ]
  %y = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum.0 = phi i32 [ 0, %entry ], [ %sum.8, %loop ]
  %squares.0 = phi i32 [ 0, %entry ], [ %squares.8, %loop ]
  %at.0 = getelementptr i8, ptr %row, i64 0
  %byte.0 = load i8, ptr %at.0
  %pixel.0 = zext i8 %byte.0 to i32
  %square.0 = mul i32 %pixel.0, %pixel.0
  %sum.1 = add i32 %sum.0, %pixel.0
  %squares.1 = add i32 %squares.0, %square.0
  %at.1 = getelementptr i8, ptr %row, i64 1
  %byte.1 = load i8, ptr %at.1
  %pixel.1 = zext i8 %byte.1 to i32
  %square.1 = mul i32 %pixel.1, %pixel.1
  %sum.2 = add i32 %sum.1, %pixel.1
  %squares.2 = add i32 %squares.1, %square.1
  %at.2 = getelementptr i8, ptr %row, i64 2
  %byte.2 = load i8, ptr %at.2
  %pixel.2 = zext i8 %byte.2 to i32
  %square.2 = mul i32 %pixel.2, %pixel.2
  %sum.3 = add i32 %sum.2, %pixel.2
  %squares.3 = add i32 %squares.2, %square.2
  %at.3 = getelementptr i8, ptr %row, i64 3
  %byte.3 = load i8, ptr %at.3
  %pixel.3 = zext i8 %byte.3 to i32
  %square.3 = mul i32 %pixel.3, %pixel.3
  %sum.4 = add i32 %sum.3, %pixel.3
  %squares.4 = add i32 %squares.3, %square.3
  %at.4 = getelementptr i8, ptr %row, i64 4
  %byte.4 = load i8, ptr %at.4
  %pixel.4 = zext i8 %byte.4 to i32
  %square.4 = mul i32 %pixel.4, %pixel.4
  %sum.5 = add i32 %sum.4, %pixel.4
  %squares.5 = add i32 %squares.4, %square.4
  %at.5 = getelementptr i8, ptr %row, i64 5
  %byte.5 = load i8, ptr %at.5
  %pixel.5 = zext i8 %byte.5 to i32
  %square.5 = mul i32 %pixel.5, %pixel.5
  %sum.6 = add i32 %sum.5, %pixel.5
  %squares.6 = add i32 %squares.5, %square.5
  %at.6 = getelementptr i8, ptr %row, i64 6
  %byte.6 = load i8, ptr %at.6
  %pixel.6 = zext i8 %byte.6 to i32
  %square.6 = mul i32 %pixel.6, %pixel.6
  %sum.7 = add i32 %sum.6, %pixel.6
  %squares.7 = add i32 %squares.6, %square.6
  %at.7 = getelementptr i8, ptr %row, i64 7
  %byte.7 = load i8, ptr %at.7
  %pixel.7 = zext i8 %byte.7 to i32
  %square.7 = mul i32 %pixel.7, %pixel.7
  %sum.8 = add i32 %sum.7, %pixel.7
  %squares.8 = add i32 %squares.7, %square.7
  %below = getelementptr i8, ptr %row, i64 %stride
  %next = add i32 %y, 1
  %done = icmp eq i32 %next, 16
  br i1 %done, label %exit, label %loop
exit:
  %both = xor i32 %sum.8, %squares.8
  ret i32 %both
}

; CHECK-LABEL: @column(
; CHECK: icmp
; CHECK: load <{{[0-9]+}} x i8>
define i32 @column(ptr %first, i8 %width) #0 {
entry:
  %stride = zext i8 %width to i64
  br label %loop
loop:
  %row = phi ptr [ %first, %entry ], [ %below, %loop ]
  %y = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum.0 = phi i32 [ 0, %entry ], [ %sum.1, %loop ]
  %squares.0 = phi i32 [ 0, %entry ], [ %squares.1, %loop ]
  %at.0 = getelementptr i8, ptr %row, i64 0
  %byte.0 = load i8, ptr %at.0
  %pixel.0 = zext i8 %byte.0 to i32
  %square.0 = mul i32 %pixel.0, %pixel.0
  %sum.1 = add i32 %sum.0, %pixel.0
  %squares.1 = add i32 %squares.0, %square.0
  %below = getelementptr i8, ptr %row, i64 %stride
  %next = add i32 %y, 1
  %done = icmp eq i32 %next, 16
  br i1 %done, label %exit, label %loop
exit:
  %both = xor i32 %sum.1, %squares.1
  ret i32 %both
}

attributes #0 = { "target-cpu"="x86-64-v3" }
