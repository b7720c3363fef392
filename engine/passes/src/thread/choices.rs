//! A select whose condition some of the edges into a merge decide becomes a phi there. See [`choose_on_edges`].
//!
//! That is what threading would have done to the branch that the select was made of, as in a callee's test of an
//! `Option`.

use irmill_analysis::solver::{Guards, Solver, implied_parts};
use irmill_ir::{Block, DomTree, Func, Inst, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use crate::edit::{Builder, erase_with_operands};

const MAX_EDGES: usize = 4;
/// The most blocks from the merge to the select.
const MAX_RUN: usize = 3;
/// The most instructions that are copied, onto all edges together.
const MAX_COPIES: usize = 12;

/// Blocks that always run one after the other. The first is a merge.
type Run = SmallVec<[Block; MAX_RUN + 1]>;
/// An instruction of the run, and the operand that stands for it if the edge decides it.
type Steps = SmallVec<[(Inst, Option<Value>); 8]>;

/// The blocks from a merge to a select, if that tests a phi of theirs or what the branch above them has tested.
pub(super) fn run_to_merge(func: &Func, dom: &DomTree, select: Inst) -> Option<Run> {
    let (mut run, condition): (Run, _) = (smallvec![func.block_of(select)], func.operand(select, 0));
    while let Some(above) = func.sole_predecessor(run[0]) {
        func.jump_target(above).filter(|_| run.len() < MAX_RUN)?;
        run.insert(0, above);
    }
    let tested = match condition.as_inst().map(|test| (func.op(test), func.operands(test))) {
        Some((Opcode::ICmp, &[subject, bound])) if bound.is_const() => subject,
        Some((Opcode::Trunc, &[subject])) => subject,
        _ => condition,
    };
    let is_forward = |from: Block| {
        dom.is_reachable(from)
            && dom.position(from) < dom.position(run[0])
            && matches!(func.op(func.terminator(from)), Opcode::Br | Opcode::CondBr)
    };
    let rests_on = |other: Value| {
        let parts = || [true, false].into_iter().flat_map(|truth| implied_parts(func, condition, truth));
        other == condition || parts().any(|(part, _)| part == other)
    };
    let is_telling = func.def(tested, Opcode::Phi).is_some_and(|phi| run.contains(&func.block_of(phi)))
        || dom.parent(run[0]).and_then(|top| func.branch(top)).is_some_and(|(other, _)| rests_on(other));
    let suits = is_telling
        && func.ty(condition) == TypeId::I1
        && (2..=MAX_EDGES).contains(&func.predecessor_count(run[0]))
        && func.predecessors(run[0]).all(is_forward);
    suits.then_some(run)
}

/// Works a select out at the end of each predecessor, if that decides it in one and takes few copies in the others.
pub(super) fn choose_on_edges(func: &mut Func, guards: &Guards, select: Inst, run: &[Block]) -> Option<()> {
    let (mut plans, mut allowance) = (SmallVec::<[(Block, Steps); MAX_EDGES]>::new(), MAX_COPIES);
    for from in func.predecessors(run[0]) {
        // Both edges of one branch would need one value.
        if plans.iter().any(|&(other, _)| other == from) {
            return None;
        }
        let (path, mut steps): (Run, _) = ([from].iter().chain(run).copied().collect(), Steps::new());
        let solver = Solver::new(func).along(&path).at(guards, func.terminator(from));
        plan(func, &solver, run, select.into(), &mut steps, &mut allowance)?;
        plans.push((from, steps));
    }
    plans.iter().find(|(_, steps)| steps.last().is_some_and(|(_, arm)| arm.is_some()))?;
    let ty = func.ty(select);
    let entries: SmallVec<[_; MAX_EDGES]> =
        plans.iter().map(|(from, steps)| (emit(func, *from, run[0], steps), *from)).collect();
    let phi = func.add_phi(run[0], ty);
    entries.into_iter().for_each(|(value, from)| func.add_incoming(phi, value, from));
    func.replace_uses(select.into(), phi.into());
    erase_with_operands(func, select);
    Some(())
}

/// Lists what a value needs of the run, operands first. Each level spends some of the allowance, which ends the
/// recursion.
fn plan(
    func: &Func,
    solver: &Solver,
    run: &[Block],
    value: Value,
    steps: &mut Steps,
    allowance: &mut usize,
) -> Option<()> {
    let is_merged = |inst: Inst| func.op(inst) == Opcode::Phi && func.block_of(inst) == run[0];
    let is_new = |inst: Inst| run.contains(&func.block_of(inst)) && steps.iter().all(|&(done, _)| done != inst);
    let Some(inst) = value.as_inst().filter(|&inst| !is_merged(inst) && is_new(inst)) else { return Some(()) };
    let arm = match (func.op(inst), func.operands(inst)) {
        (Opcode::Phi, &[only, _]) => Some(only),
        (Opcode::Select, &[condition, if_true, if_false]) if func.ty(condition) == TypeId::I1 => {
            solver.decide(condition).map(|truth| if truth { if_true } else { if_false })
        }
        // A predecessor may go elsewhere too, and a second `freeze` may choose anew.
        (op, _) if op.is_pure() && op != Opcode::Freeze && func.is_speculatable(inst) => None,
        _ => return None,
    };
    *allowance = allowance.checked_sub(1)?;
    for &input in arm.as_ref().map_or(func.operands(inst), std::slice::from_ref) {
        plan(func, solver, run, input, steps, allowance)?;
    }
    *allowance += usize::from(arm.is_some());
    steps.push((inst, arm));
    Some(())
}

/// Makes the steps at the end of a predecessor, and gives the last one's value.
fn emit(func: &mut Func, from: Block, merge: Block, steps: &Steps) -> Value {
    let (end, mut made) = (func.terminator(from), SmallVec::<[(Value, Value); 8]>::new());
    for &(inst, arm) in steps {
        let on_edge = |value: Value| {
            let merged = func.def(value, Opcode::Phi).filter(|&phi| func.block_of(phi) == merge);
            let copy = || made.iter().find(|&&(old, _)| old == value).map(|&(_, new)| new);
            merged.and_then(|phi| func.incoming_from(phi, from)).or_else(copy).unwrap_or(value)
        };
        let (head, chosen) = (func.head(inst), arm.map(on_edge));
        let operands: SmallVec<[Value; 4]> = func.operands(inst).iter().copied().map(on_edge).collect();
        made.push((inst.into(), chosen.unwrap_or_else(|| Builder::new(func, end).emit(head, &operands))));
    }
    made.last().expect("the select is a step").1
}
