//! Whether one corpus refines another: [`Check::new`] pairs their modules, and [`Check::run`] judges each pair.

pub(crate) mod guilt;

use std::cmp::Reverse;
use std::path::Path;
use std::sync::{Arc, Mutex};

pub use irmill_check::Options;
use irmill_check::{Counterexample, Finding, Verdict};
use serde::Serialize;

use crate::inputs::partners::by_name;
use crate::pool::{Terms, Work, Worker, lock};
use crate::report::FailedModule;
use crate::report::snapshot::JobId;
use crate::{Destination, Failure, Input, Pool, contain, find_inputs, shown};

pub struct Check {
    /// Before and after, largest first.
    pairs: Vec<[Input; 2]>,
    options: Options,
    report: CheckReport,
}

#[derive(Debug, Default, Serialize)]
pub struct CheckReport {
    /// The pairs that were read.
    pub modules: u64,
    pub agreed: u64,
    pub skipped: u64,
    pub refuted: Vec<Refutation>,
    pub skipped_functions: Vec<Skipped>,
    /// Modules that could not be read, or that AFTER lacks.
    pub failed: Vec<FailedModule>,
}

#[derive(Debug, Serialize)]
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

#[derive(Debug, Serialize)]
pub struct Skipped {
    pub module: String,
    pub function: String,
    pub reason: &'static str,
}

struct Shared {
    pairs: Vec<[Input; 2]>,
    options: Options,
    report: Mutex<CheckReport>,
    on_done: Box<dyn Fn(&Input) + Send + Sync>,
}

impl Check {
    /// With `only`, just the module of that name is checked.
    pub fn new([before, after]: [&Path; 2], only: Option<&str>, options: Options) -> Result<Self, Failure> {
        let find = |path: &Path| find_inputs(&[path.to_owned()], &Destination::Nowhere);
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
        Ok(Self { pairs, options, report })
    }

    /// The modules of BEFORE that will be checked.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &Input> {
        self.pairs.iter().map(|[source, _]| source)
    }

    /// A worker calls `on_done` when it is through with a module.
    pub fn run(self, pool: &Pool, on_done: impl Fn(&Input) + Send + Sync + 'static) -> CheckReport {
        let Self { pairs, options, report } = self;
        let shared = Arc::new(Shared { pairs, options, report: Mutex::new(report), on_done: Box::new(on_done) });
        pool.submit(0..shared.pairs.len(), Terms::default(), shared.clone()).wait();
        let mut report = std::mem::take(&mut *lock(&shared.report));
        report.refuted.sort_by(|first, second| first.module.cmp(&second.module));
        report.skipped_functions.sort_by(|first, second| first.module.cmp(&second.module));
        report.failed.sort_by(|first, second| first.module.cmp(&second.module));
        report
    }
}

impl Work for Shared {
    fn memory(&self, position: usize) -> u64 {
        self.pairs[position].iter().map(|input| input.memory() * MEMORY_FACTOR).sum()
    }

    fn describe(&self, position: usize) -> (JobId, String) {
        (1, shown(&self.pairs[position][0].name))
    }

    fn run(&self, position: usize, _: &mut Worker) -> u64 {
        let [source, target] = &self.pairs[position];
        match contain(|| Ok(irmill_check::check(&source.read()?, &target.read()?, &self.options))) {
            Ok(findings) => lock(&self.report).add(source, findings),
            Err(failure) => lock(&self.report).fail(source, failure),
        }
        (self.on_done)(source);
        0
    }
}

/// How many times the memory of a module its lowered code takes.
const MEMORY_FACTOR: u64 = 3;

impl CheckReport {
    fn fail(&mut self, input: &Input, reason: Failure) {
        self.failed.push(FailedModule { module: shown(&input.name), reason });
    }

    fn add(&mut self, input: &Input, findings: Vec<Finding>) {
        self.modules += 1;
        for Finding { function, verdict } in findings {
            let module = shown(&input.name);
            match verdict {
                Verdict::Agreed => self.agreed += 1,
                Verdict::Skipped(reason) => {
                    self.skipped += 1;
                    self.skipped_functions.push(Skipped { module, function, reason });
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
