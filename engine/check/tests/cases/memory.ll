; Loads and stores, bounds, lifetimes and aliasing.
target datalayout = "e-i64:64"
@table = constant [2 x i32] [i32 1, i32 2]
@count = external global i32
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}

;; before memory is the same in any order and width
define i64 @f(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 4
  %h = load i32, ptr %q
  %l = load i32, ptr %p
  %v = insertelement <2 x i32> poison, i32 %l, i32 0
  %w = insertelement <2 x i32> %v, i32 %h, i32 1
  %r = bitcast <2 x i32> %w to i64
  ret i64 %r
}
;; right
define i64 @f(ptr %p) {
  %r = load i64, ptr %p, align 4
  ret i64 %r
}
;; wrong: misaligned
define i64 @f(ptr %p) {
  %r = load i64, ptr %p, align 8
  ret i64 %r
}

;; before a store behind a loaded pointer
define void @f(ptr %p) {
  %q = load ptr, ptr %p
  store i8 1, ptr %q
  ret void
}
;; wrong: in the byte
define void @f(ptr %p) {
  ret void
}
;; wrong: in the byte
define void @f(ptr %p) {
  %q = load ptr, ptr %p
  store i8 1, ptr %q
  store i32 0, ptr @count
  ret void
}

;; before pointers may alias
define i32 @f(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
;; wrong: returns 1
define i32 @f(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 1
}

;; before but not noalias ones
define i32 @f(ptr %p, ptr %q) {
  %r = call i32 @g(ptr %p, ptr %q)
  ret i32 %r
}
define internal i32 @g(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
;; right
define i32 @f(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}

;; before nor those of other types
define i32 @f(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %r = load i32, ptr %p, !tbaa !3
  ret i32 %r
}
;; right
define i32 @f(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store float 2.0, ptr %q, !tbaa !4
  %r = load i32, ptr %p, !tbaa !3
  ret i32 1
}

;; before a load may not be speculated
define i8 @f(ptr nonnull noundef %p, i1 noundef %c) {
entry:
  br i1 %c, label %a, label %b
a:
  %v = load i8, ptr %p
  ret i8 %v
b:
  ret i8 0
}
;; wrong: out of bounds
define i8 @f(ptr %p, i1 %c) {
  %v = load i8, ptr %p
  %r = select i1 %c, i8 %v, i8 0
  ret i8 %r
}

;; before unless it is dereferenceable
define i8 @f(ptr dereferenceable(1) %p, i1 noundef %c) {
entry:
  br i1 %c, label %a, label %b
a:
  %v = load i8, ptr %p
  ret i8 %v
b:
  ret i8 0
}
;; right
define i8 @f(ptr %p, i1 %c) {
  %v = load i8, ptr %p
  %r = select i1 %c, i8 %v, i8 0
  ret i8 %r
}

;; before a constant table
define i32 @f(i64 %i) {
  %p = getelementptr inbounds i32, ptr @table, i64 %i
  %r = load i32, ptr %p
  ret i32 %r
}
;; right
define i32 @f(i64 %i) {
  %t = trunc i64 %i to i32
  %r = add i32 %t, 1
  ret i32 %r
}
;; wrong: returns 1
define i32 @f(i64 %i) {
  ret i32 1
}

;; before inbounds is a promise
define ptr @f(ptr %p, i64 %i) {
  %r = getelementptr i8, ptr %p, i64 %i
  ret ptr %r
}
;; wrong: poison
define ptr @f(ptr %p, i64 %i) {
  %r = getelementptr inbounds i8, ptr %p, i64 %i
  ret ptr %r
}

;; before provenance stays with its object
define i8 @f() {
  %a = alloca i8
  %b = alloca i8
  store i8 1, ptr %b
  %i = ptrtoint ptr %a to i64
  %j = ptrtoint ptr %b to i64
  %p = inttoptr i64 %j to ptr
  %r = load i8, ptr %p
  ret i8 %r
}
;; right
define i8 @f() {
  ret i8 1
}
;; wrong: out of bounds
define i8 @f() {
  %a = alloca i8
  %b = alloca i8
  store i8 1, ptr %b
  %i = ptrtoint ptr %a to i64
  %j = ptrtoint ptr %b to i64
  %d = sub i64 %j, %i
  %p = getelementptr i8, ptr %a, i64 %d
  %r = load i8, ptr %p
  ret i8 %r
}

;; before a lifetime ends
define i8 @f() {
  %a = alloca [2 x i8]
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  %r = load i8, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  ret i8 %r
}
;; wrong: poison
define i8 @f() {
  %a = alloca [2 x i8]
  call void @llvm.lifetime.start.p0(ptr %a)
  store i8 1, ptr %a
  call void @llvm.lifetime.end.p0(ptr %a)
  %r = load i8, ptr %a
  ret i8 %r
}

;; before the address of a local is open
define i64 @f() {
  %a = alloca i8
  %i = ptrtoint ptr %a to i64
  %r = lshr i64 %i, 1
  ret i64 %r
}
;; skipped: addresses
define i64 @f() {
  %a = alloca i8, align 16
  %i = ptrtoint ptr %a to i64
  %r = lshr i64 %i, 1
  ret i64 %r
}

;; before ranges may overlap
define void @f(ptr %p, ptr %q) {
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)
  ret void
}
;; right
define void @f(ptr %p, ptr %q) {
  %v = load <4 x i32>, ptr %q, align 1
  store <4 x i32> %v, ptr %p, align 1
  ret void
}
;; wrong: overlap
define void @f(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 16, i1 false)
  ret void
}

;; before masked lanes are not touched
define void @f(ptr %p) {
  store i32 1, ptr %p
  ret void
}
;; right
define void @f(ptr %p) {
  call void @llvm.masked.store.v2i32.p0(<2 x i32> <i32 1, i32 1>, ptr align 4 %p, <2 x i1> <i1 true, i1 false>)
  ret void
}
;; wrong: out of bounds
define void @f(ptr %p) {
  call void @llvm.masked.store.v2i32.p0(<2 x i32> <i32 1, i32 1>, ptr align 4 %p, <2 x i1> <i1 true, i1 true>)
  ret void
}

;; before volatile accesses count
define void @f() {
  store volatile i32 1, ptr @count
  store volatile i32 1, ptr @count
  ret void
}
;; wrong: volatile store
define void @f() {
  store volatile i32 1, ptr @count
  ret void
}

;; before a volatile copy may be split, but stays volatile
define void @f(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 true)
  ret void
}
;; right
define void @f(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 true)
  ret void
}
;; right
define void @f(ptr noalias %p, ptr noalias %q) {
  %p4 = getelementptr i8, ptr %p, i64 4
  %q4 = getelementptr i8, ptr %q, i64 4
  %high = load volatile i32, ptr %q4, align 1
  store volatile i32 %high, ptr %p4, align 1
  %low = load volatile i32, ptr %q, align 1
  store volatile i32 %low, ptr %p, align 1
  ret void
}
;; wrong: volatile copy
define void @f(ptr noalias %p, ptr noalias %q) {
  %p4 = getelementptr i8, ptr %p, i64 4
  %q4 = getelementptr i8, ptr %q, i64 4
  %high = load volatile i32, ptr %q4, align 1
  store volatile i32 %high, ptr %p4, align 1
  %low = load volatile i32, ptr %q, align 1
  store i32 %low, ptr %p, align 1
  ret void
}
;; wrong: volatile copy
define void @f(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  ret void
}

;; before a volatile fill
define void @f(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 true)
  ret void
}
;; right
define void @f(ptr noalias %p, ptr noalias %q) {
  store volatile i64 0, ptr %p, align 1
  ret void
}
;; wrong: volatile copy or fill
define void @f(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 false)
  ret void
}

;; before a volatile store keeps its width
define void @f(ptr noalias %p, ptr noalias %q) {
  store volatile i64 0, ptr %p, align 1
  ret void
}
;; wrong: volatile store
define void @f(ptr noalias %p, ptr noalias %q) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 8, i1 true)
  ret void
}

;; before the address of a local is hashed
define i1 @f(i8 %seed) {
  %slot = alloca i64
  %address = ptrtoint ptr %slot to i64
  %wide = zext i8 %seed to i64
  %mixed = add i64 %address, %wide
  %bucket = urem i64 %mixed, 27
  %r = icmp ult i64 %bucket, 9
  ret i1 %r
}
;; right
define i1 @f(i8 %seed) {
  %slot = alloca i64
  %address = ptrtoint ptr %slot to i64
  %wide = zext i8 %seed to i64
  %mixed = add i64 %address, %wide
  %bucket = urem i64 %mixed, 27
  %r = icmp ult i64 %bucket, 9
  ret i1 %r
}
