; passes: loop-split
; also: default<O2>
; An index that wraps round in the last iteration is plain in all the others. The loops may start beyond their end.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@items = global [80 x i32] zeroinitializer
@format = constant [4 x i8] c"%x\0A\00"
declare i32 @printf(ptr, ...)

; CHECK-LABEL: define i32 @wraps_at_the_end(
; CHECK-NOT: select
; CHECK: load i32
; CHECK: select
; CHECK: load i32
define i32 @wraps_at_the_end(ptr %v, i64 %n) #0 {
entry:
  %half = lshr i64 %n, 1
  br label %loop
loop:
  %i = phi i64 [ 3, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new_sum, %loop ]
  %next = add nuw i64 %i, 1
  %is_inside = icmp ult i64 %next, %n
  %neighbour = select i1 %is_inside, i64 %next, i64 0
  %at = getelementptr inbounds i32, ptr %v, i64 %neighbour
  %x = load i32, ptr %at
  %new_sum = add i32 %sum, %x
  %goes_on = icmp ult i64 %next, %n
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i32 %new_sum
}

; CHECK-LABEL: define i32 @wraps_in_the_middle(
; CHECK: load i32
; CHECK-NOT: load i32
define i32 @wraps_in_the_middle(ptr %v, i64 %n) #0 {
entry:
  %half = lshr i64 %n, 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %new_sum, %loop ]
  %next = add nuw i64 %i, 1
  %is_inside = icmp ult i64 %next, %half
  %neighbour = select i1 %is_inside, i64 %next, i64 0
  %at = getelementptr inbounds i32, ptr %v, i64 %neighbour
  %x = load i32, ptr %at
  %new_sum = add i32 %sum, %x
  %goes_on = icmp ult i64 %next, %n
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i32 %new_sum
}

; CHECK-LABEL: define i32 @main(
define i32 @main() {
entry:
  br label %loop
loop:
  %n = phi i64 [ 0, %entry ], [ %next, %loop ]
  %number = trunc i64 %n to i32
  %item = mul i32 %number, 2654435
  %at = getelementptr i32, ptr @items, i64 %n
  store i32 %item, ptr %at
  %first = call i32 @wraps_at_the_end(ptr @items, i64 %n)
  %second = call i32 @wraps_in_the_middle(ptr @items, i64 %n)
  %both = add i32 %first, %second
  call i32 (ptr, ...) @printf(ptr @format, i32 %both)
  %next = add i64 %n, 1
  %goes_on = icmp ult i64 %next, 80
  br i1 %goes_on, label %loop, label %exit
exit:
  ret i32 0
}

attributes #0 = { noinline "target-cpu"="x86-64-v3" }
