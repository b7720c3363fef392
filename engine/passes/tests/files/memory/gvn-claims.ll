; passes: gvn
; The second load reuses the value of the first, and must not get its poison.
; CHECK-NOT: !range

declare void @use(i32) memory(inaccessiblemem: readwrite) nounwind willreturn
@g = global i32 0

define i32 @f(i1 %c) {
e:
  br i1 %c, label %a, label %b
a:
  store i32 1, ptr @g
  br label %m
b:
  br label %m
m:
  %z = load i32, ptr @g, !range !0
  call void @use(i32 %z)
  %w = load i32, ptr @g
  %t = icmp eq i32 %w, 0
  %u = zext i1 %t to i32
  ret i32 %u
}

!0 = !{i32 1, i32 10}
