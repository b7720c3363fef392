//! `irmill cache`

use std::process::ExitCode;

use indicatif::HumanBytes;
use irmill_daemon::{Cache, Home, shown};

use super::Outcome;
use crate::render::units::counted;
use crate::terminal;

/// Show how full the result cache is, or empty it
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Remove every cached result
    Clear,
}

pub fn run(args: &Args) -> Outcome {
    let cache = Cache::new(&Home::from_environment()?)?;
    if let Some(Action::Clear) = args.action {
        cache.clear()?;
    }
    let ((results, bytes), limit) = (cache.usage(), HumanBytes(cache.limit));
    let (results, bytes) = (counted(results, "result"), HumanBytes(bytes));
    terminal::show(&format!("{results}, {bytes} of at most {limit}, in {}\n", shown(&cache.folder)))?;
    Ok(ExitCode::SUCCESS)
}
