//! `tailcallelim`: marks calls that leave the caller's stack alone, and turns self-recursion into a loop.

mod accumulator;
mod copies;
mod marking;
mod site;

use irmill_analysis::pointers::is_static_alloca;
use irmill_ir::{AttrKind, Block, Func, Inst, Intrinsic, Opcode, TailKind, TypeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Context;
use crate::edit::Builder;
use accumulator::Accumulator;
use copies::Copies;
use site::{Outcome, Site, Tracer};

pub fn eliminate_tail_calls(func: &mut Func, cx: &mut Context) {
    if !func.may_contain(Opcode::Call) {
        return;
    }
    let self_calls = marking::mark_tail_calls(func, cx);
    if self_calls.is_empty() {
        return;
    }
    if !can_reuse_frame(func) {
        return cx.count_many("refused: frame cannot be reused", self_calls.len());
    }
    let dom = cx.dom(func);
    let mut tracer = Tracer::new(dom.has_cycle());
    let reachable = self_calls.iter().filter(|&&call| dom.is_reachable(func.block_of(call)));
    let mut sites: Vec<Site> = reachable.filter_map(|&call| tracer.trace(func, call)).collect();

    // One loop has one kind of accumulator. Calls that need another stay, and count among the base cases.
    let kind = sites.iter().find_map(|site| site.outcome.steps().first()).map(|step| step.kind);
    let returns_as_is =
        func.all_insts().any(|inst| func.op(inst) == Opcode::Call && func.head(inst).tail() == TailKind::MustTail);
    sites.retain(|site| match &site.outcome {
        Outcome::Combined(steps) => steps.iter().all(|step| Some(step.kind) == kind && !returns_as_is),
        Outcome::Ignored(_) => !returns_as_is,
    });
    cx.count_many("refused: not in tail position", self_calls.len() - sites.len());
    if sites.is_empty() {
        return;
    }
    for site in &sites {
        cx.count(site.outcome.steps().first().map_or("calls eliminated", |step| step.kind.counter()));
    }
    make_loop(func, &sites);
    cx.remove_unreachable(func);
}

/// Whether one frame can serve all levels: its size is fixed, and the caller has built no argument in its own.
fn can_reuse_frame(func: &Func) -> bool {
    use AttrKind::{InAlloca, Preallocated, SwiftError};
    let is_variadic = func.module.types.signature(func.global().value_type).is_some_and(|(.., variadic)| variadic);
    let is_on_stack =
        |index| func.module.types.space(func.ty(Value::arg(index))) == func.module.types.layout().alloca_space;
    let is_plain = |index| {
        (func.arg_attr(index, AttrKind::ByVal).is_none() || is_on_stack(index))
            && [InAlloca, Preallocated, SwiftError].into_iter().all(|kind| func.arg_attr(index, kind).is_none())
    };
    let is_fixed = |inst| match func.op(inst) {
        Opcode::Alloca => is_static_alloca(func, inst),
        // These two must stay in the entry block.
        _ => !matches!(func.intrinsic(inst), Intrinsic::LocalEscape | Intrinsic::ConvergenceEntry),
    };
    !is_variadic && (0..func.args().len()).all(is_plain) && func.all_insts().all(is_fixed)
}

fn make_loop(func: &mut Func, sites: &[Site]) {
    let header = func.entry();
    let entry = func.add_block_before(header);
    for alloca in func.insts(header).filter(|&inst| func.op(inst) == Opcode::Alloca).collect::<Vec<_>>() {
        func.place_at_end(alloca, entry);
    }
    func.append_jump(entry, header);
    let copies = Copies::new(func, entry);

    let mut carried = Carried { header, entry, phis: Vec::new() };
    let changes = |index: usize| sites.iter().any(|site| func.call(site.call).args[index] != Value::arg(index));
    let changing: Vec<usize> = (0..func.args().len()).filter(|&index| !copies.holds(index) && changes(index)).collect();
    let mut arguments: FxHashMap<Value, Value> =
        changing.iter().map(|&index| (Value::arg(index), carried.stand_in(func, Value::arg(index)))).collect();
    arguments.extend(copies.stand_ins());
    let ty = func.ty(sites[0].call);
    let accumulator = Accumulator::new(func, ty, sites, &mut carried);

    let successors: FxHashSet<Block> =
        sites.iter().flat_map(|site| func.successors(func.block_of(site.call))).collect();
    let latches: FxHashSet<Block> = sites.iter().map(|site| func.block_of(site.call)).collect();
    let mut successors: Vec<Block> = successors.into_iter().collect();
    successors.sort_unstable();
    for successor in successors {
        func.retain_incoming(successor, |from| !latches.contains(&from));
    }
    for site in sites {
        let mut values: Vec<Value> = changing.iter().map(|&index| func.call(site.call).args[index]).collect();
        // What follows the call may end the life of what is passed, and may read this level's copies.
        copies.stage(func, site.call);
        let outcome = site.hoist_rest(func, &arguments);
        copies.overwrite(func, site.call);
        values.extend(accumulator.advance(&mut Builder::new(func, site.call), &outcome).values());
        let (block, location) = (func.block_of(site.call), func.notes(site.call).location);
        for (&phi, value) in carried.phis.iter().zip(values) {
            func.add_incoming(phi, value, block);
        }
        erase_from(func, site.call);
        let jump = func.append_jump(block, header);
        func.notes_mut(jump).location = location;
    }
    if ty != TypeId::VOID {
        let returns = func.blocks().map(|block| func.terminator(block)).filter(|&last| func.op(last) == Opcode::Ret);
        for ret in returns.collect::<Vec<_>>() {
            let base = func.operand(ret, 0);
            let result = accumulator.finish(&mut Builder::new(func, ret), base);
            func.set_operand(ret, 0, result);
        }
    }
}

/// Erases an instruction and the rest of its block. Any other users will never run.
fn erase_from(func: &mut Func, first: Inst) {
    for inst in func.insts_from(first).collect::<Vec<_>>().into_iter().rev() {
        if func.use_count(inst.into()) > 0 {
            let ty = func.ty(inst);
            let poison = func.module.poison(ty);
            func.replace_uses(inst.into(), poison);
        }
        func.erase(inst);
    }
}

/// The phis of the new loop, in the order in which each jump back gives them values.
struct Carried {
    header: Block,
    entry: Block,
    phis: Vec<Inst>,
}

impl Carried {
    fn add(&mut self, func: &mut Func, initial: Value) -> Value {
        let ty = func.ty(initial);
        let phi = func.add_phi(self.header, ty);
        func.add_incoming(phi, initial, self.entry);
        self.phis.push(phi);
        phi.into()
    }

    /// A phi that takes an argument's place.
    fn stand_in(&mut self, func: &mut Func, argument: Value) -> Value {
        let slots: Vec<_> = func.uses(argument).collect();
        let phi = self.add(func, argument);
        slots.into_iter().for_each(|slot| func.set_use(slot, phi));
        let records: Vec<_> =
            func.all_records().filter(|(_, record)| record.value == argument).map(|(id, _)| id).collect();
        records.into_iter().for_each(|id| func.record_mut(id).value = phi);
        phi
    }
}
