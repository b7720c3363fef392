; Unknown functions, escaped locals, exceptions and the C library.
target triple = "x86_64-pc-linux-gnu"
@count = external global i32
@text = private unnamed_addr constant [3 x i8] c"hi\00"
declare void @act(i32)
declare void @take(ptr)
declare void @peek(ptr captures(none) readonly)
declare i32 @ask(i32) nounwind willreturn memory(read)
declare i32 @personality(...)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @strlen(ptr)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @bcmp(ptr, ptr, i64)
declare i32 @printf(ptr, ...)
declare i32 @putchar(i32)

;; before calls keep their order and arguments
define void @f(i32 %x) {
  call void @act(i32 %x)
  call void @act(i32 2)
  ret void
}
;; right
define void @f(i32 %x) {
  call void @act(i32 %x)
  call void @act(i32 2)
  ret void
}
;; wrong: calls @act(2)
define void @f(i32 %x) {
  call void @act(i32 2)
  call void @act(i32 %x)
  ret void
}
;; wrong: returns where
define void @f(i32 %x) {
  call void @act(i32 %x)
  ret void
}

;; before a call may read a global
define void @f() {
  store i32 1, ptr @count
  call void @act(i32 0)
  store i32 2, ptr @count
  ret void
}
;; wrong: @count
define void @f() {
  call void @act(i32 0)
  store i32 2, ptr @count
  ret void
}

;; before a call may write a global
define i32 @f() {
  store i32 1, ptr @count
  call void @act(i32 0)
  %r = load i32, ptr @count
  ret i32 %r
}
;; wrong: returns 1
define i32 @f() {
  store i32 1, ptr @count
  call void @act(i32 0)
  %r = load i32, ptr @count
  ret i32 1
}

;; before but not what is noalias
define i32 @f(ptr noalias %p) {
  store i32 1, ptr %p
  call void @act(i32 0)
  %r = load i32, ptr %p
  ret i32 %r
}
;; right
define i32 @f(ptr noalias %p) {
  store i32 1, ptr %p
  call void @act(i32 0)
  %r = load i32, ptr %p
  ret i32 1
}

;; before a call may never return
define i32 @f(i32 %x) {
  call void @act(i32 0)
  %r = udiv i32 1, %x
  ret i32 %r
}
;; wrong: division
define i32 @f(i32 %x) {
  %r = udiv i32 1, %x
  call void @act(i32 0)
  ret i32 %r
}

;; before calls that only read may be merged
define i32 @f(i32 %x) {
  %a = call i32 @ask(i32 %x)
  %b = call i32 @ask(i32 %x)
  %r = sub i32 %a, %b
  ret i32 %r
}
;; right
define i32 @f(i32 %x) {
  ret i32 0
}

;; before but not across a write
define i32 @f(i32 %x) {
  %a = call i32 @ask(i32 %x)
  call void @act(i32 0)
  %b = call i32 @ask(i32 %x)
  %r = sub i32 %a, %b
  ret i32 %r
}
;; wrong: returns 0
define i32 @f(i32 %x) {
  %a = call i32 @ask(i32 %x)
  call void @act(i32 0)
  %b = call i32 @ask(i32 %x)
  %r = sub i32 %a, %a
  ret i32 %r
}

;; before an escaped local is seen and written later
define i32 @f() {
  %a = alloca i32
  call void @take(ptr %a)
  store i32 1, ptr %a
  call void @act(i32 0)
  %r = load i32, ptr %a
  ret i32 %r
}
;; right
define i32 @f() {
  %b = alloca [4 x i32]
  %a = getelementptr i32, ptr %b, i64 2
  call void @take(ptr %a)
  store i32 1, ptr %a
  call void @act(i32 0)
  %r = load i32, ptr %a
  ret i32 %r
}
;; wrong: returns 1
define i32 @f() {
  %a = alloca i32
  call void @take(ptr %a)
  store i32 1, ptr %a
  call void @act(i32 0)
  %r = load i32, ptr %a
  ret i32 1
}
;; wrong: in the byte
define i32 @f() {
  %a = alloca i32
  call void @take(ptr %a)
  call void @act(i32 0)
  %r = load i32, ptr %a
  ret i32 %r
}
;; wrong: `tail`
define i32 @f() {
  %a = alloca i32
  tail call void @take(ptr %a)
  store i32 1, ptr %a
  call void @act(i32 0)
  %r = load i32, ptr %a
  ret i32 %r
}

;; before a copy may be replaced by its original
define void @f() {
  %a = alloca [3 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @text, i64 3, i1 false)
  call void @peek(ptr %a)
  ret void
}
;; right
define void @f() {
  call void @peek(ptr @text)
  ret void
}
;; wrong: in the byte
define void @f() {
  %a = alloca [3 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @text, i64 1, i1 false)
  call void @peek(ptr %a)
  ret void
}

;; before a local behind a local
define void @f(i32 %x) {
  %a = alloca i32
  %b = alloca ptr
  store i32 %x, ptr %a
  store ptr %a, ptr %b
  call void @take(ptr %b)
  ret void
}
;; right
define void @f(i32 %x) {
  %b = alloca ptr
  %a = alloca i32
  store i32 %x, ptr %a
  store ptr %a, ptr %b
  call void @take(ptr %b)
  ret void
}
;; wrong: in the byte
define void @f(i32 %x) {
  %a = alloca i32
  %b = alloca ptr
  store i32 0, ptr %a
  store ptr %a, ptr %b
  call void @take(ptr %b)
  ret void
}

;; before an exception runs its cleanup
define void @f() personality ptr @personality {
entry:
  invoke void @act(i32 0) to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  store i32 1, ptr @count
  resume { ptr, i32 } %e
}
;; right
define void @f() personality ptr @personality {
entry:
  invoke void @act(i32 0) to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  store i32 1, ptr @count
  resume { ptr, i32 } %e
}
;; wrong: unwinds
define void @f() {
  call void @act(i32 0)
  ret void
}
;; wrong: nounwind
define void @f() nounwind personality ptr @personality {
entry:
  invoke void @act(i32 0) to label %ok unwind label %pad
ok:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  store i32 1, ptr @count
  resume { ptr, i32 } %e
}

;; before an allocation may be removed
define i32 @f(i32 %x) {
  %p = call ptr @malloc(i64 4)
  store i32 %x, ptr %p
  %r = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %r
}
;; right
define i32 @f(i32 %x) {
  ret i32 %x
}
;; wrong: not alive
define i32 @f(i32 %x) {
  %p = call ptr @malloc(i64 4)
  store i32 %x, ptr %p
  call void @free(ptr %p)
  %r = load i32, ptr %p
  ret i32 %r
}

;; before the caller's memory must still be freed
define void @f(ptr %p) {
  call void @free(ptr %p)
  ret void
}
;; wrong: not freed
define void @f(ptr %p) {
  ret void
}

;; before strings are known
define i64 @f() {
  %r = call i64 @strlen(ptr @text)
  ret i64 %r
}
;; right
define i64 @f() {
  ret i64 2
}
;; wrong: returns 3
define i64 @f() {
  ret i64 3
}

;; before memcmp as bcmp
define i1 @f(ptr %p, ptr %q) {
  %c = call i32 @memcmp(ptr %p, ptr %q, i64 2)
  %r = icmp eq i32 %c, 0
  ret i1 %r
}
;; right
define i1 @f(ptr %p, ptr %q) {
  %c = call i32 @bcmp(ptr %p, ptr %q, i64 2)
  %r = icmp eq i32 %c, 0
  ret i1 %r
}
;; wrong: returns true
define i1 @f(ptr %p, ptr %q) {
  %c = call i32 @memcmp(ptr %p, ptr %q, i64 1)
  %r = icmp eq i32 %c, 0
  ret i1 %r
}

;; before printf is not modelled
define void @f() {
  call i32 (ptr, ...) @printf(ptr @text)
  ret void
}
;; skipped: library call
define void @f() {
  call i32 @putchar(i32 104)
  call i32 @putchar(i32 105)
  ret void
}

;; before variadic arguments
define i64 @f(i64 %x) {
  %r = call i64 (...) @first(i64 %x)
  ret i64 %r
}
define internal i64 @first(...) {
  %l = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %l)
  %o = getelementptr i8, ptr %l, i64 8
  %p = load ptr, ptr %o
  %r = load i64, ptr %p
  ret i64 %r
}
;; right
define i64 @f(i64 %x) {
  ret i64 %x
}

;; before a library function that is called with another type
define i64 @f() {
  %r = call i64 @memcmp()
  ret i64 %r
}
;; skipped: another type
define i64 @f() {
  ret i64 0
}

;; before a store may not sink past a call that unwinds
define void @f(ptr noalias %p) {
  store i8 1, ptr %p
  call void @act(i32 0)
  ret void
}
;; wrong: unwinds with
define void @f(ptr noalias %p) {
  call void @act(i32 0)
  store i8 1, ptr %p
  ret void
}

;; before assembly unwinds only if it says so
define i32 @f() personality ptr null {
  invoke void asm sideeffect "", ""() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret i32 1
done:
  ret i32 0
}
;; right
define i32 @f() {
  call void asm sideeffect "", ""()
  ret i32 0
}

;; before fast-math flags bind the result of any call
declare double @measure()
define i1 @f() {
  %x = call nnan double @measure()
  %r = fcmp ord double %x, %x
  ret i1 %r
}
;; right
declare double @measure()
define i1 @f() {
  %x = call nnan double @measure()
  ret i1 true
}
;; wrong: returns false
declare double @measure()
define i1 @f() {
  %x = call nnan double @measure()
  ret i1 false
}

;; before a library function that only reads becomes a load
@bytes = external global [0 x i8]
declare ptr @memrchr(ptr, i32, i64) nounwind willreturn memory(argmem: read)
define ptr @f() {
  %r = call ptr @memrchr(ptr @bytes, i32 7, i64 1)
  ret ptr %r
}
;; skipped: rewritten
@bytes = external global [0 x i8]
define ptr @f() {
  %byte = load i8, ptr @bytes
  %found = icmp eq i8 %byte, 7
  %r = select i1 %found, ptr @bytes, ptr null
  ret ptr %r
}

;; before a store is dead before its object is freed through a pointer
define void @f(ptr %p, ptr %release) {
  store i8 1, ptr %p
  call void %release(ptr allocptr %p) allockind("free")
  ret void
}
;; skipped: allocator
define void @f(ptr %p, ptr %release) {
  call void %release(ptr allocptr %p) allockind("free")
  ret void
}
