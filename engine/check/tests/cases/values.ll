; Undef, freeze, vectors, intrinsics, and functions that cannot be judged.

;; before undef may become any value, but not poison
define i8 @f() {
  %r = or i8 undef, 1
  ret i8 %r
}
;; right
define i8 @f() {
  ret i8 7
}
;; wrong: returns 6
define i8 @f() {
  ret i8 6
}
;; wrong: poison
define i8 @f() {
  ret i8 poison
}

;; before a frozen value is one value
define i8 @f(i8 %x) {
  %z = freeze i8 %x
  %r = sub i8 %z, %z
  ret i8 %r
}
;; right
define i8 @f(i8 %x) {
  ret i8 0
}
;; wrong: returns
define i8 @f(i8 %x) {
  %z = freeze i8 %x
  %y = freeze i8 %x
  %r = sub i8 %z, %y
  ret i8 %r
}

;; before the source may choose either way
define i8 @f(i1 %c) {
entry:
  %z = freeze i1 %c
  br i1 %z, label %a, label %b
a:
  ret i8 1
b:
  ret i8 2
}
;; right
define i8 @f(i1 %c) {
  %n = xor i1 %c, true
  %z = freeze i1 %n
  %r = select i1 %z, i8 2, i8 1
  ret i8 %r
}
;; wrong: poison
define i8 @f(i1 %c) {
  %r = select i1 %c, i8 1, i8 2
  ret i8 %r
}

;; before a wide freeze
define i64 @f(i64 %x) {
  %z = freeze i64 %x
  ret i64 %z
}
;; right
define i64 @f(i64 %x) {
  %y = xor i64 %x, 0
  %z = freeze i64 %y
  ret i64 %z
}
;; wrong: poison
define i64 @f(i64 %x) {
  ret i64 %x
}

;; before constants of the function are tried
define i1 @f(i64 %x) {
  %r = icmp ult i64 %x, 123456789012
  ret i1 %r
}
;; right
define i1 @f(i64 %x) {
  %r = icmp ule i64 %x, 123456789011
  ret i1 %r
}
;; wrong: returns true
define i1 @f(i64 %x) {
  %r = icmp ule i64 %x, 123456789012
  ret i1 %r
}

;; before a rotation
define i8 @f(i8 %x, i8 noundef %n) {
  %r = call i8 @llvm.fshl.i8(i8 %x, i8 %x, i8 %n)
  ret i8 %r
}
;; right
define i8 @f(i8 %x, i8 noundef %n) {
  %m = sub i8 0, %n
  %r = call i8 @llvm.fshr.i8(i8 %x, i8 %x, i8 %m)
  ret i8 %r
}
;; wrong: returns
define i8 @f(i8 %x, i8 noundef %n) {
  %r = call i8 @llvm.fshr.i8(i8 %x, i8 %x, i8 %n)
  ret i8 %r
}

;; before a saturating sum
define i8 @f(i8 %x, i8 %y) {
  %r = call i8 @llvm.uadd.sat.i8(i8 %x, i8 %y)
  ret i8 %r
}
;; right
define i8 @f(i8 %x, i8 %y) {
  %p = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 %y)
  %s = extractvalue { i8, i1 } %p, 0
  %o = extractvalue { i8, i1 } %p, 1
  %r = select i1 %o, i8 -1, i8 %s
  ret i8 %r
}
;; wrong: returns
define i8 @f(i8 %x, i8 %y) {
  %r = call i8 @llvm.sadd.sat.i8(i8 %x, i8 %y)
  ret i8 %r
}

;; before lanes as bits
define i1 @f(<4 x i1> %v) {
  %r = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %v)
  ret i1 %r
}
;; right
define i1 @f(<4 x i1> %v) {
  %b = bitcast <4 x i1> %v to i4
  %r = icmp ne i4 %b, 0
  ret i1 %r
}
;; wrong: returns
define i1 @f(<4 x i1> %v) {
  %r = call i1 @llvm.vector.reduce.xor.v4i1(<4 x i1> %v)
  ret i1 %r
}

;; before always undefined
define i8 @f(i8 %x) {
  %r = udiv i8 %x, 0
  ret i8 %r
}
;; skipped: undefined behaviour
define i8 @f(i8 %x) {
  ret i8 1
}

;; before an endless loop is not agreement
define void @f() {
  ret void
}
;; skipped: for ever
define void @f() {
entry:
  br label %l
l:
  br label %l
}

;; before a type without values
define i256 @f(i256 %x) {
  ret i256 %x
}
;; skipped: type
define i256 @f(i256 %x) {
  ret i256 0
}

;; before a block behind conditions that chance does not meet is reached
define i32 @f(ptr %p, i32 %size) {
  %key = load i32, ptr %p
  %scaled = mul i32 %key, 3
  %mixed = xor i32 %scaled, %size
  %is_magic = icmp eq i32 %mixed, 90210
  %rest = urem i32 %size, 12
  %is_whole = icmp eq i32 %rest, 0
  %above = sub i32 %size, 13
  %fits = icmp ult i32 %above, 30
  br i1 %fits, label %sized, label %out
sized:
  br i1 %is_whole, label %whole, label %out
whole:
  br i1 %is_magic, label %deep, label %out
deep:
  ret i32 1
out:
  ret i32 0
}
;; right
define i32 @f(ptr %p, i32 %size) {
  %key = load i32, ptr %p
  %scaled = mul i32 %key, 3
  %mixed = xor i32 %scaled, %size
  %is_magic = icmp eq i32 %mixed, 90210
  %rest = urem i32 %size, 12
  %is_whole = icmp eq i32 %rest, 0
  %above = sub i32 %size, 13
  %fits = icmp ult i32 %above, 30
  br i1 %fits, label %sized, label %out
sized:
  br i1 %is_whole, label %whole, label %out
whole:
  br i1 %is_magic, label %deep, label %out
deep:
  ret i32 1
out:
  ret i32 0
}
;; wrong: returns 2
define i32 @f(ptr %p, i32 %size) {
  %key = load i32, ptr %p
  %scaled = mul i32 %key, 3
  %mixed = xor i32 %scaled, %size
  %is_magic = icmp eq i32 %mixed, 90210
  %rest = urem i32 %size, 12
  %is_whole = icmp eq i32 %rest, 0
  %above = sub i32 %size, 13
  %fits = icmp ult i32 %above, 30
  br i1 %fits, label %sized, label %out
sized:
  br i1 %is_whole, label %whole, label %out
whole:
  br i1 %is_magic, label %deep, label %out
deep:
  ret i32 2
out:
  ret i32 0
}

;; before a constant that is cast by way of a vector is not taken for one of its lanes
define i64 @f(i64 %x) {
  %r = and i64 %x, xor (i64 bitcast (<2 x float> bitcast (i64 -1 to <2 x float>) to i64), i64 -1)
  ret i64 %r
}
;; skipped: constant
define i64 @f(i64 %x) {
  ret i64 0
}
