//! `irmill opt`: one module, with the flags of LLVM's `opt`.

mod passes;
mod reports;
mod target;
mod watch;

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};
use std::num::NonZero;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use irmill_daemon::{Failure, Files, Format, Place, load_on, with_workers};
use irmill_passes::{Optimizer, Pipeline};

use super::{Outcome, write_output_with};
use crate::terminal;

/// Optimize one module, with the flags of LLVM's opt (one dash or two)
#[derive(clap::Parser)]
#[command(args_override_self = true, version = concat!(env!("CARGO_PKG_VERSION"), ", for the IR of LLVM version 22"))]
pub struct Args {
    /// Text or bitcode; `-` is standard input
    #[arg(default_value = "-", value_name = "FILE")]
    input: PathBuf,
    /// Where the result goes; `-` is standard output
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// Write text, not bitcode
    #[arg(short = 'S')]
    text: bool,
    /// Write no module
    #[arg(long)]
    disable_output: bool,
    /// Write bitcode even to a terminal
    #[arg(short)]
    force: bool,
    /// Do not verify the result
    #[arg(long)]
    disable_verify: bool,
    /// Verify after every pass that changes anything
    #[arg(long)]
    verify_each: bool,
    /// Share a large module's functions among this many threads; the result is the same
    #[arg(short, long, value_name = "N", default_value = "1")]
    jobs: NonZero<usize>,
    #[command(flatten, next_help_heading = "Passes")]
    passes: passes::Args,
    #[command(flatten, next_help_heading = "Target")]
    target: target::Args,
    #[command(flatten, next_help_heading = "Following the passes")]
    watch: watch::Args,
    #[command(flatten, next_help_heading = "Reports")]
    reports: reports::Args,
}

/// `opt` takes any flag with one dash or two. This gives one to the short flags, and two to the long ones.
pub fn normalize_dashes(words: &mut [OsString]) {
    for word in words.iter_mut().take_while(|word| *word != "--") {
        if let [b'-', b'-', flag @ ..] | [b'-', flag @ ..] = word.as_bytes()
            && !flag.first().is_some_and(u8::is_ascii_digit)
        {
            let is_short = matches!(flag, [] | [_] | [b'O', _] | [b'j', b'0'..=b'9', ..] | [_, b'=', ..]);
            *word = OsString::from_vec([if is_short { "-" } else { "--" }.as_bytes(), flag].concat());
        }
    }
}

pub fn run(args: &Args) -> Outcome {
    let pipeline = args.passes.pipeline().map_err(Failure::new)?;
    super::tell_left_out(&pipeline);
    if args.passes.print_passes {
        return terminal::write_out(passes::listing().as_bytes()).map(|()| ExitCode::SUCCESS);
    }
    if args.passes.print_pipeline_passes {
        terminal::write_out(format!("{pipeline}\n").as_bytes())?;
        return Ok(ExitCode::SUCCESS);
    }
    let to_stdout = Place::of(&args.output) == Place::StandardOutput;
    if to_stdout && !(args.text || args.force || args.disable_output) && io::stdout().is_terminal() {
        return Err(Failure::new("bitcode is not written to a terminal: add -S for text, -o FILE, or -f to insist"));
    }
    let mut watcher = args.watch.watcher(&pipeline, &args.output)?;
    let reports: Vec<_> = watcher.trace_file.as_deref().into_iter().chain(args.reports.file()).collect();
    if !reports.is_empty() {
        let mut files = Files::default();
        // As in `opt`, the module may replace its input. A report may not.
        if !args.disable_output {
            files.writes(&args.output)?;
        }
        files.reads(&args.input);
        reports.into_iter().try_for_each(|path| files.writes(path))?;
    }
    let (name, bytes) = read(&args.input);
    let mut optimizer = Optimizer::default();
    optimizer.verify_each |= args.verify_each;
    optimizer.stats.wants_all_remarks = args.reports.wants_remarks();
    let module = with_workers(args.jobs, |workers| {
        let mut module = load_on(name, &bytes.map_err(|error| Failure::at(name, error))?, workers)?;
        args.target.apply(&mut module).map_err(|error| Failure::at(name, error))?;
        let ran = if args.watch.is_wanted() {
            watcher.start(&module);
            optimizer.run_observed(&pipeline, &mut module, &mut watcher)
        } else {
            optimizer.run_on(&pipeline, &mut module, workers)
        };
        ran.map_err(|error| Failure::at(name, error))?;
        if !args.disable_verify && pipeline != Pipeline::default() {
            irmill_ir::verify_on(&module, workers)
                .map_err(|error| Failure::at(name, format!("the passes left invalid IR: {error}")))?;
        }
        Ok::<_, Failure>(module)
    })?;
    watcher.finish()?;
    args.reports.make(&optimizer.stats, &module)?;
    if !args.disable_output {
        write_output_with(&args.output, |out| Format::text_if(args.text).write(&module, out))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The name for messages, and the content.
fn read(path: &Path) -> (&Path, io::Result<Vec<u8>>) {
    if path != Path::new("-") {
        return (path, std::fs::read(path));
    }
    let mut bytes = Vec::new();
    ("<stdin>".as_ref(), io::stdin().read_to_end(&mut bytes).map(|_| bytes))
}
