; passes: inline,globaldce
; also: default<O2>

; A wrapper with one call leaves a large callee to its caller. Whether or not the wrapper itself can go, the callee must.

target triple = "x86_64-unknown-linux-gnu"

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

; CHECK-NOT: @mix
define internal i32 @mix(i32 %m0, i32 %x) {
  %v1 = xor i32 %m0, 3
  %m1 = mul i32 %v1, %x
  %v2 = xor i32 %m1, 10
  %m2 = mul i32 %v2, %x
  %v3 = xor i32 %m2, 17
  %m3 = mul i32 %v3, %x
  %v4 = xor i32 %m3, 24
  %m4 = mul i32 %v4, %x
  %v5 = xor i32 %m4, 31
  %m5 = mul i32 %v5, %x
  %v6 = xor i32 %m5, 38
  %m6 = mul i32 %v6, %x
  %v7 = xor i32 %m6, 45
  %m7 = mul i32 %v7, %x
  %v8 = xor i32 %m7, 52
  %m8 = mul i32 %v8, %x
  %v9 = xor i32 %m8, 59
  %m9 = mul i32 %v9, %x
  %v10 = xor i32 %m9, 66
  %m10 = mul i32 %v10, %x
  %v11 = xor i32 %m10, 73
  %m11 = mul i32 %v11, %x
  %v12 = xor i32 %m11, 80
  %m12 = mul i32 %v12, %x
  %v13 = xor i32 %m12, 87
  %m13 = mul i32 %v13, %x
  %v14 = xor i32 %m13, 94
  %m14 = mul i32 %v14, %x
  %v15 = xor i32 %m14, 101
  %m15 = mul i32 %v15, %x
  %v16 = xor i32 %m15, 108
  %m16 = mul i32 %v16, %x
  ret i32 %m16
}

; CHECK-NOT: @inner
define internal i32 @inner(i32 %x) {
  %mixed = call i32 @mix(i32 1, i32 %x)
  ret i32 %mixed
}

; CHECK-NOT: @outer
define internal i32 @outer(i32 %x) {
  %mixed = call i32 @inner(i32 %x)
  %more = add i32 %mixed, 1
  ret i32 %more
}

; CHECK-LABEL: define internal i32 @never_inlined(
; CHECK-NOT: call
; CHECK: ret i32
define internal i32 @never_inlined(i32 %x) noinline {
  %mixed = call i32 @mix(i32 2, i32 %x)
  ret i32 %mixed
}

; CHECK-LABEL: define internal i32 @needs_more_features(
; CHECK-NOT: call
; CHECK: ret i32
define internal i32 @needs_more_features(i32 %x) "target-features"="+sse4.2" {
  %mixed = call i32 @mix(i32 3, i32 %x)
  ret i32 %mixed
}

; CHECK-LABEL: define i32 @all(
; CHECK-NOT: call
; CHECK: call i32 @never_inlined
; CHECK-NEXT: call i32 @needs_more_features
define i32 @all(i32 %x) noinline {
  %first = call i32 @outer(i32 %x)
  %second = call i32 @never_inlined(i32 %first)
  %third = call i32 @needs_more_features(i32 %second)
  ret i32 %third
}

define i32 @main() {
  %result = call i32 @all(i32 7)
  call i32 (ptr, ...) @printf(ptr @format, i32 %result)
  ret i32 0
}
