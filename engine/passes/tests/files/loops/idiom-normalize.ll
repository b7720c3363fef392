; passes: loop-idiom
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @up_to_a_bit(
; CHECK: @llvm.ctlz
define i32 @up_to_a_bit(i16 %x) mustprogress {
entry:
  %start = or i16 %x, 1
  br label %loop
loop:
  %word = phi i16 [ %start, %entry ], [ %shifted, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %shifted = shl i16 %word, 1
  %more = add i32 %count, 1
  %bit = and i16 %shifted, 1024
  %is_clear = icmp eq i16 %bit, 0
  br i1 %is_clear, label %loop, label %end
end:
  %wide = zext i16 %shifted to i32
  %high = shl i32 %wide, 8
  %r = or i32 %high, %more
  ret i32 %r
}

; CHECK-LABEL: @up_to_either_bit(
; CHECK-NOT: @llvm.ctlz
; CHECK: ret i32
define i32 @up_to_either_bit(i16 %x) mustprogress {
entry:
  %start = or i16 %x, 1
  br label %loop
loop:
  %word = phi i16 [ %start, %entry ], [ %shifted, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %shifted = shl i16 %word, 1
  %more = add i32 %count, 1
  %bit = and i16 %shifted, 1280
  %is_clear = icmp eq i16 %bit, 0
  br i1 %is_clear, label %loop, label %end
end:
  %wide = zext i16 %shifted to i32
  %high = shl i32 %wide, 8
  %r = or i32 %high, %more
  ret i32 %r
}
