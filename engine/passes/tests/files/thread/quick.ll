; passes: jump-threading<quick>
; also: jump-threading<resolve>
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare i32 @note(i32)

; Only a test made before the path decides the branch, and the quick solver does not look there.
; CHECK-LABEL: @known_before_the_path(
; CHECK: left:
; CHECK-NEXT: br label %join
define i32 @known_before_the_path(i32 %x, i32 %y) {
  %large = icmp sgt i32 %x, 3
  br i1 %large, label %far, label %no
far:
  %far.1 = call i32 @note(i32 1)
  %far.2 = call i32 @note(i32 2)
  %far.3 = call i32 @note(i32 3)
  %odd = trunc i32 %y to i1
  br i1 %odd, label %left, label %join
left:
  br label %join
join:
  %value = phi i32 [ %x, %left ], [ %y, %far ]
  %positive = icmp sgt i32 %value, 0
  br i1 %positive, label %yes, label %no
yes:
  ret i32 %value
no:
  ret i32 0
}

; The functions that the harness calls with pairs of numbers.
@cases = constant [2 x ptr] [
  ptr @known_before_the_path, ptr null
]
