//! Unrolling in part: a loop that runs several iterations for each test goes before the loop itself, which runs the
//! rest.

use irmill_ir::{Block, Flags, Func, Inst, Opcode, Predicate, Value};
use smallvec::SmallVec;

use super::copy::{Copier, Frame, Iteration, Values, add_entries, add_header_phis};
use super::hints::rewrite_hints;
use super::unroll::{DISABLE, branch};
use crate::edit::Builder;
use crate::edit::cfg::copy_incoming;

pub(super) struct Partial {
    pub factor: usize,
    /// Holds as its operand how many back edges are taken before a counted exit is, so that changes to earlier loops
    /// reach it.
    pub anchor: Inst,
    /// The counted exits, each with the block that it stays in the loop by. None is taken within that count, so the
    /// copies do without them. Bounds checks are such exits.
    pub passed: SmallVec<[(Block, Block); 2]>,
    /// Whether the latch is the only exit, so that the copies can run the last iteration too.
    pub may_finish: bool,
}

impl Partial {
    pub fn add_unrolled_loop(self, func: &mut Func, copier: &mut Copier, frame: Frame) {
        frame.forget_scopes(func);
        let (Frame { header, latch, .. }, count) = (frame, self.anchor.value());
        let (preheader, hints, ty) = (frame.preheader(func), frame.loops.metadata(func, frame.id), func.ty(count));
        let (entry, spare, last) = (func.terminator(preheader), self.factor as i128 - 1, i128::from(self.may_finish));
        // A count of all ones makes zero trips here, which the counter below still gets right by wrapping.
        let mut builder = Builder::new(func, entry);
        let trips = builder.binary_by(Opcode::Add, Flags::NONE, count, last);
        let [bulk, rest] = [!spare, spare].map(|mask| builder.binary_by(Opcode::And, Flags::NONE, trips, mask));
        let (least, zero) = (builder.int(ty, spare + 1 - last), builder.int(ty, 0));
        let is_short = builder.compare(Predicate::Ult, count, least);

        let (top, mut starts) = (func.add_block_before(header), frame.inputs(func, preheader));
        branch(func, entry, is_short, [header, top]);
        starts.push(zero);
        let phis = add_header_phis(func, &starts, top, preheader);
        let (mut start, mut inputs) = (top, phis.clone());
        for _ in 0..self.factor {
            let (next, first_row) = (func.add_block_before(header), func.rows());
            let goes_on = copier.copy(func, frame, Iteration { start, inputs: &inputs, next, decided: &self.passed });
            if goes_on.is_some() && !self.may_finish {
                self.settle_tests(func, copier, frame, first_row);
            }
            // If a copy always leaves, what follows is never reached, and takes any values.
            (start, inputs) = (next, if goes_on.is_some() { copier.outputs(func, frame) } else { inputs });
            inputs.truncate(phis.len() - 1);
        }
        let after = func.add_block_before(header);
        let [repeat, leave] = [start, after].map(|block| {
            let jump = func.append_jump(block, header);
            func.notes_mut(jump).location = func.notes(func.terminator(latch)).location;
            jump
        });
        let own_phis: Values = func.phis(header).map(Inst::value).collect();
        add_entries(func, &own_phis, &inputs, after);
        let done = Builder::new(func, repeat).binary_by(Opcode::Add, Flags::NONE, phis[phis.len() - 1], spare + 1);
        inputs.push(done);
        add_entries(func, &phis, &inputs, start);
        let is_done = Builder::new(func, repeat).compare(Predicate::Eq, done, bulk);
        branch(func, repeat, is_done, [after, top]);
        if self.may_finish {
            let exit = func.successors(latch).find(|&to| to != header).expect("a latch that leaves the loop");
            copy_incoming(func, exit, latch, after, |value| copier.values.map(value));
            let is_finished = Builder::new(func, leave).compare(Predicate::Eq, rest, zero);
            branch(func, leave, is_finished, [exit, header]);
            // The loop's own test branches on all that the count is made of, so it needs no freezing.
            let plain = func.operand(self.anchor, 0);
            func.replace(self.anchor, plain);
        }
        for latch in [start, latch] {
            rewrite_hints(func, latch, hints, &["llvm.loop.unroll."], DISABLE, None);
        }
    }

    /// The test of a counted exit may have other users, for which it has the same outcome in the latest copy.
    fn settle_tests(&self, func: &mut Func, copier: &Copier, frame: Frame, first_row: usize) {
        for &(block, inside) in &self.passed {
            let Some((test, targets)) = func.branch(block) else { continue };
            let is_own = |test: Inst| func.op(test) == Opcode::ICmp && frame.contains(func.block_of(test));
            let copy = copier.values.map(test);
            // A copy that was folded to an older value has users elsewhere.
            if test.as_inst().is_some_and(is_own) && copy.row().is_some_and(|row| row >= first_row) {
                func.replace_uses(copy, Value::bool(targets[0] == inside));
            }
        }
    }
}
