; passes: inferattrs,early-cse
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare double @sin(double)
declare double @cos(double)
declare double @exp(double)

; CHECK-LABEL: @past_a_cosine(
; CHECK: fmul double %first, %first
define double @past_a_cosine(double %x, double %y, ptr %p) {
  %first = call double @sin(double %x)
  store double %y, ptr %p
  %other = call double @cos(double %y)
  %again = call double @sin(double %x)
  %r = fmul double %first, %again
  ret double %r
}

; CHECK-LABEL: @past_a_range_error(
; CHECK: fmul double %first, %again
define double @past_a_range_error(double %x, double %y, ptr %p) {
  %first = call double @sin(double %x)
  %other = call double @exp(double %y)
  %again = call double @sin(double %x)
  %r = fmul double %first, %again
  ret double %r
}

; CHECK-LABEL: @errno_may_be_cleared(
; CHECK: fmul double %first, %again
define double @errno_may_be_cleared(double %x, double %y, ptr %p) {
  %first = call double @sin(double %x)
  store i32 0, ptr %p
  %again = call double @sin(double %x)
  %r = fmul double %first, %again
  ret double %r
}
