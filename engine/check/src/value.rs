//! Values at run time. Vectors and aggregates are flattened into runs of [`Lane`]s.

use irmill_ir::TypeKind;
use smallvec::SmallVec;

pub type Lanes = SmallVec<[Lane; 6]>;

/// How much is known of a lane. The result of an operation is in the worst state of its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    #[default]
    Defined,
    /// The unknown bits have one value, which the language leaves open: a NaN's payload, or a frozen poison.
    Loose,
    /// The unknown bits are `undef`.
    Undef,
    Poison,
}

/// One scalar of up to 128 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lane {
    pub bits: u128,
    /// Not zero in the states `Loose` and `Undef`.
    pub unknown: u128,
    pub origin: Origin,
    pub term: Term,
    pub state: State,
}

/// A pointer's provenance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin(u32);

impl Origin {
    pub const NONE: Self = Self(0);

    pub fn of_handle(handle: usize) -> Self {
        Self(handle as u32 + 1)
    }

    pub fn handle(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1)
    }
}

/// How a lane depends on the input: it is one of the world's draws, or a node of the run's [tape](crate::tape).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Term(u32);

impl Term {
    pub const NONE: Self = Self(0);
    const DRAW: u32 = 1 << 31;

    pub fn of_draw(index: usize) -> Self {
        Self(index as u32 | Self::DRAW)
    }

    pub fn of_node(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn draw(self) -> Option<usize> {
        self.0.checked_sub(Self::DRAW).map(|index| index as usize)
    }

    pub fn node(self) -> Option<usize> {
        (1..Self::DRAW).contains(&self.0).then_some(self.0 as usize)
    }
}

impl Lane {
    pub const POISON: Self = Self { state: State::Poison, ..Self::new(0) };

    pub const fn new(bits: u128) -> Self {
        Self { bits, unknown: 0, origin: Origin::NONE, term: Term::NONE, state: State::Defined }
    }

    /// A lane whose `unknown` bits are in `state`.
    pub fn partial(bits: u128, unknown: u128, state: State) -> Self {
        match state {
            State::Poison => Self::POISON,
            _ if unknown == 0 => Self::new(bits),
            _ => Self { unknown, state, ..Self::new(bits) },
        }
    }

    pub fn undef(width: u32) -> Self {
        Self::partial(0, mask(width), State::Undef)
    }

    pub fn poison_if(self, condition: bool) -> Self {
        if condition { Self::POISON } else { self }
    }

    pub fn is_defined(self) -> bool {
        self.state == State::Defined
    }

    pub fn is_poison(self) -> bool {
        self.state == State::Poison
    }

    pub fn address(self) -> u64 {
        self.bits as u64
    }

    /// Whether `other` is one of the values that this stands for.
    pub fn allows(self, other: Self) -> bool {
        self.is_poison() || (!other.is_poison() && ((self.bits ^ other.bits) | other.unknown) & !self.unknown == 0)
    }
}

/// The type of a lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scalar {
    pub kind: TypeKind,
    pub width: u32,
}

impl Scalar {
    pub const BYTE: Self = Self::int(8);
    pub const PTR: Self = Self { kind: TypeKind::Ptr, width: 64 };

    pub const fn int(width: u32) -> Self {
        Self { kind: TypeKind::Int, width }
    }

    pub fn is_ptr(self) -> bool {
        self.kind == TypeKind::Ptr
    }

    pub fn bytes(self) -> usize {
        self.width.div_ceil(8) as usize
    }
}

/// A type as its lanes.
#[derive(Debug, Default)]
pub struct Shape {
    /// Each lane's type, and its offset in memory.
    pub lanes: Vec<(Scalar, u64)>,
    /// The bytes that a store writes.
    pub size: u64,
    /// Whether lanes share bytes in memory, so that the offsets mean nothing.
    pub is_packed: bool,
}

impl Shape {
    pub fn scalars(&self) -> impl Iterator<Item = Scalar> {
        self.lanes.iter().map(|&(scalar, _)| scalar)
    }
}

/// Why a run does not go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Undefined behaviour.
    Undefined(&'static str),
    /// The checker cannot tell what happens next.
    Unknown(&'static str),
    OutOfSteps,
    /// An exception is on its way to a landing pad.
    Unwind,
    /// A call does not come back.
    Halt,
    /// The target did what the source did not.
    Differs,
}

pub type Step<T = ()> = Result<T, Stop>;

pub fn mask(width: u32) -> u128 {
    u128::MAX >> (128 - width)
}

pub fn sign_bit(width: u32) -> u128 {
    1 << (width - 1)
}

pub fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

/// Combines two keys into one whose bits all depend on both.
pub fn mix(first: u64, second: u64) -> u64 {
    fastrand::Rng::with_seed(first.rotate_left(23) ^ fastrand::Rng::with_seed(second).u64(..)).u64(..)
}
