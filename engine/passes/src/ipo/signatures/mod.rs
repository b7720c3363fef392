//! `deadargelim` and `argpromotion`: give another type to a function whose every call is known. It loses the
//! parameters that it ignores and a result that all callers do. With promotion, it also takes what it would read
//! through a pointer in place of that pointer, so that a caller's variable need not be in memory.

mod plan;
mod promotion;

use irmill_ir::{AttrKind, AttrList, AttrSet, Bump, Flags, Func, GlobalId, Head, Inst, Module, Opcode};
use irmill_ir::{Signature, TypeId, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Context;
use crate::edit::{Builder, erase_if_dead, erase_with_operands};
use plan::{Parameter, Plan};

pub fn drop_dead_parts(module: &mut Module, cx: &mut Context) {
    change_signatures(module, cx, false);
}

pub fn promote_arguments(module: &mut Module, cx: &mut Context) {
    change_signatures(module, cx, true);
}

fn change_signatures(module: &mut Module, cx: &mut Context, promotes: bool) {
    let (plans, involved) = plan::plan(module, promotes);
    for plan in plans.values() {
        let count = |wanted: fn(&Parameter) -> bool| plan.parameters.iter().filter(|one| wanted(one)).count();
        cx.count_many("parameters dropped", count(|one| matches!(one, Parameter::Dropped)));
        cx.count_many("parameters promoted", count(|one| matches!(one, Parameter::Loaded(_))));
        cx.count_many("results dropped", plan.drops_result.into());
    }
    let mut arena = Bump::new();
    for id in involved {
        arena.reset();
        let mut func = Func::thaw(module, id, &arena);
        rewrite_calls(&mut func, &plans);
        match plans.get(&id) {
            Some(plan) => rewrite_definition(&mut func, plan),
            None => func.freeze(),
        }
    }
}

fn rewrite_calls(func: &mut Func, plans: &FxHashMap<GlobalId, Plan>) {
    let planned = |call: Inst| Some((call, plans.get(&func.operand(call, 0).as_global()?)?));
    let mut dropped = Vec::new();
    for (call, plan) in func.calls().filter_map(planned).collect::<Vec<_>>() {
        let (head, old) = (func.head(call), func.copy_operands(call));
        let (args, rest) = old[1..].split_at(plan.parameters.len());
        let mut operands = SmallVec::<[Value; 8]>::from_slice(&old[..1]);
        for (&arg, parameter) in args.iter().zip(&plan.parameters) {
            match parameter {
                Parameter::Kept => operands.push(arg),
                Parameter::Dropped => dropped.push(arg),
                Parameter::Loaded(parts) => operands.extend(parts.iter().map(|part| {
                    let mut builder = Builder::new(func, call);
                    let address = builder.offset_by(arg, part.offset, Flags::NONE);
                    builder.load(part.ty, address, part.align).value()
                })),
            }
        }
        operands.extend_from_slice(rest);
        let attrs = func.module.signature(head.signature()).attrs;
        let (attrs, signature) = (new_attrs(func.module, attrs, plan), func.module.signature(head.signature()));
        let bundles = signature.bundles.to_vec();
        let signature = Signature {
            function_type: plan.function_type,
            attrs,
            bundles: &bundles,
            calling_convention: signature.calling_convention,
        };
        let head = head.with_signature(func.module.add_signature(signature));
        if plan.drops_result {
            // It is another instruction, so that no debug record and no claim about a result goes on naming it.
            func.insert(call, head.with_type(TypeId::VOID).with_flags(Flags::NONE), &operands);
            func.erase(call);
        } else {
            func.redefine(call, head, &operands);
        }
    }
    dropped.into_iter().for_each(|arg| erase_if_dead(func, arg));
}

fn rewrite_definition(func: &mut Func, plan: &Plan) {
    let mut args = SmallVec::<[Value; 8]>::new();
    for (arg, parameter) in func.args().zip(&plan.parameters) {
        match parameter {
            Parameter::Kept => args.push(arg),
            Parameter::Dropped => {}
            Parameter::Loaded(parts) => {
                let first = args.len();
                args.extend(parts.iter().map(|part| func.create(Head::new(Opcode::None, part.ty), &[]).value()));
                for (load, offset) in promotion::loads_through(func, arg).expect("a parameter that is only read") {
                    let part = parts.iter().position(|part| part.offset == offset).expect("a part for each load");
                    func.replace_uses(load.into(), args[first + part]);
                    erase_with_operands(func, load);
                }
            }
        }
    }
    for ret in func.insts_of([Opcode::Ret]).filter(|_| plan.drops_result).collect::<Vec<_>>() {
        let result = func.operand(ret, 0);
        func.truncate_operands(ret, 0);
        erase_if_dead(func, result);
    }
    let (id, attrs) = (func.id(), func.global().attrs);
    let attrs = new_attrs(func.module, attrs, plan);
    let global = func.module.global_mut(id);
    (global.value_type, global.attrs) = (plan.function_type, attrs);
    func.body.freeze_with_args(func.module, args.iter().copied());
}

/// The attributes of the function, or of a call of it, for its new type.
fn new_attrs(module: &mut Module, list: AttrList, plan: &Plan) -> AttrList {
    let table = &mut module.attrs;
    let mut sets =
        vec![table.of_function(list), if plan.drops_result { AttrSet::EMPTY } else { table.of_result(list) }];
    for (index, parameter) in plan.parameters.iter().enumerate() {
        match parameter {
            Parameter::Kept => sets.push(table.of_param(list, index)),
            Parameter::Dropped => {}
            Parameter::Loaded(parts) => sets.extend(parts.iter().map(|_| AttrSet::EMPTY)),
        }
    }
    let list = table.add_list(&sets);
    table.edit_list(list, 0, |_, set| set.retain(|attr| !plan.drops_result || attr.kind() != AttrKind::Returned))
}
