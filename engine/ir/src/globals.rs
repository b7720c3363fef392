//! Variables, functions, aliases and ifuncs, and the comdats that group them.

use crate::{Align, Attachments, AttrList, StrId, TypeId, Value};

id! {
    /// A global. Ids say nothing about order; `Module::order` does.
    GlobalId
}

id! {
    /// One more than an index into `Module::comdats`, so that zero is none.
    ComdatId
}

impl ComdatId {
    pub const NONE: Self = Self(0);
}

keywords! {
    GlobalKind {
        Variable = 0 "variable",
        Function = 1 "function",
        Alias = 2 "alias",
        IFunc = 3 "ifunc",
    }
}

keywords! {
    /// Numbered as in bitcode.
    Linkage {
        External = 0 "external",
        Appending = 2 "appending",
        Internal = 3 "internal",
        ExternWeak = 7 "extern_weak",
        Common = 8 "common",
        Private = 9 "private",
        AvailableExternally = 12 "available_externally",
        Weak = 16 "weak",
        WeakOdr = 17 "weak_odr",
        LinkOnce = 18 "linkonce",
        LinkOnceOdr = 19 "linkonce_odr",
    }
}

impl Linkage {
    pub const fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }

    /// Whether the linker may pick another definition that behaves differently.
    pub const fn is_interposable(self) -> bool {
        matches!(self, Self::Weak | Self::LinkOnce | Self::Common | Self::ExternWeak)
    }
}

keywords! {
    /// Numbered as in bitcode.
    Visibility {
        Default = 0 "default",
        Hidden = 1 "hidden",
        Protected = 2 "protected",
    }
}

keywords! {
    /// Numbered as in bitcode.
    DllStorage {
        Default = 0 "",
        Import = 1 "dllimport",
        Export = 2 "dllexport",
    }
}

keywords! {
    /// Numbered as in bitcode.
    ThreadLocal {
        No = 0 "",
        GeneralDynamic = 1 "generaldynamic",
        LocalDynamic = 2 "localdynamic",
        InitialExec = 3 "initialexec",
        LocalExec = 4 "localexec",
    }
}

keywords! {
    /// Numbered as in bitcode.
    UnnamedAddr {
        No = 0 "",
        Global = 1 "unnamed_addr",
        Local = 2 "local_unnamed_addr",
    }
}

keywords! {
    /// Numbered as in bitcode.
    ComdatKind {
        Any = 1 "any",
        ExactMatch = 2 "exactmatch",
        Largest = 3 "largest",
        NoDeduplicate = 4 "nodeduplicate",
        SameSize = 5 "samesize",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comdat {
    pub name: StrId,
    pub kind: ComdatKind,
}

/// A variable's sanitizer markings, with the bits that bitcode gives them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Sanitizers(pub u8);

impl Sanitizers {
    /// The keyword for each bit, lowest first.
    pub const KEYWORDS: [&str; 4] =
        ["no_sanitize_address", "no_sanitize_hwaddress", "sanitize_memtag", "sanitize_address_dyninit"];
}

/// Everything about a global but a function's body. Archives hold these bytes as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::NoUninit, bytemuck::CheckedBitPattern)]
#[repr(C)]
pub struct Global {
    /// Empty for a global that is only numbered.
    pub name: StrId,
    /// The pointer type of the global as a value.
    pub ty: TypeId,
    /// The type of what it holds; for a function, the function type.
    pub value_type: TypeId,
    /// The initializer, aliasee or resolver.
    pub init: Value,
    pub section: StrId,
    pub partition: StrId,
    pub comdat: ComdatId,
    pub attachments: Attachments,
    /// A variable keeps its attributes where a function keeps its own.
    pub attrs: AttrList,
    pub gc: StrId,
    pub prefix: Value,
    pub prologue: Value,
    pub personality: Value,
    pub calling_convention: u16,
    pub kind: GlobalKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dll_storage: DllStorage,
    pub thread_local: ThreadLocal,
    pub unnamed_addr: UnnamedAddr,
    /// One more than the logarithm of the alignment, so that zero is none.
    pub align_code: u8,
    /// Zero for none, then tiny, small, kernel, medium and large.
    pub code_model: u8,
    pub sanitizers: Sanitizers,
    pub dso_local: bool,
    pub is_constant: bool,
    pub externally_initialized: bool,
    /// Zero.
    pub reserved: u16,
}

impl Global {
    /// An external declaration in address space 0.
    pub fn new(kind: GlobalKind, name: StrId, value_type: TypeId) -> Self {
        let blank = bytemuck::checked::pod_read_unaligned(&[0; size_of::<Self>()]);
        Self { kind, name, value_type, ty: TypeId::PTR, ..blank }
    }

    pub fn align(&self) -> Option<Align> {
        self.align_code.checked_sub(1).map(Align)
    }

    /// Whether its linkage or visibility implies `dso_local`.
    pub fn is_always_dso_local(&self) -> bool {
        self.linkage.is_local() || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }

    /// Whether the loader may bind the name to another library's definition.
    pub fn is_preemptible(&self) -> bool {
        !self.dso_local && !self.is_always_dso_local()
    }

    /// The initializer, if the linker keeps it. [`Module::definitive_init`](crate::Module::definitive_init) minds the
    /// loader too.
    pub fn definitive_init(&self) -> Option<Value> {
        let fixed =
            !self.linkage.is_interposable() && self.linkage != Linkage::Appending && !self.externally_initialized;
        self.init.get().filter(|_| self.kind == GlobalKind::Variable && fixed)
    }
}
