//! Finds instructions without walking blocks. All come in the order of creation.
//!
//! Rows are tested 64 at a time, in vector registers, since a branch for each would mostly be mispredicted.

use super::Body;
use crate::{Inst, Opcode};

#[inline]
pub(super) fn is_one_of<const N: usize>(op: Opcode, ops: [Opcode; N]) -> bool {
    ops.iter().fold(false, |any, &other| any | (op == other))
}

impl Body<'_> {
    /// How many instructions are placed.
    #[inline]
    pub fn inst_count(&self) -> usize {
        self.count_where(&self.placed_ops, |_| true)
    }

    /// Every placed instruction. It is the fastest way to see them all.
    #[inline]
    pub fn insts_by_row(&self) -> impl Iterator<Item = Inst> + Clone {
        self.insts_where(&self.placed_ops, |_, _| true)
    }

    /// The placed instructions with these opcodes.
    #[inline]
    pub fn insts_of<const N: usize>(&self, ops: [Opcode; N]) -> impl Iterator<Item = Inst> + Clone {
        self.insts_where(&self.placed_ops, move |op, _| is_one_of(op, ops))
    }

    /// The placed instructions that `wanted` accepts, given their opcode and their entry in `column`.
    #[inline]
    pub(super) fn insts_where<T>(
        &self,
        column: &[T],
        wanted: impl Fn(Opcode, &T) -> bool + Clone,
    ) -> impl Iterator<Item = Inst> + Clone {
        let (mut chunks, mut end, mut found) = (self.placed_ops.chunks(64).zip(column.chunks(64)), 0, 0);
        std::iter::from_fn(move || {
            while found == 0 {
                let (ops, entries) = chunks.next()?;
                (found, end) = (test_chunk(ops, entries, &wanted), end + 64);
            }
            let row = end - 64 + found.trailing_zeros() as usize;
            found &= found - 1;
            Some(Inst::new(row))
        })
    }

    #[inline]
    pub(super) fn count_where<T>(&self, column: &[T], wanted: impl Fn(&T) -> bool) -> usize {
        let rows = self.placed_ops.iter().zip(column);
        rows.map(|(&op, entry)| u32::from((op != Opcode::None) & wanted(entry))).sum::<u32>() as usize
    }
}

/// A bit for each of up to 64 rows.
fn test_chunk<T>(ops: &[Opcode], entries: &[T], wanted: impl Fn(Opcode, &T) -> bool) -> u64 {
    let mut answers = [0; 64];
    for (answer, (&op, entry)) in answers.iter_mut().zip(ops.iter().zip(entries)) {
        *answer = u8::from((op != Opcode::None) & wanted(op, entry));
    }
    // The product gathers the low bits of eight bytes in its top byte.
    let gather = |&bytes: &[u8; 8]| u64::from_le_bytes(bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    answers.as_chunks().0.iter().rev().fold(0, |bits, bytes| bits << 8 | gather(bytes))
}
