//! The daemon's jobs as a table, for people.

use anstyle::Style;
use irmill_daemon::report::snapshot::{JobState, JobStatus};

use crate::render::table::Grid;
use crate::render::units::{counted, date, duration, grouped, rounded};
use crate::terminal::{ACCENT, BAD, FAINT, GOOD, HEADING};

const COLUMNS: [&str; 11] =
    [">id", "state", ">priority", ">modules", ">done", ">cached", ">failed", ">time", ">left", "date (UTC)", "job"];

pub fn render(jobs: &[JobStatus]) -> String {
    if jobs.is_empty() {
        return "No jobs; `irmill submit INPUT…` queues one\n".into();
    }
    let rows = Vec::from_iter(jobs.iter().map(cells));
    let grid = Grid::new(&COLUMNS, rows.iter().map(|cells| &cells[..]));
    let mut text = format!("{HEADING}{}{HEADING:#}\n", grid.header());
    for (job, row) in jobs.iter().zip(&rows) {
        text += &(grid.line(row, style_of(job)) + "\n");
        text.extend(job.error.iter().map(|error| format!("    {FAINT}{error}{FAINT:#}\n")));
    }
    text
}

fn cells(job: &JobStatus) -> [String; COLUMNS.len()] {
    let unless_zero = |count| if count == 0 { String::new() } else { grouped(count) };
    let inputs = match &job.inputs[..] {
        [first, rest @ ..] if rest.len() > 2 => format!("{first} and {} more", rest.len()),
        all => all.join(" "),
    };
    let output = job.output.as_ref().map_or(String::new(), |output| format!(" → {output}"));
    let label = job.label.as_ref().map_or(String::new(), |label| format!("{label}: "));
    let result = Some(result(job)).filter(|text| !text.is_empty()).map_or(String::new(), |text| format!(": {text}"));
    [
        job.id.to_string(),
        job.state.to_string(),
        job.priority.to_string(),
        format!("{}/{}", grouped(job.modules_done), grouped(job.modules)),
        format!("{:.0}%", (100.0 * job.progress()).floor()),
        unless_zero(job.modules_cached),
        unless_zero(job.modules_failed),
        if job.seconds > 0.0 { duration(job.seconds) } else { String::new() },
        job.seconds_left().map(duration).unwrap_or_default(),
        date(job.submitted),
        format!("{label}{inputs}{output} {FAINT}({}){FAINT:#}{result}", job.configuration),
    ]
}

/// What a job that is done has found. Empty if that is not known.
pub fn result(job: &JobStatus) -> String {
    match &job.verdict {
        Some(verdict) => verdict.clone(),
        None if job.state != JobState::Done || job.instructions_out == 0 => String::new(),
        None => format!("{} instructions, {}", rounded(job.instructions_out), counted(job.avx2_loops, "AVX2 loop")),
    }
}

fn style_of(job: &JobStatus) -> Style {
    match job.state {
        JobState::Running => ACCENT,
        JobState::Done if job.modules_failed == 0 => GOOD,
        JobState::Done | JobState::Failed => BAD,
        JobState::Queued | JobState::Paused | JobState::Cancelled => FAINT,
    }
}
