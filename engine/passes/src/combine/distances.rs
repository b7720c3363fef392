//! Distances between pointers that are made from one another.

use irmill_analysis::pointers::{as_gep, underlying_object};
use irmill_ir::{Const, Flags, Func, GepStep, Inst, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::{Folded, into};
use crate::edit::Builder;

/// How many `getelementptr`s are looked through on each side.
const MAX_STEPS: usize = 6;

/// The pointer that an integer is made from.
pub(super) fn address_of(func: &Func, value: Value) -> Option<Value> {
    match func.module.constant(value) {
        Some(Const::Expr(cast)) if cast.head.op == Opcode::PtrToInt => Some(cast.operands[0]),
        _ => Some(func.operand(func.def(value, Opcode::PtrToInt)?, 0)),
    }
}

/// A pointer, what it is made from, and so on.
fn lineage(func: &Func, pointer: Value) -> SmallVec<[Value; MAX_STEPS]> {
    std::iter::successors(Some(pointer), |&pointer| Some(as_gep(func, pointer)?.1[0])).take(MAX_STEPS).collect()
}

/// The bytes that some `getelementptr`s add, less those that others do.
#[derive(Default)]
struct Distance {
    constant: i128,
    /// Each index with its scale.
    terms: SmallVec<[(Value, i128); 4]>,
}

impl Distance {
    fn add(&mut self, func: &Func, geps: &[Value], sign: i128) -> Option<()> {
        for &gep in geps {
            let (head, operands) = as_gep(func, gep)?;
            for step in func.module.gep_steps(head.element(), &operands[1..]) {
                let (index, scale) = match step? {
                    GepStep::Field(offset) => (Value::index(1), offset),
                    GepStep::Scaled(index, scale) => (index, scale),
                };
                let scale = sign * i128::from(scale);
                match (func.as_int(index), self.terms.iter_mut().find(|(other, _)| *other == index)) {
                    (Some(index), _) => self.constant = self.constant.wrapping_add(index.signed().wrapping_mul(scale)),
                    (None, Some((_, sum))) => *sum += scale,
                    (None, None) => self.terms.push((index, scale)),
                }
            }
        }
        self.terms.retain(|(_, scale)| *scale != 0);
        Some(())
    }
}

pub(super) fn fold_difference(func: &mut Func, sub: Inst) -> Folded {
    let ([far, near], ty) = (func.leading(sub).map(|side| address_of(func, side)), func.head(sub).ty);
    let (far, near) = (lineage(func, far?), lineage(func, near?));
    let (far_steps, near_steps) =
        far.iter().enumerate().find_map(|(steps, one)| Some((steps, near.iter().position(|other| other == one)?)))?;
    let (far, near, index_bits) =
        (&far[..far_steps], &near[..near_steps], func.module.types.index_bits(func.ty(far[0])));
    // Only those bits of an address are added to.
    let width = func.module.types.int_width(ty).filter(|&width| width <= index_bits)?;
    let mut distance = Distance::default();
    distance.add(func, far, 1).and_then(|()| distance.add(func, near, -1))?;
    // Arithmetic that the addresses still need is not done twice.
    let is_shared = |&gep: &Value| !gep.is_const() && !func.has_one_use(gep);
    if distance.terms.len() > 2 || distance.terms.len() > 1 && far.iter().chain(near).any(is_shared) {
        return None;
    }
    let flags = match (far, near) {
        (&[gep], []) if width == index_bits && distance.constant == 0 && distance.terms.len() == 1 => as_gep(func, gep)
            .filter(|(_, operands)| operands.len() == 2)
            .map_or(Flags::NONE, |(head, _)| head.flags & Flags::NO_WRAP),
        _ => Flags::NONE,
    };
    let mut builder = Builder::new(func, sub);
    distance.terms.sort_by_key(|&(_, scale)| scale < 0);
    let mut sum = builder.int(ty, 0);
    for (index, scale) in distance.terms {
        let index = builder.resize(index, ty, true);
        let term = builder.binary_by(Opcode::Mul, flags, index, scale.abs());
        sum = builder.binary(if scale < 0 { Opcode::Sub } else { Opcode::Add }, Flags::NONE, sum, term);
    }
    into("pointer differences", builder.binary_by(Opcode::Add, Flags::NONE, sum, distance.constant))
}

/// `p + (q - p)` is `q`, if the two may reach the same object.
#[inline]
pub(super) fn fold_gep(func: &mut Func, gep: Inst) -> Folded {
    let &[base, index] = func.operands(gep) else { return None };
    let [far, near] = func.leading(func.def(index, Opcode::Sub)?).map(|side| address_of(func, side));
    let (far, head, types) = (far?, func.head(gep), &func.module.types);
    let is_whole = types.scalar_bits(func.ty(index)) == types.scalar_bits(head.ty) && func.ty(far) == head.ty;
    if near? != base
        || head.element() != TypeId::I8
        || !is_whole
        || underlying_object(func, far) != underlying_object(func, base)
    {
        return None;
    }
    into("pointer differences", far)
}

/// A difference looks three instructions deep, so it is not marked when an address changes.
#[inline]
pub(super) fn wake_differences(func: &mut Func, address: Inst) {
    if func.op(address) == Opcode::PtrToInt {
        func.mark_users_dirty(address.into());
    } else if func.may_contain(Opcode::PtrToInt)
        && let Some(cast) = { func.users(address.into()).take(3).find(|&user| func.op(user) == Opcode::PtrToInt) }
    {
        func.mark_users_dirty(cast.into());
    }
}
