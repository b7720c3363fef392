//! A cone's values on a few inputs, one input to a row. They only guide the guessing.

use fastrand::Rng;
use irmill_analysis::fold::{int_binary, int_intrinsic};
use irmill_ir::{Flags, Intrinsic, Opcode, Predicate};
use smallvec::SmallVec;

use crate::cone::{Cone, Form, Node, Op, Sort, members};

const DRAWN_ROWS: usize = 32;
/// The first rows are wholly random, so that unequal values differ early.
const RANDOM_ROWS: usize = 3;

pub type Column = [u64; 64];
/// A set of rows.
pub type Rows = u64;

pub struct Samples {
    /// By node.
    pub columns: Vec<Column>,
    pub len: usize,
    /// Where all that is known holds, and the root is not poison.
    pub care: Rows,
}

/// The bit of a float predicate that stands for how two floats are ordered.
pub fn float_order(sort: Sort, left: u64, right: u64) -> u8 {
    let key = |bits: u64| if bits & sort.sign() != 0 { -((bits ^ sort.sign()) as i64) } else { bits as i64 };
    let order = match key(left).cmp(&key(right)) {
        _ if (left & !sort.sign()).max(right & !sort.sign()) > sort.infinity() => Predicate::Uno,
        std::cmp::Ordering::Less => Predicate::Olt,
        std::cmp::Ordering::Equal => Predicate::Oeq,
        std::cmp::Ordering::Greater => Predicate::Ogt,
    };
    order as u8
}

/// An operation's value, whatever its flags. Where there is none, it is some number.
#[inline(always)]
pub fn apply(op: Op, sort: Sort, from: Sort, [a, b, c]: [u64; 3]) -> u64 {
    let bits = match op {
        Op::Constant(bits) => bits,
        Op::Plain(Opcode::Add) => a.wrapping_add(b),
        Op::Plain(Opcode::Sub) => a.wrapping_sub(b),
        Op::Plain(Opcode::Mul) => a.wrapping_mul(b),
        Op::Plain(Opcode::And) => a & b,
        Op::Plain(Opcode::Or) => a | b,
        Op::Plain(Opcode::Xor) => a ^ b,
        Op::Plain(Opcode::Shl) => a << (b & 63),
        Op::Plain(Opcode::LShr) => a >> (b & 63),
        Op::Plain(Opcode::AShr) => (from.signed(a) >> (b & 63)) as u64,
        Op::Plain(Opcode::SExt) => from.signed(a) as u64,
        Op::Plain(Opcode::ZExt | Opcode::Trunc | Opcode::BitCast) | Op::First | Op::Input(_) => a,
        Op::Plain(Opcode::Select) => [c, b][a as usize & 1],
        Op::Plain(Opcode::FNeg) => a ^ sort.sign(),
        Op::Compare(Predicate::Eq) => (a == b).into(),
        Op::Compare(Predicate::Ne) => (a != b).into(),
        Op::Compare(Predicate::Ult) => (a < b).into(),
        Op::Compare(Predicate::Ugt) => (a > b).into(),
        Op::Compare(Predicate::Slt) => (from.signed(a) < from.signed(b)).into(),
        Op::Compare(Predicate::Sgt) => (from.signed(a) > from.signed(b)).into(),
        Op::Call(Intrinsic::UMin) => a.min(b),
        Op::Call(Intrinsic::UMax) => a.max(b),
        Op::Call(Intrinsic::SMin) => from.signed(a).min(from.signed(b)) as u64,
        Op::Call(Intrinsic::SMax) => from.signed(a).max(from.signed(b)) as u64,
        _ => apply_rare(op, sort, from, [a, b, c]),
    };
    bits & sort.mask()
}

fn apply_rare(op: Op, sort: Sort, from: Sort, args @ [a, b, _]: [u64; 3]) -> u64 {
    let ints @ [left, right, _] = args.map(|bits| from.number(bits));
    let int = match op {
        Op::Compare(predicate) if predicate.is_float() => {
            return (predicate as u8 & float_order(from, a, b) != 0).into();
        }
        Op::Compare(predicate) => return predicate.holds(left, right).into(),
        Op::IsClass(classes) => return classes.contains(from.class(a)).into(),
        Op::Overflows(op, flag) => return int_binary(op, flag, left, right).is_none().into(),
        Op::Call(Intrinsic::Fabs) => return a & !sort.sign(),
        Op::Call(Intrinsic::CopySign) => return a & !sort.sign() | b & sort.sign(),
        Op::Call(Intrinsic::UCmp) => return a.cmp(&b) as i64 as u64,
        Op::Call(Intrinsic::SCmp) => return left.signed().cmp(&right.signed()) as i64 as u64,
        Op::Call(intrinsic) => int_intrinsic(intrinsic, &ints),
        Op::Plain(op) | Op::Pair(op) => int_binary(op, Flags::NONE, left, right),
        Op::Input(_) | Op::Constant(_) | Op::First => None,
    };
    int.map_or(0, |int| int.unsigned() as u64)
}

/// Whether a node makes poison, or is undefined, on operands that are not poison.
pub fn breaks(node: &Node, args @ [a, b, _]: [u64; 3], value: u64) -> bool {
    let Node { sort, from, flags, .. } = *node;
    let has = |flag| flags.contains(flag);
    let is_barred = |sort: Sort, bits: u64| {
        let size = bits & !sort.sign();
        sort.is_float() && (has(Flags::NNAN) && size > sort.infinity() || has(Flags::NINF) && size == sort.infinity())
    };
    match node.op {
        Op::Plain(op) if op.is_int_binary() => int_binary(op, flags, from.number(a), from.number(b)).is_none(),
        Op::Plain(Opcode::Trunc) => {
            has(Flags::NUW) && value != a || has(Flags::NSW) && sort.signed(value) != from.signed(a)
        }
        Op::Plain(Opcode::ZExt) => has(Flags::NNEG) && a & from.sign() != 0,
        Op::Compare(predicate) if !predicate.is_float() => has(Flags::SAMESIGN) && (a ^ b) & from.sign() != 0,
        Op::Call(Intrinsic::Abs) => has(Flags::NSW) && a == from.sign(),
        Op::Call(Intrinsic::Ctlz | Intrinsic::Cttz) => has(Flags::NSW) && a == 0,
        _ => is_barred(sort, value) || args[..node.args().count()].iter().any(|&arg| is_barred(from, arg)),
    }
}

/// The first `len` rows of an operation.
pub fn evaluate(node: &Node, columns: &[Column], len: usize) -> Column {
    let mut column = [0; 64];
    if let Op::Constant(bits) = node.op {
        return [bits; 64];
    }
    let [a, b, c] = node.padded_args().map(|arg| &columns[arg]);
    // With the operation fixed, each loop is straight code.
    macro_rules! fill {
        ($($common:pat),*) => {
            match node.op {
                $(op @ $common => (0..len.min(64)).for_each(|row| column[row] = apply(op, node.sort, node.from, [a[row], b[row], c[row]])),)*
                op => (0..len.min(64)).for_each(|row| column[row] = apply(op, node.sort, node.from, [a[row], b[row], c[row]])),
            }
        };
    }
    use Opcode::*;
    fill!(
        Op::Plain(Add),
        Op::Plain(Sub),
        Op::Plain(And),
        Op::Plain(Or),
        Op::Plain(Xor),
        Op::Plain(Shl),
        Op::Plain(LShr),
        Op::Plain(ZExt | Trunc),
        Op::Plain(Select),
        Op::Compare(Predicate::Eq),
        Op::Compare(Predicate::Ult)
    );
    column
}

#[inline]
pub fn rows_where(len: usize, holds: impl Fn(usize) -> bool) -> Rows {
    (0..len.min(64)).fold(0, |rows, row| rows | Rows::from(holds(row)) << row)
}

/// Floats of each class, and at the borders between them.
pub fn special_floats(sort: Sort) -> impl Iterator<Item = u64> {
    let (normal, infinity) = (sort.least_normal(), sort.infinity());
    let sizes = [
        0,
        1,
        normal - 1,
        normal,
        infinity >> 1 & infinity,
        infinity - 1,
        infinity,
        infinity + 1,
        infinity + normal / 2,
    ];
    sizes.into_iter().flat_map(move |size| [size, size | sort.sign()])
}

impl Samples {
    pub fn draw(cone: &Cone, seed: u64) -> Self {
        let mut samples = Self { columns: vec![[0; 64]; cone.nodes.len()], len: DRAWN_ROWS, care: 0 };
        let (mut rng, amounts) = (Rng::with_seed(seed), cone.amounts());
        let constants: SmallVec<[u64; 8]> = cone.nodes.iter().filter_map(Node::constant).collect();
        let mut previous = None;
        for (at, node) in cone.nodes.iter().enumerate() {
            let Op::Input(input) = node.op else { continue };
            let (sort, input) = (node.sort, &cone.inputs[usize::from(input)]);
            let floats: SmallVec<[u64; 18]> =
                if sort.is_float() { special_floats(sort).collect() } else { SmallVec::new() };
            for row in 0..DRAWN_ROWS {
                let (random, choice) = (rng.u64(..), rng.u64(..));
                let pick = |among: &[u64]| among[(choice >> 8) as u32 as usize % among.len()];
                let nudge = [0, 0, 1, u64::MAX][(choice >> 4 & 3) as usize];
                let bits = match (choice & 7, previous) {
                    (1.., _) if amounts >> at & 1 != 0 => random % u64::from(sort.width),
                    _ if row < RANDOM_ROWS || sort.width == 1 => random,
                    (1, _) if !constants.is_empty() => pick(&constants).wrapping_add(nudge),
                    (2, Some(other)) => samples.value(other, row).wrapping_add(nudge),
                    _ if sort.is_float() => pick(&floats),
                    (3, _) => pick(&[0, u64::MAX, sort.sign(), sort.sign() - 1]),
                    (4, _) => random >> 60,
                    (5 | 6, _) => (sort.signed(random) >> ((choice >> 8) % u64::from(sort.width))) as u64,
                    _ => random,
                } & sort.mask();
                let is_outside = bits.wrapping_sub(input.start) & sort.mask() > input.span;
                let bits = if is_outside { input.start.wrapping_add(random % (input.span + 1)) } else { bits };
                samples.columns[at][row] = (bits & !input.zeros | input.ones) & sort.mask();
            }
            previous = Some(at);
        }
        samples.compute(cone);
        if samples.meet_compares(cone, &mut rng) {
            samples.compute(cone);
        }
        samples.find_care(cone);
        samples
    }

    /// Adds a row, given as each input's value.
    pub fn add(&mut self, cone: &Cone, inputs: &[u64]) {
        if self.len == 64 {
            return;
        }
        for (column, node) in self.columns.iter_mut().zip(&cone.nodes) {
            if let Op::Input(input) = node.op {
                column[self.len] = inputs[usize::from(input)];
            }
        }
        self.len += 1;
        self.compute(cone);
        self.find_care(cone);
    }

    /// The inputs of a row in which a guess is wrong.
    pub fn refutation(&self, cone: &Cone, guess: &Form) -> Option<Vec<u64>> {
        let mut columns = self.columns.clone();
        guess.nodes.iter().for_each(|node| columns.push(evaluate(node, &columns, self.len)));
        let row = members(self.care).find(|&row| columns[guess.result][row] != columns[cone.root()][row])?;
        let inputs = cone.nodes.iter().zip(&columns).filter(|(node, _)| matches!(node.op, Op::Input(_)));
        Some(inputs.map(|(_, column)| column[row]).collect())
    }

    fn value(&self, node: usize, row: usize) -> u64 {
        self.columns[node][row]
    }

    fn compute(&mut self, cone: &Cone) {
        for (at, node) in cone.nodes.iter().enumerate().filter(|(_, node)| !matches!(node.op, Op::Input(_))) {
            self.columns[at] = evaluate(node, &self.columns, self.len);
        }
    }

    /// Chance seldom makes two sides equal, so some rows are changed to bring them together.
    fn meet_compares(&mut self, cone: &Cone, rng: &mut Rng) -> bool {
        let compares = cone.nodes.iter().filter(|node| matches!(node.op, Op::Compare(_)));
        compares.fold(false, |_, compare| {
            let [left, right, _] = compare.padded_args();
            let is_equality = matches!(compare.op, Op::Compare(predicate) if predicate.is_equality());
            for row in members(u64::from(rng.u32(..)) >> RANDOM_ROWS << RANDOM_ROWS) {
                let nudge = if is_equality { 0 } else { [0, 0, 1, u64::MAX][rng.usize(..) & 3] };
                self.steer(cone, left, row, self.value(right, row).wrapping_add(nudge));
            }
            true
        })
    }

    /// Changes an input in one row so that a node is likely to have the wanted value.
    fn steer(&mut self, cone: &Cone, mut at: usize, row: usize, mut wanted: u64) {
        while !cone.nodes[at].is_leaf() {
            let (node, args) = (&cone.nodes[at], cone.nodes[at].padded_args());
            let [a, b, _] = args.map(|arg| self.value(arg, row));
            let (side, mask) = (usize::from(cone.nodes[args[0]].constant().is_some()), node.sort.mask());
            let (own, other) = if side == 0 { (a, b) } else { (b, a) };
            wanted &= mask;
            (at, wanted) = match (node.op, side) {
                (Op::Plain(Opcode::Select), _) => (args[2 - (a as usize & 1)], wanted),
                (Op::Plain(Opcode::Add), _) => (args[side], wanted.wrapping_sub(other)),
                (Op::Plain(Opcode::Sub), 0) => (args[0], wanted.wrapping_add(b)),
                (Op::Plain(Opcode::Sub), _) => (args[1], a.wrapping_sub(wanted)),
                (Op::Plain(Opcode::Xor), _) => (args[side], wanted ^ other),
                (Op::Plain(Opcode::And), _) => (args[side], own & !other | wanted),
                (Op::Plain(Opcode::Trunc), _) => (args[0], a & !mask | wanted),
                (Op::Plain(Opcode::Shl), 0) => (args[0], wanted >> (b & 63) | a & !(mask >> (b & 63))),
                (Op::Plain(Opcode::LShr | Opcode::AShr), 0) => (args[0], wanted << (b & 63) | a & !(mask << (b & 63))),
                (Op::Plain(Opcode::Or), 0) if !row.is_multiple_of(4) => {
                    self.steer(cone, args[1], row, b & wanted);
                    (args[0], wanted)
                }
                (Op::Plain(Opcode::Mul), 0) => (args[0], wanted.checked_div(b).unwrap_or(0)),
                (Op::Plain(Opcode::UDiv | Opcode::SDiv), 0) => (args[0], wanted.wrapping_mul(b)),
                _ => (args[0], wanted),
            };
        }
        let (node, wanted) = (&cone.nodes[at], wanted & cone.nodes[at].sort.mask());
        if matches!(node.op, Op::Input(input) if cone.inputs[usize::from(input)].allows(node.sort, wanted)) {
            self.columns[at][row] = wanted;
        }
    }

    fn find_care(&mut self, cone: &Cone) {
        let (mut care, mut poison) = (Rows::MAX >> (64 - self.len), [0; crate::MAX_NODES]);
        for (at, node) in cone.nodes.iter().enumerate() {
            let (args, column) = (node.padded_args(), &self.columns[at]);
            let is_division = matches!(node.op, Op::Plain(op) if op.is_int_division());
            let may_break = is_division
                || !node.flags.is_empty()
                || node.amount().is_some_and(|amount| cone.nodes[amount].constant().is_none());
            let broken = rows_where(if may_break { self.len } else { 0 }, |row| {
                breaks(node, args.map(|arg| self.value(arg, row)), column[row])
            });
            poison[at] = broken
                | match node.op {
                    Op::Input(input) => {
                        let input = &cone.inputs[usize::from(input)];
                        care &= rows_where(self.len, |row| input.allows(node.sort, column[row]));
                        0
                    }
                    Op::Plain(Opcode::Select) => {
                        let taken = rows_where(self.len, |row| self.value(args[0], row) != 0);
                        poison[args[0]] | taken & poison[args[1]] | !taken & poison[args[2]]
                    }
                    _ => node.args().fold(0, |rows, arg| rows | poison[arg]),
                };
            care &= !if is_division { broken | poison[args[1]] } else { 0 };
        }
        for (at, truth) in cone.givens() {
            care &= !poison[at] & rows_where(self.len, |row| self.value(at, row) == truth.into());
        }
        if cone.ignores_zero_sign() {
            let sign = cone.nodes[cone.root()].sort.sign();
            care &= rows_where(self.len, |row| self.value(cone.root(), row) & !sign != 0);
        }
        self.care = care & !poison[cone.root()];
    }
}
