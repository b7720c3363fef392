//! What a loop seems to change and does not: phis that keep their first value, and checks that only the first
//! iteration can fail.

use irmill_analysis::evolution::entry_and_next;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::solver::Solver;
use irmill_ir::{Block, Flags, Func, Inst, Opcode, Predicate, Value};
use smallvec::SmallVec;

use super::{Expander, Induction};
use crate::edit::{Builder, erase_if_dead};
use crate::simplify::simplify;

/// How many operations may lie between a phi and its next value.
const MAX_DEPTH: u32 = 4;
/// What the first value of a checked index may cost to compute.
const MAX_START_COST: usize = 3;

/// Says how many phis were settled.
pub(super) fn settle_phis(func: &mut Func, loops: &Loops, id: Loop) -> usize {
    let phis: SmallVec<[Inst; 8]> = func.phis(loops.header(id)).collect();
    phis.into_iter().filter(|&phi| func.is_placed(phi) && settle(func, loops, id, phi).is_some()).count()
}

fn settle(func: &mut Func, loops: &Loops, id: Loop, phi: Inst) -> Option<()> {
    let (first, next) = entry_and_next(func, loops, phi, id)?;
    let step = next.as_inst().filter(|&step| loops.contains(id, func.block_of(step)))?;
    let is_idempotent = matches!(func.op(step), Opcode::And | Opcode::Or) || func.intrinsic(step).is_min_max();
    if !is_idempotent && func.op(step) != Opcode::Select {
        return None;
    }
    // By induction, a phi that is given its first value whenever it has that value never has another.
    if (Guess { loops, id, phi, first }).value(func, next, MAX_DEPTH) == first {
        func.replace(phi, first);
        erase_if_dead(func, next);
        return Some(());
    }
    // Taking the same operand in a second time changes nothing. A flag might not hold the second time.
    let operands: SmallVec<[Value; 3]> =
        func.operands(step).iter().map(|&operand| if operand == phi.into() { first } else { operand }).collect();
    if !is_idempotent || !operands.iter().all(|&operand| loops.is_invariant(func, id, operand)) {
        return None;
    }
    func.forget_context(step);
    let (end, head) = (func.terminator(loops.preheader(func, id)?), func.head(step).with_flags(Flags::NONE));
    let result = Builder::new(func, end).emit(head, &operands);
    func.replace(step, result);
    Some(())
}

/// That a header phi has its first value.
struct Guess<'a> {
    loops: &'a Loops,
    id: Loop,
    phi: Inst,
    first: Value,
}

impl Guess<'_> {
    /// What a value then simplifies to, or the value itself.
    fn value(&self, func: &mut Func, value: Value, depth: u32) -> Value {
        let is_inside = |&inst: &Inst| depth > 0 && self.loops.contains(self.id, func.block_of(inst));
        let inst = match value.as_inst() {
            Some(inst) if inst == self.phi => return self.first,
            Some(inst) if is_inside(&inst) && (func.op(inst).is_pure() || func.intrinsic(inst).is_min_max()) => inst,
            _ => return value,
        };
        let (head, mut operands) = (func.head(inst), func.copy_operands(inst));
        operands.iter_mut().for_each(|operand| *operand = self.value(func, *operand, depth - 1));
        if operands[..] == *func.operands(inst) {
            return value;
        }
        let by_ranges = |func: &Func| {
            let is_scalar_test = head.op == Opcode::ICmp && head.ty == irmill_ir::TypeId::I1;
            is_scalar_test
                .then(|| Solver::new(func).compare(head.predicate(), operands[0], operands[1]))?
                .map(Value::bool)
        };
        simplify(func, head, &operands).or_else(|| by_ranges(func)).unwrap_or(value)
    }
}

impl Induction<'_, '_> {
    /// Makes each exit that checks a falling index against a fixed length check only the index's first value.
    pub(super) fn check_first_only(&mut self, func: &mut Func, id: Loop) {
        let exits: SmallVec<[(Block, Block); 4]> = self.loops.exits(func, id).take(MAX_DEPTH as usize).collect();
        for &(block, _) in exits.iter().filter(|_| exits.len() > 1) {
            if self.loops.innermost(block) == Some(id) && self.restate_check(func, id, block).is_some() {
                self.cx.count("checks of the first index");
            }
        }
    }

    /// An index that falls, and that another exit keeps from passing zero, is below the length if it starts so.
    fn restate_check(&mut self, func: &mut Func, id: Loop, block: Block) -> Option<()> {
        let (condition, [if_true, _]) = func.branch(block)?;
        let test = func.def(condition, Opcode::ICmp)?;
        let ([index, length], stays) = (func.leading(test), self.loops.contains(id, if_true));
        let predicate = func.head(test).predicate();
        let is_check = matches!(if stays { predicate } else { predicate.inverse() }, Predicate::Ult | Predicate::Ule)
            && matches!(func.op_of(index), Opcode::Phi | Opcode::Add | Opcode::Sub)
            && func.module.types.is_int(func.ty(index))
            && self.loops.is_invariant(func, id, length)
            && self.dom.dominates(block, self.loops.latch(func, id)?);
        let evolution = &mut self.evolution;
        let falling = is_check.then(|| evolution.affine(func, index, id))??;
        evolution.as_const(falling.step).filter(|step| step.is_all_ones())?;
        let (counts, guards) = (evolution.counts(func, id), evolution.guards(func, id));
        let stops_in_time = counts.exits.iter().filter(|exit| exit.block != block).any(|exit| {
            exit.exact.filter(|&count| evolution.width(count) == evolution.width(falling.start)).is_some_and(|count| {
                // An exit above the check keeps it from running in the last iteration.
                let last = evolution.add_int(count, -i128::from(self.dom.dominates(exit.block, block)));
                last == falling.start || evolution.holds(Predicate::Ule, last, falling.start, &guards)
            })
        });
        let end = func.terminator(self.loops.preheader(func, id).filter(|_| stops_in_time)?);
        let mut expander = Expander::new(end);
        expander.trust(func, evolution, index);
        if expander.cost(func, evolution, falling.start) > MAX_START_COST {
            return None;
        }
        let start = expander.expand(func, evolution, falling.start)?;
        let (fixed, branch) = (Builder::new(func, end).compare(predicate, start, length), func.terminator(block));
        func.set_operand(branch, 0, fixed);
        self.orphans.push(condition);
        Some(())
    }
}
