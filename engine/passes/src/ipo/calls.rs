//! Who calls whom, and the order in which a stage takes the functions.

use irmill_analysis::fold::function_at;
use irmill_ir::{AttrKind, ConstantWalk, GlobalId, Module, Value};

use super::dead;
use super::variables::variable_behind;

/// The most constants in a table whose functions are waited for.
const MAX_TABLE: usize = 64;

#[derive(Clone, Default)]
struct Node {
    /// Each direct call of a defined function.
    callees: Vec<GlobalId>,
    /// How many entries of all `callees` name this.
    calls: u32,
    /// The last function that calls it, if that call has no attribute or bundle that stands in the way of inlining.
    willing_caller: Option<GlobalId>,
    /// Whether anything names it other than to call it with its own type.
    escapes: bool,
    /// Its place in the order, and the functions before that which its body names.
    position: u32,
    awaited: Vec<GlobalId>,
    /// For a constant such as a table of virtual functions, the defined functions in it.
    listed: Vec<GlobalId>,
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
            let calls = module.frozen_transfers(id).filter(|(_, head, _)| head.op.is_call());
            let mut callees = Vec::new();
            for call in calls.map(|(_, head, operands)| module.call(head, operands)) {
                let Some(callee) = call.function.filter(|&callee| module.has_body(callee)) else { continue };
                let node = &mut nodes[callee.index()];
                node.willing_caller = Some(id).filter(|_| !call.has_bundles() && !call.has(AttrKind::NoInline));
                node.calls += 1;
                callees.push(callee);
            }
            nodes[id.index()].callees = callees;
        }
        nodes.iter_mut().zip(mentions).for_each(|(node, mentions)| node.escapes = mentions > node.calls);
        Self { nodes, order: Vec::new() }
    }

    /// The functions in the module's order, with no calls.
    pub fn unordered(module: &Module) -> Self {
        Self { nodes: Vec::new(), order: module.definitions().collect() }
    }

    /// Puts each function after those that it calls, unless they call it back. Where that leaves a choice, it also
    /// comes after those whose address it takes, since a call through a pointer may yet turn out to be theirs.
    pub fn bottom_up(module: &Module) -> Self {
        let mut nodes = Self::new(module).nodes;
        let mut tables = vec![None; nodes.len()];
        for id in module.definitions() {
            nodes[id.index()].awaited = named_functions(module, id, &mut tables);
        }
        let by_mention = postorder(&nodes, module.definitions(), |node| &node.awaited);
        let order = postorder(&nodes, by_mention.into_iter(), |node| &node.callees);
        let mut has_place = vec![false; nodes.len()];
        for (position, &id) in (0..).zip(&order) {
            nodes[id.index()].awaited.retain(|named| has_place[named.index()]);
            (nodes[id.index()].position, has_place[id.index()]) = (position, true);
        }
        for (node, table) in nodes.iter_mut().zip(tables) {
            node.listed = table.unwrap_or_default();
        }
        Self { nodes, order }
    }

    /// Leaves in the order only the functions with an [only caller](Self::only_caller), and those callers.
    pub fn narrow_to_last_calls(&mut self, module: &Module) {
        let mut is_kept = vec![false; self.nodes.len()];
        for &id in self.order.iter().filter(|&&id| !module.has_attr(id, AttrKind::NoInline)) {
            if let Some(caller) = self.only_caller(module, id) {
                (is_kept[id.index()], is_kept[caller.index()]) = (true, true);
            }
        }
        self.order.retain(|id| is_kept[id.index()]);
        self.nodes.iter_mut().for_each(|node| node.awaited.retain(|id| is_kept[id.index()]));
    }

    /// The functions that a body may come to call directly if it has this operand.
    pub fn functions_behind(&self, module: &Module, operand: Value) -> impl Iterator<Item = GlobalId> {
        let id = global_behind(module, operand);
        let listed = id.and_then(|id| self.nodes.get(id.index())).map_or(&[][..], |node| &node.listed);
        id.into_iter().chain(listed.iter().copied())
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

    /// Each direct call of a defined function in this one.
    pub fn callees(&self, id: GlobalId) -> &[GlobalId] {
        self.nodes.get(id.index()).map_or(&[], |node| &node.callees)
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

    /// The function that holds the only use of a local one, if that is a call that may be inlined and comes later.
    pub fn only_caller(&self, module: &Module, id: GlobalId) -> Option<GlobalId> {
        let caller = self.nodes[id.index()].willing_caller?;
        (self.calls_of(id) == 1 && self.is_private(module, id) && self.position(caller) > self.position(id))
            .then_some(caller)
    }

    /// Whether a function is called, and its address is not taken.
    pub fn is_only_called(&self, id: GlobalId) -> bool {
        self.calls_of(id) > 0 && !self.escapes(id)
    }
}

/// The global that an operand is, points into, or holds as a pointer to a member function.
#[inline]
fn global_behind(module: &Module, operand: Value) -> Option<GlobalId> {
    variable_behind(module, operand).or_else(|| {
        operand.as_pooled()?;
        function_at(module, if let &[first, _] = module.constant_parts(operand) { first } else { operand })
    })
}

/// The defined functions that a body names, itself or through a constant table. `tables` is by global.
fn named_functions(module: &Module, id: GlobalId, tables: &mut [Option<Vec<GlobalId>>]) -> Vec<GlobalId> {
    let mut named = Vec::new();
    for global in module.frozen(id).table_operands().iter().filter_map(|&operand| global_behind(module, operand)) {
        if module.has_body(global) {
            named.push(global);
        } else if module.global(global).is_constant {
            named.extend_from_slice(tables[global.index()].get_or_insert_with(|| listed_functions(module, global)));
        }
    }
    named.sort_unstable();
    named.dedup();
    named
}

/// Empty for a table so long that no one entry of it is likely to be singled out.
fn listed_functions(module: &Module, table: GlobalId) -> Vec<GlobalId> {
    let (mut parts, mut next) = (Vec::from_iter(module.definitive_init(table)), 0);
    while let Some(&part) = parts.get(next) {
        let inner = module.constant_parts(part);
        if parts.len() + inner.len() > MAX_TABLE {
            return Vec::new();
        }
        parts.extend_from_slice(inner);
        next += 1;
    }
    parts.into_iter().filter_map(Value::as_global).filter(|&id| module.has_body(id)).collect()
}

fn postorder(
    nodes: &[Node],
    roots: impl Iterator<Item = GlobalId>,
    edges: impl Fn(&Node) -> &[GlobalId],
) -> Vec<GlobalId> {
    let (mut seen, mut path, mut order) = (vec![false; nodes.len()], Vec::new(), Vec::new());
    let mut is_new = |id: &GlobalId| !std::mem::replace(&mut seen[id.index()], true);
    for root in roots {
        path.extend(is_new(&root).then(|| (root, edges(&nodes[root.index()]).iter())));
        while let Some((id, rest)) = path.last_mut() {
            match rest.find(|next| is_new(next)) {
                Some(&next) => path.push((next, edges(&nodes[next.index()]).iter())),
                None => {
                    order.push(*id);
                    path.pop();
                }
            }
        }
    }
    order
}
