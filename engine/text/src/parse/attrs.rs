//! Attributes, attribute groups and calling conventions.

use irmill_ir::{Attr, AttrForm, AttrKind, AttrSet, Const, MemoryEffects, StrId, Type, TypeId, Value, upgrade};
use smallvec::SmallVec;

use super::lexer::{Kind, parsed};
use super::{Fault, Parser, Result};
use crate::spellings::{self, Spellings};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Function,
    /// A parameter, argument or result.
    Value,
}

impl Parser<'_> {
    pub(super) fn attr_group(&mut self) -> Result<()> {
        self.advance();
        let name = self.expect_name(self.first() == b'#', "a group number such as `#0`")?;
        self.expect("=")?;
        self.expect("{")?;
        let set = self.attrs(Owner::Function)?;
        if !self.eat("}") {
            return Err(self.expected("an attribute or `}`"));
        }
        self.groups.replace(name, set);
        Ok(())
    }

    #[inline]
    pub(super) fn attrs(&mut self, owner: Owner) -> Result<AttrSet> {
        match (self.first(), owner) {
            (b'a'..=b'z' | b'"', Owner::Value) => self.value_attrs(),
            (b'a'..=b'z' | b'"' | b'#', _) => self.some_attrs(owner),
            _ => Ok(AttrSet::EMPTY),
        }
    }

    #[inline(never)]
    fn value_attrs(&mut self) -> Result<AttrSet> {
        self.phrase(|parser| &mut parser.known_attrs, |parser| parser.some_attrs(Owner::Value))
    }

    fn some_attrs(&mut self, owner: Owner) -> Result<AttrSet> {
        let (mut attrs, mut group) = (SmallVec::<[Attr; 16]>::new(), AttrSet::EMPTY);
        let mut old_effects = MemoryEffects::ANY;
        loop {
            match self.rest {
                [b'#', b'0'..=b'9', ..] if owner == Owner::Function => {
                    if group != AttrSet::EMPTY {
                        attrs.extend_from_slice(self.module.attrs.set(group));
                    }
                    // As in LLVM, a group that is not defined is empty.
                    let name = self.name()?;
                    group = self.groups.get(name).unwrap_or_default();
                }
                [b'"', ..] if self.token().kind == Kind::String => {
                    let key = self.string()?;
                    attrs.push(Attr::with_strings(key, if self.eat("=") { self.string()? } else { StrId::EMPTY }));
                }
                [b'a'..=b'z', ..] => {
                    let word = self.word();
                    let old = || upgrade::memory_attribute(|old| old.name.as_bytes() == word);
                    if let Some(effects) = (owner == Owner::Function).then(old).flatten() {
                        self.skip(word.len());
                        old_effects = old_effects.and(effects);
                    } else if let Some(kind) = AttrKind::from_name(word).filter(|_| !word.is_empty()) {
                        self.skip(word.len());
                        attrs.push(self.attr(kind)?);
                    } else if self.eat("nocapture") {
                        attrs.push(Attr::with_int(AttrKind::Captures, 0));
                    } else {
                        break;
                    }
                }
                _ => break,
            }
        }
        if old_effects != MemoryEffects::ANY {
            attrs.push(Attr::with_int(AttrKind::Memory, old_effects.0.into()));
        }
        if attrs.is_empty() {
            return Ok(group);
        }
        attrs.extend_from_slice(self.module.attrs.set(group));
        Ok(self.module.attrs.add_set(&attrs))
    }

    fn attr(&mut self, kind: AttrKind) -> Result<Attr> {
        Ok(match kind.form() {
            AttrForm::Flag | AttrForm::String => Attr::flag(kind),
            AttrForm::Int => Attr::with_int(kind, self.attr_number(kind)?),
            AttrForm::Type => Attr::with_type(kind, self.in_parentheses(Self::any_type)?),
            AttrForm::Range => Attr::with_constants(kind, self.in_parentheses(Self::range)?),
            AttrForm::RangeList => Attr::with_constants(kind, [self.range_list()?, Value::NONE]),
        })
    }

    fn attr_number(&mut self, kind: AttrKind) -> Result<u64> {
        match kind {
            AttrKind::Align | AttrKind::AlignStack if self.eat("=") || !self.is("(") => Ok(self.alignment()?.bytes()),
            AttrKind::UwTable if !self.is("(") => Ok(2),
            _ => self.in_parentheses(|parser| match kind {
                AttrKind::Align | AttrKind::AlignStack => Ok(parser.alignment()?.bytes()),
                AttrKind::UwTable if parser.eat("sync") => Ok(1),
                AttrKind::UwTable => parser.expect("async").map(|()| 2),
                AttrKind::AllocSize | AttrKind::VscaleRange => {
                    let first: u32 = parser.number()?;
                    let absent = if kind == AttrKind::AllocSize { u32::MAX } else { first };
                    let second = if parser.eat(",") { parser.number()? } else { absent };
                    Ok(u64::from(first) << 32 | u64::from(second))
                }
                AttrKind::AllocKind => parser.alloc_kinds(),
                AttrKind::Memory => parser.memory_effects(),
                AttrKind::Captures => parser.captures(),
                AttrKind::NoFpClass => parser.float_classes(),
                _ => parser.number(),
            }),
        }
    }

    pub(super) fn spelled(&mut self, what: &str, names: &Spellings) -> Result<u64> {
        self.expect_keyword(what, |word| names.number(word)).map(u64::from)
    }

    fn alloc_kinds(&mut self) -> Result<u64> {
        let start = self.offset();
        let text = self.bytes()?;
        let mut kinds = text.split(|&byte| byte == b',').map(|name| spellings::ALLOC_KINDS.number(name));
        let bits = kinds.try_fold(0, |bits, kind| Some(bits | u64::from(kind?)));
        bits.ok_or_else(|| Fault::at(start, "unknown kind of allocation"))
    }

    fn memory_effects(&mut self) -> Result<u64> {
        let mut effects = 0;
        loop {
            let mut mask = u64::from(MemoryEffects::ANY.0);
            if let Some(position) = spellings::MEMORY_LOCATIONS.number(self.token().bare()) {
                mask = 3 << position;
                if self.advance().kind != Kind::Label {
                    self.expect(":")?;
                }
            }
            let access = self.spelled("`none`, `read`, `write` or `readwrite`", &spellings::MEMORY_ACCESSES)?;
            effects = effects & !mask | (access * u64::from(MemoryEffects::READ.0)) & mask;
            if !self.eat(",") {
                return Ok(effects);
            }
        }
    }

    fn captures(&mut self) -> Result<u64> {
        let (mut other, mut returned) = (0, None);
        loop {
            if self.eat("ret:") {
                returned = Some(0);
            }
            *returned.as_mut().unwrap_or(&mut other) |= self.spelled("a part of a pointer", &spellings::CAPTURES)?;
            if !self.eat(",") {
                return Ok(other << 4 | returned.unwrap_or(other));
            }
        }
    }

    fn float_classes(&mut self) -> Result<u64> {
        if self.first().is_ascii_digit() {
            return self.number();
        }
        let mut classes = 0;
        while classes == 0 || !self.is(")") {
            classes |= self.spelled("a class of floats", &spellings::FLOAT_CLASSES)?;
        }
        Ok(classes)
    }

    fn range(&mut self) -> Result<[Value; 2]> {
        let start = self.offset();
        let ty = self.ty()?;
        if !self.module.types.is_int(ty) {
            return Err(self.misplaced(start, ty, "the type of a range"));
        }
        Ok([self.integer(ty)?, self.expect(",").and_then(|()| self.integer(ty))?])
    }

    fn range_list(&mut self) -> Result<Value> {
        let mut bounds = Vec::new();
        self.expect("(")?;
        self.list(")", |parser| {
            bounds.extend(parser.bounds()?.map(|bound| parser.big_constant(TypeId::I64, &bound)));
            Ok(())
        })?;
        let ty = self.add_type(Type::Array { element: TypeId::I64, len: bounds.len() as u64 })?;
        Ok(self.module.add_constant(ty, Const::Aggregate(&bounds)))
    }

    pub(super) fn calling_convention(&mut self) -> Result<u16> {
        let start = self.offset();
        let number = match self.word() {
            b"void" | b"noundef" | b"ptr" | [b'i', b'0'..=b'9', ..] => Some(0),
            b"cc" => {
                self.advance();
                self.number::<u32>()?.try_into().ok()
            }
            [b'c', b'c', b'0'..=b'9', ..] => self.keyword(|word| parsed(&word[2..])),
            b"riscv_vls_cc" => {
                self.advance();
                let bits: u32 = if self.is("(") { self.in_parentheses(Self::number)? } else { 128 };
                spellings::RISCV_VLS.zip(5..).find(|&(_, log)| bits == 1 << log).map(|(number, _)| number)
            }
            _ => Some(self.keyword(|word| spellings::CALLING_CONVENTIONS.number(word)).unwrap_or(0) as u16),
        };
        number.filter(|&number| number < 1024).ok_or_else(|| Fault::at(start, "there is no such calling convention"))
    }
}
