//! The dashboard's state, and how keys and news change it. It knows nothing of the terminal or the socket.

use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use irmill_daemon::report::snapshot::{Action as Control, JobId, JobStatus, Scope, Snapshot};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::feed::{News, Subject, Want};
use super::keys::{self, Action, cycled};
use super::page::Page;
use super::shelf::Shelved;
use super::throughput::{Recent, Timeline};
use super::views::lists::{self, List};
use super::views::rates;
use super::views::{View, bench, trends};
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
    Inspect(Subject),
    /// A file, at a line.
    Edit(PathBuf, u32),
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
    /// The [name](super::feed::Source::name) of where the figures come from.
    pub source: &'static str,
    pub has_colour: bool,
    pub view: View,
    pub mode: Mode,
    /// Whose figures are wanted; without one, all jobs'.
    job: Option<JobId>,
    pub is_frozen: bool,
    /// Whether keys go to the lower list, which tells more of the selected row.
    pub is_in_sublist: bool,
    pub cursors: [Cursor; List::COUNT],

    pub snapshot: Snapshot,
    /// What `snapshot` holds. `None` before the first has come.
    pub snapshot_scope: Option<Scope>,
    pub recent: Recent,
    /// Of the one job shown, once it has ended.
    pub timeline: Option<Timeline>,
    pub names: Demangler,
    pub shelved: Shelved,
    /// While there is one, it covers the view and gets the keys.
    pub page: Option<Page>,
    /// What the page waits for.
    awaited: Option<Subject>,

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
        let only = self.snapshot_scope.and_then(|held| held.job);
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
        match self.snapshot_scope.is_some_and(covers) {
            true if self.is_frozen => Want::Nothing,
            false if self.lost.is_none() => Want::Now(scope),
            _ => Want::Regularly(scope),
        }
    }

    /// How long the dashboard may wait for a key before it looks for news.
    pub fn poll_interval(&self) -> Duration {
        Duration::from_millis(if self.awaited.is_some() { 20 } else { 2000 })
    }

    /// Moves on by `steps` series or benches, if those are in view; zero only reads the current one again if it has
    /// changed. Returns whether there is anything new to draw.
    pub fn cycle_shelf(&mut self, steps: isize) -> bool {
        let has_changed = match self.view {
            _ if self.is_frozen && steps == 0 => Ok(false),
            View::Trends => self.shelved.cycle_series(steps),
            View::Bench => self.shelved.cycle_bench(steps),
            _ => Ok(false),
        };
        has_changed.unwrap_or_else(|why| self.notice.replace(Err(why)).is_none())
    }

    pub fn receive(&mut self, news: News) {
        match news {
            News::Snapshot(scope, snapshot) => self.take_snapshot(scope, *snapshot),
            // The job has been removed.
            News::Refused(why) if self.job.is_some() => (self.job, self.notice) = (None, Some(Err(why))),
            News::Refused(why) | News::Lost(why) => (self.lost, self.export) = (Some(why), None),
            News::Inspected(subject, _) if self.awaited.as_ref() != Some(&subject) => {}
            News::Inspected(_, Err(why)) => (self.page, self.awaited, self.notice) = (None, None, Some(Err(why))),
            News::Inspected(Subject { function, candidate, .. }, Ok(found)) => {
                let (name, outcome) = (self.names.name(&function).to_owned(), candidate.map(|one| one.1));
                (self.page, self.awaited) =
                    (Some(Page::of_function(&name, outcome.as_deref(), &found, &mut self.names)), None);
            }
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

    fn take_snapshot(&mut self, scope: Scope, snapshot: Snapshot) {
        if self.lost.take().is_some() && self.snapshot_scope.is_some() {
            self.notice = Some(Ok("Reconnected".into()));
        }
        let before = self.sole_job().map(|job| job.id);
        self.recent.record(&snapshot);
        (self.snapshot, self.snapshot_scope) = (snapshot, Some(scope));
        if !self.shows_one_ended_job() || before != self.sole_job().map(|job| job.id) {
            self.timeline = None;
        }
        if scope.spans && self.shows_one_ended_job() {
            self.timeline = Some(Timeline::new(&self.snapshot.report.spans));
        }
        self.export_if_ready();
    }

    fn export_if_ready(&mut self) {
        let is_ready = self.snapshot_scope == Some(self.scope());
        let Some(format) = self.export.take_if(|_| is_ready) else { return };
        let stem = self.job.map_or("irmill".into(), |id| format!("irmill-job{id}"));
        let saved = format.save_beside_others(&self.snapshot.report, &self.export_folder, &stem);
        self.notice = Some(saved.map(|name| format!("Wrote {name}")).map_err(|failure| failure.to_string()));
    }

    pub fn table(&mut self, list: List) -> Rc<Table> {
        let report = &self.snapshot.report;
        Rc::new(match list {
            List::Points => match &self.shelved.trend {
                Some(trend) => return Rc::clone(&trend.table),
                None => trends::table(&[], &[]),
            },
            List::Contenders => bench::table(self.shelved.bench.as_ref().map(|(_, bench)| bench)),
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
        })
    }

    /// The place of the selected row in the list that its table is made from.
    pub fn selected(&mut self, list: List) -> Option<usize> {
        let table = self.table(list);
        self.cursors[list as usize].selected(&table)
    }

    /// The list that gets the keys.
    pub fn list(&self) -> Option<List> {
        self.view.list().map(|list| list.sublist().filter(|_| self.is_in_sublist).unwrap_or(list))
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
        match (&mut self.page, action) {
            (None, _) | (_, Action::Quit | Action::Interrupt | Action::Suspend | Action::Repaint | Action::Help) => {
                return self.act_on_view(action);
            }
            (Some(page), Action::Move(lines)) => page.scroll(lines),
            (Some(page), Action::Page(pages)) => page.turn(pages),
            (Some(page), Action::Turn(steps)) => page.go_to_section(steps > 0),
            (Some(page), Action::Edit) => match page.source.clone().filter(|(path, _)| path.is_file()) {
                Some((path, line)) => return Some(Effect::Edit(path, line)),
                None => self.notice = Some(Err("There is no source file to open".into())),
            },
            (_, Action::Back | Action::View(_)) => {
                (self.page, self.awaited) = (None, None);
                return Some(action)
                    .filter(|&action| action != Action::Back)
                    .and_then(|action| self.act_on_view(action));
            }
            _ => {}
        }
        None
    }

    fn act_on_view(&mut self, action: Action) -> Option<Effect> {
        match action {
            Action::Edit => {
                self.notice = Some(Err("Enter opens a slow function or a missed place, and then o its source".into()))
            }
            Action::Mark => self.mark(),
            Action::OtherJob(steps) if self.view.shows_saved_runs() => _ = self.cycle_shelf(steps),
            Action::Quit => return Some(Effect::Quit),
            Action::Interrupt => return Some(Effect::Interrupt),
            Action::Suspend => return Some(Effect::Suspend),
            Action::Repaint => return Some(Effect::Repaint),
            Action::Help => self.mode = Mode::Help,
            Action::Export => self.mode = Mode::Exporting,
            Action::Filter if self.list().is_some() => self.mode = Mode::Filtering,
            Action::Filter => self.notice = Some(Err("The overview has no rows to filter; → shows a list".into())),
            Action::Turn(steps) => (self.view, self.is_in_sublist) = (*cycled(&View::ALL, &self.view, steps)?, false),
            Action::View(index) => (self.view, self.is_in_sublist) = (*View::ALL.get(index)?, false),
            Action::Move(steps) => self.with_cursor(|cursor, table| cursor.move_by(table, steps)),
            Action::Page(pages) => self.with_cursor(|cursor, table| cursor.move_by(table, pages * cursor.page())),
            Action::SortByNext => self.with_cursor(Cursor::sort_by_next),
            Action::Reverse => self.with_cursor(|cursor, _| cursor.reverse()),
            Action::Freeze => self.is_frozen = !self.is_frozen,
            Action::Open => return self.open(),
            Action::Back => self.back(),
            Action::AllJobs => self.job = None,
            Action::OtherJob(steps) => {
                let choices: Vec<_> = self.snapshot.jobs.iter().map(|job| Some(job.id)).chain([None]).collect();
                self.job = cycled(&choices, &self.job, steps).copied().flatten();
            }
            Action::Pause => return self.control(|_| Control::Pause),
            Action::Resume => return self.control(|_| Control::Resume),
            Action::Cancel => return self.control(|_| Control::Cancel),
            Action::Remove => return self.control(|_| Control::Remove),
            Action::Priority(by) => return self.control(|job| Control::Priority(job.priority.saturating_add(by))),
        }
        None
    }

    fn mark(&mut self) {
        let selected = self.selected(List::Points).filter(|_| self.view == View::Trends);
        if let Some((trend, position)) = self.shelved.trend.as_mut().zip(selected) {
            trend.marked = (trend.marked_position() != Some(position)).then(|| trend.points[position].id.clone());
        }
    }

    /// The selected point against the marked one, or else against the one before it.
    fn compare_points(&mut self) -> Option<Page> {
        let (selected, trend) = (self.selected(List::Points)?, self.shelved.trend.as_ref()?);
        let other = trend.marked_position().filter(|&marked| marked != selected).unwrap_or(selected.saturating_sub(1));
        let points = [other.min(selected), other.max(selected)].map(|position| &trend.points[position]);
        let details = points.map(|point| self.shelved.shelf.as_ref()?.details(&trend.name, point));
        Some(Page::of_points(points, details, &mut self.names))
    }

    fn subject(&mut self, list: List) -> Option<Subject> {
        let (index, reason) = (self.selected(list)?, self.selected(List::Reasons));
        let report = &self.snapshot.report;
        if list == List::Slowest {
            let slow = &report.slowest[index];
            return Some(Subject { module: slow.module.clone(), function: slow.function.clone(), candidate: None });
        }
        let rates::Site { module, function, candidate, .. } = *rates::sites(report, reason).get(index)?;
        let candidate = Some(((candidate.line, candidate.column), crate::render::remarks::sentence(candidate)));
        Some(Subject { module: module.into(), function: function.into(), candidate })
    }

    fn open(&mut self) -> Option<Effect> {
        match self.list() {
            Some(List::Points) => self.page = self.compare_points(),
            Some(list @ (List::Slowest | List::Places)) => {
                let subject = self.subject(list)?;
                (self.page, self.awaited) =
                    (Some(Page::new(self.names.name(&subject.function))), Some(subject.clone()));
                return Some(Effect::Inspect(subject));
            }
            Some(List::Jobs) => {
                if let Some(index) = self.selected(List::Jobs) {
                    (self.job, self.view) = (Some(self.snapshot.jobs[index].id), View::Overview);
                }
            }
            Some(List::Reasons | List::Rates) => {
                // Holds the row, even if another overtakes it.
                self.with_cursor(|cursor, table| cursor.move_by(table, 0));
                self.is_in_sublist = true;
            }
            _ => {}
        }
        None
    }

    fn back(&mut self) {
        let is_in_sublist = self.list() != self.view.list();
        match self.filter() {
            Some(filter) if !filter.is_empty() => filter.clear(),
            _ if is_in_sublist => self.is_in_sublist = false,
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
