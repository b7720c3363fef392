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
        self.gep_steps(element, indices).try_fold(0i64, |sum, step| match step? {
            GepStep::Field(offset) => sum.checked_add(offset as i64),
            GepStep::Scaled(index, scale) => sum.checked_add(self.as_int(index)?.to_i64()?.checked_mul(scale as i64)?),
        })
    }
}
