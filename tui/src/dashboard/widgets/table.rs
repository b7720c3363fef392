//! The table that every list is shown in. A [`Table`] is made afresh from the figures; a [`Cursor`] lasts, and holds
//! what the user chose: filter, order and row.

use std::cmp::Ordering;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Margin, Rect};
use ratatui::style::Style;
use ratatui::text::Line;
use ratatui::widgets::{self, Scrollbar, ScrollbarOrientation, ScrollbarState};
use unicode_width::UnicodeWidthStr;

use super::theme::{self, ACCENT, FAINT, PLAIN, SELECTED, STRONG};
use crate::render::text::{head, safe, tail};
use crate::render::units::{grouped, time};

const GAP: u16 = 2;
/// A text column is not squeezed below this.
const NARROWEST_TEXT: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Short text that is never cut.
    Word,
    Text,
    /// Cut at its start, and sooner than text.
    Path,
    /// Sorted largest first.
    Number,
    /// Takes the room that is left.
    Bar,
}

pub struct Column {
    title: &'static str,
    kind: Kind,
    /// The column is left out of a panel narrower than this.
    from_width: u16,
}

pub const fn column(title: &'static str, kind: Kind) -> Column {
    Column { title, kind, from_width: 0 }
}

impl Column {
    pub const fn needing(self, from_width: u16) -> Self {
        Self { from_width, ..self }
    }
}

pub struct Cell {
    text: String,
    value: f64,
    style: Style,
}

impl Cell {
    pub fn text(text: &str) -> Self {
        Self::number(0.0, safe(text))
    }

    pub fn number(value: f64, text: String) -> Self {
        Self { text, value, style: PLAIN }
    }

    pub fn count(count: u64) -> Self {
        Self::number(count as f64, grouped(count))
    }

    pub fn seconds(seconds: f64) -> Self {
        Self::number(seconds, time(seconds))
    }

    pub fn percent(percent: f64) -> Self {
        Self::number(percent, format!("{percent:.1}%"))
    }

    pub fn bar(part: f64, whole: f64) -> Self {
        Self::number(crate::render::units::percent(part, whole) / 100.0, String::new()).styled(ACCENT)
    }

    pub fn styled(self, style: Style) -> Self {
        Self { style, ..self }
    }

    fn line(&self, kind: Kind, width: usize) -> Line<'static> {
        match kind {
            Kind::Bar => Line::from_iter(theme::meter(self.value, width, self.style)),
            Kind::Number => Line::styled(head(&self.text, width), self.style).right_aligned(),
            Kind::Path => Line::styled(tail(&self.text, width), self.style),
            Kind::Word | Kind::Text => Line::styled(head(&self.text, width), self.style),
        }
    }
}

pub struct Row {
    /// Keeps the selection on this row while the figures change.
    pub key: String,
    /// Its place in the list that the table was made from.
    pub index: usize,
    pub cells: Vec<Cell>,
}

pub struct Table {
    pub title: String,
    pub columns: &'static [Column],
    /// The column to sort by, until the user picks one.
    pub order: usize,
    pub rows: Vec<Row>,
    pub when_empty: &'static str,
}

#[derive(Default)]
pub struct Cursor {
    pub filter: String,
    order: Option<usize>,
    is_reversed: bool,
    /// None stays on the first row, whichever that is.
    selected: Option<String>,
    /// These three are as last drawn.
    first_shown: usize,
    page: usize,
    width: u16,
}

/// A table's rows as a cursor wants them.
struct Arranged<'t> {
    rows: Vec<&'t Row>,
    selected: usize,
}

impl Table {
    /// Of the panel that shows all rows.
    pub fn height(&self) -> u16 {
        self.rows.len().clamp(1, 1000) as u16 + 3
    }

    fn shown_columns(&self, width: u16) -> impl Iterator<Item = usize> {
        (0..self.columns.len()).filter(move |&at| self.columns[at].from_width <= width)
    }

    /// Each column gets what its cells need. The widest texts give way first.
    fn widths(&self, shown: &[usize], room: u16) -> Vec<Constraint> {
        let needed = |&at: &usize| {
            let Column { title, kind, .. } = self.columns[at];
            let least = if kind == Kind::Bar { NARROWEST_TEXT } else { title.len() + 1 };
            (kind, self.rows.iter().map(|row| row.cells[at].text.width()).fold(least, usize::max))
        };
        let needs: Vec<_> = shown.iter().map(needed).collect();
        let capped = |cap: usize| {
            needs.iter().map(move |&(kind, width)| match kind {
                Kind::Text => width.min(cap),
                Kind::Path => width.min((cap / 2).max(NARROWEST_TEXT)),
                _ => width,
            })
        };
        let room = usize::from(room).saturating_sub(usize::from(GAP) * (shown.len() - 1));
        let cap =
            (NARROWEST_TEXT..=2 * room).rfind(|&cap| capped(cap).sum::<usize>() <= room).unwrap_or(NARROWEST_TEXT);
        let constraint = |(width, &(kind, _)): (usize, &(Kind, usize))| match kind {
            Kind::Bar => Constraint::Fill(1),
            _ => Constraint::Length(width.min(room) as u16),
        };
        capped(cap).zip(&needs).map(constraint).collect()
    }
}

impl Cursor {
    fn order(&self, table: &Table) -> usize {
        self.order.unwrap_or(table.order)
    }

    fn is_descending(&self, table: &Table) -> bool {
        (table.columns[self.order(table)].kind == Kind::Number) != self.is_reversed
    }

    /// A row passes the filter if it holds each of its words, in any case.
    fn arrange<'t>(&self, table: &'t Table) -> Arranged<'t> {
        let filter = self.filter.to_lowercase();
        let holds = |row: &Row, word| row.cells.iter().any(|cell| cell.text.to_lowercase().contains(word));
        let mut rows: Vec<_> =
            table.rows.iter().filter(|row| filter.split_whitespace().all(|word| holds(row, word))).collect();
        let (order, is_descending) = (self.order(table), self.is_descending(table));
        let compare = |first: &Cell, second: &Cell| -> Ordering {
            first.value.total_cmp(&second.value).then_with(|| first.text.cmp(&second.text))
        };
        rows.sort_by(|first, second| {
            let ascending = compare(&first.cells[order], &second.cells[order]);
            if is_descending { ascending.reverse() } else { ascending }
        });
        let selected = rows.iter().position(|row| Some(&row.key) == self.selected.as_ref()).unwrap_or(0);
        Arranged { rows, selected }
    }

    /// The [`Row::index`] of the selected row.
    pub fn selected(&self, table: &Table) -> Option<usize> {
        let Arranged { rows, selected } = self.arrange(table);
        rows.get(selected).map(|row| row.index)
    }

    pub fn move_by(&mut self, table: &Table, steps: isize) {
        let Arranged { rows, selected } = self.arrange(table);
        let target = selected.saturating_add_signed(steps).min(rows.len().saturating_sub(1));
        self.selected = rows.get(target).map(|row| row.key.clone());
    }

    pub fn page(&self) -> isize {
        self.page.max(1) as isize
    }

    pub fn sort_by_next(&mut self, table: &Table) {
        let sortable = || table.shown_columns(self.width).filter(|&at| table.columns[at].kind != Kind::Bar);
        self.order = sortable().find(|&at| at > self.order(table)).or(sortable().next());
        (self.is_reversed, self.selected) = (false, None);
    }

    pub fn reverse(&mut self) {
        (self.is_reversed, self.selected) = (!self.is_reversed, None);
    }

    /// Only a table that has the keys shows its selection.
    pub fn draw(&mut self, frame: &mut Frame, area: Rect, table: &Table, has_keys: bool) {
        let Arranged { rows, selected } = self.arrange(table);
        let mut panel = theme::panel(&safe(&table.title));
        if !self.filter.is_empty() {
            let (passing, all) = (grouped(rows.len() as u64), grouped(table.rows.len() as u64));
            panel = panel.title(theme::remark(&format!("/{}: {passing} of {all}", safe(&self.filter))));
        }
        if has_keys && !rows.is_empty() {
            panel = panel.title_bottom(theme::remark(&format!("{}/{}", selected + 1, rows.len())));
        }
        let inner = theme::framed(frame, area, panel);
        (self.page, self.width) = (usize::from(inner.height.saturating_sub(1)), area.width);
        if rows.is_empty() {
            let why = if table.rows.is_empty() { table.when_empty } else { "No row passes the filter; Esc drops it." };
            return frame.render_widget(Line::styled(why, FAINT), inner);
        }
        let last_page = rows.len().saturating_sub(self.page);
        self.first_shown = self.first_shown.max((selected + 1).saturating_sub(self.page)).min(selected).min(last_page);

        let shown: Vec<_> = table.shown_columns(area.width).collect();
        let places = Layout::horizontal(table.widths(&shown, inner.width)).spacing(GAP).split(inner);
        let row = |(position, row): (usize, &&Row)| {
            let is_selected = has_keys && position == selected;
            let lines = shown.iter().zip(places.iter()).map(|(&at, place)| {
                let line = row.cells[at].line(table.columns[at].kind, place.width.into());
                // Reversed colours would cut the highlight into patches.
                let plain = |line: Line| Line { style: PLAIN, spans: vec![line.to_string().into()], ..line };
                if is_selected { plain(line) } else { line }
            });
            widgets::Row::new(lines).style(if is_selected { SELECTED } else { PLAIN })
        };
        let page = rows.iter().enumerate().skip(self.first_shown).take(self.page).map(row);
        let header = widgets::Row::new(shown.iter().map(|&at| self.heading(table, at))).style(STRONG);
        let widths = places.iter().map(|place| place.width);
        frame.render_widget(widgets::Table::new(page, widths).header(header).column_spacing(GAP), inner);
        if has_keys && last_page > 0 && !inner.is_empty() {
            let bar = Scrollbar::new(ScrollbarOrientation::VerticalRight).thumb_symbol("┃").track_symbol(None);
            let bar = bar.begin_symbol(None).end_symbol(None).thumb_style(PLAIN.not_dim());
            let mut state = ScrollbarState::new(last_page + 1).position(self.first_shown);
            frame.render_stateful_widget(bar, area.inner(Margin::new(0, 1)), &mut state);
        }
    }

    fn heading(&self, table: &Table, at: usize) -> Line<'static> {
        let Column { title, kind, .. } = table.columns[at];
        let arrow = match (at == self.order(table), self.is_descending(table)) {
            (false, _) => "",
            (true, true) => "▼",
            (true, false) => "▲",
        };
        match kind {
            Kind::Number => Line::from(format!("{arrow}{title}")).right_aligned(),
            _ => Line::from(format!("{title}{arrow}")),
        }
    }
}
