; passes: inferattrs,licm,heap-elision,loop-deletion

; In a long function, a loop that calls in every round is left alone. Once the call is gone, it is looked at again.

target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @note(i32)

; CHECK-LABEL: @temporary(
; CHECK-NOT: phi
; CHECK: ret void
define void @temporary(i32 %n) {
entry:
  %enters = icmp sgt i32 %n, 0
  br i1 %enters, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %block = call ptr @malloc(i64 4)
  store i32 %i, ptr %block
  call void @free(ptr %block)
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  call void @note(i32 0)
  call void @note(i32 1)
  call void @note(i32 2)
  call void @note(i32 3)
  call void @note(i32 4)
  call void @note(i32 5)
  call void @note(i32 6)
  call void @note(i32 7)
  call void @note(i32 8)
  call void @note(i32 9)
  call void @note(i32 10)
  call void @note(i32 11)
  call void @note(i32 12)
  call void @note(i32 13)
  call void @note(i32 14)
  call void @note(i32 15)
  call void @note(i32 16)
  call void @note(i32 17)
  call void @note(i32 18)
  call void @note(i32 19)
  call void @note(i32 20)
  call void @note(i32 21)
  call void @note(i32 22)
  call void @note(i32 23)
  call void @note(i32 24)
  call void @note(i32 25)
  call void @note(i32 26)
  call void @note(i32 27)
  call void @note(i32 28)
  call void @note(i32 29)
  call void @note(i32 30)
  call void @note(i32 31)
  call void @note(i32 32)
  call void @note(i32 33)
  call void @note(i32 34)
  call void @note(i32 35)
  call void @note(i32 36)
  call void @note(i32 37)
  call void @note(i32 38)
  call void @note(i32 39)
  call void @note(i32 40)
  call void @note(i32 41)
  call void @note(i32 42)
  call void @note(i32 43)
  call void @note(i32 44)
  call void @note(i32 45)
  call void @note(i32 46)
  call void @note(i32 47)
  call void @note(i32 48)
  call void @note(i32 49)
  call void @note(i32 50)
  call void @note(i32 51)
  call void @note(i32 52)
  call void @note(i32 53)
  call void @note(i32 54)
  call void @note(i32 55)
  call void @note(i32 56)
  call void @note(i32 57)
  call void @note(i32 58)
  call void @note(i32 59)
  call void @note(i32 60)
  call void @note(i32 61)
  call void @note(i32 62)
  call void @note(i32 63)
  call void @note(i32 64)
  call void @note(i32 65)
  call void @note(i32 66)
  call void @note(i32 67)
  call void @note(i32 68)
  call void @note(i32 69)
  ret void
}
