//! Holds an event of the target against the source's; the entry point is [`Machine::repeat`].
//!
//! Locals, allocations and constants may be at other addresses in the target, merged, or replaced by what they were
//! copies of. So a pointer to one is judged by what it points to.

use irmill_ir::GlobalKind;

use super::Machine;
use super::access::{OUT_OF_BOUNDS, PRIVATE_SPACING};
use super::events::{Action, Event, View};
use crate::address::{self, Class};
use crate::cell::{Cell, PAGE};
use crate::memory::{Fill, Storage};
use crate::program::Callee;
use crate::symbols::Side;
use crate::value::{Lane, Scalar, Step, Stop};

/// The pages of a private object that are compared although the source has not written them.
const UNWRITTEN_PAGES: u64 = 8;

const REWRITTEN: Stop = Stop::Unknown("a library call was rewritten");

impl Machine<'_> {
    pub(super) fn differ(&mut self, difference: String) -> Stop {
        self.run.difference = difference;
        Stop::Differs
    }

    /// Whether the target has yet to make a call that it may have replaced by other code.
    pub(super) fn awaits_rewritable_call(&self) -> bool {
        self.trace.events.get(self.run.events).is_some_and(|event| event.is_rewritable)
    }

    /// Whether the target, which has stopped so, may have run other code in the place of a library call.
    pub fn may_have_rewritten_call(&self, stop: Stop) -> bool {
        (stop != Stop::Differs && self.awaits_rewritable_call())
            || (stop == OUT_OF_BOUNDS && self.trace.has_rewritable_query)
    }

    pub(super) fn repeat(&mut self, expected: &Event, actual: &Event) -> Step {
        let is_same_call = expected.action == actual.action && expected.args.len() == actual.args.len();
        if !is_same_call && (expected.is_rewritable || self.is_introduced(actual.action)) {
            return Err(REWRITTEN);
        }
        let outcome = self.compare_event(expected, actual, is_same_call);
        // The next call of the same function takes the place of one that was dropped.
        let later = &self.trace.rewritable_calls;
        if outcome == Err(Stop::Differs)
            && expected.is_rewritable
            && later.get(&expected.action).is_some_and(|&calls| calls > 1)
        {
            return Err(REWRITTEN);
        }
        outcome?;
        expected.views.iter().try_for_each(|view| view.clobber.map_or(Ok(()), |key| self.clobber(view, key)))
    }

    /// Whether this calls a library function that only the target declares.
    fn is_introduced(&self, action: Action) -> bool {
        let Action::Call(callee) = action else { return false };
        self.program.symbols.at(callee).is_some_and(|symbol| {
            symbol.ids[Side::Before as usize].is_none()
                && matches!(self.program.callee(Side::After, symbol), Callee::External(external) if external.is_rewritable)
        })
    }

    fn compare_event(&mut self, expected: &Event, actual: &Event, is_same_call: bool) -> Step {
        let mut pairs = expected.args.iter().zip(&actual.args);
        if !is_same_call || !pairs.all(|(&(scalar, source), &(_, target))| self.stands_for(scalar, source, target)) {
            self.run.differs_in_poison = is_same_call && actual.args.iter().any(|(_, lane)| lane.is_poison());
            let [source, target] = [expected, actual].map(|event| self.describe_event(event));
            let note = if source == target { ", with other contents behind a pointer" } else { "" };
            return Err(self.differ(format!("{target} where the source {source}{note}")));
        }
        for view in &expected.views {
            self.compare_view(view, actual)?;
        }
        // The target may also have written what the source never touched.
        for index in (0..self.memory.objects.len()).filter(|_| actual.is_exit()) {
            let object = &self.memory.objects[index];
            let is_changed = !object.is_alive || object.pages.iter().any(|page| page.is_written);
            if matches!(object.storage, Storage::Shared | Storage::Internal)
                && is_changed
                && expected.views.iter().all(|view| view.base != object.base)
            {
                let contents = Some((object.fill.clone(), Vec::new()));
                let view = View {
                    base: object.base,
                    size: object.size,
                    is_private: false,
                    is_alive: true,
                    contents,
                    clobber: None,
                };
                self.compare_view(&view, actual)?;
            }
        }
        Ok(())
    }

    fn stands_for(&mut self, scalar: Scalar, source: Lane, target: Lane) -> bool {
        if scalar.width != 64 || !source.is_defined() || !target.is_defined() {
            return source.allows(target);
        }
        let (source, target) = (source.address(), target.address());
        match Class::of(source) {
            Some(Class::Private)
                if address::number(source) as u64 <= self.trace.private_bases.len() as u64 * PRIVATE_SPACING =>
            {
                self.run.bindings.insert(address::region(source), target.wrapping_sub(source));
                Class::of(target).is_some()
            }
            Some(Class::Global) => {
                match self.same_constants.get(&(source, target)).filter(|_| self.side() == Side::After) {
                    Some(&is_same) => is_same,
                    None => {
                        let is_same = self.holds_same_constant(source, target).unwrap_or(source == target);
                        self.same_constants.extend((self.side() == Side::After).then_some(((source, target), is_same)));
                        is_same
                    }
                }
            }
            _ => source == target,
        }
    }

    /// `None` unless both point into constants with known contents. The pointers in those are not followed.
    fn holds_same_constant(&mut self, source: u64, target: u64) -> Option<bool> {
        let program = self.program;
        let rest = |side, address: u64| {
            let (side, id) = program.symbols.nearest(side, program.symbols.at(address)?);
            let (module, global) = (program.module(side), program.module(side).global(id));
            let size = module
                .types
                .alloc_size(global.value_type)
                .filter(|_| global.kind == GlobalKind::Variable && global.is_constant)?;
            Some((program.initializer(side, id)?, address.wrapping_sub(program.symbols.address(side, id)), size))
        };
        let [(source, offset, size), (target, target_offset, target_size)] =
            [rest(Side::Before, source)?, rest(self.side(), target)?];
        let is_pointer =
            |cells| Cell::pointer(cells).is_some_and(|pointer| Class::of(pointer.address()) == Some(Class::Global));
        let world = &mut self.world;
        Some(
            offset == target_offset
                && size <= target_size
                && match (&source, &target) {
                    (Fill::Image(source), Fill::Image(target)) => {
                        source.chunks(8).zip(target.chunks(8)).all(|(source, target)| {
                            (is_pointer(source) && is_pointer(target))
                                || source
                                    .iter()
                                    .zip(target)
                                    .all(|(&source, &target)| world.lane_of(source).allows(world.lane_of(target)))
                        })
                    }
                    (Fill::Zero, Fill::Image(target)) => {
                        target.iter().take(size as usize).all(|&cell| cell == Cell::ZERO)
                    }
                    _ => true,
                },
        )
    }

    /// The target's object for a view, and the offset in it at which the source's starts.
    fn counterpart(&mut self, view: &View) -> Step<Option<(usize, i64)>> {
        let base = match self.run.bindings.get(&address::region(view.base)) {
            _ if !view.is_private => view.base,
            Some(&distance) => view.base.wrapping_add(distance),
            None => return Err(Stop::Unknown("a local escapes in a way that the checker cannot follow")),
        };
        Ok(self.object_at(base)?.map(|object| (object, base.wrapping_sub(self.memory.objects[object].base) as i64)))
    }

    fn compare_view(&mut self, view: &View, event: &Event) -> Step {
        if view.contents.is_none() && (view.is_private || !event.is_exit()) {
            return Ok(());
        }
        let Some((index, shift)) = self.counterpart(view)? else {
            return Err(self.differ(format!("{} with a pointer that leads nowhere", self.describe_event(event))));
        };
        let object = &self.memory.objects[index];
        if object.is_alive != view.is_alive && (event.is_exit() || view.is_private) && view.size != Some(0) {
            let state = if view.is_alive { "no longer alive" } else { "not freed" };
            return Err(self.differ(format!(
                "{} with {} {state}",
                self.describe_event(event),
                self.describe_pointer(view.base)
            )));
        }
        let Some((fill, pages)) = &view.contents else { return Ok(()) };
        let written = object.pages.iter().filter(|page| page.is_written && shift == 0).map(|page| page.number);
        let unwritten =
            if view.is_private { view.size.unwrap_or(0).div_ceil(PAGE as u64).min(UNWRITTEN_PAGES) } else { 0 };
        let mut others: Vec<i64> =
            written.chain(0..unwritten as i64).filter(|_| !matches!(fill, Fill::Undef)).collect();
        others.retain(|number| pages.binary_search_by_key(number, |&(number, _)| number).is_err());
        self.spend(1 + 4 * (pages.len() + others.len()) as u64)?;
        for (number, cells) in pages {
            self.compare_page(view, event, (index, shift), *number, cells)?;
        }
        others.into_iter().try_for_each(|number| {
            let cells = fill.page(number, &mut self.world);
            self.compare_page(view, event, (index, shift), number, &cells)
        })
    }

    fn compare_page(
        &mut self,
        view: &View,
        event: &Event,
        (object, shift): (usize, i64),
        number: i64,
        source: &[Cell; PAGE],
    ) -> Step {
        let (start, mut target) = (number * PAGE as i64, [Cell::UNDEF; PAGE]);
        self.memory.read(object, start + shift, &mut target, &mut self.world);
        let len = view.size.map_or(PAGE, |size| size.saturating_sub(start as u64).min(PAGE as u64) as usize);
        for ((source, target), offset) in source[..len].chunks(8).zip(target.chunks(8)).zip((start..).step_by(8)) {
            let lanes = Cell::pointer(source).zip(Cell::pointer(target)).filter(|_| source.len() == 8);
            let wrong = match lanes {
                Some((source, target)) if Class::of(source.address()).is_some() => {
                    (!self.stands_for(Scalar::PTR, source, target)).then_some((0, Scalar::PTR, source, target))
                }
                _ => source
                    .iter()
                    .zip(target)
                    .zip(0..)
                    .filter(|((source, target), _)| !source.is_same(**target))
                    .find_map(|((source, target), byte)| {
                        let [source, target] = [source, target].map(|&cell| self.world.lane_of(cell));
                        // LLVM drops stores of `undef`, whatever they cover.
                        (source.unknown != 0xff && !source.allows(target)).then_some((
                            byte,
                            Scalar::BYTE,
                            source,
                            target,
                        ))
                    }),
            };
            if let Some((byte, scalar, source, target)) = wrong {
                self.run.differs_in_poison = target.is_poison();
                let place = self.describe_pointer(view.base.wrapping_add_signed(offset + byte));
                let [source, target] = [source, target].map(|lane| self.describe(scalar, lane));
                let (what, event) = (if scalar.is_ptr() { "pointer" } else { "byte" }, self.describe_event(event));
                return Err(self
                    .differ(format!("{event} with {target} in the {what} at {place}, where the source has {source}")));
            }
        }
        Ok(())
    }

    /// Writes what the call wrote in the source.
    fn clobber(&mut self, view: &View, key: u64) -> Step {
        let Some((index, shift)) = self.counterpart(view)? else { return Ok(()) };
        let object = &self.memory.objects[index];
        if shift == 0 && object.size == view.size {
            self.memory.refill(index, Fill::Input(key));
        } else if object.storage != Storage::Constant {
            let size = view.size.unwrap_or(0);
            self.spend(size / 8)?;
            for start in (0..size).step_by(PAGE) {
                let cells = Fill::Input(key).page((start / PAGE as u64) as i64, &mut self.world);
                self.memory.write(
                    index,
                    shift + start as i64,
                    &cells[..PAGE.min((size - start) as usize)],
                    &mut self.world,
                );
            }
        }
        Ok(())
    }
}
