//! The intrinsics that passes know by name.

use std::fmt::Write;

use crate::{
    Attr, AttrKind, Flags, Global, GlobalId, GlobalKind, MemoryEffects, Module, Opcode, Type, TypeId, TypeKind,
};

keywords! {
    /// These numbers are not archived. The pure ones come first.
    Intrinsic {
        /// Not an intrinsic.
        None = 0 "<none>",
        /// An intrinsic that is known only through its attributes.
        Other = 1 "<other>",
        Abs = 2 "abs",
        SMax = 3 "smax",
        SMin = 4 "smin",
        UMax = 5 "umax",
        UMin = 6 "umin",
        SCmp = 7 "scmp",
        UCmp = 8 "ucmp",
        Ctpop = 9 "ctpop",
        Ctlz = 10 "ctlz",
        Cttz = 11 "cttz",
        Bswap = 12 "bswap",
        BitReverse = 13 "bitreverse",
        Fshl = 14 "fshl",
        Fshr = 15 "fshr",
        SAddWithOverflow = 16 "sadd.with.overflow",
        UAddWithOverflow = 17 "uadd.with.overflow",
        SSubWithOverflow = 18 "ssub.with.overflow",
        USubWithOverflow = 19 "usub.with.overflow",
        SMulWithOverflow = 20 "smul.with.overflow",
        UMulWithOverflow = 21 "umul.with.overflow",
        SAddSat = 22 "sadd.sat",
        UAddSat = 23 "uadd.sat",
        SSubSat = 24 "ssub.sat",
        USubSat = 25 "usub.sat",
        Fabs = 26 "fabs",
        Sqrt = 27 "sqrt",
        Fma = 28 "fma",
        FMulAdd = 29 "fmuladd",
        MinNum = 30 "minnum",
        MaxNum = 31 "maxnum",
        Minimum = 32 "minimum",
        Maximum = 33 "maximum",
        CopySign = 34 "copysign",
        Floor = 35 "floor",
        Ceil = 36 "ceil",
        Trunc = 37 "trunc",
        Rint = 38 "rint",
        NearbyInt = 39 "nearbyint",
        Round = 40 "round",
        RoundEven = 41 "roundeven",
        FpToSiSat = 42 "fptosi.sat",
        FpToUiSat = 43 "fptoui.sat",
        ReduceAdd = 44 "vector.reduce.add",
        ReduceMul = 45 "vector.reduce.mul",
        ReduceAnd = 46 "vector.reduce.and",
        ReduceOr = 47 "vector.reduce.or",
        ReduceXor = 48 "vector.reduce.xor",
        ReduceSMax = 49 "vector.reduce.smax",
        ReduceSMin = 50 "vector.reduce.smin",
        ReduceUMax = 51 "vector.reduce.umax",
        ReduceUMin = 52 "vector.reduce.umin",
        ReduceFAdd = 53 "vector.reduce.fadd",
        ReduceFMul = 54 "vector.reduce.fmul",
        ReduceFMax = 55 "vector.reduce.fmax",
        ReduceFMin = 56 "vector.reduce.fmin",
        Expect = 57 "expect",
        ExpectWithProbability = 58 "expect.with.probability",
        IsConstant = 59 "is.constant",
        ObjectSize = 60 "objectsize",
        Assume = 61 "assume",
        LifetimeStart = 62 "lifetime.start",
        LifetimeEnd = 63 "lifetime.end",
        NoAliasScopeDecl = 64 "experimental.noalias.scope.decl",
        Memcpy = 65 "memcpy",
        Memmove = 66 "memmove",
        Memset = 67 "memset",
        MaskedLoad = 68 "masked.load",
        MaskedStore = 69 "masked.store",
        MaskedGather = 70 "masked.gather",
        MaskedScatter = 71 "masked.scatter",
        StackSave = 72 "stacksave",
        StackRestore = 73 "stackrestore",
        LocalEscape = 74 "localescape",
        Trap = 75 "trap",
        ConvergenceEntry = 76 "experimental.convergence.entry",
        ConvergenceLoop = 77 "experimental.convergence.loop",
        ConvergenceAnchor = 78 "experimental.convergence.anchor",
    }
}

impl Intrinsic {
    pub(crate) fn of(name: &[u8]) -> Self {
        let Some(name) = name.strip_prefix(b"llvm.") else { return Self::None };
        let mut name = str::from_utf8(name).unwrap_or_default();
        if matches!(name, "lifetime.start.i64" | "lifetime.end.i64") {
            // LLVM leaves these unused declarations behind when it upgrades old markers.
            return Self::Other;
        }
        // Only type suffixes are dropped, so that `memcpy.inline` is not taken for `memcpy`.
        while let Some((stem, suffix)) = name.rsplit_once('.')
            && suffix.contains(|letter: char| letter.is_ascii_digit())
        {
            name = stem;
        }
        Self::from_name(name.as_bytes()).filter(|&known| known != Self::None).unwrap_or(Self::Other)
    }

    /// Whether it only computes on its arguments, and can be run anywhere.
    #[inline]
    pub const fn is_pure(self) -> bool {
        self as u8 >= Self::Abs as u8 && self as u8 <= Self::ReduceFMin as u8
    }

    #[inline]
    pub const fn is_lifetime(self) -> bool {
        matches!(self, Self::LifetimeStart | Self::LifetimeEnd)
    }

    /// `memcpy`, `memmove` or `memset`.
    #[inline]
    pub const fn is_bulk_memory(self) -> bool {
        matches!(self, Self::Memcpy | Self::Memmove | Self::Memset)
    }

    /// Whether it tells the optimizer something, and makes no code.
    #[inline]
    pub const fn is_hint(self) -> bool {
        matches!(self, Self::Assume | Self::LifetimeStart | Self::LifetimeEnd | Self::NoAliasScopeDecl)
    }

    /// Whether it makes a token that says which threads run convergent operations together.
    #[inline]
    pub const fn is_convergence_control(self) -> bool {
        matches!(self, Self::ConvergenceEntry | Self::ConvergenceLoop | Self::ConvergenceAnchor)
    }

    #[inline]
    pub const fn is_min_max(self) -> bool {
        matches!(self, Self::SMax | Self::SMin | Self::UMax | Self::UMin)
    }

    /// For the `with.overflow` intrinsics, the operation and the flag that says that it does not overflow.
    #[inline]
    pub const fn checked_operation(self) -> Option<(Opcode, Flags)> {
        Some(match self {
            Self::SAddWithOverflow => (Opcode::Add, Flags::NSW),
            Self::UAddWithOverflow => (Opcode::Add, Flags::NUW),
            Self::SSubWithOverflow => (Opcode::Sub, Flags::NSW),
            Self::USubWithOverflow => (Opcode::Sub, Flags::NUW),
            Self::SMulWithOverflow => (Opcode::Mul, Flags::NSW),
            Self::UMulWithOverflow => (Opcode::Mul, Flags::NUW),
            _ => return None,
        })
    }

    #[inline]
    pub(crate) const fn captures_nothing(self) -> bool {
        self.is_lifetime() || self.is_bulk_memory()
    }

    /// The effects of an intrinsic that always returns. Hand-written declarations often leave its attributes out.
    #[inline]
    pub(crate) const fn known_effects(self) -> Option<MemoryEffects> {
        Some(match self {
            _ if self.is_pure() => MemoryEffects::NONE,
            Self::Expect | Self::ExpectWithProbability | Self::IsConstant | Self::ObjectSize => MemoryEffects::NONE,
            Self::Assume | Self::NoAliasScopeDecl => MemoryEffects::INACCESSIBLE,
            Self::LifetimeStart | Self::LifetimeEnd | Self::Memcpy | Self::Memmove => MemoryEffects::ARGUMENTS,
            Self::Memset | Self::MaskedStore => MemoryEffects::ARGUMENTS.and(MemoryEffects::WRITE),
            Self::MaskedLoad => MemoryEffects::ARGUMENTS.and(MemoryEffects::READ),
            Self::MaskedGather => MemoryEffects::READ,
            Self::MaskedScatter => MemoryEffects::WRITE,
            _ => return None,
        })
    }
}

impl Module {
    #[inline]
    pub fn intrinsic(&self, id: GlobalId) -> Intrinsic {
        self.intrinsics[id.index()]
    }

    /// False only if no instruction of the module calls the intrinsic.
    #[inline]
    pub fn declares(&self, intrinsic: Intrinsic) -> bool {
        self.declared_intrinsics >> intrinsic as u8 & 1 != 0
    }

    /// Finds or adds a declaration. `overloads` are the types that the name spells out.
    pub fn declare_intrinsic(&mut self, intrinsic: Intrinsic, overloads: &[TypeId], function_type: TypeId) -> GlobalId {
        let effects = intrinsic.known_effects().unwrap_or(MemoryEffects::ANY);
        self.declare_named_intrinsic(intrinsic.name(), effects, overloads, function_type)
    }

    /// Likewise for an intrinsic that is no [`Intrinsic`], and does not unwind. `stem` is what follows `llvm.`.
    pub fn declare_named_intrinsic(
        &mut self,
        stem: &str,
        effects: MemoryEffects,
        overloads: &[TypeId],
        function_type: TypeId,
    ) -> GlobalId {
        let mut name = format!("llvm.{stem}");
        for &ty in overloads {
            name.push('.');
            self.mangle(ty, &mut name);
        }
        let name = match self.intrinsic_of_type(name, function_type) {
            Ok(id) => return id,
            Err(name) => name,
        };
        // LLVM supplies the full set of attributes when it reads the declaration.
        let own = [Attr::flag(AttrKind::NoUnwind), Attr::with_int(AttrKind::Memory, effects.0.into())];
        let own = self.attrs.add_set(&own);
        let attrs = self.attrs.add_list(&[own]);
        let name = self.strings.add(name.as_bytes());
        let ty = self.types.ptr(self.types.layout().program_space);
        self.add_global(Global { attrs, ty, ..Global::new(GlobalKind::Function, name, function_type) })
    }

    pub fn find_intrinsic(&self, name: &str) -> Option<GlobalId> {
        self.intrinsic_ids.get(name.as_bytes()).copied()
    }

    /// The declaration, or else a name that is free for it. Hand-written text may have given the name to another type;
    /// LLVM goes by the stem and the type, so a number after the name does no harm.
    pub(crate) fn intrinsic_of_type(&self, mut name: String, function_type: TypeId) -> Result<GlobalId, String> {
        let (stem, mut number) = (name.len(), 0);
        while let Some(id) = self.find_intrinsic(&name) {
            if self.global(id).value_type == function_type {
                return Ok(id);
            }
            number += 1;
            name.replace_range(stem.., &format!(".{number}"));
        }
        Err(name)
    }

    /// Spells a scalar or vector type as intrinsic names do.
    pub fn mangle(&self, ty: TypeId, name: &mut String) {
        if let Type::Vector { lanes, scalable, .. } = self.types.get(ty) {
            _ = write!(name, "{}v{lanes}", if scalable { "nx" } else { "" });
        }
        let bits = self.types.scalar_bits(ty);
        _ = match self.types.scalar_kind(ty) {
            TypeKind::Int => write!(name, "i{bits}"),
            TypeKind::Ptr => write!(name, "p{}", self.types.space(ty)),
            TypeKind::BFloat => write!(name, "bf16"),
            TypeKind::PpcFp128 => write!(name, "ppcf128"),
            kind if kind.is_float() => write!(name, "f{bits}"),
            kind => panic!("no intrinsic is declared over a {}", kind.name()),
        };
    }
}
