; passes: loop-split<narrow>
; also: default<O2>
; PRINTS: 45 5376
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@format = constant [7 x i8] c"%d %d\0A\00"

declare i32 @printf(ptr, ...)

; CHECK-LABEL: @may_wrap(
; CHECK: add nuw i8
; CHECK: %next = add i8
define i32 @may_wrap(i8 %first, i32 %end) "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %term = zext i8 %i to i32
  %more = add i32 %sum, %term
  %next = add i8 %i, 1
  %wide = zext i8 %next to i32
  %goes_on = icmp ne i32 %wide, %end
  br i1 %goes_on, label %loop, label %done
done:
  ret i32 %more
}

; CHECK-LABEL: @must_end(
; CHECK-NOT: add nuw i8
; CHECK: ret i32
define i32 @must_end(i8 %first, i32 %end) mustprogress "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i8 [ %first, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %term = zext i8 %i to i32
  %more = add i32 %sum, %term
  %next = add i8 %i, 1
  %wide = zext i8 %next to i32
  %goes_on = icmp ne i32 %wide, %end
  br i1 %goes_on, label %loop, label %done
done:
  ret i32 %more
}

define i32 @main() {
  %short = call i32 @may_wrap(i8 0, i32 10)
  %lapped = call i32 @may_wrap(i8 -21, i32 22)
  call i32 (ptr, ...) @printf(ptr @format, i32 %short, i32 %lapped)
  ret i32 0
}
