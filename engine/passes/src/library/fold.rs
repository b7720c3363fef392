//! Calls of the C library whose result is known, or that something cheaper can stand for. `instcombine` applies these.

use irmill_ir::{Align, Flags, Func, Head, Inst, Intrinsic, Opcode, Predicate, TailKind, TypeId, Value};
use smallvec::SmallVec;

use super::contents::known_bytes;
use super::{is_switched_off, recognize};
use crate::edit::Builder;

/// What stands for the call, which is then to be erased. It is `Value::NONE` for a call without a result.
pub fn fold_library_call(func: &mut Func, inst: Inst) -> Option<Value> {
    let id = func.operand(inst, 0).as_global()?;
    recognize(func.module, id)?;
    let (call, module) = (func.call(inst), &*func.module);
    let name = module.strings.get(module.global(id).name);
    let is_off = |list| is_switched_off(module, module.attrs.of_function(list), name);
    if call.function.is_none()
        || call.has_bundles()
        || func.head(inst).tail() == TailKind::MustTail
        || call.has(irmill_ir::AttrKind::StrictFp)
        || is_off(call.signature.attrs)
        || is_off(func.global().attrs)
    {
        return None;
    }
    let (name, args) = (SmallVec::<[u8; 16]>::from_slice(name), SmallVec::<[Value; 4]>::from_slice(call.args));
    let (ty, mut folder) = (func.head(inst).ty, Folder(Builder::new(func, inst)));
    match (&name[..], &args[..]) {
        (b"strlen", &[text]) => Some(folder.0.int(ty, folder.text(text)?.len() as i128)),
        (b"strcmp", &[left, right]) => folder.compare_texts(left, right, usize::MAX),
        (b"strncmp", &[left, right, most]) => folder.compare_texts(left, right, folder.size(most)?),
        (b"memcmp" | b"bcmp", &[left, right, size]) => folder.compare_bytes(left, right, folder.size(size)?),
        (b"strchr", &[text, byte]) => folder.find(text, byte, folder.text(text)?.len() + 1),
        (b"memchr", &[bytes, byte, size]) => folder.find(bytes, byte, folder.size(size)?),
        (b"strcpy", &[to, from]) => {
            let size = folder.text(from)?.len() + 1;
            let size = folder.index(size);
            Some(folder.bulk(Intrinsic::Memcpy, to, from, size))
        }
        (b"memcpy", &[to, from, size]) => Some(folder.bulk(Intrinsic::Memcpy, to, from, size)),
        (b"memmove", &[to, from, size]) => Some(folder.bulk(Intrinsic::Memmove, to, from, size)),
        (b"memset", &[to, byte, size]) => Some(folder.bulk(Intrinsic::Memset, to, byte, size)),
        (b"__memcpy_chk", &[to, from, size, room]) => folder.unchecked(Intrinsic::Memcpy, [to, from, size, room]),
        (b"__memmove_chk", &[to, from, size, room]) => folder.unchecked(Intrinsic::Memmove, [to, from, size, room]),
        (b"__memset_chk", &[to, byte, size, room]) => folder.unchecked(Intrinsic::Memset, [to, byte, size, room]),
        (b"free", &[pointer]) => folder.0.func.module.is_zero(pointer).then_some(Value::NONE),
        (b"abs" | b"labs", &[number]) => Some(folder.0.intrinsic(Intrinsic::Abs, &[number, Value::TRUE])),
        (b"isdigit", &[letter]) => Some(folder.is_within(letter, b'0', 10)),
        (b"isascii", &[letter]) => Some(folder.is_within(letter, 0, 128)),
        (b"toascii", &[letter]) => Some(folder.0.binary_by(Opcode::And, Flags::NONE, letter, 127)),
        (b"pow" | b"powf", &[base, exponent]) => folder.power(base, exponent),
        (b"sqrt" | b"sqrtf", &[number]) if !folder.sets_errno() => Some(folder.0.intrinsic(Intrinsic::Sqrt, &[number])),
        _ => None,
    }
}

struct Folder<'f, 'a>(Builder<'f, 'a>);

impl Folder<'_, '_> {
    /// A constant string without its terminator.
    fn text(&self, pointer: Value) -> Option<Vec<u8>> {
        let bytes = known_bytes(self.0.func, pointer)?;
        Some(bytes[..bytes.iter().position(|&byte| byte == 0)?].to_vec())
    }

    fn size(&self, value: Value) -> Option<usize> {
        self.0.func.as_int(value)?.to_u64()?.try_into().ok()
    }

    fn index(&mut self, number: usize) -> Value {
        let types = &mut self.0.func.module.types;
        let ty = types.int(types.index_bits(TypeId::PTR));
        self.0.int(ty, number as i128)
    }

    fn sets_errno(&self) -> bool {
        self.0.func.may_write(self.0.before)
    }

    fn compare_texts(&mut self, left: Value, right: Value, most: usize) -> Option<Value> {
        let texts = [left, right].map(|side| self.text(side));
        match texts.each_ref().map(|text| text.as_ref().map(|text| &text[..text.len().min(most)])) {
            [Some(left), Some(right)] => Some(left.cmp(right)).map(|order| order as i128),
            _ if most <= 1 || left == right => return self.compare_bytes(left, right, most),
            [Some([]), _] | [_, Some([])] => return self.compare_bytes(left, right, 1),
            _ => None,
        }
        .map(|order| self.0.int(TypeId::I32, order))
    }

    fn compare_bytes(&mut self, left: Value, right: Value, size: usize) -> Option<Value> {
        let known = [left, right].map(|side| known_bytes(self.0.func, side));
        let order = match known.each_ref().map(|bytes| bytes.as_ref()?.get(..size)) {
            [Some(left), Some(right)] => left.cmp(right) as i128,
            _ if size == 0 || left == right => 0,
            _ if size == 1 => {
                let [left, right] = [left, right].map(|side| {
                    let byte = self.0.load(TypeId::I8, side, Align::ONE);
                    self.0.resize(byte.into(), TypeId::I32, false)
                });
                return Some(self.0.binary(Opcode::Sub, Flags::NSW, left, right));
            }
            _ => return None,
        };
        Some(self.0.int(TypeId::I32, order))
    }

    fn find(&mut self, pointer: Value, byte: Value, size: usize) -> Option<Value> {
        let wanted = self.0.func.as_int(byte)?.unsigned() as u8;
        let position = known_bytes(self.0.func, pointer)?.get(..size)?.iter().position(|&byte| byte == wanted);
        Some(match position {
            Some(offset) => self.0.offset_by(pointer, offset as i64, Flags::INBOUNDS | Flags::NSW),
            None => self.0.func.module.zero(TypeId::PTR),
        })
    }

    fn bulk(&mut self, intrinsic: Intrinsic, to: Value, mut from: Value, size: Value) -> Value {
        let overloads = [TypeId::PTR, TypeId::PTR, self.0.func.ty(size)];
        if intrinsic == Intrinsic::Memset {
            from = self.0.resize(from, TypeId::I8, false);
        }
        let overloads = &overloads[usize::from(intrinsic == Intrinsic::Memset)..];
        self.0.call(intrinsic, overloads, TypeId::VOID, &[to, from, size, Value::FALSE]);
        to
    }

    /// A fortified call whose check cannot fail.
    fn unchecked(&mut self, intrinsic: Intrinsic, [to, from, size, room]: [Value; 4]) -> Option<Value> {
        let room = self.0.func.as_int(room)?;
        let fits = room.is_all_ones() || self.0.func.as_int(size)?.unsigned() <= room.unsigned();
        fits.then(|| self.bulk(intrinsic, to, from, size))
    }

    fn is_within(&mut self, letter: Value, first: u8, count: i128) -> Value {
        let offset = self.0.binary_by(Opcode::Add, Flags::NONE, letter, -i128::from(first));
        let count = self.0.int(TypeId::I32, count);
        let is_within = self.0.compare(Predicate::Ult, offset, count);
        self.0.resize(is_within, TypeId::I32, false)
    }

    /// A square can overflow, and so set `errno`.
    fn power(&mut self, base: Value, exponent: Value) -> Option<Value> {
        let (bits, ty) = (self.0.func.module.scalar_bits(exponent)?, self.0.func.head(self.0.before).ty);
        let exponent =
            if ty == TypeId::FLOAT { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) };
        match exponent {
            _ if self.0.func.ty(base) != ty => None,
            1.0 => Some(base),
            2.0 if !self.sets_errno() => Some(self.0.emit(Head::new(Opcode::FMul, ty), &[base, base])),
            _ => None,
        }
    }
}
