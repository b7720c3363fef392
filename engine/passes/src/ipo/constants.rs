//! `ipsccp`: constants that cross calls. A parameter that every call gives the same constant becomes it, and so does
//! the result of a function that always returns one. Both may come through other parameters and results.

use irmill_ir::{AttrKind, Bump, Call, Func, GlobalId, Head, Inst, MemoryEffects, Module, Opcode, TailKind, Value};

use super::{CallGraph, may_optimize};
use crate::Context;
use crate::sccp::{Known, propagate_constants};

/// How many constants and casts of them are followed to a branch.
const MAX_TRACED: usize = 16;

/// The parameters and result of each defined function are numbered in one row of cells.
struct Cells {
    /// By global: the cell of its result. Those of its parameters follow.
    first: Vec<usize>,
    known: Vec<Known>,
    /// A cell, and one that is given its value.
    flows: Vec<(usize, usize)>,
}

pub fn propagate_across_calls(module: &mut Module, cx: &mut Context) {
    let only_deciding = cx.has_parameter("deciding");
    if only_deciding && !module.definitions().any(|id| module.global(id).linkage.is_local()) {
        return;
    }
    let mut cells = Cells::new(module, &CallGraph::new(module));
    module.definitions().for_each(|id| cells.add_function(module, id, !only_deciding));
    cells.propagate();
    let mut arena = Bump::new();
    for id in module.definitions().filter(|&id| may_optimize(module, id)).collect::<Vec<_>>() {
        if only_deciding && !cells.has_constant_parameter(module, id) {
            continue;
        }
        let args: Vec<(Value, Value)> = (0..arity(module, id))
            .filter_map(|index| Some((Value::arg(index), cells.known[cells.parameter(id, index)].constant()?)))
            .filter(|(arg, _)| module.frozen(id).operands().contains(arg))
            .collect();
        let results: Vec<(Inst, Value)> = transfers(module, id)
            .filter_map(|(row, head, operands)| {
                Some((Inst::new(row), cells.known[cells.result_of(module, head, operands)?].constant()?))
            })
            .collect();
        // A function that is passed in can be inlined, once it is called by name.
        let is_function = |&(_, constant): &(Value, Value)| constant.as_global().is_some_and(|id| module.has_body(id));
        let may_branch = !args.is_empty() && module.frozen(id).block_count() > 1;
        let pays = match only_deciding {
            true if args.iter().any(is_function) => true,
            true => may_branch && decides_branch(module, id, args.iter().map(|&(arg, _)| arg).collect()),
            false => !args.is_empty() || !results.is_empty(),
        };
        if pays {
            arena.reset();
            substitute(&mut Func::thaw(module, id, &arena), cx, &args, &results);
        }
    }
}

fn arity(module: &Module, id: GlobalId) -> usize {
    module.types.signature(module.global(id).value_type).map_or(0, |(_, params, _)| params.len())
}

/// The row, head and operands of each call and return.
fn transfers(module: &Module, id: GlobalId) -> impl Iterator<Item = (usize, Head, &[Value])> {
    let arity = arity(module, id);
    module.frozen_transfers(id).map(move |(position, head, operands)| (arity + position, head, operands))
}

/// Whether a function branches on one of some values, or on a cast of one.
fn decides_branch(module: &Module, id: GlobalId, mut values: Vec<Value>) -> bool {
    (arity(module, id)..).zip(module.frozen_insts(id)).any(|(row, (head, operands))| {
        let is_known = operands.first().is_some_and(|first| values.contains(first));
        values.extend((is_known && head.op.is_cast() && values.len() < MAX_TRACED).then(|| Inst::new(row).value()));
        is_known && matches!(head.op, Opcode::Switch | Opcode::CondBr)
    })
}

fn substitute(func: &mut Func, cx: &mut Context, args: &[(Value, Value)], results: &[(Inst, Value)]) {
    args.iter().for_each(|&(arg, constant)| func.replace_uses(arg, constant));
    cx.count_many("parameters", args.len());
    for &(call, constant) in results {
        cx.count_many("results", usize::from(func.use_count(call.into()) > 0));
        func.replace_uses(call.into(), constant);
    }
    // The calls in a branch that is now dead may be all that keeps other functions.
    if func.block_count() > 1 {
        propagate_constants(func, cx);
    }
    func.freeze();
}

/// Whether an access through an argument may be made through a global instead.
fn may_reach_globals(effects: MemoryEffects) -> bool {
    effects.and(MemoryEffects::ARGUMENTS).anywhere().and(MemoryEffects::OTHER).without(effects) == MemoryEffects::NONE
}

/// Whether the callee sees the very value that is passed, and promises nothing of accesses through it.
fn is_plain_argument(module: &Module, call: &Call, index: usize) -> bool {
    use AttrKind::{
        ByVal, DeadOnReturn, DeadOnUnwind, InAlloca, Initializes, NoAlias, Preallocated, Returned, SwiftError,
    };
    let callee = call.function.map_or_else(Default::default, |id| module.global(id).attrs);
    [ByVal, InAlloca, Preallocated, SwiftError, Initializes, DeadOnUnwind, DeadOnReturn, Returned]
        .iter()
        .all(|&kind| call.arg_attr(index, kind).is_none())
        && (call.arg_attr(index, NoAlias).is_none() || call.arg_attr(index, AttrKind::ReadOnly).is_some())
        && [call.signature.attrs, callee].iter().all(|&list| may_reach_globals(module.attrs.memory(list)))
}

impl Cells {
    fn new(module: &Module, graph: &CallGraph) -> Self {
        let mut cells = Self { first: vec![0; module.global_count()], known: Vec::new(), flows: Vec::new() };
        let open_unless = |is_closed: bool| if is_closed { Known::Nothing } else { Known::Varying };
        for id in module.definitions() {
            cells.first[id.index()] = cells.known.len();
            cells.known.push(open_unless(may_optimize(module, id) && super::is_exact(module, id)));
            cells.known.extend(std::iter::repeat_n(open_unless(graph.is_private(module, id)), arity(module, id)));
        }
        cells
    }

    fn parameter(&self, id: GlobalId, index: usize) -> usize {
        self.first[id.index()] + 1 + index
    }

    fn has_constant_parameter(&self, module: &Module, id: GlobalId) -> bool {
        self.known[self.parameter(id, 0)..][..arity(module, id)].iter().any(|known| known.constant().is_some())
    }

    /// The cell that an instruction takes its value from, if it is such a call.
    fn result_of(&self, module: &Module, head: Head, operands: &[Value]) -> Option<usize> {
        let callee = head.op.is_call().then(|| module.call(head, operands).function)??;
        (module.has_body(callee) && head.tail() != TailKind::MustTail).then(|| self.first[callee.index()])
    }

    /// Unless results are followed, that of a call counts as any value.
    fn add_function(&mut self, module: &Module, id: GlobalId, follows_results: bool) {
        let results: Vec<(usize, usize)> = transfers(module, id)
            .take_while(|_| follows_results)
            .filter_map(|(row, head, operands)| Some((row, self.result_of(module, head, operands)?)))
            .collect();
        let give = |cells: &mut Self, value: Value, to: usize| {
            let call =
                value.as_inst().and_then(|inst| results.binary_search_by_key(&inst.index(), |&(row, _)| row).ok());
            match value.as_arg().map(|index| cells.parameter(id, index)).or(call.map(|found| results[found].1)) {
                Some(from) => cells.flows.push((from, to)),
                None => {
                    _ = cells.known[to].meet(if value.is_const() { Known::Constant(value) } else { Known::Varying })
                }
            }
        };
        for (_, head, operands) in transfers(module, id) {
            if head.op == Opcode::Ret {
                give(self, operands.first().copied().unwrap_or_default(), self.first[id.index()]);
            } else if let Some(call) = head.op.is_call().then(|| module.call(head, operands))
                && let Some(callee) = call.function.filter(|&callee| module.has_body(callee))
            {
                for (index, &arg) in call.args.iter().enumerate().take(arity(module, callee)) {
                    let cell = self.parameter(callee, index);
                    if self.known[cell] != Known::Varying {
                        let may_be_known = follows_results || arg.as_inst().is_none();
                        let is_passed = may_be_known && is_plain_argument(module, &call, index);
                        give(self, if is_passed { arg } else { Value::NONE }, cell);
                    }
                }
            }
        }
    }

    /// Each cell changes at most twice.
    fn propagate(&mut self) {
        self.flows.sort_unstable();
        let mut work: Vec<usize> = (0..self.known.len()).collect();
        while let Some(cell) = work.pop() {
            let (value, start) = (self.known[cell], self.flows.partition_point(|&(from, _)| from < cell));
            for &(_, to) in self.flows[start..].iter().take_while(|&&(from, _)| from == cell) {
                work.extend(self.known[to].meet(value).then_some(to));
            }
        }
    }
}
