//! Finds where packing can start. See [`find`].

use irmill_analysis::alias::Address;
use irmill_ir::{Func, Inst, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use super::discover::MAX_EDGES;
use super::{Lanes, MAX_LANES, MIN_REDUCED};
use crate::vectorize::combiner::Combiner;
use crate::vectorize::graph::Op;
use crate::vectorize::target::{is_float, lane_bits, lane_bytes};

/// The most terms in one reduction. Deeper parts of a larger one are terms themselves.
const MAX_TERMS: usize = 2 * MAX_LANES + 1;

/// How many levels of operations twins have in common, at least.
const MIN_TWIN_DEPTH: u32 = 5;
/// How many levels are compared of the terms of an ordered sum.
const TERM_DEPTH: u32 = 3;

/// By opcode, whether it can be in a seed.
const MAY_START: [bool; 256] = {
    use Opcode::*;
    let (ops, mut table, mut next) =
        ([Store, Phi, InsertElement, Call, Add, Mul, And, Or, Xor, FAdd, FSub, FMul, FDiv], [false; 256], 0);
    while next < ops.len() {
        table[ops[next] as usize] = true;
        next += 1;
    }
    table
};

type Insts = SmallVec<[Inst; 8]>;

pub enum Seed {
    /// Stores of one type in one block, each to the address after the one before.
    Stores(Insts),
    /// The last `insertelement` of a vector that is built from scalars.
    Build(Inst),
    /// The last instruction of a [`Tree`].
    Reduction(Inst),
    /// The last instruction of an [`OrderedSum`].
    OrderedSum(Inst),
    /// Phis of one type in one block.
    Phis(Insts),
    /// An operation on two floats that are computed alike.
    Twins(Inst),
}

impl Seed {
    pub fn insts(&self) -> impl Iterator<Item = Inst> {
        let insts = match self {
            Self::Stores(insts) | Self::Phis(insts) => &insts[..],
            Self::Build(inst) | Self::Reduction(inst) | Self::OrderedSum(inst) | Self::Twins(inst) => {
                std::slice::from_ref(inst)
            }
        };
        insts.iter().copied()
    }
}

/// Terms that are combined by instructions of one block, with no other use for the partial results.
pub struct Tree {
    pub combiner: Combiner,
    /// The root comes first.
    pub steps: Insts,
    pub leaves: Lanes,
}

/// The function's seeds. Those whose lanes have an order of their own come first, since they settle it for the rest.
pub fn find(func: &Func) -> Vec<Seed> {
    let (mut seeds, mut unordered, mut twins) = (Vec::new(), Vec::new(), Vec::new());
    let (mut stores, mut phis) = (SmallVec::<[Inst; 32]>::new(), Insts::new());
    for block in func.blocks() {
        for inst in func.insts(block).filter(|&inst| MAY_START[func.op(inst) as usize]) {
            let head = func.head(inst);
            match head.op {
                Opcode::Store if head.is_simple_access() => stores.push(inst),
                Opcode::Phi if lane_bits(head.ty) >= 8 && head.ty != TypeId::PTR => phis.push(inst),
                Opcode::InsertElement if built_vector(func, inst).is_some() => seeds.push(Seed::Build(inst)),
                Opcode::Store | Opcode::Phi | Opcode::InsertElement => {}
                _ if ends_reduction(func, inst) => unordered.push(Seed::Reduction(inst)),
                _ if is_float(head.ty) => {
                    unordered.extend(OrderedSum::ending_in(func, inst).map(|_| Seed::OrderedSum(inst)));
                    twins.extend(twin_operands(func, inst).map(|_| Seed::Twins(inst)));
                }
                _ => {}
            }
        }
        if stores.len() > 1 {
            add_store_runs(func, &stores, &mut seeds);
        }
        if phis.len() > 1 {
            phis.sort_by_key(|&phi| func.ty(phi));
            // Integers are at home in the general registers, so it takes more of them.
            let is_enough = |group: &&[Inst]| group.len() >= if is_float(func.ty(group[0])) { 2 } else { 4 };
            let groups = phis.chunk_by(|&first, &second| func.ty(first) == func.ty(second)).filter(is_enough);
            unordered.extend(groups.map(|group| Seed::Phis(group.into())));
        }
        stores.clear();
        phis.clear();
    }
    seeds.append(&mut unordered);
    // The last takes in the most.
    seeds.extend(twins.into_iter().rev());
    seeds
}

/// Whether some edge brings results of like operations. Phis cost nothing, so only those can pay for packing them; if
/// they come through other phis, those are a seed too.
pub fn merge_like_work(func: &Func, phis: &[Inst]) -> bool {
    func.incoming(phis[0]).take(MAX_EDGES).any(|(first, from)| {
        let op = func.op_of(first);
        let is_alike = |value| func.op_of(value) == op || op.is_binary() && func.op_of(value).is_binary();
        first.as_inst().is_some_and(|inst| Op::lanewise(func, inst).is_some())
            && phis[1..].iter().all(|&phi| func.incoming_from(phi, from).is_some_and(is_alike))
    })
}

fn add_store_runs(func: &Func, stores: &[Inst], seeds: &mut Vec<Seed>) {
    let ty = |store| func.ty(func.operand(store, 0));
    let mut stores = Insts::from_slice(stores);
    stores.sort_by_key(|&store| ty(store));
    let first_new = seeds.len();
    for group in stores.chunk_by(|&first, &second| ty(first) == ty(second)).filter(|group| group.len() > 1) {
        let Some(size) = lane_bytes(ty(group[0])) else { continue };
        // Each with the number of earlier stores to its address, so that a struct that is written twice gives two runs.
        let describe = |&store: &Inst| Some((0, Address::of(func, func.operand(store, 1))?, store));
        let mut sorted: SmallVec<[(u32, _, _); 8]> = group.iter().filter_map(describe).collect();
        sorted.sort_by(|first, second| first.1.cmp(&second.1));
        for repeats in sorted.chunk_by_mut(|first, second| first.1 == second.1) {
            (0..).zip(repeats).for_each(|(number, store)| store.0 = number);
        }
        sorted.sort_by_key(|store| store.0);
        let runs =
            sorted.chunk_by(|first, second| first.0 == second.0 && second.1.distance_from(&first.1) == Some(size));
        seeds.extend(
            runs.filter(|run| run.len() > 1).map(|run| Seed::Stores(run.iter().map(|store| store.2).collect())),
        );
    }
    seeds[first_new..].sort_by_key(|seed| if let Seed::Stores(run) = seed { func.rank(run[0]) } else { 0 });
}

/// A sum of floats that must keep its order, with no other use for the partial results.
pub struct OrderedSum {
    /// The root comes first.
    pub steps: Insts,
    /// In the order in which they are added.
    pub terms: Lanes,
    /// The terms that are computed like the last one.
    pub alike: Lanes,
}

impl OrderedSum {
    pub fn ending_in(func: &Func, root: Inst) -> Option<Self> {
        let is_step = |inst: Inst| func.op(inst) == Opcode::FAdd && func.block_of(inst) == func.block_of(root);
        if !func.is_placed(root) || !is_step(root) || !is_float(func.ty(root)) {
            return None;
        }
        let partial = |value: Value| value.as_inst().filter(|&inst| is_step(inst) && func.has_one_use(value));
        // The sum so far, and the term.
        let sides = |step: Inst| match func.leading(step) {
            [term, sum] if partial(term).is_none() && partial(sum).is_some() => [sum, term],
            sides => sides,
        };
        if partial(root.into()).and(func.sole_user(root.into())).is_some_and(is_step) {
            return None;
        }
        let [mut rest, last] = sides(root);
        let is_alike = |term| have_one_shape(func, [term, last], TERM_DEPTH);
        last.as_inst().filter(|&last| Op::lanewise(func, last).is_some())?;
        let (mut steps, mut terms): (Insts, Lanes) = (smallvec![root], smallvec![last]);
        while let Some(step) = partial(rest).filter(|_| terms.len() < MAX_TERMS && !is_alike(rest)) {
            let [sum, term] = sides(step);
            steps.push(step);
            terms.push(term);
            rest = sum;
        }
        terms.push(rest);
        terms.reverse();
        let alike: Lanes = terms.iter().copied().filter(|&term| is_alike(term)).collect();
        (alike.len() >= MIN_REDUCED).then_some(Self { steps, terms, alike })
    }
}

fn have_one_shape(func: &Func, values: [Value; 2], levels: u32) -> bool {
    let [Some(first), Some(second)] = values.map(Value::as_inst) else {
        return values.iter().all(|value| value.as_inst().is_none());
    };
    let mut pairs = func.operands(first).iter().zip(func.operands(second));
    func.op(first) == func.op(second)
        && (levels == 1
            || !func.op(first).is_binary()
            || pairs.all(|(&left, &right)| have_one_shape(func, [left, right], levels - 1)))
}

/// The chain of `insertelement`s that ends in `last` and sets every lane once, and what it puts in the lanes.
pub fn built_vector(func: &Func, last: Inst) -> Option<(Insts, Lanes)> {
    let (types, ty) = (&func.module.types, func.ty(last));
    let count = types.member_count(ty).filter(|&count| count.is_power_of_two() && count > 1)? as usize;
    if count > MAX_LANES || lane_bits(types.scalar(ty)) < 8 || !func.is_placed(last) {
        return None;
    }
    let (mut inserts, mut lanes, mut vector): (_, Lanes, Value) =
        (Insts::new(), smallvec![Value::NONE; count], last.into());
    while inserts.len() < count {
        let insert = func.def(vector, Opcode::InsertElement).filter(|&insert| {
            insert == last || func.has_one_use(vector) && func.block_of(insert) == func.block_of(last)
        })?;
        let [before, scalar, index] = func.leading(insert);
        *lanes.get_mut(func.as_int(index)?.to_u64()? as usize).filter(|lane| lane.is_none())? = scalar;
        inserts.push(insert);
        vector = before;
    }
    Some((inserts, lanes))
}

/// The operands of an operation on floats, in the order of the block, if they are computed alike for some levels.
#[inline]
pub fn twin_operands(func: &Func, inst: Inst) -> Option<[Value; 2]> {
    let &[first, second] = func.operands(inst) else { return None };
    let is_root = func.op(inst).is_binary() && is_float(func.ty(inst)) && func.is_placed(inst);
    if !is_root || !are_alike(func, [first, second], MIN_TWIN_DEPTH) {
        return None;
    }
    Some(if func.comes_before(first.as_inst()?, second.as_inst()?) { [first, second] } else { [second, first] })
}

fn are_alike(func: &Func, values: [Value; 2], levels: u32) -> bool {
    let [Some(first), Some(second)] = values.map(Value::as_inst) else { return false };
    let mut pairs = func.operands(first).iter().zip(func.operands(second));
    first != second
        && func.op(first) == func.op(second)
        && func.block_of(first) == func.block_of(second)
        && (func.op(first).is_binary() || matches!(func.op(first), Opcode::Select | Opcode::FNeg))
        && (levels == 1 || pairs.any(|(&left, &right)| are_alike(func, [left, right], levels - 1)))
}

/// `value` as a partial result of the same reduction as its user.
#[inline]
fn inner_step(func: &Func, value: Value, user: Inst, combiner: Combiner) -> Option<Inst> {
    value.as_inst().filter(|&inst| {
        Combiner::of(func, inst) == Some(combiner)
            && func.has_one_use(value)
            && func.block_of(inst) == func.block_of(user)
    })
}

#[inline]
fn ends_reduction(func: &Func, inst: Inst) -> bool {
    let Some(combiner) = Combiner::of(func, inst) else { return false };
    let goes_on =
        |user| Combiner::of(func, user) == Some(combiner) && inner_step(func, inst.into(), user, combiner).is_some();
    func.operands(inst).iter().any(|&operand| inner_step(func, operand, inst, combiner).is_some())
        && !func.sole_user(inst.into()).is_some_and(goes_on)
        && reduction_tree(func, inst).is_some()
}

/// The reduction that ends in `root`, if it has enough terms.
pub fn reduction_tree(func: &Func, root: Inst) -> Option<Tree> {
    let combiner = Combiner::of(func, root).filter(|_| func.is_placed(root))?;
    let mut tree = Tree { combiner, steps: smallvec![root], leaves: Lanes::new() };
    let mut work: Lanes = Op::lanewise(func, root)?.1.iter().rev().copied().collect();
    while let Some(value) = work.pop() {
        let step =
            inner_step(func, value, root, combiner).filter(|&step| step != root && tree.steps.len() + 1 < MAX_TERMS);
        match step.and_then(|step| Some((step, Op::lanewise(func, step)?.1))) {
            Some((step, operands)) => {
                tree.steps.push(step);
                work.extend(operands.iter().rev().copied());
            }
            None => tree.leaves.push(value),
        }
    }
    (tree.leaves.len() >= MIN_REDUCED).then_some(tree)
}

/// Whether a tree shifts loaded bytes into one integer, which the code generator makes a single load of.
pub fn assembles_integer(func: &Func, tree: &Tree) -> bool {
    let through = |value, op| func.def(value, op).map_or(value, |inst| func.operand(inst, 0));
    let is_piece = |&leaf: &Value| func.op_of(through(through(leaf, Opcode::Shl), Opcode::ZExt)) == Opcode::Load;
    tree.leaves.iter().all(is_piece) && tree.leaves.iter().any(|&leaf| func.op_of(leaf) == Opcode::Shl)
}
