//! A whole frame: the tabs, the view, the line of hints and messages, and the help.

use irmill_daemon::report::snapshot::Action as Control;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Clear, Paragraph, Wrap};

use super::app::{App, Mode};
use super::keys::HELP;
use super::views::lists::List;
use super::views::{self, View};
use super::widgets::theme::{self, ACCENT, BAD, FAINT, GOOD, PLAIN, STRONG, TITLE, WARNING};
use crate::render::export::Format;
use crate::render::text::{head, safe};

const SMALLEST: [u16; 2] = [40, 10];

pub fn draw(frame: &mut Frame, app: &mut App) {
    let area = frame.area();
    if area.width < SMALLEST[0] || area.height < SMALLEST[1] {
        let text = format!("Too small: irmill needs {}x{}. q quits.", SMALLEST[0], SMALLEST[1]);
        return frame.render_widget(Paragraph::new(text).wrap(Wrap { trim: true }), area);
    }
    // The shelf needs no daemon.
    let lost = app.lost.clone().filter(|_| !app.view.shows_saved_runs());
    let [top, banner, body, bottom] =
        Layout::vertical([Length(1), Length(lost.is_some().into()), Fill(1), Length(1)]).areas(area);
    frame.render_widget(tabs(app, top.width), top);
    if let Some(why) = &lost {
        let state = if app.snapshot_scope.is_some() { "Daemon lost, reconnecting" } else { "No daemon" };
        frame.render_widget(Line::styled(format!(" {state}: {}", safe(why)), BAD.reversed()), banner);
    }
    match &mut app.page {
        Some(page) => page.draw(frame, body),
        None if app.snapshot_scope.is_some() || app.view.shows_saved_runs() => views::draw(frame, body, app),
        None => {}
    }
    if lost.is_some() {
        frame.buffer_mut().set_style(body, FAINT);
    }
    let status = status(app);
    let [left, right] = Layout::horizontal([Fill(1), Length(status.width() as u16)]).spacing(1).areas(bottom);
    frame.render_widget(prompt(app, left.width), left);
    frame.render_widget(status, right);
    if app.mode == Mode::Help {
        help(frame, body);
    }
    if !app.has_colour {
        theme::remove_colour(frame.buffer_mut());
    }
}

/// Only the current group shows its views. Where that does not fit, the others lose their keys, and then their names.
fn tabs(app: &App, width: u16) -> Line<'static> {
    let key = |view: View| (view as usize + 1) % 10;
    let has_failures = |views: &[View]| views.contains(&View::Failures) && !app.snapshot.report.failed.is_empty();
    let line = |(has_keys, has_names): (bool, bool)| -> Line<'static> {
        let tab = |name: String, views: &[View], has_keys: bool| {
            let keys = match views {
                [view] if *view == app.view => {
                    return vec![" ".into(), Span::styled(format!(" {} {name} ", key(*view)), TITLE.reversed())];
                }
                [first, .., last] => format!(" {}-{}", key(*first), key(*last)),
                _ => format!(" {}", key(views[0])),
            };
            let name =
                has_names.then(|| Span::styled(format!(" {name}"), if has_failures(views) { BAD } else { PLAIN }));
            has_keys.then(|| Span::styled(keys, FAINT)).into_iter().chain(name).collect()
        };
        let group = |&(name, views): &(&str, &[View])| match views.contains(&app.view) {
            true => views.iter().flat_map(|view| tab(format!("{view:?}"), &[*view], true)).collect(),
            false => tab(name.into(), views, has_keys),
        };
        View::GROUPS
            .iter()
            .map(group)
            .collect::<Vec<Vec<_>>>()
            .join(&Span::raw(if has_keys && has_names { " " } else { "" }))
            .into()
    };
    let mut roomy = [(true, true), (false, true)].into_iter().map(line);
    roomy.find(|line| line.width() <= width.into()).unwrap_or_else(|| line((true, false)))
}

/// Where the figures come from, and whose they are.
fn status(app: &App) -> Line<'static> {
    let whose = match app.snapshot_scope.and_then(|held| held.job) {
        _ if app.view.shows_saved_runs() => "saved".into(),
        _ if app.source != "daemon" => app.source.into(),
        Some(id) => format!("job {id}"),
        None => "all jobs".into(),
    };
    let frozen = app.is_frozen.then(|| Span::styled(" FROZEN ", WARNING.reversed()));
    frozen.into_iter().chain([Span::styled(format!(" {whose} "), STRONG)]).collect()
}

fn hints(hints: impl IntoIterator<Item = (String, &'static str)>, width: u16) -> Line<'static> {
    let hint = |(key, meaning)| Line::from_iter([Span::styled(format!(" {key} "), ACCENT.bold()), Span::raw(meaning)]);
    theme::as_many_as_fit(hints.into_iter().map(hint), " ".into(), width)
}

fn prompt(app: &App, width: u16) -> Line<'static> {
    let message = |text: &str, style| Line::styled(head(&format!(" {}", safe(text)), width.into()), style);
    match (app.mode, &app.notice, app.list()) {
        (Mode::Filtering, _, Some(list)) => message(&format!("/{}▏", app.cursors[list as usize].filter), STRONG),
        (Mode::Confirming(id, Control::Cancel), ..) => message(&format!("Cancel job {id}? y/n"), WARNING.bold()),
        (Mode::Confirming(id, _), ..) => message(&format!("Remove job {id} and its report? y/n"), WARNING.bold()),
        (Mode::Exporting, ..) => hints(Format::ALL.map(|format| (format.key().into(), format.title())), width),
        (_, Some(Ok(text)), _) => message(text, GOOD),
        (_, Some(Err(text)), _) => message(text, BAD),
        _ if app.page.is_some() => {
            let edit = app.page.iter().filter(|page| page.source.is_some()).map(|_| ("o", "open in $EDITOR"));
            let all =
                [("Esc", "back"), ("↑↓", "scroll"), ("←→", "section")].into_iter().chain(edit).chain([("q", "quit")]);
            hints(all.map(|(key, meaning)| (key.into(), meaning)), width)
        }
        (.., list) => {
            let own: &[_] = match list {
                None => &[("←→", "view"), ("f", "freeze"), ("e", "export")],
                Some(List::Jobs) => &[
                    ("p", "pause"),
                    ("r", "resume"),
                    ("c", "cancel"),
                    ("+-", "priority"),
                    ("x", "remove"),
                    ("Enter", "show"),
                ],
                Some(List::Reasons) => &[("Enter", "places")],
                Some(List::Places) => &[("Enter", "source and IR"), ("Esc", "reasons")],
                Some(List::Slowest) => &[("Enter", "source and IR")],
                Some(List::Points) => &[("m", "mark"), ("Enter", "compare"), ("[]", "series"), ("←→", "view")],
                Some(List::Contenders) => &[("↑↓", "fill"), ("[]", "bench"), ("←→", "view")],
                Some(List::Rates) => &[("Enter", "functions")],
                Some(List::Functions) => &[("Esc", "modules")],
                Some(_) => &[],
            };
            let of_lists = [("/", "filter"), ("s", "sort"), ("f", "freeze"), ("e", "export")];
            let of_lists = of_lists.iter().filter(|_| list.is_some() && !app.view.shows_saved_runs());
            let of_jobs =
                [("[]", "job")].iter().filter(|_| app.snapshot.jobs.len() > 1 && !app.view.shows_saved_runs());
            let all = [("?", "help"), ("q", "quit")].iter().chain(own).chain(of_lists).chain(of_jobs);
            hints(all.map(|&(key, meaning)| (key.into(), meaning)), width)
        }
    }
}

fn help(frame: &mut Frame, area: Rect) {
    let line = |&(keys, meaning): &(&str, &'static str)| {
        Line::from_iter([Span::styled(format!("{keys:17}"), ACCENT.bold()), meaning.into()])
    };
    let text = Text::from_iter(HELP.iter().map(line));
    let area = area.centered(Length(text.width() as u16 + 4), Length(text.height() as u16 + 2));
    frame.render_widget(Clear, area);
    let panel = theme::panel("Keys").border_style(ACCENT).title_bottom(theme::remark("any key closes this"));
    frame.render_widget(Paragraph::new(text).block(panel), area);
}
