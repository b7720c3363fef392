//! Attributes, attribute groups and calling conventions.

use irmill_ir::{Attr, AttrForm, AttrKind, AttrSet, Const, StrId};

use super::Printer;
use crate::spellings::{self, Spellings};

/// The order in which LLVM prints the attributes of a set.
#[rustfmt::skip]
const ORDER: [AttrKind; AttrKind::ALL.len()] = {
    use AttrKind::*;
    [
        AllocAlign, AllocPtr, AlwaysInline, Builtin, Cold, Convergent, CoroOnlyDestroyWhenComplete, CoroElideSafe,
        DeadOnReturn, DeadOnUnwind, DisableSanitizerInstrumentation, FnRetThunkExtern, Hot, HybridPatchable, ImmArg,
        InReg, InlineHint, JumpTable, MinSize, MustProgress, Naked, Nest, NoAlias, NoBuiltin, NoCallback, NoCfCheck,
        NoCreateUndefOrPoison, NoDivergenceSource, NoDuplicate, NoExt, NoFree, NoImplicitFloat, NoInline, NoMerge,
        NoProfile, NoRecurse, NoRedZone, NoReturn, NoSanitizeBounds, NoSanitizeCoverage, NoSync, NoUndef, NoUnwind,
        NonLazyBind, NonNull, NullPointerIsValid, OptForFuzzing, OptDebug, OptSize, OptNone, PresplitCoroutine,
        ReadNone, ReadOnly, Returned, ReturnsTwice, SignExt, SafeStack, SanitizeAddress, SanitizeAllocToken,
        SanitizeHwaddress, SanitizeMemtag, SanitizeMemory, SanitizeNumericalStability, SanitizeRealtime,
        SanitizeRealtimeBlocking, SanitizeThread, SanitizeType, ShadowCallStack, SkipProfile, Speculatable,
        SpeculativeLoadHardening, Ssp, SspReq, SspStrong, StrictFp, SwiftAsync, SwiftError, SwiftSelf, WillReturn,
        Writable, WriteOnly, ZeroExt, ByRef, ByVal, ElementType, InAlloca, Preallocated, StructRet, Align, AllocKind,
        AllocSize, Captures, Dereferenceable, DereferenceableOrNull, Memory, NoFpClass, AlignStack, UwTable,
        VscaleRange, Range, Initializes, String,
    ]
};

/// Where the two bits of a `memory` attribute lie that stand for all locations it does not name.
const OTHER_MEMORY: u32 = 6;

impl Printer<'_> {
    fn in_order(&self, set: AttrSet) -> Vec<Attr> {
        let mut attrs = self.module.attrs.set(set).to_vec();
        attrs.sort_by_cached_key(|attr| {
            let key = if attr.kind() == AttrKind::String { attr.strings()[0] } else { StrId::EMPTY };
            (ORDER.iter().position(|&kind| kind == attr.kind()), self.module.strings.get(key))
        });
        attrs
    }

    /// Each attribute of a parameter or result, with a space before it.
    #[inline]
    pub(super) fn attrs(&mut self, set: AttrSet) -> &mut Self {
        if set == AttrSet::EMPTY {
            return self;
        }
        let spell =
            |printer: &mut Self| printer.in_order(set).into_iter().for_each(|attr| printer.put(" ").attr(attr, false));
        self.remembered(|printer| &mut printer.set_snippets[set.index()], spell)
    }

    /// The comment that repeats a function's attributes, without the quoted ones.
    pub(super) fn attrs_comment(&mut self, set: AttrSet) {
        let mut attrs = self.module.attrs.set(set).iter();
        if attrs.next().is_some_and(|first| first.kind() != AttrKind::String) {
            let start = self.put("; Function Attrs:").out.len();
            self.attrs(set);
            let quoted = memchr::memchr_iter(b'"', &self.out[start..]).find(|&len| self.out[start + len - 1] == b' ');
            self.out.truncate(quoted.map_or(self.out.len(), |len| start + len - 1));
            self.put("\n");
        }
    }

    pub(super) fn group_number(&mut self, set: AttrSet) -> Option<u32> {
        (set != AttrSet::EMPTY).then(|| self.groups.meet(set.0))
    }

    /// ` #N`, unless the set is empty.
    #[inline]
    pub(super) fn group(&mut self, set: AttrSet) -> &mut Self {
        match self.group_number(set) {
            _ if self.plain_names.is_some() => self.attrs(set),
            Some(number) => self.put(" #").number(number),
            None => self,
        }
    }

    pub(super) fn attr_groups(&mut self) {
        self.section(self.groups.order.clone().into_iter().map(AttrSet), |printer, set| {
            let attrs = printer.in_order(set);
            printer.put("attributes").group(set).put(" = { ");
            printer.joined(attrs, " ", |printer, attr| printer.attr(attr, true)).put(" }");
        });
    }

    fn attr(&mut self, attr: Attr, in_group: bool) {
        let kind = attr.kind();
        self.put_if(kind != AttrKind::String, kind.name());
        match kind.form() {
            AttrForm::Flag => self,
            AttrForm::Int => self.attr_number(kind, attr.int(), in_group),
            AttrForm::Type => self.put("(").ty(attr.ty()).put(")"),
            AttrForm::Range => {
                let [low, high] = attr.constants();
                let ty = self.module.constant_type(low);
                self.put("(").ty(ty).put(" ").signed(low).put(", ").signed(high).put(")")
            }
            AttrForm::RangeList => {
                let list = attr.constants()[0];
                let bytes = if let Some(Const::Data(bytes)) = self.module.constant(list) { bytes } else { &[0; 16] };
                self.put("(").joined(bytes.as_chunks::<8>().0.as_chunks().0, ", ", |printer, &[low, high]| {
                    printer
                        .put("(")
                        .number(i64::from_le_bytes(low))
                        .put(", ")
                        .number(i64::from_le_bytes(high))
                        .put(")");
                });
                self.put(")")
            }
            AttrForm::String => match attr.strings() {
                [key, StrId::EMPTY] => self.string(key),
                [key, value] => self.string(key).put("=").string(value),
            },
        };
    }

    fn attr_number(&mut self, kind: AttrKind, number: u64, in_group: bool) -> &mut Self {
        let (high, low) = (number >> 32, number as u32);
        match kind {
            AttrKind::Align | AttrKind::AlignStack if in_group => return self.put("=").number(number),
            AttrKind::Align => return self.put(" ").number(number),
            AttrKind::UwTable => return self.put_if(number == 1, "(sync)"),
            _ => self.put("("),
        };
        match kind {
            AttrKind::AllocSize if low == u32::MAX => self.number(high),
            AttrKind::AllocSize | AttrKind::VscaleRange => self.number(high).put(",").number(low),
            AttrKind::AllocKind => self.put("\"").bit_names(&spellings::ALLOC_KINDS, number, ",").put("\""),
            AttrKind::NoFpClass => self.bit_names(&spellings::FLOAT_CLASSES, number, " "),
            AttrKind::Memory => self.memory_effects(number),
            AttrKind::Captures => {
                let (other, returned) = (number >> 4, number & 15);
                if other != 0 || other == returned {
                    self.bit_names(&spellings::CAPTURES, other, ", ").put_if(other != returned, ", ");
                }
                if other == returned { self } else { self.put("ret: ").bit_names(&spellings::CAPTURES, returned, ", ") }
            }
            _ => self.number(number),
        }
        .put(")")
    }

    /// The names of the bits, or the name of zero. Bits without a name come last, as a number.
    pub(super) fn bit_names(&mut self, names: &Spellings, mut bits: u64, gap: &str) -> &mut Self {
        let start = self.out.len();
        let zero = names.name(0).filter(|_| bits == 0);
        self.joined(zero.into_iter().chain(names.split(&mut bits)), gap, |printer, name| {
            printer.put(names.prefix).put(name);
        });
        if bits == 0 { self } else { self.put_if(self.out.len() > start, gap).number(bits) }
    }

    fn memory_effects(&mut self, effects: u64) -> &mut Self {
        let access = |position: u32| spellings::MEMORY_ACCESSES.entries[(effects >> position & 3) as usize].0;
        let other = access(OTHER_MEMORY);
        let mut is_first = other == "none" && effects != 0;
        self.put_if(!is_first, other);
        for &(location, position) in spellings::MEMORY_LOCATIONS.entries {
            if access(position) != other {
                self.put_if(!std::mem::take(&mut is_first), ", ").put(location).put(": ").put(access(position));
            }
        }
        self
    }

    /// With a space before it, unless it is the default.
    #[inline]
    pub(super) fn calling_convention(&mut self, number: u16) -> &mut Self {
        if number == 0 {
            return self;
        }
        match spellings::CALLING_CONVENTIONS.name(number.into()) {
            Some(name) => self.put(" ").put(name),
            None if spellings::RISCV_VLS.contains(&number) => {
                self.put(" riscv_vls_cc(").number(32 << (number - spellings::RISCV_VLS.start())).put(")")
            }
            None => self.put(" cc").number(number),
        }
    }
}
