; NaNs, signed zeros and fast-math flags.

;; before a NaN has any payload
define float @f(float %x) {
  %r = fmul float %x, 1.0
  ret float %r
}
;; right
define float @f(float %x) {
  ret float %x
}
;; wrong: poison
define float @f(float %x) {
  %r = fmul nnan float %x, 1.0
  ret float %r
}

;; before zero has a sign
define double @f(double %x) {
  %r = fadd double %x, 0.0
  ret double %r
}
;; wrong: returns -0.0
define double @f(double %x) {
  ret double %x
}

;; before unless nsz says otherwise
define double @f(double %x) {
  %r = fadd nsz double %x, 0.0
  ret double %r
}
;; right
define double @f(double %x) {
  ret double %x
}

;; before sums keep their order
define float @f(float %x, float %y, float %z) {
  %s = fadd float %x, %y
  %r = fadd float %s, %z
  ret float %r
}
;; wrong: returns
define float @f(float %x, float %y, float %z) {
  %s = fadd float %z, %y
  %r = fadd float %s, %x
  ret float %r
}

;; before unless reassoc says otherwise
define float @f(float %x, float %y, float %z) {
  %s = fadd reassoc float %x, %y
  %r = fadd reassoc float %s, %z
  ret float %r
}
;; right
define float @f(float %x, float %y, float %z) {
  %s = fadd reassoc float %z, %y
  %r = fadd reassoc float %s, %x
  ret float %r
}
;; wrong: returns
define float @f(float %x, float %y, float %z) {
  %s = fadd reassoc float %x, %y
  %r = fadd reassoc float %s, %y
  ret float %r
}

;; before fmuladd may be fused or not
define float @f(float %x, float %y, float %z) {
  %r = call float @llvm.fmuladd.f32(float %x, float %y, float %z)
  ret float %r
}
;; right
define float @f(float %x, float %y, float %z) {
  %r = call float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}
;; right
define float @f(float %x, float %y, float %z) {
  %p = fmul float %x, %y
  %r = fadd float %p, %z
  ret float %r
}

;; before unordered comparisons
define i1 @f(half %x) {
  %r = fcmp olt half %x, 1.0
  ret i1 %r
}
;; right
define i1 @f(half %x) {
  %r = fcmp ogt half 1.0, %x
  ret i1 %r
}
;; wrong: returns true
define i1 @f(half %x) {
  %r = fcmp ult half %x, 1.0
  ret i1 %r
}

;; before conversions out of range
define i8 @f(double %x) {
  %w = fptosi double %x to i32
  %r = trunc i32 %w to i8
  ret i8 %r
}
;; wrong: poison
define i8 @f(double %x) {
  %r = fptosi double %x to i8
  ret i8 %r
}

;; before conversions to one bit
define i1 @f(double %x) {
  %r = call i1 @llvm.fptosi.sat.i1.f64(double %x)
  ret i1 %r
}
;; right
define i1 @f(double %x) {
  %r = fcmp ole double %x, -1.0
  ret i1 %r
}
