//! `poison-dead-args`: a local function is given poison for the parameters that it ignores, so that its callers need
//! not compute them. Its type stays, and so do its callers' and its debug information.

use irmill_ir::{Attr, AttrKind, AttrList, Func, Inst, RecordId, Value};

use crate::Context;
use crate::edit::erase_if_dead;

/// Attributes that change how an argument is passed, or that give it a meaning without a use.
pub(super) const CONVENTIONS: &[AttrKind] = &[
    AttrKind::ByVal,
    AttrKind::ByRef,
    AttrKind::InAlloca,
    AttrKind::Preallocated,
    AttrKind::StructRet,
    AttrKind::SwiftError,
    AttrKind::SwiftSelf,
    AttrKind::SwiftAsync,
    AttrKind::Returned,
    AttrKind::AllocAlign,
    AttrKind::AllocPtr,
];

pub fn drop_dead_arguments(func: &mut Func, cx: &mut Context) {
    let ignored_by = |inst: Inst| {
        let callee = cx.callees.finished(func.call(inst).function?)?;
        Some(callee.exports.ignored_args).filter(|&mask| mask != 0)
    };
    let calls: Vec<(Inst, u64)> = func.calls().filter_map(|inst| Some((inst, ignored_by(inst)?))).collect();
    for (call, ignored) in calls {
        for index in (0..64).filter(|index| ignored >> index & 1 != 0) {
            if func.is_placed(call) && pass_poison(func, call, index) {
                cx.count("arguments");
            }
        }
    }
    let (id, global) = (func.id(), func.global());
    if !global.linkage.is_local() || func.has_attr(AttrKind::AllocSize) || cx.callees.graph.calls_of(id) == 0 {
        return;
    }
    let is_ignored = |&index: &usize| {
        func.use_count(Value::arg(index)) == 0 && CONVENTIONS.iter().all(|&kind| func.arg_attr(index, kind).is_none())
    };
    let ignored: Vec<usize> = (0..func.args().len().min(64)).filter(is_ignored).collect();
    for &index in &ignored {
        func.module.edit_attrs(id, AttrList::FIRST_PARAM + index, keep_passing);
        forget_in_records(func, Value::arg(index));
    }
    cx.callees.view.exports.ignored_args = ignored.iter().fold(0, |mask, index| mask | 1 << index);
}

/// Keeps only what says in which register an argument goes.
fn keep_passing(attrs: &mut Vec<Attr>) {
    attrs.retain(|attr| {
        matches!(
            attr.kind(),
            AttrKind::InReg
                | AttrKind::Nest
                | AttrKind::ZeroExt
                | AttrKind::SignExt
                | AttrKind::NoExt
                | AttrKind::AlignStack
                | AttrKind::String
        )
    });
}

fn pass_poison(func: &mut Func, call: Inst, index: usize) -> bool {
    let (head, given) = (func.head(call), func.operand(call, 1 + index));
    if func.module.is_poison(given) || CONVENTIONS.iter().any(|&kind| func.call(call).arg_attr(index, kind).is_some()) {
        return false;
    }
    let attrs = func.module.signature(head.signature()).attrs;
    let attrs = func.module.attrs.edit_set(attrs, AttrList::FIRST_PARAM + index, keep_passing);
    let (signature, ty) = (func.module.signature_with_attrs(head.signature(), attrs), func.ty(given));
    let poison = func.module.poison(ty);
    func.set_head(call, head.with_signature(signature));
    func.set_operand(call, 1 + index, poison);
    erase_if_dead(func, given);
    true
}

/// A debugger must not show whatever the register happens to hold.
fn forget_in_records(func: &mut Func, arg: Value) {
    let names_it = |record| func.record_values(record).any(|value| func.replacement(value) == arg);
    let records: Vec<RecordId> = func.all_records().filter(|(_, record)| names_it(record)).map(|(id, _)| id).collect();
    let ty = func.ty(arg);
    for id in records {
        let poison = func.module.poison(ty);
        func.map_record(id, |value| if value == arg || value.as_inst().is_some() { poison } else { value });
    }
}
