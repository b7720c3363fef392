//! Searches backwards for what some bytes hold, without changing the function.

use std::ops::Range;
use std::rc::Rc;

use irmill_analysis::alias::{Alias, Location, Overlap, Tags};
use irmill_analysis::fold::load_constant_at;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::poison::is_never_poison;
use irmill_ir::{Block, DomTree, Func, Inst, Opcode, TypeId, Value};
use smallvec::SmallVec;

use crate::edit::Builder;
use crate::loops::find_twin;
use crate::memory::accesses::{Access, Accesses, Bytes, Kind};
use crate::sroa::convert::can_convert;

/// The steps that one load may take. An access costs one, an edge two and an alias query four.
const STEPS_PER_LOAD: i32 = 320;
const STEPS_PER_COLD_LOAD: i32 = 64;
/// How many operations of an address are restated for a predecessor.
const MAX_ADDRESS_DEPTH: u32 = 3;
/// The most blocks in a loop whose loads are carried from one iteration to the next.
const MAX_SEARCH_BLOCKS: usize = 8;

/// The bytes that are wanted, as they are named at one point.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Place {
    pub bytes: Bytes,
    pub location: Location,
}

#[derive(Clone, Copy)]
pub(super) enum Source {
    /// They start this many bytes into a value.
    Part(Value, u64),
    /// Each is this byte.
    Repeated(Value),
}

pub(super) enum Scan {
    Found(Source),
    Clobbered,
    Untouched,
}

/// The preheader of the loop around a load. A search stops there, since a load can be put there if it has no source.
#[derive(Clone, Copy)]
pub(super) struct Entrance {
    pub block: Block,
    pub place: Place,
    is_reached: bool,
}

pub(super) struct Search<'a> {
    pub dom: &'a DomTree,
    loops: Rc<Loops>,
    pub accesses: Accesses,
    /// By access, what an eliminated load was replaced with.
    pub stand_ins: Vec<Value>,
    /// The blocks that the present load has been followed into, with the place at their end.
    seen: Vec<(Block, Place)>,
    /// By block, where it may be in `seen`.
    seen_at: Vec<u32>,
    /// The sources in those blocks.
    pub found: Vec<(Block, Source)>,
    /// Whether a path went round a cycle.
    pub has_cycled: bool,
    entrance: Option<Entrance>,
    alias: Alias,
    ty: TypeId,
    steps: i32,
}

impl<'a> Search<'a> {
    pub fn new(func: &Func, dom: &'a DomTree, loops: Rc<Loops>, accesses: Accesses) -> Self {
        let (stand_ins, seen_at) = (vec![Value::NONE; accesses.list.len()], vec![0; func.block_rows()]);
        let (seen, found, alias) = (Vec::new(), Vec::new(), Alias::new());
        Self {
            dom,
            loops,
            accesses,
            stand_ins,
            seen,
            seen_at,
            found,
            has_cycled: false,
            entrance: None,
            alias,
            ty: TypeId::VOID,
            steps: 0,
        }
    }

    pub fn start(&mut self, ty: TypeId, is_hot: bool) {
        (self.ty, self.steps, self.has_cycled) = (ty, if is_hot { STEPS_PER_LOAD } else { STEPS_PER_COLD_LOAD }, false);
        self.seen.clear();
        self.found.clear();
    }

    /// Makes the search stop before the loop around a block, if the place has the same name there.
    pub fn stay_in_loop(&mut self, func: &Func, block: Block, place: Place) {
        let is_fixed = |&id: &Loop| self.loops.is_invariant(func, id, place.location.pointer);
        let preheader = self.loops.innermost(block).filter(is_fixed).and_then(|id| self.loops.preheader(func, id));
        self.entrance = preheader.map(|block| Entrance { block, place, is_reached: false });
    }

    /// Lets the search go on before the loop. Gives the entrance if a path has led to it.
    pub fn leave_loop(&mut self) -> Option<Entrance> {
        self.entrance.take().filter(|entrance| entrance.is_reached)
    }

    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_sub_unsigned(steps as u32);
        self.steps > 0
    }

    /// Goes up through some of a block's accesses. Above a copy that wrote the place, it is that copy's source.
    pub fn scan(&mut self, func: &mut Func, block: Block, range: Range<usize>, place: &mut Place) -> Scan {
        for index in range.rev() {
            let Access { inst, kind, bytes } = self.accesses.list[index];
            if !self.spend(1) {
                return Scan::Clobbered;
            }
            let (is_related, inner) = (bytes.base == place.bytes.base, (place.bytes.offset - bytes.offset) as u64);
            let source = match kind {
                Kind::Load if bytes.covers(place.bytes) => {
                    let value = self.stand_ins[index].get().unwrap_or(inst.into());
                    let stands = value.as_inst().is_none_or(|def| func.is_placed(def));
                    if !stands || !self.can_yield(func, func.ty(value)) || self.may_spread_poison(func, value, inner) {
                        continue;
                    }
                    Some(Source::Part(value, inner))
                }
                Kind::Lifetime if is_related => Some(Source::Part(func.module.undef(self.ty), 0)),
                Kind::Load | Kind::Lifetime | Kind::Observer => continue,
                _ if !func.is_placed(inst) || is_related && !bytes.overlaps(place.bytes) => continue,
                _ if !is_related => {
                    if self.spend(4) && !self.alias.may_clobber(func, inst, place.location) {
                        continue;
                    }
                    // Round a loop, the walk has yet to give equal addresses one name.
                    let stored = (kind == Kind::Store && self.has_cycled).then(|| Location::of(func, inst)).flatten();
                    let is_same =
                        stored.is_some_and(|stored| self.alias.overlap(func, stored, place.location) == Overlap::Exact);
                    is_same
                        .then(|| func.operand(inst, 0))
                        .filter(|&value| func.ty(value) == self.ty)
                        .map(|value| Source::Part(value, 0))
                }
                _ if !bytes.covers(place.bytes) => None,
                Kind::Store => {
                    let value = func.operand(inst, 0);
                    self.can_yield(func, func.ty(value)).then_some(Source::Part(value, inner))
                }
                Kind::Fill => is_plain(func, self.ty).then(|| Source::Repeated(func.operand(inst, 2))),
                _ => {
                    let Some(from) = Bytes::of_argument(func, inst, 1) else { return Scan::Clobbered };
                    let bytes = Bytes { offset: from.offset + inner as i64, size: place.bytes.size, ..from };
                    *place = Place { bytes, location: bytes.location() };
                    let Some(constant) = load_constant_at(func, bytes.base, bytes.offset, self.ty) else { continue };
                    Some(Source::Part(constant, 0))
                }
            };
            return source.map_or(Scan::Clobbered, Scan::Found);
        }
        match func.def(place.bytes.base, Opcode::Alloca) {
            Some(slot) if func.block_of(slot) == block => Scan::Found(Source::Part(func.module.undef(self.ty), 0)),
            _ if block == func.entry() => Scan::Clobbered,
            _ => Scan::Untouched,
        }
    }

    fn can_yield(&self, func: &Func, whole: TypeId) -> bool {
        whole == self.ty || is_plain(func, whole) && is_plain(func, self.ty)
    }

    /// Whether a loaded value may be poison through bytes that the wanted load, or its lane, does not read.
    fn may_spread_poison(&self, func: &Func, loaded: Value, offset: u64) -> bool {
        let types = &func.module.types;
        let [theirs, ours] = [func.ty(loaded), self.ty].map(|ty| u64::from(types.scalar_bits(ty)));
        let keeps_lanes_whole = ours.is_multiple_of(theirs) && (8 * offset).is_multiple_of(theirs);
        func.ty(loaded) != self.ty && !keeps_lanes_whole && !is_never_poison(func, loaded)
    }

    /// Whether every path to the end of a block has a source. If not, nothing is noted.
    pub fn explore(&mut self, func: &mut Func, block: Block, place: Place) -> bool {
        let marks = (self.seen.len(), self.found.len(), self.entrance);
        let is_available = self.follow_paths(func, block, place).is_some();
        if !is_available {
            self.seen.truncate(marks.0);
            self.found.truncate(marks.1);
            self.entrance = marks.2;
        }
        is_available
    }

    fn follow_paths(&mut self, func: &mut Func, block: Block, place: Place) -> Option<()> {
        let mut next = self.seen.len();
        self.reach(block, place)?;
        while let Some(&(block, mut place)) = self.seen.get(next) {
            next += 1;
            match self.scan(func, block, self.accesses.of(block), &mut place) {
                Scan::Found(source) => self.found.push((block, source)),
                Scan::Clobbered => return None,
                Scan::Untouched => {
                    if !self.spend(2 * func.predecessor_count(block)) {
                        return None;
                    }
                    let mut edge = func.first_use(block.into());
                    while let Some(slot) = edge {
                        let from = func.block_of(func.user(slot));
                        let place = self.cross(func, from, block, place)?;
                        self.reach(from, place)?;
                        edge = func.next_use(slot);
                    }
                }
            }
        }
        Some(())
    }

    /// `None` if the block was reached for another place, since it can hand on only one value.
    fn reach(&mut self, block: Block, place: Place) -> Option<()> {
        if let Some(entrance) = self.entrance.as_mut().filter(|entrance| entrance.block == block) {
            if entrance.place == place || entrance.is_reached {
                entrance.is_reached = true;
                return (entrance.place == place).then_some(());
            }
            self.entrance = None;
        }
        match self.seen.get(self.seen_at[block.index()] as usize) {
            Some(&(seen, earlier)) if seen == block => (earlier == place).then_some(()),
            _ => {
                self.seen_at[block.index()] = self.seen.len() as u32;
                self.seen.push((block, place));
                Some(())
            }
        }
    }

    /// The place at the start of `to`, as it is named at the end of `from`.
    pub fn cross(&mut self, func: &mut Func, from: Block, to: Block, place: Place) -> Option<Place> {
        let is_back_edge = self.dom.position(from) >= self.dom.position(to);
        self.has_cycled |= is_back_edge;
        let Bytes { base, offset, size } = place.bytes;
        if base.as_inst().is_none_or(|def| func.block_of(def) != to) {
            return Some(place);
        }
        // Carrying an array's element into the next iteration would keep the loop from being vectorized.
        let could_be_vectorized = || !self.has_search_exit(func, to);
        let depth = if is_back_edge && could_be_vectorized() { 0 } else { MAX_ADDRESS_DEPTH };
        let pointer = self.restate(func, [from, to], base, depth, false)?;
        let start = Bytes::at(func, pointer, size as u64).filter(|start| start.base != base || start.offset == 0)?;
        let bytes = Bytes { offset: start.offset + offset, ..start };
        let tags = if self.accesses.has_varying_scopes { Tags::default() } else { place.location.tags };
        Some(Place { bytes, location: Location { tags, ..bytes.location() } })
    }

    /// Whether a loop is left by what it has just read, and also writes, as a sort's inner loop does.
    fn has_search_exit(&self, func: &Func, header: Block) -> bool {
        let Some(id) = self.loops.headed_by(header).filter(|&id| self.loops.blocks(id).len() <= MAX_SEARCH_BLOCKS)
        else {
            return false;
        };
        let tests_memory = |(from, _): (Block, Block)| {
            let test = func.branch(from).and_then(|(condition, _)| condition.as_inst());
            test.is_some_and(|test| func.operands(test).iter().any(|&side| func.op_of(side) == Opcode::Load))
        };
        self.loops.exits(func, id).any(tests_memory)
            && self.loops.insts(func, id).any(|inst| func.op(inst) == Opcode::Store)
    }

    /// What a value would be if its block were entered along an edge, as a value that is available before the edge.
    /// With `make`, the instructions that this lacks are made.
    pub fn restate(&self, func: &mut Func, edge: [Block; 2], value: Value, depth: u32, make: bool) -> Option<Value> {
        let Some(inst) = value.as_inst().filter(|&def| func.block_of(def) == edge[1]) else { return Some(value) };
        let (head, end) = (func.head(inst), func.terminator(edge[0]));
        if head.op == Opcode::Phi {
            return func.incoming_from(inst, edge[0]);
        }
        if depth == 0 || !head.op.is_pure() || head.op == Opcode::Freeze || !func.is_speculatable(inst) {
            return None;
        }
        let mut operands = SmallVec::<[Value; 4]>::from_slice(func.operands(inst));
        for operand in &mut operands {
            *operand = self.restate(func, edge, *operand, depth - 1, make)?;
        }
        let twin = find_twin(func, self.dom, head, &operands, end).map(Inst::value);
        twin.or_else(|| make.then(|| Builder::new(func, end).emit(head, &operands)))
    }
}

/// Whether a type can be made from, and cut into, the bytes of an integer of modest width.
fn is_plain(func: &Func, ty: TypeId) -> bool {
    let types = &func.module.types;
    let lane = types.scalar(ty);
    can_convert(func, ty)
        && types.store_size(ty).is_some_and(|size| size <= 64)
        && (!types.is_ptr(lane) || types.layout().is_integral(types.space(lane)))
}
