; passes: loop-unroll-full,gvn
; The scope is declared anew in each round of the outer loop, so the load stays there.
; CHECK: {{^}}rd:
; CHECK-NEXT: load i32, ptr %p

define i32 @f(ptr %p, ptr %tab, i64 %n) {
e:
  %v0 = load i32, ptr %p
  br label %o
o:
  %k = phi i64 [0, %e], [%k1, %ol]
  %s = phi i32 [%v0, %e], [%s1, %ol]
  br label %l
l:
  %i = phi i32 [0, %o], [%j, %l]
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
  %j = add i32 %i, 1
  %c = icmp eq i32 %j, 2
  br i1 %c, label %x, label %l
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
