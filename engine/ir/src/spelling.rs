//! How text spells names, types and flags. The printer and error messages share it.

use std::io::Write;

use crate::{Flags, GlobalId, Module, Opcode, Type, TypeId};

/// The flags that an opcode can be written with, in the order in which they are printed.
#[inline]
pub const fn flags_of(op: Opcode) -> &'static [(&'static str, Flags)] {
    use Opcode::*;
    const INBOUNDS: Flags = Flags::INBOUNDS.union(Flags::NSW);
    match op {
        Add | Sub | Mul | Shl | Trunc => &[("nuw", Flags::NUW), ("nsw", Flags::NSW)],
        UDiv | SDiv | LShr | AShr => &[("exact", Flags::EXACT)],
        Or => &[("disjoint", Flags::DISJOINT)],
        ZExt | UIToFP => &[("nneg", Flags::NNEG)],
        ICmp => &[("samesign", Flags::SAMESIGN)],
        Gep => &[("inbounds", INBOUNDS), ("nusw", Flags::NSW), ("nuw", Flags::NUW)],
        FAdd | FSub | FMul | FDiv | FRem | FNeg | FCmp | FPTrunc | FPExt | Select | Phi | Call => &[
            ("fast", Flags::FAST),
            ("reassoc", Flags::REASSOC),
            ("nnan", Flags::NNAN),
            ("ninf", Flags::NINF),
            ("nsz", Flags::NSZ),
            ("arcp", Flags::ARCP),
            ("contract", Flags::CONTRACT),
            ("afn", Flags::AFN),
        ],
        Load | Store | AtomicRmw => &[("volatile", Flags::VOLATILE)],
        CmpXchg => &[("weak", Flags::WEAK), ("volatile", Flags::VOLATILE)],
        Alloca => &[("inalloca", Flags::IN_ALLOCA), ("swifterror", Flags::SWIFT_ERROR)],
        _ => &[],
    }
}

/// Whether a name needs no quotes for the sake of this byte.
#[inline]
pub fn is_name_byte(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// Bytes as text for a message, with control characters escaped.
pub fn printable(bytes: &[u8]) -> String {
    let mut text = String::new();
    for letter in String::from_utf8_lossy(bytes).chars() {
        // These would turn the rest of the line around, or break it.
        let is_layout =
            matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() || is_layout { text.extend(letter.escape_default()) } else { text.push(letter) }
    }
    text
}

pub fn write_escape(out: &mut Vec<u8>, byte: u8) {
    let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
    out.extend_from_slice(&[b'\\', digit(byte >> 4), digit(byte & 15)]);
}

pub fn write_quoted(out: &mut Vec<u8>, bytes: &[u8]) {
    let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\');
    out.push(b'"');
    if bytes.iter().fold(true, |all, &byte| all & is_plain(byte)) {
        out.extend_from_slice(bytes);
    } else {
        for &byte in bytes {
            match byte {
                b'\\' => out.extend_from_slice(br"\\"),
                _ if is_plain(byte) => out.push(byte),
                _ => write_escape(out, byte),
            }
        }
    }
    out.push(b'"');
}

/// A name without its sigil, in quotes if it needs them.
#[inline]
pub fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() | (byte == b'-') | (byte == b'.') | (byte == b'_');
    if name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().fold(true, |all, &byte| all & is_plain(byte))
    {
        out.extend_from_slice(name);
    } else {
        write_quoted(out, name);
    }
}

/// Gives the number of an identified struct, which is used if it has no name.
pub type StructNumbers<'a> = dyn FnMut(TypeId) -> u32 + 'a;

impl Module {
    /// For messages.
    pub fn type_name(&self, ty: TypeId) -> String {
        let mut out = Vec::new();
        self.write_type(&mut out, ty, &mut |ty| ty.0);
        printable(&out)
    }

    /// For messages, with its `@`.
    pub fn global_name(&self, id: GlobalId) -> String {
        match self.strings.get(self.global(id).name) {
            [] => format!(
                "@{}",
                self.order
                    .iter()
                    .take_while(|&&other| other != id)
                    .filter(|&&other| self.global(other).name.0 == 0)
                    .count()
            ),
            name => format!("@{}", printable(name)),
        }
    }

    pub fn write_type(&self, out: &mut Vec<u8>, ty: TypeId, numbers: &mut StructNumbers) {
        match self.types.get(ty) {
            Type::Simple(kind) => out.extend_from_slice(kind.name().as_bytes()),
            Type::Int(bits) => _ = write!(out, "i{bits}"),
            Type::Ptr { space: 0 } => out.extend_from_slice(b"ptr"),
            Type::Ptr { space } => _ = write!(out, "ptr addrspace({space})"),
            Type::Vector { lane, lanes, scalable } => {
                _ = write!(out, "<{}{lanes} x ", if scalable { "vscale x " } else { "" });
                self.write_type(out, lane, numbers);
                out.push(b'>');
            }
            Type::Array { element, len } => {
                _ = write!(out, "[{len} x ");
                self.write_type(out, element, numbers);
                out.push(b']');
            }
            Type::Struct { name: None, .. } => self.write_struct_body(out, ty, numbers),
            Type::Struct { name: Some(name), .. } => {
                out.push(b'%');
                match (numbers(ty), self.strings.get(name)) {
                    (number, []) => _ = write!(out, "{number}"),
                    (_, name) => write_name(out, name),
                }
            }
            Type::Function { ret, params, variadic } => {
                self.write_type(out, ret, numbers);
                out.extend_from_slice(b" (");
                self.write_types(out, params, numbers);
                if variadic {
                    out.extend_from_slice(if params.is_empty() { b"..." } else { b", ..." });
                }
                out.push(b')');
            }
            Type::Target { name, types, ints } => {
                out.extend_from_slice(b"target(");
                write_quoted(out, self.strings.get(name));
                out.extend_from_slice(if types.is_empty() { b"" } else { b", " });
                self.write_types(out, types, numbers);
                for int in ints {
                    _ = write!(out, ", {int}");
                }
                out.push(b')');
            }
        }
    }

    pub fn write_struct_body(&self, out: &mut Vec<u8>, ty: TypeId, numbers: &mut StructNumbers) {
        let Type::Struct { packed, opaque: false, fields, .. } = self.types.get(ty) else {
            return out.extend_from_slice(b"opaque");
        };
        let (gap, [open, close]) =
            (if fields.is_empty() { "" } else { " " }, if packed { ["<{", "}>"] } else { ["{", "}"] });
        _ = write!(out, "{open}{gap}");
        self.write_types(out, fields, numbers);
        _ = write!(out, "{gap}{close}");
    }

    fn write_types(&self, out: &mut Vec<u8>, types: &[TypeId], numbers: &mut StructNumbers) {
        for (index, &ty) in types.iter().enumerate() {
            out.extend_from_slice(if index == 0 { b"" } else { b", " });
            self.write_type(out, ty, numbers);
        }
    }
}
