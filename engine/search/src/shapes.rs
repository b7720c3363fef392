//! Guesses whose last operation is on entries of the bank.

use irmill_ir::{Intrinsic, Opcode, Predicate};
use smallvec::SmallVec;

use crate::bank::{Bank, Found, Goal, NOTHING};
use crate::cone::{Kind, Op, Sort, members};
use crate::samples::{Rows, apply, float_order, rows_where};

type Entries = SmallVec<[usize; 16]>;

/// An arm of a select.
#[derive(Clone, Copy)]
enum Arm {
    Entry(usize),
    Constant(u64),
}

impl Bank<'_> {
    /// The operands before position `first` have been tried with each other already.
    pub fn try_operations(&mut self, goal: &Goal, first: usize) -> Found {
        let usable = |bank: &Self, entries: &[usize]| -> Entries {
            entries.iter().copied().filter(|&entry| bank.affords(goal, bank.costs[entry].plus(1))).collect()
        };
        let (all, untried, own) = (
            usable(self, &self.operands),
            usable(self, &self.operands[first..]),
            usable(self, &self.operands[..self.own_operands]),
        );
        if !self.spend(8 * all.len() as u32) {
            return NOTHING;
        }
        for &entry in &untried {
            let from = self.nodes[entry].sort;
            for op in self.unary_operations(from, goal.sort) {
                self.try_operation(goal, op, &[entry])?;
            }
            self.try_with_constant(goal, entry)?;
        }
        let alike: Entries = all.iter().copied().filter(|&entry| self.nodes[entry].sort == goal.sort).collect();
        for op in self.binary_operations(goal.sort) {
            match op {
                Op::Plain(Opcode::Add | Opcode::Sub | Opcode::Xor) if alike.len() > 8 => {
                    self.try_invertible(goal, op, &alike)?
                }
                Op::Plain(Opcode::And | Opcode::Or)
                | Op::Call(Intrinsic::UMin | Intrinsic::UMax | Intrinsic::SMin | Intrinsic::SMax) => {
                    // Each operand of these leaves their result as it is.
                    let absorbs = |&entry: &usize| {
                        Self::fits(goal, op, goal.sort, |row| [self.columns[entry][row], goal.values[row], 0])
                    };
                    let bounds: Entries = alike.iter().copied().filter(absorbs).collect();
                    self.try_pairs(goal, &bounds, &bounds, |bank, pair| bank.try_operation(goal, op, &pair))?;
                }
                _ => self.try_pairs(goal, &alike, &own, |bank, pair| bank.try_both_orders(goal, op, pair))?,
            }
        }
        if goal.sort == Sort::BOOL {
            self.try_pairs(goal, &untried, &own, |bank, pair| bank.try_compares(goal, pair))?;
        } else if goal.sort.is_number() {
            self.try_pairs(goal, &untried, &own, |bank, pair| bank.try_idioms(goal, pair))?;
        }
        self.try_selects(goal, &all, &alike)?;
        all.iter().try_for_each(|&entry| self.try_with_two_constants(goal, entry))
    }

    #[inline]
    fn try_operation(&mut self, goal: &Goal, op: Op, args: &[usize]) -> Found {
        let [a, b, c] = [0, 1, 2].map(|index| &self.columns[args[index.min(args.len() - 1)]]);
        if !Self::fits(goal, op, self.nodes[args[0]].sort, |row| [a[row], b[row], c[row]]) {
            return NOTHING;
        }
        self.offer(goal, |bank| bank.operation(op, goal.sort, args))
    }

    fn try_both_orders(&mut self, goal: &Goal, op: Op, [left, right]: [usize; 2]) -> Found {
        self.try_operation(goal, op, &[left, right])?;
        self.try_operation(goal, op, &[right, left])
    }

    /// Each pair of one sort that leaves room for an operation on it.
    #[inline]
    fn try_pairs(
        &mut self,
        goal: &Goal,
        lefts: &[usize],
        rights: &[usize],
        mut attempt: impl FnMut(&mut Self, [usize; 2]) -> Found,
    ) -> Found {
        for &left in lefts {
            for &right in rights {
                if self.nodes[left].sort == self.nodes[right].sort
                    && self.affords(goal, self.costs[left].and(self.costs[right]).plus(1))
                    && self.spend(1)
                {
                    attempt(self, [left, right])?;
                }
            }
        }
        NOTHING
    }

    /// One operand says what the other must be, which is looked up by its first rows.
    fn try_invertible(&mut self, goal: &Goal, op: Op, entries: &[usize]) -> Found {
        let probes = if goal.sort == Sort::BOOL { 24 } else { 6 };
        let key = |value: &dyn Fn(usize) -> u64| {
            goal.rows().take(probes).fold(0u64, |key, row| key.wrapping_mul(0x1_0000_01b3) ^ value(row))
        };
        let mut index: Vec<(u64, usize)> =
            entries.iter().map(|&entry| (key(&|row| self.columns[entry][row]), entry)).collect();
        index.sort_unstable();
        let inverse = Op::Plain(match op {
            Op::Plain(Opcode::Add) => Opcode::Sub,
            Op::Plain(Opcode::Sub) => Opcode::Add,
            _ => Opcode::Xor,
        });
        for &right in entries {
            let wanted =
                key(&|row| apply(inverse, goal.sort, goal.sort, [goal.values[row], self.columns[right][row], 0]));
            for &(_, left) in
                index[index.partition_point(|&(key, _)| key < wanted)..].iter().take_while(|&&(key, _)| key == wanted)
            {
                self.try_pairs(goal, &[left], &[right], |bank, pair| bank.try_operation(goal, op, &pair))?;
            }
        }
        NOTHING
    }

    fn try_compares(&mut self, goal: &Goal, [left, right]: [usize; 2]) -> Found {
        use Predicate::*;
        let sort = self.nodes[left].sort;
        if left == right || !self.may_compare(sort) {
            return NOTHING;
        }
        // As in a float predicate: 1 for equal, 2 for greater, 4 for less. A signed order is four bits further up.
        let order = |row: usize| {
            let (a, b) = (self.columns[left][row], self.columns[right][row]);
            let of = |order: std::cmp::Ordering| [4, 1, 2][(order as i8 + 1) as usize];
            if sort.is_float() {
                float_order(sort, a, b) * 0x11
            } else {
                of(a.cmp(&b)) | of(sort.signed(a).cmp(&sort.signed(b))) << 4
            }
        };
        let mut seen = [0u8; 2];
        for row in goal.rows() {
            seen[goal.values[row] as usize] |= order(row);
            if seen[0] & seen[1] & 0x0f != 0 && seen[0] & seen[1] & 0xf0 != 0 {
                return NOTHING;
            }
        }
        let predicates =
            if sort.is_float() { &Predicate::ALL[1..15] } else { &[Eq, Ne, Ult, Ugt, Slt, Sgt, Ule, Uge, Sle, Sge] };
        predicates.iter().try_for_each(|&predicate| self.try_operation(goal, Op::Compare(predicate), &[left, right]))
    }

    /// Equal pointers cannot stand for each other, so those that are chosen between are not compared.
    pub fn may_compare(&self, sort: Sort) -> bool {
        sort.kind != Kind::Opaque || self.nodes[self.cone.root()].sort != sort
    }

    /// Three-way compares, saturating arithmetic and funnel shifts.
    fn try_idioms(&mut self, goal: &Goal, pair @ [left, right]: [usize; 2]) -> Found {
        use Intrinsic::*;
        let sort = self.nodes[left].sort;
        if sort.is_number() && left != right {
            let fitting =
                if sort == goal.sort { &[SCmp, UCmp, UAddSat, USubSat, SAddSat, SSubSat][..] } else { &[SCmp, UCmp] };
            let probe = goal.rows().next().unwrap_or(0);
            let (a, b, wanted) = (self.columns[left][probe], self.columns[right][probe], goal.values[probe]);
            let results =
                [0, 1, u64::MAX, sort.sign(), sort.sign() - 1, a.wrapping_add(b), a.wrapping_sub(b), b.wrapping_sub(a)];
            if results.iter().any(|result| result & goal.sort.mask() == wanted) {
                fitting.iter().try_for_each(|&intrinsic| self.try_both_orders(goal, Op::Call(intrinsic), pair))?;
            }
        }
        if sort != goal.sort || !self.has_amounts {
            return NOTHING;
        }
        // With `left` as the amount, and then with a constant one.
        for index in 0..self.own_operands {
            let other = self.operands[index];
            if self.nodes[other].sort == sort
                && self.nodes[other].is_leaf()
                && self.nodes[right].is_leaf()
                && !goal.has_outer()
            {
                [Fshl, Fshr]
                    .into_iter()
                    .try_for_each(|shift| self.try_operation(goal, Op::Call(shift), &[right, other, left]))?;
            }
        }
        if left >= self.cone.nodes.len() || goal.has_outer() {
            return NOTHING;
        }
        for amount in 1..u64::from(sort.width) {
            let funnel = |row: usize| {
                (self.columns[left][row] << amount | self.columns[right][row] >> (u64::from(sort.width) - amount))
                    & sort.mask()
            };
            if goal.rows().all(|row| funnel(row) == goal.values[row]) {
                self.offer(goal, |bank| {
                    let amount = bank.constant(sort, amount);
                    bank.operation(Op::Call(Fshl), sort, &[left, right, amount])
                })?;
            }
        }
        NOTHING
    }

    fn try_selects(&mut self, goal: &Goal, all: &[usize], alike: &[usize]) -> Found {
        let conditions: Entries = all.iter().copied().filter(|&entry| self.nodes[entry].sort == Sort::BOOL).collect();
        if conditions.is_empty() {
            return NOTHING;
        }
        let len = 64 - goal.care.leading_zeros() as usize;
        let agreement =
            |&entry: &usize| (entry, goal.care & rows_where(len, |row| self.columns[entry][row] == goal.values[row]));
        let agreements: Vec<(usize, Rows)> = alike.iter().map(agreement).filter(|&(_, rows)| rows != 0).collect();
        let constants = self.constants(goal.sort);
        for condition in conditions {
            let taken = rows_where(len, |row| self.columns[condition][row] != 0);
            let arms = |rows: Rows| -> SmallVec<[Arm; 3]> {
                let Some(bits) = members(rows).next().map(|row| goal.values[row]) else { return SmallVec::new() };
                // A constant that few rows show is likely chance, unless the cone has it.
                let is_likely =
                    bits == 0 || goal.sort.kind != Kind::Opaque && (rows.count_ones() > 2 || constants.contains(&bits));
                let constant =
                    (is_likely && members(rows).all(|row| goal.values[row] == bits)).then_some(Arm::Constant(bits));
                let entries = agreements.iter().filter(|&&(entry, agrees)| rows & !agrees == 0 && entry != condition);
                constant.into_iter().chain(entries.take(2).map(|&(entry, _)| Arm::Entry(entry))).collect()
            };
            let (trues, falses) = (arms(goal.care & taken), arms(goal.care & !taken));
            for arms in trues.iter().flat_map(|&if_true| falses.iter().map(move |&if_false| [if_true, if_false])) {
                let with = |cost: crate::bank::Cost, arm| {
                    if let Arm::Entry(entry) = arm { cost.and(self.costs[entry]) } else { cost }
                };
                if self.affords(goal, arms.into_iter().fold(self.costs[condition].plus(1), with)) {
                    self.offer(goal, |bank| {
                        let [if_true, if_false] = arms.map(|arm| match arm {
                            Arm::Entry(entry) => entry,
                            Arm::Constant(bits) => bank.constant(goal.sort, bits),
                        });
                        bank.operation(Op::Plain(Opcode::Select), goal.sort, &[condition, if_true, if_false])
                    })?;
                }
            }
        }
        NOTHING
    }
}
