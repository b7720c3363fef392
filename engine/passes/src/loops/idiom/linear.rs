//! Short loops of shifts and exclusive ors, such as a CRC that is worked out bit by bit. Each bit of the result is the
//! exclusive or of some bits of the inputs, so each byte of those can be looked up in a table.

use irmill_analysis::evolution::{Evolution, entry_and_next};
use irmill_analysis::fold::int_binary;
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Align, AttrKind, Flags, Func, Head, Inst, Int, Opcode, Predicate, TypeId, Value};
use rustc_hash::FxHashMap;

use super::{is_used_outside, leave_at_once};
use crate::edit::{Builder, constant_array};

const ROUNDS: std::ops::RangeInclusive<u64> = 4..=64;
const MAX_INSTS: usize = 32;
const MAX_TABLES: usize = 4;

/// The set of input bits whose exclusive or a bit is. [`ONE`] stands for a constant one.
type Bit = u128;
const ONE: Bit = 1 << 127;
/// Lowest first.
type Word = Vec<Bit>;

pub fn look_up(func: &mut Func, evolution: &mut Evolution, id: Loop) -> Option<&'static str> {
    let loops = evolution.loops().clone();
    let (&[block], preheader) = (loops.blocks(id), loops.preheader(func, id)?) else { return None };
    let has = |wanted: fn(Opcode) -> bool| func.insts(block).any(|inst| wanted(func.op(inst)));
    let is_small = [AttrKind::OptSize, AttrKind::MinSize].into_iter().any(|kind| func.has_attr(kind));
    if !has(|op| op == Opcode::Xor) || !has(Opcode::is_shift) || func.insts(block).count() > MAX_INSTS || is_small {
        return None;
    }
    let count = evolution.counts(func, id).exact?;
    let rounds = evolution.as_const(count)?.to_u64()?.checked_add(1).filter(|rounds| ROUNDS.contains(rounds))?;
    let results: Vec<Inst> = func.insts(block).filter(|&inst| is_used_outside(func, &loops, id, inst)).collect();
    let &[result] = &results[..] else { return None };
    let mut run = Run { func, loops: &loops, id, inputs: Vec::new(), words: FxHashMap::default() };
    let word = run.all(rounds, result)?;
    let plan = Plan::new(&run.inputs, &word)?;
    let ty = func.head(result).ty;
    let value = plan.emit(&mut Builder::new(func, func.terminator(preheader)), ty);
    let outside: Vec<_> = func.uses(result.into()).filter(|&slot| func.block_of(func.user(slot)) != block).collect();
    outside.into_iter().for_each(|slot| func.set_use(slot, value));
    leave_at_once(func, &loops, id, block);
    Some("tables")
}

/// The loop, run on symbols. Flags are ignored, which only makes poison a number.
struct Run<'f, 'a> {
    func: &'f Func<'a>,
    loops: &'f Loops,
    id: Loop,
    /// Each with its width. Their bits are numbered in this order.
    inputs: Vec<(Value, u32)>,
    /// What is not linear is absent.
    words: FxHashMap<Value, Word>,
}

fn of_int(int: Int) -> Word {
    (0..int.width()).map(|bit| ONE * (int.unsigned() >> bit & 1)).collect()
}

fn as_int(word: &[Bit]) -> Option<Int> {
    let bits = word.iter().rev().try_fold(0, |bits, &bit| (bit & !ONE == 0).then_some(bits << 1 | (bit / ONE)))?;
    Some(Int::new(word.len() as u32, bits))
}

/// Linear if either is a constant, or both are the same.
fn and(left: Bit, right: Bit) -> Option<Bit> {
    match (left, right) {
        (0, _) | (_, 0) => Some(0),
        (ONE, other) | (other, ONE) => Some(other),
        _ => (left == right).then_some(left),
    }
}

fn zip(left: &[Bit], right: &[Bit], combine: impl Fn(Bit, Bit) -> Option<Bit>) -> Option<Word> {
    left.iter().zip(right).map(|(&left, &right)| combine(left, right)).collect()
}

/// The one bit of a word that may be set.
fn sole_bit(word: &[Bit]) -> Option<(usize, Bit)> {
    let mut set = word.iter().copied().enumerate().filter(|&(_, bit)| bit != 0);
    set.next().filter(|_| set.next().is_none())
}

impl Run<'_, '_> {
    fn all(&mut self, rounds: u64, result: Inst) -> Option<Word> {
        let (func, block) = (self.func, self.loops.header(self.id));
        let phis = func.phis(block).map(|phi| Some((phi, entry_and_next(func, self.loops, phi, self.id)?)));
        let phis: Vec<(Inst, (Value, Value))> = phis.collect::<Option<_>>()?;
        for round in 0..rounds {
            let taken = |&(phi, (first, next)): &(Inst, (Value, Value))| {
                (phi, self.word(if round == 0 { first } else { next }))
            };
            let entering: Vec<_> = phis.iter().map(taken).collect();
            entering.into_iter().for_each(|(phi, word)| self.set(phi, word));
            for inst in func.insts(block).filter(|&inst| func.op(inst).is_pure()) {
                let word = self.compute(inst);
                self.set(inst, word);
            }
            // Once lost, it is not found again.
            self.words.get(&result.into())?;
        }
        self.words.remove(&result.into())
    }

    fn set(&mut self, inst: Inst, word: Option<Word>) {
        match word {
            Some(word) => self.words.insert(inst.into(), word),
            None => self.words.remove(&inst.into()),
        };
    }

    fn word(&mut self, value: Value) -> Option<Word> {
        let width = self.func.module.types.int_width(self.func.ty(value)).filter(|&width| width <= 64)?;
        if value.is_const() {
            return self.func.as_int(value).map(of_int);
        }
        if !self.words.contains_key(&value) && self.loops.is_invariant(self.func, self.id, value) {
            let first = Some(self.inputs.iter().map(|&(_, width)| width).sum::<u32>())
                .filter(|first| first + width < Bit::BITS)?;
            self.inputs.push((value, width));
            self.words.insert(value, (first..first + width).map(|bit| 1 << bit).collect());
        }
        self.words.get(&value).cloned()
    }

    fn compute(&mut self, inst: Inst) -> Option<Word> {
        let (func, head) = (self.func, self.func.head(inst));
        let width = func.module.types.int_width(head.ty).filter(|&width| width <= 64)? as usize;
        let operands: Vec<Word> =
            func.operands(inst).iter().map(|&operand| self.word(operand)).collect::<Option<_>>()?;
        let (first, last) = (&operands[0], &operands[operands.len() - 1]);
        let (sign, constant) = (first[first.len() - 1], as_int(last));
        let moved = |by: isize, above: Bit| {
            let source =
                |bit: usize| bit.checked_add_signed(by).map_or(0, |from| first.get(from).copied().unwrap_or(above));
            Some((0..width).map(source).collect())
        };
        let amount = || Some(constant?.shift_amount()? as isize);
        match head.op {
            op if op.is_int_binary()
                && let Some((left, right)) = as_int(first).zip(constant) =>
            {
                int_binary(op, Flags::NONE, left, right).map(of_int)
            }
            Opcode::Xor => zip(first, last, |left, right| Some(left ^ right)),
            Opcode::And => zip(first, last, and),
            Opcode::Or => zip(first, last, |left, right| Some(left ^ right ^ and(left, right)?)),
            Opcode::Add => zip(first, last, |left, right| (and(left, right)? == 0).then_some(left ^ right)),
            Opcode::Shl => moved(-amount()?, 0),
            Opcode::LShr => moved(amount()?, 0),
            Opcode::AShr => moved(amount()?, sign),
            Opcode::ZExt | Opcode::Trunc => moved(0, 0),
            Opcode::SExt => moved(0, sign),
            // A bit that is made a mask, or picks a constant.
            Opcode::Sub
                if as_int(first)?.is_zero()
                    && let (0, bit) = sole_bit(last)? =>
            {
                Some(vec![bit; width])
            }
            Opcode::Mul if let (0, bit) = sole_bit(first)? => zip(&vec![bit; width], &of_int(constant?), and),
            Opcode::Select => {
                zip(&operands[1], last, |if_true, if_false| Some(if_false ^ and(first[0], if_true ^ if_false)?))
            }
            Opcode::ICmp => Some(vec![match (head.predicate(), constant?) {
                (Predicate::Ne, bound) if bound.is_zero() => sole_bit(first)?.1,
                (Predicate::Eq, bound) if bound.is_zero() => sole_bit(first)?.1 ^ ONE,
                (Predicate::Slt, bound) if bound.is_zero() => sign,
                (Predicate::Sgt, bound) if bound.is_all_ones() => sign ^ ONE,
                _ => return None,
            }]),
            _ => None,
        }
    }
}

type Lookups = Vec<(Value, u32)>;

/// The result, as the exclusive or of a constant, of bits that have only moved, and of entries of tables.
#[derive(Default)]
struct Plan {
    constant: u64,
    /// An input, how far to the left its bits move, and the mask of where they end up.
    moves: Vec<(Value, i32, u64)>,
    /// What each bit of an index adds, and the bytes of inputs whose exclusive or is the index, each by its lowest bit.
    tables: Vec<([u64; 8], Lookups)>,
}

impl Plan {
    fn new(inputs: &[(Value, u32)], result: &[Bit]) -> Option<Self> {
        let column = |input: Bit| result.iter().rev().fold(0, |column, &bit| column << 1 | u64::from(bit & input != 0));
        let (mut plan, mut first) = (Self { constant: column(ONE), ..Self::default() }, 0);
        for &(input, width) in inputs {
            for low in (0..width).step_by(8) {
                let columns: [u64; 8] = std::array::from_fn(|bit| {
                    if low + (bit as u32) < width { column(1 << (first + low + bit as u32)) } else { 0 }
                });
                plan.add_byte(input, low, columns);
            }
            first += width;
        }
        (1..=MAX_TABLES).contains(&plan.tables.len()).then_some(plan)
    }

    fn add_byte(&mut self, input: Value, low: u32, columns: [u64; 8]) {
        let live = || (low as i32..).zip(columns).filter(|&(_, column)| column != 0);
        let Some(distance) = live().next().map(|(bit, column)| column.ilog2() as i32 - bit) else { return };
        if live().all(|(bit, column)| column.is_power_of_two() && column.ilog2() as i32 - bit == distance) {
            let mask = columns.iter().sum();
            match self.moves.iter_mut().find(|&&mut (other, by, _)| (other, by) == (input, distance)) {
                Some((.., all)) => *all |= mask,
                None => self.moves.push((input, distance, mask)),
            }
            return;
        }
        match self.tables.iter_mut().find(|(other, _)| *other == columns) {
            Some((_, bytes)) => bytes.push((input, low)),
            None => self.tables.push((columns, vec![(input, low)])),
        }
    }

    fn emit(&self, builder: &mut Builder, ty: TypeId) -> Value {
        let xor = |builder: &mut Builder, left, right| builder.binary(Opcode::Xor, Flags::NONE, left, right);
        let mut result = builder.int(ty, self.constant.into());
        for &(input, distance, mask) in &self.moves {
            let lowered = builder.binary_by(Opcode::LShr, Flags::NONE, input, (-distance).max(0).into());
            let resized = builder.resize(lowered, ty, false);
            let moved = builder.binary_by(Opcode::Shl, Flags::NONE, resized, distance.max(0).into());
            let part = builder.binary_by(Opcode::And, Flags::NONE, moved, mask.into());
            result = xor(builder, result, part);
        }
        let index_type = builder.func.module.types.int(builder.func.module.types.index_bits(TypeId::PTR));
        for (columns, bytes) in &self.tables {
            let mut index = builder.int(TypeId::I8, 0);
            for &(input, low) in bytes {
                let lowered = builder.binary_by(Opcode::LShr, Flags::NONE, input, low.into());
                let byte = builder.resize(lowered, TypeId::I8, false);
                index = xor(builder, index, byte);
            }
            // Poison only flowed through the loop, but would be undefined in an address.
            let index = builder.freeze(index);
            let index = builder.resize(index, index_type, false);
            let entry =
                |index: usize| (0..8).filter(|bit| index >> bit & 1 != 0).fold(0, |entry, bit| entry ^ columns[bit]);
            let entries: Vec<Value> = (0..256).map(|index| builder.int(ty, entry(index).into())).collect();
            let table = constant_array(builder.func.module, ty, &entries);
            let head =
                Head::new(Opcode::Gep, TypeId::PTR).with_element(ty).with_flags(Flags::INBOUNDS | Flags::NO_WRAP);
            let (address, align): (_, Align) =
                (builder.emit(head, &[table, index]), builder.func.module.types.align(ty));
            let part = builder.load(ty, address, align).into();
            result = xor(builder, result, part);
        }
        result
    }
}
