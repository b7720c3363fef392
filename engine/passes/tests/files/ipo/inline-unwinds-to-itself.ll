; passes: inline
; The invoke stands in its own landing pad.
; CHECK-LABEL: @f(
; CHECK-NOT: @c(

declare void @t()
declare i32 @pers(...)

define internal void @c(i1 %x) {
  br i1 %x, label %a, label %b
a:
  call void @t()
  br label %b
b:
  call void @t()
  ret void
}

define i32 @f(i1 %x) personality ptr @pers {
e:
  invoke void @t() to label %ok unwind label %pad
pad:
  %n = phi i32 [0, %e], [%m, %pad]
  %l = landingpad {ptr,i32} catch ptr null
  %m = add i32 %n, 1
  invoke void @c(i1 %x) to label %ok unwind label %pad
ok:
  %r = phi i32 [0, %e], [%m, %pad]
  ret i32 %r
}
