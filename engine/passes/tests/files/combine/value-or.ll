; passes: instcombine,simplifycfg

; CHECK-LABEL: @both_readable(
; CHECK: select i1 %is_set, i32 %first, i32 %second
define i32 @both_readable(i1 %is_set, ptr align 4 dereferenceable(4) %own, ptr align 4 dereferenceable(4) %other) {
  br i1 %is_set, label %set, label %unset
set:
  %first = load i32, ptr %own
  br label %done
unset:
  %second = load i32, ptr %other
  br label %done
done:
  %value = phi i32 [ %first, %set ], [ %second, %unset ]
  ret i32 %value
}

; CHECK-LABEL: @one_may_be_null(
; CHECK: select i1 %is_set, ptr %own, ptr %other
define i32 @one_may_be_null(i1 %is_set, ptr align 4 dereferenceable(4) %own, ptr %other) {
  br i1 %is_set, label %set, label %unset
set:
  %first = load i32, ptr %own
  br label %done
unset:
  %second = load i32, ptr %other
  br label %done
done:
  %value = phi i32 [ %first, %set ], [ %second, %unset ]
  ret i32 %value
}
