; passes: simplifycfg<switch-to-lookup>
; unchecked: @f
; No global can hold these.
; CHECK-NOT: constant
; CHECK: define

define <vscale x 4 x i32> @f(i32 %x) {
e:
  switch i32 %x, label %d [i32 0, label %a i32 1, label %b i32 2, label %c]
a:
  br label %m
b:
  br label %m
c:
  br label %m
d:
  br label %m
m:
  %r = phi <vscale x 4 x i32> [zeroinitializer, %a], [poison, %b], [undef, %c], [splat (i32 1),%d]
  ret <vscale x 4 x i32> %r
}
