; passes: slp-vectorizer
; also: default<O2>
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"
@samples = global [5 x double] [double 1.5, double -2.0, double 0.25, double 8.0, double 3.0]

; CHECK-LABEL: @long_twins(
; CHECK: load <2 x double>
; CHECK: fmul <2 x double>
define double @long_twins(double %t, i32 %index) #0 {
  %low = and i32 %index, 3
  %a.at = getelementptr double, ptr @samples, i32 %low
  %b.at = getelementptr i8, ptr %a.at, i64 8
  %a = load double, ptr %a.at
  %a.1 = fmul double %a, %a
  %a.2 = fadd double %a.1, 2.0
  %a.3 = fmul double %a.2, %a
  %a.4 = fadd double %a.3, 3.0
  %a.5 = fmul double %a.4, %a
  %a.6 = fadd double %a.5, 4.0
  %a.7 = fmul double %a.6, %a
  %a.8 = fadd double %a.7, 5.0
  %b = load double, ptr %b.at
  %b.1 = fmul double %b, %b
  %b.2 = fadd double %b.1, 2.0
  %b.3 = fmul double %b.2, %b
  %b.4 = fadd double %b.3, 3.0
  %b.5 = fmul double %b.4, %b
  %b.6 = fadd double %b.5, 4.0
  %b.7 = fmul double %b.6, %b
  %b.8 = fadd double %b.7, 5.0
  %rise = fsub double %b.8, %a.8
  %part = fmul double %rise, %t
  ret double %part
}

; CHECK-LABEL: @short_twins(
; CHECK-NOT: <2 x double>
; CHECK: ret
define double @short_twins(double %t, i32 %index) #0 {
  %low = and i32 %index, 3
  %a.at = getelementptr double, ptr @samples, i32 %low
  %b.at = getelementptr i8, ptr %a.at, i64 8
  %a = load double, ptr %a.at
  %a.1 = fmul double %a, %a
  %a.2 = fadd double %a.1, 2.0
  %b = load double, ptr %b.at
  %b.1 = fmul double %b, %b
  %b.2 = fadd double %b.1, 2.0
  %rise = fsub double %b.2, %a.2
  %part = fmul double %rise, %t
  ret double %part
}

attributes #0 = { "target-cpu"="x86-64-v3" }
