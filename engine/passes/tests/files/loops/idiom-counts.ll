; passes: loop-idiom,loop-deletion,instcombine,simplifycfg
; also: default<O2>
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@cases = constant [16 x ptr] [
  ptr @lowest_cleared, ptr @low_bits_added, ptr @two_bits_added, ptr @groups_of_seven,
  ptr @bound_is_no_mask, ptr @shifted_out, ptr @crc, ptr @not_linear,
  ptr @small_crc, ptr @length, ptr @every_second, ptr @freestanding,
  ptr @search, ptr @equal, ptr @first_difference,
  ptr null
]
@text = global [32 x i8] c"a mill\01wheel turns\64slowly\00\00\00\00\00\00\00"
@same = global [32 x i8] c"a mill\01wheel turns\64slowly\00\00\00\00\00\00\00"

; CHECK-LABEL: @lowest_cleared(
; CHECK: @llvm.ctpop
; CHECK-NOT: phi
define i32 @lowest_cleared(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %word = phi i32 [ %x, %entry ], [ %next, %loop ]
  %count = phi i32 [ %y, %entry ], [ %count.next, %loop ]
  %less = add i32 %word, -1
  %next = and i32 %word, %less
  %count.next = add i32 %count, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %count.next
}

; CHECK-LABEL: @low_bits_added(
; CHECK: @llvm.ctpop
; CHECK-NOT: phi
define i32 @low_bits_added(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %word = phi i32 [ %x, %entry ], [ %next, %loop ]
  %count = phi i32 [ %y, %entry ], [ %count.next, %loop ]
  %bit = and i32 %word, 1
  %next = lshr i32 %word, 1
  %count.next = add i32 %count, %bit
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %count.next
}

; CHECK-LABEL: @two_bits_added(
; CHECK: phi
define i32 @two_bits_added(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %word = phi i32 [ %x, %entry ], [ %next, %loop ]
  %count = phi i32 [ %y, %entry ], [ %count.next, %loop ]
  %bit = and i32 %word, 3
  %next = lshr i32 %word, 1
  %count.next = add i32 %count, %bit
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %count.next
}

; CHECK-LABEL: @groups_of_seven(
; CHECK: @llvm.ctlz
; CHECK-NOT: phi
define i32 @groups_of_seven(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %word = phi i32 [ %x, %entry ], [ %next, %loop ]
  %count = phi i32 [ %y, %entry ], [ %count.next, %loop ]
  %next = lshr i32 %word, 7
  %count.next = add i32 %count, 1
  %more = icmp ugt i32 %word, 127
  br i1 %more, label %loop, label %done
done:
  ret i32 %count.next
}

; CHECK-LABEL: @bound_is_no_mask(
; CHECK: phi
define i32 @bound_is_no_mask(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %word = phi i32 [ %x, %entry ], [ %next, %loop ]
  %count = phi i32 [ %y, %entry ], [ %count.next, %loop ]
  %next = lshr i32 %word, 1
  %count.next = add i32 %count, 1
  %more = icmp ugt i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret i32 %count.next
}

; CHECK-LABEL: @shifted_out(
; CHECK: @llvm.cttz
; CHECK-NOT: phi
define i32 @shifted_out(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %word = phi i32 [ %x, %entry ], [ %next, %loop ]
  %count = phi i32 [ %y, %entry ], [ %count.next, %loop ]
  %next = shl i32 %word, 1
  %count.next = add i32 %count, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %count.next
}

; CHECK-LABEL: @may_never_end(
; CHECK: phi
define i32 @may_never_end(i32 noundef %x, i32 %y) {
entry:
  br label %loop
loop:
  %word = phi i32 [ %x, %entry ], [ %next, %loop ]
  %count = phi i32 [ %y, %entry ], [ %count.next, %loop ]
  %next = lshr i32 %word, 1
  %bit = and i32 %next, 1
  %count.next = add i32 %count, 1
  %more = icmp eq i32 %bit, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %count.next
}

; CHECK-LABEL: @trailing_zeros(
; CHECK: @llvm.cttz
; CHECK-NOT: phi
define i32 @trailing_zeros(i32 noundef %x, i32 %y) mustprogress {
entry:
  br label %loop
loop:
  %word = phi i32 [ %x, %entry ], [ %next, %loop ]
  %count = phi i32 [ %y, %entry ], [ %count.next, %loop ]
  %next = lshr i32 %word, 1
  %bit = and i32 %next, 1
  %count.next = add i32 %count, 1
  %more = icmp eq i32 %bit, 0
  br i1 %more, label %loop, label %done
done:
  ret i32 %count.next
}

; CHECK-LABEL: @crc(
; CHECK: load i32
; CHECK-NOT: phi
define i32 @crc(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %crc = phi i32 [ %x, %entry ], [ %next, %loop ]
  %round = phi i32 [ 0, %entry ], [ %round.next, %loop ]
  %low = and i32 %crc, 1
  %is.set = icmp ne i32 %low, 0
  %half = lshr i32 %crc, 1
  %reduced = xor i32 %half, -306674912
  %next = select i1 %is.set, i32 %reduced, i32 %half
  %round.next = add i32 %round, 1
  %more = icmp ult i32 %round.next, 8
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: @not_linear(
; CHECK: phi
define i32 @not_linear(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %crc = phi i32 [ %x, %entry ], [ %next, %loop ]
  %round = phi i32 [ 0, %entry ], [ %round.next, %loop ]
  %low = and i32 %crc, 3
  %is.set = icmp ne i32 %low, 0
  %half = lshr i32 %crc, 1
  %reduced = xor i32 %half, -306674912
  %next = select i1 %is.set, i32 %reduced, i32 %half
  %round.next = add i32 %round, 1
  %more = icmp ult i32 %round.next, 8
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: @small_crc(
; CHECK: phi
define i32 @small_crc(i32 %x, i32 %y) optsize {
entry:
  br label %loop
loop:
  %crc = phi i32 [ %x, %entry ], [ %next, %loop ]
  %round = phi i32 [ 0, %entry ], [ %round.next, %loop ]
  %low = and i32 %crc, 1
  %is.set = icmp ne i32 %low, 0
  %half = lshr i32 %crc, 1
  %reduced = xor i32 %half, -306674912
  %next = select i1 %is.set, i32 %reduced, i32 %half
  %round.next = add i32 %round, 1
  %more = icmp ult i32 %round.next, 8
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: @length(
; CHECK: @strlen
; CHECK-NOT: phi
define i32 @length(i32 %x, i32 %y) {
entry:
  %low = and i32 %x, 3
  %start = zext i32 %low to i64
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %i.next, %loop ]
  %at = getelementptr inbounds i8, ptr @text, i64 %i
  %byte = load i8, ptr %at
  %i.next = add i64 %i, 1
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %done
done:
  %length = trunc i64 %i to i32
  ret i32 %length
}

; CHECK-LABEL: @every_second(
; CHECK: phi
define i32 @every_second(i32 %x, i32 %y) {
entry:
  %low = and i32 %x, 3
  %start = zext i32 %low to i64
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %i.next, %loop ]
  %at = getelementptr inbounds i8, ptr @text, i64 %i
  %byte = load i8, ptr %at
  %i.next = add i64 %i, 2
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %done
done:
  %length = trunc i64 %i to i32
  ret i32 %length
}

; CHECK-LABEL: @freestanding(
; CHECK: phi
define i32 @freestanding(i32 %x, i32 %y) "no-builtins" {
entry:
  %low = and i32 %x, 3
  %start = zext i32 %low to i64
  br label %loop
loop:
  %i = phi i64 [ %start, %entry ], [ %i.next, %loop ]
  %at = getelementptr inbounds i8, ptr @text, i64 %i
  %byte = load i8, ptr %at
  %i.next = add i64 %i, 1
  %more = icmp ne i8 %byte, 0
  br i1 %more, label %loop, label %done
done:
  %length = trunc i64 %i to i32
  ret i32 %length
}

; CHECK-LABEL: @search(
; CHECK: @memchr
define i32 @search(i32 %x, i32 %y) {
entry:
  %other = trunc i32 %x to i8
  %low = and i32 %y, 31
  %size = zext i32 %low to i64
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %at = getelementptr inbounds i8, ptr @text, i64 %i
  %byte = load i8, ptr %at
  %stop = icmp eq i8 %byte, %other
  br i1 %stop, label %found, label %latch
latch:
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, %size
  br i1 %more, label %loop, label %done
found:
  %position = trunc i64 %i to i32
  ret i32 %position
done:
  ret i32 -1
}

; CHECK-LABEL: @equal(
; CHECK: @bcmp
define i32 @equal(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %at = getelementptr inbounds i8, ptr @text, i64 %i
  %byte = load i8, ptr %at
  %there = getelementptr inbounds i8, ptr @same, i64 %i
  %other = load i8, ptr %there
  %stop = icmp ne i8 %byte, %other
  br i1 %stop, label %found, label %latch
latch:
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, 24
  br i1 %more, label %loop, label %done
found:
  ret i32 0
done:
  ret i32 -1
}

; CHECK-LABEL: @first_difference(
; CHECK-NOT: cmp(
; CHECK: ret
define i32 @first_difference(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %i.next, %latch ]
  %at = getelementptr inbounds i8, ptr @text, i64 %i
  %byte = load i8, ptr %at
  %there = getelementptr inbounds i8, ptr @same, i64 %i
  %other = load i8, ptr %there
  %stop = icmp ne i8 %byte, %other
  br i1 %stop, label %found, label %latch
latch:
  %i.next = add nuw i64 %i, 1
  %more = icmp ult i64 %i.next, 24
  br i1 %more, label %loop, label %done
found:
  %position = trunc i64 %i to i32
  ret i32 %position
done:
  ret i32 -1
}
