; passes: default<O2>
; Accesses beside the one that every iteration makes.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.Pair = type { i32, i32 }
%struct.Date = type { i16, i8, i8 }

@grid = internal global [20 x [20 x i32]] zeroinitializer, align 16
@memory = internal global [512 x i32] zeroinitializer, align 16
@cases = constant [2 x ptr] [ptr @run, ptr null], align 16

; The store to `re` may change the factors, so they are loaded again. Once the arrays are apart, one wide load serves.
; CHECK-LABEL: define void @products(
; CHECK-COUNT-2: load <16 x i32>
; CHECK-NOT: load <
; CHECK: store <16 x i32>
define void @products(ptr %out, ptr %a, ptr %b, i64 %n) #0 {
entry:
  br label %for.cond
for.cond:
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %for.body ]
  %cmp = icmp slt i64 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %arrayidx = getelementptr inbounds %struct.Pair, ptr %a, i64 %i.0
  %0 = load i32, ptr %arrayidx, align 4
  %arrayidx1 = getelementptr inbounds %struct.Pair, ptr %b, i64 %i.0
  %1 = load i32, ptr %arrayidx1, align 4
  %mul = mul i32 %0, %1
  %im = getelementptr inbounds nuw %struct.Pair, ptr %arrayidx, i32 0, i32 1
  %2 = load i32, ptr %im, align 4
  %im5 = getelementptr inbounds nuw %struct.Pair, ptr %arrayidx1, i32 0, i32 1
  %3 = load i32, ptr %im5, align 4
  %mul6 = mul i32 %2, %3
  %sub = sub i32 %mul, %mul6
  %arrayidx7 = getelementptr inbounds %struct.Pair, ptr %out, i64 %i.0
  store i32 %sub, ptr %arrayidx7, align 4
  %4 = load i32, ptr %arrayidx, align 4
  %5 = load i32, ptr %im5, align 4
  %mul13 = mul i32 %4, %5
  %6 = load i32, ptr %im, align 4
  %7 = load i32, ptr %arrayidx1, align 4
  %mul18 = mul i32 %6, %7
  %add = add i32 %mul13, %mul18
  %im20 = getelementptr inbounds nuw %struct.Pair, ptr %arrayidx7, i32 0, i32 1
  store i32 %add, ptr %im20, align 4
  %inc = add nsw i64 %i.0, 1
  br label %for.cond
for.end:
  ret void
}

; The year lies between the start of its date and the month, which is always read.
; CHECK-LABEL: define i32 @earlier_field(
; CHECK: load <{{[0-9]+}} x i16>
define i32 @earlier_field(ptr %d, i64 %n) #0 {
entry:
  br label %for.cond
for.cond:
  %c.0 = phi i32 [ 0, %entry ], [ %add, %lor.end ]
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %lor.end ]
  %cmp = icmp slt i64 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %arrayidx = getelementptr inbounds %struct.Date, ptr %d, i64 %i.0
  %month = getelementptr inbounds nuw %struct.Date, ptr %arrayidx, i32 0, i32 1
  %0 = load i8, ptr %month, align 2
  %conv = zext i8 %0 to i32
  %cmp1 = icmp sgt i32 %conv, 9
  br i1 %cmp1, label %lor.end, label %lor.rhs
lor.rhs:
  %1 = load i16, ptr %arrayidx, align 2
  %conv4 = zext i16 %1 to i32
  %rem = srem i32 %conv4, 4
  %cmp5 = icmp eq i32 %rem, 0
  br label %lor.end
lor.end:
  %2 = phi i1 [ true, %for.body ], [ %cmp5, %lor.rhs ]
  %lor.ext = zext i1 %2 to i32
  %add = add nsw i32 %c.0, %lor.ext
  %inc = add nsw i64 %i.0, 1
  br label %for.cond
for.end:
  ret i32 %c.0
}

; Nothing says that there is memory before the first month.
; CHECK-LABEL: define i32 @earlier_bytes(
; CHECK-NOT: load <
define i32 @earlier_bytes(ptr %months, i64 %n) #0 {
entry:
  br label %for.cond
for.cond:
  %c.0 = phi i32 [ 0, %entry ], [ %add, %lor.end ]
  %i.0 = phi i64 [ 0, %entry ], [ %inc, %lor.end ]
  %cmp = icmp slt i64 %i.0, %n
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %mul = mul nsw i64 4, %i.0
  %arrayidx = getelementptr inbounds i8, ptr %months, i64 %mul
  %0 = load i8, ptr %arrayidx, align 1
  %conv = zext i8 %0 to i32
  %cmp1 = icmp sgt i32 %conv, 9
  br i1 %cmp1, label %lor.end, label %lor.rhs
lor.rhs:
  %sub = sub nsw i64 %mul, 2
  %arrayidx4 = getelementptr inbounds i8, ptr %months, i64 %sub
  %1 = load i8, ptr %arrayidx4, align 1
  %conv5 = zext i8 %1 to i32
  %rem = srem i32 %conv5, 4
  %cmp6 = icmp eq i32 %rem, 0
  br label %lor.end
lor.end:
  %2 = phi i1 [ true, %for.body ], [ %cmp6, %lor.rhs ]
  %lor.ext = zext i1 %2 to i32
  %add = add nsw i32 %c.0, %lor.ext
  %inc = add nsw i64 %i.0, 1
  br label %for.cond
for.end:
  ret i32 %c.0
}

; The short loops are unrolled, which peeling or unswitching them first would prevent.
; CHECK-LABEL: define i32 @around(
; CHECK-NOT: phi {{.*}} [ -1,
define i32 @around(i32 %n) #0 {
entry:
  br label %for.cond
for.cond:
  %total.0 = phi i32 [ 0, %entry ], [ %total.1, %for.inc35 ]
  %i.0 = phi i32 [ 0, %entry ], [ %inc36, %for.inc35 ]
  %cmp = icmp slt i32 %i.0, %n
  br i1 %cmp, label %for.cond1, label %for.end37
for.cond1:
  %total.1 = phi i32 [ %total.2, %for.inc32 ], [ %total.0, %for.cond ]
  %j.0 = phi i32 [ %inc33, %for.inc32 ], [ 0, %for.cond ]
  %cmp2 = icmp slt i32 %j.0, %n
  br i1 %cmp2, label %for.cond5, label %for.inc35
for.cond5:
  %total.2 = phi i32 [ %total.3, %for.inc29 ], [ %total.1, %for.cond1 ]
  %p.0 = phi i32 [ %inc30, %for.inc29 ], [ -1, %for.cond1 ]
  %cmp6 = icmp sle i32 %p.0, 1
  br i1 %cmp6, label %for.cond9, label %for.inc32
for.cond9:
  %total.3 = phi i32 [ %total.4, %for.inc ], [ %total.2, %for.cond5 ]
  %q.0 = phi i32 [ %inc, %for.inc ], [ -1, %for.cond5 ]
  %cmp10 = icmp sle i32 %q.0, 1
  br i1 %cmp10, label %for.body12, label %for.inc29
for.body12:
  %tobool = icmp ne i32 %p.0, 0
  %tobool13 = icmp ne i32 %q.0, 0
  %or.cond = or i1 %tobool, %tobool13
  br i1 %or.cond, label %land.lhs.true, label %for.inc
land.lhs.true:
  %add = add nsw i32 %i.0, %p.0
  %cmp14 = icmp sge i32 %add, 0
  %cmp17 = icmp slt i32 %add, %n
  %or.cond23 = and i1 %cmp14, %cmp17
  br i1 %or.cond23, label %land.lhs.true18, label %for.inc
land.lhs.true18:
  %add19 = add nsw i32 %j.0, %q.0
  %cmp20 = icmp sge i32 %add19, 0
  %cmp23 = icmp slt i32 %add19, %n
  %or.cond24 = and i1 %cmp20, %cmp23
  br i1 %or.cond24, label %if.then, label %for.inc
if.then:
  %idxprom = sext i32 %add to i64
  %arrayidx = getelementptr inbounds [20 x [20 x i32]], ptr @grid, i64 0, i64 %idxprom
  %idxprom26 = sext i32 %add19 to i64
  %arrayidx27 = getelementptr inbounds [20 x i32], ptr %arrayidx, i64 0, i64 %idxprom26
  %0 = load i32, ptr %arrayidx27, align 4
  %add28 = add nsw i32 %total.3, %0
  br label %for.inc
for.inc:
  %total.4 = phi i32 [ %add28, %if.then ], [ %total.3, %land.lhs.true ], [ %total.3, %land.lhs.true18 ], [ %total.3, %for.body12 ]
  %inc = add nsw i32 %q.0, 1
  br label %for.cond9
for.inc29:
  %inc30 = add nsw i32 %p.0, 1
  br label %for.cond5
for.inc32:
  %inc33 = add nsw i32 %j.0, 1
  br label %for.cond1
for.inc35:
  %inc36 = add nsw i32 %i.0, 1
  br label %for.cond
for.end37:
  ret i32 %total.0
}

; CHECK-LABEL: define i32 @run(
define i32 @run(i32 %x, i32 %y) #0 {
entry:
  br label %for.cond
for.cond:
  %i.0 = phi i32 [ 0, %entry ], [ %inc, %for.body ]
  %cmp = icmp ult i32 %i.0, 512
  br i1 %cmp, label %for.body, label %for.end
for.body:
  %add = add i32 %i.0, %x
  %xor = xor i32 %i.0, %y
  %mul = mul i32 %add, %xor
  %mul1 = mul i32 %mul, -1640531535
  %shr = lshr i32 %mul1, 3
  %idxprom = zext i32 %i.0 to i64
  %arrayidx = getelementptr inbounds nuw [512 x i32], ptr @memory, i64 0, i64 %idxprom
  store i32 %shr, ptr %arrayidx, align 4
  %inc = add i32 %i.0, 1
  br label %for.cond
for.end:
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 @grid, ptr align 16 @memory, i64 1600, i1 false)
  br label %for.cond3
for.cond3:
  %i2.0 = phi i32 [ 0, %for.end ], [ %inc19, %for.inc18 ]
  %cmp4 = icmp slt i32 %i2.0, 20
  br i1 %cmp4, label %for.cond7, label %for.end20
for.cond7:
  %j.0 = phi i32 [ %inc16, %for.body10 ], [ 0, %for.cond3 ]
  %cmp8 = icmp slt i32 %j.0, 20
  br i1 %cmp8, label %for.body10, label %for.inc18
for.body10:
  %idxprom11 = sext i32 %i2.0 to i64
  %arrayidx12 = getelementptr inbounds [20 x [20 x i32]], ptr @grid, i64 0, i64 %idxprom11
  %idxprom13 = sext i32 %j.0 to i64
  %arrayidx14 = getelementptr inbounds [20 x i32], ptr %arrayidx12, i64 0, i64 %idxprom13
  %0 = load i32, ptr %arrayidx14, align 4
  %and = and i32 %0, 255
  store i32 %and, ptr %arrayidx14, align 4
  %inc16 = add nsw i32 %j.0, 1
  br label %for.cond7
for.inc18:
  %inc19 = add nsw i32 %i2.0, 1
  br label %for.cond3
for.end20:
  %and21 = and i32 %y, 31
  %idx.ext = sext i32 %and21 to i64
  %add.ptr = getelementptr inbounds %struct.Pair, ptr @memory, i64 %idx.ext
  %and22 = and i32 %x, 63
  %conv = sext i32 %and22 to i64
  call void @products(ptr %add.ptr, ptr getelementptr inbounds (%struct.Pair, ptr @memory, i64 4), ptr getelementptr inbounds (%struct.Pair, ptr @memory, i64 128), i64 %conv)
  %and23 = and i32 %x, 127
  %conv24 = sext i32 %and23 to i64
  %call = call i32 @earlier_field(ptr @memory, i64 %conv24)
  %mul25 = mul nsw i32 %call, 1000
  %and26 = and i32 %y, 127
  %conv27 = sext i32 %and26 to i64
  %call28 = call i32 @earlier_bytes(ptr getelementptr inbounds (i8, ptr @memory, i64 2), i64 %conv27)
  %add29 = add nsw i32 %mul25, %call28
  %rem = urem i32 %x, 21
  %call30 = call i32 @around(i32 %rem)
  %add31 = add nsw i32 %add29, %call30
  br label %for.cond33
for.cond33:
  %h.0 = phi i32 [ %add31, %for.end20 ], [ %add41, %for.body37 ]
  %i32.0 = phi i32 [ 0, %for.end20 ], [ %inc43, %for.body37 ]
  %cmp34 = icmp slt i32 %i32.0, 512
  br i1 %cmp34, label %for.body37, label %for.end44
for.body37:
  %mul38 = mul i32 %h.0, 3
  %idxprom39 = sext i32 %i32.0 to i64
  %arrayidx40 = getelementptr inbounds [512 x i32], ptr @memory, i64 0, i64 %idxprom39
  %1 = load i32, ptr %arrayidx40, align 4
  %add41 = add i32 %mul38, %1
  %inc43 = add nsw i32 %i32.0, 1
  br label %for.cond33
for.end44:
  ret i32 %h.0
}

declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg)

attributes #0 = { noinline nounwind "target-cpu"="x86-64-v3" }
