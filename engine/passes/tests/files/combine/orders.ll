; passes: instcombine
; also: default<O2>

; CHECK-LABEL: @lexicographic(
; CHECK-NOT: scmp
; CHECK: phi i1
define i1 @lexicographic(i32 %a, i32 %b, i32 %c, i32 %d) {
entry:
  %first = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %b)
  %tie = icmp eq i8 %first, 0
  br i1 %tie, label %next, label %done
next:
  %second = call i8 @llvm.scmp.i8.i32(i32 %c, i32 %d)
  br label %done
done:
  %order = phi i8 [ %first, %entry ], [ %second, %next ]
  %less = icmp slt i8 %order, 0
  ret i1 %less
}

; CHECK-LABEL: @lexicographic_by_select(
; CHECK-NOT: scmp
; CHECK: ret
define i1 @lexicographic_by_select(i32 %a, i32 %b, i32 %c, i32 %d) {
  %first = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %b)
  %second = call i8 @llvm.scmp.i8.i32(i32 %c, i32 %d)
  %tie = icmp eq i8 %first, 0
  %order = select i1 %tie, i8 %second, i8 %first
  %less = icmp slt i8 %order, 0
  ret i1 %less
}

; CHECK-LABEL: @equal_text(
; CHECK: icmp eq i64 %length, 3
define i1 @equal_text(i32 %bytes, i64 %length) {
  %longer = add i64 %length, -3
  %above = call i64 @llvm.smax.i64(i64 %longer, i64 -2147483648)
  %within = call i64 @llvm.smin.i64(i64 %above, i64 2147483647)
  %by_length = trunc nsw i64 %within to i32
  %differ = icmp ne i32 %bytes, 0
  %order = select i1 %differ, i32 %bytes, i32 %by_length
  %equal = icmp eq i32 %order, 0
  ret i1 %equal
}

; CHECK-LABEL: @at_the_bound(
; CHECK-NOT: icmp eq i32 %x, 7
; CHECK: ret
define i1 @at_the_bound(i32 %x) {
  %least = call i32 @llvm.smin.i32(i32 %x, i32 7)
  %equal = icmp eq i32 %least, 7
  ret i1 %equal
}

; CHECK-LABEL: @spelled_out(
; CHECK: call i8 @llvm.ucmp.i8.i32(i32 %b, i32 %a)
define i8 @spelled_out(i32 %a, i32 %b) {
  %less = icmp ult i32 %a, %b
  %sign = select i1 %less, i8 1, i8 -1
  %same = icmp eq i32 %a, %b
  %order = select i1 %same, i8 0, i8 %sign
  ret i8 %order
}

; CHECK-LABEL: @two_kinds_of_order(
; CHECK-NOT: call
; CHECK: ret
define i8 @two_kinds_of_order(i32 %a, i32 %b) {
  %less = icmp ult i32 %a, %b
  %sign = select i1 %less, i8 -1, i8 0
  %more = icmp sgt i32 %a, %b
  %order = select i1 %more, i8 1, i8 %sign
  ret i8 %order
}
