//! The overview's panel of workers: a line for each, or one mark for each if there are more than lines.

use irmill_daemon::report::snapshot::WorkerStatus;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span, Text};

use crate::dashboard::app::App;
use crate::dashboard::throughput::Share;
use crate::dashboard::widgets::theme::{self, ACCENT, FAINT};
use crate::render::text::{safe, tail};
use crate::render::units::{counted, duration};

const GAUGE_WIDTH: usize = 12;
const LEVELS: [&str; 8] = ["▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];

struct Worker<'a> {
    number: usize,
    share: Share,
    /// A saved report has none.
    status: Option<&'a WorkerStatus>,
}

/// Over the whole of a job that has ended, and else over the last moments.
fn workers(app: &App) -> Vec<Worker<'_>> {
    let live = app.snapshot.workers.iter().zip(&app.recent.busy).enumerate();
    match &app.timeline {
        Some(timeline) if app.snapshot.workers.is_empty() => {
            timeline.workers.iter().map(|(&number, &share)| Worker { number, share, status: None }).collect()
        }
        timeline => live
            .map(|(number, (status, &busy))| {
                let whole = timeline.as_ref().map(|all| all.workers.get(&number).map_or(0.0, |share| share.busy));
                Worker {
                    number,
                    share: Share { busy: whole.unwrap_or(busy), modules: status.modules },
                    status: Some(status),
                }
            })
            .collect(),
    }
}

/// Of the panel, with at most this many lines.
pub fn height(app: &App, most_lines: u16, width: u16) -> u16 {
    let (count, most) = (workers(app).len(), usize::from(most_lines));
    let marks_per_line = (usize::from(width.saturating_sub(4)) / GAUGE_WIDTH).max(1);
    let lines = if count <= most { count } else { count.div_ceil(marks_per_line).min(most * 3 / 4) };
    lines.max(1) as u16 + 2
}

pub fn draw(frame: &mut Frame, area: Rect, app: &App) {
    let (workers, live) = (workers(app), &app.snapshot.workers);
    let mut panel = theme::panel("Workers");
    if !live.is_empty() {
        let busy = live.iter().filter(|worker| worker.activity.is_some()).count();
        let steals = counted(live.iter().map(|worker| worker.steals).sum(), "steal");
        panel = panel.title(theme::remark(&format!("{busy} of {} busy · {steals}", live.len())));
    }
    let inner = theme::framed(frame, area, panel);
    let text = if workers.len() <= inner.height.into() { lines(&workers, inner.width) } else { marks(&workers, inner) };
    frame.render_widget(text, inner);
}

fn lines(workers: &[Worker], width: u16) -> Text<'static> {
    let counts = |worker: &Worker| {
        let steals = worker.status.map(|status| counted(status.steals, "steal"));
        [worker.number.to_string(), counted(worker.share.modules, "module"), steals.unwrap_or_default()]
    };
    let widest = |column: usize| workers.iter().map(|worker| counts(worker)[column].len()).max().unwrap_or(0);
    let [number_width, modules_width, steals_width] = [0, 1, 2].map(widest);
    let line = |worker: &Worker| {
        let ([number, modules, steals], busy) = (counts(worker), worker.share.busy);
        let mut line = theme::gauge(
            &format!("{number:>number_width$}"),
            busy,
            ACCENT,
            &format!("{:3.0}%", 100.0 * busy),
            width / 4,
        );
        line.push_span(format!("  {modules:>modules_width$}  {steals:>steals_width$}  "));
        match worker.status.map(|status| &status.activity) {
            Some(Some(activity)) => {
                let since = format!(
                    " #{} {}",
                    activity.job,
                    if activity.helping { "helping".into() } else { duration(activity.seconds) }
                );
                let room = usize::from(width).saturating_sub(line.width() + since.chars().count());
                line.extend([tail(&safe(&activity.module), room).into(), Span::styled(since, FAINT)]);
            }
            Some(None) => line.push_span(Span::styled("idle", FAINT)),
            None => {}
        }
        line
    };
    workers.iter().map(line).collect()
}

fn marks(workers: &[Worker], area: Rect) -> Text<'static> {
    let width = usize::from(area.width).max(1);
    let cell = (width * usize::from(area.height) / workers.len().max(1)).clamp(1, GAUGE_WIDTH);
    let mark = |worker: &Worker| {
        let (busy, number) = (worker.share.busy, worker.number);
        match cell {
            GAUGE_WIDTH => theme::gauge(&format!("{number:3}"), busy, ACCENT, "", GAUGE_WIDTH as u16).spans,
            _ => vec![Span::styled(format!("{:cell$}", LEVELS[((busy * 7.0).round() as usize).min(7)]), ACCENT)],
        }
    };
    let per_line = (width / cell).max(workers.len().div_ceil(usize::from(area.height).max(1))).max(1);
    workers.chunks(per_line).map(|row| row.iter().flat_map(mark).collect::<Line>()).collect()
}
