; passes: inline,adce
; also: default<O2>
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cases = constant [2 x ptr] [ptr @back_and_forth, ptr null]

define internal void @add_to(ptr noalias %to, ptr %from, i64 %count) {
entry:
  br label %head
head:
  %i = phi i64 [0, %entry], [%next, %head]
  %source = getelementptr i32, ptr %from, i64 %i
  %target = getelementptr i32, ptr %to, i64 %i
  %more = load i32, ptr %source
  %old = load i32, ptr %target
  %sum = add i32 %old, %more
  store i32 %sum, ptr %target
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %count
  br i1 %again, label %head, label %done
done:
  ret void
}

; The promise holds for one call at a time, so each has its own scope.
; CHECK-LABEL: @exchange(
; CHECK: @llvm.experimental.noalias.scope.decl(metadata [[FIRST:![0-9]+]])
; CHECK: load {{.*}} !noalias [[FIRST]]
; CHECK: store {{.*}} !alias.scope [[FIRST]]
; CHECK-NOT: [[FIRST]]{{$}}
; CHECK: ret void
define void @exchange(ptr %one, ptr %other, i64 %count) {
  call void @add_to(ptr %one, ptr %other, i64 %count)
  call void @add_to(ptr %other, ptr %one, i64 %count)
  ret void
}

; CHECK-LABEL: @back_and_forth(
; CHECK-NOT: [[FIRST]]{{\)|$}}
; CHECK: ret i32
define i32 @back_and_forth(i32 %a, i32 %b) {
  %one = alloca i32
  %other = alloca i32
  store i32 %a, ptr %one
  store i32 %b, ptr %other
  call void @exchange(ptr %one, ptr %other, i64 1)
  call void @exchange(ptr %other, ptr %one, i64 1)
  %result = load i32, ptr %one
  ret i32 %result
}

; Once the pointer is stored, one that is loaded may be it.
define internal void @by_way_of_memory(ptr noalias %to, ptr %box) {
entry:
  store ptr %to, ptr %box
  br label %head
head:
  %loaded = load ptr, ptr %box
  %old = load i32, ptr %loaded
  %new = add i32 %old, 1
  store i32 %new, ptr %to
  %again = icmp ult i32 %new, 9
  br i1 %again, label %head, label %done
done:
  ret void
}

; CHECK-LABEL: @escaped(
; CHECK: load ptr, ptr %box, align 8, !noalias
; CHECK-NEXT: load i32, ptr {{%[0-9]+}}, align 4{{$}}
define void @escaped(ptr %to, ptr %box) {
  call void @by_way_of_memory(ptr %to, ptr %box)
  ret void
}
