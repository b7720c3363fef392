//! Attribute groups, and the lists that are made of them.

use irmill_ir::{Attr, AttrForm, AttrKind, AttrList, AttrSet, Const, Module, StrId};

use super::Writer;
use super::numbering::Numbering;
use crate::format::codes::{attribute, block, entry};
use crate::format::{MEMORY_VERSION_SHIFT, from_signed};

/// The sets of a list that hold something, with their positions.
fn groups(module: &Module, list: AttrList) -> impl Iterator<Item = (u32, AttrSet)> {
    (0..).zip(module.attrs.list(list).iter().copied()).filter(|&(_, set)| set != AttrSet::EMPTY)
}

impl Writer<'_> {
    #[inline]
    pub(super) fn push_attributes(&mut self, list: AttrList) {
        let number = self.attribute_lists.optional_number(list);
        self.push(number);
    }

    pub(super) fn number_attribute_types(&mut self) {
        let module = self.module;
        for (_, set) in self.attribute_lists.keys().iter().flat_map(|&list| groups(module, list)) {
            for attr in module.attrs.set(set).iter().filter(|attr| attr.kind().form() == AttrForm::Type) {
                self.types.number(module, attr.ty());
            }
        }
    }

    pub(super) fn attribute_blocks(&mut self) {
        let (module, lists) = (self.module, std::mem::take(&mut self.attribute_lists));
        let mut numbering: Numbering<_> = lists.keys().iter().flat_map(|&list| groups(module, list)).collect();
        self.out.enter(block::ATTRIBUTE_GROUPS);
        for (id, &(position, set)) in (1u32..).zip(numbering.keys()) {
            self.push(id);
            self.push(position.wrapping_sub(1));
            // A set keeps its quoted attributes in the order of their ids, which says nothing about the module.
            let mut attrs = module.attrs.set(set).to_vec();
            attrs.sort_by_key(|attr| (attr.kind() == AttrKind::String).then(|| module.strings.get(attr.strings()[0])));
            attrs.into_iter().for_each(|attr| self.push_attribute(attr));
            self.emit_plain(entry::ATTRIBUTE_GROUP);
        }
        self.out.leave();
        self.out.enter(block::ATTRIBUTE_LISTS);
        for &list in lists.keys() {
            groups(module, list).for_each(|group| self.push(numbering.number(group) + 1));
            self.emit_plain(entry::ATTRIBUTE_LIST);
        }
        self.out.leave();
    }

    fn push_attribute(&mut self, attr: Attr) {
        let (module, kind) = (self.module, attr.kind());
        let mut start = |form: u32| self.fields.extend([form.into(), kind as u64]);
        match kind.form() {
            AttrForm::Flag => start(attribute::FLAG),
            AttrForm::Int => {
                start(attribute::INT);
                self.push(attr.int() | u64::from(kind == AttrKind::Memory) << MEMORY_VERSION_SHIFT);
            }
            AttrForm::Type => {
                start(attribute::TYPE);
                self.push_type(attr.ty());
            }
            AttrForm::Range => {
                start(attribute::RANGE);
                self.push_range(attr.constants());
            }
            AttrForm::RangeList => {
                start(attribute::RANGE_LIST);
                let Some(Const::Data(bytes)) = module.constant(attr.constants()[0]) else { panic!("a list of ranges") };
                self.fields.extend([bytes.len() as u64 / 16, 64]);
                self.fields.extend(bytes.as_chunks().0.iter().map(|&bound| from_signed(i64::from_le_bytes(bound))));
            }
            AttrForm::String => {
                let texts = attr.strings();
                let has_value = texts[1] != StrId::EMPTY;
                self.push(if has_value { attribute::KEY_VALUE } else { attribute::KEY });
                for &text in &texts[..1 + usize::from(has_value)] {
                    // Zero ends the text. Readers keep only the low byte of a field, so 256 stands for a zero within
                    // it.
                    self.fields.extend(
                        module.strings.get(text).iter().map(|&byte| if byte == 0 { 256 } else { u64::from(byte) }),
                    );
                    self.push(0u8);
                }
            }
        }
    }
}
