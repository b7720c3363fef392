//! A bench is a job whose recipe is a [`Contest`]: every configuration optimizes each module several times, in turns,
//! so that all meet the same machine.

use irmill_compare::{FunctionChange, compare, record_loops_of_output};
use irmill_ir::Module;
use irmill_passes::{Optimizer, Stats};

use crate::report::bench::{Bench, Contender, Entry};
use crate::report::hits::Hits;
use crate::report::snapshot::JobStatus;
use crate::spec::{BenchSpec, Optimization};
use crate::system::clock::thread_time;
use crate::{Failure, Format, JobSpec, load};

pub(crate) struct Contest {
    contenders: Vec<Optimization>,
    rounds: usize,
    pub(crate) empty: Bench,
}

impl Contest {
    pub(crate) fn new(job: &JobSpec, spec: &BenchSpec) -> Result<Self, Failure> {
        if spec.with.is_empty() {
            return Err(Failure::new("a bench needs a configuration"));
        }
        let contenders = spec.with.iter().map(JobSpec::optimization);
        let (status, configurations) =
            (JobStatus::of(job), spec.with.iter().map(|one| Contender::named(one.configuration())));
        let empty = Bench {
            configurations: configurations.collect(),
            inputs: status.inputs,
            date: status.submitted,
            ..Bench::default()
        };
        Ok(Self { contenders: contenders.collect::<Result<_, Failure>>()?, rounds: spec.rounds.get().into(), empty })
    }

    /// One entry for each configuration.
    pub(crate) fn run(&self, module: &Module, optimizer: &mut Optimizer) -> Result<Vec<Entry>, String> {
        let (bitcode, count) = (Format::Bitcode.encode(module), self.contenders.len());
        let (mut entries, mut first) = (Vec::from_iter((0..count).map(|_| Entry::default())), None::<Module>);
        // Each round starts with another, so that none always finds the caches cold.
        for index in (0..self.rounds).flat_map(|round| (0..count).map(move |turn| (round + turn) % count)) {
            let entry = &mut entries[index];
            let output = self.take_turn(index, (module, &bitcode), optimizer, entry);
            let output = output.map_err(|cause| format!("with {}: {cause}", self.empty.configurations[index].name))?;
            if entry.rounds.len() == 1 {
                first = Some(match first {
                    None => output,
                    Some(first) => {
                        let mut pair = [first, output];
                        let found = compare(&mut pair, None, None, false, None).unwrap_or_default();
                        entry.cost_sum = (found.changes.iter().map(FunctionChange::weight).sum(), found.functions);
                        let [first, _] = pair;
                        first
                    }
                });
            }
        }
        Ok(entries)
    }

    /// A pipeline reads, verifies and writes bitcode too, as an outside optimizer must.
    fn take_turn(
        &self,
        index: usize,
        (module, bitcode): (&Module, &[u8]),
        optimizer: &mut Optimizer,
        entry: &mut Entry,
    ) -> Result<Module, String> {
        let (start, contender) = (thread_time(), &self.contenders[index]);
        let (mut output, time, function_times) = match contender {
            Optimization::Outside(outside) => {
                outside.optimize(module).map(|(output, time)| (output, time, Vec::new()))?
            }
            Optimization::Pipeline(pipeline) => {
                let mut output = load("the module".as_ref(), bitcode).map_err(|failure| failure.to_string())?;
                let times = optimizer.run(pipeline, &mut output).map_err(|error| error.to_string())?;
                std::hint::black_box(Format::Bitcode.encode(&output));
                (output, thread_time().saturating_sub(start), times)
            }
        };
        let mut stats: Stats = std::mem::take(&mut optimizer.stats);
        if entry.rounds.is_empty() {
            if let Optimization::Outside(_) = contender {
                record_loops_of_output(&mut output, &mut stats);
            }
            entry.function_times = function_times.iter().map(|(_, time)| time.as_nanos() as u64).collect();
            (entry.instructions_out, entry.loops) = (output.instruction_count() as u64, Hits::of(&stats.loops).tally());
        }
        entry.rounds.push(time.as_secs_f64());
        Ok(output)
    }
}
