; passes: jump-threading,simplifycfg
; also: five
; unchecked: @single @together @one_site @one_meeting
; A block holding a noduplicate or convergent call may not be copied onto a path.
; Each callee reports whether its return address changed, which reveals a second call site.
; PRINTS: one_site(0, 0) = 1
; PRINTS-NEXT: one_site(1, 0) = 0
; PRINTS-NEXT: one_site(0, 5) = 10
; PRINTS-NEXT: one_site(1, 5) = 0
; PRINTS-NEXT: one_meeting(0, 0) = 1
; PRINTS-NEXT: one_meeting(1, 0) = 0
; PRINTS-NEXT: one_meeting(0, 5) = 10
; PRINTS-NEXT: one_meeting(1, 5) = 0
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.one_site = private constant [23 x i8] c"one_site(%d, %d) = %d\0A\00"
@fmt.one_meeting = private constant [26 x i8] c"one_meeting(%d, %d) = %d\0A\00"

@sink = global i32 0
@single.last = global ptr null

define i32 @single(i32 %a, i32 %b, i32 %c, i32 %d) noinline optnone noduplicate {
  %from = call ptr @llvm.returnaddress(i32 0)
  %last = load ptr, ptr @single.last
  store ptr %from, ptr @single.last
  %changed = icmp ne ptr %from, %last
  %r = zext i1 %changed to i32
  ret i32 %r
}

@together.last = global ptr null

define i32 @together(i32 %a, i32 %b, i32 %c, i32 %d) noinline optnone convergent {
  %from = call ptr @llvm.returnaddress(i32 0)
  %last = load ptr, ptr @together.last
  store ptr %from, ptr @together.last
  %changed = icmp ne ptr %from, %last
  %r = zext i1 %changed to i32
  ret i32 %r
}

define i32 @one_site(i1 %c, i32 %x) noinline {
entry:
  br i1 %c, label %one_site.left, label %one_site.join
one_site.left:
  store volatile i32 1, ptr @sink
  br label %one_site.join
one_site.join:
  %v = phi i32 [ 0, %one_site.left ], [ %x, %entry ]
  %moved = call i32 @single(i32 %v, i32 11, i32 22, i32 33)
  %z = icmp eq i32 %v, 0
  br i1 %z, label %zero, label %other
zero:
  store volatile i32 2, ptr @sink
  ret i32 %moved
other:
  %r = add i32 %moved, 10
  ret i32 %r
}

define i32 @one_meeting(i1 %c, i32 %x) noinline convergent {
entry:
  br i1 %c, label %one_meeting.left, label %one_meeting.join
one_meeting.left:
  store volatile i32 1, ptr @sink
  br label %one_meeting.join
one_meeting.join:
  %v = phi i32 [ 0, %one_meeting.left ], [ %x, %entry ]
  %moved = call i32 @together(i32 %v, i32 11, i32 22, i32 33)
  %z = icmp eq i32 %v, 0
  br i1 %z, label %zero, label %other
zero:
  store volatile i32 2, ptr @sink
  ret i32 %moved
other:
  %r = add i32 %moved, 10
  ret i32 %r
}

declare ptr @llvm.returnaddress(i32)

define i32 @main() noinline optnone {
  %r1 = call i32 @one_site(i1 false, i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.one_site, i32 0, i32 0, i32 %r1)
  %r2 = call i32 @one_site(i1 true, i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.one_site, i32 1, i32 0, i32 %r2)
  %r3 = call i32 @one_site(i1 false, i32 5)
  call i32 (ptr, ...) @printf(ptr @fmt.one_site, i32 0, i32 5, i32 %r3)
  %r4 = call i32 @one_site(i1 true, i32 5)
  call i32 (ptr, ...) @printf(ptr @fmt.one_site, i32 1, i32 5, i32 %r4)
  %r5 = call i32 @one_meeting(i1 false, i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.one_meeting, i32 0, i32 0, i32 %r5)
  %r6 = call i32 @one_meeting(i1 true, i32 0)
  call i32 (ptr, ...) @printf(ptr @fmt.one_meeting, i32 1, i32 0, i32 %r6)
  %r7 = call i32 @one_meeting(i1 false, i32 5)
  call i32 (ptr, ...) @printf(ptr @fmt.one_meeting, i32 0, i32 5, i32 %r7)
  %r8 = call i32 @one_meeting(i1 true, i32 5)
  call i32 (ptr, ...) @printf(ptr @fmt.one_meeting, i32 1, i32 5, i32 %r8)
  ret i32 0
}

declare i32 @printf(ptr, ...)
