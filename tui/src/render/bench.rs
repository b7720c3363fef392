//! A bench as a ranked table, for the terminal or as Markdown, and as a plot in SVG.

use std::fmt::Write;

use irmill_daemon::report::bench::{Bench, Contender};

use super::comparison::content::signed;
use super::table::{self, Table};
use super::text::{head, safe};
use super::units::{counted, grouped, percent, time};
use crate::terminal::FAINT;

const COLUMNS: &[&str] = &[
    ">#",
    "configuration",
    ">time",
    ">95%",
    ">ratio",
    ">p50",
    ">p99",
    ">instructions",
    ">AVX2 loops",
    ">hit rate",
    ">cost",
];
const COLOURS: [&str; 6] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"];

/// `±2.1%`
pub fn margin(contender: &Contender) -> String {
    contender
        .interval
        .map_or("–".into(), |[_, high]| format!("±{:.1}%", percent(high - contender.seconds, contender.seconds)))
}

pub fn quantile(microseconds: Option<f64>) -> String {
    microseconds.map_or("–".into(), |microseconds| time(microseconds / 1e6))
}

fn ranking(bench: &Bench) -> Table {
    let (ranked, mut rank) = (bench.ranked(), 0);
    let row = |(index, one): (usize, &&Contender)| {
        // Those whose times cannot be told apart share a rank.
        if one.interval.zip(ranked[rank].interval).is_none_or(|([low, _], [_, high])| low > high) {
            rank = index;
        }
        let cells = vec![
            (rank + 1).to_string(),
            head(&safe(&one.name), 32),
            time(one.seconds),
            margin(one),
            format!("{:.2}x", percent(one.seconds, ranked[0].seconds) / 100.0),
            quantile(one.p50_microseconds),
            quantile(one.p99_microseconds),
            grouped(one.instructions_out),
            grouped(one.avx2_loops),
            format!("{:.1}%", percent(one.avx2_loops as f64, one.loops as f64)),
            signed(one.cost_change_percent),
        ];
        (None, cells)
    };
    let rounds = counted(ranked.first().map_or(0, |one| one.rounds.len() as u64), "round");
    let title =
        format!("{}, {}, {rounds}", counted(bench.modules, "module"), counted(bench.instructions_in, "instruction"));
    Table { title, columns: COLUMNS, rows: ranked.iter().enumerate().map(row).collect(), left_out: 0 }
}

fn legend(bench: &Bench) -> String {
    let failed = match bench.failed.len() as u64 {
        0 => String::new(),
        failed => format!(" Left out for all: {} that failed.", counted(failed, "module")),
    };
    format!(
        "Processor time from bitcode to bitcode; p50 and p99 per function; cost estimated against the first given.{failed}"
    )
}

pub fn plain(bench: &Bench) -> String {
    format!("{}\n  {FAINT}{}{FAINT:#}\n", table::plain(&ranking(bench)), legend(bench))
}

pub fn markdown(bench: &Bench) -> String {
    format!("## irmill bench\n{}\n{}\n", table::markdown(&ranking(bench)), legend(bench))
}

/// The ends of the axes of compile time, as a logarithm, and of cost.
pub fn bounds(bench: &Bench) -> [[f64; 2]; 2] {
    let around = |values: Vec<f64>, least: f64| {
        let [low, high] = [f64::min, f64::max].map(|pick| values.iter().copied().reduce(pick).unwrap_or(0.0));
        let room = (0.15 * (high - low)).max(least);
        [low - room, high + room]
    };
    let places = || bench.configurations.iter().map(place);
    [around(places().map(|place| place.0).collect(), 0.05), around(places().map(|place| place.1).collect(), 0.5)]
}

pub fn place(contender: &Contender) -> (f64, f64) {
    (contender.seconds.max(1e-6).log10(), contender.cost_change_percent)
}

/// Compile time against the estimated cost of the output.
pub fn svg(bench: &Bench) -> String {
    let [across, up] = bounds(bench);
    let x = |value: f64| 80.0 + 600.0 * ((value - across[0]) / (across[1] - across[0])).clamp(0.0, 1.0);
    let y = |value: f64| 350.0 - 300.0 * (value - up[0]) / (up[1] - up[0]);
    let height = 410 + 20 * bench.configurations.len();
    let mut out = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 720 {height}' font-family='sans-serif' font-size='12'>\n\
         <rect width='720' height='{height}' fill='white'/>\n\
         <text x='80' y='28' font-size='15'>Estimated cost of the output against compile time; lower left is better</text>\n"
    );
    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let [seconds, cost] = [across, up].map(|[low, high]| low + share * (high - low));
        let (x, y, label) = (x(seconds), y(cost), time(10_f64.powf(seconds)));
        _ = writeln!(out, "<path d='M{x:.1} 50V350M80 {y:.1}H680' stroke='#ddd'/>");
        _ = writeln!(out, "<text x='{x:.1}' y='370' text-anchor='middle'>{label}</text>");
        _ = writeln!(out, "<text x='72' y='{y:.1}' dy='4' text-anchor='end'>{cost:+.1}%</text>");
    }
    for (index, one) in bench.configurations.iter().enumerate() {
        let (colour, number, row) = (COLOURS[index % COLOURS.len()], index + 1, 400 + 20 * index);
        let [low, high] = one.interval.unwrap_or([one.seconds; 2]).map(|seconds| x(seconds.max(1e-6).log10()));
        let (x, y) = (x(place(one).0), y(place(one).1));
        let name = head(&safe(&one.name), 50).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        let figures =
            format!("{} {}, {}", time(one.seconds), margin(one), counted(one.instructions_out, "instruction"));
        _ = writeln!(
            out,
            "<g fill='{colour}'><path d='M{low:.1} {y:.1}H{high:.1}' stroke='{colour}' stroke-width='2'/>"
        );
        _ = writeln!(
            out,
            "<circle cx='{x:.1}' cy='{y:.1}' r='5'/><text x='{x:.1}' y='{y:.1}' dx='6' dy='-7'>{number}</text>"
        );
        _ = writeln!(out, "<text x='80' y='{row}'>{number}. {name}: {figures}</text></g>");
    }
    out + "</svg>\n"
}
