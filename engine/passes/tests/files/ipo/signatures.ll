; passes: argpromotion,sroa
; also: deadargelim
@cases = constant [5 x ptr] [ptr @drops, ptr @promotes, ptr @changed_first, ptr @may_be_null, ptr null]
@escaped = global ptr @known_elsewhere
declare i32 @note(i32)
declare i32 @__gcc_personality_v0(...)

; CHECK: define internal void @ignores(i32 signext %used)
define internal noundef i32 @ignores(i32 noundef %ignored, i32 signext %used) {
  %r = call i32 @note(i32 %used)
  ret i32 %r
}

; CHECK: define internal i32 @known_elsewhere(i32 %ignored)
define internal i32 @known_elsewhere(i32 %ignored) {
  ret i32 1
}

; CHECK-LABEL: @drops(
; CHECK-NOT: mul
; CHECK: call void @ignores(i32 signext %b)
; CHECK: invoke void @ignores(i32 signext %a)
define i32 @drops(i32 %a, i32 %b) personality ptr @__gcc_personality_v0 {
  %square = mul i32 %a, %a
  call noundef i32 @ignores(i32 noundef %square, i32 signext %b)
  call i32 @known_elsewhere(i32 %a)
  invoke i32 @ignores(i32 noundef 0, i32 signext %a) to label %done unwind label %pad
done:
  ret i32 %b
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
}

; CHECK: define internal i32 @reads_pair(i32 %0, i32 %1)
define internal i32 @reads_pair(ptr noalias readonly align 4 dereferenceable(8) %pair) {
  %at = getelementptr i8, ptr %pair, i64 4
  %second = load i32, ptr %at
  call i32 @note(i32 %second)
  %first = load i32, ptr %pair
  %r = sub i32 %first, %second
  ret i32 %r
}

; CHECK-LABEL: @promotes(
; CHECK-NEXT: call i32 @reads_pair(i32 %a, i32 %b)
define i32 @promotes(i32 %a, i32 %b) {
  %pair = alloca [2 x i32]
  store i32 %a, ptr %pair
  %at = getelementptr i8, ptr %pair, i64 4
  store i32 %b, ptr %at
  %r = call i32 @reads_pair(ptr %pair)
  ret i32 %r
}

; CHECK: define internal i32 @writes_then_reads(ptr %to, ptr readonly dereferenceable(4) %from)
define internal i32 @writes_then_reads(ptr %to, ptr readonly dereferenceable(4) %from) {
  %next = getelementptr i8, ptr %to, i64 4
  store i32 7, ptr %to
  store i32 8, ptr %next
  %r = load i32, ptr %from
  ret i32 %r
}

define i32 @changed_first(i32 %a, i32 %b) {
  %written = alloca [2 x i32]
  %read = alloca i32
  store i32 %a, ptr %read
  %r = call i32 @writes_then_reads(ptr %written, ptr %read)
  ret i32 %r
}

; CHECK: define internal i32 @reads_if(i1 %given, ptr noalias readonly %from)
define internal i32 @reads_if(i1 %given, ptr noalias readonly %from) {
  br i1 %given, label %read, label %none
read:
  %r = load i32, ptr %from
  ret i32 %r
none:
  ret i32 0
}

define i32 @may_be_null(i32 %a, i32 %b) {
  %slot = alloca i32
  store i32 %a, ptr %slot
  %one = call i32 @reads_if(i1 true, ptr %slot)
  %other = call i32 @reads_if(i1 false, ptr null)
  %r = add i32 %one, %other
  ret i32 %r
}
