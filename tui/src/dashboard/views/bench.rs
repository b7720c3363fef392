//! A bench: its ranking, the configurations' histograms over each other, and compile time against the output's cost.

use irmill_daemon::Times;
use irmill_daemon::report::bench::{Bench, Contender};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::symbols::Marker;
use ratatui::text::Line;
use ratatui::widgets::canvas::Canvas;
use ratatui::widgets::{Axis, Chart, Dataset, GraphType};

use super::lists::{List, largest, rows};
use crate::dashboard::app::App;
use crate::dashboard::widgets::table::Kind::{Number, Text, Word};
use crate::dashboard::widgets::table::{Cell, Column, Table, column};
use crate::dashboard::widgets::theme::{self, FAINT};
use crate::render::bench::{bounds, margin, place, quantile};
use crate::render::comparison::content::signed;
use crate::render::units::{counted, date, percent, time};

const COLOURS: [Color; 6] = [Color::Cyan, Color::Magenta, Color::Green, Color::Yellow, Color::Blue, Color::Red];
/// How far a histogram is smoothed, as a share of its width. Lines over each other are unreadable otherwise.
const BLUR: f64 = 0.04;

fn style_of(index: usize) -> Style {
    Style::new().fg(COLOURS[index % COLOURS.len()])
}

/// It stands for a configuration in the plots, also without colour.
fn letter(index: usize) -> String {
    char::from(b'A' + (index % 26) as u8).into()
}

pub fn table(bench: Option<&Bench>) -> Table {
    const COLUMNS: &[Column] = &[
        column("", Word),
        column("configuration", Text),
        column("time", Number),
        column("95%", Number).needing(60),
        column("ratio", Number).needing(70),
        column("p50", Number).needing(110),
        column("p99", Number).needing(110),
        column("size", Number).needing(60),
        column("AVX2", Number).needing(78),
        column("hit rate", Number).needing(120),
        column("cost", Number),
    ];
    let contenders = bench.map_or(&[][..], |bench| &bench.configurations);
    let fastest = contenders.iter().map(|one| one.seconds).fold(f64::MAX, f64::min);
    let rows = rows(contenders.iter().enumerate(), |(index, one)| {
        let cells = vec![
            Cell::text(&letter(index)).styled(style_of(index)),
            Cell::text(&one.name).styled(style_of(index)),
            Cell::seconds(one.seconds),
            Cell::number(0.0, margin(one)),
            Cell::number(one.seconds, format!("{:.2}x", percent(one.seconds, fastest) / 100.0)),
            Cell::number(one.p50_microseconds.unwrap_or(0.0), quantile(one.p50_microseconds)),
            Cell::number(one.p99_microseconds.unwrap_or(0.0), quantile(one.p99_microseconds)),
            Cell::count(one.instructions_out),
            Cell::count(one.avx2_loops),
            Cell::percent(percent(one.avx2_loops as f64, one.loops as f64)),
            Cell::number(one.cost_change_percent, signed(one.cost_change_percent)),
        ];
        (index.to_string(), cells)
    });
    let title = bench.map_or("Bench".into(), |bench| {
        format!("{}: {}, {} UTC", bench.inputs.join(" "), counted(bench.modules, "module"), date(bench.date))
    });
    let when_empty = "No bench. Run `irmill bench INPUT --with -O1 --with -O2`.";
    Table { title, columns: COLUMNS, order: 0, rows, when_empty }
}

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let table = app.table(List::Contenders);
    let cursor = &mut app.cursors[List::Contenders as usize];
    let Some(((_, bench), selected)) =
        app.shelved.bench.as_ref().zip(cursor.selected(&table)).filter(|_| area.height >= 14)
    else {
        return cursor.draw(frame, area, &table, true);
    };
    let [list, plots] = Layout::vertical([Length(table.height().min(area.height / 2)), Fill(1)]).areas(area);
    cursor.draw(frame, list, &table, true);
    let [left, right] = Layout::horizontal([Fill(1); 2]).areas(plots);
    histograms(frame, left, &bench.configurations, selected);
    scatter(frame, right, bench);
}

/// The selected one is filled, and the others are lines.
fn histograms(frame: &mut Frame, area: Rect, contenders: &[Contender], selected: usize) {
    let knows_functions = contenders.iter().all(|one| one.p50_microseconds.is_some());
    let all: Vec<&Times> =
        contenders.iter().map(|one| if knows_functions { &one.function_times } else { &one.module_times }).collect();
    let title = if knows_functions { "Time per function" } else { "Time per module" };
    let inner =
        theme::framed(frame, area, theme::panel(title).title(theme::remark(&format!("{} filled", letter(selected)))));
    let logarithm = |nanoseconds: u64| (nanoseconds.max(1) as f64).log10();
    let low = all.iter().map(|times| logarithm(times.quantile(0.0))).fold(f64::MAX, f64::min) - 0.2;
    let high = largest(all.iter().map(|times| logarithm(times.quantile(1.0)))) + 0.2;
    let curve = |times: &&Times| {
        let place = |nanoseconds| (logarithm(nanoseconds) - low) / (high - low);
        let buckets: Vec<_> = times.buckets().map(|(nanoseconds, count)| (place(nanoseconds), count as f64)).collect();
        let height =
            |at: f64| buckets.iter().map(|(place, count)| count * (-((place - at) / BLUR).powi(2)).exp()).sum();
        // One for each dot, so that a filled curve has no gaps.
        let dots = 2 * u32::from(inner.width);
        Vec::<(f64, f64)>::from_iter((0..dots).map(|dot| f64::from(dot) / f64::from(dots)).map(|at| (at, height(at))))
    };
    let curves: Vec<_> = all.iter().map(curve).collect();
    let order = [selected].into_iter().chain((0..curves.len()).filter(|&index| index != selected));
    let dataset = |index: usize| {
        let kind = if index == selected { GraphType::Bar } else { GraphType::Line };
        Dataset::default().data(&curves[index]).marker(Marker::Braille).graph_type(kind).style(style_of(index))
    };
    let [plot, foot] = Layout::vertical([Fill(1), Length(1)]).areas(inner);
    let top = largest(curves.iter().flatten().map(|point| point.1));
    let chart = Chart::new(order.map(dataset).collect()).x_axis(Axis::default().bounds([0.0, 1.0]));
    frame.render_widget(chart.y_axis(Axis::default().bounds([0.0, top])), plot);
    time_axis(frame, foot, [low - 9.0, high - 9.0]);
}

fn scatter(frame: &mut Frame, area: Rect, bench: &Bench) {
    let panel = theme::panel("Cost against time").title_bottom(theme::remark("lower left is better"));
    let [scale, rest] = Layout::horizontal([Length(7), Fill(1)]).areas(theme::framed(frame, area, panel));
    let ([plot, foot], [across, up]) = (Layout::vertical([Fill(1), Length(1)]).areas(rest), bounds(bench));
    let canvas = Canvas::default().x_bounds(across).y_bounds(up).paint(|canvas| {
        for (index, (x, y)) in bench.configurations.iter().map(place).enumerate() {
            canvas.print(x, y, Line::styled(letter(index), style_of(index).bold()));
        }
    });
    frame.render_widget(canvas, plot);
    for (row, cost) in [(plot.y, up[1]), (plot.bottom().saturating_sub(1), up[0])] {
        frame.render_widget(Line::styled(format!("{cost:+.1}%"), FAINT), Rect { y: row, height: 1, ..scale });
    }
    time_axis(frame, foot, across);
}

/// Its ends are logarithms of seconds.
fn time_axis(frame: &mut Frame, area: Rect, ends: [f64; 2]) {
    let [start, end] = ends.map(|end| time(10_f64.powf(end)));
    let rule = "─".repeat(usize::from(area.width).saturating_sub(start.chars().count() + end.chars().count() + 2));
    frame.render_widget(Line::styled(format!("{start} {rule} {end}"), FAINT), area);
}
