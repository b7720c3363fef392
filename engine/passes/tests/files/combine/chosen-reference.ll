; passes: instcombine,sroa

declare void @release(ptr)

; CHECK-LABEL: @read_long_before(
; CHECK-NOT: alloca
; CHECK: ret i32
define i32 @read_long_before(ptr %p) {
  %limit = alloca i32
  %t0 = load i32, ptr %p
  %t1 = mul i32 %t0, %t0
  %t2 = mul i32 %t1, %t1
  %t3 = mul i32 %t2, %t2
  %t4 = mul i32 %t3, %t3
  %t5 = mul i32 %t4, %t4
  %t6 = mul i32 %t5, %t5
  %t7 = mul i32 %t6, %t6
  %t8 = mul i32 %t7, %t7
  %t9 = mul i32 %t8, %t8
  %t10 = mul i32 %t9, %t9
  %t11 = mul i32 %t10, %t10
  %t12 = mul i32 %t11, %t11
  %t13 = mul i32 %t12, %t12
  %t14 = mul i32 %t13, %t13
  store i32 5, ptr %limit
  %is_above = icmp sgt i32 %t14, 5
  %chosen = select i1 %is_above, ptr %limit, ptr %p
  %r = load i32, ptr %chosen
  ret i32 %r
}

; CHECK-LABEL: @may_be_freed(
; CHECK: select i1 %is_above, ptr
define i32 @may_be_freed(ptr %p) {
  %limit = alloca i32
  %t0 = load i32, ptr %p
  %t1 = mul i32 %t0, %t0
  %t2 = mul i32 %t1, %t1
  %t3 = mul i32 %t2, %t2
  %t4 = mul i32 %t3, %t3
  %t5 = mul i32 %t4, %t4
  %t6 = mul i32 %t5, %t5
  %t7 = mul i32 %t6, %t6
  %t8 = mul i32 %t7, %t7
  %t9 = mul i32 %t8, %t8
  %t10 = mul i32 %t9, %t9
  %t11 = mul i32 %t10, %t10
  %t12 = mul i32 %t11, %t11
  %t13 = mul i32 %t12, %t12
  %t14 = mul i32 %t13, %t13
  call void @release(ptr %p)
  store i32 5, ptr %limit
  %is_above = icmp sgt i32 %t14, 5
  %chosen = select i1 %is_above, ptr %limit, ptr %p
  %r = load i32, ptr %chosen
  ret i32 %r
}
