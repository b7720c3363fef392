//! Counters that are narrower than the end they run to, as in `for (unsigned i = 0; i < v.size(); i++)`. Such a loop has
//! a count only once its counter is known not to wrap.

use std::rc::Rc;

use irmill_analysis::evolution::{Evolution, entry_and_next};
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{DomTree, Flags, Func, Inst, Int, Opcode, Predicate, Value};

/// A rising counter whose next value the latch extends, and compares with an invariant.
pub struct NarrowCounter {
    pub first: Value,
    pub step: Inst,
    pub stride: Int,
    pub is_signed: bool,
    /// The loop goes on while this holds between the extension and `end`.
    stays: Predicate,
    end: Value,
}

impl NarrowCounter {
    pub fn of(func: &Func, loops: &Loops, id: Loop) -> Option<Self> {
        let header = loops.header(id);
        let (condition, [if_true, _]) = func.branch(loops.latch(func, id)?)?;
        let test = func.def(condition, Opcode::ICmp)?;
        let ([left, right], stated) = (func.leading(test), func.head(test).predicate());
        let stays = if if_true == header { stated } else { stated.inverse() };
        let is_extension = |side| matches!(func.op_of(side), Opcode::ZExt | Opcode::SExt);
        let (wide, stays, end) = [(left, stays, right), (right, stays.swapped(), left)]
            .into_iter()
            .find(|&(side, _, end)| is_extension(side) && loops.is_invariant(func, id, end))?;
        let step = func.def(func.operand(wide.as_inst()?, 0), Opcode::Add)?;
        let phi = func.def(func.operand(step, 0), Opcode::Phi).filter(|&phi| func.block_of(phi) == header)?;
        let (first, _) = entry_and_next(func, loops, phi, id).filter(|&(_, next)| next == step.into())?;
        let stride = func.as_int(func.operand(step, 1)).filter(|stride| stride.signed() > 0)?;
        let counter = Self { first, step, stride, is_signed: func.op_of(wide) == Opcode::SExt, stays, end };
        (func.flags(step) != counter.flags_without_wrap(func)).then_some(counter)
    }

    pub fn flags_without_wrap(&self, func: &Func) -> Flags {
        func.flags(self.step) | if self.is_signed { Flags::NSW } else { Flags::NUW }
    }
}

/// A counter that wraps has passed the test with its greatest value, and so passes it with every other. The loop would
/// then never end, so in one that must, the step is flagged as one that does not wrap.
pub(super) fn rule_out_wrapping(func: &mut Func, dom: &Rc<DomTree>, loops: &Rc<Loops>, id: Loop) -> Option<()> {
    let counter @ NarrowCounter { first, step, stride, is_signed, stays, end } = NarrowCounter::of(func, loops, id)?;
    let before_end = match stays {
        Predicate::Slt | Predicate::Sle => stays,
        Predicate::Ult | Predicate::Ule if !is_signed => stays,
        Predicate::Ne if stride.is_one() && is_signed => Predicate::Slt,
        Predicate::Ne if stride.is_one() => Predicate::Ult,
        _ => return None,
    };
    // With such a stride, the counter takes the same values on every lap.
    if !stride.is_power_of_two() || loops.exits(func, id).map(|(from, _)| from).ne(loops.latch(func, id)) {
        return None;
    }
    // The first value is never tested in the loop, so it must be known to pass.
    let mut evolution = loops.must_end(func, dom, id).then(|| Evolution::new(dom.clone(), loops.clone()))?;
    let header = loops.header(id);
    let (end, guards) = (evolution.seen_from(func, end, header)?, evolution.guards(func, id));
    let width = evolution.width(end);
    let first = evolution.extended(func, first, is_signed, width, header)?;
    let flags = counter.flags_without_wrap(func);
    evolution.holds(before_end, first, end, &guards).then(|| func.set_flags(step, flags))
}
