//! The normalized diff of a function. [`Differ::diff`] lines the two sides up without looking at value numbers, and
//! gives values that correspond one number, so that one new instruction does not change every line after it.

use std::time::{Duration, Instant};

use irmill_ir::{GlobalId, Module};
use irmill_text::PlainPrinter;
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline, group_diff_ops};

use super::fingerprint::Fingerprints;
use super::symbols;

const CONTEXT_LINES: usize = 3;
const CONTEXT_WIDTH: usize = 120;
/// After this, the diff is still right, but may be longer than it need be.
const PATIENCE: Duration = Duration::from_millis(500);
/// How far the partner of a changed line is looked for.
const REACH: usize = 50;

pub struct Differ<'m>([PlainPrinter<'m>; 2]);

impl<'m> Differ<'m> {
    pub fn new(modules: [&'m Module; 2], fingerprints: &mut [Fingerprints; 2]) -> Self {
        Self([0, 1].map(|side| {
            let (module, fingerprints) = (modules[side], &mut fingerprints[side]);
            let mut printer = PlainPrinter::new(module);
            for &id in &module.order {
                if symbols::is_anonymous(module, id) {
                    printer.rename(id, format!("const.{:06x}", fingerprints.reference(module, id) >> 40).into());
                } else if fingerprints.name(module, id) != symbols::name(module, id) {
                    printer.rename(id, fingerprints.name(module, id).to_vec());
                }
            }
            printer
        }))
    }

    /// Unified, and cut off after `most` lines.
    pub fn diff(&mut self, pair: [Option<GlobalId>; 2], most: usize) -> String {
        let texts = [0, 1].map(|side| pair[side].map(|id| self.0[side].function(id)).unwrap_or_default());
        let [base, new] = texts.each_ref().map(|text| text.lines().collect::<Vec<_>>());
        let partners = partners(&base, &new);
        // The first label has the number after the arguments'.
        let first_local = base.get(1).and_then(|line| defined(line)?.parse::<u32>().ok()).unwrap_or(0);
        let rename = |number: &str| match partners.get(number) {
            Some(&partner) => partner.to_owned(),
            None if new.is_empty() || number.parse().is_ok_and(|number: u32| number < first_local) => number.to_owned(),
            None => format!("old{number}"),
        };
        let base: Vec<String> = base.iter().map(|line| renumbered(line, rename)).collect();
        unified(&Vec::from_iter(base.iter().map(String::as_str)), &new, most)
    }
}

fn line_diff<T: Ord + std::hash::Hash>(base: &[T], new: &[T]) -> Vec<DiffOp> {
    capture_diff_slices_deadline(Algorithm::Myers, base, new, Some(Instant::now() + PATIENCE))
}

/// The number of the value or block that a line defines.
fn defined(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix('%')?.split([' ', ':']).next()
}

fn renumbered(line: &str, rename: impl Fn(&str) -> String) -> String {
    let mut pieces = line.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
        text.push('%');
        if !number.is_empty() {
            text += &rename(number);
        }
        text += rest;
    }
    text
}

/// For the base's numbers, the new ones.
fn partners<'t>(base: &[&'t str], new: &[&'t str]) -> FxHashMap<&'t str, &'t str> {
    let bare = |lines: &[&str]| Vec::from_iter(lines.iter().map(|line| renumbered(line, |_| String::new())));
    let opcode = |line: &'t str| line.split_whitespace().skip(2).find(|&word| word != "tail");
    let mut partners = FxHashMap::default();
    for (tag, ours, theirs) in line_diff(&bare(base), &bare(new)).iter().map(DiffOp::as_tag_tuple) {
        let (ours, theirs) = (&base[ours], &new[theirs]);
        if tag == DiffTag::Equal {
            partners.extend(ours.iter().zip(theirs).filter_map(|(old, new)| defined(old).zip(defined(new))));
            continue;
        }
        // From the back, since the last of a rewritten group of instructions is the one that others use.
        let mut free: Vec<&str> = theirs.iter().copied().filter(|line| defined(line).is_some()).collect();
        for (index, old) in ours.iter().rev().filter(|line| defined(line).is_some()).enumerate() {
            let alike = free.iter().rev().take(REACH).position(|line| opcode(line) == opcode(old));
            let is_like_last = free.last().is_some_and(|last| opcode(last).is_some() && opcode(old).is_some());
            if let Some(back) = alike.or((index == 0 && is_like_last).then_some(0)) {
                partners.extend(defined(old).zip(defined(free.remove(free.len() - 1 - back))));
            }
        }
    }
    partners
}

pub fn unified(base: &[&str], new: &[&str], most: usize) -> String {
    let mut lines = Vec::new();
    for hunk in group_diff_ops(line_diff(base, new), CONTEXT_LINES) {
        let (Some(first), Some(last)) = (hunk.first(), hunk.last()) else { continue };
        let span = |from: usize, to: usize| format!("{},{}", from + usize::from(to > from), to - from);
        let ours = span(first.old_range().start, last.old_range().end);
        lines.push(format!("@@ -{ours} +{} @@", span(first.new_range().start, last.new_range().end)));
        for (tag, ours, theirs) in hunk.iter().map(DiffOp::as_tag_tuple) {
            if tag == DiffTag::Equal {
                lines.extend(new[theirs].iter().map(|line| match line.char_indices().nth(CONTEXT_WIDTH) {
                    Some((end, _)) => format!(" {}…", &line[..end]),
                    None => format!(" {line}"),
                }));
            } else {
                lines.extend(base[ours].iter().map(|line| format!("-{line}")));
                lines.extend(new[theirs].iter().map(|line| format!("+{line}")));
            }
        }
    }
    if lines.len() > most {
        let rest = lines.split_off(most).len();
        lines.push(format!("@@ {rest} more lines, which --show gives @@"));
    }
    lines.join("\n") + "\n"
}
