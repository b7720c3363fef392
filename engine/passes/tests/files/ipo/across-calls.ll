; passes: ipsccp,globalopt,poison-dead-args,globaldce
; also: default<O2>
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

$group = comdat any
@cases = constant [6 x ptr] [ptr @constants, ptr @modes, ptr @variables, ptr @ignored, ptr @aliased, ptr null]

; CHECK-DAG: @unchanged = internal constant
; CHECK-DAG: @reset = internal constant
; CHECK-DAG: @changed = internal global
; CHECK-DAG: @handed_out = internal global
; CHECK-DAG: @exported = global
; CHECK-DAG: @companion = linkonce_odr global
@unchanged = internal global [2 x i32] [i32 4, i32 9]
@reset = internal global i32 6
@changed = internal global i32 0
@handed_out = internal global i32 1
@exported = global i32 2
@companion = linkonce_odr global i32 0, comdat($group)
; CHECK-NOT: @unread
; CHECK-NOT: @only_for_the_dead
@unread = internal global i32 0
@only_for_the_dead = private constant ptr @dead
@other_name = dso_local alias i32 (i32), ptr @named
@weak_name = weak alias i32 (i32), ptr @named

declare i32 @note(i32)

; CHECK-LABEL: define internal i32 @inner(
; CHECK-NEXT: mul i32 %x, 3
define internal i32 @inner(i32 %x, i32 %scale) noinline {
  %scaled = mul i32 %x, %scale
  ret i32 %scaled
}

define internal i32 @outer(i32 %x, i32 %scale) noinline {
  %result = call i32 @inner(i32 %x, i32 %scale)
  ret i32 %result
}

; CHECK-LABEL: define i32 @open_to_all(
; CHECK-NEXT: ret i32 %x
define i32 @open_to_all(i32 %x) noinline {
  ret i32 %x
}

define i32 @seven(i32 %x) noinline {
  %seen = call i32 @note(i32 %x)
  ret i32 7
}

define linkonce_odr i32 @group() noinline comdat {
  ret i32 8
}

; CHECK-LABEL: define i32 @constants(
; CHECK: call i32 @seven
; CHECK: %sum = add i32 %second, 7
; CHECK: %all = add i32 %sum, %eight
define i32 @constants(i32 %a, i32 %b) {
  %one = call i32 @open_to_all(i32 1)
  %first = call i32 @outer(i32 %a, i32 3)
  %second = call i32 @inner(i32 %first, i32 3)
  %seven = call i32 @seven(i32 %one)
  %eight = call i32 @group()
  %sum = add i32 %second, %seven
  %all = add i32 %sum, %eight
  ret i32 %all
}

; CHECK-NOT: @slow_path
define internal i32 @slow_path(i32 %x) noinline {
  %seen = call i32 @note(i32 %x)
  ret i32 %seen
}

; CHECK-LABEL: define internal i32 @by_mode(
; CHECK-NOT: @slow_path
; CHECK: call i32 @note
define internal i32 @by_mode(i32 %x, i8 %mode, i1 %loud) noinline {
  %wide = zext i8 %mode to i64
  switch i64 %wide, label %fast [i64 0, label %slow]
slow:
  %slowly = call i32 @slow_path(i32 %x)
  ret i32 %slowly
fast:
  br i1 %loud, label %tell, label %done
tell:
  %seen = call i32 @note(i32 %x)
  br label %done
done:
  ret i32 %x
}

define i32 @modes(i32 %a, i32 %b) {
  %quiet = call i32 @by_mode(i32 %a, i8 2, i1 false)
  %loud = call i32 @by_mode(i32 %b, i8 2, i1 true)
  %sum = add i32 %quiet, %loud
  ret i32 %sum
}

define void @bump(ptr %at) noinline {
  %old = load i32, ptr %at
  %new = add i32 %old, 1
  store i32 %new, ptr %at
  ret void
}

; CHECK-LABEL: define i32 @variables(
; CHECK-NOT: store i32 6
; CHECK: store i32 %a, ptr @changed
define i32 @variables(i32 %a, i32 %b) {
  %index = and i32 %a, 1
  %at = getelementptr i32, ptr @unchanged, i32 %index
  %1 = load i32, ptr %at
  store i32 6, ptr @reset
  store i32 %b, ptr @unread
  call void @bump(ptr @handed_out)
  %2 = load i32, ptr @reset
  %3 = load i32, ptr @changed
  %4 = load i32, ptr @handed_out
  %5 = load i32, ptr @exported
  store i32 %a, ptr @changed
  %s1 = add i32 %1, %2
  %s2 = add i32 %s1, %3
  %s3 = add i32 %s2, %4
  %s4 = add i32 %s3, %5
  ret i32 %s4
}

; CHECK-LABEL: define internal i32 @takes_two(i32 noundef %used, i32 %unused)
define internal i32 @takes_two(i32 noundef %used, i32 noundef %unused) noinline {
  ret i32 %used
}

; CHECK-LABEL: define i32 @ignored(
; CHECK-NEXT: call i32 @takes_two(i32 noundef %a, i32 poison)
define i32 @ignored(i32 %a, i32 %b) {
  %costly = mul i32 %b, %b
  %result = call i32 @takes_two(i32 noundef %a, i32 noundef %costly)
  ret i32 %result
}

define dso_local i32 @named(i32 %x) noinline {
  %next = add i32 %x, 1
  ret i32 %next
}

; CHECK-LABEL: define i32 @aliased(
; CHECK-NEXT: call i32 @named(
; CHECK-NEXT: call i32 @weak_name(
define i32 @aliased(i32 %a, i32 %b) {
  %first = call i32 @other_name(i32 %a)
  %second = call i32 @weak_name(i32 %first)
  ret i32 %second
}

; CHECK-NOT: @dead
define internal void @dead() {
  %self = load ptr, ptr @only_for_the_dead
  call void %self()
  ret void
}
