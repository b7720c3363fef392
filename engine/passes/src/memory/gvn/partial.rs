//! Replaces a computation after a merge by a phi, if all ways into the merge but one have made it already.

use irmill_ir::{Block, DomTree, Func, Inst, Opcode, TypeId, Value};
use smallvec::SmallVec;

use crate::loops::find_twin;

/// The most ways into a merge.
const MAX_WAYS: usize = 4;
/// How far down its block a division may stand.
const MAX_RUN: usize = 16;

pub(super) fn eliminate(func: &mut Func, dom: &DomTree, inst: Inst) -> Option<()> {
    let (head, block) = (func.head(inst), func.block_of(inst));
    // A condition or an address in a phi takes a register, where it would have cost nothing.
    let is_worth_a_phi =
        head.op.is_binary() && head.ty != TypeId::I1 && (2..=MAX_WAYS).contains(&func.predecessor_count(block));
    let is_from_above = |&operand: &Value| match operand.as_inst().filter(|&def| func.block_of(def) == block) {
        Some(def) => func.op(def) == Opcode::Phi,
        None => !func.has_one_use(operand),
    };
    if !is_worth_a_phi || !func.operands(inst).iter().all(is_from_above) {
        return None;
    }
    let (mut entries, mut lacking) = (SmallVec::<[(Value, Block); MAX_WAYS]>::new(), None);
    for from in func.predecessors(block) {
        // Round a loop, the phi would be a recurrence that keeps it from being vectorized.
        if dom.position(from) >= dom.position(block) {
            return None;
        }
        let operands = func.leading::<2>(inst).map(|operand| {
            let phi = func.def(operand, Opcode::Phi).filter(|&phi| func.block_of(phi) == block);
            phi.and_then(|phi| func.incoming_from(phi, from)).unwrap_or(operand)
        });
        match find_twin(func, dom, head, &operands, func.terminator(from)) {
            Some(twin) => entries.push((twin.into(), from)),
            None if lacking.is_none() && func.jump_target(from).is_some() => lacking = Some((from, operands)),
            None => return None,
        }
    }
    if let Some((from, operands)) = lacking {
        let mut run =
            func.insts_from(func.first_non_phi(block)).take(MAX_RUN).take_while(|&one| func.always_continues(one));
        if !func.is_speculatable(inst) && !run.any(|one| one == inst) {
            return None;
        }
        drop(run);
        let end = func.terminator(from);
        entries.push((func.insert(end, head, &operands).into(), from));
    }
    let phi = func.add_phi(block, head.ty);
    entries.into_iter().for_each(|(value, from)| func.add_incoming(phi, value, from));
    func.replace(inst, phi.into());
    Some(())
}
