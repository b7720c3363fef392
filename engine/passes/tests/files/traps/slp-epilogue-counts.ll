; passes: loop-vectorize
; also: five
; The vector loop and its remainder together run exactly n iterations, for n from 0 to one past the vector
; width and around each multiple of it. The start value of the reduction is counted once.
; PRINTS: scale(_, 0, 100000) = 100000
; PRINTS-NEXT: 1 4
; PRINTS-NEXT: scale(_, 1, 100000) = 100001
; PRINTS-NEXT: -1 4 9
; PRINTS: -1 -4 -9 -16 -25 -36 -49 -64 -81 -100 -121 -144 -169 -196 -225 -256 -289 -324 -361 -400 -441 -484 -529 -576 -625 -676 -729 -784 -841 -900 -961 -1024 -1089 -1156 -1225 -1296 -1369 -1444 -1521 -1600 -1681 -1764 -1849 -1936 -2025 -2116 -2209 -2304 -2401 -2500 -2601 -2704 -2809 -2916 -3025 -3136 -3249 -3364 -3481 -3600 -3721 -3844 -3969 -4096 -4225 4356 4489
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.item = private constant [4 x i8] c" %d\00"
@fmt.line = private constant [2 x i8] c"\0A\00"
@fmt.scale = private constant [23 x i8] c"scale(_, %d, %d) = %d\0A\00"

@buf = global [72 x i32] zeroinitializer

define i32 @scale(ptr %p, i64 %n, i32 %init) noinline #0 {
entry:
  %none = icmp eq i64 %n, 0
  br i1 %none, label %out, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %s = phi i32 [ %init, %entry ], [ %s1, %loop ]
  %q = getelementptr i32, ptr %p, i64 %i
  %x = load i32, ptr %q
  %s1 = add i32 %s, %x
  %y = sub i32 0, %x
  store i32 %y, ptr %q
  %i1 = add i64 %i, 1
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %out
out:
  %r = phi i32 [ %init, %entry ], [ %s1, %loop ]
  ret i32 %r
}

declare i32 @llvm.vector.reduce.add.v8i32(<8 x i32>)

define void @fill(ptr %p, i64 %n) noinline optnone {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %i1 = add i64 %i, 1
  %t = trunc i64 %i1 to i32
  %v = mul i32 %t, %t
  %q = getelementptr i32, ptr %p, i64 %i
  store i32 %v, ptr %q
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %out
out:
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
  call void @fill(ptr @buf, i64 72)
  %r1 = call i32 @scale(ptr @buf, i64 0, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 0, i32 100000, i32 %r1)
  call void @dump(ptr @buf, i64 2)
  call void @fill(ptr @buf, i64 72)
  %r2 = call i32 @scale(ptr @buf, i64 1, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 1, i32 100000, i32 %r2)
  call void @dump(ptr @buf, i64 3)
  call void @fill(ptr @buf, i64 72)
  %r3 = call i32 @scale(ptr @buf, i64 2, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 2, i32 100000, i32 %r3)
  call void @dump(ptr @buf, i64 4)
  call void @fill(ptr @buf, i64 72)
  %r4 = call i32 @scale(ptr @buf, i64 3, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 3, i32 100000, i32 %r4)
  call void @dump(ptr @buf, i64 5)
  call void @fill(ptr @buf, i64 72)
  %r5 = call i32 @scale(ptr @buf, i64 4, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 4, i32 100000, i32 %r5)
  call void @dump(ptr @buf, i64 6)
  call void @fill(ptr @buf, i64 72)
  %r6 = call i32 @scale(ptr @buf, i64 5, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 5, i32 100000, i32 %r6)
  call void @dump(ptr @buf, i64 7)
  call void @fill(ptr @buf, i64 72)
  %r7 = call i32 @scale(ptr @buf, i64 6, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 6, i32 100000, i32 %r7)
  call void @dump(ptr @buf, i64 8)
  call void @fill(ptr @buf, i64 72)
  %r8 = call i32 @scale(ptr @buf, i64 7, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 7, i32 100000, i32 %r8)
  call void @dump(ptr @buf, i64 9)
  call void @fill(ptr @buf, i64 72)
  %r9 = call i32 @scale(ptr @buf, i64 8, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 8, i32 100000, i32 %r9)
  call void @dump(ptr @buf, i64 10)
  call void @fill(ptr @buf, i64 72)
  %r10 = call i32 @scale(ptr @buf, i64 9, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 9, i32 100000, i32 %r10)
  call void @dump(ptr @buf, i64 11)
  call void @fill(ptr @buf, i64 72)
  %r11 = call i32 @scale(ptr @buf, i64 15, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 15, i32 100000, i32 %r11)
  call void @dump(ptr @buf, i64 17)
  call void @fill(ptr @buf, i64 72)
  %r12 = call i32 @scale(ptr @buf, i64 16, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 16, i32 100000, i32 %r12)
  call void @dump(ptr @buf, i64 18)
  call void @fill(ptr @buf, i64 72)
  %r13 = call i32 @scale(ptr @buf, i64 17, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 17, i32 100000, i32 %r13)
  call void @dump(ptr @buf, i64 19)
  call void @fill(ptr @buf, i64 72)
  %r14 = call i32 @scale(ptr @buf, i64 31, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 31, i32 100000, i32 %r14)
  call void @dump(ptr @buf, i64 33)
  call void @fill(ptr @buf, i64 72)
  %r15 = call i32 @scale(ptr @buf, i64 32, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 32, i32 100000, i32 %r15)
  call void @dump(ptr @buf, i64 34)
  call void @fill(ptr @buf, i64 72)
  %r16 = call i32 @scale(ptr @buf, i64 33, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 33, i32 100000, i32 %r16)
  call void @dump(ptr @buf, i64 35)
  call void @fill(ptr @buf, i64 72)
  %r17 = call i32 @scale(ptr @buf, i64 36, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 36, i32 100000, i32 %r17)
  call void @dump(ptr @buf, i64 38)
  call void @fill(ptr @buf, i64 72)
  %r18 = call i32 @scale(ptr @buf, i64 40, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 40, i32 100000, i32 %r18)
  call void @dump(ptr @buf, i64 42)
  call void @fill(ptr @buf, i64 72)
  %r19 = call i32 @scale(ptr @buf, i64 41, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 41, i32 100000, i32 %r19)
  call void @dump(ptr @buf, i64 43)
  call void @fill(ptr @buf, i64 72)
  %r20 = call i32 @scale(ptr @buf, i64 64, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 64, i32 100000, i32 %r20)
  call void @dump(ptr @buf, i64 66)
  call void @fill(ptr @buf, i64 72)
  %r21 = call i32 @scale(ptr @buf, i64 65, i32 100000)
  call i32 (ptr, ...) @printf(ptr @fmt.scale, i32 65, i32 100000, i32 %r21)
  call void @dump(ptr @buf, i64 67)
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
