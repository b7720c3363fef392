//! Who calls whom. While functions are taken bottom-up it is kept right, so that the inliner knows a function's last
//! caller, and a function that has lost all of them is neither optimized nor kept.

use std::rc::Rc;

use irmill_ir::{AttrKind, Bump, ConstantWalk, GlobalId, Linkage, Module};

use super::inline::Summary;
use super::{dead, is_discardable};

#[derive(Clone, Default)]
struct Node {
    /// Each direct call of a defined function, in the frozen body.
    callees: Vec<GlobalId>,
    /// How many entries of all `callees` name this.
    calls: u32,
    /// Whether anything names it other than to call it with its own type.
    escapes: bool,
    is_discardable: bool,
    is_finished: bool,
    is_orphan: bool,
    /// A bit for each parameter that may be given poison.
    ignored_args: u64,
    summary: Option<Rc<Summary>>,
}

#[derive(Default)]
pub struct CallGraph {
    /// By global. Globals that are added later have no node.
    nodes: Vec<Node>,
    /// For the inliner's thawed callees.
    pub(super) arena: Bump,
}

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let (mut nodes, mut walk) = (vec![Node::default(); module.global_count()], ConstantWalk::new(module));
        let mut mentions = vec![0u32; nodes.len()];
        for &id in &module.order {
            nodes[id.index()].is_discardable = is_discardable(module.global(id).linkage);
            module.references(id).for_each(|value| walk.visit(module, value, |named| mentions[named.index()] += 1));
        }
        dead::named_by_metadata(module, &mut walk).into_iter().for_each(|named| mentions[named.index()] += 1);
        let mut graph = Self { nodes, ..Self::default() };
        module.definitions().for_each(|id| graph.enter_calls(module, id));
        graph.nodes.iter_mut().zip(mentions).for_each(|(node, mentions)| node.escapes = mentions > node.calls);
        graph
    }

    fn enter_calls(&mut self, module: &Module, id: GlobalId) {
        let calls = module.frozen_insts(id).filter(|(head, _)| head.op.is_call());
        let callees = calls.filter_map(|(head, operands)| module.call(head, operands).function);
        let callees: Vec<GlobalId> = callees.filter(|&callee| module.has_body(callee)).collect();
        callees.iter().for_each(|callee| self.nodes[callee.index()].calls += 1);
        self.nodes[id.index()].callees = callees;
    }

    fn withdraw_calls(&mut self, id: GlobalId) {
        for callee in std::mem::take(&mut self.nodes[id.index()].callees) {
            self.nodes[callee.index()].calls -= 1;
        }
    }

    /// The defined functions, each after those that it calls unless they call it back. Those whose address is taken
    /// come early, since a call through a pointer may yet turn out to be theirs.
    pub fn bottom_up(&self, module: &Module) -> Vec<GlobalId> {
        let (mut order, mut seen, mut path) = (Vec::new(), vec![false; self.nodes.len()], Vec::new());
        let mut is_new = |id: &GlobalId| !std::mem::replace(&mut seen[id.index()], true);
        for root in module.definitions().filter(|id| self.nodes[id.index()].escapes).chain(module.definitions()) {
            path.extend(is_new(&root).then(|| (root, self.nodes[root.index()].callees.iter())));
            while let Some((id, callees)) = path.last_mut() {
                match callees.find(|callee| is_new(callee)) {
                    Some(&callee) => path.push((callee, self.nodes[callee.index()].callees.iter())),
                    None => {
                        order.push(*id);
                        path.pop();
                    }
                }
            }
        }
        order
    }

    /// Takes a function in hand, unless nothing needs it any more. Its calls are not counted until it is finished.
    pub fn begin(&mut self, id: GlobalId) -> bool {
        self.withdraw_calls(id);
        !self.nodes[id.index()].is_orphan
    }

    pub fn finish(&mut self, module: &Module, id: GlobalId) {
        self.enter_calls(module, id);
        let node = &mut self.nodes[id.index()];
        (node.is_finished, node.summary) = (true, None);
    }

    pub fn is_finished(&self, id: GlobalId) -> bool {
        self.nodes[id.index()].is_finished
    }

    /// How many direct calls of a defined function there are outside the function in hand.
    pub fn calls_of(&self, id: GlobalId) -> u32 {
        self.nodes[id.index()].calls
    }

    /// Whether every use of a defined function is a direct call in this module.
    pub fn is_private(&self, module: &Module, id: GlobalId) -> bool {
        module.global(id).linkage.is_local() && !self.nodes[id.index()].escapes
    }

    /// Whether a function is called, and its address is not taken.
    pub fn is_only_called(&self, id: GlobalId) -> bool {
        self.calls_of(id) > 0 && !self.nodes[id.index()].escapes
    }

    /// Whether the program ends up with this very definition. Another module's copy may be optimized differently, and
    /// do what this one no longer does.
    pub fn is_exact(&self, module: &Module, id: GlobalId) -> bool {
        let linkage = module.global(id).linkage;
        // A `nobuiltin` definition stands for a library function, which callers may take it for.
        !module.is_interposable(id)
            && !module.has_attr(id, AttrKind::NoBuiltin)
            && (linkage.is_local() || linkage == Linkage::External)
    }

    /// Notes that a function has lost its last call.
    pub fn abandon(&mut self, id: GlobalId) {
        let node = &mut self.nodes[id.index()];
        if node.is_discardable && !node.escapes {
            (node.is_orphan, node.summary) = (true, None);
            self.withdraw_calls(id);
        }
    }

    pub fn ignored_args(&self, id: GlobalId) -> Option<u64> {
        Some(self.nodes.get(id.index())?.ignored_args).filter(|&mask| mask != 0)
    }

    pub fn set_ignored_args(&mut self, id: GlobalId, mask: u64) {
        self.nodes[id.index()].ignored_args = mask;
    }

    pub(super) fn summary(&mut self, id: GlobalId, compute: impl FnOnce() -> Summary) -> Rc<Summary> {
        Rc::clone(self.nodes[id.index()].summary.get_or_insert_with(|| Rc::new(compute())))
    }

    /// Removes the functions that inlining left without a caller.
    pub fn remove_orphans(self, module: &mut Module) {
        if self.nodes.iter().any(|node| node.is_orphan) {
            dead::remove_unneeded(module, |id| !self.nodes.get(id.index()).is_some_and(|node| node.is_orphan));
        }
    }
}
