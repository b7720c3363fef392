//! Types, uniqued, with their sizes under the module's data layout.

mod facts;

use facts::Facts;
use smallvec::SmallVec;

use crate::store::{join, split};
use crate::{Align, DataLayout, Pool, StrId};

id! {
    /// A type. Its parts always have lower ids, so types cannot form cycles.
    TypeId
}

keywords! {
    TypeKind {
        Void = 0 "void",
        Int = 1 "integer",
        Ptr = 2 "ptr",
        Half = 3 "half",
        BFloat = 4 "bfloat",
        Float = 5 "float",
        Double = 6 "double",
        X86Fp80 = 7 "x86_fp80",
        Fp128 = 8 "fp128",
        PpcFp128 = 9 "ppc_fp128",
        Label = 10 "label",
        Metadata = 11 "metadata",
        Token = 12 "token",
        X86Amx = 13 "x86_amx",
        Vector = 14 "vector",
        ScalableVector = 15 "scalable vector",
        Array = 16 "array",
        Struct = 17 "struct",
        NamedStruct = 18 "named struct",
        Function = 19 "function",
        Target = 20 "target",
    }
}

impl TypeKind {
    #[inline]
    pub const fn is_float(self) -> bool {
        self as u8 >= Self::Half as u8 && self as u8 <= Self::PpcFp128 as u8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type<'a> {
    /// A type that is spelled as one keyword: `void`, `label`, the floats and so on.
    Simple(TypeKind),
    Int(u32),
    Ptr {
        space: u32,
    },
    Vector {
        lane: TypeId,
        lanes: u32,
        scalable: bool,
    },
    Array {
        element: TypeId,
        len: u64,
    },
    /// A literal struct has no `name`. An identified one that is only numbered has the empty name.
    Struct {
        name: Option<StrId>,
        packed: bool,
        opaque: bool,
        fields: &'a [TypeId],
    },
    Function {
        ret: TypeId,
        params: &'a [TypeId],
        variadic: bool,
    },
    Target {
        name: StrId,
        types: &'a [TypeId],
        ints: &'a [u32],
    },
}

macro_rules! builtin_types {
    ($($name:ident = $id:literal $ty:expr;)*) => {
        impl TypeId {
            $(pub const $name: Self = Self($id);)*
        }

        const BUILTIN: &[Type] = &[$($ty),*];
    };
}

builtin_types! {
    VOID = 0 Type::Simple(TypeKind::Void);
    I1 = 1 Type::Int(1);
    I8 = 2 Type::Int(8);
    I16 = 3 Type::Int(16);
    I32 = 4 Type::Int(32);
    I64 = 5 Type::Int(64);
    I128 = 6 Type::Int(128);
    PTR = 7 Type::Ptr { space: 0 };
    HALF = 8 Type::Simple(TypeKind::Half);
    BFLOAT = 9 Type::Simple(TypeKind::BFloat);
    FLOAT = 10 Type::Simple(TypeKind::Float);
    DOUBLE = 11 Type::Simple(TypeKind::Double);
    X86_FP80 = 12 Type::Simple(TypeKind::X86Fp80);
    FP128 = 13 Type::Simple(TypeKind::Fp128);
    PPC_FP128 = 14 Type::Simple(TypeKind::PpcFp128);
    LABEL = 15 Type::Simple(TypeKind::Label);
    METADATA = 16 Type::Simple(TypeKind::Metadata);
    TOKEN = 17 Type::Simple(TypeKind::Token);
    X86_AMX = 18 Type::Simple(TypeKind::X86Amx);
}

#[derive(Clone, Debug)]
pub struct Types {
    pool: Pool<u32>,
    facts: Vec<Facts>,
    offsets: Vec<u64>,
    layout: DataLayout,
    plain_index_bits: u32,
}

impl Default for Types {
    fn default() -> Self {
        let mut types = Self::from_pool(Pool::default(), DataLayout::default());
        for &ty in BUILTIN {
            types.add(ty);
        }
        types
    }
}

impl Types {
    pub(crate) fn from_pool(pool: Pool<u32>, layout: DataLayout) -> Self {
        let (facts, plain_index_bits) = (Vec::with_capacity(pool.len() + 32), layout.pointer(0).index_bits);
        let mut types = Self { pool, facts, offsets: Vec::new(), layout, plain_index_bits };
        types.measure_new();
        types
    }

    pub(crate) fn set_layout(&mut self, layout: DataLayout) {
        *self = Self::from_pool(std::mem::take(&mut self.pool), layout);
    }

    pub(crate) fn share(&mut self) {
        self.pool.share();
    }

    pub(crate) fn unshare(&mut self) {
        self.pool.unshare();
    }

    pub fn pool(&self) -> &Pool<u32> {
        &self.pool
    }

    #[inline]
    pub fn layout(&self) -> &DataLayout {
        &self.layout
    }

    pub fn count(&self) -> usize {
        self.facts.len()
    }

    /// The id of a type. Each identified struct is a new type.
    pub fn add(&mut self, ty: Type) -> TypeId {
        let mut words = SmallVec::<[u32; 16]>::new();
        let mut put = |kind: TypeKind, fixed: &[u32], parts: &[TypeId]| {
            words.push(kind as u32);
            words.extend_from_slice(fixed);
            words.extend_from_slice(bytemuck::cast_slice(parts));
        };
        match ty {
            Type::Simple(kind) => put(kind, &[], &[]),
            Type::Int(bits) => put(TypeKind::Int, &[bits], &[]),
            Type::Ptr { space } => put(TypeKind::Ptr, &[space], &[]),
            Type::Vector { lane, lanes, scalable: false } => put(TypeKind::Vector, &[lanes], &[lane]),
            Type::Vector { lane, lanes, scalable: true } => put(TypeKind::ScalableVector, &[lanes], &[lane]),
            Type::Array { element, len } => put(TypeKind::Array, &split(len), &[element]),
            Type::Struct { name: None, packed, fields, .. } => put(TypeKind::Struct, &[packed.into()], fields),
            Type::Struct { name: Some(name), packed, opaque, fields } => {
                put(TypeKind::NamedStruct, &[name.0, packed.into(), opaque.into()], fields);
            }
            Type::Function { ret, params, variadic } => put(TypeKind::Function, &[variadic.into(), ret.0], params),
            Type::Target { name, types, ints } => {
                put(TypeKind::Target, &[name.0, types.len() as u32], types);
                words.extend_from_slice(ints);
            }
        }
        let identified = matches!(ty, Type::Struct { name: Some(_), .. });
        let id = if identified { self.pool.push(&words) } else { self.pool.intern(&words) };
        self.measure_new();
        TypeId(id)
    }

    #[inline]
    pub fn get(&self, ty: TypeId) -> Type<'_> {
        let words = self.pool.get(ty.0);
        let from = |start: usize| bytemuck::cast_slice::<u32, TypeId>(&words[start..]);
        match TypeKind::from_code(words[0].into()).expect("a known kind of type") {
            TypeKind::Int => Type::Int(words[1]),
            TypeKind::Ptr => Type::Ptr { space: words[1] },
            TypeKind::Vector => Type::Vector { lane: TypeId(words[2]), lanes: words[1], scalable: false },
            TypeKind::ScalableVector => Type::Vector { lane: TypeId(words[2]), lanes: words[1], scalable: true },
            TypeKind::Array => Type::Array { element: TypeId(words[3]), len: join(words[1], words[2]) },
            TypeKind::Struct => Type::Struct { name: None, packed: words[1] != 0, opaque: false, fields: from(2) },
            TypeKind::NamedStruct => Type::Struct {
                name: Some(StrId(words[1])),
                packed: words[2] != 0,
                opaque: words[3] != 0,
                fields: from(4),
            },
            TypeKind::Function => Type::Function { ret: TypeId(words[2]), params: from(3), variadic: words[1] != 0 },
            TypeKind::Target => {
                let count = words[2] as usize;
                Type::Target { name: StrId(words[1]), types: &from(3)[..count], ints: &words[3 + count..] }
            }
            kind => Type::Simple(kind),
        }
    }

    #[inline]
    pub fn int(&mut self, bits: u32) -> TypeId {
        match bits {
            1 => TypeId::I1,
            8 => TypeId::I8,
            16 => TypeId::I16,
            32 => TypeId::I32,
            64 => TypeId::I64,
            _ => self.add(Type::Int(bits)),
        }
    }

    #[inline]
    pub fn ptr(&mut self, space: u32) -> TypeId {
        if space == 0 { TypeId::PTR } else { self.add(Type::Ptr { space }) }
    }

    pub fn vector(&mut self, lane: TypeId, lanes: u32) -> TypeId {
        self.add(Type::Vector { lane, lanes, scalable: false })
    }

    pub fn function(&mut self, ret: TypeId, params: &[TypeId]) -> TypeId {
        self.add(Type::Function { ret, params, variadic: false })
    }

    pub fn tuple(&mut self, fields: &[TypeId]) -> TypeId {
        self.add(Type::Struct { name: None, packed: false, opaque: false, fields })
    }

    /// `lane` itself, or a vector of it if `shape` is a vector.
    #[inline]
    pub fn shaped_like(&mut self, shape: TypeId, lane: TypeId) -> TypeId {
        match self.facts[shape.index()] {
            Facts { lanes: 0, .. } => lane,
            Facts { lanes, kind, .. } => self.add(Type::Vector { lane, lanes, scalable: kind != TypeKind::Vector }),
        }
    }

    #[inline]
    pub fn kind(&self, ty: TypeId) -> TypeKind {
        self.facts[ty.index()].kind
    }

    /// The lane type of a vector, or else the type itself.
    #[inline]
    pub fn scalar(&self, ty: TypeId) -> TypeId {
        self.facts[ty.index()].scalar
    }

    #[inline]
    pub fn scalar_kind(&self, ty: TypeId) -> TypeKind {
        self.facts[ty.index()].scalar_kind
    }

    /// The width of an integer, float or pointer, or of each lane of a vector. Zero for other types.
    #[inline]
    pub fn scalar_bits(&self, ty: TypeId) -> u32 {
        self.facts[ty.index()].scalar_bits
    }

    /// The width of a scalar or fixed vector. Zero for other types.
    #[inline]
    pub fn bits(&self, ty: TypeId) -> u64 {
        let facts = &self.facts[ty.index()];
        u64::from(facts.scalar_bits) * u64::from(facts.lanes.max(1)) * u64::from(facts.fixed)
    }

    /// The width of a scalar integer that fits an [`Int`](crate::Int).
    #[inline]
    pub fn int_width(&self, ty: TypeId) -> Option<u32> {
        let facts = &self.facts[ty.index()];
        (facts.kind == TypeKind::Int && facts.scalar_bits <= crate::Int::MAX_WIDTH).then_some(facts.scalar_bits)
    }

    /// The number of lanes of a fixed vector.
    #[inline]
    pub fn lanes(&self, ty: TypeId) -> Option<u32> {
        let facts = &self.facts[ty.index()];
        (facts.kind == TypeKind::Vector).then_some(facts.lanes)
    }

    #[inline]
    pub fn is_int(&self, ty: TypeId) -> bool {
        self.kind(ty) == TypeKind::Int
    }

    #[inline]
    pub fn is_ptr(&self, ty: TypeId) -> bool {
        self.kind(ty) == TypeKind::Ptr
    }

    /// Fixed or scalable.
    #[inline]
    pub fn is_vector(&self, ty: TypeId) -> bool {
        self.facts[ty.index()].lanes != 0
    }

    #[inline]
    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self.kind(ty), TypeKind::Array | TypeKind::Struct | TypeKind::NamedStruct)
    }

    /// How deeply types nest in this one. Readers refuse depths past [`Self::MAX_DEPTH`], so code may recurse on types.
    pub fn depth(&self, ty: TypeId) -> u32 {
        self.facts[ty.index()].depth
    }

    pub const MAX_DEPTH: u32 = 256;

    /// The address space of a pointer or a vector of pointers.
    #[inline]
    pub fn space(&self, ty: TypeId) -> u32 {
        if ty == TypeId::PTR { 0 } else { self.stated_space(ty) }
    }

    fn stated_space(&self, ty: TypeId) -> u32 {
        match self.get(self.scalar(ty)) {
            Type::Ptr { space } => space,
            _ => 0,
        }
    }

    /// The width in which `getelementptr` computes offsets from this pointer type.
    #[inline]
    pub fn index_bits(&self, pointer: TypeId) -> u32 {
        if pointer == TypeId::PTR { self.plain_index_bits } else { self.layout.pointer(self.space(pointer)).index_bits }
    }

    /// Whether values of the type can lie in memory, though their size may be unknown at compile time.
    #[inline]
    pub fn is_sized(&self, ty: TypeId) -> bool {
        self.facts[ty.index()].sized
    }

    pub(crate) fn holds_scalable(&self, ty: TypeId) -> bool {
        self.facts[ty.index()].scalable
    }

    /// The bytes that a store writes. `None` for an unsized or scalable type.
    #[inline]
    pub fn store_size(&self, ty: TypeId) -> Option<u64> {
        let facts = &self.facts[ty.index()];
        facts.fixed.then_some(facts.store_size)
    }

    /// The distance between array elements. `None` for an unsized or scalable type.
    #[inline]
    pub fn alloc_size(&self, ty: TypeId) -> Option<u64> {
        let facts = &self.facts[ty.index()];
        facts.fixed.then_some(facts.alloc_size)
    }

    #[inline]
    pub fn align(&self, ty: TypeId) -> Align {
        self.facts[ty.index()].align
    }

    pub fn preferred_align(&self, ty: TypeId) -> Align {
        self.facts[ty.index()].preferred
    }

    /// The number of fields, elements or fixed lanes.
    pub fn member_count(&self, ty: TypeId) -> Option<u64> {
        match self.get(ty) {
            Type::Struct { fields, opaque: false, .. } => Some(fields.len() as u64),
            Type::Array { len, .. } => Some(len),
            Type::Vector { lanes, scalable: false, .. } => Some(lanes.into()),
            _ => None,
        }
    }

    /// The type of a field, element or lane. Only a struct checks the index.
    #[inline]
    pub fn member(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        match self.get(ty) {
            Type::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            Type::Array { element, .. } | Type::Vector { lane: element, .. } => Some(element),
            _ => None,
        }
    }

    /// The type of a field or element that exists, as `extractvalue` needs it.
    pub fn aggregate_member(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        self.member(ty, index).filter(|_| self.is_aggregate(ty) && Some(index) < self.member_count(ty))
    }

    /// The byte offset of each field of a struct of fixed size.
    #[inline]
    pub fn field_offsets(&self, ty: TypeId) -> Option<&[u64]> {
        let facts = &self.facts[ty.index()];
        let has_fields = facts.fixed && matches!(facts.kind, TypeKind::Struct | TypeKind::NamedStruct);
        has_fields.then(|| &self.offsets[facts.offsets[0] as usize..facts.offsets[1] as usize])
    }

    /// The result and parameters of a function type, and whether it is variadic.
    #[inline]
    pub fn signature(&self, ty: TypeId) -> Option<(TypeId, &[TypeId], bool)> {
        match *bytemuck::cast_slice(self.pool.get(ty.0)) {
            [TypeId(kind), TypeId(variadic), ret, ref params @ ..] if kind == TypeKind::Function as u32 => {
                Some((ret, params, variadic != 0))
            }
            _ => None,
        }
    }

    /// The types that this one is built from.
    pub fn parts(&self, ty: TypeId) -> &[TypeId] {
        let words: &[TypeId] = bytemuck::cast_slice(self.pool.get(ty.0));
        match self.get(ty) {
            Type::Simple(_) | Type::Int(_) | Type::Ptr { .. } => &[],
            Type::Vector { .. } | Type::Function { .. } => &words[2..],
            Type::Array { .. } => &words[3..],
            Type::Struct { fields: parts, .. } | Type::Target { types: parts, .. } => parts,
        }
    }
}
