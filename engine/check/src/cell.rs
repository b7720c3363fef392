//! A byte of memory, with what is known of the value that it is a part of.

use crate::value::{Lane, Origin, State, Term};

/// The cells in a page.
pub const PAGE: usize = 32;

/// One byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cell {
    Known {
        byte: u8,
        unknown: u8,
        state: State,
        origin: Origin,
        /// That of the lane that it was stored from, and which of its bytes it is.
        term: Term,
        position: u8,
    },
    /// A byte of the input, by its index in the world. It can be copied around before its type is known.
    Input(u32),
}

impl Cell {
    pub const ZERO: Self = Self::new(0);
    pub const UNDEF: Self = Self::plain(0, 0xff, State::Undef);
    pub const POISON: Self = Self::plain(0, 0, State::Poison);

    pub const fn new(byte: u8) -> Self {
        Self::plain(byte, 0, State::Defined)
    }

    const fn plain(byte: u8, unknown: u8, state: State) -> Self {
        Self::Known { byte, unknown, state, origin: Origin::NONE, term: Term::NONE, position: 0 }
    }

    /// One byte of a lane.
    pub fn of(lane: &Lane, position: usize) -> Self {
        let (byte, unknown) = (lane.bits.to_le_bytes()[position], lane.unknown.to_le_bytes()[position]);
        let state = if unknown == 0 && !lane.is_poison() { State::Defined } else { lane.state };
        let position = if lane.term == Term::NONE { 0 } else { position as u8 };
        Self::Known { byte, unknown, state, origin: lane.origin, term: lane.term, position }
    }

    pub fn encode(lane: Lane, cells: &mut [Self]) {
        cells.iter_mut().enumerate().for_each(|(position, cell)| *cell = Self::of(&lane, position));
    }

    /// Whether two cells are sure to hold the same.
    pub fn is_same(self, other: Self) -> bool {
        match (self, other) {
            (Self::Known { byte, unknown: 0, state, .. }, Self::Known { byte: same, unknown: 0, state: also, .. }) => {
                (byte, state) == (same, also)
            }
            _ => self == other,
        }
    }

    pub fn is_poison(self) -> bool {
        matches!(self, Self::Known { state: State::Poison, .. })
    }

    /// The pointer that eight cells hold, if they were written and are defined.
    pub fn pointer(cells: &[Self]) -> Option<Lane> {
        cells.iter().rev().try_fold(Lane::new(0), |lane, cell| match *cell {
            Self::Known { byte, state: State::Defined, origin, .. } => {
                Some(Lane { origin, ..Lane::new(lane.bits << 8 | u128::from(byte)) })
            }
            _ => None,
        })
    }
}
