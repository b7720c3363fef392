//! Who calls whom, and the order in which a stage takes the functions.

use std::cmp::Reverse;

use irmill_ir::{AttrKind, ConstantWalk, GlobalId, Linkage, Module};

use super::dead;

#[derive(Clone, Default)]
struct Node {
    /// Each direct call of a defined function.
    callees: Vec<GlobalId>,
    /// How many entries of all `callees` name this.
    calls: u32,
    /// Whether anything names it other than to call it with its own type.
    escapes: bool,
    /// Its place in the order, and the functions before that which its body names.
    position: u32,
    awaited: Vec<GlobalId>,
}

/// It describes the module as it was when the graph was made.
pub struct CallGraph {
    /// By global. Globals that are added later have no node.
    nodes: Vec<Node>,
    order: Vec<GlobalId>,
}

impl CallGraph {
    pub fn empty() -> &'static Self {
        static EMPTY: CallGraph = CallGraph { nodes: Vec::new(), order: Vec::new() };
        &EMPTY
    }

    /// The calls, with no order.
    pub fn new(module: &Module) -> Self {
        let (mut nodes, mut walk) = (vec![Node::default(); module.global_count()], ConstantWalk::new(module));
        let mut mentions = vec![0u32; nodes.len()];
        for &id in &module.order {
            module.references(id).for_each(|value| walk.visit(module, value, |named| mentions[named.index()] += 1));
        }
        dead::named_by_metadata(module, &mut walk).into_iter().for_each(|named| mentions[named.index()] += 1);
        for id in module.definitions() {
            let calls = module.frozen_insts(id).filter(|(head, _)| head.op.is_call());
            let callees = calls.filter_map(|(head, operands)| module.call(head, operands).function);
            let callees: Vec<GlobalId> = callees.filter(|&callee| module.has_body(callee)).collect();
            callees.iter().for_each(|callee| nodes[callee.index()].calls += 1);
            nodes[id.index()].callees = callees;
        }
        nodes.iter_mut().zip(mentions).for_each(|(node, mentions)| node.escapes = mentions > node.calls);
        Self { nodes, order: Vec::new() }
    }

    /// The functions in the module's order, with no calls.
    pub fn unordered(module: &Module) -> Self {
        Self { nodes: Vec::new(), order: module.definitions().collect() }
    }

    /// Puts each function after those that it calls, unless they call it back. Those whose address is taken come early,
    /// since a call through a pointer may yet turn out to be theirs.
    pub fn bottom_up(module: &Module) -> Self {
        let Self { mut nodes, mut order } = Self::new(module);
        let (mut seen, mut path) = (vec![false; nodes.len()], Vec::new());
        let mut is_new = |id: &GlobalId| !std::mem::replace(&mut seen[id.index()], true);
        for root in module.definitions().filter(|id| nodes[id.index()].escapes).chain(module.definitions()) {
            path.extend(is_new(&root).then(|| (root, nodes[root.index()].callees.iter())));
            while let Some((id, callees)) = path.last_mut() {
                match callees.find(|callee| is_new(callee)) {
                    Some(&callee) => path.push((callee, nodes[callee.index()].callees.iter())),
                    None => {
                        order.push(*id);
                        path.pop();
                    }
                }
            }
        }
        let mut has_place = vec![false; nodes.len()];
        for (position, &id) in (0..).zip(&order) {
            let named = module.frozen(id).operands().iter().filter_map(|operand| operand.as_global());
            let mut awaited: Vec<GlobalId> = named.filter(|named| has_place[named.index()]).collect();
            awaited.sort_unstable();
            awaited.dedup();
            (nodes[id.index()].position, nodes[id.index()].awaited, has_place[id.index()]) = (position, awaited, true);
        }
        Self { nodes, order }
    }

    pub fn order(&self) -> &[GlobalId] {
        &self.order
    }

    pub fn position(&self, id: GlobalId) -> usize {
        self.nodes[id.index()].position as usize
    }

    /// The functions that must be finished before this one is begun.
    pub fn awaited_by(&self, id: GlobalId) -> &[GlobalId] {
        self.nodes.get(id.index()).map_or(&[], |node| &node.awaited)
    }

    /// The positions that wait for none, most urgent first; and for each position those that wait for it, most urgent
    /// last. A function is as urgent as the longest chain of work that waits for it is long.
    pub fn schedule(&self, module: &Module) -> (Vec<u32>, Vec<Vec<u32>>) {
        let (mut dependents, mut chains) = (vec![Vec::new(); self.order.len()], vec![0; self.order.len()]);
        for (position, &id) in self.order.iter().enumerate().rev() {
            chains[position] += module.frozen(id).instruction_count();
            for awaited in self.awaited_by(id).iter().map(|&awaited| self.position(awaited)) {
                chains[awaited] = chains[awaited].max(chains[position]);
                dependents[awaited].push(position as u32);
            }
        }
        dependents.iter_mut().for_each(|list| list.sort_by_key(|&position| chains[position as usize]));
        let is_ready = |&position: &u32| self.awaited_by(self.order[position as usize]).is_empty();
        let mut ready: Vec<u32> = (0..self.order.len() as u32).filter(is_ready).collect();
        ready.sort_by_key(|&position| Reverse(chains[position as usize]));
        (ready, dependents)
    }

    /// Each direct call of a defined function in this one.
    pub fn callees(&self, id: GlobalId) -> &[GlobalId] {
        &self.nodes[id.index()].callees
    }

    /// How many direct calls of a defined function there are.
    pub fn calls_of(&self, id: GlobalId) -> u32 {
        self.nodes[id.index()].calls
    }

    pub fn escapes(&self, id: GlobalId) -> bool {
        self.nodes[id.index()].escapes
    }

    /// Whether every use of a defined function is a direct call in this module.
    pub fn is_private(&self, module: &Module, id: GlobalId) -> bool {
        module.global(id).linkage.is_local() && !self.escapes(id)
    }

    /// Whether a function is called, and its address is not taken.
    pub fn is_only_called(&self, id: GlobalId) -> bool {
        self.calls_of(id) > 0 && !self.escapes(id)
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
}
