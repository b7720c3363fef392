//! Searches for a least or greatest value that are written with a comparison, and what is noted along with it.

use irmill_analysis::loops::Loops;
use irmill_ir::{Block, Flags, Func, Inst, Intrinsic, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use super::carried::Role;
use super::shape::Shape;

#[derive(Clone, Copy)]
pub struct Best {
    /// What holds between a value and one that it is better than.
    pub beats: Predicate,
    /// Whether a value also takes the place of an equal one.
    pub takes_ties: bool,
    /// The comparison, or its conjunction with another condition, and its outcome when the phi is set.
    pub test: (Value, bool),
    pub compare: Inst,
    /// The block that may set it.
    pub block: Block,
    /// Whether it matters which of several equal values wins.
    pub is_ordered: bool,
}

/// How a header phi gets its next value, if nothing else in the loop sees either.
struct Update {
    /// It runs in every iteration, or else the phi stays as it is.
    inst: Inst,
    /// The one other user of the phi.
    reader: Option<Inst>,
}

fn update_of(func: &Func, loops: &Loops, shape: &Shape, phi: Inst) -> Option<Update> {
    let users = |inst: Inst| func.users(inst.into()).filter(|&user| loops.contains(shape.id, func.block_of(user)));
    let next = shape.entry_and_next(func, phi)[1].as_inst().filter(|&next| users(next).all(|user| user == phi))?;
    let mut inst = next;
    if func.op(next) == Opcode::Phi {
        let mut changes = func.incoming(next).filter(|&(value, _)| value != phi.into());
        let (value, from) =
            changes.next().filter(|_| changes.next().is_none() && func.block_of(next) != shape.header)?;
        inst = value.as_inst().filter(|&inst| func.block_of(inst) == from && func.jump_target(from).is_some())?;
        if users(inst).any(|user| user != next) {
            return None;
        }
    }
    let mut readers = users(phi).filter(|&user| user != inst && user != next);
    let reader = readers.next();
    readers.next().is_none().then_some(Update { inst, reader })
}

/// The roles of a phi and its followers, if it is `if (x < best) best = x, where = i` or the like.
pub fn recognize(func: &Func, loops: &Loops, shape: &Shape, phi: Inst) -> Option<SmallVec<[(Inst, Role); 2]>> {
    let Update { inst: next, reader } = update_of(func, loops, shape, phi).filter(|_| !shape.is_nest)?;
    let compare = reader.filter(|&reader| func.op(reader).is_compare())?;
    let (candidate, predicate) = match (func.leading(compare), func.head(compare).predicate()) {
        ([candidate, kept], predicate) if kept == phi.into() => (candidate, predicate),
        ([_, candidate], predicate) => (candidate, predicate.swapped()),
    };
    let is_conjunction = |&user: &Inst| match (func.op(user), func.operands(user)) {
        (Opcode::And, _) | (Opcode::Select, [_, _, Value::FALSE]) => user != next && func.ty(user) == TypeId::I1,
        _ => false,
    };
    let test = func.sole_user(compare.into()).filter(is_conjunction).unwrap_or(compare);
    // What a select gives a phi, and on which outcome.
    let setting = |select: Inst, phi: Inst| match *func.operands(select) {
        _ if func.op(select) != Opcode::Select || func.operand(select, 0) != test.into() => None,
        [_, new, old] if old == phi.into() => Some((new, true)),
        [_, old, new] if old == phi.into() && test == compare => Some((new, false)),
        _ => None,
    };
    let (mut roles, mut outcome, block) = (SmallVec::new(), None, func.block_of(next));
    for select in func.users(test.into()).filter(|&user| loops.contains(shape.id, func.block_of(user))) {
        let owns = |owner| Some((owner, update_of(func, loops, shape, owner).filter(|update| update.inst == select)?));
        let (owner, update) = func.phis(shape.header).find_map(owns)?;
        let (new, when) = setting(select, owner).filter(|&(new, _)| new != test.into())?;
        let fits = if owner == phi { new == candidate } else { update.reader.is_none() };
        let runs_alike =
            func.block_of(select) == block || !shape.is_masked(block) && !shape.is_masked(func.block_of(select));
        if !fits || !runs_alike || *outcome.get_or_insert(when) != when {
            return None;
        }
        roles.extend((owner != phi).then_some((owner, Role::Follower(phi, new))));
    }
    let (beats, takes_ties) = strict_form(if outcome? { predicate } else { predicate.inverse() }, func.flags(compare))?;
    let is_extreme = |kind| {
        func.intrinsic(next) == kind && [candidate, phi.into()].iter().all(|arg| func.call(next).args.contains(arg))
    };
    let agrees = match beats {
        _ if setting(next, phi).is_some() => true,
        _ if test != compare => false,
        Predicate::Slt => is_extreme(Intrinsic::SMin),
        Predicate::Sgt => is_extreme(Intrinsic::SMax),
        Predicate::Ult => is_extreme(Intrinsic::UMin),
        Predicate::Ugt => is_extreme(Intrinsic::UMax),
        _ => false,
    };
    // The two zeros compare equal, and so may two pointers to different objects.
    let attrs = func.module.attrs.of_function(func.global().attrs);
    let has_one_zero = func.flags(next).contains(Flags::NSZ)
        || func.module.string_attr(attrs, "no-signed-zeros-fp-math") == Some(b"true");
    let is_plain = func.module.types.is_int(func.ty(phi)) || has_one_zero && beats.is_float();
    let is_ordered = !roles.is_empty() || !is_plain;
    roles
        .push((phi, Role::Best(Best { beats, takes_ties, test: (test.into(), outcome?), compare, block, is_ordered })));
    agrees.then_some(roles)
}

/// An order without its ties, and whether it had them. A NaN must never win.
fn strict_form(predicate: Predicate, flags: Flags) -> Option<(Predicate, bool)> {
    use Predicate::*;
    let strict = match predicate {
        Slt | Sle => Slt,
        Sgt | Sge => Sgt,
        Ult | Ule => Ult,
        Ugt | Uge => Ugt,
        Olt | Ole => Olt,
        Ogt | Oge => Ogt,
        FUlt | FUle if flags.contains(Flags::NNAN) => Olt,
        FUgt | FUge if flags.contains(Flags::NNAN) => Ogt,
        _ => return None,
    };
    Some((strict, !matches!(predicate, Slt | Sgt | Ult | Ugt | Olt | Ogt | FUlt | FUgt)))
}
