; passes: loop-unroll-full,simplifycfg
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@seen = global i32 0

; CHECK-LABEL: @around(
; CHECK-NOT: phi
; CHECK: ret void
define void @around(i32 %x) {
entry:
  %first = add nsw i32 %x, -1
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr @seen
  %next = add nsw i32 %i, 1
  %more = icmp sle i32 %i, %x
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_wrap(
; CHECK: phi
; CHECK: ret void
define void @may_wrap(i32 %x) {
entry:
  %first = add i32 %x, -1
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr @seen
  %next = add nsw i32 %i, 1
  %more = icmp sle i32 %i, %x
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @meeting(
; CHECK-NOT: phi
; CHECK: ret void
define void @meeting(ptr %p) {
entry:
  %last = getelementptr inbounds i8, ptr %p, i64 3
  br label %loop
loop:
  %low = phi ptr [ %p, %entry ], [ %up, %loop ]
  %high = phi ptr [ %last, %entry ], [ %down, %loop ]
  %byte = load i8, ptr %low
  store i8 %byte, ptr %high
  %up = getelementptr inbounds i8, ptr %low, i64 1
  %down = getelementptr inbounds i8, ptr %high, i64 -1
  %more = icmp ult ptr %up, %down
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_wrap_around(
; CHECK: phi
; CHECK: ret void
define void @may_wrap_around(ptr %p) {
entry:
  %last = getelementptr i8, ptr %p, i64 3
  br label %loop
loop:
  %low = phi ptr [ %p, %entry ], [ %up, %loop ]
  %high = phi ptr [ %last, %entry ], [ %down, %loop ]
  %byte = load i8, ptr %low
  store i8 %byte, ptr %high
  %up = getelementptr i8, ptr %low, i64 1
  %down = getelementptr i8, ptr %high, i64 -1
  %more = icmp ult ptr %up, %down
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @of_one_sign(
; CHECK-NOT: phi
; CHECK: ret void
define void @of_one_sign(i32 %x) {
entry:
  %first = add nsw i32 %x, -1
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr @seen
  %next = add nuw nsw i32 %i, 1
  %more = icmp samesign ule i32 %i, %x
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @of_either_sign(
; CHECK: phi
; CHECK: ret void
define void @of_either_sign(i32 %x) {
entry:
  %first = add nsw i32 %x, -1
  br label %loop
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %loop ]
  store volatile i32 %i, ptr @seen
  %next = add nuw nsw i32 %i, 1
  %more = icmp ule i32 %i, %x
  br i1 %more, label %loop, label %done
done:
  ret void
}
