//! The arithmetic that a `getelementptr` stands for.

use crate::{Module, Type, TypeId, Value};

/// One index of a `getelementptr`, as what it adds to the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GepStep {
    /// A struct field at this byte offset.
    Field(u64),
    /// The index, sign-extended or truncated to the index width, times this many bytes.
    Scaled(Value, u64),
}

impl Module {
    /// What each index of a `getelementptr` over `element` adds. An item is `None` where a size is not fixed.
    #[inline]
    pub fn gep_steps(&self, element: TypeId, indices: &[Value]) -> impl Iterator<Item = Option<GepStep>> {
        let mut outer = None;
        indices.iter().map(move |&index| {
            let stepped = match outer.map(|ty| (ty, self.types.get(ty))) {
                None => element,
                Some((ty, Type::Struct { fields, .. })) => {
                    let field = self.as_splat_int(index)?.unsigned() as usize;
                    outer = Some(*fields.get(field)?);
                    return Some(GepStep::Field(self.types.field_offsets(ty)?[field]));
                }
                Some((_, Type::Array { element, .. })) => element,
                Some((_, Type::Vector { lane, .. }))
                    if Some(self.types.bits(lane)) == self.types.alloc_size(lane).map(|size| size * 8) =>
                {
                    lane
                }
                Some(_) => return None,
            };
            outer = Some(stepped);
            Some(GepStep::Scaled(index, self.types.alloc_size(stepped)?))
        })
    }

    /// The bytes that a `getelementptr` with scalar constant indices adds, unless that overflows 64 bits.
    #[inline]
    pub fn constant_offset(&self, element: TypeId, indices: &[Value]) -> Option<i64> {
        // Most have one or two small indices, which need no walk.
        let size = || self.types.alloc_size(element).map(|size| size as i64);
        match *indices {
            [.., last] if !last.is_const() => None,
            [index] if let Some((_, count)) = index.as_small() => count.checked_mul(size()?),
            [first, field]
                if let (Some((_, 0)), Some((TypeId::I32, field))) = (first.as_small(), field.as_small())
                    && let Some(offsets) = self.types.field_offsets(element) =>
            {
                offsets.get(field as usize).map(|&offset| offset as i64)
            }
            _ => self.sum_of_steps(element, indices),
        }
    }

    fn sum_of_steps(&self, element: TypeId, indices: &[Value]) -> Option<i64> {
        self.gep_steps(element, indices).try_fold(0i64, |sum, step| match step? {
            GepStep::Field(offset) => sum.checked_add(offset as i64),
            GepStep::Scaled(index, scale) => sum.checked_add(self.as_int(index)?.to_i64()?.checked_mul(scale as i64)?),
        })
    }
}
