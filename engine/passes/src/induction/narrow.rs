//! Counters that are narrower than the end they run to, as in `for (unsigned i = 0; i < v.size(); i++)`.

use std::rc::Rc;

use irmill_analysis::evolution::{Evolution, entry_and_next};
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{DomTree, Flags, Func, Opcode, Predicate};

/// Flags the step of such a counter as one that does not wrap, so that its loop has a count.
///
/// A counter that wraps has passed the test with its greatest value, and so passes it with every other. The loop would
/// then never end, which it must.
pub(super) fn rule_out_wrapping(func: &mut Func, dom: &Rc<DomTree>, loops: &Rc<Loops>, id: Loop) -> Option<()> {
    let (latch, header) = (loops.latch(func, id)?, loops.header(id));
    let (condition, [if_true, _]) = func.branch(latch)?;
    let test = func.def(condition, Opcode::ICmp)?;
    let ([left, right], stated) = (func.leading(test), func.head(test).predicate());
    let stays = if if_true == header { stated } else { stated.inverse() };
    let (extension, stays, end) =
        [(left, stays, right), (right, stays.swapped(), left)].into_iter().find_map(|(side, stays, end)| {
            let extension = side.as_inst().filter(|&inst| matches!(func.op(inst), Opcode::ZExt | Opcode::SExt))?;
            loops.is_invariant(func, id, end).then_some((extension, stays, end))
        })?;
    let (signed, step) = (func.op(extension) == Opcode::SExt, func.def(func.operand(extension, 0), Opcode::Add)?);
    let phi = func.def(func.operand(step, 0), Opcode::Phi).filter(|&phi| func.block_of(phi) == header)?;
    let (first, _) = entry_and_next(func, loops, phi, id).filter(|&(_, next)| next == step.into())?;
    let (stride, flag) = (func.as_int(func.operand(step, 1))?, if signed { Flags::NSW } else { Flags::NUW });
    // With such a stride, the counter takes the same values on every lap.
    let repeats = stride.is_power_of_two() && !stride.is_negative();
    let before_end = match stays {
        Predicate::Slt | Predicate::Sle => stays,
        Predicate::Ult | Predicate::Ule if !signed => stays,
        Predicate::Ne if stride.is_one() => {
            if signed {
                Predicate::Slt
            } else {
                Predicate::Ult
            }
        }
        _ => return None,
    };
    if !repeats || func.flags(step).contains(flag) || loops.exits(func, id).map(|(from, _)| from).ne([latch]) {
        return None;
    }
    // The first value is never tested in the loop, so it must be known to pass.
    let mut evolution =
        Some(Evolution::new(dom.clone(), loops.clone())).filter(|evolution| evolution.must_end(func, id))?;
    let (end, guards) = (evolution.seen_from(func, end, header)?, evolution.guards(func, id));
    let width = evolution.width(end);
    let first = evolution.extended(func, first, signed, width, header)?;
    let flags = func.flags(step) | flag;
    evolution.holds(before_end, first, end, &guards).then(|| func.set_flags(step, flags))
}
