; passes: correlated-propagation
; also: gvn
; A phi has more entries for one block than either pass looks at uses of a value.

; CHECK-LABEL: @chosen(
; CHECK-NOT: [ %choice, %many ]
define i8 @chosen(i1 %c, i8 %x, i8 %y) {
entry:
  %choice = select i1 %c, i8 %x, i8 7
  br i1 %c, label %many, label %merge
many:
  switch i8 %y, label %other [
    i8 0, label %merge
    i8 1, label %merge
    i8 2, label %merge
    i8 3, label %merge
    i8 4, label %merge
    i8 5, label %merge
    i8 6, label %merge
    i8 7, label %merge
    i8 8, label %merge
    i8 9, label %merge
    i8 10, label %merge
    i8 11, label %merge
    i8 12, label %merge
    i8 13, label %merge
    i8 14, label %merge
    i8 15, label %merge
    i8 16, label %merge
    i8 17, label %merge
    i8 18, label %merge
    i8 19, label %merge
    i8 20, label %merge
    i8 21, label %merge
    i8 22, label %merge
    i8 23, label %merge
    i8 24, label %merge
    i8 25, label %merge
    i8 26, label %merge
    i8 27, label %merge
    i8 28, label %merge
    i8 29, label %merge
    i8 30, label %merge
    i8 31, label %merge
    i8 32, label %merge
    i8 33, label %merge
    i8 34, label %merge
    i8 35, label %merge
    i8 36, label %merge
    i8 37, label %merge
    i8 38, label %merge
    i8 39, label %merge
  ]
other:
  br label %merge
merge:
  %r = phi i8 [ 0, %entry ], [ 1, %other ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ], [ %choice, %many ]
  ret i8 %r
}
