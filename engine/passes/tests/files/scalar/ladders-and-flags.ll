; passes: simplifycfg<switch-to-lookup;strict-tests>
@cases = constant [5 x ptr] [ptr @each_compare, ptr @flag_is_kept, ptr @long_ladder, ptr @short_ladder, ptr null]
declare i32 @note(i32)

; CHECK-LABEL: @each_compare(
; CHECK-NOT: phi i1
; CHECK: ret
define i32 @each_compare(i32 %a, i32 %b) {
entry:
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %right
left:
  %x = call i32 @note(i32 %a)
  %low = icmp slt i32 %x, %b
  br label %merge
right:
  %y = call i32 @note(i32 7)
  %same = icmp eq i32 %b, 2
  br label %merge
merge:
  %flag = phi i1 [ %low, %left ], [ %same, %right ]
  br i1 %flag, label %yes, label %exit
yes:
  %z = call i32 @note(i32 1)
  br label %exit
exit:
  %result = phi i32 [ %z, %yes ], [ %b, %merge ]
  ret i32 %result
}

; CHECK-LABEL: @flag_is_kept(
; CHECK: %flag = phi i1
define i32 @flag_is_kept(i32 %a, i32 %b) {
entry:
  %c = icmp slt i32 %a, %b
  br i1 %c, label %left, label %right
left:
  %x = call i32 @note(i32 %a)
  %low = icmp slt i32 %x, %b
  br label %merge
right:
  %y = call i32 @note(i32 7)
  %same = icmp eq i32 %b, 2
  br label %merge
merge:
  %flag = phi i1 [ %low, %left ], [ %same, %right ]
  br i1 %flag, label %yes, label %exit
yes:
  %z = call i32 @note(i32 1)
  br label %exit
exit:
  %result = zext i1 %flag to i32
  ret i32 %result
}

; CHECK-LABEL: @long_ladder(
; CHECK: br i1 %one
define i32 @long_ladder(i32 %a, i32 %b) {
entry:
  %one = icmp ult i32 %a, 4
  br i1 %one, label %exit, label %rest
rest:
  %two = icmp ult i32 %a, 16
  %three = icmp ult i32 %a, 200
  %late = select i1 %three, i32 3, i32 4
  %width = select i1 %two, i32 2, i32 %late
  br label %exit
exit:
  %result = phi i32 [ 1, %entry ], [ %width, %rest ]
  ret i32 %result
}

; CHECK-LABEL: @short_ladder(
; CHECK-NOT: br
; CHECK: ret
define i32 @short_ladder(i32 %a, i32 %b) {
entry:
  %one = icmp ult i32 %a, 4
  br i1 %one, label %exit, label %rest
rest:
  %two = icmp ult i32 %a, 16
  %width = select i1 %two, i32 2, i32 3
  br label %exit
exit:
  %result = phi i32 [ 1, %entry ], [ %width, %rest ]
  ret i32 %result
}

; The arms are cheap enough once their common start is done before the branch.
; CHECK-LABEL: @arms_start_alike(
; CHECK-NOT: phi
; CHECK: select i1 %high
define i32 @arms_start_alike(i16 %crc) {
entry:
  %high = icmp slt i16 %crc, 0
  br i1 %high, label %set, label %clear
set:
  %a = zext i16 %crc to i32
  %b = shl i32 %a, 1
  %c = xor i32 %b, 4129
  br label %exit
clear:
  %d = zext nneg i16 %crc to i32
  %e = shl i32 %d, 1
  br label %exit
exit:
  %next = phi i32 [ %c, %set ], [ %e, %clear ]
  ret i32 %next
}

; CHECK-LABEL: @root_is_too_slow(
; CHECK: phi float
define float @root_is_too_slow(i1 %wanted, float %x) {
entry:
  br i1 %wanted, label %take, label %exit
take:
  %root = call float @llvm.sqrt.f32(float %x)
  br label %exit
exit:
  %result = phi float [ %root, %take ], [ %x, %entry ]
  ret float %result
}
