//! The work on one module: [`Recipe::apply`] reads it, and optimizes and encodes it unless the cache has the result.

use std::cmp::Reverse;
use std::time::{Duration, UNIX_EPOCH};

use irmill_archive::Segment;
use irmill_compare::record_loops_of_output;
use irmill_ir::{Module, Serial, printable};
use irmill_passes::{Optimizer, Pipeline};
use xxhash_rust::xxh3::xxh3_64;

use super::bench::Contest;
use crate::check::bisection::check_result;
use crate::compare::Comparer;
use crate::inputs::Content;
use crate::pool::Worker;
use crate::report::measures::Measured;
use crate::report::outcome::{Effect, Effort, Outcome, timed};
use crate::report::{Counts, MOST_SLOW_FUNCTIONS, UNKNOWN_OF_OUTSIDE};
use crate::system::clock::{pace, thread_time};
use crate::system::halt::Halt;
use crate::system::helpers::Helpers;
use crate::system::resident_memory;
use crate::{Cache, Destination, Failure, Input, JobSpec, Outside, Report, contain};

/// What a program such as `opt` takes before it has read anything.
const OUTSIDE_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub(crate) struct Recipe {
    pub pipeline: Pipeline,
    /// Runs in place of the pipeline, which is then empty.
    pub outside: Option<Outside>,
    /// Takes the place of all else.
    pub comparer: Option<Comparer>,
    /// So does this.
    pub contest: Option<Contest>,
    /// Whether the job is to become a point of a series.
    pub is_measured: bool,
    pub destination: Destination,
    /// Whether each module is verified before it is written. Debug builds always do so.
    pub verify: bool,
    /// Whether each result is tested against its input. A refuted function fails its module.
    pub check: bool,
    pub cache: Option<Cache>,
    /// Whether the report lists every candidate for vectorization.
    pub all_candidates: bool,
    pub(crate) halt: Halt,
}

/// A module's outcome, and the bytes that stand for it in the destination.
pub(crate) type Product = (Outcome, Vec<u8>);

impl Recipe {
    pub fn new(job: &JobSpec) -> Result<Self, Failure> {
        let (mut spec, halt) = (job.clone(), Halt::default());
        spec.attach(&halt);
        let (pipeline, destination) = (job.pipeline()?, Destination::of(job)?);
        let is_contest = job.compare.is_some() || job.bench.is_some();
        if is_contest && (job.output.is_some() || job.series.is_some()) {
            return Err(Failure::new("a comparison or a bench has no output, and no series"));
        }
        job.series.iter().try_for_each(|name| crate::series::check_name(name))?;
        // What an outside program does depends on libraries, plugins and files that no key can cover.
        let is_cached = !job.no_cache && job.conversion.is_none() && job.outside.is_none() && !is_contest;
        // A point is to have the time of the whole corpus.
        let is_cached = is_cached && job.series.is_none();
        Ok(Self {
            comparer: spec.compare.as_ref().map(|compare| Comparer::new(&spec, compare)).transpose()?,
            contest: spec.bench.as_ref().map(|bench| Contest::new(&spec, bench)).transpose()?,
            is_measured: job.series.is_some(),
            outside: spec.outside,
            pipeline,
            destination,
            all_candidates: job.all_candidates,
            halt,
            verify: job.verify,
            check: job.check,
            cache: if is_cached { Cache::from_environment()? } else { None },
        })
    }

    /// The report before any module is done.
    pub(crate) fn empty_report(&self, workers: usize) -> Report {
        let mut report = Report::new(self.pipeline.to_string(), workers);
        report.hit_rates.lists_all = self.all_candidates;
        report.comparison = self.comparer.as_ref().map(|comparer| Box::new(comparer.empty()));
        report.bench = self.contest.as_ref().map(|contest| Box::new(contest.empty.clone()));
        if let Some(outside) = &self.outside {
            report.pipeline = outside.command_line();
            report.unknown = UNKNOWN_OF_OUTSIDE.map(String::from).into();
        }
        report
    }

    /// About the most bytes that the work on a module takes.
    pub(crate) fn memory(&self, input: &Input) -> u64 {
        match self {
            Self { check: true, .. } => crate::check::memory(input) + input.memory(),
            // The input, both outputs, and what is traced of each.
            Self { comparer: Some(_), .. } => 4 * input.memory(),
            Self { contest: Some(_), .. } => OUTSIDE_BYTES + 4 * input.memory(),
            // The module, the program's own copy of it, and its output.
            Self { outside: Some(_), .. } => OUTSIDE_BYTES + 3 * input.memory(),
            _ => input.memory(),
        }
    }

    /// Names the functions that take at least `slow_threshold` nanoseconds. With `helpers`, one of them does the work.
    /// An error is the whole job's.
    pub(crate) fn apply(
        &self,
        input: &Input,
        worker: &mut Worker,
        slow_threshold: u64,
        helpers: Option<&Helpers>,
    ) -> Result<Product, Failure> {
        let (start, mut fetching) = (UNIX_EPOCH.elapsed().unwrap_or_default(), Duration::ZERO);
        let failed = |failure| (Outcome { effect: Err(failure), effort: Effort::default() }, Vec::new());
        let (mut outcome, bytes) = match (timed(&mut fetching, || input.fetch(helpers.is_some()))?, helpers) {
            (Err(failure), _) => failed(failure),
            (Ok(content), None) => self.work(input, content, worker, slow_threshold)?,
            (Ok(content), Some(helpers)) => {
                let answer = helpers.ask(&(input, content, slow_threshold), &self.halt)?;
                answer.unwrap_or_else(|death| failed(Failure::at(&input.path, death)))
            }
        };
        let (reading, is_isolated) = (outcome.effort.reading + fetching, helpers.is_some());
        outcome.effort = Effort { worker: worker.number, start, reading, is_isolated, ..outcome.effort };
        Ok((outcome, bytes))
    }

    /// The part of `apply` that may crash.
    pub(super) fn work(
        &self,
        input: &Input,
        content: Content,
        worker: &mut Worker,
        slow_threshold: u64,
    ) -> Result<Product, Failure> {
        let mut effort = Effort::default();
        let made = contain(|| self.reuse_or_make(input, content, worker, &mut effort, slow_threshold));
        if made.is_err() {
            worker.optimizer = Optimizer::default();
        }
        self.halt.check()?;
        Ok(match made {
            Ok((effect, bytes)) => (Outcome { effect: Ok(effect), effort }, bytes),
            Err(failure) => (Outcome { effect: Err(failure), effort }, Vec::new()),
        })
    }

    fn reuse_or_make(
        &self,
        input: &Input,
        content: Content,
        worker: &mut Worker,
        effort: &mut Effort,
        slow_threshold: u64,
    ) -> Result<(Effect, Vec<u8>), Failure> {
        let slot =
            self.cache.as_ref().map(|cache| (cache, timed(&mut effort.reading, || self.key(cache, input, &content))));
        if let Some(found) = slot.and_then(|(cache, key)| timed(&mut effort.reading, || cache.get(key))) {
            effort.is_cached = true;
            return Ok(found);
        }
        effort.measured = self.is_measured.then(|| Measured { hash: xxh3_64(content.bytes()), ..Measured::default() });
        let mut module = worker.crew.timed(&mut effort.reading, || input.decode(content, worker.crew.workers()))?;
        if let Some(contest) = &self.contest {
            let entries = timed(&mut effort.optimizing, || contest.run(&module, &mut worker.optimizer));
            let (benched, (functions, instructions_in)) =
                (entries.map_err(|cause| Failure::at(&input.path, cause))?, size(&module));
            let counts =
                Counts { modules: 1, functions, instructions_in, instructions_out: benched[0].instructions_out };
            return Ok((Effect { counts, benched, ..Effect::default() }, Vec::new()));
        }
        if let Some(comparer) = &self.comparer {
            let effect = compare(comparer, input, module, worker, effort);
            return Ok((effect.map_err(|cause| Failure::at(&input.path, cause))?, Vec::new()));
        }
        let effect = self.optimize(&mut module, worker, effort, slow_threshold);
        let effect = effect.map_err(|cause| Failure::at(&input.path, cause))?;
        let bytes = timed(&mut effort.writing, || match self.destination {
            Destination::Nowhere => Ok(Vec::new()),
            Destination::Archive(ref path) => {
                // Passes leave much in the tables that is not in use, and their results are mostly kept, not read
                // again.
                let encode = if self.pipeline.passes().len() > 0 { Segment::encode_small } else { Segment::encode };
                encode(&module).map_err(|error| Failure::at(path, error))
            }
            Destination::Folder(_, format) => Ok(format.encode(&module)),
        })?;
        if let Some((cache, key)) = slot {
            timed(&mut effort.writing, || cache.put(key, &effect, &bytes));
        }
        Ok((effect, bytes))
    }

    /// Covers all that the effect and the bytes depend on.
    fn key(&self, cache: &Cache, input: &Input, content: &Content) -> blake3::Hash {
        let form = match self.destination {
            Destination::Nowhere => "",
            Destination::Archive(_) => "irm",
            Destination::Folder(_, format) => format.extension(),
        };
        let settings = format!("{form} {} {} {:?}", self.verify, self.check, self.pipeline);
        cache.key(&[settings.as_bytes(), &input.context(content), content.bytes()])
    }

    fn optimize(
        &self,
        module: &mut Module,
        Worker { optimizer, crew, .. }: &mut Worker,
        effort: &mut Effort,
        slow_threshold: u64,
    ) -> Result<Effect, String> {
        let (functions, instructions_in) = size(module);
        let original = self.check.then(|| module.clone());
        // This thread's clock is to see all of the work.
        let workers = if self.is_measured { &Serial } else { crew.workers() };
        let (start, mut usage) = (self.is_measured.then(thread_time), None);
        let times = crew.timed(&mut effort.optimizing, || match &self.outside {
            None => optimizer.run_on(&self.pipeline, module, workers).map_err(|error| error.to_string()),
            Some(outside) => outside.measure(module).map(|(output, time, memory)| {
                (*module, usage) = (output, Some((time, memory)));
                record_loops_of_output(module, &mut optimizer.stats);
                Vec::new()
            }),
        })?;
        if let Some((measured, start)) = effort.measured.as_mut().zip(start) {
            let (time, memory) = usage.unwrap_or_else(|| (thread_time().saturating_sub(start), resident_memory()));
            (measured.seconds, measured.memory, measured.pace) = (time.as_secs_f64(), memory, pace());
            measured.list_functions(module);
        }
        let mut slowest: Vec<_> = times.into_iter().map(|(id, time)| (time.as_nanos() as u64, id)).collect();
        effort.function_times.extend(slowest.iter().map(|&(time, _)| time));
        slowest.retain(|&(time, _)| time >= slow_threshold);
        if self.verify || self.check || cfg!(debug_assertions) {
            irmill_ir::verify_on(module, crew.workers())
                .map_err(|error| format!("the output would be invalid: {error}"))?;
        }

        let checked =
            original.map(|original| check_result(&self.pipeline, &original, module, crew.workers())).transpose()?;

        slowest.sort_unstable_by_key(|&(time, _)| Reverse(time));
        let named = |(time, id)| (time, printable(module.strings.get(module.global(id).name)));
        effort.slowest = slowest.into_iter().take(MOST_SLOW_FUNCTIONS).map(named).collect();
        let (functions_out, instructions_out) = size(module);
        let counts = Counts { modules: 1, functions, instructions_in, instructions_out };
        let mut effect = Effect { counts, functions_out, checked, ..Effect::default() };
        effect.take_stats(std::mem::take(&mut optimizer.stats), module, effort);
        Ok(effect)
    }
}

/// In functions and instructions.
fn size(module: &Module) -> (u64, u64) {
    (module.definitions().count() as u64, module.instruction_count() as u64)
}

/// Besides the comparison, the effect holds the figures of the new side.
fn compare(
    comparer: &Comparer,
    input: &Input,
    module: Module,
    Worker { optimizer, crew, .. }: &mut Worker,
    effort: &mut Effort,
) -> Result<Effect, String> {
    let (functions, instructions_in) = size(&module);
    let (compared, new, stats) =
        crew.timed(&mut effort.optimizing, || comparer.compare(input, module, optimizer, crew.workers()))?;
    let (functions_out, instructions_out) = size(&new);
    let counts = Counts { modules: 1, functions, instructions_in, instructions_out };
    let mut effect = Effect { counts, functions_out, compared: Some(compared), ..Effect::default() };
    effect.take_stats(stats, &new, effort);
    Ok(effect)
}
