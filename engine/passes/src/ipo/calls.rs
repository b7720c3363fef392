//! Who calls whom. While functions are taken bottom-up it is kept right, so that the inliner knows a function's last
//! caller, and a function that has lost all of them is neither optimized nor kept.

use irmill_ir::{ConstantWalk, GlobalId, Module};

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
}

/// By global. Globals that are added later have no node.
#[derive(Default)]
pub struct CallGraph(Vec<Node>);

impl CallGraph {
    pub fn new(module: &Module) -> Self {
        let (mut nodes, mut walk) = (vec![Node::default(); module.global_count()], ConstantWalk::new(module));
        let mut mentions = vec![0u32; nodes.len()];
        for &id in &module.order {
            nodes[id.index()].is_discardable = is_discardable(module.global(id).linkage);
            module.references(id).for_each(|value| walk.visit(module, value, |named| mentions[named.index()] += 1));
        }
        dead::named_by_metadata(module, &mut walk).into_iter().for_each(|named| mentions[named.index()] += 1);
        let mut graph = Self(nodes);
        module.definitions().for_each(|id| graph.enter_calls(module, id));
        graph.0.iter_mut().zip(mentions).for_each(|(node, mentions)| node.escapes = mentions > node.calls);
        graph
    }

    fn enter_calls(&mut self, module: &Module, id: GlobalId) {
        let calls = module.frozen_insts(id).filter(|(head, _)| head.op.is_call());
        let callees = calls.filter_map(|(head, operands)| module.call(head, operands).function);
        let callees: Vec<GlobalId> = callees.filter(|&callee| module.has_body(callee)).collect();
        callees.iter().for_each(|callee| self.0[callee.index()].calls += 1);
        self.0[id.index()].callees = callees;
    }

    fn withdraw_calls(&mut self, id: GlobalId) {
        for callee in std::mem::take(&mut self.0[id.index()].callees) {
            self.0[callee.index()].calls -= 1;
        }
    }

    /// The defined functions, each after those that it calls unless they call it back. Those whose address is taken
    /// come early, since a call through a pointer may yet turn out to be theirs.
    pub fn bottom_up(&self, module: &Module) -> Vec<GlobalId> {
        let (mut order, mut seen, mut path) = (Vec::new(), vec![false; self.0.len()], Vec::new());
        let mut is_new = |id: &GlobalId| !std::mem::replace(&mut seen[id.index()], true);
        for root in module.definitions().filter(|id| self.0[id.index()].escapes).chain(module.definitions()) {
            path.extend(is_new(&root).then(|| (root, self.0[root.index()].callees.iter())));
            while let Some((id, callees)) = path.last_mut() {
                match callees.find(|callee| is_new(callee)) {
                    Some(&callee) => path.push((callee, self.0[callee.index()].callees.iter())),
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
        !self.0[id.index()].is_orphan
    }

    pub fn finish(&mut self, module: &Module, id: GlobalId) {
        self.enter_calls(module, id);
        self.0[id.index()].is_finished = true;
    }

    /// Removes the functions that inlining left without a caller.
    pub fn remove_orphans(self, module: &mut Module) {
        if self.0.iter().any(|node| node.is_orphan) {
            dead::remove_unneeded(module, |id| !self.0.get(id.index()).is_some_and(|node| node.is_orphan));
        }
    }
}
