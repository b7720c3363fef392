//! A page of text over the view: all that is known of one function, or how two points differ.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use irmill_daemon::series::{Details, Metric, Point, movers};
use irmill_daemon::{Inspection, Obstacle, Source, shown};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Clear;

use super::widgets::theme::{self, FAINT, PLAIN, STRONG, TIMING, TITLE, WARNING};
use crate::render::history;
use crate::render::text::{Demangler, head, safe};
use crate::render::units::{date, percent, time};

/// How many lines of source are shown before a place, and after it.
const SOURCE_LINES: [u32; 2] = [2, 6];
const MOST_SOURCE_BYTES: u64 = 64 << 20;
const LISTED_PASSES: usize = 8;

#[derive(Default)]
pub struct Page {
    title: String,
    lines: Vec<Line<'static>>,
    /// Where its sections begin.
    sections: Vec<usize>,
    /// The file and line for an editor.
    pub source: Option<(PathBuf, u32)>,
    first_shown: usize,
    height: usize,
}

fn path_of(source: &Source) -> &Path {
    Path::new(OsStr::from_bytes(&source.path))
}

fn at(source: &Option<Source>) -> String {
    let name = |source| shown(path_of(source).file_name().unwrap_or_default().as_ref());
    source.as_ref().map_or(String::new(), |source| format!(" at {}:{}", name(source), source.line))
}

impl Page {
    pub fn new(title: &str) -> Self {
        Self { title: safe(title), ..Self::default() }
    }

    fn section(&mut self, heading: &str, lines: impl IntoIterator<Item = Line<'static>>) {
        let mut lines = lines.into_iter().peekable();
        if lines.peek().is_some() {
            self.lines.extend((!self.lines.is_empty()).then(Line::default));
            self.sections.push(self.lines.len());
            self.lines.extend([Line::styled(safe(heading), TITLE)].into_iter().chain(lines));
        }
    }

    /// `outcome` is what became of the place, if it is a candidate for vectorization.
    pub fn of_function(name: &str, outcome: Option<&str>, found: &Inspection, names: &mut Demangler) -> Self {
        let mut page = Self::new(name);
        let obstacle = |obstacle: &Obstacle| match obstacle {
            Obstacle::Call(Some(callee), place) => {
                format!("  the call of {}{}", head(names.name(callee), 100), at(place))
            }
            Obstacle::Call(None, place) => format!("  a call through a pointer{}", at(place)),
            Obstacle::Overlap(store, kind, other) => {
                format!("  the store{} may overlap the {kind}{}", at(store), at(other))
            }
            Obstacle::Ordered(place) => format!("  a volatile or atomic access{}", at(place)),
        };
        let causes = outcome.map(String::from).into_iter().chain(found.obstacles.iter().map(obstacle));
        page.section("In the way", causes.map(|text| Line::styled(safe(&text), WARNING)));
        match &found.source {
            Some(source) => page.section(&format!("{}:{}", shown(path_of(source)), source.line), source_lines(source)),
            None => page.section("Source", [Line::styled("unknown; compile with -g or -gline-tables-only", FAINT)]),
        }
        page.source = found.source.as_ref().map(|source| (path_of(source).into(), source.line));
        let total: f64 = found.passes.iter().map(|(_, time)| time.as_secs_f64()).sum();
        let passes = found.passes.iter().take(LISTED_PASSES).map(|(name, spent)| {
            let share = percent(spent.as_secs_f64(), total) / 100.0;
            theme::gauge(&format!("{name:26}"), share, TIMING, &format!("{:>8}", time(spent.as_secs_f64())), 64)
        });
        page.section(&format!("Time by pass, measured again: {}", time(total)), passes);
        let text = |text: &str| Vec::from_iter(text.trim().lines().map(|line| Line::from(safe(line))));
        page.section("IR before", text(&found.before));
        page.section(
            "IR after",
            text(found.after.as_deref().unwrap_or("The function is gone: it is inlined, or unused.")),
        );
        page
    }

    pub fn of_points([old, new]: [&Point; 2], details: [Option<Details>; 2], names: &mut Demangler) -> Self {
        let mut page = Self::new(&format!("{} → {}", old.label, new.label));
        let fact = |label: &str, text: String| {
            Line::from_iter([Span::styled(format!("{label:16}"), FAINT), safe(&text).into()])
        };
        let pair = |old: &str, new: &str| if old == new { "the same".into() } else { format!("{old} → {new}") };
        let facts = [
            fact("date (UTC)", [old, new].map(|point| date(point.date / 1_000_000)).join(" → ")),
            fact("configuration", pair(&old.configuration, &new.configuration)),
            fact("irmill", pair(&head(&old.build, 16), &head(&new.build, 16))),
            fact(
                "corpus",
                if old.corpus == new.corpus { "the same" } else { "changed, so the figures do not compare" }.into(),
            ),
        ];
        let values = Metric::ALL.map(|metric| (metric, metric.of(old).zip(metric.of(new))));
        let figures = values.iter().filter_map(|&(metric, values)| {
            values.map(|(from, to)| fact(metric.title(), history::change(metric, from, to)))
        });
        page.section("The two runs", facts.into_iter().chain(figures));
        let [Some(before), Some(after)] = &details else { return page };
        for metric in [Metric::InstructionsOut, Metric::Avx2Loops, Metric::Seconds]
            .into_iter()
            .filter(|metric| metric.of(old) != metric.of(new))
        {
            let lines =
                movers([before, after], metric).into_iter().map(|mover| Line::from(history::mover(&mover, names)));
            page.section(&format!("What moved most in {}", metric.title()), lines);
        }
        page
    }

    pub fn scroll(&mut self, lines: isize) {
        self.first_shown = self.first_shown.saturating_add_signed(lines).min(self.lines.len().saturating_sub(1));
    }

    pub fn turn(&mut self, pages: isize) {
        self.scroll(pages * self.height.max(1) as isize);
    }

    pub fn go_to_section(&mut self, is_next: bool) {
        let mut starts = self.sections.iter().copied();
        let start =
            if is_next { starts.find(|&at| at > self.first_shown) } else { starts.rfind(|&at| at < self.first_shown) };
        self.first_shown = start.unwrap_or(self.first_shown);
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect) {
        frame.render_widget(Clear, area);
        let position = theme::remark(&format!("{}/{}", self.first_shown + 1, self.lines.len().max(1)));
        let panel = theme::panel(&head(&self.title, usize::from(area.width).saturating_sub(6))).title_bottom(position);
        let inner = theme::framed(frame, area, panel);
        self.height = inner.height.into();
        let shown = self.lines.iter().skip(self.first_shown).take(self.height).cloned();
        frame.render_widget(
            if self.lines.is_empty() {
                Text::styled("Optimizing its module again…", FAINT)
            } else {
                Text::from_iter(shown)
            },
            inner,
        );
    }
}

fn source_lines(source: &Source) -> Vec<Line<'static>> {
    // A module names any path that it likes, and a pipe would never answer.
    let file = Some(path_of(source)).filter(|path| path.is_file()).and_then(|path| std::fs::File::open(path).ok());
    let Some(file) = file else { return vec![Line::styled("the file cannot be read on this machine", FAINT)] };
    let lines = (1..=source.line.saturating_add(SOURCE_LINES[1]))
        .zip(BufReader::new(file.take(MOST_SOURCE_BYTES)).split(b'\n').map_while(Result::ok));
    let line = |(number, bytes): (u32, Vec<u8>)| {
        let (mark, style) = if number == source.line { ('▶', STRONG) } else { (' ', PLAIN) };
        let text = safe(&String::from_utf8_lossy(bytes.trim_ascii_end()).replace('\t', "    "));
        Line::from_iter([Span::styled(format!("{number:>6} {mark} "), FAINT), Span::styled(text, style)])
    };
    lines.filter(|(number, _)| number.saturating_add(SOURCE_LINES[0]) >= source.line).map(line).collect()
}
