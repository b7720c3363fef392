; passes: instcombine,aggressive-instcombine
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@of = constant [3 x i8] c"of\00"
@often = constant [6 x i8] c"often\00"
@high = constant [3 x i8] c"o\F0\00"
@o = constant [2 x i8] c"o\00"
@texts = constant [5 x ptr] [ptr @of, ptr @often, ptr @high, ptr @o, ptr getelementptr (i8, ptr @o, i64 1)]
@format = constant [19 x i8] c"%d %d %d %d %d %d\0A\00"

declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare ptr @strstr(ptr, ptr)
declare ptr @memchr(ptr, i32, i64)
declare i32 @printf(ptr, ...)

; CHECK-LABEL: @equals(
; CHECK-NOT: @strcmp
; CHECK: icmp eq i8 {{.*}}, 111
; CHECK: icmp eq i8 {{.*}}, 102
; CHECK-NOT: @strcmp
define i32 @equals(ptr %text) {
  %order = call i32 @strcmp(ptr %text, ptr @of)
  %is_equal = icmp eq i32 %order, 0
  %r = zext i1 %is_equal to i32
  ret i32 %r
}

; CHECK-LABEL: @literal_first(
; CHECK-NOT: @strcmp
define i32 @literal_first(ptr %text) {
  %order = call i32 @strcmp(ptr @of, ptr %text)
  %r = call i32 @llvm.scmp.i32.i32(i32 %order, i32 0)
  ret i32 %r
}

; CHECK-LABEL: @too_long(
; CHECK-NEXT: @strcmp
define i32 @too_long(ptr %text) {
  %order = call i32 @strcmp(ptr %text, ptr @often)
  %is_equal = icmp eq i32 %order, 0
  %r = zext i1 %is_equal to i32
  ret i32 %r
}

; CHECK-LABEL: @prefix(
; CHECK-NOT: @strncmp
define i32 @prefix(ptr %text) {
  %order = call i32 @strncmp(ptr %text, ptr @often, i64 3)
  %is_equal = icmp eq i32 %order, 0
  %r = zext i1 %is_equal to i32
  ret i32 %r
}

; CHECK-LABEL: @starts_with(
; CHECK-NEXT: @strncmp(ptr %text, ptr @often, i64 5)
define i32 @starts_with(ptr %text) {
  %found = call ptr @strstr(ptr %text, ptr @often)
  %starts = icmp eq ptr %found, %text
  %r = zext i1 %starts to i32
  ret i32 %r
}

; CHECK-LABEL: @place_in_set(
; CHECK-NOT: @memchr
; CHECK: ret i32
define i32 @place_in_set(ptr %text) {
  %byte = load i8, ptr %text
  %letter = zext i8 %byte to i32
  %found = call ptr @memchr(ptr @of, i32 %letter, i64 3)
  %is_second = icmp ugt ptr %found, @of
  %r = zext i1 %is_second to i32
  ret i32 %r
}

; PRINTS: 1 0 0 0 0 0
; PRINTS: 0 -1 1 1 1 0
; PRINTS: 0 -1 0 0 0 0
; PRINTS: 0 1 0 0 0 0
; PRINTS: 0 1 0 0 0 1
define i32 @main() {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %slot = getelementptr ptr, ptr @texts, i64 %i
  %text = load ptr, ptr %slot
  %equals = call i32 @equals(ptr %text)
  %literal_first = call i32 @literal_first(ptr %text)
  %too_long = call i32 @too_long(ptr %text)
  %prefix = call i32 @prefix(ptr %text)
  %starts_with = call i32 @starts_with(ptr %text)
  %place_in_set = call i32 @place_in_set(ptr %text)
  call i32 (ptr, ...) @printf(ptr @format, i32 %equals, i32 %literal_first, i32 %too_long, i32 %prefix, i32 %starts_with, i32 %place_in_set)
  %next = add i64 %i, 1
  %is_done = icmp eq i64 %next, 5
  br i1 %is_done, label %end, label %loop
end:
  ret i32 0
}
