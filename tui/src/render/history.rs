//! A series, its steps and what moved in them: for people, and as CSV.

use irmill_daemon::compare::Change;
use irmill_daemon::series::{Metric, Mover, Point, Step};

use super::comparison::content::signed;
use super::table::{self, Table, csv_text};
use super::text::{Demangler, head, safe, tail};
use super::units::{bytes, counted, date, grouped, percent, rounded, time};
use crate::terminal::{BAD, FAINT, GOOD, HEADING};

/// The latest so many are listed.
const LISTED_POINTS: usize = 20;
pub const LISTED_STEPS: usize = 10;
pub const NEW_CORPUS: &str = "new corpus";

pub fn figure(metric: Metric, value: f64) -> String {
    match metric {
        Metric::Seconds => time(value),
        Metric::Memory => bytes(value as u64),
        Metric::Work => rounded(value as u64),
        _ => grouped(value as u64),
    }
}

pub fn figure_of(metric: Metric, point: &Point) -> String {
    metric.of(point).map_or("–".into(), |value| figure(metric, value))
}

/// `1.20 s → 1.38 s (+15.0%)`
pub fn change(metric: Metric, from: f64, to: f64) -> String {
    let share = if from > 0.0 { format!(" ({})", signed(percent(to - from, from))) } else { String::new() };
    format!("{} → {}{share}", figure(metric, from), figure(metric, to))
}

/// What there is to say of the point at a position. `steps` are in the order of their points.
pub fn marks(points: &[Point], steps: &[Step], position: usize) -> (Option<Change>, String) {
    let own = &steps
        [steps.partition_point(|step| step.point < position)..steps.partition_point(|step| step.point <= position)];
    if position > 0 && points[position - 1].corpus != points[position].corpus {
        return (None, NEW_CORPUS.into());
    }
    let tone = if own.iter().any(|step| step.is_worse) { Change::Regressed } else { Change::Improved };
    let mark = |step: &Step| format!("{} {}", if step.to > step.from { '▲' } else { '▼' }, step.metric.title());
    (Some(tone).filter(|_| !own.is_empty()), own.iter().map(mark).collect::<Vec<_>>().join(", "))
}

pub fn mover(mover: &Mover, names: &mut Demangler) -> String {
    let name = match &*mover.module {
        "" => head(&safe(&mover.name), 40),
        module => format!("{} in {}", head(&safe(names.name(&mover.name)), 28), tail(&safe(module), 16)),
    };
    format!("{:9}{name}: {} {}", mover.kind, mover.metric.title(), change(mover.metric, mover.from, mover.to))
}

/// Each series with its points and its number of steps.
pub fn list(all: &[(String, Vec<Point>, usize)]) -> String {
    if all.is_empty() {
        return "No series; `irmill run INPUT… --series NAME` starts one\n".into();
    }
    let row = |(name, points, steps): &(String, Vec<Point>, usize)| {
        let latest = points.last().map(|point| [date(point.date / 1_000_000), head(&safe(&point.label), 40)]);
        (
            None,
            [
                [safe(name), grouped(points.len() as u64), grouped(*steps as u64)].as_slice(),
                &latest.unwrap_or_default(),
            ]
            .concat(),
        )
    };
    let (columns, rows) = (&["name", ">points", ">steps", "latest (UTC)", "label"], all.iter().map(row).collect());
    table::plain(&Table { title: "Series".into(), columns, rows, left_out: 0 })
}

/// `movers` are those of the last steps.
pub fn plain(name: &str, points: &[Point], steps: &[Step], movers: &[Vec<Mover>]) -> String {
    let row = |(position, point): (usize, &Point)| {
        let (tone, marks) = marks(points, steps, position);
        let figures = Metric::ALL[..5].iter().map(|&metric| figure_of(metric, point));
        (
            tone,
            [date(point.date / 1_000_000), head(&safe(&point.label), 24)]
                .into_iter()
                .chain(figures)
                .chain([marks])
                .collect(),
        )
    };
    let earlier = points.len().saturating_sub(LISTED_POINTS);
    let columns = &["date (UTC)", "label", ">time", ">instructions", ">work", ">AVX2 loops", ">memory", ""];
    let title =
        format!("{}: {}, {}", safe(name), counted(points.len() as u64, "point"), counted(steps.len() as u64, "step"));
    let mut text = table::plain(&Table {
        title,
        columns,
        rows: points.iter().enumerate().skip(earlier).map(row).collect(),
        left_out: 0,
    });
    if earlier > 0 || steps.len() > movers.len() {
        text += &format!("  {FAINT}these are the latest; --json and --csv have all{FAINT:#}\n");
    }
    let names = &mut Demangler::default();
    for (step, movers) in steps[steps.len() - movers.len()..].iter().zip(movers) {
        let (style, word) = if step.is_worse { (BAD, "Worse") } else { (GOOD, "Better") };
        let (label, change) = (head(&safe(&step.label), 40), change(step.metric, step.from, step.to));
        text +=
            &format!("\n  {style}{word}{style:#} at {HEADING}{label}{HEADING:#}: {} {change}\n", step.metric.title());
        let shown = movers.chunk_by(|one, next| one.kind == next.kind).flat_map(|kind| kind.iter().take(3));
        text.extend(shown.map(|one| format!("    {}\n", mover(one, names))));
    }
    text
}

pub fn csv(points: &[Point], steps: &[Step]) -> String {
    let columns = "label,date,configuration,build,corpus,steps,seconds,p50_microseconds,p99_microseconds,modules,failed,\
                   instructions_in,instructions_out,work,memory,loops,avx2_loops,seeds,avx2_seeds";
    let row = |(position, point): (usize, &Point)| {
        let (all, date, marks) = (&point.figures, date(point.date / 1_000_000), marks(points, steps, position).1);
        let texts =
            [&point.label, &date, &point.configuration, &point.build, &point.corpus, &marks].map(|text| csv_text(text));
        let times = [all.seconds, point.p50_microseconds, point.p99_microseconds].map(|time| time.to_string());
        let counts = [
            all.modules,
            point.failed,
            all.instructions_in,
            all.instructions_out,
            all.work,
            all.memory,
            all.loops,
            all.avx2_loops,
            all.seeds,
            all.avx2_seeds,
        ];
        [&texts[..], &times, &counts.map(|count| count.to_string())].concat()
    };
    table::csv(columns, points.iter().enumerate().map(row))
}
