; passes: slp-vectorizer
; also: five
; A packed value that is also used outside the pack is extracted from the right vector and the right lane.
; The lanes rotate on the back edge, and the result uses a phi, which is one trip behind the stored values.
; PRINTS: spin(_, _, 1) = 300
; PRINTS-NEXT: 2 22 303 4004
; PRINTS-NEXT: spin(_, _, 2) = 4004
; PRINTS-NEXT: 23 305 4007 6
; PRINTS-NEXT: spin(_, _, 3) = 6
; PRINTS-NEXT: 306 4009 9 27
; PRINTS-NEXT: spin(_, _, 5) = 310
; PRINTS-NEXT: 12 32 313 4014
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.item = private constant [4 x i8] c" %d\00"
@fmt.line = private constant [2 x i8] c"\0A\00"
@fmt.spin = private constant [21 x i8] c"spin(_, _, %d) = %d\0A\00"

@buf = global [4 x i32] zeroinitializer
@u = global [4 x i32] [i32 1, i32 20, i32 300, i32 4000]

define i32 @spin(ptr noalias %out, ptr %p, i32 %n) noinline #0 {
entry:
  %sp0 = getelementptr i32, ptr %p, i64 0
  %s0 = load i32, ptr %sp0
  %sp1 = getelementptr i32, ptr %p, i64 1
  %s1 = load i32, ptr %sp1
  %sp2 = getelementptr i32, ptr %p, i64 2
  %s2 = load i32, ptr %sp2
  %sp3 = getelementptr i32, ptr %p, i64 3
  %s3 = load i32, ptr %sp3
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i1, %loop ]
  %a0 = phi i32 [ %s0, %entry ], [ %b1, %loop ]
  %a1 = phi i32 [ %s1, %entry ], [ %b2, %loop ]
  %a2 = phi i32 [ %s2, %entry ], [ %b3, %loop ]
  %a3 = phi i32 [ %s3, %entry ], [ %b0, %loop ]
  %b0 = add i32 %a0, 1
  %b1 = add i32 %a1, 2
  %b2 = add i32 %a2, 3
  %b3 = add i32 %a3, 4
  %i1 = add i32 %i, 1
  %more = icmp ult i32 %i1, %n
  br i1 %more, label %loop, label %done
done:
  %o0 = getelementptr i32, ptr %out, i64 0
  store i32 %b0, ptr %o0
  %o1 = getelementptr i32, ptr %out, i64 1
  store i32 %b1, ptr %o1
  %o2 = getelementptr i32, ptr %out, i64 2
  store i32 %b2, ptr %o2
  %o3 = getelementptr i32, ptr %out, i64 3
  store i32 %b3, ptr %o3
  ret i32 %a2
}

define void @dump(ptr %p, i64 %n) noinline optnone {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %q = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %q
  call i32 (ptr, ...) @printf(ptr @fmt.item, i32 %v)
  %i1 = add i64 %i, 1
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %out
out:
  call i32 (ptr, ...) @printf(ptr @fmt.line)
  ret void
}

define i32 @main() noinline optnone {
  %r1 = call i32 @spin(ptr noalias @buf, ptr @u, i32 1)
  call i32 (ptr, ...) @printf(ptr @fmt.spin, i32 1, i32 %r1)
  call void @dump(ptr @buf, i64 4)
  %r2 = call i32 @spin(ptr noalias @buf, ptr @u, i32 2)
  call i32 (ptr, ...) @printf(ptr @fmt.spin, i32 2, i32 %r2)
  call void @dump(ptr @buf, i64 4)
  %r3 = call i32 @spin(ptr noalias @buf, ptr @u, i32 3)
  call i32 (ptr, ...) @printf(ptr @fmt.spin, i32 3, i32 %r3)
  call void @dump(ptr @buf, i64 4)
  %r4 = call i32 @spin(ptr noalias @buf, ptr @u, i32 5)
  call i32 (ptr, ...) @printf(ptr @fmt.spin, i32 5, i32 %r4)
  call void @dump(ptr @buf, i64 4)
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
