//! The arithmetic of single lanes. It is written from the language reference, and shares nothing with the optimizer.
//!
//! Where operands have unknown bits, a result stands for at least every value that the operation could give.

pub mod floats;
pub mod ints;
pub mod x86;

use crate::value::{Lane, State, mask};

/// The result of an operation whose operands are not all defined, if that is so.
pub fn blurred(operands: &[Lane], width: u32, may_be_poison: bool) -> Option<Lane> {
    let state = operands.iter().map(|lane| lane.state).max().filter(|&state| state != State::Defined)?;
    Some(Lane::partial(0, mask(width), state).poison_if(may_be_poison))
}

/// Any one value.
pub fn loose(width: u32) -> Lane {
    Lane::partial(0, mask(width), State::Loose)
}

/// The lanes of a `bitcast` from lanes of `from` bits to lanes of `to` bits.
pub fn repack(lanes: &[Lane], [from, to]: [u32; 2]) -> impl Iterator<Item = Lane> {
    (0..lanes.len() as u32 * from / to).map(move |index| {
        let (mut bits, mut unknown, mut state, mut done) = (0, 0, State::Defined, 0);
        while done < to {
            let position = index * to + done;
            let (lane, skipped) = (lanes[(position / from) as usize], position % from);
            let taken = (from - skipped).min(to - done);
            bits |= (lane.bits >> skipped & mask(taken)) << done;
            unknown |= (lane.unknown >> skipped & mask(taken)) << done;
            state = state.max(lane.state);
            done += taken;
        }
        Lane::partial(bits, unknown, state)
    })
}
