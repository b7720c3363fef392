//! Attributes: single ones, sets of them, and the list of sets that a function or call has.

use smallvec::SmallVec;

use crate::store::{join, split};
use crate::{MemoryEffects, Pool, StrId, TypeId, Value};

keywords! {
    /// Numbered as in bitcode. Kinds that LLVM 22 has replaced, such as `nocapture`, are upgraded by the readers.
    AttrKind {
        Align = 1 "align",
        AlwaysInline = 2 "alwaysinline",
        ByVal = 3 "byval",
        InlineHint = 4 "inlinehint",
        InReg = 5 "inreg",
        MinSize = 6 "minsize",
        Naked = 7 "naked",
        Nest = 8 "nest",
        NoAlias = 9 "noalias",
        NoBuiltin = 10 "nobuiltin",
        NoDuplicate = 12 "noduplicate",
        NoImplicitFloat = 13 "noimplicitfloat",
        NoInline = 14 "noinline",
        NonLazyBind = 15 "nonlazybind",
        NoRedZone = 16 "noredzone",
        NoReturn = 17 "noreturn",
        NoUnwind = 18 "nounwind",
        OptSize = 19 "optsize",
        ReadNone = 20 "readnone",
        ReadOnly = 21 "readonly",
        Returned = 22 "returned",
        ReturnsTwice = 23 "returns_twice",
        SignExt = 24 "signext",
        AlignStack = 25 "alignstack",
        Ssp = 26 "ssp",
        SspReq = 27 "sspreq",
        SspStrong = 28 "sspstrong",
        StructRet = 29 "sret",
        SanitizeAddress = 30 "sanitize_address",
        SanitizeThread = 31 "sanitize_thread",
        SanitizeMemory = 32 "sanitize_memory",
        UwTable = 33 "uwtable",
        ZeroExt = 34 "zeroext",
        Builtin = 35 "builtin",
        Cold = 36 "cold",
        OptNone = 37 "optnone",
        InAlloca = 38 "inalloca",
        NonNull = 39 "nonnull",
        JumpTable = 40 "jumptable",
        Dereferenceable = 41 "dereferenceable",
        DereferenceableOrNull = 42 "dereferenceable_or_null",
        Convergent = 43 "convergent",
        SafeStack = 44 "safestack",
        SwiftSelf = 46 "swiftself",
        SwiftError = 47 "swifterror",
        NoRecurse = 48 "norecurse",
        AllocSize = 51 "allocsize",
        WriteOnly = 52 "writeonly",
        Speculatable = 53 "speculatable",
        StrictFp = 54 "strictfp",
        SanitizeHwaddress = 55 "sanitize_hwaddress",
        NoCfCheck = 56 "nocf_check",
        OptForFuzzing = 57 "optforfuzzing",
        ShadowCallStack = 58 "shadowcallstack",
        SpeculativeLoadHardening = 59 "speculative_load_hardening",
        ImmArg = 60 "immarg",
        WillReturn = 61 "willreturn",
        NoFree = 62 "nofree",
        NoSync = 63 "nosync",
        SanitizeMemtag = 64 "sanitize_memtag",
        Preallocated = 65 "preallocated",
        NoMerge = 66 "nomerge",
        NullPointerIsValid = 67 "null_pointer_is_valid",
        NoUndef = 68 "noundef",
        ByRef = 69 "byref",
        MustProgress = 70 "mustprogress",
        NoCallback = 71 "nocallback",
        Hot = 72 "hot",
        NoProfile = 73 "noprofile",
        VscaleRange = 74 "vscale_range",
        SwiftAsync = 75 "swiftasync",
        NoSanitizeCoverage = 76 "nosanitize_coverage",
        ElementType = 77 "elementtype",
        DisableSanitizerInstrumentation = 78 "disable_sanitizer_instrumentation",
        NoSanitizeBounds = 79 "nosanitize_bounds",
        AllocAlign = 80 "allocalign",
        AllocPtr = 81 "allocptr",
        AllocKind = 82 "allockind",
        PresplitCoroutine = 83 "presplitcoroutine",
        FnRetThunkExtern = 84 "fn_ret_thunk_extern",
        SkipProfile = 85 "skipprofile",
        Memory = 86 "memory",
        NoFpClass = 87 "nofpclass",
        OptDebug = 88 "optdebug",
        Writable = 89 "writable",
        CoroOnlyDestroyWhenComplete = 90 "coro_only_destroy_when_complete",
        DeadOnUnwind = 91 "dead_on_unwind",
        Range = 92 "range",
        SanitizeNumericalStability = 93 "sanitize_numerical_stability",
        Initializes = 94 "initializes",
        HybridPatchable = 95 "hybrid_patchable",
        SanitizeRealtime = 96 "sanitize_realtime",
        SanitizeRealtimeBlocking = 97 "sanitize_realtime_blocking",
        CoroElideSafe = 98 "coro_elide_safe",
        NoExt = 99 "noext",
        NoDivergenceSource = 100 "nodivergencesource",
        SanitizeType = 101 "sanitize_type",
        Captures = 102 "captures",
        DeadOnReturn = 103 "dead_on_return",
        SanitizeAllocToken = 104 "sanitize_alloc_token",
        NoCreateUndefOrPoison = 105 "nocreateundeforpoison",
        /// A quoted key with an optional quoted value.
        String = 127 "<string>",
    }
}

/// What an attribute carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttrForm {
    Flag,
    /// One number, encoded as in LLVM 22 bitcode. Alignments are in bytes.
    Int,
    Type,
    /// Two integer constants: the lower bound, and the upper one, which is excluded.
    Range,
    /// A constant array of `i64`: pairs of bounds.
    RangeList,
    String,
}

impl AttrKind {
    pub const fn form(self) -> AttrForm {
        match self {
            Self::Align
            | Self::AlignStack
            | Self::UwTable
            | Self::Dereferenceable
            | Self::DereferenceableOrNull
            | Self::AllocSize
            | Self::VscaleRange
            | Self::AllocKind
            | Self::Memory
            | Self::NoFpClass
            | Self::Captures => AttrForm::Int,
            Self::ByVal | Self::StructRet | Self::InAlloca | Self::Preallocated | Self::ByRef | Self::ElementType => {
                AttrForm::Type
            }
            Self::Range => AttrForm::Range,
            Self::Initializes => AttrForm::RangeList,
            Self::String => AttrForm::String,
            _ => AttrForm::Flag,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Attr {
    kind: u32,
    payload: [u32; 2],
}

impl Attr {
    pub const fn flag(kind: AttrKind) -> Self {
        Self::with_int(kind, 0)
    }

    pub const fn with_int(kind: AttrKind, int: u64) -> Self {
        Self { kind: kind as u32, payload: split(int) }
    }

    pub const fn with_type(kind: AttrKind, ty: TypeId) -> Self {
        Self { kind: kind as u32, payload: [ty.0, 0] }
    }

    /// A range, or a range list and `Value::NONE`.
    pub const fn with_constants(kind: AttrKind, [first, second]: [Value; 2]) -> Self {
        Self { kind: kind as u32, payload: [first.0, second.0] }
    }

    pub const fn with_strings(key: StrId, value: StrId) -> Self {
        Self { kind: AttrKind::String as u32, payload: [key.0, value.0] }
    }

    #[inline]
    pub const fn kind(self) -> AttrKind {
        AttrKind::from_code(self.kind as u64).expect("a known attribute")
    }

    pub const fn int(self) -> u64 {
        join(self.payload[0], self.payload[1])
    }

    pub const fn ty(self) -> TypeId {
        TypeId(self.payload[0])
    }

    pub fn constants(self) -> [Value; 2] {
        self.payload.map(Value)
    }

    /// The key and the value.
    pub fn strings(self) -> [StrId; 2] {
        self.payload.map(StrId)
    }

    /// A set holds one attribute for each of these.
    fn slot(self) -> (u32, u32) {
        (self.kind, if self.kind == AttrKind::String as u32 { self.payload[0] } else { 0 })
    }
}

id! {
    /// The attributes of one function, result or parameter, sorted by kind.
    AttrSet
}

id! {
    /// The sets of a function or call: its own, its result's, then each parameter's.
    AttrList
}

impl AttrSet {
    pub const EMPTY: Self = Self(0);
}

impl AttrList {
    pub const EMPTY: Self = Self(0);
    /// The positions of the sets in a list.
    pub const FUNCTION: usize = 0;
    pub const RESULT: usize = 1;
    pub const FIRST_PARAM: usize = 2;
}

#[derive(Clone, Debug)]
pub struct Attributes {
    sets: Pool<Attr>,
    lists: Pool<AttrSet>,
    /// For each set, a bit for each kind in it.
    kinds: Vec<u128>,
    /// By list.
    digests: Vec<Digest>,
    /// A bit for each kind that some function or call has.
    own_kinds: u128,
}

/// What is asked of a list at nearly every call, in a form that takes no search.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Digest {
    /// A bit for each kind among the function's own attributes, and among those of its result and parameters.
    own: u128,
    of_values: u128,
    pub memory: MemoryEffects,
}

impl Digest {
    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        self.own >> kind as u8 & 1 != 0
    }

    #[inline]
    pub fn some_value_has(&self, kind: AttrKind) -> bool {
        self.of_values >> kind as u8 & 1 != 0
    }
}

impl Default for Attributes {
    fn default() -> Self {
        let mut attrs = Self::from_pools(Pool::default(), Pool::default());
        attrs.add_set(&[]);
        attrs.add_list(&[]);
        attrs
    }
}

impl Attributes {
    pub(crate) fn from_pools(sets: Pool<Attr>, lists: Pool<AttrSet>) -> Self {
        let kinds = (0..sets.len() as u32).map(|set| kinds_in(sets.get(set))).collect();
        let mut attrs = Self { sets, lists, kinds, digests: Vec::new(), own_kinds: 0 };
        attrs.digest_new();
        attrs
    }

    fn digest_new(&mut self) {
        for list in (self.digests.len()..self.lists.len()).map(AttrList::new) {
            let own = self.of_function(list);
            let of_values = self.list(list).iter().skip(1).fold(0, |kinds, set| kinds | self.kinds[set.index()]);
            let memory =
                self.find(own, AttrKind::Memory).map_or(MemoryEffects::ANY, |attr| MemoryEffects(attr.int() as u16));
            self.own_kinds |= self.kinds[own.index()];
            self.digests.push(Digest { own: self.kinds[own.index()], of_values, memory });
        }
    }

    #[inline]
    pub(crate) fn digest(&self, list: AttrList) -> &Digest {
        &self.digests[list.index()]
    }

    /// False only if no function or call has this attribute.
    #[inline]
    pub fn some_function_has(&self, kind: AttrKind) -> bool {
        self.own_kinds >> kind as u8 & 1 != 0
    }

    /// What a list's `memory` attribute allows.
    #[inline]
    pub fn memory(&self, list: AttrList) -> MemoryEffects {
        self.digest(list).memory
    }

    pub(crate) fn share(&mut self) {
        self.sets.share();
        self.lists.share();
    }

    pub(crate) fn unshare(&mut self) {
        self.sets.unshare();
        self.lists.unshare();
    }

    pub fn pools(&self) -> (&Pool<Attr>, &Pool<AttrSet>) {
        (&self.sets, &self.lists)
    }

    /// Of two attributes with one kind or key, the later one stays.
    pub fn add_set(&mut self, attrs: &[Attr]) -> AttrSet {
        let mut sorted: SmallVec<[Attr; 24]> = attrs.iter().rev().copied().collect();
        sorted.sort_by_key(|attr| attr.slot());
        sorted.dedup_by_key(|attr| attr.slot());
        let id = self.sets.intern(&sorted);
        if id as usize == self.kinds.len() {
            self.kinds.push(kinds_in(&sorted));
        }
        AttrSet(id)
    }

    pub fn add_list(&mut self, sets: &[AttrSet]) -> AttrList {
        let used = sets.iter().rposition(|&set| set != AttrSet::EMPTY).map_or(0, |last| last + 1);
        let list = AttrList(self.lists.intern(&sets[..used]));
        self.digest_new();
        list
    }

    #[inline]
    pub fn set(&self, set: AttrSet) -> &[Attr] {
        self.sets.get(set.0)
    }

    /// Empty sets at the end are left off.
    #[inline]
    pub fn list(&self, list: AttrList) -> &[AttrSet] {
        self.lists.get(list.0)
    }

    #[inline]
    pub fn of_function(&self, list: AttrList) -> AttrSet {
        self.list(list).first().copied().unwrap_or_default()
    }

    #[inline]
    pub fn of_result(&self, list: AttrList) -> AttrSet {
        self.list(list).get(1).copied().unwrap_or_default()
    }

    #[inline]
    pub fn of_param(&self, list: AttrList, index: usize) -> AttrSet {
        self.list(list).get(2 + index).copied().unwrap_or_default()
    }

    #[inline]
    pub fn has(&self, set: AttrSet, kind: AttrKind) -> bool {
        self.kinds[set.index()] >> kind as u8 & 1 != 0
    }

    #[inline]
    pub fn find(&self, set: AttrSet, kind: AttrKind) -> Option<Attr> {
        self.has(set, kind).then(|| self.set(set).iter().copied().find(|attr| attr.kind == kind as u32))?
    }

    /// The list with the set at one position rebuilt by `edit`.
    pub fn edit_set(&mut self, list: AttrList, position: usize, edit: impl FnOnce(&mut Vec<Attr>)) -> AttrList {
        let mut sets = SmallVec::<[AttrSet; 8]>::from_slice(self.list(list));
        sets.resize(sets.len().max(position + 1), AttrSet::EMPTY);
        let mut attrs = self.set(sets[position]).to_vec();
        edit(&mut attrs);
        sets[position] = self.add_set(&attrs);
        self.add_list(&sets)
    }

    /// The list with each set rebuilt by `edit`, which is given the set's position in the list.
    pub fn edit_list(&mut self, list: AttrList, len: usize, mut edit: impl FnMut(usize, &mut Vec<Attr>)) -> AttrList {
        let mut sets = self.list(list).to_vec();
        sets.resize(len.max(sets.len()), AttrSet::EMPTY);
        for (position, set) in sets.iter_mut().enumerate() {
            let mut attrs = self.set(*set).to_vec();
            edit(position, &mut attrs);
            *set = self.add_set(&attrs);
        }
        self.add_list(&sets)
    }
}

fn kinds_in(attrs: &[Attr]) -> u128 {
    attrs.iter().fold(0, |kinds, attr| kinds | 1 << attr.kind() as u8)
}
