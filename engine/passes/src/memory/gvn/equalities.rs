//! Replaces a value by the constant that the only edge into a block shows it to be, and a select by the arm.

use irmill_analysis::solver::implied_parts;
use irmill_ir::{Block, DomTree, Func, Inst, Opcode, Predicate, TypeId, Use, Value};
use smallvec::{SmallVec, smallvec};

use crate::edit::cfg::set_use_on_edges;

/// How many parts of a condition are looked at.
const MAX_PARTS: usize = 8;
/// How many uses of a value, and cases of a switch, are looked at.
const MAX_USES: usize = 32;

/// Says how many uses were replaced.
pub(super) fn propagate(func: &mut Func, dom: &DomTree, block: Block) -> usize {
    let Some(last) = func.sole_user(block.into()) else { return 0 };
    let constant = match func.op(last) {
        Opcode::CondBr => Some(Value::bool(func.target(last, 1) == block)),
        Opcode::Switch => func.cases(last).take(MAX_USES).find(|&(_, to)| to == block).map(|(case, _)| case),
        _ => None,
    };
    let Some(constant) = constant else { return 0 };
    let mut known: SmallVec<[(Value, Value); MAX_PARTS]> = smallvec![(func.operand(last, 0), constant)];
    let (mut next, mut replaced) = (0, 0);
    while let Some(&(value, constant)) = known.get(next).filter(|_| next < MAX_PARTS) {
        next += 1;
        // Lifetime markers must name their slot.
        if func.use_count(value) > 1 && func.op_of(value) != Opcode::Alloca {
            replaced += replace_below(func, dom, block, value, constant);
        }
        if func.ty(value) != TypeId::I1 {
            continue;
        }
        let truth = constant == Value::TRUE;
        let choices = func
            .users(value)
            .take(MAX_USES)
            .filter(|&user| func.op(user) == Opcode::Select && func.operand(user, 0) == value);
        for select in choices.collect::<SmallVec<[Inst; 4]>>() {
            replaced += replace_below(func, dom, block, select.into(), func.operand(select, if truth { 1 } else { 2 }));
        }
        known.extend(implied_parts(func, value, truth).into_iter().map(|(part, truth)| (part, Value::bool(truth))));
        if let Some(compare) = func.def(value, Opcode::ICmp) {
            // Equal pointers may belong to different objects, so only null stands for one.
            let ([left, right], wanted) = (func.leading(compare), if truth { Predicate::Eq } else { Predicate::Ne });
            let is_usable = func.as_int(right).is_some() || func.module.is_zero(right);
            known.extend((is_usable && func.head(compare).predicate() == wanted).then_some((left, right)));
        }
    }
    replaced
}

fn replace_below(func: &mut Func, dom: &DomTree, block: Block, old: Value, new: Value) -> usize {
    let is_below = |&slot: &Use| dom.dominates(block, func.use_block(slot));
    let slots: SmallVec<[Use; 8]> = func.uses(old).take(MAX_USES).filter(is_below).collect();
    slots.iter().for_each(|&slot| set_use_on_edges(func, slot, new));
    slots.len()
}
