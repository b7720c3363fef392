//! The address space. Each object has a region of 4 GiB to itself and starts near its middle; the top byte is its
//! class.

/// The largest object, and the furthest that a pointer goes from the middle of its region while in bounds.
pub const REACH: u64 = 1 << 30;

const MIDDLE: u64 = 1 << 31;
const NUMBERS: u64 = 1 << 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// A global, numbered by its symbol.
    Global = 0x11,
    /// Memory of the caller, which has the same address in both runs.
    Shared = 0x22,
    /// A stack slot or an allocation, whose address differs between the runs.
    Private = 0x35,
    /// Inline assembly, numbered by a hash of its text.
    Assembly = 0x46,
}

impl Class {
    pub fn of(address: u64) -> Option<Self> {
        [Self::Global, Self::Shared, Self::Private, Self::Assembly]
            .into_iter()
            .find(|&class| class as u64 == address >> 56)
    }

    pub fn address(self, number: u64) -> u64 {
        (self as u64) << 56 | (number % NUMBERS) << 32 | MIDDLE
    }
}

pub fn region(address: u64) -> u32 {
    (address >> 32) as u32
}

pub fn number(address: u64) -> usize {
    ((address >> 32) % NUMBERS) as usize
}

pub fn middle(address: u64) -> u64 {
    address >> 32 << 32 | MIDDLE
}
