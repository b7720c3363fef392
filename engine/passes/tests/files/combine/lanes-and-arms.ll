; passes: instcombine

declare <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32>, i32)

; CHECK-LABEL: @unneeded_lane(
; CHECK-NEXT: insertelement
; CHECK-NEXT: bitcast
; CHECK: ret
define <4 x i32> @unneeded_lane(i64 %low, i64 %high) {
  %one = insertelement <2 x i64> poison, i64 %low, i32 0
  %both = insertelement <2 x i64> %one, i64 %high, i32 1
  %words = bitcast <2 x i64> %both to <4 x i32>
  %spread = shufflevector <4 x i32> %words, <4 x i32> poison, <4 x i32> <i32 0, i32 0, i32 1, i32 1>
  ret <4 x i32> %spread
}

; The lane that is not looked at still divides.
; CHECK-LABEL: @divisor_lane_stays(
; CHECK: insertelement
define i32 @divisor_lane_stays(<2 x i32> %x, <2 x i32> %y) {
  %divisor = insertelement <2 x i32> %y, i32 1, i32 1
  %quotient = udiv <2 x i32> %x, %divisor
  %first = extractelement <2 x i32> %quotient, i32 0
  ret i32 %first
}

; CHECK-LABEL: @blended_constants(
; CHECK-NEXT: add <2 x i32> %x, <i32 5, i32 0>
; CHECK-NEXT: ret
define <2 x i32> @blended_constants(<2 x i32> %x) {
  %more = add <2 x i32> %x, <i32 5, i32 6>
  %mixed = shufflevector <2 x i32> %more, <2 x i32> %x, <2 x i32> <i32 0, i32 3>
  ret <2 x i32> %mixed
}

; CHECK-LABEL: @masks(
; CHECK: select <4 x i1> %c
; CHECK-NOT: and
; CHECK: ret
define <2 x i64> @masks(<4 x i1> %c, <2 x i64> %x, <2 x i64> %y) {
  %ones = sext <4 x i1> %c to <4 x i32>
  %mask = bitcast <4 x i32> %ones to <2 x i64>
  %rest = xor <2 x i64> %mask, <i64 -1, i64 poison>
  %taken = and <2 x i64> %mask, %x
  %left = and <2 x i64> %y, %rest
  %blend = or <2 x i64> %taken, %left
  ret <2 x i64> %blend
}

; CHECK-LABEL: @target_shifts(
; CHECK-NEXT: ashr <4 x i32> %x, splat (i32 3)
; CHECK-NEXT: @llvm.x86.sse2.psrai.d
define <4 x i32> @target_shifts(<4 x i32> %x) {
  %near = call <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32> %x, i32 3)
  %far = call <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32> %near, i32 32)
  ret <4 x i32> %far
}

; CHECK-LABEL: @known_factor(
; CHECK-NOT: fmul
; CHECK-LABEL: @either_zero(
; CHECK: fadd
define float @known_factor(float %x, float %y, float %other) {
  %is_one = fcmp oeq float %x, 1.0
  %product = fmul float %x, %y
  %chosen = select i1 %is_one, float %product, float %other
  ret float %chosen
}

define float @either_zero(float %x, float %y, float %other) {
  %is_zero = fcmp oeq float %x, -0.0
  %sum = fadd float %x, %y
  %chosen = select i1 %is_zero, float %sum, float %other
  ret float %chosen
}

; CHECK-LABEL: @chosen_divisor(
; CHECK-NEXT: freeze i1 %c
; CHECK-NEXT: select
; CHECK-NEXT: udiv
; CHECK-NEXT: ret
define i32 @chosen_divisor(i1 %c, i32 %x, i32 %a, i32 %b) {
  %by_a = udiv i32 %x, %a
  %by_b = udiv i32 %x, %b
  %chosen = select i1 %c, i32 %by_a, i32 %by_b
  ret i32 %chosen
}

; CHECK-LABEL: @equal_or(
; CHECK-NEXT: select i1 %k, i32 %p, i32 %q
define i32 @equal_or(i1 %k, i32 %p, i32 %q) {
  %same = icmp eq i32 %p, %q
  %either = or i1 %k, %same
  %chosen = select i1 %either, i32 %p, i32 %q
  ret i32 %chosen
}

declare i8 @llvm.scmp.i8.i64(i64, i64)

; The test moves up to the three-way compare, and must not be moved back before it has folded.
; CHECK-LABEL: @merged_ordering(
; CHECK-NOT: scmp
; CHECK: ret i1
define i1 @merged_ordering(i64 %x, i1 %c, i8 %other) {
entry:
  %order = call i8 @llvm.scmp.i8.i64(i64 %x, i64 0)
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %merged = phi i8 [ %other, %side ], [ %order, %entry ]
  %at_most = icmp sle i8 %merged, 0
  ret i1 %at_most
}

; CHECK-LABEL: @ordering_on_two_edges(
; CHECK-NOT: scmp
; CHECK: ret i1
define i1 @ordering_on_two_edges(i64 %x, i64 %y, i32 %kind) {
entry:
  %order = call i8 @llvm.scmp.i8.i64(i64 %x, i64 %y)
  switch i32 %kind, label %unordered [ i32 3, label %join
                                       i32 7, label %join ]
unordered:
  br label %join
join:
  %merged = phi i8 [ 1, %unordered ], [ %order, %entry ], [ %order, %entry ]
  %same = icmp eq i8 %merged, 0
  ret i1 %same
}
