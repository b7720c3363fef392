//! How two integers can be ordered, in both readings at once.

use irmill_ir::Predicate;

/// A set of five cases: equal, and each pairing of less or greater as signed with less or greater as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relation(u8);

const EQUAL: u8 = 0b00001;
const UNSIGNED_LESS: u8 = 0b00110;
const UNSIGNED_GREATER: u8 = 0b11000;
const SIGNED_LESS: u8 = 0b01010;
const SIGNED_GREATER: u8 = 0b10100;

impl Relation {
    pub const ANY: Self = Self(0b11111);
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn of(predicate: Predicate) -> Self {
        let strict = match predicate {
            Predicate::Ne => UNSIGNED_LESS | UNSIGNED_GREATER,
            Predicate::Ult | Predicate::Ule => UNSIGNED_LESS,
            Predicate::Ugt | Predicate::Uge => UNSIGNED_GREATER,
            Predicate::Slt | Predicate::Sle => SIGNED_LESS,
            Predicate::Sgt | Predicate::Sge => SIGNED_GREATER,
            _ => 0,
        };
        Self(strict | u8::from(predicate.holds_when_equal()))
    }

    /// The integer predicate that means exactly this.
    pub fn predicate(self) -> Option<Predicate> {
        Predicate::ALL.iter().copied().find(|&predicate| !predicate.is_float() && Self::of(predicate) == self)
    }

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    #[inline]
    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn decides(self, predicate: Predicate) -> Option<bool> {
        match self.and(Self::of(predicate)) {
            Self::NONE => Some(false),
            common => (common == self).then_some(true),
        }
    }

    /// How `a` relates to `c`, if this is how `a` relates to `b`, and `next` is how `b` relates to `c`.
    pub fn then(self, next: Self) -> Self {
        let (either, both) = (self.0 | next.0, self.0 & next.0);
        let directions = [UNSIGNED_LESS, UNSIGNED_GREATER, SIGNED_LESS, SIGNED_GREATER];
        let shared = directions.into_iter().filter(|direction| either & !(direction | EQUAL) == 0);
        shared.fold(Self::ANY, |known, direction| known.and(Self(direction | both & EQUAL)))
    }
}
