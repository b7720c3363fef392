//! `recursive-attrs`: what holds of functions that call each other. `function-attrs` sees one of them at a time, and
//! must assume the worst of the rest. This assumes the best of all, and withdraws what a body or a callee refutes.

use irmill_ir::{Attr, AttrKind, AttrList, GlobalId, MemoryEffects, Module, Opcode};

use super::{is_exact, may_optimize};
use crate::Context;

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq)]
    struct Does: u8 {
        const READ = 1;
        const WRITE = 2;
        const UNWIND = 4;
    }
}

impl Does {
    fn of(effects: MemoryEffects, unwinds: bool) -> Self {
        // Nothing is gained by knowing that a function that writes does not read.
        let mut does = if effects.writes() { Self::READ | Self::WRITE } else { Self::empty() };
        does |= if effects.reads() { Self::READ } else { Self::empty() };
        does | if unwinds { Self::UNWIND } else { Self::empty() }
    }

    fn stated(module: &Module, id: GlobalId) -> Self {
        Self::of(module.attrs.memory(module.global(id).attrs), !module.has_attr(id, AttrKind::NoUnwind))
    }
}

pub fn infer_across_recursion(module: &mut Module, cx: &mut Context) {
    let is_open = |id| module.has_body(id) && may_optimize(module, id) && is_exact(module, id);
    let functions: Vec<GlobalId> = module.definitions().filter(|&id| is_open(id)).collect();
    let (mut known, mut calls) = (vec![Does::empty(); module.global_count()], Vec::new());
    for &id in &functions {
        let (most, mut own) = (Does::stated(module, id), Does::empty());
        for (head, operands) in module.frozen_insts(id) {
            if own.contains(most) {
                break;
            }
            own |= match head.op {
                Opcode::Load if head.is_simple_access() => Does::READ,
                Opcode::Resume | Opcode::CleanupRet | Opcode::CatchSwitch => Does::UNWIND,
                Opcode::Br | Opcode::CondBr | Opcode::Switch | Opcode::Ret | Opcode::Unreachable => continue,
                Opcode::Phi | Opcode::Alloca | Opcode::LandingPad => continue,
                op if op.is_pure() => continue,
                op if op.is_call() => {
                    let call = module.call(head, operands);
                    let is_plain = !call.has_bundles() && !call.some_value_has(AttrKind::ByVal);
                    match call.function.filter(|&callee| is_plain && is_open(callee)) {
                        Some(callee) => {
                            calls.push((callee, id));
                            continue;
                        }
                        None => Does::of(call.effects(), call.may_unwind()),
                    }
                }
                _ => Does::READ | Does::WRITE,
            };
        }
        known[id.index()] = own & most;
    }
    calls.sort_unstable();
    let mut work = functions.clone();
    while let Some(callee) = work.pop() {
        let from = &calls[calls.partition_point(|&(other, _)| other < callee)..];
        for &(_, caller) in from.iter().take_while(|&&(other, _)| other == callee) {
            let more = known[callee.index()] & Does::stated(module, caller);
            if !known[caller.index()].contains(more) {
                known[caller.index()] |= more;
                work.push(caller);
            }
        }
    }
    for id in functions {
        state(module, cx, id, known[id.index()]);
    }
}

fn state(module: &mut Module, cx: &mut Context, id: GlobalId, does: Does) {
    let refuted = Does::stated(module, id) - does;
    if refuted.contains(Does::UNWIND) {
        module.edit_attrs(id, AttrList::FUNCTION, |own| own.push(Attr::flag(AttrKind::NoUnwind)));
        cx.count("nounwind");
    }
    if refuted.intersects(Does::READ | Does::WRITE) && !does.contains(Does::WRITE) {
        let allowed = if does.contains(Does::READ) { MemoryEffects::READ } else { MemoryEffects::NONE };
        let effects = module.attrs.memory(module.global(id).attrs).and(allowed);
        let returns = module.has_attr(id, AttrKind::MustProgress).then_some(Attr::flag(AttrKind::WillReturn));
        module.global_mut(id).attrs = module.attrs.edit_list(module.global(id).attrs, 1, |position, set| {
            set.retain(|attr| attr.kind() != AttrKind::Writable);
            if position == AttrList::FUNCTION {
                set.extend([Attr::with_int(AttrKind::Memory, effects.0.into())].into_iter().chain(returns));
            }
        });
        cx.count("memory");
    }
}
