; passes: loop-vectorize
; also: default<O2>
; Orders of accesses, assumptions, narrow lanes, tables and remainders.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.anon = type { ptr, i64 }
@digits = constant [16 x i8] c"0123456789abcdef"
@prices = constant [5 x i32] [i32 70000, i32 1, i32 25, i32 0, i32 9]
@view = global %struct.anon zeroinitializer
@memory = global [4096 x i32] zeroinitializer, align 8
@format = constant [8 x i8] c"%d %lx\0A\00"
@functions = constant [17 x ptr] [
  ptr @reads_ahead_later, ptr @four_behind, ptr @stride_is_mostly_one, ptr @bound_is_reloaded,
  ptr @pointer_is_reloaded, ptr @counts_in_memory, ptr @counts_in_two_globals, ptr @total_is_overwritten,
  ptr @hex_digits, ptr @fees, ptr @saturates, ptr @averages_three,
  ptr @counts_spaces, ptr @peak, ptr @unrolled_by_three, ptr @gaps_and_side_exit,
  ptr @later_field
]

; The second statement's load goes first.
; CHECK-LABEL: define i64 @reads_ahead_later(
; CHECK: store <8 x i32>
define i64 @reads_ahead_later(ptr %a, ptr %unused, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx
  %mul = mul i32 %2, 3
  store i32 %mul, ptr %arrayidx
  %add = add nuw nsw i64 %1, 1
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %add
  %3 = load i32, ptr %arrayidx2
  %add3 = add nuw nsw i64 %1, 600
  %arrayidx4 = getelementptr inbounds i32, ptr %a, i64 %add3
  %4 = load i32, ptr %arrayidx4
  %add5 = add i32 %4, %3
  store i32 %add5, ptr %arrayidx4
  %cmp = icmp slt i64 %add, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; One vector iteration hands its store to the next.
; CHECK-LABEL: define i64 @four_behind(
; CHECK: phi <4 x i32>
define i64 @four_behind(ptr %a, ptr %unused, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %1
  %2 = load i32, ptr %arrayidx
  %mul = mul i32 %2, 3
  %add = add nuw nsw i64 %1, 600
  %arrayidx1 = getelementptr inbounds i32, ptr %a, i64 %add
  %3 = load i32, ptr %arrayidx1
  %add2 = add i32 %mul, %3
  %add3 = add nuw nsw i64 %1, 4
  %arrayidx4 = getelementptr inbounds i32, ptr %a, i64 %add3
  store i32 %add2, ptr %arrayidx4
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; Other strides take the scalar loop.
; CHECK-LABEL: define i64 @stride_is_mostly_one(
; CHECK: store <8 x i32>
define i64 @stride_is_mostly_one(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %rem = srem i64 %n, 5
  %cmp = icmp eq i64 %rem, 0
  br i1 %cmp, label %cond.end, label %cond.false
cond.false:
  %rem1 = srem i64 %n, 7
  %0 = icmp ne i64 %rem1, 0
  %1 = zext i1 %0 to i64
  br label %cond.end
cond.end:
  %conv = phi i64 [ -2, %entry ], [ %1, %cond.false ]
  %2 = icmp sgt i64 %n, 0
  br i1 %2, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %3 = phi i64 [ 0, %cond.end ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %mul = mul nsw i64 %3, %conv
  %arrayidx6 = getelementptr inbounds i32, ptr %a, i64 %mul
  %5 = load i32, ptr %arrayidx6
  %add = add i32 %5, %4
  store i32 %add, ptr %arrayidx6
  %inc = add nuw nsw i64 %3, 1
  %cmp4 = icmp slt i64 %inc, %n
  br i1 %cmp4, label %for.body, label %for.cond.cleanup
}

; The loop may overwrite its own bound.
; CHECK-LABEL: define i64 @bound_is_reloaded(
; CHECK: store <32 x i8>
define i64 @bound_is_reloaded(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = load i8, ptr %b
  %1 = lshr i8 %0, 1
  %2 = zext i8 %1 to i32
  %arrayidx1 = getelementptr inbounds i8, ptr %b, i64 1
  %3 = load i8, ptr %arrayidx1
  %4 = lshr i8 %3, 2
  %5 = zext i8 %4 to i32
  %6 = add nsw i32 %2, %5
  %7 = icmp ne i32 %6, 0
  br i1 %7, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %8 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx6 = getelementptr inbounds i8, ptr %a, i64 %8
  %9 = load i8, ptr %arrayidx6
  %conv9 = add i8 %9, 3
  store i8 %conv9, ptr %arrayidx6
  %inc = add nuw nsw i64 %8, 1
  %10 = load i8, ptr %b
  %11 = lshr i8 %10, 1
  %shr = zext i8 %11 to i32
  %12 = load i8, ptr %arrayidx1
  %13 = lshr i8 %12, 2
  %shr3 = zext i8 %13 to i32
  %add = add nsw i32 %shr, %shr3
  %conv4 = zext nneg i32 %add to i64
  %cmp = icmp slt i64 %inc, %conv4
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; Bytes may alias the fields that say where they are.
; CHECK-LABEL: define i64 @pointer_is_reloaded(
; CHECK: store <32 x i8>
define i64 @pointer_is_reloaded(ptr %a, ptr %b, i64 %n) #0 {
entry:
  store ptr %a, ptr @view, align 4
  store i64 %n, ptr getelementptr inbounds nuw (i8, ptr @view, i64 8), align 4
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %1
  %2 = load i8, ptr %arrayidx
  %3 = load ptr, ptr @view, align 4
  %arrayidx1 = getelementptr inbounds i8, ptr %3, i64 %1
  %4 = load i8, ptr %arrayidx1
  %5 = xor i8 %4, %2
  store i8 %5, ptr %arrayidx1
  %inc = add nuw nsw i64 %1, 1
  %6 = load i64, ptr getelementptr inbounds nuw (i8, ptr @view, i64 8), align 4
  %cmp = icmp slt i64 %inc, %6
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The store may hit what is read, and may never run.
; CHECK-LABEL: define i64 @counts_in_memory(
; CHECK-NOT: store <
define i64 @counts_in_memory(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %1
  %2 = load i32, ptr %arrayidx
  %cmp1 = icmp ugt i32 %2, -294967296
  br i1 %cmp1, label %if.then, label %if.end
if.then:
  %3 = load i32, ptr %a
  %add = add i32 %3, 1
  store i32 %add, ptr %a
  br label %if.end
if.end:
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The total is stored once, if any iteration would have.
; CHECK-LABEL: define i64 @counts_in_two_globals(
; CHECK: phi i1
; CHECK: select i1 {{.*}}, ptr %a, ptr
define i64 @counts_in_two_globals(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = load i32, ptr %a
  %1 = icmp sgt i64 %n, 0
  br i1 %1, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %2 = phi i32 [ %0, %entry ], [ %6, %if.end ]
  %conv7 = zext i32 %2 to i64
  ret i64 %conv7
for.body:
  %3 = phi i32 [ %0, %entry ], [ %6, %if.end ]
  %4 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %arrayidx2 = getelementptr inbounds i32, ptr %b, i64 %4
  %5 = load i32, ptr %arrayidx2
  %cmp3 = icmp ugt i32 %5, -294967296
  br i1 %cmp3, label %if.then, label %if.end
if.then:
  %shr = lshr i32 %5, 9
  %add = add i32 %3, %shr
  store i32 %add, ptr %a
  br label %if.end
if.end:
  %6 = phi i32 [ %3, %for.body ], [ %add, %if.then ]
  %inc = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The last store to the array may land on the total.
; CHECK-LABEL: define i64 @total_is_overwritten(
; CHECK: store <8 x i32>
define i64 @total_is_overwritten(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i32 [ 0, %entry ], [ %conv1, %for.body ]
  %2 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %3 = trunc i64 %2 to i32
  %conv1 = add i32 %1, %3
  store i32 %conv1, ptr %b
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %2
  store i32 %3, ptr %arrayidx
  %inc = add nuw nsw i64 %2, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The table fits a register.
; CHECK-LABEL: define i64 @hex_digits(
; CHECK: extractelement <16 x i8> <i8 48
define i64 @hex_digits(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %1
  %2 = load i8, ptr %arrayidx
  %3 = lshr i8 %2, 4
  %idxprom = zext i8 %3 to i64
  %arrayidx1 = getelementptr inbounds [16 x i8], ptr @digits, i64 0, i64 %idxprom
  %4 = load i8, ptr %arrayidx1
  %arrayidx2 = getelementptr inbounds i8, ptr %a, i64 %1
  store i8 %4, ptr %arrayidx2
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; So does this one, though the index is not masked.
; CHECK-LABEL: define i64 @fees(
; CHECK: extractelement <8 x i32> <i32 70000
define i64 @fees(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %conv = zext i32 %1 to i64
  ret i64 %conv
for.body:
  %2 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i32, ptr %b, i64 %3
  %4 = load i32, ptr %arrayidx
  %rem = urem i32 %4, 5
  %idxprom = zext i32 %rem to i64
  %arrayidx1 = getelementptr inbounds nuw [5 x i32], ptr @prices, i64 0, i64 %idxprom
  %5 = load i32, ptr %arrayidx1
  %add = add i32 %2, %5
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The clamps become part of the sum.
; CHECK-LABEL: define i64 @saturates(
; CHECK: @llvm.sadd.sat.v16i16
define i64 @saturates(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i16, ptr %a, i64 %1
  %2 = load i16, ptr %arrayidx
  %conv = sext i16 %2 to i32
  %arrayidx1 = getelementptr inbounds i16, ptr %b, i64 %1
  %3 = load i16, ptr %arrayidx1
  %conv2 = sext i16 %3 to i32
  %add = add nsw i32 %conv, %conv2
  %4 = call i32 @llvm.smin.i32(i32 %add, i32 32767)
  %5 = call i32 @llvm.smax.i32(i32 %4, i32 -32768)
  %conv11 = trunc i32 %5 to i16
  store i16 %conv11, ptr %arrayidx
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The sum fits 16 bits. The last vector steps back, unless it would read what was stored.
; CHECK-LABEL: define i64 @averages_three(
; CHECK: udiv <{{[0-9]+}} x i16>
; CHECK: @llvm.umin.i64
define i64 @averages_three(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %1
  %2 = load i8, ptr %arrayidx
  %conv = zext i8 %2 to i32
  %add = add nuw nsw i64 %1, 1
  %arrayidx1 = getelementptr inbounds i8, ptr %b, i64 %add
  %3 = load i8, ptr %arrayidx1
  %conv2 = zext i8 %3 to i32
  %add3 = add nsw i32 %conv, %conv2
  %add4 = add nuw nsw i64 %1, 2
  %arrayidx5 = getelementptr inbounds i8, ptr %b, i64 %add4
  %4 = load i8, ptr %arrayidx5
  %conv6 = zext i8 %4 to i32
  %add7 = add nsw i32 %add3, %conv6
  %div = udiv i32 %add7, 3
  %conv8 = trunc i32 %div to i8
  %arrayidx9 = getelementptr inbounds i8, ptr %a, i64 %1
  store i8 %conv8, ptr %arrayidx9
  %cmp = icmp slt i64 %add, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The bits of the mask are counted.
; CHECK-LABEL: define i64 @counts_spaces(
; CHECK: @llvm.ctpop
define i64 @counts_spaces(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  ret i64 %1
for.body:
  %2 = phi i64 [ 0, %entry ], [ %add, %for.body ]
  %3 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %3
  %4 = load i8, ptr %arrayidx
  %cmp1 = icmp ult i8 %4, 32
  %conv3 = zext i1 %cmp1 to i64
  %add = add nsw i64 %2, %conv3
  %inc = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; The phi never holds a NaN, so a comparison will do.
; CHECK-LABEL: define i64 @peak(
; CHECK: fcmp ogt <
define i64 @peak(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi float [ 0.000000e+00, %entry ], [ %9, %for.body ]
  %cmp5 = fcmp olt float %1, 1.000000e+09
  %2 = fptosi float %1 to i64
  %conv7 = select i1 %cmp5, i64 %2, i64 -1
  ret i64 %conv7
for.body:
  %3 = phi float [ 0.000000e+00, %entry ], [ %9, %for.body ]
  %4 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %arrayidx = getelementptr inbounds i16, ptr %b, i64 %4
  %5 = load i16, ptr %arrayidx
  %conv1 = sitofp i16 %5 to float
  %arrayidx2 = getelementptr inbounds i16, ptr %a, i64 %4
  %6 = load i16, ptr %arrayidx2
  %7 = and i16 %6, 3
  %conv4 = uitofp i16 %7 to float
  %div = fdiv float %conv1, %conv4
  %8 = call float @llvm.fabs.f32(float %div)
  %9 = call float @llvm.maxnum.f32(float %3, float %8)
  %inc = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; Two wide loads, and no shuffle.
; CHECK-LABEL: define i64 @unrolled_by_three(
; CHECK-NOT: shufflevector
; CHECK: mul <
define i64 @unrolled_by_three(ptr %a, ptr %unused, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  ret i64 0
for.body:
  %1 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %mul = mul nsw i64 %1, 3
  %add = add nsw i64 %mul, 1
  %arrayidx = getelementptr inbounds i32, ptr %a, i64 %add
  %2 = load i32, ptr %arrayidx
  %arrayidx2 = getelementptr inbounds i32, ptr %a, i64 %mul
  %3 = load i32, ptr %arrayidx2
  %mul3 = mul i32 %3, %2
  store i32 %mul3, ptr %arrayidx2
  %add5 = add nsw i64 %mul, 2
  %arrayidx6 = getelementptr inbounds i32, ptr %a, i64 %add5
  %4 = load i32, ptr %arrayidx6
  %mul10 = mul i32 %2, %4
  store i32 %mul10, ptr %arrayidx
  %add12 = add nsw i64 %mul, 3
  %arrayidx13 = getelementptr inbounds i32, ptr %a, i64 %add12
  %5 = load i32, ptr %arrayidx13
  %mul17 = mul i32 %4, %5
  store i32 %mul17, ptr %arrayidx6
  %inc = add nuw nsw i64 %1, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; A wide load with gaps stays short of the exit.
; CHECK-LABEL: define i64 @gaps_and_side_exit(
; CHECK: shufflevector
define i64 @gaps_and_side_exit(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = load i32, ptr %a
  %and = and i32 %0, 127
  %conv = zext i32 %and to i64
  %1 = icmp sgt i64 %n, 0
  br i1 %1, label %for.body, label %cleanup
for.body:
  %2 = phi i1 [ true, %entry ], [ %cmp, %if.end ]
  %3 = phi i32 [ 0, %entry ], [ %xor, %if.end ]
  %4 = phi i64 [ 0, %entry ], [ %inc, %if.end ]
  %cmp2 = icmp sge i64 %4, %conv
  br i1 %cmp2, label %if.then, label %if.end
if.then:
  %add = add i32 %3, 1
  %conv4 = zext i32 %add to i64
  br label %cleanup
if.end:
  %mul = shl nsw i64 %4, 1
  %arrayidx5 = getelementptr inbounds i32, ptr %b, i64 %mul
  %5 = load i32, ptr %arrayidx5
  %shr = lshr i32 %5, 3
  %xor = xor i32 %3, %shr
  %inc = add nuw nsw i64 %4, 1
  %cmp = icmp slt i64 %inc, %n
  br i1 %cmp, label %for.body, label %cleanup
cleanup:
  %6 = phi i1 [ false, %if.end ], [ %2, %if.then ], [ %1, %entry ]
  %7 = phi i32 [ %xor, %if.end ], [ %3, %if.then ], [ 0, %entry ]
  %8 = phi i64 [ undef, %if.end ], [ %conv4, %if.then ], [ undef, %entry ]
  %conv6 = zext i32 %7 to i64
  %9 = select i1 %6, i64 %8, i64 %conv6
  ret i64 %9
}

; Conditional fields come from the load that starts at the sure one.
; CHECK-LABEL: define i64 @later_field(
; CHECK-NOT: insertelement <{{[0-9]+}} x i8>
; CHECK: @llvm.ctpop
define i64 @later_field(ptr %a, ptr %b, i64 %n) #0 {
entry:
  %0 = icmp sgt i64 %n, 0
  br i1 %0, label %for.body, label %for.cond.cleanup
for.cond.cleanup:
  %1 = phi i64 [ 0, %entry ], [ %9, %if.end ]
  ret i64 %1
for.body:
  %2 = phi i64 [ 0, %entry ], [ %9, %if.end ]
  %3 = phi i64 [ 0, %entry ], [ %inc12, %if.end ]
  %mul = shl nsw i64 %3, 2
  %arrayidx = getelementptr inbounds i8, ptr %b, i64 %mul
  %4 = load i8, ptr %arrayidx
  %cmp1 = icmp ugt i8 %4, 99
  br i1 %cmp1, label %land.lhs.true, label %if.end
land.lhs.true:
  %add = or disjoint i64 %mul, 3
  %arrayidx4 = getelementptr inbounds i8, ptr %b, i64 %add
  %5 = load i8, ptr %arrayidx4
  %add7 = or disjoint i64 %mul, 1
  %arrayidx8 = getelementptr inbounds i8, ptr %b, i64 %add7
  %6 = load i8, ptr %arrayidx8
  %cmp10 = icmp ult i8 %5, %6
  %7 = zext i1 %cmp10 to i64
  %8 = add nsw i64 %2, %7
  br label %if.end
if.end:
  %9 = phi i64 [ %2, %for.body ], [ %8, %land.lhs.true ]
  %inc12 = add nuw nsw i64 %3, 1
  %cmp = icmp slt i64 %inc12, %n
  br i1 %cmp, label %for.body, label %for.cond.cleanup
}

; CHECK-LABEL: define i32 @main(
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
  %is.last = icmp eq i64 %k.next, 6800
  br i1 %is.last, label %done, label %round
done:
  ret i32 0
}

declare float @llvm.fabs.f32(float)
declare float @llvm.maxnum.f32(float, float)
declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.smax.i32(i32, i32)
declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
