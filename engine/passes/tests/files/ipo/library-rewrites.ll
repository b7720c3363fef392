; passes: inferattrs,instcombine
; also: default<O2>
; unchecked: @prints_a_line @prints_to_string
target datalayout = "e-m:e-i64:64-i128:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

@cases = constant [11 x ptr] [
  ptr @only_equality, ptr @order_matters, ptr @one_word, ptr @is_empty,
  ptr @is_blank, ptr @literal_length, ptr @prints_a_line, ptr @count_is_used,
  ptr @has_a_format, ptr @prints_to_string,
  ptr null
]
@left = global [9 x i8] c"millpond\00"
@right = global [9 x i8] c"millrace\00"
@line = private constant [7 x i8] c"flour\0A\00"
@percent = private constant [4 x i8] c"%d\0A\00"
@blanks = private constant [4 x i8] c" \0A\07\00"
declare i64 @strlen(ptr)
declare ptr @strchr(ptr, i32)
declare i32 @memcmp(ptr, ptr, i64)
declare i32 @printf(ptr, ...)
declare i32 @sprintf(ptr, ptr, ...)
declare double @log10(double)

; CHECK-LABEL: @only_equality(
; CHECK: @bcmp
define i32 @only_equality(i32 %x, i32 %y) {
  %low = and i32 %x, 7
  %size = zext i32 %low to i64
  %order = call i32 @memcmp(ptr @left, ptr @right, i64 %size)
  %is = icmp eq i32 %order, 0
  %r = zext i1 %is to i32
  ret i32 %r
}

; CHECK-LABEL: @order_matters(
; CHECK: @memcmp
define i32 @order_matters(i32 %x, i32 %y) {
  %low = and i32 %x, 7
  %size = zext i32 %low to i64
  %order = call i32 @memcmp(ptr @left, ptr @right, i64 %size)
  %r = lshr i32 %order, 31
  ret i32 %r
}

; CHECK-LABEL: @one_word(
; CHECK: load i32
; CHECK-NOT: call
; CHECK: ret
define i32 @one_word(i32 %x, i32 %y) {
  %order = call i32 @memcmp(ptr @left, ptr @right, i64 4)
  %is = icmp eq i32 %order, 0
  %r = zext i1 %is to i32
  ret i32 %r
}

; CHECK-LABEL: @is_empty(
; CHECK: load i8
; CHECK-NOT: call
; CHECK: ret
define i32 @is_empty(i32 %x, i32 %y) {
  %length = call i64 @strlen(ptr @left)
  %is = icmp eq i64 %length, 0
  %r = zext i1 %is to i32
  ret i32 %r
}

; CHECK-LABEL: @is_blank(
; CHECK-NOT: call ptr
; CHECK: ret
define i32 @is_blank(i32 %x, i32 %y) {
  %found = call ptr @strchr(ptr @blanks, i32 %x)
  %is = icmp ne ptr %found, null
  %r = zext i1 %is to i32
  ret i32 %r
}

; CHECK-LABEL: @literal_length(
; CHECK-NEXT: ret i32 5
define i32 @literal_length(i32 %x, i32 %y) {
  %end = ptrtoint ptr getelementptr inbounds (i8, ptr @line, i64 5) to i64
  %length = sub i64 %end, ptrtoint (ptr @line to i64)
  %r = trunc i64 %length to i32
  ret i32 %r
}

; CHECK-LABEL: @prints_a_line(
; CHECK: @puts
define i32 @prints_a_line(i32 %x, i32 %y) {
  call i32 (ptr, ...) @printf(ptr @line)
  ret i32 0
}

; CHECK-LABEL: @count_is_used(
; CHECK: @printf
define i32 @count_is_used(i32 %x, i32 %y) {
  %r = call i32 (ptr, ...) @printf(ptr @line)
  ret i32 %r
}

; CHECK-LABEL: @has_a_format(
; CHECK: @printf
define i32 @has_a_format(i32 %x, i32 %y) {
  call i32 (ptr, ...) @printf(ptr @percent, i32 %x)
  ret i32 0
}

; CHECK-LABEL: @prints_to_string(
; CHECK-NOT: @sprintf
; CHECK: ret i32 6
define i32 @prints_to_string(i32 %x, i32 %y) {
  %to = alloca [8 x i8]
  %r = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @line)
  ret i32 %r
}

; CHECK-LABEL: @known_logarithm(
; CHECK-NEXT: ret double 3.0
define double @known_logarithm() {
  %r = call double @log10(double 1000.0)
  ret double %r
}

; CHECK-LABEL: @pole_sets_errno(
; CHECK: @log10
define double @pole_sets_errno() {
  %r = call double @log10(double 0.0)
  ret double %r
}
