//! Which functions get which new type. Frozen bodies tell nearly all of it.

use std::cell::LazyCell;

use irmill_ir::Inst;
use irmill_ir::{AttrKind, Bump, Func, GlobalId, Head, Module, Opcode, TailKind, TypeId, Value};
use rustc_hash::FxHashMap;

use super::promotion::{Parts, parts_read};
use crate::ipo::arguments::CONVENTIONS;
use crate::ipo::{CallGraph, may_optimize};

pub(super) enum Parameter {
    Kept,
    Dropped,
    /// The callers read these parts of what it points to.
    Loaded(Parts),
}

pub(super) struct Plan {
    pub parameters: Vec<Parameter>,
    pub drops_result: bool,
    pub function_type: TypeId,
}

/// What the calls of a function do.
#[derive(Default)]
struct Usage {
    callers: Vec<GlobalId>,
    /// Whether some call needs the function's type to stay.
    is_fixed: bool,
    uses_result: bool,
    /// A bit for each parameter that some call gives a stack slot.
    given_slots: u64,
}

/// The plans, and the functions that must be rewritten for them, in the module's order.
pub(super) fn plan(module: &mut Module, promotes: bool) -> (FxHashMap<GlobalId, Plan>, Vec<GlobalId>) {
    if !module.definitions().any(|id| module.global(id).linkage.is_local()) {
        return Default::default();
    }
    let graph = CallGraph::new(module);
    let is_free =
        |&id: &GlobalId| graph.is_private(module, id) && graph.calls_of(id) > 0 && may_change_type(module, id);
    let candidates: Vec<GlobalId> = module.definitions().filter(is_free).collect();
    let mut usages: FxHashMap<GlobalId, Usage> = candidates.iter().map(|&id| (id, Usage::default())).collect();
    for caller in module.definitions() {
        if usages.contains_key(&caller) || graph.callees(caller).iter().any(|callee| usages.contains_key(callee)) {
            note_calls(module, caller, &mut usages);
        }
    }
    let (mut plans, mut is_involved, mut arena) =
        (FxHashMap::default(), vec![false; module.global_count()], Bump::new());
    for id in candidates {
        if let Some(plan) = plan_function(module, id, &usages[&id], promotes, &mut arena) {
            usages[&id].callers.iter().chain([&id]).for_each(|involved| is_involved[involved.index()] = true);
            plans.insert(id, plan);
        }
    }
    (plans, module.definitions().filter(|id| is_involved[id.index()]).collect())
}

fn may_change_type(module: &Module, id: GlobalId) -> bool {
    let global = module.global(id);
    let (_, parameters, is_variadic) = module.types.signature(global.value_type).expect("a function");
    let lays_out_stack = |index| {
        let set = module.attrs.of_param(global.attrs, index);
        [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::StructRet].map(|kind| module.attrs.has(set, kind))
    };
    // `sret` must stay among the first two parameters.
    let is_movable =
        |index| matches!((index, lays_out_stack(index)), (0, [false, false, _]) | (_, [false, false, false]));
    may_optimize(module, id)
        && !is_variadic
        && global.calling_convention <= LAST_PLAIN_CONVENTION
        && ![AttrKind::AllocSize, AttrKind::AllocKind].into_iter().any(|kind| module.has_attr(id, kind))
        && (0..parameters.len()).all(is_movable)
}

/// Up to `coldcc`, a convention says nothing of what the parameters are.
const LAST_PLAIN_CONVENTION: u16 = 9;

fn note_calls(module: &Module, caller: GlobalId, usages: &mut FxHashMap<GlobalId, Usage>) {
    let arity = module.columns(caller).args.len();
    let is_slot = |inst: Inst| module.frozen_head(caller, inst.index() - arity).op == Opcode::Alloca;
    let is_used = LazyCell::new(|| {
        let (frozen, rows) = (module.frozen(caller), arity + module.frozen(caller).instruction_count());
        let mut is_used = vec![false; rows + 1];
        frozen.operands().iter().for_each(|operand| is_used[operand.row().unwrap_or(rows)] = true);
        is_used
    });
    let is_musttail = |head: Head| head.op == Opcode::Call && head.tail() == TailKind::MustTail;
    for (position, head, operands) in module.frozen_transfers(caller).filter(|(_, head, _)| head.op.is_call()) {
        if is_musttail(head) {
            usages.entry(caller).and_modify(|usage| usage.is_fixed = true);
        }
        let Some(usage) = operands[0].as_global().and_then(|callee| usages.get_mut(&callee)) else { continue };
        let call = module.call(head, operands);
        usage.callers.push(caller);
        usage.uses_result = usage.uses_result || head.ty != TypeId::VOID && is_used[arity + position];
        usage.is_fixed |= is_musttail(head)
            || head.op == Opcode::CallBr
            || call.has_bundles()
            || call.has(AttrKind::AllocSize)
            || !may_optimize(module, caller);
        for (index, arg) in (0..u64::BITS).zip(call.args) {
            usage.given_slots |= u64::from(arg.as_inst().is_some_and(is_slot)) << index;
        }
    }
}

fn plan_function(module: &mut Module, id: GlobalId, usage: &Usage, promotes: bool, arena: &mut Bump) -> Option<Plan> {
    let global = *module.global(id);
    let (result, types, _) = module.types.signature(global.value_type).filter(|_| !usage.is_fixed)?;
    let (types, mut is_used) = (types.to_vec(), vec![false; types.len()]);
    module.frozen(id).operands().iter().filter_map(|operand| operand.as_arg()).for_each(|arg| is_used[arg] = true);
    let has = |index, kind| module.attrs.has(module.attrs.of_param(global.attrs, index), kind);
    let is_plain = |&index: &usize| CONVENTIONS.iter().all(|&kind| !has(index, kind));
    let mut parameters: Vec<Parameter> = types.iter().map(|_| Parameter::Kept).collect();
    let mut promising = Vec::new();
    for index in (0..types.len()).filter(is_plain) {
        if !is_used[index] {
            parameters[index] = Parameter::Dropped;
        } else if promotes && has(index, AttrKind::ReadOnly) && usage.given_slots.unbounded_shr(index as u32) & 1 != 0 {
            promising.push(index);
        }
    }
    if !promising.is_empty() {
        arena.reset();
        let func = Func::thaw(module, id, arena);
        for index in promising {
            parameters[index] = parts_read(&func, Value::arg(index)).map_or(Parameter::Kept, Parameter::Loaded);
        }
    }
    let drops_result = result != TypeId::VOID && !usage.uses_result;
    if !drops_result && parameters.iter().all(|parameter| matches!(parameter, Parameter::Kept)) {
        return None;
    }
    let mut new_types = Vec::new();
    for (parameter, &ty) in parameters.iter().zip(&types) {
        match parameter {
            Parameter::Kept => new_types.push(ty),
            Parameter::Dropped => {}
            Parameter::Loaded(parts) => new_types.extend(parts.iter().map(|part| part.ty)),
        }
    }
    let function_type = module.types.function(if drops_result { TypeId::VOID } else { result }, &new_types);
    Some(Plan { parameters, drops_result, function_type })
}
