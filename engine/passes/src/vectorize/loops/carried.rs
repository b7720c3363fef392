//! What a loop's header phis carry from one iteration to the next. See [`Carried`].

use irmill_analysis::evolution::{Evolution, Recurrence};
use irmill_analysis::loops::Loops;
use irmill_ir::{Flags, Func, Inst, Intrinsic, Opcode, Value};
use smallvec::{SmallVec, smallvec};

use super::shape::{Shape, is_used_after};
use crate::vectorize::combiner::Combiner;
use crate::vectorize::{Reason, require};

pub const NO_PATTERN: Reason = "a value depends on the iteration before";

#[derive(Clone, Copy)]
pub enum Role {
    Induction(Recurrence),
    /// Each lane combines a share of the terms.
    Reduction(Combiner),
    /// It keeps its start until some iteration sets it to this invariant value.
    Flag(Value),
    /// It is what the iteration before computed without it.
    Previous,
}

pub struct Carried {
    pub phis: SmallVec<[(Inst, Role); 4]>,
    /// The instructions of reductions and flags, whose lanes hold other values than the scalar loop's iterations do.
    pub partial: SmallVec<[Inst; 8]>,
}

impl Carried {
    pub fn of(func: &Func, evolution: &mut Evolution, shape: &Shape) -> Result<Self, Reason> {
        let (loops, mut carried) =
            (evolution.loops().clone(), Self { phis: SmallVec::new(), partial: SmallVec::new() });
        for phi in func.phis(shape.header) {
            let role = match evolution.affine(func, phi.into(), shape.id) {
                Some(recurrence) => Role::Induction(recurrence),
                None => carried.classify(func, &loops, shape, phi)?,
            };
            carried.phis.push((phi, role));
        }
        Ok(carried)
    }

    pub fn role(&self, phi: Inst) -> Option<Role> {
        self.phis.iter().find(|(other, _)| *other == phi).map(|&(_, role)| role)
    }

    fn classify(&mut self, func: &Func, loops: &Loops, shape: &Shape, phi: Inst) -> Result<Role, Reason> {
        let [_, next] = shape.entry_and_next(func, phi);
        let mut chain: SmallVec<[Value; 8]> = smallvec![phi.into()];
        let is_header_phi = |inst| func.op(inst) == Opcode::Phi && func.block_of(inst) == shape.header;
        for &inst in shape.insts.iter().filter(|&&inst| !is_header_phi(inst)) {
            if func.operands(inst).iter().any(|operand| chain.contains(operand)) {
                chain.push(inst.into());
            }
        }
        if !chain.contains(&next) {
            return if shape.is_nest { Err(NO_PATTERN) } else { Ok(Role::Previous) };
        }
        let (mut role, members) = (None, chain.iter().filter_map(|value| value.as_inst()));
        for inst in members.clone().skip(1) {
            role = match (role, step(func, loops, shape, &chain, inst)?) {
                (role, None) | (None, role) => role,
                (Some(Role::Reduction(ours)), Some(Role::Reduction(theirs))) if ours == theirs => role,
                (Some(Role::Flag(ours)), Some(Role::Flag(theirs))) if ours == theirs => role,
                _ => return Err(NO_PATTERN),
            };
        }
        for inst in members {
            let stays_inside = |user: Inst| match loops.contains(shape.id, func.block_of(user)) {
                true => chain.contains(&user.into()) || user == phi || func.op(user) == Opcode::Call,
                false => true,
            };
            let is_seen = !func.users(inst.into()).all(stays_inside)
                || inst.value() != next && is_used_after(func, loops, shape.id, inst);
            require(!is_seen, "a running total is used before it is complete")?;
            self.partial.push(inst);
        }
        role.ok_or(NO_PATTERN)
    }
}

/// What one instruction of a phi's cycle makes of it. `None` if it only chooses among values of the cycle.
fn step(func: &Func, loops: &Loops, shape: &Shape, chain: &[Value], inst: Inst) -> Result<Option<Role>, Reason> {
    let (head, operands) = (func.head(inst), func.operands(inst));
    let is_partial = |value: &Value| chain.contains(value);
    let is_only =
        |index: usize| is_partial(&operands[index]) && operands.iter().filter(|value| is_partial(value)).count() == 1;
    let may_reorder = || require(head.flags.contains(Flags::REASSOC), "a floating-point reduction lacks reassoc");
    let combiner = match head.op {
        Opcode::Phi | Opcode::Select => {
            let is_select = head.op == Opcode::Select;
            require(!is_select || !is_partial(&operands[0]), NO_PATTERN)?;
            let arms = operands[usize::from(is_select)..].iter().filter(|arm| arm.as_block().is_none());
            let mut others = arms.filter(|arm| !is_partial(arm));
            let Some(&other) = others.next() else { return Ok(None) };
            let is_flag = !shape.is_nest && func.module.types.is_int(head.ty) && func.as_int(other).is_some();
            require(
                is_flag && others.all(|&arm| arm == other) && loops.is_invariant(func, shape.id, other),
                NO_PATTERN,
            )?;
            return Ok(Some(Role::Flag(other)));
        }
        Opcode::Sub if is_only(0) => Combiner::Binary(Opcode::Add),
        Opcode::FSub if is_only(0) => may_reorder().map(|()| Combiner::Binary(Opcode::FAdd))?,
        Opcode::Call if func.intrinsic(inst) == Intrinsic::FMulAdd && is_only(3) => {
            may_reorder().map(|()| Combiner::Binary(Opcode::FAdd))?
        }
        _ if !(0..operands.len()).any(is_only) => return Err(NO_PATTERN),
        Opcode::FAdd | Opcode::FMul => may_reorder().map(|()| Combiner::Binary(head.op))?,
        _ => Combiner::of(func, inst).ok_or(NO_PATTERN)?,
    };
    Ok(Some(Role::Reduction(combiner)))
}
