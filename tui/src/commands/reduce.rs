//! `irmill reduce`: shrinks a module on which an optimizer fails or makes wrong code.

use std::path::PathBuf;
use std::process::ExitCode;

use irmill_daemon::check::reduce_fault;
use irmill_daemon::{Failure, Files, find, shown};

use super::Outcome;
use super::job_args::Configuration;
use crate::render::bug_report::{self, BugReport};
use crate::render::text::safe;
use crate::terminal;

/// Shrink a module on which a pass fails, or whose optimized code `check` refutes
#[derive(clap::Args)]
pub struct Args {
    /// A module file, or an archive or folder together with --module
    input: PathBuf,
    /// The module with this name
    #[arg(long, value_name = "NAME")]
    module: Option<String>,
    /// Look only at this function [default: the first that goes wrong]
    #[arg(long, value_name = "SYMBOL")]
    function: Option<String>,
    #[command(flatten)]
    configuration: Configuration,
    /// Where the small module goes. A report in Markdown is printed
    #[arg(short, long, value_name = "FILE.ll")]
    output: PathBuf,
}

pub fn run(args: &Args) -> Outcome {
    let (spec, found) =
        (args.configuration.spec()?, find(".".as_ref(), std::slice::from_ref(&args.input), None, &Default::default())?);
    let mut files = Files::of_search(&found);
    spec.config.iter().for_each(|path| files.reads(&path.0));
    files.prints()?;
    files.writes(&args.output)?;
    let inputs: Vec<_> = found
        .inputs
        .iter()
        .filter(|input| args.module.as_ref().is_none_or(|name| shown(&input.name) == *name))
        .collect();
    let [input] = inputs[..] else {
        return Err(Failure::at(
            &args.input,
            format!("{} modules fit, and one is needed; name it with --module", inputs.len()),
        ));
    };
    let Some(reduced) = irmill_daemon::contain(|| {
        reduce_fault(&input.read()?, &spec, args.function.as_deref().map(|name| name.trim_start_matches('@')))
    })?
    else {
        terminal::tell("Nothing goes wrong with this module, so nothing was written\n");
        return Ok(ExitCode::SUCCESS);
    };
    super::write_output(&args.output, reduced.text.as_bytes())?;
    let file = bug_report::file_word(&args.output);
    let mut commands = vec![bug_report::command(&spec, &file, "after.ll")];
    commands.extend(reduced.is_wrong_code.then(|| format!("irmill check {file} after.ll")));
    let [from, to] = reduced.instructions;
    terminal::show(&bug_report::render(&BugReport {
        title: format!(
            "{} in {}",
            if reduced.is_wrong_code { "Wrong code" } else { "The optimizer fails" },
            safe(&reduced.function)
        ),
        facts: vec![("fault", safe(&reduced.fault)), ("reduced", format!("from {from} to {to} instructions"))],
        module: &reduced.text,
        commands,
        diff: None,
    }))?;
    Ok(ExitCode::FAILURE)
}
