//! Which part of an innermost loop vectors can do, when the rest of it must stay scalar.

use irmill_analysis::evolution::Evolution;
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Flags, Func, Inst, Intrinsic, Opcode, TypeId};
use rustc_hash::FxHashSet;

use super::Part;
use super::body::Body;
use crate::vectorize::cost::{Cost, of_inst};
use crate::vectorize::graph::Op;
use crate::vectorize::target::{is_float, lane_bytes};

/// What the free part must cost. A cheaper one runs in the shadow of the chain that keeps the rest scalar.
const MIN_FREE_COST: Cost = 14;
/// What it must cost more for each value that it hands over.
const BUFFER_COST: Cost = 3;

pub fn may_pay(func: &Func, loops: &Loops, id: Loop) -> bool {
    loops.blocks(id).len() == 1
        && loops.insts(func, id).map(|inst| of_inst(func, inst)).sum::<Cost>() > MIN_FREE_COST + BUFFER_COST
}

/// The free part, and then what depends on a recurrence or may hit an earlier iteration's bytes.
pub fn cut(func: &Func, evolution: &mut Evolution, body: &Body) -> Option<Vec<Part>> {
    let (mut bound, mut has_obstacle) = (FxHashSet::<Inst>::default(), false);
    let address = |evolution: &mut Evolution, inst| evolution.of(func, func.access(inst)?.0);
    let is_consecutive = |evolution: &mut Evolution, inst| {
        let step = address(evolution, inst).and_then(|address| evolution.as_affine(address, body.id));
        let step = step.and_then(|recurrence| evolution.as_const(recurrence.step)?.to_i64());
        step.is_some_and(|step| Some(step.abs()) == func.access(inst).and_then(|(_, ty)| lane_bytes(ty)))
    };
    for &inst in &body.insts {
        let is_bound = match func.op(inst) {
            Opcode::Phi => {
                has_obstacle |= is_serial(func, body, inst);
                true
            }
            Opcode::Load => !is_consecutive(evolution, inst),
            Opcode::Store if !is_consecutive(evolution, inst) => {
                // As in a histogram.
                let pointer = func.operand(inst, 1);
                has_obstacle |=
                    body.insts.iter().any(|&load| func.op(load) == Opcode::Load && func.operand(load, 0) == pointer)
                        && evolution.affine(func, pointer, body.id).is_none();
                true
            }
            Opcode::Store => false,
            _ => Op::lanewise(func, inst).is_none(),
        };
        if is_bound
            || func.operands(inst).iter().any(|operand| operand.as_inst().is_some_and(|input| bound.contains(&input)))
        {
            bound.insert(inst);
        }
    }
    // What only serves the scalar part, and costs no more there than handing it over, stays with it.
    for &inst in body.insts.iter().rev() {
        let is_cheap = matches!(func.op(inst), Opcode::Load | Opcode::Gep | Opcode::ZExt | Opcode::SExt)
            || lane_bytes(func.ty(inst)).is_none();
        if is_cheap && func.op(inst) != Opcode::Store && func.users(inst.into()).all(|user| bound.contains(&user)) {
            bound.insert(inst);
        }
    }
    let (serial, free): (Vec<Inst>, Vec<Inst>) = body.insts.iter().partition(|inst| bound.contains(inst));
    let handed = free.iter().filter(|&&inst| func.users(inst.into()).any(|user| bound.contains(&user))).count() as Cost;
    let is_wide_integer = |&inst: &Inst| func.op(inst) == Opcode::Mul && func.ty(inst) == TypeId::I64;
    let cost: Cost = free.iter().filter(|inst| !is_wide_integer(inst)).map(|&inst| of_inst(func, inst)).sum();
    let serial_cost: Cost = serial.iter().map(|&inst| of_inst(func, inst)).sum();
    let pays = has_obstacle
        && cost >= MIN_FREE_COST.max(2 * serial_cost) + BUFFER_COST * handed
        && !free.iter().any(is_wide_integer);
    pays.then(|| [free, serial].map(|insts| Part { insts, ..Part::default() }).into())
}

/// Whether a phi is a floating-point recurrence whose order is fixed.
pub fn is_serial(func: &Func, body: &Body, phi: Inst) -> bool {
    let mut chain = FxHashSet::from_iter([phi.value()]);
    let mut is_ordered = false;
    for &inst in body.insts.iter().filter(|&&inst| func.op(inst) != Opcode::Phi) {
        if func.operands(inst).iter().any(|operand| chain.contains(operand)) {
            chain.insert(inst.into());
            let rounds = func.op(inst).is_binary() || func.intrinsic(inst) == Intrinsic::FMulAdd;
            is_ordered |= rounds && !func.flags(inst).contains(Flags::REASSOC);
        }
    }
    is_float(func.ty(phi)) && is_ordered && chain.contains(&body.entry_and_next(func, phi)[1])
}
