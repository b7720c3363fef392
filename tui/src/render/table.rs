//! A table of text, for the terminal, as Markdown or as CSV; and the guards that keep a cell from being read as markup.

use anstyle::{AnsiColor, Style};
use irmill_daemon::compare::Change;
use unicode_width::UnicodeWidthStr;

use super::text::{head, safe};
use super::units::grouped;
use crate::terminal::{FAINT, HEADING};

pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();

pub struct Table {
    pub title: String,
    /// A heading that starts with `>` is that of a column of numbers.
    pub columns: &'static [&'static str],
    pub rows: Vec<(Option<Change>, Vec<String>)>,
    /// How many more rows there would be.
    pub left_out: usize,
}

pub fn style_of(change: Option<Change>) -> Style {
    match change {
        Some(Change::Regressed) => RED,
        Some(Change::Improved) => GREEN,
        _ => Style::new(),
    }
}

/// Columns that are as wide as their cells need.
pub struct Grid {
    /// As in a [`Table`].
    columns: &'static [&'static str],
    widths: Vec<usize>,
}

fn headings(columns: &[&str]) -> Vec<String> {
    columns.iter().map(|column| column.trim_start_matches('>').to_owned()).collect()
}

impl Grid {
    pub fn new<'a>(columns: &'static [&'static str], rows: impl Iterator<Item = &'a [String]>) -> Self {
        let mut widths = Vec::from_iter(headings(columns).iter().map(|heading| heading.width()));
        for cells in rows {
            widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = cell.width().max(*width));
        }
        Self { columns, widths }
    }

    pub fn header(&self) -> String {
        self.line(&headings(self.columns), Style::new())
    }

    /// Only the second cell gets the style, since that column says how a row has fared.
    pub fn line(&self, cells: &[String], style: Style) -> String {
        let cell = |(column, cell): (usize, &String)| {
            let gap = " ".repeat(self.widths[column] - cell.width());
            let cell = if column == 1 { format!("{style}{cell}{style:#}") } else { cell.clone() };
            if self.columns[column].starts_with('>') { gap + &cell } else { cell + &gap }
        };
        cells.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    }
}

pub fn plain(Table { title, columns, rows, left_out }: &Table) -> String {
    let grid = Grid::new(columns, rows.iter().map(|(_, cells)| &cells[..]));
    let mut text = format!("  {HEADING}{title}{HEADING:#}\n  {FAINT}{}{FAINT:#}\n", grid.header());
    text.extend(rows.iter().map(|(change, cells)| format!("  {}\n", grid.line(cells, style_of(*change)))));
    if *left_out > 0 {
        text += &format!("  {FAINT}and {} more{FAINT:#}\n", grouped(*left_out as u64));
    }
    text
}

fn longest_backticks(text: &str) -> usize {
    text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0)
}

pub fn code(text: &str) -> String {
    match longest_backticks(text) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

/// `lines` end with a line break.
pub fn code_block(language: &str, lines: &str) -> String {
    let fence = "`".repeat(longest_backticks(lines).max(2) + 1);
    format!("{fence}{language}\n{lines}{fence}\n")
}

/// As it is if nothing in it means anything to Markdown, and else as code.
pub fn literal(text: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " ,.;:%+-±→()µ–".contains(letter);
    if text.chars().all(is_plain) && !text.contains("www.") { text.to_owned() } else { code(text) }
}

pub fn markdown(Table { title, columns, rows, left_out }: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut text = format!("\n### {title}\n\n");
    text += &row(headings(columns));
    text += &row(columns.iter().map(|column| if column.starts_with('>') { "--:" } else { "---" }.to_owned()).collect());
    // A backslash of the text must not undo the one that guards a bar.
    let cell = |(cell, column): (&String, &&str)| {
        let is_figure = column.is_empty() || column.starts_with('>');
        if is_figure { literal(cell) } else { code(&head(cell, 300)) }.replace("\\|", "\\ |").replace('|', "\\|")
    };
    text.extend(rows.iter().map(|(_, cells)| row(cells.iter().zip(*columns).map(cell).collect())));
    if *left_out > 0 {
        text += &format!("\nand {left_out} more\n");
    }
    text
}

/// `columns` are the headings, with commas between them.
pub fn csv(columns: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for cells in [columns.split(',').map(String::from).collect()].into_iter().chain(rows) {
        writer.write_record(cells).expect("rows of one length, into memory");
    }
    String::from_utf8_lossy(&writer.into_inner().expect("memory takes it")).into_owned()
}

/// A spreadsheet takes a cell that starts with one of these for a formula, unless an apostrophe comes first.
pub fn csv_text(cell: &str) -> String {
    let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", safe(cell))
}
