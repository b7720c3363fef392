//! A job: read each input, optimize it and write it. One worker does all of one module, largest module first.

use std::cmp::Reverse;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use irmill_ir::{Module, printable};
use irmill_passes::{Optimizer, Pipeline};

use crate::metrics::Metrics;
use crate::outputs::Output;
use crate::pool::lock;
use crate::report::{FailedModule, SlowestFunction};
use crate::{Destination, Failure, Input, Pool, Report, Ticket, contain, shown};

pub struct Job {
    pub inputs: Vec<Input>,
    pub pipeline: Pipeline,
    pub destination: Destination,
    /// Whether each module is verified before it is written. Debug builds always do so.
    pub verify: bool,
}

pub struct Running {
    shared: Arc<Shared>,
    ticket: Ticket,
    started: Instant,
}

struct Shared {
    job: Job,
    output: Output,
    /// By worker, from its first module on. Only that worker takes the lock.
    workers: Vec<Mutex<Option<Worker>>>,
}

#[derive(Default)]
struct Worker {
    optimizer: Optimizer,
    metrics: Metrics,
    file_buffer: Vec<u8>,
}

impl Job {
    /// A worker calls `on_done` when it is through with a module, failed or not.
    pub fn start(mut self, pool: &Pool, on_done: impl Fn(&Input) + Send + Sync + 'static) -> Result<Running, Failure> {
        let started = Instant::now();
        // This is also the order of an archive's segments.
        self.inputs.sort_by_key(|input| Reverse(input.size));
        let output = Output::open(&self.destination, &self.inputs)?;
        let workers = (0..pool.workers()).map(|_| Mutex::default()).collect();
        let shared = Arc::new(Shared { job: self, output, workers });
        let theirs = Arc::clone(&shared);
        let ticket = pool.submit(shared.job.inputs.len(), move |position, worker| {
            lock(&theirs.workers[worker]).get_or_insert_default().take_on(&theirs, position);
            on_done(&theirs.job.inputs[position]);
        });
        Ok(Running { shared, ticket, started })
    }
}

impl Running {
    /// Fails only if the output as a whole could not be written.
    pub fn wait(self) -> Result<Report, Failure> {
        self.ticket.wait();
        let Shared { job, output, workers } = Arc::into_inner(self.shared).expect("the workers have let go");
        output.finish()?;
        let mut total = Metrics::default();
        for Worker { optimizer, metrics, .. } in workers.iter().filter_map(|worker| lock(worker).take()) {
            total.merge(Metrics { stats: optimizer.stats, ..metrics });
        }
        Ok(Report::new(&job.pipeline, workers.len(), self.started.elapsed(), total))
    }
}

/// Adds the time that `work` takes to `total`.
fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}

impl Worker {
    fn take_on(&mut self, shared: &Shared, position: usize) {
        if shared.output.is_broken() {
            return;
        }
        if let Err(reason) = contain(|| self.process(shared, position)) {
            shared.output.leave_out(position);
            self.metrics.failed.push(FailedModule { module: shown(&shared.job.inputs[position].name), reason });
        }
    }

    fn process(&mut self, Shared { job, output, .. }: &Shared, position: usize) -> Result<(), Failure> {
        let input = &job.inputs[position];
        let mut module = timed(&mut self.metrics.reading, || input.read(&mut self.file_buffer))?;
        let (functions, instructions) = (module.definitions().count(), module.instruction_count());
        self.optimize(job, input, &mut module).map_err(|cause| Failure::at(&input.path, cause))?;
        timed(&mut self.metrics.writing, || output.write(position, input, &module))?;
        self.metrics.modules += 1;
        self.metrics.functions += functions as u64;
        self.metrics.instructions_in += instructions as u64;
        self.metrics.instructions_out += module.instruction_count() as u64;
        Ok(())
    }

    fn optimize(&mut self, job: &Job, input: &Input, module: &mut Module) -> Result<(), String> {
        let Self { optimizer, metrics, .. } = self;
        let mut slowest = None;
        let on_function = |id, time: Duration| {
            metrics.function_times.saturating_record(time.as_nanos() as u64);
            slowest = slowest.max(Some((time, id)));
        };
        let outcome = timed(&mut metrics.optimizing, || optimizer.run(&job.pipeline, module, on_function));
        outcome.map_err(|error| error.to_string())?;
        if let Some((time, id)) = slowest {
            let function = printable(module.strings.get(module.global(id).name));
            metrics.offer_slowest(SlowestFunction { module: shown(&input.name), function, time });
        }
        if job.verify || cfg!(debug_assertions) {
            irmill_ir::verify(module).map_err(|error| format!("the output would be invalid: {error}"))?;
        }
        Ok(())
    }
}
