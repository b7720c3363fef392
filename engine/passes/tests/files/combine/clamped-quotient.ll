; passes: instcombine

; CHECK-LABEL: @clamped(
; CHECK: @llvm.smin.i32(i32 %q, i32 32767)
define i32 @clamped(i32 %x) {
  %q = sdiv i32 %x, 256
  %is_high = icmp sgt i32 %q, 32767
  %r = select i1 %is_high, i32 32767, i32 %q
  ret i32 %r
}

; CHECK-LABEL: @only_compared(
; CHECK-NOT: sdiv
define i1 @only_compared(i32 %x) {
  %q = sdiv i32 %x, 256
  %is_high = icmp sgt i32 %q, 32767
  ret i1 %is_high
}
