//! The bitstream container: nested blocks of records, each a code and a run of numbers.

mod bits;
mod input;
mod output;

pub use input::{Entry, Fields, Input};
pub(crate) use output::abbreviations;
pub use output::{Abbreviations, Output};

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;
pub const FIRST_ABBREVIATION: u64 = 4;

/// The width of an entry's tag outside all blocks.
const OUTER_TAG_WIDTH: u32 = 2;

/// The block that holds abbreviations for other blocks, and its record that says for which.
pub const INFO_BLOCK: u32 = 0;
const SET_BLOCK: u32 = 1;

const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

/// How an abbreviation stores one field of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Literal(u64),
    Fixed(u32),
    /// Chunks of this width, whose top bits say whether more follow.
    Vbr(u32),
    Char6,
    /// All the remaining fields, stored as the next encoding says.
    Array,
    Blob,
}

#[cfg(test)]
mod tests {
    use super::Encoding::{Char6, Fixed, Literal, Vbr};
    use super::*;

    fn records(bytes: &[u8]) -> crate::error::Result<Vec<(u32, Vec<u64>)>> {
        let (mut input, mut found) = (Input::new(bytes), Vec::new());
        while !input.is_finished() {
            match input.next()? {
                Some(Entry::Block(INFO_BLOCK)) => input.read_info()?,
                _ => input.records(|code, fields| {
                    found.push((code, fields.rest().to_vec()));
                    Ok(())
                })?,
            }
        }
        Ok(found)
    }

    fn written(wanted: &[(u32, Vec<u64>)]) -> Vec<u8> {
        let abbreviations = abbreviations! { 9;
            1 => [Fixed(3), Vbr(4), Literal(7)],
            2 => [Fixed(32)] + Char6,
            4 => [Char6, Vbr(20)] + Vbr(3),
        };
        let mut out = Output::default();
        out.info(&[&abbreviations]);
        out.enter_abbreviated(&abbreviations);
        for (code, fields) in wanted {
            out.abbreviated(&abbreviations, *code, fields);
        }
        out.leave();
        out.into_bytes()
    }

    fn samples() -> Vec<(u32, Vec<u64>)> {
        vec![
            (1, vec![7, u64::MAX, 7]),
            (1, vec![8, 0, 7]),
            (1, vec![0, 0, 6]),
            (1, vec![0]),
            (2, vec![u32::MAX.into(), b'a'.into(), b'_'.into(), b'9'.into()]),
            (2, vec![1, b' '.into()]),
            (2, vec![1]),
            (4, vec![b'Z'.into(), 1 << 40, 0, 255, 256, u64::MAX]),
            (3, (0..64).map(|bit| 1 << bit).collect()),
        ]
    }

    #[test]
    fn records_come_back_whether_or_not_an_abbreviation_fits() {
        assert_eq!(records(&written(&samples())).unwrap(), samples());
    }

    #[test]
    fn abbreviations_save_space() {
        assert!(written(&vec![(1, vec![1, 1, 7]); 99]).len() * 2 < written(&vec![(1, vec![1, 1, 6]); 99]).len());
    }

    #[test]
    fn an_abbreviation_is_malformed_only_if_it_is_used_and_a_blob_gives_fields() {
        let stream = |tag: u64| {
            let header = [(1, 2), (9, 8), (4, 4), (0, 18), (4, 32)];
            // The first is a code and an array of nothing, and the second a code and a blob.
            let malformed = [(2, 4), (3, 5), (1, 1), (7, 8), (0, 1), (3, 3), (0, 1), (1, 3), (0, 5)];
            let blob = [(2, 4), (2, 5), (1, 1), (8, 8), (0, 1), (5, 3)];
            let rest = [(tag, 4), (2, 6), (0, 1), (0x4241, 32), (0, 32)];
            let fields = [&header[..], &malformed, &blob, &rest].concat();
            let bits: Vec<u8> =
                fields.iter().flat_map(|&(value, width)| (0..width).map(move |bit| (value >> bit) as u8 & 1)).collect();
            Vec::from_iter(bits.chunks(8).map(|byte| byte.iter().rev().fold(0, |all, bit| all << 1 | bit)))
        };
        assert_eq!(records(&stream(5)).unwrap(), [(8, vec![0x41, 0x42])]);
        assert!(records(&stream(4)).unwrap_err().0.contains("misplaced array"));
    }

    #[test]
    fn a_cut_block_is_refused() {
        let bytes = written(&samples());
        assert!(records(&bytes[..bytes.len() - 4]).unwrap_err().0.contains("past the end"));
    }
}
