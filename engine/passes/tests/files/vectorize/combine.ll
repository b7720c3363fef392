; passes: vector-combine<early>,vector-combine,align-globals
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

; CHECK: @large = {{.*}} align 64
; CHECK: @small = {{.*}} align 4
; CHECK: @preemptible = {{.*}} align 4
; CHECK: @packed = {{.*}} align 4
@large = dso_local global [256 x i32] zeroinitializer, align 4
@small = dso_local global [16 x i32] zeroinitializer, align 4
@preemptible = global [256 x i32] zeroinitializer, align 4
@packed = dso_local global [256 x i32] zeroinitializer, section "table", align 4

; CHECK-LABEL: @two_sources(
; CHECK-NEXT: shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 5, i32 2, i32 7>
; CHECK-NEXT: ret
define <4 x i32> @two_sources(<4 x i32> %a, <4 x i32> %b) #0 {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = shufflevector <4 x i32> %x, <4 x i32> %y, <4 x i32> <i32 3, i32 6, i32 1, i32 4>
  ret <4 x i32> %r
}

; CHECK-LABEL: @three_sources(
; CHECK-COUNT-2: shufflevector
define <4 x i32> @three_sources(<4 x i32> %a, <4 x i32> %b, <4 x i32> %c) #0 {
  %x = shufflevector <4 x i32> %a, <4 x i32> %b, <4 x i32> <i32 0, i32 4, i32 1, i32 5>
  %r = shufflevector <4 x i32> %x, <4 x i32> %c, <4 x i32> <i32 0, i32 1, i32 4, i32 5>
  ret <4 x i32> %r
}

; CHECK-LABEL: @same_lane(
; CHECK-NEXT: add nsw <4 x i32> %a, %b
define i32 @same_lane(<4 x i32> %a, <4 x i32> %b) #0 {
  %x = extractelement <4 x i32> %a, i64 2
  %y = extractelement <4 x i32> %b, i64 2
  %r = add nsw i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: @other_lanes_may_trap(
; CHECK: udiv i32
define i32 @other_lanes_may_trap(<4 x i32> %a, <4 x i32> %b) #0 {
  %x = extractelement <4 x i32> %a, i64 2
  %y = extractelement <4 x i32> %b, i64 2
  %r = udiv i32 %x, %y
  ret i32 %r
}

; CHECK-LABEL: @splats(
; CHECK-NEXT: mul i32 %a, %b
define <8 x i32> @splats(i32 %a, i32 %b) #0 {
  %a0 = insertelement <8 x i32> poison, i32 %a, i64 0
  %x = shufflevector <8 x i32> %a0, <8 x i32> poison, <8 x i32> zeroinitializer
  %b0 = insertelement <8 x i32> poison, i32 %b, i64 0
  %y = shufflevector <8 x i32> %b0, <8 x i32> poison, <8 x i32> zeroinitializer
  %r = mul <8 x i32> %x, %y
  ret <8 x i32> %r
}

; CHECK-LABEL: @reversed_alike(
; CHECK-NEXT: sub <4 x i32> %a, %b
define <4 x i32> @reversed_alike(<4 x i32> %a, <4 x i32> %b) #0 {
  %x = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %y = shufflevector <4 x i32> %b, <4 x i32> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = sub <4 x i32> %x, %y
  ret <4 x i32> %r
}

; CHECK-LABEL: @lane_of_load(
; CHECK: load i32, {{.*}} align 4
; CHECK-NEXT: store
define i32 @lane_of_load(ptr %p) #0 {
  %v = load <4 x i32>, ptr %p, align 16
  store <4 x i32> zeroinitializer, ptr %p
  %r = extractelement <4 x i32> %v, i64 3
  ret i32 %r
}

; CHECK-LABEL: @lane_of_volatile_load(
; CHECK: load volatile <4 x i32>
define i32 @lane_of_volatile_load(ptr %p) #0 {
  %v = load volatile <4 x i32>, ptr %p, align 16
  %r = extractelement <4 x i32> %v, i64 3
  ret i32 %r
}

; CHECK-LABEL: @pairs(
; CHECK: store float %x
; CHECK: store float %y
; CHECK: store <2 x float>
define void @pairs(ptr %p, float %x, float %y) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %place = getelementptr [3 x float], ptr %p, i64 %i
  %half = insertelement <2 x float> poison, float %x, i64 0
  %pair = insertelement <2 x float> %half, float %y, i64 1
  store <2 x float> %pair, ptr %place, align 4
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 3
  br i1 %done, label %exit, label %loop
exit:
  %last.half = insertelement <2 x float> poison, float %y, i64 0
  %last = insertelement <2 x float> %last.half, float %x, i64 1
  store <2 x float> %last, ptr %p, align 4
  ret void
}

attributes #0 = { "target-cpu"="x86-64-v3" }
