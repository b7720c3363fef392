//! The first view. It is laid out for 80x24, and adds the heads of the lists when there is room.

use irmill_daemon::Report;
use irmill_daemon::report::hits::Hits;
use irmill_daemon::report::snapshot::SystemStatus;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span, Text};

use super::lists::List;
use super::{progress, workers};
use crate::dashboard::app::App;
use crate::dashboard::throughput::Point;
use crate::dashboard::widgets::charts::{self, Plot, round_top};
use crate::dashboard::widgets::table::Cursor;
use crate::dashboard::widgets::theme::{self, ACCENT, FAINT, GOOD, STRONG, TIMING, WARNING};
use crate::render::text::{head, safe};
use crate::render::units::{bytes, counted, duration, grouped, percent, rounded, time};

/// The stretches of time that a live chart shows, in seconds; the first that holds all its points.
const WINDOWS: [(f64, &str); 4] = [(15.0, "-15 s"), (30.0, "-30 s"), (60.0, "-1 min"), (300.0, "-5 min")];

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    // A panel is whole or left out. The first to get its rows is the last to go.
    let mut rest = area.height;
    let mut claim = |height: u16| rest.checked_sub(height).map(|left| rest = left).map_or(0, |()| height);
    let jobs_height = claim(progress::height(app, (area.height / 7).max(1)));
    let figures_height = claim(if area.height >= 40 { 8 } else { 6 });
    let pool_height = claim(workers::height(app, (area.height / 5).max(1), area.width));
    let lists_height = claim(if area.height >= 32 { area.height * 3 / 10 } else { 0 });
    let heights = [jobs_height, if rest >= 4 { rest } else { 0 }, figures_height, pool_height, lists_height];
    let [jobs, rates, figures, pool, lists] = Layout::vertical(heights.map(Length)).areas(area);
    let columns = Layout::horizontal([Fill(1), Length((area.width * 2 / 5).max(32).min(area.width / 2))]);
    let ([chart, machine], [hits, times]) = (columns.areas(rates), columns.areas(figures));
    let report = &app.snapshot.report;
    progress::draw(frame, jobs, app);
    throughput(frame, chart, app);
    match &app.snapshot.system {
        Some(status) => system(frame, machine, status, app),
        None => worker_time(frame, machine, report),
    }
    hit_rates(frame, hits, report);
    compile_time(frame, times, report);
    workers::draw(frame, pool, app);

    let shown = &[List::Passes, List::Slowest, List::Reasons][..usize::from(area.width / 52).clamp(1, 3)];
    let places = Layout::horizontal(shown.iter().map(|_| Fill(1))).split(lists);
    for (&list, &place) in shown.iter().zip(places.iter()).filter(|_| lists_height > 0) {
        Cursor::default().draw(frame, place, &app.table(list), false);
    }
}

/// The span and its labels for points that end at time zero.
fn window(points: &[Point]) -> ([f64; 2], [String; 2]) {
    let age = points.first().map_or(0.0, |first| -first.0);
    let (seconds, label) = WINDOWS.into_iter().find(|&(seconds, _)| seconds >= age).unwrap_or(WINDOWS[3]);
    ([-seconds, 0.0], [label.into(), "now".into()])
}

fn throughput(frame: &mut Frame, area: Rect, app: &App) {
    let (recent, report) = (app.recent.throughput(), &app.snapshot.report);
    let (points, (span, ends), remark) = match &app.timeline {
        Some(timeline) => {
            let start = match timeline.modules < report.modules.saturating_sub(report.failed.len() as u64) {
                true => format!("first {}", counted(timeline.modules, "module")),
                false => "start".into(),
            };
            let axis = ([0.0, timeline.seconds], [start, duration(timeline.seconds)]);
            (&timeline.throughput, axis, format!("mean {}", rounded(report.instructions_per_second)))
        }
        None => (&recent, window(&recent), format!("now {}", rounded(recent.last().map_or(0, |last| last.1 as u64)))),
    };
    let inner = theme::framed(frame, area, theme::panel("Throughput, instructions/s").title(theme::remark(&remark)));
    let top = round_top(points.iter().map(|point| point.1).fold(1000.0, f64::max));
    Plot { points, span, ends, top, label: |rate| rounded(rate as u64), style: ACCENT }.draw(frame, inner);
}

fn system(frame: &mut Frame, area: Rect, status: &SystemStatus, app: &App) {
    let panel = theme::panel("System").title(theme::remark(&counted(status.cores as u64, "core")));
    let inner = theme::framed(frame, area, panel);
    let gauge = |label: &str, part: f64, whole: f64, style, figure: String| {
        theme::gauge(&format!("{label:6}"), percent(part, whole) / 100.0, style, &format!("{figure:>7}"), inner.width)
    };
    let all_cores = 100.0 * status.cores.max(1) as f64;
    let (reserved, budget) = (status.memory_reserved, status.memory_budget);
    let mut lines = vec![
        gauge("CPU", status.cpu_percent, all_cores, GOOD, format!("{:.0}%", status.cpu_percent)),
        gauge("memory", status.memory as f64, status.memory_total as f64, TIMING, bytes(status.memory)),
        gauge("budget", reserved as f64, budget as f64, WARNING, bytes(budget)),
    ];
    if status.holding_back {
        lines.push(Line::styled("a module waits for memory", WARNING));
    }
    let [above, chart] = Layout::vertical([Length(lines.len() as u16), Fill(1)]).areas(inner);
    frame.render_widget(Text::from(lines), above);
    if chart.height >= 3 {
        let points = &app.recent.cpu();
        let (span, ends) = window(points);
        Plot { points, span, ends, top: all_cores, label: |load| format!("{load:.0}%"), style: GOOD }
            .draw(frame, chart);
    }
}

/// Stands in for the system's figures, which a saved report lacks.
fn worker_time(frame: &mut Frame, area: Rect, report: &Report) {
    let inner = theme::framed(frame, area, theme::panel("Worker time"));
    let all = report.seconds;
    let parts = [("reading", all.reading), ("optimizing", all.optimizing), ("writing", all.writing)];
    let gauge = |(label, seconds): (&str, f64)| {
        let share = percent(seconds, all.reading + all.optimizing + all.writing) / 100.0;
        theme::gauge(&format!("{label:10}"), share, TIMING, &format!("{:>7}", duration(seconds)), inner.width)
    };
    frame.render_widget(Text::from_iter(parts.map(gauge)), inner);
}

fn hit_rates(frame: &mut Frame, area: Rect, report: &Report) {
    let inner = theme::framed(frame, area, theme::panel("AVX2 hit rate"));
    let mut lines = Vec::new();
    for (kind, hits) in [("loops", &report.loops), ("seeds", &report.seeds)] {
        let Hits { candidates, vectorized, avx2, missed, .. } = hits;
        let rate = percent(*avx2 as f64, *candidates as f64);
        let figure = match candidates {
            0 if report.unknown.iter().any(|key| key == kind) => "unknown".into(),
            0 => "–".into(),
            _ => format!("{rate:.1}%"),
        };
        lines.push(theme::gauge(kind, rate / 100.0, GOOD, &format!("{figure:>6}"), inner.width));
        let [all, narrower, avx2] = [*candidates, vectorized.saturating_sub(*avx2), *avx2].map(grouped);
        let counts = [format!("      {avx2} of {all}"), format!("{narrower} more below 256 bits")];
        let counts = counts.into_iter().take(1 + usize::from(vectorized > &hits.avx2));
        lines.push(theme::as_many_as_fit(counts, " · ".into(), inner.width).style(FAINT));
        if inner.height >= 6 {
            let most = missed.iter().max_by_key(|&(_, count)| count);
            let most = most.map(|(reason, &count)| format!("      most missed: {reason} ({})", grouped(count)));
            lines.push(Line::styled(head(&safe(&most.unwrap_or_default()), inner.width.into()), FAINT));
        }
    }
    frame.render_widget(Text::from(lines), inner);
}

fn compile_time(frame: &mut Frame, area: Rect, report: &Report) {
    let inner = theme::framed(frame, area, theme::panel("Compile time per function"));
    let times = report.function_microseconds;
    let line = |(label, microseconds): (&'static str, f64)| {
        let figure = if times.max > 0.0 { time(microseconds / 1e6) } else { "–".into() };
        Line::from_iter([Span::raw(label), Span::styled(format!("{figure:>8}"), STRONG)])
    };
    let [figures, chart] = Layout::horizontal([Length(11), Fill(1)]).spacing(2).areas(inner);
    frame.render_widget(
        Text::from_iter([("p50", times.p50), ("p99", times.p99), ("max", times.max)].map(line)),
        figures,
    );
    charts::histogram(frame, chart, &report.function_times);
}
