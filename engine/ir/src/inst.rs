//! What an instruction does, apart from its operands.

use crate::{Int, SignatureId, TypeId};

keywords! {
    /// Each variant lists its operands where they are not the ones in the language reference, in that order.
    Opcode {
        /// Not an instruction: the row of an argument, or what `Body::op_of` says of a constant.
        None = 0 "<none>",
        Ret = 1 "ret",
        /// `[target]`
        Br = 2 "br",
        /// `[condition, if_true, if_false]`
        CondBr = 3 "<conditional br>",
        /// `[value, default, (case, target)…]`
        Switch = 4 "switch",
        IndirectBr = 5 "indirectbr",
        /// `[callee, argument…, bundle operand…, normal, unwind]`
        Invoke = 6 "invoke",
        /// `[callee, argument…, bundle operand…, fallthrough, indirect…]`
        CallBr = 7 "callbr",
        Resume = 8 "resume",
        /// `[parent, handler…]`, then the unwind block if `Flags::UNWINDS_TO_BLOCK` is set.
        CatchSwitch = 9 "catchswitch",
        CatchRet = 10 "catchret",
        /// `[pad]` or `[pad, unwind]`
        CleanupRet = 11 "cleanupret",
        Unreachable = 12 "unreachable",
        Add = 13 "add",
        Sub = 14 "sub",
        Mul = 15 "mul",
        UDiv = 16 "udiv",
        SDiv = 17 "sdiv",
        URem = 18 "urem",
        SRem = 19 "srem",
        Shl = 20 "shl",
        LShr = 21 "lshr",
        AShr = 22 "ashr",
        And = 23 "and",
        Or = 24 "or",
        Xor = 25 "xor",
        FAdd = 26 "fadd",
        FSub = 27 "fsub",
        FMul = 28 "fmul",
        FDiv = 29 "fdiv",
        FRem = 30 "frem",
        Trunc = 31 "trunc",
        ZExt = 32 "zext",
        SExt = 33 "sext",
        FPToUI = 34 "fptoui",
        FPToSI = 35 "fptosi",
        UIToFP = 36 "uitofp",
        SIToFP = 37 "sitofp",
        FPTrunc = 38 "fptrunc",
        FPExt = 39 "fpext",
        PtrToInt = 40 "ptrtoint",
        IntToPtr = 41 "inttoptr",
        BitCast = 42 "bitcast",
        AddrSpaceCast = 43 "addrspacecast",
        PtrToAddr = 44 "ptrtoaddr",
        FNeg = 45 "fneg",
        ICmp = 46 "icmp",
        FCmp = 47 "fcmp",
        Select = 48 "select",
        Gep = 49 "getelementptr",
        ExtractElement = 50 "extractelement",
        InsertElement = 51 "insertelement",
        /// `[left, right, mask]`; the mask is a constant vector of `i32`.
        ShuffleVector = 52 "shufflevector",
        /// `[aggregate, index…]`; the indices are `i32` constants.
        ExtractValue = 53 "extractvalue",
        /// `[aggregate, member, index…]`
        InsertValue = 54 "insertvalue",
        Freeze = 55 "freeze",
        /// `[(value, predecessor)…]`, with one pair for each incoming edge.
        Phi = 56 "phi",
        /// `[count]`
        Alloca = 57 "alloca",
        Load = 58 "load",
        /// `[value, pointer]`
        Store = 59 "store",
        Fence = 60 "fence",
        CmpXchg = 61 "cmpxchg",
        AtomicRmw = 62 "atomicrmw",
        /// `[callee, argument…, bundle operand…]`. An argument for a `metadata` parameter is `ValueKind::Meta`, or the
        /// local value that it wraps.
        Call = 63 "call",
        VaArg = 64 "va_arg",
        /// `[clause…]`; a clause of array type is a filter.
        LandingPad = 65 "landingpad",
        /// `[parent, argument…]`
        CatchPad = 66 "catchpad",
        /// `[parent, argument…]`
        CleanupPad = 67 "cleanuppad",
    }
}

impl Opcode {
    #[inline]
    const fn within(self, first: Self, last: Self) -> bool {
        self as u8 >= first as u8 && self as u8 <= last as u8
    }

    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.within(Self::Ret, Self::Unreachable)
    }

    #[inline]
    pub const fn is_binary(self) -> bool {
        self.within(Self::Add, Self::FRem)
    }

    #[inline]
    pub const fn is_int_binary(self) -> bool {
        self.within(Self::Add, Self::Xor)
    }

    #[inline]
    pub const fn is_int_division(self) -> bool {
        self.within(Self::UDiv, Self::SRem)
    }

    #[inline]
    pub const fn is_shift(self) -> bool {
        self.within(Self::Shl, Self::AShr)
    }

    #[inline]
    pub const fn is_bitwise(self) -> bool {
        self.within(Self::And, Self::Xor)
    }

    #[inline]
    pub const fn is_cast(self) -> bool {
        self.within(Self::Trunc, Self::PtrToAddr)
    }

    #[inline]
    pub const fn is_compare(self) -> bool {
        self.within(Self::ICmp, Self::FCmp)
    }

    /// Whether the result depends on the operands alone. A division is pure, though it may trap.
    #[inline]
    pub const fn is_pure(self) -> bool {
        self.within(Self::Add, Self::Freeze)
    }

    /// Whether LLVM 22 has constant expressions with this opcode.
    pub const fn is_constant_expression(self) -> bool {
        matches!(self, Self::Add | Self::Sub | Self::Xor | Self::Trunc)
            || self.within(Self::PtrToInt, Self::PtrToAddr)
            || self.within(Self::Gep, Self::ShuffleVector)
    }

    #[inline]
    pub const fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Invoke | Self::CallBr)
    }

    /// Whether this starts a block that is reached by unwinding.
    #[inline]
    pub const fn is_pad(self) -> bool {
        matches!(self, Self::LandingPad | Self::CatchPad | Self::CleanupPad | Self::CatchSwitch)
    }

    #[inline]
    pub const fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::FAdd | Self::FMul)
    }
}

bitflags::bitflags! {
    /// The last two bits mean different things on different opcodes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NUW = 1;
        /// On `getelementptr` this is `nusw`, which `inbounds` implies and is always set with.
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        const INBOUNDS = 1 << 6;
        const REASSOC = 1 << 7;
        const NNAN = 1 << 8;
        const NINF = 1 << 9;
        const NSZ = 1 << 10;
        const ARCP = 1 << 11;
        const CONTRACT = 1 << 12;
        const AFN = 1 << 13;
        const VOLATILE = 1 << 14;
        const WEAK = 1 << 15;
    }
}

impl Flags {
    pub const NONE: Self = Self::empty();
    pub const NO_WRAP: Self = Self::NUW.union(Self::NSW);
    pub const FAST: Self = Self::from_bits_retain(0x7f << 7);
    /// The flags that can make a result poison.
    pub const POISON: Self = Self::from_bits_retain(0x7f).union(Self::NNAN).union(Self::NINF);
    /// On `alloca`.
    pub const SWIFT_ERROR: Self = Self::VOLATILE;
    /// On `alloca`.
    pub const IN_ALLOCA: Self = Self::WEAK;
    /// On `landingpad`.
    pub const CLEANUP: Self = Self::WEAK;
    /// On `catchswitch`.
    pub const UNWINDS_TO_BLOCK: Self = Self::WEAK;
}

keywords! {
    /// Numbered as in bitcode. Float predicates that share a spelling with an integer one are prefixed here;
    /// `keyword` gives the real spelling.
    Predicate {
        False = 0 "false",
        Oeq = 1 "oeq",
        Ogt = 2 "ogt",
        Oge = 3 "oge",
        Olt = 4 "olt",
        Ole = 5 "ole",
        One = 6 "one",
        Ord = 7 "ord",
        Uno = 8 "uno",
        Ueq = 9 "ueq",
        FUgt = 10 "f.ugt",
        FUge = 11 "f.uge",
        FUlt = 12 "f.ult",
        FUle = 13 "f.ule",
        Une = 14 "une",
        True = 15 "true",
        Eq = 32 "eq",
        Ne = 33 "ne",
        Ugt = 34 "ugt",
        Uge = 35 "uge",
        Ult = 36 "ult",
        Ule = 37 "ule",
        Sgt = 38 "sgt",
        Sge = 39 "sge",
        Slt = 40 "slt",
        Sle = 41 "sle",
    }
}

impl Predicate {
    pub fn keyword(self) -> &'static str {
        self.name().trim_start_matches("f.")
    }

    #[inline]
    const fn numbered(code: u8) -> Self {
        Self::from_code(code as u64).expect("a known predicate")
    }

    /// A float predicate's number is a set: 1 is equal, 2 greater, 4 less and 8 unordered.
    #[inline]
    pub const fn is_float(self) -> bool {
        (self as u8) < 16
    }

    #[inline]
    pub const fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    #[inline]
    pub const fn is_signed(self) -> bool {
        self as u8 >= Self::Sgt as u8
    }

    #[inline]
    pub const fn is_unsigned(self) -> bool {
        matches!(self, Self::Ugt | Self::Uge | Self::Ult | Self::Ule)
    }

    /// For integers: whether it holds between a number and itself.
    #[inline]
    pub const fn holds_when_equal(self) -> bool {
        matches!(self, Self::Eq | Self::Uge | Self::Ule | Self::Sge | Self::Sle)
    }

    /// The predicate that holds when this one does not.
    #[inline]
    pub const fn inverse(self) -> Self {
        let code = self as u8;
        Self::numbered(match code {
            0..16 => code ^ 15,
            32 | 33 => code ^ 1,
            _ => ((code - 34) ^ 3) + 34,
        })
    }

    /// The predicate to use when the operands trade places.
    #[inline]
    pub const fn swapped(self) -> Self {
        let code = self as u8;
        Self::numbered(match code {
            0..16 => code & 9 | (code & 2) << 1 | (code & 4) >> 1,
            32 | 33 => code,
            _ => ((code - 34) ^ 2) + 34,
        })
    }

    #[inline]
    pub const fn to_unsigned(self) -> Self {
        if self.is_signed() { Self::numbered(self as u8 - 4) } else { self }
    }

    #[inline]
    pub const fn to_signed(self) -> Self {
        if self.is_unsigned() { Self::numbered(self as u8 + 4) } else { self }
    }

    /// Evaluates an integer predicate.
    #[inline]
    pub fn holds(self, left: Int, right: Int) -> bool {
        let order =
            if self.is_signed() { left.signed().cmp(&right.signed()) } else { left.unsigned().cmp(&right.unsigned()) };
        match self.to_unsigned() {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Ugt => order.is_gt(),
            Self::Uge => order.is_ge(),
            Self::Ult => order.is_lt(),
            Self::Ule => order.is_le(),
            _ => unreachable!("{self:?} compares floats"),
        }
    }
}

keywords! {
    /// Numbered as in bitcode.
    Ordering {
        NotAtomic = 0 "",
        Unordered = 1 "unordered",
        Monotonic = 2 "monotonic",
        Acquire = 3 "acquire",
        Release = 4 "release",
        AcqRel = 5 "acq_rel",
        SeqCst = 6 "seq_cst",
    }
}

keywords! {
    /// Numbered as in bitcode.
    RmwOp {
        Xchg = 0 "xchg",
        Add = 1 "add",
        Sub = 2 "sub",
        And = 3 "and",
        Nand = 4 "nand",
        Or = 5 "or",
        Xor = 6 "xor",
        Max = 7 "max",
        Min = 8 "min",
        UMax = 9 "umax",
        UMin = 10 "umin",
        FAdd = 11 "fadd",
        FSub = 12 "fsub",
        FMax = 13 "fmax",
        FMin = 14 "fmin",
        UIncWrap = 15 "uinc_wrap",
        UDecWrap = 16 "udec_wrap",
        USubCond = 17 "usub_cond",
        USubSat = 18 "usub_sat",
        FMaximum = 19 "fmaximum",
        FMinimum = 20 "fminimum",
    }
}

keywords! {
    TailKind {
        None = 0 "",
        Tail = 1 "tail",
        MustTail = 2 "musttail",
        NoTail = 3 "notail",
    }
}

/// An alignment, as its logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(pub u8);

impl Align {
    pub const ONE: Self = Self(0);
    pub const MAX: Self = Self(32);

    /// `None` unless `bytes` is a power of two within the limit.
    pub fn from_bytes(bytes: u64) -> Option<Self> {
        (bytes.is_power_of_two() && bytes <= Self::MAX.bytes()).then(|| Self::of_offset(bytes))
    }

    /// The largest alignment that divides `offset`.
    #[inline]
    pub fn of_offset(offset: u64) -> Self {
        Self(offset.trailing_zeros() as u8).min(Self::MAX)
    }

    /// The alignment left after moving this far from an address with this alignment.
    #[inline]
    pub fn at_offset(self, offset: u64) -> Self {
        self.min(Self::of_offset(offset))
    }

    #[inline]
    pub const fn bytes(self) -> u64 {
        1 << self.0
    }
}

/// How a memory instruction synchronizes. Fields that an opcode lacks are zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Atomic {
    pub ordering: Ordering,
    /// The ordering of a `cmpxchg` that fails.
    pub failure: Ordering,
    pub operation: RmwOp,
    /// An index into `Module::sync_scopes`: 0 is the whole system, and 1 is `singlethread`.
    pub scope: u16,
}

impl Atomic {
    pub const NONE: Self =
        Self { ordering: Ordering::NotAtomic, failure: Ordering::NotAtomic, operation: RmwOp::Xchg, scope: 0 };
}

/// An instruction without its operands. Two pure instructions with equal heads and operands have equal results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Head {
    pub op: Opcode,
    /// The predicate, alignment or tail kind.
    pub(crate) detail: u8,
    pub flags: Flags,
    pub ty: TypeId,
    /// The element type, signature or atomic behaviour.
    pub(crate) extra: u32,
}

const _: () = assert!(size_of::<Head>() == 12);

impl Head {
    #[inline]
    pub const fn new(op: Opcode, ty: TypeId) -> Self {
        Self { op, detail: 0, flags: Flags::NONE, ty, extra: 0 }
    }

    /// A stand-in for an instruction that is still being built. It has no operands, and no analysis draws anything from
    /// it.
    #[inline]
    pub const fn unknown(ty: TypeId) -> Self {
        Self::new(Opcode::VaArg, ty)
    }

    /// An `icmp` or `fcmp` that yields `ty`.
    #[inline]
    pub const fn compare(predicate: Predicate, ty: TypeId) -> Self {
        let op = if predicate.is_float() { Opcode::FCmp } else { Opcode::ICmp };
        Self { detail: predicate as u8, ..Self::new(op, ty) }
    }

    #[inline]
    pub const fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    #[inline]
    pub const fn with_type(self, ty: TypeId) -> Self {
        Self { ty, ..self }
    }

    /// Of `icmp` and `fcmp`.
    #[inline]
    pub const fn predicate(self) -> Predicate {
        Predicate::numbered(self.detail)
    }

    /// Of `alloca`, `load`, `store`, `cmpxchg` and `atomicrmw`.
    #[inline]
    pub const fn align(self) -> Align {
        Align(self.detail)
    }

    #[inline]
    pub const fn with_align(self, align: Align) -> Self {
        Self { detail: align.0, ..self }
    }

    /// Of `call`.
    #[inline]
    pub const fn tail(self) -> TailKind {
        TailKind::from_code(self.detail as u64).expect("a known tail kind")
    }

    #[inline]
    pub const fn with_tail(self, tail: TailKind) -> Self {
        Self { detail: tail as u8, ..self }
    }

    /// What an `alloca` allocates, or a `getelementptr` steps through.
    #[inline]
    pub const fn element(self) -> TypeId {
        TypeId(self.extra)
    }

    #[inline]
    pub const fn with_element(self, element: TypeId) -> Self {
        Self { extra: element.0, ..self }
    }

    /// Of `call`, `invoke` and `callbr`.
    #[inline]
    pub const fn signature(self) -> SignatureId {
        SignatureId(self.extra)
    }

    #[inline]
    pub const fn with_signature(self, signature: SignatureId) -> Self {
        Self { extra: signature.0, ..self }
    }

    /// Of `load`, `store`, `fence`, `cmpxchg` and `atomicrmw`.
    #[inline]
    pub fn atomic(self) -> Atomic {
        let ordering = |shift: u32| Ordering::from_code((self.extra >> shift & 15).into()).expect("a known ordering");
        let operation = RmwOp::from_code((self.extra >> 8 & 255).into()).expect("a known operation");
        Atomic { ordering: ordering(0), failure: ordering(4), operation, scope: (self.extra >> 16) as u16 }
    }

    #[inline]
    pub const fn with_atomic(self, atomic: Atomic) -> Self {
        let Atomic { ordering, failure, operation, scope } = atomic;
        Self { extra: ordering as u32 | (failure as u32) << 4 | (operation as u32) << 8 | (scope as u32) << 16, ..self }
    }

    /// Whether a `load` or `store` is neither volatile nor atomic.
    #[inline]
    pub const fn is_simple_access(self) -> bool {
        self.extra == 0 && !self.flags.contains(Flags::VOLATILE)
    }

    #[inline]
    pub const fn to_words(self) -> [u32; 3] {
        [self.op as u32 | (self.detail as u32) << 8 | (self.flags.bits() as u32) << 16, self.ty.0, self.extra]
    }

    #[inline]
    pub(crate) const fn from_words([first, ty, extra]: [u32; 3]) -> Self {
        let op = Opcode::from_code((first & 255) as u64).expect("a known opcode");
        Self {
            op,
            detail: (first >> 8) as u8,
            flags: Flags::from_bits_retain((first >> 16) as u16),
            ty: TypeId(ty),
            extra,
        }
    }
}
