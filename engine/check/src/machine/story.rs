//! A run in words.

use irmill_ir::TypeKind;

use super::Machine;
use super::access::{PRIVATE_SPACING, Place};
use super::events::{Action, Event};
use crate::address::{self, Class};
use crate::ops::floats;
use crate::value::{Lane, Lanes, Scalar, Shape, State, Step, Stop, mask, signed};

/// The lines of each list. Later ones are left out.
const MOST_LINES: usize = 200;

#[derive(Default)]
pub struct Story {
    /// What the run was given besides its arguments: the memory that it read, and the results of calls.
    pub inputs: Vec<String>,
    pub events: Vec<String>,
}

fn tell(lines: &mut Vec<String>, line: String) {
    match lines.len() {
        ..MOST_LINES => lines.push(line),
        MOST_LINES => lines.push("…".into()),
        _ => {}
    }
}

impl Machine<'_> {
    pub(super) fn tell_read(&mut self, place: Place, scalar: Scalar, lane: Lane) {
        let address = self.memory.objects[place.object].base.wrapping_add_signed(place.offset);
        let line = format!("[{}] = {}", self.describe_pointer(address), self.describe(scalar, lane));
        let object = &self.memory.objects[place.object];
        let line = if object.was_clobbered { format!("later {line}") } else { line };
        if let Some(story) = self.story.as_mut().filter(|story| !story.inputs.contains(&line)) {
            tell(&mut story.inputs, line);
        }
    }

    pub(super) fn tell_event(&mut self, event: &Event) {
        if let Some(mut story) = self.story.take() {
            tell(&mut story.events, self.describe_event(event));
            self.story = Some(story);
        }
    }

    /// Of the call that was the last event.
    pub(super) fn tell_ending(&mut self, shape: &Shape, ending: &Step<Lanes>) {
        let Some(mut story) = self.story.take() else { return };
        let words = match ending {
            Ok(lanes) if lanes.is_empty() => None,
            Ok(lanes) => Some(format!("returns {}", self.describe_all(shape.scalars().zip(lanes.iter().copied())))),
            Err(Stop::Unwind) => Some("unwinds".into()),
            Err(_) => Some("does not return".into()),
        };
        if let Some(words) = words {
            if let Some(line) = story.events.get_mut(self.run.events - 1).filter(|_| self.run.events <= MOST_LINES) {
                *line += &format!(", which {words}");
            }
            tell(&mut story.inputs, format!("call {} {words}", self.run.events));
        }
        self.story = Some(story);
    }

    pub(super) fn describe_event(&self, event: &Event) -> String {
        let list =
            || event.args.iter().map(|&(scalar, lane)| self.describe(scalar, lane)).collect::<Vec<_>>().join(", ");
        match event.action {
            Action::Call(callee) => format!("calls {}({})", self.describe_pointer(callee), list()),
            Action::VolatileLoad => format!("makes a volatile load ({})", list()),
            Action::VolatileStore => format!("makes a volatile store ({})", list()),
            Action::VolatileTransfer => format!("makes a volatile copy or fill ({})", list()),
            Action::Return if event.args.is_empty() => "returns".into(),
            Action::Return => format!("returns {}", self.describe_all(event.args.iter().copied())),
            Action::Unwind => "unwinds".into(),
        }
    }

    pub fn describe_all(&self, lanes: impl Iterator<Item = (Scalar, Lane)>) -> String {
        let mut words: Vec<_> = lanes.map(|(scalar, lane)| self.describe(scalar, lane)).collect();
        if words.len() == 1 { words.remove(0) } else { format!("<{}>", words.join(", ")) }
    }

    pub(super) fn describe(&self, scalar: Scalar, lane: Lane) -> String {
        let word = if lane.state == State::Undef { "undef" } else { "any" };
        match scalar.kind {
            _ if lane.is_poison() => "poison".into(),
            _ if lane.unknown == mask(scalar.width) => word.into(),
            kind if kind.is_float() && floats::classes(scalar, lane) != u32::MAX => {
                format!("{:?}", floats::to_f64(scalar, lane.bits))
            }
            _ if lane.unknown != 0 => format!("{:#x} with bits {:#x} {word}", lane.bits & !lane.unknown, lane.unknown),
            TypeKind::Ptr => self.describe_pointer(lane.address()),
            _ if scalar.width == 1 => (lane.bits == 1).to_string(),
            _ => signed(lane.bits, scalar.width).to_string(),
        }
    }

    pub(super) fn describe_pointer(&self, address: u64) -> String {
        let (number, middle) = (address::number(address) as u64, address::middle(address));
        let (name, base) = match (Class::of(address), self.program.symbols.at(address)) {
            (_, Some(symbol)) => {
                let (side, id) = self.program.symbols.nearest(self.side(), symbol);
                (format!("@{}", self.program.symbols.name(symbol)), self.program.symbols.address(side, id))
            }
            (Some(Class::Shared), _) => (format!("mem{:03x}", number >> 12), middle),
            (Some(Class::Assembly), _) => ("asm".into(), middle),
            (Some(Class::Private), _) => {
                let base = self.memory.find(address).map(|object| self.memory.objects[object].base);
                let count = number.min(address::number(!address) as u64) / PRIVATE_SPACING;
                (
                    format!("local{count}"),
                    base.or(self.trace.private_bases.get((count as usize).wrapping_sub(1)).copied()).unwrap_or(address),
                )
            }
            _ if address == 0 => return "null".into(),
            _ => return format!("{address:#x}"),
        };
        if address == base { name } else { format!("{name}{:+}", address.wrapping_sub(base) as i64) }
    }
}
