//! Which functions two configurations optimize differently, whether that is for the worse, and which pass did it.
//!
//! A comparison is a job like any other, whose [`JobSpec`] has a [`CompareSpec`]. A worker takes one module through
//! both sides in `Comparer::compare`, and the job's report gathers a [`Comparison`].

mod llvm_blame;
mod machine_code;
mod reproducer;
mod side;
mod turns;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use irmill_compare::{Blame, Compile, Differences, Edits, find_definition};
use irmill_ir::{Module, Workers};
use irmill_passes::{Optimizer, Stats};

pub use crate::report::comparison::{Comparison, Group, Totals, Verdict};
pub use crate::report::timing::{Speed, Timing};
pub use crate::spec::{CompareSpec, Focus, Limits, Sides, Tools};
pub use irmill_compare::{Change, FunctionChange};
pub use llvm_blame::is_opt;

use crate::inputs::partners::by_name;
use crate::inputs::pin;
use crate::report::comparison::{ModuleComparison, NEW_SIDE};
use crate::report::snapshot::JobStatus;
use crate::report::timing::ModuleTimes;
use crate::spec::Optimization;
use crate::{Failure, Input, JobSpec, Outside, WirePath, shown};
use side::{Optimized, add_effort};
use turns::{Plan, take_turns};

pub(crate) struct Comparer {
    spec: CompareSpec,
    subject: Subject,
    /// The comparison before any module is done.
    empty: Comparison,
}

enum Subject {
    Configurations(Box<Rivals>),
    /// The new modules, by the name of their base.
    Saved(BTreeMap<PathBuf, Input>),
}

struct Rivals {
    sides: [Optimization; 2],
    /// Empty unless both are pipelines.
    edits: Edits,
}

/// One module as both sides left it.
struct Outputs {
    modules: [Module; 2],
    blame: Option<Blame>,
    /// Of the new side.
    stats: Stats,
}

impl Comparer {
    pub(crate) fn new(job: &JobSpec, spec: &CompareSpec) -> Result<Self, Failure> {
        let mut empty = Comparison { limits: spec.limits, ..Comparison::default() };
        let subject = match &spec.sides {
            Sides::Configurations(specs) => {
                let sides = [specs[0].optimization()?, specs[1].optimization()?];
                let edits = match &sides {
                    [Optimization::Pipeline(base), Optimization::Pipeline(new)] => Edits::between(base, new),
                    _ => Edits::default(),
                };
                [empty.base, empty.new] = specs.each_ref().map(JobSpec::configuration);
                empty.origin = Some(Box::new(JobSpec {
                    folder: WirePath(std::path::absolute(Path::new(".").join(&job.folder.0)).unwrap_or_default()),
                    workers: None,
                    ..job.clone()
                }));
                empty.differences = edits.describe();
                empty.is_same_configuration = sides[0].text() == sides[1].text();
                Subject::Configurations(Box::new(Rivals { sides, edits }))
            }
            Sides::Saved(new) => {
                [empty.base, empty.new] = [JobStatus::of(job).inputs.join(" "), shown(&new.0)];
                Subject::Saved(pair_saved(job, new, &mut empty.only_in_new)?)
            }
        };
        Ok(Self { spec: spec.clone(), subject, empty })
    }

    pub(crate) fn empty(&self) -> Comparison {
        self.empty.clone()
    }

    /// Also gives the new side's output and statistics.
    pub(crate) fn compare(
        &self,
        input: &Input,
        module: Module,
        optimizer: &mut Optimizer,
        workers: &dyn Workers,
    ) -> Result<(ModuleComparison, Module, Stats), String> {
        let (mut result, focus) = (ModuleComparison::default(), self.spec.focus.as_ref());
        let is_saved = matches!(self.subject, Subject::Saved(_));
        let is_elsewhere = |focus: &Focus| {
            focus.module.as_ref().map_or_else(
                || !is_saved && find_definition(&module, &focus.function).is_none(),
                |name| *name != shown(&input.name),
            )
        };
        if focus.is_some_and(is_elsewhere) {
            return Ok((result, module, Stats::default()));
        }
        let wants_reproducer = focus.is_some_and(|focus| focus.reproducer);
        let original = (wants_reproducer || self.llvm_sides().is_some()).then(|| module.clone());
        let mut outputs = match &self.subject {
            Subject::Configurations(rivals) => {
                let plan = Plan::new(input, &module, self.spec.repeats);
                rivals.run(module, optimizer, workers, plan, &mut result)?
            }
            Subject::Saved(inputs) => {
                let partner = inputs.get(&input.name).ok_or_else(|| Failure::new("it has no module of this name"));
                let new = partner.and_then(Input::read).map_err(|failure| format!("{NEW_SIDE}: {failure}"))?;
                Outputs { modules: [module, new], blame: None, stats: Stats::default() }
            }
        };
        let only = focus.map(|focus| &*focus.function);
        let found = self.differences(&mut outputs, only)?;
        (result.totals.functions, result.totals.instructions) = (found.functions, found.instructions);
        result.functions = found.changes;
        if let (Some(original), Subject::Configurations(rivals)) = (original, &self.subject) {
            self.blame_llvm(&original, &mut result.functions);
            for change in result.functions.iter_mut().filter(|_| wants_reproducer) {
                change.reduced = self.reproduce(&original, change, rivals, optimizer).map(Box::new);
                change.reproducer = change.reduced.as_mut().and_then(|reduced| reduced.reproducer.take());
            }
        }
        let Outputs { modules: [_, new], stats, .. } = outputs;
        Ok((result, new, stats))
    }

    fn differences(&self, outputs: &mut Outputs, only: Option<&str>) -> Result<Differences, String> {
        let compile =
            self.spec.machine_code.as_ref().map(|tools| move |module: &Module, ids: &[_]| tools.compile(module, ids));
        let compile = compile.as_ref().map(|compile| compile as Compile);
        irmill_compare::compare(&mut outputs.modules, outputs.blame.as_ref(), only, self.spec.diffs, compile)
    }

    /// If both are LLVM's `opt`.
    fn llvm_sides(&self) -> Option<[&Outside; 2]> {
        let Subject::Configurations(rivals) = &self.subject else { return None };
        let [Optimization::Outside(base), Optimization::Outside(new)] = &rivals.sides else { return None };
        Some([base, new]).filter(|sides| sides.iter().all(|side| is_opt(side)))
    }

    fn blame_llvm(&self, input: &Module, changes: &mut [FunctionChange]) {
        self.llvm_sides()
            .into_iter()
            .for_each(|sides| llvm_blame::assign(sides, input, changes, self.spec.limits.tolerance));
    }
}

impl Rivals {
    /// Fills in what compiling took.
    fn run(
        &self,
        module: Module,
        optimizer: &mut Optimizer,
        workers: &dyn Workers,
        plan: Plan,
        result: &mut ModuleComparison,
    ) -> Result<Outputs, String> {
        let (mut kept, mut times) = ([None, None], ModuleTimes::default());
        for sides in plan.order().chunks(2) {
            let run = |side: usize, optimizer: &mut Optimizer| {
                let checkpoints = if kept[side].is_none() { self.edits.checkpoints(side) } else { &[] };
                let outcome = self.sides[side].run_traced(module.clone(), optimizer, checkpoints);
                outcome.map_err(|cause| format!("{}: {cause}", ["the base side", NEW_SIDE][side]))
            };
            let mut outcomes = take_turns(sides, module.instruction_count(), optimizer, workers, run);
            // The new side is only at fault if the base gets through.
            outcomes.sort_by_key(|&(side, _)| side);
            for (side, outcome) in outcomes {
                let optimized: Optimized = outcome?;
                times.seconds[side].push(optimized.time.as_secs_f64());
                kept[side].get_or_insert(optimized);
            }
        }
        let input = self.edits.are_several().then_some(module);
        let [base, new] = kept.map(|side| side.expect("each side has a turn"));
        result.times = Some(times);
        add_effort(result, [&base, &new]);
        let mut blame = base.trace.zip(new.trace).map(|(base, new)| Blame::new(self.edits.clone(), [base, new]));
        if let Some((blame, input)) = blame.as_mut().zip(input) {
            blame.retry(input);
        }
        Ok(Outputs { modules: [base.module, new.module], blame, stats: new.stats })
    }
}

fn pair_saved(job: &JobSpec, new: &WirePath, unpaired: &mut Vec<String>) -> Result<BTreeMap<PathBuf, Input>, Failure> {
    let (folder, theirs) = (&job.folder.0, JobSpec { inputs: vec![new.clone()], ..job.clone() });
    let (bases, mut news) = (job.find_inputs(None)?.inputs, theirs.find_inputs(None)?.inputs);
    if folder.is_absolute() {
        pin(&mut news, folder)?;
    }
    let mut news = by_name(&bases, news, job.inputs.iter().chain([new]).all(|side| folder.join(&side.0).is_dir()));
    let paired: BTreeMap<_, _> = bases.iter().filter_map(|base| news.remove_entry(&base.name)).collect();
    unpaired.extend(news.keys().map(|name| shown(name)));
    if paired.is_empty() { Err(Failure::new("the two results have no module name in common")) } else { Ok(paired) }
}
