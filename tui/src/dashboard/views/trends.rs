//! A series: a chart for each metric with its steps marked, and the list of its points.

use irmill_daemon::series::{Metric, Point, Step};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::symbols::Marker;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Axis, Chart, Dataset, GraphType};

use super::lists::{List, rows};
use crate::dashboard::app::App;
use crate::dashboard::shelf::Trend;
use crate::dashboard::widgets::table::Kind::{Number, Text, Word};
use crate::dashboard::widgets::table::{Cell, Column, Table, column};
use crate::dashboard::widgets::theme::{self, ACCENT, BAD, FAINT, GOOD, STRONG, WARNING};
use crate::render::history::{figure, figure_of, marks};
use crate::render::text::{head, safe};
use crate::render::units::{date, rounded};

const NO_SERIES: &str = "No series. Start one with `irmill run INPUT --series NAME`.";
const SCALE_WIDTH: u16 = 8;

pub fn table(points: &[Point], steps: &[Step]) -> Table {
    const COLUMNS: &[Column] = &[
        column("#", Number),
        column("label", Text),
        column("date (UTC)", Word).needing(110),
        column("passes", Text).needing(150),
        column("time", Number),
        column("size", Number).needing(60),
        column("work", Number).needing(100),
        column("AVX2", Number).needing(70),
        column("memory", Number).needing(130),
        column("steps", Text),
    ];
    let rows = rows(points.iter().enumerate(), |(position, point)| {
        let mut cells = vec![
            Cell::count(position as u64 + 1),
            Cell::text(&point.label),
            Cell::text(&date(point.date / 1_000_000)),
            Cell::text(&point.configuration),
        ];
        cells.extend(
            Metric::ALL[..5]
                .iter()
                .map(|&metric| Cell::number(metric.of(point).unwrap_or(0.0), figure_of(metric, point))),
        );
        let (tone, marks) = marks(points, steps, position);
        let style =
            tone.map_or(WARNING, |tone| if tone == irmill_daemon::compare::Change::Regressed { BAD } else { GOOD });
        cells.push(Cell::text(&marks).styled(style));
        (point.id.clone(), cells)
    });
    Table { title: "Points".into(), columns: COLUMNS, order: 0, rows, when_empty: NO_SERIES }
}

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let table = app.table(List::Points);
    let cursor = &mut app.cursors[List::Points as usize];
    let Some(trend) = app.shelved.trend.as_ref().filter(|trend| !trend.points.is_empty() && area.height >= 14) else {
        return cursor.draw(frame, area, &table, true);
    };
    let [heading, charts, list] = Layout::vertical([Length(1), Fill(2), Fill(1)]).areas(area);
    cursor.draw(frame, list, &table, true);
    let names = &app.shelved.series_names;
    let place = names.iter().position(|name| *name == trend.name).filter(|_| names.len() > 1);
    let place = place.map_or(String::new(), |at| format!(", series {} of {}", at + 1, names.len()));
    let marked = trend.marked_position().map(|at| format!("  ◆ marked: {}", head(&safe(&trend.points[at].label), 24)));
    let line = [
        Span::styled(format!(" {}", safe(&trend.name)), STRONG),
        Span::styled(place, FAINT),
        marked.unwrap_or_default().into(),
    ];
    frame.render_widget(Line::from_iter(line), heading);

    let [across, down] = [(area.width / 40).clamp(1, 3), (charts.height / 7).clamp(1, 2)].map(usize::from);
    let cells = Layout::vertical(vec![Fill(1); down]).split(charts);
    let cells = cells.iter().flat_map(|&row| Layout::horizontal(vec![Fill(1); across]).split(row).to_vec());
    let selected = cursor.selected(&table).unwrap_or(trend.points.len() - 1);
    let known = Metric::ALL.into_iter().filter(|metric| trend.points.iter().any(|point| metric.of(point).is_some()));
    known.zip(cells).for_each(|(metric, cell)| chart(frame, cell, trend, metric, selected));
}

/// The scale is that of the values, not from zero. Below the line are the steps, and the selected and marked points.
fn chart(frame: &mut Frame, area: Rect, trend: &Trend, metric: Metric, selected: usize) {
    let panel = theme::panel(metric.title()).title(theme::remark(&figure_of(metric, &trend.points[selected])));
    let [above, foot] = Layout::vertical([Fill(1), Length(1)]).areas(theme::framed(frame, area, panel));
    let [scale, plot] = Layout::horizontal([Length(SCALE_WIDTH), Fill(1)]).areas(above);
    if plot.is_empty() {
        return;
    }
    let data: Vec<_> =
        trend.points.iter().enumerate().filter_map(|(at, point)| Some((at as f64, metric.of(point)?))).collect();
    let [low, high] = [f64::min, f64::max].map(|pick| data.iter().map(|point| point.1).reduce(pick).unwrap_or(0.0));
    let (room, last) = (if low == high { 1.0 } else { 0.0 }, (trend.points.len() - 1).max(1));
    let kind = if data.len() > 1 { GraphType::Line } else { GraphType::Scatter };
    let line = Dataset::default().data(&data).marker(Marker::Braille).graph_type(kind).style(ACCENT);
    let [across, up] = [[0.0, last as f64], [low - room, high + room]].map(|bounds| Axis::default().bounds(bounds));
    frame.render_widget(Chart::new(vec![line]).x_axis(across).y_axis(up), plot);
    let label = |value: f64| if metric.is_exact() { rounded(value as u64) } else { figure(metric, value) };
    let rows = if low == high { vec![(scale.height / 2, low)] } else { vec![(scale.height - 1, low), (0, high)] };
    for (row, value) in rows {
        frame.render_widget(
            Line::styled(label(value) + " ", FAINT).right_aligned(),
            Rect { y: scale.y + row, height: 1, ..scale },
        );
    }

    let buffer = frame.buffer_mut();
    buffer.set_string(plot.x, foot.y, "─".repeat(plot.width.into()), FAINT);
    let mut mark = |position: usize, symbol: &str, style: Style| {
        let column = (position * (2 * usize::from(plot.width) - 1) / last / 2) as u16;
        buffer.set_string(plot.x + column, foot.y, symbol, style.not_dim());
    };
    (1..trend.points.len())
        .filter(|&at| trend.points[at - 1].corpus != trend.points[at].corpus)
        .for_each(|at| mark(at, "┆", WARNING));
    trend.marked_position().into_iter().for_each(|at| mark(at, "◆", STRONG));
    mark(selected, "●", STRONG);
    for step in trend.steps.iter().filter(|step| step.metric == metric) {
        mark(step.point, if step.to > step.from { "▲" } else { "▼" }, if step.is_worse { BAD } else { GOOD });
    }
}
