//! Wrapping integers of 1 to 128 bits. Wider constants are kept, but not computed with.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Sub};

/// The bits above the width are always zero. Both sides of an operation have the same width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    bits: u128,
    width: u32,
}

impl Int {
    pub const MAX_WIDTH: u32 = 128;

    /// Truncates `bits` to the width.
    #[inline]
    pub const fn new(width: u32, bits: u128) -> Self {
        debug_assert!(width >= 1 && width <= Self::MAX_WIDTH);
        Self { bits: bits & (u128::MAX >> (128 - width)), width }
    }

    #[inline]
    pub const fn from_signed(width: u32, value: i128) -> Self {
        Self::new(width, value as u128)
    }

    #[inline]
    pub const fn zero(width: u32) -> Self {
        Self::new(width, 0)
    }

    #[inline]
    pub const fn one(width: u32) -> Self {
        Self::new(width, 1)
    }

    #[inline]
    pub const fn all_ones(width: u32) -> Self {
        Self::new(width, u128::MAX)
    }

    #[inline]
    pub const fn signed_min(width: u32) -> Self {
        Self::new(width, 1 << (width - 1))
    }

    #[inline]
    pub const fn signed_max(width: u32) -> Self {
        Self::new(width, (1 << (width - 1)) - 1)
    }

    /// The lowest `count` bits set.
    #[inline]
    pub const fn low_mask(width: u32, count: u32) -> Self {
        Self::new(width, if count >= 128 { u128::MAX } else { (1 << count) - 1 })
    }

    /// Another number of the same width.
    #[inline]
    pub const fn with(self, value: i128) -> Self {
        Self::from_signed(self.width, value)
    }

    #[inline]
    pub const fn width(self) -> u32 {
        self.width
    }

    #[inline]
    pub const fn unsigned(self) -> u128 {
        self.bits
    }

    #[inline]
    pub const fn signed(self) -> i128 {
        let unused = 128 - self.width;
        (self.bits << unused) as i128 >> unused
    }

    #[inline]
    pub fn to_u64(self) -> Option<u64> {
        self.bits.try_into().ok()
    }

    #[inline]
    pub fn to_i64(self) -> Option<i64> {
        self.signed().try_into().ok()
    }

    /// This number as a shift amount, if it is below the width.
    #[inline]
    pub fn shift_amount(self) -> Option<u32> {
        (self.bits < u128::from(self.width)).then_some(self.bits as u32)
    }

    #[inline]
    pub const fn is_zero(self) -> bool {
        self.bits == 0
    }

    #[inline]
    pub const fn is_one(self) -> bool {
        self.bits == 1
    }

    #[inline]
    pub const fn is_all_ones(self) -> bool {
        self.bits == Self::all_ones(self.width).bits
    }

    #[inline]
    pub const fn is_negative(self) -> bool {
        self.bits >> (self.width - 1) != 0
    }

    #[inline]
    pub const fn is_signed_min(self) -> bool {
        self.bits == Self::signed_min(self.width).bits
    }

    #[inline]
    pub const fn is_power_of_two(self) -> bool {
        self.bits.is_power_of_two()
    }

    /// Whether the set bits are the lowest ones, and there is at least one.
    #[inline]
    pub const fn is_low_mask(self) -> bool {
        self.bits != 0 && self.bits & self.bits.wrapping_add(1) == 0
    }

    #[inline]
    pub const fn is_subset_of(self, other: Self) -> bool {
        self.bits & !other.bits == 0
    }

    #[inline]
    pub const fn count_ones(self) -> u32 {
        self.bits.count_ones()
    }

    #[inline]
    pub const fn leading_zeros(self) -> u32 {
        self.bits.leading_zeros() - (128 - self.width)
    }

    #[inline]
    pub const fn trailing_zeros(self) -> u32 {
        if self.bits == 0 { self.width } else { self.bits.trailing_zeros() }
    }

    /// Zero-extends or truncates.
    #[inline]
    pub const fn zext(self, width: u32) -> Self {
        Self::new(width, self.bits)
    }

    /// Sign-extends or truncates.
    #[inline]
    pub const fn sext(self, width: u32) -> Self {
        Self::from_signed(width, self.signed())
    }

    /// Shifts by the width or more give what shifting bit by bit would.
    #[inline]
    pub const fn shift_left(self, amount: u32) -> Self {
        Self::new(self.width, self.bits.unbounded_shl(amount))
    }

    #[inline]
    pub const fn lshr(self, amount: u32) -> Self {
        Self::new(self.width, self.bits.unbounded_shr(amount))
    }

    #[inline]
    pub const fn ashr(self, amount: u32) -> Self {
        self.with(self.signed().unbounded_shr(amount))
    }

    pub fn udiv(self, other: Self) -> Option<Self> {
        Some(Self::new(self.width, self.bits.checked_div(other.bits)?))
    }

    pub fn urem(self, other: Self) -> Option<Self> {
        Some(Self::new(self.width, self.bits.checked_rem(other.bits)?))
    }

    /// `None` for a zero divisor or a quotient that overflows.
    pub fn sdiv(self, other: Self) -> Option<Self> {
        self.exactly_signed(self.signed().checked_div(other.signed()))
    }

    pub fn srem(self, other: Self) -> Option<Self> {
        Some(self - self.sdiv(other)? * other)
    }

    #[inline]
    pub fn add_unsigned(self, other: Self) -> Option<Self> {
        self.exactly_unsigned(self.bits.checked_add(other.bits))
    }

    #[inline]
    pub fn add_signed(self, other: Self) -> Option<Self> {
        self.exactly_signed(self.signed().checked_add(other.signed()))
    }

    #[inline]
    pub fn sub_unsigned(self, other: Self) -> Option<Self> {
        self.exactly_unsigned(self.bits.checked_sub(other.bits))
    }

    #[inline]
    pub fn sub_signed(self, other: Self) -> Option<Self> {
        self.exactly_signed(self.signed().checked_sub(other.signed()))
    }

    #[inline]
    pub fn mul_unsigned(self, other: Self) -> Option<Self> {
        self.exactly_unsigned(self.bits.checked_mul(other.bits))
    }

    #[inline]
    pub fn mul_signed(self, other: Self) -> Option<Self> {
        self.exactly_signed(self.signed().checked_mul(other.signed()))
    }

    #[inline]
    fn exactly_unsigned(self, exact: Option<u128>) -> Option<Self> {
        exact.and_then(|exact| Some(Self::new(self.width, exact)).filter(|fit| fit.bits == exact))
    }

    #[inline]
    fn exactly_signed(self, exact: Option<i128>) -> Option<Self> {
        exact.and_then(|exact| Some(self.with(exact)).filter(|fit| fit.signed() == exact))
    }
}

macro_rules! wrapping {
    ($($operator:ident $method:ident $on_bits:ident),*) => {$(
        impl $operator for Int {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                debug_assert_eq!(self.width, other.width);
                Self::new(self.width, self.bits.$on_bits(other.bits))
            }
        }
    )*};
}

wrapping!(Add add wrapping_add, Sub sub wrapping_sub, Mul mul wrapping_mul);
wrapping!(BitAnd bitand bitand, BitOr bitor bitor, BitXor bitxor bitxor);

impl Not for Int {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self::new(self.width, !self.bits)
    }
}

impl Neg for Int {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self::new(self.width, self.bits.wrapping_neg())
    }
}
