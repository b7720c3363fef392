//! The dashboard. [`show`] passes keys and snapshots to an [`App`], and draws it when either has changed it.

mod app;
mod charts;
mod chrome;
mod details;
mod feed;
mod history;
mod keys;
mod lists;
mod overview;
mod progress;
mod rates;
mod screen;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod views;
mod workers;

use std::io;
use std::time::Duration;

use irmill_daemon::Failure;
use irmill_daemon::snapshot::JobId;
use ratatui::crossterm::event::{self, Event};

use app::{App, Effect};
use feed::Feed;
pub use feed::Source;
use screen::Screen;
pub use screen::require_terminal;

/// Starts on the figures of `job`, or else of all jobs. Returns when the user closes it.
pub fn show(source: Source, job: Option<JobId>) -> Result<(), Failure> {
    let app = App::new(source.name(), job, theme::wants_colour());
    serve(app, source).map_err(|error| Failure::new(format!("the dashboard cannot use the terminal: {error}")))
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
