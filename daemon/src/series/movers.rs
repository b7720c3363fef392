//! The projects, passes and functions that account for most of a difference between two points.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Details, Metric};
use crate::report::measures::FunctionFigures;

const MOST_OF_EACH_KIND: usize = 5;

#[derive(Clone, Debug, Serialize)]
pub struct Mover {
    /// `project`, `pass` or `function`.
    pub kind: &'static str,
    /// A function's is mangled.
    pub name: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub module: String,
    /// That of `from` and `to`. No pass has instructions of its own, so passes then go by their work.
    pub metric: Metric,
    pub from: f64,
    pub to: f64,
}

type Values<'a> = BTreeMap<(&'a str, &'a str), f64>;

/// By kind, and then the largest change first.
pub fn movers(sides: [&Details; 2], metric: Metric) -> Vec<Mover> {
    let projects = sides.map(|side| -> Values {
        side.projects.iter().filter_map(|(name, one)| Some(((&**name, ""), metric.among(&one.figures)?))).collect()
    });
    let of_passes = if metric == Metric::Seconds { metric } else { Metric::Work };
    let passes = sides.map(|side| -> Values {
        let value =
            |pass: &crate::report::PassReport| if metric == Metric::Seconds { pass.seconds } else { pass.work as f64 };
        side.passes.iter().map(|pass| ((&*pass.name, ""), value(pass))).collect()
    });
    let of_functions =
        if matches!(metric, Metric::Seconds | Metric::Avx2Loops) { metric } else { Metric::InstructionsOut };
    let value = |one: &FunctionFigures| match of_functions {
        Metric::Seconds => one.seconds,
        Metric::Avx2Loops => Some(one.avx2_loops as f64),
        _ => Some(one.instructions as f64),
    };
    let functions = sides.map(|side| -> Values {
        side.functions.iter().filter_map(|one| Some(((&*one.function, &*one.module), value(one)?))).collect()
    });
    let is_whole = sides.map(|side| side.lists_all_functions && of_functions != Metric::Seconds);
    let mut movers = largest("project", metric, &projects, [true; 2]);
    if !matches!(metric, Metric::Memory | Metric::Failed) {
        // A pass's work says nothing of why a loop was won or lost.
        let passes = largest("pass", of_passes, &passes, sides.map(|side| !side.passes.is_empty()));
        movers.extend(passes.into_iter().filter(|_| metric != Metric::Avx2Loops));
        movers.extend(largest("function", of_functions, &functions, is_whole));
    }
    movers
}

/// What is missing from a side that `is_whole` is zero there, and else unknown.
fn largest(kind: &'static str, metric: Metric, sides: &[Values; 2], is_whole: [bool; 2]) -> Vec<Mover> {
    let keys = sides[0].keys().chain(sides[1].keys().filter(|key| !sides[0].contains_key(key)));
    let mover = |key: &(&str, &str)| {
        let [from, to] = [0, 1].map(|side| sides[side].get(key).copied().or(is_whole[side].then_some(0.0)));
        (from != to).then_some(Mover { kind, name: key.0.into(), module: key.1.into(), metric, from: from?, to: to? })
    };
    let mut movers: Vec<_> = keys.filter_map(mover).collect();
    movers.sort_by(|first, second| (second.to - second.from).abs().total_cmp(&(first.to - first.from).abs()));
    movers.truncate(MOST_OF_EACH_KIND);
    movers
}
