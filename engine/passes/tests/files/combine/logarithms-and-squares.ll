; passes: instcombine
; unchecked: @bits_of_a_generator @of_ten @of_nearly_a_power @square_of_a_float
declare x86_fp80 @logl(x86_fp80)

; CHECK-LABEL: @bits_of_a_generator(
; CHECK: ret i64 32
define i64 @bits_of_a_generator() {
  %range = call x86_fp80 @logl(x86_fp80 0xK401F8000000000000000)
  %two = call x86_fp80 @logl(x86_fp80 0xK40008000000000000000)
  %bits = fdiv x86_fp80 %range, %two
  %whole = fptoui x86_fp80 %bits to i64
  ret i64 %whole
}

; CHECK-LABEL: @of_ten(
; CHECK: ret x86_fp80 0xK4000935D8DDDAAA8AC17
define x86_fp80 @of_ten() {
  %log = call x86_fp80 @logl(x86_fp80 0xK4002A000000000000000)
  ret x86_fp80 %log
}

; CHECK-LABEL: @of_nearly_a_power(
; CHECK: ret x86_fp80 0xK4003ABE68737F340FDDE
define x86_fp80 @of_nearly_a_power() {
  %log = call x86_fp80 @logl(x86_fp80 0xK401DFFFFFFFC00000000)
  ret x86_fp80 %log
}

; It sets errno.
; CHECK-LABEL: @of_zero(
; CHECK: call x86_fp80 @logl
define x86_fp80 @of_zero() {
  %log = call x86_fp80 @logl(x86_fp80 0xK00000000000000000000)
  ret x86_fp80 %log
}

declare double @pow(double, double)

; CHECK-LABEL: @square_of_a_float(
; CHECK: fmul double %wide, %wide
define double @square_of_a_float(float %x) {
  %wide = fpext float %x to double
  %square = call double @pow(double %wide, double 2.0)
  ret double %square
}

; It may overflow, and set errno.
; CHECK-LABEL: @square_of_a_double(
; CHECK: call double @pow
define double @square_of_a_double(double %x) {
  %square = call double @pow(double %x, double 2.0)
  ret double %square
}
