; passes: loop-vectorize
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @mixed(
; CHECK: xor <{{[0-9]+}} x i32>
define void @mixed(ptr %out, i64 %k, i64 %n) "target-cpu"="x86-64-v3" "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %both = xor i64 %i, %k
  %x = trunc i64 %both to i32
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @high_bits(
; CHECK: xor <{{[0-9]+}} x i64>
define void @high_bits(ptr %out, i64 %k, i64 %n) "target-cpu"="x86-64-v3" "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %both = xor i64 %i, %k
  %high = lshr i64 %both, 20
  %x = trunc i64 %high to i32
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @eq(
; CHECK: icmp eq <{{[0-9]+}} x i32>
define void @eq(ptr %out, i64 %k, i64 %n) "target-cpu"="x86-64-v3" "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %c = icmp eq i64 %i, %k
  %x = select i1 %c, i32 5, i32 9
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @ugt(
; CHECK: icmp sgt <{{[0-9]+}} x i32>
define void @ugt(ptr %out, i64 %k, i64 %n) "target-cpu"="x86-64-v3" "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %c = icmp ugt i64 %i, %k
  %x = select i1 %c, i32 5, i32 9
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @slt(
; CHECK: icmp slt <{{[0-9]+}} x i32>
define void @slt(ptr %out, i64 %k, i64 %n) "target-cpu"="x86-64-v3" "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %c = icmp slt i64 %i, %k
  %x = select i1 %c, i32 5, i32 9
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @two_counters(
; CHECK: x i64> %
define void @two_counters(ptr %out, i64 %k, i64 %n) "target-cpu"="x86-64-v3" "target-features"="+avx2" {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %j = mul i64 %i, %k
  %c = icmp slt i64 %i, %j
  %x = select i1 %c, i32 5, i32 9
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
