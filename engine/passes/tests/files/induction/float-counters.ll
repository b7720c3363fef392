; passes: indvars
declare void @use(float, i64)

; CHECK-LABEL: @rising(
; CHECK-NOT: phi float
define void @rising() {
entry:
  br label %loop
loop:
  %x = phi float [ -3.0, %entry ], [ %next, %loop ]
  %i = fptosi float %x to i64
  call void @use(float %x, i64 %i)
  %next = fadd float %x, 2.0
  %more = fcmp ole float %next, 9.0
  br i1 %more, label %loop, label %done
done:
  call void @use(float %next, i64 0)
  ret void
}

; CHECK-LABEL: @falling(
; CHECK-NOT: phi float
define void @falling() {
entry:
  br label %loop
loop:
  %x = phi float [ 20.0, %entry ], [ %next, %loop ]
  %i = fptosi float %x to i64
  call void @use(float %x, i64 %i)
  %next = fadd float %x, -1.0
  %more = fcmp ugt float %next, 9.0
  br i1 %more, label %loop, label %done
done:
  call void @use(float %next, i64 0)
  ret void
}

; CHECK-LABEL: @in_halves(
; CHECK: phi float
define void @in_halves() {
entry:
  br label %loop
loop:
  %x = phi float [ 0.0, %entry ], [ %next, %loop ]
  %i = fptosi float %x to i64
  call void @use(float %x, i64 %i)
  %next = fadd float %x, 0.5
  %more = fcmp olt float %next, 9.0
  br i1 %more, label %loop, label %done
done:
  call void @use(float %next, i64 0)
  ret void
}

; CHECK-LABEL: @from_negative_zero(
; CHECK: phi float
define void @from_negative_zero() {
entry:
  br label %loop
loop:
  %x = phi float [ -0.0, %entry ], [ %next, %loop ]
  %i = fptosi float %x to i64
  call void @use(float %x, i64 %i)
  %next = fadd float %x, 1.0
  %more = fcmp olt float %next, 9.0
  br i1 %more, label %loop, label %done
done:
  call void @use(float %next, i64 0)
  ret void
}

; CHECK-LABEL: @away_from_the_end(
; CHECK: phi float
define void @away_from_the_end() {
entry:
  br label %loop
loop:
  %x = phi float [ 20.0, %entry ], [ %next, %loop ]
  %i = fptosi float %x to i64
  call void @use(float %x, i64 %i)
  %next = fadd float %x, 1.0
  %more = fcmp ogt float %next, 9.0
  br i1 %more, label %loop, label %done
done:
  call void @use(float %next, i64 0)
  ret void
}
