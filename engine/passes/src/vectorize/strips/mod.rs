//! `loop-interchange`, `loop-distribute` and `loop-unroll-and-jam`: the body of a loop is cut into parts, and each part
//! is run for a whole strip of iterations before the next one is.
//!
//! ```text
//! for j { a; for k { b }; c }    →    for each strip { for j { a }; for k { for j { b } }; for j { c } }
//! ```
//!
//! Values that pass from one part to another, or round the inner loop, wait in small arrays on the stack. So the nest
//! need not be perfect, and sums keep their order. The old loop stays for when a run-time check fails. In a [`jam`], a
//! strip is so short that it is unrolled, and the values stay in registers.

mod body;
mod distribute;
mod emit;
mod interchange;
mod jam;
mod legality;

use irmill_analysis::alias::Alias;
use irmill_analysis::dependence::FAR;
use irmill_analysis::evolution::Evolution;
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Flags, Func, Inst, Opcode, Value};
use rustc_hash::FxHashMap;

use super::loops::assumptions::{Check, MAX_COUNT, expand_checks, open_checks};
use super::target::lane_bytes;
use super::{Reason, is_worth_preparing, require};
use crate::Context;
use crate::edit::{Builder, SsaBuilder};
use crate::induction::Expander;
use crate::loops::form::{canonical_loops, close_loop};
use body::Body;

/// The most arrays, and run-time checks, for one loop.
const MAX_BUFFERS: usize = 6;
const MAX_CHECKS: usize = 24;
/// A loop with fewer back edges is left as it is.
const MIN_COUNT: u64 = 15;

/// Instructions that run together, for all iterations of a strip.
#[derive(Default)]
struct Part {
    /// In order. What follows from the inductions alone is missing, and computed wherever it is needed.
    insts: Vec<Inst>,
    /// The inner loop that they are the body of, as an index into [`Body::inners`].
    inner: Option<usize>,
    /// Whether that loop goes outside.
    is_swapped: bool,
    /// In a jam, a load and the store that updates it, if all iterations of the outer loop share their address.
    kept: Option<[Inst; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Interchange,
    Distribution,
    Jam,
}

struct Plan {
    kind: Kind,
    body: Body,
    parts: Vec<Part>,
    /// For each value that waits in an array, the array's number. A phi shares that of the value that comes round.
    buffers: FxHashMap<Inst, usize>,
    /// The steps of the inductions, and the back edges of the loop and of each inner one.
    steps: FxHashMap<Inst, Value>,
    count: Value,
    inner_counts: Vec<Value>,
    /// Whether the new loops may run.
    is_safe: Value,
}

pub fn interchange_loops(func: &mut Func, cx: &mut Context) {
    run(func, cx, Kind::Interchange);
}

pub fn distribute_loops(func: &mut Func, cx: &mut Context) {
    run(func, cx, Kind::Distribution);
}

pub fn jam_loops(func: &mut Func, cx: &mut Context) {
    run(func, cx, Kind::Jam);
}

impl Kind {
    /// A quick look, which spares most loops the cost of their evolution.
    fn may_suit(self, func: &Func, loops: &Loops, id: Loop) -> bool {
        if self == Self::Distribution {
            return distribute::may_pay(func, loops, id);
        }
        !loops.is_innermost(id) && loops.nest(id).skip(1).all(|inner| loops.blocks(inner).len() == 1)
    }

    fn cut(self, func: &Func, evolution: &mut Evolution, body: &Body) -> Option<Vec<Part>> {
        match self {
            Self::Interchange => interchange::cut(func, evolution, body),
            Self::Distribution => distribute::cut(func, evolution, body),
            Self::Jam => jam::cut(func, evolution, body),
        }
    }

    fn counter(self) -> &'static str {
        match self {
            Self::Interchange => "interchanged",
            Self::Distribution => "distributed",
            Self::Jam => "unrolled and jammed",
        }
    }
}

fn run(func: &mut Func, cx: &mut Context, kind: Kind) {
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    let (mut evolution, mut plans) = (None, Vec::new());
    // Later loops come first: their plans name results of earlier ones, which are about to get phis.
    for id in loops.all().rev().filter(|&id| loops.is_shallow(id)) {
        if !kind.may_suit(func, &loops, id) {
            continue;
        }
        let evolution = evolution.get_or_insert_with(|| Evolution::new(dom.clone(), loops.clone()));
        let Some(body) = Body::of(func, evolution, id) else { continue };
        let Some(parts) = kind.cut(func, evolution, &body) else { continue };
        if loops.nest(id).all(|inner| is_worth_preparing(func, &loops, inner)) {
            match plan(func, evolution, kind, body, parts) {
                Ok(plan) => plans.push(plan),
                Err(reason) => cx.remark(func, &loops, id, Err(reason)),
            }
        }
    }
    let (mut ssa, has_plans) = (SsaBuilder::default(), !plans.is_empty());
    for plan in plans {
        if close_loop(func, &dom, &loops, plan.body.id, &mut ssa).is_some() {
            cx.remark(func, &loops, plan.body.id, Ok(kind.counter()));
            cx.count_many("versioned", usize::from(plan.is_safe != Value::TRUE));
            cx.count_many("unrolled and jammed", emit::emit(func, &loops, &plan));
        }
    }
    if has_plans {
        cx.remove_unreachable(func);
    }
}

/// The error is a counter's name.
fn plan(func: &mut Func, evolution: &mut Evolution, kind: Kind, body: Body, parts: Vec<Part>) -> Result<Plan, Reason> {
    let homes =
        parts.iter().enumerate().flat_map(|(index, part)| part.insts.iter().map(move |&inst| (inst, index))).collect();
    let mut buffers = find_buffers(func, &body, &parts, &homes)?;
    buffers.retain(|_, _| kind != Kind::Jam);
    let furthest = match kind {
        Kind::Jam => emit::JAM as i64 - 1,
        _ if buffers.is_empty() => FAR,
        _ => i64::from(emit::STRIP) - 1,
    };
    let mut checks = legality::checks(func, evolution, &mut Alias::new(), &body, (&parts, furthest), &homes)?;
    // The loop that ends up inside must be long. The other need only fill a jam.
    let (short, long) = (emit::JAM, MIN_COUNT.into());
    let [inner_least, own_least] = if kind == Kind::Jam { [long, short] } else { [short, long] };
    let rectangles = body.inners.iter().filter(|inner| inner.slope == 0);
    for (count, least) in rectangles.map(|inner| (inner.count, inner_least)).chain([(body.count, own_least)]) {
        checks.push(Check { distance: count, limit: evolution.int(count, least) });
    }
    // The sides of a triangle must not wrap.
    for inner in body.inners.iter().filter(|inner| inner.slope != 0) {
        checks.extend([inner.count, body.count].map(|count| Check::at_most(evolution, count, MAX_COUNT)));
        checks.extend((inner.slope < 0).then_some(Check { distance: inner.count, limit: body.count }));
    }
    let checks = open_checks(evolution, checks).ok_or(legality::DEPENDENT)?;
    require(checks.len() <= MAX_CHECKS, "left: too many pointers may overlap")?;

    let end = func.terminator(body.preheader);
    let expand = || {
        let mut expander = Expander::in_preheader(func, evolution, body.id)?;
        let mut is_safe = expand_checks(func, evolution, &mut expander, &checks, end)?;
        for &(condition, outcome) in &body.guards {
            let mut builder = Builder::new(func, end);
            let condition = builder.freeze(condition);
            let holds = if outcome { condition } else { builder.not(condition) };
            is_safe = builder.binary(Opcode::And, Flags::NONE, holds, is_safe);
        }
        let mut expand = |expr| expander.expand(func, evolution, expr);
        let steps = body.inductions.iter().map(|&(phi, step)| Some((phi, expand(step)?))).collect::<Option<_>>()?;
        let inner_counts = body.inners.iter().map(|inner| expand(inner.count)).collect::<Option<_>>()?;
        Some((steps, expand(body.count)?, inner_counts, is_safe))
    };
    let (steps, count, inner_counts, is_safe) = { expand }().ok_or("left: not in canonical form")?;
    Ok(Plan { kind, body, parts, buffers, steps, count, inner_counts, is_safe })
}

fn find_buffers(
    func: &Func,
    body: &Body,
    parts: &[Part],
    homes: &FxHashMap<Inst, usize>,
) -> Result<FxHashMap<Inst, usize>, Reason> {
    const TOO_MANY: Reason = "left: too many values would have to wait";
    let (mut buffers, mut count) = (FxHashMap::default(), 0);
    for part in parts.iter().filter(|part| part.inner.is_some()) {
        for &phi in part.insts.iter().filter(|&&inst| func.op(inst) == Opcode::Phi) {
            // After the inner loop, the array holds the next value and not the phi's.
            let is_used_later = func.users(phi.into()).any(|user| func.block_of(user) != func.block_of(phi));
            require(!is_used_later, TOO_MANY)?;
            buffers.insert(phi, count);
            if let Some(next) = body.entry_and_next(func, phi)[1]
                .as_inst()
                .filter(|next| part.insts.contains(next) && func.op(*next) != Opcode::Phi)
            {
                buffers.entry(next).or_insert(count);
            }
            count += 1;
        }
    }
    // An inner loop's inductions exist only while it runs.
    for inner in &body.inners {
        let mut derived = func.insts(inner.block).filter(|&inst| body.is_derived(inst));
        require(derived.all(|inst| func.users(inst.into()).all(|user| func.block_of(user) == inner.block)), TOO_MANY)?;
    }
    for (index, part) in parts.iter().enumerate() {
        for &user in &part.insts {
            // The part before an inner loop puts its phis' first values into their own arrays.
            let starts_inner = part.inner.is_some() && func.op(user) == Opcode::Phi;
            for input in func.operands(user).iter().filter_map(|&operand| body.resolve(operand).as_inst()) {
                let Some(&home) = homes.get(&input).filter(|&&home| home != index) else { continue };
                require(home < index, "left: a value is carried round the outer loop")?;
                let is_first_value =
                    starts_inner && home + 1 == index && body.entry_and_next(func, user)[1] != input.into();
                if !is_first_value && !buffers.contains_key(&input) {
                    buffers.insert(input, count);
                    count += 1;
                }
            }
        }
    }
    require(count <= MAX_BUFFERS && buffers.keys().all(|&inst| lane_bytes(func.ty(inst)).is_some()), TOO_MANY)?;
    Ok(buffers)
}
