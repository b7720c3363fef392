//! Constant blocks, and the constants in them that are not made of other constants.

use irmill_ir::{Const, InlineAsm, Int, Type, TypeId, TypeKind, Value};

use super::{Reader, Typed};
use crate::error::Result;
use crate::format::codes::constant;
use crate::format::{FP80_LOW_BITS, to_signed};
use crate::stream::{Fields, Input};

impl Reader<'_> {
    pub(super) fn constant_block(&mut self, input: &mut Input) -> Result {
        let mut ty = TypeId::I32;
        input.records(|code, mut fields| {
            if code == constant::SET_TYPE {
                ty = self.ty(&mut fields)?;
                let kind = self.module.types.kind(ty);
                let has_values =
                    !matches!(kind, TypeKind::Void | TypeKind::Function | TypeKind::Label | TypeKind::Metadata);
                ensure!(has_values, "a constant cannot have type `{}`", kind.name());
            } else {
                let value = self.constant_record(code, ty, fields)?;
                self.values.push(Typed { value, ty });
            }
            Ok(())
        })?;
        self.build_compounds()
    }

    /// `Value::NONE` for a constant that waits for the end of the block.
    fn constant_record(&mut self, code: u32, ty: TypeId, mut fields: Fields) -> Result<Value> {
        let lane = self.module.types.scalar(ty);
        let scalar = match code {
            constant::ZERO if self.module.types.is_int(ty) => return self.signed_int(ty, 0),
            constant::ZERO => return Ok(self.module.zero(ty)),
            constant::UNDEF => return Ok(self.module.undef(ty)),
            constant::POISON => return Ok(self.module.poison(ty)),
            constant::INT | constant::WIDE_INT if !self.module.types.is_int(lane) => {
                bail!("an integer constant has another type")
            }
            constant::INT => self.signed_int(lane, to_signed(fields.next()?))?,
            constant::WIDE_INT => self.wide_int(lane, fields.rest())?,
            constant::FLOAT => self.float(lane, fields)?,
            constant::STRING | constant::C_STRING | constant::DATA => {
                return self.data(ty, fields.rest(), code == constant::C_STRING);
            }
            constant::INLINE_ASM => return self.inline_asm(ty, fields),
            _ => {
                self.compounds.defer(self.values.len(), code, fields.rest());
                return Ok(Value::NONE);
            }
        };
        if lane == ty {
            return Ok(scalar);
        }
        self.spend(4 * u64::from(self.module.types.lanes(ty).unwrap_or(0)))?;
        Ok(self.module.splat(ty, scalar))
    }

    #[inline]
    fn signed_int(&mut self, ty: TypeId, signed: i64) -> Result<Value> {
        self.spend((self.module.types.scalar_bits(ty) / 8).into())?;
        Ok(self.module.int(ty, signed.into()))
    }

    pub(super) fn int_type(&mut self, width: u64) -> Result<TypeId> {
        ensure!((1..=1 << 23).contains(&width), "an integer has {width} bits");
        Ok(self.module.types.int(width as u32))
    }

    /// An integer from its 64-bit words, lowest first. Those that are left out are zero.
    pub(super) fn wide_int(&mut self, ty: TypeId, fields: &[u64]) -> Result<Value> {
        let width = self.module.types.scalar_bits(ty);
        let word = |index: usize| fields.get(index).map_or(0, |&field| to_signed(field) as u64);
        if width <= Int::MAX_WIDTH {
            return Ok(self.module.scalar_from_bits(ty, u128::from(word(0)) | u128::from(word(1)) << 64));
        }
        self.spend((width / 8).into())?;
        let half = |index: usize| (word(index / 2) >> (index % 2 * 32)) as u32;
        let mut halves: Vec<u32> = (0..width.div_ceil(32) as usize).map(half).collect();
        *halves.last_mut().expect("a wide integer") &= u32::MAX >> (width.wrapping_neg() % 32);
        Ok(self.module.add_constant(ty, Const::WideInt(&halves)))
    }

    /// The two bounds of a range of integers.
    pub(super) fn range(&mut self, ty: TypeId, fields: &mut Fields) -> Result<[Value; 2]> {
        if self.module.types.scalar_bits(ty) <= 64 {
            return Ok([
                self.signed_int(ty, to_signed(fields.next()?))?,
                self.signed_int(ty, to_signed(fields.next()?))?,
            ]);
        }
        let counts = fields.next()?;
        Ok([self.wide_int(ty, fields.take(counts & 0xffff_ffff)?)?, self.wide_int(ty, fields.take(counts >> 32)?)?])
    }

    fn float(&mut self, ty: TypeId, mut fields: Fields) -> Result<Value> {
        let first = u128::from(fields.next()?);
        let bits = match self.module.types.kind(ty) {
            TypeKind::X86Fp80 => first << FP80_LOW_BITS | u128::from(fields.next()? as u16),
            TypeKind::Fp128 | TypeKind::PpcFp128 => first | u128::from(fields.next()?) << 64,
            kind if kind.is_float() => first,
            _ => bail!("a floating-point constant has another type"),
        };
        Ok(self.module.scalar_from_bits(ty, bits))
    }

    fn data(&mut self, ty: TypeId, elements: &[u64], ends_in_zero: bool) -> Result<Value> {
        let (Type::Array { element, .. } | Type::Vector { lane: element, .. }) = self.module.types.get(ty) else {
            bail!("a string or data constant is neither an array nor a vector")
        };
        let count = elements.len() + usize::from(ends_in_zero);
        let size =
            self.module.data_element_size(element).filter(|_| self.module.types.member_count(ty) == Some(count as u64));
        let size = size.ok_or_else(|| fault!("a string or data constant does not match its type"))?;
        if size == 1 {
            super::bytes_of(&mut self.text, elements);
        } else {
            self.text.clear();
            self.text.extend(elements.iter().flat_map(|element| element.to_le_bytes().into_iter().take(size)));
        }
        self.text.resize(count * size, 0);
        Ok(self.module.add_constant(ty, Const::Data(&self.text)))
    }

    fn inline_asm(&mut self, ty: TypeId, mut fields: Fields) -> Result<Value> {
        let (function_type, flags) = (self.ty(&mut fields)?, fields.next()?);
        let types = &self.module.types;
        ensure!(types.is_ptr(ty) && types.signature(function_type).is_some(), "inline assembly has no function type");
        let (text, constraints) = (self.string(fields.counted()?), self.string(fields.counted()?));
        let [side_effects, align_stack, intel_dialect, unwinds] = [1, 2, 4, 8].map(|bit| flags & bit != 0);
        let asm = InlineAsm { function_type, text, constraints, side_effects, align_stack, intel_dialect, unwinds };
        Ok(self.module.add_constant(ty, Const::InlineAsm(asm)))
    }
}
