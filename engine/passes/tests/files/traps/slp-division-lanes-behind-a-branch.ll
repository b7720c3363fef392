; passes: slp-vectorizer
; also: five
; Divisions from different blocks may not be packed at the earlier block. The last two lanes run
; only on request, and without it their operands are a zero divisor and an overflowing quotient.
; PRINTS: 10 3 -7 -536870912
; PRINTS-NEXT: 10 3 -35 -2147483648
; PRINTS-NEXT: 10 3 -35 -2147483648
; PRINTS-NEXT: 10 3 -35 -2147483648
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.item = private constant [4 x i8] c" %d\00"
@fmt.line = private constant [2 x i8] c"\0A\00"

@buf = global [4 x i32] zeroinitializer
@x = global [4 x i32] [i32 90, i32 7, i32 -35, i32 -2147483648]
@safe = global [4 x i32] [i32 9, i32 2, i32 5, i32 4]
@zero = global [4 x i32] [i32 9, i32 2, i32 0, i32 4]
@minus = global [4 x i32] [i32 9, i32 2, i32 5, i32 -1]

define void @quotients(ptr noalias %out, ptr %a, ptr %b, i1 %all) noinline #0 {
entry:
  %ap0 = getelementptr i32, ptr %a, i64 0
  %a0 = load i32, ptr %ap0
  %ap1 = getelementptr i32, ptr %a, i64 1
  %a1 = load i32, ptr %ap1
  %ap2 = getelementptr i32, ptr %a, i64 2
  %a2 = load i32, ptr %ap2
  %ap3 = getelementptr i32, ptr %a, i64 3
  %a3 = load i32, ptr %ap3
  %bp0 = getelementptr i32, ptr %b, i64 0
  %b0 = load i32, ptr %bp0
  %bp1 = getelementptr i32, ptr %b, i64 1
  %b1 = load i32, ptr %bp1
  %bp2 = getelementptr i32, ptr %b, i64 2
  %b2 = load i32, ptr %bp2
  %bp3 = getelementptr i32, ptr %b, i64 3
  %b3 = load i32, ptr %bp3
  %q0 = sdiv i32 %a0, %b0
  %q1 = sdiv i32 %a1, %b1
  br i1 %all, label %rest, label %join
rest:
  %q2 = sdiv i32 %a2, %b2
  %q3 = sdiv i32 %a3, %b3
  br label %join
join:
  %r0 = phi i32 [ %q0, %entry ], [ %q0, %rest ]
  %r1 = phi i32 [ %q1, %entry ], [ %q1, %rest ]
  %r2 = phi i32 [ %a2, %entry ], [ %q2, %rest ]
  %r3 = phi i32 [ %a3, %entry ], [ %q3, %rest ]
  %o0 = getelementptr i32, ptr %out, i64 0
  store i32 %r0, ptr %o0
  %o1 = getelementptr i32, ptr %out, i64 1
  store i32 %r1, ptr %o1
  %o2 = getelementptr i32, ptr %out, i64 2
  store i32 %r2, ptr %o2
  %o3 = getelementptr i32, ptr %out, i64 3
  store i32 %r3, ptr %o3
  ret void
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
  call void @quotients(ptr noalias @buf, ptr @x, ptr @safe, i1 true)
  call void @dump(ptr @buf, i64 4)
  call void @quotients(ptr noalias @buf, ptr @x, ptr @safe, i1 false)
  call void @dump(ptr @buf, i64 4)
  call void @quotients(ptr noalias @buf, ptr @x, ptr @zero, i1 false)
  call void @dump(ptr @buf, i64 4)
  call void @quotients(ptr noalias @buf, ptr @x, ptr @minus, i1 false)
  call void @dump(ptr @buf, i64 4)
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
