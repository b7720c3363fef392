; passes: slp-vectorizer
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; The stores alone do not pay for packing the phis, but are packed once those are.
; CHECK-LABEL: @stored_after_loop(
; CHECK: store <2 x float>
define void @stored_after_loop(ptr %to, float %dx, float %dy, i8 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %x = phi float [ 1.0, %entry ], [ %x.next, %loop ]
  %y = phi float [ 2.0, %entry ], [ %y.next, %loop ]
  %x.half = fmul float %x, 0.5
  %y.half = fmul float %y, 0.5
  %x.next = fadd float %x.half, %dx
  %y.next = fadd float %y.half, %dy
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %to.y = getelementptr i8, ptr %to, i64 4
  store float %x.next, ptr %to
  store float %y.next, ptr %to.y
  ret void
}

; Both pairs add the same two results, which are cheaper to gather than to compute in a vector.
; CHECK-LABEL: @shared_terms(
; CHECK-COUNT-2: store <2 x float>
define void @shared_terms(ptr %p, ptr %q, float %a, float %b, float %c, float %d, float %e, float %f) #0 {
  %ab = fmul float %a, %b
  %cd = fmul float %c, %d
  %ef = fmul float %e, %f
  %ad = fmul float %a, %d
  %x = fsub float %ab, %cd
  %y = fsub float %ef, %ad
  %p.y.at = getelementptr i8, ptr %p, i64 4
  %p.x = load float, ptr %p
  %p.y = load float, ptr %p.y.at
  %p.x.new = fadd float %p.x, %x
  %p.y.new = fadd float %p.y, %y
  store float %p.x.new, ptr %p
  store float %p.y.new, ptr %p.y.at
  %q.y.at = getelementptr i8, ptr %q, i64 4
  %q.x = load float, ptr %q
  %q.y = load float, ptr %q.y.at
  %q.x.new = fadd float %q.x, %x
  %q.y.new = fadd float %q.y, %y
  store float %q.x.new, ptr %q
  store float %q.y.new, ptr %q.y.at
  ret void
}

; CHECK-LABEL: @repeated_lanes(
; CHECK: shufflevector <2 x float> {{.*}} <i32 0, i32 1, i32 0, i32 1>
define void @repeated_lanes(ptr %p, float %x, float %y) #0 {
  %at.0 = getelementptr float, ptr %p, i64 0
  %old.0 = load float, ptr %at.0
  %new.0 = fmul float %old.0, %x
  store float %new.0, ptr %at.0
  %at.1 = getelementptr float, ptr %p, i64 1
  %old.1 = load float, ptr %at.1
  %new.1 = fmul float %old.1, %y
  store float %new.1, ptr %at.1
  %at.2 = getelementptr float, ptr %p, i64 2
  %old.2 = load float, ptr %at.2
  %new.2 = fmul float %old.2, %x
  store float %new.2, ptr %at.2
  %at.3 = getelementptr float, ptr %p, i64 3
  %old.3 = load float, ptr %at.3
  %new.3 = fmul float %old.3, %y
  store float %new.3, ptr %at.3
  ret void
}

attributes #0 = { "target-cpu"="x86-64-v3" }
