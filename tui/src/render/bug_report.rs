//! A reduced finding as a bug report in Markdown.

use std::path::Path;

use irmill_daemon::{JobSpec, shown};

use super::table::{code_block, literal};
use super::text::safe;

const MOST_LINES: usize = 150;

pub struct BugReport<'a> {
    pub title: String,
    pub facts: Vec<(&'static str, String)>,
    pub module: &'a str,
    pub commands: Vec<String>,
    pub diff: Option<&'a str>,
}

/// A word as a shell reads it.
pub fn shell_word(word: &str) -> String {
    shlex::try_quote(&safe(word)).expect("a zero byte has been escaped").into_owned()
}

/// Without its folder, which means nothing to the reader.
pub fn file_word(path: &Path) -> String {
    let name = shown(path.file_name().unwrap_or_default().as_ref());
    shell_word(&if name.starts_with('-') { format!("./{name}") } else { name })
}

/// What optimizes one file as a configuration does.
pub fn command(spec: &JobSpec, input: &str, output: &str) -> String {
    let Some(outside) = &spec.outside else {
        let passes = spec.passes.as_deref().unwrap_or("default<O2>");
        let is_plain = spec.disable.is_empty() && spec.tune.is_empty() && spec.target_cpu.is_none();
        let passes = if is_plain {
            passes.to_owned()
        } else {
            spec.pipeline().map_or(passes.to_owned(), |pipeline| pipeline.to_string())
        };
        return format!("irmill opt {} -S {input} -o {output}", shell_word(&format!("-passes={passes}")));
    };
    let words =
        [file_word(&outside.program.0)].into_iter().chain(outside.arguments.iter().map(|word| shell_word(word)));
    let as_text = if irmill_daemon::compare::is_opt(outside) && !outside.arguments.iter().any(|word| word == "-S") {
        " -S"
    } else {
        ""
    };
    format!("{}{as_text} < {input} > {output}", Vec::from_iter(words).join(" "))
}

fn fenced(language: &str, text: &str) -> String {
    let mut lines: Vec<String> = text.trim().lines().map(|line| safe(line) + "\n").collect();
    let rest = lines.len().saturating_sub(MOST_LINES);
    lines.truncate(MOST_LINES);
    let (text, more) =
        (lines.concat(), if rest > 0 { format!("\n{rest} more lines are left out.\n") } else { String::new() });
    format!("\n{}{more}", code_block(language, &text))
}

pub fn render(report: &BugReport) -> String {
    let facts = report.facts.iter().map(|(label, fact)| format!("- **{label}:** {}\n", literal(fact)));
    let diff = report.diff.map(|diff| format!("\nThe outputs differ so:\n{}", fenced("diff", diff)));
    let (module, commands) = (fenced("llvm", report.module), fenced("sh", &report.commands.join("\n")));
    format!(
        "## {}\n\n{}{module}\nTo reproduce:\n{commands}{}",
        literal(&report.title),
        String::from_iter(facts),
        diff.unwrap_or_default()
    )
}
