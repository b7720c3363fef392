//! Pairs the functions of two optimized modules, and describes those that differ. The entry point is [`compare`].

use std::collections::BTreeMap;

use irmill_ir::{Body, Bump, GlobalId, Intrinsic, Module, Opcode, TailKind};
use rustc_hash::FxHashMap;

use super::diff::{Differ, unified};
use super::fingerprint::Fingerprints;
use super::machine::Compiled;
use super::price::Pricer;
use super::{Blame, Change, FunctionChange, symbols};

/// How many kinds of operation describe a change.
const NAMED_OPERATIONS: usize = 3;
/// Where the diff of a function that is one of many is cut off.
const MOST_DIFF_LINES: usize = 400;

/// A function on the sides that define it.
type Pair = [Option<GlobalId>; 2];

#[derive(Default)]
pub struct Differences {
    /// Those that either side defines, changed or not.
    pub functions: u64,
    pub instructions: [u64; 2],
    pub changes: Vec<FunctionChange>,
}

/// Gives the machine code of some of a module's functions, in their order.
pub type Compile<'a> = &'a dyn Fn(&Module, &[GlobalId]) -> Result<Vec<Compiled>, String>;

/// With `only`, just the function of that name is looked at. Only `compile` can fail.
pub fn compare(
    modules: &mut [Module; 2],
    blame: Option<&Blame>,
    only: Option<&str>,
    diffs: bool,
    compile: Option<Compile>,
) -> Result<Differences, String> {
    let fingerprints = symbols::common_names(modules.each_ref()).map(Fingerprints::with_names);
    let mut pairs = pair(modules, &fingerprints);
    let mut pricer = Pricer::new(modules, fingerprints, &pairs);
    let name = |modules: &[Module; 2], pair: Pair| {
        let side = usize::from(pair[0].is_none());
        symbols::shown_name(&modules[side], pair[side].expect("one side defines it"))
    };
    pairs.retain(|&pair| only.is_none_or(|only| name(pricer.modules, pair) == only));
    let mut result = Differences { functions: pairs.len() as u64, ..Differences::default() };

    let (mut arena, mut changed) = (Bump::new(), Vec::new());
    for pair in pairs {
        arena.reset();
        let prints = [0, 1].map(|side| {
            let (module, fingerprints, id) = (&pricer.modules[side], &mut pricer.fingerprints[side], pair[side]?);
            result.instructions[side] += module.frozen(id).instruction_count() as u64;
            Some((fingerprints.code(module, &Body::thaw(module, id, &arena)), fingerprints.header(module, id)))
        });
        if prints[0] == prints[1] {
            continue;
        }
        changed.push(pair);
    }
    for (side, compile) in (0..2).filter_map(|side| Some((side, compile?))) {
        let ids: Vec<GlobalId> = changed.iter().filter_map(|pair| pair[side]).collect();
        pricer.compiled[side] = ids.iter().copied().zip(compile(&pricer.modules[side], &ids)?).collect();
    }
    let mut bare = symbols::common_names(pricer.modules.each_ref()).map(Fingerprints::without_attributes);
    for &pair in &changed {
        arena.reset();
        let codes = [0, 1].map(|side| {
            Some(bare[side].code(&pricer.modules[side], &Body::thaw(&pricer.modules[side], pair[side]?, &arena)))
        });
        let mut change = describe(&mut pricer, pair, codes[0] == codes[1]);
        if compile.is_some() {
            let compiled = [0, 1].map(|side| pair[side].and_then(|id| pricer.compiled[side].get(&id)));
            let texts = compiled.map(|compiled| compiled.map_or("", |compiled| &compiled.text));
            change.bytes = Some(compiled.map(|compiled| compiled.map_or(0, |compiled| compiled.bytes)));
            if texts[0] == texts[1] {
                (change.cost, change.loops_lost, change.loops_won) = ([change.cost[0]; 2], 0, 0);
            } else if diffs || only.is_some() {
                let [base, new] = texts.map(|text| Vec::from_iter(text.lines()));
                change.assembly_diff =
                    Some(unified(&base, &new, if only.is_some() { usize::MAX } else { MOST_DIFF_LINES }));
            }
        }
        change.function = name(pricer.modules, pair);
        if let Some(cause) = blame.zip(pair[0].or(pair[1])).and_then(|(blame, id)| blame.of(id)) {
            change.blame = cause.name;
            change.through = cause.through.map(|id| symbols::shown_name(&pricer.modules[0], id));
        }
        result.changes.push(change);
    }
    if (diffs || only.is_some()) && !changed.is_empty() {
        let mut differ = Differ::new(pricer.modules.each_ref(), &mut pricer.fingerprints);
        for (change, pair) in result.changes.iter_mut().zip(changed) {
            change.diff = Some(differ.diff(pair, if only.is_some() { usize::MAX } else { MOST_DIFF_LINES }));
        }
    }
    Ok(result)
}

fn pair(modules: &[Module; 2], fingerprints: &[Fingerprints; 2]) -> Vec<Pair> {
    let name = |side: usize, id| fingerprints[side].name(&modules[side], id);
    let mut news: FxHashMap<&[u8], GlobalId> = modules[1].definitions().map(|id| (name(1, id), id)).collect();
    let mut pairs: Vec<Pair> = modules[0].definitions().map(|id| [Some(id), news.remove(name(0, id))]).collect();
    pairs.extend(modules[1].definitions().filter(|&id| news.contains_key(name(1, id))).map(|id| [None, Some(id)]));
    pairs
}

fn describe(pricer: &mut Pricer, pair: Pair, is_same_code: bool) -> FunctionChange {
    let measures = [0, 1].map(|side| pair[side].map(|id| pricer.measure(side, id)).unwrap_or_default());
    let mut change = FunctionChange {
        blame: "unknown".into(),
        instructions: measures.each_ref().map(|measure| measure.instructions),
        cost: measures.each_ref().map(|measure| measure.cost.0[0]),
        vector_instructions: measures.each_ref().map(|measure| measure.vector_instructions),
        entry_count: measures[0].entry_count.or(measures[1].entry_count),
        ..FunctionChange::default()
    };
    let [Some(base), Some(new)] = pair else {
        change.change = if pair[0].is_some() { Change::Vanished } else { Change::Appeared };
        change.edit = change.change.name().into();
        return change;
    };
    if is_same_code {
        (change.change, change.edit, change.cost) = (Change::Attributes, "attributes".into(), [change.cost[0]; 2]);
        return change;
    }
    let price = pricer.price([base, new]);
    (change.cost, change.is_cost_known) = price.cost();
    [change.loops_lost, change.loops_won] = [0, 1].map(|side| price.vectorized_only_in(side));
    let [vectorized, still] = measures.each_ref().map(|measure| {
        Vec::from_iter(measure.loops.iter().filter(|one| one.is_vectorized).filter_map(|one| one.place.clone()))
    });
    let is_scalar =
        |place: &String| measures[1].loops.iter().any(|one| !one.is_vectorized && one.place.as_ref() == Some(place));
    change.lost_at = vectorized.into_iter().filter(|place| !still.contains(place)).collect();
    change.lost_at.sort_by_key(|place| !is_scalar(place));
    change.lost_at.truncate(change.loops_lost as usize);
    change.edit = match price.recursive {
        _ if change.loops_lost > 0 => "vectorized loop lost".into(),
        _ if change.loops_won > 0 => "vectorized loop won".into(),
        Some(0) => "recursion became a loop".into(),
        Some(_) => "a loop became recursion".into(),
        None => edit(pricer.modules, [base, new]),
    };
    change
}

/// The kinds of operation that came and went most, such as `+br +phi -select`. Like changes get the same words.
fn edit(modules: &[Module; 2], ids: [GlobalId; 2]) -> String {
    const VECTOR: usize = 128;
    let (mut counts, mut calls, mut flags) = ([0i64; VECTOR + 1], BTreeMap::<&str, i64>::new(), 0i64);
    for ((module, id), sign) in modules.iter().zip(ids).zip([-1, 1]) {
        for (head, operands) in module.frozen_insts(id) {
            flags += i64::from(head.flags.bits().count_ones()) * sign;
            let intrinsic = || operands[0].as_global().map_or(Intrinsic::None, |callee| module.intrinsic(callee));
            *match head.op {
                _ if module.types.is_vector(head.ty) => &mut counts[VECTOR],
                Opcode::Call if intrinsic() != Intrinsic::None => calls.entry(intrinsic().name()).or_default(),
                Opcode::Call if head.tail() == TailKind::Tail => calls.entry("tail call").or_default(),
                Opcode::CondBr => &mut counts[Opcode::Br as usize],
                op => &mut counts[op as usize],
            } += sign;
        }
    }
    let opcodes =
        Opcode::ALL.iter().map(|&op| (if op == Opcode::Gep { "gep" } else { op.name() }, counts[op as usize]));
    let mut moved: Vec<_> =
        opcodes.chain([("vectors", counts[VECTOR])]).chain(calls).filter(|&(_, count)| count != 0).collect();
    moved.sort_by_key(|&(_, count)| -count.abs());
    moved.truncate(NAMED_OPERATIONS);
    moved.sort_by_key(|&(name, count)| (count < 0, name));
    let words: Vec<_> =
        moved.iter().map(|&(name, count)| format!("{}{name}", if count < 0 { '-' } else { '+' })).collect();
    match flags {
        _ if !words.is_empty() => words.join(" "),
        0 => "operands or order".into(),
        ..0 => "-flags".into(),
        _ => "+flags".into(),
    }
}
