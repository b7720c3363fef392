; Every instruction, with its flags and its optional parts.
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare i32 @personality(...)
declare void @work()
declare i32 @print(ptr, ...)
declare float @real(float)
declare i64 @llvm.read_register.i64(metadata)

define i32 @integers(i32, i32 %"b c", <2 x i32> %v) {
  %2 = add nsw nuw i32 %0, %"b c"
  sub nuw i32 %2, 1
  %10 = mul nsw i32 %3, -1
  %q = udiv exact i32 %10, 3
  %s = sdiv exact i32 %q, 3
  %ur = urem i32 %s, 5
  %sr = srem i32 %ur, 5
  %l = shl nuw i32 %sr, 1
  %r = lshr exact i32 %l, 1
  %a = ashr i32 %r, 1
  %and = and i32 %a, 255
  %or = or disjoint i32 %and, 256
  %x = xor <2 x i32> %v, splat (i32 -1)
  %c = icmp samesign ult i32 %or, 9
  %cv = icmp sge <2 x i32> %x, zeroinitializer
  %sv = select <2 x i1> %cv, <2 x i32> %x, <2 x i32> poison
  %$d-._ = select i1 %c, i32 %or, i32 undef, !prof !0, !unpredictable !{}
  %"1st" = freeze i32 %$d-._
  ret i32 %"1st"
  uselistorder i32 %or, { 1, 0 }
}

define void @floats(float %a, ptr %p, i64 %n, <vscale x 2 x i64> %s) {
  %add = fadd fast float %a, 1.0
  %sub = fsub nnan ninf float %a, -0.0
  %mul = fmul nsz arcp contract float %a, %a
  %div = fdiv afn reassoc float %a, %a, !fpmath !{float 2.5}
  %rem = frem float %a, %a
  %neg = fneg nnan float %a
  %c1 = fcmp nnan ugt float %a, %a
  %c2 = fcmp false float %a, %a
  %c3 = fcmp ule float %a, %a
  %pick = select nsz i1 %c1, float %a, float %neg
  %call = tail call fast float @real(float %a)
  %t = trunc nuw nsw i64 %n to i8
  %z = zext nneg i8 %t to i16
  %e = sext i8 %t to i32
  %u = fptoui float %a to i8
  %i = fptosi float %a to i8
  %uf = uitofp nneg i8 %t to half
  %if = sitofp i8 %t to double
  %down = fptrunc nnan float %a to bfloat
  %up = fpext fast float %a to fp128
  %int = ptrtoint ptr %p to i32
  %addr = ptrtoaddr ptr %p to i64
  %back = inttoptr i64 %n to ptr addrspace(1)
  %bits = bitcast i64 %n to <2 x float>
  %near = addrspacecast ptr addrspace(1) %back to ptr
  %lane = extractelement <2 x float> %bits, i8 1
  %with = insertelement <2 x float> %bits, float %a, i64 0
  %mix = shufflevector <2 x float> %bits, <2 x float> %with, <3 x i32> <i32 3, i32 poison, i32 0>
  %same = shufflevector <2 x float> %bits, <2 x float> poison, <2 x i32> <i32 1, i32 1>
  %all = shufflevector <vscale x 2 x i64> %s, <vscale x 2 x i64> poison, <vscale x 4 x i32> zeroinitializer
  %more = add <vscale x 2 x i64> %s, splat (i64 5)
  %in = insertvalue { i8, [2 x float] } undef, float %a, 1, 1
  %out = extractvalue { i8, [2 x float] } %in, 1, !note !1
  %next = va_arg ptr %p, double
  ret void
}

define void @memory(ptr %p, i64 %n, <2 x i64> %lanes) {
  %plain = alloca { i8, i64 }
  %many = alloca i128, i64 %n, align 32
  %far = alloca i8, addrspace(5)
  %args = alloca inalloca i32, align 4, !note !1
  %error = alloca swifterror ptr
  %l1 = load i128, ptr %p
  %l2 = load volatile <3 x i8>, ptr %p, !note !1
  %l3 = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4, !range !{i32 0, i32 9}
  store x86_fp80 0xK00000000000000000000, ptr %p
  store atomic ptr %p, ptr %p syncscope("singlethread") release, align 8
  store volatile i8 0, ptr addrspace(5) %far, align 1, !nontemporal !{i32 1}
  fence syncscope("agent") seq_cst
  %x1 = cmpxchg ptr %p, i64 0, i64 %n acq_rel monotonic
  %x2 = cmpxchg weak volatile ptr %p, ptr null, ptr %p syncscope("x") seq_cst acquire, align 16
  %r1 = atomicrmw xchg ptr %p, i16 1 monotonic
  %r2 = atomicrmw volatile usub_sat ptr %p, i8 1 acquire, align 2
  %r3 = atomicrmw fmaximum ptr %p, <2 x half> zeroinitializer release
  %g1 = getelementptr i8, ptr %p
  %g2 = getelementptr inbounds nuw { i8, [4 x i8] }, ptr %p, i64 1, i32 1, i64 %n, !note !1
  %g3 = getelementptr nusw i32, ptr %p, <2 x i64> %lanes
  ret void
}

define i32 @control(i32 %n, i1 %c) {
"the entry":
  br label %later
early:
  %use = add i32 %def, 1
  switch i32 %use, label %join [ i32 0, label %join
                                 i32 -5, label %7 ]
7:
  switch i1 %c, label %later []
later:
  %def = phi i32 [ %n, %"the entry" ], [ %use, %7 ], !note !1
  br i1 %c, label %early, label %join, !prof !0
join:
  %f = phi nnan float [ 0.0, %early ], [ 0.0, %early ], [ 1.0, %later ]
  ret i32 %def
jump:
  indirectbr ptr null, []
dead:
  %none = phi i8
  %self = add i8 %self, 1
  unreachable
  unreachable
}

define i32 @calls(ptr %f, ptr addrspace(1) %g, ...) {
  call void @work() nounwind #0
  notail call coldcc void %f(i8 signext 1) [ "one"(i32 1, ptr %f), "none"() ]
  call addrspace(1) void %g()
  call noundef i32 (ptr, ...) @print(ptr nonnull %f, double noundef 1.0)
  call i32 @work(i8 1)
  call i64 @llvm.read_register.i64(metadata !{!"rsp"})
  call i32 @llvm.umax.i32(i32 1, i32 2)
  %asm = call i32 asm sideeffect alignstack inteldialect "mov $0, $1\0A", "=r,r,*m"(i32 1, ptr elementtype(i8) %f)
  %jump = callbr i32 asm "", "=r,!i"() to label %fall [label %other]
other:
  ret i32 %jump
fall:
  %result = musttail call i32 (ptr, ptr addrspace(1), ...) @calls(ptr %f, ptr addrspace(1) %g, ...)
  ret i32 %result
}

define float @landing() personality ptr @personality {
  %value = invoke fastcc noundef float @real(float 1.0) #0 [ "deopt"() ] to label %done unwind label %pad
done:
  %result = phi float [ %value, %0 ]
  invoke void asm unwind "call f", ""() to label %last unwind label %pad
last:
  ret float %value
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @work] filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

define void @funclets() personality ptr @personality {
  invoke void @work() to label %done unwind label %dispatch
dispatch:
  %choice = catchswitch within none [label %first, label %second] unwind label %clean
first:
  %one = catchpad within %choice [ptr null, i32 64]
  call void @work() [ "funclet"(token %one) ]
  catchret from %one to label %done
second:
  %two = catchpad within %choice []
  catchret from %two to label %done
clean:
  %tidy = cleanuppad within none [i8 1]
  cleanupret from %tidy unwind label %outer
outer:
  %again = catchswitch within none [label %third] unwind to caller
third:
  %three = catchpad within %again []
  invoke void @work() [ "funclet"(token %three) ] to label %stop unwind label %inner
stop:
  unreachable
inner:
  %nested = cleanuppad within %three []
  cleanupret from %nested unwind to caller
done:
  ret void
}

attributes #0 = { builtin }
!0 = !{!"branch_weights", !"expected", i32 1, i32 9}
!1 = !{}
