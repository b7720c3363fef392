//! The terminal in full-screen mode. However the process ends, a [`Screen`] gives the terminal back as it found it.

use std::io::{self, IsTerminal, Stdout};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{panic, thread};

use irmill_daemon::Failure;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use ratatui::backend::CrosstermBackend;
use ratatui::crossterm::terminal::{EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode};
use ratatui::crossterm::{cursor, execute};
use ratatui::{Frame, Terminal};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::interrupt;

static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct Screen(Terminal<CrosstermBackend<Stdout>>);

/// `instead` tells a script what to use.
pub fn require_terminal(instead: &str) -> Result<(), Failure> {
    match io::stdout().is_terminal() {
        true => Ok(()),
        false => Err(Failure::new(format!("the dashboard needs a terminal, and standard output is none; {instead}"))),
    }
}

impl Screen {
    pub fn open() -> io::Result<Self> {
        interrupt::on_signal(&[SIGHUP, SIGINT, SIGQUIT, SIGTERM], end_by)?;
        restore_on_panic();
        let screen = Self(Terminal::new(CrosstermBackend::new(io::stdout()))?);
        take()?;
        Ok(screen)
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> io::Result<()> {
        // A signal's thread waits for this lock, so that no part of a frame follows the restoring.
        let _whole_frame = io::stdout().lock();
        self.0.draw(paint).map(drop)
    }

    /// Makes the next frame paint every cell.
    pub fn invalidate(&mut self) -> io::Result<()> {
        let size = self.0.size()?;
        self.0.resize(size.into())
    }

    /// What Ctrl-Z does outside raw mode. Returns when the shell continues the process.
    pub fn suspend(&mut self) -> io::Result<()> {
        // As from the terminal, it goes to the whole group, and so to the supervisor of a run.
        Ok(self.lend(|| killpg(Pid::from_raw(0), Signal::SIGTSTP))??)
    }

    /// Gives the terminal back for as long as `work` takes.
    pub fn lend<T>(&mut self, work: impl FnOnce() -> T) -> io::Result<T> {
        restore();
        let result = work();
        take()?;
        self.invalidate().map(|()| result)
    }

    /// What Ctrl-C does outside raw mode.
    pub fn interrupt(self) -> io::Result<()> {
        end_by(SIGINT)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        restore();
    }
}

fn take() -> io::Result<()> {
    let mut out = io::stdout().lock();
    enable_raw_mode()?;
    IS_TAKEN.store(true, Ordering::SeqCst);
    execute!(out, EnterAlternateScreen)
}

fn restore() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        _ = disable_raw_mode();
        _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
    }
}

fn end_by(signal: i32) -> io::Result<()> {
    let _no_more_frames = io::stdout().lock();
    restore();
    interrupt::end_by(signal)
}

/// Unwinding would restore the terminal too, but only after the message has gone to the alternate screen.
fn restore_on_panic() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let (usual, drawing) = (panic::take_hook(), thread::current().id());
        panic::set_hook(Box::new(move |info| {
            // A worker's panic fails one module, and the dashboard goes on.
            if thread::current().id() == drawing {
                restore();
            }
            usual(info);
        }));
    });
}
