//! Gives a state machine the edges that threading needs: `state = c ? A : B` becomes a branch.

use irmill_ir::{Func, Head, Inst, Opcode, TypeId, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::edit::Builder;
use crate::edit::cfg::copy_incoming;

/// The most phis and selects that one machine's state goes through.
const MAX_WEB: usize = 64;

/// Unfolds the selects that choose a constant next state, and says how many there were.
pub(super) fn unfold_choices(func: &mut Func) -> usize {
    let switches: SmallVec<[Inst; 4]> = func.insts_of([Opcode::Switch]).collect();
    let mut unfolded = 0;
    for switch in switches {
        for select in choices_of_state(func, switch).unwrap_or_default() {
            unfolded += usize::from(unfold(func, select).is_some());
        }
    }
    unfolded
}

/// The selects that the switch's operand comes from, if it is a phi that its own value may come back to. Users are
/// first.
fn choices_of_state(func: &Func, switch: Inst) -> Option<SmallVec<[Inst; 8]>> {
    let state = func.def(func.operand(switch, 0), Opcode::Phi)?;
    let (mut web, mut visited, mut is_carried) = (SmallVec::<[Inst; 8]>::from_slice(&[state]), 0, false);
    let mut seen = FxHashSet::default();
    while let Some(&inst) = web.get(visited).filter(|_| web.len() <= MAX_WEB) {
        visited += 1;
        let is_chosen = |source: &Inst| {
            matches!(func.op(*source), Opcode::Phi | Opcode::Select) && func.ty(*source) == func.ty(state)
        };
        for source in func.operands(inst).iter().filter_map(|operand| operand.as_inst()).filter(is_chosen) {
            is_carried |= source == state;
            if source != state && seen.insert(source) {
                web.push(source);
            }
        }
    }
    web.retain(|inst| func.op(*inst) == Opcode::Select);
    is_carried.then_some(web)
}

/// Makes a branch of a select whose only user is a phi that its block jumps to.
fn unfold(func: &mut Func, select: Inst) -> Option<()> {
    let (block, [condition, if_true, if_false]) = (func.block_of(select), func.leading(select));
    let phi = func.sole_user(select.into()).filter(|&user| func.op(user) == Opcode::Phi)?;
    let (jump, merge) = (func.terminator(block), func.block_of(phi));
    let jumps_there = func.op(jump) == Opcode::Br && func.incoming_from(phi, block) == Some(select.into());
    if !jumps_there || !(if_true.is_const() || if_false.is_const()) {
        return None;
    }
    // A select of poison is harmless until it is switched on, and a branch is not.
    let condition = Builder::new(func, jump).freeze(condition);
    let taken = func.add_block_after(block);
    func.append_jump(taken, merge);
    let chosen: Value = select.into();
    copy_incoming(func, merge, block, taken, |value| if value == chosen { if_true } else { value });
    func.redefine(jump, Head::new(Opcode::CondBr, TypeId::VOID), &[condition, taken.into(), merge.into()]);
    func.replace(select, if_false);
    Some(())
}
