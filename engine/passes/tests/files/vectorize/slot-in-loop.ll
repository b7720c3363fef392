; passes: loop-vectorize
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @use(ptr)

; CHECK-LABEL: @starts_in_each_round(
; CHECK-NOT: lifetime
; CHECK: load <8 x i32>
; CHECK-NOT: lifetime
; CHECK: ret i32
define i32 @starts_in_each_round(ptr %p, i64 %n) "target-cpu"="x86-64-v3" "target-features"="+avx2" {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %more = add i32 %sum, %x
  %next = add nuw nsw i64 %i, 1
  call void @llvm.lifetime.start.p0(ptr %slot)
  %goes_on = icmp ult i64 %next, %n
  br i1 %goes_on, label %loop, label %done
done:
  store i32 %more, ptr %slot
  %r = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %r
}

; CHECK-LABEL: @with_a_call(
; CHECK: lifetime.start
; CHECK: lifetime.end
define i32 @with_a_call(ptr %p, i64 %n) "target-cpu"="x86-64-v3" "target-features"="+avx2" {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %x = load i32, ptr %at
  %more = add i32 %sum, %x
  %next = add nuw nsw i64 %i, 1
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @use(ptr %slot)
  %goes_on = icmp ult i64 %next, %n
  br i1 %goes_on, label %loop, label %done
done:
  store i32 %more, ptr %slot
  %r = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %r
}
