//! All that lies between the commands and the engine: [`find_inputs`], describe a [`Job`], start it on a [`Pool`],
//! and wait for its [`Report`].

mod config;
mod contain;
mod failure;
mod format;
mod inputs;
mod job;
mod metrics;
mod outputs;
mod pool;
pub mod report;
mod staged;

pub use config::read_config;
pub use contain::contain;
pub use failure::{Excerpt, Failure, shown};
pub use format::{Format, load};
pub use inputs::{Input, find_inputs};
pub use job::{Job, Running};
pub use outputs::Destination;
pub use pool::{Pool, Ticket};
pub use report::Report;
pub use staged::StagedFile;
