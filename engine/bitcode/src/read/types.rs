//! The type table.

use irmill_ir::{StrId, Type, TypeId, TypeKind, Types};
use smallvec::SmallVec;

use super::{Reader, numbered};
use crate::error::Result;
use crate::format::codes::{SIMPLE_TYPES, types};
use crate::stream::{Fields, Input};

const MAX_INT_WIDTH: u32 = 1 << 23;

impl Reader<'_> {
    pub(super) fn type_block(&mut self, input: &mut Input) -> Result {
        let mut name = StrId::EMPTY;
        input.records(|code, fields| {
            match code {
                types::COUNT => {}
                types::NAME => name = self.string(fields.rest()),
                _ => {
                    let ty = self.type_record(code, fields, &mut name)?;
                    ensure!(
                        self.module.types.depth(ty) <= Types::MAX_DEPTH,
                        "types nest over {} deep",
                        Types::MAX_DEPTH
                    );
                    self.types.push(ty);
                }
            }
            Ok(())
        })
    }

    fn type_record(&mut self, code: u32, mut fields: Fields, name: &mut StrId) -> Result<TypeId> {
        let (parts, ints);
        let ty = match code {
            types::INT => {
                let bits = fields.word()?;
                ensure!((1..=MAX_INT_WIDTH).contains(&bits), "an integer type has {bits} bits");
                Type::Int(bits)
            }
            types::POINTER => return self.pointer(fields.next()?),
            types::TYPED_POINTER => return Err(self.file.too_old("typed pointers")),
            types::X86_MMX => Type::Vector { lane: TypeId::I64, lanes: 1, scalable: false },
            types::ARRAY => Type::Array { len: fields.next()?, element: self.members(fields.take(1)?)?[0] },
            types::VECTOR => {
                let (lanes, lane) = (fields.word()?, self.ty(&mut fields)?);
                let kind = self.module.types.kind(lane);
                let scalar = kind.is_float() || matches!(kind, TypeKind::Int | TypeKind::Ptr | TypeKind::Target);
                ensure!(scalar && lanes > 0, "a vector cannot have {lanes} lanes of {} type", kind.name());
                Type::Vector { lane, lanes, scalable: fields.optional().is_some_and(|flag| flag != 0) }
            }
            types::STRUCT | types::NAMED_STRUCT | types::OPAQUE => {
                let (packed, opaque) = (fields.flag()?, code == types::OPAQUE);
                parts = self.members(if opaque { &[] } else { fields.rest() })?;
                let name = (code != types::STRUCT).then(|| std::mem::take(name));
                Type::Struct { name, packed: packed && !opaque, opaque, fields: &parts }
            }
            types::FUNCTION => {
                let (variadic, ret) = (fields.flag()?, self.ty(&mut fields)?);
                parts = self.parts(fields.rest(), &[TypeKind::Void, TypeKind::Function])?;
                let kind = self.module.types.kind(ret);
                let returnable = !matches!(kind, TypeKind::Function | TypeKind::Label | TypeKind::Metadata);
                ensure!(returnable, "a function cannot return a {}", kind.name());
                Type::Function { ret, params: &parts, variadic }
            }
            types::TARGET => {
                parts = self.parts(fields.counted()?, &[])?;
                ints = (0..fields.len()).map(|_| fields.word()).collect::<Result<Vec<_>>>()?;
                Type::Target { name: std::mem::take(name), types: &parts, ints: &ints }
            }
            _ => {
                let simple = SIMPLE_TYPES.iter().find(|simple| simple.0 == code);
                return simple.map(|simple| simple.1).ok_or_else(|| fault!("unknown type record {code}"));
            }
        };
        Ok(self.module.types.add(ty))
    }

    pub(super) fn pointer(&mut self, space: u64) -> Result<TypeId> {
        ensure!(space < 1 << 24, "address space {space} is out of range");
        Ok(self.module.types.ptr(space as u32))
    }

    fn members(&self, numbers: &[u64]) -> Result<SmallVec<[TypeId; 16]>> {
        self.parts(numbers, &[TypeKind::Void, TypeKind::Function, TypeKind::Label, TypeKind::Metadata, TypeKind::Token])
    }

    fn parts(&self, numbers: &[u64], barred: &[TypeKind]) -> Result<SmallVec<[TypeId; 16]>> {
        let mut parts = SmallVec::new();
        for &number in numbers {
            let part = numbered(&self.types, number, "type")?;
            let kind = self.module.types.kind(part);
            ensure!(!barred.contains(&kind), "`{}` cannot be part of this type", kind.name());
            parts.push(part);
        }
        Ok(parts)
    }
}
