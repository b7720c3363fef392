//! The type table.

use irmill_ir::{Module, StrId, Type, TypeId};

use super::Writer;
use super::abbreviations::TYPES;
use crate::format::codes::{SIMPLE_TYPES, types};

const UNUSED: u32 = u32::MAX;

pub struct Table {
    /// By type.
    numbers: Vec<u32>,
    /// Each type comes after its parts.
    used: Vec<TypeId>,
}

impl Table {
    pub fn new(module: &Module) -> Self {
        Self { numbers: vec![UNUSED; module.types.count()], used: Vec::new() }
    }

    #[inline]
    pub fn number(&mut self, module: &Module, ty: TypeId) -> u32 {
        match self.numbers[ty.index()] {
            UNUSED => self.add(module, ty),
            number => number,
        }
    }

    /// Recursion is bounded by `Types::MAX_DEPTH`.
    #[cold]
    fn add(&mut self, module: &Module, ty: TypeId) -> u32 {
        for &part in module.types.parts(ty) {
            self.number(module, part);
        }
        self.numbers[ty.index()] = self.used.len() as u32;
        self.used.push(ty);
        self.numbers[ty.index()]
    }
}

impl Writer<'_> {
    #[inline]
    pub(super) fn push_type(&mut self, ty: TypeId) {
        let number = self.types.number(self.module, ty);
        self.push(number);
    }

    fn push_types(&mut self, types: &[TypeId]) {
        types.iter().for_each(|&ty| self.push_type(ty));
    }

    pub(super) fn type_block(&mut self) {
        self.out.enter_abbreviated(&TYPES);
        self.out.record(types::COUNT, &[self.types.used.len() as u64]);
        for ty in std::mem::take(&mut self.types.used) {
            let code = self.type_record(ty);
            self.emit(&TYPES, code);
        }
        self.out.leave();
    }

    fn type_record(&mut self, ty: TypeId) -> u32 {
        match self.module.types.get(ty) {
            Type::Simple(_) => SIMPLE_TYPES.iter().find(|simple| simple.1 == ty).expect("a simple type").0,
            Type::Int(bits) => {
                self.push(bits);
                types::INT
            }
            Type::Ptr { space } => {
                self.push(space);
                types::POINTER
            }
            Type::Vector { lane, lanes, scalable } => {
                self.push(lanes);
                self.push_type(lane);
                self.fields.extend(scalable.then_some(1));
                types::VECTOR
            }
            Type::Array { element, len } => {
                self.push(len);
                self.push_type(element);
                types::ARRAY
            }
            Type::Struct { name, packed, opaque, fields } => {
                self.type_name(name.unwrap_or_default());
                self.push(packed);
                self.push_types(fields);
                match name {
                    None => types::STRUCT,
                    Some(_) if opaque => types::OPAQUE,
                    Some(_) => types::NAMED_STRUCT,
                }
            }
            Type::Function { ret, params, variadic } => {
                self.push(variadic);
                self.push_type(ret);
                self.push_types(params);
                types::FUNCTION
            }
            Type::Target { name, types: parts, ints } => {
                self.type_name(name);
                self.push(parts.len() as u64);
                self.push_types(parts);
                ints.iter().for_each(|&int| self.push(int));
                types::TARGET
            }
        }
    }

    fn type_name(&mut self, name: StrId) {
        if name != StrId::EMPTY {
            self.push_text(self.module.strings.get(name));
            self.emit(&TYPES, types::NAME);
        }
    }
}
