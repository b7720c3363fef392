//! Calls: the signature that a call site is made with, and a view of one call.

use smallvec::SmallVec;

use crate::{
    Align, Attr, AttrKind, AttrList, AttrSet, Body, GlobalId, GlobalKind, Head, Inst, Intrinsic, Module, StrId, TypeId,
    Value,
};

id! {
    /// An interned [`Signature`].
    SignatureId
}

/// An operand bundle: its tag, and how many of the call's operands it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Bundle {
    pub tag: StrId,
    pub len: u32,
}

/// The parts of a pointer in a `captures` attribute: two bits for its address, and two for the right to access it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Captures(u8);

impl Captures {
    pub const NONE: Self = Self(0);
    pub const ADDRESS: Self = Self(3);

    /// Whether memory may later be reached through what is captured.
    pub const fn keeps_pointer(self) -> bool {
        self.0 & !Self::ADDRESS.0 != 0
    }

    /// As the attribute's number, which has these parts once for the result and once for all else.
    pub const fn as_int(self) -> u64 {
        (self.0 << 4 | self.0) as u64
    }
}

/// How a call is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature<'a> {
    pub function_type: TypeId,
    pub calling_convention: u16,
    pub attrs: AttrList,
    pub bundles: &'a [Bundle],
}

impl Module {
    pub fn add_signature(&mut self, signature: Signature) -> SignatureId {
        let Signature { function_type, calling_convention, attrs, bundles } = signature;
        let mut record = SmallVec::<[u32; 8]>::from_slice(&[function_type.0, calling_convention.into(), attrs.0]);
        record.extend_from_slice(bytemuck::cast_slice(bundles));
        SignatureId(self.signatures.intern(&record))
    }

    #[inline(always)]
    pub fn signature(&self, id: SignatureId) -> Signature<'_> {
        let record = self.signatures.get(id.0);
        Signature {
            function_type: TypeId(record[0]),
            calling_convention: record[1] as u16,
            attrs: AttrList(record[2]),
            bundles: bytemuck::cast_slice(&record[3..]),
        }
    }

    /// The same signature with other attributes.
    pub fn signature_with_attrs(&mut self, id: SignatureId, attrs: AttrList) -> SignatureId {
        let mut record = SmallVec::<[u32; 8]>::from_slice(self.signatures.get(id.0));
        record[2] = attrs.0;
        SignatureId(self.signatures.intern(&record))
    }

    pub fn signature_count(&self) -> usize {
        self.signatures.len()
    }
}

/// A `call`, `invoke` or `callbr`. Its attribute queries look at the call site, and then at a known callee.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    module: &'a Module,
    pub signature: Signature<'a>,
    pub callee: Value,
    /// The callee, if it is a function and is called with its own type.
    pub function: Option<GlobalId>,
    /// Argument `n` is operand `n + 1`.
    pub args: &'a [Value],
    pub bundle_operands: &'a [Value],
}

impl Body<'_> {
    /// `inst` is a `call`, `invoke` or `callbr`.
    #[inline(always)]
    pub fn call_in<'a>(&'a self, module: &'a Module, inst: Inst) -> Call<'a> {
        module.call(self.head(inst), self.operands(inst))
    }
}

impl Module {
    /// The head is that of a `call`, `invoke` or `callbr`.
    #[inline(always)]
    pub fn call<'a>(&'a self, head: Head, operands: &'a [Value]) -> Call<'a> {
        let signature = self.signature(head.signature());
        let (&callee, mut rest) = operands.split_first().expect("a call has a callee");
        while head.op.is_terminator()
            && let [values @ .., last] = rest
            && last.as_block().is_some()
        {
            rest = values;
        }
        let bundled: usize = signature.bundles.iter().map(|bundle| bundle.len as usize).sum();
        let (args, bundle_operands) = rest.split_at(rest.len() - bundled);
        let function = callee.as_global().filter(|&id| {
            let global = self.global(id);
            global.kind == GlobalKind::Function && global.value_type == signature.function_type
        });
        Call { module: self, signature, callee, function, args, bundle_operands }
    }
}

impl Call<'_> {
    #[inline]
    pub fn intrinsic(&self) -> Intrinsic {
        self.function.map_or(Intrinsic::None, |id| self.module.intrinsic(id))
    }

    #[inline]
    pub fn has_bundles(&self) -> bool {
        !self.signature.bundles.is_empty()
    }

    /// The call site's attributes, and the callee's.
    #[inline]
    pub(crate) fn lists(&self) -> [AttrList; 2] {
        [self.signature.attrs, self.function.map_or(AttrList::EMPTY, |id| self.module.global(id).attrs)]
    }

    /// The sets at one position of those lists.
    #[inline]
    fn sets(&self, position: usize) -> [AttrSet; 2] {
        self.lists().map(|list| self.module.attrs.list(list).get(position).copied().unwrap_or_default())
    }

    #[inline]
    fn find(&self, position: usize, kind: AttrKind) -> Option<Attr> {
        self.sets(position).into_iter().find_map(|set| self.module.attrs.find(set, kind))
    }

    #[inline]
    pub fn has(&self, kind: AttrKind) -> bool {
        let [site, callee] = self.lists();
        self.module.attrs.digest(site).has(kind) | self.module.attrs.digest(callee).has(kind)
    }

    /// Whether the result or any argument has this attribute.
    #[inline]
    pub fn some_value_has(&self, kind: AttrKind) -> bool {
        let [site, callee] = self.lists();
        self.module.attrs.digest(site).some_value_has(kind) | self.module.attrs.digest(callee).some_value_has(kind)
    }

    pub fn attr(&self, kind: AttrKind) -> Option<Attr> {
        self.find(0, kind)
    }

    #[inline]
    pub fn result_attr(&self, kind: AttrKind) -> Option<Attr> {
        self.some_value_has(kind).then(|| self.find(AttrList::RESULT, kind))?
    }

    #[inline]
    pub fn arg_attr(&self, index: usize, kind: AttrKind) -> Option<Attr> {
        self.some_value_has(kind).then(|| self.find(AttrList::FIRST_PARAM + index, kind))?
    }

    /// The alignment that is stated for a pointer argument.
    pub fn arg_align(&self, index: usize) -> Align {
        self.arg_attr(index, AttrKind::Align).and_then(|attr| Align::from_bytes(attr.int())).unwrap_or(Align::ONE)
    }

    /// What the callee may keep or return of a pointer argument.
    pub fn captures(&self, index: usize) -> Captures {
        if self.intrinsic().captures_nothing() || self.arg_attr(index, AttrKind::ByVal).is_some() {
            return Captures::NONE;
        }
        let stated = self.sets(2 + index).into_iter().filter_map(|set| self.module.attrs.find(set, AttrKind::Captures));
        Captures(stated.fold(15, |parts, attr| parts & (attr.int() | attr.int() >> 4) as u8))
    }

    /// Whether the callee may keep, return or look at the address in an argument.
    pub fn may_capture(&self, index: usize) -> bool {
        self.captures(index) != Captures::NONE
    }

    #[inline]
    pub(crate) fn module(&self) -> &Module {
        self.module
    }
}
