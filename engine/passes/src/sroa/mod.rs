//! `sroa`: cuts stack slots into the pieces that are accessed, and turns those into SSA values. `mem2reg` cuts none.

pub(crate) mod convert;
pub(crate) mod debug;
mod promote;
mod reaching;
mod slices;
mod split;

use irmill_analysis::pointers::alloca_size;
use irmill_ir::{Flags, Func, Inst, Opcode, TypeId};

use crate::Context;
use crate::ipo::inline::erase_unused_scopes;
use debug::Declarations;

/// Promoting a slot that held another's address may free that other one, for this many levels.
const MAX_ROUNDS: usize = 6;

pub fn run(func: &mut Func, cx: &mut Context) {
    promote_slots(func, cx, true);
}

pub fn promote_whole_slots(func: &mut Func, cx: &mut Context) {
    promote_slots(func, cx, false);
}

fn promote_slots(func: &mut Func, cx: &mut Context, splits: bool) {
    if !func.may_contain(Opcode::Alloca) {
        return;
    }
    let before = func.epoch();
    cx.remove_unreachable(func);
    let dom = cx.dom(func);
    let (mut declarations, mut reaching) = (Declarations::of(func), reaching::Reaching::new(&dom));
    for _ in 0..MAX_ROUNDS {
        let variables = find_variables(func, cx, &mut declarations, splits);
        cx.count_many("promoted", variables.len());
        if variables.is_empty() || !promote::promote(func, &dom, &variables, &mut declarations, &mut reaching) {
            break;
        }
    }
    declarations.restore(func);
    // Most scopes are those of an inlined callee's reference to a slot.
    if func.epoch() != before {
        cx.count_many("unused scopes", erase_unused_scopes(func));
    }
}

/// A slot that is only loaded and stored whole, as one type.
#[derive(Clone, Copy)]
struct Variable {
    alloca: Inst,
    ty: TypeId,
}

fn is_candidate(func: &Func, inst: Inst) -> bool {
    func.op(inst) == Opcode::Alloca
        && func.is_placed(inst)
        && func.block_of(inst) == func.entry()
        && func.flags(inst) == Flags::NONE
}

/// Splits what can be split, and lists the slots that can then be promoted.
fn find_variables(func: &mut Func, cx: &mut Context, declarations: &mut Declarations, splits: bool) -> Vec<Variable> {
    let (mut variables, mut work) = (Vec::new(), Vec::new());
    for alloca in func.insts(func.entry()).filter(|&inst| is_candidate(func, inst)) {
        match whole_access_type(func, alloca) {
            Some(ty) => variables.push(Variable { alloca, ty }),
            None => work.extend(splits.then_some(alloca)),
        }
    }
    // A slot that is only copied waits for the slots that it is copied with, which may give its bytes their types.
    let (mut waiting, mut slices) = (Vec::new(), slices::Slices::default());
    work.reverse();
    while let Some((alloca, can_wait)) =
        work.pop().map(|next| (next, true)).or_else(|| waiting.pop().map(|next| (next, false)))
    {
        if !is_candidate(func, alloca) || slices.collect(func, alloca).is_none() {
            continue;
        }
        if can_wait && !slices.has_typed_access() {
            waiting.push(alloca);
        } else if let Some(outcome) = split::split(func, alloca, &slices, declarations) {
            cx.count("split");
            variables.extend(outcome.variables);
            work.extend(outcome.revisit);
        }
    }
    variables
}

fn whole_access_type(func: &Func, alloca: Inst) -> Option<TypeId> {
    let mut common = None;
    for user in func.users(alloca.into()) {
        let head = func.head(user);
        let ty = match head.op {
            Opcode::Load if head.is_simple_access() => head.ty,
            Opcode::Store if head.is_simple_access() && func.operand(user, 0) != alloca.value() => {
                func.ty(func.operand(user, 0))
            }
            _ if func.intrinsic(user).is_lifetime() => continue,
            _ => return None,
        };
        if *common.get_or_insert(ty) != ty {
            return None;
        }
    }
    let (element, types) = (func.head(alloca).element(), &func.module.types);
    let ty = common.unwrap_or(element);
    let fills_slot = || types.alloc_size(ty).is_some_and(|size| Some(size) == alloca_size(func, alloca));
    (ty == element && func.as_int(func.operand(alloca, 0))?.is_one() || fills_slot()).then_some(ty)
}
