; passes: gvn

; CHECK-LABEL: @forwards(
; CHECK: ret i64 7
define i64 @forwards(ptr %string, i64 %at) {
  store i64 7, ptr %string
  %buffer = getelementptr inbounds i8, ptr %string, i64 8
  %letter = getelementptr inbounds nuw i8, ptr %buffer, i64 %at
  store i8 0, ptr %letter
  %length = load i64, ptr %string
  ret i64 %length
}

; CHECK-LABEL: @either_way(
; CHECK: ret i64 %length
define i64 @either_way(ptr %string, i64 %at) {
  store i64 7, ptr %string
  %buffer = getelementptr inbounds i8, ptr %string, i64 8
  %letter = getelementptr inbounds i8, ptr %buffer, i64 %at
  store i8 0, ptr %letter
  %length = load i64, ptr %string
  ret i64 %length
}
