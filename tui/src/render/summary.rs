//! A run's report, for people.

use std::cmp::Reverse;
use std::path::Path;

use irmill_daemon::report::hits::{Hits, Rate, Tally};
use irmill_daemon::report::{Counters, PassReport, Report};
use irmill_daemon::shown;

use crate::render::text::{Demangler, head, safe, tail};
use crate::render::units::{counted, grouped, percent, rounded, time};
use crate::terminal::{ACCENT, BAD, FAINT, GOOD, HEADING};

const WIDTH: usize = 110;
const BAR_WIDTH: usize = 10;
/// The whole summary is to fit on a screen.
const LISTED_PASSES: usize = 15;
const LISTED_FAILURES: usize = 10;
const LISTED_PROJECTS: usize = 12;
/// Of modules, and of functions.
const LISTED_RATES: usize = 3;

/// `lists_failures` is false where the reader has just seen them.
pub fn render(report: &Report, output: Option<&Path>, lists_failures: bool) -> String {
    let mut sections = vec![vec![headline(report, output)], totals(report)];
    let is_outside = !report.unknown.is_empty();
    if !report.passes.is_empty() && report.fresh.modules > 0 {
        sections.push(passes(&report.passes));
    }
    if report.passes.iter().any(|pass| pass.name.contains("vectoriz")) || is_outside {
        let header = format!(
            "{:14}{:>10}{:>12}{:>9}{:>10}  missed",
            "vectorizer", "candidates", "vectorized", "AVX2", "hit rate"
        );
        let seeds =
            if is_outside { format!("  {:14}{:>10}", "seeds", "unknown") } else { hits("seeds", &report.seeds) };
        sections.push(vec![heading(&header), hits("loops", &report.loops), seeds]);
        sections.extend(hit_rates(report));
    }
    if !report.advice.is_empty() {
        sections.push(report.advice.iter().map(|advice| format!("  {BAD}note{BAD:#}  {advice}")).collect());
    }
    if lists_failures && !report.failed.is_empty() {
        sections.push(failures(report));
    }
    sections.iter().map(|lines| lines.join("\n") + "\n").collect::<Vec<_>>().join("\n")
}

fn heading(text: &str) -> String {
    format!("  {HEADING}{text}{HEADING:#}")
}

fn headline(report: &Report, output: Option<&Path>) -> String {
    let (style, modules) = match report.failed.len() as u64 {
        0 => (GOOD, counted(report.modules, "module")),
        failed => (BAD, format!("{} of {}", grouped(report.modules - failed), counted(report.modules, "module"))),
    };
    let (wall, workers) = (time(report.seconds.wall), counted(report.workers as u64, "worker"));
    let place = match output {
        None => " (nothing written: no -o)".into(),
        Some(_) if report.has_only_failures() => " (nothing written: every module failed)".into(),
        Some(path) => format!(" → {}", shown(path)),
    };
    format!("{style}Optimized{style:#} {modules} in {wall} on {workers}{place}")
}

fn totals(report: &Report) -> Vec<String> {
    let line = |label: &str, text: String| format!("{}{text}", heading(&format!("{label:14}")));
    let (before, after) = (report.instructions_in, report.instructions_out);
    let change = percent(after as f64 - before as f64, before as f64);
    let [reading, optimizing, writing] =
        [report.seconds.reading, report.seconds.optimizing, report.seconds.writing].map(time);
    let mut lines = vec![
        line(
            "instructions",
            format!(
                "{} → {} ({change:+.1}%) in {}",
                grouped(before),
                grouped(after),
                counted(report.functions, "function")
            ),
        ),
        line("worker time", format!("reading {reading}, optimizing {optimizing}, writing {writing}")),
    ];
    if report.fresh.modules > 0 {
        lines.insert(1, line("throughput", format!("{} instructions/s", rounded(report.instructions_per_second))));
    }
    if !report.unknown.is_empty() {
        lines.push(line("unknown", "passes and times per function; loops are counted in the output".into()));
    }
    if let Some(checked) = report.checked {
        let [agreed, skipped] = [checked.agreed, checked.skipped].map(grouped);
        lines.push(line("checked", format!("{agreed} agreed, {skipped} skipped (testing, not proof)")));
    }
    if report.cached.modules > 0 {
        let [cached, fresh] = [report.cached, report.fresh].map(|part| {
            format!("{} ({})", counted(part.modules, "module"), counted(part.instructions_in, "instruction"))
        });
        let fresh = if report.fresh.modules > 0 { format!("; optimized afresh: {fresh}") } else { String::new() };
        lines.push(line("cached", cached + &fresh));
    }
    lines.extend(report.skipped.lines().map(|skipped| line("skipped", skipped)));
    if let Some(slowest) = report.slowest.first() {
        let times = report.function_microseconds;
        let [p50, p99, max] = [times.p50, times.p99, times.max].map(|microseconds| time(microseconds / 1e6));
        let place = format!("{} in {}", function_name(&slowest.function, 34), tail(&slowest.module, 24));
        lines.push(line("per function", format!("p50 {p50}, p99 {p99}, max {max} {FAINT}{place}{FAINT:#}")));
    }
    lines
}

fn passes(passes: &[PassReport]) -> Vec<String> {
    let mut passes: Vec<_> = passes.iter().collect();
    passes.sort_by(|first, second| second.seconds.total_cmp(&first.seconds));
    let (total, longest): (f64, f64) = (passes.iter().map(|pass| pass.seconds).sum(), passes[0].seconds);
    let others = passes.split_off(passes.len().min(LISTED_PASSES));
    let width = passes.iter().map(|pass| pass.name.len()).fold(12, usize::max);
    let header = format!("{:width$}{:>9}{:>6} {:BAR_WIDTH$}{:>8}  ", "pass", "time", "share", "", "changed");
    let row = |pass: &&PassReport| {
        let bar = "━".repeat((percent(pass.seconds, longest) / 100.0 * BAR_WIDTH as f64).round() as usize);
        let (share, changed) = (percent(pass.seconds, total), percent(pass.changes as f64, pass.runs as f64));
        let (name, time, counters) = (&pass.name, time(pass.seconds), largest(&pass.counters, WIDTH - header.len()));
        format!("  {name:width$}{time:>9}{share:>5.0}% {ACCENT}{bar:BAR_WIDTH$}{ACCENT:#}{changed:>7.0}%{counters}")
    };
    let rest = (!others.is_empty()).then(|| {
        let (label, seconds) = (format!("{} more", others.len()), others.iter().map(|pass| pass.seconds).sum());
        format!(
            "  {FAINT}{label:width$}{:>9}{:>5.0}%  --tui and --json list them{FAINT:#}",
            time(seconds),
            percent(seconds, total)
        )
    });
    [heading(&format!("{header}counters"))].into_iter().chain(passes.iter().map(row)).chain(rest).collect()
}

fn hits(kind: &str, hits: &Hits) -> String {
    tally(kind, hits.tally()) + &largest(&hits.missed, WIDTH - 57)
}

fn tally(label: &str, tally: Tally) -> String {
    let [candidates, vectorized, avx2] = [tally.candidates, tally.vectorized, tally.avx2].map(grouped);
    let rate = percent(tally.avx2 as f64, tally.candidates as f64);
    format!("  {label:14}{candidates:>10}{vectorized:>12}{avx2:>9}{rate:>9.1}%")
}

/// The projects, modules and functions with the most hits, or else the most candidates.
fn hit_rates(report: &Report) -> Option<Vec<String>> {
    let (rates, mut lines) = (&report.hit_rates, Vec::new());
    let mut list = |level: &str, most: usize, mut parts: Vec<(Rate, &str, &str)>| {
        parts.sort_by_key(|(rate, ..)| Reverse((rate.both().avx2, rate.both().candidates)));
        for (index, (rate, name, module)) in parts.iter().take(most).enumerate() {
            let top = if parts.len() > most { "top " } else { "" };
            let label = if index == 0 { format!("{top}{level}s") } else { String::new() };
            let place =
                if module.is_empty() { String::new() } else { format!(" {FAINT}in {}{FAINT:#}", tail(module, 20)) };
            let name = if module.is_empty() { tail(name, 50) } else { function_name(name, 30) };
            lines.push(format!("{}  {name}{place}", tally(&label, rate.both())));
        }
    };
    list("project", LISTED_PROJECTS, rates.projects.iter().map(|(name, &rate)| (rate, &**name, "")).collect());
    list("module", LISTED_RATES, rates.modules.iter().map(|(name, module)| (module.rate, &**name, "")).collect());
    let functions = rates
        .modules
        .iter()
        .flat_map(|(name, module)| module.functions.iter().map(|one| (one.rate, &*one.function, &**name)));
    list("function", LISTED_RATES, functions.collect());
    (!lines.is_empty()).then_some(lines)
}

/// As many of the largest counts as fit, and at least one, with two spaces before them.
fn largest(counts: &Counters, room: usize) -> String {
    let mut counts: Vec<_> = counts.iter().collect();
    counts.sort_by_key(|&(_, &count)| Reverse(count));
    let mut text = String::new();
    for (index, &(name, &count)) in counts.iter().enumerate() {
        let item = format!("{}{name} {}", if index == 0 { "  " } else { ", " }, grouped(count));
        if index > 0 && text.len() + item.len() + ", +9".len() > room {
            text += &format!(", +{}", counts.len() - index);
            break;
        }
        text += &item;
    }
    format!("{FAINT}{text}{FAINT:#}")
}

fn failures(report: &Report) -> Vec<String> {
    let mut lines = vec![format!("  {BAD}{} failed{BAD:#}", counted(report.failed.len() as u64, "module"))];
    let listed = report.failed.iter().take(LISTED_FAILURES);
    lines.extend(listed.map(|failed| format!("  {}  {FAINT}{}{FAINT:#}", failed.module, failed.reason)));
    if report.failed.len() > LISTED_FAILURES {
        lines
            .push(format!("  and {} more, all on standard error and in --json", report.failed.len() - LISTED_FAILURES));
    }
    lines
}

fn function_name(symbol: &str, width: usize) -> String {
    head(&safe(Demangler::default().name(symbol)), width)
}
