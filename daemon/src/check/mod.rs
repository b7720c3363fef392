//! Whether one corpus refines another: [`Check::new`] pairs their modules, and [`Check::run`] judges each pair.

pub(crate) mod bisection;
mod reduction;

use std::cmp::Reverse;
use std::path::Path;
use std::sync::{Arc, Mutex};

pub use irmill_check::Options;
use irmill_check::{Counterexample, Coverage, Finding, Verdict, check_on};
use irmill_compare::identical_functions;
use irmill_ir::Workers;
pub use reduction::{Reduced, reduce_fault};
use serde::{Deserialize, Serialize};

use crate::inputs::Content;
use crate::inputs::partners::by_name;
use crate::isolation::{self, Errand};
use crate::pool::{Terms, Work, Worker};
use crate::report::snapshot::JobId;
use crate::report::{FailedModule, Name};
use crate::system::halt::Halt;
use crate::system::helpers::Helpers;
use crate::system::lock;
use crate::{Failure, Filter, Input, Pool, contain, find, shown};

pub struct Check {
    /// Before and after, largest first.
    pairs: Vec<[Input; 2]>,
    options: Options,
    report: CheckReport,
    helpers: Option<Helpers>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CheckReport {
    /// The pairs that were read.
    pub modules: u64,
    pub agreed: u64,
    pub skipped: u64,
    /// Of those that agreed: they are the same on both sides, and were not run.
    pub identical: u64,
    /// Of the new side, in the functions that were run.
    pub blocks: u64,
    pub blocks_run: u64,
    pub coverage: Vec<FunctionCoverage>,
    pub refuted: Vec<Refutation>,
    pub skipped_functions: Vec<Skipped>,
    /// Modules that could not be read, or that AFTER lacks.
    pub failed: Vec<FailedModule>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Refutation {
    pub module: String,
    pub function: String,
    pub input: String,
    pub difference: String,
    pub place: Option<String>,
    pub trial: u64,
    pub inputs: Vec<String>,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct FunctionCoverage {
    pub module: String,
    pub function: String,
    pub blocks: u64,
    pub blocks_run: u64,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Skipped {
    pub module: String,
    pub function: String,
    pub reason: Name,
}

struct Shared {
    pairs: Vec<[Input; 2]>,
    options: Options,
    report: Mutex<CheckReport>,
    helpers: Option<Helpers>,
    halt: Halt,
    on_done: Box<dyn Fn(&Input) + Send + Sync>,
}

impl Check {
    /// With `only`, just the module of that name is checked.
    pub fn new([before, after]: [&Path; 2], only: Option<&str>, options: Options) -> Result<Self, Failure> {
        let find =
            |path: &Path| find("".as_ref(), &[path.to_owned()], None, &Filter::default()).map(|found| found.inputs);
        let sources = find(before)?;
        let mut targets = by_name(&sources, find(after)?, before.is_dir() && after.is_dir());
        let (mut pairs, mut report) = (Vec::new(), CheckReport::default());
        for source in sources.into_iter().filter(|source| only.is_none_or(|name| shown(&source.name) == name)) {
            match targets.remove(&source.name) {
                Some(target) => pairs.push([source, target]),
                None => report.fail(&source, Failure::at(after, "this has no module of that name")),
            }
        }
        match only {
            _ if !pairs.is_empty() => {}
            Some(name) => return Err(Failure::new(format!("`{}` is not a module of both sides", name.escape_debug()))),
            None => {
                return Err(Failure::new(format!(
                    "{} and {} have no module name in common",
                    shown(before),
                    shown(after)
                )));
            }
        }
        pairs.sort_by_key(|[source, _]| Reverse(source.size));
        Ok(Self { options: Options { modules: pairs.len(), ..options }, pairs, report, helpers: None })
    }

    /// The modules of BEFORE that will be checked.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &Input> {
        self.pairs.iter().map(|[source, _]| source)
    }

    /// As [`Job::survive_crashes`](crate::Job::survive_crashes).
    pub fn survive_crashes(&mut self) {
        let errand = Errand::Check {
            effort: self.options.effort,
            function: self.options.function.clone(),
            modules: self.pairs.len(),
        };
        self.helpers = isolation::is_needed(self.pairs.iter().flatten(), false, || {}).then(|| Helpers::new(&errand));
    }

    /// A worker calls `on_done` when it is through with a module.
    pub fn run(self, pool: &Pool, on_done: impl Fn(&Input) + Send + Sync + 'static) -> Result<CheckReport, Failure> {
        let (Self { pairs, options, report, helpers }, halt) = (self, Halt::default());
        let shared =
            Arc::new(Shared { pairs, options, report: Mutex::new(report), helpers, halt, on_done: Box::new(on_done) });
        pool.submit(0..shared.pairs.len(), Terms::default(), shared.clone()).wait();
        let mut report = std::mem::take(&mut *lock(&shared.report));
        report.refuted.sort_by(|first, second| first.module.cmp(&second.module));
        report.skipped_functions.sort_by(|first, second| first.module.cmp(&second.module));
        report.coverage.sort_by(|first, second| first.module.cmp(&second.module));
        report.failed.sort_by(|first, second| first.module.cmp(&second.module));
        shared.halt.check().map(|()| report)
    }
}

/// The report on one pair.
pub(crate) fn judge(
    [source, target]: [&Input; 2],
    [before, after]: [Content; 2],
    options: &Options,
    workers: &dyn Workers,
) -> CheckReport {
    let mut report = CheckReport::default();
    let check = || {
        let (before, after) = (source.decode(before, &irmill_ir::Serial)?, target.decode(after, &irmill_ir::Serial)?);
        Ok(check_on(
            &before,
            &after,
            &Options { identical: identical_functions([&before, &after]), ..options.clone() },
            workers,
        ))
    };
    match contain(check) {
        Ok(findings) => report.add(source, findings),
        Err(failure) => report.fail(source, failure),
    }
    report
}

impl Shared {
    /// The outer error is the whole check's.
    fn judge(
        &self,
        [source, target]: &[Input; 2],
        workers: &dyn Workers,
    ) -> Result<Result<CheckReport, Failure>, Failure> {
        self.halt.check()?;
        let contents = match [source.fetch(self.helpers.is_some())?, target.fetch(self.helpers.is_some())?] {
            [Ok(before), Ok(after)] => [before, after],
            [Err(failure), _] | [_, Err(failure)] => return Ok(Err(failure)),
        };
        let Some(helpers) = &self.helpers else {
            return Ok(Ok(judge([source, target], contents, &self.options, workers)));
        };
        Ok(helpers.ask(&([source, target], contents), &self.halt)?.map_err(|death| Failure::at(&source.path, death)))
    }
}

impl Work for Shared {
    fn memory(&self, position: usize) -> u64 {
        self.pairs[position].iter().map(memory).sum::<u64>() / 2
    }

    fn describe(&self, position: usize) -> (JobId, String) {
        (1, shown(&self.pairs[position][0].name))
    }

    fn run(self: Arc<Self>, position: usize, worker: &mut Worker) -> u64 {
        let pair @ [source, _] = &self.pairs[position];
        match self.judge(pair, worker.crew.workers()) {
            Ok(Ok(report)) => lock(&self.report).merge(report),
            Ok(Err(failure)) => lock(&self.report).fail(source, failure),
            Err(failure) => self.halt.set(failure),
        }
        (self.on_done)(source);
        0
    }
}

/// About the most bytes that it takes to check a module against one of its size: both, their lowered code, and the
/// state of the interpreter.
pub(crate) fn memory(input: &Input) -> u64 {
    (16 << 20) + 6 * input.memory()
}

impl CheckReport {
    fn merge(&mut self, other: Self) {
        let Self {
            modules,
            agreed,
            skipped,
            identical,
            blocks,
            blocks_run,
            coverage,
            refuted,
            skipped_functions,
            failed,
        } = other;
        self.identical += identical;
        self.blocks += blocks;
        self.blocks_run += blocks_run;
        self.coverage.extend(coverage);
        self.modules += modules;
        self.agreed += agreed;
        self.skipped += skipped;
        self.refuted.extend(refuted);
        self.skipped_functions.extend(skipped_functions);
        self.failed.extend(failed);
    }

    fn fail(&mut self, input: &Input, reason: Failure) {
        self.failed.push(FailedModule { module: shown(&input.name), reason });
    }

    fn add(&mut self, input: &Input, findings: Vec<Finding>) {
        self.modules += 1;
        for Finding { function, verdict, coverage: Coverage { blocks, blocks_run } } in findings {
            let module = shown(&input.name);
            self.identical += u64::from(blocks == 0 && verdict == Verdict::Agreed);
            self.blocks += blocks;
            self.blocks_run += blocks_run;
            self.coverage.extend((blocks > 0).then(|| FunctionCoverage {
                module: module.clone(),
                function: function.clone(),
                blocks,
                blocks_run,
            }));
            match verdict {
                Verdict::Agreed => self.agreed += 1,
                Verdict::Skipped(reason) => {
                    self.skipped += 1;
                    self.skipped_functions.push(Skipped { module, function, reason: reason.into() });
                }
                Verdict::Refuted(Counterexample { trial, input, difference, place, inputs, before, after }) => {
                    self.refuted.push(Refutation {
                        module,
                        function,
                        input,
                        difference,
                        place,
                        trial,
                        inputs,
                        before,
                        after,
                    });
                }
            }
        }
    }
}
