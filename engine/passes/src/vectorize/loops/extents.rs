//! All the bytes that an access may touch in the whole loop, for those with no constant stride. See [`Extents`].

use irmill_analysis::evolution::{Evolution, Expr, Node, Recurrence};
use irmill_analysis::loops::Loop;
use irmill_analysis::pointers::as_gep;
use irmill_analysis::solver::value_range;
use irmill_ir::{Func, GepStep, Inst, Intrinsic, Value};
use smallvec::SmallVec;

use super::assumptions::{Check, Checks, MAX_COUNT};

/// The most bytes in a step, and in a table that is indexed by data. With [`MAX_COUNT`] it rules out overflow.
const MAX_STEP: i128 = 1 << 28;
const MAX_TABLE: i128 = 1 << 16;
/// The most loops that move one address.
const MAX_LEVELS: u32 = 3;

/// From `low + from` to just before `high + to`.
struct Extent {
    low: Expr,
    high: Expr,
    from: i128,
    to: i128,
    /// The object that it is in, unless it is checked against another part of that.
    object: Option<Value>,
}

/// An access, as far as its extent depends on it.
#[derive(Clone, Copy)]
pub struct Reach {
    pub inst: Inst,
    pub address: Expr,
    pub size: i64,
    /// For how many iterations the address stays before each of its steps.
    pub slowdown: u32,
    /// Whether it may be to a table that is indexed by data.
    pub is_indexed: bool,
}

/// Accesses that differ by a constant share an extent.
pub struct Extents {
    id: Loop,
    /// The loop's back edges, in 64 bits.
    count: Expr,
    all: SmallVec<[Extent; 4]>,
    apart: SmallVec<[[usize; 2]; 4]>,
}

impl Extents {
    pub fn new(id: Loop, count: Expr) -> Self {
        Self { id, count, all: SmallVec::new(), apart: SmallVec::new() }
    }

    /// Notes that two accesses must never meet.
    pub fn keep_apart(
        &mut self,
        func: &Func,
        evolution: &mut Evolution,
        pair: [Reach; 2],
        checks: &mut Checks,
    ) -> Option<()> {
        let bases = pair.map(|access| evolution.base(access.address));
        let [first, second] = pair.map(|access| {
            let address = evolution.address(access.address);
            let ends = self.table_bounds(func, evolution, access).or_else(|| {
                let count = evolution.udiv_int(self.count, access.slowdown.into());
                self.bounds(func, evolution, [address, count], MAX_LEVELS, checks)
            })?;
            // The parts of one object that are to be told apart must not share an extent.
            let object = evolution.base(access.address).filter(|_| bases[0] != bases[1]);
            Some(self.enter(evolution, ends, access.size.into(), object))
        });
        let pair = [first?.min(second?), first?.max(second?)];
        if !self.apart.contains(&pair) {
            self.apart.push(pair);
        }
        Some(())
    }

    /// Lets one extent stand for all that are in one object, which takes fewer checks but spans the gaps too.
    pub fn join_by_object(&mut self, evolution: &mut Evolution) {
        let mut homes: SmallVec<[usize; 16]> = (0..self.all.len()).collect();
        for index in 0..self.all.len() {
            let object = self.all[index].object;
            let Some(home) = self.all[..index].iter().position(|other| object.is_some() && other.object == object)
            else {
                continue;
            };
            let [ours, theirs] = [home, index].map(|index| {
                let Extent { low, high, from, to, .. } = self.all[index];
                [evolution.add_int(low, from), evolution.add_int(high, to)]
            });
            let low = evolution.extreme(Intrinsic::UMin, ours[0], theirs[0], &[]);
            let high = evolution.extreme(Intrinsic::UMax, ours[1], theirs[1], &[]);
            (self.all[home], homes[index]) = (Extent { low, high, from: 0, to: 0, object }, home);
        }
        self.apart.iter_mut().for_each(|pair| *pair = pair.map(|index| homes[index]));
        self.apart.iter_mut().for_each(|pair| pair.sort_unstable());
        self.apart.sort_unstable();
        self.apart.dedup();
    }

    pub fn check_count(&self) -> usize {
        self.apart.len()
    }

    fn enter(&mut self, evolution: &Evolution, [low, high]: [Expr; 2], size: i128, object: Option<Value>) -> usize {
        for (index, extent) in self.all.iter_mut().enumerate() {
            let near = |ours, theirs| {
                evolution.constant_difference(ours, theirs).map(|bytes| bytes.signed()).filter(|&bytes| {
                    extent.object == object && (bytes == 0 || object.is_some() && bytes.abs() < MAX_TABLE)
                })
            };
            if let Some((from, to)) = near(low, extent.low).zip(near(high, extent.high)) {
                (extent.from, extent.to) = (extent.from.min(from), extent.to.max(to + size));
                return index;
            }
        }
        self.all.push(Extent { low, high, from: 0, to: size, object });
        self.all.len() - 1
    }

    pub fn add_checks(&self, evolution: &mut Evolution, checks: &mut Checks) {
        for pair in &self.apart {
            let [first, second] = pair.map(|index| &self.all[index]);
            // They overlap if the second's last byte is fewer bytes after the first's start than both hold, less one.
            let distance = evolution.sub(second.high, first.low);
            let spans = [first, second].map(|extent| evolution.sub(extent.high, extent.low));
            let both = evolution.add(spans[0], spans[1]);
            checks.push(Check {
                distance: evolution.add_int(distance, second.to - 1 - first.from),
                limit: evolution.add_int(both, first.to - first.from + second.to - second.from - 1),
            });
        }
    }

    /// The least and the greatest value of an address.
    fn bounds(
        &self,
        func: &Func,
        evolution: &mut Evolution,
        [expr, own_count]: [Expr; 2],
        levels: u32,
        checks: &mut Checks,
    ) -> Option<[Expr; 2]> {
        match evolution.node(expr).clone() {
            _ if evolution.is_invariant(expr, self.id) => Some([expr; 2]),
            Node::Recurrence(Recurrence { of, start, step }) => {
                let count = if of == self.id { own_count } else { evolution.counts(func, of).exact? };
                let count = evolution.resize(count, false, 64, &[]);
                if ![count, step].iter().all(|&part| evolution.is_invariant(part, self.id)) {
                    return None;
                }
                let [low, high] = self.bounds(func, evolution, [start, own_count], levels.checked_sub(1)?, checks)?;
                checks.extend([small_step(evolution, step), Check::at_most(evolution, count, MAX_COUNT)]);
                let zero = evolution.int(step, 0);
                Some([(low, Intrinsic::SMin), (high, Intrinsic::SMax)].map(|(end, kind)| {
                    let step = evolution.extreme(kind, step, zero, &[]);
                    let travel = evolution.mul(step, count);
                    evolution.add(end, travel)
                }))
            }
            _ => None,
        }
    }

    /// The same for an element of an invariant array whose index has a small range.
    fn table_bounds(&self, func: &Func, evolution: &mut Evolution, access: Reach) -> Option<[Expr; 2]> {
        let (head, operands) = as_gep(func, func.access(access.inst).filter(|_| access.is_indexed)?.0)?;
        let mut ends = [0; 2];
        for step in func.module.gep_steps(head.element(), &operands[1..]) {
            let own = match step? {
                GepStep::Field(offset) => [offset.into(); 2],
                GepStep::Scaled(index, scale) => {
                    let range = value_range(func, index).filter(|range| !range.is_empty())?;
                    range.bounds(true).map(|end| end.saturating_mul(scale.into()))
                }
            };
            if !own.iter().all(|end| (-MAX_TABLE..=MAX_TABLE).contains(end)) {
                return None;
            }
            ends = [ends[0] + own[0], ends[1] + own[1]];
        }
        let header = evolution.loops().header(self.id);
        let table =
            evolution.seen_from(func, operands[0], header).filter(|&table| evolution.is_invariant(table, self.id))?;
        let table = evolution.address(table);
        Some(ends.map(|end| evolution.add_int(table, end)))
    }
}

pub fn small_step(evolution: &mut Evolution, step: Expr) -> Check {
    let raised = evolution.add_int(step, MAX_STEP);
    Check::at_most(evolution, raised, 2 * MAX_STEP)
}
