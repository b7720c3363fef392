; passes: instcombine

; CHECK-LABEL: @poison_in_second_only_with_first(
; CHECK: and i1 %
define i1 @poison_in_second_only_with_first(i8 %x, i8 %y) {
  %b = icmp ult i8 %x, %y
  %a = icmp ne i8 %y, 7
  %r = select i1 %b, i1 %a, i1 false
  ret i1 %r
}

; CHECK-LABEL: @poison_in_second_stays_stopped(
; CHECK: select i1 %a, i1 %b, i1 false
define i1 @poison_in_second_stays_stopped(i1 %a, i1 %b, i1 %c) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; CHECK-LABEL: @integer_compares_joined(
; CHECK: icmp sle i8 %x, %y
define i1 @integer_compares_joined(i8 %x, i8 %y) {
  %a = icmp slt i8 %x, %y
  %b = icmp eq i8 %y, %x
  %r = select i1 %a, i1 true, i1 %b
  ret i1 %r
}

; CHECK-LABEL: @float_compares_joined(
; CHECK: fcmp one float %x, %y
define i1 @float_compares_joined(float %x, float %y) {
  %a = fcmp olt float %x, %y
  %b = fcmp nnan ogt float %x, %y
  %r = select i1 %a, i1 true, i1 %b
  ret i1 %r
}

; CHECK-LABEL: @negation_folds_away(
; CHECK: icmp ne i8 %x, 0
define i1 @negation_folds_away(i8 %x, i1 %b) {
  %a = icmp eq i8 %x, 0
  %r = select i1 %a, i1 false, i1 %b
  ret i1 %r
}

; CHECK-LABEL: @de_morgan(
; CHECK-NEXT: xor
; CHECK-NEXT: select
; CHECK-NEXT: ret
define i1 @de_morgan(i1 %a, i1 %b, i1 %c) {
  %p = xor i1 %a, true
  %q = xor i1 %b, true
  %r = select i1 %p, i1 %q, i1 false
  ret i1 %r
}

; CHECK-LABEL: @repeated_operand(
; CHECK-NEXT: select i1 %a, i1 true, i1 %b
; CHECK-NEXT: ret
define i1 @repeated_operand(i1 %a, i1 %b, i1 %c) {
  %t = select i1 %a, i1 true, i1 %b
  %r = select i1 %t, i1 true, i1 %b
  ret i1 %r
}

; CHECK-LABEL: @exclusive_or(
; CHECK: xor i1 %a, %b
define i1 @exclusive_or(i1 %a, i1 %b, i1 %c) {
  %p = select i1 %a, i1 %b, i1 false
  %n = xor i1 %p, true
  %q = select i1 %a, i1 true, i1 %b
  %r = select i1 %n, i1 %q, i1 false
  ret i1 %r
}

; CHECK-LABEL: @guarded_choice(
; CHECK-NEXT: select i1 %c, i1 %a, i1 %b
; CHECK-NEXT: select i1 %a
define i1 @guarded_choice(i1 %a, i1 %b, i1 %c) {
  %n = xor i1 %a, true
  %p = or i1 %n, %c
  %r = select i1 %p, i1 %a, i1 %b
  ret i1 %r
}

; CHECK-LABEL: @overflow_test(
; CHECK: freeze i8 %y
define i1 @overflow_test(i8 %x, i8 %y) {
  %a = icmp ne i8 %x, 0
  %m = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %x, i8 %y)
  %b = extractvalue { i8, i1 } %m, 1
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; CHECK-LABEL: @inner_select_decided(
; CHECK: select i1 %c, i1 %a, i1 false
define i1 @inner_select_decided(i8 %x, i1 %a, i1 %b) {
  %c = icmp ult i8 %x, 4
  %d = icmp ult i8 %x, 9
  %s = select i1 %d, i1 %a, i1 %b
  %r = select i1 %c, i1 %s, i1 false
  ret i1 %r
}

; CHECK-LABEL: @inner_select_open(
; CHECK: select i1 %d, i1 %a, i1 %b
define i1 @inner_select_open(i8 %x, i1 %a, i1 %b) {
  %c = icmp ult i8 %x, 9
  %d = icmp ult i8 %x, 4
  %s = select i1 %d, i1 %a, i1 %b
  %r = select i1 %c, i1 %s, i1 false
  ret i1 %r
}

; CHECK-LABEL: @alternative_ruled_out(
; CHECK: select i1 %a, i1 %c, i1 false
define i1 @alternative_ruled_out(i8 %x, i1 %a) {
  %c = icmp eq i8 %x, 1
  %b = icmp eq i8 %x, 2
  %s = select i1 %a, i1 true, i1 %b
  %r = select i1 %s, i1 %c, i1 false
  ret i1 %r
}

; CHECK-LABEL: @choice(
; CHECK: select i1 %c, i1 %a, i1 %b
define i1 @choice(i1 %a, i1 %b, i1 %c) {
  %n = xor i1 %c, true
  %p = select i1 %c, i1 %a, i1 false
  %q = select i1 %n, i1 %b, i1 false
  %r = select i1 %p, i1 true, i1 %q
  ret i1 %r
}

; CHECK-LABEL: @choice_needs_freeze(
; CHECK: freeze i1 %c
define i1 @choice_needs_freeze(i1 %a, i1 %b, i1 %c) {
  %n = xor i1 %c, true
  %p = select i1 %a, i1 %c, i1 false
  %q = select i1 %b, i1 %n, i1 false
  %r = select i1 %p, i1 true, i1 %q
  ret i1 %r
}

; CHECK-LABEL: @scalar_condition_stays(
; CHECK-NEXT: select i1 %a, <2 x i1> %b, <2 x i1> zeroinitializer
define <2 x i1> @scalar_condition_stays(i1 %a, <2 x i1> noundef %b) {
  %r = select i1 %a, <2 x i1> %b, <2 x i1> zeroinitializer
  ret <2 x i1> %r
}

declare { i8, i1 } @llvm.umul.with.overflow.i8(i8, i8)

; Negating the compare and looking up the shortest form do not undo each other.
; CHECK-LABEL: @negated_once(
; CHECK-NEXT: icmp uge
; CHECK-NEXT: select
; CHECK-NEXT: ret
define i1 @negated_once(i8 %x, i8 %y, i1 %b) {
  %a = icmp ult i8 %x, %y
  %r = select i1 %a, i1 %b, i1 true
  ret i1 %r
}
