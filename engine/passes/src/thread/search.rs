//! Finds the paths that decide a branch and are worth copying.

use irmill_analysis::frequency::edge_share;
use irmill_analysis::loops::Loops;
use irmill_analysis::profile::is_kept_small;
use irmill_analysis::range::{Range, is_unconstrained};
use irmill_analysis::solver::{Guards, Solver};
use irmill_ir::{AttachmentKind, AttrKind, Block, DomTree, Func, Inst, Intrinsic, Opcode, Value};
use smallvec::SmallVec;

use crate::Context;
use crate::edit::cfg::{distinct_predecessors, has_movable_edges};
use crate::edit::copy_size;

/// How many instructions a copy may hold: for speed, for size, in a small loop, and to take a state machine straight to
/// its next state.
const SPEED_LIMIT: u32 = 5;
const SIZE_LIMIT: u32 = 1;
const LOOP_LIMIT: u32 = 12;
const MACHINE_LIMIT: u32 = 24;
const UNLIKELY: f32 = 0.001;
const MAX_PATH: usize = 6;
const MAX_COLD_PATH: usize = 3;
/// How many paths are put to the solver for one branch, beyond one for each edge into its block.
const EXTRA_QUERIES: usize = 24;
const EXTRA_COLD_QUERIES: usize = 4;
/// How many values a condition is traced back to.
const MAX_INPUTS: usize = 12;

pub(super) type Path = SmallVec<[Block; 4]>;

/// Control that enters `path` from one of `sources` leaves it for `target`. With no sources, it always does.
pub(super) struct Decision {
    pub sources: SmallVec<[Block; 2]>,
    pub path: Path,
    pub target: Block,
}

pub(super) struct Search<'a> {
    func: &'a Func<'a>,
    dom: &'a DomTree,
    loops: &'a Loops,
    guards: &'a Guards<'a>,
    /// Whether the solver is told what holds before a path.
    resolves: bool,
    for_size: bool,
    queries: usize,
    longest: usize,
    pub decisions: Vec<Decision>,
}

/// The values, at the start of the path so far, that the condition is computed from.
type Inputs = SmallVec<[Value; MAX_INPUTS]>;

impl<'a> Search<'a> {
    pub fn new(func: &'a Func, dom: &'a DomTree, loops: &'a Loops, guards: &'a Guards, cx: &Context) -> Self {
        let for_size = is_kept_small(func) || func.has_attr(AttrKind::Cold);
        Self {
            func,
            dom,
            loops,
            guards,
            resolves: !cx.has_parameter("quick"),
            for_size,
            queries: 0,
            longest: MAX_PATH,
            decisions: Vec::new(),
        }
    }

    pub fn find_paths(&mut self, block: Block, is_hot: bool, cx: &mut Context) {
        let last = self.func.terminator(block);
        if !matches!(self.func.op(last), Opcode::CondBr | Opcode::Switch) {
            return;
        }
        let condition = self.func.operand(last, 0);
        if condition.is_const() {
            let target = self.target(&Solver::new(self.func), last);
            return self.decisions.extend(target.map(|target| Decision {
                sources: SmallVec::new(),
                path: Path::from_slice(&[block]),
                target,
            }));
        }
        let mut inputs = Inputs::new();
        self.trace(condition, &mut inputs);
        self.queries = self.func.predecessor_count(block) + if is_hot { EXTRA_QUERIES } else { EXTRA_COLD_QUERIES };
        self.longest = if is_hot { MAX_PATH } else { MAX_COLD_PATH };
        self.extend(&mut Path::from_slice(&[block]), &inputs, 0, cx);
    }

    /// Adds a value and those that the solver would look at behind it.
    fn trace(&self, value: Value, inputs: &mut Inputs) {
        if value.is_const() || inputs.len() == MAX_INPUTS || inputs.contains(&value) {
            return;
        }
        inputs.push(value);
        if let Some(inst) = value.as_inst() {
            let op = self.func.op(inst);
            if op.is_int_binary()
                || matches!(op, Opcode::ICmp | Opcode::Select | Opcode::Trunc | Opcode::ZExt | Opcode::SExt)
            {
                self.func.operands(inst).iter().for_each(|&operand| self.trace(operand, inputs));
            }
        }
    }

    fn phi_in(&self, value: Value, block: Block) -> Option<Inst> {
        self.func.def(value, Opcode::Phi).filter(|&phi| self.func.block_of(phi) == block)
    }

    /// Whether a path could be extended up to a block that dominates it, and on to a predecessor.
    fn may_reach(&self, block: Block, path: &Path) -> bool {
        let distance = self.dom.depth(path[0]).abs_diff(self.dom.depth(block)) as usize;
        path.len() + distance <= self.longest
            && (self.loops.headed_by(block).is_none() || self.is_machine(path[path.len() - 1]))
    }

    /// Whether it may help to know that a phi has this value.
    fn may_tell(&self, entry: Value, inputs: &Inputs) -> bool {
        !is_unconstrained(self.func, entry)
            || self.guards.mentions(entry)
            || inputs.contains(&entry)
            || self.func.module.types.is_ptr(self.func.ty(entry))
    }

    /// Tries each way into the path's first block. `cost` is that of the blocks after it.
    fn extend(&mut self, path: &mut Path, inputs: &Inputs, cost: u32, cx: &mut Context) {
        let (func, first, last) = (self.func, path[0], path[path.len() - 1]);
        let is_promising = |&input: &Value| {
            func.def(input, Opcode::Phi).is_some_and(|phi| self.may_reach(func.block_of(phi), path))
                || self.guards.differs_by_path(input, first)
        };
        if !inputs.iter().any(is_promising) || !has_movable_edges(func, first) {
            return;
        }
        let limit = match () {
            () if self.for_size || self.is_cold(last) || self.is_unlikely(first) => SIZE_LIMIT,
            () if self.is_machine(last) => MACHINE_LIMIT,
            () if cx.has_parameter("loops") => LOOP_LIMIT,
            () => SPEED_LIMIT,
        };
        let Some(cost) =
            limit.checked_sub(cost).and_then(|left| self.copy_cost(first, last, left)).map(|own| cost + own)
        else {
            return cx.count("refused: too much to copy");
        };
        let merges = func.predecessor_count(first) > 1;
        let mut found = SmallVec::<[Decision; 2]>::new();
        for from in distinct_predecessors(func, first) {
            if path.contains(&from)
                || self.queries == 0
                || !has_movable_edges(func, from)
                || !self.may_enter(first, from, last)
            {
                continue;
            }
            let mut earlier = Inputs::new();
            for &input in inputs {
                match self.phi_in(input, first) {
                    Some(phi) => {
                        self.trace(func.incoming_from(phi, from).expect("an entry for the edge"), &mut earlier)
                    }
                    None if input.as_inst().is_some_and(|inst| func.block_of(inst) == first) => {}
                    None => earlier
                        .extend(Some(input).filter(|input| !earlier.contains(input) && earlier.len() < MAX_INPUTS)),
                }
            }
            path.insert(0, from);
            // What holds on the only way in is for `correlated-propagation`, or shows at the next merge.
            let entries = inputs.iter().filter_map(|&input| func.incoming_from(self.phi_in(input, first)?, from));
            let is_news = merges
                && ({ entries }.any(|entry| self.may_tell(entry, inputs))
                    || earlier.iter().any(|&input| self.guards.is_news(input, [from, first])));
            match is_news.then(|| self.decide(path)).flatten() {
                Some(target) => self.record(&mut found, path, target, cx),
                None if path.len() < self.longest => self.extend(path, &earlier, cost, cx),
                None => {}
            }
            path.remove(0);
        }
        self.decisions.extend(found);
    }

    fn decide(&mut self, path: &Path) -> Option<Block> {
        self.queries -= 1;
        let mut solver = Solver::new(self.func).along(path);
        if self.resolves {
            solver = solver.at(self.guards, self.func.terminator(path[0]));
        }
        self.target(&solver, self.func.terminator(path[path.len() - 1]))
    }

    /// Where a branch or switch is sure to go.
    fn target(&self, solver: &Solver, last: Inst) -> Option<Block> {
        let func = self.func;
        let range: Range = solver.range(func.operand(last, 0)).filter(|range| !range.is_full() && !range.is_empty())?;
        if func.op(last) == Opcode::CondBr {
            return Some(func.target(last, if range.single()?.is_one() { 1 } else { 2 }));
        }
        let taken = func
            .cases(last)
            .filter(|&(case, _)| func.as_int(case).is_some_and(|case| range.contains(case.unsigned() as u64)));
        let default = (range.size() > taken.clone().count() as u128).then(|| func.target(last, 1));
        let mut targets = taken.map(|(_, target)| target).chain(default);
        targets.next().filter(|&first| targets.all(|other| other == first))
    }

    /// Paths that differ only in their source share one copy.
    fn record(&self, found: &mut SmallVec<[Decision; 2]>, path: &Path, target: Block, cx: &mut Context) {
        let (from, copied) = (path[0], &path[1..]);
        cx.count("paths found");
        if self.spoils_loop(copied, target) {
            return cx.count("refused: would spoil a loop");
        }
        match found.iter_mut().find(|decision| decision.target == target) {
            Some(decision) => decision.sources.push(from),
            None => {
                found.push(Decision { sources: SmallVec::from_slice(&[from]), path: Path::from_slice(copied), target })
            }
        }
    }

    /// Copying a loop's header peels the loop or gives it a second way in. Only a state machine gains by that, on its
    /// way round.
    fn may_enter(&self, block: Block, from: Block, last: Block) -> bool {
        self.loops.headed_by(block).is_none_or(|id| {
            self.loops.contains(id, from) && self.is_machine(last) && self.loops.innermost(last) == Some(id)
        })
    }

    /// A further edge to a header from inside its loop would be a second latch.
    fn spoils_loop(&self, copied: &[Block], target: Block) -> bool {
        let last = copied[copied.len() - 1];
        // So would the copy of a latch that the path leaves its loop by.
        let leaves_by_latch = |pair: &[Block]| {
            let left = self.loops.innermost(pair[0]).filter(|&id| !self.loops.contains(id, pair[1]));
            left.is_some_and(|id| self.func.successors(pair[0]).any(|to| to == self.loops.header(id)))
        };
        copied.contains(&target)
            || self.dom.position(target) <= self.dom.position(last) && !self.is_machine(last)
            || copied.windows(2).any(leaves_by_latch)
    }

    /// Whether weights say that the only way into a block is all but never taken.
    fn is_unlikely(&self, block: Block) -> bool {
        let is_weighed = |&from: &Block| self.func.attached(self.func.terminator(from), AttachmentKind::PROF).is_some();
        self.func
            .sole_predecessor(block)
            .filter(is_weighed)
            .is_some_and(|from| edge_share(self.func, from, block) < UNLIKELY)
    }

    /// Whether every way out of the block ends the program or throws.
    fn is_cold(&self, block: Block) -> bool {
        self.func
            .successors(block)
            .all(|next| matches!(self.func.op(self.func.terminator(next)), Opcode::Unreachable | Opcode::Resume))
    }

    /// Whether the block switches on a state that its loop carries.
    fn is_machine(&self, block: Block) -> bool {
        let last = self.func.terminator(block);
        let is_no_counter = |state: Inst| self.func.users(state.into()).all(|user| self.func.op(user) != Opcode::Add);
        self.func.op(last) == Opcode::Switch
            && self.loops.innermost(block).is_some_and(|id| {
                self.phi_in(self.func.operand(last, 0), self.loops.header(id)).is_some_and(is_no_counter)
            })
    }

    /// How many instructions a copy of the block adds, if it can be copied within the limit.
    fn copy_cost(&self, block: Block, last: Block, limit: u32) -> Option<u32> {
        let (func, end, is_last) = (self.func, self.func.terminator(block), block == last);
        if func.is_address_taken(block) || !matches!(func.op(end), Opcode::Br | Opcode::CondBr | Opcode::Switch) {
            return None;
        }
        // The last block's test goes, with what only it needs.
        let mut cost = if is_last { 0 } else { func.successors(block).skip(1).take(limit as usize + 1).count() as u32 };
        for inst in func.insts(block).filter(|&inst| inst != end) {
            let feeds_test =
                |inst: Inst| is_last && func.op(inst).is_pure() && func.sole_user(inst.into()) == Some(end);
            // The copy of a scope's declaration runs instead of it, unless the path is a loop's next iteration.
            if func.intrinsic(inst) == Intrinsic::NoAliasScopeDecl && self.is_machine(last) {
                return None;
            }
            let size = copy_size(func, inst)? as u32;
            cost += if feeds_test(inst) { 0 } else { size };
            if cost > limit {
                return None;
            }
        }
        (cost <= limit).then_some(cost)
    }
}
