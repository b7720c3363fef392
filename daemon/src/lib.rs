//! All that lies between the commands and the engine.
//!
//! In this process: [`find_inputs`], describe a [`Job`], start it on a [`Pool`], and wait for its [`Report`].
//! In the daemon: send a [`JobSpec`] through a [`Client`]. Both give a [`Snapshot`] of how it is going.

mod cache;
pub mod check;
mod client;
pub mod compare;
mod config;
mod contain;
mod failure;
mod format;
mod guilt;
pub mod hits;
mod home;
mod inputs;
mod job;
mod merge;
mod outcome;
mod outputs;
mod outside;
mod place;
mod pool;
pub mod protocol;
mod recipe;
pub mod report;
pub mod server;
mod shard;
mod size;
pub mod slurm;
pub mod snapshot;
mod spec;
mod staged;
mod system;
mod times;

pub use cache::Cache;
pub use client::{Client, ClientError};
pub use config::read_config;
pub use contain::contain;
pub use failure::{Excerpt, Failure, shown};
pub use format::{Format, load};
pub use home::{Home, create_private_folder};
pub use inputs::{Filter, Found, Input, Skipped, Skips, find, find_inputs};
pub use job::{Job, Running, Watcher};
pub use merge::merge_archives;
pub use outputs::Destination;
pub use outside::{Outside, end_outside_programs};
pub use place::{Place, spare_input};
pub use pool::Pool;
pub use recipe::Recipe;
pub use report::Report;
pub use shard::Shard;
pub use size::parse_size;
pub use snapshot::Snapshot;
pub use spec::{JobSpec, WirePath};
pub use staged::{StagedFile, discard_staged_files};
pub use system::{default_memory_budget, is_signal_ignored};
pub use times::Times;
