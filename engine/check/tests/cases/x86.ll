; The intrinsics of x86 give the values that the processor does.

;; before narrowing saturates
define <16 x i8> @f() {
  %r = call <16 x i8> @llvm.x86.sse2.packuswb.128(<8 x i16> <i16 300, i16 -300, i16 127, i16 -128, i16 5, i16 -5, i16 32767, i16 -32768>, <8 x i16> <i16 1, i16 2, i16 3, i16 4, i16 -32768, i16 6, i16 7, i16 -32768>)
  ret <16 x i8> %r
}
declare <16 x i8> @llvm.x86.sse2.packuswb.128(<8 x i16>, <8 x i16>)
;; right
define <16 x i8> @f() {
  ret <16 x i8> <i8 -1, i8 0, i8 127, i8 0, i8 5, i8 0, i8 -1, i8 0, i8 1, i8 2, i8 3, i8 4, i8 0, i8 6, i8 7, i8 0>
}
;; wrong: returns
define <16 x i8> @f() {
  ret <16 x i8> <i8 -1, i8 0, i8 127, i8 0, i8 5, i8 0, i8 -1, i8 0, i8 1, i8 2, i8 3, i8 4, i8 0, i8 6, i8 7, i8 1>
}

;; before neighbouring products are added
define <4 x i32> @f() {
  %r = call <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16> <i16 300, i16 -300, i16 127, i16 -128, i16 5, i16 -5, i16 32767, i16 -32768>, <8 x i16> <i16 1, i16 2, i16 3, i16 4, i16 -32768, i16 6, i16 7, i16 -32768>)
  ret <4 x i32> %r
}
declare <4 x i32> @llvm.x86.sse2.pmadd.wd(<8 x i16>, <8 x i16>)
;; right
define <4 x i32> @f() {
  ret <4 x i32> <i32 -300, i32 -131, i32 -163870, i32 1073971193>
}
;; wrong: returns
define <4 x i32> @f() {
  ret <4 x i32> <i32 -300, i32 -131, i32 -163870, i32 1073971192>
}

;; before unsigned bytes are multiplied by signed ones
define <8 x i16> @f() {
  %r = call <8 x i16> @llvm.x86.ssse3.pmadd.ub.sw.128(<16 x i8> <i8 -56, i8 3, i8 -1, i8 -1, i8 0, i8 9, i8 17, i8 -128, i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8>, <16 x i8> <i8 15, i8 -1, i8 127, i8 127, i8 16, i8 2, i8 -128, i8 -128, i8 0, i8 0, i8 1, i8 1, i8 9, i8 9, i8 3, i8 3>)
  ret <8 x i16> %r
}
declare <8 x i16> @llvm.x86.ssse3.pmadd.ub.sw.128(<16 x i8>, <16 x i8>)
;; right
define <8 x i16> @f() {
  ret <8 x i16> <i16 2997, i16 32767, i16 18, i16 -18560, i16 0, i16 7, i16 99, i16 45>
}
;; wrong: returns
define <8 x i16> @f() {
  ret <8 x i16> <i16 2997, i16 32767, i16 18, i16 -18560, i16 0, i16 7, i16 99, i16 44>
}

;; before a negative index gives zero
define <16 x i8> @f() {
  %r = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> <i8 -56, i8 3, i8 -1, i8 -1, i8 0, i8 9, i8 17, i8 -128, i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8>, <16 x i8> <i8 15, i8 -1, i8 127, i8 127, i8 16, i8 2, i8 -128, i8 -128, i8 0, i8 0, i8 1, i8 1, i8 9, i8 9, i8 3, i8 3>)
  ret <16 x i8> %r
}
declare <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8>, <16 x i8>)
;; right
define <16 x i8> @f() {
  ret <16 x i8> <i8 8, i8 0, i8 8, i8 8, i8 -56, i8 -1, i8 0, i8 0, i8 -56, i8 -56, i8 3, i8 3, i8 2, i8 2, i8 -1, i8 -1>
}
;; wrong: returns
define <16 x i8> @f() {
  ret <16 x i8> <i8 8, i8 0, i8 8, i8 8, i8 -56, i8 -1, i8 0, i8 0, i8 -56, i8 -56, i8 3, i8 3, i8 2, i8 2, i8 -1, i8 -2>
}

;; before differences are summed by halves
define <2 x i64> @f() {
  %r = call <2 x i64> @llvm.x86.sse2.psad.bw(<16 x i8> <i8 -56, i8 3, i8 -1, i8 -1, i8 0, i8 9, i8 17, i8 -128, i8 1, i8 2, i8 3, i8 4, i8 5, i8 6, i8 7, i8 8>, <16 x i8> <i8 15, i8 -1, i8 127, i8 127, i8 16, i8 2, i8 -128, i8 -128, i8 0, i8 0, i8 1, i8 1, i8 9, i8 9, i8 3, i8 3>)
  ret <2 x i64> %r
}
declare <2 x i64> @llvm.x86.sse2.psad.bw(<16 x i8>, <16 x i8>)
;; right
define <2 x i64> @f() {
  ret <2 x i64> <i64 827, i64 24>
}
;; wrong: returns
define <2 x i64> @f() {
  ret <2 x i64> <i64 827, i64 25>
}

;; before a long shift fills with the sign
define <8 x i16> @f() {
  %r = call <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16> <i16 300, i16 -300, i16 127, i16 -128, i16 5, i16 -5, i16 32767, i16 -32768>, i32 40)
  ret <8 x i16> %r
}
declare <8 x i16> @llvm.x86.sse2.psrai.w(<8 x i16>, i32)
;; right
define <8 x i16> @f() {
  ret <8 x i16> <i16 0, i16 -1, i16 0, i16 -1, i16 0, i16 -1, i16 0, i16 -1>
}
;; wrong: returns
define <8 x i16> @f() {
  ret <8 x i16> <i16 0, i16 -1, i16 0, i16 -1, i16 0, i16 -1, i16 0, i16 -2>
}
