//! Columns of mostly small words, in fewer bytes. Metadata nodes are always packed: they would be half of an archive
//! with debug information, and any pass that adds one has to copy them out of the mapping anyway. The other columns may
//! be.
//!
//! A packed column is its number of words as a `u32`; two bits for each word, lowest first; each word's low 0, 1, 2 or
//! 4 bytes, as those bits say; and 16 zeros.

use std::borrow::Cow;
use std::hint::select_unpredictable;

use bytemuck::{cast_slice, cast_slice_mut};
use bytes::Bytes;

use crate::Pool;

const SIZES: [usize; 4] = [0, 1, 2, 4];
const MASKS: [u32; 4] = [0, 0xff, 0xffff, u32::MAX];
/// So that a whole group can always be read.
const PADDING: usize = 16;

/// Gives the spans, each as its distance from the one before and its length, and the items.
pub fn pack_pool(pool: &Pool<u32>) -> [Vec<u8>; 2] {
    let ((spans, items), mut reached) = (pool.parts(), 0);
    let step = |&[start, end]: &[u32; 2]| [start.wrapping_sub(std::mem::replace(&mut reached, end)), end - start];
    let steps: Vec<[u32; 2]> = spans.iter().map(step).collect();
    [pack(cast_slice(&steps)), pack(items)]
}

pub fn unpack_pool(spans: &[u8], items: &[u8]) -> Option<Pool<u32>> {
    let (mut spans, mut reached) = (unpack::<[u32; 2]>(spans)?, 0u32);
    for span in &mut spans {
        let start = reached.wrapping_add(span[0]);
        reached = start.wrapping_add(span[1]);
        *span = [start, reached];
    }
    Pool::from_parts(spans.into(), unpack::<u32>(items)?.into())
}

/// Gives the columns' lengths, and all of their words as [`Steps`].
pub fn pack_columns(columns: &[Cow<[u32]>]) -> [Vec<u8>; 2] {
    let lengths: Vec<u32> = columns.iter().map(|column| column.len() as u32).collect();
    let (mut words, mut steps) = (columns.concat(), Steps::default());
    words.iter_mut().for_each(|word| *word = steps.step_to(*word));
    [pack(&lengths), pack(&words)]
}

pub fn unpack_columns(lengths: &[u8], words: &[u8]) -> Option<Vec<Bytes>> {
    let (mut words, mut steps) = (unpack::<u32>(words)?, Steps::default());
    words.iter_mut().for_each(|word| *word = steps.word_after(*word));
    let mut rest = crate::store::shared(words);
    let mut take = |len: u32| (len as usize <= rest.len() / 4).then(|| rest.split_to(4 * len as usize));
    let columns = unpack::<u32>(lengths)?.into_iter().map(&mut take).collect::<Option<_>>()?;
    rest.is_empty().then_some(columns)
}

/// Spells a word by its distance from the last one with the same top three bits, which in an operand are its kind.
/// Those bits go to the bottom, and the distance stands above them with its sign lowest.
#[derive(Default)]
struct Steps {
    last: [u32; 8],
}

impl Steps {
    /// The other 29 bits are at the top, where their differences wrap. Words of kind 7 are small integers, whose type
    /// changes more often than it matters, so that goes below their value.
    #[inline]
    fn raised(word: u32) -> u32 {
        select_unpredictable(word >> 29 == 7, word << 6 | word >> 23 & 0o70, word << 3)
    }

    #[inline]
    fn step_to(&mut self, word: u32) -> u32 {
        let (kind, raised) = (word >> 29, Self::raised(word));
        let distance = raised.wrapping_sub(std::mem::replace(&mut self.last[kind as usize], raised)) as i32;
        (distance << 1 ^ distance >> 31) as u32 & !7 | kind
    }

    #[inline]
    fn word_after(&mut self, step: u32) -> u32 {
        let (kind, sign) = (step & 7, (step >> 3 & 1).wrapping_neg());
        let last = &mut self.last[kind as usize];
        *last = last.wrapping_add((step >> 1 ^ sign) & !7);
        kind << 29 | select_unpredictable(kind == 7, *last >> 6 | (*last & 0o70) << 23, *last >> 3)
    }
}

#[inline]
fn code(word: u32) -> usize {
    usize::from(word > 0) + usize::from(word > 0xff) + usize::from(word > 0xffff)
}

fn pack(words: &[u32]) -> Vec<u8> {
    let size: u64 = words.iter().map(|&word| u64::from(code(word) as u32 + u32::from(word > 0xffff))).sum();
    let mut bytes = vec![0; 4 + words.len().div_ceil(4) + size as usize + PADDING];
    let (count, rest) = bytes.split_at_mut(4);
    count.copy_from_slice(&(words.len() as u32).to_le_bytes());
    let ((codes, data), mut at) = (rest.split_at_mut(words.len().div_ceil(4)), 0);
    let mut put = |group: &[u32]| {
        group.iter().enumerate().fold(0, |codes, (index, &word)| {
            data[at..at + 4].copy_from_slice(&word.to_le_bytes());
            at += SIZES[code(word)];
            codes | (code(word) as u8) << (2 * index)
        })
    };
    let (groups, last) = words.as_chunks::<4>();
    codes.iter_mut().zip(groups).for_each(|(codes, group)| *codes = put(group));
    codes.iter_mut().skip(groups.len()).for_each(|codes| *codes = put(last));
    bytes
}

/// The result has room to grow.
fn unpack<T: bytemuck::Pod>(bytes: &[u8]) -> Option<Vec<T>> {
    let (&count, rest) = bytes.split_first_chunk()?;
    let (count, words_each) = (u32::from_le_bytes(count) as usize, size_of::<T>() / 4);
    let (codes, mut data) = rest.split_at_checked(count.div_ceil(4))?;
    let mut items = Vec::with_capacity((5 * codes.len() + 16) / words_each);
    items.resize(4 * codes.len() / words_each, T::zeroed());
    for (group, &codes) in cast_slice_mut::<T, [u32; 4]>(&mut items).iter_mut().zip(codes) {
        let (chunk, mut at) = (data.first_chunk::<PADDING>()?, 0);
        for (index, word) in group.iter_mut().enumerate() {
            let code = usize::from(codes >> (2 * index) & 3);
            *word = u32::from_le_bytes(*chunk[at..].first_chunk()?) & MASKS[code];
            at += SIZES[code];
        }
        data = &data[at..];
    }
    items.truncate(count / words_each);
    (data.len() == PADDING && count.is_multiple_of(words_each)).then_some(items)
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORDS: [u32; 9] = [0, 1, 0xff, 0x100, 0xffff, 0x1_0000, u32::MAX, 0, 7];

    #[test]
    fn words_of_every_size_come_back() {
        for len in 0..=WORDS.len() {
            assert_eq!(unpack::<u32>(&pack(&WORDS[..len])).as_deref(), Some(&WORDS[..len]));
        }
    }

    #[test]
    fn a_cut_column_is_refused() {
        let bytes = pack(&WORDS);
        assert!((0..bytes.len()).all(|len| unpack::<u32>(&bytes[..len]).is_none()));
    }
}

#[test]
fn columns_come_back_from_their_packed_form() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut word =
        || random.u32(..8) << 29 | (random.u32(..) >> random.u32(3..32) ^ [0, u32::MAX >> 3][random.usize(..2)]);
    let columns: Vec<Cow<[u32]>> = [0, 5000, 1, 0, 3].map(|len| (0..len).map(|_| word()).collect()).into();
    let [lengths, words] = pack_columns(&columns);
    let back = unpack_columns(&lengths, &words).unwrap();
    assert!(back.iter().map(|column| &column[..]).eq(columns.iter().map(|column| cast_slice::<u32, u8>(column))));
    assert!(unpack_columns(&pack(&[5003]), &words).is_none() && unpack_columns(&pack(&[5005]), &words).is_none());
}
