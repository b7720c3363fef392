//! The names that stand for lists of passes: the five families, and the `-O` levels.

const SCALAR_START: &str = "sroa,early-cse,simplifycfg,instcombine,jump-threading,correlated-propagation,simplifycfg,\
                            tailcallelim,loop-rotate,licm,indvars,loop-deletion";
const VECTORIZE: &str = "loop-vectorize,slp-vectorizer";
/// Reshapes loops for the vectorizer and the caches.
const RESHAPE: &str = "vector-combine<early>,loop-unroll-and-jam,loop-interchange,loop-split,loop-load-elim,\
                       loop-distribute,licm";
const CLEAN_UP: &str = "instcombine,simplifycfg,adce";

/// The dead functions go before any work is spent on them, also those behind a switch that constants decide.
/// Slots become values, so that the inliner sees constants.
const PREPARE: &str =
    "ee-instrument,globaldce,coro-split,inferattrs,globalopt,ipsccp<deciding>,globaldce,lower-expect,sroa";

/// With `inline`, bottom-up. Code is seen again at each level that it is inlined into, so this is only what makes a
/// callee as small as it will look to its callers.
const SHRINK: &str = "sroa,instcombine,simplifycfg<before-threading>,jump-threading<merges>,\
                      simplifycfg<before-threading>,memcpyopt,coro-elide";
/// A short loop over a list of functions is unrolled while they can still be inlined, and a tiny one so that its own
/// function can.
const LISTS: &str = "separate-fields<if-listed>,sroa<if-listed>,loop-unroll-full<callees;if-listed>,\
                     loop-unroll-full<full-unroll-max=5;if-tiny-loops>,\
                     instcombine<if-reshaped>,sroa<if-reshaped>,instcombine<if-reshaped>";
/// A call through a pointer may have become direct by now, and inlining it may do the same for another.
const DEVIRTUALIZE: &str = "early-cse<if-virtual>,inline<newly-direct>,sroa<if-reshaped>,instcombine<if-reshaped>,simplifycfg<before-threading;if-reshaped>";
const SUMMARIZE: &str = "instcombine<if-recursive>,tailcallelim<if-recursive>,poison-dead-args,function-attrs<if-kept>";
const PRUNE: &str = "coro-cleanup,elim-avail-extern,globaldce";
/// A function has one call left if its other callers have died, or their calls were folded away.
const LAST_CALLS: &str = "inline<last-calls>,sroa<if-reshaped>,instcombine<if-reshaped>,\
                          simplifycfg<before-threading;if-reshaped>";
/// What follows is done once, to the functions that are left.
const INFER: &str = "ipsccp,recursive-attrs,argpromotion,recompute-globalsaa,lower-constant-intrinsics";
const BRANCHES: &str = "separate-fields<if-loops>,sroa,tailcallelim,jump-threading,correlated-propagation,\
    simplifycfg<if-loops>,instcombine<if-loops>,simplifycfg<if-loops;if-decided>";
const LOOPS: &str = "loop-rotate,licm";
/// Checks are proved while a loop's test still dominates its body.
const LOOPS_FIRST: &str = "heap-elision,loop-flatten,constraint-elimination<loops>,loop-rotate,licm,constraint-elimination<latches>,loop-peel";
const TIDY_LOOPS: &str = "instcombine<if-reshaped>,jump-threading<if-reshaped>,simplifycfg<if-reshaped>,\
    loop-rotate<if-reshaped>,licm<if-reshaped>";
const INDUCTION: &str = "indvars,loop-idiom,indvars<if-reshaped>,loop-deletion";
const MEMORY: &str = "instcombine<if-reshaped>,aggressive-instcombine,reassociate,gvn,heap-elision,memcpyopt,dse,sroa,instcombine,correlated-propagation<loops>,constraint-elimination,jump-threading<merges>,\
                      simplifycfg<switch-to-lookup;hoist-common-insts;sink-common-insts>,jump-threading<loops>,simplifycfg<if-loops>";
const BUFFERS: &str = "gvn<if-buffered>,instcombine<if-buffered>,simplifycfg<if-buffered>,dse<if-buffered>";
/// Memory that has become values may have made a test invariant, or a loop idle.
const LOOPS_AGAIN: &str = "loop-rotate<again>,licm<again>,simple-loop-unswitch<tight>,loop-unroll-full<slots>,\
    instcombine<if-reshaped>,sroa<if-reshaped>,instcombine<if-reshaped>,indvars<if-reshaped>,loop-idiom<if-reshaped>,\
    simple-loop-unswitch<if-reshaped>,loop-deletion,simplifycfg<if-reshaped>";
const TIDY_VECTORS: &str = "vector-combine,partially-inline-libcalls";
const SEARCH: &str = "instcombine,expression-search<loops>";
const FINISH: &str =
    "instcombine,simplifycfg<switch-to-lookup;strict-tests>,sroa<if-reshaped>,adce,div-rem-pairs,globaldce,constmerge";

#[rustfmt::skip]
pub static PRESETS: &[(&str, &[&str])] = &[
    ("five", &[SCALAR_START, VECTORIZE, CLEAN_UP]),
    ("scalar", &[SCALAR_START, CLEAN_UP]),
    ("default<O0>", &["ee-instrument,coro-split,always-inline,coro-cleanup"]),
    ("default<O1>", &[PREPARE, "inline", SHRINK, SUMMARIZE, PRUNE, INFER, BRANCHES, LOOPS, INDUCTION, FINISH]),
    ("default<O2>", &[
        PREPARE, "inline", SHRINK, LISTS, DEVIRTUALIZE, DEVIRTUALIZE, SUMMARIZE, PRUNE, LAST_CALLS, INFER, BRANCHES,
        LOOPS_FIRST, "simple-loop-unswitch<tight>", TIDY_LOOPS, "loop-split<narrow>", INDUCTION, "loop-unroll-full",
        MEMORY, BUFFERS, LOOPS_AGAIN, RESHAPE, VECTORIZE, TIDY_VECTORS, "loop-unroll", SEARCH, FINISH, "align-globals",
    ]),
    ("default<O3>", &[
        PREPARE, "inline<aggressive>,sroa,jump-threading,gvn", SHRINK, LISTS, DEVIRTUALIZE, DEVIRTUALIZE, SUMMARIZE,
        PRUNE, LAST_CALLS, INFER, "sccp", BRANCHES, LOOPS_FIRST, "simple-loop-unswitch<nontrivial>", TIDY_LOOPS,
        "loop-split<narrow>", INDUCTION, "loop-unroll-full<O3>", MEMORY, BUFFERS, LOOPS_AGAIN, RESHAPE, VECTORIZE,
        TIDY_VECTORS, "loop-unroll<O3>", SEARCH, FINISH, "align-globals",
    ]),
    ("default<Os>", &["forceattrs<optsize>,default<O2>"]),
    ("default<Oz>", &["forceattrs<optsize;minsize>,default<O2>"]),
    ("no-op-module", &[]),
];
