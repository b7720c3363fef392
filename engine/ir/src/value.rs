//! Operands: one tagged word each.

use std::fmt;
use std::hint::select_unpredictable;

use crate::{GlobalId, MdId, TypeId};

id! {
    /// A row of a body's instruction columns. The first rows stand for the arguments, and are never handed out as
    /// an `Inst`.
    Inst
}

id! {
    /// A basic block of one body.
    Block
}

/// Anything that can be an operand. Equal constants are equal `Value`s.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Value(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    None,
    Inst(Inst),
    Arg(usize),
    Block(Block),
    Global(GlobalId),
    /// A constant other than a global; see [`Module::constant`](crate::Module::constant).
    Const,
    /// Metadata as the argument of a call.
    Meta(MdId),
}

pub(crate) const SHIFT: u32 = 29;
const PAYLOAD: u32 = (1 << SHIFT) - 1;

// The two local tags come first and differ in one bit, so that one comparison finds a row.
const NONE: u32 = 0;
const BLOCK: u32 = 1;
const INST: u32 = 2;
const ARG: u32 = 3;
const META: u32 = 4;
const GLOBAL: u32 = 5;
const POOLED: u32 = 6;
const SMALL: u32 = 7;

/// A small integer keeps its type's id in the top three bits of the payload, and its signed value below.
const SMALL_BITS: u32 = 26;

impl Value {
    /// The absence of a value, in a table that cannot hold an `Option`.
    pub const NONE: Self = Self(0);
    pub const FALSE: Self = Self::small(TypeId::I1, 0);
    pub const TRUE: Self = Self::small(TypeId::I1, -1);

    #[inline]
    const fn tagged(tag: u32, payload: u32) -> Self {
        assert!(payload <= PAYLOAD, "too many values");
        Self(tag << SHIFT | payload)
    }

    #[inline]
    const fn tag(self) -> u32 {
        self.0 >> SHIFT
    }

    #[inline]
    pub(crate) const fn payload(self) -> u32 {
        self.0 & PAYLOAD
    }

    #[inline]
    const fn payload_if(self, tag: u32) -> Option<u32> {
        if self.tag() == tag { Some(self.0 & PAYLOAD) } else { None }
    }

    #[inline]
    pub const fn arg(index: usize) -> Self {
        Self::tagged(ARG, index as u32)
    }

    #[inline]
    pub const fn bool(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }

    /// An `i32` constant such as a field or lane number, which must be below 2^25.
    #[inline]
    pub const fn index(index: u32) -> Self {
        Self::try_small(TypeId::I32, index as i64).expect("an index below 2^25")
    }

    #[inline]
    pub(crate) const fn pooled(id: u32) -> Self {
        Self::tagged(POOLED, id)
    }

    #[inline]
    const fn small(ty: TypeId, signed: i64) -> Self {
        Self::tagged(SMALL, ty.0 << SMALL_BITS | (signed as u32 & ((1 << SMALL_BITS) - 1)))
    }

    /// The inline form of an integer, given sign-extended, if it has one.
    #[inline]
    pub const fn try_small(ty: TypeId, signed: i64) -> Option<Self> {
        let limit = 1 << (SMALL_BITS - 1);
        let fits = ty.0 >= TypeId::I1.0 && ty.0 <= TypeId::I128.0 && signed >= -limit && signed < limit;
        if fits { Some(Self::small(ty, signed)) } else { None }
    }

    /// The type and signed value of an integer that is held inline.
    #[inline]
    pub const fn as_small(self) -> Option<(TypeId, i64)> {
        match self.payload_if(SMALL) {
            Some(payload) => {
                let unused = 32 - SMALL_BITS;
                Some((TypeId(payload >> SMALL_BITS), ((payload << unused) as i32 >> unused) as i64))
            }
            None => None,
        }
    }

    /// The position in the module's constant table, for side tables.
    #[inline]
    pub const fn as_pooled(self) -> Option<u32> {
        self.payload_if(POOLED)
    }

    #[inline]
    pub const fn kind(self) -> ValueKind {
        let payload = self.0 & PAYLOAD;
        match self.tag() {
            NONE => ValueKind::None,
            BLOCK => ValueKind::Block(Block(payload)),
            INST => ValueKind::Inst(Inst(payload)),
            ARG => ValueKind::Arg(payload as usize),
            META => ValueKind::Meta(MdId(payload)),
            GLOBAL => ValueKind::Global(GlobalId(payload)),
            _ => ValueKind::Const,
        }
    }

    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        self.payload_if(INST).map(Inst)
    }

    #[inline]
    pub fn as_arg(self) -> Option<usize> {
        self.payload_if(ARG).map(|index| index as usize)
    }

    #[inline]
    pub fn as_block(self) -> Option<Block> {
        self.payload_if(BLOCK).map(Block)
    }

    #[inline]
    pub fn as_global(self) -> Option<GlobalId> {
        self.payload_if(GLOBAL).map(GlobalId)
    }

    #[inline]
    pub fn as_meta(self) -> Option<MdId> {
        self.payload_if(META).map(MdId)
    }

    /// For an argument or instruction, its index in side tables of length [`Body::rows`](crate::Body::rows).
    #[inline]
    pub const fn row(self) -> Option<usize> {
        if self.tag() >> 1 == INST >> 1 { Some((self.0 & PAYLOAD) as usize) } else { None }
    }

    /// The index in a table of a body's rows, then its blocks, and then one entry for all other values.
    #[inline]
    pub(crate) fn local_index(self, rows: usize, blocks: usize) -> usize {
        let unless_row = rows + select_unpredictable(self.tag() == BLOCK, self.payload() as usize, blocks);
        select_unpredictable(self.row().is_some(), self.payload() as usize, unless_row)
    }

    /// Whether it is the id of a record in one of the module's tables: a global, a pooled constant or a node.
    #[inline]
    pub const fn is_in_table(self) -> bool {
        self.tag().wrapping_sub(META) <= POOLED - META
    }

    /// Globals count as constants.
    #[inline]
    pub const fn is_const(self) -> bool {
        self.tag() >= GLOBAL
    }

    #[inline]
    pub const fn is_none(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub const fn get(self) -> Option<Self> {
        if self.is_none() { None } else { Some(self) }
    }
}

macro_rules! value_from {
    ($($id:ty => $tag:ident),*) => {$(
        impl From<$id> for Value {
            #[inline]
            fn from(id: $id) -> Self {
                Self::tagged($tag, id.0)
            }
        }

        impl $id {
            #[inline]
            pub fn value(self) -> Value {
                self.into()
            }
        }
    )*};
}

value_from!(Inst => INST, Block => BLOCK, GlobalId => GLOBAL, MdId => META);

impl fmt::Debug for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_small(), self.as_pooled()) {
            (Some((ty, signed)), _) => write!(out, "Int({}, {signed})", ty.0),
            (_, Some(id)) => write!(out, "Const({id})"),
            _ => self.kind().fmt(out),
        }
    }
}
