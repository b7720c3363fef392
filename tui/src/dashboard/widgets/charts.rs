//! Charts over time, and histograms of durations.

use irmill_daemon::Times;
use irmill_daemon::report::PassReport;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::Sparkline;

use super::theme::{self, FAINT, TIMING};
use crate::dashboard::throughput::Point;
use crate::render::text::safe;
use crate::render::units::{counted, time};

const LABEL_WIDTH: u16 = 7;
/// The finest that the times of passes are recorded in.
const STEPS_PER_OCTAVE: u32 = 4;

/// Columns from 0 to 1. One that is not zero always shows.
fn columns(frame: &mut Frame, area: Rect, heights: impl Iterator<Item = f64>, style: Style) {
    let eighths = u64::from(area.height) * 8;
    let data: Vec<_> = heights.map(|height| (height * eighths as f64).ceil() as u64).collect();
    frame.render_widget(Sparkline::default().data(data).max(eighths).style(style), area);
}

pub struct Plot<'p> {
    /// In the order of time.
    pub points: &'p [Point],
    /// The times at the left and right edge.
    pub span: [f64; 2],
    pub ends: [String; 2],
    pub top: f64,
    pub label: fn(f64) -> String,
    pub style: Style,
}

impl Plot<'_> {
    pub fn draw(self, frame: &mut Frame, area: Rect) {
        let [above, foot] = Layout::vertical([Fill(1), Length(1)]).areas(area);
        let [scale, plot] = Layout::horizontal([Length(LABEL_WIDTH), Fill(1)]).areas(above);
        let step = (self.span[1] - self.span[0]) / f64::from(plot.width.max(1));
        let height = |column| self.mean(self.span[0] + f64::from(column) * step, step) / self.top;
        columns(frame, plot, (0..plot.width).map(height), self.style);
        let labels = [1_u8, 2, 4][usize::from(scale.height >= 4) + usize::from(scale.height >= 12)];
        for index in 0..labels {
            let label = format!("{} ", (self.label)(self.top * f64::from(labels - index) / f64::from(labels)));
            let row = scale.rows().nth(usize::from(scale.height) * usize::from(index) / usize::from(labels));
            frame.render_widget(Line::styled(label, FAINT).right_aligned(), row.unwrap_or_default());
        }
        let [start, end] = &self.ends;
        let rule = usize::from(plot.width).saturating_sub(start.chars().count() + end.chars().count() + 2);
        let axis = format!("{:>width$} {start} {} {end}", 0, "─".repeat(rule), width = usize::from(LABEL_WIDTH) - 1);
        frame.render_widget(Line::styled(axis, FAINT), foot);
    }

    /// Of the points in a column. Each point stands for the time since the one before.
    fn mean(&self, from: f64, width: f64) -> f64 {
        let [first, end] = [from, from + width].map(|time| self.points.partition_point(|point| point.0 <= time));
        match &self.points[first..end] {
            [] if first == 0 => 0.0,
            [] => self.points.get(first).map_or(0.0, |next| next.1),
            inside => inside.iter().map(|point| point.1).sum::<f64>() / inside.len() as f64,
        }
    }
}

/// The first round number that is at least `value`.
pub fn round_top(value: f64) -> f64 {
    let decade = 10_f64.powf(value.max(1.0).log10().floor());
    let tops = [1.0, 1.2, 1.6, 2.0, 3.0, 4.0, 6.0, 8.0].map(|factor| factor * decade);
    tops.into_iter().find(|&top| top >= value).unwrap_or(10.0 * decade)
}

/// Which step a time falls into, counted from 4 ns.
fn step_of(nanoseconds: u64) -> usize {
    let nanoseconds = nanoseconds.max(STEPS_PER_OCTAVE.into());
    let octave = nanoseconds.ilog2() - STEPS_PER_OCTAVE.ilog2();
    (octave * STEPS_PER_OCTAVE + (nanoseconds >> octave) as u32 - STEPS_PER_OCTAVE) as usize
}

/// On a logarithmic axis, with a label at each power of ten.
pub fn histogram(frame: &mut Frame, area: Rect, times: &Times) {
    histogram_within(frame, area, times, times);
}

/// The axis is the one that `all` needs.
pub fn histogram_within(frame: &mut Frame, area: Rect, times: &Times, all: &Times) {
    let [plot, axis] = Layout::vertical([Fill(1), Length(1)]).areas(area);
    if times.histogram().is_empty() || plot.is_empty() {
        return;
    }
    let [first, last] = [0.0, 1.0].map(|share| step_of(all.quantile(share)));
    let (first, width) = (first.saturating_sub(2), usize::from(plot.width));
    let mut densities = vec![0.0; last + 3 - first];
    for (nanoseconds, count) in times.buckets() {
        // An octave's steps are equally long, so the later ones are narrower on this axis.
        let step = step_of(nanoseconds);
        let start = f64::from(STEPS_PER_OCTAVE + step as u32 % STEPS_PER_OCTAVE);
        if let Some(density) = densities.get_mut(step.wrapping_sub(first)) {
            *density += count as f64 / (1.0 + 1.0 / start).ln();
        }
    }
    let (steps, highest) = (densities.len(), densities.iter().copied().fold(0.0, f64::max));
    let height = |column: usize| {
        let from = column * steps / width;
        let covered = &densities[from..((column + 1) * steps / width).max(from + 1)];
        covered.iter().sum::<f64>() / covered.len() as f64 / highest
    };
    columns(frame, plot, (0..width).map(height), TIMING);

    let mut labels = String::new();
    for power in 1..13 {
        let Some(step) = step_of(10_u64.pow(power)).checked_sub(first) else { continue };
        let label = format!("└{} {}", 10_u32.pow(power % 3), ["ns", "µs", "ms", "s", "ks"][power as usize / 3]);
        let (column, used) = (step * width / steps, labels.chars().count());
        if column >= used && column + label.chars().count() <= width {
            labels += &format!("{}{label} ", " ".repeat(column - used));
        }
    }
    frame.render_widget(Line::styled(labels, FAINT), axis);
}

pub fn pass_histogram(frame: &mut Frame, area: Rect, pass: &PassReport) {
    let [p50, p99, max] = [0.5, 0.99, 1.0].map(|share| time(pass.times.quantile(share) as f64 / 1e9));
    let panel = theme::panel(&format!("{}: time on one function", safe(&pass.name)))
        .title_bottom(theme::remark(&format!("{} · p50 {p50} · p99 {p99} · max {max}", counted(pass.runs, "run"))));
    let inner = theme::framed(frame, area, panel);
    histogram(frame, inner, &pass.times);
}
