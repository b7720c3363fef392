//! `irmill opt`: one module, with the flags of LLVM's `opt`.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use irmill_daemon::hits::ModuleRate;
use irmill_daemon::{Failure, Format, Place, load, spare_input};
use irmill_passes::{Optimizer, Pipeline, Stats};

use super::{Outcome, level_pipeline, write_output};
use crate::{remarks, terminal};

/// Optimize one module, with the flags of LLVM's opt (one dash or two)
#[derive(clap::Args)]
pub struct Args {
    /// Text or bitcode; `-` is standard input
    #[arg(default_value = "-", value_name = "FILE")]
    input: PathBuf,
    /// Where the result goes; `-` is standard output
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// Write text, not bitcode
    #[arg(short = 'S', overrides_with = "text")]
    text: bool,
    /// The passes to run, in LLVM's pipeline syntax
    #[arg(short, long, value_name = "PIPELINE", group = "pipeline")]
    passes: Option<String>,
    /// 0, 1, 2, 3, s or z; -O2 is -passes='default<O2>'
    #[arg(short = 'O', value_name = "LEVEL", group = "pipeline", value_parser = level_pipeline)]
    level: Option<String>,
    /// Write no module
    #[arg(long)]
    disable_output: bool,
    /// Write bitcode even to a terminal
    #[arg(short)]
    force: bool,
    /// Do not verify the result
    #[arg(long)]
    disable_verify: bool,
    /// Verify each function after every pass that changes it
    #[arg(long)]
    verify_each: bool,
    /// Print the passes' counters that are not zero
    #[arg(long)]
    stats: bool,
    /// Print the time that each pass took
    #[arg(long)]
    time_passes: bool,
    /// Write what became of each loop and seed, as LLVM's remark YAML
    #[arg(long, value_name = "FILE")]
    pass_remarks_output: Option<PathBuf>,
}

/// `opt` takes any flag with one dash or two. This gives one to the short flags, and two to the long ones.
pub fn settle_dashes(words: &mut [OsString]) {
    for word in words.iter_mut().take_while(|word| *word != "--") {
        if let [b'-', b'-', flag @ ..] | [b'-', flag @ ..] = word.as_bytes() {
            let is_short = matches!(flag, [] | [_] | [b'O', _] | [_, b'=', ..]);
            *word = OsString::from_vec([if is_short { "-" } else { "--" }.as_bytes(), flag].concat());
        }
    }
}

pub fn run(args: &Args) -> Outcome {
    let text = args.passes.as_deref().or(args.level.as_deref());
    let pipeline = text.map(Pipeline::parse).transpose().map_err(Failure::new)?.unwrap_or_default();
    let to_stdout = Place::of(&args.output) == Place::StandardOutput;
    if to_stdout && !(args.text || args.force || args.disable_output) && io::stdout().is_terminal() {
        return Err(Failure::new("bitcode is not written to a terminal: add -S for text, -o FILE, or -f to insist"));
    }

    args.pass_remarks_output.iter().try_for_each(|path| spare_input(path, &args.input))?;

    let (name, bytes) = read(&args.input);
    let mut module = load(name, &bytes.map_err(|error| Failure::at(name, error))?)?;
    let mut optimizer = Optimizer::default();
    optimizer.verify_each |= args.verify_each;
    optimizer.run(&pipeline, &mut module).map_err(|error| Failure::at(name, error))?;
    if !args.disable_verify && pipeline != Pipeline::default() {
        irmill_ir::verify(&module)
            .map_err(|error| Failure::at(name, format!("the passes left invalid IR: {error}")))?;
    }
    tell_stats(args, &optimizer.stats);

    if let Some(path) = &args.pass_remarks_output {
        write_output(path, remarks::yaml(&ModuleRate::of(&optimizer.stats, &module)).as_bytes())?;
    }
    if !args.disable_output {
        write_output(&args.output, &Format::text_if(args.text).encode(&module))?;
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

fn tell_stats(args: &Args, stats: &Stats) {
    let mut text = stats.printed.clone();
    for (pass, stats) in stats.passes().filter(|_| args.stats) {
        text.extend(stats.counters.iter().map(|(name, count)| format!("{count:>8} {} - {name}\n", pass.name)));
    }
    for (kind, rate) in [("loops", &stats.loops), ("seeds", &stats.seeds)].into_iter().filter(|_| args.stats) {
        let hits = [("vectorized".into(), rate.vectorized), ("avx2".into(), rate.avx2)].into_iter();
        let counts = hits.chain(rate.missed.iter().map(|(reason, &count)| (format!("missed: {reason}"), count)));
        text.extend(
            counts.filter(|&(_, count)| count > 0).map(|(name, count)| format!("{count:>8} {kind} - {name}\n")),
        );
    }
    for (pass, stats) in stats.passes().filter(|_| args.time_passes) {
        let milliseconds = stats.time.as_secs_f64() * 1e3;
        text += &format!("{milliseconds:>8.3} ms {} ({} runs, {} changed)\n", pass.name, stats.runs, stats.changes);
    }
    terminal::tell(&text);
}
