//! The dashboard. [`show`] passes keys and snapshots to an [`App`], and draws it when either has changed it.

mod app;
mod browser;
mod chrome;
mod feed;
mod keys;
mod page;
mod screen;
mod shelf;
#[cfg(test)]
mod tests;
mod throughput;
mod views;
mod widgets;

use std::io;
use std::time::Duration;

use irmill_daemon::compare::Comparison;
use irmill_daemon::report::bench::Bench;
use irmill_daemon::report::snapshot::JobId;
use irmill_daemon::series::Shelf;
use irmill_daemon::{Failure, Home};
use ratatui::crossterm::event::{self, Event};

use app::{App, Effect};
use feed::Feed;
pub use feed::Source;
use screen::Screen;
pub use screen::require_terminal;
use widgets::theme;

/// Starts on the figures of `job`, or else of all jobs. Returns when the user closes it.
pub fn show(source: Source, job: Option<JobId>) -> Result<(), Failure> {
    let mut app = App::new(source.name(), job, theme::wants_colour());
    app.shelved.shelf = Shelf::from_environment().ok();
    serve(app, source).map_err(unusable)
}

/// Starts on this bench, or else on the series or benches, and expects no daemon.
pub fn show_shelf(home: Home, bench: Option<Bench>) -> Result<(), Failure> {
    let (shelf, source) = (Shelf::new(&home), Source::Daemon(home, None));
    let mut app = App::new(source.name(), None, theme::wants_colour());
    let has_series = shelf.names().is_ok_and(|names| !names.is_empty());
    app.view = if bench.is_none() && has_series { views::View::Trends } else { views::View::Bench };
    (app.shelved.shelf, app.shelved.bench) = (Some(shelf), bench.map(|bench| (None, bench)));
    serve(app, source).map_err(unusable)
}

/// `$EDITOR` may hold flags, so a shell reads it. The file stays one word.
fn edit(path: &std::path::Path, line: u32) -> Result<String, String> {
    let editor =
        ["EDITOR", "VISUAL"].into_iter().filter_map(|name| std::env::var(name).ok()).find(|one| !one.is_empty());
    let editor = editor.unwrap_or_else(|| "vi".into());
    let mut shell = std::process::Command::new("sh");
    shell
        .args(["-c", &format!("{editor} \"$@\""), "sh", &format!("+{line}")])
        .arg(std::path::Path::new(".").join(path));
    match shell.status() {
        Ok(status) if status.success() => Ok(format!("Back from {editor}")),
        Ok(status) => Err(format!("{editor} failed ({status})")),
        Err(error) => Err(format!("cannot run {editor}: {error}")),
    }
}

fn unusable(error: io::Error) -> Failure {
    Failure::new(format!("the dashboard cannot use the terminal: {error}"))
}

/// Shows a comparison until the user closes it.
pub fn browse(comparison: &Comparison) -> Result<(), Failure> {
    let mut browser = browser::Browser::new(comparison, theme::wants_colour());
    let mut serve = |mut screen: Screen| loop {
        if !event::poll(Duration::ZERO)? {
            screen.draw(|frame| browser.draw(frame))?;
        }
        let Event::Key(key) = event::read()? else { continue };
        match browser.press(key) {
            Some(Effect::Quit) => return Ok(()),
            Some(Effect::Interrupt) => return screen.interrupt(),
            Some(Effect::Suspend) => screen.suspend()?,
            Some(Effect::Repaint) => screen.invalidate()?,
            Some(Effect::Control(..) | Effect::Inspect(_) | Effect::Edit(..)) | None => {}
        }
    };
    Screen::open().and_then(&mut serve).map_err(unusable)
}

fn serve(mut app: App, source: Source) -> io::Result<()> {
    let (mut feed, mut screen) = (Feed::start(source)?, Screen::open()?);
    let mut has_changed = true;
    loop {
        for news in feed.news() {
            app.receive(news);
            has_changed = true;
        }
        has_changed |= app.cycle_shelf(0);
        // A burst of keys costs one frame.
        if has_changed && !event::poll(Duration::ZERO)? {
            screen.draw(|frame| chrome::draw(frame, &mut app))?;
            has_changed = false;
        }
        if !event::poll(feed.request_if_due(app.wants()).min(app.poll_interval()))? {
            continue;
        }
        has_changed = true;
        let Event::Key(key) = event::read()? else { continue };
        match app.press(key) {
            Some(Effect::Quit) => return Ok(()),
            Some(Effect::Interrupt) => return screen.interrupt(),
            Some(Effect::Suspend) => screen.suspend()?,
            Some(Effect::Repaint) => screen.invalidate()?,
            Some(Effect::Control(id, action)) => feed.control(id, action),
            Some(Effect::Inspect(subject)) => feed.inspect(subject, app.snapshot.report.origins.clone()),
            Some(Effect::Edit(path, line)) => app.notice = Some(screen.lend(|| edit(&path, line))?),
            None => {}
        }
    }
}
