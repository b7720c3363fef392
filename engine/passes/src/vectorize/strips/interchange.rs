//! Which inner loops of a nest should go outside.

use irmill_analysis::dependence::Subscript;
use irmill_analysis::evolution::{Evolution, Expr};
use irmill_analysis::loops::Loop;
use irmill_ir::{Func, Inst, Opcode};

use super::Part;
use super::body::Body;

/// An access that moves this far in each iteration wastes most of the cache lines that it loads.
const LINE_BYTES: u128 = 64;

/// The code before, in and after each inner loop, if some are better swapped with the outer one.
pub fn cut(func: &Func, evolution: &mut Evolution, body: &Body) -> Option<Vec<Part>> {
    parts_of(func, evolution, body).filter(|parts| parts.iter().any(|part| part.is_swapped))
}

pub fn parts_of(func: &Func, evolution: &mut Evolution, body: &Body) -> Option<Vec<Part>> {
    let (mut parts, mut sunk) = (vec![Part::default()], Vec::new());
    for (index, inner) in body.inners.iter().enumerate() {
        let is_before =
            |inst: Inst| evolution.dom().position(func.block_of(inst)) < evolution.dom().position(inner.block);
        let done = parts.iter().map(|part| part.insts.len()).sum::<usize>();
        let before: Vec<Inst> = body.insts[done..].iter().copied().take_while(|&inst| is_before(inst)).collect();
        let mut insts: Vec<Inst> =
            body.insts.iter().copied().filter(|&inst| func.block_of(inst) == inner.block).collect();
        let accesses: Vec<(Inst, Option<Expr>)> =
            insts.iter().filter_map(|&inst| Some((inst, evolution.of(func, func.access(inst)?.0)))).collect();
        let [now, mut swapped] = [inner.id, body.id]
            .map(|id| accesses.iter().filter(|&&(_, address)| jumps(evolution, address, id)).count());
        if inner.slope < 0 {
            // A triangle that shrinks is skewed, so that its inner loops all end together.
            let stays_near = |&&(_, address): &&(Inst, Option<Expr>)| {
                let subscript = address.and_then(|address| Subscript::of(evolution, address, 1, body.id));
                subscript.is_some_and(|found| {
                    u128::from(found.stride(body.id).abs_diff(found.stride(inner.id))) < LINE_BYTES
                })
            };
            swapped = accesses.len() - accesses.iter().filter(stays_near).count();
        }
        if inner.slope != 0 && swapped >= now {
            return None;
        }
        // Of the stores to a place of the outer loop's, only the last counts.
        let fixed = |&&(_, address): &&(Inst, Option<Expr>)| {
            address.filter(|&address| evolution.is_invariant(address, inner.id))
        };
        sunk.clear();
        for access @ &(store, address) in accesses.iter().filter(|(inst, _)| func.op(*inst) == Opcode::Store) {
            let is_alone = accesses.iter().all(|&(other, at)| other == store || at != address);
            let takes_result = body
                .resolve(func.operand(store, 0))
                .as_inst()
                .is_some_and(|value| insts.contains(&value) && func.op(value) != Opcode::Phi);
            let has_address =
                func.operand(store, 1).as_inst().is_none_or(|pointer| func.block_of(pointer) != inner.block);
            if fixed(&access).is_some() && is_alone && takes_result && has_address {
                sunk.push(store);
            }
        }
        insts.retain(|inst| !sunk.contains(inst));
        parts.last_mut()?.insts.extend(before);
        parts.push(Part { insts, inner: Some(index), is_swapped: swapped < now, kept: None });
        parts.push(Part { insts: sunk.clone(), ..Part::default() });
    }
    let done = parts.iter().map(|part| part.insts.len()).sum::<usize>();
    parts.last_mut()?.insts.extend(&body.insts[done..]);
    Some(parts)
}

/// Whether an address may leave its cache line in each iteration of a loop.
pub fn jumps(evolution: &Evolution, address: Option<Expr>, id: Loop) -> bool {
    let Some(mut address) = address else { return true };
    while let Some(recurrence) = evolution.as_recurrence(address) {
        if recurrence.of == id {
            return evolution.as_const(recurrence.step).is_none_or(|step| step.signed().unsigned_abs() >= LINE_BYTES);
        }
        if !evolution.is_invariant(recurrence.step, id) {
            return true;
        }
        address = recurrence.start;
    }
    !evolution.is_invariant(address, id)
}
