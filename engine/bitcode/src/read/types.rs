//! The type table.

use irmill_ir::{StrId, Type, TypeId, TypeKind, Types};
use smallvec::SmallVec;

use super::{Reader, numbered};
use crate::error::Result;
use crate::format::codes::{SIMPLE_TYPES, types};
use crate::stream::{Fields, Input};

const MAX_INT_WIDTH: u32 = 1 << 23;

/// Stands in the table for a type that is still to be made.
const WAITING: TypeId = TypeId(u32::MAX);

/// A type that holds one which comes later. With typed pointers, a cycle may be entered at any of its types.
struct Waiting {
    number: usize,
    code: u32,
    fields: Vec<u64>,
    name: StrId,
}

/// The fields of a record that number the types which it holds.
fn part_numbers(code: u32, fields: &[u64]) -> &[u64] {
    let parts = match code {
        types::ARRAY => fields.get(1..2),
        types::STRUCT | types::NAMED_STRUCT | types::FUNCTION => fields.get(1..),
        _ => None,
    };
    parts.unwrap_or_default()
}

impl Reader<'_> {
    pub(super) fn type_block(&mut self, input: &mut Input) -> Result {
        let (mut name, mut waiting) = (StrId::EMPTY, Vec::new());
        input.records(|code, fields| {
            match code {
                types::COUNT => {}
                types::NAME => name = self.string(fields.rest()),
                _ if part_numbers(code, fields.rest()).iter().all(|&part| self.is_made(part)) => {
                    let ty = self.type_record(code, fields, &mut name)?;
                    self.types.push(ty);
                }
                _ => {
                    self.spend(size_of::<Waiting>() as u64 + size_of_val(fields.rest()) as u64)?;
                    let (number, name) = (self.types.len(), std::mem::take(&mut name));
                    waiting.push(Waiting { number, code, fields: fields.rest().to_vec(), name });
                    self.types.push(WAITING);
                }
            }
            Ok(())
        })?;
        waiting.iter().try_for_each(|one| self.make_waiting(one.number as u64, &waiting, 0))
    }

    fn is_made(&self, number: u64) -> bool {
        usize::try_from(number).ok().and_then(|index| self.types.get(index)).is_some_and(|&ty| ty != WAITING)
    }

    fn make_waiting(&mut self, number: u64, waiting: &[Waiting], depth: u32) -> Result {
        if numbered(&self.types, number, "type")? != WAITING {
            return Ok(());
        }
        ensure!(depth < Types::MAX_DEPTH, "a type contains itself, or types nest over {} deep", Types::MAX_DEPTH);
        let one = &waiting[waiting.partition_point(|one| (one.number as u64) < number)];
        for &part in part_numbers(one.code, &one.fields) {
            self.make_waiting(part, waiting, depth + 1)?;
        }
        self.types[one.number] = self.type_record(one.code, Fields::new(&one.fields), &mut { one.name })?;
        Ok(())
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
            types::TYPED_POINTER => return self.pointer(fields.rest().get(1).copied().unwrap_or(0)),
            types::X86_MMX => Type::Vector { lane: TypeId::I64, lanes: 1, scalable: false },
            types::ARRAY => Type::Array { len: fields.next()?, element: self.members(fields.take(1)?)?[0] },
            types::VECTOR => {
                let (lanes, lane) = (fields.word()?, self.parts(fields.take(1)?, &[])?[0]);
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
        let ty = self.module.types.add(ty);
        ensure!(self.module.types.depth(ty) <= Types::MAX_DEPTH, "types nest over {} deep", Types::MAX_DEPTH);
        Ok(ty)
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
            ensure!(part != WAITING, "type {number} is used before it is whole");
            let kind = self.module.types.kind(part);
            ensure!(!barred.contains(&kind), "`{}` cannot be part of this type", kind.name());
            parts.push(part);
        }
        Ok(parts)
    }
}
