//! The table of passes. A row gives a pass its name in pipeline text, its timing and its counters.

use std::fmt;

use irmill_ir::{Func, Module};

use crate::{Context, ipo};

pub struct Pass {
    pub name: &'static str,
    pub summary: &'static str,
    /// What may stand in `name<…>`, separated by semicolons. One that ends in `=` takes a number. A function pass
    /// also takes the [conditions](crate::CONDITIONS).
    pub parameters: &'static [&'static str],
    /// The parts that can be switched off as `name.part` or `name<no-part>`.
    pub switches: &'static [&'static str],
    pub run: Run,
    /// Whether it has nothing to do in a function without a cycle.
    pub needs_cycle: bool,
    /// What is done in its place to a function that is left unoptimized, such as an `optnone` one.
    pub if_optnone: Option<fn(&mut Func, &mut Context)>,
}

#[derive(Clone, Copy)]
pub enum Run {
    Function(fn(&mut Func, &mut Context)),
    /// A function pass that wants each function's callees to be finished first.
    BottomUp(fn(&mut Func, &mut Context)),
    Module(fn(&mut Module, &mut Context)),
}

/// A pass is known by its name.
impl PartialEq for Pass {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Pass {}

impl fmt::Debug for Pass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

const fn pass(name: &'static str, run: fn(&mut Func, &mut Context), summary: &'static str) -> Pass {
    Pass::new(name, Run::Function(run), summary)
}

const fn loop_pass(name: &'static str, run: fn(&mut Func, &mut Context), summary: &'static str) -> Pass {
    Pass { needs_cycle: true, ..pass(name, run, summary) }
}

impl Pass {
    pub const fn new(name: &'static str, run: Run, summary: &'static str) -> Self {
        Self { name, summary, parameters: &[], switches: &[], run, needs_cycle: false, if_optnone: None }
    }

    pub const fn taking(self, parameters: &'static [&'static str]) -> Self {
        Self { parameters, ..self }
    }

    const fn or_if_optnone(self, run: fn(&mut Func, &mut Context)) -> Self {
        Self { if_optnone: Some(run), ..self }
    }
}

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    pass("sroa", crate::sroa::run, "Splits stack slots, and turns them into SSA values").taking(&["modify-cfg"]),
    pass("mem2reg", crate::sroa::promote_whole_slots, "Turns stack slots that are accessed whole into SSA values"),
    pass("instsimplify", crate::early_cse::simplify_instructions, "Replaces instructions by constants or existing values"),
    pass("early-cse", crate::early_cse::run, "Simplifies, and reuses equal values and loads").taking(&["memssa"]),
    pass("simplifycfg", crate::cfg::run, "Merges blocks, and folds branches and switches").taking(&["no-speculate-blocks", "no-simplify-cond-branch", "bonus-inst-threshold=", "switch-to-lookup", "hoist-common-insts", "sink-common-insts", "strict-tests", "before-threading"]),
    Pass {
        switches: crate::rules::NAMES,
        ..pass("instcombine", crate::combine::run, "Rewrites small groups of instructions").taking(&["no-verify-fixpoint"])
    },
    pass("aggressive-instcombine", crate::combine::bytes::run, "Finds byte swaps and wide loads that are spelled out in parts"),
    pass("expression-search", crate::search::run, "Finds and proves shorter forms of small expressions").taking(&["thorough", "loops"]),
    pass("reassociate", crate::reassociate::run, "Groups the constants and invariants in sums and products"),
    pass("jump-threading", crate::thread::thread_jumps, "Copies paths that decide a branch").taking(&["quick", "resolve", "merges", "loops"]),
    pass("correlated-propagation", crate::thread::propagate, "Folds and flags what the branches above it decide").taking(&["loops"]),
    pass("constraint-elimination", crate::thread::eliminate_checks, "Removes checks that relations between values prove").taking(&["loops", "latches"]),
    pass("gvn", crate::memory::gvn::run, "Reuses equal values, and replaces loads by what reaches them").taking(&["no-pre", "no-load-pre", "no-memdep"]),
    pass("dse", crate::memory::dse::run, "Erases and trims writes that nothing reads"),
    pass("memcpyopt", crate::memory::copies::run, "Shortens chains of copies, and merges stack slots"),
    pass("separate-fields", crate::memory::fields::separate_fields, "Gives the fields beside an indexed array a stack slot of their own"),
    pass("partially-inline-libcalls", crate::library::guard::inline_squares, "Calls pow(x, 2) only where it may set errno"),
    pass("heap-elision", crate::library::heap::elide_blocks, "Removes heap blocks that do not escape, or moves them to the stack"),
    pass("div-rem-pairs", crate::divisions::pair_divisions, "Brings a division and its remainder together"),
    pass("dce", crate::adce::erase_unused, "Erases instructions with no use and no effect"),
    pass("adce", crate::adce::run, "Erases all that no effect needs"),
    pass("tailcallelim", crate::recursion::eliminate_tail_calls, "Marks tail calls, and turns recursion into loops"),
    loop_pass("loop-simplify", crate::loops::form::loop_simplify, "Gives loops a preheader, one latch and their own exits"),
    loop_pass("lcssa", crate::loops::form::close_loops, "Makes values leave loops through phis"),
    loop_pass("loop-rotate", crate::loops::rotate::rotate_loops, "Moves a loop's test from its top to its bottom").taking(&["no-header-duplication", "again"]),
    loop_pass("licm", crate::loops::licm::move_invariants, "Moves invariant code and memory out of loops").taking(&["no-allowspeculation", "again"]),
    loop_pass("indvars", crate::induction::simplify_induction, "Widens induction variables, and finds loops' results"),
    loop_pass("loop-deletion", crate::loops::deletion::delete_loops, "Deletes loops that do nothing"),
    loop_pass("loop-idiom", crate::loops::idiom::replace_idioms, "Replaces loops that fill, copy, search, count bits or work out a CRC"),
    loop_pass("simple-loop-unswitch", crate::loops::unswitch::unswitch_loops, "Tests invariant conditions before their loop").taking(&["no-trivial", "trivial", "tight", "nontrivial"]),
    loop_pass("loop-peel", crate::loops::peel::peel_loops, "Takes out a first iteration that differs from the rest"),
    loop_pass("loop-unroll-full", crate::loops::unroll::unroll_fully, "Lays out all iterations of short loops").taking(&["full-unroll-max=", "O2", "O3", "forced-only", "slots", "callees"]),
    loop_pass("loop-unroll", crate::loops::unroll::unroll_loops, "Unrolls short loops fully, and small ones in part").taking(&["no-partial", "no-runtime", "no-upperbound", "full-unroll-max=", "O2", "O3", "forced-only"]),
    loop_pass("loop-unroll-and-jam", crate::vectorize::jam_loops, "Runs four iterations of an outer loop side by side"),
    loop_pass("loop-flatten", crate::loops::flatten::flatten_loops, "Makes one loop of a filter and the loop that it feeds"),
    loop_pass("loop-interchange", crate::vectorize::interchange_loops, "Turns nests that go down columns inside out"),
    loop_pass("loop-distribute", crate::vectorize::distribute_loops, "Gives the part of a loop that vectors can do a loop of its own"),
    loop_pass("loop-split", crate::loops::split::split_loops, "Cuts a loop's range where its dependences change").taking(&["narrow"]),
    loop_pass("loop-load-elim", crate::loops::forward::forward_stores, "Carries stored values into the next iteration in registers"),
    loop_pass("loop-vectorize", crate::vectorize::vectorize_loops, "Runs several iterations of a loop at once, in vectors").taking(&["interleave-forced-only", "vectorize-forced-only", "width=", "interleave="]).or_if_optnone(|func, cx| crate::vectorize::record_optnone_loops(func, cx.stats)),
    pass("slp-vectorizer", crate::vectorize::vectorize_seeds, "Packs like instructions into vectors, through phis too").taking(&["threshold="]),
    pass("vector-combine", crate::vectorize::combine_vectors, "Merges shuffles, and moves operations across them and across extracts").taking(&["early"]),
    pass("sccp", crate::sccp::propagate_constants, "Finds constants through loops and dead branches"),
    pass("lower-expect", crate::lowering::lower_expectations, "Turns expectations into branch weights"),
    pass("lower-constant-intrinsics", crate::lowering::lower_questions, "Answers is.constant and objectsize"),
    Pass::new("inline", Run::BottomUp(ipo::inline::inline_calls), "Copies callees into their callers").taking(&["aggressive", "threshold=", "newly-direct", "last-calls"]).or_if_optnone(ipo::inline::inline_forced_calls),
    Pass::new("always-inline", Run::BottomUp(ipo::inline::inline_forced_calls), "Inlines only what must be").or_if_optnone(ipo::inline::inline_forced_calls),
    Pass::new("function-attrs", Run::BottomUp(ipo::attributes::infer_attributes), "States what each function does to memory and control"),
    Pass::new("poison-dead-args", Run::BottomUp(ipo::arguments::drop_dead_arguments), "Stops computing arguments that are ignored"),
    Pass::new("ee-instrument", Run::Module(crate::instrument::instrument_functions), "Calls the hooks that functions name for their entry and exit"),
    Pass::new("forceattrs", Run::Module(ipo::attributes::force_attributes), "Marks each function as one to be kept small").taking(&["optsize", "minsize"]),
    Pass::new("retarget", Run::Module(crate::retarget::retarget), "Lets functions use a later processor of x86-64").taking(crate::retarget::PROCESSORS),
    Pass::new("strip-debug", Run::Module(crate::strip::strip_debug_information), "Removes debug information"),
    Pass::new("strip", Run::Module(crate::symbols::strip_symbols), "Does the same, and removes the names that nothing outside can see"),
    Pass::new("internalize", Run::Module(crate::symbols::internalize), "Makes definitions local to the module").taking(&["preserve-gv="]),
    Pass::new("instnamer", Run::Module(crate::symbols::name_values), "Names the values that have only numbers"),
    pass("instcount", crate::symbols::count_instructions, "Counts instructions by their kind, for -stats").or_if_optnone(crate::symbols::count_instructions),
    Pass::new("coro-split", Run::Module(crate::coroutines::split_coroutines), "Splits each coroutine into functions that start, resume and destroy it"),
    pass("coro-elide", crate::coroutines::elide_frames, "Moves a coroutine's frame to the stack of a caller that destroys it"),
    Pass::new("coro-cleanup", Run::Module(crate::coroutines::clean_up), "Removes the marks that coro-split leaves for coro-elide"),
    Pass::new("inferattrs", Run::Module(crate::library::describe_declarations), "States what the C library's functions do"),
    Pass::new("ipsccp", Run::Module(ipo::constants::propagate_across_calls), "Carries constants into and out of calls").taking(&["deciding"]),
    Pass::new("globalopt", Run::Module(ipo::variables::optimize_globals), "Makes unchanged variables constant, and sees through aliases"),
    Pass::new("recompute-globalsaa", Run::Module(ipo::variables::find_unexposed), "Tells the function passes after it which variables no other pointer reaches"),
    Pass::new("align-globals", Run::Module(crate::vectorize::align_globals), "Starts large variables at a cache line"),
    Pass::new("recursive-attrs", Run::Module(ipo::recursive::infer_across_recursion), "Finds the recursions that only read, or never unwind"),
    Pass::new("deadargelim", Run::Module(ipo::signatures::drop_dead_parts), "Removes ignored parameters and results of local functions"),
    Pass::new("argpromotion", Run::Module(ipo::signatures::promote_arguments), "Does the same, and passes values in place of pointers to them"),
    Pass::new("constmerge", Run::Module(ipo::merging::merge_constants), "Keeps one of equal constants whose addresses do not matter"),
    Pass::new("globaldce", Run::Module(ipo::dead::remove_dead_globals), "Removes the functions and variables that nothing needs"),
    Pass::new("elim-avail-extern", Run::Module(ipo::dead::drop_borrowed_definitions), "Drops definitions that were only lent for inlining"),
    pass("print<scalar-evolution>", crate::induction::print_evolution, "Prints each value's evolution and each loop's counts"),
    Pass::new("verify", Run::Module(|module, _| irmill_ir::verify(module).unwrap_or_else(|error| panic!("{error}"))), "Checks what the passes before it have left"),
    pass("no-op-function", |_, _| {}, "Does nothing"),
];
