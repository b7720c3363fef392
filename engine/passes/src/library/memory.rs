//! Folds of the functions that compare, search, copy and fill bytes.

use irmill_analysis::pointers::is_sanitized;
use irmill_ir::{Align, Flags, Intrinsic, Opcode, Predicate, TypeId, Value};

use super::contents::known_bytes;
use super::fold::Folder;
use crate::edit::bulk_call;

/// The most bytes of a constant that are searched with a compare for each.
const MAX_COMPARED: usize = 3;

impl Folder<'_, '_> {
    pub(super) fn fold_memory(&mut self, name: &[u8], args: &[Value]) -> Option<Value> {
        match (name, args) {
            (b"memcmp" | b"bcmp", &[left, right, size]) => self.compare_memory([left, right, size], name == b"bcmp"),
            (b"memchr", &[bytes, byte, size]) => self.find_byte(bytes, byte, size),
            (b"memrchr", &[bytes, byte, size]) => {
                let size = self.size(size)?;
                if size <= 1 {
                    return Some(self.find_among_few(bytes, byte, size));
                }
                let wanted = self.byte(byte)?;
                let position = known_bytes(self.0.func, bytes)?.get(..size)?.iter().rposition(|&byte| byte == wanted);
                Some(self.place(bytes, position))
            }
            (b"memcpy", &[to, from, size]) => Some(self.bulk(Intrinsic::Memcpy, to, from, size)),
            (b"memmove", &[to, from, size]) | (b"bcopy", &[from, to, size]) => {
                Some(self.bulk(Intrinsic::Memmove, to, from, size))
            }
            (b"memset", &[to, byte, size]) => Some(self.bulk(Intrinsic::Memset, to, byte, size)),
            (b"bzero", &[to, size]) => Some(self.bulk(Intrinsic::Memset, to, Value::index(0), size)),
            (b"mempcpy", &[to, from, size]) => {
                self.bulk(Intrinsic::Memcpy, to, from, size);
                Some(self.0.offset(to, size, Flags::INBOUNDS | Flags::NSW))
            }
            (_, &[to, source, size, room]) if name.starts_with(b"__mem") && self.has_room(Some(size), room) => {
                self.fold_memory(name.strip_prefix(b"__")?.strip_suffix(b"_chk")?, &[to, source, size])
            }
            _ => None,
        }
    }

    /// Whether the check of a fortified call cannot fail.
    pub(super) fn has_room(&self, needed: Option<Value>, room: Value) -> bool {
        let number = |value| self.0.func.as_int(value);
        let fits = needed
            .and_then(number)
            .zip(number(room))
            .is_some_and(|(needed, room)| needed.unsigned() <= room.unsigned());
        fits || needed == Some(room) || number(room).is_some_and(|room| room.is_all_ones())
    }

    /// Gives `to`.
    pub(super) fn bulk(&mut self, intrinsic: Intrinsic, to: Value, mut source: Value, size: Value) -> Value {
        if intrinsic == Intrinsic::Memset {
            source = self.0.resize(source, TypeId::I8, false);
        }
        let (head, operands) = bulk_call(self.0.func, intrinsic, [to, source, size]);
        self.0.emit(head, &operands);
        to
    }

    fn compare_memory(&mut self, [left, right, size]: [Value; 3], is_bcmp: bool) -> Option<Value> {
        let known = match self.size(size) {
            Some(size) => self.compare_bytes(left, right, size),
            None if left == right => Some(self.result(0)),
            None => match [left, right].map(|side| self.whole_constant(side)) {
                [Some(left), Some(right)] => self.compare_prefixes(&left, &right, size),
                _ => None,
            },
        };
        if known.is_some() || !(is_bcmp || self.is_only_tested()) {
            return known;
        }
        match self.size(size) {
            Some(size @ (2 | 4 | 8)) if self.loads_anywhere(8 * size as u32) => {
                let ty = self.0.func.module.types.int(8 * size as u32);
                let [left, right] = [left, right].map(|side| self.0.load(ty, side, Align::ONE).value());
                let differ = self.0.compare(Predicate::Ne, left, right);
                Some(self.0.resize(differ, TypeId::I32, false))
            }
            _ if is_bcmp => None,
            _ => self.call("bcmp", &[left, right, size]),
        }
    }

    /// Whether one unaligned load of this width is quick.
    fn loads_anywhere(&self, width: u32) -> bool {
        let module = &*self.0.func.module;
        let triple = module.strings.get(module.triple);
        (triple.starts_with(b"x86_64") || triple.starts_with(b"aarch64"))
            && module.types.layout().native_ints.iter().any(|&native| native >= width)
            && !is_sanitized(self.0.func)
    }

    /// All the bytes from a pointer to the end of a constant array.
    fn whole_constant(&self, pointer: Value) -> Option<Vec<u8>> {
        let func = &*self.0.func;
        let (base, offset) = irmill_analysis::pointers::base_and_offset(func, pointer);
        let size = func.module.types.alloc_size(func.module.global(base.as_global()?).value_type)?;
        known_bytes(func, pointer).filter(|bytes| offset as u64 + bytes.len() as u64 == size).map(Into::into)
    }

    pub(super) fn compare_bytes(&mut self, left: Value, right: Value, size: usize) -> Option<Value> {
        let known = [left, right].map(|side| known_bytes(self.0.func, side));
        let order = match known.each_ref().map(|bytes| bytes.as_ref()?.get(..size)) {
            [Some(left), Some(right)] => left.cmp(right) as i128,
            _ if size == 0 || left == right => 0,
            _ if size == 1 => {
                let [left, right] = [left, right].map(|side| {
                    let byte = self.first_byte(side);
                    self.0.resize(byte, TypeId::I32, false)
                });
                return Some(self.0.binary(Opcode::Sub, Flags::NSW, left, right));
            }
            _ => return None,
        };
        Some(self.result(order))
    }

    pub(super) fn find_byte(&mut self, pointer: Value, byte: Value, size: Value) -> Option<Value> {
        let (count, wanted) = (self.size(size), self.byte(byte));
        if let Some(count @ (0 | 1)) = count {
            return Some(self.find_among_few(pointer, byte, count));
        }
        let bytes = match count {
            Some(count) => known_bytes(self.0.func, pointer)?.get(..count)?.to_vec(),
            None => self.whole_constant(pointer)?,
        };
        let Some(wanted) = wanted else { return count.and_then(|_| self.test_membership(pointer, &bytes, byte)) };
        let Some(position) = bytes.iter().position(|&byte| byte == wanted) else { return Some(self.null()) };
        let (found, null, position) = (self.advanced(pointer, position), self.null(), self.index(position));
        let reaches = self.0.compare(Predicate::Ugt, size, position);
        Some(self.0.select(reaches, found, null))
    }

    fn find_among_few(&mut self, pointer: Value, byte: Value, count: usize) -> Value {
        let null = self.null();
        if count == 0 {
            return null;
        }
        let (first, wanted) = (self.first_byte(pointer), self.0.resize(byte, TypeId::I8, false));
        let is_found = self.0.compare(Predicate::Eq, first, wanted);
        self.0.select(is_found, pointer, null)
    }

    /// A few members are compared with. Where only being found matters, more that lie close are the bits of a word.
    fn test_membership(&mut self, pointer: Value, members: &[u8], byte: Value) -> Option<Value> {
        if members.len() <= MAX_COMPARED {
            let byte = self.0.resize(byte, TypeId::I8, false);
            let (byte, null) = (self.0.freeze(byte), self.null());
            let tests: Vec<Value> = members.iter().map(|&member| self.equals(byte, member.into())).collect();
            if self.is_only_tested() {
                let is_found =
                    tests.into_iter().reduce(|any, test| self.0.binary(Opcode::Or, Flags::NONE, test, any))?;
                return Some(self.0.select(is_found, pointer, null));
            }
            return Some(tests.into_iter().enumerate().rev().fold(null, |later, (position, test)| {
                let place = self.advanced(pointer, position);
                self.0.select(test, place, later)
            }));
        }
        let (&least, &greatest) = members.iter().min().zip(members.iter().max())?;
        let start = if greatest < 64 { 0 } else { least };
        if greatest - start >= 64 || !self.is_only_tested() {
            return None;
        }
        let word = members.iter().fold(0u64, |word, member| word | 1 << (member - start));
        let (byte, word) = (self.0.resize(byte, TypeId::I8, false), self.0.int(TypeId::I64, word.into()));
        let byte = self.0.freeze(byte);
        let position = self.0.binary_by(Opcode::Add, Flags::NONE, byte, -i128::from(start));
        let (limit, amount) = (self.0.int(TypeId::I8, 64), self.0.resize(position, TypeId::I64, false));
        let (is_inside, shifted) =
            (self.0.compare(Predicate::Ult, position, limit), self.0.binary(Opcode::LShr, Flags::NONE, word, amount));
        let bit = self.0.resize(shifted, TypeId::I1, false);
        let (is_found, null) = (self.0.select(is_inside, bit, Value::FALSE), self.null());
        Some(self.0.select(is_found, pointer, null))
    }
}
