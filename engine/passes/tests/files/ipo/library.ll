; passes: inferattrs,instcombine
; also: default<O2>
; unchecked: @copies @one_byte
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@cases = constant [5 x ptr] [ptr @known_text, ptr @one_byte, ptr @copies, ptr @not_builtin, ptr null]
@word = private constant [6 x i8] c"mill\00x"
@other = private constant [5 x i8] c"milk\00"
@empty = private constant [1 x i8] zeroinitializer
@changing = global [5 x i8] c"mill\00"

; CHECK: nounwind willreturn memory(argmem: read)
; CHECK-NEXT: declare i64 @strlen(ptr readonly captures(none))
declare i64 @strlen(ptr)
; CHECK: declare ptr @strchr(ptr readonly, i32)
declare ptr @strchr(ptr, i32)
; CHECK: errnomem: write
; CHECK-NEXT: declare noalias ptr @malloc(i64)
declare ptr @malloc(i64)
; This is not the library's.
; CHECK: declare i32 @strnlen(ptr){{$}}
declare i32 @strnlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @strcpy(ptr, ptr)
declare ptr @__memset_chk(ptr, i32, i64, i64)
declare i32 @isdigit(i32)
declare double @pow(double, double)
declare void @free(ptr)

; CHECK-LABEL: @known_text(
; CHECK-NEXT: ret i32 108
define i32 @known_text(i32 %a, i32 %b) {
  call void @free(ptr null)
  %length = call i64 @strlen(ptr getelementptr (i8, ptr @word, i64 1))
  %same = call i32 @strncmp(ptr @word, ptr @other, i64 3)
  %order = call i32 @strcmp(ptr @word, ptr @other)
  %after = icmp sgt i32 %order, 0
  %found = call ptr @strchr(ptr @word, i32 105)
  %letter = load i8, ptr %found
  %wide = zext i8 %letter to i32
  %short = trunc i64 %length to i32
  %sum = add i32 %wide, %short
  %result = select i1 %after, i32 %sum, i32 %same
  ret i32 %result
}

; CHECK-LABEL: @one_byte(
; CHECK-NOT: call
; CHECK: call i64 @strlen(ptr @changing)
define i32 @one_byte(i32 %a, i32 %b) {
  %text = alloca i32
  %low = and i32 %a, 255
  store i32 %low, ptr %text
  %filled = call i32 @strcmp(ptr %text, ptr @empty)
  %order = call i32 @memcmp(ptr %text, ptr @word, i64 1)
  %digit = call i32 @isdigit(i32 %low)
  %length = call i64 @strlen(ptr @changing)
  %is_filled = icmp sgt i32 %filled, 0
  %is_before = icmp slt i32 %order, 0
  %is_digit = icmp ne i32 %digit, 0
  %some = xor i1 %is_filled, %is_before
  %all = xor i1 %some, %is_digit
  %short = trunc i64 %length to i32
  %result = select i1 %all, i32 %short, i32 0
  ret i32 %result
}

; CHECK-LABEL: @copies(
; CHECK: @llvm.memset
; CHECK: @llvm.memcpy{{.*}} i64 5,
; CHECK: call ptr @__memset_chk
define i32 @copies(i32 %a, i32 %b) {
  %buffer = alloca [16 x i8]
  %filled = call ptr @__memset_chk(ptr %buffer, i32 %a, i64 16, i64 16)
  %copied = call ptr @strcpy(ptr %filled, ptr @word)
  %low = and i32 %b, 3
  %size = zext i32 %low to i64
  %checked = call ptr @__memset_chk(ptr %buffer, i32 0, i64 %size, i64 16)
  %at = getelementptr i8, ptr %copied, i64 2
  %result = load i32, ptr %at, align 1
  ret i32 %result
}

; CHECK-LABEL: @not_builtin(
; CHECK-NEXT: call i64 @strlen
define i32 @not_builtin(i32 %a, i32 %b) "no-builtins" {
  %length = call i64 @strlen(ptr @word)
  %short = trunc i64 %length to i32
  ret i32 %short
}

; CHECK-LABEL: @squares(
; CHECK-NEXT: fmul double %x, %x
; CHECK-NEXT: call double @pow
define double @squares(double %x) {
  %quiet = call double @pow(double %x, double 2.0) memory(none)
  %loud = call double @pow(double %quiet, double 2.0)
  ret double %loud
}
