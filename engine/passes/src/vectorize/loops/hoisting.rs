//! The loads that a vector loop needs before it stores anything, and how far it may read ahead. See [`hoist_loads`].

use irmill_analysis::evolution::{Evolution, Expr, Node, entry_and_next};
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::{base_and_offset, is_sanitized, is_speculatable_load, readable_bytes};
use irmill_ir::{Func, Inst, Intrinsic, Opcode, Value};
use rustc_hash::FxHashSet;

use super::accesses::{Access, Accesses, Stream};
use super::assumptions::{Assumptions, Check, Checks, runs_in_first_iteration};
use super::carried::Carried;
use super::shape::Shape;
use crate::loops::glance::starting_object;
use crate::vectorize::target::lane_bytes;
use crate::vectorize::{Reason, require};

pub const MAY_FAULT: Reason = "the loop can end early, and reading past that may fault";

/// How many levels of operations are looked through, from a test to a load and from a load to a phi.
const MAX_DEPTH: u32 = 3;

/// The object that a load moves through and its size, if all of it may be read. This alone decides whether a vector
/// loop may read beyond the place where the scalar loop stops.
pub fn searched_object(func: &Func, loops: &Loops, load: Inst) -> Option<(Value, u64)> {
    let object = starting_object(func, loops, func.operand(load, 0));
    Some((object, readable_bytes(func, object)?))
}

/// Asks for the [`searched_object`] of the loads that plainly feed an exit, before the loop's evolution is worked out.
pub fn check_searches(func: &Func, loops: &Loops, id: Loop) -> Result<(), Reason> {
    let scan = Scan { func, loops, id };
    let is_blind = loops.exits(func, id).any(|(from, to)| {
        func.op(func.first_non_phi(to)) != Opcode::Unreachable
            && scan.reads_unbounded(func.operand(func.terminator(from), 0), MAX_DEPTH)
    });
    require(!is_blind, MAY_FAULT)
}

struct Scan<'s, 'a> {
    func: &'s Func<'a>,
    loops: &'s Loops,
    id: Loop,
}

impl Scan<'_, '_> {
    fn inside(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|_| !self.loops.is_invariant(self.func, self.id, value))
    }

    fn any_input(&self, inst: Inst, depth: u32, test: fn(&Self, Value, u32) -> bool) -> bool {
        let is_transparent = self.func.op(inst).is_pure() || self.func.op(inst) == Opcode::Load;
        depth > 0 && is_transparent && self.func.operands(inst).iter().any(|&input| test(self, input, depth - 1))
    }

    fn reads_unbounded(&self, value: Value, depth: u32) -> bool {
        let Some(inst) = self.inside(value) else { return false };
        let is_unbounded = self.func.op(inst) == Opcode::Load
            && self.moves(self.func.operand(inst, 0), MAX_DEPTH)
            && searched_object(self.func, self.loops, inst).is_none();
        is_unbounded || self.any_input(inst, depth, Self::reads_unbounded)
    }

    /// A phi that is loaded anew each time may stay as it is.
    fn moves(&self, value: Value, depth: u32) -> bool {
        let Self { func, loops, id } = *self;
        self.inside(value).is_some_and(|inst| match func.op(inst) {
            Opcode::Phi => {
                func.block_of(inst) == loops.header(id)
                    && entry_and_next(func, loops, inst, id).is_some_and(|(_, next)| func.op_of(next) != Opcode::Load)
            }
            _ => self.any_input(inst, depth, Self::moves),
        })
    }
}

/// Marks the loads that feed the test, or a phi whose lanes are made from the lanes before. Those that feed the test of
/// an exit also run in lanes beyond it, so the count is cut to where their objects end.
pub fn hoist_loads(
    func: &Func,
    evolution: &mut Evolution,
    assumptions: &mut Assumptions,
    shape: &mut Shape,
    carried: &Carried,
    accesses: &mut Accesses,
) -> Result<(), Reason> {
    let exits = shape.tested_exits.iter().map(|&block| func.terminator(block));
    let tested = sources(func, evolution, shape, exits.chain(shape.checked_calls.iter().copied()).collect());
    let chained = carried.phis.iter().filter(|(_, role)| role.looks_back()).map(|&(phi, _)| phi);
    let trailed = accesses.all.iter().filter_map(|load| Some([load.inst, accesses.all[load.trails?].inst])).flatten();
    let chained = sources(func, evolution, shape, chained.chain(trailed).collect());
    for load in accesses.all.iter_mut().filter(|access| !access.is_store) {
        load.is_hoisted = tested.contains(&load.inst) || chained.contains(&load.inst);
        if tested.contains(&load.inst) && !shape.tested_exits.is_empty() {
            let readable = keep_in_bounds(func, evolution, assumptions, shape, &accesses.streams, load);
            readable.ok_or(MAY_FAULT)?;
            load.is_masked = false;
        }
    }
    Ok(())
}

/// What these instructions depend on in the loop. Any branch may have a say in what is done under a condition.
pub fn sources(func: &Func, evolution: &Evolution, shape: &Shape, mut work: Vec<Inst>) -> FxHashSet<Inst> {
    let (loops, mut found) = (evolution.loops(), FxHashSet::default());
    let is_inside = |block| loops.contains(shape.id, block);
    let forks =
        loops.blocks(shape.id).iter().filter(|&&block| func.successors(block).filter(|&to| is_inside(to)).count() > 1);
    let mut forks = forks.map(|&block| func.terminator(block));
    while let Some(inst) = work.pop() {
        let block = func.block_of(inst);
        if is_inside(block) && found.insert(inst) {
            work.extend(func.operands(inst).iter().copied().filter_map(Value::as_inst));
            if shape.is_masked(block) || func.op(inst) == Opcode::Phi && block != shape.header {
                work.extend(&mut forks);
            }
        }
    }
    found
}

fn keep_in_bounds(
    func: &Func,
    evolution: &mut Evolution,
    assumptions: &mut Assumptions,
    shape: &mut Shape,
    streams: &[Stream],
    load: &Access,
) -> Option<()> {
    let (stream, offset) = load.stream.filter(|_| !is_sanitized(func))?;
    if streams[stream].stride == 0 {
        let is_sure = runs_in_first_iteration(func, evolution, shape.id, func.block_of(load.inst));
        return (is_sure || is_speculatable_load(func, load.inst)).then_some(());
    }
    let (iterations, most) =
        iterations_in_bounds(func, evolution, &mut assumptions.checks, load.inst, (streams[stream], offset))?;
    shape.count = evolution.extreme(Intrinsic::UMin, shape.count, iterations, &[]);
    shape.max_count = Some(shape.max_count.unwrap_or(u64::MAX).min(most));
    Some(())
}

/// For how many iterations a load at an offset from a stream stays in its [`searched_object`], once the checks have
/// passed, and a bound on the back edges among them.
pub fn iterations_in_bounds(
    func: &Func,
    evolution: &mut Evolution,
    checks: &mut Checks,
    load: Inst,
    (Stream { start, stride }, offset): (Stream, i64),
) -> Option<(Expr, u64)> {
    let base = evolution.base(start)?;
    let (within, skipped) = base_and_offset(func, base);
    let (_, bytes) = searched_object(func, evolution.loops(), load).filter(|&(object, _)| object == within)?;
    let last = i128::from(bytes.checked_sub(lane_bytes(func.ty(load))? as u64).filter(|&bytes| bytes < 1 << 47)?);
    let origin = evolution.of(func, base).filter(|&origin| matches!(evolution.node(origin), Node::Value(_)))?;
    let first = evolution.sub(start, origin);
    let (first, end) = (evolution.add_int(first, i128::from(offset) + i128::from(skipped)), evolution.int(first, last));
    checks.push(Check::at_most(evolution, first, last));
    let room = if stride < 0 { first } else { evolution.sub(end, first) };
    let steps = evolution.udiv_int(room, stride.abs().into());
    Some((evolution.add_int(steps, 1), last as u64 / stride.unsigned_abs()))
}
