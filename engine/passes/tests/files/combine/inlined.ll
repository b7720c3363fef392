; passes: sroa,instcombine,correlated-propagation,simplifycfg,instcombine
; What inlined library code leaves behind.
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@cases = constant [11 x ptr] [ptr @untyped_vector, ptr @lane_of_other_size, ptr @ordering, ptr @opposites, ptr @range_iterator,
  ptr @optional, ptr @by_reference, ptr @one_base, ptr @checked_product, ptr @rebuilt_vector, ptr null]
@array = global [8 x i32] zeroinitializer

; CHECK-LABEL: @optional(
; CHECK-NOT: {{insertvalue|extractvalue}}
; CHECK: ret i32
define i32 @optional(i32 %a, i32 %b) {
  %c = icmp slt i32 %a, %b
  %tag = select i1 %c, { i32, i32 } { i32 1, i32 poison }, { i32, i32 } { i32 0, i32 poison }
  %pair = insertvalue { i32, i32 } %tag, i32 %b, 1
  %first = extractvalue { i32, i32 } %pair, 0
  %second = extractvalue { i32, i32 } %pair, 1
  %r = add i32 %first, %second
  ret i32 %r
}

; CHECK-LABEL: @by_reference(
; CHECK-NEXT: @llvm.smin.i32
define i32 @by_reference(i32 %a, i32 %b) {
  %x = alloca i32
  %y = alloca i32
  store i32 %a, ptr %x
  store i32 %b, ptr %y
  %c = icmp slt i32 %a, %b
  %p = select i1 %c, ptr %x, ptr %y
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @unknown_addresses(
; CHECK-NEXT: select
; CHECK-NEXT: load
define i32 @unknown_addresses(i1 %c, ptr %x, ptr %y) {
  %p = select i1 %c, ptr %x, ptr %y
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @one_base(
; CHECK-NOT: getelementptr
; CHECK: ret i32
define i32 @one_base(i32 %a, i32 %b) {
  %low = and i32 %a, 7
  %i = zext i32 %low to i64
  %slot = alloca [8 x i32]
  %p = getelementptr inbounds i32, ptr %slot, i64 %i
  %q = getelementptr inbounds i8, ptr %slot, i64 12
  %c = icmp ult ptr %p, %q
  %r = zext i1 %c to i32
  ret i32 %r
}

; CHECK-LABEL: @may_wrap(
; CHECK: icmp eq ptr
define i1 @may_wrap(ptr %p, i64 %i) {
  %q = getelementptr i32, ptr %p, i64 %i
  %c = icmp eq ptr %q, %p
  ret i1 %c
}

; CHECK-LABEL: @checked_product(
; CHECK: icmp ugt i32 %a, 178956970
define i32 @checked_product(i32 %a, i32 %b) {
  %pair = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 24, i32 %a)
  %v = extractvalue { i32, i1 } %pair, 0
  %o = extractvalue { i32, i1 } %pair, 1
  %r = select i1 %o, i32 %b, i32 %v
  ret i32 %r
}

; CHECK-LABEL: @rebuilt_vector(
; CHECK: shufflevector
; CHECK-NOT: extractelement
; CHECK: ret i32
define i32 @rebuilt_vector(i32 %a, i32 %b) {
  %x = bitcast i32 %a to <2 x i16>
  %y = bitcast i32 %b to <2 x i16>
  %high = extractelement <2 x i16> %x, i32 1
  %low = extractelement <2 x i16> %y, i32 0
  %half = insertelement <2 x i16> poison, i16 %high, i32 0
  %both = insertelement <2 x i16> %half, i16 %low, i32 1
  %r = bitcast <2 x i16> %both to i32
  ret i32 %r
}

; CHECK-LABEL: @end_of_vector(
; CHECK-NEXT: getelementptr inbounds i8, ptr %p, i64 %bytes
define ptr @end_of_vector(ptr %p, i64 %bytes) {
  %count = sdiv exact i64 %bytes, 12
  %q = getelementptr inbounds [3 x i32], ptr %p, i64 %count
  ret ptr %q
}

; CHECK-LABEL: @iterator(
; CHECK-NOT: select
; CHECK-NOT: , null
; CHECK: ret void
define void @iterator(ptr nonnull %begin, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %begin, %entry ], [ %next, %body ]
  %done = icmp eq ptr %p, %end
  %step = getelementptr inbounds i8, ptr %p, i64 4
  %next = select i1 %done, ptr %p, ptr %step
  %item = select i1 %done, ptr null, ptr %p
  %none = icmp eq ptr %item, null
  br i1 %none, label %exit, label %body
body:
  store i32 1, ptr %item
  br label %loop
exit:
  ret void
}

; CHECK-LABEL: @ordering(
; CHECK-NEXT: icmp sle i32 %a, %b
define i32 @ordering(i32 %a, i32 %b) {
  %order = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %b)
  %c = icmp ne i8 %order, 1
  %r = zext i1 %c to i32
  ret i32 %r
}

; CHECK-LABEL: @opposites(
; CHECK-NEXT: icmp ugt i32 %a, %b
; CHECK-NEXT: zext
define i32 @opposites(i32 %a, i32 %b) {
  %low = icmp ule i32 %a, %b
  %high = icmp ult i32 %b, 100
  %inside = and i1 %low, %high
  %above = icmp ugt i32 %a, %b
  %c = select i1 %inside, i1 false, i1 %above
  %r = zext i1 %c to i32
  ret i32 %r
}

; CHECK-LABEL: @range_iterator(
; CHECK-NOT: zext
; CHECK: add nuw {{.*}}i32 %i, 1
define i32 @range_iterator(i32 %a, i32 %b) {
entry:
  %end = and i32 %a, 15
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp ult i32 %i, %end
  %step = add nuw i32 %i, 1
  %next = select i1 %more, i32 %step, i32 %i
  br i1 %more, label %body, label %exit
body:
  store i32 %i, ptr @array
  br label %loop
exit:
  ret i32 %next
}

; CHECK-LABEL: @web_of_phis(
; CHECK-NOT: phi
; CHECK: ret ptr %p
define ptr @web_of_phis(ptr %p, i1 %c, i1 %d) {
entry:
  br label %loop
loop:
  %x = phi ptr [ %p, %entry ], [ %y, %latch ]
  br i1 %c, label %reset, label %latch
reset:
  store volatile i32 0, ptr @array
  br label %latch
latch:
  %y = phi ptr [ %x, %loop ], [ %p, %reset ]
  br i1 %d, label %loop, label %exit
exit:
  ret ptr %y
}

; CHECK-LABEL: @inclusive_range(
; CHECK-NOT: select
; CHECK: ret void
define void @inclusive_range(i32 %last) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %flag = phi i8 [ 0, %entry ], [ %spent, %body ]
  %done = trunc nuw i8 %flag to i1
  br i1 %done, label %exit, label %body
body:
  %more = icmp ult i32 %i, %last
  %spent = select i1 %more, i8 %flag, i8 1
  %next = add i32 %i, 1
  store volatile i32 %i, ptr @array
  br label %loop
exit:
  ret void
}

; CHECK-LABEL: @untyped_vector(
; CHECK: xor <4 x i8>
define i32 @untyped_vector(i32 %a, i32 %b) {
  %x = bitcast i32 %a to <4 x i8>
  %sum = add <4 x i8> %x, splat (i8 3)
  %wide = bitcast <4 x i8> %sum to <2 x i16>
  %flipped = xor <2 x i16> %wide, <i16 258, i16 -2>
  %y = bitcast <2 x i16> %flipped to <4 x i8>
  %v = call i8 @llvm.vector.reduce.umax.v4i8(<4 x i8> %y)
  %r = zext i8 %v to i32
  ret i32 %r
}

; CHECK-LABEL: @lane_of_other_size(
; CHECK: extractelement <4 x i16>
define i32 @lane_of_other_size(i32 %a, i32 %b) {
  %slot = alloca <2 x i32>
  %half = insertelement <2 x i32> poison, i32 %a, i32 0
  %both = insertelement <2 x i32> %half, i32 %b, i32 1
  %sum = add <2 x i32> %both, splat (i32 70000)
  store <2 x i32> %sum, ptr %slot
  %p = getelementptr i8, ptr %slot, i64 6
  %v = load i16, ptr %p
  %r = zext i16 %v to i32
  ret i32 %r
}
