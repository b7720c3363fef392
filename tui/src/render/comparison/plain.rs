//! A comparison, or one function of it, for the terminal.

use irmill_daemon::compare::{Comparison, FunctionChange, Verdict};

use super::content::{self, OVER_THE_LIMIT};
use crate::render::table::{self, GREEN, RED, style_of};
use crate::render::text::{Demangler, safe};
use crate::terminal::{ACCENT, BAD, FAINT, GOOD, HEADING};

const LISTED: usize = 10;
const NAME_WIDTH: usize = 44;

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
    sections.extend(tables.iter().map(table::plain));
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
    let assembly = function.assembly_diff.iter().flat_map(|diff| ["", "Assembly"].into_iter().chain(diff.lines()));
    let diff = diff + &String::from_iter(assembly.map(line));
    format!("{style}{change}{style:#}  {name}\n\n{}\n{diff}", labelled(&facts))
}

fn labelled(lines: &[(&str, String)]) -> String {
    let line = |(label, text): &(&str, String)| {
        let style = if *label == OVER_THE_LIMIT { BAD } else { HEADING };
        format!("  {style}{label:16}{style:#}{text}\n")
    };
    lines.iter().map(line).collect()
}
