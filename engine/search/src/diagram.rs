//! Binary decision diagrams: boolean functions in a form in which equal functions are the same node.

use rustc_hash::FxHashMap;

/// A function: twice the number of its node, and one more if it is that node's negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bit(u32);

impl Bit {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn of(truth: bool) -> Self {
        Self(truth.into())
    }

    fn negated_like(self, other: Self) -> Self {
        Self(self.0 ^ other.0 & 1)
    }
}

impl std::ops::Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// The function for each value of a variable. That for false is never a negation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decision {
    /// The higher is decided first. The constant's is zero.
    variable: u32,
    cases: [Bit; 2],
}

pub struct Diagram {
    decisions: Vec<Decision>,
    numbers: FxHashMap<Decision, Bit>,
    choices: FxHashMap<[Bit; 3], Bit>,
    /// At zero, all results are meaningless.
    pub steps_left: u32,
}

impl Diagram {
    pub fn new(steps_left: u32) -> Self {
        let decisions = vec![Decision { variable: 0, cases: [Bit::FALSE; 2] }];
        let (numbers, choices) = (
            FxHashMap::with_capacity_and_hasher(400, Default::default()),
            FxHashMap::with_capacity_and_hasher(800, Default::default()),
        );
        Self { decisions, numbers, choices, steps_left }
    }

    /// Any number but zero names a variable.
    pub fn variable(&mut self, variable: u32) -> Bit {
        self.decide(variable, [Bit::FALSE, Bit::TRUE])
    }

    fn decide(&mut self, variable: u32, [low, high]: [Bit; 2]) -> Bit {
        if low == high {
            return low;
        }
        let decision = Decision { variable, cases: [low, high].map(|case| case.negated_like(low)) };
        let number = self.numbers.entry(decision).or_insert_with(|| {
            self.decisions.push(decision);
            Bit(2 * (self.decisions.len() as u32 - 1))
        });
        number.negated_like(low)
    }

    fn top(&self, bit: Bit) -> u32 {
        self.decisions[bit.0 as usize / 2].variable
    }

    fn case(&self, bit: Bit, variable: u32, value: usize) -> Bit {
        let decision = &self.decisions[bit.0 as usize / 2];
        if decision.variable == variable { decision.cases[value].negated_like(bit) } else { bit }
    }

    pub fn choose(&mut self, condition: Bit, if_true: Bit, if_false: Bit) -> Bit {
        let settled = |arm: Bit, truth: bool| {
            if arm.0 / 2 == condition.0 / 2 { Bit::of((arm == condition) == truth) } else { arm }
        };
        let key = match (condition, settled(if_true, true), settled(if_false, false)) {
            (Bit::TRUE, ..) => return if_true,
            (Bit::FALSE, ..) => return if_false,
            (_, Bit::TRUE, Bit::FALSE) => return condition,
            (_, Bit::FALSE, Bit::TRUE) => return !condition,
            (_, first, second) if first == second => return first,
            (_, first, second) if condition.0 & 1 == 0 => [condition, first, second],
            (_, first, second) => [!condition, second, first],
        };
        let sign = key[1];
        let key = [key[0], key[1].negated_like(sign), key[2].negated_like(sign)];
        if let Some(known) = self.choices.get(&key) {
            return known.negated_like(sign);
        }
        if self.steps_left == 0 {
            return Bit::FALSE;
        }
        self.steps_left -= 1;
        let variable = self.top(key[0]).max(self.top(key[1])).max(self.top(key[2]));
        let cases = [0, 1].map(|value| {
            let [condition, if_true, if_false] = key.map(|bit| self.case(bit, variable, value));
            self.choose(condition, if_true, if_false)
        });
        let result = self.decide(variable, cases);
        self.choices.insert(key, result);
        result.negated_like(sign)
    }

    pub fn and(&mut self, left: Bit, right: Bit) -> Bit {
        self.choose(left, right, Bit::FALSE)
    }

    pub fn or(&mut self, left: Bit, right: Bit) -> Bit {
        self.choose(left, Bit::TRUE, right)
    }

    pub fn xor(&mut self, left: Bit, right: Bit) -> Bit {
        self.choose(left, !right, right)
    }

    pub fn any(&mut self, bits: impl IntoIterator<Item = Bit>) -> Bit {
        bits.into_iter().fold(Bit::FALSE, |any, bit| self.or(bit, any))
    }

    /// The variables that cannot have the preferred value if a function other than false is to hold.
    pub fn exceptions(&self, mut bit: Bit, preferred: bool) -> Vec<u32> {
        let mut exceptions = Vec::new();
        while let variable @ 1.. = self.top(bit) {
            let is_possible = self.case(bit, variable, preferred.into()) != Bit::FALSE;
            exceptions.extend((!is_possible).then_some(variable));
            bit = self.case(bit, variable, (preferred == is_possible).into());
        }
        exceptions
    }
}
