//! How many iterations can be done before the loop may end. See [`Exits`].

use irmill_analysis::evolution::{Evolution, Expr, Recurrence, conjuncts};
use irmill_analysis::loops::Loop;
use irmill_ir::{Block, Func, Int, Intrinsic, Opcode, Predicate, Value};
use smallvec::{SmallVec, smallvec};

use super::assumptions::{Assumptions, MAX_COUNT};

pub struct Exits {
    /// In 64 bits. No exit but a tested one is taken before the back edge has been taken this often.
    pub count: Expr,
    /// Whether the loop ends just then.
    pub is_exact: bool,
    /// The blocks whose exits the vector loop has to test. If any lane would leave, the scalar loop takes over.
    pub tested: SmallVec<[Block; 2]>,
}

impl Exits {
    pub fn of(func: &mut Func, evolution: &mut Evolution, assumptions: &mut Assumptions, id: Loop) -> Self {
        let (counts, guards, mut tested) = (evolution.counts(func, id), evolution.guards(func, id), SmallVec::new());
        if let Some(exact) = counts.exact {
            let exact = assumptions.with_units(evolution, exact);
            return Self { count: evolution.resize(exact, false, 64, &guards), is_exact: true, tested };
        }
        let mut count = evolution.constant(Int::from_signed(64, MAX_COUNT));
        let loops = evolution.loops().clone();
        for exit in &counts.exits {
            let is_harmless = |to| loops.contains(id, to) || func.op(func.first_non_phi(to)) == Opcode::Unreachable;
            if func.successors(exit.block).all(is_harmless) {
                continue;
            }
            let of_parts = || {
                let (condition, [if_true, _]) = func.branch(exit.block)?;
                let parts = conjuncts(func, condition, loops.contains(id, if_true)).into_iter();
                parts.map(|part| least_count(func, evolution, assumptions, id, exit.block, part)).collect()
            };
            let bounds: Option<SmallVec<[Expr; 2]>> = exit.exact.map(|exact| smallvec![exact]).or_else(of_parts);
            tested.extend(bounds.is_none().then_some(exit.block));
            for own in bounds.into_iter().flatten() {
                let own = evolution.resize(own, false, 64, &guards);
                count = evolution.extreme(Intrinsic::UMin, count, own, &guards);
            }
        }
        Self { count, is_exact: false, tested }
    }
}

/// For how many iterations a counter is sure to be short of its end. It may then jump over that and wrap.
fn least_count(
    func: &mut Func,
    evolution: &mut Evolution,
    assumptions: &mut Assumptions,
    id: Loop,
    block: Block,
    (condition, truth): (Value, bool),
) -> Option<Expr> {
    let compare = func.def(condition, Opcode::ICmp)?;
    let mut goes_on = func.head(compare).predicate();
    if !truth {
        goes_on = goes_on.inverse();
    }
    let [left, right] = func.leading(compare).map(|side| {
        let side = evolution.seen_from(func, side, block)?;
        assumptions.affine_form(func, evolution, id, side).map(|side| evolution.address(side))
    });
    let (mut counter, mut end) = left.zip(right)?;
    if evolution.is_invariant(counter, id) {
        (counter, end, goes_on) = (end, counter, goes_on.swapped());
    }
    let Recurrence { start, step, .. } =
        evolution.as_affine(counter, id).filter(|_| evolution.is_invariant(end, id))?;
    let step = evolution.as_const(step)?;
    let (low, high) = if step.is_negative() { (end, start) } else { (start, end) };
    let high = match (goes_on.to_unsigned(), step.is_negative()) {
        (Predicate::Ne, _) => high,
        (Predicate::Ult | Predicate::Ule, false) | (Predicate::Ugt | Predicate::Uge, true) => {
            evolution.extreme(if goes_on.is_signed() { Intrinsic::SMax } else { Intrinsic::UMax }, low, high, &[])
        }
        _ => return None,
    };
    let distance = evolution.sub(high, low);
    Some(evolution.udiv_int(distance, step.signed().abs()))
}
