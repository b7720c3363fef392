//! `irmill top` on a real daemon.

use rustix::process::Signal;
use serde_json::Value;

use super::tmux::Tmux;
use crate::harness::{IRMILL, signal};

#[test]
fn jobs_are_controlled_from_the_list() {
    let tmux = Tmux::new();
    let _daemon = tmux.0.daemon("-j2");
    tmux.start("./irmill top");
    tmux.sees(&["No jobs", "0 of 2 busy"]);
    for _ in 0..3 {
        tmux.output(IRMILL, "submit in --passes five --paused", 0);
    }
    tmux.sees(&["3 paused"]);
    for (keys, text) in [
        ("2 +", "Job 3 has priority 1"),
        ("c y", "cancelled      1"),
        ("j x y", "paused"),
        ("r", "100.0%"),
        ("Enter", "#2 done"),
        ("5", "loops.cpp:7"),
        ("e t", "Wrote irmill-job2.trace.json"),
        ("2 g x y", "1/2"),
    ] {
        tmux.keys(keys);
        tmux.sees(&[text]);
    }
    let jobs: Vec<Value> = serde_json::from_slice(&tmux.output(IRMILL, "jobs --json", 0).stdout).unwrap();
    assert_eq!(jobs.iter().map(|job| job["state"].as_str().unwrap()).collect::<Vec<_>>(), ["paused", "done"]);
    let trace = tmux.output(IRMILL, "export trace --job 2", 0).stdout;
    assert_eq!(trace, std::fs::read(tmux.path("irmill-job2.trace.json")).unwrap());
    tmux.output(IRMILL, "export trace --job 3", 2);
}

#[test]
fn a_lost_daemon_is_shown_and_reconnected_to() {
    let tmux = Tmux::new();
    let daemon = tmux.0.daemon("-j2");
    tmux.output(IRMILL, "submit in --paused", 0);
    tmux.start("./irmill top");
    tmux.sees(&["#1 paused"]);
    drop(daemon);
    tmux.sees(&["Daemon lost", "irmill daemon --detach", "#1 paused"]);
    let mut daemon = tmux.0.daemon("-j2");
    tmux.sees(&["Reconnected", "!Daemon lost"]);
    tmux.keys("r");
    tmux.sees(&["#1 done"]);

    signal(daemon.snapshot().system.unwrap().pid, Signal::STOP);
    tmux.keys("?");
    tmux.sees(&["Keys", "Daemon lost, reconnecting: it does not answer"]);
    tmux.keys("q q");
    tmux.is_restored(0);
}
