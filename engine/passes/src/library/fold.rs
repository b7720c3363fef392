//! Calls of the C library whose result is known, or that something cheaper can stand for. `instcombine` applies these.

use irmill_ir::{Align, AttrKind, Flags, Func, Inst, Intrinsic, Opcode, Predicate, TailKind, TypeId, Value};
use smallvec::SmallVec;

use super::contents::known_bytes;
use super::{declare, is_switched_off, recognize};
use crate::edit::Builder;

/// The name of the library function that a plain call calls, if the call may be treated as that function.
pub fn library_name<'f>(func: &'f Func, inst: Inst) -> Option<&'f [u8]> {
    let id = func.operand(inst, 0).as_global()?;
    recognize(func.module, id)?;
    let (call, module) = (func.call(inst), &*func.module);
    let name = module.strings.get(module.global(id).name);
    let is_off = |list| is_switched_off(module, module.attrs.of_function(list), name);
    let is_special = call.has_bundles() || func.head(inst).tail() == TailKind::MustTail || call.has(AttrKind::StrictFp);
    if call.function.is_none() || is_special || is_off(call.signature.attrs) || is_off(func.global().attrs) {
        return None;
    }
    Some(name)
}

/// What stands for the call, which is then to be erased. It is `Value::NONE` for a call whose result is not used.
pub fn fold_library_call(func: &mut Func, inst: Inst) -> Option<Value> {
    let name = SmallVec::<[u8; 16]>::from_slice(library_name(func, inst)?);
    let args = SmallVec::<[Value; 4]>::from_slice(func.call(inst).args);
    let mut folder = Folder(Builder::new(func, inst));
    [Folder::fold_string, Folder::fold_memory, Folder::fold_output, Folder::fold_math, Folder::fold_other]
        .into_iter()
        .find_map(|fold| fold(&mut folder, &name, &args))
}

/// Builds before the call. A fold that gives up has made nothing but declarations.
pub(super) struct Folder<'f, 'a>(pub Builder<'f, 'a>);

impl Folder<'_, '_> {
    fn fold_other(&mut self, name: &[u8], args: &[Value]) -> Option<Value> {
        match (name, args) {
            (b"free", &[pointer]) if self.0.func.module.is_zero(pointer) => Some(Value::NONE),
            (b"realloc", &[pointer, size]) if self.0.func.module.is_zero(pointer) => self.call("malloc", &[size]),
            (b"abs" | b"labs" | b"llabs", &[number]) => Some(self.0.intrinsic(Intrinsic::Abs, &[number, Value::TRUE])),
            (b"ffs" | b"ffsl" | b"ffsll", &[bits]) => {
                let bits = self.0.freeze(bits);
                let zeros = self.0.intrinsic(Intrinsic::Cttz, &[bits, Value::TRUE]);
                let position = self.0.binary_by(Opcode::Add, Flags::NONE, zeros, 1);
                let (position, none) = (self.0.resize(position, TypeId::I32, false), self.result(0));
                let is_zero = self.equals(bits, 0);
                Some(self.0.select(is_zero, none, position))
            }
            (b"isdigit", &[letter]) => Some(self.is_within(letter, b'0', 10)),
            (b"isascii", &[letter]) => Some(self.is_within(letter, 0, 128)),
            (b"toascii", &[letter]) => Some(self.0.binary_by(Opcode::And, Flags::NONE, letter, 127)),
            (b"atoi" | b"atol" | b"atoll", &[text]) => {
                // Nine characters fit any of these types.
                let text = self.text(text).filter(|text| text.len() < 10)?;
                Some(self.result(str::from_utf8(&text).ok()?.parse().ok()?))
            }
            _ => None,
        }
    }

    fn is_within(&mut self, letter: Value, first: u8, count: i128) -> Value {
        let offset = self.0.binary_by(Opcode::Add, Flags::NONE, letter, -i128::from(first));
        let count = self.0.int(TypeId::I32, count);
        let is_within = self.0.compare(Predicate::Ult, offset, count);
        self.0.resize(is_within, TypeId::I32, false)
    }

    /// A constant string without its terminator.
    pub fn text(&self, pointer: Value) -> Option<Vec<u8>> {
        let bytes = known_bytes(self.0.func, pointer)?;
        Some(bytes[..bytes.iter().position(|&byte| byte == 0)?].to_vec())
    }

    pub fn size(&self, value: Value) -> Option<usize> {
        self.0.func.as_int(value)?.to_u64()?.try_into().ok()
    }

    /// A character that is passed as an `int`.
    pub fn byte(&self, value: Value) -> Option<u8> {
        Some(self.0.func.as_int(value)?.unsigned() as u8)
    }

    /// A `size_t`.
    pub fn index(&mut self, number: usize) -> Value {
        let types = &mut self.0.func.module.types;
        let ty = types.int(types.index_bits(TypeId::PTR));
        self.0.int(ty, number as i128)
    }

    /// A number of the call's type.
    pub fn result(&mut self, number: i128) -> Value {
        self.0.int(self.0.func.head(self.0.before).ty, number)
    }

    pub fn null(&mut self) -> Value {
        self.0.func.module.zero(TypeId::PTR)
    }

    pub fn advanced(&mut self, pointer: Value, bytes: usize) -> Value {
        self.0.offset_by(pointer, bytes as i64, Flags::INBOUNDS | Flags::NO_WRAP)
    }

    pub fn equals(&mut self, value: Value, number: i128) -> Value {
        let number = self.0.int(self.0.func.ty(value), number);
        self.0.compare(Predicate::Eq, value, number)
    }

    pub fn first_byte(&mut self, pointer: Value) -> Value {
        self.0.load(TypeId::I8, pointer, Align::ONE).into()
    }

    pub fn is_unused(&self) -> bool {
        self.0.func.use_count(self.0.before.into()) == 0
    }

    /// Whether nothing matters of the result but whether it is zero or null.
    pub fn is_only_tested(&self) -> bool {
        self.is_only_equated(|[_, right]| self.0.func.module.is_zero(right))
    }

    /// Whether nothing matters of the result but whether it is this value.
    pub fn is_only_compared_with(&self, value: Value) -> bool {
        self.is_only_equated(|sides| sides.contains(&value))
    }

    fn is_only_equated(&self, accepts: impl Fn([Value; 2]) -> bool) -> bool {
        let func = &*self.0.func;
        let is_test = |user| {
            func.op(user) == Opcode::ICmp && func.head(user).predicate().is_equality() && accepts(func.leading(user))
        };
        !self.is_unused() && func.users(self.0.before.into()).all(is_test)
    }

    pub fn may_call(&mut self, name: &str) -> bool {
        declare(self.0.func, name).is_some()
    }

    pub fn call(&mut self, name: &str, args: &[Value]) -> Option<Value> {
        super::call(&mut self.0, name, args)
    }
}
