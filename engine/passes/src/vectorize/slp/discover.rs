//! Grows a graph from a seed's lanes towards their operands. See [`Packs::discover`].

use irmill_analysis::alias::{Address, Alias};
use irmill_ir::{Block, Flags, Func, Inst, Opcode, TypeId, TypeKind, Value};
use smallvec::SmallVec;

use super::{CROWDED, Lanes, MAX_PHIS, order, schedule, windows};
use crate::vectorize::graph::{Graph, Inputs, Memory, Node, NodeId, Op, Place};
use crate::vectorize::target::{lane_bits, lane_bytes};
use crate::vectorize::{NO_GAIN, Reason, require};

/// How many levels of operands are packed below a seed or a phi.
const MAX_DEPTH: u32 = 16;
/// The most packs in one graph.
const MAX_PACKS: usize = 80;
/// The most edges into a packed phi.
pub const MAX_EDGES: usize = 8;

pub const UNLIKE: Reason = "the lanes are computed in different ways";
const SCATTERED: Reason = "the loads are not adjacent";

type Insts = SmallVec<[Inst; 8]>;

/// Instructions of one block, and the node that has their results in its lanes.
pub struct Pack {
    pub lanes: Insts,
    pub node: NodeId,
    /// The node stands just before this.
    pub anchor: Inst,
}

impl Pack {
    /// Whether the node, and a lane read from it, can be used before `at`, given that one of the lanes can.
    pub fn is_ready(&self, func: &Func, at: Inst) -> bool {
        func.op(self.lanes[0]) == Opcode::Phi
            || func.block_of(at) != func.block_of(self.anchor)
            || func.comes_before(self.anchor, at)
    }
}

#[derive(Default)]
pub struct Packs {
    pub graph: Graph,
    pub packs: Vec<Pack>,
    /// Why the first lanes that had to be gathered were no pack.
    pub obstacle: Option<Reason>,
    /// The width of the loads that strided lanes may be shuffled out of, or zero.
    pub window_bits: u32,
    /// Whether operations that have several users are left scalar.
    pub spares_shared: bool,
    /// Whether such operations were packed.
    pub has_shared: bool,
    /// Whether lanes were gathered that such loads might give.
    pub has_strided_loads: bool,
    gathers: Vec<(Lanes, NodeId)>,
}

impl Packs {
    /// Starts a new graph with a node that has these values before `at`. `seed` is what it will replace.
    ///
    /// A pack of phis is entered before its operands are looked at, so a cycle closes by finding it again.
    pub fn discover(&mut self, func: &Func, alias: &mut Alias, seed: &[Inst], lanes: &[Value], at: Inst) -> NodeId {
        self.graph.clear();
        self.packs.clear();
        self.gathers.clear();
        (self.obstacle, self.has_strided_loads, self.has_shared) = (None, false, false);
        let mut search = Search { func, alias, seed, found: self };
        let root = search.node(lanes, at, 0);
        let mut next = 0;
        while let Some(pack) = search.found.packs.get(next) {
            next += 1;
            if func.op(pack.lanes[0]) == Opcode::Phi {
                search.fill_phi(&pack.lanes.clone(), pack.node);
            }
        }
        root
    }

    /// Whether all that the vectors would do is to choose between gathered lanes by one condition, which is a branch
    /// with or without them.
    pub fn only_chooses(&self, func: &Func) -> bool {
        let is_one_choice = |pack: &Pack| {
            let condition = |lane: Inst| (func.op(lane) == Opcode::Select).then(|| func.operand(lane, 0));
            condition(pack.lanes[0]).is_some_and(|first| pack.lanes.iter().all(|&lane| condition(lane) == Some(first)))
        };
        let mut work = self.packs.iter().filter(|pack| func.op(pack.lanes[0]) != Opcode::Phi).peekable();
        let varying = self.gathers.iter().filter(|(lanes, _)| !lanes.iter().any(|lane| lane.is_const()));
        work.peek().is_some() && work.all(is_one_choice) && varying.count() >= 2
    }

    pub fn spans_blocks(&self, func: &Func) -> bool {
        let block = |id| if let Place::Before(inst) = self.graph[id].place { Some(func.block_of(inst)) } else { None };
        self.graph.ids().zip(self.graph.ids().skip(1)).any(|(first, second)| block(first) != block(second))
    }
}

struct Search<'s, 'a> {
    func: &'s Func<'a>,
    alias: &'s mut Alias,
    seed: &'s [Inst],
    found: &'s mut Packs,
}

impl Search<'_, '_> {
    /// A node with these values, which are all available before `at`.
    fn node(&mut self, lanes: &[Value], at: Inst, depth: u32) -> NodeId {
        if lanes.iter().all(|lane| lane.is_const()) || lanes.iter().all(|&lane| lane == lanes[0]) {
            return self.gather(lanes, at);
        }
        if let Some(node) = self.reuse_pack(lanes, at).or_else(|| self.reuse_vectors(lanes, at)) {
            return node;
        }
        self.pack(lanes, at, depth).unwrap_or_else(|reason| {
            self.found.obstacle.get_or_insert(reason);
            self.gather(lanes, at)
        })
    }

    /// The lanes of an earlier pack, in any order.
    fn reuse_pack(&mut self, lanes: &[Value], at: Inst) -> Option<NodeId> {
        let (node, mask) = self.found.packs.iter().find_map(|pack| {
            let position = |&lane: &Value| Some(pack.lanes.iter().position(|inst| inst.value() == lane)? as u32);
            let mask: SmallVec<[u32; 8]> = lanes.iter().map(position).collect::<Option<_>>()?;
            pack.is_ready(self.func, at).then_some((pack.node, mask))
        })?;
        Some(self.found.graph.shuffle(&[node], mask, Place::Before(at)))
    }

    /// Lanes that are read from one or two vectors of the function.
    fn reuse_vectors(&mut self, lanes: &[Value], at: Inst) -> Option<NodeId> {
        let func = self.func;
        let ty = func.ty(func.operand(func.def(lanes[0], Opcode::ExtractElement)?, 0));
        let is_fixed = func.module.types.kind(ty) == TypeKind::Vector;
        let count = func.module.types.lanes(ty).filter(|count| is_fixed && (2..=256).contains(count))?;
        let (mut sources, mut mask) = (Lanes::new(), SmallVec::<[u32; 8]>::new());
        for &lane in lanes {
            let [vector, index] = func.leading(func.def(lane, Opcode::ExtractElement)?);
            let index = func.as_int(index)?.to_u64().filter(|&index| index < count.into() && func.ty(vector) == ty)?;
            mask.push(position_or_push(&mut sources, vector) * count + index as u32);
        }
        let (graph, place) = (&mut self.found.graph, Place::Before(at));
        let source = |&vector| graph.add(Op::Value(vector), func.ty(lanes[0]), count, &[], place);
        let sources: Inputs = Some(&sources).filter(|sources| sources.len() <= 2)?.iter().map(source).collect();
        Some(graph.shuffle(&sources, mask, place))
    }

    /// Scalars that are put into a vector. A block does that once, before the first use.
    fn gather(&mut self, lanes: &[Value], at: Inst) -> NodeId {
        let (func, graph, place) = (self.func, &mut self.found.graph, Place::Before(at));
        for &(_, node) in self.found.gathers.iter().filter(|(others, _)| others[..] == *lanes) {
            let Place::Before(other) = graph[node].place else { continue };
            if func.block_of(other) == func.block_of(at) {
                if func.comes_before(at, other) {
                    let mut work = Inputs::from_slice(&[node]);
                    while let Some(id) = work.pop() {
                        graph[id].place = place;
                        work.extend_from_slice(&graph[id].inputs);
                    }
                }
                return node;
            }
        }
        let (mut distinct, mask) = without_repeats(lanes);
        let width = distinct.len().next_power_of_two();
        distinct.resize(width, distinct[0]);
        let mut scalars = |lanes: &[Value]| -> SmallVec<[NodeId; 8]> {
            lanes.iter().map(|&lane| graph.scalar(func, lane, place)).collect()
        };
        let node = if width == 1 {
            let scalar = scalars(&distinct)[0];
            graph.splat(scalar, lanes.len() as u32, place)
        } else if width < lanes.len() && !lanes.iter().any(|lane| lane.is_const()) {
            let scalars = scalars(&distinct);
            let few = graph.build(&scalars, place);
            graph.shuffle(&[few], mask, place)
        } else {
            let scalars = scalars(lanes);
            graph.build(&scalars, place)
        };
        self.found.gathers.push((lanes.into(), node));
        node
    }

    fn pack(&mut self, lanes: &[Value], at: Inst, depth: u32) -> Result<NodeId, Reason> {
        let func = self.func;
        let insts: Insts = lanes.iter().map(|lane| lane.as_inst()).collect::<Option<_>>().ok_or(UNLIKE)?;
        let op = func.op(insts[0]);
        require(insts.iter().all(|&inst| func.op(inst) == op || op.is_binary() && func.op(inst).is_binary()), UNLIKE)?;
        require(!insts.iter().any(|inst| self.seed.contains(inst)), "the lanes depend on the result")?;
        let in_one_block = insts.iter().all(|&inst| func.block_of(inst) == func.block_of(insts[0]));
        require(in_one_block, "the lanes are computed in different blocks")?;
        require(depth < MAX_DEPTH && self.found.packs.len() < MAX_PACKS, "the graph is too large")?;
        let (distinct, mask) = without_repeats(lanes);
        if distinct.len() < lanes.len() {
            require(distinct.len().is_power_of_two(), "some lanes repeat others")?;
            let node = self.node(&distinct, at, depth + 1);
            let (graph, place) = (&mut self.found.graph, Place::Before(at));
            return Ok(match graph[node].clone() {
                Node { op: Op::Shuffle(inner), inputs, .. } if op == Opcode::Load => {
                    graph.shuffle(&inputs, mask.iter().map(|&lane| inner[lane as usize].into()), place)
                }
                _ => graph.shuffle(&[node], mask, place),
            });
        }
        match op {
            Opcode::Phi => self.pack_phis(&insts),
            Opcode::Load => self.pack_loads(&insts, at),
            _ => {
                let is_shared = depth > 0 && !lanes.iter().any(|&lane| func.has_one_use(lane));
                require(!(is_shared && self.found.spares_shared), NO_GAIN)?;
                self.found.has_shared |= is_shared;
                self.pack_operations(&insts, depth)
            }
        }
    }

    fn enter(&mut self, lanes: &[Inst], node: NodeId, anchor: Inst) -> NodeId {
        self.found.packs.push(Pack { lanes: lanes.into(), node, anchor });
        node
    }

    fn pack_phis(&mut self, phis: &[Inst]) -> Result<NodeId, Reason> {
        let (func, block, ty) = (self.func, self.func.block_of(phis[0]), self.func.ty(phis[0]));
        require(func.predecessor_count(block) <= MAX_EDGES, "a phi has too many edges")?;
        require(func.phis(block).nth(MAX_PHIS).is_none(), CROWDED)?;
        require(lane_bits(ty) >= 8, "a phi carries conditions")?;
        // The vector for an edge is made before the jump, so the jump must not be what defines a lane.
        let has_room = |from| matches!(func.op(func.terminator(from)), Opcode::Br | Opcode::CondBr | Opcode::Switch);
        let anchor = func.insertion_point(block).filter(|_| func.predecessors(block).all(has_room));
        let anchor = anchor.ok_or("a phi follows a call that may unwind")?;
        let node = self.found.graph.phi(ty, phis.len() as u32, Place::Before(anchor));
        Ok(self.enter(phis, node, anchor))
    }

    fn fill_phi(&mut self, phis: &[Inst], node: NodeId) {
        let (func, mut edges) = (self.func, SmallVec::<[(Block, NodeId); 4]>::new());
        for (_, from) in func.incoming(phis[0]) {
            let jump = func.terminator(from);
            let input = edges.iter().find(|(other, _)| *other == from).map(|&(_, input)| input).unwrap_or_else(|| {
                let lanes: Lanes = phis.iter().filter_map(|&phi| func.incoming_from(phi, from)).collect();
                self.node(&lanes, jump, 0)
            });
            edges.push((from, input));
            self.found.graph.add_incoming(node, input, Place::Before(jump));
        }
    }

    /// One load and a permutation, or failing that equal runs of adjacent loads that are joined.
    fn pack_loads(&mut self, loads: &[Inst], at: Inst) -> Result<NodeId, Reason> {
        let func = self.func;
        require(loads.iter().all(|&load| func.head(load).is_simple_access()), "a load is volatile or atomic")?;
        let size = lane_bytes(func.ty(loads[0])).ok_or(SCATTERED)?;
        require(func.ty(func.operand(loads[0], 0)) == TypeId::PTR, "the loads are from another address space")?;
        let describe = |&load: &Inst| Some((Address::of(func, func.operand(load, 0))?, load));
        let mut sorted: SmallVec<[_; 8]> = loads.iter().map(describe).collect::<Option<_>>().ok_or(SCATTERED)?;
        sorted.sort_unstable();
        let runs = sorted.chunk_by(|first, second| second.0.distance_from(&first.0) == Some(size));
        let length = 1 << runs.map(|run| run.len().trailing_zeros()).min().unwrap_or(0);
        if length == 1 {
            let span = sorted[sorted.len() - 1].0.distance_from(&sorted[0].0);
            require(span.is_some_and(|bytes| bytes < windows::MAX_SPAN * size), SCATTERED)?;
            self.found.has_strided_loads = true;
            return self.pick_from_windows(loads, at, size).ok_or(SCATTERED);
        }
        let mut runs: SmallVec<[Insts; 2]> =
            sorted.chunks(length).map(|run| run.iter().map(|load| load.1).collect()).collect();
        let lane_of = |load: Inst| loads.iter().position(|&other| other == load);
        runs.sort_by_key(|run| lane_of(run[0]));
        let anchors = runs.iter().map(|run| schedule::place_loads(func, self.alias, run, self.seed));
        let anchors: Insts = anchors.collect::<Result<_, _>>()?;
        let parts: Inputs = runs.iter().zip(anchors).map(|(run, anchor)| self.load_run(run, anchor, size)).collect();
        let position = |load: &Inst| runs.iter().flatten().position(|other| other == load).unwrap_or_default() as u32;
        Ok(self.found.graph.shuffle_many(&parts, loads.iter().map(position), Place::Before(at)))
    }

    fn pick_from_windows(&mut self, loads: &[Inst], at: Inst, size: i64) -> Option<NodeId> {
        let most = Some(self.found.window_bits as usize / 8 / size as usize).filter(|&most| most > 1)?;
        let (func, windows) = (self.func, windows::around(self.func, loads, size, most)?);
        // Each is loaded at its first element, which precedes the lanes that are taken from it.
        let is_ready = |window: &windows::Window| {
            self.found.packs.iter().all(|pack| pack.lanes != *window || pack.is_ready(func, at))
        };
        if !windows.iter().all(is_ready) {
            return None;
        }
        let anchors = windows.iter().map(|window| schedule::hoist_loads(func, self.alias, window, self.seed).ok());
        let anchors: Insts = anchors.collect::<Option<_>>()?;
        let mut parts: Inputs =
            windows.iter().zip(anchors).map(|(window, anchor)| self.load_run(window, anchor, size)).collect();
        parts.resize(parts.len().next_power_of_two(), parts[0]);
        let position =
            |load: &Inst| windows.iter().flatten().position(|other| other == load).unwrap_or_default() as u32;
        Some(self.found.graph.shuffle_many(&parts, loads.iter().map(position), Place::Before(at)))
    }

    /// Loads in the order of their addresses, done at `anchor`.
    fn load_run(&mut self, run: &[Inst], anchor: Inst, size: i64) -> NodeId {
        if let Some(pack) = self.found.packs.iter().find(|pack| pack.lanes[..] == *run) {
            return pack.node;
        }
        let (func, graph, place) = (self.func, &mut self.found.graph, Place::Before(anchor));
        // Only the address of a load that has been reached is sure to be computed.
        let lane = run.iter().position(|&load| !func.comes_before(anchor, load)).unwrap_or_default();
        let address = graph.scalar(func, func.operand(run[lane], 0), place);
        let address = graph.offset(address, -size * lane as i64, place);
        let op = Op::Load(Memory::of(func, run[0], run.iter().copied()));
        let node = graph.add(op, func.ty(anchor), run.len() as u32, &[address], place);
        self.enter(run, node, anchor)
    }

    /// One operation, or two binary ones that are both done and then blended.
    fn pack_operations(&mut self, insts: &[Inst], depth: u32) -> Result<NodeId, Reason> {
        let func = self.func;
        let lanewise = insts.iter().map(|&inst| Op::lanewise(func, inst).filter(|_| func.op(inst) != Opcode::Gep));
        let lanewise: SmallVec<[_; 8]> = lanewise.collect::<Option<_>>().ok_or("an operation has no vector form")?;
        let (first, operands) = &lanewise[0];
        let kind = |inst| match func.op(inst) {
            Opcode::Call => (func.head(insts[0]), func.intrinsic(inst)),
            _ => (func.head(inst).with_flags(Flags::NONE), func.intrinsic(inst)),
        };
        let is_first_kind = |lane: &usize| kind(insts[*lane]) == kind(insts[0]);
        let second = (0..insts.len()).find(|lane| !is_first_kind(lane));
        let crossed = second.and_then(|_| order::butterfly_inputs(func, insts));
        if let Some(second) = second {
            // A division would also run in the other operation's lanes.
            let blends = |lane: usize| func.op(insts[lane]).is_binary() && !func.op(insts[lane]).is_int_division();
            let is_either = |lane| is_first_kind(&lane) || kind(insts[lane]) == kind(insts[second]);
            require(blends(0) && blends(second) && (0..insts.len()).all(is_either), UNLIKE)?;
            // Two narrower packs would each do just one of them, and need no blend.
            let halves = 2 * second == insts.len() && !(second..insts.len()).any(|lane| is_first_kind(&lane));
            require(
                depth > 0 || crossed.is_some() || !halves || second as u32 * lane_bits(func.ty(insts[0])) < 128,
                UNLIKE,
            )?;
        }
        let column = |index: usize| lanewise.iter().map(|(_, operands)| operands[index]).collect::<Lanes>();
        let mut columns: SmallVec<[Lanes; 3]> = (0..operands.len()).map(column).collect();
        for (index, column) in columns.iter().enumerate() {
            let agrees = |&value: &Value| {
                value == column[0] || !first.is_immediate(index) && func.ty(value) == func.ty(column[0])
            };
            require(column.iter().all(agrees), UNLIKE)?;
        }
        if let ([left, right, ..], None) = (&mut columns[..], &crossed) {
            order::align_operands(func, left, right, |lane| order::commutes(&lanewise[lane].0));
        }
        let anchor = schedule::last_of(func, insts);
        let (place, count) = (Place::Before(anchor), insts.len() as u32);
        let (mut inputs, shared) =
            (Inputs::new(), crossed.map(|values| (self.node(&values, anchor, depth + 1), values)));
        for (index, column) in columns.iter().enumerate() {
            if let Some((node, values)) = &shared {
                let lane_of = |value| values.iter().position(|other| other == value).expect("an input") as u32;
                inputs.push(self.found.graph.shuffle(&[*node], column.iter().map(lane_of), place));
                continue;
            }
            let is_one_condition =
                first.opcode() == Opcode::Select && index == 0 && column.iter().all(|&lane| lane == column[0]);
            inputs.push(match first.is_immediate(index) || is_one_condition {
                true => self.found.graph.scalar(func, column[0], place),
                false => self.node(column, anchor, depth + 1),
            });
        }
        let (graph, ty) = (&mut self.found.graph, func.ty(anchor));
        let mut add = |leader: usize| {
            let alike = insts.iter().filter(|&&inst| kind(inst) == kind(insts[leader]));
            let lacking = alike.fold(Flags::NONE, |lacking, &inst| lacking | !func.flags(inst));
            graph.add(lanewise[leader].0.clone().without(lacking), ty, count, &inputs, place)
        };
        let parts: Inputs = [0].into_iter().chain(second).map(&mut add).collect();
        let mask = (0..count).map(|lane| if is_first_kind(&(lane as usize)) { lane } else { count + lane });
        let node = graph.shuffle(&parts, mask, place);
        Ok(self.enter(insts, node, anchor))
    }
}

/// The different values among some lanes, and which of them each lane has.
fn without_repeats(lanes: &[Value]) -> (Lanes, SmallVec<[u32; 8]>) {
    let mut distinct = Lanes::new();
    let mask = lanes.iter().map(|&lane| position_or_push(&mut distinct, lane)).collect();
    (distinct, mask)
}

fn position_or_push(values: &mut Lanes, value: Value) -> u32 {
    values.iter().position(|&other| other == value).unwrap_or_else(|| {
        values.push(value);
        values.len() - 1
    }) as u32
}
