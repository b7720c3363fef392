//! What attributes and metadata promise: [`Facts`] of one value, and [`Traits`] of a function or call.

use irmill_ir::{AttachmentKind, Attachments, AttrKind, AttrList, AttrSet, MemoryEffects, Module};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub no_undef: bool,
    pub non_null: bool,
    /// Zero if none is stated.
    pub align: u64,
    pub dereferenceable: u64,
    pub dereferenceable_or_null: u64,
    /// The value is in one of these wrapping, half-open ranges, if there are any.
    pub ranges: Vec<(u128, u128)>,
    /// The classes of float that it is not in.
    pub excluded_classes: u32,
    /// The size of the copy that `byval` makes.
    pub by_value: Option<u64>,
    pub no_alias: bool,
    pub no_read: bool,
    pub no_write: bool,
    pub no_capture: bool,
    pub is_returned: bool,
    pub dead_on_return: bool,
    pub dead_on_unwind: bool,
    pub is_alloc_align: bool,
}

impl Facts {
    /// Adds the attributes of a parameter or result.
    pub fn add(&mut self, module: &Module, set: AttrSet) {
        for &attr in module.attrs.set(set) {
            match attr.kind() {
                AttrKind::NoUndef => self.no_undef = true,
                AttrKind::NonNull => self.non_null = true,
                AttrKind::Align => self.align = self.align.max(attr.int()),
                AttrKind::Dereferenceable => self.dereferenceable = self.dereferenceable.max(attr.int()),
                AttrKind::DereferenceableOrNull => self.dereferenceable_or_null = attr.int(),
                AttrKind::NoFpClass => self.excluded_classes |= attr.int() as u32,
                AttrKind::Range => {
                    let [low, high] = attr.constants().map(|bound| module.scalar_bits(bound));
                    self.ranges = low.zip(high).into_iter().collect();
                }
                AttrKind::ByVal => self.by_value = module.types.alloc_size(attr.ty()),
                AttrKind::StructRet | AttrKind::ByRef => {
                    self.dereferenceable = self.dereferenceable.max(module.types.store_size(attr.ty()).unwrap_or(0));
                }
                AttrKind::NoAlias => self.no_alias = true,
                AttrKind::ReadNone => (self.no_read, self.no_write) = (true, true),
                AttrKind::ReadOnly => self.no_write = true,
                AttrKind::WriteOnly => self.no_read = true,
                AttrKind::Captures => self.no_capture = true,
                AttrKind::Returned => self.is_returned = true,
                AttrKind::DeadOnReturn => self.dead_on_return = true,
                AttrKind::DeadOnUnwind => self.dead_on_unwind = true,
                AttrKind::AllocAlign => self.is_alloc_align = true,
                _ => {}
            }
        }
    }

    /// Adds the metadata of a load or call.
    pub fn attach(&mut self, module: &Module, list: Attachments) {
        for attachment in module.metadata.attachments(list) {
            let operands = module.metadata.get(attachment.node).refs.iter();
            let mut numbers = operands.filter_map(|&id| module.scalar_bits(module.metadata.get(id).as_value()?));
            let mut number = || numbers.next();
            match attachment.kind {
                AttachmentKind::NOUNDEF => self.no_undef = true,
                AttachmentKind::NONNULL => self.non_null = true,
                AttachmentKind::ALIGN => self.align = number().unwrap_or(0) as u64,
                AttachmentKind::DEREFERENCEABLE => self.dereferenceable = number().unwrap_or(0) as u64,
                AttachmentKind::DEREFERENCEABLE_OR_NULL => self.dereferenceable_or_null = number().unwrap_or(0) as u64,
                AttachmentKind::RANGE => self.ranges = std::iter::from_fn(|| number().zip(number())).collect(),
                _ => {}
            }
        }
    }

    pub fn is_in_range(&self, bits: u128) -> bool {
        let holds = |&(low, high): &(u128, u128)| bits.wrapping_sub(low) < high.wrapping_sub(low);
        self.ranges.is_empty() || self.ranges.iter().any(holds)
    }

    /// Whether an `undef` or poison value is undefined behaviour.
    pub fn needs_definition(&self) -> bool {
        self.no_undef || self.dereferenceable != 0 || self.dereferenceable_or_null != 0
    }

    /// Whether some values are turned into poison.
    pub fn restricts(&self) -> bool {
        self.non_null || self.align > 1 || !self.ranges.is_empty() || self.excluded_classes != 0
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Traits {
    pub effects: MemoryEffects,
    pub no_unwind: bool,
    pub no_return: bool,
    pub will_return: bool,
    pub is_speculatable: bool,
}

/// The attributes of a function or call.
#[derive(Clone, Debug, PartialEq)]
pub struct Contract {
    pub traits: Traits,
    pub result: Facts,
    pub params: Vec<Facts>,
}

impl Contract {
    pub fn new(module: &Module, list: AttrList, params: usize) -> Self {
        let effects = MemoryEffects::ANY;
        let traits = Traits { effects, no_unwind: false, no_return: false, will_return: false, is_speculatable: false };
        let mut contract = Self { traits, result: Facts::default(), params: vec![Facts::default(); params] };
        contract.add(module, list);
        contract
    }

    pub fn add(&mut self, module: &Module, list: AttrList) {
        let (attrs, traits) = (&module.attrs, &mut self.traits);
        let own = attrs.of_function(list);
        if let Some(memory) = attrs.find(own, AttrKind::Memory) {
            traits.effects = traits.effects.and(MemoryEffects(memory.int() as u16));
        }
        traits.no_unwind |= attrs.has(own, AttrKind::NoUnwind);
        traits.no_return |= attrs.has(own, AttrKind::NoReturn);
        traits.will_return |= attrs.has(own, AttrKind::WillReturn);
        traits.is_speculatable |= attrs.has(own, AttrKind::Speculatable);
        self.result.add(module, attrs.of_result(list));
        for (index, param) in self.params.iter_mut().enumerate() {
            param.add(module, attrs.of_param(list, index));
        }
    }
}
