//! The panel that spells out the selected row, whose table had to cut it.

use irmill_daemon::report::snapshot::JobStatus;
use irmill_daemon::report::{FailedModule, SlowFunction};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Wrap};

use super::rates::Site;
use crate::dashboard::widgets::theme::{self, FAINT};
use crate::render::text::{Demangler, safe};
use crate::render::units::{counted, date, duration, grouped};

/// Facts without a value are left out.
fn draw(frame: &mut Frame, area: Rect, title: &str, facts: &[(&str, &str)]) {
    let line = |(label, value): &(&str, &str)| {
        Line::from_iter([Span::styled(format!("{label:9}"), FAINT), safe(value).into()])
    };
    let lines: Vec<_> = facts.iter().filter(|(_, value)| !value.is_empty()).map(line).collect();
    frame.render_widget(Paragraph::new(lines).wrap(Wrap { trim: false }).block(theme::panel(title)), area);
}

pub fn job(frame: &mut Frame, area: Rect, job: &JobStatus) {
    let [done, cached, failed] = [job.modules_done, job.modules_cached, job.modules_failed].map(grouped);
    let (modules, time) = (counted(job.modules, "module"), duration(job.seconds));
    let series = job.series.as_ref().map(|series| format!("series {series}"));
    let date = (job.submitted > 0).then(|| format!("{} UTC", date(job.submitted)));
    let title: Vec<_> =
        [Some(format!("Job {}", job.id)), job.label.clone(), series, date].into_iter().flatten().collect();
    let facts = [
        ("error", job.error.as_deref().unwrap_or_default()),
        ("done", &format!("{done} of {modules} ({cached} cached, {failed} failed) in {time}")),
        ("result", &crate::render::job_table::result(job)),
        ("input", &job.inputs.join(" ")),
        ("output", job.output.as_deref().unwrap_or_default()),
        ("passes", &job.configuration),
    ];
    draw(frame, area, &safe(&title.join(" · ")), &facts);
}

pub fn function(frame: &mut Frame, area: Rect, slow: &SlowFunction, names: &mut Demangler) {
    let name = names.name(&slow.function);
    let symbol = if name == slow.function { "" } else { &slow.function };
    draw(frame, area, "Function", &[("module", &slow.module), ("name", name), ("symbol", symbol)]);
}

pub fn site(frame: &mut Frame, area: Rect, site: &Site, names: &mut Demangler) {
    let source = match site.candidate.line {
        0 => "unknown; compile with -g or -gline-tables-only".into(),
        line => format!("{}:{line}", site.candidate.file),
    };
    let outcome = crate::render::remarks::sentence(site.candidate);
    let facts =
        [("source", &*source), ("module", site.module), ("function", names.name(site.function)), ("outcome", &outcome)];
    draw(frame, area, "Place", &facts);
}

pub fn failure(frame: &mut Frame, area: Rect, failed: &FailedModule) {
    draw(frame, area, "Failure", &[("module", &failed.module), ("reason", &failed.reason.to_string())]);
}
