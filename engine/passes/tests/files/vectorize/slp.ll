; passes: slp-vectorizer
; also: five
; Seeds that become vectors, each beside its nearest neighbour that must not.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK-LABEL: @common_flags(
; CHECK: load <4 x i32>
; CHECK: lshr <4 x i32>
; CHECK: add nuw <4 x i32>
; CHECK: store <4 x i32>
define i64 @common_flags(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  %h0 = lshr i32 %x0, 2
  %h1 = lshr i32 %x1, 2
  %h2 = lshr i32 %x2, 2
  %h3 = lshr i32 %x3, 2
  %y0 = add nuw nsw i32 %h0, 1
  %y1 = add nuw nsw i32 %h1, 2
  %y2 = add nuw nsw i32 %h2, 3
  %y3 = add nuw i32 %h3, 9
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  store i32 %y0, ptr %pa0
  store i32 %y1, ptr %pa1
  store i32 %y2, ptr %pa2
  store i32 %y3, ptr %pa3
  ret i64 0
}

; CHECK-LABEL: @swapped_operands(
; CHECK-NOT: insertelement
; CHECK: mul <4 x i32>
define i64 @swapped_operands(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  %u0 = load i32, ptr %pa0
  %u1 = load i32, ptr %pa1
  %u2 = load i32, ptr %pa2
  %u3 = load i32, ptr %pa3
  %y0 = mul i32 %x0, %u0
  %y2 = mul i32 %x2, %u2
  %y1 = mul i32 %u1, %x1
  %y3 = mul i32 %u3, %x3
  store i32 %y0, ptr %pa0
  store i32 %y1, ptr %pa1
  store i32 %y2, ptr %pa2
  store i32 %y3, ptr %pa3
  ret i64 0
}

; CHECK-LABEL: @alternating(
; CHECK: add <4 x i32>
; CHECK: sub <4 x i32>
; CHECK: shufflevector
define i64 @alternating(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  %y0 = add i32 %x0, 7
  %y2 = add i32 %x2, 7
  %y1 = sub i32 %x1, 9
  %y3 = sub i32 %x3, 9
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  store i32 %y0, ptr %pa0
  store i32 %y1, ptr %pa1
  store i32 %y2, ptr %pa2
  store i32 %y3, ptr %pa3
  ret i64 0
}

; It would also divide by the lanes that multiply.
; CHECK-LABEL: @division_among_others(
; CHECK-NOT: udiv <
define i64 @division_among_others(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  %d0 = or i32 %x0, 1
  %d2 = or i32 %x2, 1
  %y0 = udiv i32 100, %d0
  %y2 = udiv i32 100, %d2
  %y1 = mul i32 100, %x1
  %y3 = mul i32 100, %x3
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  store i32 %y0, ptr %pa0
  store i32 %y1, ptr %pa1
  store i32 %y2, ptr %pa2
  store i32 %y3, ptr %pa3
  ret i64 0
}

; CHECK-LABEL: @permuted(
; CHECK: load <4 x i32>
; CHECK: shufflevector
; CHECK: store <4 x i32>
define i64 @permuted(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  store i32 %x1, ptr %pa0
  store i32 %x2, ptr %pa1
  store i32 %x3, ptr %pa2
  store i32 %x0, ptr %pa3
  ret i64 0
}

; CHECK-LABEL: @lane_used_later(
; CHECK: [[V:%.*]] = mul <4 x i32>
; CHECK: extractelement <4 x i32> [[V]], i64 2
define i64 @lane_used_later(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  %y0 = mul i32 %x0, 3
  %y1 = mul i32 %x1, 3
  %y2 = mul i32 %x2, 3
  %y3 = mul i32 %x3, 3
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  store i32 %y0, ptr %pa0
  store i32 %y1, ptr %pa1
  store i32 %y2, ptr %pa2
  store i32 %y3, ptr %pa3
  %r = zext i32 %y2 to i64
  ret i64 %r
}

; CHECK-LABEL: @lane_used_early(
; CHECK: %y0 = mul i32
; CHECK: mul <4 x i32>
define i64 @lane_used_early(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  %y0 = mul i32 %x0, 3
  %r = zext i32 %y0 to i64
  %y1 = mul i32 %x1, 3
  %y2 = mul i32 %x2, 3
  %y3 = mul i32 %x3, 3
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  store i32 %y0, ptr %pa0
  store i32 %y1, ptr %pa1
  store i32 %y2, ptr %pa2
  store i32 %y3, ptr %pa3
  ret i64 %r
}

; CHECK-LABEL: @may_overlap(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @may_overlap(ptr %a, ptr %b, i64 %n) #0 {
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %y0 = mul i32 %x0, 3
  store i32 %y0, ptr %pa0
  %x1 = load i32, ptr %pb1
  %y1 = mul i32 %x1, 3
  store i32 %y1, ptr %pa1
  %x2 = load i32, ptr %pb2
  %y2 = mul i32 %x2, 3
  store i32 %y2, ptr %pa2
  %x3 = load i32, ptr %pb3
  %y3 = mul i32 %x3, 3
  store i32 %y3, ptr %pa3
  ret i64 0
}

; CHECK-LABEL: @in_place(
; CHECK: load <4 x i32>
; CHECK: store <4 x i32>
define i64 @in_place(ptr %a, ptr %b, i64 %n) #0 {
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  %x0 = load i32, ptr %pa0
  %y0 = mul i32 %x0, 3
  store i32 %y0, ptr %pa0
  %x1 = load i32, ptr %pa1
  %y1 = mul i32 %x1, 3
  store i32 %y1, ptr %pa1
  %x2 = load i32, ptr %pa2
  %y2 = mul i32 %x2, 3
  store i32 %y2, ptr %pa2
  %x3 = load i32, ptr %pa3
  %y3 = mul i32 %x3, 3
  store i32 %y3, ptr %pa3
  ret i64 0
}

; CHECK-LABEL: @call_may_not_return(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @call_may_not_return(ptr %a, ptr %b, i64 %n) #0 {
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  store i32 0, ptr %pa0
  call void @stop()
  store i32 0, ptr %pa1
  call void @stop()
  store i32 0, ptr %pa2
  call void @stop()
  store i32 0, ptr %pa3
  call void @stop()
  ret i64 0
}

; CHECK-LABEL: @reduction(
; CHECK: @llvm.vector.reduce.add.v4i32
; CHECK-NOT: add nsw
define i64 @reduction(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  %h0 = lshr i32 %x0, 3
  %y0 = xor i32 %h0, 1
  %h1 = lshr i32 %x1, 3
  %y1 = xor i32 %h1, 2
  %h2 = lshr i32 %x2, 3
  %y2 = xor i32 %h2, 3
  %h3 = lshr i32 %x3, 3
  %y3 = xor i32 %h3, 0
  %s1 = add nsw i32 %y0, %y1
  %s2 = add nsw i32 %s1, 11
  %s3 = add nsw i32 %s2, %y2
  %s = add nsw i32 %s3, %y3
  %r = zext i32 %s to i64
  ret i64 %r
}

; CHECK-LABEL: @ordered_float_sum(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @ordered_float_sum(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr float, ptr %b, i64 0
  %pb1 = getelementptr float, ptr %b, i64 1
  %pb2 = getelementptr float, ptr %b, i64 2
  %pb3 = getelementptr float, ptr %b, i64 3
  %x0 = load float, ptr %pb0
  %x1 = load float, ptr %pb1
  %x2 = load float, ptr %pb2
  %x3 = load float, ptr %pb3
  %s1 = fadd float %x0, %x1
  %s2 = fadd float %s1, %x2
  %s = fadd float %s2, %x3
  store float %s, ptr %a
  ret i64 0
}

; CHECK-LABEL: @vector_build(
; CHECK-NOT: insertelement
; CHECK: mul <4 x i32>
define i64 @vector_build(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  %y0 = mul i32 %x0, 3
  %y1 = mul i32 %x1, 3
  %y2 = mul i32 %x2, 3
  %y3 = mul i32 %x3, 3
  %v0 = insertelement <4 x i32> poison, i32 %y0, i64 0
  %v1 = insertelement <4 x i32> %v0, i32 %y1, i64 1
  %v2 = insertelement <4 x i32> %v1, i32 %y2, i64 2
  %v3 = insertelement <4 x i32> %v2, i32 %y3, i64 3
  store <4 x i32> %v3, ptr %a, align 4
  ret i64 0
}

; Entries are matched by predecessor, and two edges from one block get one value.
; CHECK-LABEL: @merge(
; CHECK: phi <4 x i32>
; CHECK-NOT: phi
; CHECK: store <4 x i32>
define i64 @merge(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  switch i64 %n, label %other [ i64 1, label %join i64 2, label %join ]
other:
  %y0 = mul i32 %x0, 3
  %y1 = mul i32 %x1, 3
  %y2 = mul i32 %x2, 3
  %y3 = mul i32 %x3, 3
  br label %join
join:
  %t0 = phi i32 [ %x0, %entry ], [ %x0, %entry ], [ %y0, %other ]
  %t2 = phi i32 [ %x2, %entry ], [ %x2, %entry ], [ %y2, %other ]
  %t1 = phi i32 [ %y1, %other ], [ %x1, %entry ], [ %x1, %entry ]
  %t3 = phi i32 [ %y3, %other ], [ %x3, %entry ], [ %x3, %entry ]
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  store i32 %t0, ptr %pa0
  store i32 %t1, ptr %pa1
  store i32 %t2, ptr %pa2
  store i32 %t3, ptr %pa3
  ret i64 0
}

; CHECK-LABEL: @rotating_cycle(
; CHECK: phi <4 x i32>
; CHECK: shufflevector
; CHECK: store <4 x i32>
define i64 @rotating_cycle(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %t0 = phi i32 [ %x0, %entry ], [ %y0, %loop ]
  %t1 = phi i32 [ %x1, %entry ], [ %y1, %loop ]
  %t2 = phi i32 [ %x2, %entry ], [ %y2, %loop ]
  %t3 = phi i32 [ %x3, %entry ], [ %y3, %loop ]
  %m0 = mul i32 %t1, 5
  %y0 = xor i32 %m0, 0
  %m1 = mul i32 %t2, 5
  %y1 = xor i32 %m1, 1
  %m2 = mul i32 %t3, 5
  %y2 = xor i32 %m2, 2
  %m3 = mul i32 %t0, 5
  %y3 = xor i32 %m3, 3
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  store i32 %y0, ptr %pa0
  store i32 %y1, ptr %pa1
  store i32 %y2, ptr %pa2
  store i32 %y3, ptr %pa3
  ret i64 0
}

; CHECK-LABEL: @cycle_without_stores(
; CHECK: phi <4 x i32>
; CHECK: extractelement
define i64 @cycle_without_stores(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0
  %x1 = load i32, ptr %pb1
  %x2 = load i32, ptr %pb2
  %x3 = load i32, ptr %pb3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %t0 = phi i32 [ %x0, %entry ], [ %y0, %loop ]
  %t1 = phi i32 [ %x1, %entry ], [ %y1, %loop ]
  %t2 = phi i32 [ %x2, %entry ], [ %y2, %loop ]
  %t3 = phi i32 [ %x3, %entry ], [ %y3, %loop ]
  %m0 = mul i32 %t1, 5
  %y0 = xor i32 %m0, 0
  %m1 = mul i32 %t2, 5
  %y1 = xor i32 %m1, 1
  %m2 = mul i32 %t3, 5
  %y2 = xor i32 %m2, 2
  %m3 = mul i32 %t0, 5
  %y3 = xor i32 %m3, 3
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i32 %y1 to i64
  ret i64 %r
}

; The last load reads the first store. One may move up, or the other down, but not both.
; CHECK-LABEL: @load_of_a_waiting_store(
; CHECK: phi <4 x i32>
define i64 @load_of_a_waiting_store(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  %q0 = getelementptr i32, ptr %pa0, i64 -3
  %q1 = getelementptr i32, ptr %pa1, i64 -3
  %q2 = getelementptr i32, ptr %pa2, i64 -3
  %q3 = getelementptr i32, ptr %pa3, i64 -3
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %t0 = phi i32 [ 0, %entry ], [ %x0, %loop ]
  %t1 = phi i32 [ 1, %entry ], [ %x1, %loop ]
  %t2 = phi i32 [ 2, %entry ], [ %x2, %loop ]
  %t3 = phi i32 [ 3, %entry ], [ %x3, %loop ]
  %m0 = mul i32 %t0, 5
  %y0 = xor i32 %m0, 3
  %m1 = mul i32 %t1, 5
  %y1 = xor i32 %m1, 3
  %m2 = mul i32 %t2, 5
  %y2 = xor i32 %m2, 3
  %m3 = mul i32 %t3, 5
  %y3 = xor i32 %m3, 3
  store i32 %y0, ptr %pa0
  %x0 = load i32, ptr %q0
  %x1 = load i32, ptr %q1
  %x2 = load i32, ptr %q2
  store i32 %y1, ptr %pa1
  store i32 %y2, ptr %pa2
  store i32 %y3, ptr %pa3
  store i32 1, ptr %q0
  %x3 = load i32, ptr %q3
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; A tag stays only if every lane had it.
; CHECK-LABEL: @type_tags(
; CHECK: load <4 x i32>, ptr %pb0, align 4, !tbaa
; CHECK: store <4 x i32> {{.*}}, align 4{{$}}
define i64 @type_tags(ptr %a, ptr %b, i64 %n) #0 {
  %pb0 = getelementptr i32, ptr %b, i64 0
  %pb1 = getelementptr i32, ptr %b, i64 1
  %pb2 = getelementptr i32, ptr %b, i64 2
  %pb3 = getelementptr i32, ptr %b, i64 3
  %x0 = load i32, ptr %pb0, !tbaa !0
  %x1 = load i32, ptr %pb1, !tbaa !0
  %x2 = load i32, ptr %pb2, !tbaa !0
  %x3 = load i32, ptr %pb3, !tbaa !0
  %pa0 = getelementptr i32, ptr %a, i64 0
  %pa1 = getelementptr i32, ptr %a, i64 1
  %pa2 = getelementptr i32, ptr %a, i64 2
  %pa3 = getelementptr i32, ptr %a, i64 3
  store i32 %x0, ptr %pa0, !tbaa !0
  store i32 %x1, ptr %pa1, !tbaa !0
  store i32 %x2, ptr %pa2, !tbaa !0
  store i32 %x3, ptr %pa3
  ret i64 0
}

; Runs each function with 1 to 80 iterations, and with %b from 12 words before %a to far after it.
; CHECK-LABEL: @main(
@functions = constant [16 x ptr] [
  ptr @common_flags, ptr @swapped_operands, ptr @alternating, ptr @division_among_others, ptr @permuted,
  ptr @lane_used_later, ptr @lane_used_early, ptr @may_overlap, ptr @in_place, ptr @reduction, ptr @vector_build,
  ptr @merge, ptr @rotating_cycle, ptr @cycle_without_stores, ptr @load_of_a_waiting_store, ptr @type_tags]
@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"

define i32 @main() noinline optnone {
entry:
  br label %round
round:
  %k = phi i64 [ 0, %entry ], [ %k.next, %report ]
  %case = udiv i64 %k, 400
  %slot = getelementptr ptr, ptr @functions, i64 %case
  %callee = load ptr, ptr %slot
  %n.less = urem i64 %k, 80
  %n = add i64 %n.less, 1
  %near = urem i64 %k, 53
  %pass = urem i64 %k, 400
  %is.far = icmp ult i64 %pass, 80
  %distance = select i1 %is.far, i64 1512, i64 %near
  %b = getelementptr i32, ptr getelementptr (i32, ptr @memory, i64 988), i64 %distance
  br label %fill
fill:
  %i = phi i64 [ 0, %round ], [ %i.next, %fill ]
  %seed = add i64 %i, %k
  %square = mul i64 %seed, %seed
  %mixed = mul i64 %square, 2654435761
  %high = lshr i64 %mixed, 11
  %word = trunc i64 %high to i32
  %cell = getelementptr i32, ptr @memory, i64 %i
  store i32 %word, ptr %cell
  %i.next = add i64 %i, 1
  %filled = icmp eq i64 %i.next, 4096
  br i1 %filled, label %run, label %fill
run:
  %result = call i64 %callee(ptr getelementptr (i32, ptr @memory, i64 1000), ptr %b, i64 %n)
  br label %sum
sum:
  %j = phi i64 [ 0, %run ], [ %j.next, %sum ]
  %hash = phi i64 [ %result, %run ], [ %hash.next, %sum ]
  %pair = getelementptr i64, ptr @memory, i64 %j
  %bits = load i64, ptr %pair
  %scaled = mul i64 %hash, 31
  %hash.next = add i64 %scaled, %bits
  %j.next = add i64 %j, 1
  %summed = icmp eq i64 %j.next, 2048
  br i1 %summed, label %report, label %sum
report:
  call i32 (ptr, ...) @printf(ptr @format, i64 %case, i64 %hash.next)
  %k.next = add i64 %k, 1
  %is.last = icmp eq i64 %k.next, 6400
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare void @stop() memory(none)

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}

attributes #0 = { "target-cpu"="x86-64-v3" }
