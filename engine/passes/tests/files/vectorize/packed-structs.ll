; passes: vector-combine<early>
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @show()

; CHECK-LABEL: @three_bytes(
; CHECK-NOT: {{load|store}} i24
; CHECK-COUNT-3: store i8
define void @three_bytes(ptr %to, ptr %from, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %pixel = load i24, ptr %source, align 1
  %red = trunc i24 %pixel to i8
  %darker = lshr i8 %red, 1
  %low = zext i8 %darker to i24
  %rest = and i24 %pixel, -256
  %whole = or disjoint i24 %low, %rest
  store i24 %whole, ptr %target, align 1
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @four_bytes(
; CHECK-NOT: {{load|store}} i32
; CHECK-COUNT-4: store i8
define void @four_bytes(ptr %to, ptr %from, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %pixel = load i32, ptr %source, align 1
  %red = trunc i32 %pixel to i8
  %darker = lshr i8 %red, 1
  %low = zext i8 %darker to i32
  %rest = and i32 %pixel, -256
  %whole = or disjoint i32 %low, %rest
  store i32 %whole, ptr %target, align 1
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @not_whole_fields(
; CHECK: store i32
define void @not_whole_fields(ptr %to, ptr %from, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %pixel = load i32, ptr %source, align 1
  %red = trunc i32 %pixel to i8
  %darker = lshr i8 %red, 1
  %low = zext i8 %darker to i32
  %rest = shl i32 %pixel, 9
  %whole = or disjoint i32 %low, %rest
  store i32 %whole, ptr %target, align 1
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @beside_a_call(
; CHECK: store i24
define void @beside_a_call(ptr %to, ptr %from, i64 %n) #0 {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %source = getelementptr i32, ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %pixel = load i24, ptr %source, align 1
  %red = trunc i24 %pixel to i8
  %darker = lshr i8 %red, 1
  %low = zext i8 %darker to i24
  %rest = and i24 %pixel, -256
  %whole = or disjoint i24 %low, %rest
  store i24 %whole, ptr %target, align 1
  call void @show()
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

attributes #0 = { "target-cpu"="x86-64-v3" }
