//! The overview's first panel: a bar for each job, the time that is left, and what has been done.

use std::cmp::Reverse;

use irmill_daemon::Report;
use irmill_daemon::report::snapshot::{JobState, JobStatus};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};
use unicode_width::UnicodeWidthStr;

use crate::dashboard::app::App;
use crate::dashboard::widgets::theme::{self, ACCENT, BAD, FAINT, GOOD, PLAIN, WARNING};
use crate::render::text::{head, padded, safe, tail};
use crate::render::units::{counted, duration, grouped, percent, rounded};

pub const NO_JOBS: &str = "No jobs. Queue one with `irmill submit INPUT`.";

/// In the order that they are listed in.
const STATES: [JobState; 6] =
    [JobState::Running, JobState::Paused, JobState::Queued, JobState::Failed, JobState::Done, JobState::Cancelled];

pub fn state_style(job: &JobStatus) -> Style {
    match job.state {
        JobState::Running => ACCENT,
        JobState::Paused => WARNING,
        JobState::Done => GOOD,
        JobState::Failed => BAD,
        JobState::Queued | JobState::Cancelled => PLAIN,
    }
}

/// An estimate has no use for fractions of a second.
pub fn time_left(seconds: f64) -> String {
    if seconds < 59.0 { format!("{} s", seconds.ceil()) } else { duration(seconds.max(60.0)) }
}

/// Of the panel, with bars for at most this many jobs.
pub fn height(app: &App, most_jobs: u16) -> u16 {
    app.shown_jobs().take(most_jobs.into()).count().max(1) as u16 + 3
}

pub fn draw(frame: &mut Frame, area: Rect, app: &App) {
    let mut jobs: Vec<_> = app.shown_jobs().collect();
    let mut panel = theme::panel("Progress");
    if jobs.len() > 1 && area.width >= 60 {
        panel = panel.title(theme::remark(&queue(&jobs)));
    }
    let inner = theme::framed(frame, area, panel);
    if jobs.is_empty() {
        return frame.render_widget(Line::styled(NO_JOBS, FAINT), inner);
    }
    // Those that have not ended, and then the latest.
    let rank = |job: &JobStatus| STATES.iter().position(|&state| state == job.state).map(|rank| rank.min(3));
    jobs.sort_by_key(|job| (rank(job), Reverse(job.id)));
    jobs.truncate(usize::from(inner.height.saturating_sub(1)).max(1));
    let mut lines = bars(&jobs, inner.width.into());
    lines.push(totals(&app.snapshot.report, inner.width));
    frame.render_widget(Text::from(lines), inner);
}

/// `2 running, 1 done · ETA 12 s`
fn queue(jobs: &[&JobStatus]) -> String {
    let of = |state| jobs.iter().filter(move |job| job.state == state);
    let counts = STATES.map(|state| (of(state).count(), state));
    let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, state)| format!("{count} {state}"));
    let mut text = counts.collect::<Vec<_>>().join(", ");
    // The pool is as fast as the running jobs together, however it is shared later.
    let pace: f64 = of(JobState::Running).map(|job| job.bytes_done as f64 / job.seconds.max(1e-3)).sum();
    let waiting = of(JobState::Running).chain(of(JobState::Queued));
    if pace > 0.0 {
        let bytes: f64 = waiting.map(|job| job.bytes.saturating_sub(job.bytes_done) as f64).sum();
        text += &format!(" · ETA {}", time_left(bytes / pace));
    }
    text
}

fn bars(jobs: &[&JobStatus], width: usize) -> Vec<Line<'static>> {
    let texts = |job: &&JobStatus| {
        let input = tail(&safe(&job.inputs.join(" ")), width / 6);
        let passes = head(&safe(&job.configuration), if input.is_empty() { width / 4 } else { width / 8 });
        let what = if input.is_empty() { passes } else { format!("{input} · {passes}") };
        let timing = match job.seconds_left() {
            Some(seconds) => format!("ETA {}", time_left(seconds)),
            None if job.state.has_ended() => format!("in {}", duration(job.seconds)),
            None => String::new(),
        };
        let modules = format!("{}/{}", grouped(job.modules_done), grouped(job.modules));
        [format!("#{}", job.id), job.state.to_string(), what, modules, timing]
    };
    let rows: Vec<_> = jobs.iter().map(texts).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let line = |(job, [id, state, what, modules, timing]): (&&JobStatus, &[String; 5])| {
        let [id_width, modules_width, timing_width] = [widest(0), widest(3), widest(4).max(8)];
        let figures =
            format!("{:3}%  {modules:>modules_width$}  {timing:timing_width$}", (100.0 * job.progress()).floor());
        let start = [format!("{id:>id_width$} ").into(), Span::styled(padded(state, widest(1) + 2), state_style(job))];
        let room = width.saturating_sub(id_width + widest(1) + 3) as u16;
        let gauge = theme::gauge(&padded(what, widest(2) + 1), job.progress(), state_style(job), &figures, room);
        start.into_iter().chain(gauge.spans).collect()
    };
    jobs.iter().zip(&rows).map(line).collect()
}

fn totals(report: &Report, width: u16) -> Line<'static> {
    let (before, after) = (report.instructions_in, report.instructions_out);
    let change = percent(after as f64 - before as f64, before as f64);
    let mut parts = Vec::new();
    if !report.failed.is_empty() {
        parts.push(Span::styled(format!("{} failed", counted(report.failed.len() as u64, "module")), BAD));
    }
    parts.push(format!("{} → {} instructions ({change:+.1}%)", rounded(before), rounded(after)).into());
    if report.cached.modules > 0 {
        parts.push(format!("{} cached", counted(report.cached.modules, "module")).into());
    }
    parts.push(counted(report.functions, "function").into());
    theme::as_many_as_fit(parts, Span::styled(" · ", FAINT), width)
}
