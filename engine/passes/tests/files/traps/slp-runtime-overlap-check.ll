; passes: loop-vectorize
; also: five
; The run-time overlap check of a vector loop is in bytes and must cover a whole vector step,
; interleaving included. The distances below sit on both sides of 4, 8, 16 and 32 elements.
; PRINTS: 1004 1009 1016 1025 1036 1049 1064 1081 1100 1121 1144 1169 1196 1225 1256 1289 1324 1361 1400 1441 1484 1529 1576 1625 1676 1729 1784 1841 1900 1961 2024 2089 2156 2225 2296 2369 2444 2521 2600 2681 2764 2849 2936 3025 3116 3209 3304 3401 3500 3601 3704 3809 3916 4025 4136 4249 4364 4481 4600 4721 4844 4969 5096 5225 4225 4356 4489 4624 4761 4900 5041 5184 5329 5476 5625 5776 5929 6084 6241 6400 6561 6724 6889 7056 7225 7396 7569 7744 7921 8100 8281 8464 8649 8836 9025 9216 9409 9604 9801 10000
; PRINTS-NEXT: 1 1004 1009 1016 1025 1036 1049 1064 1081 1100 1121 1144 1169 1196 1225 1256 1289 1324 1361 1400 1441 1484 1529 1576 1625 1676 1729 1784 1841 1900 1961 2024 2089 2156 2225 2296 2369 2444 2521 2600 2681 2764 2849 2936 3025 3116 3209 3304 3401 3500 3601 3704 3809 3916 4025 4136 4249 4364 4481 4600 4721 4844 4969 5096 5225 4356 4489 4624 4761 4900 5041 5184 5329 5476 5625 5776 5929 6084 6241 6400 6561 6724 6889 7056 7225 7396 7569 7744 7921 8100 8281 8464 8649 8836 9025 9216 9409 9604 9801 10000
; PRINTS-NEXT: 1 4 1004 2004 3004 4004 5004 6004 7004 8004 9004 10004 11004 12004 13004 14004 15004 16004 17004 18004 19004 20004 21004 22004 23004 24004 25004 26004 27004 28004 29004 30004 31004 32004 33004 34004 35004 36004 37004 38004 39004 40004 41004 42004 43004 44004 45004 46004 47004 48004 49004 50004 51004 52004 53004 54004 55004 56004 57004 58004 59004 60004 61004 62004 63004 64004 4489 4624 4761 4900 5041 5184 5329 5476 5625 5776 5929 6084 6241 6400 6561 6724 6889 7056 7225 7396 7569 7744 7921 8100 8281 8464 8649 8836 9025 9216 9409 9604 9801 10000
; PRINTS-NEXT: 1 4 9 16 1004 1009 1016 2004 2009 2016 3004 3009 3016 4004 4009 4016 5004 5009 5016 6004 6009 6016 7004 7009 7016 8004 8009 8016 9004 9009 9016 10004 10009 10016 11004 11009 11016 12004 12009 12016 13004 13009 13016 14004 14009 14016 15004 15009 15016 16004 16009 16016 17004 17009 17016 18004 18009 18016 19004 19009 19016 20004 20009 20016 21004 21009 21016 22004 4761 4900 5041 5184 5329 5476 5625 5776 5929 6084 6241 6400 6561 6724 6889 7056 7225 7396 7569 7744 7921 8100 8281 8464 8649 8836 9025 9216 9409 9604 9801 10000
; PRINTS: 1 4 9 16 25 36 49 64 81 100 121 144 169 196 225 256 289 324 361 400 441 484 529 576 625 676 729 784 841 900 961 1024 1089 1004 1009 1016 1025 1036 1049 1064 1081 1100 1121 1144 1169 1196 1225 1256 1289 1324 1361 1400 1441 1484 1529 1576 1625 1676 1729 1784 1841 1900 1961 2024 2089 2004 2009 2016 2025 2036 2049 2064 2081 2100 2121 2144 2169 2196 2225 2256 2289 2324 2361 2400 2441 2484 2529 2576 2625 2676 2729 2784 2841 2900 2961 3024 3089 9604 9801 10000
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.item = private constant [4 x i8] c" %d\00"
@fmt.line = private constant [2 x i8] c"\0A\00"

@buf = global [100 x i32] zeroinitializer

define void @carry(ptr %dst, ptr %src, i64 %n) noinline #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i1, %loop ]
  %s = getelementptr i32, ptr %src, i64 %i
  %v = load i32, ptr %s
  %w = add i32 %v, 1000
  %d = getelementptr i32, ptr %dst, i64 %i
  store i32 %w, ptr %d
  %i1 = add i64 %i, 1
  %more = icmp ult i64 %i1, %n
  br i1 %more, label %loop, label %out
out:
  ret void
}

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
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 0), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 1), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 2), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 4), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 5), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 8), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 9), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 16), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 17), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 32), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  call void @fill(ptr @buf, i64 100)
  call void @carry(ptr getelementptr (i32, ptr @buf, i64 33), ptr getelementptr (i32, ptr @buf, i64 1), i64 64)
  call void @dump(ptr @buf, i64 100)
  ret i32 0
}

declare i32 @printf(ptr, ...)

attributes #0 = { "target-cpu"="x86-64-v3" }
