//! `irmill top` on a real daemon.

use std::process::{Child, Stdio};

use serde_json::Value;

use crate::IRMILL;
use crate::tmux::{Tmux, eventually};

/// Killed when it is dropped.
struct Daemon(Child);

impl Daemon {
    fn start(tmux: &Tmux) -> Self {
        let daemon = Self(tmux.command(IRMILL).args(["daemon", "-j2"]).stderr(Stdio::null()).spawn().unwrap());
        let is_up = || tmux.command(IRMILL).arg("jobs").output().unwrap().status.success();
        eventually(|| is_up().then_some(()).ok_or("the daemon does not answer".into()));
        daemon
    }

    fn signal(&self, tmux: &Tmux, name: &str) {
        tmux.kill(name, &self.0.id().to_string());
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

#[test]
fn jobs_are_controlled_from_the_list() {
    let tmux = Tmux::new();
    let _daemon = Daemon::start(&tmux);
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
    let daemon = Daemon::start(&tmux);
    tmux.output(IRMILL, "submit in --paused", 0);
    tmux.start("./irmill top");
    tmux.sees(&["#1 paused"]);
    drop(daemon);
    tmux.sees(&["Daemon lost", "irmill daemon --detach", "#1 paused"]);
    let daemon = Daemon::start(&tmux);
    tmux.sees(&["Reconnected", "!Daemon lost"]);
    tmux.keys("r");
    tmux.sees(&["#1 done"]);

    daemon.signal(&tmux, "STOP");
    tmux.keys("?");
    tmux.sees(&["Keys", "Daemon lost, reconnecting: it does not answer"]);
    tmux.keys("q q");
    tmux.is_restored(0);
}
