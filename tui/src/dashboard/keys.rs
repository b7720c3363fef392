//! What each key means, and the help that says so.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Quit,
    Interrupt,
    Suspend,
    Repaint,
    Help,
    /// By this many views.
    Turn(isize),
    View(usize),
    /// By this many rows.
    Move(isize),
    Page(isize),
    Open,
    Back,
    Filter,
    SortByNext,
    Reverse,
    Freeze,
    Export,
    /// By this many jobs.
    OtherJob(isize),
    AllJobs,
    Pause,
    Resume,
    Cancel,
    Remove,
    Priority(i32),
    Mark,
    Edit,
}

pub const HELP: &[(&str, &str)] = &[
    ("← → h l Tab 0-9", "another view"),
    ("↑ ↓ k j", "another row"),
    ("PgUp PgDn g G", "a page up or down; the first or last row"),
    ("Enter Esc", "into the row, down to its source and IR; back"),
    ("/", "filter the rows"),
    ("s S", "sort by the next column; reverse the order"),
    ("f Space", "freeze the figures, while the work goes on"),
    ("[ ] a", "the previous or next job, series or bench; all jobs"),
    ("p r", "pause or resume the job"),
    ("+ -", "raise or lower its priority"),
    ("c x", "cancel it; remove it once it has ended"),
    ("m", "mark a point, for Enter to compare others with"),
    ("o", "open the source that is shown in $EDITOR"),
    ("e", "export: JSON, HdrHistogram log, Chrome trace, remarks"),
    ("?", "this help"),
    ("q", "close the dashboard, while the work goes on"),
    ("Ctrl-C", "end this process"),
];

pub fn action(key: KeyEvent) -> Option<Action> {
    use KeyCode::*;
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        return match key.code {
            Char('c') => Some(Action::Interrupt),
            Char('z') => Some(Action::Suspend),
            Char('l') => Some(Action::Repaint),
            _ => None,
        };
    }
    Some(match key.code {
        Char('q') => Action::Quit,
        Char('?') | F(1) => Action::Help,
        Left | Char('h') | BackTab => Action::Turn(-1),
        Right | Char('l') | Tab => Action::Turn(1),
        Char(digit @ '1'..='9') => Action::View(digit as usize - '1' as usize),
        Char('0') => Action::View(9),
        Char('m') => Action::Mark,
        Char('o') => Action::Edit,
        Up | Char('k') => Action::Move(-1),
        Down | Char('j') => Action::Move(1),
        Home | Char('g') => Action::Move(isize::MIN),
        End | Char('G') => Action::Move(isize::MAX),
        PageUp => Action::Page(-1),
        PageDown => Action::Page(1),
        Enter => Action::Open,
        Esc | Backspace => Action::Back,
        Char('/') => Action::Filter,
        Char('s') => Action::SortByNext,
        Char('S') => Action::Reverse,
        Char('f' | ' ') => Action::Freeze,
        Char('e') => Action::Export,
        Char('[') => Action::OtherJob(-1),
        Char(']') => Action::OtherJob(1),
        Char('a') => Action::AllJobs,
        Char('p') => Action::Pause,
        Char('r') => Action::Resume,
        Char('c') => Action::Cancel,
        Char('x') => Action::Remove,
        Char('+' | '=') => Action::Priority(1),
        Char('-') => Action::Priority(-1),
        _ => return None,
    })
}

/// The choice that is `steps` after `current`, going round. `None` if `current` is none of them.
pub fn cycled<'a, T: PartialEq>(choices: &'a [T], current: &T, steps: isize) -> Option<&'a T> {
    let at = choices.iter().position(|choice| choice == current)?;
    choices.get((at as isize + steps).rem_euclid(choices.len() as isize) as usize)
}
