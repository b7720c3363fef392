//! All the bytes that an access may touch in the whole loop, for those with no constant stride. See [`Extents`].

use irmill_analysis::evolution::{Evolution, Expr, Node, Recurrence};
use irmill_analysis::pointers::as_gep;
use irmill_analysis::solver::value_range;
use irmill_ir::{Func, GepStep, Intrinsic};
use smallvec::SmallVec;

use super::accesses::Access;
use super::assumptions::{Check, Checks, MAX_COUNT};
use super::shape::Shape;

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
}

/// Accesses that differ by a constant share an extent.
#[derive(Default)]
pub struct Extents {
    all: SmallVec<[Extent; 4]>,
    apart: SmallVec<[[usize; 2]; 4]>,
}

impl Extents {
    /// Notes that two accesses must never meet. There is little hope of that within one object.
    pub fn keep_apart(
        &mut self,
        func: &Func,
        evolution: &mut Evolution,
        shape: &Shape,
        pair: [&Access; 2],
        checks: &mut Checks,
    ) -> Option<()> {
        (evolution.base(pair[0].address?) != evolution.base(pair[1].address?)).then_some(())?;
        let [first, second] = pair.map(|access| {
            let address = evolution.address(access.address?);
            let ends = table_bounds(func, evolution, shape, access)
                .or_else(|| bounds(func, evolution, shape, address, MAX_LEVELS, checks))?;
            Some(self.enter(evolution, ends, access.size.into()))
        });
        let pair = [first?.min(second?), first?.max(second?)];
        self.apart.extend((!self.apart.contains(&pair)).then_some(pair));
        Some(())
    }

    fn enter(&mut self, evolution: &Evolution, [low, high]: [Expr; 2], size: i128) -> usize {
        for (index, extent) in self.all.iter_mut().enumerate() {
            let near = |ours, theirs| {
                evolution
                    .constant_difference(ours, theirs)
                    .map(|bytes| bytes.signed())
                    .filter(|bytes| bytes.abs() < MAX_TABLE)
            };
            if let Some((from, to)) = near(low, extent.low).zip(near(high, extent.high)) {
                (extent.from, extent.to) = (extent.from.min(from), extent.to.max(to + size));
                return index;
            }
        }
        self.all.push(Extent { low, high, from: 0, to: size });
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
}

pub fn small_step(evolution: &mut Evolution, step: Expr) -> Check {
    let raised = evolution.add_int(step, MAX_STEP);
    Check::at_most(evolution, raised, 2 * MAX_STEP)
}

/// The least and the greatest value of an address.
fn bounds(
    func: &Func,
    evolution: &mut Evolution,
    shape: &Shape,
    expr: Expr,
    levels: u32,
    checks: &mut Checks,
) -> Option<[Expr; 2]> {
    match evolution.node(expr).clone() {
        _ if evolution.is_invariant(expr, shape.id) => Some([expr; 2]),
        Node::Recurrence(Recurrence { of, start, step }) => {
            let count = if of == shape.id { shape.count } else { evolution.counts(func, of).exact? };
            let count = evolution.resize(count, false, 64, &[]);
            [count, step].iter().all(|&part| evolution.is_invariant(part, shape.id)).then_some(())?;
            let [low, high] = bounds(func, evolution, shape, start, levels.checked_sub(1)?, checks)?;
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
fn table_bounds(func: &Func, evolution: &mut Evolution, shape: &Shape, access: &Access) -> Option<[Expr; 2]> {
    let (head, operands) = as_gep(func, func.access(access.inst).filter(|_| access.stride.is_none())?.0)?;
    let mut ends = [0; 2];
    for step in func.module.gep_steps(head.element(), &operands[1..]) {
        let own = match step? {
            GepStep::Field(offset) => [offset.into(); 2],
            GepStep::Scaled(index, scale) => {
                let range = value_range(func, index).filter(|range| !range.is_empty())?;
                range.bounds(true).map(|end| end.saturating_mul(scale.into()))
            }
        };
        own.iter().all(|end| (-MAX_TABLE..=MAX_TABLE).contains(end)).then_some(())?;
        ends = [ends[0] + own[0], ends[1] + own[1]];
    }
    let table = evolution
        .seen_from(func, operands[0], shape.header)
        .filter(|&table| evolution.is_invariant(table, shape.id))?;
    let table = evolution.address(table);
    Some(ends.map(|end| evolution.add_int(table, end)))
}
