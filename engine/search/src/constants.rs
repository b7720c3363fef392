//! Guesses whose last operations have constants, which are worked out from the samples.

use irmill_analysis::floats::Classes;
use irmill_ir::{Intrinsic, Opcode, Predicate};
use smallvec::SmallVec;

use crate::bank::{Bank, Found, Goal, NOTHING};
use crate::cone::{Op, Sort, members};
use crate::samples::{Rows, apply};

/// The number that an odd one must be multiplied by to give one. Each round doubles the bits that are right.
fn inverse(odd: u64) -> u64 {
    (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))))
}

/// The smallest factor that makes each first number the second, going by the pair that fixes most of its bits.
fn factor(sort: Sort, pairs: impl Iterator<Item = [u64; 2]>) -> Option<u64> {
    let [given, wanted] =
        pairs.filter(|&[given, _]| given & sort.mask() != 0).min_by_key(|[given, _]| given.trailing_zeros())?;
    let lost = given.trailing_zeros();
    Some(
        Sort::int(sort.width - lost as u8).signed((wanted >> lost).wrapping_mul(inverse(given >> lost))) as u64
            & sort.mask(),
    )
}

impl Bank<'_> {
    #[inline(always)]
    fn try_constant(&mut self, goal: &Goal, op: Op, entry: usize, bits: u64) -> Found {
        let from = self.nodes[entry].sort;
        if !Self::fits(goal, op, from, |row| [self.columns[entry][row], bits & from.mask(), 0]) {
            return NOTHING;
        }
        self.offer(goal, |bank| {
            let constant = bank.constant(from, bits);
            bank.operation(op, goal.sort, &[entry, constant])
        })
    }

    fn try_constant_first(&mut self, goal: &Goal, op: Op, bits: u64, entry: usize) -> Found {
        if !Self::fits(goal, op, goal.sort, |row| [bits & goal.sort.mask(), self.columns[entry][row], 0]) {
            return NOTHING;
        }
        self.offer(goal, |bank| {
            let constant = bank.constant(goal.sort, bits);
            bank.operation(op, goal.sort, &[constant, entry])
        })
    }

    pub fn try_with_constant(&mut self, goal: &Goal, entry: usize) -> Found {
        let (from, Some(first)) = (self.nodes[entry].sort, goal.rows().next()) else { return NOTHING };
        match goal.sort {
            Sort::BOOL if from == Sort::BOOL => self.try_constant(goal, Op::Plain(Opcode::Xor), entry, 1),
            Sort::BOOL if from.is_float() => self.try_float_tests(goal, entry),
            Sort::BOOL if from.is_number() => self.try_thresholds(goal, entry),
            Sort::BOOL => [Predicate::Eq, Predicate::Ne]
                .into_iter()
                .try_for_each(|test| self.try_constant(goal, Op::Compare(test), entry, 0)),
            to if to == from && to.is_float() => {
                self.try_constant_first(goal, Op::Call(Intrinsic::CopySign), goal.values[first] & !to.sign(), entry)
            }
            to if to.is_number() && from.is_number() => {
                if let Some(row) = goal
                    .rows()
                    .find(|&row| goal.values[row] == 0)
                    .filter(|_| goal.values[first] == 1 || goal.values[first] == to.mask())
                {
                    let bits = self.columns[entry][row];
                    [Intrinsic::SCmp, Intrinsic::UCmp]
                        .into_iter()
                        .try_for_each(|order| self.try_constant(goal, Op::Call(order), entry, bits))?;
                }
                if to == from { self.try_arithmetic(goal, entry, first) } else { NOTHING }
            }
            _ => NOTHING,
        }
    }

    fn try_arithmetic(&mut self, goal: &Goal, entry: usize, first: usize) -> Found {
        use {Intrinsic::*, Opcode::*};
        let (sort, wanted, given) = (goal.sort, goal.values[first], self.columns[entry][first]);
        let (any, all) =
            goal.rows().fold((0, u64::MAX), |(any, all), row| (any | goal.values[row], all & goal.values[row]));
        self.try_constant(goal, Op::Plain(And), entry, any)?;
        self.try_constant(goal, Op::Plain(Or), entry, all)?;
        self.try_constant(goal, Op::Plain(Xor), entry, wanted ^ given)?;
        self.try_constant(goal, Op::Plain(Add), entry, wanted.wrapping_sub(given))?;
        self.try_constant_first(goal, Op::Plain(Sub), wanted.wrapping_add(given), entry)?;
        if let Some(row) = goal.rows().find(|&row| goal.values[row] != self.columns[entry][row]) {
            [UMin, UMax, SMin, SMax]
                .into_iter()
                .try_for_each(|bound| self.try_constant(goal, Op::Call(bound), entry, goal.values[row]))?;
        }
        let row = goal
            .rows()
            .find(|&row| ![0, sort.mask(), sort.sign(), sort.sign() - 1].contains(&goal.values[row]))
            .unwrap_or(first);
        let (wanted, given) = (goal.values[row], self.columns[entry][row]);
        if self.has_shifts {
            for op in [Shl, LShr, AShr].map(Op::Plain) {
                for amount in
                    (1..sort.width.into()).filter(|&amount| apply(op, sort, sort, [given, amount, 0]) == wanted)
                {
                    self.try_constant(goal, op, entry, amount)?;
                }
            }
            if let Some(factor) = factor(sort, goal.rows().map(|row| [self.columns[entry][row], goal.values[row]])) {
                self.try_constant(goal, Op::Plain(Mul), entry, factor)?;
            }
            if given < sort.width.into() {
                let unshifted = goal.rows().find(|&row| self.columns[entry][row] == 0).map(|row| goal.values[row]);
                for bits in unshifted.into_iter().chain(self.constants(sort)) {
                    [Shl, LShr, AShr]
                        .into_iter()
                        .try_for_each(|op| self.try_constant_first(goal, Op::Plain(op), bits, entry))?;
                }
            }
        }
        if self.has(|op| matches!(op, Op::Plain(op) if op.is_int_division())) {
            let constants = self.constants(sort);
            let mixed = constants.iter().flat_map(|&a| {
                constants.iter().flat_map(move |&b| {
                    [a.wrapping_mul(b), a.checked_div(b).unwrap_or(a), a.unbounded_shl(b as u32), a.wrapping_neg()]
                })
            });
            for divisor in constants
                .iter()
                .copied()
                .chain(mixed)
                .map(|bits| bits & sort.mask())
                .filter(|&bits| bits > 1 && bits != sort.mask())
            {
                [UDiv, SDiv, URem, SRem]
                    .into_iter()
                    .try_for_each(|op| self.try_constant(goal, Op::Plain(op), entry, divisor))?;
            }
        }
        self.try_constant(goal, Op::Call(USubSat), entry, given.wrapping_sub(wanted))?;
        self.try_constant_first(goal, Op::Call(USubSat), given.wrapping_add(wanted), entry)?;
        [UAddSat, SAddSat]
            .into_iter()
            .try_for_each(|sum| self.try_constant(goal, Op::Call(sum), entry, wanted.wrapping_sub(given)))
    }

    /// The least and greatest of an entry's values in some rows, counted from `origin` on.
    fn extent(&self, entry: usize, rows: Rows, origin: u64) -> [u64; 2] {
        let mask = self.nodes[entry].sort.mask();
        let distances = members(rows).map(|row| self.columns[entry][row].wrapping_sub(origin) & mask);
        distances.fold([u64::MAX, 0], |[least, greatest], distance| [least.min(distance), greatest.max(distance)])
    }

    fn try_thresholds(&mut self, goal: &Goal, entry: usize) -> Found {
        use Predicate::*;
        let (sort, rows) = (self.nodes[entry].sort, goal.split);
        if rows.contains(&0) {
            return NOTHING;
        }
        for (test, rows) in [(Eq, rows[1]), (Ne, rows[0])] {
            self.try_constant(goal, Op::Compare(test), entry, self.columns[entry][rows.trailing_zeros() as usize])?;
        }
        for (origin, less) in [(0, Ult), (sort.sign(), Slt)] {
            let [falses, trues] = rows.map(|rows| self.extent(entry, rows, origin));
            // The border lies above `low`, and at or below `high`.
            let (predicate, low, high) = match () {
                () if trues[1] < falses[0] => (less, trues[1], falses[0]),
                () if falses[1] < trues[0] => (less.swapped(), falses[1], trues[0]),
                () => continue,
            };
            let named = self
                .constants(sort)
                .into_iter()
                .chain([0])
                .flat_map(|bits| [bits, bits.wrapping_add(1)].map(|bits| (bits ^ origin) & sort.mask()));
            let mut borders: SmallVec<[u64; 4]> =
                named.filter(|&border| low < border && border <= high).take(1).collect();
            borders.push(low + 1);
            for border in borders {
                self.try_constant(
                    goal,
                    Op::Compare(predicate),
                    entry,
                    (border - u64::from(predicate != less)) ^ origin,
                )?;
            }
        }
        NOTHING
    }

    fn try_float_tests(&mut self, goal: &Goal, entry: usize) -> Found {
        let sort = self.nodes[entry].sort;
        for size in [0, sort.infinity()].into_iter().chain(self.constants(sort)) {
            for &predicate in &Predicate::ALL[1..15] {
                [size, size ^ sort.sign()]
                    .into_iter()
                    .try_for_each(|bits| self.try_constant(goal, Op::Compare(predicate), entry, bits))?;
            }
        }
        let [falses, trues] =
            goal.split.map(|rows| members(rows).map(|row| sort.class(self.columns[entry][row])).collect::<Classes>());
        if falses.intersects(trues) {
            return NOTHING;
        }
        self.offer(goal, |bank| bank.operation(Op::IsClass(trues), Sort::BOOL, &[entry]))
    }

    /// Tests of a run or of some bits, fields, and linear functions.
    pub fn try_with_two_constants(&mut self, goal: &Goal, entry: usize) -> Found {
        use Opcode::*;
        let (sort, Some(first)) = (self.nodes[entry].sort, goal.rows().next()) else { return NOTHING };
        if !sort.is_number()
            || !self.affords(goal, self.costs[entry].plus(2))
            || goal.sort != sort && goal.sort != Sort::BOOL
        {
            return NOTHING;
        }
        let twice = |bank: &mut Self, [(inner, a), (outer, b)]: [(Op, u64); 2]| {
            let operands = |row: usize| {
                [apply(inner, sort, sort, [bank.columns[entry][row], a & sort.mask(), 0]), b & sort.mask(), 0]
            };
            if !Self::fits(goal, outer, sort, operands) {
                return NOTHING;
            }
            bank.offer(goal, |bank| {
                let inner = bank.by_constant(inner, entry, a);
                bank.by_constant(outer, inner, b)
            })
        };
        let column = self.columns[entry];
        if goal.sort == Sort::BOOL {
            let rows = goal.split;
            if rows.contains(&0) {
                return NOTHING;
            }
            for (test, rows) in [(Predicate::Eq, rows[1]), (Predicate::Ne, rows[0])] {
                let one = column[rows.trailing_zeros() as usize];
                let fixed = !members(rows).fold(0, |varying, row| varying | column[row] ^ one);
                twice(self, [(Op::Plain(And), fixed), (Op::Compare(test), one & fixed)])?;
            }
            let origin = column[rows[0].trailing_zeros() as usize];
            let [least, greatest] = self.extent(entry, rows[1], origin);
            let count = (greatest - least).wrapping_add(1);
            return twice(
                self,
                [(Op::Plain(Add), origin.wrapping_add(least).wrapping_neg()), (Op::Compare(Predicate::Ult), count)],
            );
        }
        let (given, wanted) = (column[first], goal.values[first]);
        let varying = goal.rows().fold(0, |varying, row| varying | goal.values[row] ^ wanted);
        twice(self, [(Op::Plain(And), varying), (Op::Plain(Xor), wanted ^ given & varying)])?;
        if self.has_shifts {
            let any = varying | wanted;
            for (op, amount) in [Shl, LShr, AShr]
                .into_iter()
                .flat_map(|op| (1..sort.width.into()).map(move |amount| (Op::Plain(op), amount)))
            {
                if apply(op, sort, sort, [given, amount, 0]) & any == wanted {
                    twice(self, [(op, amount), (Op::Plain(And), any)])?;
                }
            }
            if let Some(slope) = factor(
                sort,
                goal.rows().map(|row| [column[row].wrapping_sub(given), goal.values[row].wrapping_sub(wanted)]),
            ) {
                twice(
                    self,
                    [(Op::Plain(Mul), slope), (Op::Plain(Add), wanted.wrapping_sub(given.wrapping_mul(slope)))],
                )?;
            }
        }
        NOTHING
    }
}
