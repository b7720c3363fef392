; passes: default<O2>
@table = internal constant [3 x ptr] [ptr null, ptr null, ptr @area]
declare noalias ptr @malloc(i64)
declare void @free(ptr)

define internal i32 @area(ptr %object) {
  %field = getelementptr i8, ptr %object, i64 8
  %side = load i32, ptr %field
  %area = mul i32 %side, %side
  ret i32 %area
}

define internal ptr @make(i32 %side) {
  %object = call ptr @malloc(i64 16)
  store ptr getelementptr inbounds inrange(-8, 16) (i8, ptr @table, i64 8), ptr %object
  %field = getelementptr i8, ptr %object, i64 8
  store i32 %side, ptr %field
  ret ptr %object
}

; CHECK-LABEL: @made_here(
; CHECK-NOT: call i32
; CHECK: mul i32 %side, %side
define i32 @made_here(i32 %side) {
  %object = call ptr @make(i32 %side)
  %table = load ptr, ptr %object
  %slot = getelementptr inbounds i8, ptr %table, i64 8
  %method = load ptr, ptr %slot
  %area = call i32 %method(ptr %object)
  call void @free(ptr %object)
  ret i32 %area
}
