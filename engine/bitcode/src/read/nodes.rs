//! Debug-information nodes, as their layouts describe them.

use irmill_ir::{Md, MdId, TypeId, Value};

use super::Reader;
use crate::error::Result;
use crate::format::nodes::{LANGUAGE_NAME, Layout, MAX_PLACES, PTR_AUTH_PARTS, Slot};
use crate::stream::Fields;

impl Reader<'_> {
    pub(super) fn debug_node(&mut self, layout: &Layout, mut fields: Fields) -> Result {
        let (first, mut refs, mut words) = (fields.next()?, [MdId::NULL; MAX_PLACES], layout.defaults);
        if (first | layout.size_bit) & layout.version != layout.version {
            return Err(self.file.too_old(&format!("an old form of {}", layout.kind.name())));
        }
        if let Some(place) = layout.flag {
            words[place] = first as u32 >> 1 & 1;
        }
        let mut int_type = TypeId::I64;
        for &slot in &layout.slots {
            let rest = fields.rest();
            let Some(number) = fields.optional() else {
                ensure!(!matches!(slot, Slot::RequiredRef(_)), "the record of a {} is too short", layout.kind.name());
                if let Slot::TrailingWords(place) = slot {
                    words[place] = self.wide_int(int_type, &[])?.0;
                }
                continue;
            };
            match slot {
                Slot::Word(place) | Slot::Signed(place) => words[place] = number as u32,
                Slot::Long(place) => (words[place], words[place + 1]) = (number as u32, (number >> 32) as u32),
                Slot::Size(place) if first & layout.size_bit == 0 => {
                    // Its own node is made after the block, to keep the ids consecutive.
                    let node = MdId::new(self.module.metadata.count());
                    self.metadata.plain_sizes.extend((number != 0).then_some((node, place, number)));
                }
                Slot::FollowedRef(_) if fields.is_empty() => {}
                Slot::Ref(place) | Slot::FollowedRef(place) | Slot::Size(place) => {
                    refs[place] = self.reference(number)?
                }
                Slot::RequiredRef(place) => refs[place] = self.node_ahead(number)?,
                Slot::Optional { place, .. } => words[place] = (number as u32).wrapping_add(1),
                Slot::Language(place) => {
                    words[place + usize::from(number & LANGUAGE_NAME != 0)] = (number as u16).into()
                }
                Slot::PtrAuth(place) => {
                    for (word, (shift, width)) in words[place..].iter_mut().zip(PTR_AUTH_PARTS) {
                        *word = number as u32 >> shift & ((1 << width) - 1);
                    }
                }
                Slot::BitWidth(_) => int_type = self.int_type(number)?,
                Slot::TrailingWords(place) => words[place] = self.wide_int(int_type, rest)?.0,
                Slot::CountedWords(place) => {
                    let ty = self.int_type(number & 0xffff_ffff)?;
                    let int = self.wide_int(ty, fields.take(number >> 32)?)?;
                    words[place] = if int == Value::FALSE { 0 } else { int.0 };
                }
                Slot::Unused => {}
            }
        }
        let used = words.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1);
        let (refs, words) = (&refs[..layout.ref_count], &words[..used]);
        self.define(Md { kind: layout.kind, distinct: first & 1 != 0, refs, words });
        Ok(())
    }
}
