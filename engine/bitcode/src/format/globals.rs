//! The fields of the record for each kind of global. All start with the name's offset and length in the string table.

use irmill_ir::GlobalKind;

use super::codes::module;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    ValueType,
    /// Whether a variable is constant, a set bit, and then its address space.
    ConstantAndSpace,
    Space,
    CallingConvention,
    IsDeclaration,
    /// The number of the aliasee or resolver.
    Target,
    /// These four are one more than the number of a value, or zero.
    Initializer,
    Prologue,
    Prefix,
    Personality,
    Linkage,
    Align,
    /// These four count from one in their tables.
    Section,
    Gc,
    Comdat,
    Attributes,
    Visibility,
    ThreadLocal,
    UnnamedAddr,
    ExternallyInitialized,
    DllStorage,
    DsoLocal,
    /// Two fields, like the name.
    Partition,
    Sanitizers,
    CodeModel,
}

pub struct Layout {
    pub code: u32,
    pub kind: GlobalKind,
    /// A record may end after this many slots, and the rest are then zero.
    pub required: usize,
    pub slots: &'static [Slot],
}

/// In the order in which the globals are numbered.
#[rustfmt::skip]
pub const LAYOUTS: [Layout; 4] = {
    use Slot::*;
    [
        Layout { code: module::VARIABLE, kind: GlobalKind::Variable, required: 6, slots: &[
            ValueType, ConstantAndSpace, Initializer, Linkage, Align, Section, Visibility, ThreadLocal, UnnamedAddr,
            ExternallyInitialized, DllStorage, Comdat, Attributes, DsoLocal, Partition, Sanitizers, CodeModel,
        ] },
        Layout { code: module::FUNCTION, kind: GlobalKind::Function, required: 8, slots: &[
            ValueType, CallingConvention, IsDeclaration, Linkage, Attributes, Align, Section, Visibility, Gc,
            UnnamedAddr, Prologue, DllStorage, Comdat, Prefix, Personality, DsoLocal, Space, Partition,
        ] },
        Layout { code: module::ALIAS, kind: GlobalKind::Alias, required: 4, slots: &[
            ValueType, Space, Target, Linkage, Visibility, DllStorage, ThreadLocal, UnnamedAddr, DsoLocal, Partition,
        ] },
        Layout { code: module::IFUNC, kind: GlobalKind::IFunc, required: 6, slots: &[
            ValueType, Space, Target, Linkage, Visibility, DsoLocal, Partition,
        ] },
    ]
};

/// In `Slot::ConstantAndSpace`: the type is that of the value, and not of a pointer to it.
pub const EXPLICIT_TYPE: u64 = 2;
