; passes: loop-vectorize,slp-vectorizer
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @a_sum_for_each_lane(
; CHECK-NOT: <2 x float>
; CHECK: fadd <4 x float>
; CHECK-NOT: <2 x float>
; CHECK: ret void
define void @a_sum_for_each_lane(ptr noalias %out, ptr %a, ptr %b, i64 %n) "target-cpu"="x86-64-v3" "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s0 = phi float [ 0.0, %entry ], [ %t0, %loop ]
  %s1 = phi float [ 0.0, %entry ], [ %t1, %loop ]
  %s2 = phi float [ 0.0, %entry ], [ %t2, %loop ]
  %s3 = phi float [ 0.0, %entry ], [ %t3, %loop ]
  %p0 = getelementptr inbounds [4 x float], ptr %a, i64 %i, i64 0
  %q0 = getelementptr inbounds [4 x float], ptr %b, i64 %i, i64 0
  %x0 = load float, ptr %p0
  %y0 = load float, ptr %q0
  %d0 = fsub float %x0, %y0
  %m0 = fmul float %d0, %d0
  %t0 = fadd float %s0, %m0
  %p1 = getelementptr inbounds [4 x float], ptr %a, i64 %i, i64 1
  %q1 = getelementptr inbounds [4 x float], ptr %b, i64 %i, i64 1
  %x1 = load float, ptr %p1
  %y1 = load float, ptr %q1
  %d1 = fsub float %x1, %y1
  %m1 = fmul float %d1, %d1
  %t1 = fadd float %s1, %m1
  %p2 = getelementptr inbounds [4 x float], ptr %a, i64 %i, i64 2
  %q2 = getelementptr inbounds [4 x float], ptr %b, i64 %i, i64 2
  %x2 = load float, ptr %p2
  %y2 = load float, ptr %q2
  %d2 = fsub float %x2, %y2
  %m2 = fmul float %d2, %d2
  %t2 = fadd float %s2, %m2
  %p3 = getelementptr inbounds [4 x float], ptr %a, i64 %i, i64 3
  %q3 = getelementptr inbounds [4 x float], ptr %b, i64 %i, i64 3
  %x3 = load float, ptr %p3
  %y3 = load float, ptr %q3
  %d3 = fsub float %x3, %y3
  %m3 = fmul float %d3, %d3
  %t3 = fadd float %s3, %m3
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %o0 = getelementptr inbounds float, ptr %out, i64 0
  store float %t0, ptr %o0
  %o1 = getelementptr inbounds float, ptr %out, i64 1
  store float %t1, ptr %o1
  %o2 = getelementptr inbounds float, ptr %out, i64 2
  store float %t2, ptr %o2
  %o3 = getelementptr inbounds float, ptr %out, i64 3
  store float %t3, ptr %o3
  ret void
}

; CHECK-LABEL: @one_or_the_other(
; CHECK-NOT: phi <2 x double>
; CHECK: ret double
define double @one_or_the_other(ptr %a, ptr %flags, i64 %n) "target-cpu"="x86-64-v3" "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %s = phi double [ 0.0, %entry ], [ %s.next, %loop ]
  %t = phi double [ 0.0, %entry ], [ %t.next, %loop ]
  %p = getelementptr inbounds [3 x double], ptr %a, i64 %i
  %q = getelementptr inbounds [24 x i8], ptr %flags, i64 %i
  %x = load double, ptr %p
  %flag = load i8, ptr %q
  %c = trunc i8 %flag to i1
  %s.more = fadd double %s, %x
  %t.more = fadd double %t, %x
  %s.next = select i1 %c, double %s, double %s.more
  %t.next = select i1 %c, double %t.more, double %t
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  %r = fdiv double %s.next, %t.next
  ret double %r
}
