; passes: sccp
@cases = constant [3 x ptr] [ptr @stays_one, ptr @changes, ptr null]
declare i32 @note(i32)

; CHECK-LABEL: @stays_one(
; CHECK-NOT: @note
; CHECK: ret i32 1
define i32 @stays_one(i32 %a, i32 %b) {
entry:
  br label %head
head:
  %x = phi i32 [1, %entry], [%merged, %latch]
  %rest = phi i32 [%a, %entry], [%half, %latch]
  %differs = icmp ne i32 %x, 1
  br i1 %differs, label %spoil, label %latch
spoil:
  %seen = call i32 @note(i32 %x)
  br label %latch
latch:
  %merged = phi i32 [%x, %head], [%seen, %spoil]
  %half = lshr i32 %rest, 1
  %again = icmp ne i32 %half, 0
  br i1 %again, label %head, label %done
done:
  ret i32 %merged
}

; CHECK-LABEL: @changes(
; CHECK: ret i32 %x
define i32 @changes(i32 %a, i32 %b) {
entry:
  br label %head
head:
  %x = phi i32 [1, %entry], [%flipped, %head]
  %rest = phi i32 [%a, %entry], [%half, %head]
  %flipped = xor i32 %x, 3
  %half = lshr i32 %rest, 1
  %again = icmp ne i32 %half, 0
  br i1 %again, label %head, label %done
done:
  ret i32 %x
}
