//! A comparison as a comment on a pull request. Names are set as code, so that none is read as markup or a mention.

use irmill_daemon::compare::Comparison;

use super::content::{self, Table};
use crate::render::text::{Demangler, head, safe};
use crate::render::units::counted;

const LISTED: usize = 15;
const NAME_WIDTH: usize = 80;
/// These keep a comment below the 65,536 characters that GitHub allows.
const DIFFS: usize = 5;
const DIFF_LINES: usize = 40;
const DIFF_WIDTH: usize = 200;

pub fn render(comparison: &Comparison) -> String {
    let mut text = format!("## irmill: {}\n\n{}\n\n", comparison.verdict.name(), code(&content::sides(comparison)));
    text.extend(
        content::figures(comparison).iter().map(|(label, figure)| format!("- **{label}:** {}\n", literal(figure))),
    );
    text.extend(content::tables(comparison, LISTED, NAME_WIDTH).iter().map(table));
    let names = &mut Demangler::default();
    for group in comparison.groups.iter().take(DIFFS) {
        let Some((function, diff)) =
            comparison.functions.get(group.example).and_then(|one| Some((one, one.diff.as_ref()?)))
        else {
            continue;
        };
        let mut lines: Vec<_> = diff.lines().map(|line| head(&safe(line), DIFF_WIDTH) + "\n").collect();
        lines.splice(DIFF_LINES.min(lines.len()).., (lines.len() > DIFF_LINES).then(|| "@@ … @@\n".to_owned()));
        let (diff, count) = (lines.concat(), counted(group.functions.len() as u64, "function"));
        let fence = "`".repeat(longest_backticks(&diff).max(2) + 1);
        let [blame, edit, module] = [&group.blame, &group.edit, &function.module].map(|text| code(&safe(text)));
        let name = code(&head(&content::name(names, &function.function), NAME_WIDTH));
        text += &format!(
            "\n<details><summary>Example of {count}, {}</summary>\n\n{name} in {module}: {edit}, blamed on {blame}\n\n\
             {fence}diff\n{diff}{fence}\n\n</details>\n",
            group.change.name()
        );
    }
    text
}

fn longest_backticks(text: &str) -> usize {
    text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0)
}

fn code(text: &str) -> String {
    match longest_backticks(text) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

/// As it is if nothing in it means anything to Markdown, and else as code.
fn literal(text: &str) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || " ,.;:%+-±→()µ".contains(letter);
    if text.chars().all(is_plain) && !text.contains("www.") { text.to_owned() } else { code(text) }
}

fn table(Table { title, columns, rows, left_out }: &Table) -> String {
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
