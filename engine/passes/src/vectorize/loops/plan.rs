//! Chooses how many iterations run at once, and whether that pays. See [`plan`].

use irmill_analysis::alias::Alias;
use irmill_analysis::evolution::{Evolution, Recurrence};
use irmill_analysis::frequency::measured_trips;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::profile::is_kept_small;
use irmill_ir::{Func, Inst, Opcode, Value};

use super::accesses::{Access, Accesses};
use super::assumptions::{Assumptions, Check, Checks, MAX_COUNT, expand_checks};
use super::best::Best;
use super::carried::{Carried, NO_PATTERN, Role, check_cycles};
use super::dependences::{self, DEPENDENT, TOO_MANY, UNKNOWN};
use super::hints::Hints;
use super::hoisting::{check_searches, hoist_loads};
use super::packing::PACKED_LANES;
use super::reorder::reorder;
use super::shape::{Shape, Survey, TANGLED};
use super::widen::{Widened, widen};
use crate::Costs;
use crate::induction::Expander;
use crate::loops::glance::indexed_length;
use crate::vectorize::cost::{self, Cost, Prices};
use crate::vectorize::graph::{Node, Op, Place};
use crate::vectorize::split::part_lanes;
use crate::vectorize::target::{Target, lane_bits};
use crate::vectorize::{NO_GAIN, Reason, narrow, require};

/// How often a loop is taken to run when nothing is known, and at most.
const ASSUMED_TRIPS: u64 = 128;
/// How much of an array of up to `FEW_ELEMENTS` a loop is taken to go through, if its count is not known. A longer one
/// is mostly a table or a set of bits, and full.
const LIKELY_FILLED: f32 = 0.75;
const FEW_ELEMENTS: u64 = 8;
/// Counting, comparing and branching, which unrolling saves as well as vectors do.
const LOOP_CONTROL: Cost = 3;
/// Structs of more bytes than this are moved about as fast one by one.
const SMALL_STRUCT: i64 = 16;
/// The share of the scalar cost, in percent, that a vector loop must stay below. The margin pays for its size.
const MAX_COST_PERCENT: Cost = 85;
const CHECK_COST: Cost = 4;
/// Fetching a cache line for just one access.
const LINE_COST: Cost = 4;
/// Combining the lanes afterwards is one chain, which takes this many times its cost unless other work hides it.
const FINISH_LATENCY: Cost = 4;
/// What could have been done while one iteration waits for the product and sum of the one before.
const MULTIPLY_AND_ADD: Cost = 12;
/// A vector loop is unrolled while its body costs no more than this.
const SMALL_BODY: Cost = 48;
/// What a body costs beyond that is charged this many more times, for the room that it takes.
const SIZE_WEIGHT: Cost = 10;
const MAX_UNROLLED_LANES: u32 = 128;
/// The most registers that its phis may then take.
const MAX_KEPT: u32 = 8;
/// A step of more lanes leaves much of a short row to the remainder, so only a loop with few accesses takes one.
const LONG_STEP: u32 = 32;
const FEW_ACCESSES: usize = 4;
const MAX_PARTS: u32 = 8;
/// The parts are computed side by side, so with more of them only a tiny body fits the registers.
const FEW_PARTS: u32 = 4;
const TINY_BODY: Cost = 8;
/// How many values the start of a search is traced back through.
const MAX_TRACED: usize = 24;
/// The lanes of the vector loop that takes over a long remainder, at most.
const REMAINDER_LANES: u32 = 8;

const NARROW: Reason = "the lanes fill less than 64 bits";

/// A loop, and what it may and should become.
#[derive(Clone, Copy)]
pub struct Request {
    pub id: Loop,
    pub target: Target,
    pub hints: Hints,
}

/// The vector loops that are to stand in front of a scalar one.
pub struct Plan {
    pub shape: Shape,
    /// The main loop, and perhaps one with fewer lanes for what that leaves.
    pub stages: Vec<Stage>,
    /// The width of the registers that the main loop fills.
    pub bits: u32,
    /// Whether a sum still takes its terms one by one.
    pub keeps_order: bool,
    /// With fewer iterations, the scalar loop is faster.
    pub break_even: u32,
    /// See [`Shape::count`].
    pub count: Value,
    /// The preheader's last instruction that is not there for the checks or the vector loops alone.
    pub last_needed: Option<Inst>,
}

/// A vector loop that is ready to be made.
pub struct Stage {
    pub widened: Widened,
    pub lanes: u32,
    /// How many parts its vectors are to be cut into.
    pub parts: u32,
    /// How many iterations the scalar loop must be left with. Of two, the first is sure to run to its end.
    pub spared: u32,
    /// Whether the overlap checks pass.
    pub is_safe: Value,
    pub check_count: usize,
    /// Whether iterations may be done twice, so that the last vector can end where the scalar loop does.
    pub may_repeat: Value,
}

/// The vector loop for one number of lanes.
struct Variant {
    widened: Widened,
    prices: Prices,
    lanes: u32,
    parts: u32,
    is_grouped: bool,
    checks: Checks,
    /// What must hold too for its last iteration to overlap the one before, if it is made for that.
    overlap: Option<Checks>,
    /// When each access is done.
    order: Vec<Option<usize>>,
    spared: u32,
    /// The room that its body takes.
    size: Cost,
    /// The fewest iterations that make up for entering and leaving it.
    break_even: u32,
    /// The cost of the whole loop, checks and remainder included.
    cost: Cost,
    /// The part of that which fewer lanes might save.
    waste: Cost,
}

struct Planner<'p, 'a> {
    func: &'p Func<'a>,
    evolution: &'p mut Evolution,
    target: Target,
    shape: &'p Shape,
    carried: Carried,
    accesses: Accesses,
    hints: Hints,
    /// What has to be checked for any number of lanes.
    assumed: Checks,
    /// The cost of one scalar iteration.
    scalar_cost: Cost,
    /// The number of iterations, if it is a constant.
    exact_trips: Option<u64>,
    /// Their mean in the profiled runs, or else a guess from the arrays that it indexes.
    likely_trips: Option<f32>,
}

/// Plans a loop. If that succeeds, what the plan needs of scalar evolution has been computed in the preheader.
/// `costs` is set as soon as some vector loop has a price.
pub fn plan(
    func: &mut Func,
    evolution: &mut Evolution,
    alias: &mut Alias,
    assumptions: &mut Assumptions,
    Request { id, target, hints }: Request,
    costs: &mut Option<Costs>,
) -> Result<Plan, Reason> {
    let loops = evolution.loops().clone();
    let survey = Survey::of(func, &loops, id)?;
    check_cycles(func, &loops, id)?;
    check_searches(func, &loops, id)?;
    assumptions.assume_unit_strides(func, evolution, id);
    let mut shape = Shape::of(func, evolution, assumptions, survey)?;
    let carried = Carried::of(func, evolution, &shape, target)?;
    shape.exit.take_if(|_| carried.needs_remainder);
    let mut accesses = Accesses::of(func, evolution, alias, assumptions, &shape, &carried)?;
    hoist_loads(func, evolution, assumptions, &mut shape, &carried, &mut accesses)?;
    let walks = accesses.all.iter().any(|access| access.stride.is_some_and(|stride| stride != 0));
    require(walks || shape.tested_exits.is_empty(), "the trip count is unknown")?;
    let is_brief = !shape.tested_exits.is_empty() && !hints.is_forced && resumes_search(func, &loops, &shape, &carried);
    require(!is_brief, "the loop runs too few times")?;
    let mut assumed: Checks = assumptions.all_checks(shape.count).collect();
    let is_counted = |access: &Access| access.period.is_some() || access.is_packed;
    if carried.has(|role| matches!(role, Role::Latest(_) | Role::Best(_))) || accesses.all.iter().any(is_counted) {
        // Lanes note in 32 bits when they were set, and narrow indices must not wrap.
        assumed.push(Check::at_most(evolution, shape.count, MAX_COUNT));
    }
    let exact_trips = evolution.as_const(shape.count).and_then(|count| count.to_u64()?.checked_add(1));
    let exact_trips = exact_trips.filter(|_| shape.tested_exits.is_empty());
    // What `slp-vectorizer` would make of the scalar loop is the thing to beat.
    let packed = Cost::from(accesses.packable_lanes(func, target, carried.totals_side_by_side()));
    let packed = packed.max(carried.running_sums_side_by_side());
    let scalar_cost = (2 * scalar_cost(func, &loops, &shape, &carried) + packed) / (packed + 1);
    require(packed == 1 || hints.is_forced || !only_moves_structs(func, &shape, &carried, &accesses), NO_GAIN)?;
    // Moving a lane into or out of a vector costs as much as an operation on it saves.
    accesses.form_groups(func, &shape);
    let scattered = accesses.scattered(&shape) as Cost;
    require(scattered == 0 || hints.is_forced || scalar_cost - LOOP_CONTROL > 2 * scattered, NO_GAIN)?;
    let filled = |length| length as f32 * if length <= FEW_ELEMENTS { LIKELY_FILLED } else { 1.0 };
    let guessed =
        || indexed_length(func, &loops, id).map(filled).or_else(|| shifted_trips(func, evolution, &shape, &carried));
    let likely_trips = measured_trips(func, &loops, id).or_else(guessed).filter(|_| !hints.is_forced);
    let keeps_order = carried.wait() > 0;
    let planner = Planner {
        likely_trips,
        func,
        evolution,
        target,
        shape: &shape,
        carried,
        accesses,
        hints,
        assumed,
        scalar_cost,
        exact_trips,
    };
    let variants = planner.choose(costs)?;
    prepare(func, evolution, target, shape, variants, keeps_order).ok_or(TANGLED)
}

/// Whether a loop does nothing but copy and clear large structs, as a growing container does.
fn only_moves_structs(func: &Func, shape: &Shape, carried: &Carried, accesses: &Accesses) -> bool {
    let moves = |store: &Access| {
        let value = func.operand(store.inst, 0);
        store.stride.is_some_and(|stride| stride.abs() > SMALL_STRUCT)
            && (!shape.varies(value) || func.op_of(value) == Opcode::Load)
    };
    !carried.has(|role| !matches!(role, Role::Induction(_)))
        && accesses.all.iter().filter(|access| access.is_store).all(moves)
}

/// How many iterations a counter takes to go over the bits of a word that is shifted by it.
fn shifted_trips(func: &Func, evolution: &Evolution, shape: &Shape, carried: &Carried) -> Option<f32> {
    carried.phis.iter().find_map(|&(phi, role)| {
        let Role::Induction(Recurrence { step, .. }) = role else { return None };
        let step = evolution.as_const(step)?.signed().unsigned_abs();
        let amounts = [phi.into(), shape.entry_and_next(func, phi)[1]];
        let shifts = |inst: &&Inst| func.op(**inst).is_shift() && amounts.contains(&func.operand(**inst, 1));
        shape.insts.iter().find(shifts).map(|&shift| lane_bits(func.ty(shift)) as f32 / step as f32)
    })
}

/// Whether a search starts where it ended the last time that an outer loop came to it. Each time it then goes a few
/// steps.
fn resumes_search(func: &Func, loops: &Loops, shape: &Shape, carried: &Carried) -> bool {
    let Some(outer) = loops.parent(shape.id) else { return false };
    let inductions = carried.phis.iter().filter(|(_, role)| matches!(role, Role::Induction(_)));
    let mut work: Vec<Value> = inductions.map(|&(phi, _)| shape.entry_and_next(func, phi)[0]).collect();
    for next in 0..MAX_TRACED {
        let Some(&value) = work.get(next) else { break };
        let Some(inst) = value.as_inst().filter(|&inst| loops.contains(outer, func.block_of(inst))) else { continue };
        if loops.contains(shape.id, func.block_of(inst)) {
            return true;
        }
        if func.op(inst).is_cast() || matches!(func.op(inst), Opcode::Phi | Opcode::Select | Opcode::Add | Opcode::Gep)
        {
            work.extend(func.operands(inst).iter().take(MAX_TRACED).filter(|operand| operand.as_inst().is_some()));
        }
    }
    false
}

/// A block under a condition is taken to run every other time.
fn scalar_cost(func: &Func, loops: &Loops, shape: &Shape, carried: &Carried) -> Cost {
    let doubled = loops.blocks(shape.id).iter().map(|&block| {
        let cost: Cost = func.insts(block).map(|inst| cost::of_inst(func, inst)).sum();
        cost * frequency(loops, shape, Place::Body(block)) * if shape.is_masked(block) { 1 } else { 2 }
    });
    let waits = carried.phis.iter().map(|&(_, role)| match role {
        Role::Polynomial(_) | Role::Geometric(_) => MULTIPLY_AND_ADD,
        Role::OrderedSum { scalar_wait, .. } => scalar_wait,
        _ => 0,
    });
    waits.fold((doubled.sum::<Cost>() + 1) / 2, Cost::max)
}

/// How often a place is reached in one iteration.
fn frequency(loops: &Loops, shape: &Shape, place: Place) -> Cost {
    let Place::Body(block) = place else { return 1 };
    cost::frequency(loops.innermost(block).map_or(0, |inner| loops.depth(inner) - loops.depth(shape.id)))
}

impl Planner<'_, '_> {
    fn trips(&self) -> u64 {
        let most =
            self.exact_trips.unwrap_or_else(|| self.shape.max_count.unwrap_or(u64::MAX).min(ASSUMED_TRIPS - 1) + 1);
        // A search is taken to end halfway.
        let usual = if self.shape.tested_exits.is_empty() { most } else { most.min(ASSUMED_TRIPS) / 2 };
        self.likely_trips
            .filter(|_| self.exact_trips.is_none())
            .map_or(usual, |likely| usual.min(likely.round() as u64))
    }

    fn choose(mut self, costs: &mut Option<Costs>) -> Result<Vec<Variant>, Reason> {
        require(self.trips() > 1, "the loop runs too few times")?;
        let is_packing = self.carried.has(|role| matches!(role, Role::Cursor(_) | Role::RunningLatest(_)));
        let candidates = match self.hints.lanes.or(is_packing.then_some(PACKED_LANES)) {
            Some(lanes) => lanes.ilog2()..=lanes.ilog2(),
            None => 1..=self.natural_lanes().min(self.trips().min(64) as u32).ilog2(),
        };
        let (mut best, mut reason): (Option<Variant>, _) = (None, NO_GAIN);
        for lanes in candidates.rev().map(|log| 1 << log) {
            match self.best_variant(lanes) {
                Ok(variant) if best.as_ref().is_none_or(|best| variant.cost * 100 < best.cost * MAX_COST_PERCENT) => {
                    let is_tight = (variant.cost - variant.waste) * 100 >= variant.cost * MAX_COST_PERCENT;
                    best = Some(variant);
                    if is_tight {
                        break;
                    }
                }
                // Fewer lanes will do no better.
                Ok(_) => break,
                // Nor will they mend these.
                Err(found @ (UNKNOWN | NO_PATTERN | NARROW | TOO_MANY)) if best.is_none() && !self.shape.is_nest => {
                    return Err(found);
                }
                Err(found) => reason = found,
            }
        }
        let best = best.ok_or(reason)?;
        *costs = Some(Costs { scalar: self.whole_scalar_cost(), vector: best.cost });
        let reason = if self.trips() < 8 { "the loop runs too few times" } else { reason };
        require(self.hints.is_forced || self.pays(&best), reason)?;
        let grows = !best.checks.is_empty() || best.spared > 0 || !self.divides(best.lanes);
        let is_for_size = is_kept_small(self.func);
        require(!(is_for_size && grows) || self.hints.is_forced, "the function is optimized for size")?;
        let copies = self.hints.interleave.unwrap_or_else(|| if is_for_size { 1 } else { self.copies(&best) });
        // A large body is not made twice for the sake of a short remainder.
        let (lanes, most_left) =
            (best.lanes, if best.size > SMALL_BODY { 2 * REMAINDER_LANES } else { REMAINDER_LANES });
        let is_grouped = best.is_grouped;
        let main = if copies > 1 { self.variant(lanes * copies, is_grouped, false).unwrap_or(best) } else { best };
        let fewer = (lanes / 2).clamp(REMAINDER_LANES / 2, REMAINDER_LANES).min(lanes);
        let left = self.exact_trips.map_or(main.lanes - 1, |trips| (trips % u64::from(main.lanes)) as u32);
        let wants_more = main.lanes > most_left && left >= fewer && !is_for_size && !self.shape.is_nest;
        let may_overlap = self.exact_trips.is_none()
            && !self.shape.is_nest
            && main.spared == 0
            && self.carried.may_repeat()
            && self.accesses.all.iter().all(|access| access.period.is_none());
        let second = wants_more.then(|| self.variant(fewer, is_grouped, may_overlap).ok()).flatten();
        let second = second.filter(|second| self.pays(second) && second.break_even <= left.div_ceil(2).max(fewer));
        // In a small body, stepping back would take too large a share.
        let overlaps = may_overlap && second.is_none() && main.size > SMALL_BODY / 2 && main.lanes > 2;
        let main = if overlaps { self.variant(main.lanes, is_grouped, true).unwrap_or(main) } else { main };
        let cut = |variant: Variant| {
            // A shuffle by numbers that are not constants takes its whole vector.
            let is_whole = self.hints.lanes.is_some() || is_packing;
            let each = if is_whole {
                lanes
            } else {
                part_lanes(&variant.widened.graph, &variant.prices, lanes, self.target.bits)
            };
            Variant {
                break_even: if self.hints.is_forced { 0 } else { variant.break_even },
                parts: (variant.lanes / each.max(2)).clamp(1, MAX_PARTS),
                ..variant
            }
        };
        Ok([main].into_iter().chain(second).map(cut).collect())
    }

    fn pays(&self, variant: &Variant) -> bool {
        // Both loops wait for the same lines.
        let lines =
            if self.shape.is_nest { 0 } else { self.accesses.new_lines() as Cost * self.trips().min(1 << 20) as Cost };
        (variant.cost + LINE_COST * lines) * 100 < (self.whole_scalar_cost() + LINE_COST * lines) * MAX_COST_PERCENT
    }

    fn whole_scalar_cost(&self) -> Cost {
        self.scalar_cost * self.trips().min(1 << 20) as Cost
    }

    fn divides(&self, lanes: u32) -> bool {
        self.exact_trips.is_some_and(|trips| trips % u64::from(lanes) == 0)
    }

    /// The lanes with which the narrowest vector in memory or in a phi fills a register, but the widest no more than
    /// two.
    fn natural_lanes(&self) -> u32 {
        let moved = self.accesses.all.iter().filter(|access| access.stride != Some(0)).map(|access| access.ty);
        let kept = self
            .carried
            .phis
            .iter()
            .filter(|(_, role)| !matches!(role, Role::Induction(_) | Role::Count | Role::ByteSum));
        let widths = moved.chain(kept.map(|&(phi, _)| self.func.ty(phi))).map(lane_bits).filter(|&bits| bits > 1);
        self.target.bits / widths.clone().min().unwrap_or(32).max(widths.max().unwrap_or(32) / 2)
    }

    /// How many registers each vector should span. Several hide the latency of a reduction, and the counting of a
    /// small loop.
    fn copies(&self, variant: &Variant) -> u32 {
        let reduces = |(_, role): &(_, Role)| {
            matches!(
                role,
                Role::Reduction(_)
                    | Role::Count
                    | Role::ByteSum
                    | Role::Products
                    | Role::Best(Best { is_ordered: false, .. })
            )
        };
        let budget = if self.carried.phis.iter().any(reduces) { 2 * SMALL_BODY } else { SMALL_BODY };
        let graph = &variant.widened.graph;
        let parts = variant.lanes / part_lanes(graph, &variant.prices, variant.lanes, self.target.bits).max(1);
        let phis = variant.prices.vectors(graph).filter(|node| matches!(node.op, Op::Phi(_)));
        let kept: u32 = phis.map(|phi| phi.bits().div_ceil(self.target.bits).max(parts)).sum();
        let suits = |&copies: &u32| {
            let lanes = variant.lanes * copies;
            let has_room = self.divides(lanes) && variant.spared == 0 || self.trips() >= ASSUMED_TRIPS;
            has_room
                && lanes <= MAX_UNROLLED_LANES
                && (lanes <= LONG_STEP || self.accesses.all.len() <= FEW_ACCESSES)
                && kept * copies <= MAX_KEPT
                && (parts * copies <= FEW_PARTS || variant.size <= TINY_BODY)
                && variant.size * Cost::from(copies) <= budget
        };
        let is_serial = self.carried.has(|role| {
            matches!(
                role,
                Role::RunningSum
                    | Role::RunningExtreme(_)
                    | Role::RunningLatest(_)
                    | Role::Cursor(_)
                    | Role::OrderedSum { .. }
            )
        });
        [4, 2]
            .into_iter()
            .find(suits)
            .filter(|_| !self.shape.is_nest && !is_serial && self.hints.lanes.is_none())
            .unwrap_or(1)
    }

    /// With strided accesses in groups or lane by lane, whichever is legal and cheaper.
    fn best_variant(&mut self, lanes: u32) -> Result<Variant, Reason> {
        let grouped = self.variant(lanes, true, false);
        let members = self.accesses.grouped() as Cost;
        let shuffles = |variant: &Variant| {
            variant.prices.total(&variant.widened.graph, |node| matches!(node.op, Op::Shuffle(_)).into())
        };
        let is_cheap = |grouped| !self.accesses.reads_ahead() && shuffles(grouped) <= members * Cost::from(lanes);
        if members == 0 || grouped.as_ref().is_ok_and(is_cheap) {
            return grouped;
        }
        match (grouped, self.variant(lanes, false, false)) {
            (Ok(grouped), Ok(single)) if single.cost < grouped.cost => Ok(single),
            (grouped, single) => grouped.or(single),
        }
    }

    fn variant(&mut self, lanes: u32, is_grouped: bool, may_overlap: bool) -> Result<Variant, Reason> {
        let (func, shape, loops) = (self.func, self.shape, self.evolution.loops().clone());
        self.accesses.dissolve_groups();
        if is_grouped {
            self.accesses.form_groups(func, shape);
        }
        let check = |this: &mut Self| {
            dependences::checks(func, this.evolution, shape, &this.accesses, this.assumed.clone(), lanes)
        };
        let mut checks = match check(self) {
            Err(DEPENDENT) if reorder(func, self.evolution, shape, &mut self.accesses, lanes) => check(self),
            found => found,
        }?;
        let needs_remainder = shape.exit.is_none() || self.accesses.reads_ahead();
        let spared = u32::from(needs_remainder) + u32::from(shape.has_side_exits && self.accesses.reads_ahead());
        let overlap = (may_overlap && !needs_remainder)
            .then(|| dependences::checks_for_repeating(func, self.evolution, shape, &self.accesses, lanes))
            .flatten();
        // Asking anew for each row of a nest costs more than a few scalar iterations.
        let is_settled = |check: &Check| {
            let is_invariant =
                |outer| [check.distance, check.limit].map(|side| self.evolution.is_invariant(side, outer));
            loops.parent(shape.id).is_none_or(|outer| is_invariant(outer) == [true; 2])
        };
        let overlap = overlap.filter(|checks| checks.iter().all(is_settled));
        let width = (lanes, overlap.is_some());
        let mut widened = widen(func, self.evolution, self.target, shape, &self.carried, &self.accesses, width)?;
        if let Some(limit) = widened.count_limit.map(|limit| Check::at_most(self.evolution, shape.count, limit)) {
            checks.extend((limit.outcome(self.evolution) != Some(true)).then_some(limit));
        }
        let trips = self.trips().min(1 << 20);
        let rounds = ((trips - u64::from(needs_remainder && self.trips() < ASSUMED_TRIPS)) / u64::from(lanes)) as Cost;
        let is_outside = |place| matches!(place, Place::Setup | Place::Finish);
        let weight = |place| if is_outside(place) { 1 } else { rounds * frequency(&loops, shape, place) };
        let (prices, graph) = (narrow::cheapest(func, &mut widened.graph, self.target, &weight), &widened.graph);
        let vector = prices.total(graph, |node| weight(node.place)) + rounds;
        require(prices.widest(graph) >= 64 || self.hints.is_forced, NARROW)?;
        let entry = CHECK_COST * (checks.len() + usize::from(self.exact_trips.is_none())) as Cost;
        // The scalar loop does again about half of the round in which an exit is found.
        let redone = if shape.tested_exits.is_empty() { 0 } else { lanes / 2 + 1 };
        let remainder = (trips as Cost - rounds * Cost::from(lanes)).max(redone.into()) * self.scalar_cost;
        let round =
            prices.total(graph, |node| if is_outside(node.place) { 0 } else { frequency(&loops, shape, node.place) });
        // A loop over the lanes takes time, but little room.
        let loops_over_lanes = prices.vectors(graph).filter(|node| matches!(node.op, Op::StoreEach(..))).count();
        let looped = 4 * Cost::from(lanes) * loops_over_lanes as Cost;
        let around = |node: &Node| match node.place {
            Place::Setup => 1,
            Place::Finish => FINISH_LATENCY,
            _ => 0,
        };
        let wait = (self.carried.wait() * Cost::from(lanes) - round).max(0);
        let saved = (self.scalar_cost * Cost::from(lanes) - round - wait).max(1);
        let break_even =
            ((entry + prices.total(graph, around)) * Cost::from(lanes) / saved).min(ASSUMED_TRIPS as Cost) as u32;
        // A loop with a short constant count is the work of one call among many, which share what its room costs.
        let share = self.exact_trips.map_or(ASSUMED_TRIPS, |trips| trips.min(ASSUMED_TRIPS)) as Cost;
        let size = prices.size(graph, |node| !is_outside(node.place));
        let room = SIZE_WEIGHT * (size - looped - SMALL_BODY).max(0) * share / ASSUMED_TRIPS as Cost;
        let order = self.accesses.all.iter().map(|access| self.accesses.moment(access)).collect();
        Ok(Variant {
            widened,
            prices,
            lanes,
            parts: 1,
            is_grouped,
            checks,
            overlap,
            order,
            spared,
            size,
            break_even,
            cost: entry + vector + rounds * wait + remainder + room,
            waste: remainder + room + vector - rounds * (round + 1),
        })
    }
}

/// Computes the trip count, the checks and the graph's invariants in the preheader.
fn prepare(
    func: &mut Func,
    evolution: &mut Evolution,
    target: Target,
    shape: Shape,
    variants: Vec<Variant>,
    keeps_order: bool,
) -> Option<Plan> {
    let mut expander = Expander::in_preheader(func, evolution, shape.id)?;
    let (count, end) = (expander.expand(func, evolution, shape.count)?, func.terminator(shape.preheader));
    let last_needed = func.previous(end);
    let (bits, mut stages) =
        (variants[0].prices.widest(&variants[0].widened.graph).min(target.bits), Vec::<Stage>::new());
    let break_even = variants.iter().map(|variant| variant.break_even).min()?;
    let main_order = variants[0].order.clone();
    for Variant { mut widened, prices, lanes, parts, checks, overlap, order, spared, .. } in variants {
        for &(expr, node) in widened.invariants.iter().filter(|&&(_, node)| prices.is_live(node)) {
            widened.graph[node].op = Op::Value(expander.expand(func, evolution, expr)?);
        }
        // What is safe for more lanes is safe for fewer, if the accesses are done in the same order.
        let inherited = stages
            .first()
            .filter(|main| order == main_order && main.widened.count_limit == widened.count_limit)
            .map(|main| main.is_safe);
        let is_safe = inherited.or_else(|| expand_checks(func, evolution, &mut expander, &checks, end))?;
        let may_repeat = match overlap {
            Some(checks) => expand_checks(func, evolution, &mut expander, &checks, end)?,
            None => Value::FALSE,
        };
        stages.push(Stage { widened, lanes, parts, spared, is_safe, check_count: checks.len(), may_repeat });
    }
    Some(Plan { shape, stages, bits, keeps_order, break_even, count, last_needed })
}
