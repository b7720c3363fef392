//! `slp-vectorizer`: packs like instructions into vectors, starting from [`seeds`] and going through phis.
//!
//! A pack stands where the last of its lanes did, and no scalar instruction moves. So the scalars that are still
//! wanted can always stay, and only loads and stores need [`schedule`]'s leave.

mod discover;
mod latency;
mod order;
mod remains;
mod schedule;
mod seeds;
mod windows;

use irmill_analysis::alias::Alias;
use irmill_ir::{Func, Inst, Opcode, Value};
use smallvec::SmallVec;

use super::cost::{self, Cost};
use super::emit::emit;
use super::graph::{Graph, Memory, Node, NodeId, Op, Place};
use super::target::{Target, lane_bits};
use super::{NO_GAIN, Reason, narrow, require};
use crate::{Candidate, Context, Costs};
use discover::{Packs, UNLIKE};
use remains::Remains;
pub(crate) use seeds::built_vector;
use seeds::{OrderedSum, Seed};

/// The most lanes in a pack.
const MAX_LANES: usize = 32;
/// The fewest lanes in a reduction.
const MIN_REDUCED: usize = 4;
/// The most phis in a block that gets a vector phi. Each new one walks past them all.
const MAX_PHIS: usize = 256;
/// The packs that a function may find for phis in vain, beyond one for every two instructions.
const PATIENCE: usize = 200;
/// How far below two stores the work that they share is looked for.
const MAX_SHARED_DEPTH: usize = 5;
/// So many constants among gathered lanes save more than the gathering costs.
const MIN_CONSTANTS: usize = 3;
/// What packing the terms of an ordered sum must save, since the sum then waits for all of them.
const MIN_ORDERED_GAIN: Cost = 8;
const CROWDED: Reason = "a block has too many phis";

type Lanes = SmallVec<[Value; 8]>;

/// The width in bits of what was made.
type Outcome = Result<u32, Reason>;

pub fn vectorize_seeds(func: &mut Func, cx: &mut Context) {
    let seeds = seeds::find(func);
    if seeds.is_empty() {
        return;
    }
    let (function, target) = (func.global().name, Target::of(func));
    let restriction = target.map_or_else(Some, Target::restriction);
    let candidate = |location, outcome, costs: Option<crate::Costs>| {
        let weight = costs.map_or(1, |costs| costs.scalar.unsigned_abs());
        Candidate { function, location, outcome, costs, restriction, weight }
    };
    let locations: SmallVec<[_; 8]> = seeds.iter().map(|seed| Candidate::locate(func, seed.insts())).collect();
    let target = match target {
        Ok(target) => target,
        Err(cause) => {
            return locations
                .into_iter()
                .for_each(|at| cx.stats.seeds.record(candidate(at, Err(cause.reason()), None)));
        }
    };
    let mut pass = Slp {
        cx,
        target,
        alias: Alias::new(),
        packs: Packs::default(),
        weighed: None,
        widest: 0,
        patience: PATIENCE + func.rows() / 2,
    };
    // Where two runs of stores take turns, as in a swap, packing the second may clear the way for the first.
    let (mut blocked, mut missed): (Option<(&[Inst], _, Option<Costs>)>, _) = (None, Vec::new());
    for (seed, location) in seeds.iter().zip(locations) {
        let (outcome, counter) = match seed {
            Seed::Stores(stores) => (pass.in_slices(func, stores, Slp::pack_stores), "store runs packed"),
            Seed::Build(last) => (pass.pack_build(func, *last), "vector builds packed"),
            Seed::Reduction(root) => match seeds::reduction_tree(func, *root) {
                Some(tree) => (pass.pack_reduction(func, &tree), "reductions packed"),
                // An earlier seed's graph took it in, so it is no seed of its own.
                None => continue,
            },
            Seed::OrderedSum(root) => match OrderedSum::ending_in(func, *root) {
                Some(sum) => (pass.pack_ordered_sum(func, &sum), "ordered sums packed"),
                None => continue,
            },
            Seed::Twins(root) => match seeds::twin_operands(func, *root) {
                Some(twins) => (pass.pack_twins(func, &twins, *root), "twins packed"),
                None => continue,
            },
            Seed::Phis(phis) => {
                let phis: SmallVec<[Inst; 8]> = phis.iter().copied().filter(|&phi| func.is_placed(phi)).collect();
                if phis.len() < 2 {
                    continue;
                }
                let has_room = require(func.phis(func.block_of(phis[0])).nth(MAX_PHIS).is_none(), CROWDED);
                (has_room.and_then(|()| pass.in_slices(func, &phis, Slp::pack_phis)), "phi groups packed")
            }
        };
        let costs = pass.weighed.take();
        if let Some((stores, location, mut costs)) = blocked.take() {
            let mut second_try = Err(schedule::CROSSED);
            if outcome.is_ok() && matches!(seed, Seed::Stores(_)) && stores.iter().all(|&store| func.is_placed(store)) {
                (second_try, costs) = (pass.in_slices(func, stores, Slp::pack_stores), pass.weighed.take());
                pass.cx.count_many(counter, second_try.is_ok().into());
            }
            pass.cx.stats.seeds.record(candidate(location, second_try, costs));
        }
        pass.cx.count_many(counter, outcome.is_ok().into());
        match seed {
            Seed::Stores(stores) if outcome == Err(schedule::CROSSED) => blocked = Some((stores, location, costs)),
            Seed::Stores(stores) if outcome.is_err() => missed.push((stores, location, outcome, costs)),
            _ => pass.cx.stats.seeds.record(candidate(location, outcome, costs)),
        }
    }
    // What a run stores may be in a vector by now. Stored lane by lane, it would make a later load of that vector wait.
    for (stores, location, mut outcome, mut costs) in missed {
        let stores_lane = |&store: &Inst| func.op_of(func.operand(store, 0)) == Opcode::ExtractElement;
        if stores.iter().all(|&store| func.is_placed(store)) && stores.iter().any(stores_lane) {
            (outcome, costs) = (pass.in_slices(func, stores, Slp::pack_stores), pass.weighed.take());
            pass.cx.count_many("store runs packed", outcome.is_ok().into());
        }
        pass.cx.stats.seeds.record(candidate(location, outcome, costs));
    }
    if let Some((_, location, costs)) = blocked {
        pass.cx.stats.seeds.record(candidate(location, Err(schedule::CROSSED), costs));
    }
}

struct Slp<'c, 'a> {
    cx: &'c mut Context<'a>,
    target: Target,
    alias: Alias,
    packs: Packs,
    /// The costs of the latest graph, and in the end those of the seed.
    weighed: Option<Costs>,
    /// The bits in the latest graph's widest vector.
    widest: u32,
    /// How many more packs may be found for phis in vain.
    patience: usize,
}

impl Slp<'_, '_> {
    /// Packs what it can of a run of stores or phis, in the widest slices first. A miss has the first one's reason
    /// and costs, and a hit the sums over the slices that were packed.
    fn in_slices(
        &mut self,
        func: &mut Func,
        run: &[Inst],
        pack: fn(&mut Self, &mut Func, &[Inst]) -> Outcome,
    ) -> Outcome {
        let bits = lane_bits(func.access(run[0]).map_or(func.ty(run[0]), |(_, ty)| ty)) as usize;
        let registers = if func.op(run[0]) == Opcode::Store && shares_work(func, run, self.target.bits as usize / bits)
        {
            2
        } else {
            1
        };
        let most = (registers * self.target.bits as usize / bits).min(1 << run.len().ilog2()).min(MAX_LANES);
        let (mut widest, mut packed, mut first_miss) = (None, Costs::default(), None);
        // The code generator merges a few narrow stores better than a vector does.
        for lanes in (1..=most.ilog2()).rev().map(|log| 1 << log).filter(|lanes| lanes * bits >= 64) {
            let mut start = 0;
            while let Some(slice) = run.get(start..start + lanes) {
                if let Some(gone) = slice.iter().rposition(|&inst| !func.is_placed(inst)) {
                    start += gone + 1;
                    continue;
                }
                match (pack(self, func, slice), self.weighed.take()) {
                    (Ok(bits), costs) => {
                        let Costs { scalar, vector } = costs.unwrap_or_default();
                        widest = widest.max(Some(bits));
                        packed = Costs { scalar: packed.scalar + scalar, vector: packed.vector + vector };
                    }
                    (Err(reason), costs) => _ = first_miss.get_or_insert((reason, costs)),
                }
                start += (lanes / 2).max(1);
            }
        }
        let (reason, costs) = first_miss.unwrap_or(("the lanes fill less than 64 bits", None));
        self.weighed = widest.map_or(costs, |_| Some(packed));
        widest.ok_or(reason)
    }

    fn pack_stores(&mut self, func: &mut Func, stores: &[Inst]) -> Outcome {
        let last = schedule::last_of(func, stores);
        let place = Place::Before(last);
        let lanes: Lanes = stores.iter().map(|&store| func.operand(store, 0)).collect();
        let (remains, _) = self.grow(func, stores, &lanes, last, |graph, packed| {
            let address = graph.scalar(func, func.operand(stores[0], 1), place);
            graph.store(Memory::of(func, stores[0], stores.iter().copied()), &[packed, address], place)
        })?;
        schedule::sink_stores(func, &mut self.alias, stores, last)?;
        Ok(self.commit(func, &remains, None))
    }

    fn pack_phis(&mut self, func: &mut Func, phis: &[Inst]) -> Outcome {
        let at = func.insertion_point(func.block_of(phis[0])).ok_or("the block can hold only phis")?;
        let lanes: Lanes = phis.iter().map(|phi| phi.value()).collect();
        require(seeds::merge_like_work(func, phis), UNLIKE)?;
        require(self.patience > 0, "too many groups of phis were tried in vain")?;
        let grown = self.grow(func, &[], &lanes, at, Graph::keep);
        let (remains, _) =
            grown.inspect_err(|_| self.patience = self.patience.saturating_sub(self.packs.packs.len()))?;
        Ok(self.commit(func, &remains, None))
    }

    /// Both results have to leave the vector again, which costs time that the sums do not show. So it must gain a
    /// third.
    fn pack_twins(&mut self, func: &mut Func, twins: &[Value], user: Inst) -> Outcome {
        let (remains, _) = self.grow(func, &[], twins, user, Graph::keep)?;
        require(self.gains_a_third(), NO_GAIN)?;
        Ok(self.commit(func, &remains, None))
    }

    fn pack_build(&mut self, func: &mut Func, last: Inst) -> Outcome {
        let (inserts, lanes) = seeds::built_vector(func, last).ok_or("the vector is no longer built")?;
        let (remains, packed) = self.grow(func, &inserts, &lanes, last, Graph::keep)?;
        Ok(self.commit(func, &remains, Some((last, packed))))
    }

    /// Reduces the largest group of like leaves as a vector, and combines the others with the result.
    fn pack_reduction(&mut self, func: &mut Func, tree: &seeds::Tree) -> Outcome {
        let (root, combiner) = (tree.steps[0], tree.combiner);
        let (leaves, alike) = order::like_leaves_first(func, &tree.leaves);
        require(alike >= MIN_REDUCED, "too few of the terms are alike")?;
        require(!seeds::assembles_integer(func, tree), "the terms are the bytes of one load")?;
        let (mut lanes, place) = (MAX_LANES.min(1 << alike.ilog2()), Place::Before(root));
        loop {
            let grown = self.grow(func, &tree.steps, &leaves[..lanes], root, |graph, packed| {
                let reduced = combiner.reduce(graph, packed, place);
                let total = leaves[lanes..].iter().fold(reduced, |total, &leaf| {
                    let leaf = graph.scalar(func, leaf, place);
                    combiner.combine(graph, total, leaf, place)
                });
                graph.keep(total)
            });
            match grown {
                Ok((remains, total)) => return Ok(self.commit(func, &remains, Some((root, total)))),
                Err(reason) if lanes == MIN_REDUCED => return Err(reason),
                Err(_) => lanes /= 2,
            }
        }
    }

    /// Computes the like terms in a vector, and adds them one by one in the order that they had.
    fn pack_ordered_sum(&mut self, func: &mut Func, sum: &OrderedSum) -> Outcome {
        let (root, place) = (sum.steps[0], Place::Before(sum.steps[0]));
        let fitting = (self.target.bits / lane_bits(func.ty(root))) as usize;
        let lanes = &sum.alike[..fitting.min(1 << sum.alike.len().ilog2())];
        let (remains, total) = self.grow(func, &sum.steps, lanes, root, |graph, packed| {
            let term = |&term: &Value| match lanes.iter().position(|&lane| lane == term) {
                Some(lane) => graph.extract(packed, lane as u32, place),
                None => graph.scalar(func, term, place),
            };
            let terms: SmallVec<[NodeId; 8]> = sum.terms.iter().map(term).collect();
            let total = terms[1..].iter().fold(terms[0], |total, &term| graph.binary(Opcode::FAdd, total, term, place));
            graph.keep(total)
        })?;
        require(self.weighed.is_some_and(|costs| costs.scalar - costs.vector >= MIN_ORDERED_GAIN), NO_GAIN)?;
        Ok(self.commit(func, &remains, Some((root, total))))
    }

    /// The best graph for a seed's lanes, if it pays, and the node that `finish` makes of them. Loads that are not
    /// adjacent are first taken one by one, and then from wider ones. If that fails, results that have other users too
    /// are gathered instead of computed.
    fn grow(
        &mut self,
        func: &Func,
        seed: &[Inst],
        lanes: &[Value],
        at: Inst,
        finish: impl Fn(&mut Graph, NodeId) -> NodeId,
    ) -> Result<(Remains, NodeId), Reason> {
        let attempt = |this: &mut Self, window_bits, spares_shared| {
            (this.packs.window_bits, this.packs.spares_shared) = (window_bits, spares_shared);
            let packed = this.packs.discover(func, &mut this.alias, seed, lanes, at);
            if let Some(reason) = this.packs.obstacle.filter(|_| this.is_only_gathered(lanes)) {
                this.weighed = None;
                return (Err(reason), 0);
            }
            let root = finish(&mut this.packs.graph, packed);
            let outcome = this.weigh(func, seed).map(|remains| (remains, root));
            (outcome, this.weighed.map_or(0, |costs| costs.scalar - costs.vector))
        };
        let (plain, gain) = attempt(self, 0, false);
        let (weighed, has_shared) = (self.weighed, self.packs.has_shared);
        if self.packs.has_strided_loads {
            match attempt(self, self.target.bits, false) {
                (Ok(wide), wide_gain) if wide_gain > gain => return Ok(wide),
                _ if plain.is_ok() => return attempt(self, 0, false).0,
                _ => {}
            }
        }
        if plain.is_err()
            && has_shared
            && !seed.is_empty()
            && let (Ok(shallow), _) = attempt(self, 0, true)
            && self.gains_a_third()
        {
            return Ok(shallow);
        }
        self.weighed = weighed;
        plain
    }

    fn gains_a_third(&self) -> bool {
        self.weighed.is_some_and(|costs| 3 * costs.vector <= 2 * costs.scalar)
    }

    /// Whether the lanes would be put into their vector one by one, which is sure to cost what it saves.
    fn is_only_gathered(&self, lanes: &[Value]) -> bool {
        self.packs.packs.is_empty()
            && lanes.iter().filter(|lane| lane.is_const()).count() < MIN_CONSTANTS
            && self.cx.number("threshold=").is_none_or(|threshold| threshold >= 0)
    }

    /// What would become of the scalars, if the graph pays. It stands for its packs and for `replaced`.
    fn weigh(&mut self, func: &Func, replaced: &[Inst]) -> Result<Remains, Reason> {
        let reason = self.packs.obstacle.unwrap_or(NO_GAIN);
        let loops = self.packs.spans_blocks(func).then(|| self.cx.loops(func));
        let weight = |place| -> Cost {
            let (Place::Before(inst), Some(loops)) = (place, &loops) else { return 1 };
            cost::frequency(loops.innermost(func.block_of(inst)).map_or(0, |id| loops.depth(id)))
        };
        let remains = Remains::new(func, &self.packs, replaced);
        remains.read_nodes().for_each(|node| _ = self.packs.graph.keep(node));
        let (scalar, extractions) = remains.costs(func, &weight);
        let (prices, graph) = (narrow::cheapest(func, &mut self.packs.graph, self.target, &weight), &self.packs.graph);
        let mut is_hoisted = |node: &Node| {
            let (Op::Splat, Place::Before(at)) = (&node.op, node.place) else { return false };
            let Op::Value(scalar) = graph[node.inputs[0]].op else { return false };
            let loops = self.cx.loops(func);
            loops.innermost(func.block_of(at)).is_some_and(|id| loops.is_invariant(func, id, scalar))
        };
        // The code generator takes the splat of an invariant out of its loop.
        let vector = extractions + prices.total(graph, |node| if is_hoisted(node) { 0 } else { weight(node.place) });
        (self.weighed, self.widest) = (Some(Costs { scalar, vector }), prices.widest(graph));
        require(vector + Cost::from(self.cx.number("threshold=").unwrap_or(0)) < scalar, reason)?;
        require(!self.packs.only_chooses(func), reason)?;
        require(!latency::waits_longer(graph, scalar, &weight), "the lanes would wait for each other")?;
        Ok(remains)
    }

    /// Makes the graph, lets a node stand for the seed's last instruction, and returns the width.
    fn commit(&mut self, func: &mut Func, remains: &Remains, result: Option<(Inst, NodeId)>) -> u32 {
        let values = emit(func, &self.packs.graph, &|place| match place {
            Place::Before(inst) => inst,
            _ => unreachable!("straight-line code has no other places"),
        });
        if let Some((inst, node)) = result {
            func.replace_uses(inst.into(), values[node.index()]);
        }
        remains.apply(func, &values);
        let phis = self.packs.packs.iter().filter(|pack| func.op(pack.lanes[0]) == Opcode::Phi).count();
        self.cx.count_many("vector phis", phis);
        self.widest.min(self.target.bits)
    }
}

/// Whether the values of two neighbouring vectors of stores are computed from the same ones, as in a butterfly. Packed
/// apart, each would have to leave those scalars to the other.
fn shares_work(func: &Func, stores: &[Inst], lanes: usize) -> bool {
    let inputs = |store: &Inst| {
        let step = |&inst: &Inst| func.operands(inst).first()?.as_inst().filter(|&input| func.op(input).is_pure());
        std::iter::successors(step(store), step).take(MAX_SHARED_DEPTH).filter(|&inst| func.op(inst).is_binary())
    };
    let Some(later) = stores.get(lanes..2 * lanes) else { return false };
    inputs(&stores[0]).any(|ours| later.iter().flat_map(inputs).any(|theirs| theirs == ours))
}
