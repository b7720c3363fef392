//! A report in the formats that other tools read. See [`Format::render`].

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use hdrhistogram::serialization::V2DeflateSerializer;
use hdrhistogram::serialization::interval_log::{IntervalLogWriterBuilder, Tag};
use irmill_daemon::{Failure, Report, StagedFile};
use serde_json::json;

use crate::terminal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// The report, as `irmill run --json` prints it
    Json,
    /// An HdrHistogram log of the time per function, and per pass
    Hdr,
    /// A Chrome trace of each worker's modules, for Perfetto or chrome://tracing
    Trace,
    /// What became of each loop and seed, as LLVM's remark YAML
    Remarks,
}

impl Format {
    pub const ALL: [Self; 4] = [Self::Json, Self::Hdr, Self::Trace, Self::Remarks];

    pub fn title(self) -> &'static str {
        ["JSON report", "HdrHistogram log", "Chrome trace", "remarks"][self as usize]
    }

    /// In the dashboard's menu.
    pub fn key(self) -> char {
        ['j', 'h', 't', 'r'][self as usize]
    }

    fn ending(self) -> &'static str {
        ["report.json", "hlog", "trace.json", "opt.yaml"][self as usize]
    }

    pub fn render(self, report: &Report) -> Result<Vec<u8>, Failure> {
        match self {
            Self::Json => Ok(terminal::json(report).into_bytes()),
            Self::Hdr => histogram_log(report),
            Self::Trace => Ok(trace(report)),
            Self::Remarks if report.hit_rates.listed_until.is_some() => {
                Err(Failure::new("this report lists only some loops and seeds: run the job with --all-candidates"))
            }
            Self::Remarks => Ok(report
                .hit_rates
                .modules
                .values()
                .flat_map(|module| crate::render::remarks::yaml(module).into_bytes())
                .collect()),
        }
    }

    /// Writes a file whose name starts with `stem` and is not taken, and returns that name.
    pub fn save_beside_others(self, report: &Report, folder: &Path, stem: &str) -> Result<String, Failure> {
        let (content, ending) = (self.render(report)?, self.ending());
        let mut name = format!("{stem}.{ending}");
        for number in 2.. {
            if folder.join(&name).symlink_metadata().is_err() {
                break;
            }
            name = format!("{stem}-{number}.{ending}");
        }
        let path = folder.join(&name);
        StagedFile::write_whole(&path, &content).map_err(|error| Failure::at(&path, error))?;
        Ok(name)
    }
}

/// In microseconds since the Unix epoch.
fn start(report: &Report) -> u64 {
    report.spans.iter().map(|span| span.start).min().unwrap_or(0)
}

/// One interval, as long as the job. The histogram without a tag is that of whole functions.
fn histogram_log(report: &Report) -> Result<Vec<u8>, Failure> {
    let (mut log, mut serializer) = (Vec::new(), V2DeflateSerializer::new());
    let start = UNIX_EPOCH + Duration::from_micros(start(report));
    let length = Duration::try_from_secs_f64(report.seconds.wall).unwrap_or_default();
    let mut writer = IntervalLogWriterBuilder::new()
        .add_comment("[Histogram log format version 1.3]")
        .add_comment("Nanoseconds on one function: of the whole pipeline, and of each pass under its tag")
        .with_start_time(start)
        .with_base_time(start)
        .with_max_value_divisor(1e6)
        .begin_log_with(&mut log, &mut serializer)
        .map_err(Failure::new)?;
    writer.write_histogram(report.function_times.histogram(), Duration::ZERO, length, None).map_err(Failure::new)?;
    for pass in &report.passes {
        let tag = pass.name.replace(|letter: char| letter == ',' || !letter.is_ascii_graphic(), "_");
        writer.write_histogram(pass.times.histogram(), Duration::ZERO, length, Tag::new(&tag)).map_err(Failure::new)?;
    }
    Ok(log)
}

/// A thread for each worker, on it a slice for each module, and within that its three phases.
fn trace(report: &Report) -> Vec<u8> {
    let origin = start(report);
    let mut events = vec![json!({"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "irmill"}})];
    for worker in report.spans.iter().map(|span| span.worker).collect::<BTreeSet<_>>() {
        let args = json!({"name": format!("worker {worker}")});
        events.push(json!({"ph": "M", "name": "thread_name", "pid": 1, "tid": worker, "args": args}));
    }
    for span in &report.spans {
        let slice = |name: &str, category: &str, from: u64, length: u64| json!({"ph": "X", "name": name, "cat": category, "pid": 1, "tid": span.worker, "ts": from, "dur": length});
        let phases = [("reading", span.reading), ("optimizing", span.optimizing), ("writing", span.writing)];
        let mut at = span.start - origin;
        let mut whole =
            slice(&span.module, "module", at, phases.iter().map(|phase| phase.1).fold(0, u64::saturating_add));
        whole["args"] = json!({"instructions": span.instructions, "cached": span.cached});
        events.push(whole);
        for (name, length) in phases.into_iter().filter(|&(_, length)| length > 0) {
            events.push(slice(name, "phase", at, length));
            at = at.saturating_add(length);
        }
    }
    let about = json!({"pipeline": report.pipeline, "modules": report.modules, "modules_traced": report.spans.len()});
    (json!({"traceEvents": events, "displayTimeUnit": "ms", "otherData": about}).to_string() + "\n").into_bytes()
}
