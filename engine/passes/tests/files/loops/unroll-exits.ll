; passes: loop-unroll
; PRINTS: 0 5 9 -4 -9 7 9 3

@format = private constant [25 x i8] c"%d %d %d %d %d %d %d %d\0A\00"
@text = private constant [10 x i8] c"abcdefghij"

declare i32 @printf(ptr, ...)

; Both exits are counted, so the copies have neither.
; CHECK-LABEL: @checked_fill(
; CHECK: @llvm.umin
; CHECK: store
; CHECK-NOT: br i1
; CHECK-COUNT-3: store
; CHECK: br i1
define i32 @checked_fill(ptr %p, i32 %length, i32 %last) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %inside = icmp ult i32 %i, %length
  br i1 %inside, label %body, label %failure
body:
  %at = getelementptr i8, ptr %p, i32 %i
  store i8 1, ptr %at
  %next = add i32 %i, 1
  %done = icmp eq i32 %i, %last
  br i1 %done, label %exit, label %loop
failure:
  %negated = sub i32 0, %i
  ret i32 %negated
exit:
  ret i32 %i
}

; CHECK-LABEL: @find(
; CHECK-COUNT-5: load i8
define i32 @find(ptr %p, i32 %n, i8 %wanted) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i32 %i, %n
  br i1 %done, label %exit, label %body
body:
  %at = getelementptr i8, ptr %p, i32 %i
  %x = load i8, ptr %at
  %next = add i32 %i, 1
  %found = icmp eq i8 %x, %wanted
  br i1 %found, label %exit, label %loop
exit:
  ret i32 %i
}

; CHECK-LABEL: @search_in_a_nest(
; CHECK: load i8
; CHECK-NOT: load i8
; CHECK: ret
define void @search_in_a_nest(ptr %p, i32 %n, i8 %last) {
entry:
  br label %outer
outer:
  %wanted = phi i8 [ 0, %entry ], [ %another, %after ]
  br label %loop
loop:
  %i = phi i32 [ 0, %outer ], [ %next, %body ]
  %done = icmp eq i32 %i, %n
  br i1 %done, label %after, label %body
body:
  %at = getelementptr i8, ptr %p, i32 %i
  %x = load i8, ptr %at
  %next = add i32 %i, 1
  %found = icmp eq i8 %x, %wanted
  br i1 %found, label %after, label %loop
after:
  store i32 %i, ptr %p
  %another = add i8 %wanted, 20
  %more = icmp ne i8 %another, %last
  br i1 %more, label %outer, label %exit
exit:
  ret void
}

define i32 @main() {
  %bytes = alloca [10 x i8]
  %a = call i32 @checked_fill(ptr %bytes, i32 10, i32 0)
  %b = call i32 @checked_fill(ptr %bytes, i32 10, i32 5)
  %c = call i32 @checked_fill(ptr %bytes, i32 10, i32 9)
  %d = call i32 @checked_fill(ptr %bytes, i32 4, i32 9)
  %e = call i32 @checked_fill(ptr %bytes, i32 9, i32 -1)
  %f = call i32 @find(ptr @text, i32 10, i8 104)
  %g = call i32 @find(ptr @text, i32 9, i8 106)
  %h = call i32 @find(ptr @text, i32 3, i8 100)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i32 %d, i32 %e, i32 %f, i32 %g, i32 %h)
  ret i32 0
}

; CHECK-LABEL: @test_is_the_result(
; CHECK: phi i1 {{.*}}[ false, %{{.*}} ], [ false, %{{.*}} ], [ false, %{{.*}} ], [ false,
define i1 @test_is_the_result(ptr %p, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %done = icmp eq i32 %i, %n
  br i1 %done, label %exit, label %body
body:
  %at = getelementptr i8, ptr %p, i32 %i
  %x = load i8, ptr %at
  %next = add i32 %i, 1
  %found = icmp eq i8 %x, 0
  br i1 %found, label %exit, label %loop
exit:
  ret i1 %done
}
