//! `simple-loop-unswitch`: tests an invariant condition once, before its loop. An exit that is tested before the loop
//! has any effect just moves there. Any other such branch or switch chooses between copies of the loop: with `tight`
//! if the loop is small and makes no call, so that the test is much of its work, and with `nontrivial` in any loop.

use irmill_analysis::profile::is_kept_small;
use irmill_ir::{AttachmentKind, Block, Func, Head, Inst, Intrinsic, Opcode, TypeId, Use, Value};
use smallvec::{SmallVec, smallvec};

use super::copy::{Copier, Frame, pick_disjoint};
use super::form::{canonical_loops, close_loop};
use super::unroll::branch;
use super::unroll::dissolves_into_nest;
use crate::Context;
use crate::edit::cfg::{keep_only_edge, split_predecessors};
use crate::edit::{Builder, SsaBuilder, erase_if_dead};

/// How often a nest is looked at. A test moves out by one level in each round, and a loop is copied once.
const MAX_ROUNDS: usize = 3;
/// How many blocks at the top of a loop are searched for an exit, and how many exits move in one round.
const MAX_SEARCH: usize = 8;
/// The size of the largest loop that is copied.
const MAX_SIZE: usize = 80;
const MAX_TIGHT_SIZE: usize = 40;
/// The most cases of a switch that each get a copy.
const MAX_CASES: usize = 8;
/// How many operations deep a value that an exit needs is worked out before the loop.
const MAX_DEPTH: u32 = 3;

pub fn unswitch_loops(func: &mut Func, cx: &mut Context) {
    let (takes_any, takes_tight) = (cx.has_parameter("nontrivial"), cx.has_parameter("tight"));
    let takes_trivial = !cx.has_parameter("no-trivial");
    let mut allowance =
        if (takes_any || takes_tight) && !is_kept_small(func) { 3 * MAX_SIZE + func.rows() / 8 } else { 0 };
    for _ in 0..MAX_ROUNDS {
        let Some((dom, loops)) = canonical_loops(func, cx) else { return };
        let plans = pick_disjoint(&loops, |id| {
            let frame = Frame::of(func, &loops, id)?;
            if takes_trivial && Exit::find(func, frame).is_some() {
                return Some((frame, None));
            }
            let is_allowed = allowance > 0 && (takes_any || loops.is_innermost(id));
            let test =
                is_allowed.then(|| frame.blocks().iter().find_map(|&block| invariant_test(func, frame, block)))??;
            let is_tight = || !loops.insts(func, id).any(|inst| func.is_real_call(inst));
            if loops.property(func, id, "llvm.loop.disable_nonforced").is_some() || !takes_any && !is_tight() {
                return None;
            }
            let size = frame.size(func, &dom, if takes_any { MAX_SIZE } else { MAX_TIGHT_SIZE })?;
            if dissolves_into_nest(func, frame, size) {
                return None;
            }
            // A copy keeps one of the ways, so it is taken to be half as large if there are several.
            let copies = func.successors(func.block_of(test)).count() - 1;
            allowance = allowance.checked_sub(size * copies.div_ceil(2))?;
            Some((frame, Some(test)))
        });
        let (mut copier, mut ssa, before) = (Copier::default(), SsaBuilder::default(), func.cfg_epoch());
        for (frame, test) in plans {
            if close_loop(func, &dom, &loops, frame.id, &mut ssa).is_none() {
                continue;
            }
            cx.is_reshaped = true;
            if let Some(test) = test {
                split(func, &mut copier, frame, test);
                cx.count("loops copied");
                continue;
            }
            let moves = (0..MAX_SEARCH).map_while(|_| Exit::find(func, frame).map(|exit| exit.hoist(func, frame)));
            cx.count_many("exits hoisted", moves.count());
        }
        if func.cfg_epoch() == before {
            return;
        }
        cx.remove_unreachable(func);
    }
}

/// An exit that is taken in the first iteration if an invariant condition has a certain truth.
struct Exit {
    block: Block,
    target: Block,
    condition: Value,
    truth: bool,
    /// The rest of the branch's condition, if the invariant one is only a part of it.
    rest: Option<Value>,
}

impl Exit {
    fn find(func: &Func, frame: Frame) -> Option<Self> {
        let Frame { loops, id, header, .. } = frame;
        let is_own = |&next: &Block| next != header && loops.innermost(next) == Some(id);
        let top = std::iter::successors(Some(header), |&block| func.jump_target(block).filter(is_own)).take(MAX_SEARCH);
        let block = top.clone().last()?;
        let (whole, targets) = func.branch(block)?;
        let truth = !frame.contains(targets[0]);
        let target = Some(targets[usize::from(!truth)]).filter(|&target| !frame.contains(target))?;
        let is_fixed = |value: Value| loops.is_invariant(func, id, value);
        let parts = whole.as_inst().and_then(|inst| match (func.op(inst), func.operands(inst), truth) {
            (Opcode::Or, &[left, right], true) | (Opcode::Select, &[left, Value::TRUE, right], true) => {
                Some([left, right])
            }
            (Opcode::And, &[left, right], false) | (Opcode::Select, &[left, right, Value::FALSE], false) => {
                Some([left, right])
            }
            _ => None,
        });
        let (condition, rest) = match parts {
            _ if is_fixed(whole) => (whole, None),
            Some([fixed, rest]) | Some([rest, fixed]) if is_fixed(fixed) => (fixed, Some(rest)),
            _ => return None,
        };
        // A lifetime or an alias scope that starts here may be in use at the exit.
        let is_idle = |inst: Inst| {
            func.op(inst).is_terminator()
                || func.intrinsic(inst) == Intrinsic::Assume
                || !func.has_effects(inst) && !func.intrinsic(inst).is_hint()
        };
        let is_known = |phi| {
            is_known_at_entry(func, frame, func.incoming_from(phi, block).expect("an entry for the edge"), MAX_DEPTH)
        };
        let mut skipped = top.flat_map(|block| func.insts(block));
        let can_move = !condition.is_const() && skipped.all(is_idle) && func.phis(target).all(is_known);
        can_move.then_some(Self { block, target, condition, truth, rest })
    }

    fn hoist(self, func: &mut Func, frame: Frame) {
        let preheader = frame.preheader(func);
        for phi in func.phis(self.target).collect::<SmallVec<[Inst; 8]>>() {
            let value = func.incoming_from(phi, self.block).expect("an entry for the edge");
            let first = at_entry(func, frame, value);
            func.add_incoming(phi, first, preheader);
        }
        let (entry, test) = (func.terminator(preheader), func.terminator(self.block));
        let into_loop = split_predecessors(func, frame.header, &[preheader]);
        // A part of a condition may be poison where the whole is not.
        let condition =
            if self.rest.is_some() { Builder::new(func, entry).freeze(self.condition) } else { self.condition };
        branch(func, entry, condition, if self.truth { [self.target, into_loop] } else { [into_loop, self.target] });
        if let Some(rest) = self.rest {
            let whole = func.operand(test, 0);
            func.set_operand(test, 0, rest);
            return erase_if_dead(func, whole);
        }
        let (inside, hints) =
            (func.target(test, 1 + usize::from(self.truth)), func.attached(test, AttachmentKind::LOOP));
        keep_only_edge(func, self.block, inside);
        func.attach(test, AttachmentKind::LOOP, hints.unwrap_or_default());
    }
}

/// Whether a value at the top of a loop can be worked out before it, as it is in the first iteration.
fn is_known_at_entry(func: &Func, frame: Frame, value: Value, depth: u32) -> bool {
    let Some(inst) = value.as_inst().filter(|&inst| frame.contains(func.block_of(inst))) else { return true };
    match func.op(inst) {
        Opcode::Phi => func.block_of(inst) == frame.header,
        op if op.is_pure() && depth > 0 => {
            func.operands(inst).iter().all(|&operand| is_known_at_entry(func, frame, operand, depth - 1))
        }
        _ => false,
    }
}

/// The loop would run the same operations before it had any effect, so they cannot trap anew.
fn at_entry(func: &mut Func, frame: Frame, value: Value) -> Value {
    let Some(inst) = value.as_inst().filter(|&inst| frame.contains(func.block_of(inst))) else { return value };
    let preheader = frame.preheader(func);
    if func.op(inst) == Opcode::Phi {
        return func.incoming_from(inst, preheader).expect("an entry for the edge");
    }
    let (head, end, mut operands) = (func.head(inst), func.terminator(preheader), func.copy_operands(inst));
    operands.iter_mut().for_each(|operand| *operand = at_entry(func, frame, *operand));
    Builder::new(func, end).emit(head, &operands)
}

/// The branch or small switch that ends a block, if it tests an invariant.
fn invariant_test(func: &Func, frame: Frame, block: Block) -> Option<Inst> {
    let last = func.terminator(block);
    let is_test = func.op(last) == Opcode::CondBr
        || func.op(last) == Opcode::Switch && (1..=MAX_CASES).contains(&func.cases(last).len());
    let tested = is_test.then(|| func.operand(last, 0))?;
    (!tested.is_const() && frame.loops.is_invariant(func, frame.id, tested)).then_some(last)
}

/// Runs a copy of the loop for each case of a test, and the loop itself for the default. A branch's one case is `true`.
fn split(func: &mut Func, copier: &mut Copier, frame: Frame, test: Inst) {
    let (tested, is_branch) = (func.operand(test, 0), func.op(test) == Opcode::CondBr);
    if tested.is_const() {
        return;
    }
    let (preheader, hints) = (frame.preheader(func), frame.loops.metadata(func, frame.id));
    let cases: SmallVec<[Value; MAX_CASES]> =
        if is_branch { smallvec![Value::TRUE] } else { func.cases(test).map(|(case, _)| case).collect() };
    let mut ways = SmallVec::<[Value; 2 * MAX_CASES]>::new();
    for case in cases {
        copier.values.set(tested, case);
        let (start, latch) = copier.duplicate(func, frame);
        if let Some(latch) = latch.filter(|_| frame.loops.innermost(frame.latch) == Some(frame.id)) {
            func.attach(func.terminator(latch), AttachmentKind::LOOP, hints.unwrap_or_default());
        }
        ways.extend([case, start.into()]);
    }
    copier.values.set(tested, Value::NONE);
    // The loop may never have come to test it.
    let entry = func.terminator(preheader);
    let frozen = Builder::new(func, entry).freeze(tested);
    if is_branch {
        let is_inside = |&slot: &Use| frame.contains(func.use_block(slot));
        for slot in func.uses(tested).filter(is_inside).collect::<Vec<_>>() {
            func.set_use(slot, Value::FALSE);
        }
        branch(func, entry, frozen, [ways[1].as_block().expect("a copy"), frame.header]);
    } else {
        let (block, default) = (func.block_of(test), func.target(test, 1));
        ways.insert_from_slice(0, &[frozen, frame.header.into()]);
        // The new switch comes first, or what it tests would be erased as unused.
        func.redefine(entry, Head::new(Opcode::Switch, TypeId::VOID), &ways);
        keep_only_edge(func, block, default);
    }
    copier.values.sweep(func);
}
