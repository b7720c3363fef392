; passes: loop-vectorize
; also: five
; Loops that become vectors, each beside its nearest neighbour that must not.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; An unrolled loop behind a check, a vector loop for its remainder, and the scalar loop.
; CHECK-LABEL: @may_overlap(
; CHECK: icmp uge i64
; CHECK: mul <{{[0-9]+}} x i32>
; CHECK: mul <4 x i32>
; CHECK: mul i32
define i64 @may_overlap(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %y = mul i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @reads_ahead(
; CHECK-NOT: icmp uge
; CHECK: store <{{[0-9]+}} x i32>
define i64 @reads_ahead(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %q = getelementptr i8, ptr %pa, i64 4
  %x = load i32, ptr %q
  store i32 %x, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @reads_behind(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @reads_behind(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %q = getelementptr i8, ptr %pa, i64 -4
  %x = load i32, ptr %q
  %y = add i32 %x, 1
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @four_behind(
; CHECK-NOT: <8 x
; CHECK: store <4 x i32>
define i64 @four_behind(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %q = getelementptr i8, ptr %pa, i64 -16
  %x = load i32, ptr %q
  %y = add i32 %x, 1
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; Two lanes would be legal, but each load would wait for two stores.
; CHECK-LABEL: @three_behind(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @three_behind(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %q = getelementptr i8, ptr %pa, i64 -12
  %x = load i32, ptr %q
  %y = add i32 %x, 1
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @reversed(
; CHECK: shufflevector
; CHECK: store <
define i64 @reversed(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %j = sub i64 40, %i
  %q = getelementptr i32, ptr %b, i64 %j
  %x = load i32, ptr %q
  store i32 %x, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @invariant_load(
; CHECK: load i32
; CHECK: store <
define i64 @invariant_load(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %b
  %t = trunc i64 %i to i32
  %y = add i32 %x, %t
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @pointer_induction(
; CHECK: store <
define i64 @pointer_induction(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %p = phi ptr [ %a, %entry ], [ %p.next, %loop ]
  %p.next = getelementptr i32, ptr %p, i64 1
  store i32 7, ptr %p
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %x = load i32, ptr %p.next
  %r = zext i32 %x to i64
  ret i64 %r
}

; Partial sums may overflow where the running one does not.
; CHECK-LABEL: @sum(
; CHECK: phi <{{[0-9]+}} x i32>
; CHECK-NOT: add nsw <
; CHECK: @llvm.vector.reduce.add
define i64 @sum(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %s.next, %loop ]
  %pb = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %pb
  %w = sext i8 %x to i32
  %s.next = add nsw i32 %s, %w
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i32 %s.next to i64
  ret i64 %r
}

; CHECK-LABEL: @running_sum(
; CHECK: shufflevector
define i64 @running_sum(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %s.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %s.next = add i32 %s, %x
  store i32 %s.next, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @sum_before_last(
; CHECK: reduce.add
define i64 @sum_before_last(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %s.next, %loop ]
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %s.next = add i32 %s, %x
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i32 %s to i64
  ret i64 %r
}

; CHECK-LABEL: @alternating(
; CHECK: reduce.add
define i64 @alternating(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %s.next, %loop ]
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %s.next = sub i32 %x, %s
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i32 %s.next to i64
  ret i64 %r
}

; CHECK-LABEL: @maximum(
; CHECK: @llvm.vector.reduce.smax
define i64 @maximum(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %s.next, %loop ]
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %s.next = call i32 @llvm.smax.i32(i32 %s, i32 %x)
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i32 %s.next to i64
  ret i64 %r
}

; CHECK-LABEL: @flag(
; CHECK: @llvm.vector.reduce.or
define i64 @flag(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %s.next, %loop ]
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %c = icmp ult i32 %x, 90000000
  %s.next = select i1 %c, i32 1, i32 %s
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i32 %s.next to i64
  ret i64 %r
}

; CHECK-LABEL: @float_sum(
; CHECK: call reassoc float @llvm.vector.reduce.fadd
define i64 @float_sum(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %s = phi float [ 1.0, %entry ], [ %s.next, %loop ]
  %pb = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %pb
  %w = sitofp i8 %x to float
  %s.next = fadd reassoc float %s, %w
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = fptosi float %s.next to i64
  ret i64 %r
}

; CHECK-LABEL: @ordered_float_sum(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @ordered_float_sum(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %s = phi float [ 1.0, %entry ], [ %s.next, %loop ]
  %pb = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %pb
  %w = sitofp i8 %x to float
  %s.next = fadd float %s, %w
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = fptosi float %s.next to i64
  ret i64 %r
}

; CHECK-LABEL: @previous(
; CHECK: shufflevector <[[N:[0-9]+]] x i32> %{{.*}}, <[[N]] x i32> %
; CHECK: store <
define i64 @previous(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %s = phi i32 [ 5, %entry ], [ %s.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %s.next = load i32, ptr %pb
  %d = sub i32 %s.next, %s
  store i32 %d, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i32 %s to i64
  ret i64 %r
}

; CHECK-LABEL: @last_value(
; CHECK: extractelement
define i64 @last_value(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %y = mul i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i32 %y to i64
  ret i64 %r
}

; CHECK-LABEL: @masked_store(
; CHECK: @llvm.masked.store
define i64 @masked_store(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %c = icmp sgt i32 %x, 0
  br i1 %c, label %then, label %next
then:
  %y = xor i32 %x, 9
  store i32 %y, ptr %pa
  br label %next
next:
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @masked_byte_store(
; CHECK-NOT: store <
; CHECK: icmp eq i32 %{{.*}}, -1
; CHECK: store <32 x i8>
; CHECK: llvm.cttz
define i64 @masked_byte_store(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %pa = getelementptr inbounds i8, ptr %a, i64 %i
  %pb = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %pb
  %c = icmp sgt i8 %x, 0
  br i1 %c, label %then, label %next
then:
  store i8 %x, ptr %pa
  br label %next
next:
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @masked_load(
; CHECK: @llvm.masked.load
define i64 @masked_load(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %s = phi i32 [ 5, %entry ], [ %s.next, %next ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %c = icmp sgt i32 %x, 0
  br i1 %c, label %then, label %next
then:
  %y = load i32, ptr %pa
  br label %next
next:
  %z = phi i32 [ %y, %then ], [ 1, %loop ]
  %s.next = add i32 %s, %z
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  %r = zext i32 %s.next to i64
  ret i64 %r
}

; CHECK-LABEL: @guarded_division(
; CHECK-NOT: udiv <
; CHECK: fdiv <
define i64 @guarded_division(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %c = icmp sgt i32 %x, 0
  br i1 %c, label %then, label %next
then:
  %y = udiv i32 99999999, %x
  store i32 %y, ptr %pa
  br label %next
next:
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit, !llvm.loop !0
exit:
  ret i64 0
}

; CHECK-LABEL: @both_arms_store(
; CHECK-NOT: masked
; CHECK: select <
; CHECK: store <{{[0-9]+}} x i8>
define i64 @both_arms_store(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %pa = getelementptr inbounds i8, ptr %a, i64 %i
  %pb = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %pb
  %c = icmp sgt i8 %x, 0
  br i1 %c, label %then, label %else
then:
  store i8 1, ptr %pa
  br label %next
else:
  store i8 %x, ptr %pa
  br label %next
next:
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @switch(
; CHECK: icmp eq <
; CHECK: store <
define i64 @switch(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %k = and i32 %x, 7
  switch i32 %k, label %next [ i32 1, label %odd i32 3, label %odd i32 4, label %four ]
odd:
  br label %next
four:
  br label %next
next:
  %y = phi i32 [ %x, %loop ], [ 1, %odd ], [ 4, %four ]
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @counted_early_exit(
; CHECK: store <
define i64 @counted_early_exit(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %out = icmp eq i64 %i, 50
  br i1 %out, label %exit, label %next
next:
  %x = load i32, ptr %pb
  %y = mul i32 %x, 3
  store i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %i
}

; CHECK-LABEL: @search(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @search(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %next ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %out = icmp ult i32 %x, 90000000
  br i1 %out, label %exit, label %next
next:
  store i32 %x, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %i
}

; CHECK-LABEL: @narrow_average(
; CHECK-NOT: x i32>
; CHECK: lshr <{{[0-9]+}} x i16>
define i64 @narrow_average(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i8, ptr %a, i64 %i
  %pb = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %pa
  %y = load i8, ptr %pb
  %u = zext i8 %x to i32
  %v = zext i8 %y to i32
  %w = add i32 %u, %v
  %h = lshr i32 %w, 1
  %t = trunc i32 %h to i8
  store i8 %t, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; The product needs more than 16 bits.
; CHECK-LABEL: @wide_product(
; CHECK: lshr <{{[0-9]+}} x i32>
define i64 @wide_product(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i8, ptr %a, i64 %i
  %pb = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %pb
  %u = zext i8 %x to i32
  %w = mul i32 %u, 1000
  %h = lshr i32 %w, 10
  %t = trunc i32 %h to i8
  store i8 %t, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; The shuffles that would take the pairs apart and put them together cancel.
; CHECK-LABEL: @pairs(
; CHECK: load <{{[0-9]+}} x i32>
; CHECK-NOT: shufflevector <{{[0-9]+}} x i32> %
; CHECK: store <
define i64 @pairs(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds [2 x i32], ptr %a, i64 %i
  %pb = getelementptr inbounds [2 x i32], ptr %b, i64 %i
  %qa = getelementptr i8, ptr %pa, i64 4
  %qb = getelementptr i8, ptr %pb, i64 4
  %x = load i32, ptr %pb
  %y = load i32, ptr %qb
  %u = xor i32 %x, 1
  %v = xor i32 %y, 2
  store i32 %u, ptr %pa
  store i32 %v, ptr %qa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @volatile(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @volatile(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %loop ]
  %pa = getelementptr inbounds i32, ptr %a, i64 %i
  %pb = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %pb
  %y = mul i32 %x, 3
  store volatile i32 %y, ptr %pa
  %i.next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i64 0
}

; CHECK-LABEL: @outer(
; CHECK: phi <8 x i32>
; CHECK: store <8 x i32>
define i64 @outer(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %row
row:
  %i = phi i64 [ 0, %entry ], [ %i.next, %store ]
  %pa = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  br label %mix
mix:
  %j = phi i64 [ 0, %row ], [ %j.next, %mix ]
  %s = phi i32 [ %x, %row ], [ %s.next, %mix ]
  %t = mul i32 %s, 5
  %s.next = xor i32 %t, 77
  %j.next = add i64 %j, 1
  %again = icmp ult i64 %j.next, %n
  br i1 %again, label %mix, label %store
store:
  store i32 %s.next, ptr %pa
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %row, label %exit
exit:
  ret i64 0
}

; The lanes would leave the inner loop at different times.
; CHECK-LABEL: @triangle(
; CHECK-NOT: x {{i[0-9]+|float|double}}>
define i64 @triangle(ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %row
row:
  %i = phi i64 [ 0, %entry ], [ %i.next, %store ]
  %pa = getelementptr i32, ptr %a, i64 %i
  %x = load i32, ptr %pa
  br label %mix
mix:
  %j = phi i64 [ 0, %row ], [ %j.next, %mix ]
  %s = phi i32 [ %x, %row ], [ %s.next, %mix ]
  %t = mul i32 %s, 5
  %s.next = xor i32 %t, 77
  %j.next = add i64 %j, 1
  %again = icmp ult i64 %j.next, %i
  br i1 %again, label %mix, label %store
store:
  store i32 %s.next, ptr %pa
  %i.next = add i64 %i, 1
  %more = icmp ult i64 %i.next, %n
  br i1 %more, label %row, label %exit
exit:
  ret i64 0
}

; Runs each function with 1 to 80 iterations, and with %b from 12 words before %a to far after it.
; CHECK-LABEL: @main(
@functions = constant [32 x ptr] [
  ptr @may_overlap, ptr @reads_ahead, ptr @reads_behind, ptr @four_behind, ptr @three_behind, ptr @reversed,
  ptr @invariant_load, ptr @pointer_induction, ptr @sum, ptr @running_sum, ptr @sum_before_last, ptr @alternating,
  ptr @maximum, ptr @flag, ptr @float_sum, ptr @ordered_float_sum, ptr @previous, ptr @last_value,
  ptr @masked_store, ptr @masked_byte_store, ptr @masked_load, ptr @guarded_division, ptr @both_arms_store,
  ptr @switch, ptr @counted_early_exit, ptr @search, ptr @narrow_average, ptr @wide_product, ptr @pairs,
  ptr @volatile, ptr @outer, ptr @triangle]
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
  %is.last = icmp eq i64 %k.next, 12800
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare i32 @printf(ptr, ...)

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}

attributes #0 = { "target-cpu"="x86-64-v3" }
