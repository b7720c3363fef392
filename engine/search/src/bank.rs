//! The values that a guess may be made from, and the order in which guesses are made. The bank starts with the cone's
//! own nodes. A thorough search adds all that one operation makes of those.

use std::ops::ControlFlow;

use irmill_ir::{Intrinsic, Opcode, Predicate};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Effort;
use crate::cone::{Cone, Form, Kind, Node, Op, Sort, members};
use crate::samples::{Column, Rows, Samples, apply, evaluate, rows_where};

/// A longer cone has too seldom a form so much shorter that it pays to undo its last operation.
const MAX_UNDONE: u32 = 7;
const MAX_ENTRIES: usize = 400;
/// The most operations, kept or new, of a form that is not the cone with a part left out.
const MAX_OPERATIONS: u32 = 4;

/// Breaks with a guess that fits all samples.
pub type Found = ControlFlow<Form>;
pub const NOTHING: Found = ControlFlow::Continue(());

/// The operations that a value needs: those of the cone that would else go, and new ones.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    kept: u32,
    new: u32,
}

impl Cost {
    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self { kept: self.kept | other.kept, new: self.new + other.new }
    }

    #[inline]
    pub fn plus(self, new: u32) -> Self {
        Self { new: self.new + new, ..self }
    }

    #[inline]
    pub fn total(self) -> u32 {
        self.kept.count_ones() + self.new
    }
}

/// The values that some operand must have, or the root.
pub struct Goal {
    pub sort: Sort,
    pub values: Column,
    pub care: Rows,
    /// Those rows again, where the value is zero and where it is not.
    pub split: [Rows; 2],
    /// The operation that makes the root of it, with `HOLE` for that operand.
    outer: Option<Node>,
    outer_cost: Cost,
}

const HOLE: usize = u16::MAX as usize;

impl Goal {
    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = usize> + Clone + use<> {
        members(self.care)
    }

    pub fn has_outer(&self) -> bool {
        self.outer.is_some()
    }

    fn new(sort: Sort, values: Column, care: Rows) -> Self {
        let set = care & rows_where(64, |row| values[row] != 0);
        Self { sort, values, care, split: [care & !set, set], outer: None, outer_cost: Cost::default() }
    }
}

pub struct Bank<'c> {
    pub cone: &'c Cone,
    samples: &'c Samples,
    rejected: &'c [Form],
    pub nodes: Vec<Node>,
    pub columns: Vec<Column>,
    pub costs: Vec<Cost>,
    /// The entries that are worth trying as operands. The cone's own come first.
    pub operands: Vec<usize>,
    pub own_operands: usize,
    /// Whether the cone moves bits about in any way, and whether it has a shift.
    pub has_shifts: bool,
    pub has_amounts: bool,
    steps_left: u32,
}

impl<'c> Bank<'c> {
    pub fn new(cone: &'c Cone, samples: &'c Samples, rejected: &'c [Form]) -> Self {
        let mut columns = Vec::with_capacity(2 * cone.nodes.len() + 4);
        columns.extend_from_slice(&samples.columns);
        let mut costs = Vec::with_capacity(columns.capacity());
        for (at, node) in cone.nodes.iter().enumerate() {
            let own = Cost { kept: cone.removable & 1 << at, new: 0 };
            costs.push(node.args().fold(own, |cost, arg| cost.and(costs[arg])));
        }
        let mut operands: Vec<usize> =
            (0..cone.root()).filter(|&at| !matches!(cone.nodes[at].op, Op::Constant(_) | Op::Pair(_))).collect();
        operands.sort_by_key(|&at| costs[at].total());
        let has_amounts = cone.amounts() != 0;
        let scales = |node: &Node| matches!(node.op, Op::Plain(op) if op.is_int_division() || op == Opcode::Mul);
        let has_shifts =
            has_amounts || cone.nodes.iter().any(|node| scales(node) || node.op == Op::Call(Intrinsic::Bswap));
        let (nodes, own_operands) = (cone.nodes.to_vec(), operands.len());
        Self {
            cone,
            samples,
            rejected,
            nodes,
            columns,
            costs,
            operands,
            own_operands,
            has_shifts,
            has_amounts,
            steps_left: 0,
        }
    }

    pub fn guess(mut self, effort: Effort, steps_left: &mut u32) -> Option<Form> {
        self.steps_left = *steps_left;
        let guess = self.search(effort).break_value();
        *steps_left = self.steps_left;
        guess
    }

    fn search(&mut self, effort: Effort) -> Found {
        let root = self.cone.root();
        let goal = Goal::new(self.nodes[root].sort, self.columns[root], self.samples.care);
        self.try_existing(&goal)?;
        if self.affords(&goal, Cost::default().plus(1)) {
            self.try_operations(&goal, 0)?;
            self.try_without_parts(&goal)?;
        }
        if effort == Effort::Quick || !self.affords(&goal, Cost::default().plus(2)) || !self.spend(1) {
            return NOTHING;
        }
        self.grow();
        self.spend(8 * self.operands.len() as u32);
        self.try_operations(&goal, self.own_operands)?;
        if self.affords(&goal, Cost::default().plus(3)) && self.cone.removable.count_ones() <= MAX_UNDONE {
            for inner in self.inner_goals(&goal) {
                if self.affords(&inner, Cost::default().plus(1)) && self.spend(1) {
                    self.try_operations(&inner, 0)?;
                }
            }
        }
        NOTHING
    }

    #[inline]
    pub fn affords(&self, goal: &Goal, cost: Cost) -> bool {
        cost.and(goal.outer_cost).total() < self.limit()
    }

    #[inline]
    fn limit(&self) -> u32 {
        self.cone.removable.count_ones().min(MAX_OPERATIONS + 1)
    }

    /// Whether the cone has such an operation. Dear ones are only guessed where they are there already.
    pub fn has(&self, wanted: impl Fn(Op) -> bool) -> bool {
        self.cone.nodes.iter().any(|node| wanted(node.op))
    }

    /// Takes steps, and says whether there were that many.
    #[inline]
    pub fn spend(&mut self, steps: u32) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0
    }

    /// The cone's constants, cut or extended to a sort.
    pub fn constants(&self, sort: Sort) -> SmallVec<[u64; 8]> {
        let mut constants = SmallVec::new();
        for node in self.cone.nodes.iter().filter(|node| node.sort == sort || node.sort.is_number() && sort.is_number())
        {
            let bits = node.constant().map(|bits| node.sort.signed(bits) as u64 & sort.mask());
            constants.extend(bits.filter(|bits| !constants.contains(bits)));
        }
        constants
    }

    pub fn push(&mut self, node: Node) -> usize {
        let distinct =
            node.args().enumerate().filter(|&(index, arg)| node.args().take(index).all(|other| other != arg));
        self.costs.push(
            distinct.fold(Cost::default().plus((!node.is_leaf()).into()), |cost, (_, arg)| cost.and(self.costs[arg])),
        );
        self.columns.push(evaluate(&node, &self.columns, self.samples.len));
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    pub fn constant(&mut self, sort: Sort, bits: u64) -> usize {
        self.push(Node::leaf(Op::Constant(bits & sort.mask()), sort))
    }

    pub fn operation(&mut self, op: Op, sort: Sort, args: &[usize]) -> usize {
        self.push(Node::new(op, sort, self.nodes[args[0]].sort, args))
    }

    /// An operation on an entry and a constant.
    pub fn by_constant(&mut self, op: Op, left: usize, right: u64) -> usize {
        let sort = self.nodes[left].sort;
        let right = self.constant(sort, right);
        self.operation(op, if matches!(op, Op::Compare(_)) { Sort::BOOL } else { sort }, &[left, right])
    }

    fn truncate(&mut self, len: usize) {
        self.nodes.truncate(len);
        self.columns.truncate(len);
        self.costs.truncate(len);
    }

    /// Whether an operation gives the goal's values on these operands.
    #[inline(always)]
    pub fn fits(goal: &Goal, op: Op, from: Sort, operands: impl Fn(usize) -> [u64; 3]) -> bool {
        goal.rows().all(|row| apply(op, goal.sort, from, operands(row)) == goal.values[row])
    }

    /// Tries the entry that `build` makes, and takes it out again.
    pub fn offer(&mut self, goal: &Goal, build: impl FnOnce(&mut Self) -> usize) -> Found {
        let len = self.nodes.len();
        let entry = build(self);
        if goal.rows().all(|row| self.columns[entry][row] == goal.values[row]) {
            let top = goal
                .outer
                .map_or(entry, |outer| self.push(outer.map_args(|arg| if arg == HOLE { entry } else { arg })));
            let mut form = Form::default();
            form.result = self.export(top, &mut form.nodes, &mut Vec::new());
            let operations = form.nodes.iter().filter(|node| !node.is_leaf()).count() as u32;
            if operations + self.costs[top].kept.count_ones() < self.cone.removable.count_ones()
                && !self.rejected.contains(&form)
            {
                return Found::Break(form);
            }
        }
        self.truncate(len);
        NOTHING
    }

    /// Copies an entry into a form, and gives its number there. `copied` has the entry of each of the form's nodes.
    fn export(&self, entry: usize, nodes: &mut Vec<Node>, copied: &mut Vec<usize>) -> usize {
        let first = self.cone.nodes.len();
        if entry < first && self.nodes[entry].constant().is_none() {
            return entry;
        }
        first
            + copied.iter().position(|&known| known == entry).unwrap_or_else(|| {
                let node = self.nodes[entry].map_args(|arg| self.export(arg, nodes, copied));
                nodes.push(node);
                copied.push(entry);
                nodes.len() - 1
            })
    }

    fn try_existing(&mut self, goal: &Goal) -> Found {
        let bits = goal.rows().next().map_or(0, |row| goal.values[row]);
        if (goal.sort.kind != Kind::Opaque || bits == 0) && goal.rows().all(|row| goal.values[row] == bits) {
            self.offer(goal, |bank| bank.constant(goal.sort, bits))?;
        }
        for index in 0..self.own_operands {
            let entry = self.operands[index];
            if self.nodes[entry].sort == goal.sort {
                self.offer(goal, |_| entry)?;
            }
        }
        NOTHING
    }

    /// The root as it is, but with another entry in the place of one of the cone's nodes.
    fn substituted(&mut self, part: usize, entry: usize) -> usize {
        let mut places: SmallVec<[usize; crate::MAX_NODES]> = (0..self.cone.nodes.len()).collect();
        places[part] = entry;
        for (at, node) in self.cone.nodes.iter().enumerate().skip(part + 1) {
            if node.args().any(|arg| places[arg] != arg) {
                places[at] = self.push(node.map_args(|arg| places[arg]));
            }
        }
        places[self.cone.root()]
    }

    /// The root's value in one row, if a node had another.
    fn root_if(&self, part: usize, row: usize, bits: u64) -> u64 {
        let mut values = [0; crate::MAX_NODES];
        for (at, node) in self.cone.nodes.iter().enumerate() {
            values[at] = match self.costs[at].kept >> part & 1 {
                0 => self.columns[at][row],
                _ if at == part => bits,
                _ => apply(node.op, node.sort, node.from, node.padded_args().map(|arg| values[arg])),
            };
        }
        values[self.cone.root()]
    }

    /// A part may be replaced by what differs from it only where the root does not look, or by a constant.
    fn try_without_parts(&mut self, goal: &Goal) -> Found {
        for part in members(self.cone.removable.into()).filter(|&part| part != self.cone.root()) {
            let (sort, needs_part) =
                (self.nodes[part].sort, |bank: &Self, at: usize| bank.costs[at].kept >> part & 1 != 0);
            if (part..=self.cone.root()).any(|at| needs_part(self, at) && self.nodes[at].is_part_of_pair()) {
                continue;
            }
            let fits = |bank: &Self, value: &dyn Fn(usize) -> u64| {
                goal.rows().all(|row| {
                    value(row) == bank.columns[part][row] || bank.root_if(part, row, value(row)) == goal.values[row]
                })
            };
            // Another divisor could trap where this one does not.
            let divides = |at: usize| matches!(self.nodes[at].op, Op::Plain(op) if op.is_int_division());
            if (part + 1..=self.cone.root())
                .any(|at| needs_part(self, at) && divides(at) && !self.is_safe_divisor(self.nodes[at].padded_args()[1]))
            {
                continue;
            }
            let matters =
                |&row: &usize| self.root_if(part, row, !self.columns[part][row] & sort.mask()) != goal.values[row];
            let seen = goal.rows().find(matters).map_or(0, |row| self.columns[part][row]);
            for bits in [seen, 0].into_iter().filter(|&bits| sort.kind != Kind::Opaque || bits == 0) {
                if fits(self, &|_| bits) {
                    self.offer(goal, |bank| {
                        let constant = bank.constant(sort, bits);
                        bank.substituted(part, constant)
                    })?;
                }
            }
            for index in 0..self.own_operands {
                let other = self.operands[index];
                if self.nodes[other].sort == sort
                    && !needs_part(self, other)
                    && fits(self, &|row| self.columns[other][row])
                {
                    self.offer(goal, |bank| bank.substituted(part, other))?;
                }
            }
        }
        NOTHING
    }

    fn is_safe_divisor(&self, entry: usize) -> bool {
        self.nodes[entry].constant().is_some_and(|bits| bits != 0 && bits != self.nodes[entry].sort.mask())
    }

    /// The operations on two values of a sort that give that sort.
    pub fn binary_operations(&self, sort: Sort) -> SmallVec<[Op; 20]> {
        use {Intrinsic::*, Opcode::*};
        let mut ops = SmallVec::new();
        match sort.kind {
            Kind::Int => ops.extend([And, Or, Xor].map(Op::Plain)),
            Kind::Float(_) => ops.push(Op::Call(CopySign)),
            Kind::Opaque => {}
        }
        if sort.is_number() {
            ops.extend([Add, Sub].map(Op::Plain).into_iter().chain([UMin, UMax, SMin, SMax].map(Op::Call)));
            let has_amounts =
                self.cone.nodes.iter().filter_map(Node::amount).any(|amount| self.nodes[amount].constant().is_none());
            ops.extend([Shl, LShr, AShr].map(Op::Plain).into_iter().filter(|_| has_amounts));
            ops.extend(self.has(|op| op == Op::Plain(Mul)).then_some(Op::Plain(Mul)));
        }
        ops
    }

    /// The operations that make one sort of one value of another.
    pub fn unary_operations(&self, from: Sort, to: Sort) -> SmallVec<[Op; 8]> {
        use Intrinsic::*;
        let is_there = |&op: &Op| self.has(|other| other == op);
        match (from.kind, to.kind) {
            _ if from == to && to.is_number() => {
                let counts = self.has(|op| matches!(op, Op::Call(Ctpop | Ctlz | Cttz)));
                let swaps = to.width.is_multiple_of(16) && (self.has_shifts || is_there(&Op::Call(BitReverse)));
                let offered = [
                    (Abs, true),
                    (Ctpop, counts),
                    (Ctlz, counts),
                    (Cttz, counts),
                    (Bswap, swaps),
                    (BitReverse, is_there(&Op::Call(BitReverse))),
                ];
                offered
                    .into_iter()
                    .filter(|&(_, is_offered)| is_offered)
                    .map(|(intrinsic, _)| Op::Call(intrinsic))
                    .collect()
            }
            (Kind::Float(_), _) if from == to => [Op::Plain(Opcode::FNeg), Op::Call(Fabs)][..].into(),
            (Kind::Int, Kind::Int) if from.width < to.width => [Opcode::ZExt, Opcode::SExt].map(Op::Plain)[..].into(),
            (Kind::Int, Kind::Int) if from.width > to.width => [Op::Plain(Opcode::Trunc)][..].into(),
            (Kind::Int, Kind::Float(_)) | (Kind::Float(_), Kind::Int) if from.width == to.width => {
                [Op::Plain(Opcode::BitCast)][..].into()
            }
            _ => SmallVec::new(),
        }
    }

    fn sorts(&self) -> SmallVec<[Sort; 4]> {
        self.cone.nodes.iter().fold(SmallVec::new(), |mut sorts, node| {
            sorts.extend((!sorts.contains(&node.sort)).then_some(node.sort));
            sorts
        })
    }

    /// Adds what one operation makes of the cone's nodes, but for values that some entry has at no more cost.
    fn grow(&mut self) {
        use Predicate::*;
        let limit = self.limit();
        let own: Vec<usize> =
            self.operands.iter().copied().filter(|&at| self.costs[at].total() + 2 < limit.min(4)).collect();
        let fingerprint = |bank: &Self, entry: usize| {
            let hash = members(bank.samples.care).fold(0u64, |hash, row| {
                (hash.rotate_left(7) ^ bank.columns[entry][row]).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            });
            (bank.nodes[entry].sort, hash)
        };
        let mut known: FxHashMap<_, u32> =
            self.operands.iter().rev().map(|&at| (fingerprint(self, at), self.costs[at].total())).collect();
        let mut add = |bank: &mut Self, build: &dyn Fn(&mut Self) -> usize| {
            let len = bank.nodes.len();
            let entry = build(bank);
            let (key, cost, mut values) = (
                fingerprint(bank, entry),
                bank.costs[entry].total(),
                members(bank.samples.care).map(|row| bank.columns[entry][row]),
            );
            let varies = values.next().is_some_and(|first| values.any(|other| other != first));
            if !varies
                || cost + 1 >= limit
                || bank.operands.len() >= MAX_ENTRIES
                || known.get(&key).is_some_and(|&other| other <= cost)
            {
                return bank.truncate(len);
            }
            known.insert(key, cost);
            bank.operands.push(entry);
        };
        for &left in &own {
            let sort = self.nodes[left].sort;
            for to in self.sorts() {
                self.unary_operations(sort, to)
                    .into_iter()
                    .for_each(|op| add(self, &|bank| bank.operation(op, to, &[left])));
            }
            for (op, bits, is_first) in self.operations_with_constants(sort) {
                add(self, &|bank| match is_first.then(|| bank.constant(sort, bits)) {
                    Some(constant) => bank.operation(op, sort, &[constant, left]),
                    None => bank.by_constant(op, left, bits),
                });
            }
            for &right in own.iter().filter(|&&right| right != left && self.cone.nodes[right].sort == sort) {
                let compares = if sort.is_float() {
                    &[Oeq, Une, Olt, Ole, FUlt, FUle, Ord, Uno][..]
                } else {
                    &[Eq, Ne, Ult, Ule, Slt, Sle]
                };
                if sort.kind != Kind::Opaque || self.nodes[self.cone.root()].sort != sort {
                    compares.iter().for_each(|&predicate| {
                        add(self, &|bank| bank.operation(Op::Compare(predicate), Sort::BOOL, &[left, right]))
                    });
                }
                self.binary_operations(sort)
                    .into_iter()
                    .for_each(|op| add(self, &|bank| bank.operation(op, sort, &[left, right])));
            }
            if sort == Sort::BOOL {
                let is_arm =
                    |at: &usize| *at != left && (own.contains(at) || self.cone.nodes[*at].constant().is_some());
                let arms: Vec<usize> = (0..self.cone.root()).filter(is_arm).collect();
                for (&if_true, &if_false) in
                    arms.iter().flat_map(|if_true| arms.iter().map(move |if_false| (if_true, if_false)))
                {
                    let sort = self.nodes[if_true].sort;
                    if if_true != if_false && self.nodes[if_false].sort == sort {
                        add(self, &|bank| bank.operation(Op::Plain(Opcode::Select), sort, &[left, if_true, if_false]));
                    }
                }
            }
        }
        let costs = &self.costs;
        self.operands[self.own_operands..].sort_by_key(|&entry| costs[entry].total());
    }

    /// Likely operations with a constant, and whether that stands first.
    fn operations_with_constants(&self, sort: Sort) -> Vec<(Op, u64, bool)> {
        use {Opcode::*, Predicate::*};
        let (constants, width, mask) = (self.constants(sort), u64::from(sort.width), sort.mask());
        let mut all = Vec::new();
        let mut each = |ops: &[Op], constants: &mut dyn Iterator<Item = u64>, is_first| {
            constants.for_each(|bits| all.extend(ops.iter().map(|&op| (op, bits & mask, is_first))));
        };
        let and = |extra: &'static [u64]| constants.iter().chain(extra).copied();
        if sort == Sort::BOOL {
            each(&[Op::Plain(Xor)], &mut [1].into_iter(), false);
        } else if sort.is_float() {
            each(
                &[Oeq, Une, Olt, Ole, Ogt, Oge, FUlt, FUle, FUgt, FUge, Ord, Uno].map(Op::Compare),
                &mut and(&[0]),
                false,
            );
        } else if sort.is_number() {
            each(
                &[Add, And, Or, Xor].map(Op::Plain),
                &mut and(&[u64::MAX, 1]).chain(constants.iter().flat_map(|bits| [!bits, bits.wrapping_neg()])),
                false,
            );
            each(&[Op::Plain(Sub)], &mut and(&[0]), true);
            each(&[Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge].map(Op::Compare), &mut and(&[0]), false);
            each(
                &[Intrinsic::UMin, Intrinsic::UMax, Intrinsic::SMin, Intrinsic::SMax].map(Op::Call),
                &mut and(&[0]),
                false,
            );
            let mut amounts = and(&[1]).chain([width - 1]).filter(|&amount| amount < width && self.has_shifts);
            each(&[Shl, LShr, AShr].map(Op::Plain), &mut amounts, false);
            if self.binary_operations(sort).contains(&Op::Plain(Shl)) {
                each(&[Shl, LShr].map(Op::Plain), &mut and(&[1, u64::MAX]), true);
            }
            for op in
                [Mul, UDiv, SDiv, URem, SRem].map(Op::Plain).into_iter().filter(|&op| self.has(|other| other == op))
            {
                each(&[op], &mut and(&[]).filter(|&bits| bits != 0 && bits != mask), false);
            }
        }
        all
    }

    /// For each last operation that can be undone, what its other operand must be.
    fn inner_goals(&mut self, goal: &Goal) -> Vec<Goal> {
        let (sort, mut goals) = (goal.sort, Vec::new());
        let mut add = |bank: &Self, op: Op, args: &[usize], inner: Sort, care: Rows, value: &dyn Fn(usize) -> u64| {
            let outer = Node::new(op, sort, if args[0] == HOLE { inner } else { bank.nodes[args[0]].sort }, args);
            let values: Column = std::array::from_fn(|row| value(row) & inner.mask());
            let operands = |row: usize| {
                outer.padded_args().map(|arg| if arg == HOLE { values[row] } else { bank.columns[arg][row] })
            };
            let outer_cost = outer
                .args()
                .filter(|&arg| arg != HOLE)
                .fold(Cost::default().plus(1), |cost, arg| cost.and(bank.costs[arg]));
            if care != 0 && Self::fits(goal, op, outer.from, operands) {
                goals.push(Goal { outer: Some(outer), outer_cost, ..Goal::new(inner, values, care) });
            }
        };
        let wanted = |row: usize| goal.values[row];
        let mut others = self.operands[..self.own_operands].to_vec();
        if sort.kind == Kind::Int {
            let [zero, ones] = [0, u64::MAX].map(|bits| self.constant(sort, bits));
            others.extend([ones, zero]);
            for inner in self
                .sorts()
                .into_iter()
                .chain([Sort::BOOL])
                .filter(|inner| inner.kind == Kind::Int && inner.width < sort.width)
            {
                [Opcode::ZExt, Opcode::SExt]
                    .into_iter()
                    .for_each(|op| add(self, Op::Plain(op), &[HOLE], inner, goal.care, &wanted));
            }
        }
        others.extend(
            (0..self.cone.root())
                .filter(|&at| self.nodes[at].constant().is_some_and(|bits| bits != 0 && bits != sort.mask())),
        );
        for &other in others.iter().filter(|&&other| self.nodes[other].sort == sort) {
            let column = &self.columns[other];
            if sort.kind == Kind::Int && self.nodes[other].constant() != Some(0) {
                add(self, Op::Plain(Opcode::Xor), &[HOLE, other], sort, goal.care, &|row| wanted(row) ^ column[row]);
            }
            if sort.is_number() {
                add(self, Op::Plain(Opcode::Sub), &[other, HOLE], sort, goal.care, &|row| {
                    column[row].wrapping_sub(wanted(row))
                });
                add(self, Op::Plain(Opcode::Add), &[HOLE, other], sort, goal.care, &|row| {
                    wanted(row).wrapping_sub(column[row])
                });
            }
            for &condition in self.operands[..self.own_operands].iter().filter(|&&at| self.nodes[at].sort == Sort::BOOL)
            {
                let (select, taken) =
                    (Op::Plain(Opcode::Select), rows_where(self.samples.len, |row| self.columns[condition][row] != 0));
                add(self, select, &[condition, HOLE, other], sort, goal.care & taken, &wanted);
                add(self, select, &[condition, other, HOLE], sort, goal.care & !taken, &wanted);
            }
        }
        goals
    }
}
