; passes: lcssa

; CHECK-LABEL: @leaves(
; CHECK: out:
; CHECK-NEXT: [[X:%.*]] = phi i32 [ %x, %loop ]
; CHECK-NEXT: ret i32 [[X]]
define i32 @leaves() {
entry:
  br label %loop
loop:
  %x = call i32 @source()
  %again = icmp eq i32 %x, 0
  br i1 %again, label %loop, label %out
out:
  ret i32 %x
}

; CHECK-LABEL: @stays(
; CHECK-NOT: phi
define i32 @stays(i32 %n) {
entry:
  br label %loop
loop:
  %x = call i32 @source()
  %again = icmp eq i32 %x, 0
  br i1 %again, label %loop, label %out
out:
  ret i32 %n
}

declare i32 @source()
