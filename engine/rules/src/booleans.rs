//! Truth tables with poison and undef for three boolean inputs, and the search for the shortest form of each.

use std::fmt::Write;

/// The longest formula that is searched for, freezes aside.
const MAX_OPERATIONS: usize = 5;

/// What a value may be for each of the 64 ways that three inputs can be false, true, poison or undef. Each use of an
/// undef chooses anew. Row `r` gives input `n` the state `r >> 2n & 3`, in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Table {
    pub may_be_false: u64,
    pub may_be_true: u64,
    pub may_be_poison: u64,
}

/// The rows in which input `n` has a state.
const fn rows(input: usize, state: u32) -> u64 {
    [0x1111_1111_1111_1111, 0x000f_000f_000f_000f, 0xffff][input] << (state << (2 * input))
}

impl Table {
    pub const fn constant(truth: bool) -> Self {
        let all = if truth { u64::MAX } else { 0 };
        Self { may_be_false: !all, may_be_true: all, may_be_poison: 0 }
    }

    pub const fn input(input: usize) -> Self {
        let undef = rows(input, 3);
        Self {
            may_be_false: rows(input, 0) | undef,
            may_be_true: rows(input, 1) | undef,
            may_be_poison: rows(input, 2),
        }
    }

    /// The rows in which an input is neither poison nor undef.
    pub const fn defined_rows(input: usize) -> u64 {
        rows(input, 0) | rows(input, 1)
    }

    pub fn select(self, if_true: Self, if_false: Self) -> Self {
        let choose = |part: fn(Self) -> u64| self.may_be_true & part(if_true) | self.may_be_false & part(if_false);
        Self {
            may_be_false: choose(|arm| arm.may_be_false),
            may_be_true: choose(|arm| arm.may_be_true),
            may_be_poison: choose(|arm| arm.may_be_poison) | self.may_be_poison,
        }
    }

    /// `gate` is one of the four with two operands. Unlike a select, they all let poison through.
    pub fn combine(self, gate: Gate, other: Self) -> Self {
        let opposite = Self { may_be_false: other.may_be_true, may_be_true: other.may_be_false, ..other };
        let result = match gate {
            Gate::And => self.select(other, Self::constant(false)),
            Gate::Or => self.select(Self::constant(true), other),
            Gate::Xor => self.select(opposite, other),
            _ => self.select(other, opposite),
        };
        Self { may_be_poison: self.may_be_poison | other.may_be_poison, ..result }
    }

    /// Whether this may stand for `source` in the given rows.
    pub fn refines(self, source: Self, rows: u64) -> bool {
        let extra =
            self.may_be_poison | self.may_be_false & !source.may_be_false | self.may_be_true & !source.may_be_true;
        extra & !source.may_be_poison & rows == 0
    }

    /// The plain truth table: a bit for each of the eight ways that the inputs can be false or true.
    pub fn function(self) -> usize {
        (0..8).map(|case| (self.may_be_true >> (case & 1 | (case & 2) << 1 | (case & 4) << 2) & 1) << case).sum::<u64>()
            as usize
    }

    /// The same formula over a frozen input, which turns poison and undef into either truth, once for all its uses.
    fn frozen(self, input: usize) -> Self {
        let step = 1 << (2 * input);
        let spread = |part: u64| {
            let either = part & rows(input, 0) | (part & rows(input, 1)) >> step;
            part & Self::defined_rows(input) | either << (2 * step) | either << (3 * step)
        };
        Self {
            may_be_false: spread(self.may_be_false),
            may_be_true: spread(self.may_be_true),
            may_be_poison: spread(self.may_be_poison),
        }
    }
}

/// One step of a formula in postfix order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    First,
    Second,
    Third,
    False,
    True,
    And,
    Or,
    Xor,
    Equal,
    Select,
}

#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub table: Table,
    /// Its operations and freezes.
    pub cost: u8,
    /// A bit for each input that is frozen first.
    pub frozen: u8,
    len: u8,
    gates: [Gate; 3 * MAX_OPERATIONS + 1],
}

impl Form {
    pub const fn new(
        [may_be_false, may_be_true, may_be_poison]: [u64; 3],
        cost: u8,
        frozen: u8,
        formula: &[Gate],
    ) -> Self {
        let mut gates = [Gate::False; 3 * MAX_OPERATIONS + 1];
        gates.split_at_mut(formula.len()).0.copy_from_slice(formula);
        Self {
            table: Table { may_be_false, may_be_true, may_be_poison },
            cost,
            frozen,
            len: formula.len() as u8,
            gates,
        }
    }

    pub fn gates(&self) -> &[Gate] {
        &self.gates[..self.len as usize]
    }

    fn of(table: Table, gate: Gate, operands: &[&Self]) -> Self {
        let formula: Vec<Gate> = operands.iter().flat_map(|operand| operand.gates()).copied().chain([gate]).collect();
        let cost = operands.iter().map(|operand| operand.cost).sum::<u8>() + u8::from(!operands.is_empty());
        Self { table, ..Self::new([0; 3], cost, 0, &formula) }
    }
}

/// For each plain truth table, the forms that no form as cheap can stand for. They are offered cheapest first.
struct Front(Vec<Vec<Form>>);

impl Front {
    fn offer(&mut self, table: Table, form: impl FnOnce() -> Form) {
        let forms = &mut self.0[table.function()];
        if !forms.iter().any(|known| known.table.refines(table, u64::MAX)) {
            let form = form();
            forms.retain(|known| known.cost < form.cost || !table.refines(known.table, u64::MAX));
            forms.push(form);
        }
    }

    fn costing(&self, cost: usize) -> Vec<Form> {
        self.0.iter().flatten().copied().filter(|form| usize::from(form.cost) == cost).collect()
    }
}

/// A part that another can stand for never makes a better whole, so only the front is built on.
fn formulas() -> Vec<Vec<Form>> {
    let mut front = Front(vec![Vec::new(); 256]);
    let leaves = [Table::input(0), Table::input(1), Table::input(2), Table::constant(false), Table::constant(true)];
    for (table, gate) in leaves.into_iter().zip([Gate::First, Gate::Second, Gate::Third, Gate::False, Gate::True]) {
        front.offer(table, || Form::of(table, gate, &[]));
    }
    let mut by_cost = vec![front.costing(0)];
    for below in 0..MAX_OPERATIONS {
        for (first_cost, second_cost) in
            (0..=below).flat_map(|first| (0..=below - first).map(move |second| (first, second)))
        {
            let third_cost = below - first_cost - second_cost;
            for (first, second) in by_cost[first_cost]
                .iter()
                .flat_map(|first| by_cost[second_cost].iter().map(move |second| (first, second)))
            {
                for gate in [Gate::And, Gate::Or, Gate::Xor, Gate::Equal].into_iter().filter(|_| third_cost == 0) {
                    let table = first.table.combine(gate, second.table);
                    front.offer(table, || Form::of(table, gate, &[first, second]));
                }
                for third in &by_cost[third_cost] {
                    let table = first.table.select(second.table, third.table);
                    front.offer(table, || Form::of(table, Gate::Select, &[first, second, third]));
                }
            }
        }
        by_cost.push(front.costing(below + 1));
    }
    by_cost
}

/// Rust for an array of 256 slices: for each plain truth table, its forms, cheapest first.
pub fn generate_forms() -> String {
    let with_freezes = |form: &Form, frozen: u8| {
        let table = (0..3).filter(|input| frozen >> input & 1 != 0).fold(form.table, Table::frozen);
        Form { table, frozen, cost: form.cost + frozen.count_ones() as u8, ..*form }
    };
    let mut all: Vec<Form> =
        formulas().iter().flatten().flat_map(|form| (0..8).map(move |frozen| with_freezes(form, frozen))).collect();
    all.sort_by_key(|form| (form.cost, form.frozen));
    let mut front = Front(vec![Vec::new(); 256]);
    all.into_iter().for_each(|form| front.offer(form.table, || form));

    let mut code = String::from("[\n");
    for forms in front.0 {
        code += "&[\n";
        for form in forms {
            let Table { may_be_false, may_be_true, may_be_poison } = form.table;
            _ = writeln!(
                code,
                "Form::new([{may_be_false}, {may_be_true}, {may_be_poison}], {}, {}, &{:?}),",
                form.cost,
                form.frozen,
                form.gates()
            );
        }
        code += "],\n";
    }
    code + "]\n"
}
