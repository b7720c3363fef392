//! The dashboard. [`show`] passes keys and snapshots to an [`App`], and draws it when either has changed it.

mod app;
mod browser;
mod chrome;
mod feed;
mod history;
mod keys;
mod screen;
#[cfg(test)]
mod tests;
mod views;
mod widgets;

use std::io;
use std::time::Duration;

use irmill_daemon::Failure;
use irmill_daemon::compare::Comparison;
use irmill_daemon::report::snapshot::JobId;
use ratatui::crossterm::event::{self, Event};

use app::{App, Effect};
use feed::Feed;
pub use feed::Source;
use screen::Screen;
pub use screen::require_terminal;
use widgets::theme;

/// Starts on the figures of `job`, or else of all jobs. Returns when the user closes it.
pub fn show(source: Source, job: Option<JobId>) -> Result<(), Failure> {
    let app = App::new(source.name(), job, theme::wants_colour());
    serve(app, source).map_err(unusable)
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
            Some(Effect::Repaint) => screen.forget()?,
            Some(Effect::Control(..)) | None => {}
        }
    };
    Screen::open().and_then(&mut serve).map_err(unusable)
}

fn serve(mut app: App, source: Source) -> io::Result<()> {
    let (mut feed, mut screen) = (Feed::start(source)?, Screen::open()?);
    let mut has_changed = true;
    loop {
        for news in feed.news() {
            app.hear(news);
            has_changed = true;
        }
        // A burst of keys costs one frame.
        if has_changed && !event::poll(Duration::ZERO)? {
            screen.draw(|frame| chrome::draw(frame, &mut app))?;
            has_changed = false;
        }
        if !event::poll(feed.keep_up(app.wants()))? {
            continue;
        }
        has_changed = true;
        let Event::Key(key) = event::read()? else { continue };
        match app.press(key) {
            Some(Effect::Quit) => return Ok(()),
            Some(Effect::Interrupt) => return screen.interrupt(),
            Some(Effect::Suspend) => screen.suspend()?,
            Some(Effect::Repaint) => screen.forget()?,
            Some(Effect::Control(id, action)) => feed.control(id, action),
            None => {}
        }
    }
}
