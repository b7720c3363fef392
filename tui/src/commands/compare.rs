//! `irmill compare`: which functions two configurations optimize differently, and which pass is to blame.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use irmill_daemon::compare::{CompareSpec, Comparison, Focus, FunctionChange, Limits, Sides, Tools, Verdict};
use irmill_daemon::report::snapshot::JobId;
use irmill_daemon::{Failure, Job, JobSpec, Place, WirePath, read_config, shown};

use super::batch::{Selection, Workers};
use super::{Outcome, level_pipeline, queue};
use crate::render::bug_report::{self, BugReport};
use crate::render::comparison;
use crate::render::text::{Demangler, head, safe};
use crate::{dashboard, terminal};

/// How many of the functions that a name could mean are listed.
const LISTED_MATCHES: usize = 8;

/// Find the functions that two configurations optimize differently, and the pass to blame
#[derive(clap::Args)]
#[command(override_usage = "irmill compare <INPUT>... --base <A> --new <B> [OPTIONS]\n       \
                            irmill compare <BASE> <NEW> [OPTIONS]\n       \
                            irmill compare <--job <ID>|--from <FILE>> [OPTIONS]")]
pub struct Args {
    /// Archives, module files or folders; without --base and --new, two saved results
    #[arg(value_name = "INPUT", required_unless_present = "earlier")]
    inputs: Vec<PathBuf>,
    /// A pipeline, a level such as -O2, or a configuration file
    #[arg(long, value_name = "A", requires = "new", allow_hyphen_values = true)]
    base: Option<PathBuf>,
    /// The same, for the side that is judged
    #[arg(long, value_name = "B", requires = "base", allow_hyphen_values = true)]
    new: Option<PathBuf>,
    /// Time each side this often on each module [default: once, and some modules again to sample the noise]
    #[arg(long, value_name = "N", requires = "base", value_parser = clap::value_parser!(u32).range(1..=1000))]
    repeats: Option<u32>,
    /// Compile the changed functions with llc, and judge by their bytes and by llvm-mca's cycles
    #[arg(long)]
    machine_code: bool,
    /// Queue it in the daemon, and print the job's id
    #[arg(long, conflicts_with_all = ["show", "csv", "markdown", "tui", "all", "memory_budget"])]
    submit: bool,
    /// Wait for a comparison in the daemon, and show that
    #[arg(long, value_name = "ID", group = "earlier", conflicts_with_all = FOR_A_NEW_ONE)]
    job: Option<JobId>,
    /// Show a comparison that was saved with --json
    #[arg(long, value_name = "FILE", group = "earlier", conflicts_with_all = FOR_A_NEW_ONE)]
    from: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    limits: LimitArgs,
}

const FOR_A_NEW_ONE: [&str; 5] = ["inputs", "base", "submit", "diffs", "machine_code"];

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
struct Output {
    /// Print the comparison as JSON
    #[arg(long, group = "format")]
    json: bool,
    /// Print the changed functions as CSV
    #[arg(long, group = "format")]
    csv: bool,
    /// Print a comment for a pull request
    #[arg(long, group = "format")]
    markdown: bool,
    /// Browse the changes and their diffs
    #[arg(long, group = "format")]
    tui: bool,
    /// Cut no table short
    #[arg(long, group = "format")]
    all: bool,
    /// Keep each function's diff in the JSON or the daemon's job
    #[arg(long)]
    diffs: bool,
    /// Print one function's diff: give its # in the ranking, its symbol, or a part of its name
    #[arg(long, value_name = "FUNCTION", conflicts_with_all = ["csv", "markdown", "tui", "all"])]
    show: Option<String>,
    /// Write the smallest input that shows that function's change, and a report to file as FILE.ll.md
    #[arg(long, value_name = "FILE.ll", requires = "show")]
    reproducer: Option<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Limits (past one, the verdict is `regressed` and the exit status 1)")]
struct LimitArgs {
    /// For the estimated cost, as a mean over all functions [default: 0]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    max_cost_increase: Option<f64>,
    /// For vectorized loops that are left scalar [default: 0]
    #[arg(long, value_name = "N")]
    max_lost_loops: Option<u64>,
    /// For the number of regressed functions
    #[arg(long, value_name = "N")]
    max_regressed: Option<u64>,
    /// For the number of instructions
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    max_size_increase: Option<f64>,
    /// For the instructions that passes visit [default: 25, if the output is no better]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    max_work_increase: Option<f64>,
    /// For the compile time, of which the whole interval must lie past it
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    max_time_increase: Option<f64>,
    /// How far a function's cost may move and still be neutral [default: 1]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    tolerance: Option<f64>,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let number = text.strip_suffix('%').unwrap_or(text).parse::<f64>().ok();
    number.filter(|number| number.is_finite() && *number >= 0.0).ok_or("it takes a percentage, such as 2.5")
}

impl LimitArgs {
    fn over(&self, limits: Limits) -> Limits {
        Limits {
            tolerance: self.tolerance.unwrap_or(limits.tolerance),
            cost: self.max_cost_increase.unwrap_or(limits.cost),
            lost_loops: self.max_lost_loops.unwrap_or(limits.lost_loops),
            regressed: self.max_regressed.or(limits.regressed),
            size: self.max_size_increase.or(limits.size),
            work: self.max_work_increase.or(limits.work),
            time: self.max_time_increase.or(limits.time),
        }
    }
}

pub fn run(args: &Args) -> Outcome {
    let output = &args.output;
    if output.tui {
        dashboard::require_terminal("leave out --tui")?;
    }
    if args.submit {
        let spec = JobSpec { workers: args.workers.jobs, ..args.spec(None)? };
        queue::submit(&mut queue::connect()?, spec)?;
        return Ok(ExitCode::SUCCESS);
    }
    if let Some(wanted) = &output.show {
        return show_function(args, wanted);
    }
    let comparison = args.earlier()?.map_or_else(|| args.compare(None), Ok)?;
    let status = status(&comparison)?;
    if output.tui {
        dashboard::browse(&comparison)?;
    }
    terminal::show(&match output {
        Output { json: true, .. } => terminal::json(&comparison),
        Output { csv: true, .. } => comparison::csv(&comparison),
        Output { markdown: true, .. } => comparison::markdown(&comparison),
        Output { all, .. } => comparison::plain(&comparison, *all),
    })?;
    Ok(status)
}

pub fn status(comparison: &Comparison) -> Outcome {
    if comparison.totals.modules == 0 && comparison.verdict != Verdict::Regressed {
        return Err(Failure::new("no module could be compared"));
    }
    Ok(ExitCode::from(u8::from(comparison.verdict == Verdict::Regressed || !comparison.failed.is_empty())))
}

/// A file if it looks like one or is one, and else a pipeline.
pub fn configuration(given: &Path) -> Result<JobSpec, Failure> {
    let text = given.to_string_lossy();
    let level = text.trim_start_matches('-').strip_prefix('O').and_then(|level| level_pipeline(level).ok());
    let spec =
        JobSpec { passes: level.or(Some(text.to_string())), label: Some(text.to_string()), ..JobSpec::default() };
    match spec.pipeline() {
        Ok(pipeline) => {
            super::tell_left_out(&pipeline);
            Ok(spec)
        }
        Err(_) if given.exists() || text.contains('/') || text.ends_with(".toml") => read_config(given),
        Err(failure) => Err(failure),
    }
}

impl Args {
    fn spec(&self, focus: Option<Focus>) -> Result<JobSpec, Failure> {
        let (inputs, sides, label) = match (self.base.as_ref().zip(self.new.as_ref()), &self.inputs[..]) {
            (Some((base, new)), inputs) => {
                (inputs, Sides::Configurations(Box::new([configuration(base)?, configuration(new)?])), [base, new])
            }
            (None, [base, new]) => (&self.inputs[..1], Sides::Saved(WirePath(new.clone())), [base, new]),
            (None, _) => return Err(Failure::new("give --base and --new, or else two saved results to compare")),
        };
        let (limits, repeats) = (self.limits.over(Limits::default()), self.repeats.and_then(NonZero::new));
        let named = if let Sides::Configurations(specs) = &sides { &specs[..] } else { &[] };
        let machine_code = self.machine_code.then(|| Tools::find(named)).transpose()?;
        let diffs = self.output.diffs || self.output.tui || self.output.markdown;
        Ok(JobSpec {
            inputs: inputs.iter().cloned().map(WirePath).collect(),
            include: self.selection.include.clone(),
            exclude: self.selection.exclude.clone(),
            label: Some(label.map(|side| shown(side)).join(" → ")),
            compare: Some(CompareSpec { sides, limits, repeats, diffs, focus, machine_code }),
            ..JobSpec::default()
        })
    }

    fn compare(&self, focus: Option<Focus>) -> Result<Comparison, Failure> {
        self.carry_out(self.spec(focus)?)
    }

    fn carry_out(&self, spec: JobSpec) -> Result<Comparison, Failure> {
        if self.output.reproducer.is_some()
            && spec.compare.as_ref().is_some_and(|spec| matches!(spec.sides, Sides::Saved(_)))
        {
            return Err(Failure::new(
                "--reproducer needs --base and --new, since it optimizes each smaller input again",
            ));
        }
        let mut job = Job::new(spec)?;
        job.files.prints()?;
        self.from.iter().for_each(|path| job.files.reads(path));
        let written = self.output.reproducer.iter().flat_map(|path| [Some(path.clone()), report_path(path)]);
        written.flatten().try_for_each(|path| job.files.writes(&path))?;
        let mut report = self.workers.run("Comparing", job)?;
        Ok(report.take_comparison().expect("the job is a comparison"))
    }

    /// The one that `--job` or `--from` names, judged by the limits that are given now.
    fn earlier(&self) -> Result<Option<Comparison>, Failure> {
        let mut comparison = match (self.job, &self.from) {
            (Some(id), _) => (queue::finished_report(&mut queue::connect()?, id)?.1.take_comparison())
                .ok_or_else(|| Failure::new(format!("job {id} is no comparison; `irmill report {id}` shows it")))?,
            (_, Some(path)) => Comparison::read(path)?,
            (None, None) => return Ok(None),
        };
        comparison.limits = self.limits.over(comparison.limits);
        comparison.summarize();
        Ok(Some(comparison))
    }
}

fn show_function(args: &Args, wanted: &str) -> Outcome {
    let focus = |function: &str, module| Focus {
        function: function.into(),
        module,
        reproducer: args.output.reproducer.is_some(),
    };
    let wanted = wanted.strip_prefix(['@', '#']).unwrap_or(wanted);
    let mut comparison = if let Some(mut earlier) = args.earlier()? {
        earlier.functions = vec![resolve(&earlier, wanted)?.clone()];
        let FunctionChange { function, module, diff, .. } = &earlier.functions[0];
        match (&args.output.reproducer, &earlier.origin) {
            (None, _) if diff.is_none() => {
                return Err(Failure::new("this comparison has no diffs; make it again with --diffs"));
            }
            (None, _) => earlier,
            (Some(_), None) => {
                return Err(Failure::new(
                    "this comparison does not name two configurations; make it again with --base and --new",
                ));
            }
            (Some(_), Some(origin)) => {
                // Of a file's job, only what a comparison reads is taken over.
                let JobSpec { folder, inputs, include, exclude, compare, .. } = (**origin).clone();
                let focus = Some(focus(function, Some(module.clone())));
                let compare = compare.ok_or_else(|| Failure::new("this comparison's `origin` is no comparison"))?;
                let compare = Some(CompareSpec { focus, limits: earlier.limits, repeats: None, ..compare });
                args.carry_out(JobSpec { folder, inputs, include, exclude, compare, ..JobSpec::default() })?
            }
        }
    } else {
        // For a symbol, only the modules that define it need be optimized.
        let by_symbol =
            wanted.parse::<usize>().is_err().then(|| args.compare(Some(focus(wanted, None)))).transpose()?;
        match by_symbol
            .filter(|found| found.totals.functions > 0 || !found.failed.is_empty() && found.totals.modules == 0)
        {
            Some(found) => found,
            None => {
                let whole = args.compare(None)?;
                let function = resolve(&whole, wanted)?;
                args.compare(Some(focus(&function.function, Some(function.module.clone()))))?
            }
        }
    };
    status(&comparison)?;
    let mut show: fn(&str) -> Result<(), Failure> = terminal::show;
    if let Some(path) = &args.output.reproducer {
        write_reproducer(&mut comparison, path)?;
        if Place::of(path) == Place::StandardOutput {
            show = |text| {
                terminal::tell(text);
                Ok(())
            };
        }
    }
    show(&match &comparison.functions[..] {
        functions if args.output.json => terminal::json(&serde_json::json!({"functions": functions})),
        [] => format!("{} is the same on both sides\n", safe(wanted)),
        functions => functions.iter().map(comparison::function).collect::<Vec<_>>().join("\n"),
    })?;
    let has_regressed = |function: &FunctionChange| function.change == irmill_daemon::compare::Change::Regressed;
    Ok(ExitCode::from(u8::from(comparison.functions.iter().any(has_regressed))))
}

/// The changed function that a rank or a name means.
fn resolve<'c>(comparison: &'c Comparison, wanted: &str) -> Result<&'c FunctionChange, Failure> {
    let (functions, names) = (&comparison.functions, &mut Demangler::default());
    if let Ok(rank) = wanted.parse::<usize>() {
        let lack = || Failure::new(format!("there is no #{rank}: {} functions changed", functions.len()));
        return functions.get(rank.wrapping_sub(1)).ok_or_else(lack);
    }
    let named =
        functions.iter().enumerate().map(|(position, one)| (position, one, names.name(&one.function).to_owned()));
    let mut matches: Vec<_> = named.filter(|(_, one, name)| one.function == wanted || name.contains(wanted)).collect();
    let is_exact = |(_, one, name): &(usize, &FunctionChange, String)| {
        one.function == wanted || name.split('(').next() == Some(wanted)
    };
    if matches.iter().any(is_exact) {
        matches.retain(is_exact);
    }
    let line = |(position, one, name): &(usize, &FunctionChange, String)| {
        format!("\n  #{} {} in {}", position + 1, head(&safe(name), 80), safe(&one.module))
    };
    match &matches[..] {
        [] => Err(Failure::new(format!("no changed function has `{}` in its name", safe(wanted)))),
        [(_, first, _), others @ ..] if others.iter().all(|(_, one, _)| one.function == first.function) => Ok(first),
        _ => Err(Failure::new(format!(
            "`{}` could mean {} changed functions; give --show one's number:{}",
            safe(wanted),
            matches.len(),
            String::from_iter(matches.iter().take(LISTED_MATCHES).map(line))
        ))),
    }
}

/// Of the worst instance, if several modules define the function.
fn write_reproducer(comparison: &mut Comparison, path: &Path) -> Result<(), Failure> {
    let function =
        comparison.functions.first_mut().ok_or_else(|| Failure::new("the function is the same on both sides"))?;
    let module = function.reproducer.take().ok_or_else(|| Failure::new("the input does not define this function"))?;
    let [base, new, name] =
        [&comparison.base, &comparison.new, &function.function].map(|word| bug_report::shell_word(word));
    let FunctionChange { change, blame, edit, module: source, .. } = &*function;
    let header = format!(
        "; From {}; {}: {edit}; blame: {blame}\n; irmill compare THIS.ll --base {base} --new {new} --show {name}\n\n",
        safe(source),
        change.name()
    );
    super::write_output(path, (header + &module).as_bytes())?;
    let sides = comparison.origin.as_ref().and_then(|origin| origin.compare.as_ref()).map(|spec| &spec.sides);
    let (Some(text_path), Some(Sides::Configurations(specs)), Some(reduced)) =
        (report_path(path), sides, &function.reduced)
    else {
        terminal::tell(&format!("Wrote the reproducer to {}\n", shown(path)));
        return Ok(());
    };
    let (names, file) = (&mut Demangler::default(), bug_report::file_word(path));
    let mut facts = comparison::content::facts(
        &FunctionChange {
            lost_at: if function.loops_lost == 1 { function.lost_at.clone() } else { Vec::new() },
            ..(**reduced).clone()
        },
        names,
    );
    facts.retain(|&(label, _)| label != "module");
    let text = bug_report::render(&BugReport {
        title: format!(
            "{}: {} in {}",
            safe(blame),
            safe(&reduced.edit),
            comparison::content::name(names, &function.function)
        ),
        facts,
        module: &module,
        commands: specs
            .iter()
            .zip(["base.ll", "new.ll"])
            .map(|(spec, output)| bug_report::command(spec, &file, output))
            .collect(),
        diff: reduced.assembly_diff.as_deref().or(reduced.diff.as_deref()),
    });
    super::write_output(&text_path, text.as_bytes())?;
    terminal::tell(&format!("Wrote the reproducer to {}, and a report to {}\n", shown(path), shown(&text_path)));
    Ok(())
}

/// A stream has no report beside it.
fn report_path(reproducer: &Path) -> Option<PathBuf> {
    (!Place::of(reproducer).is_stream()).then(|| reproducer.with_added_extension("md"))
}
