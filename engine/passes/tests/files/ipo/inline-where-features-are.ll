; passes: inline

; A generic helper cannot take in an AVX2 function. Once it is copied into an AVX2 caller, that caller can.

target triple = "x86_64-pc-linux-gnu"

define i32 @special(i32 %x) "target-features"="+avx2" {
  %y = mul i32 %x, 3
  ret i32 %y
}

; CHECK-LABEL: @helper(
; CHECK-NEXT: call i32 @special
define i32 @helper(i32 %x) {
  %y = call i32 @special(i32 %x)
  ret i32 %y
}

; CHECK-LABEL: @has_features(
; CHECK-NEXT: mul i32 %x, 3
; CHECK-NEXT: ret i32
define i32 @has_features(i32 %x) "target-features"="+avx2" {
  %y = call i32 @helper(i32 %x)
  ret i32 %y
}

; CHECK-LABEL: @lacks_features(
; CHECK-NEXT: call i32 @special
define i32 @lacks_features(i32 %x) {
  %y = call i32 @helper(i32 %x)
  ret i32 %y
}
