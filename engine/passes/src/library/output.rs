//! Folds of formatted output, whose format needs no interpreting. What stands for a call that writes to a stream
//! returns something else, so the result must be unused.

use irmill_ir::{Align, AttrKind, Flags, Intrinsic, Opcode, TypeId, Value};

use super::fold::Folder;
use crate::edit::constant_array;

impl Folder<'_, '_> {
    pub(super) fn fold_output(&mut self, name: &[u8], args: &[Value]) -> Option<Value> {
        match (name, args) {
            (b"sprintf", &[to, format, ref rest @ ..]) => self.print_to_string(to, format, rest),
            (b"snprintf", &[to, room, format, ref rest @ ..]) => {
                let (text, room) = (self.plain_text(format, rest)?, self.size(room)?);
                let length = self.text(text)?.len();
                if room > i32::MAX as usize || (1..=length).contains(&room) {
                    return None;
                }
                if room > 0 {
                    self.copy_text(to, text)?;
                }
                Some(self.result(length as i128))
            }
            (b"fwrite", &[_, size, count, _]) if [size, count].iter().any(|&factor| self.size(factor) == Some(0)) => {
                Some(self.result(0))
            }
            _ if self.is_unused() => self.fold_stream_output(name, args).and(Some(Value::NONE)),
            _ => None,
        }
    }

    fn fold_stream_output(&mut self, name: &[u8], args: &[Value]) -> Option<Value> {
        match (name, args) {
            (b"printf", &[format, ref rest @ ..]) => match (&self.text(format)?[..], rest) {
                (b"%c", &[letter]) if self.0.func.ty(letter) == TypeId::I32 => self.call("putchar", &[letter]),
                (b"%s\n", &[text]) if self.0.func.ty(text) == TypeId::PTR => self.call("puts", &[text]),
                _ => self.print(&self.text(self.plain_text(format, rest)?)?),
            },
            (b"puts", &[text]) if self.text(text)?.is_empty() => self.print(b"\n"),
            (b"fprintf", &[stream, format, ref rest @ ..]) => match (&self.text(format)?[..], rest) {
                (b"%c", &[letter]) if self.0.func.ty(letter) == TypeId::I32 => self.call("fputc", &[letter, stream]),
                _ => self.call("fputs", &[self.plain_text(format, rest)?, stream]),
            },
            (b"fputs", &[text, stream]) => {
                let is_small =
                    [AttrKind::OptSize, AttrKind::MinSize].into_iter().any(|kind| self.0.func.has_attr(kind));
                let length = self.text(text).filter(|text| !is_small || text.len() <= 1)?.len();
                let [length, one] = [length, 1].map(|number| self.index(number));
                self.call("fwrite", &[text, length, one, stream])
            }
            (b"fwrite", &[bytes, size, count, stream])
                if (self.size(size)?, self.size(count)?) == (1, 1) && self.may_call("fputc") =>
            {
                let byte = self.first_byte(bytes);
                let letter = self.0.resize(byte, TypeId::I32, false);
                self.call("fputc", &[letter, stream])
            }
            _ => None,
        }
    }

    /// The string that a format prints as it is: itself, or its one argument.
    fn plain_text(&self, format: Value, args: &[Value]) -> Option<Value> {
        match (&self.text(format)?[..], args) {
            (b"%s", &[text]) if self.0.func.ty(text) == TypeId::PTR => Some(text),
            (known, _) if !known.contains(&b'%') => Some(format),
            _ => None,
        }
    }

    fn print(&mut self, text: &[u8]) -> Option<Value> {
        match *text {
            [] => Some(Value::NONE),
            [letter] => self.call("putchar", &[Value::index(letter.into())]),
            [ref line @ .., b'\n'] if self.may_call("puts") => {
                let module = &mut *self.0.func.module;
                let bytes: Vec<Value> =
                    line.iter().chain(&[0]).map(|&byte| module.int(TypeId::I8, byte.into())).collect();
                let line = constant_array(module, TypeId::I8, &bytes);
                self.call("puts", &[line])
            }
            _ => None,
        }
    }

    fn print_to_string(&mut self, to: Value, format: Value, args: &[Value]) -> Option<Value> {
        if let (b"%c", &[letter]) = (&self.text(format)?[..], args)
            && self.0.func.ty(letter) == TypeId::I32
        {
            let (byte, zero) = (self.0.resize(letter, TypeId::I8, false), self.0.int(TypeId::I8, 0));
            let end = self.advanced(to, 1);
            self.0.store(byte, to, Align::ONE);
            self.0.store(zero, end, Align::ONE);
            return Some(self.result(1));
        }
        let text = self.plain_text(format, args)?;
        if let Some(length) = self.copy_text(to, text) {
            return Some(self.result(length as i128));
        }
        if self.is_unused() {
            return self.call("strcpy", &[to, text]).and(Some(Value::NONE));
        }
        let length = self.call("strlen", &[text])?;
        let size = self.0.binary_by(Opcode::Add, Flags::NUW, length, 1);
        self.bulk(Intrinsic::Memcpy, to, text, size);
        Some(self.0.resize(length, TypeId::I32, false))
    }
}
