//! The views. All but the overview are a list above, and more on its selected row below.

pub mod bench;
mod details;
pub mod lists;
mod overview;
mod progress;
pub mod rates;
pub mod trends;
mod workers;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use super::app::App;
use super::widgets::charts;
use lists::List;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Overview,
    Jobs,
    Passes,
    Slowest,
    Missed,
    Counters,
    Failures,
    Rates,
    Trends,
    Bench,
}

impl View {
    pub const ALL: [Self; 10] = [
        Self::Overview,
        Self::Jobs,
        Self::Passes,
        Self::Slowest,
        Self::Missed,
        Self::Counters,
        Self::Failures,
        Self::Rates,
        Self::Trends,
        Self::Bench,
    ];
    pub const GROUPS: [(&str, &[Self]); 6] = [
        ("Overview", &[Self::Overview]),
        ("Jobs", &[Self::Jobs]),
        ("Time", &[Self::Passes, Self::Slowest]),
        ("Results", &[Self::Missed, Self::Counters, Self::Failures, Self::Rates]),
        ("Trends", &[Self::Trends]),
        ("Bench", &[Self::Bench]),
    ];

    pub fn shows_saved_runs(self) -> bool {
        matches!(self, Self::Trends | Self::Bench)
    }

    pub fn list(self) -> Option<List> {
        match self {
            Self::Overview => None,
            Self::Jobs => Some(List::Jobs),
            Self::Passes => Some(List::Passes),
            Self::Slowest => Some(List::Slowest),
            Self::Missed => Some(List::Reasons),
            Self::Counters => Some(List::Counters),
            Self::Failures => Some(List::Failures),
            Self::Rates => Some(List::Rates),
            Self::Trends => Some(List::Points),
            Self::Bench => Some(List::Contenders),
        }
    }
}

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let list = match app.view.list() {
        None => return overview::draw(frame, area, app),
        Some(List::Points) => return trends::draw(frame, area, app),
        Some(List::Contenders) => return bench::draw(frame, area, app),
        Some(list) => list,
    };
    let table = app.table(list);
    let selected = app.cursors[list as usize].selected(&table);
    let rest = area.height.saturating_sub(table.height());
    let height_below = match list {
        _ if selected.is_none() || area.height < 12 => 0,
        List::Counters => 0,
        List::Reasons | List::Rates if app.is_in_sublist => area.height - 6,
        List::Reasons | List::Rates => rest.max(area.height / 2),
        List::Passes => rest.max(area.height / 3 + 1),
        List::Jobs => (area.height * 2 / 5).min(10),
        _ => (area.height / 3).min(10),
    };
    let [above, below] = Layout::vertical([Fill(1), Length(height_below)]).areas(area);
    if !(app.list() != Some(list) && selected.is_some() && below.is_empty()) {
        app.cursors[list as usize].draw(frame, above, &table, true);
    }
    let Some(index) = selected else { return };
    let report = &app.snapshot.report;
    match list {
        List::Jobs => details::job(frame, below, &app.snapshot.jobs[index]),
        List::Passes => charts::pass_histogram(frame, below, &report.passes[index]),
        List::Slowest => details::function(frame, below, &report.slowest[index], &mut app.names),
        List::Failures => details::failure(frame, below, &report.failed[index]),
        List::Reasons if app.is_in_sublist && below.is_empty() => places(frame, area, app, index),
        List::Reasons => places(frame, below, app, index),
        List::Rates => {
            let (table, area) =
                (app.table(List::Functions), if app.is_in_sublist && below.is_empty() { area } else { below });
            app.cursors[List::Functions as usize].draw(frame, area, &table, app.is_in_sublist);
        }
        List::Places | List::Functions | List::Counters | List::Points | List::Contenders => {}
    }
}

fn places(frame: &mut Frame, area: Rect, app: &mut App, reason: usize) {
    let table = app.table(List::Places);
    let cursor = &mut app.cursors[List::Places as usize];
    let selected = cursor.selected(&table).filter(|_| app.is_in_sublist && area.height >= 14);
    let site = selected.and_then(|index| rates::sites(&app.snapshot.report, Some(reason)).get(index).copied());
    let [above, below] = Layout::vertical([Fill(1), Length(if site.is_some() { 7 } else { 0 })]).areas(area);
    cursor.draw(frame, above, &table, app.is_in_sublist);
    if let Some(site) = site {
        details::site(frame, below, &site, &mut app.names);
    }
}
