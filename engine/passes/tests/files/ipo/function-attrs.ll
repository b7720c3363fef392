; passes: function-attrs
; unchecked: @spins
@cell = global ptr null
@limit = constant i32 3
declare void @anything(ptr)
declare noalias ptr @allocate(i64) nounwind
declare i32 @personality(...)

; CHECK: nounwind willreturn memory(none)
; CHECK-NEXT: define i32 @computes(
define i32 @computes(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %limit = load i32, ptr @limit
  ret i32 %limit
}

; CHECK: nounwind willreturn memory(argmem: readwrite)
; CHECK-NEXT: define void @moves(ptr writeonly captures(none) %to, ptr readonly captures(none) %from, ptr readnone captures(none) %idle)
define void @moves(ptr %to, ptr %from, ptr %idle) {
  %value = load i32, ptr %from
  store i32 %value, ptr %to
  ret void
}

; CHECK: memory(argmem: readwrite)
; CHECK-NEXT: define void @passes_on(ptr readonly captures(none) %from, ptr writeonly captures(none) %to)
define void @passes_on(ptr %from, ptr %to) {
  call void @moves(ptr %to, ptr %from, ptr null)
  ret void
}

; CHECK: define i1 @compares(ptr readnone captures(address) %p)
define i1 @compares(ptr %p) {
  %same = icmp eq ptr %p, @cell
  ret i1 %same
}

; CHECK: define void @keeps(ptr %p)
define void @keeps(ptr %p) {
  store ptr %p, ptr @cell
  ret void
}

; CHECK: define ptr @returns(ptr %p)
define ptr @returns(ptr %p) {
  ret ptr %p
}

; The pointer that is loaded may be an argument, or anything else.
; CHECK: memory(readwrite, inaccessiblemem: none
; CHECK-NEXT: define void @goes_further(ptr readonly captures(none) %p)
define void @goes_further(ptr %p) {
  %inner = load ptr, ptr %p
  %old = load i32, ptr %inner
  store i32 1, ptr %inner
  ret void
}

; Round the recursion, the second parameter becomes the first.
; CHECK: Function Attrs: nounwind memory(argmem: readwrite){{$}}
; CHECK-NEXT: define void @swaps(ptr %p, ptr %q, i1 %again)
define void @swaps(ptr %p, ptr %q, i1 %again) {
  store i32 0, ptr %p
  br i1 %again, label %on, label %done
on:
  call void @swaps(ptr %q, ptr %p, i1 false)
  br label %done
done:
  ret void
}

; CHECK: Function Attrs: noreturn nounwind memory(none){{$}}
; CHECK-NEXT: define void @spins()
define void @spins() {
  br label %again
again:
  br label %again
}

; CHECK: define noalias ptr @fresh()
define ptr @fresh() {
  %new = call ptr @allocate(i64 8)
  ret ptr %new
}

; CHECK: define ptr @shared()
define ptr @shared() {
  %new = call ptr @allocate(i64 8)
  store ptr %new, ptr @cell
  ret ptr %new
}

; CHECK: Function Attrs: nounwind
; CHECK-NEXT: define void @catches_all()
define void @catches_all() personality ptr @personality {
  invoke void @anything(ptr null) to label %done unwind label %pad
pad:
  %caught = landingpad {ptr, i32} catch ptr null
  ret void
done:
  ret void
}

; CHECK-NOT: Function Attrs
; CHECK: define void @catches_some()
define void @catches_some() personality ptr @personality {
  invoke void @anything(ptr null) to label %done unwind label %pad
pad:
  %caught = landingpad {ptr, i32} catch ptr @cell
  ret void
done:
  ret void
}

; Another module's copy may be the one that is linked.
; CHECK-NOT: Function Attrs
; CHECK: define linkonce_odr void @one_of_many(ptr %p) {
define linkonce_odr void @one_of_many(ptr %p) {
  ret void
}
