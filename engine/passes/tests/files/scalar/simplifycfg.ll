; passes: simplifycfg
; also: five
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
declare i32 @note(i32)
declare void @abort() noreturn
declare i32 @__gcc_personality_v0(...)

; CHECK-LABEL: @diamond(
; CHECK-NOT: br
; CHECK: select i1 %less
define i32 @diamond(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  br i1 %less, label %left, label %right
left:
  %a = add i32 %x, 1
  br label %join
right:
  %b = xor i32 %y, 5
  br label %join
join:
  %result = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %result
}

; CHECK-LABEL: @division_stays_guarded(
; CHECK: br i1
; CHECK: udiv
define i32 @division_stays_guarded(i32 %x, i32 %y) {
entry:
  %zero = icmp eq i32 %y, 0
  br i1 %zero, label %join, label %divide
divide:
  %quotient = udiv i32 %x, %y
  br label %join
join:
  %result = phi i32 [ 0, %entry ], [ %quotient, %divide ]
  ret i32 %result
}

; The inner pointer is readable only where the branch says so.
; CHECK-LABEL: @promise_stays_guarded(
; CHECK: br i1 %valid
define i32 @promise_stays_guarded(i1 %valid, ptr dereferenceable(8) align 8 %outer) {
entry:
  br i1 %valid, label %read, label %join
read:
  %inner = load ptr, ptr %outer, !dereferenceable !{i64 4}
  %value = load i32, ptr %inner, align 1
  br label %join
join:
  %result = phi i32 [ 0, %entry ], [ %value, %read ]
  ret i32 %result
}

; The shift is poison where the first test fails, so the two are joined by a select.
; CHECK-LABEL: @conditions_joined(
; CHECK: select i1 %small, i1 %set, i1 false
; CHECK-NEXT: br i1
define i32 @conditions_joined(i32 %x, i32 %y) {
  %small = icmp ult i32 %y, 32
  br i1 %small, label %test, label %no
test:
  %shifted = lshr i32 %x, %y
  %set = trunc i32 %shifted to i1
  br i1 %set, label %yes, label %no
yes:
  %a = call i32 @note(i32 1)
  ret i32 %a
no:
  ret i32 0
}

; The second test of 1 can never hold.
; CHECK-LABEL: @chain_into_switch(
; CHECK-NEXT: switch i32 %x
; CHECK-NOT: ret i32 30
define i32 @chain_into_switch(i32 %x, i32 %y) {
  %is.1 = icmp eq i32 %x, 1
  br i1 %is.1, label %one, label %second
second:
  switch i32 %x, label %other [ i32 1, label %never
                                i32 7, label %seven ]
one:
  ret i32 10
seven:
  ret i32 20
never:
  ret i32 30
other:
  ret i32 %y
}

; CHECK-LABEL: @run_of_cases(
; CHECK-NOT: switch
; CHECK: icmp ult i32 %{{.*}}, 3
define i32 @run_of_cases(i32 %x, i32 %y) {
  switch i32 %x, label %other [ i32 -1, label %near
                                i32 0, label %near
                                i32 1, label %near ]
near:
  ret i32 %y
other:
  ret i32 5
}

; The empty block stays, since the phi tells its edge from the direct one.
; CHECK-LABEL: @empty_block_needed(
; CHECK: empty:
define i32 @empty_block_needed(i32 %x, i32 %y) {
entry:
  switch i32 %x, label %join [ i32 1, label %empty
                               i32 4, label %noted ]
empty:
  br label %join
noted:
  %a = call i32 @note(i32 %y)
  br label %join
join:
  %result = phi i32 [ 3, %entry ], [ %y, %empty ], [ %a, %noted ]
  ret i32 %result
}

; CHECK-LABEL: @idle_cleanup(
; CHECK-NOT: invoke
; CHECK-NOT: landingpad
; CHECK: ret i32
define i32 @idle_cleanup(i32 %x, i32 %y) personality ptr @__gcc_personality_v0 {
  %result = invoke i32 @note(i32 %x) to label %done unwind label %pad
done:
  ret i32 %result
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %thrown
}

; CHECK-LABEL: @working_cleanup(
; CHECK: invoke
define i32 @working_cleanup(i32 %x, i32 %y) personality ptr @__gcc_personality_v0 {
  %result = invoke i32 @note(i32 %x) to label %done unwind label %pad
done:
  ret i32 %result
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  %a = call i32 @note(i32 %y)
  resume { ptr, i32 } %thrown
}

; CHECK-LABEL: @after_no_return(
; CHECK: call void @abort()
; CHECK-NEXT: unreachable
define void @after_no_return() {
  call void @abort()
  %a = call i32 @note(i32 0)
  ret void
}

; The call may exit, so the way to it stays.
; CHECK-LABEL: @call_before_unreachable(
; CHECK: call i32 @note
define void @call_before_unreachable(i1 %fails) {
  br i1 %fails, label %fail, label %done
fail:
  %a = call i32 @note(i32 0)
  unreachable
done:
  ret void
}

; The functions that the harness calls with pairs of numbers.
@cases = constant [9 x ptr] [
  ptr @diamond, ptr @division_stays_guarded, ptr @conditions_joined, ptr @chain_into_switch, ptr @run_of_cases,
  ptr @empty_block_needed, ptr @idle_cleanup, ptr @working_cleanup, ptr null
]
