//! The names that stand for lists of passes: the five families, and the `-O` levels.

const SCALAR_START: &str = "sroa,early-cse,simplifycfg,instcombine,jump-threading,correlated-propagation,simplifycfg,\
                            tailcallelim,loop-rotate,licm,indvars,loop-deletion";
const VECTORIZE: &str = "loop-vectorize,slp-vectorizer";
/// Reshapes loops for the vectorizer and the caches.
const RESHAPE: &str = "vector-combine<early>,loop-unroll-and-jam,loop-interchange,loop-split,loop-load-elim,\
                       loop-distribute,licm";
const CLEAN_UP: &str = "instcombine,simplifycfg,adce";

/// Before inlining, functions become small and plain enough to be judged, and the dead ones go.
const PREPARE: &str =
    "ee-instrument,globaldce,inferattrs,lower-expect,sroa,early-cse,simplifycfg,ipsccp,globalopt,globaldce";

/// With `inline`, bottom-up. Code is seen again at each level that it is inlined into, so this is only what makes a
/// callee as small as it will look to its callers.
const SHRINK: &str = "sroa,instcombine,simplifycfg,memcpyopt,tailcallelim,deadargelim,function-attrs";
/// What follows is done once, to the functions that are left.
const PRUNE: &str = "elim-avail-extern,globaldce,lower-constant-intrinsics";
const BRANCHES: &str = "sroa,jump-threading,correlated-propagation,simplifycfg,instcombine";
const LOOPS: &str = "loop-rotate,licm";
const INDUCTION: &str = "indvars,loop-idiom,loop-deletion";
const MEMORY: &str = "aggressive-instcombine,reassociate,gvn,heap-elision,memcpyopt,dse,sroa,instcombine,jump-threading,\
                      simplifycfg<hoist-common-insts;sink-common-insts>";
const FINISH: &str = "instcombine,simplifycfg<switch-to-lookup;strict-tests>,adce,globaldce";

#[rustfmt::skip]
pub static PRESETS: &[(&str, &[&str])] = &[
    ("five", &[SCALAR_START, VECTORIZE, CLEAN_UP]),
    ("scalar", &[SCALAR_START, CLEAN_UP]),
    ("default<O0>", &["ee-instrument,always-inline"]),
    ("default<O1>", &[PREPARE, "inline", SHRINK, PRUNE, BRANCHES, LOOPS, INDUCTION, FINISH]),
    ("default<O2>", &[
        PREPARE, "inline", SHRINK, PRUNE, BRANCHES, "heap-elision", LOOPS, "simple-loop-unswitch", INDUCTION, "loop-unroll-full", MEMORY,
        LOOPS, RESHAPE, VECTORIZE, "vector-combine", "loop-unroll", FINISH, "align-globals",
    ]),
    ("default<O3>", &[
        PREPARE, "inline<aggressive>,sroa,jump-threading,gvn", SHRINK, PRUNE, "sccp", BRANCHES, "heap-elision", LOOPS,
        "simple-loop-unswitch<nontrivial>", INDUCTION, "loop-unroll-full<O3>", MEMORY, LOOPS, RESHAPE, VECTORIZE, "vector-combine",
        "loop-unroll<O3>", FINISH, "align-globals",
    ]),
    ("default<Os>", &["forceattrs<optsize>,default<O2>"]),
    ("default<Oz>", &["forceattrs<optsize;minsize>,default<O2>"]),
    ("no-op-module", &[]),
];
