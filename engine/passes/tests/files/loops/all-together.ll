; passes: loop-rotate,licm,indvars,loop-deletion
; also: scalar
; Phis that trade places, a variable in memory, a counter to widen, and an exit from two loops at once.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"

@format = private constant [7 x i8] c"%d %d\0A\00"
@digits = constant [8 x i8] c"\03\01\04\01\05\09\02\06"
@total = global i32 0

; CHECK-LABEL: @walk(
; CHECK: phi i64
; CHECK: %new = add
; CHECK-NOT: store
; CHECK: br i1 %is_one
define i32 @walk(i32 %rows, i32 %columns) {
entry:
  br label %outer
outer:
  %row = phi i32 [ 0, %entry ], [ %next_row, %latch ]
  %a = phi i32 [ 1, %entry ], [ %b, %latch ]
  %b = phi i32 [ 2, %entry ], [ %a, %latch ]
  %more = icmp slt i32 %row, %rows
  br i1 %more, label %inner, label %out
inner:
  %column = phi i32 [ %row, %outer ], [ %next_column, %step ], [ %next_column, %skip ]
  %again = icmp slt i32 %column, %columns
  br i1 %again, label %body, label %latch
body:
  %index = sext i32 %column to i64
  %at = getelementptr inbounds i8, ptr @digits, i64 %index
  %digit = load i8, ptr %at
  %amount = zext i8 %digit to i32
  %weight = mul i32 %a, 10
  %term = mul i32 %amount, %weight
  %old = load i32, ptr @total
  %new = add i32 %old, %term
  store i32 %new, ptr @total
  %next_column = add nsw i32 %column, 1
  %is_one = icmp eq i8 %digit, 1
  br i1 %is_one, label %skip, label %step
skip:
  br label %inner
step:
  %is_full = icmp sgt i32 %new, 2000
  br i1 %is_full, label %out, label %inner
latch:
  %next_row = add nsw i32 %row, 1
  br label %outer
out:
  %result = phi i32 [ %b, %outer ], [ %column, %step ]
  ret i32 %result
}

define i32 @main() noinline optnone {
entry:
  br label %loop
loop:
  %case = phi i32 [ 0, %entry ], [ %next, %loop ]
  %rows = udiv i32 %case, 9
  %columns = urem i32 %case, 9
  store i32 %case, ptr @total
  %result = call i32 @walk(i32 %rows, i32 %columns)
  %total = load i32, ptr @total
  call i32 (ptr, ...) @printf(ptr @format, i32 %result, i32 %total)
  %next = add i32 %case, 1
  %more = icmp ult i32 %next, 81
  br i1 %more, label %loop, label %out
out:
  ret i32 0
}

declare i32 @printf(ptr, ...)
