//! One function under the glass: [`inspect`] optimizes its module again, and watches what happens to it.

use std::time::{Duration, Instant};

use irmill_analysis::alias::{Alias, Location};
use irmill_analysis::loops::Loops;
use irmill_ir::{DomTree, Func, GlobalId, Inst, Intrinsic, MdId, Module, Opcode, printable};
use irmill_passes::{Candidate, Context, Observer, Optimizer, Pipeline};

use crate::find_definition;
use crate::measure::is_bulk;
use crate::source::{Source, located, source_of};

const MOST_OBSTACLES: usize = 8;
/// Of a loop's accesses, so many are tried against each other.
const MOST_ACCESSES: usize = 200;

#[derive(Debug, Default)]
pub struct Inspection {
    pub source: Option<Source>,
    /// What may keep the loop scalar.
    pub obstacles: Vec<Obstacle>,
    /// Longest first.
    pub passes: Vec<(&'static str, Duration)>,
    pub before: String,
    /// `None` if the function is gone, as when it was inlined everywhere.
    pub after: Option<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// With the callee's symbol, if it is known.
    Call(Option<String>, Option<Source>),
    /// A store, and another access that it may overlap. The latter is `load` or `store`.
    Overlap(Option<Source>, &'static str, Option<Source>),
    /// A volatile or atomic access.
    Ordered(Option<Source>),
}

struct Watcher {
    function: GlobalId,
    /// The line and column of a loop.
    place: Option<(u32, u32)>,
    names: Vec<&'static str>,
    began: Instant,
    found: Inspection,
}

/// `place` is the line and column of a candidate in the function; both are zero if it has none.
pub fn inspect(
    mut module: Module,
    pipeline: &Pipeline,
    function: &str,
    place: Option<(u32, u32)>,
) -> Result<Inspection, String> {
    let id = find_definition(&module, function).ok_or("the module no longer defines this function")?;
    let text = |module: &Module, id| String::from_utf8_lossy(&irmill_text::print_function(module, id)).into_owned();
    let subprogram = module.metadata.attached(module.global(id).attachments, irmill_ir::AttachmentKind::DBG);
    let source = subprogram.and_then(|node| source_of(&module, module.metadata.get(node), node));
    let found = Inspection { source, before: text(&module, id), ..Inspection::default() };
    let names = pipeline.passes().map(|pass| pass.name).collect();
    let (mut watcher, mut optimizer) =
        (Watcher { function: id, place, names, began: Instant::now(), found }, Optimizer::default());
    optimizer.verify_each = false;
    optimizer.run_observed(pipeline, &mut module, &mut watcher).map_err(|error| error.to_string())?;

    let mut found = watcher.found;
    let is_it =
        |one: &&Candidate| one.function == module.global(id).name && Some(place_of(&module, one.location)) == place;
    let candidate = optimizer.stats.loops.records.iter().chain(&optimizer.stats.seeds.records).find(is_it);
    found.source = candidate.and_then(|one| located(&module, one.location)).or(found.source);
    found.after = find_definition(&module, function).map(|id| text(&module, id));
    found.passes.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
    Ok(found)
}

fn place_of(module: &Module, location: MdId) -> (u32, u32) {
    let location = module.metadata.get(location);
    (location.field("line") as u32, location.field("column") as u32)
}

impl Observer for Watcher {
    fn reaches(&mut self, step: usize, func: &Func, _: &Context) {
        if func.id() != self.function {
            return;
        }
        if let Some(place) = self.place.filter(|_| self.names[step] == "loop-vectorize") {
            let loops = Loops::new(func, &DomTree::new(func));
            let is_there = |inst: Inst| place_of(func.module, Candidate::locate(func, [inst])) == place;
            let found = loops.inside_out().into_iter().find(|&id| loops.insts(func, id).any(is_there));
            self.found.obstacles = found.map(|id| obstacles(func, loops.insts(func, id).collect())).unwrap_or_default();
        }
        self.began = Instant::now();
    }

    fn ran_on_function(&mut self, step: usize, func: &mut Func, _: bool, _: &Context) {
        if func.id() == self.function {
            let (name, time) = (self.names[step], self.began.elapsed());
            match self.found.passes.iter_mut().find(|(other, _)| *other == name) {
                Some((_, sum)) => *sum += time,
                None => self.found.passes.push((name, time)),
            }
        }
    }
}

fn obstacles(func: &Func, insts: Vec<Inst>) -> Vec<Obstacle> {
    let source = |inst| located(func.module, Candidate::locate(func, [inst]));
    let (mut found, mut accesses, mut alias) = (Vec::new(), Vec::new(), Alias::new());
    for inst in insts {
        if func.op(inst).is_call() && (func.intrinsic(inst) == Intrinsic::None || is_bulk(func, inst)) {
            let callee =
                func.call(inst).function.map(|id| printable(func.module.strings.get(func.module.global(id).name)));
            found.push(Obstacle::Call(callee, source(inst)));
        } else if func.op(inst) == Opcode::Load && func.may_write(inst)
            || matches!(func.op(inst), Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Fence)
        {
            found.push(Obstacle::Ordered(source(inst)));
        } else if let Some(location) = Location::of(func, inst).filter(|_| accesses.len() < MOST_ACCESSES) {
            accesses.push((inst, location.in_any_iteration()));
        }
    }
    for &(store, written) in accesses.iter().filter(|(inst, _)| func.op(*inst) == Opcode::Store) {
        let rival = accesses.iter().find(|&&(other, location)| {
            other != store && location.pointer != written.pointer && alias.may_overlap(func, written, location)
        });
        if let Some(&(other, _)) = rival {
            let kind = if func.op(other) == Opcode::Store { "store" } else { "load" };
            found.push(Obstacle::Overlap(source(store), kind, source(other)));
        }
    }
    found.dedup();
    found.truncate(MOST_OBSTACLES);
    found
}
