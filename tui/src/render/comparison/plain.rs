//! A comparison, or one function of it, for the terminal.

use anstyle::{AnsiColor, Style};
use irmill_daemon::compare::{Change, Comparison, FunctionChange, Verdict};
use unicode_width::UnicodeWidthStr;

use super::content::{self, OVER_THE_LIMIT, Table};
use crate::render::text::{Demangler, safe};
use crate::render::units::grouped;
use crate::terminal::{ACCENT, BAD, FAINT, GOOD, HEADING};

const LISTED: usize = 10;
const NAME_WIDTH: usize = 44;
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();

fn capitalized(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

/// With `all`, no table is cut short.
pub fn render(comparison: &Comparison, all: bool) -> String {
    let style = match comparison.verdict {
        Verdict::Regressed => BAD,
        Verdict::Improved | Verdict::Unchanged => GOOD,
        Verdict::Inconclusive => HEADING,
    };
    let (verdict, sides) = (capitalized(comparison.verdict.name()), content::sides(comparison));
    let mut sections = vec![format!("{style}{verdict}{style:#}  {sides}\n"), labelled(&content::figures(comparison))];
    let tables = content::tables(comparison, if all { usize::MAX } else { LISTED }, NAME_WIDTH);
    sections.extend(tables.iter().map(table));
    if !comparison.functions.is_empty() {
        let hint = "--show takes a function's # or name and gives its diff; --tui browses them; --all lists all";
        sections.push(format!("  {FAINT}{hint}{FAINT:#}\n"));
    }
    sections.join("\n")
}

pub fn function(function: &FunctionChange) -> String {
    let (names, style) = (&mut Demangler::default(), style_of(Some(function.change)).bold());
    let (change, name) = (capitalized(function.change.name()), content::name(names, &function.function));
    let mut facts = content::facts(function, names);
    if name != function.function {
        facts.insert(0, ("symbol", safe(&function.function)));
    }
    let line = |line: &str| {
        let style = [('-', RED), ('+', GREEN), ('@', ACCENT)].into_iter().find(|&(mark, _)| line.starts_with(mark));
        let style = style.map(|(_, style)| style).unwrap_or_default();
        format!("{style}{}{style:#}\n", safe(line))
    };
    let diff: String = function.diff.iter().flat_map(|diff| diff.lines()).map(line).collect();
    format!("{style}{change}{style:#}  {name}\n\n{}\n{diff}", labelled(&facts))
}

fn style_of(change: Option<Change>) -> Style {
    match change {
        Some(Change::Regressed) => RED,
        Some(Change::Improved) => GREEN,
        _ => Style::new(),
    }
}

fn labelled(lines: &[(&str, String)]) -> String {
    let line = |(label, text): &(&str, String)| {
        let style = if *label == OVER_THE_LIMIT { BAD } else { HEADING };
        format!("  {style}{label:16}{style:#}{text}\n")
    };
    lines.iter().map(line).collect()
}

fn table(Table { title, columns, rows, left_out }: &Table) -> String {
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
