//! Runs two iterations at once of a loop that is already written with 128-bit vectors, one in each half of a 256-bit
//! register. See [`plan`].
//!
//! Each instruction is done for both iterations before the next one is. So the second iteration's accesses pass the
//! first one's later accesses, and checks must keep those apart. The old loop does the last iteration, and gives the
//! results.

mod build;
mod forms;

use std::iter::successors;

use irmill_analysis::alias::{Alias, Location};
use irmill_analysis::evolution::Evolution;
use irmill_analysis::frequency::measured_trips;
use irmill_analysis::loops::Loop;
use irmill_analysis::profile::is_kept_small;
use irmill_ir::{Block, Func, Inst, MemoryEffects, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::assumptions::{Assumptions, Check, Checks, expand_checks, open_checks};
use super::exits::Exits;
use super::extents::{Extents, Reach};
use super::shape::is_mere_hint;
use crate::Costs;
use crate::induction::Expander;
use crate::vectorize::cost::Cost;
use crate::vectorize::target::Target;
pub use build::build;
use forms::{Form, HALF_BITS, vector_bits};

const MAX_INSTS: usize = 160;
const MAX_ACCESSES: usize = 16;
const MAX_CHECKS: usize = 8;
/// With no more accesses than this, each pair gets a check of its distance, which lets a loop work in place.
const FEW_ACCESSES: usize = 5;
/// The fewest back edges of a loop that is doubled.
const MIN_COUNT: u64 = 6;

/// A doubled loop that is ready to be made.
pub struct Doubling {
    block: Block,
    preheader: Block,
    /// All but the phis, the terminator and the hints, each with its wide form unless it is done twice.
    insts: Vec<(Inst, Option<Form>)>,
    /// The phis that are inductions, with their steps, and the others.
    steps: SmallVec<[(Inst, Value); 4]>,
    totals: SmallVec<[Total; 2]>,
    /// No exit is taken before the back edge has been taken this often.
    count: Value,
    is_safe: Value,
    /// Of two iterations.
    pub costs: Costs,
}

/// A vector of integers that terms are only added to, or combined with bit by bit. Each half takes a share of them.
struct Total {
    phi: Inst,
    op: Opcode,
    /// From the phi's user to its next value.
    steps: SmallVec<[Inst; 4]>,
}

impl Total {
    fn of(func: &Func, phi: Inst) -> Option<Self> {
        let block = func.block_of(phi);
        let sole_user = |inst: Inst| {
            let mut users = func.users(inst.into()).filter(|&user| func.block_of(user) == block);
            users.next().filter(|_| users.next().is_none())
        };
        let steps: SmallVec<[Inst; 4]> = successors(sole_user(phi), |&step| sole_user(step))
            .take_while(|&step| step != phi)
            .take(MAX_INSTS)
            .collect();
        let (op, last) = (func.op(*steps.first()?), *steps.last()?);
        let is_alike = |&step: &Inst| func.op(step) == op && Form::of(func, step).is_some();
        let is_total =
            (op == Opcode::Add || op.is_bitwise()) && steps.iter().all(is_alike) && sole_user(last) == Some(phi);
        is_total.then_some(Self { phi, op, steps })
    }
}

struct Access {
    reach: Reach,
    location: Location,
    stride: i64,
}

/// Plans a loop of one block. If that succeeds, what it needs of scalar evolution has been computed in the preheader.
pub fn plan(
    func: &mut Func,
    evolution: &mut Evolution,
    alias: &mut Alias,
    assumptions: &mut Assumptions,
    id: Loop,
    target: Target,
) -> Option<Doubling> {
    let loops = evolution.loops().clone();
    let &[block] = loops.blocks(id) else { return None };
    let gives_vector = |inst: Inst| match func.op(inst) {
        Opcode::Store | Opcode::Phi => vector_bits(func, func.operand(inst, 0)).is_some(),
        _ => false,
    };
    if target.bits < 2 * HALF_BITS || !func.insts(block).take(MAX_INSTS).any(gives_vector) || is_kept_small(func) {
        return None;
    }
    let (preheader, mut insts) = (loops.preheader(func, id)?, survey(func, block)?);
    let (vectors, phis): (SmallVec<[Inst; 4]>, SmallVec<[Inst; 4]>) =
        func.phis(block).partition(|&phi| vector_bits(func, phi.into()).is_some());
    let totals = vectors.into_iter().map(|phi| Total::of(func, phi)).collect::<Option<_>>()?;
    let step = |&phi: &Inst| Some((phi, evolution.affine(func, phi.into(), id)?.step));
    let steps: SmallVec<[_; 4]> = phis.iter().map(step).collect::<Option<_>>()?;
    let Exits { count, tested, .. } = Exits::of(func, evolution, assumptions, id);
    let counts = evolution.counts(func, id);
    let is_short = counts.max.is_some_and(|max| max < MIN_COUNT)
        || measured_trips(func, &loops, id).is_some_and(|trips| trips < MIN_COUNT as f32);
    if is_short || !tested.is_empty() || counts.exits.is_empty() {
        return None;
    }
    let mut accesses = Vec::new();
    for (inst, form) in &mut insts {
        let Some(location) = Location::of(func, *inst) else { continue };
        let address = evolution.seen_from(func, location.pointer, block)?;
        let address = assumptions.affine_form(func, evolution, id, address)?;
        let stride =
            evolution.as_affine(address, id).map_or(Some(0), |motion| evolution.as_const(motion.step)?.to_i64())?;
        let reach = Reach { inst: *inst, address, size: location.size? as i64, slowdown: 1, is_indexed: false };
        form.take_if(|_| stride != reach.size);
        // Scopes may be declared anew in each iteration.
        let location = Location { pointer: evolution.base(address)?, size: None, tags: location.tags.without_scopes() };
        accesses.push(Access { reach, location, stride });
    }
    // A load that is taken never to change would need a check of its own.
    let costs = weigh(func, &insts).filter(|_| accesses.len() <= MAX_ACCESSES && assumptions.copies.is_empty())?;
    let mut checks: Checks = assumptions.all_checks(count).collect();
    keep_order(func, evolution, alias, &accesses, Extents::new(id, count), &mut checks)?;
    let checks = open_checks(evolution, checks).filter(|checks| checks.len() <= MAX_CHECKS)?;

    let (mut expander, end) = (Expander::in_preheader(func, evolution, id)?, func.terminator(preheader));
    let count = expander.expand(func, evolution, count)?;
    let steps = steps
        .into_iter()
        .map(|(phi, step)| Some((phi, expander.expand(func, evolution, step)?)))
        .collect::<Option<_>>()?;
    let is_safe = expand_checks(func, evolution, &mut expander, &checks, end)?;
    Some(Doubling { block, preheader, insts, steps, totals, count, is_safe, costs })
}

/// The instructions and their wide forms, if they only compute, load and store, and no access is wide already.
fn survey(func: &Func, block: Block) -> Option<Vec<(Inst, Option<Form>)>> {
    let mut insts = Vec::new();
    for inst in func.insts(block).filter(|&inst| func.op(inst) != Opcode::Phi && !is_mere_hint(func, inst)) {
        let is_plain = match (func.op(inst), func.access(inst)) {
            (Opcode::CondBr, _) => continue,
            (Opcode::Load | Opcode::Store, Some((pointer, ty))) => {
                func.head(inst).is_simple_access()
                    && func.ty(pointer) == TypeId::PTR
                    && func.module.types.store_size(ty).is_some_and(|bytes| 8 * bytes <= HALF_BITS.into())
            }
            (Opcode::Call, _) => func.effects(inst) == MemoryEffects::NONE && forms::is_intrinsic(func, inst),
            (op, _) => op.is_pure(),
        };
        if !is_plain || insts.len() >= MAX_INSTS {
            return None;
        }
        insts.push((inst, Form::of(func, inst)));
    }
    Some(insts)
}

/// The costs, if the wide operations save well more than joining and parting halves takes. A mere copy gains too
/// little.
fn weigh(func: &Func, insts: &[(Inst, Option<Form>)]) -> Option<Costs> {
    let is_wide = |inst| insts.iter().any(|&(other, form)| other == inst && form.is_some());
    let (mut costs, mut toll, mut computes) = (Costs::default(), 0, false);
    for &(inst, form) in insts {
        let own = Cost::from(!matches!(func.op(inst), Opcode::BitCast | Opcode::Gep | Opcode::Freeze));
        let changes_form = |user| is_wide(user) != form.is_some();
        toll += Cost::from(vector_bits(func, inst.into()).is_some() && func.users(inst.into()).any(changes_form));
        computes |= form.is_some() && own > 0 && func.access(inst).is_none();
        costs.scalar += 2 * own;
        costs.vector += if form.is_some() { own } else { 2 * own };
    }
    (computes && costs.scalar - costs.vector > 2 * toll).then_some(Costs { vector: costs.vector + toll, ..costs })
}

/// Adds the checks that no access meets an earlier one of the next iteration.
fn keep_order(
    func: &Func,
    evolution: &mut Evolution,
    alias: &mut Alias,
    accesses: &[Access],
    mut extents: Extents,
    checks: &mut Checks,
) -> Option<()> {
    let is_store = |access: &Access| func.op(access.reach.inst) == Opcode::Store;
    for (position, later) in accesses.iter().enumerate() {
        for earlier in accesses[..position].iter().filter(|earlier| is_store(earlier) || is_store(later)) {
            if !alias.may_overlap(func, earlier.location, later.location) {
                continue;
            }
            let is_near = accesses.len() <= FEW_ACCESSES || earlier.location.pointer == later.location.pointer;
            if earlier.stride != later.stride || !is_near {
                extents.keep_apart(func, evolution, [earlier.reach, later.reach], checks)?;
                continue;
            }
            let [from, to] = [earlier, later].map(|access| evolution.address(access.reach.address));
            // The last byte of the later access, counted from the first that the earlier one touches next time.
            let apart = evolution.sub(to, from);
            let distance = evolution.add_int(apart, i128::from(later.reach.size - 1) - i128::from(earlier.stride));
            checks.push(Check {
                distance,
                limit: evolution.int(distance, (earlier.reach.size + later.reach.size - 1).into()),
            });
        }
    }
    extents.add_checks(evolution, checks);
    Some(())
}
