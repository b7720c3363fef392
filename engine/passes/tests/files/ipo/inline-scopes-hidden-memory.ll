; passes: inline
; Calls that also touch inaccessible memory are in no parameter's scope.
; CHECK-LABEL: @f(
; CHECK-NOT: call i32 @c(
; CHECK-NOT: !alias.scope

declare i32 @get(ptr captures(none)) nounwind willreturn memory(argmem: read, inaccessiblemem: read)
declare void @set(ptr captures(none)) nounwind willreturn memory(argmem: readwrite, inaccessiblemem: readwrite)

define internal i32 @c(ptr noalias %p, ptr noalias %q, i32 %n) {
e:
  br label %h
h:
  %i = phi i32 [0, %e], [%j, %h]
  %s = phi i32 [0, %e], [%t, %h]
  %a = call i32 @get(ptr %p)
  call void @set(ptr %q)
  %b = call i32 @get(ptr %p)
  %d = sub i32 %b, %a
  %t = add i32 %s, %d
  %j = add i32 %i, 1
  %c = icmp ult i32 %j, %n
  br i1 %c, label %h, label %x
x:
  ret i32 %t
}

define i32 @f(ptr %p, ptr %q, i32 %n) {
  %r = call i32 @c(ptr %p, ptr %q, i32 %n)
  ret i32 %r
}
