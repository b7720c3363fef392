; passes: licm,loop-idiom,memcpyopt,loop-vectorize,slp-vectorizer
; also: default<O2>
; unchecked: @store_never_runs
; Each function is given the same bytes as ints and as floats, and reads only the type that was stored last.

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @stores_keep_order(
; CHECK: done:
; CHECK: store i32
; CHECK-NEXT: store float
define void @stores_keep_order(ptr %ints, ptr %floats, i64 %n, i64 %mask) noinline #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %small = trunc i64 %i to i32
  store i32 %small, ptr %ints, !tbaa !4
  %square = mul i64 %i, %i
  %index = and i64 %square, %mask
  %f = getelementptr float, ptr %floats, i64 %index
  store float 1.0, ptr %f, !tbaa !5
  %next = add nuw nsw i64 %i, 1
  %ends = icmp eq i64 %next, %n
  br i1 %ends, label %done, label %loop
done:
  ret void
}

; CHECK-LABEL: @fill_stays_behind(
; CHECK-NOT: memset
; CHECK: load <8 x i32>
; CHECK: store <8 x float>
define i32 @fill_stays_behind(ptr %ints, ptr %floats, i64 %n) noinline #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %p = getelementptr inbounds i32, ptr %ints, i64 %i
  %count = load i32, ptr %p, !tbaa !4
  %more = add i32 %sum, %count
  %f = getelementptr inbounds float, ptr %floats, i64 %i
  store float 0.0, ptr %f, !tbaa !5
  %next = add nuw nsw i64 %i, 1
  %ends = icmp eq i64 %next, %n
  br i1 %ends, label %done, label %loop, !llvm.loop !6
done:
  ret i32 %more
}

; CHECK-LABEL: @store_before_load(
; CHECK: load <{{.*}} x i32>
; CHECK: store <{{.*}} x float>
define i32 @store_before_load(ptr %ints, ptr %floats, i64 %n) noinline #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %more, %loop ]
  %f = getelementptr inbounds float, ptr %floats, i64 %i
  store float 0.5, ptr %f, !tbaa !5
  %p = getelementptr inbounds i32, ptr %ints, i64 %i
  %count = load i32, ptr %p, !tbaa !4
  %more = add i32 %sum, %count
  %next = add nuw nsw i64 %i, 1
  %ends = icmp eq i64 %next, %n
  br i1 %ends, label %done, label %loop
done:
  ret i32 %more
}

define void @two_stores(ptr %ints, ptr %floats, i64 %n) noinline #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr inbounds i32, ptr %ints, i64 %i
  store i32 1, ptr %p, !tbaa !4
  %f = getelementptr inbounds float, ptr %floats, i64 %i
  store float 0.5, ptr %f, !tbaa !5
  %next = add nuw nsw i64 %i, 1
  %ends = icmp eq i64 %next, %n
  br i1 %ends, label %done, label %loop
done:
  ret void
}

define float @store_never_runs(i1 %c, i64 %pick, i64 %n) noinline {
entry:
  %slot = alloca [2 x float]
  store i64 0, ptr %slot
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  br i1 %c, label %set, label %latch
set:
  store i32 7, ptr %slot, !tbaa !4
  br label %latch
latch:
  %index = mul i64 %i, %pick
  %f = getelementptr float, ptr %slot, i64 %index
  %old = load float, ptr %f, !tbaa !5
  %new = fadd float %old, 1.0
  store float %new, ptr %f, !tbaa !5
  %next = add i64 %i, 1
  %ends = icmp eq i64 %next, %n
  br i1 %ends, label %done, label %loop
done:
  %last = getelementptr float, ptr %slot, i64 %pick
  %r = load float, ptr %last, !tbaa !5
  ret float %r
}

define i32 @pair(ptr %ints, ptr %floats) noinline #0 {
  %p1 = getelementptr i8, ptr %ints, i64 4
  %p2 = getelementptr i8, ptr %ints, i64 8
  %p3 = getelementptr i8, ptr %ints, i64 12
  store i32 1, ptr %ints, !tbaa !4
  store float 2.0, ptr %floats, !tbaa !5
  store i32 2, ptr %p1, !tbaa !4
  store i32 3, ptr %p2, !tbaa !4
  store i32 4, ptr %p3, !tbaa !4
  ret i32 0
}

declare void @reads_ints(ptr readonly captures(none)) memory(argmem: read)

; CHECK-LABEL: @copy_changes_type(
; CHECK: call void @reads_ints(ptr %copy)
define available_externally void @copy_changes_type(ptr %floats) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %floats, i64 16, i1 false)
  call void @reads_ints(ptr %copy)
  ret void
}

; CHECK-LABEL: @copy_keeps_type(
; CHECK: call void @reads_ints(ptr %ints)
define available_externally void @copy_keeps_type(ptr %ints) {
  %copy = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %ints, i64 16, i1 false), !tbaa !4
  call void @reads_ints(ptr %copy)
  ret void
}

@format = constant [10 x i8] c"%x %x %x\0A\00"
declare i32 @printf(ptr, ...)

define void @show(i32 %result, ptr %block) noinline optnone {
  %first = load i32, ptr %block
  %p = getelementptr i32, ptr %block, i64 9
  %tenth = load i32, ptr %p
  call i32 (ptr, ...) @printf(ptr @format, i32 %result, i32 %first, i32 %tenth)
  call void @llvm.memset.p0.i64(ptr %block, i8 1, i64 1024, i1 false)
  ret void
}

define i32 @main() noinline optnone {
  %block = alloca [256 x i32]
  %second = getelementptr i32, ptr %block, i64 1
  call void @llvm.memset.p0.i64(ptr %block, i8 1, i64 1024, i1 false)
  call void @stores_keep_order(ptr %block, ptr %block, i64 9, i64 0)
  call void @show(i32 0, ptr %block)
  %a = call i32 @fill_stays_behind(ptr %block, ptr %block, i64 200)
  call void @show(i32 %a, ptr %block)
  %b = call i32 @store_before_load(ptr %second, ptr %block, i64 200)
  call void @show(i32 %b, ptr %block)
  call void @two_stores(ptr %block, ptr %second, i64 200)
  call void @show(i32 0, ptr %block)
  %c = call float @store_never_runs(i1 false, i64 0, i64 50)
  %d = bitcast float %c to i32
  call void @show(i32 %d, ptr %block)
  %e = call i32 @pair(ptr %block, ptr %block)
  call void @show(i32 %e, ptr %block)
  ret i32 0
}

attributes #0 = { "target-features"="+avx2" }

!0 = !{!"root"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"float", !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!3, !3, i64 0}
!6 = distinct !{!6, !7}
!7 = !{!"llvm.loop.vectorize.width", i32 8}
