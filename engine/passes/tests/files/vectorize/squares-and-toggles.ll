; passes: loop-vectorize,partially-inline-libcalls
; also: default<O2>
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cases = constant [5 x ptr] [ptr @squares, ptr @cubes, ptr @toggles, ptr @flips_other_bits, ptr null]
@powers = global [200 x float] zeroinitializer
declare float @powf(float, float) nounwind willreturn memory(errnomem: write)
declare ptr @__errno_location()

; An overflow must still set `errno`.
; CHECK-LABEL: define i32 @squares(
; CHECK: store <8 x float>
; CHECK: fmul float [[BASE:%[0-9a-z]+]], [[BASE]]
; CHECK: call float @powf
define i32 @squares(i32 %a, i32 %b) #0 {
entry:
  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  %scale = sitofp i32 %a to float
  %shift = sitofp i32 %b to float
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = trunc i64 %i to i32
  %step = sitofp i32 %count to float
  %moved = fmul float %step, %shift
  %base = fmul float %moved, %scale
  %power = call float @powf(float %base, float 2.0)
  %at = getelementptr float, ptr @powers, i64 %i
  store float %power, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 200
  br i1 %done, label %exit, label %loop
exit:
  %error = load i32, ptr %errno
  %bits = load i32, ptr getelementptr (float, ptr @powers, i64 128)
  %both = add i32 %bits, %error
  ret i32 %both
}

; CHECK-LABEL: define i32 @cubes(
; CHECK-NOT: x float>
; CHECK: store float %power
define i32 @cubes(i32 %a, i32 %b) #0 {
entry:
  %errno = call ptr @__errno_location()
  store i32 0, ptr %errno
  %scale = sitofp i32 %a to float
  %shift = sitofp i32 %b to float
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %count = trunc i64 %i to i32
  %step = sitofp i32 %count to float
  %moved = fmul float %step, %shift
  %base = fmul float %moved, %scale
  %power = call float @powf(float %base, float 3.0)
  %at = getelementptr float, ptr @powers, i64 %i
  store float %power, ptr %at
  %next = add nuw nsw i64 %i, 1
  %done = icmp eq i64 %next, 200
  br i1 %done, label %exit, label %loop
exit:
  %error = load i32, ptr %errno
  %bits = load i32, ptr getelementptr (float, ptr @powers, i64 128)
  %both = add i32 %bits, %error
  ret i32 %both
}

; CHECK-LABEL: define i32 @toggles(
; CHECK: x i32>
; CHECK: ret i32
define i32 @toggles(i32 %a, i32 %b) #0 {
entry:
  %last = and i32 %b, 255
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %flag = phi i32 [ %a, %entry ], [ %flipped, %loop ]
  %total = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %term = mul i32 %flag, %i
  %sum = add i32 %total, %term
  %flipped = xor i32 %flag, 5
  %next = add nuw nsw i32 %i, 1
  %done = icmp eq i32 %i, %last
  br i1 %done, label %exit, label %loop
exit:
  %both = add i32 %sum, %flipped
  ret i32 %both
}

; CHECK-LABEL: define i32 @flips_other_bits(
; CHECK-NOT: x i32>
; CHECK: ret i32
define i32 @flips_other_bits(i32 %a, i32 %b) #0 {
entry:
  %last = and i32 %b, 255
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %flag = phi i32 [ %a, %entry ], [ %flipped, %loop ]
  %total = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %term = mul i32 %flag, %i
  %sum = add i32 %total, %term
  %flipped = xor i32 %flag, %i
  %next = add nuw nsw i32 %i, 1
  %done = icmp eq i32 %i, %last
  br i1 %done, label %exit, label %loop
exit:
  %both = add i32 %sum, %flipped
  ret i32 %both
}

attributes #0 = { "target-cpu"="x86-64-v3" }
