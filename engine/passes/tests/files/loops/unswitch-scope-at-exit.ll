; passes: simple-loop-unswitch,licm
; The exit must not pass over the declaration, which keeps the load in the outer loop.
; CHECK: {{^}}rd:
; CHECK-NEXT: load i32, ptr %p

declare i1 @c() memory(inaccessiblemem: readwrite) nounwind willreturn

define i32 @f(ptr dereferenceable(4) align 4 %p, ptr %tab, i64 %n, ptr %flags) {
e:
  br label %o
o:
  %k = phi i64 [0, %e], [%k1, %ol]
  %s = phi i32 [0, %e], [%s1, %ol]
  %inv = call i1 @c()
  br label %l
l:
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  br i1 %inv, label %x, label %l2
l2:
  %c = call i1 @c()
  br i1 %c, label %l, label %out
out:
  ret i32 -1
x:
  %odd = trunc i64 %k to i1
  br i1 %odd, label %rd, label %wr
rd:
  %v = load i32, ptr %p, !alias.scope !0
  br label %ol
wr:
  store i32 7, ptr %tab, !noalias !0
  br label %ol
ol:
  %s1 = phi i32 [%v, %rd], [%s, %wr]
  %k1 = add i64 %k, 1
  %d = icmp eq i64 %k1, %n
  br i1 %d, label %r, label %o
r:
  ret i32 %s1
}

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
