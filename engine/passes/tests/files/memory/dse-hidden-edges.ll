; passes: dse
; An exception that no clause matches skips the pad, and a longjmp comes back to read the heap.
; CHECK-LABEL: @f(
; CHECK: store i32 1
; CHECK-LABEL: @heap(
; CHECK: store i32 1

@g = global i32 0
@T = external constant ptr
declare void @t() memory(inaccessiblemem: readwrite)
declare i32 @__gxx_personality_v0(...)

define void @f() personality ptr @__gxx_personality_v0 {
e:
  store i32 1, ptr @g
  invoke void @t() to label %a unwind label %b
a:
  store i32 2, ptr @g
  ret void
b:
  %l = landingpad {ptr,i32} catch ptr @T
  store i32 3, ptr @g
  ret void
}

declare i32 @_setjmp(ptr) returns_twice nounwind
declare noalias ptr @malloc(i64) nounwind
declare void @step() nounwind

define i32 @heap(ptr %buffer) {
  %p = call ptr @malloc(i64 4)
  store i32 0, ptr %p
  %jumped = call i32 @_setjmp(ptr %buffer)
  %is_first = icmp eq i32 %jumped, 0
  br i1 %is_first, label %first, label %done
first:
  store i32 1, ptr %p
  call void @step()
  store i32 2, ptr %p
  br label %done
done:
  %value = load i32, ptr %p
  ret i32 %value
}
