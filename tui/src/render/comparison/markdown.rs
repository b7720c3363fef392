//! A comparison as a comment on a pull request. Names are set as code, so that none is read as markup or a mention.

use irmill_daemon::compare::Comparison;

use super::content;
use crate::render::table::{self, code, code_block, literal};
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
    text.extend(content::tables(comparison, LISTED, NAME_WIDTH).iter().map(table::markdown));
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
        let [blame, edit, module] = [&group.blame, &group.edit, &function.module].map(|text| code(&safe(text)));
        let name = code(&head(&content::name(names, &function.function), NAME_WIDTH));
        text += &format!(
            "\n<details><summary>Example of {count}, {}</summary>\n\n{name} in {module}: {edit}, blamed on {blame}\n\n\
             {}\n</details>\n",
            group.change.name(),
            code_block("diff", &diff)
        );
    }
    text
}
