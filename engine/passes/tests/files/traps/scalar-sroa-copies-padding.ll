; passes: sroa
; also: five
; The type of an alloca says nothing about which bytes matter. A memcpy through it carries
; the padding between fields, and the unused bits of an i1 field, as well.
; PRINTS: relay(_, _) = -8526495043095935641
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@fmt.relay = private constant [20 x i8] c"relay(_, _) = %lld\0A\00"

@from = global i64 -8526495043095935641
@to = global i64 0

define i64 @relay(ptr %dst, ptr %src) noinline {
  %tmp = alloca { i1, i32 }, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %tmp, ptr %src, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %dst, ptr %tmp, i64 8, i1 false)
  %r = load i64, ptr %dst
  ret i64 %r
}

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define i32 @main() noinline optnone {
  %r1 = call i64 @relay(ptr @to, ptr @from)
  call i32 (ptr, ...) @printf(ptr @fmt.relay, i64 %r1)
  ret i32 0
}

declare i32 @printf(ptr, ...)
