; passes: retarget<x86-64-v3>,always-inline
target triple = "x86_64-pc-linux-gnu"

@cases = constant [2 x ptr] [ptr @through_wide_vectors, ptr null]

; CHECK: define void @bare() [[RAISED:#[0-9]+]]
define void @bare() {
  ret void
}

; CHECK: define <4 x i32> @narrow(<4 x i32> %v) [[RAISED]]
define <4 x i32> @narrow(<4 x i32> %v) "target-cpu"="x86-64" {
  ret <4 x i32> %v
}

; CHECK: define void @named() [[NAMED:#[0-9]+]]
define void @named() "target-cpu"="btver2" "target-features"="-fma" {
  ret void
}

; CHECK: define void @ahead() [[AHEAD:#[0-9]+]]
define void @ahead() "target-cpu"="x86-64-v4" {
  ret void
}

; CHECK: define i32 @takes_wide({ <8 x i32> } %wrapped) {
define i32 @takes_wide({<8 x i32>} %wrapped) {
  %v = extractvalue {<8 x i32>} %wrapped, 0
  %last = extractelement <8 x i32> %v, i32 7
  ret i32 %last
}

define internal i32 @passes_wide(i32 %a) alwaysinline {
  %v = insertelement <8 x i32> zeroinitializer, i32 %a, i32 7
  %wrapped = insertvalue {<8 x i32>} poison, <8 x i32> %v, 0
  %last = call i32 @takes_wide({<8 x i32>} %wrapped)
  ret i32 %last
}

; Inlined here, that call would use other registers than its callee.
; CHECK: define i32 @through_wide_vectors(i32 %a, i32 %b) [[RAISED]]
; CHECK-NEXT: call i32 @passes_wide
define i32 @through_wide_vectors(i32 %a, i32 %b) {
  %last = call i32 @passes_wide(i32 %a)
  ret i32 %last
}

; CHECK: [[RAISED]] = { "target-cpu"="x86-64-v3" }
; CHECK: [[NAMED]] = { "target-cpu"="btver2" "target-features"="{{.*}}+avx2,{{.*}},-fma" }
; CHECK: [[AHEAD]] = { "target-cpu"="x86-64-v4" }
