; passes: inline

; A call behind many tests is cold, unless it is in a cycle. That holds for a cycle with two entries too.

define i32 @mix(i32 %m0, i32 %x) {
  %v1 = xor i32 %m0, 3
  %m1 = mul i32 %v1, %x
  %v2 = xor i32 %m1, 10
  %m2 = mul i32 %v2, %x
  %v3 = xor i32 %m2, 17
  %m3 = mul i32 %v3, %x
  %v4 = xor i32 %m3, 24
  %m4 = mul i32 %v4, %x
  %v5 = xor i32 %m4, 31
  %m5 = mul i32 %v5, %x
  %v6 = xor i32 %m5, 38
  %m6 = mul i32 %v6, %x
  %v7 = xor i32 %m6, 45
  %m7 = mul i32 %v7, %x
  %v8 = xor i32 %m7, 52
  %m8 = mul i32 %v8, %x
  %v9 = xor i32 %m8, 59
  %m9 = mul i32 %v9, %x
  %v10 = xor i32 %m9, 66
  %m10 = mul i32 %v10, %x
  %v11 = xor i32 %m10, 73
  %m11 = mul i32 %v11, %x
  %v12 = xor i32 %m11, 80
  %m12 = mul i32 %v12, %x
  ret i32 %m12
}

; CHECK-LABEL: @in_a_cycle(
; CHECK-NOT: call
; CHECK: ret i32
define i32 @in_a_cycle(i32 %start, i1 %which) {
entry:
  br i1 %which, label %first, label %second
first:
  %state = phi i32 [ %start, %entry ], [ %next, %second ]
  br label %t0
t0:
  %c0 = icmp ult i32 %state, 1000
  br i1 %c0, label %t1, label %second
t1:
  %c1 = icmp ult i32 %state, 900
  br i1 %c1, label %t2, label %second
t2:
  %c2 = icmp ult i32 %state, 800
  br i1 %c2, label %t3, label %second
t3:
  %c3 = icmp ult i32 %state, 700
  br i1 %c3, label %t4, label %second
t4:
  %c4 = icmp ult i32 %state, 600
  br i1 %c4, label %t5, label %second
t5:
  %c5 = icmp ult i32 %state, 500
  br i1 %c5, label %t6, label %second
t6:
  %c6 = icmp ult i32 %state, 400
  br i1 %c6, label %rare, label %second
rare:
  %mixed = call i32 @mix(i32 %state, i32 %start)
  br label %second
second:
  %count = phi i32 [ %start, %entry ], [ %mixed, %rare ], [ %state, %t0 ], [ %state, %t1 ], [ %state, %t2 ], [ %state, %t3 ], [ %state, %t4 ], [ %state, %t5 ], [ %state, %t6 ]
  %next = lshr i32 %count, 20
  %more = icmp ugt i32 %next, 5
  br i1 %more, label %first, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: @only_once(
; CHECK: call i32 @mix
define i32 @only_once(i32 %start, i1 %which) {
entry:
  br i1 %which, label %first, label %second
first:
  %state = phi i32 [ %start, %entry ]
  br label %t0
t0:
  %c0 = icmp ult i32 %state, 1000
  br i1 %c0, label %t1, label %second
t1:
  %c1 = icmp ult i32 %state, 900
  br i1 %c1, label %t2, label %second
t2:
  %c2 = icmp ult i32 %state, 800
  br i1 %c2, label %t3, label %second
t3:
  %c3 = icmp ult i32 %state, 700
  br i1 %c3, label %t4, label %second
t4:
  %c4 = icmp ult i32 %state, 600
  br i1 %c4, label %t5, label %second
t5:
  %c5 = icmp ult i32 %state, 500
  br i1 %c5, label %t6, label %second
t6:
  %c6 = icmp ult i32 %state, 400
  br i1 %c6, label %rare, label %second
rare:
  %mixed = call i32 @mix(i32 %state, i32 %start)
  br label %second
second:
  %count = phi i32 [ %start, %entry ], [ %mixed, %rare ], [ %state, %t0 ], [ %state, %t1 ], [ %state, %t2 ], [ %state, %t3 ], [ %state, %t4 ], [ %state, %t5 ], [ %state, %t6 ]
  %next = lshr i32 %count, 20
  %more = icmp ugt i32 %next, 5
  br i1 %more, label %done, label %done
done:
  ret i32 %next
}
