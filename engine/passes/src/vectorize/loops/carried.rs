//! What a loop's header phis carry from one iteration to the next. See [`Carried`].

use irmill_analysis::evolution::{Evolution, Recurrence, entry_and_next};
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Block, DomTree, Flags, Func, Inst, Intrinsic, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use super::best::{self, Best};
use super::float_counters::FloatCounter;
use super::packing::{self, Cursor};
use super::shape::{Shape, is_used_after};
use super::sums;
use crate::vectorize::combiner::Combiner;
use crate::vectorize::cost::Cost;
use crate::vectorize::target::{Target, lane_bits};
use crate::vectorize::{Reason, require};

pub const NO_PATTERN: Reason = "a value depends on the iteration before";

/// The most edges that are followed from a phi to a store, or back to the phi.
const MAX_STEPS: u32 = 32;
/// To give each of this many totals a vector, their terms would have to be transposed.
const MANY_TOTALS: usize = 8;
/// So many running sums fill a vector as they are.
const MANY_RUNNING_SUMS: usize = 4;

#[derive(Clone, Copy)]
pub enum Role {
    Induction(Recurrence),
    /// Each lane combines a share of the terms.
    Reduction(Combiner),
    /// A sum of floats without leave to reorder it. The terms are computed in vectors, and added one by one.
    OrderedSum {
        is_conditional: bool,
        /// What an iteration's additions take, in vectors too.
        wait: Cost,
        /// What a scalar iteration takes at least.
        scalar_wait: Cost,
    },
    /// It counts the iterations in which something holds, and is wider than the data. The lanes' masks are counted.
    Count,
    /// It sums terms that fit a byte. One instruction adds up eight of them.
    ByteSum,
    /// It sums products of 16-bit numbers. One instruction multiplies, and adds neighbours.
    Products,
    /// It says where the next element goes, or comes from, of those that a condition lets through.
    Cursor(Cursor),
    /// It keeps its start until some iteration sets it to this invariant value.
    Flag(Value),
    /// It keeps what the latest iteration that set it gave it, which may always be this one value.
    Latest(Option<Value>),
    /// The least or greatest so far.
    Best(Best),
    /// It is set to a value whenever this phi, a `Best`, is.
    Follower(Inst, Value),
    /// It is what the iteration before computed without it.
    Previous,
    /// A sum whose partial results are used.
    RunningSum,
    /// The least or greatest of these values so far, which is used on the way.
    RunningExtreme((Combiner, Value)),
    /// The latest of these values that was chosen, which is used on the way.
    RunningLatest(Value),
    FloatCounter(FloatCounter),
    /// It is multiplied by this, and a term is added. Only the end result is used.
    Polynomial(u64),
    /// These bits of it are flipped, so it has its start again after any even number of iterations.
    Toggle(u64),
    /// It is multiplied by this, and an invariant is added.
    Geometric(u64),
}

impl Role {
    /// Whether each lane is made from the lanes before it.
    pub fn looks_back(self) -> bool {
        matches!(self, Self::Previous | Self::RunningSum | Self::RunningExtreme(_) | Self::RunningLatest(_))
    }
}

/// A phi, and the instructions that are computed from it in one iteration.
type Chain = SmallVec<[Value; 8]>;

#[derive(Default)]
pub struct Carried {
    pub phis: SmallVec<[(Inst, Role); 4]>,
    chains: SmallVec<[(Inst, Chain); 2]>,
    /// The instructions whose lanes hold other values than the scalar loop's iterations do.
    pub partial: SmallVec<[Inst; 8]>,
    /// Stores of a reduction to a fixed address, each with the phi. Only the last one of each is done.
    pub final_stores: SmallVec<[(Inst, Inst); 1]>,
    /// Whether a value is used after the loop that only the scalar loop can give.
    pub needs_remainder: bool,
}

/// Refuses a loop in which a phi comes round through a load, a division or a shift to the right, as in a walk along a
/// list. No [`Role`] has such a step, and most loops that fail here are spared their evolution.
pub fn check_cycles(func: &Func, loops: &Loops, id: Loop) -> Result<(), Reason> {
    let header = loops.header(id);
    for phi in func.phis(header) {
        let Some((_, next)) = entry_and_next(func, loops, phi, id) else { continue };
        // Each value, and whether the way back to it has had such a step.
        let mut work: SmallVec<[(Value, bool); 16]> = smallvec![(next, false)];
        for _ in 0..MAX_STEPS {
            let Some((value, is_opaque)) = work.pop() else { break };
            require(!is_opaque || value != phi.into(), NO_PATTERN)?;
            let Some(inst) = value.as_inst().filter(|_| !loops.is_invariant(func, id, value)) else { continue };
            let op = func.op(inst);
            if op != Opcode::Phi || func.block_of(inst) != header {
                let hides =
                    op.is_int_division() || matches!(op, Opcode::Load | Opcode::LShr | Opcode::AShr | Opcode::FDiv);
                let inputs = func.operands(inst).iter().filter(|input| input.as_inst().is_some());
                work.extend(inputs.map(|&input| (input, is_opaque || hides)));
            }
        }
    }
    Ok(())
}

impl Carried {
    pub fn of(func: &Func, evolution: &mut Evolution, shape: &Shape, target: Target) -> Result<Self, Reason> {
        let (loops, mut carried) = (evolution.loops().clone(), Self::default());
        let bests: SmallVec<[_; 2]> =
            func.phis(shape.header).filter_map(|phi| best::recognize(func, &loops, shape, phi)).flatten().collect();
        for phi in func.phis(shape.header) {
            let role =
                match (bests.iter().find(|(other, _)| *other == phi), evolution.affine(func, phi.into(), shape.id)) {
                    (Some(&(_, role)), _) => {
                        let mut own: SmallVec<[Inst; 4]> = func
                            .users(phi.into())
                            .filter(|&user| loops.contains(shape.id, func.block_of(user)))
                            .collect();
                        if let Role::Best(best) = role {
                            carried.partial.extend(func.def(best.compare.into(), Opcode::ICmp));
                            own.extend(best.test.0.as_inst());
                        }
                        // Lanes see other values on the way than the scalar loop does, and agree only on the result.
                        let next = shape.entry_and_next(func, phi)[1];
                        carried.needs_remainder |= own
                            .into_iter()
                            .chain([phi])
                            .any(|inst| inst.value() != next && is_used_after(func, &loops, shape.id, inst));
                        role
                    }
                    (_, Some(recurrence)) => Role::Induction(recurrence),
                    _ if let Some(bits) = flipped_bits(func, shape, phi) => Role::Toggle(bits),
                    _ => carried.classify(func, evolution, shape, target, phi)?,
                };
            let is_sum = matches!(role, Role::Reduction(Combiner::Binary(Opcode::Add)));
            let chain = carried.chains.last().filter(|_| is_sum && target.has_avx2 && !shape.is_nest);
            carried
                .phis
                .push((phi, chain.and_then(|(_, chain)| sums::narrow_role(func, shape, chain)).unwrap_or(role)));
        }
        Ok(carried)
    }

    pub fn role(&self, phi: Inst) -> Option<Role> {
        self.phis.iter().find(|(other, _)| *other == phi).map(|&(_, role)| role)
    }

    /// The phi that says where an access goes, if it is a cursor.
    pub fn cursor_of(&self, access: Inst) -> Option<(Inst, Cursor)> {
        self.phis.iter().find_map(|&(phi, role)| match role {
            Role::Cursor(cursor) if cursor.accesses().any(|own| own == access) => Some((phi, cursor)),
            _ => None,
        })
    }

    pub fn role_of(&self, value: Value) -> Option<Role> {
        self.role(value.as_inst()?)
    }

    /// Whether doing an iteration twice leaves the phis' results as they are.
    pub fn may_repeat(&self) -> bool {
        self.phis.iter().all(|&(_, role)| match role {
            Role::Reduction(combiner) => combiner.identity(TypeId::I64).is_none(),
            _ => matches!(role, Role::Induction(_) | Role::Flag(_)),
        })
    }

    /// The longest wait of an ordered sum, or zero.
    pub fn wait(&self) -> Cost {
        self.phis
            .iter()
            .map(|&(_, role)| if let Role::OrderedSum { wait, .. } = role { wait } else { 0 })
            .max()
            .unwrap_or(0)
    }

    /// How many totals are better kept as the lanes of one vector than each in a vector of its own.
    pub fn totals_side_by_side(&self) -> usize {
        let count = |test: fn(Role) -> bool| self.phis.iter().filter(|&&(_, role)| test(role)).count();
        let shared = Some(count(|role| matches!(role, Role::Reduction(_)))).filter(|&totals| totals >= MANY_TOTALS);
        shared.unwrap_or_else(|| count(|role| matches!(role, Role::OrderedSum { .. })))
    }

    /// How many running sums could be the lanes of one vector, as those of a checksum are, or else one.
    pub fn running_sums_side_by_side(&self) -> Cost {
        let count = self.phis.iter().filter(|(_, role)| matches!(role, Role::RunningSum)).count();
        if count >= MANY_RUNNING_SUMS { count as Cost } else { 1 }
    }

    pub fn has(&self, test: impl Fn(Role) -> bool) -> bool {
        self.phis.iter().any(|&(_, role)| test(role))
    }

    pub fn is_computed_from(&self, phi: Inst, value: Value) -> bool {
        self.chains.iter().any(|(other, chain)| *other == phi && chain.contains(&value))
    }

    fn classify(
        &mut self,
        func: &Func,
        evolution: &Evolution,
        shape: &Shape,
        target: Target,
        phi: Inst,
    ) -> Result<Role, Reason> {
        let ([_, next], loops) = (shape.entry_and_next(func, phi), &**evolution.loops());
        let mut chain: Chain = smallvec![phi.into()];
        let is_header_phi = |inst| func.op(inst) == Opcode::Phi && func.block_of(inst) == shape.header;
        let is_final_store = |inst| {
            func.op(inst) == Opcode::Store
                && loops.is_invariant(func, shape.id, func.operand(inst, 1))
                && !(shape.is_nest || shape.has_test())
                && loops.contains(shape.id, func.block_of(inst))
                && follows_store(func, evolution.dom(), [phi, inst], (next, shape.latch), &mut { MAX_STEPS })
        };
        for &inst in shape.insts.iter().filter(|&&inst| !is_header_phi(inst) && !is_final_store(inst)) {
            // What is loaded at a cursor is data like any other. If it comes round, making its nodes finds the cycle.
            let is_link = |operand: &Value| chain.contains(operand) && func.op_of(*operand) != Opcode::Load;
            if func.operands(inst).iter().any(is_link) {
                chain.push(inst.into());
            }
        }
        if !chain.contains(&next) {
            return if shape.is_nest { Err(NO_PATTERN) } else { Ok(Role::Previous) };
        }
        let members = chain.iter().filter_map(|value| value.as_inst());
        let is_private = |user: Inst| {
            let is_inside = loops.contains(shape.id, func.block_of(user));
            !is_inside
                || chain.contains(&user.into())
                || user == phi
                || func.intrinsic(user).is_hint()
                || is_final_store(user)
        };
        let is_unseen =
            members.clone().all(|inst| func.op(inst) == Opcode::Load || func.users(inst.into()).all(is_private));
        let reduced = shared_out(func, shape, &chain)
            .and_then(|role| require(is_unseen, "a running total is used before it is complete").map(|()| role));
        let role = reduced.or_else(|reason| {
            let has_shuffles = target.has_avx2 && target.bits == 256;
            let cursor = || packing::recognize(func, loops, shape, &chain).filter(|_| is_unseen && has_shuffles);
            (cursor().map(Role::Cursor))
                .or_else(|| running_extreme(func, shape, &chain, next))
                .or_else(|| running_latest(func, shape, &chain, next).filter(|_| has_shuffles))
                .or_else(|| FloatCounter::of(func, shape, phi).map(Role::FloatCounter))
                .or_else(|| sums::ordered_role(func, shape, &chain).filter(|_| is_unseen))
                .or_else(|| linear(func, shape, &chain, next, is_unseen))
                .ok_or(reason)
        })?;
        if !role.looks_back() && !matches!(role, Role::Geometric(_) | Role::FloatCounter(_)) {
            self.partial.extend(members.clone());
            self.final_stores
                .extend(shape.insts.iter().filter(|&&inst| is_final_store(inst)).map(|&store| (store, phi)));
            self.needs_remainder |=
                members.clone().any(|inst| inst.value() != next && is_used_after(func, loops, shape.id, inst));
        }
        self.chains.push((phi, chain));
        Ok(role)
    }
}

fn flipped_bits(func: &Func, shape: &Shape, phi: Inst) -> Option<u64> {
    let [source, bits] = func.leading(func.def(shape.entry_and_next(func, phi)[1], Opcode::Xor)?);
    func.as_int(bits).filter(|_| source == phi.value())?.to_u64()
}

/// Whether a value, at the end of a block, is what a store has written in this iteration, and is the phi if it has not
/// run.
fn follows_store(
    func: &Func,
    dom: &DomTree,
    pair @ [phi, store]: [Inst; 2],
    (value, at): (Value, Block),
    steps: &mut u32,
) -> bool {
    let (header, home) = (func.block_of(phi), func.block_of(store));
    *steps = steps.saturating_sub(1);
    if *steps == 0 || dom.dominates(home, at) {
        return *steps > 0 && value == func.operand(store, 0);
    }
    if value == phi.into() {
        return at == header || func.predecessors(at).all(|from| follows_store(func, dom, pair, (value, from), steps));
    }
    func.def(value, Opcode::Phi).is_some_and(|merge| {
        dom.position(home) < dom.position(func.block_of(merge))
            && func.incoming(merge).all(|edge| follows_store(func, dom, pair, edge, steps))
    })
}

/// The role of a phi for which each lane can do a share of the iterations, with the loop's own instructions.
fn shared_out(func: &Func, shape: &Shape, chain: &[Value]) -> Result<Role, Reason> {
    let mut role = None;
    for inst in chain[1..].iter().filter_map(|value| value.as_inst()) {
        role = match (role, step(func, shape, chain, inst)?) {
            (role, None) | (None, role) => role,
            (Some(Role::Reduction(ours)), Some(Role::Reduction(theirs))) if ours == theirs => role,
            (Some(Role::Latest(ours)), Some(Role::Latest(theirs))) => {
                Some(Role::Latest(ours.filter(|_| ours == theirs)))
            }
            _ => return Err(NO_PATTERN),
        };
    }
    match role.ok_or(NO_PATTERN)? {
        Role::Latest(Some(only)) if func.as_int(only).is_some() => Ok(Role::Flag(only)),
        role => Ok(role),
    }
}

fn running_extreme(func: &Func, shape: &Shape, chain: &[Value], next: Value) -> Option<Role> {
    let call = next
        .as_inst()
        .filter(|&call| func.intrinsic(call).is_min_max() && !shape.is_nest && lane_bits(func.ty(call)) >= 8)?;
    let [_, left, right] = func.leading(call);
    let term =
        [[left, right], [right, left]].into_iter().find(|&[own, term]| own == chain[0] && !chain.contains(&term))?[1];
    Some(Role::RunningExtreme((Combiner::Extreme(func.intrinsic(call)), term)))
}

fn running_latest(func: &Func, shape: &Shape, chain: &[Value], next: Value) -> Option<Role> {
    let choice = func.def(next, Opcode::Select).or(func.def(next, Opcode::Phi))?;
    let mut others = arms(func, chain, choice)?.filter(|&arm| arm != chain[0]);
    let new = others.next().filter(|new| !chain.contains(new) && others.all(|other| other == *new))?;
    (lane_bits(func.ty(new)) == 32 && !shape.is_nest).then_some(Role::RunningLatest(new))
}

/// The role of an integer phi whose next value is a multiple of it plus something else.
fn linear(func: &Func, shape: &Shape, chain: &[Value], next: Value, is_unseen: bool) -> Option<Role> {
    let ty = Some(func.ty(next)).filter(|&ty| func.module.types.is_int(ty) && lane_bits(ty) >= 8 && !shape.is_nest)?;
    // For each value of the chain, its multiple of the phi, and whether the rest of it is the same in all iterations.
    let mut forms: SmallVec<[Option<(u64, bool)>; 8]> = smallvec![Some((1, true))];
    let form_in = |forms: &[Option<(u64, bool)>], value| match chain.iter().position(|&other| other == value) {
        Some(index) => forms[index],
        None => Some((0, !shape.varies(value))),
    };
    for inst in chain[1..].iter().filter_map(|value| value.as_inst()) {
        let (operands, form) = (func.operands(inst), |value| form_in(&forms, value));
        let both = |join: fn(u64, u64) -> u64| {
            let (left, right) = form(operands[0]).zip(form(operands[1]))?;
            Some((join(left.0, right.0), left.1 && right.1))
        };
        let scaled = |by: Option<u64>| {
            form(operands[0]).zip(by).map(|((factor, is_fixed), by)| (factor.wrapping_mul(by), is_fixed))
        };
        let constant = || func.as_int(operands[1]);
        let found = match func.op(inst) {
            Opcode::Add => both(u64::wrapping_add),
            Opcode::Or if func.flags(inst).contains(Flags::DISJOINT) => both(u64::wrapping_add),
            Opcode::Sub => both(u64::wrapping_sub),
            Opcode::Mul => scaled(constant().and_then(|by| by.to_u64())),
            Opcode::Shl => scaled(constant().and_then(|by| Some(1 << by.shift_amount()?))),
            Opcode::Select | Opcode::Phi => arms(func, chain, inst).and_then(|mut arms| {
                let (factor, _) = form(arms.next()?)?;
                arms.all(|arm| form(arm).is_some_and(|other| other.0 == factor)).then_some((factor, false))
            }),
            _ => None,
        };
        forms.push(found);
    }
    let (factor, is_fixed) = form_in(&forms, next)?;
    match factor & u64::MAX >> (64 - lane_bits(ty)) {
        1 => Some(Role::RunningSum),
        // What doubles, or takes in a byte at a time, is soon full. So such loops are short.
        factor if factor.trailing_zeros() > if is_fixed { 0 } else { 3 } => None,
        factor if is_fixed => Some(Role::Geometric(factor)),
        factor => (is_unseen && forms.iter().all(Option::is_some)).then_some(Role::Polynomial(factor)),
    }
}

/// What a select or phi chooses among, unless the chain has a say in the choice.
pub fn arms(func: &Func, chain: &[Value], inst: Inst) -> Option<impl Iterator<Item = Value>> {
    let (is_select, operands) = (func.op(inst) == Opcode::Select, func.operands(inst));
    let arms = operands[usize::from(is_select)..].iter().copied().filter(|arm| arm.as_block().is_none());
    (!is_select || !chain.contains(&operands[0])).then_some(arms)
}

/// What one instruction of a phi's cycle makes of it. `None` if it only chooses among values of the cycle.
fn step(func: &Func, shape: &Shape, chain: &[Value], inst: Inst) -> Result<Option<Role>, Reason> {
    let (head, operands) = (func.head(inst), func.operands(inst));
    let is_partial = |value: &Value| chain.contains(value);
    let is_only =
        |index: usize| is_partial(&operands[index]) && operands.iter().filter(|value| is_partial(value)).count() == 1;
    let may_reorder = || require(head.flags.contains(Flags::REASSOC), "a floating-point reduction lacks reassoc");
    let combiner = match head.op {
        Opcode::Phi | Opcode::Select => {
            let mut others = arms(func, chain, inst).ok_or(NO_PATTERN)?.filter(|arm| !is_partial(arm));
            let Some(other) = others.next() else { return Ok(None) };
            require(!shape.is_nest, NO_PATTERN)?;
            return Ok(Some(Role::Latest(others.all(|arm| arm == other).then_some(other))));
        }
        Opcode::Sub if is_only(0) => Combiner::Binary(Opcode::Add),
        Opcode::FSub if is_only(0) => may_reorder().map(|()| Combiner::Binary(Opcode::FAdd))?,
        Opcode::Call if func.intrinsic(inst) == Intrinsic::FMulAdd && is_only(3) => {
            may_reorder().map(|()| Combiner::Binary(Opcode::FAdd))?
        }
        _ if !(0..operands.len()).any(is_only) => return Err(NO_PATTERN),
        Opcode::FAdd | Opcode::FMul => may_reorder().map(|()| Combiner::Binary(head.op))?,
        _ => Combiner::of(func, inst).ok_or(NO_PATTERN)?,
    };
    Ok(Some(Role::Reduction(combiner)))
}
