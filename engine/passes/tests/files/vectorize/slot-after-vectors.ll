; passes: default<O2>
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @through_a_slot(
; CHECK-NOT: alloca
; CHECK: store <{{[0-9]+}} x i8>
define void @through_a_slot(ptr %p) #0 {
entry:
  %slot = alloca [32 x i8]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr i8, ptr %p, i64 %i
  %old = load i8, ptr %from
  %high = lshr i8 %old, 3
  %mixed = xor i8 %old, %high
  %more = add i8 %mixed, 7
  %low = and i8 %more, %old
  %least = call i8 @llvm.umin.i8(i8 %low, i8 %mixed)
  %to = getelementptr i8, ptr %slot, i64 %i
  store i8 %least, ptr %to
  %next = add nuw i64 %i, 1
  %done = icmp eq i64 %next, 32
  br i1 %done, label %exit, label %loop
exit:
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %slot, i64 32, i1 false)
  ret void
}

attributes #0 = { "target-cpu"="x86-64-v3" }
