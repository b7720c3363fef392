//! Attribute groups, and the lists that are made of them.

use irmill_ir::{Attr, AttrForm, AttrKind, AttrSet, Const, MemoryEffects, StrId, Type, TypeId, Value, upgrade};
use smallvec::SmallVec;

use super::{Reader, keyword};
use crate::error::Result;
use crate::format::MEMORY_VERSION_SHIFT;
use crate::format::codes::attribute;
use crate::stream::Fields;

/// Until LLVM 21, this flag stood for `captures(none)`.
const NO_CAPTURE: u64 = 11;

impl Reader<'_> {
    pub(super) fn attribute_group(&mut self, mut fields: Fields) -> Result {
        // The function's own group has the index before the result's, which is zero.
        let (id, position) = (fields.next()?, fields.word()?.wrapping_add(1));
        let mut attrs = SmallVec::<[Attr; 24]>::new();
        let mut old_effects = MemoryEffects::ANY;
        while !fields.is_empty() {
            if position == 0
                && let [form, code, ..] = *fields.rest()
                && form == u64::from(attribute::FLAG)
                && let Some(effects) = upgrade::memory_attribute(|old| old.code == code)
            {
                old_effects = old_effects.and(effects);
                fields.take(2)?;
            } else {
                attrs.push(self.attribute(&mut fields)?);
            }
        }
        if old_effects != MemoryEffects::ANY {
            attrs.push(Attr::with_int(AttrKind::Memory, old_effects.0.into()));
        }
        let set = self.module.attrs.add_set(&attrs);
        self.attribute_groups.insert(id, (position as usize, set));
        Ok(())
    }

    fn attribute(&mut self, fields: &mut Fields) -> Result<Attr> {
        let form = fields.word()?;
        if form == attribute::KEY || form == attribute::KEY_VALUE {
            let key = self.string(fields.until_zero()?);
            let value = if form == attribute::KEY { StrId::EMPTY } else { self.string(fields.until_zero()?) };
            return Ok(Attr::with_strings(key, value));
        }
        let code = fields.next()?;
        if (form, code) == (attribute::FLAG, NO_CAPTURE) {
            return Ok(Attr::with_int(AttrKind::Captures, 0));
        }
        let kind = keyword(AttrKind::from_code, code, "attribute")?;
        Ok(match (form, kind.form()) {
            (attribute::FLAG, AttrForm::Flag) => Attr::flag(kind),
            // Until LLVM 15, all unwind tables were asynchronous.
            (attribute::FLAG, AttrForm::Int) if kind == AttrKind::UwTable => Attr::with_int(kind, 2),
            (attribute::INT, AttrForm::Int) => Attr::with_int(kind, int_payload(kind, fields.next()?)?),
            (attribute::TYPE, AttrForm::Type) => Attr::with_type(kind, self.ty(fields)?),
            (attribute::RANGE, AttrForm::Range) => {
                let ty = self.int_type(fields.next()?)?;
                Attr::with_constants(kind, self.range(ty, fields)?)
            }
            (attribute::RANGE_LIST, AttrForm::RangeList) => {
                let (count, width) = (fields.next()?, fields.next()?);
                ensure!(count > 0 && width == 64, "`{}` has {count} ranges of {width} bits", kind.name());
                let mut bounds = Vec::new();
                for _ in 0..count {
                    bounds.extend(self.range(TypeId::I64, fields)?);
                }
                let ty = self.module.types.add(Type::Array { element: TypeId::I64, len: bounds.len() as u64 });
                Attr::with_constants(kind, [self.module.add_constant(ty, Const::Aggregate(&bounds)), Value::NONE])
            }
            _ => bail!("attribute `{}` has the wrong form", kind.name()),
        })
    }

    pub(super) fn attribute_list(&mut self, fields: Fields) -> Result {
        let mut sets = SmallVec::<[AttrSet; 16]>::new();
        for id in fields.rest() {
            let &(position, mut set) =
                self.attribute_groups.get(id).ok_or_else(|| super::undefined("attribute group", *id))?;
            if position >= sets.len() {
                self.spend(4 * (position - sets.len()) as u64)?;
                sets.resize(position + 1, AttrSet::EMPTY);
            }
            if sets[position] != AttrSet::EMPTY {
                let both = [self.module.attrs.set(sets[position]), self.module.attrs.set(set)].concat();
                self.spend(size_of_val(both.as_slice()) as u64)?;
                set = self.module.attrs.add_set(&both);
            }
            sets[position] = set;
        }
        let list = self.module.attrs.add_list(&sets);
        self.attribute_lists.push(list);
        Ok(())
    }
}

fn int_payload(kind: AttrKind, field: u64) -> Result<u64> {
    Ok(match kind {
        AttrKind::Memory if field >> MEMORY_VERSION_SHIFT == 0 => {
            // `errno` was split from other memory, which moved up to make room.
            let other = field >> 4 & 3;
            field & 15 | other << 4 | other << 6
        }
        AttrKind::Memory => field & u64::from(MemoryEffects::ANY.0),
        AttrKind::Align | AttrKind::AlignStack => {
            ensure!(irmill_ir::Align::from_bytes(field).is_some(), "{field} is not an alignment");
            field
        }
        _ => field,
    })
}

#[test]
fn old_memory_effects_gain_errno() {
    let (argument_write, other_read) = (2, 1 << 4);
    assert_eq!(int_payload(AttrKind::Memory, argument_write | other_read).unwrap(), 0b01_01_00_10);
    assert_eq!(int_payload(AttrKind::Memory, 1 << MEMORY_VERSION_SHIFT | other_read).unwrap(), other_read);
}
