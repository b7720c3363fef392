//! The dashboard of a comparison: a summary with both sides' histograms, and a browser of groups, functions and diffs.

use irmill_daemon::Times;
use irmill_daemon::compare::{Change, Comparison, Verdict};
use ratatui::Frame;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Paragraph;

use super::app::Effect;
use super::widgets::charts;
use super::widgets::theme::{self, ACCENT, BAD, FAINT, GOOD, PLAIN, SELECTED, STRONG, TITLE, WARNING};
use crate::render::comparison::content::{self, OVER_THE_LIMIT};
use crate::render::text::{Demangler, head, padded, safe};
use crate::render::units::{counted, grouped, time};

const SIDEWAYS_STEP: u16 = 16;

#[derive(Clone, Copy, PartialEq)]
enum View {
    Summary,
    Groups,
    Functions,
}

const VIEWS: [(View, &str); 3] =
    [(View::Summary, "Summary"), (View::Groups, "Like changes"), (View::Functions, "Functions")];

pub struct Browser<'c> {
    comparison: &'c Comparison,
    view: View,
    /// The selected group, and the selected row of `listed`.
    cursors: [usize; 2],
    /// The group that the functions are narrowed to.
    opened: Option<usize>,
    filter: String,
    is_typing: bool,
    /// Positions in the comparison's functions.
    listed: Vec<usize>,
    /// Of the diff: lines and columns.
    scroll: (usize, u16),
    page: usize,
    names: Demangler,
    has_colour: bool,
}

fn style_of(change: Change) -> Style {
    match change {
        Change::Regressed => BAD,
        Change::Improved => GOOD,
        _ => FAINT,
    }
}

fn labelled((label, text): (&str, String)) -> Line<'static> {
    let style = if label == OVER_THE_LIMIT { BAD } else { STRONG };
    Line::from_iter([Span::styled(format!("{label:16}"), style), text.into()])
}

impl<'c> Browser<'c> {
    pub fn new(comparison: &'c Comparison, has_colour: bool) -> Self {
        Self {
            comparison,
            view: View::Summary,
            cursors: [0; 2],
            opened: None,
            filter: String::new(),
            is_typing: false,
            listed: (0..comparison.functions.len()).collect(),
            scroll: (0, 0),
            page: 1,
            names: Demangler::default(),
            has_colour,
        }
    }

    pub fn press(&mut self, key: KeyEvent) -> Option<Effect> {
        let is_narrowed = self.opened.is_some() || !self.filter.is_empty();
        match key.code {
            KeyCode::Char(letter) if key.modifiers.contains(KeyModifiers::CONTROL) => {
                let effects = [('c', Effect::Interrupt), ('z', Effect::Suspend), ('l', Effect::Repaint)];
                return effects.into_iter().find_map(|(key, effect)| (key == letter).then_some(effect));
            }
            KeyCode::Char(letter) if self.is_typing => self.narrow(|browser| browser.filter.push(letter)),
            KeyCode::Backspace if self.is_typing => self.narrow(|browser| _ = browser.filter.pop()),
            KeyCode::Enter if self.is_typing => self.is_typing = false,
            KeyCode::Esc if is_narrowed || self.is_typing => {
                self.view = if self.opened.is_some() { View::Groups } else { self.view };
                self.narrow(|browser| {
                    (browser.opened, browser.filter, browser.is_typing) = (None, String::new(), false)
                });
            }
            KeyCode::Char('q') => return Some(Effect::Quit),
            KeyCode::Char('/') => (self.view, self.is_typing) = (View::Functions, true),
            KeyCode::Char(digit @ '1'..='3') => self.turn_to(digit as usize - '1' as usize),
            KeyCode::Tab => self.turn_to(self.view as usize + 1),
            KeyCode::BackTab => self.turn_to(self.view as usize + 2),
            KeyCode::Enter if self.view == View::Groups && !self.comparison.groups.is_empty() => {
                self.narrow(|browser| (browser.view, browser.opened) = (View::Functions, Some(browser.cursors[0])));
            }
            KeyCode::Down | KeyCode::Char('j') => self.select(1),
            KeyCode::Up | KeyCode::Char('k') => self.select(-1),
            KeyCode::End | KeyCode::Char('G') => self.select(isize::MAX),
            KeyCode::Home | KeyCode::Char('g') => self.select(isize::MIN),
            KeyCode::PageDown | KeyCode::Char(' ') => self.scroll.0 += self.page,
            KeyCode::PageUp | KeyCode::Char('b') => self.scroll.0 = self.scroll.0.saturating_sub(self.page),
            KeyCode::Right | KeyCode::Char('l') => self.scroll.1 = (self.scroll.1 + SIDEWAYS_STEP).min(4096),
            KeyCode::Left | KeyCode::Char('h') => self.scroll.1 = self.scroll.1.saturating_sub(SIDEWAYS_STEP),
            _ => {}
        }
        None
    }

    fn turn_to(&mut self, index: usize) {
        (self.view, self.scroll) = (VIEWS[index % VIEWS.len()].0, (0, 0));
    }

    fn select(&mut self, step: isize) {
        let (cursor, len) = match self.view {
            View::Summary => return,
            View::Groups => (&mut self.cursors[0], self.comparison.groups.len()),
            View::Functions => (&mut self.cursors[1], self.listed.len()),
        };
        (*cursor, self.scroll) = (cursor.saturating_add_signed(step).min(len.saturating_sub(1)), (0, 0));
    }

    /// Lists the functions anew, after `edit` has changed which are wanted.
    fn narrow(&mut self, edit: impl FnOnce(&mut Self)) {
        edit(self);
        let (Comparison { functions, groups, .. }, filter) = (self.comparison, self.filter.to_lowercase());
        self.listed =
            self.opened.map_or_else(|| (0..functions.len()).collect(), |group| groups[group].functions.clone());
        self.listed.retain(|&position| {
            let one = &functions[position];
            let texts = [self.names.name(&one.function), &one.module, &one.blame, &one.edit, one.change.name()];
            texts.iter().any(|text| text.to_lowercase().contains(&filter))
        });
        (self.cursors[1], self.scroll) = (0, (0, 0));
    }

    pub fn draw(&mut self, frame: &mut Frame) {
        let [top, body, bottom] = Layout::vertical([Length(1), Fill(1), Length(1)]).areas(frame.area());
        frame.render_widget(self.tabs(), top);
        let [list, diff] = Layout::vertical([Fill(1), Fill(2)]).areas(body);
        match self.view {
            View::Summary => self.summary(frame, body),
            View::Groups => {
                self.groups(frame, list);
                self.diff(frame, diff, self.comparison.groups.get(self.cursors[0]).map(|group| group.example));
            }
            View::Functions => {
                self.functions(frame, list);
                self.diff(frame, diff, self.listed.get(self.cursors[1]).copied());
            }
        }
        let hints = match self.view {
            _ if self.is_typing => format!(" /{}▏  enter keeps · esc clears", safe(&self.filter)),
            View::Summary => " tab next view · / filter · q quit".into(),
            View::Groups => " ↑↓ select · enter its functions · space b ←→ scroll the diff · tab · q quit".into(),
            View::Functions => " ↑↓ select · space b ←→ scroll the diff · / filter · esc all · tab · q quit".into(),
        };
        frame.render_widget(Line::styled(hints, if self.is_typing { PLAIN } else { FAINT }), bottom);
        if !self.has_colour {
            theme::remove_colour(frame.buffer_mut());
        }
    }

    fn tabs(&self) -> Line<'static> {
        let verdict = match self.comparison.verdict {
            Verdict::Regressed => BAD,
            Verdict::Inconclusive => WARNING,
            Verdict::Improved | Verdict::Unchanged => GOOD,
        };
        let tab = |(index, &(view, name)): (usize, &(View, &str))| {
            Span::styled(format!(" {} {name} ", index + 1), if view == self.view { TITLE.reversed() } else { PLAIN })
        };
        let verdict = Span::styled(format!("  {} ", self.comparison.verdict.name()), verdict);
        VIEWS
            .iter()
            .enumerate()
            .map(tab)
            .chain([verdict, Span::styled(content::sides(self.comparison), FAINT)])
            .collect()
    }

    fn summary(&self, frame: &mut Frame, area: Rect) {
        let figures = Text::from_iter(content::figures(self.comparison).into_iter().map(labelled));
        let [top, base, new] = Layout::vertical([Length(figures.height() as u16 + 2), Fill(1), Fill(1)]).areas(area);
        let inner = theme::framed(frame, top, theme::panel("Comparison"));
        frame.render_widget(figures, inner);
        // One axis for both, so that a shift shows.
        let mut both = Times::default();
        self.comparison.function_times.iter().for_each(|times| both.merge(times));
        for ((side, area), times) in [("base", base), ("new", new)].into_iter().zip(&self.comparison.function_times) {
            let [p50, p99, max] = [0.5, 0.99, 1.0].map(|share| time(times.quantile(share) as f64 / 1e9));
            let remark = if times.histogram().is_empty() {
                "unknown".into()
            } else {
                format!("p50 {p50} · p99 {p99} · max {max}")
            };
            let panel = theme::panel(&format!("Compile time per function: {side}")).title(theme::remark(&remark));
            let inner = theme::framed(frame, area, panel);
            charts::histogram_within(frame, inner, times, &both);
        }
    }

    fn groups(&self, frame: &mut Frame, area: Rect) {
        let groups = &self.comparison.groups;
        let blame_width = groups.iter().map(|group| group.blame.len()).max().unwrap_or(0).min(40);
        list(frame, area, &counted(groups.len() as u64, "group"), (self.cursors[0], groups.len()), |index, _| {
            let group = &groups[index];
            Line::from_iter([
                Span::raw(format!("{:>7}  ", grouped(group.functions.len() as u64))),
                Span::styled(format!("{:11}", group.change.name()), style_of(group.change)),
                Span::styled(padded(&safe(&group.blame), blame_width + 2), ACCENT),
                Span::raw(safe(&group.edit)),
            ])
        });
    }

    fn functions(&mut self, frame: &mut Frame, area: Rect) {
        let (comparison, listed, names) = (self.comparison, &self.listed, &mut self.names);
        let mut title = vec![counted(listed.len() as u64, "function")];
        title.extend(self.opened.map(|group| safe(&comparison.groups[group].edit)));
        title.extend((!self.filter.is_empty()).then(|| format!("/{}", safe(&self.filter))));
        list(frame, area, &title.join(" · "), (self.cursors[1], listed.len()), |index, width| {
            let (one, room) = (&comparison.functions[listed[index]], usize::from(width).saturating_sub(18));
            let column = |text: &str, width: usize| padded(&head(text, width.max(3) - 2), width);
            Line::from_iter([
                Span::styled(format!("{:>6} ", listed[index] + 1), FAINT),
                Span::styled(format!("{:>9}  ", content::cost(one)), style_of(one.change)),
                Span::raw(column(&content::name(names, &one.function), room / 2)),
                Span::styled(column(&safe(&one.blame), room / 4), ACCENT),
                Span::styled(safe(&one.module), FAINT),
            ])
        });
    }

    fn diff(&mut self, frame: &mut Frame, area: Rect, position: Option<usize>) {
        let Some(function) = position.map(|position| &self.comparison.functions[position]) else { return };
        let mut lines: Vec<Line> = content::facts(function, &mut self.names).into_iter().map(labelled).collect();
        let diff = function.diff.as_deref().unwrap_or("This comparison has no diffs; make it again with --diffs.");
        lines.extend(diff.lines().map(|line| {
            let styles = [('-', BAD.not_bold()), ('+', GOOD), ('@', ACCENT)];
            Line::styled(
                safe(line),
                styles.into_iter().find(|&(mark, _)| line.starts_with(mark)).map_or(PLAIN, |(_, style)| style),
            )
        }));
        self.page = usize::from(area.height.saturating_sub(3)).max(1);
        self.scroll.0 = self.scroll.0.min(lines.len().saturating_sub(self.page + 1));
        let name = head(&content::name(&mut self.names, &function.function), usize::from(area.width).max(8) - 6);
        let place = format!("{} of {} lines", (self.scroll.0 + self.page + 1).min(lines.len()), lines.len());
        let inner = theme::framed(frame, area, theme::panel(&name).title_bottom(theme::remark(&place)));
        frame.render_widget(Paragraph::new(lines.split_off(self.scroll.0)).scroll((0, self.scroll.1)), inner);
    }
}

/// `row` is asked only for those that show, and is told the width.
fn list(
    frame: &mut Frame,
    area: Rect,
    title: &str,
    (cursor, len): (usize, usize),
    mut row: impl FnMut(usize, u16) -> Line<'static>,
) {
    let inner = theme::framed(frame, area, theme::panel(title));
    let height = usize::from(inner.height);
    let first = cursor.saturating_sub(height / 2).min(len.saturating_sub(height));
    for (index, place) in (first..len).zip(inner.rows()) {
        frame.render_widget(row(index, inner.width), place);
        if index == cursor {
            frame.buffer_mut().set_style(place, SELECTED);
        }
    }
}

#[cfg(test)]
mod tests {
    use irmill_daemon::compare::FunctionChange;
    use ratatui::Terminal;
    use ratatui::backend::TestBackend;

    use super::*;

    fn comparison() -> Comparison {
        let change = |function: &str, blame: &str, cost| FunctionChange {
            function: function.into(),
            blame: blame.into(),
            cost: [10.0, cost],
            is_cost_known: true,
            diff: Some(format!("@@ -1,1 +1,1 @@\n-before {function}\n+after \x1b[2J\n")),
            ..FunctionChange::default()
        };
        let functions = vec![change("one", "licm", 12.0), change("_Z3twov", "licm", 30.0), change("three", "gvn", 5.0)];
        let mut comparison = Comparison { functions, ..Comparison::default() };
        comparison.function_times[0].record(5000, 3);
        comparison.summarize();
        comparison
    }

    fn screen_after(keys: &str, (width, height): (u16, u16)) -> String {
        let (comparison, mut terminal) = (comparison(), Terminal::new(TestBackend::new(width, height)).unwrap());
        let mut browser = Browser::new(&comparison, true);
        for letter in keys.chars() {
            browser.press(if letter == '\n' { KeyCode::Enter } else { KeyCode::Char(letter) }.into());
            terminal.draw(|frame| browser.draw(frame)).unwrap();
        }
        terminal.backend().to_string()
    }

    #[test]
    fn keys_lead_from_the_summary_to_each_diff() {
        let shows = |keys, texts: &[&str]| {
            let screen = screen_after(keys, (100, 30));
            assert!(texts.iter().all(|text| screen.contains(text)) && !screen.contains('\x1b'), "{screen}");
        };
        shows("1", &["regressed", "per function: base", "p50 5.0", "per function: new", "unknown"]);
        shows("3", &["3 functions", "two()", "+200%", "-before _Z3twov"]);
        shows("2j\n", &["1 function", "-before three"]);
        shows("/LICM\nj", &["2 functions", "-before one"]);
    }

    #[test]
    fn any_size_can_be_drawn() {
        for size in [(1, 1), (7, 3), (20, 6), (300, 90)] {
            assert!(!screen_after("12 l\n G/none\nj", size).is_empty());
        }
    }
}
