//! `irmill merge`

use std::path::PathBuf;
use std::process::ExitCode;

use irmill_daemon::{Destination, Filter, Found, find, merge_archives, shown};

use super::Outcome;
use super::batch::{Selection, contents};
use crate::terminal;

/// Join archives into one, without decoding their modules
#[derive(clap::Args)]
pub struct Args {
    /// The archives to join; no two may hold a module of the same name
    #[arg(required = true, value_name = "X.irm")]
    archives: Vec<PathBuf>,
    /// The archive to write
    #[arg(short, long, value_name = "ALL.irm")]
    output: PathBuf,
    /// Store the modules in the order of one run over this input, which then gives the same bytes; may be repeated
    #[arg(long, value_name = "INPUT")]
    order_of: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(args: &Args) -> Outcome {
    crate::interrupt::clean_up_on_signal();
    let destination = Destination::archive(&args.output);
    let job = if args.order_of.is_empty() {
        Found::default()
    } else {
        find("".as_ref(), &args.order_of, destination.path(), &Filter::default())?
    };
    let counts = merge_archives(&args.archives, &args.output, &args.selection.filter()?, job)?;
    terminal::tell(&format!("Merged {} into {}\n", contents(counts), shown(&args.output)));
    Ok(ExitCode::SUCCESS)
}
