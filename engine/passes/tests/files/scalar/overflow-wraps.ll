; passes: correlated-propagation,sccp,instcombine
; unchecked: @range

; CHECK-LABEL: @constants(
; CHECK-NEXT: ret [4 x i8] c"\80\FF\00\03"
define [4 x i8] @constants() {
  %a = add nsw i8 127, 1
  %b = sub nuw i8 0, 1
  %c = mul nuw nsw i8 16, 16
  %d = lshr exact i8 7, 1
  %1 = insertvalue [4 x i8] zeroinitializer, i8 %a, 0
  %2 = insertvalue [4 x i8] %1, i8 %b, 1
  %3 = insertvalue [4 x i8] %2, i8 %c, 2
  %4 = insertvalue [4 x i8] %3, i8 %d, 3
  ret [4 x i8] %4
}

; CHECK-LABEL: @range(
; CHECK-NOT: {{poison|unreachable}}
; CHECK: ret i32
define i32 @range(i8 range(i8 100, 104) %x) {
  %sum = add nsw i8 %x, 100
  switch i8 %sum, label %other [i8 200, label %first]
first:
  ret i32 1
other:
  ret i32 2
}
