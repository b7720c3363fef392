//! The binary, run as a user runs it.

mod builds;
mod cluster;
mod commands;
mod compare;
mod daemon;
mod dashboard;
mod fixtures;
mod harness;
mod hit_rates;
#[expect(dead_code, reason = "the dashboard's guard of the terminal needs it")]
#[path = "../../src/interrupt.rs"]
mod interrupt;
mod manual;
mod opt_flags;
mod projects;
mod release;
mod sample;
mod series;
mod targets;
mod verdicts;
