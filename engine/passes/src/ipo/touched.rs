//! Which unexposed variables a call of each function may read and write. See [`Unexposed`](irmill_ir::Unexposed).

use irmill_ir::{GlobalId, GlobalKind, Head, MemoryEffects, Module, Opcode};

use super::{is_exact, may_optimize};

const ALL: [u64; 2] = [u64::MAX; 2];

/// `accesses` holds a function, a variable that it accesses itself, and whether that is a write.
pub(super) fn summarize(module: &Module, accesses: &[(GlobalId, GlobalId, bool)]) -> Vec<[u64; 2]> {
    let (mut touched, mut calls) = (vec![ALL; module.global_count()], Vec::new());
    for (number, id) in module.globals_of(GlobalKind::Variable).filter(|&id| module.is_unexposed(id)).enumerate() {
        touched[id.index()] = [1 << (number % 64); 2];
    }
    for id in module.definitions().filter(|&id| is_open(module, id)) {
        touched[id.index()] = beyond_the_module(module, id, &mut calls);
    }
    for &(function, variable, is_write) in accesses.iter().filter(|access| module.is_unexposed(access.1)) {
        // A pass may make a function that writes a variable read it too.
        let [bit, _] = touched[variable.index()];
        add(&mut touched[function.index()], [bit, if is_write { bit } else { 0 }]);
    }
    calls.sort_unstable();
    tell_callers(&mut touched, &calls, calls.chunk_by(|one, next| one.0 == next.0).map(|calls| calls[0].0).collect());
    // Few functions are left by now, and only those are read whole.
    let lets_in =
        |&id: &GlobalId| touched[id.index()] != ALL && module.frozen_insts(id).any(|(head, _)| lets_others_act(head));
    let shared: Vec<GlobalId> = module.definitions().filter(lets_in).collect();
    shared.iter().for_each(|id| touched[id.index()] = ALL);
    tell_callers(&mut touched, &calls, shared);
    touched
}

/// `calls` holds each callee and a caller of it, in order.
fn tell_callers(touched: &mut [[u64; 2]], calls: &[(GlobalId, GlobalId)], mut work: Vec<GlobalId>) {
    while let Some(callee) = work.pop() {
        let (more, from) = (touched[callee.index()], &calls[calls.partition_point(|&(other, _)| other < callee)..]);
        for &(_, caller) in from.iter().take_while(|&&(other, _)| other == callee) {
            work.extend(add(&mut touched[caller.index()], more).then_some(caller));
        }
    }
}

fn is_open(module: &Module, id: GlobalId) -> bool {
    module.has_body(id) && may_optimize(module, id) && is_exact(module, id)
}

/// Whether that added anything.
fn add(own: &mut [u64; 2], more: [u64; 2]) -> bool {
    let both = [own[0] | more[0], own[1] | more[1]];
    std::mem::replace(own, both) != both
}

/// What unknown callees may do during a call. Each known callee joins `calls`, with this caller.
fn beyond_the_module(module: &Module, id: GlobalId, calls: &mut Vec<(GlobalId, GlobalId)>) -> [u64; 2] {
    let (mut own, before) = ([0; 2], calls.len());
    for (_, head, operands) in module.frozen_transfers(id).filter(|(_, head, _)| head.op.is_call()) {
        let call = module.call(head, operands);
        // Unknown code may call back any function that is exported or whose address is taken.
        let effects = call.effects().and(MemoryEffects::OTHER);
        match call.function.filter(|&callee| !call.has_bundles() && is_open(module, callee)) {
            _ if effects == MemoryEffects::NONE => {}
            Some(callee) => calls.push((callee, id)),
            None if effects.writes() => {
                calls.truncate(before);
                return ALL;
            }
            None => own[0] = u64::MAX,
        }
    }
    own
}

/// Whether another thread's work may show after this instruction, or code that no call names may run in it.
fn lets_others_act(head: Head) -> bool {
    match head.op {
        Opcode::Load | Opcode::Store => !head.is_simple_access(),
        op => matches!(op, Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::CatchPad | Opcode::CatchRet),
    }
}
