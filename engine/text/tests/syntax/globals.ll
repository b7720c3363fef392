; Everything outside function bodies.
source_filename = "odd \22name\22\\ \FF.c"
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"
module asm "\09.text\0A.globl f"

/* A block comment, with a " and a { in it. */
%later = type { %"quoted name", [2 x %0], %packed }
%"quoted name" = type { i8, ptr addrspace(3) }
%0 = type { i1 }
%7 = type {}
%packed = type <{ i8, i32 }>
%hidden = type opaque
%word = type i32

$any = comdat any
$"odd one" = comdat exactmatch
$big = comdat largest
$same = comdat samesize
$lone = comdat nodeduplicate

@0 = private unnamed_addr constant [6 x i8] c"a\00\FF\\\22z"
@5 = internal global ptr @0
@any = linkonce_odr dso_local local_unnamed_addr global %word 7, comdat, align 4
@"with space" = weak hidden global %later zeroinitializer, section "s", partition "p", comdat($"odd one")
@big = linkonce protected global %7 {}, comdat
@same = weak_odr dllexport global %packed <{ i8 -1, i32 4294967295 }>, comdat
@lone = common global i64 0, align 4294967296
@in = global i8 300, comdat($lone), code_model "large"
@list = appending global [1 x ptr] [ptr @far_ahead]
@maybe = extern_weak global %hidden
@import = external dllimport global i8
@copy = available_externally constant i1 true
@tls0 = thread_local global i8 0
@tls1 = thread_local(localdynamic) global i8 0
@tls2 = thread_local(initialexec) global i8 0
@tls3 = dso_preemptable thread_local(localexec) global i8 0
@spaced = addrspace(2) externally_initialized global i16 u0xFFFE
@signed = global i16 s0xF0
@clean = global i8 0, no_sanitize_address, no_sanitize_hwaddress
@tagged = global i8 0, sanitize_memtag, sanitize_address_dyninit
@noted = global i8 0, !type !0, !type !1, !odd\20kind !0 #0

@wide = global { i128, i129, i256, i7 } { i128 -170141183460469231731687303715884105728, i129 -1, i256 28948022309329048855892746252171976963317496166410141009864396001978282409984, i7 -64 }
@halves = global [4 x half] [half 1.5, half 0xH7C01, half -0.0, half 0x3E70000000000000]
@brains = global [2 x bfloat] [bfloat 0xR3F80, bfloat 2.0]
@floats = global [5 x float] [float 1.25e+2, float 0x3FB99999A0000000, float 0x7FF4000000000000, float 0x36A0000000000000, float +3.]
@doubles = global [5 x double] [double 0.1, double 1.0e-310, double 0xFFF0000000000000, double 0x7FF0000000000001, double 1.234567]
@long = global { x86_fp80, fp128, ppc_fp128 } { x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000003C90000000000000 }
@numbers = global [3 x i64] [i64 -9223372036854775808, i64 18446744073709551615, i64 33554432]
@holes = global { [2 x i8], <2 x i8>, [0 x i8], i8 } { [2 x i8] [i8 undef, i8 poison], <2 x i8> <i8 1, i8 poison>, [0 x i8] zeroinitializer, i8 undef }
@splats = global { <4 x i32>, <2 x float>, <2 x ptr> } { <4 x i32> splat (i32 3), <2 x float> <float 1.0, float 1.0>, <2 x ptr> splat (ptr @any) }
@offset = global ptr getelementptr inbounds nuw inrange(-8, 16) (%later, ptr @"with space", i64 0, i32 1, i64 1)
@offsets = global <2 x ptr> getelementptr nusw (i8, ptr @any, <2 x i64> <i64 1, i64 2>)
@distance = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr @any to i64), i64 ptrtoaddr (ptr @in to i64)) to i32)
@mixed = global i64 xor (i64 add nuw (i64 ptrtoint (ptr @any to i64), i64 1), i64 5)
@casts = global { ptr, ptr, double } { ptr inttoptr (i64 16 to ptr), ptr addrspacecast (ptr addrspace(2) @spaced to ptr), double bitcast (i64 ptrtoint (ptr @any to i64) to double) }
@lane = global i8 extractelement (<2 x i8> insertelement (<2 x i8> <i8 1, i8 2>, i8 3, i64 ptrtoint (ptr @in to i64)), i64 ptrtoint (ptr @any to i64))
@wrapped = global [4 x ptr] [ptr dso_local_equivalent @far_ahead, ptr no_cfi @far_ahead, ptr ptrauth (ptr @any, i32 1), ptr ptrauth (ptr @any, i32 0, i64 7, ptr @in)]
@labels = global [2 x ptr] [ptr blockaddress(@far_ahead, %3), ptr blockaddress(@far_ahead, %named)]

@alias = weak hidden unnamed_addr alias i32, ptr @any, partition "p"
@inner = alias i8, getelementptr (i8, ptr @alias, i64 1)
@moved = alias i16, addrspacecast (ptr addrspace(2) @spaced to ptr)
@picked = ifunc void (i32), ptr @resolver

define ptr @resolver() { ret ptr blockaddress(@far_ahead, %named) }

define void @far_ahead(ptr %to) prefix i32 1 prologue [1 x i8] c"\90" {
  indirectbr ptr %to, [label %named, label %3]
named:
  ret void
3:
  ret void
}

define internal fastcc void @6() unnamed_addr addrspace(1) nounwind #1 "own"="1" section "t" partition "p" comdat($any) align 16 gc "shadow-stack" !kind !0 {
  ret void
}

declare !kind !1 extern_weak void @types(half, bfloat, fp128, <vscale x 2 x i1>, target("a.b", i8, void, 1, 2), {}, <{}>, ...) align 2
declare coldcc void @cc1()
declare cc 10 void @cc2()
declare cc1023 void @cc3()
declare riscv_vls_cc(256) void @cc4()
declare x86_vectorcallcc void @cc5()
declare preserve_nonecc void @cc6()
declare aarch64_sme_preservemost_from_x1 void @cc7()

declare noundef nonnull align 8 dereferenceable(16) noalias ptr @pointers(ptr align(4) dead_on_unwind writable, ptr byval(%0), ptr byref(i8), ptr nest, ptr returned, ptr readnone, ptr readonly nofree, ptr writeonly dead_on_return, ptr dereferenceable_or_null(4) alignstack(8), ptr swiftself, ptr swiftasync, ptr swifterror, ptr initializes((-4, 0), (8, 16)))
declare void @captured(ptr sret(%later) captures(none), ptr captures(address), ptr captures(address_is_null, read_provenance), ptr captures(ret: address, provenance), ptr captures(provenance, ret: address), ptr inalloca(i8))
declare zeroext range(i8 -3, 9) i8 @numeric(i8 signext inreg, i16 noext, <2 x i256> range(i256 0, -1), float nofpclass(nan pinf nzero sub), double nofpclass(1023), i1 "key"="value" "flag")
declare ptr @allocate(ptr allocptr, i64 allocalign, i64) allockind("realloc,zeroed,aligned") allocsize(1, 2) vscale_range(2) uwtable(sync) alignstack(16)
declare void @memory1() memory(none)
declare void @memory2() memory(read, argmem: readwrite, errnomem: none)
declare void @memory3() memory(inaccessiblemem: write, target_mem1: read)
declare void @flags1(i32) #2
declare void @flags2() #3

attributes #0 = { "bss-section"="b" }
attributes #1 = { cold }
attributes #1 = { noinline optnone uwtable alignstack=8 "z" "a"="\01" }
attributes #2 = { alwaysinline cold convergent coro_elide_safe coro_only_destroy_when_complete disable_sanitizer_instrumentation fn_ret_thunk_extern inlinehint minsize mustprogress nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate nofree noimplicitfloat nomerge noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync nonlazybind null_pointer_is_valid optforfuzzing optsize presplitcoroutine allocsize(0) vscale_range(1,0) }
attributes #3 = { hot naked optdebug returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memtag sanitize_memory sanitize_numerical_stability sanitize_realtime sanitize_thread sanitize_type shadowcallstack skipprofile speculatable speculative_load_hardening sspstrong strictfp willreturn }

!named = !{!0, !20}
!named = !{!4000000000}
!\31odd.name = !{}
!0 = !{i64 0, !"text \00\FF", null, ptr @any, !{!{}}}
!1 = !{i64 8, !"other"}
!20 = distinct !{!20, !21}
!21 = !{!22}
!22 = !{!21, !1}
!4000000000 = !{!1, float 1.0}

uselistorder_bb @far_ahead, %named, { 1, 0 }
^0 = module: (path: "a.o", hash: (0, 0, 0, 0, 0))
^1 = blockcount: 0
