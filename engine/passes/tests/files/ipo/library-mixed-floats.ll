; passes: instcombine
; A function with the name but not the type of a library function is left alone.
; CHECK: call float @sqrt(double %x)

declare float @sqrt(double) memory(none)

define float @f(double %x) {
  %r = call float @sqrt(double %x)
  ret float %r
}
