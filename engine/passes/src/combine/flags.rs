//! A flag that phis and selects pass around as a wider integer, as Rust does with a `bool` or the tag of an `Option`,
//! becomes a truth.

use irmill_ir::{DomTree, Func, Head, Inst, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use super::{Folded, into};
use crate::edit::Builder;

/// The most phis and selects that one flag goes through, and the most users of each that are searched for a test.
const MAX_WEB: usize = 8;

type Web = SmallVec<[Inst; MAX_WEB]>;

/// Only zero and one enter the web, so each member is the extension of its narrow twin, and is poison just when that
/// is.
pub(super) fn narrow_flag(func: &mut Func, _: &DomTree, phi: Inst) -> Folded {
    let is_test = |&user: &Inst| func.op(user) == Opcode::Trunc && func.ty(user) == TypeId::I1;
    let ty = func.head(phi).ty;
    let test = func.users(phi.into()).take(MAX_WEB).find(is_test)?;
    let web = web_of(func, phi)?;
    let twin_of = |&member: &Inst| {
        let (block, condition) = (func.block_of(member), func.operand(member, 0));
        match func.op(member) {
            Opcode::Phi => func.add_phi(block, TypeId::I1),
            _ => func.insert(member, Head::new(Opcode::Select, TypeId::I1), &[condition, Value::FALSE, Value::FALSE]),
        }
    };
    let twins: Web = web.iter().map(twin_of).collect();
    let narrow = |func: &Func, source: Value| match source.as_inst() {
        Some(inst) => {
            web.iter().position(|&member| member == inst).map_or_else(|| func.operand(inst, 0), |at| twins[at].into())
        }
        None => Value::bool(func.as_int(source).is_some_and(|int| int.is_one())),
    };
    for (&member, &twin) in web.iter().zip(&twins) {
        if func.op(member) == Opcode::Select {
            for arm in 1..3 {
                let source = narrow(func, func.operand(member, arm));
                func.set_operand(twin, arm, source);
            }
            continue;
        }
        let entries: SmallVec<[_; 4]> =
            func.incoming(member).map(|(source, from)| (narrow(func, source), from)).collect();
        entries.into_iter().for_each(|(source, from)| func.add_incoming(twin, source, from));
    }
    let widen = |func: &mut Func, index: usize| {
        let member = web[index];
        let before = if func.op(member) == Opcode::Phi { func.first_non_phi(func.block_of(member)) } else { member };
        Builder::new(func, before).cast(Opcode::ZExt, twins[index].into(), ty)
    };
    // At once, or a lone extension would move back up into the phi.
    func.replace(test, twins[0].into());
    for index in 1..web.len() {
        let wide = widen(func, index);
        func.replace(web[index], wide);
    }
    into("flags made truths", widen(func, 0))
}

/// The phis and selects behind a phi, that one first, if nothing else enters them but extended truths, zero and one.
fn web_of(func: &Func, phi: Inst) -> Option<Web> {
    let (mut web, mut next): (Web, _) = (smallvec![phi], 0);
    while let Some(&member) = web.get(next) {
        next += 1;
        let sources = &func.operands(member)[usize::from(func.op(member) == Opcode::Select)..];
        if sources.len() > 4 * MAX_WEB || func.is_pad(func.block_of(member)) {
            return None;
        }
        for &source in sources.iter().filter(|source| source.as_block().is_none()) {
            match source.as_inst().map(|inst| (inst, func.op(inst))) {
                Some((inst, _)) if web.contains(&inst) => {}
                Some((inst, Opcode::Phi | Opcode::Select)) if web.len() < MAX_WEB => web.push(inst),
                Some((inst, Opcode::ZExt)) if func.ty(func.operand(inst, 0)) == TypeId::I1 => {}
                None if func.module.is_undef_or_poison(source) || func.as_int(source)?.unsigned() < 2 => {}
                _ => return None,
            }
        }
    }
    Some(web)
}
