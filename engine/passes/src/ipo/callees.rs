//! What a function's task sees of the other functions of a bottom-up stage.
//!
//! The module holds every function as it was when the stage began. A task is shown the finished versions only of those
//! that it has waited for, so what it makes does not depend on which other tasks happen to be done.

use std::sync::{Arc, OnceLock, RwLock};

use irmill_ir::{Body, Bump, Frozen, Global, GlobalId, Inst, Link, Module};
use rustc_hash::FxHashMap;

use super::CallGraph;
use super::inline::{Pairings, Summary};

/// A function as its task left it, in the ids of the stage's module.
pub struct Finished {
    pub header: Global,
    pub body: Frozen,
    pub exports: Exports,
}

/// What a task tells those of its callers.
#[derive(Default)]
pub struct Exports {
    /// `None` if the function is unlikely to be inlined.
    pub summary: Option<Arc<Summary>>,
    /// A bit for each parameter that may be given poison.
    pub ignored_args: u64,
    /// The finished functions that the body still names. It may rely on their new attributes.
    pub relies_on: Vec<GlobalId>,
    /// The functions that were inlined, and so may have lost their last call.
    pub inlined: Vec<GlobalId>,
    /// The callees that were left for callers to inline, each with whether that call is its last.
    pub waiting: FxHashMap<GlobalId, bool>,
}

/// The stage's module, and the link to it, for a task that works on a fork.
pub type Remote<'a> = (&'a RwLock<Module>, &'a mut Link);

/// The part that belongs to one task.
#[derive(Default)]
pub struct View {
    /// The functions whose finished headers stand in the module, each with the header that it had.
    shown: FxHashMap<GlobalId, Global>,
    pub exports: Exports,
    /// Whether callers are going to weigh this function for inlining.
    pub is_weighed: bool,
    /// The calls through pointers that the inliner has last seen in this function.
    pub(super) indirect_calls: Vec<Inst>,
}

impl View {
    /// Takes the finished headers out of the module, or puts them back in.
    #[inline]
    pub fn swap_headers(&mut self, module: &mut Module) {
        self.shown.iter_mut().for_each(|(&id, header)| *header = module.swap_header(id, *header));
    }

    /// Ends the task of `id`, which has this new body.
    pub fn conclude(self, graph: &CallGraph, module: &Module, id: GlobalId, body: &Frozen) -> Exports {
        let mut exports = self.exports;
        if !self.shown.is_empty() && (graph.calls_of(id) > 0 || graph.escapes(id)) {
            let named = body.table_operands().iter().flat_map(|&operand| graph.functions_behind(module, operand));
            exports.relies_on = named.filter(|named| self.shown.contains_key(named)).collect();
            exports.relies_on.sort_unstable();
            exports.relies_on.dedup();
        }
        exports
    }
}

pub struct Callees<'a> {
    pub graph: &'a CallGraph,
    /// By global.
    finished: &'a [OnceLock<Box<Finished>>],
    remote: Option<Remote<'a>>,
    pub view: View,
    /// For the inliner's thawed callees.
    pub(super) arena: Bump,
    pub(super) pairings: Pairings,
}

impl Default for Callees<'_> {
    fn default() -> Self {
        Self::new(CallGraph::empty(), &[], None)
    }
}

impl<'a> Callees<'a> {
    pub fn new(graph: &'a CallGraph, finished: &'a [OnceLock<Box<Finished>>], remote: Option<Remote<'a>>) -> Self {
        Self { graph, finished, remote, view: View::default(), arena: Bump::new(), pairings: Pairings::default() }
    }

    /// Gives the module the new headers of functions that the task has waited for.
    pub fn show(&mut self, module: &mut Module, functions: &[GlobalId]) {
        let mut remote = self.remote.as_mut().map(|(source, link)| (source.read().expect("no panic"), link));
        for &id in functions {
            self.view.shown.entry(id).or_insert_with(|| {
                let header = self.finished[id.index()].get().expect("a finished function").header;
                let imported = remote.as_mut().map(|(source, link)| link.import(source, module).global(&header));
                module.swap_header(id, imported.unwrap_or(header))
            });
        }
    }

    /// `None` if the task sees the function as it was.
    pub fn finished(&self, id: GlobalId) -> Option<&'a Finished> {
        self.view.shown.contains_key(&id).then(|| self.finished[id.index()].get().map(Box::as_ref))?
    }

    pub fn instruction_count(&self, module: &Module, id: GlobalId) -> usize {
        self.finished(id).map_or(module.frozen(id), |finished| &finished.body).instruction_count()
    }

    /// The version of a body that the task sees, with all that it relies on.
    pub fn thaw<'b>(&mut self, module: &mut Module, id: GlobalId, arena: &'b Bump) -> Body<'b> {
        let Some(finished) = self.finished(id) else { return Body::thaw(module, id, arena) };
        self.show(module, &finished.exports.relies_on);
        let import = |(source, link): &mut Remote| {
            link.import(&source.read().expect("no panic"), module).body(id, &finished.body)
        };
        let imported = self.remote.as_mut().map(import);
        Body::thaw_version(module, id, imported.as_ref().unwrap_or(&finished.body), arena)
    }
}
