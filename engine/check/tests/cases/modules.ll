; What changes across functions: inlining, signatures, attributes and globals.
declare void @take(ptr)

;; before a callee is inlined or specialized
define i32 @f(i32 %x) {
  %r = call i32 @g(i32 %x, i32 0)
  ret i32 %r
}
define internal i32 @g(i32 %x, i32 %unused) {
  %r = add i32 %x, 1
  ret i32 %r
}
;; right
define i32 @f(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}
;; right
define i32 @f(i32 %x) {
  %r = call fastcc i32 @g(i32 %x)
  ret i32 %r
}
define internal fastcc i32 @g(i32 %x) {
  %r = add i32 %x, 1
  ret i32 %r
}
;; wrong: calling convention
define i32 @f(i32 %x) {
  %r = call i32 @g(i32 %x, i32 0)
  ret i32 %r
}
define internal fastcc i32 @g(i32 %x, i32 %unused) {
  %r = add i32 %x, 1
  ret i32 %r
}
;; wrong: returns
define i32 @f(i32 %x) {
  %r = call i32 @g(i32 %x, i32 0)
  ret i32 %r
}
define internal i32 @g(i32 %x, i32 %unused) {
  %r = add i32 %x, 2
  ret i32 %r
}

;; before a weak callee may be replaced at link time
define i32 @f() {
  %r = call i32 @g()
  ret i32 %r
}
define weak i32 @g() {
  ret i32 1
}
;; wrong: where the source calls @g
define i32 @f() {
  ret i32 1
}

;; before a body that is only there to be inlined
define i32 @f() {
  %r = call i32 @g()
  ret i32 %r
}
define available_externally i32 @g() {
  ret i32 1
}
;; right
define i32 @f() {
  %r = call i32 @g()
  ret i32 %r
}
declare i32 @g()

;; before an internal function may rely on its callers
define internal i32 @f(i32 %x, i32 %y) {
  %r = add i32 %x, %y
  ret i32 %r
}
define i32 @g(i32 %y) {
  %r = call i32 @f(i32 3, i32 %y)
  ret i32 %r
}
;; right
define internal i32 @f(i32 %x, i32 %y) {
  %r = add i32 3, %y
  ret i32 %r
}
define i32 @g(i32 %y) {
  %r = call i32 @f(i32 3, i32 %y)
  ret i32 %r
}
;; wrong: returns
define internal i32 @f(i32 %x, i32 %y) {
  %r = add i32 4, %y
  ret i32 %r
}
define i32 @g(i32 %y) {
  %r = call i32 @f(i32 3, i32 %y)
  ret i32 %r
}
;; skipped: its callers
define internal i32 @f(i32 %y) {
  %r = add i32 3, %y
  ret i32 %r
}
define i32 @g(i32 %y) {
  %r = call i32 @f(i32 %y)
  ret i32 %r
}
;; skipped: gone
define i32 @g(i32 %y) {
  %r = add i32 3, %y
  ret i32 %r
}

;; before an external function stays
define void @f() {
  ret void
}
;; wrong: no longer defined
declare void @f()
;; wrong: another type
define void @f(i8 %x) {
  ret void
}

;; before inferred attributes must hold
define ptr @f(ptr %p) {
  store i8 0, ptr %p
  ret ptr %p
}
;; right
define noundef nonnull ptr @f(ptr returned %p) nounwind memory(argmem: write) {
  store i8 0, ptr %p
  ret ptr %p
}
;; wrong: `memory`
define ptr @f(ptr %p) memory(read) {
  store i8 0, ptr %p
  ret ptr %p
}
;; wrong: `readonly`
define ptr @f(ptr readonly %p) {
  store i8 0, ptr %p
  ret ptr %p
}
;; wrong: `noreturn`
define ptr @f(ptr %p) noreturn {
  store i8 0, ptr %p
  ret ptr %p
}

;; before a variable that is never written is a constant
@v = internal global i32 5
define i32 @f() {
  %r = load i32, ptr @v
  ret i32 %r
}
;; right
define i32 @f() {
  ret i32 5
}
;; wrong: returns 6
define i32 @f() {
  ret i32 6
}

;; before a variable that is never read may go
@v = internal global i32 5
define void @f() {
  store i32 1, ptr @v
  ret void
}
;; right
define void @f() {
  ret void
}
;; wrong: @v
@v = internal global i32 5
define void @f() {
  ret void
}

;; before constants are known by their contents
@a = private unnamed_addr constant i8 1
define void @f() {
  call void @take(ptr @a)
  ret void
}
;; right
@b = private unnamed_addr constant i8 1
define void @f() {
  call void @take(ptr @b)
  ret void
}
;; wrong: other contents
@a = private unnamed_addr constant i8 2
define void @f() {
  call void @take(ptr @a)
  ret void
}

;; before an internal function whose only calls were folded
define internal i8 @f(i8 %x) {
  ret i8 %x
}
define i8 @caller() {
  %same = call i8 @f(i8 7)
  ret i8 %same
}
;; skipped: callers
define internal i8 @f(i8 %x) {
  ret i8 7
}
define i8 @caller() {
  ret i8 7
}

;; before the module's own allocator is inlined
@arena = global [64 x i8] zeroinitializer, align 16
@count = global i32 0
define ptr @malloc(i64 %size) {
  store i32 1, ptr @count
  ret ptr @arena
}
define void @f() {
  %p = call ptr @malloc(i64 8)
  call void @take(ptr %p)
  ret void
}
;; skipped: allocator
@arena = global [64 x i8] zeroinitializer, align 16
@count = global i32 0
define ptr @malloc(i64 %size) {
  store i32 1, ptr @count
  ret ptr @arena
}
define void @f() {
  store i32 1, ptr @count
  call void @take(ptr @arena)
  ret void
}

;; before a constant argument moves into its callee
define internal i32 @f(i32 %x) {
  ret i32 %x
}
define i32 @g() {
  %r = call i32 @f(i32 21)
  ret i32 %r
}
;; skipped: callers
define internal i32 @f(i32 %x) {
  ret i32 21
}
define i32 @g() {
  %r = call i32 @f(i32 poison)
  ret i32 %r
}

;; before a parameter with a far offset gains attributes
define i1 @f(ptr %p, i32 %n) {
  %end = getelementptr inbounds i64, ptr %p, i32 %n
  %r = icmp ult ptr %p, %end
  ret i1 %r
}
;; right
define i1 @f(ptr readonly %p, i32 %n) {
  %end = getelementptr inbounds i64, ptr %p, i32 %n
  %r = icmp ult ptr %p, %end
  ret i1 %r
}

;; before a library call is folded before a query
declare i32 @isascii(i32)
declare i32 @look(i32) nounwind willreturn memory(read)
declare void @stop()
define i32 @f(i32 %x) {
  %ascii = call i32 @isascii(i32 1)
  %no = icmp eq i32 %ascii, 0
  br i1 %no, label %fail, label %go
fail:
  call void @stop()
  unreachable
go:
  %r = call i32 @look(i32 %x)
  ret i32 %r
}
;; skipped: rewritten
declare i32 @look(i32) nounwind willreturn memory(read)
define i32 @f(i32 %x) {
  %r = call i32 @look(i32 %x)
  ret i32 %r
}

;; before an internal function is judged on the arguments that its callers pass
define internal i32 @f(ptr noundef %p, i32 noundef %n) {
  %x = load i32, ptr %p
  %m = urem i32 %n, 8
  %r = add i32 %x, %m
  ret i32 %r
}
define i32 @g(ptr %p, i32 %n) {
  %low = and i32 %n, 7
  %r = call i32 @f(ptr %p, i32 %low)
  ret i32 %r
}
;; skipped: callers
define internal fastcc i32 @f(ptr noundef %p, i32 noundef %n) {
  %x = load i32, ptr %p
  %r = add i32 %x, %n
  ret i32 %r
}
define i32 @g(ptr %p, i32 %n) {
  %low = and i32 %n, 7
  %r = call fastcc i32 @f(ptr %p, i32 %low)
  ret i32 %r
}
;; wrong: returns
define internal fastcc i32 @f(ptr noundef %p, i32 noundef %n) {
  %x = load i32, ptr %p
  %m = urem i32 %n, 4
  %r = add i32 %x, %m
  ret i32 %r
}
define i32 @g(ptr %p, i32 %n) {
  %low = and i32 %n, 7
  %r = call fastcc i32 @f(ptr %p, i32 %low)
  ret i32 %r
}

;; before a pointer parameter is replaced by the pointer that it led to
define internal i32 @f(ptr noundef %p) {
  %q = load ptr, ptr %p
  %r = load i32, ptr %q
  ret i32 %r
}
define i32 @g(ptr %p) {
  %r = call i32 @f(ptr %p)
  ret i32 %r
}
;; skipped: callers
define internal fastcc i32 @f(ptr noundef %q) {
  %r = load i32, ptr %q
  ret i32 %r
}
define i32 @g(ptr %p) {
  %q = load ptr, ptr %p
  %r = call fastcc i32 @f(ptr %q)
  ret i32 %r
}

;; before a field of an internal struct may hold what is stored to it elsewhere
@pair = internal global { i32, i32 } { i32 1, i32 2 }
define i32 @f() {
  %fixed = load i32, ptr @pair
  %written = load i32, ptr getelementptr (i8, ptr @pair, i64 4)
  %r = add i32 %fixed, %written
  ret i32 %r
}
define void @set(i32 %x) {
  store i32 %x, ptr getelementptr (i8, ptr @pair, i64 4)
  ret void
}
;; right
@pair = internal global { i32, i32 } { i32 1, i32 2 }
define i32 @f() {
  %written = load i32, ptr getelementptr (i8, ptr @pair, i64 4)
  %r = add i32 1, %written
  ret i32 %r
}
;; wrong: returns
@pair = internal global { i32, i32 } { i32 1, i32 2 }
define i32 @f() {
  ret i32 3
}
