//! Searches for a least or greatest value that are written with a comparison, and what is noted along with it.

use irmill_analysis::loops::Loops;
use irmill_ir::{Flags, Func, Inst, Intrinsic, Opcode, Predicate, Value};
use smallvec::SmallVec;

use super::carried::Role;
use super::shape::Shape;

#[derive(Clone, Copy)]
pub struct Best {
    /// What holds between a value and one that it is better than.
    pub beats: Predicate,
    /// Whether a value also takes the place of an equal one.
    pub takes_ties: bool,
    /// The comparison, and its outcome when the phi is set.
    pub test: (Value, bool),
    /// Whether it matters which of several equal values wins.
    pub is_ordered: bool,
}

/// The roles of a phi and its followers, if it is `if (x < best) best = x, where = i` or the like.
pub fn recognize(func: &Func, loops: &Loops, shape: &Shape, phi: Inst) -> Option<SmallVec<[(Inst, Role); 2]>> {
    let next_of = |phi| shape.entry_and_next(func, phi)[1].as_inst();
    let only_comes_round = |next: Inst, phi: Inst| {
        func.users(next.into()).all(|user| user == phi || !loops.contains(shape.id, func.block_of(user)))
    };
    let next = next_of(phi)
        .filter(|&next| !shape.is_nest && func.use_count(phi.into()) == 2 && only_comes_round(next, phi))?;
    let compare = func.users(phi.into()).find(|&user| func.op(user).is_compare() && user != next)?;
    let (candidate, predicate) = match (func.leading(compare), func.head(compare).predicate()) {
        ([candidate, kept], predicate) if kept == phi.into() => (candidate, predicate),
        ([_, candidate], predicate) => (candidate, predicate.swapped()),
    };
    // What a select gives a phi, and on which outcome.
    let setting = |select: Inst, phi: Inst| match *func.operands(select) {
        _ if func.op(select) != Opcode::Select || func.operand(select, 0) != compare.into() => None,
        [_, new, old] if old == phi.into() => Some((new, true)),
        [_, old, new] if old == phi.into() => Some((new, false)),
        _ => None,
    };
    let (mut roles, mut outcome) = (SmallVec::new(), None);
    for select in func.users(compare.into()) {
        let owner = func.phis(shape.header).find(|&owner| next_of(owner) == Some(select))?;
        let (new, when) = setting(select, owner).filter(|&(new, _)| new != compare.into())?;
        let fits = if owner == phi {
            new == candidate
        } else {
            func.has_one_use(owner.into()) && only_comes_round(select, owner)
        };
        (fits && *outcome.get_or_insert(when) == when).then_some(())?;
        roles.extend((owner != phi).then_some((owner, Role::Follower(phi, new))));
    }
    let (beats, takes_ties) = strict_form(if outcome? { predicate } else { predicate.inverse() }, func.flags(compare))?;
    let is_extreme = |kind| {
        func.intrinsic(next) == kind && [candidate, phi.into()].iter().all(|arg| func.call(next).args.contains(arg))
    };
    let agrees = match beats {
        _ if setting(next, phi).is_some() => true,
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
    let best = Best { beats, takes_ties, test: (compare.into(), outcome?), is_ordered: !roles.is_empty() || !is_plain };
    roles.push((phi, Role::Best(best)));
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
