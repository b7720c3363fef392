//! The dashboard's state, and how keys and news change it. It knows nothing of the terminal or the socket.

use std::path::PathBuf;

use irmill_daemon::report::snapshot::{Action as Control, JobId, JobStatus, Scope, Snapshot};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::feed::{News, Want};
use super::history::{History, Timeline};
use super::keys::{self, Action};
use super::views::View;
use super::views::lists::{self, List};
use super::views::rates;
use super::widgets::table::{Cursor, Table};
use crate::render::export::Format;
use crate::render::text::Demangler;

/// What a key asks of the world outside.
#[derive(Debug, PartialEq, Eq)]
pub enum Effect {
    Quit,
    Interrupt,
    Suspend,
    Repaint,
    Control(JobId, Control),
}

/// What the next key is for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    #[default]
    Browsing,
    Filtering,
    Help,
    Exporting,
    Confirming(JobId, Control),
}

#[derive(Default)]
pub struct App {
    pub source: &'static str,
    pub has_colour: bool,
    pub view: View,
    pub mode: Mode,
    /// Whose figures are wanted; without one, all jobs'.
    job: Option<JobId>,
    pub is_frozen: bool,
    /// Whether the keys are with the list below the view's own.
    pub is_below: bool,
    pub cursors: [Cursor; List::COUNT],

    pub snapshot: Snapshot,
    /// Of `snapshot`; none before the first.
    pub held: Option<Scope>,
    pub history: History,
    /// Of the one job shown, once it has ended.
    pub timeline: Option<Timeline>,
    pub names: Demangler,

    /// Why there are no fresh figures.
    pub lost: Option<String>,
    /// How the last key turned out.
    pub notice: Option<Result<String, String>>,
    /// Waits for a snapshot that holds all.
    export: Option<Format>,
    /// Empty for the current folder.
    pub export_folder: PathBuf,
}

impl App {
    pub fn new(source: &'static str, job: Option<JobId>, has_colour: bool) -> Self {
        Self { source, job, has_colour, ..Self::default() }
    }

    /// The jobs whose figures are shown.
    pub fn shown_jobs(&self) -> impl Iterator<Item = &JobStatus> {
        let only = self.held.and_then(|held| held.job);
        self.snapshot.jobs.iter().filter(move |job| only.is_none_or(|id| id == job.id))
    }

    fn sole_job(&self) -> Option<&JobStatus> {
        self.shown_jobs().next().filter(|_| self.shown_jobs().count() == 1)
    }

    fn shows_one_ended_job(&self) -> bool {
        self.sole_job().is_some_and(|job| job.state.has_ended())
    }

    /// The long lists are fetched only when they are of use. A frozen snapshot has to serve every view.
    fn scope(&self) -> Scope {
        let needs_all = self.is_frozen || self.export.is_some();
        let needs_timeline = self.timeline.is_none() && self.shows_one_ended_job();
        Scope {
            comparison: false,
            job: self.job,
            sites: needs_all || matches!(self.view, View::Missed | View::Rates),
            spans: needs_all || needs_timeline,
        }
    }

    pub fn wants(&self) -> Want {
        let scope = self.scope();
        let covers = |held: Scope| held.job == scope.job && held.sites >= scope.sites && held.spans >= scope.spans;
        match self.held.is_some_and(covers) {
            true if self.is_frozen => Want::Nothing,
            false if self.lost.is_none() => Want::Now(scope),
            _ => Want::Regularly(scope),
        }
    }

    pub fn hear(&mut self, news: News) {
        match news {
            News::Snapshot(scope, snapshot) => self.take(scope, *snapshot),
            // The job has been removed.
            News::Refused(why) if self.job.is_some() => (self.job, self.notice) = (None, Some(Err(why))),
            News::Refused(why) | News::Lost(why) => (self.lost, self.export) = (Some(why), None),
            News::Controlled(id, control, outcome) => {
                let done = match control {
                    Control::Pause => "is paused".into(),
                    Control::Resume => "goes on".into(),
                    Control::Cancel => "is cancelled".into(),
                    Control::Remove => "is removed".into(),
                    Control::Priority(priority) => format!("has priority {priority}"),
                };
                self.notice = Some(outcome.map(|()| format!("Job {id} {done}")));
            }
        }
    }

    fn take(&mut self, scope: Scope, snapshot: Snapshot) {
        if self.lost.take().is_some() {
            self.notice = Some(Ok("Reconnected".into()));
        }
        let before = self.sole_job().map(|job| job.id);
        self.history.record(&snapshot);
        (self.snapshot, self.held) = (snapshot, Some(scope));
        if !self.shows_one_ended_job() || before != self.sole_job().map(|job| job.id) {
            self.timeline = None;
        }
        if scope.spans && self.shows_one_ended_job() {
            self.timeline = Some(Timeline::new(&self.snapshot.report.spans));
        }
        self.export_if_ready();
    }

    fn export_if_ready(&mut self) {
        let is_ready = self.held == Some(self.scope());
        let Some(format) = self.export.take_if(|_| is_ready) else { return };
        let stem = self.job.map_or("irmill".into(), |id| format!("irmill-job{id}"));
        let saved = format.save_beside_others(&self.snapshot.report, &self.export_folder, &stem);
        self.notice = Some(saved.map(|name| format!("Wrote {name}")).map_err(|failure| failure.to_string()));
    }

    pub fn table(&mut self, list: List) -> Table {
        let report = &self.snapshot.report;
        match list {
            List::Jobs => lists::jobs(&self.snapshot.jobs),
            List::Passes => lists::passes(report),
            List::Slowest => lists::slowest(report, &mut self.names),
            List::Reasons => rates::reasons(report),
            List::Rates => rates::rates(report),
            List::Functions => {
                let part = self.selected(List::Rates);
                rates::functions(&self.snapshot.report, part, &mut self.names)
            }
            List::Counters => lists::counters(report),
            List::Failures => lists::failures(report),
            List::Places => {
                let reason = self.selected(List::Reasons);
                rates::places(&self.snapshot.report, reason, &mut self.names)
            }
        }
    }

    /// The place of the selected row in the list that its table is made from.
    pub fn selected(&mut self, list: List) -> Option<usize> {
        let table = self.table(list);
        self.cursors[list as usize].selected(&table)
    }

    /// The list that has the keys.
    pub fn list(&self) -> Option<List> {
        self.view.list().map(|list| list.below().filter(|_| self.is_below).unwrap_or(list))
    }

    fn with_cursor(&mut self, change: impl FnOnce(&mut Cursor, &Table)) {
        if let Some(list) = self.list() {
            let table = self.table(list);
            change(&mut self.cursors[list as usize], &table);
        }
    }

    fn filter(&mut self) -> Option<&mut String> {
        self.list().map(|list| &mut self.cursors[list as usize].filter)
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Effect> {
        self.notice = None;
        let action = keys::action(key);
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return self.act(action?);
        }
        match (std::mem::take(&mut self.mode), key.code) {
            (Mode::Browsing, _) => return self.act(action?),
            (Mode::Filtering, KeyCode::Up | KeyCode::Down) => return self.act(action?),
            (Mode::Filtering, code) => self.edit_filter(code),
            (Mode::Confirming(id, control), KeyCode::Char('y')) => return Some(Effect::Control(id, control)),
            (Mode::Exporting, KeyCode::Char(letter)) => {
                self.export = Format::ALL.into_iter().find(|format| format.key() == letter);
                self.export_if_ready();
            }
            (Mode::Help | Mode::Exporting | Mode::Confirming(..), _) => {}
        }
        None
    }

    fn edit_filter(&mut self, code: KeyCode) {
        let Some(filter) = self.filter() else { return };
        match code {
            KeyCode::Enter => return,
            KeyCode::Esc => return filter.clear(),
            KeyCode::Backspace => _ = filter.pop(),
            KeyCode::Char(letter) => filter.push(letter),
            _ => {}
        }
        self.mode = Mode::Filtering;
    }

    fn act(&mut self, action: Action) -> Option<Effect> {
        match action {
            Action::Quit => return Some(Effect::Quit),
            Action::Interrupt => return Some(Effect::Interrupt),
            Action::Suspend => return Some(Effect::Suspend),
            Action::Repaint => return Some(Effect::Repaint),
            Action::Help => self.mode = Mode::Help,
            Action::Export => self.mode = Mode::Exporting,
            Action::Filter if self.list().is_some() => self.mode = Mode::Filtering,
            Action::Filter => self.notice = Some(Err("The overview has no rows to filter; → shows a list".into())),
            Action::Turn(steps) => (self.view, self.is_below) = (turned(&View::ALL, &self.view, steps), false),
            Action::View(index) => (self.view, self.is_below) = (*View::ALL.get(index)?, false),
            Action::Move(steps) => self.with_cursor(|cursor, table| cursor.move_by(table, steps)),
            Action::Page(pages) => self.with_cursor(|cursor, table| cursor.move_by(table, pages * cursor.page())),
            Action::SortByNext => self.with_cursor(Cursor::sort_by_next),
            Action::Reverse => self.with_cursor(|cursor, _| cursor.reverse()),
            Action::Freeze => self.is_frozen = !self.is_frozen,
            Action::Open => self.open(),
            Action::Back => self.back(),
            Action::AllJobs => self.job = None,
            Action::OtherJob(steps) => {
                let choices: Vec<_> = self.snapshot.jobs.iter().map(|job| Some(job.id)).chain([None]).collect();
                self.job = turned(&choices, &self.job, steps);
            }
            Action::Pause => return self.control(|_| Control::Pause),
            Action::Resume => return self.control(|_| Control::Resume),
            Action::Cancel => return self.control(|_| Control::Cancel),
            Action::Remove => return self.control(|_| Control::Remove),
            Action::Priority(by) => return self.control(|job| Control::Priority(job.priority.saturating_add(by))),
        }
        None
    }

    fn open(&mut self) {
        match self.list() {
            Some(List::Jobs) => {
                if let Some(index) = self.selected(List::Jobs) {
                    (self.job, self.view) = (Some(self.snapshot.jobs[index].id), View::Overview);
                }
            }
            Some(List::Reasons | List::Rates) => {
                // Holds the row, even if another overtakes it.
                self.with_cursor(|cursor, table| cursor.move_by(table, 0));
                self.is_below = true;
            }
            _ => {}
        }
    }

    fn back(&mut self) {
        let is_below = self.list() != self.view.list();
        match self.filter() {
            Some(filter) if !filter.is_empty() => filter.clear(),
            _ if is_below => self.is_below = false,
            _ => self.job = None,
        }
    }

    /// Of the selected job in the list of jobs, and elsewhere of the one job shown.
    fn control(&mut self, choose: impl FnOnce(&JobStatus) -> Control) -> Option<Effect> {
        let job = match self.view {
            View::Jobs => self.selected(List::Jobs).map(|index| &self.snapshot.jobs[index]),
            _ => self.sole_job(),
        };
        match job.map(|job| (job.id, choose(job))) {
            None => self.notice = Some(Err("Select a job first, in view 2".into())),
            Some((id, control @ (Control::Cancel | Control::Remove))) => self.mode = Mode::Confirming(id, control),
            Some((id, control)) => return Some(Effect::Control(id, control)),
        }
        None
    }
}

/// The choice that is `steps` after `current`, going round.
fn turned<T: Copy + PartialEq>(choices: &[T], current: &T, steps: isize) -> T {
    let at = choices.iter().position(|choice| choice == current).unwrap_or(0);
    choices[(at as isize + steps).rem_euclid(choices.len() as isize) as usize]
}
