//! Puts a planned vector loop into the function. See [`build`].

use irmill_analysis::loops::Loops;
use irmill_ir::metadata::Draft;
use irmill_ir::{
    AttachmentKind, Block, Flags, Func, Head, Inst, Intrinsic, Md, MdId, Opcode, Predicate, TypeId, Use, Value,
};
use smallvec::SmallVec;

use super::hints::mark_vectorized;
use super::masked_stores::guard_stores;
use super::plan::{Plan, Stage};
use super::shape::{Shape, is_used_after};
use crate::edit::Builder;
use crate::edit::cfg::{copy_incoming, move_tail, set_incoming};
use crate::loops::hints::rewrite_hints;
use crate::vectorize::emit::{emit, expand_store};
use crate::vectorize::graph::{Op, Place};

/// With no more back edges than this, finding the way through the checks and vector loops takes longer than they save.
const SHORT_COUNT: u32 = 4;

pub fn build(func: &mut Func, loops: &Loops, Plan { mut shape, mut stages, break_even, count, last_needed, .. }: Plan) {
    let hints = func.attached(func.terminator(shape.latch), AttachmentKind::LOOP);
    // A loop that is too short for any vector goes past the checks, straight to the scalar loop.
    if !count.is_const() && (stages.len() > 1 || stages[0].check_count > 0 || break_even > stages[0].lanes) {
        let too_few = stages.last().map_or(0, |stage| stage.lanes + stage.spared - 2);
        let after = last_needed.and_then(|last| func.next(last)).unwrap_or(func.first_non_phi(shape.preheader));
        let first_moved = func
            .insts_from(after)
            .find(|&inst| !matches!(func.op(inst), Opcode::Phi | Opcode::Alloca))
            .expect("a block ends in a terminator");
        let bypass = new_block(func, shape.header, shape.latch);
        end_with(func, bypass, None, &[shape.header]);
        copy_incoming(func, shape.header, shape.preheader, bypass, |start| start);
        let too_few = func.module.int(TypeId::I64, too_few.max(SHORT_COUNT).max(break_even.saturating_sub(2)).into());
        let is_long = Builder::new(func, first_moved).compare(Predicate::Ugt, count, too_few);
        let top = shape.preheader;
        guard(func, &mut shape, first_moved, is_long, bypass);
        favor_second_edge(func, func.terminator(top));
        let is_safe = stages[0].is_safe;
        if !is_safe.is_const() && stages.iter().all(|stage| stage.is_safe == is_safe) {
            let end = func.terminator(shape.preheader);
            guard(func, &mut shape, end, is_safe, bypass);
            stages.iter_mut().for_each(|stage| stage.is_safe = Value::TRUE);
        }
    }
    // The scalar loop then runs only if arrays overlap, or for a few iterations.
    let is_fallback = count.is_const() && stages[0].check_count > 0;
    let mut begun = func.module.int(TypeId::I64, 0);
    for stage in stages {
        (shape.preheader, begun) = add_stage(func, loops, &shape, stage, [begun, count], hints);
    }
    mark_vectorized(func, shape.latch, hints);
    if is_fallback {
        let hints = func.attached(func.terminator(shape.latch), AttachmentKind::LOOP);
        rewrite_hints(func, shape.latch, hints, &["llvm.loop.unroll."], "llvm.loop.unroll.disable", None);
    }
}

/// Keeps the way to the scalar loop free of jumps. A long loop can afford them, and a short one cannot.
pub fn favor_second_edge(func: &mut Func, branch: Inst) {
    weigh_edges(func, branch, [1, 2]);
}

pub fn weigh_edges(func: &mut Func, branch: Inst, weights: [u32; 2]) {
    let [first, second] = weights.map(|weight| Draft::value(Value::index(weight)));
    let metadata = &mut func.module.metadata;
    let parts = [Draft::string(b"branch_weights"), first, second];
    let parts = parts.map(|part| metadata.add(part));
    let weights = metadata.add(Md::tuple(&parts));
    func.attach(branch, AttachmentKind::PROF, weights);
}

/// Splits the preheader, and goes on to `first` only if a condition holds.
fn guard(func: &mut Func, shape: &mut Shape, first: Inst, condition: Value, otherwise: Block) {
    let (top, rest) = (shape.preheader, func.add_block_after(shape.preheader));
    move_tail(func, first, rest);
    let jump = func.append_jump(top, rest);
    func.notes_mut(jump).location = func.notes(func.terminator(rest)).location;
    end_with(func, top, Some(condition), &[rest, otherwise]);
    shape.preheader = rest;
}

/// Adds one vector loop, given how many iterations are done and the count of back edges. Returns the scalar loop's
/// new preheader, `resume`, and how many iterations are done there.
///
/// ```text
/// preheader ─▶ setup ─▶ vector loop ─▶ finish ─▶ exit
///     │                                  │        ▲
///     └────────────▶ resume ◀────────────┘        │
///                       └────▶ scalar loop ───────┘
/// ```
fn add_stage(
    func: &mut Func,
    loops: &Loops,
    shape: &Shape,
    stage: Stage,
    [begun, count]: [Value; 2],
    hints: Option<MdId>,
) -> (Block, Value) {
    let Stage { mut widened, lanes, parts, spared, is_safe, may_repeat, .. } = stage;
    // A later loop's preheader may have come to use a value that the plan has no result for.
    let is_known = |inst| widened.results.iter().any(|&(known, _)| known == inst);
    let is_complete = shape.insts.iter().all(|&inst| is_known(inst) || !is_used_after(func, loops, shape.id, inst));
    let exit = shape.exit.filter(|_| is_complete && spared == 0);

    let entry_jump = func.terminator(shape.preheader);
    let mut builder = Builder::new(func, entry_jump);
    // If adding one wraps, nothing is done in vectors.
    let mut trips = builder.binary_by(Opcode::Add, Flags::NONE, count, exit.is_some().into());
    if spared > 1 {
        let one = builder.int(TypeId::I64, 1);
        trips = builder.intrinsic(Intrinsic::USubSat, &[trips, one]);
    }
    let mut done = builder.binary_by(Opcode::And, Flags::NONE, trips, -i128::from(lanes));
    if may_repeat != Value::FALSE {
        let least = builder.int(TypeId::I64, lanes.into());
        let fills_vector = builder.compare(Predicate::Uge, trips, least);
        let overlaps = builder.binary(Opcode::And, Flags::NONE, fills_vector, may_repeat);
        done = builder.select(overlaps, trips, done);
    }
    let is_long = builder.compare(Predicate::Ugt, done, begun);
    let enters = builder.binary(Opcode::And, Flags::NONE, is_long, is_safe);
    let starts = widened.starts.iter().map(|&(phi, node)| (node, shape.entry_and_next(func, phi)[0]));
    for (node, value) in starts.chain([(widened.begun, begun), (widened.done, done)]) {
        widened.graph[node].op = Op::Value(value);
    }

    if parts > 1 {
        widened.split(lanes, parts);
    }

    let originals = if shape.is_nest { loops.blocks(shape.id) } else { std::slice::from_ref(&shape.header) };
    let setup = new_block(func, shape.header, shape.latch);
    let copies: SmallVec<[Block; 4]> = originals.iter().map(|_| new_block(func, shape.header, shape.latch)).collect();
    let tested = shape
        .has_test()
        .then(|| [new_block(func, shape.header, shape.latch), new_block(func, shape.header, shape.latch)]);
    let (finish, resume) = (new_block(func, shape.header, shape.latch), new_block(func, shape.header, shape.latch));
    let copy_of = |block| copies[originals.iter().position(|&original| original == block).unwrap_or(0)];
    let block_at = |place| match (place, tested) {
        (Place::Body(block), _) => copy_of(block),
        (Place::Setup, _) => setup,
        (Place::Test, Some([block, _])) | (Place::Passed, Some([_, block])) => block,
        _ => finish,
    };
    let ends: SmallVec<[(Block, Inst); 8]> = [setup, finish]
        .iter()
        .chain(&copies)
        .chain(tested.iter().flatten())
        .map(|&block| (block, func.terminator(block)))
        .collect();
    let values = emit(func, &widened.graph, &|place| {
        ends.iter().find(|(block, _)| *block == block_at(place)).expect("every place has a block").1
    });

    let condition = |block| {
        widened.conditions.iter().find(|&&(place, _)| block_at(place) == block).map(|(_, node)| values[node.index()])
    };
    for &block in originals.iter().filter(|&&block| shape.is_nest && block != shape.latch) {
        let targets: SmallVec<[Block; 2]> = func.successors(block).map(copy_of).collect();
        end_with(func, copy_of(block), condition(copy_of(block)), &targets);
    }
    end_with(func, shape.preheader, Some(enters), &[setup, resume]);
    end_with(func, setup, None, &[copies[0]]);
    let latch = tested.map_or(copy_of(shape.latch), |[_, passed]| passed);
    if let Some([test, passed]) = tested {
        end_with(func, copies[0], condition(copies[0]), &[finish, test]);
        end_with(func, test, condition(test), &[finish, passed]);
        end_with(func, passed, None, &[copies[0]]);
    } else {
        end_with(func, latch, condition(latch), &[finish, copies[0]]);
    }
    end_with(func, resume, None, &[shape.header]);
    func.rename_incoming(shape.header, shape.preheader, resume);
    for &(phi, node) in &widened.resumed {
        let start = func.incoming_from(phi, resume).expect("an entry for the edge");
        let merged = merge(func, resume, [(start, shape.preheader), (values[node.index()], finish)]);
        set_incoming(func, phi, resume, merged);
    }
    match exit {
        Some(exit) => {
            let end = func.terminator(finish);
            let is_done = Builder::new(func, end).compare(Predicate::Eq, trips, done);
            end_with(func, finish, Some(is_done), &[exit, resume]);
            let results: SmallVec<[_; 4]> =
                widened.results.iter().map(|&(inst, node)| (inst, values[node.index()])).collect();
            join_results(func, loops, shape, &results, [finish, exit]);
        }
        None => end_with(func, finish, None, &[resume]),
    }

    mark_vectorized(func, latch, hints);
    for latch in loops.nest(shape.id).skip(1).filter_map(|inner| loops.latch(func, inner)).collect::<Vec<_>>() {
        mark_vectorized(func, copy_of(latch), None);
    }
    for id in widened.graph.ids() {
        if let Some(each) = expand_store(func, &widened.graph, id, &values) {
            mark_vectorized(func, each, None);
        }
    }
    if !shape.is_nest {
        guard_stores(func, &widened.graph, &values, lanes);
    }
    let (reached, is_sure) =
        if tested.is_some() { (values[widened.reached.index()], false) } else { (done, enters == Value::TRUE) };
    (resume, if is_sure { done } else { merge(func, resume, [(begun, shape.preheader), (reached, finish)]) })
}

/// A block before the scalar loop, with a stand-in for its terminator.
pub fn new_block(func: &mut Func, header: Block, latch: Block) -> Block {
    let block = func.add_block_before(header);
    let end = func.append(block, Head::new(Opcode::Unreachable, TypeId::VOID), &[]);
    func.notes_mut(end).location = func.notes(func.terminator(latch)).location;
    block
}

pub fn end_with(func: &mut Func, block: Block, condition: Option<Value>, targets: &[Block]) {
    let operands: SmallVec<[Value; 3]> =
        condition.into_iter().chain(targets.iter().map(|target| target.value())).collect();
    let (end, op) = (func.terminator(block), if condition.is_some() { Opcode::CondBr } else { Opcode::Br });
    func.redefine(end, Head::new(op, TypeId::VOID), &operands);
}

pub fn merge(func: &mut Func, block: Block, incoming: [(Value, Block); 2]) -> Value {
    let ty = func.ty(incoming[0].0);
    let phi = func.add_phi(block, ty);
    incoming.into_iter().for_each(|(value, from)| func.add_incoming(phi, value, from));
    phi.into()
}

/// An induction after some more iterations. A pointer's step is in bytes.
pub fn advance(builder: &mut Builder, start: Value, step: Value, iterations: Value) -> Value {
    // After no iteration, the step has never been added and may be poison.
    let (times, step) = (builder.resize(iterations, builder.func.ty(step), false), builder.freeze(step));
    let moved = builder.binary(Opcode::Mul, Flags::NONE, times, step);
    match builder.func.module.types.is_ptr(builder.func.ty(start)) {
        true => builder.offset(start, moved, Flags::NONE),
        false => builder.binary(Opcode::Add, Flags::NONE, start, moved),
    }
}

/// Lets the code after the loop take its values from whichever loop ran last.
fn join_results(func: &mut Func, loops: &Loops, shape: &Shape, results: &[(Inst, Value)], [finish, exit]: [Block; 2]) {
    let result_of =
        |value: Value| results.iter().find(|(inst, _)| inst.value() == value).map_or(value, |&(_, result)| result);
    copy_incoming(func, exit, shape.latch, finish, result_of);
    for &(inst, result) in results {
        let outside: Vec<Use> =
            func.uses(inst.into()).filter(|&slot| !loops.contains(shape.id, func.use_block(slot))).collect();
        if !outside.is_empty() {
            let merged = merge(func, exit, [(inst.into(), shape.latch), (result, finish)]);
            outside.into_iter().for_each(|slot| func.set_use(slot, merged));
        }
    }
}
