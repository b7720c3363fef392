//! All that lies between the commands and the engine.
//!
//! In this process: make a [`Job`] of a [`JobSpec`], start it on a [`Pool`], and wait for its [`Report`].
//! In the daemon: send a [`JobSpec`] through a [`Client`]. Both give a [`Snapshot`] of how it is going.
//!
//! A module goes from `inputs` through a `job`, on a worker of the `pool`, to `outputs`, and leaves its figures in the
//! `report`. `check` and `compare` are other work on the same path. `server` and `cluster` run jobs elsewhere.
//! `builds` finds modules in a user's own build, and `series` keeps figures from run to run.

pub mod builds;
pub mod check;
mod cluster;
pub mod compare;
mod failure;
mod format;
mod inputs;
mod isolation;
mod job;
mod json;
mod outputs;
mod outside;
mod pool;
pub mod protocol;
pub mod report;
pub mod series;
pub mod server;
mod spec;
mod system;

pub use cluster::merge::merge_archives;
pub use cluster::shard::Shard;
pub use cluster::slurm;
pub use failure::{Excerpt, Failure, shown};
pub use format::Format;
pub use inputs::{Filter, Found, Input, Skipped, Skips, find, load, load_on};
pub use job::Job;
pub use job::cache::Cache;
pub use job::helper::serve_as_helper;
pub use job::inspect::{Inspection, Obstacle, Source, inspect};
pub use job::local::{Running, Watcher};
pub(crate) use job::recipe::Recipe;
pub use json::read_json;
pub use outputs::destination::Destination;
pub use outputs::files::Files;
pub use outputs::staged::{StagedFile, discard_staged_files};
pub use outside::{Outside, end_outside_programs};
pub use pool::Pool;
pub use pool::stealing::with_workers;
pub use protocol::client::{Client, ClientError};
pub use report::Report;
pub use report::snapshot::Snapshot;
pub use report::times::Times;
pub use spec::{BenchSpec, Conversion, JobSpec, read_config};
pub use system::allocator::Recycler;
pub(crate) use system::build::build_id;
pub use system::contain::contain;
pub use system::helpers::HELPER_COMMAND;
pub use system::home::{Home, create_private_folder};
pub use system::place::{Place, WirePath};
pub use system::size::parse_size;
pub use system::{default_memory_budget, is_signal_ignored};
