//! Folds of the functions on strings.

use irmill_analysis::fold::constant_bytes;
use irmill_analysis::pointers::{as_gep, is_dereferenceable, is_sanitized};
use irmill_ir::{Align, Flags, Intrinsic, Opcode, Predicate, TypeId, Value};

use super::fold::Folder;

/// The most zeros that a copy of a constant is padded with.
const MAX_PADDING: usize = 128;

impl Folder<'_, '_> {
    pub(super) fn fold_string(&mut self, name: &[u8], args: &[Value]) -> Option<Value> {
        match (name, args) {
            (b"strlen", &[text]) => self.length(text),
            (b"strnlen", &[text, most]) => self.bounded_length(text, most),
            (b"strcmp", &[left, right]) => self.compare_texts(left, right, usize::MAX),
            (b"strncmp", &[left, right, most]) => match self.size(most) {
                Some(most) => self.compare_texts(left, right, most),
                None if left == right => Some(self.result(0)),
                None => {
                    let [left, right] = [left, right].map(|side| Some([self.text(side)?, vec![0]].concat()));
                    self.compare_prefixes(&left?, &right?, most)
                }
            },
            (b"strchr", &[text, byte]) => self.find_first(text, byte),
            (b"strrchr", &[text, byte]) => match (self.text(text), self.byte(byte)?) {
                (_, 0) => self.find_first(text, byte),
                (known, byte) => Some(self.place(text, known?.iter().rposition(|&other| other == byte))),
            },
            (b"strstr", &[text, part]) => self.find_part(text, part),
            (b"strpbrk", &[text, set]) => match (self.text(text), &self.text(set)?[..]) {
                (_, []) => Some(self.null()),
                (Some(known), set) => Some(self.place(text, known.iter().position(|byte| set.contains(byte)))),
                (None, &[byte]) => self.call_strchr(text, byte),
                _ => None,
            },
            (b"strspn" | b"strcspn", &[text, set]) => self.span(text, set, name == b"strspn"),
            (b"strcpy", &[to, from]) if to == from => Some(to),
            (b"strcpy", &[to, from]) => self.copy_text(to, from).map(|_| to),
            (b"stpcpy", &[to, from]) if self.is_unused() => self.call("strcpy", &[to, from]),
            (b"stpcpy", &[to, from]) => self.copy_text(to, from).map(|length| self.advanced(to, length)),
            (b"strncpy", &[to, from, size]) => self.copy_padded(to, from, size).map(|_| to),
            (b"stpncpy", &[to, from, size]) => self.copy_padded(to, from, size).map(|length| self.advanced(to, length)),
            (b"strcat", &[to, from]) => self.append(to, from, usize::MAX),
            (b"strncat", &[to, from, most]) => self.append(to, from, self.size(most)?),
            (b"__strcpy_chk" | b"__stpcpy_chk", &[to, from, room]) => {
                let needed = self.text(from).map(|text| self.index(text.len() + 1));
                let name = if name == b"__strcpy_chk" { "strcpy" } else { "stpcpy" };
                if self.has_room(needed, room) { self.call(name, &[to, from]) } else { None }
            }
            (b"__strncpy_chk", &[to, from, size, room]) if self.has_room(Some(size), room) => {
                self.call("strncpy", &[to, from, size])
            }
            (b"__strcat_chk", &[to, from, room]) if self.has_room(None, room) => self.call("strcat", &[to, from]),
            _ => None,
        }
    }

    fn length(&mut self, text: Value) -> Option<Value> {
        if let Some(known) = self.text(text) {
            return Some(self.index(known.len()));
        }
        if let Some(select) = self.0.func.def(text, Opcode::Select)
            && let [condition, arms @ ..] = self.0.func.leading::<3>(select)
            && let [Some(if_true), Some(if_false)] = arms.map(|arm| self.text(arm))
        {
            let [if_true, if_false] = [if_true, if_false].map(|arm| self.index(arm.len()));
            return Some(self.0.select(condition, if_true, if_false));
        }
        if self.is_only_tested() {
            let (first, ty) = (self.first_byte(text), self.0.func.head(self.0.before).ty);
            return Some(self.0.resize(first, ty, false));
        }
        self.length_of_tail(text)
    }

    /// Of a pointer into a constant whose only zero is its last byte. Any offset outside it is undefined.
    fn length_of_tail(&mut self, text: Value) -> Option<Value> {
        let func = &*self.0.func;
        let (head, operands) = as_gep(func, text)?;
        let (&base, (&offset, leading)) = (operands.first()?, operands[1..].split_last()?);
        let element = if leading.is_empty() { head.element() } else { func.module.types.member(head.element(), 0)? };
        if element != TypeId::I8 || leading.len() > 1 || !leading.iter().all(|&index| func.module.is_zero(index)) {
            return None;
        }
        let size = func.module.types.alloc_size(func.module.global(base.as_global()?).value_type)?;
        let length = constant_bytes(func, base)?.iter().position(|&byte| byte == 0)?;
        if length as u64 + 1 != size {
            return None;
        }
        let length = self.index(length);
        let offset = self.0.resize(offset, self.0.func.ty(length), true);
        Some(self.0.binary(Opcode::Sub, Flags::NONE, length, offset))
    }

    fn bounded_length(&mut self, text: Value, most: Value) -> Option<Value> {
        match (self.text(text), self.size(most)) {
            (_, Some(0)) => Some(most),
            (Some(known), _) => {
                let length = self.index(known.len());
                Some(self.0.intrinsic(Intrinsic::UMin, &[most, length]))
            }
            (None, Some(size)) if size == 1 || self.is_only_tested() => {
                let first = self.first_byte(text);
                let is_empty = self.equals(first, 0);
                let has_any = self.0.not(is_empty);
                Some(self.0.resize(has_any, self.0.func.ty(most), false))
            }
            _ => None,
        }
    }

    fn compare_texts(&mut self, left: Value, right: Value, most: usize) -> Option<Value> {
        let texts = [left, right].map(|side| self.text(side));
        let (other, length) = match texts.each_ref().map(|text| text.as_ref().map(|text| &text[..text.len().min(most)]))
        {
            [Some(left), Some(right)] => return Some(self.result(left.cmp(right) as i128)),
            _ if most <= 1 || left == right => return self.compare_bytes(left, right, most),
            [Some([]), _] | [_, Some([])] => return self.compare_bytes(left, right, 1),
            [Some(known), None] => (right, known.len()),
            [None, Some(known)] => (left, known.len()),
            [None, None] => return None,
        };
        // `memcmp` may read past the end of the shorter string, so those bytes must exist.
        let size = most.min(length + 1);
        let is_readable = is_dereferenceable(self.0.func, other, size as u64, Align::ONE) && !is_sanitized(self.0.func);
        if !is_readable || !self.is_only_tested() {
            return None;
        }
        let size = self.index(size);
        self.call("memcmp", &[left, right, size])
    }

    /// The order of the first `size` bytes of two constants. A size past the end of either is undefined.
    pub(super) fn compare_prefixes(&mut self, left: &[u8], right: &[u8], size: Value) -> Option<Value> {
        let Some(position) = left.iter().zip(right).position(|(left, right)| left != right) else {
            return Some(self.result(0));
        };
        let (order, zero) = (self.result(left[position].cmp(&right[position]) as i128), self.result(0));
        let position = self.index(position);
        let reaches = self.0.compare(Predicate::Ugt, size, position);
        Some(self.0.select(reaches, order, zero))
    }

    /// The pointer to what was found, or null.
    pub(super) fn place(&mut self, start: Value, position: Option<usize>) -> Value {
        match position {
            Some(position) => self.advanced(start, position),
            None => self.null(),
        }
    }

    fn find_first(&mut self, text: Value, byte: Value) -> Option<Value> {
        if let Some(known) = self.text(text) {
            let size = self.index(known.len() + 1);
            return self.find_byte(text, byte, size).or_else(|| self.call("memchr", &[text, byte, size]));
        }
        if self.byte(byte)? != 0 {
            return None;
        }
        let length = self.call("strlen", &[text])?;
        Some(self.0.offset(text, length, Flags::INBOUNDS | Flags::NSW))
    }

    fn call_strchr(&mut self, text: Value, byte: u8) -> Option<Value> {
        let byte = self.0.int(TypeId::I32, byte.into());
        self.call("strchr", &[text, byte])
    }

    fn find_part(&mut self, text: Value, part: Value) -> Option<Value> {
        if text == part {
            return Some(text);
        }
        match (self.text(text), &self.text(part)?[..]) {
            (_, []) => Some(text),
            (Some(known), part) => Some(self.place(text, known.windows(part.len()).position(|window| window == part))),
            (None, known) if self.is_only_compared_with(text) => {
                // All that is asked is whether the text starts with it.
                let (length, null) = (self.index(known.len()), self.null());
                let order = self.call("strncmp", &[text, part, length])?;
                let starts = self.equals(order, 0);
                Some(self.0.select(starts, text, null))
            }
            (None, &[byte]) => self.call_strchr(text, byte),
            _ => None,
        }
    }

    /// How many of the first characters are in the set, or are not.
    fn span(&mut self, text: Value, set: Value, is_member: bool) -> Option<Value> {
        match (self.text(text).as_deref(), self.text(set).as_deref()) {
            (Some([]), _) => Some(self.index(0)),
            (Some(known), Some(set)) => {
                Some(self.index(known.iter().take_while(|byte| set.contains(byte) == is_member).count()))
            }
            (None, Some([])) if is_member => Some(self.index(0)),
            (None, Some([])) => self.call("strlen", &[text]),
            _ => None,
        }
    }

    /// Copies a constant string with its terminator, and gives its length.
    pub(super) fn copy_text(&mut self, to: Value, from: Value) -> Option<usize> {
        let length = self.text(from)?.len();
        let size = self.index(length + 1);
        self.bulk(Intrinsic::Memcpy, to, from, size);
        Some(length)
    }

    /// Gives the number of characters that are copied.
    fn copy_padded(&mut self, to: Value, from: Value, size: Value) -> Option<usize> {
        if self.size(size) == Some(0) {
            return Some(0);
        }
        let (length, zero) = (self.text(from)?.len(), self.0.int(TypeId::I8, 0));
        if length == 0 {
            self.bulk(Intrinsic::Memset, to, zero, size);
            return Some(0);
        }
        let size = self.size(size).filter(|&size| size <= length + MAX_PADDING)?;
        let copied = size.min(length + 1);
        let [head, rest] = [copied, size - copied].map(|bytes| self.index(bytes));
        self.bulk(Intrinsic::Memcpy, to, from, head);
        let end = self.advanced(to, copied);
        self.bulk(Intrinsic::Memset, end, zero, rest);
        Some(size.min(length))
    }

    fn append(&mut self, to: Value, from: Value, most: usize) -> Option<Value> {
        if most == 0 {
            return Some(to);
        }
        if self.text(from).filter(|text| text.len() <= most)?.is_empty() {
            return Some(to);
        }
        let length = self.call("strlen", &[to])?;
        let end = self.0.offset(to, length, Flags::INBOUNDS | Flags::NSW);
        self.copy_text(end, from).map(|_| to)
    }
}
