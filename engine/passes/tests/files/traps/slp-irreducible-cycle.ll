; passes: slp-vectorizer
; also: five
; A cycle with two entries has no edge that dominance marks as a back edge. Its packed phis still
; need every incoming vector filled in, including the one whose definition is emitted later.
; PRINTS: 6 8 10 12
; PRINTS-NEXT: 23 30 37 44
; PRINTS-NEXT: 686 888 1090 1292
; PRINTS-NEXT: 8 12 16 20
; PRINTS-NEXT: 29 42 55 68
; PRINTS-NEXT: 848 1212 1576 1940
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.item = private constant [4 x i8] c" %d\00"
@fmt.line = private constant [2 x i8] c"\0A\00"

@buf = global [4 x i32] zeroinitializer
@u = global [4 x i32] [i32 1, i32 2, i32 3, i32 4]

define void @tangle(ptr noalias %out, ptr %p, i1 %side, i32 %n) noinline #0 {
entry:
  %sp0 = getelementptr i32, ptr %p, i64 0
  %s0 = load i32, ptr %sp0
  %sp1 = getelementptr i32, ptr %p, i64 1
  %s1 = load i32, ptr %sp1
  %sp2 = getelementptr i32, ptr %p, i64 2
  %s2 = load i32, ptr %sp2
  %sp3 = getelementptr i32, ptr %p, i64 3
  %s3 = load i32, ptr %sp3
  br i1 %side, label %ping, label %pong
ping:
  %i = phi i32 [ 0, %entry ], [ %j1, %pong ]
  %a0 = phi i32 [ %s0, %entry ], [ %d0, %pong ]
  %a1 = phi i32 [ %s1, %entry ], [ %d1, %pong ]
  %a2 = phi i32 [ %s2, %entry ], [ %d2, %pong ]
  %a3 = phi i32 [ %s3, %entry ], [ %d3, %pong ]
  %b0 = mul i32 %a0, 3
  %b1 = mul i32 %a1, 3
  %b2 = mul i32 %a2, 3
  %b3 = mul i32 %a3, 3
  br label %pong
pong:
  %j = phi i32 [ 0, %entry ], [ %i, %ping ]
  %c0 = phi i32 [ %s0, %entry ], [ %b0, %ping ]
  %c1 = phi i32 [ %s1, %entry ], [ %b1, %ping ]
  %c2 = phi i32 [ %s2, %entry ], [ %b2, %ping ]
  %c3 = phi i32 [ %s3, %entry ], [ %b3, %ping ]
  %d0 = add i32 %c0, 5
  %d1 = add i32 %c1, 6
  %d2 = add i32 %c2, 7
  %d3 = add i32 %c3, 8
  %j1 = add i32 %j, 1
  %more = icmp ult i32 %j1, %n
  br i1 %more, label %ping, label %done
done:
  %o0 = getelementptr i32, ptr %out, i64 0
  store i32 %d0, ptr %o0
  %o1 = getelementptr i32, ptr %out, i64 1
  store i32 %d1, ptr %o1
  %o2 = getelementptr i32, ptr %out, i64 2
  store i32 %d2, ptr %o2
  %o3 = getelementptr i32, ptr %out, i64 3
  store i32 %d3, ptr %o3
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
  call void @tangle(ptr noalias @buf, ptr @u, i1 false, i32 1)
  call void @dump(ptr @buf, i64 4)
  call void @tangle(ptr noalias @buf, ptr @u, i1 false, i32 2)
  call void @dump(ptr @buf, i64 4)
  call void @tangle(ptr noalias @buf, ptr @u, i1 false, i32 5)
  call void @dump(ptr @buf, i64 4)
  call void @tangle(ptr noalias @buf, ptr @u, i1 true, i32 1)
  call void @dump(ptr @buf, i64 4)
  call void @tangle(ptr noalias @buf, ptr @u, i1 true, i32 2)
  call void @dump(ptr @buf, i64 4)
  call void @tangle(ptr noalias @buf, ptr @u, i1 true, i32 5)
  call void @dump(ptr @buf, i64 4)
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
