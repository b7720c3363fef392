//! A table of text, laid out for the terminal or as Markdown; and the guards that keep a cell text there and in CSV.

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

pub fn plain(Table { title, columns, rows, left_out }: &Table) -> String {
    let headings: Vec<String> = columns.iter().map(|column| column.trim_start_matches('>').to_owned()).collect();
    let all_rows = || rows.iter().map(|(_, cells)| cells).chain([&headings]);
    let widths: Vec<_> = (0..columns.len()).map(|column| all_rows().map(|cells| cells[column].width()).max()).collect();
    // The second column is the one that says how bad it is.
    let line = |cells: &[String], second: Style| {
        let cell = |(column, cell): (usize, &String)| {
            let gap = " ".repeat(widths[column].unwrap_or(0) - cell.width());
            let style = if column == 1 { second } else { Style::new() };
            let cell = format!("{style}{cell}{style:#}");
            if columns[column].starts_with('>') { gap + &cell } else { cell + &gap }
        };
        cells.iter().enumerate().map(cell).collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    let mut text = format!("  {HEADING}{title}{HEADING:#}\n  {FAINT}{}{FAINT:#}\n", line(&headings, Style::new()));
    text.extend(rows.iter().map(|(change, cells)| format!("  {}\n", line(cells, style_of(*change)))));
    if *left_out > 0 {
        text += &format!("  {FAINT}and {} more{FAINT:#}\n", grouped(*left_out as u64));
    }
    text
}

pub fn longest_backticks(text: &str) -> usize {
    text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0)
}

pub fn code(text: &str) -> String {
    match longest_backticks(text) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

/// As it is if nothing in it means anything to Markdown, and else as code.
pub fn literal(text: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " ,.;:%+-±→()µ–".contains(letter);
    if text.chars().all(is_plain) && !text.contains("www.") { text.to_owned() } else { code(text) }
}

pub fn markdown(Table { title, columns, rows, left_out }: &Table) -> String {
    let row = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut text = format!("\n### {title}\n\n");
    text += &row(columns.iter().map(|column| column.trim_start_matches('>').to_owned()).collect());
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

/// A spreadsheet takes a cell that starts with one of these for a formula, unless an apostrophe comes first.
pub fn csv_text(cell: &str) -> String {
    let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", safe(cell))
}
