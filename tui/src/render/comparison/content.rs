//! The figures and tables of a comparison, which the terminal, Markdown and the dashboard lay out each in its own way.
//! Names in them are demangled, and their control characters escaped.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use irmill_daemon::compare::{Change, Comparison, FunctionChange, Speed, Timing};

pub use crate::render::table::Table;
use crate::render::text::{Demangler, head, safe, tail};
use crate::render::units::{counted, grouped, rounded, time};

const UNKNOWN: &str = "unknown";
const LISTED_DIFFERENCES: usize = 6;

/// `+1.2%`, with as many decimals as show that it is not zero.
pub fn signed(percent: f64) -> String {
    match percent.abs() {
        0.0 => "±0%".into(),
        ..0.000_5 => format!("{}<0.001%", if percent < 0.0 { '-' } else { '+' }),
        ..0.095 => format!("{percent:+.3}%"),
        ..99.95 => format!("{percent:+.1}%"),
        _ => format!("{percent:+.0}%"),
    }
}

fn arrow(pair: [Option<u64>; 2]) -> String {
    match pair.map(|count| count.map(grouped)) {
        [None, None] => UNKNOWN.into(),
        texts => texts.map(|text| text.unwrap_or_else(|| UNKNOWN.into())).join(" → "),
    }
}

pub fn sides(comparison: &Comparison) -> String {
    format!("{} → {}", head(&safe(&comparison.base), 48), head(&safe(&comparison.new), 48))
}

/// Each with its label.
pub fn figures(comparison: &Comparison) -> Vec<(&'static str, String)> {
    let (totals, mut lines) = (&comparison.totals, Vec::new());
    if let [_, ..] = comparison.differences[..] {
        let listed: Vec<_> = comparison.differences.iter().take(LISTED_DIFFERENCES).map(|text| safe(text)).collect();
        let more = comparison.differences.len() - listed.len();
        lines.push((
            "pipelines",
            listed.join(", ") + &if more > 0 { format!(" and {more} more") } else { String::new() },
        ));
    }
    let counts = Change::ALL.map(|change| (comparison.count(change), change.name()));
    let counts =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, name)| format!("{} {name}", grouped(*count)));
    let all = format!("{} in {}", grouped(totals.functions), counted(totals.modules, "module"));
    lines.push((
        "functions",
        match comparison.functions.len() as u64 {
            0 if totals.modules == 0 => "none compared".into(),
            0 => format!("none of {all} changed"),
            changed => format!("{} of {all} changed: {}", grouped(changed), Vec::from_iter(counts).join(", ")),
        },
    ));
    if !comparison.functions.is_empty() {
        let cost = signed(comparison.cost_change_percent);
        lines.push(("estimated cost", format!("{cost} (geometric mean over all functions)")));
        let size = signed(totals.size_change_percent());
        lines.push(("instructions", format!("{} ({size})", arrow(totals.instructions.map(Some)))));
        let [lost, won] = [comparison.loops_lost, comparison.loops_won].map(grouped);
        let [loops, seeds] = [totals.vectorized_loops, totals.vectorized_seeds].map(arrow);
        let loops = if loops.contains(UNKNOWN) { String::new() } else { format!(" ({loops})") };
        lines.push(("vectorized", format!("loops: {lost} lost, {won} won{loops}; seeds: {seeds}")));
    }
    let change = totals.work_change_percent().map(|change| format!(" instructions visited ({})", signed(change)));
    lines.push(("compile work", arrow(totals.work) + &change.unwrap_or_default()));
    lines.push(("compile time", comparison.time.map_or(UNKNOWN.into(), timing)));
    if let [first, rest @ ..] = &comparison.only_in_new[..] {
        let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        lines.push(("only in new", format!("module {}{more}", safe(first))));
    }
    if !comparison.failed.is_empty() {
        lines.push(("not compared", counted(comparison.failed.len() as u64, "failed module")));
    }
    lines.extend(comparison.reasons.iter().map(|reason| (OVER_THE_LIMIT, safe(reason))));
    lines
}

pub const OVER_THE_LIMIT: &str = "over the limit";

fn timing(timing: Timing) -> String {
    let verdict = match timing.verdict {
        Speed::Faster => "faster",
        Speed::Slower => "slower",
        Speed::Inconclusive => "inconclusive",
    };
    let evidence = match timing.interval_percent.zip(timing.noise_percent) {
        Some(([low, high], noise)) => format!("{low:+.1}% to {high:+.1}%; noise {noise:.1}% a module"),
        None => "the noise is unknown; try --repeats 5".into(),
    };
    format!("{}: {verdict} ({evidence})", timing.seconds.map(time).join(" → "))
}

pub fn cost(function: &FunctionChange) -> String {
    match function.change {
        Change::Appeared | Change::Vanished | Change::Attributes => function.change.name().into(),
        _ if function.cost[0] == function.cost[1] => signed(0.0),
        _ => function.cost_change_percent().map_or("unclear".into(), signed),
    }
}

pub fn name(names: &mut Demangler, symbol: &str) -> String {
    safe(names.name(symbol))
}

/// What is known of one function, each with its label.
pub fn facts(function: &FunctionChange, names: &mut Demangler) -> Vec<(&'static str, String)> {
    let through = function.through.as_ref().map(|other| format!(", through {}", name(names, other)));
    let [base, new] = function.cost.map(|cost| if cost < 1e3 { format!("{cost:.1}") } else { grouped(cost as u64) });
    let mut lines = vec![
        ("module", safe(&function.module)),
        ("blame", safe(&function.blame) + &through.unwrap_or_default()),
        ("change", safe(&function.edit)),
        ("instructions", arrow(function.instructions.map(Some))),
        ("estimated cost", format!("{base} → {new} ({})", cost(function))),
    ];
    lines.extend(function.bytes.map(|bytes| ("machine code", format!("{} bytes", arrow(bytes.map(Some))))));
    lines.extend(function.entry_count.map(|count| ("calls", grouped(count))));
    lines.extend(function.lost_at.iter().map(|place| ("loop lost at", safe(place))));
    if function.vector_instructions != [0, 0] {
        let (lost, won, count) =
            (function.loops_lost, function.loops_won, arrow(function.vector_instructions.map(Some)));
        lines.push(("vectorized", format!("loops: {lost} lost, {won} won; vector instructions: {count}")));
    }
    lines
}

/// With at most `most` rows each, and names of at most `width` columns. None is empty.
pub fn tables(comparison: &Comparison, most: usize, width: usize) -> Vec<Table> {
    let names = &mut Demangler::default();
    let mut place = |function: &FunctionChange| {
        [head(&name(names, &function.function), width), tail(&safe(&function.module), width / 2)]
    };
    let table =
        |title: &str, columns, count: usize, rows: &mut dyn Iterator<Item = (Option<Change>, Vec<String>)>| Table {
            title: title.to_owned(),
            columns,
            rows: rows.take(most).collect(),
            left_out: count.saturating_sub(most),
        };

    let mut blames = BTreeMap::<&str, [u64; 3]>::new();
    for function in comparison.functions.iter().filter(|function| function.change != Change::Attributes) {
        let column = Change::ALL.iter().position(|&change| change == function.change).unwrap_or(2).min(2);
        blames.entry(&function.blame).or_default()[column] += 1;
    }
    let mut blames: Vec<_> = blames.into_iter().filter(|&(blame, _)| blame != UNKNOWN).collect();
    blames.sort_by_key(|&(_, counts)| Reverse(counts));
    let mut rows = blames.iter().map(|(blame, counts)| (None, [&[safe(blame)], &counts.map(grouped)[..]].concat()));
    let blame = table("Blame", &["pass or rule", ">regressed", ">improved", ">others"], blames.len(), &mut rows);

    let groups: Vec<_> = comparison.groups.iter().filter(|group| group.functions.len() > 1).collect();
    let mut rows = groups.iter().map(|group| {
        let example = comparison.functions.get(group.example).map(|function| place(function)[0].clone());
        let (count, example) =
            (grouped(group.functions.len() as u64), format!("#{} {}", group.example + 1, example.unwrap_or_default()));
        (Some(group.change), vec![count, group.change.name().into(), safe(&group.blame), safe(&group.edit), example])
    });
    let alike = table("Like changes", &[">functions", "", "blame", "change", "smallest"], groups.len(), &mut rows);

    let mut row = |(position, function): (usize, &FunctionChange)| {
        let [name, module] = place(function);
        let added = function.cost[1] - function.cost[0];
        let lost = match (function.loops_lost, function.loops_won) {
            (0, 0) if function.is_cost_known && added.abs() >= 0.5 => {
                format!(
                    "{}{} ({})",
                    if added < 0.0 { '-' } else { '+' },
                    rounded(added.abs().round() as u64),
                    cost(function)
                )
            }
            (0, 0) => cost(function),
            (0, won) => format!("{} won", counted(won, "loop")),
            (1, _) if let [place] = &function.lost_at[..] => {
                format!("loop lost at {}", safe(place.rsplit('/').next().unwrap_or(place)))
            }
            (lost, _) => format!("{} lost", counted(lost, "loop")),
        };
        let size = arrow(function.instructions.map(Some));
        (Some(function.change), vec![(position + 1).to_string(), lost, size, safe(&function.blame), name, module])
    };
    let (columns, ranked) =
        (&[">#", ">cost", ">instructions", "blame", "function", "module"], comparison.functions.iter().enumerate());
    let is_regressed = comparison.count(Change::Regressed) > 0;
    let worst = if is_regressed || comparison.count(Change::Improved) == 0 {
        table("Worst first", columns, ranked.len(), &mut ranked.map(&mut row))
    } else {
        table("Best first", columns, ranked.len(), &mut ranked.rev().map(&mut row))
    };

    let mut counters: Vec<_> = comparison.counters.iter().collect();
    counters.sort_by_key(|(_, [base, new])| Reverse(base.abs_diff(*new)));
    let mut rows = counters.iter().map(|(name, counts)| (None, [&[safe(name)], &counts.map(grouped)[..]].concat()));
    let counters = table("Counters that differ", &["counter", ">base", ">new"], counters.len(), &mut rows);

    let mut rows = comparison.failed.iter().map(|failed| {
        (
            Some(Change::Regressed),
            vec![safe(&failed.module), head(&safe(&failed.reason.cause.replace("\n    ", " ")), 3 * width)],
        )
    });
    let failed = table("Failed modules", &["module", "reason"], comparison.failed.len(), &mut rows);
    [blame, alike, worst, counters, failed].into_iter().filter(|table| !table.rows.is_empty()).collect()
}
