//! Puts a planned scan into the function. See [`build`].

use irmill_analysis::loops::Loops;
use irmill_ir::{AttachmentKind, Block, DomTree, Flags, Func, Head, Intrinsic, Opcode, Predicate, TypeId, Value};

use super::idle::Step;
use super::{MIN_TRIPS, Skip};
use crate::edit::cfg::set_incoming;
use crate::edit::{Builder, SsaBuilder};
use crate::loops::copy::{Copier, Frame, Iteration, Values, add_entries, add_header_phis};
use crate::loops::form::close_loop;
use crate::vectorize::emit::emit;
use crate::vectorize::graph::{Op, Place};
use crate::vectorize::loops::hints::{mark_scanned, mark_vectorized};
use crate::vectorize::loops::skeleton::{advance, end_with, favor_second_edge, merge, new_block};

/// Finding a busy iteration takes as long as this many idle ones do in the scalar loop.
const FIND_COST: i128 = 24;
/// The scan starts with credit for one in so many of the iterations, which is the most that dense data can lose.
const CREDIT_SHARE: i128 = 8;

/// A copy of the body does each busy iteration that the scan finds. Skipped iterations earn credit and busy ones spend
/// it. When it runs out or the end is near, the old loop does the rest.
///
/// ```text
/// preheader ─▶ resume ─▶ scan ⇄ test ─▶ found ─▶ stop ─▶ enter ─▶ old loop
///     │          ▲         └──────────────────────▲ │      ▲
///     │          └────────── copy of the body ◀─────┘      │
///     └────────────────────────────────────────────────────┘
/// ```
pub fn build(func: &mut Func, dom: &DomTree, loops: &Loops, skip: Skip) -> Option<()> {
    let Skip { id, steps, mut graph, lanes, position, states, busy, limit, .. } = skip;
    let frame @ Frame { header, latch, .. } = Frame::of(func, loops, id)?;
    close_loop(func, dom, loops, id, &mut SsaBuilder::default())?;
    frame.forget_scopes(func);
    let (preheader, hints) = (frame.preheader(func), func.attached(func.terminator(latch), AttachmentKind::LOOP));
    let [resume, scan, test, found, stop] = [(); 5].map(|()| new_block(func, header, latch));
    let (body, enter) = (func.add_block_before(header), new_block(func, header, latch));

    let mut builder = before_end(func, preheader);
    let [zero, least] = [0, MIN_TRIPS.into()].map(|number| builder.int(TypeId::I64, number));
    let is_long = builder.compare(Predicate::Uge, limit, least);
    let first_credit = builder.binary_by(Opcode::LShr, Flags::NONE, limit, CREDIT_SHARE.ilog2().into());
    let entries = frame.inputs(func, preheader);
    let starts: Values = [zero, first_credit].into_iter().chain(entries.iter().copied()).collect();
    let phis = add_header_phis(func, &starts, resume, preheader);
    let (begun, credit, resumed) = (phis[0], phis[1], &phis[2..]);
    end_with(func, preheader, Some(is_long), &[resume, enter]);
    favor_second_edge(func, func.terminator(preheader));
    end_with(func, resume, None, &[scan]);

    // The last iteration is always left to the old loop.
    let at = func.add_phi(scan, TypeId::I64);
    let mut builder = before_end(func, scan);
    let beyond = builder.binary_by(Opcode::Add, Flags::NONE, at.into(), lanes.into());
    let has_room = builder.compare(Predicate::Ule, beyond, limit);
    [(begun, resume), (beyond, test)].into_iter().for_each(|(value, from)| func.add_incoming(at, value, from));
    end_with(func, scan, Some(has_room), &[test, stop]);

    graph[position].op = Op::Value(at.into());
    for (phi, node) in states {
        graph[node].op = Op::Value(resumed[steps.iter().position(|(other, _)| *other == phi).expect("a header phi")]);
    }
    let ends = [resume, test].map(|block| func.terminator(block));
    let mask = emit(func, &graph, &|place| ends[usize::from(place != Place::Setup)])[busy.index()];
    let bits_type = func.module.types.int(lanes);
    let bits = func.insert(ends[1], Head::new(Opcode::BitCast, bits_type), &[mask]).into();
    let mut builder = before_end(func, test);
    let none = builder.int(bits_type, 0);
    let is_idle = builder.compare(Predicate::Eq, bits, none);
    end_with(func, test, Some(is_idle), &[scan, found]);
    mark_vectorized(func, test, None);

    let mut builder = before_end(func, found);
    let bits = builder.resize(bits, TypeId::I64, false);
    let lane = builder.intrinsic(Intrinsic::Cttz, &[bits, Value::TRUE]);
    let first_busy = builder.binary(Opcode::Add, Flags::NONE, at.into(), lane);
    end_with(func, found, None, &[stop]);

    let reached = merge(func, stop, [(at.into(), scan), (first_busy, found)]);
    let is_found = merge(func, stop, [(Value::FALSE, scan), (Value::TRUE, found)]);
    let mut builder = before_end(func, stop);
    let skipped = builder.binary(Opcode::Sub, Flags::NONE, reached, begun);
    let earned = builder.binary(Opcode::Add, Flags::NONE, credit, skipped);
    let [left, next] =
        [(earned, -FIND_COST), (reached, 1)].map(|(value, by)| builder.binary_by(Opcode::Add, Flags::NONE, value, by));
    let can_pay = builder.compare(Predicate::Sge, left, zero);
    let goes_on = builder.binary(Opcode::And, Flags::NONE, is_found, can_pay);
    let catch_up = |(&(_, step), &start): (&(_, Step), &Value)| {
        let step = match step {
            Step::Still => return start,
            Step::Bytes(bytes) => builder.int(TypeId::I64, bytes.into()),
            Step::By(step) => step,
        };
        advance(&mut builder, start, step, skipped)
    };
    let inputs: Values = steps.iter().zip(resumed).map(catch_up).collect();
    end_with(func, stop, Some(goes_on), &[body, enter]);

    // Below the limit, the latch does not leave the loop.
    let mut copier = Copier::default();
    if let Some(end) =
        copier.copy(func, frame, Iteration { start: body, inputs: &inputs, next: resume, decided: &[(latch, header)] })
    {
        let outputs: Values = [next, left].into_iter().chain(copier.outputs(func, frame)).collect();
        add_entries(func, &phis, &outputs, end);
    }
    copier.values.sweep(func);

    func.rename_incoming(header, preheader, enter);
    for ((&(phi, _), entry), input) in steps.iter().zip(entries).zip(inputs) {
        let start = merge(func, enter, [(entry, preheader), (input, stop)]);
        set_incoming(func, phi, enter, start);
    }
    end_with(func, enter, None, &[header]);
    mark_scanned(func, latch, hints);
    Some(())
}

fn before_end<'f, 'a>(func: &'f mut Func<'a>, block: Block) -> Builder<'f, 'a> {
    let end = func.terminator(block);
    Builder::new(func, end)
}
