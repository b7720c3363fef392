//! Volatile accesses are events. A load or store must be repeated as it is. A copy or fill promises no width and no
//! order, so the target may make it in any pieces, as long as those are volatile and cover as many bytes.

use super::Machine;
use super::access::Purpose;
use super::events::Action;
use crate::memory::Storage;
use crate::value::{Lane, Scalar, Step};

impl Machine<'_> {
    /// After a load or store of `len` bytes of an object that is not private. `args` start with the pointer.
    pub(super) fn access_volatile(&mut self, purpose: Purpose, len: u64, args: &[(Scalar, Lane)]) -> Step {
        if self.take_piece(purpose, args[0].1, len) {
            return self.finish_pieces();
        }
        self.signal(if purpose == Purpose::Read { Action::VolatileLoad } else { Action::VolatileStore }, args)
    }

    /// After a volatile copy, or a fill if there is no `from`.
    pub(super) fn transfer_volatile(&mut self, from: Option<Lane>, to: Lane, len: Lane) -> Step {
        let is_visible = |pointer: &Lane| {
            self.memory.find(pointer.address()).is_some_and(|object| !self.memory.objects[object].storage.is_private())
        };
        let ends = [from, Some(to)].map(|end| end.filter(is_visible));
        if len.bits == 0 || ends.iter().all(Option::is_none) {
            return Ok(());
        }
        let mut pieces = [Purpose::Read, Purpose::Write].into_iter().zip(ends);
        if pieces.all(|(purpose, end)| end.is_none_or(|pointer| self.take_piece(purpose, pointer, len.bits as u64))) {
            return self.finish_pieces();
        }
        let [from, to] = ends.map(|end| (Scalar::PTR, end.unwrap_or_default()));
        self.signal(Action::VolatileTransfer, &[from, to, (Scalar::int(64), len)])
    }

    /// Counts an access toward the source's next event, if that is a copy or fill which holds it.
    fn take_piece(&mut self, purpose: Purpose, pointer: Lane, len: u64) -> bool {
        let Some([ends @ .., whole]) = self.awaited_transfer() else { return false };
        let (start, done) = (ends[purpose as usize], self.run.volatile_bytes[purpose as usize]);
        // A constant may have been merged with another.
        let is_constant = self
            .memory
            .find(pointer.address())
            .is_some_and(|object| self.memory.objects[object].storage == Storage::Constant);
        let is_inside = is_constant || pointer.address().wrapping_sub(start).saturating_add(len) <= whole;
        let is_piece = start != 0 && is_inside && done + len <= whole;
        self.run.volatile_bytes[purpose as usize] += if is_piece { len } else { 0 };
        is_piece
    }

    fn finish_pieces(&mut self) -> Step {
        let Some([from, to, whole]) = self.awaited_transfer() else { return Ok(()) };
        if self.run.volatile_bytes != [from, to].map(|start| if start == 0 { 0 } else { whole }) {
            return Ok(());
        }
        self.run.volatile_bytes = [0; 2];
        let args = self.trace.events[self.run.events].args.clone();
        self.signal(Action::VolatileTransfer, &args)
    }

    /// Its source, destination and length. An end that is private or absent is null.
    fn awaited_transfer(&self) -> Option<[u64; 3]> {
        let event = self.trace.events.get(self.run.events).filter(|event| event.action == Action::VolatileTransfer)?;
        (!self.is_source()).then(|| [0, 1, 2].map(|index| event.args[index].1.address()))
    }
}
