//! Constants. Each has one form, so equal constants are equal `Value`s.

use smallvec::SmallVec;

use crate::store::{push_bytes, read_bytes};
use crate::{GlobalId, Head, Int, Module, StrId, Type, TypeId, TypeKind, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Const<'a> {
    Global(GlobalId),
    /// A scalar integer of up to 128 bits.
    Int(Int),
    /// A wider integer: all its words, lowest first.
    WideInt(&'a [u32]),
    /// A scalar float, as the integer that `bitcast` would give.
    Float(u128),
    /// `null`, `none` or `zeroinitializer`. Never a scalar integer or float.
    Zero,
    Undef,
    Poison,
    /// The members of a struct, array or fixed vector.
    Aggregate(&'a [Value]),
    /// An array of `i8`, `i16`, `i32`, `i64`, `half`, `bfloat`, `float` or `double`, as little-endian bytes.
    Data(&'a [u8]),
    Expr(ConstExpr<'a>),
    /// `slot` indexes the function's `Frozen::taken_blocks`.
    BlockAddress {
        function: GlobalId,
        slot: u32,
    },
    DsoLocalEquivalent(GlobalId),
    NoCfi(GlobalId),
    /// The pointer, key, discriminator, address discriminator and deactivation symbol.
    PtrAuth(&'a [Value]),
    InlineAsm(InlineAsm),
}

/// An instruction over constants. A splat of a scalable vector is a `shufflevector` of an `insertelement`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConstExpr<'a> {
    pub head: Head,
    pub operands: &'a [Value],
    /// The bounds of a `getelementptr`'s `inrange`, as integers of the index width.
    pub in_range: Option<[Value; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlineAsm {
    pub function_type: TypeId,
    pub text: StrId,
    pub constraints: StrId,
    pub side_effects: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwinds: bool,
}

/// A record is one of these tags, the type, and what `add_constant` puts after them.
pub(crate) mod tags {
    pub const INT: u32 = 0;
    pub const FLOAT: u32 = 1;
    pub const ZERO: u32 = 2;
    pub const UNDEF: u32 = 3;
    pub const POISON: u32 = 4;
    pub const AGGREGATE: u32 = 5;
    pub const DATA: u32 = 6;
    pub const EXPR: u32 = 7;
    pub const BLOCK_ADDRESS: u32 = 8;
    pub const DSO_LOCAL_EQUIVALENT: u32 = 9;
    pub const NO_CFI: u32 = 10;
    pub const PTR_AUTH: u32 = 11;
    pub const INLINE_ASM: u32 = 12;
}
use tags::*;

/// The widths of the builtin integer types, by id.
const SMALL_WIDTHS: [u32; 8] = [1, 1, 8, 16, 32, 64, 128, 1];

#[inline(always)]
fn small_int(value: Value) -> Option<Int> {
    value.as_small().map(|(ty, signed)| Int::from_signed(SMALL_WIDTHS[ty.index()], signed.into()))
}

fn from_words(words: &[u32]) -> u128 {
    words.iter().rev().fold(0, |number, &word| number << 32 | u128::from(word))
}

impl Module {
    /// What a constant is; `None` for any other value.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<Const<'_>> {
        if let Some(int) = small_int(value) {
            return Some(Const::Int(int));
        }
        match value.as_pooled() {
            Some(id) => Some(self.pooled_constant(id)),
            None => value.as_global().map(Const::Global),
        }
    }

    fn pooled_constant(&self, id: u32) -> Const<'_> {
        let record = self.constants.get(id);
        let (ty, rest) = (TypeId(record[1]), &record[2..]);
        match record[0] {
            INT => self.pooled_int(id).map_or(Const::WideInt(rest), Const::Int),
            FLOAT => Const::Float(from_words(rest)),
            ZERO => Const::Zero,
            UNDEF => Const::Undef,
            POISON => Const::Poison,
            AGGREGATE => Const::Aggregate(bytemuck::cast_slice(rest)),
            DATA => Const::Data(read_bytes(rest)),
            EXPR => Const::Expr(ConstExpr {
                head: Head::from_words([rest[0], ty.0, rest[1]]),
                in_range: Value(rest[2]).get().map(|low| [low, Value(rest[3])]),
                operands: bytemuck::cast_slice(&rest[4..]),
            }),
            BLOCK_ADDRESS => Const::BlockAddress { function: GlobalId(rest[0]), slot: rest[1] },
            DSO_LOCAL_EQUIVALENT => Const::DsoLocalEquivalent(GlobalId(rest[0])),
            NO_CFI => Const::NoCfi(GlobalId(rest[0])),
            PTR_AUTH => Const::PtrAuth(bytemuck::cast_slice(rest)),
            INLINE_ASM => Const::InlineAsm(InlineAsm {
                function_type: TypeId(rest[0]),
                text: StrId(rest[1]),
                constraints: StrId(rest[2]),
                side_effects: rest[3] & 1 != 0,
                align_stack: rest[3] & 2 != 0,
                intel_dialect: rest[3] & 4 != 0,
                unwinds: rest[3] & 8 != 0,
            }),
            tag => panic!("unknown kind of constant {tag}"),
        }
    }

    /// The value of a constant of type `ty`, in its one form: an aggregate of zeros becomes `Zero`, and so on.
    pub fn add_constant(&mut self, ty: TypeId, constant: Const) -> Value {
        let mut record = SmallVec::<[u32; 16]>::from_slice(&[0, ty.0]);
        let mut put = |tag: u32, words: &[u32]| {
            record.extend_from_slice(words);
            tag
        };
        let words_of = |bits: u128| [0, 32, 64, 96].map(|shift| (bits >> shift) as u32);
        let word_count = self.types.scalar_bits(ty).div_ceil(32) as usize;
        let tag = match constant {
            Const::Global(id) => return id.into(),
            Const::Int(int) => match int.to_i64().and_then(|signed| Value::try_small(ty, signed)) {
                Some(small) => return small,
                None => put(INT, &words_of(int.unsigned())[..word_count]),
            },
            Const::WideInt(words) => put(INT, words),
            Const::Float(bits) => put(FLOAT, &words_of(bits)[..word_count]),
            Const::Zero => match self.types.kind(ty) {
                TypeKind::Int => return self.int(ty, 0),
                kind if kind.is_float() => return self.add_constant(ty, Const::Float(0)),
                _ => ZERO,
            },
            Const::Undef => UNDEF,
            Const::Poison => POISON,
            Const::Aggregate(members) => match self.compact_aggregate(ty, members) {
                Some(compact) => return compact,
                None => put(AGGREGATE, bytemuck::cast_slice(members)),
            },
            Const::Data(bytes) if bytes.iter().all(|&byte| byte == 0) => ZERO,
            Const::Data(bytes) => match self.types.get(ty) {
                Type::Vector { lane, lanes, .. } => {
                    let members: Vec<_> =
                        (0..lanes).map(|index| self.data_member(lane, bytes, index as usize)).collect();
                    return self.add_constant(ty, Const::Aggregate(&members));
                }
                _ => {
                    push_bytes(&mut record, bytes);
                    DATA
                }
            },
            Const::Expr(ConstExpr { head, operands, in_range }) => {
                let ([first, _, extra], [low, high]) = (head.to_words(), in_range.unwrap_or_default());
                put(EXPR, &[first, extra, low.0, high.0]);
                put(EXPR, bytemuck::cast_slice(operands))
            }
            Const::BlockAddress { function, slot } => put(BLOCK_ADDRESS, &[function.0, slot]),
            Const::DsoLocalEquivalent(id) => put(DSO_LOCAL_EQUIVALENT, &[id.0]),
            Const::NoCfi(id) => put(NO_CFI, &[id.0]),
            Const::PtrAuth(parts) => put(PTR_AUTH, bytemuck::cast_slice(parts)),
            Const::InlineAsm(asm) => {
                let flags = [asm.unwinds, asm.intel_dialect, asm.align_stack, asm.side_effects];
                let flags = flags.iter().fold(0, |bits, &flag| bits << 1 | u32::from(flag));
                put(INLINE_ASM, &[asm.function_type.0, asm.text.0, asm.constraints.0, flags])
            }
        };
        record[0] = tag;
        Value::pooled(self.constants.intern(&record))
    }

    fn compact_aggregate(&mut self, ty: TypeId, members: &[Value]) -> Option<Value> {
        if members.iter().all(|&member| self.is_zero(member)) {
            return Some(self.zero(ty));
        }
        for uniform in [Const::Poison, Const::Undef] {
            if members.iter().all(|&member| self.constant(member) == Some(uniform)) {
                return Some(self.add_constant(ty, uniform));
            }
        }
        let Type::Array { element, .. } = self.types.get(ty) else { return None };
        let size = self.data_element_size(element)?;
        let mut bytes = Vec::with_capacity(size * members.len());
        for &member in members {
            bytes.extend_from_slice(&self.scalar_bits(member)?.to_le_bytes()[..size]);
        }
        Some(self.add_constant(ty, Const::Data(&bytes)))
    }

    /// The bytes in each element, if arrays of this type can be `Const::Data`.
    pub fn data_element_size(&self, element: TypeId) -> Option<usize> {
        match element {
            TypeId::I8 => Some(1),
            TypeId::I16 | TypeId::HALF | TypeId::BFLOAT => Some(2),
            TypeId::I32 | TypeId::FLOAT => Some(4),
            TypeId::I64 | TypeId::DOUBLE => Some(8),
            _ => None,
        }
    }

    fn data_member(&mut self, element: TypeId, bytes: &[u8], index: usize) -> Value {
        let size = self.data_element_size(element).expect("a data element type");
        self.scalar_from_bits(element, little_endian(&bytes[index * size..][..size]))
    }

    /// The bits of a scalar integer or float.
    pub fn scalar_bits(&self, value: Value) -> Option<u128> {
        match self.constant(value)? {
            Const::Int(int) => Some(int.unsigned()),
            Const::Float(bits) => Some(bits),
            _ => None,
        }
    }

    /// The scalar integer or float with these bits, truncated to fit.
    pub fn scalar_from_bits(&mut self, ty: TypeId, bits: u128) -> Value {
        let int = Int::new(self.types.scalar_bits(ty), bits);
        self.add_constant(ty, if self.types.is_int(ty) { Const::Int(int) } else { Const::Float(int.unsigned()) })
    }

    /// The type of a constant or global.
    #[inline]
    pub fn constant_type(&self, value: Value) -> TypeId {
        match (value.as_small(), value.as_pooled(), value.as_global()) {
            (Some((ty, _)), ..) => ty,
            (_, Some(id), _) => TypeId(self.constants.get(id)[1]),
            (.., Some(id)) => self.global(id).ty,
            _ => panic!("{value:?} is not a constant"),
        }
    }

    /// An integer of any width, truncated to fit; for a vector type, that integer in every lane.
    #[inline]
    pub fn int(&mut self, ty: TypeId, value: i128) -> Value {
        match self.types.scalar_bits(ty) {
            width @ ..=Int::MAX_WIDTH => self.int_value(ty, Int::from_signed(width, value)),
            width => {
                let word = |index: u32| value.unbounded_shr(32 * index) as u32;
                let mut words: Vec<u32> = (0..width.div_ceil(32)).map(word).collect();
                *words.last_mut().expect("a wide integer") &= u32::MAX >> (width.wrapping_neg() % 32);
                let lane = self.add_constant(self.types.scalar(ty), Const::WideInt(&words));
                self.splat(ty, lane)
            }
        }
    }

    /// `int` as a constant of the integer or integer-vector type `ty`, whose width it has.
    #[inline]
    pub fn int_value(&mut self, ty: TypeId, int: Int) -> Value {
        debug_assert_eq!(self.types.scalar_bits(ty), int.width());
        int.to_i64().and_then(|signed| Value::try_small(ty, signed)).unwrap_or_else(|| {
            let lane = self.add_constant(self.types.scalar(ty), Const::Int(int));
            self.splat(ty, lane)
        })
    }

    /// `lane` in every lane of the vector type `ty`, or `lane` itself for a scalar type.
    pub fn splat(&mut self, ty: TypeId, lane: Value) -> Value {
        match self.types.get(ty) {
            Type::Vector { lanes, scalable: false, .. } => {
                let members = SmallVec::<[Value; 32]>::from_elem(lane, lanes as usize);
                self.add_constant(ty, Const::Aggregate(&members))
            }
            Type::Vector { .. } => self.compact_aggregate(ty, &[lane]).unwrap_or_else(|| self.scalable_splat(ty, lane)),
            _ => lane,
        }
    }

    fn scalable_splat(&mut self, ty: TypeId, lane: Value) -> Value {
        let mask_type = self.types.shaped_like(ty, TypeId::I32);
        let (poison, first, mask) = (self.poison(ty), self.int(TypeId::I64, 0), self.zero(mask_type));
        let mut expr = |op, operands: &[Value]| {
            self.add_constant(ty, Const::Expr(ConstExpr { head: Head::new(op, ty), operands, in_range: None }))
        };
        let inserted = expr(crate::Opcode::InsertElement, &[poison, lane, first]);
        expr(crate::Opcode::ShuffleVector, &[inserted, poison, mask])
    }

    pub fn zero(&mut self, ty: TypeId) -> Value {
        self.add_constant(ty, Const::Zero)
    }

    pub fn undef(&mut self, ty: TypeId) -> Value {
        self.add_constant(ty, Const::Undef)
    }

    pub fn poison(&mut self, ty: TypeId) -> Value {
        self.add_constant(ty, Const::Poison)
    }

    /// A scalar integer constant of up to 128 bits.
    #[inline(always)]
    pub fn as_int(&self, value: Value) -> Option<Int> {
        small_int(value).or_else(|| self.pooled_int(value.as_pooled()?))
    }

    fn pooled_int(&self, id: u32) -> Option<Int> {
        let &[INT, ty, ref words @ ..] = self.constants.get(id) else { return None };
        Some(Int::new(self.types.int_width(TypeId(ty))?, from_words(words)))
    }

    /// A scalar integer constant, or the integer that fills every lane of a fixed vector.
    #[inline(always)]
    pub fn as_splat_int(&self, value: Value) -> Option<Int> {
        small_int(value).or_else(|| self.pooled_splat_int(value.as_pooled()?))
    }

    fn pooled_splat_int(&self, id: u32) -> Option<Int> {
        match *self.constants.get(id) {
            [ZERO, ty] => self.types.int_width(self.types.scalar(TypeId(ty))).map(Int::zero),
            [AGGREGATE, ..] => self.as_int(self.splat_lane(Value::pooled(id))?),
            _ => self.pooled_int(id),
        }
    }

    /// The constant that fills every lane of a fixed vector other than `zeroinitializer`, `undef` and `poison`.
    pub fn splat_lane(&self, value: Value) -> Option<Value> {
        let Const::Aggregate([first, rest @ ..]) = self.constant(value)? else { return None };
        (self.types.is_vector(self.constant_type(value)) && rest.iter().all(|lane| lane == first)).then_some(*first)
    }

    /// Whether this is a constant with no bit set.
    #[inline]
    pub fn is_zero(&self, value: Value) -> bool {
        match (value.as_small(), value.as_pooled().map(|id| self.constants.get(id))) {
            (Some((_, signed)), _) => signed == 0,
            (_, Some([ZERO, ..])) => true,
            (_, Some([INT | FLOAT, _, words @ ..])) => words.iter().all(|&word| word == 0),
            _ => false,
        }
    }

    #[inline]
    pub fn is_poison(&self, value: Value) -> bool {
        value.as_pooled().is_some_and(|id| self.constants.get(id)[0] == POISON)
    }

    #[inline]
    pub fn is_undef_or_poison(&self, value: Value) -> bool {
        value.as_pooled().is_some_and(|id| matches!(self.constants.get(id)[0], UNDEF | POISON))
    }

    /// A field, element or lane of a constant. `None` if it is out of range, or the constant is an expression.
    pub fn member(&mut self, value: Value, index: u64) -> Option<Value> {
        let constant = self.constant(value)?;
        let ty = self.constant_type(value);
        let member = self.types.member(ty, index).filter(|_| Some(index) < self.types.member_count(ty))?;
        Some(match constant {
            Const::Zero => self.zero(member),
            Const::Undef => self.undef(member),
            Const::Poison => self.poison(member),
            Const::Aggregate(members) => members[index as usize],
            Const::Data(bytes) => {
                let size = self.data_element_size(member)?;
                self.scalar_from_bits(member, little_endian(&bytes[index as usize * size..][..size]))
            }
            _ => return None,
        })
    }

    /// The constants that this one is built from, `inrange` bounds aside.
    pub fn constant_parts(&self, value: Value) -> &[Value] {
        match self.constant(value) {
            Some(Const::Aggregate(parts) | Const::PtrAuth(parts) | Const::Expr(ConstExpr { operands: parts, .. })) => {
                parts
            }
            _ => &[],
        }
    }

    /// Overwrites a pooled constant that nothing uses any more with a valid one that equals no other.
    pub(crate) fn discard_constant(&mut self, id: u32) {
        let ty = self.types.add(Type::Struct { name: Some(StrId::EMPTY), packed: false, opaque: false, fields: &[] });
        self.constants.replace(id, &[UNDEF, ty.0]);
    }

    /// The length of side tables indexed by [`Value::as_pooled`].
    pub fn constant_count(&self) -> usize {
        self.constants.len()
    }
}

/// The number in up to 16 bytes.
pub fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}
