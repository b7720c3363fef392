//! How a loop's loads and stores move through memory. See [`Accesses`].

use irmill_analysis::alias::{Address, Alias, Location, is_constant_memory};
use irmill_analysis::dependence::{Distance, FAR, Subscript, may_meet};
use irmill_analysis::evolution::{Evolution, Expr, Node};
use irmill_analysis::loops::Loop;
use irmill_analysis::pointers::{as_gep, gep_offset, is_dereferenceable, is_sanitized};
use irmill_ir::{Align, Block, Flags, Func, Inst, Opcode, TypeId};
use smallvec::SmallVec;

use super::assumptions::Assumptions;
use super::carried::Carried;
use super::extents::Reach;
use super::hoisting::sources;
use super::periods::Period;
use super::shape::Shape;
use super::tables::Table;
use crate::vectorize::target::{Target, lane_bytes};
use crate::vectorize::{Reason, require};

/// The most loads and stores in a loop.
const MAX_ACCESSES: usize = 96;
/// The most elements from one iteration's access to the next's, if vectors are to be shuffled apart or together.
const MAX_INTERLEAVED: i64 = 8;
/// The fewest neighbouring elements that are taken for a row.
const MIN_ROW: usize = 8;
/// Bytes between two accesses that are no further apart than this share a page with one of them.
const PAGE_BYTES: i64 = 4096;
const LINE_BYTES: i64 = 64;
/// Strides and offsets stay below this, so that sums and small multiples of them cannot overflow.
const MAX_BYTES: i64 = 1 << 28;

/// The addresses `start + stride * iteration`, which accesses keep a constant offset from.
#[derive(Clone, Copy)]
pub struct Stream {
    pub start: Expr,
    pub stride: i64,
}

pub struct Access {
    pub inst: Inst,
    pub ty: TypeId,
    pub size: i64,
    pub is_store: bool,
    /// Whether lanes that do not run it must not touch memory.
    pub is_masked: bool,
    /// Whether it is a conditional load that is harmless only since another iteration follows.
    pub needs_next: bool,
    /// The store whose lanes it takes, one iteration later.
    pub trails: Option<usize>,
    /// Whether it is a load that is done before all stores.
    pub is_hoisted: bool,
    pub address: Option<Expr>,
    /// The bytes from one lane's address to the next's.
    pub stride: Option<i64>,
    /// A stream, and the offset from it.
    pub stream: Option<(usize, i64)>,
    /// The accesses that become one wide one with it, in the order of their addresses. Empty if there is no such one.
    pub group: SmallVec<[u8; 8]>,
    /// How many bytes before the first of its group that one starts.
    pub lead: i64,
    /// The table that it reads, if that is constant and fits a register.
    pub table: Option<Table>,
    pub period: Option<Period>,
    /// Whether it is the access of a cursor. Its address is then only a bound.
    pub is_packed: bool,
    /// The bytes from that address that an iteration may touch.
    pub span: i64,
    /// The access in whose turn it is done.
    pub turn: usize,
    /// When that turn comes.
    pub rank: usize,
    pub subscript: Option<Subscript>,
    /// Whether it is a load that reads nothing that the loop has stored.
    pub is_free: bool,
    /// Whether a store of another type may overwrite what it has read.
    pub may_be_retyped: bool,
    /// For a store that stands for one at the end of each arm of a branch: those, and the block after them.
    pub arms: SmallVec<[Inst; 2]>,
    pub arms_meet: Option<Block>,
    location: Location,
}

/// Loads and stores in the order in which an iteration runs them.
pub struct Accesses {
    pub all: Vec<Access>,
    pub streams: SmallVec<[Stream; 4]>,
    /// The pairs that may touch the same memory, one of them a store.
    pub conflicts: Vec<[usize; 2]>,
    /// Likewise a load and a store of another type. They conflict only if the store is done first.
    pub retypings: Vec<[usize; 2]>,
}

impl Accesses {
    pub fn of(
        func: &mut Func,
        evolution: &mut Evolution,
        alias: &mut Alias,
        assumptions: &mut Assumptions,
        shape: &Shape,
        carried: &Carried,
    ) -> Result<Self, Reason> {
        let mut accesses =
            Self { all: Vec::new(), streams: SmallVec::new(), conflicts: Vec::new(), retypings: Vec::new() };
        for &inst in &shape.insts {
            accesses.add(func, evolution, assumptions, (shape, carried), inst);
        }
        require(accesses.all.len() <= MAX_ACCESSES, "the loop is too large")?;
        let loops = evolution.loops().clone();
        for &block in loops.blocks(shape.id).iter().filter(|&&block| block != shape.header && !shape.is_masked(block)) {
            accesses.merge_arms(func, block, |store| carried.final_stores.iter().any(|&(other, _)| other == store));
        }
        accesses.dissolve_groups();
        accesses.find_conflicts(func, evolution, alias, shape, carried);
        for index in 0..accesses.all.len() {
            // In a nest, a block without a mask is not sure to run either.
            if accesses.all[index].is_masked && !shape.is_nest {
                let is_harmless = accesses.may_load_anyway(func, evolution, shape, index);
                let load = &accesses.all[index];
                let needs_next = !is_harmless && !load.is_consecutive() && accesses.lies_between(func, shape, load);
                let load = &mut accesses.all[index];
                (load.is_masked, load.needs_next) = (!is_harmless && !needs_next, needs_next);
            }
        }
        accesses.find_trailing_loads(func, shape);
        Ok(accesses)
    }

    fn find_conflicts(
        &mut self,
        func: &Func,
        evolution: &mut Evolution,
        alias: &mut Alias,
        shape: &Shape,
        carried: &Carried,
    ) {
        for second in 0..self.all.len() {
            for first in 0..second {
                let [ours, theirs] = [first, second].map(|index| &self.all[index]);
                let is_constant = |load: &Access| !load.is_store && is_constant_memory(func, load.location.pointer);
                let cursor = |access: &Access| carried.cursor_of(access.inst).map(|(phi, _)| phi);
                if !(ours.is_store || theirs.is_store)
                    || ours.is_packed && cursor(ours) == cursor(theirs)
                    || is_constant(ours)
                    || is_constant(theirs)
                    || !alias.may_overlap(func, ours.location, theirs.location)
                {
                    continue;
                }
                if ours.may_meet(func, evolution, theirs, (shape.id, -FAR..=FAR)) == Some(false) {
                    continue;
                }
                // In a nest, no load can be done ahead of all stores.
                let is_retyping = ours.is_store != theirs.is_store
                    && !shape.is_nest
                    && alias.types_differ(func, ours.location.tags, theirs.location.tags);
                if is_retyping {
                    let load = if ours.is_store { second } else { first };
                    self.retypings.push([first, second]);
                    self.all[load].may_be_retyped = true;
                } else {
                    self.conflicts.push([first, second]);
                    [first, second].into_iter().for_each(|index| self.all[index].is_free = false);
                }
            }
        }
        // A free load that may be retyped goes first, which it cannot if it needs a load that keeps its turn.
        let bound: Vec<Inst> =
            self.all.iter().filter(|load| !load.is_store && !load.is_free).map(|load| load.inst).collect();
        for load in self.all.iter_mut().filter(|load| load.is_free && load.may_be_retyped && !bound.is_empty()) {
            let needed = sources(func, evolution, shape, vec![load.inst]);
            load.is_free = !bound.iter().any(|other| needed.contains(other));
        }
    }

    /// The pairs whose order matters, with the groups as they are.
    pub fn ordered_pairs(&self) -> impl Iterator<Item = [&Access; 2]> {
        let pairs = |list: &[usize; 2]| list.map(|index| &self.all[index]);
        let stores_first = |pair: &[&Access; 2]| {
            let [load, store] = if pair[0].is_store { [pair[1], pair[0]] } else { *pair };
            !self.members(load).all(|member| member.is_free) && self.moment(load) > self.moment(store)
        };
        self.conflicts.iter().map(pairs).chain(self.retypings.iter().map(pairs).filter(stores_first))
    }

    /// The pairs of a load and a store that may touch the same memory, whatever their types.
    pub fn loads_and_stores(&self) -> impl Iterator<Item = [&Access; 2]> {
        let pairs = self.conflicts.iter().chain(&self.retypings).map(|list| list.map(|index| &self.all[index]));
        pairs.filter(|[first, second]| first.is_store != second.is_store)
    }

    fn add(
        &mut self,
        func: &mut Func,
        evolution: &mut Evolution,
        assumptions: &mut Assumptions,
        (shape, carried): (&Shape, &Carried),
        inst: Inst,
    ) -> Option<()> {
        let ((pointer, ty), location) = (func.access(inst)?, Location::of(func, inst)?);
        let tags = if shape.declares_scopes { location.tags.without_scopes() } else { location.tags };
        let address = evolution.seen_from(func, pointer, func.block_of(inst));
        let address = address.map(|plain| assumptions.affine_form(func, evolution, shape.id, plain).unwrap_or(plain));
        let motion = address.and_then(|address| motion(evolution, address, shape.id));
        let cursor = carried.cursor_of(inst);
        let (address, span) = match cursor {
            Some((phi, cursor)) => cursor.furthest(func, evolution, shape, phi).unzip(),
            None => (address, None),
        };
        let stream = motion.and_then(|(start, stride)| Some(self.stream_of(evolution, start?, stride)));
        let is_store = func.op(inst) == Opcode::Store;
        self.all.push(Access {
            inst,
            ty,
            size: lane_bytes(ty)?,
            is_store,
            is_masked: shape.is_masked(func.block_of(inst)),
            needs_next: false,
            trails: None,
            is_hoisted: false,
            address,
            stride: motion.map(|(_, stride)| stride),
            stream,
            group: SmallVec::new(),
            lead: 0,
            is_packed: cursor.is_some(),
            span: span.or(lane_bytes(ty))?,
            period: motion.is_none().then(|| Period::of(func, evolution, shape, inst)).flatten(),
            table: Table::read_by(func, inst).filter(|_| motion.is_none()),
            turn: self.all.len(),
            rank: self.all.len(),
            subscript: address
                .filter(|_| cursor.is_none())
                .and_then(|address| Subscript::of(evolution, address, lane_bytes(ty)?, shape.id)),
            is_free: !is_store,
            may_be_retyped: false,
            arms: SmallVec::new(),
            arms_meet: None,
            location: Location {
                pointer: address.and_then(|address| evolution.base(address)).unwrap_or(pointer),
                size: None,
                tags,
            },
        });
        Some(())
    }

    /// If every way into a block ends by storing to the same address, lets the last store stand for all.
    fn merge_arms(&mut self, func: &Func, block: Block, is_final: impl Fn(Inst) -> bool) -> Option<()> {
        let last_in = |from| {
            let index = self.all.iter().rposition(|access| func.block_of(access.inst) == from)?;
            (func.jump_target(from).is_some() && self.all[index].is_store && self.all[index].is_masked).then_some(index)
        };
        let indices: SmallVec<[usize; 4]> = func.predecessors(block).map(last_in).collect::<Option<_>>()?;
        let kept = *indices.iter().max()?;
        let facts = |access: &Access| (access.stream, access.ty, func.head(access.inst), access.location.tags);
        let agree = indices.iter().all(|&index| facts(&self.all[index]) == facts(&self.all[kept]));
        if !agree || self.all[kept].stream.is_none() || indices.iter().any(|&index| is_final(self.all[index].inst)) {
            return None;
        }
        let arms: SmallVec<[Inst; 2]> = indices.iter().map(|&index| self.all[index].inst).collect();
        let store = &mut self.all[kept];
        (store.arms, store.arms_meet, store.is_masked) = (arms.clone(), Some(block), false);
        self.all.retain(|access| access.arms_meet.is_some() || !arms.contains(&access.inst));
        Some(())
    }

    fn stream_of(&mut self, evolution: &mut Evolution, start: Expr, stride: i64) -> (usize, i64) {
        for (index, stream) in self.streams.iter().enumerate() {
            if stream.stride == stride && evolution.base(start) == evolution.base(stream.start) {
                let distance = evolution.sub(start, stream.start);
                if let Some(offset) = small_constant(evolution, distance) {
                    return (index, offset);
                }
            }
        }
        self.streams.push(Stream { start, stride });
        (self.streams.len() - 1, 0)
    }

    /// Whether a conditional load lies between what this iteration and the next are sure to touch.
    fn lies_between(&self, func: &Func, shape: &Shape, load: &Access) -> bool {
        let encloses = |other: &Access| {
            let fits = |(ahead, stride)| ahead >= 0 && ahead + load.size <= stride + other.size;
            !shape.is_masked(func.block_of(other.inst))
                && load
                    .distance_from(other)
                    .zip(load.stride.filter(|stride| (1..=PAGE_BYTES).contains(stride)))
                    .is_some_and(fits)
        };
        !load.is_store && shape.may_read_ahead(func) && self.all.iter().any(encloses)
    }

    /// The access's group, or else itself.
    pub fn members<'m>(&'m self, access: &'m Access) -> impl Iterator<Item = &'m Access> + Clone {
        access.group.iter().map(|&index| &self.all[usize::from(index)]).chain(access.group.is_empty().then_some(access))
    }

    /// Accesses are done in the order of this.
    pub fn moment(&self, access: &Access) -> Option<usize> {
        (!self.members(access).any(|member| member.is_hoisted)).then_some(access.rank)
    }

    /// Whether a conditional load is harmless in every iteration.
    fn may_load_anyway(&self, func: &Func, evolution: &mut Evolution, shape: &Shape, index: usize) -> bool {
        let load = &self.all[index];
        if load.stream.is_none() || load.is_store || is_sanitized(func) {
            return false;
        }
        let covering = self.all.iter().filter(|other| other.stream == load.stream && other.size >= load.size);
        let covering: SmallVec<[Block; 4]> = covering.map(|other| func.block_of(other.inst)).collect();
        let follows_load =
            |sure: &Access| !shape.is_masked(func.block_of(sure.inst)) && load.is_earlier_field(func, sure);
        shape.always_passes(func, &covering)
            || shape.may_read_ahead(func) && self.all.iter().any(follows_load)
            || self.stays_in_object(func, evolution, shape, load) == Some(true)
    }

    /// Whether all iterations of an access lie in memory that may be read.
    fn stays_in_object(&self, func: &Func, evolution: &mut Evolution, shape: &Shape, load: &Access) -> Option<bool> {
        let (stream, offset) = load.stream?;
        let Stream { start, stride } = self.streams[stream];
        let (base, count) = (evolution.base(start)?, if stride == 0 { 0 } else { shape.max_count? });
        let origin = evolution.of(func, base).filter(|&origin| matches!(evolution.node(origin), Node::Value(_)))?;
        let first = evolution.sub(start, origin);
        let first = small_constant(evolution, first)? + offset;
        let last = first.checked_add(stride.checked_mul(count.try_into().ok()?)?)?;
        let end = u64::try_from(first.max(last)).ok()? + load.size as u64;
        Some(first.min(last) >= 0 && is_dereferenceable(func, base, end, Align::ONE))
    }

    /// Joins strided accesses to neighbouring elements. Loads move up to the first of their group, and stores down to
    /// the last. A group of loads may have gaps, but the wide load must not pass what the next iteration is sure to
    /// read.
    pub fn form_groups(&mut self, func: &Func, shape: &Shape) {
        let is_plain = |access: &Access| !shape.is_nest && !access.is_masked && shape.tested_exits.is_empty();
        let may_skip = shape.may_read_ahead(func);
        let mut order: SmallVec<[u8; 16]> = (0..self.all.len() as u8).collect();
        order.retain(|&mut index| {
            let access = &self.all[usize::from(index)];
            let factor = access.stride.filter(|stride| stride % access.size == 0).map(|stride| stride / access.size);
            is_plain(access)
                && access.stream.is_some()
                && factor.is_some_and(|factor| {
                    (2..=MAX_INTERLEAVED).contains(&factor.abs()) && (factor > 0 || !access.is_store)
                })
        });
        let key =
            |index: u8| Some(&self.all[usize::from(index)]).map(|access| (access.is_store, access.ty, access.stream));
        order.sort_by_key(|&index| key(index));
        let mut rest = &order[..];
        while let Some(&leader) = rest.first() {
            let leader = &self.all[usize::from(leader)];
            let (stride, mut previous) = (leader.stride.unwrap_or_default().abs(), -1);
            let belongs = |&&index: &&u8| {
                let other = &self.all[usize::from(index)];
                let distance =
                    other.distance_from(leader).filter(|_| (other.is_store, other.ty) == (leader.is_store, leader.ty));
                // An element may be loaded again after a store that could have changed it.
                distance.is_some_and(|bytes| {
                    let is_new = bytes > std::mem::replace(&mut previous, bytes);
                    bytes < stride && bytes % other.size == 0 && (is_new || !other.is_store)
                })
            };
            let members;
            (members, rest) = rest.split_at(rest.iter().take_while(belongs).count());
            let is_full = self.leave_no_gap(members);
            let turn = if leader.is_store { members.iter().max() } else { members.iter().min() };
            // With gaps, the wide load starts at an access that every iteration could do.
            let last = &self.all[usize::from(members[members.len() - 1])];
            let lead_from = |sure: &Access| {
                let fits = |lead: &i64| *lead >= 0 && lead % leader.size == 0;
                let reach = last.distance_from(sure)? + last.size;
                leader
                    .distance_from(sure)
                    .filter(fits)
                    .filter(|_| reach <= stride && !sure.is_masked && !sure.needs_next)
            };
            // Going backwards, it ends with one.
            let lead_to_last = || {
                Some(stride - last.distance_from(leader)? - last.size)
                    .filter(|_| !shape.is_masked(func.block_of(last.inst)))
            };
            let gapped = || match leader.stride < Some(0) {
                _ if leader.is_store || !may_skip => None,
                true => lead_to_last(),
                false => self.all.iter().filter_map(lead_from).min(),
            };
            if let Some((&turn, lead)) = turn.zip(is_full.then_some(0).or_else(gapped)) {
                for &index in members {
                    let access = &mut self.all[usize::from(index)];
                    (access.group, access.lead, access.turn, access.rank) =
                        (members.into(), lead, turn.into(), turn.into());
                }
            }
        }
    }

    /// Whether the accesses of a group touch every element from one iteration to the next.
    pub fn leave_no_gap(&self, group: &[u8]) -> bool {
        let at = |index: u8| &self.all[usize::from(index)];
        let elements = group.chunk_by(|&left, &right| at(left).stream == at(right).stream).count();
        Some(elements as i64 * at(group[0]).size) == at(group[0]).stride.map(i64::abs)
    }

    /// How many like values an iteration has side by side, if they fill 128 bits or more, and otherwise one. Loads say
    /// less about what is done with them than stores, so it takes more of them, or one of the `totals` for each.
    pub fn packable_lanes(&self, func: &Func, target: Target, totals: usize) -> u32 {
        let plain = || {
            self.all.iter().filter(|access| !access.is_masked && !access.is_consecutive() && access.stride != Some(0))
        };
        let run_from = |first: &Access| {
            let kind = |access: &Access| (access.ty, access.is_store.then(|| func.op_of(func.operand(access.inst, 0))));
            let has = |lane: &i64| {
                plain().any(|other| other.distance_from(first) == Some(lane * first.size) && kind(other) == kind(first))
            };
            let lanes = 1 << (1 + (1..i64::from(target.bits) / 8 / first.size).take_while(has).count()).ilog2();
            (lanes * first.size >= 16 && (first.is_store || lanes > MAX_INTERLEAVED || lanes as usize <= totals))
                .then_some(lanes as u32)
        };
        if self.reloads_between_stores() {
            return 1;
        }
        plain().filter_map(run_from).max().unwrap_or_else(|| self.row_lanes(func))
    }

    /// Whether a load from another array has to stay between two stores of one, which so cannot be packed.
    fn reloads_between_stores(&self) -> bool {
        self.conflicts.iter().any(|&[first, second]| {
            let (store, load) = (&self.all[first], &self.all[second]);
            let continues = |later: &Access| later.is_store && later.distance_from(store).is_some();
            store.is_store
                && !load.is_store
                && load.distance_from(store).is_none()
                && self.all[second..].iter().any(continues)
        })
    }

    /// How many like values lie side by side in the rows of a block whose stride is not a constant. Across iterations,
    /// each lane would be fetched alone.
    fn row_lanes(&self, func: &Func) -> u32 {
        let loose = self.all.iter().filter(|access| !access.is_masked && access.stream.is_none());
        if loose.clone().count() < MIN_ROW {
            return 1;
        }
        let place =
            |access: &Access| Some((access.is_store, Address::of(func, func.access(access.inst)?.0)?, access.size));
        let mut places: Vec<_> = loose.filter_map(place).collect();
        places.sort_unstable();
        let rows = places.chunk_by(|first, second| second.1.distance_from(&first.1) == Some(first.2));
        rows.map(<[_]>::len).max().filter(|&lanes| lanes >= MIN_ROW).map_or(1, |lanes| 1 << lanes.ilog2())
    }

    /// How many cache lines an iteration touches that the one before did not, by strides of a line or more.
    pub fn new_lines(&self) -> usize {
        let jumps = |access: &&Access| access.stride.is_some_and(|stride| stride.abs() >= LINE_BYTES);
        let line = |access: &Access| {
            access.stream.map(|(stream, offset)| (stream, offset.div_euclid(LINE_BYTES), access.is_store))
        };
        let mut lines: SmallVec<[_; 8]> = self.all.iter().filter(jumps).filter_map(line).collect();
        lines.sort_unstable();
        lines.dedup();
        lines.len()
    }

    /// How many accesses are done lane by lane even with the groups as they are.
    pub fn scattered(&self, shape: &Shape) -> usize {
        let is_scattered = |access: &&Access| {
            let is_whole = access.is_consecutive() || access.is_packed || !access.group.is_empty();
            let is_shuffled = access.table.is_some() || access.period.is_some();
            !is_whole && !is_shuffled && access.stride != Some(0) && shape.varies(access.inst.into())
        };
        self.all.iter().filter(is_scattered).count()
    }

    pub fn grouped(&self) -> usize {
        self.all.iter().filter(|access| !access.group.is_empty()).count()
    }

    pub fn dissolve_groups(&mut self) {
        for (index, access) in self.all.iter_mut().enumerate() {
            (access.group, access.turn, access.rank) = (SmallVec::new(), index, index);
        }
    }

    /// Whether a load reads beyond the last lane's last element.
    pub fn reads_ahead(&self) -> bool {
        self.all.iter().any(|access| match access.group[..] {
            [] => access.needs_next,
            _ if access.stride < Some(0) => access.lead > 0,
            [first, .., last] | [first @ last] => {
                let span = self.all[usize::from(last)].distance_from(&self.all[usize::from(first)]);
                access.needs_next || span.map(|bytes| bytes + access.size) != access.stride
            }
        })
    }
}

impl Access {
    /// Whether another access can touch the same bytes, some iterations later.
    pub fn may_meet(&self, func: &Func, evolution: &mut Evolution, other: &Self, distance: Distance) -> Option<bool> {
        may_meet(func, evolution, [self.subscript.as_ref()?, other.subscript.as_ref()?], &[distance])
    }

    /// The bytes that it may touch in the whole loop.
    pub fn reach(&self) -> Option<Reach> {
        let (address, slowdown) = match self.period {
            Some(period) if period.repeats => (period.undivided, period.length),
            _ => (self.address?, 1),
        };
        Some(Reach {
            inst: self.inst,
            address,
            size: self.span,
            slowdown,
            is_indexed: self.stride.is_none() && !self.is_packed,
        })
    }

    /// Whether it lies between the start of an element and the end of another access to that.
    fn is_earlier_field(&self, func: &Func, other: &Self) -> bool {
        let field = func.access(other.inst).and_then(|(pointer, _)| as_gep(func, pointer));
        let field = field.filter(|(head, _)| head.flags.contains(Flags::INBOUNDS));
        let offset = field.and_then(|(head, operands)| gep_offset(func, head, operands));
        let Some(((offset, behind), stride)) = offset.zip(other.distance_from(self)).zip(self.stride) else {
            return false;
        };
        (0..=offset).contains(&behind) && offset < stride.abs().min(PAGE_BYTES) && self.size <= behind + other.size
    }

    pub fn is_consecutive(&self) -> bool {
        self.stride.map(i64::abs) == Some(self.size)
    }

    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        let ((stream, offset), (other_stream, other_offset)) = self.stream.zip(other.stream)?;
        (stream == other_stream).then_some(offset - other_offset)
    }
}

fn small_constant(evolution: &Evolution, expr: Expr) -> Option<i64> {
    evolution.as_const(expr)?.to_i64().filter(|bytes| (-MAX_BYTES..MAX_BYTES).contains(bytes))
}

/// An address in the first iteration, unless it also moves with an inner loop, and its constant stride.
fn motion(evolution: &Evolution, mut address: Expr, id: Loop) -> Option<(Option<Expr>, i64)> {
    let mut has_start = true;
    while !evolution.is_invariant(address, id) {
        let recurrence = evolution.as_recurrence(address).filter(|found| evolution.is_invariant(found.step, id))?;
        if recurrence.of == id {
            return Some((has_start.then_some(recurrence.start), small_constant(evolution, recurrence.step)?));
        }
        (address, has_start) = (recurrence.start, false);
    }
    Some((has_start.then_some(address), 0))
}
