//! What the outside sees of a run: calls of unknown functions, volatile accesses and the exit, each with the memory
//! that is visible then. The source records these events, and the target must repeat them.
//!
//! The source also decides what each call does. It only picks what every attribute in either module allows, since the
//! optimizer may have relied on them.

use irmill_ir::MemoryEffects;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Machine;
use super::access::Purpose;
use crate::address::{self, Class, REACH};
use crate::cell::{Cell, PAGE};
use crate::code::CallSite;
use crate::facts::{Contract, Facts};
use crate::memory::{Fill, Memory, Storage};
use crate::program::External;
use crate::value::{Lane, Lanes, Scalar, Shape, State, Step, Stop, mix};

/// Memory other than that of the arguments, the inaccessible and `errno`.
const OTHER: MemoryEffects = MemoryEffects(3 << 6);

/// The selector of the checker's exceptions, which is what `catch ptr null` is given.
pub const FOREIGN_SELECTOR: u128 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Action {
    Call(u64),
    VolatileLoad,
    VolatileStore,
    /// A copy or a fill.
    VolatileTransfer,
    Return,
    Unwind,
}

pub struct Event {
    pub action: Action,
    pub args: Vec<(Scalar, Lane)>,
    pub views: Vec<View>,
    /// How a call ends, if it does not return.
    pub stop: Option<Stop>,
    /// Whether the callee is free never to come back, so that nothing later can excuse a difference here.
    pub may_halt: bool,
    pub is_rewritable: bool,
}

/// By number, in order.
type WrittenPages = Vec<(i64, [Cell; PAGE])>;

/// An object as the source had it at an event.
pub struct View {
    pub base: u64,
    pub size: Option<u64>,
    pub is_private: bool,
    pub is_alive: bool,
    /// Without them, the contents are not seen.
    pub contents: Option<(Fill, WrittenPages)>,
    /// The key of the contents that the call leaves in it.
    pub clobber: Option<u64>,
}

#[derive(Default)]
pub struct Trace {
    pub events: Vec<Event>,
    /// By region, for objects without a size.
    pub extents: FxHashMap<u32, (i64, i64)>,
    /// The unknown functions that write nothing, and the unknown intrinsics, that were called.
    pub queried: FxHashSet<u64>,
    /// Whether one of those functions may be replaced by the loads that it makes.
    pub has_rewritable_query: bool,
    /// How often each was made.
    pub rewritable_calls: FxHashMap<Action, u32>,
    /// The addresses of the source's private objects, in order.
    pub private_bases: Vec<u64>,
    pub has_poison_beside_data: bool,
    /// See [`Run::modelled_calls`](super::Run).
    pub modelled_calls: u32,
}

impl Trace {
    pub fn clear(&mut self) {
        self.events.clear();
        self.extents.clear();
        self.queried.clear();
        self.private_bases.clear();
        self.rewritable_calls.clear();
        (self.has_poison_beside_data, self.has_rewritable_query) = (false, false);
    }

    /// A run that was cut short stands for the one in which the last call that may never come back does not.
    pub fn finish(&mut self, memory: &Memory, is_complete: bool) {
        let private = memory.objects.iter().filter(|object| object.storage.is_private());
        self.private_bases.extend(private.map(|object| object.base));
        let without_size = memory.objects.iter().filter(|object| object.size.is_none());
        self.extents.extend(without_size.map(|object| (address::region(object.base), object.extent)));
        if !is_complete {
            self.events.truncate(self.events.iter().rposition(|event| event.may_halt).map_or(0, |last| last + 1));
            self.events.last_mut().into_iter().for_each(|event| event.stop = Some(Stop::Halt));
        }
    }
}

/// What unknown code may do with a pointer.
#[derive(Clone, Copy, Default)]
struct Rights {
    reads: bool,
    writes: bool,
    captures: bool,
}

impl Rights {
    fn of(effects: MemoryEffects) -> Self {
        Self { reads: effects.reads(), writes: effects.writes(), captures: true }
    }
}

/// The attributes of a call of an unknown function, from its site and its declarations.
#[derive(Clone, Copy)]
struct Terms<'a>([&'a Contract; 2]);

impl<'a> Terms<'a> {
    fn any(self, holds: impl Fn(&Contract) -> bool) -> bool {
        self.0.into_iter().any(holds)
    }

    fn any_param(self, index: usize, holds: impl Fn(&Facts) -> bool) -> bool {
        self.any(|contract| contract.params.get(index).is_some_and(&holds))
    }

    fn effects(self) -> MemoryEffects {
        self.0[0].traits.effects.and(self.0[1].traits.effects)
    }

    /// The facts that a result is drawn by. The others are enforced on it.
    fn result(self) -> &'a Facts {
        let [site, declared] = self.0.map(|contract| &contract.result);
        if site.restricts() || site.dereferenceable != 0 { site } else { declared }
    }
}

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn call_unknown(
        &mut self,
        callee: u64,
        external: Option<&External>,
        site: &CallSite,
        args: &mut [Lane],
    ) -> Step<Lanes> {
        let terms = Terms([&site.contract, external.map_or(&site.contract, |external| &external.contract)]);
        let (prototype, first_local) = (&site.prototype, self.run.locals.len());
        self.enforce_params(terms.0[1], prototype, args)?;
        let on_arguments = Rights::of(terms.effects().and(MemoryEffects::ARGUMENTS));
        let mut passed = Vec::with_capacity(args.len());
        for (index, (shape, span)) in prototype.spans().enumerate() {
            let facts = &site.contract.params[index];
            let lacks = |holds: fn(&Facts) -> bool| !terms.any_param(index, holds);
            let mut rights = Rights {
                reads: on_arguments.reads && lacks(|facts| facts.no_read),
                writes: on_arguments.writes && lacks(|facts| facts.no_write),
                captures: lacks(|facts| facts.no_capture || facts.no_write),
            };
            if let Some(size) = facts.by_value {
                (args[span.start], rights.reads) = (self.copy_argument(args[span.start], size, facts.align)?, true);
            } else if site.is_tail && (rights.reads || rights.writes) && shape.scalars().all(Scalar::is_ptr) {
                let own = &self.run.locals[self.run.limits.first_local..first_local];
                if args[span.clone()]
                    .iter()
                    .any(|arg| self.memory.find(arg.address()).is_some_and(|object| own.contains(&object)))
                {
                    return Err(Stop::Undefined("a `tail` call that uses its caller's stack"));
                }
            }
            passed.extend(shape.scalars().zip(&args[span]).map(|(scalar, &lane)| (scalar, lane, rights)));
        }
        let is_rewritable = external.is_some_and(|external| external.is_rewritable);
        let mut ending = if terms.effects().writes() || terms.any(|contract| contract.traits.no_return) {
            self.act(callee, terms, is_rewritable, site, &passed)
        } else {
            self.query(callee, terms, is_rewritable, site, &passed)
        };
        self.release_locals(first_local);
        if let Ok([result]) = ending.as_deref_mut()
            && let Some((_, (_, span))) =
                prototype.spans().enumerate().find(|&(index, _)| terms.any_param(index, |facts| facts.is_returned))
        {
            *result = args[span.start];
        }
        self.enforce_ending(terms.0[1], &prototype.result, &mut ending)?;
        ending
    }

    fn answers(&mut self, key: u64, shape: &Shape, facts: &Facts, site: u32) -> Lanes {
        self.world.was_consulted = true;
        shape.scalars().zip(0..).map(|(scalar, lane)| self.world.draw(mix(key, lane), scalar, facts, site)).collect()
    }

    /// A call that writes nothing is no event: it may be dropped, merged or moved. Its result is a function of its
    /// arguments, of the first byte that each points to, and of how often memory was clobbered.
    fn query(
        &mut self,
        callee: u64,
        terms: Terms,
        is_rewritable: bool,
        site: &CallSite,
        passed: &[(Scalar, Lane, Rights)],
    ) -> Step<Lanes> {
        if self.is_source() {
            self.trace.queried.insert(callee);
            self.trace.has_rewritable_query |= is_rewritable;
        } else if !self.trace.queried.contains(&callee)
            && !is_rewritable
            && !self.awaits_rewritable_call()
            && !terms.any(|contract| contract.traits.is_speculatable)
        {
            return Err(self.differ(format!("calls {}, which the source never calls", self.describe_pointer(callee))));
        }
        let mut key = mix(callee, if terms.effects().and(OTHER).reads() { self.run.clobbers } else { 0 });
        let mut state = if is_rewritable { State::Loose } else { State::Defined };
        for &(scalar, lane, rights) in passed {
            let mut lane = self.resolve_unknown_bits(lane);
            if scalar.is_ptr()
                && lane.is_defined()
                && let Some(index) = self.object_at(lane.address())?
            {
                let object = &self.memory.objects[index];
                let offset = lane.address().wrapping_sub(object.base) as i64;
                let is_inside = object.is_alive && object.size.is_none_or(|size| (offset as u64) < size);
                if rights.reads {
                    let mut cell = [Cell::UNDEF];
                    if is_inside {
                        self.memory.read(index, offset, &mut cell, &mut self.world);
                    }
                    lane = self.world.lane_of(cell[0]);
                } else if object.storage != Storage::Shared {
                    lane = Lane::default();
                }
            }
            (key, state) = (mix(mix(key, lane.bits as u64), (lane.bits >> 64) as u64), state.max(lane.state));
        }
        let mut result = self.answers(key, &site.prototype.result, terms.result(), site.site);
        if state != State::Defined && self.is_source() {
            result = site.prototype.result.scalars().map(|scalar| crate::ops::loose(scalar.width)).collect();
        }
        Ok(result)
    }

    /// A call that may write.
    fn act(
        &mut self,
        callee: u64,
        terms: Terms,
        is_rewritable: bool,
        site: &CallSite,
        passed: &[(Scalar, Lane, Rights)],
    ) -> Step<Lanes> {
        let (effects, key) = (terms.effects(), mix(self.run.events as u64, callee));
        let lasting = effects.and(MemoryEffects(!MemoryEffects::ARGUMENTS.0));
        if lasting.writes()
            && !lasting.and(self.run.limits.effects).writes()
            && !terms.any(|contract| contract.traits.no_return)
        {
            return Err(Stop::Undefined("a call that a `memory` attribute rules out"));
        }
        let will_return = terms.any(|contract| contract.traits.will_return);
        let may_unwind = !terms.any(|contract| contract.traits.no_unwind);
        let no_return = terms.any(|contract| contract.traits.no_return);
        self.world.was_consulted = true;
        if may_unwind {
            self.run.unwinds = self.world.flag(mix(key, u64::MAX), self.world.style.unwind, site.site + 1);
        }
        let stop =
            if may_unwind && self.run.unwinds.bits == 1 { Some(Stop::Unwind) } else { no_return.then_some(Stop::Halt) };
        if stop == Some(Stop::Halt) && self.run.limits.will_return {
            return Err(Stop::Undefined("a `willreturn` function that does not"));
        }
        let event = Event {
            action: Action::Call(callee),
            args: Vec::new(),
            views: Vec::new(),
            stop,
            may_halt: !(will_return || is_rewritable || self.run.limits.will_return),
            // A call that only writes through its arguments is dead when what it writes is.
            is_rewritable: is_rewritable || (will_return && !may_unwind && !lasting.writes()),
        };
        self.run.clobbers += u64::from(effects.and(OTHER).writes());
        let stop = self.happen(event, passed, Rights::of(effects.and(OTHER).and(self.run.limits.effects)))?;
        if stop == Some(Stop::Unwind) {
            let thrown =
                self.world.draw(!key, Scalar::PTR, &Facts { non_null: true, no_alias: true, ..Facts::default() }, 0);
            self.run.exception = [thrown, Lane::new(FOREIGN_SELECTOR)];
        }
        let mut ending =
            stop.map_or_else(|| Ok(self.answers(key, &site.prototype.result, terms.result(), site.site)), Err);
        if let Ok([pointer]) = ending.as_deref_mut()
            && pointer.bits != 0
            && terms.any(|contract| contract.result.no_alias)
        {
            let object = self.allocate(REACH.into(), terms.result().align.max(16), Storage::Heap, Fill::Input(key))?;
            *pointer = self.memory.start_of(object);
        }
        self.tell_ending(&site.prototype.result, &ending);
        ending
    }

    /// An event that sees no memory.
    pub(super) fn signal(&mut self, action: Action, args: &[(Scalar, Lane)]) -> Step {
        let passed: Vec<_> = args.iter().map(|&(scalar, lane)| (scalar, lane, Rights::default())).collect();
        self.happen(Event::plain(action), &passed, Rights::default()).map(drop)
    }

    /// The function under test returns this result, or unwinds.
    pub(super) fn leave(&mut self, result: Option<(&Shape, &[Lane])>) -> Step {
        let rights = Rights::of(MemoryEffects::READ);
        let lanes = result.iter().flat_map(|(shape, lanes)| shape.scalars().zip(*lanes));
        let passed: Vec<_> = lanes.map(|(scalar, &lane)| (scalar, lane, rights)).collect();
        // Comparing is not cut short by the limit of the run.
        self.run.last_step = u64::MAX;
        self.happen(Event::plain(if result.is_some() { Action::Return } else { Action::Unwind }), &passed, rights)
            .map(drop)
    }

    /// Records the event or holds it against the trace, lets it write memory, and says how it ends.
    fn happen(&mut self, mut event: Event, passed: &[(Scalar, Lane, Rights)], on_others: Rights) -> Step<Option<Stop>> {
        event.args = passed.iter().map(|&(scalar, lane, _)| (scalar, lane)).collect();
        self.tell_event(&event);
        self.run.events += 1;
        if !self.is_source() {
            let events = std::mem::take(&mut self.trace.events);
            let expected = events.get(self.run.events - 1);
            let stop =
                expected.ok_or(Stop::Halt).and_then(|expected| self.repeat(expected, &event).map(|()| expected.stop));
            self.trace.events = events;
            return stop;
        }
        event.views = self.look(passed, on_others, event.is_exit())?;
        if event.is_rewritable {
            *self.trace.rewritable_calls.entry(event.action).or_default() += 1;
        }
        let stop = event.stop;
        self.trace.events.push(event);
        Ok(stop)
    }

    /// Views of all that unknown code can reach, each after the view that holds a pointer to it. Clobbers some of them.
    fn look(&mut self, passed: &[(Scalar, Lane, Rights)], on_others: Rights, is_exit: bool) -> Step<Vec<View>> {
        let mut reached = Vec::new();
        for &(scalar, lane, rights) in passed.iter().filter(|(scalar, lane, _)| scalar.width == 64 && lane.is_defined())
        {
            if scalar.is_ptr() || Class::of(lane.address()) == Some(Class::Private) {
                let rights = if scalar.is_ptr() { rights } else { Rights { captures: rights.captures, ..on_others } };
                self.add_reached(lane, rights, true, &mut reached)?;
            }
        }
        let (direct, sees_others) = (reached.len(), on_others.reads || on_others.writes);
        if sees_others {
            self.spend(self.memory.objects.len() as u64 / 8)?;
            for (index, object) in self.memory.objects.iter().enumerate() {
                let is_visible = match object.storage {
                    Storage::Shared => object.is_alive || is_exit,
                    Storage::Internal => is_exit,
                    _ => object.has_escaped && object.is_alive,
                };
                if is_visible && object.guards == 0 && !reached[..direct].iter().any(|&(other, _)| other == index) {
                    reached.push((index, Rights { writes: on_others.writes && !object.is_invariant, ..on_others }));
                }
            }
        }
        let mut views = Vec::with_capacity(reached.len());
        while let Some(&(index, rights)) = reached.get(views.len()) {
            let object = &self.memory.objects[index];
            let written = object.pages.iter().filter(|page| page.is_written && rights.reads && object.is_alive);
            let pages: Vec<_> = written.map(|&page| (page.number, *self.memory.cells_of(page))).collect();
            let mut view = View {
                base: object.base,
                size: object.size,
                is_private: object.storage.is_private(),
                is_alive: object.is_alive,
                contents: None,
                clobber: None,
            };
            let fill = (rights.reads && object.is_alive).then(|| object.fill.clone());
            self.spend(1 + 4 * pages.len() as u64)?;
            for pointer in pages.iter().flat_map(|(_, cells)| cells.chunks(8)).filter_map(Cell::pointer) {
                if sees_others && self.memory.find(pointer.address()).is_some() {
                    self.add_reached(pointer, on_others, false, &mut reached)?;
                }
            }
            view.contents = fill.map(|fill| (fill, pages));
            // A local that is passed is most often there to be filled.
            let key = mix(self.run.events as u64, view.base);
            let is_likely =
                view.is_private && views.len() < direct && self.memory.objects[index].storage == Storage::Stack;
            let chance = self.world.style.havoc.max(if is_likely { 248 } else { 0 });
            if rights.writes && view.is_alive && self.world.happens(key, chance) {
                view.clobber = Some(key);
                self.memory.refill(index, Fill::Input(key));
                self.memory.objects[index].was_clobbered = true;
            }
            self.audit.iter_mut().for_each(|audit| audit.note_exposure(index, view.clobber.is_some()));
            views.push(view);
        }
        Ok(views)
    }

    fn add_reached(
        &mut self,
        pointer: Lane,
        mut rights: Rights,
        is_direct: bool,
        reached: &mut Vec<(usize, Rights)>,
    ) -> Step {
        let Some(handle) = self.handle_of(pointer)? else { return Ok(()) };
        let (memory, index) = (&self.memory, self.memory.handles[handle].object);
        let object = &memory.objects[index];
        let is_private = object.storage.is_private();
        if matches!(object.storage, Storage::Constant | Storage::Dissolved) || (is_private && !object.is_alive) {
            return Ok(());
        }
        // A parameter's attributes keep out every pointer that does not come from it.
        let is_admitted =
            memory.lineage(handle).filter(|&handle| memory.handles[handle].is_open).count() == object.guards as usize;
        rights.reads &= is_admitted && self.is_within_limits(index, Purpose::Read);
        rights.writes &= is_admitted && self.is_within_limits(index, Purpose::Write);
        rights.writes &= !object.is_invariant && !memory.is_read_only(handle);
        match reached.iter_mut().find(|(other, _)| *other == index) {
            Some((_, earlier)) if is_direct => {
                (earlier.reads, earlier.writes) = (earlier.reads && rights.reads, earlier.writes && rights.writes);
            }
            Some(_) => {}
            None => reached.push((index, rights)),
        }
        self.memory.objects[index].has_escaped |= is_private && rights.captures && is_admitted;
        self.spend(reached.len() as u64 / 16)
    }
}

impl Event {
    fn plain(action: Action) -> Self {
        Self { action, args: Vec::new(), views: Vec::new(), stop: None, may_halt: false, is_rewritable: false }
    }

    pub fn is_exit(&self) -> bool {
        matches!(self.action, Action::Return | Action::Unwind)
    }
}
