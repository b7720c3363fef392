; passes: simplifycfg,loop-rotate,instcombine,loop-vectorize
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @both_counted(
; CHECK-NOT: x ptr>
; CHECK: load <8 x i32>
; CHECK-NOT: x ptr>
define i32 @both_counted(ptr %a, ptr %e, ptr %b, ptr %f) #0 {
entry:
  br label %for.cond
for.cond:
  %b.addr.0 = phi ptr [ %b, %entry ], [ %incdec.ptr3, %for.body ]
  %a.addr.0 = phi ptr [ %a, %entry ], [ %incdec.ptr, %for.body ]
  %s.0 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %cmp = icmp ne ptr %a.addr.0, %e
  %conv = zext i1 %cmp to i32
  %cmp1 = icmp ne ptr %b.addr.0, %f
  %conv2 = zext i1 %cmp1 to i32
  %and = and i32 %conv, %conv2
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %for.body, label %for.end
for.body:
  %0 = load i32, ptr %a.addr.0, align 4
  %1 = load i32, ptr %b.addr.0, align 4
  %mul = mul nsw i32 %0, %1
  %add = add nsw i32 %s.0, %mul
  %incdec.ptr = getelementptr inbounds nuw i32, ptr %a.addr.0, i32 1
  %incdec.ptr3 = getelementptr inbounds nuw i32, ptr %b.addr.0, i32 1
  br label %for.cond
for.end:
  ret i32 %s.0
}

; CHECK-LABEL: @one_reads(
; CHECK-NOT: load <
define i32 @one_reads(ptr %a, ptr %e, ptr %b) #0 {
entry:
  br label %for.cond
for.cond:
  %a.addr.0 = phi ptr [ %a, %entry ], [ %incdec.ptr, %for.body ]
  %b.addr.0 = phi ptr [ %b, %entry ], [ %incdec.ptr3, %for.body ]
  %s.0 = phi i32 [ 0, %entry ], [ %add, %for.body ]
  %cmp = icmp ne ptr %a.addr.0, %e
  %conv = zext i1 %cmp to i32
  %0 = load i32, ptr %b.addr.0, align 4
  %cmp1 = icmp ne i32 %0, 0
  %conv2 = zext i1 %cmp1 to i32
  %and = and i32 %conv, %conv2
  %tobool = icmp ne i32 %and, 0
  br i1 %tobool, label %for.body, label %for.end
for.body:
  %1 = load i32, ptr %a.addr.0, align 4
  %mul = mul nsw i32 %1, %0
  %add = add nsw i32 %s.0, %mul
  %incdec.ptr = getelementptr inbounds nuw i32, ptr %a.addr.0, i32 1
  %incdec.ptr3 = getelementptr inbounds nuw i32, ptr %b.addr.0, i32 1
  br label %for.cond
for.end:
  ret i32 %s.0
}

attributes #0 = { noinline nounwind "target-cpu"="x86-64-v3" }
