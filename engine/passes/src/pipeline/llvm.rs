//! The names in LLVM 22's pipelines that irmill has no row for, and what becomes of each. A row of the table comes
//! first.

/// They only feed LLVM's analyses and reports, or another pass of irmill's does their work.
const NEEDLESS: &str = "\
    annotation-remarks annotation2metadata coro-early inject-tli-mappings no-op-cgscc no-op-loop no-op-loopnest \
    transform-warning";

/// A program does the same without them.
const OPTIMIZATIONS: &str = "\
    add-discriminators alignment-from-assumptions alloc-token assign-guid assume-builder assume-simplify attributor \
    attributor-cgscc attributor-light attributor-light-cgscc bdce called-value-propagation callsite-splitting \
    canon-freeze canonicalize-aliases cg-profile chr codegenprepare complex-deinterleaving consthoist \
    coro-annotation-elide cross-dso-cfi ctx-prof-flatten ctx-prof-flatten-prethinlink declare-to-assign \
    dfa-jump-threading drop-unnecessary-assumes expand-memcmp expand-variadics \
    extra-simple-loop-unswitch-passes extra-vector-passes flatten-cfg float2int global-merge global-merge-func \
    globalsplit guard-widening gvn-hoist gvn-sink hotcoldsplit infer-address-spaces infer-alignment \
    inliner-ml-advisor-release inliner-wrapper inliner-wrapper-no-mandatory-first interleaved-access \
    interleaved-load-combine irce iroutliner jump-table-to-switch libcalls-shrinkwrap lnicm load-store-vectorizer \
    loop-bound-split loop-data-prefetch loop-flatten loop-fusion loop-idiom-vectorize loop-instsimplify \
    loop-predication loop-reduce loop-simplifycfg loop-sink loop-term-fold loop-versioning loop-versioning-licm \
    lowertypetests memprof-context-disambiguation memprof-remove-attributes memprof-use mergefunc mergeicmps \
    mldst-motion module-inline move-auto-init name-anon-globals nary-reassociate newgvn noinline-nonprevailing \
    norecurse-lto-inference objc-arc objc-arc-expand openmp-opt openmp-opt-cgscc openmp-opt-postlink partial-inliner \
    pgo-force-function-attrs pgo-icall-prom pgo-instr-use pgo-memop-opt \
    pseudo-probe-update redundant-dbg-inst-elim rel-lookup-table-converter replace-with-veclib rpo-function-attrs \
    sample-profile sandbox-vectorizer scalarizer scc-oz-module-inliner select-optimize \
    separate-const-offset-from-gep simplify-type-tests sink slsr speculative-execution strip-dead-cg-profile \
    strip-dead-debug-info strip-dead-prototypes strip-debug-declare typepromotion unreachableblockelim \
    wholeprogramdevirt";

/// They instrument, lower, rename or print, so whoever names one counts on its effect.
const WITH_EFFECTS: &str = "\
    aa-eval asan atomic-expand bounds-checking break-crit-edges callbr-prepare cfguard check-debugify count-visits \
    ctx-instr-gen ctx-instr-lower debugify declare-runtime-libcalls dfsan dot-callgraph dot-cfg dot-cfg-only dot-ddg \
    dot-dom dot-dom-only dot-post-dom dot-post-dom-only dwarf-eh-prepare dxil-upgrade embed-bitcode expand-ir-insts \
    expand-reductions extract-blocks fatlto-cleanup fix-irreducible free-machine-function func-properties-stats \
    function-import gc-lowering hardware-loops helloworld hipstdpar-interpose-alloc hipstdpar-math-fixup \
    hipstdpar-select-accelerator-code hwasan indirectbr-expand insert-gcov-profiling instrprof jmc-instrumenter kcfi \
    kernel-info lint loop-extract lower-allow-check lower-atomic lower-emutls lower-global-dtors \
    lower-guard-intrinsic lower-ifunc lower-invoke lower-matrix-intrinsics lower-switch lower-widenable-condition \
    make-guards-explicit memprof memprof-module mergereturn metarenamer msan normalize nsan objc-arc-contract \
    pa-eval pgo-instr-gen place-safepoints pre-isel-intrinsic-lowering print-alias-sets print-callgraph \
    print-callgraph-sccs print-cfg-sccs print-ir-similarity print-lcg print-lcg-dot print-memderefs \
    print-must-be-executed-contexts print-mustexecute print-predicateinfo print-profile-summary print-stack-safety \
    prof-inject prof-verify pseudo-probe reg2mem rewrite-statepoints-for-gc rewrite-symbols rtsan safe-stack \
    sancov-module sanmd-module scalarize-masked-mem-intrin shadow-stack-gc-lowering sjlj-eh-prepare stack-protector \
    strip-gc-relocates strip-nondebug strip-nonlinetable-debuginfo structurizecfg trigger-crash-function \
    trigger-crash-module trigger-verifier-error tsan tsan-module tysan unify-loop-exits view-callgraph view-cfg \
    view-cfg-only view-dom view-dom-only view-post-dom view-post-dom-only wasm-eh-prepare win-eh-prepare";

/// The parameters of LLVM's passes. Each may also have `no-` before it. Those that the table lacks allow a transform
/// that irmill does not make, or tune one that it makes in its own way.
#[rustfmt::skip]
const PARAMETERS: &[(&str, &str)] = &[
    ("function-attrs", "skip-non-recursive-function-attrs"),
    ("coro-split", "reuse-storage"),
    ("globaldce", "vfe-linkage-unit-visibility"),
    ("gvn", "pre load-pre split-backedge-load-pre memdep memoryssa"),
    ("instcombine", "verify-fixpoint max-iterations="),
    ("ipsccp", "func-spec"),
    ("licm", "allowspeculation"),
    ("loop-rotate", "header-duplication prepare-for-lto"),
    ("loop-unroll", "O0 O1 partial peeling profile-peeling runtime upperbound"),
    ("loop-vectorize", "interleave-forced-only vectorize-forced-only"),
    ("simple-loop-unswitch", "nontrivial trivial"),
    ("simplifycfg", "speculate-blocks simplify-cond-branch forward-switch-cond switch-range-to-icmp switch-to-arithmetic \
        switch-to-lookup keep-loops hoist-common-insts hoist-loads-stores-with-cond-faulting sink-common-insts \
        speculate-unpredictables"),
    ("sroa", "preserve-cfg"),
];

pub enum Fate {
    Needless,
    LeftOut(&'static str),
    Refused,
}

pub fn names() -> impl Iterator<Item = &'static str> + Clone {
    [NEEDLESS, OPTIMIZATIONS, WITH_EFFECTS].into_iter().flat_map(|list| list.split(' '))
}

/// `name` is without its parameters.
pub fn fate(name: &str) -> Option<Fate> {
    let among = |list: &'static str| list.split(' ').find(|&known| known == name);
    match name {
        "require" | "invalidate" => Some(Fate::Needless),
        "print" => Some(Fate::Refused),
        _ if among(NEEDLESS).is_some() => Some(Fate::Needless),
        _ if among(WITH_EFFECTS).is_some() => Some(Fate::Refused),
        _ => among(OPTIMIZATIONS).map(Fate::LeftOut),
    }
}

pub fn parameters(pass: &str) -> impl Iterator<Item = &'static str> + Clone {
    PARAMETERS.iter().find(|&&(name, _)| name == pass).into_iter().flat_map(|(_, list)| list.split(' '))
}
