; passes: simplifycfg<switch-to-lookup>

; CHECK-LABEL: @only_constants(
; CHECK-NOT: switch
; CHECK-COUNT-2: select
define i32 @only_constants(i8 %kind, ptr %p) {
entry:
  switch i8 %kind, label %end [ i8 0, label %zero  i8 5, label %five ]
zero:
  br label %end
five:
  br label %end
end:
  %weight = phi i32 [ 3, %entry ], [ 2, %zero ], [ 7, %five ]
  ret i32 %weight
}

; CHECK-LABEL: @one_case_stores(
; CHECK: switch
define i32 @one_case_stores(i8 %kind, ptr %p) {
entry:
  switch i8 %kind, label %end [ i8 0, label %zero  i8 5, label %five ]
zero:
  br label %end
five:
  store i8 0, ptr %p
  br label %end
end:
  %weight = phi i32 [ 3, %entry ], [ 2, %zero ], [ 7, %five ]
  ret i32 %weight
}
