//! Each export is read back as the tools of its format would.

use std::fs;

use hdrhistogram::Histogram;
use hdrhistogram::serialization::Deserializer;
use hdrhistogram::serialization::interval_log::{IntervalLogIterator, LogEntry};
use serde_json::Value;

use super::with_report;
use crate::harness::IRMILL;

#[test]
fn the_keys_and_the_command_write_the_same() {
    let tmux = with_report();
    tmux.start("./irmill top report.json");
    tmux.sees(&["Worker time"]);
    for (key, format, name) in
        [("j", "json", "irmill.report.json"), ("h", "hdr", "irmill.hlog"), ("t", "trace", "irmill.trace.json")]
    {
        tmux.keys(&format!("e {key}"));
        tmux.sees(&[&format!("Wrote {name}")]);
        tmux.output(IRMILL, &format!("export {format} report.json -o by-command"), 0);
        assert_eq!(fs::read(tmux.path(name)).unwrap(), fs::read(tmux.path("by-command")).unwrap());
    }
    let read = |name| serde_json::from_slice::<Value>(&fs::read(tmux.path(name)).unwrap()).unwrap();
    for key in ["failed", "loops", "spans", "function_times"] {
        assert_eq!(read("irmill.report.json")[key], read("report.json")[key]);
    }
}

#[test]
fn the_log_has_a_histogram_of_functions_and_one_for_each_pass() {
    use base64::prelude::*;
    let log = with_report().output(IRMILL, "export hdr report.json", 0).stdout;
    let count = |entry| match entry {
        Ok(LogEntry::Interval(interval)) => {
            let encoded = BASE64_STANDARD.decode(interval.encoded_histogram()).unwrap();
            let histogram: Histogram<u64> = Deserializer::new().deserialize(&mut &*encoded).unwrap();
            Some((interval.tag().map(|tag| tag.to_string()), histogram.len()))
        }
        other => other.map(|_| None).unwrap(),
    };
    let counts: Vec<_> = IntervalLogIterator::new(&log).filter_map(count).collect();
    assert_eq!(counts[0], (None, 2));
    assert!(counts.contains(&(Some("loop-vectorize".into()), 2)), "{counts:?}");
}

#[test]
fn the_trace_nests_phases_in_modules() {
    let trace: Value =
        serde_json::from_slice(&with_report().output(IRMILL, "export trace report.json", 0).stdout).unwrap();
    let events = trace["traceEvents"].as_array().unwrap();
    let at = events.iter().position(|event| event["name"] == "loops").unwrap();
    let (module, phases) = (&events[at], events[at + 1..].iter().take_while(|event| event["cat"] == "phase"));
    let number = |event: &Value, key| event[key].as_u64().unwrap();
    let end = phases.fold(number(module, "ts"), |start, phase| {
        assert_eq!((number(phase, "ts"), &phase["tid"]), (start, &module["tid"]));
        start + number(phase, "dur")
    });
    assert_eq!(end, number(module, "ts") + number(module, "dur"));
    assert!(events.iter().any(|event| event["name"] == "thread_name" && event["tid"] == module["tid"]));
}
