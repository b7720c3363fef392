//! Standard output and standard error: results, and failures drawn with their place.

use std::io::{self, IsTerminal, Write};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use anstyle::{AnsiColor, Style};
use irmill_daemon::Failure;

pub const HEADING: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("plain data") + "\n"
}

/// Writes to standard output, without the styles if it takes none.
pub fn show(text: &str) -> Result<(), Failure> {
    let mut out = anstream::stdout().lock();
    written(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

/// Whether what is shown and what is told appear side by side.
pub fn is_one_screen() -> bool {
    io::stdout().is_terminal() && io::stderr().is_terminal()
}

/// Writes bytes as they are. A reader that has gone away is no error.
pub fn write_out(bytes: &[u8]) -> Result<(), Failure> {
    write_out_with(|out| out.write_all(bytes))
}

pub fn write_out_with(fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    written(fill(&mut out).and_then(|()| out.flush()))
}

fn written(outcome: io::Result<()>) -> Result<(), Failure> {
    match outcome {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::at("standard output".as_ref(), error)),
        _ => Ok(()),
    }
}

/// Writes to standard error, without the styles if it takes none.
pub fn tell(text: &str) {
    _ = anstream::stderr().write_all(text.as_bytes());
}

pub fn draw_failure(failure: &Failure) {
    let snippet = failure.excerpt.iter().map(|excerpt| {
        let mark = AnnotationKind::Primary.span(excerpt.span.clone());
        Snippet::source(&excerpt.text).line_start(excerpt.line).annotation(mark)
    });
    let group = Level::ERROR.primary_title(failure.to_string()).elements(snippet);
    tell(&(Renderer::styled().term_width(240).render(&[group]) + "\n"));
}
