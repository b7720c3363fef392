//! Debug-information nodes, as their layouts describe them.

use irmill_ir::metadata::Draft;
use irmill_ir::metadata::schema::{self, Width};
use irmill_ir::{MdId, TypeId, Value};

use super::Reader;
use crate::error::Result;
use crate::format::nodes::{LANGUAGE_NAME, Layout, PTR_AUTH_PARTS, Slot};
use crate::stream::Fields;

impl Reader<'_> {
    pub(super) fn debug_node(&mut self, layout: &Layout, mut fields: Fields) -> Result {
        let (first, mut contents) = (fields.next()?, layout.defaults);
        if (first | layout.size_bit) & layout.version != layout.version {
            return Err(self.file.too_old(&format!("an old form of {}", layout.kind.name())));
        }
        if let Some(field) = layout.flag {
            contents[field] = first >> 1 & 1;
        }
        let mut int_type = TypeId::I64;
        for &slot in &layout.slots {
            if let Slot::TrailingWords(field) = slot {
                contents[field] = self.wide_int(int_type, fields.rest())?.0.into();
            }
            let Some(number) = fields.optional() else {
                ensure!(!matches!(slot, Slot::RequiredRef(_)), "the record of a {} is too short", layout.kind.name());
                continue;
            };
            match slot {
                Slot::Word(field) | Slot::Signed(field) => contents[field] = (number as u32).into(),
                Slot::Long(field) => contents[field] = number,
                Slot::Size(field) if first & layout.size_bit == 0 => self.plain_size(layout, field, number),
                Slot::FollowedRef(_) if fields.is_empty() => {}
                Slot::Ref(field) | Slot::FollowedRef(field) | Slot::Size(field) => {
                    contents[field] = self.reference(number)?.0.into()
                }
                Slot::RequiredRef(field) => contents[field] = self.node_ahead(number)?.0.into(),
                Slot::Optional { field, .. } => contents[field] = (number as u32).wrapping_add(1).into(),
                Slot::Language(field) => {
                    contents[field + usize::from(number & LANGUAGE_NAME != 0)] = (number as u16).into();
                }
                Slot::PtrAuth(field) => {
                    for (content, (shift, width)) in contents[field..].iter_mut().zip(PTR_AUTH_PARTS) {
                        *content = number >> shift & ((1 << width) - 1);
                    }
                }
                Slot::BitWidth(_) => int_type = self.int_type(number)?,
                Slot::CountedWords(field) => {
                    let ty = self.int_type(number & 0xffff_ffff)?;
                    let int = self.wide_int(ty, fields.take(number >> 32)?)?;
                    contents[field] = if int == Value::FALSE { 0 } else { int.0.into() };
                }
                Slot::TrailingWords(_) | Slot::Unused => {}
            }
        }
        self.define(Draft::with_fields(layout.kind, first & 1 != 0, &contents));
        Ok(())
    }

    /// Notes a size of the node being read. Its own node is made after the block, to keep the ids consecutive.
    fn plain_size(&mut self, layout: &Layout, field: usize, size: u64) {
        if size != 0 {
            let earlier = schema::fields(layout.kind)[..field].iter().filter(|field| field.ty.width() == Width::Ref);
            self.metadata.plain_sizes.push((MdId::new(self.module.metadata.count()), earlier.count(), size));
        }
    }
}
