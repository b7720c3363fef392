//! The figures as tables: one function for each list.

use irmill_daemon::report::snapshot::JobStatus;
use irmill_daemon::report::{PassReport, Report};
use irmill_passes::PASSES;

use super::progress::{state_style, time_left};
use crate::dashboard::widgets::table::Kind::{Bar, Number, Path, Text, Word};
use crate::dashboard::widgets::table::{Cell, Column, Row, Table, column};
use crate::dashboard::widgets::theme::{BAD, FAINT, PLAIN, TIMING};
use crate::render::job_table::result;
use crate::render::text::{Demangler, safe};
use crate::render::units::{date, duration, percent};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum List {
    Jobs,
    Passes,
    Slowest,
    Reasons,
    Places,
    Rates,
    Functions,
    Points,
    Contenders,
    Counters,
    Failures,
}

impl List {
    pub const COUNT: usize = Self::Failures as usize + 1;

    /// The list that tells more of this one's selected row.
    pub fn sublist(self) -> Option<Self> {
        match self {
            Self::Reasons => Some(Self::Places),
            Self::Rates => Some(Self::Functions),
            _ => None,
        }
    }
}

const FAMILIES: &[(&str, &[&str])] = &[
    ("threading", &["jump-threading", "correlated-propagation"]),
    ("vectorization", &["slp-vectorizer", "loop-vectorize"]),
    ("recursion", &["tailcallelim"]),
    ("evolution", &["indvars", "loop-deletion"]),
    ("combining", &["instcombine"]),
];

/// `row` gives an item's key and its cells.
pub fn rows<T>(items: impl IntoIterator<Item = T>, mut row: impl FnMut(T) -> (String, Vec<Cell>)) -> Vec<Row> {
    items.into_iter().map(&mut row).enumerate().map(|(index, (key, cells))| Row { key, index, cells }).collect()
}

pub fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(0.0, f64::max)
}

pub fn jobs(jobs: &[JobStatus]) -> Table {
    const COLUMNS: &[Column] = &[
        column("id", Number),
        column("state", Word),
        column("prio", Number),
        column("date (UTC)", Word).needing(140),
        column("label", Text).needing(110),
        column("input", Path),
        column("passes", Text),
        column("", Bar).needing(100),
        column("done", Number),
        column("modules", Number).needing(90),
        column("cached", Number).needing(120),
        column("failed", Number).needing(120),
        column("time", Number).needing(100),
        column("result or ETA", Text),
    ];
    let row = |job: &JobStatus| {
        let cells = vec![
            Cell::number(job.id as f64, job.id.to_string()),
            Cell::text(&job.state.to_string()).styled(state_style(job)),
            Cell::number(job.priority.into(), job.priority.to_string()),
            Cell::text(&date(job.submitted)),
            Cell::text(job.label.as_deref().unwrap_or_default()),
            Cell::text(&job.inputs.join(" ")),
            Cell::text(&job.configuration),
            Cell::bar(job.progress(), 1.0).styled(state_style(job)),
            Cell::percent(100.0 * job.progress()),
            Cell::count(job.modules),
            Cell::count(job.modules_cached),
            Cell::count(job.modules_failed).styled(if job.modules_failed > 0 { BAD } else { PLAIN }),
            Cell::number(job.seconds, if job.seconds > 0.0 { duration(job.seconds) } else { String::new() }),
            Cell::number(
                job.seconds_left().unwrap_or(0.0),
                job.seconds_left().map_or_else(|| safe(&result(job)), time_left),
            ),
        ];
        (job.id.to_string(), cells)
    };
    let when_empty = super::progress::NO_JOBS;
    Table { title: "Jobs".into(), columns: COLUMNS, order: 0, rows: rows(jobs, row), when_empty }
}

pub fn passes(report: &Report) -> Table {
    const COLUMNS: &[Column] = &[
        column("pass", Word),
        column("time", Number),
        column("share", Number),
        column("", Bar),
        column("runs", Number).needing(100),
        column("changed", Number).needing(80),
        column("p50", Number).needing(120),
        column("p99", Number).needing(80),
        column("max", Number).needing(100),
    ];
    let seconds = || report.passes.iter().map(|pass| pass.seconds);
    let (total, longest) = (seconds().sum(), largest(seconds()));
    let row = |pass: &PassReport| {
        let mut cells = vec![
            Cell::text(&pass.name),
            Cell::seconds(pass.seconds),
            Cell::percent(percent(pass.seconds, total)),
            Cell::bar(pass.seconds, longest),
            Cell::count(pass.runs),
            Cell::percent(percent(pass.changes as f64, pass.runs as f64)),
        ];
        cells.extend([0.5, 0.99, 1.0].map(|share| Cell::seconds(pass.times.quantile(share) as f64 / 1e9)));
        (pass.name.to_string(), cells)
    };
    let when_empty = "No pass has run.";
    Table { title: "Passes".into(), columns: COLUMNS, order: 1, rows: rows(&report.passes, row), when_empty }
}

pub fn slowest(report: &Report, names: &mut Demangler) -> Table {
    const COLUMNS: &[Column] = &[
        column("time", Number),
        column("function", Text),
        column("module", Path).needing(60),
        column("", Bar).needing(120),
    ];
    let longest = largest(report.slowest.iter().map(|slow| slow.microseconds));
    let rows = rows(&report.slowest, |slow| {
        let cells = vec![
            Cell::seconds(slow.microseconds / 1e6).styled(TIMING),
            Cell::text(names.name(&slow.function)),
            Cell::text(&slow.module).styled(FAINT),
            Cell::bar(slow.microseconds, longest).styled(TIMING),
        ];
        (format!("{:?}", (&slow.module, &slow.function, slow.microseconds)), cells)
    });
    let when_empty = "No function has been optimized afresh.";
    Table { title: "Slowest functions".into(), columns: COLUMNS, order: 0, rows, when_empty }
}

pub fn counters(report: &Report) -> Table {
    const COLUMNS: &[Column] = &[
        column("family", Word),
        column("pass", Word),
        column("kind", Word),
        column("name", Text),
        column("count", Number),
        column("", Bar).needing(100),
    ];
    let mut counters = Vec::new();
    for pass in &report.passes {
        let rules = PASSES.iter().find(|known| known.name == pass.name).map_or(&[][..], |known| known.switches);
        let unused = rules.iter().filter(|&&rule| !pass.counters.contains_key(rule)).map(|&rule| (rule, 0));
        let counts = pass.counters.iter().map(|(name, &count)| (&**name, count)).chain(unused);
        counters.extend(counts.map(|(name, count)| (&*pass.name, rules.contains(&name), name, count)));
    }
    let most = largest(counters.iter().map(|&(.., count)| count as f64));
    let rows = rows(counters, |(pass, is_rule, name, count)| {
        let family = FAMILIES.iter().find(|(_, passes)| passes.contains(&pass));
        let cells = vec![
            family.map_or(Cell::text("support").styled(FAINT), |(family, _)| Cell::text(family)),
            Cell::text(pass),
            Cell::text(if is_rule { "rule" } else { "event" }).styled(FAINT),
            Cell::text(name),
            Cell::count(count),
            Cell::bar(count as f64, most),
        ];
        (format!("{pass}.{name}"), cells)
    });
    let when_empty = "No pass has counted anything.";
    Table { title: "Counters of families and rules".into(), columns: COLUMNS, order: 4, rows, when_empty }
}

pub fn failures(report: &Report) -> Table {
    const COLUMNS: &[Column] = &[column("module", Path), column("reason", Text)];
    let rows = rows(&report.failed, |failed| {
        let reason = failed.reason.to_string();
        (format!("{} {reason}", failed.module), vec![Cell::text(&failed.module).styled(BAD), Cell::text(&reason)])
    });
    Table { title: "Failed modules".into(), columns: COLUMNS, order: 0, rows, when_empty: "No module has failed." }
}
