; passes: tailcallelim
; also: scalar
; Calls that scale, subtract, pass on and ignore their result share one return, which does more work on it.

@format = private constant [4 x i8] c"%d\0A\00"

; CHECK-LABEL: define i32 @mixed(
; CHECK-NOT: call
; CHECK: define i32 @main(
define i32 @mixed(i32 %n, i32 %x) {
entry:
  %less = lshr i32 %n, 2
  %digit = and i32 %n, 3
  %done = icmp eq i32 %n, 0
  br i1 %done, label %join, label %choose
choose:
  switch i32 %digit, label %ignores [ i32 0, label %scales
                                      i32 1, label %subtracts
                                      i32 2, label %passes ]
scales:
  %a = call i32 @mixed(i32 %less, i32 %n)
  %scaled = mul nsw i32 %a, 5
  br label %join
subtracts:
  %b = call i32 @mixed(i32 %less, i32 %x)
  %difference = sub i32 %x, %b
  br label %join
passes:
  %c = call i32 @mixed(i32 %less, i32 7)
  br label %join
ignores:
  %d = call i32 @mixed(i32 %less, i32 %x)
  br label %join
join:
  %value = phi i32 [ %x, %entry ], [ %scaled, %scales ], [ %difference, %subtracts ], [ %c, %passes ], [ %n, %ignores ]
  %bonus = xor i32 %digit, 9
  %result = add i32 %value, %bonus
  ret i32 %result
}

define i32 @main() noinline optnone {
entry:
  br label %loop
loop:
  %n = phi i32 [ 0, %entry ], [ %next, %loop ]
  %result = call i32 @mixed(i32 %n, i32 11)
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  %next = add i32 %n, 1
  %more = icmp ult i32 %next, 256
  br i1 %more, label %loop, label %out
out:
  ret i32 0
}

declare i32 @printf(ptr, ...)
