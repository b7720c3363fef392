; passes: adce
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare i32 @note(i32)

; CHECK-LABEL: @dead_cycle(
; CHECK-NOT: %unused
; CHECK: call i32 @note
; CHECK: load volatile
; CHECK: ret i32
define i32 @dead_cycle(i32 %x, i32 %y) {
entry:
  %slot = alloca i32
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %unused = phi i32 [ %x, %entry ], [ %unused.next, %loop ]
  %unused.next = mul i32 %unused, %y
  %ignored = call i32 @note(i32 %turn)
  %read = load volatile i32, ptr %slot
  %next = add i32 %turn, 1
  %again = icmp ult i32 %next, 3
  br i1 %again, label %loop, label %done
done:
  ret i32 %x
}

; The functions that the harness calls with pairs of numbers.
@cases = constant [2 x ptr] [
  ptr @dead_cycle, ptr null
]
