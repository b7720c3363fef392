//! Runs the declared rules, which the build script turns from the files in `rules/` into code.

mod guards;

use std::cell::Cell;

use irmill_ir::{Flags, Func, Head, Inst, Int, Intrinsic, Opcode, Predicate, Value};
use irmill_rules::sieve;

use crate::edit::Builder;

#[allow(unused, clippy::all, reason = "generated code")]
mod generated {
    use irmill_analysis::fold::{int_binary, int_intrinsic};
    use irmill_ir::{Flags, Int, Intrinsic, Opcode, Predicate};

    use super::{Fired, Key, Matcher, both_orders, fitting};

    include!(concat!(env!("OUT_DIR"), "/rules.rs"));
}

pub(crate) use generated::NAMES;

/// The name of the rule that fired, and its result.
pub(crate) type Fired = (&'static str, Value);

/// Tries the rules that make no instruction.
#[inline]
pub(crate) fn simplify(func: &mut Func, head: Head, operands: &[Value]) -> Option<Value> {
    Some(generated::simplify(&mut Matcher::new(func, head, operands)?)?.1)
}

/// Tries all rules but the `disabled` ones. New instructions go before `inst`, which is left as it is.
#[inline]
pub(crate) fn rewrite(func: &mut Func, inst: Inst, operands: &[Value], disabled: &[&str]) -> Option<Fired> {
    let head = func.head(inst);
    let mut matcher = Matcher { inst: Some(inst), disabled, ..Matcher::new(func, head, operands)? };
    generated::rewrite(&mut matcher)
}

/// What a pattern's operation is told apart by.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Op(Opcode),
    Compare(Predicate),
    Call(Intrinsic),
}

#[derive(Clone, Copy)]
struct Operation {
    key: Key,
    flags: Flags,
    /// A call's leave out the callee. Those that it lacks are `Value::NONE`.
    operands: [Value; 3],
}

impl Operation {
    #[inline(always)]
    fn of(func: &Func, head: Head, operands: &[Value]) -> Option<Self> {
        let (key, flags, operands) = match head.op {
            Opcode::ICmp => (Key::Compare(head.predicate()), head.flags, operands),
            // Rules speak of one lane, which a scalar condition over vectors does not belong to.
            Opcode::Select
                if func.module.types.is_vector(head.ty) && !func.module.types.is_vector(func.ty(operands[0])) =>
            {
                return None;
            }
            Opcode::Call => {
                let intrinsic = func.module.intrinsic(operands[0].as_global()?);
                let min_is_poison = intrinsic == Intrinsic::Abs && operands[2] == Value::TRUE;
                (Key::Call(intrinsic), if min_is_poison { Flags::NSW } else { Flags::NONE }, &operands[1..])
            }
            op => (Key::Op(op), head.flags, operands),
        };
        Some(Self {
            key,
            flags,
            operands: std::array::from_fn(|index| operands.get(index).copied().unwrap_or_default()),
        })
    }

    /// A compare's operands in the order that makes it one with this predicate.
    #[inline]
    fn facing(self, predicate: Predicate) -> [Value; 3] {
        both_orders(self.operands)[usize::from(self.key != Key::Compare(predicate))]
    }
}

#[inline]
fn both_orders([first, second, third]: [Value; 3]) -> [[Value; 3]; 2] {
    [[first, second, third], [second, first, third]]
}

/// `number` at this width, if it fits.
fn fitting(width: u32, number: u32) -> Option<Int> {
    Some(Int::new(width, number.into())).filter(|int| int.unsigned() == number.into())
}

/// What generated code looks at and builds with.
struct Matcher<'m, 'a> {
    func: &'m mut Func<'a>,
    head: Head,
    root: Operation,
    /// The root's key, with a compare and its mirror image sharing one.
    key: Key,
    /// The root's operands, as [`sieve`] describes them.
    sieve: u64,
    /// The root, if it exists.
    inst: Option<Inst>,
    disabled: &'m [&'m str],
    /// The latest two values that were not found to be disjoint.
    overlapping: Cell<[Value; 2]>,
}

impl<'m, 'a> Matcher<'m, 'a> {
    #[inline(always)]
    fn new(func: &'m mut Func<'a>, head: Head, operands: &[Value]) -> Option<Self> {
        let mut root = Operation::of(func, head, operands)?;
        let (key, commutes) = match root.key {
            Key::Op(op)
                if op.is_int_binary() || matches!(op, Opcode::Select | Opcode::Trunc | Opcode::ZExt | Opcode::SExt) =>
            {
                (root.key, op.is_commutative())
            }
            Key::Op(_) => return None,
            Key::Compare(predicate) => (Key::Compare(predicate.min(predicate.swapped())), predicate.is_equality()),
            Key::Call(intrinsic) => (root.key, intrinsic.is_min_max()),
        };
        if commutes && root.operands[0].is_const() {
            root.operands.swap(0, 1);
        }
        let operands = if let Key::Compare(predicate) = key { root.facing(predicate) } else { root.operands };
        let [first, second, third] = operands.map(|value| match value.as_inst() {
            Some(inst) => sieve::of_opcode(func.op(inst)),
            None => func.module.as_splat_int(value).map_or(0, sieve::of_constant),
        });
        let kinds = if commutes { [first | second, first | second, third] } else { [first, second, third] };
        let sieve = sieve::of_operands(kinds, operands[0] == operands[1]);
        Some(Self { func, head, root, key, sieve, inst: None, disabled: &[], overlapping: Cell::default() })
    }

    #[inline]
    fn operation(&self, value: Value, key: Key) -> Option<Operation> {
        let op = match key {
            Key::Op(op) => op,
            Key::Compare(_) => Opcode::ICmp,
            Key::Call(_) => Opcode::Call,
        };
        let inst = self.func.def(value, op)?;
        match key {
            Key::Op(op) if op != Opcode::Select => {
                Some(Operation { key, flags: self.func.flags(inst), operands: self.func.padded(inst) })
            }
            _ => self.operation_of(inst, key),
        }
    }

    fn operation_of(&self, inst: Inst, key: Key) -> Option<Operation> {
        let operation = Operation::of(self.func, self.func.head(inst), self.func.operands(inst))?;
        let mirrored = matches!(key, Key::Compare(predicate) if operation.key == Key::Compare(predicate.swapped()));
        (operation.key == key || mirrored).then_some(operation)
    }

    #[inline]
    fn constant(&self, value: Value) -> Option<Int> {
        self.func.module.as_splat_int(value)
    }

    fn width(&self, value: Value) -> Option<u32> {
        let types = &self.func.module.types;
        types.int_width(types.scalar(self.func.ty(value)))
    }

    fn root_width(&self) -> Option<u32> {
        let types = &self.func.module.types;
        types.int_width(types.scalar(self.head.ty))
    }

    fn is_enabled(&self, rule: &str) -> bool {
        !self.disabled.contains(&rule)
    }

    fn int_type(&mut self, width: u32) -> irmill_ir::TypeId {
        let lane = self.func.module.types.int(width);
        self.func.module.types.shaped_like(self.head.ty, lane)
    }

    fn make_constant(&mut self, int: Int) -> Value {
        let ty = self.int_type(int.width());
        self.func.module.int_value(ty, int)
    }

    fn builder(&mut self) -> Builder<'_, 'a> {
        Builder::new(self.func, self.inst.expect("a root to build before"))
    }

    /// Any cast goes whichever way the widths need. Its flags apply only if that is its own way.
    fn make_cast(&mut self, op: Opcode, flags: Flags, value: Value, width: u32) -> Value {
        let ty = self.int_type(width);
        match self.width(value).map(|from| width.cmp(&from)) {
            Some(way) if way.is_ne() && way.is_lt() == (op == Opcode::Trunc) => {
                self.builder().emit(Head::new(op, ty).with_flags(flags), &[value])
            }
            _ => self.builder().resize(value, ty, op == Opcode::SExt),
        }
    }

    fn make(&mut self, key: Key, flags: Flags, operands: &[Value]) -> Value {
        let mut builder = self.builder();
        match (key, operands) {
            (Key::Op(Opcode::Select), &[condition, if_true, if_false]) => builder.select(condition, if_true, if_false),
            (Key::Op(Opcode::Freeze), &[value]) => builder.freeze(value),
            (Key::Op(op), &[left, right]) => builder.binary(op, flags, left, right),
            (Key::Compare(predicate), &[left, right]) => builder.compare(predicate, left, right),
            (Key::Call(intrinsic @ (Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz)), &[value]) => {
                builder.intrinsic(intrinsic, &[value, Value::bool(flags.contains(Flags::NSW))])
            }
            (Key::Call(intrinsic), _) => builder.intrinsic(intrinsic, operands),
            _ => unreachable!("the parser counts operands"),
        }
    }
}
