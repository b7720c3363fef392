//! Copies instructions within their function, folding as it goes, and says what a copy costs.

use irmill_analysis::fold::load_constant;
use irmill_ir::{Block, Func, Inst, Opcode, Value};
use smallvec::SmallVec;

use super::erase_if_dead;
use crate::simplify::simplify;

/// About how many machine instructions one stands for.
pub fn code_size(func: &Func, inst: Inst) -> usize {
    match func.op(inst) {
        Opcode::Phi | Opcode::Br | Opcode::Freeze | Opcode::ExtractValue => 0,
        Opcode::Trunc | Opcode::BitCast | Opcode::PtrToInt | Opcode::IntToPtr => 0,
        Opcode::Gep => usize::from(func.operands(inst)[1..].iter().any(|index| !index.is_const())),
        Opcode::Call if func.intrinsic(inst).is_hint() => 0,
        Opcode::Call if func.intrinsic(inst).is_pure() => 1,
        Opcode::Call | Opcode::Invoke => func.operands(inst).len(),
        Opcode::Switch => func.cases(inst).len() + 1,
        _ => 1,
    }
}

/// The size of a copy of an instruction. `None` if there must not be one.
#[inline]
pub fn copy_size(func: &Func, inst: Inst) -> Option<usize> {
    (func.is_duplicable(inst) && func.op(inst) != Opcode::Alloca).then(|| code_size(func, inst))
}

/// What a copy may be folded to. That depends on how far the code around it can be trusted while it is being built.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Folding {
    /// Only constants are looked at. Any other operand may lead to a phi that lacks entries, or has yet to be told of a
    /// second definition.
    #[default]
    OfConstants,
    Any,
}

#[derive(Default)]
pub struct Cloner {
    folding: Folding,
    /// By row, what stands for a value in the latest copy.
    values: Vec<Value>,
    /// The rows that have been given a value.
    mapped: Vec<u32>,
    made: Vec<Inst>,
}

impl Cloner {
    pub fn new(folding: Folding) -> Self {
        Self { folding, ..Self::default() }
    }

    /// A value that was not copied stands for itself.
    #[inline]
    pub fn map(&self, value: Value) -> Value {
        value.row().and_then(|row| self.values.get(row)?.get()).unwrap_or(value)
    }

    /// `Value::NONE` lets the value stand for itself again.
    pub fn set(&mut self, value: Value, copy: Value) {
        let row = value.row().expect("a local value");
        self.values.resize(self.values.len().max(row + 1), Value::NONE);
        if std::mem::replace(&mut self.values[row], copy).is_none() {
            self.mapped.push(row as u32);
        }
    }

    /// Lets every value stand for itself again.
    pub fn forget(&mut self) {
        self.mapped.drain(..).for_each(|row| self.values[row as usize] = Value::NONE);
    }

    /// Appends to `to` a copy of all between the phis and the terminator of `from`, and of the debug records there.
    pub fn copy_body(&mut self, func: &mut Func, from: Block, to: Block) {
        let (mut inst, end) = (func.first_non_phi(from), func.terminator(from));
        loop {
            self.copy_records(func, inst, to);
            if inst == end {
                return;
            }
            self.copy_inst(func, inst, to);
            inst = func.next(inst).expect("a block ends in a terminator");
        }
    }

    #[inline]
    pub fn copy_records(&self, func: &mut Func, before: Inst, to: Block) {
        if func.has_records() {
            func.copy_records(before, to, |value| self.map(value));
        }
    }

    pub fn copy_inst(&mut self, func: &mut Func, inst: Inst, to: Block) {
        let head = func.head(inst);
        let operands: SmallVec<[Value; 8]> = func.operands(inst).iter().map(|&operand| self.map(operand)).collect();
        let folded = match (head.op, operands.iter().all(|operand| operand.is_const())) {
            (Opcode::Load, true) if head.is_simple_access() => load_constant(func, operands[0], head.ty),
            (Opcode::Select, _) if operands[0] == Value::TRUE => Some(operands[1]),
            (Opcode::Select, _) if operands[0] == Value::FALSE => Some(operands[2]),
            (_, false) if self.folding == Folding::OfConstants => None,
            _ => simplify(func, head, &operands),
        };
        let value = folded.unwrap_or_else(|| {
            let copy = func.duplicate(inst, |operand| self.map(operand));
            func.place_at_end(copy, to);
            self.made.push(copy);
            copy.into()
        });
        self.set(inst.into(), value);
    }

    /// Replaces the copies that turn out to be constants, once the function is whole again.
    pub fn fold_copies(&self, func: &mut Func) {
        for &copy in &self.made {
            let (head, operands) = (func.head(copy), func.copy_operands(copy));
            if let Some(constant) = simplify(func, head, &operands).filter(|folded| folded.is_const()) {
                func.replace_uses(copy.into(), constant);
            }
        }
    }

    /// Erases the copies that nothing came to use, such as the tests of branches that were decided.
    pub fn sweep(&mut self, func: &mut Func) {
        self.made.drain(..).rev().for_each(|inst| erase_if_dead(func, inst.into()));
    }
}
