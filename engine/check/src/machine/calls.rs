//! Calls, and the frames of defined functions with what their attributes promise.

use irmill_ir::MemoryEffects;
use smallvec::SmallVec;

use super::access::{Place, Purpose};
use super::execute::Frame;
use super::{Machine, decisive};
use crate::address::Class;
use crate::cell::Cell;
use crate::code::{CallSite, Code, Prototype};
use crate::facts::{Contract, Facts, Traits};
use crate::memory::{Fill, Handle};
use crate::program::Callee;
use crate::symbols::Side;
use crate::value::{Lane, Lanes, Origin, Shape, Step, Stop};

/// Each interpreted call is a few frames of the checker's own stack.
const DEEPEST: usize = 280;

const MISTYPED: Stop = Stop::Unknown("a call of a function with another type");

/// A parameter whose attributes bind the function for as long as it runs.
struct Guard<'p> {
    handle: usize,
    pointer: Lane,
    facts: &'p Facts,
    had_escaped: bool,
}

impl Prototype {
    /// For each parameter, its shape and where its lanes are among those of all arguments.
    pub fn spans(&self) -> impl Iterator<Item = (&Shape, std::ops::Range<usize>)> {
        self.params.iter().scan(0, |end, shape| {
            *end += shape.lanes.len();
            Some((&**shape, *end - shape.lanes.len()..*end))
        })
    }
}

impl<'p> Machine<'p> {
    pub(super) fn enforce_all(&mut self, facts: &Facts, shape: &Shape, lanes: &mut [Lane]) -> Step {
        for (lane, scalar) in lanes.iter_mut().zip(shape.scalars()) {
            *lane = self.enforce(facts, scalar, *lane)?;
        }
        Ok(())
    }

    pub(super) fn enforce_params(&mut self, contract: &Contract, prototype: &Prototype, args: &mut [Lane]) -> Step {
        let mut params = contract.params.iter().zip(prototype.spans());
        params.try_for_each(|(facts, (shape, span))| self.enforce_all(facts, shape, &mut args[span]))
    }

    /// Holds the way that a call ended against its attributes.
    pub(super) fn enforce_ending(&mut self, contract: &Contract, shape: &Shape, ending: &mut Step<Lanes>) -> Step {
        match ending {
            Ok(_) if contract.traits.no_return => Err(Stop::Undefined("a return from a `noreturn` function")),
            Ok(result) => self.enforce_all(&contract.result, shape, result),
            Err(Stop::Unwind) if contract.traits.no_unwind => {
                self.note_remedy(self.run.unwinds, 0);
                Err(Stop::Undefined("an exception out of a `nounwind` function"))
            }
            Err(_) => Ok(()),
        }
    }

    pub(super) fn call(&mut self, frame: Frame<'p>, site: &'p CallSite) -> Step<Lanes> {
        let program = self.program;
        let mut args = Vec::with_capacity(site.args.len());
        for (&slot, shape) in site.args.iter().zip(&site.prototype.params) {
            args.extend_from_slice(self.lanes(frame, slot, shape.lanes.len()));
        }
        let address = decisive(self.get(frame, site.callee), "a call of undef or poison")? as u64;
        let symbol = program.symbols.at(address);
        let callee = symbol.map(|symbol| program.callee(self.side(), symbol));
        // An optimizer adds to a library call what the function's specification says of its arguments.
        if self.is_source() || !matches!(callee, Some(Callee::External(external)) if external.is_rewritable) {
            self.enforce_params(&site.contract, &site.prototype, &mut args)?;
        }
        let audited_calls = self.audit.as_mut().map(|audit| audit.begin_call(site.aliasing));
        let mut ending = match (callee, symbol) {
            (Some(&Callee::Defined(side)), Some(symbol)) => {
                self.call_defined(program.code(side, program.symbols.nearest(side, symbol).1), site, &mut args)
            }
            (Some(&Callee::Builtin(_, digest)), _) if digest != Some(site.prototype.digest) => Err(MISTYPED),
            (Some(Callee::Builtin(builtin, _)), Some(symbol)) => {
                let (side, id) = program.symbols.nearest(Side::Before, symbol);
                self.run.modelled_calls += u32::from(program.module(side).has_body(id));
                self.call_builtin(builtin, address, site, &args)
            }
            (Some(Callee::External(external)), _) => self.call_unknown(address, Some(external), site, &mut args),
            (None, _) if matches!(Class::of(address), Some(Class::Shared | Class::Assembly)) => {
                self.call_unknown(address, None, site, &mut args)
            }
            _ => Err(Stop::Undefined("a call of what is not a function")),
        };
        if let Some((audit, outer)) = self.audit.as_mut().zip(audited_calls) {
            audit.end_call(outer);
        }
        self.enforce_ending(&site.contract, &site.prototype.result, &mut ending)?;
        ending
    }

    fn call_defined(&mut self, code: &'p Code, site: &'p CallSite, args: &mut [Lane]) -> Step<Lanes> {
        if code.prototype.digest != site.prototype.digest {
            return Err(MISTYPED);
        }
        if code.prototype.convention != site.prototype.convention {
            return Err(Stop::Undefined("a call with the wrong calling convention"));
        }
        if let Some(calls) = &mut self.calls {
            calls.push((code, args[..].into()));
        }
        self.enter(code, args, Some(site))
    }

    /// The copy that `byval` stands for.
    pub(super) fn copy_argument(&mut self, pointer: Lane, size: u64, align: u64) -> Step<Lane> {
        let object = self.allocate_local(size.into(), align.max(16))?;
        if size != 0 {
            let from = self.reach(pointer, size, Purpose::Read, None)?;
            self.copy(Place { object, offset: 0, ..from }, from, size)?;
        }
        Ok(self.memory.start_of(object))
    }

    /// Ends the stack objects from this one on.
    pub(super) fn release_locals(&mut self, first: usize) {
        for object in self.run.locals.drain(first..) {
            self.memory.objects[object].is_alive = false;
        }
    }

    /// Runs a defined function. The one under test has no `site`.
    pub(super) fn enter(&mut self, code: &'p Code, args: &mut [Lane], site: Option<&'p CallSite>) -> Step<Lanes> {
        if self.run.depth == DEEPEST {
            return Err(Stop::OutOfSteps);
        }
        self.spend(4)?;
        let (outer, first_local, base) = (self.run.limits, self.run.locals.len(), self.run.top);
        let guards = self.open_frame(code, args, site)?;
        let hidden = if site.is_some_and(|site| site.is_tail) { outer.first_local..first_local } else { 0..0 };
        self.hide(hidden.clone(), true);

        (self.run.top, self.run.depth) = (base + code.frame_lanes as usize, self.run.depth + 1);
        if self.stack.len() < self.run.top {
            self.stack.resize(self.run.top, Lane::POISON);
        }
        let count = code.prototype.spans().last().map_or(0, |(_, span)| span.end);
        self.stack[base..][..count].copy_from_slice(&args[..count]);
        let is_subject = code.side == self.side() && code.id == self.run.subject;
        let mut ending = self.execute(Frame { code, base, is_subject });
        (self.run.top, self.run.depth, self.run.limits) = (base, self.run.depth - 1, outer);

        if matches!(ending, Ok(_) | Err(Stop::Unwind)) {
            self.hide(hidden, false);
            self.enforce_ending(&code.contract, &code.prototype.result, &mut ending)?;
            self.close_guards(&guards, ending.is_err())?;
            self.release_locals(first_local);
        }
        if let Ok([result]) = ending.as_deref()
            && let Some((_, (_, span))) =
                code.contract.params.iter().zip(code.prototype.spans()).find(|(facts, _)| facts.is_returned)
            && args
                .get(span.start)
                .is_some_and(|arg| arg.is_defined() && result.is_defined() && arg.bits != result.bits)
        {
            return Err(Stop::Undefined("a result that is not the `returned` argument"));
        }
        ending
    }

    fn hide(&mut self, locals: std::ops::Range<usize>, is_hidden: bool) {
        self.run.locals[locals].iter().for_each(|&object| self.memory.objects[object].is_hidden = is_hidden);
    }

    #[inline(never)]
    fn open_frame(
        &mut self,
        code: &'p Code,
        args: &mut [Lane],
        site: Option<&'p CallSite>,
    ) -> Step<SmallVec<[Guard<'p>; 2]>> {
        let (first_object, first_local) = (self.memory.objects.len(), self.run.locals.len());
        self.enforce_params(&code.contract, &code.prototype, args)?;
        let mut guards = SmallVec::new();
        for (index, (shape, span)) in code.prototype.spans().enumerate() {
            if !matches!(shape.lanes[..], [(scalar, _)] if scalar.is_ptr()) {
                continue;
            }
            let (facts, arg) = (&code.contract.params[index], &mut args[span.start]);
            if let Some(size) = facts.by_value {
                *arg = self.copy_argument(*arg, size, facts.align)?;
            } else if site.is_none() && arg.is_defined() {
                self.handle_of(*arg)?;
            }
            guards.extend(self.open_guard(facts, arg)?);
            if let Some(site) = site.filter(|site| site.contract.params[index] != *facts) {
                guards.extend(self.open_guard(&site.contract.params[index], arg)?);
            }
        }
        let variadic = code.prototype.fixed.map(|fixed| self.spill_variadic(fixed, args, site)).transpose()?.flatten();
        let limits = &mut self.run.limits;
        (limits.first_local, limits.variadic) = (first_local, variadic);
        for &Traits { effects, will_return, .. } in
            [&code.contract].into_iter().chain(site.map(|site| &site.contract)).map(|contract| &contract.traits)
        {
            let visible = effects.and(MemoryEffects::VISIBLE);
            limits.effects = limits.effects.and(effects.or(MemoryEffects::ARGUMENTS));
            limits.first_readable =
                (!visible.reads() && !visible.writes()).then_some(first_object).or(limits.first_readable);
            limits.first_writable = (!visible.writes()).then_some(first_object).or(limits.first_writable);
            limits.will_return |= will_return;
        }
        Ok(guards)
    }

    fn open_guard(&mut self, facts: &'p Facts, arg: &mut Lane) -> Step<Option<Guard<'p>>> {
        let binds =
            facts.no_alias || facts.no_write || facts.no_capture || facts.dead_on_return || facts.dead_on_unwind;
        let Some(from) = (if binds && arg.is_defined() { self.handle_of(*arg)? } else { None }) else {
            return Ok(None);
        };
        let memory = &mut self.memory;
        let (object, handle) = (memory.handles[from].object, memory.handles.len());
        let parent = memory.lineage(from).find(|&handle| memory.handles[handle].is_open);
        memory.handles.push(Handle { object, parent, is_open: true, no_write: facts.no_write });
        memory.objects[object].guards += 1;
        arg.origin = Origin::of_handle(handle);
        if let Some(audit) = self.audit.as_mut().filter(|_| facts.no_alias) {
            audit.open(handle);
        }
        Ok(Some(Guard { handle, pointer: *arg, facts, had_escaped: memory.objects[object].has_escaped }))
    }

    #[inline(never)]
    fn close_guards(&mut self, guards: &[Guard], is_unwinding: bool) -> Step {
        for &Guard { handle, pointer, facts, had_escaped } in guards.iter().rev() {
            self.memory.handles[handle].is_open = false;
            let index = self.memory.handles[handle].object;
            let object = &mut self.memory.objects[index];
            object.guards -= 1;
            object.has_escaped &= had_escaped || !(facts.no_capture || facts.no_write);
            self.audit.iter_mut().for_each(|audit| audit.close(handle));
            if self.is_source() && (facts.dead_on_return || (facts.dead_on_unwind && is_unwinding)) {
                match facts.dereferenceable {
                    0 => self.memory.refill(index, Fill::Undef),
                    len => self.locate(pointer, len).and_then(|place| self.fill(place, len, Cell::UNDEF))?,
                }
            }
        }
        Ok(())
    }

    /// Lays out the arguments for `...` as x86-64 does those that it has no registers for. `None` if it cannot.
    fn spill_variadic(&mut self, fixed: usize, args: &[Lane], site: Option<&CallSite>) -> Step<Option<Lane>> {
        let Some(site) = site else { return Ok(Some(Lane::new(Class::Shared.address(0).into()))) };
        let extra = || site.prototype.spans().zip(&site.contract.params).skip(fixed);
        if extra().any(|((shape, _), facts)| shape.lanes.len() != 1 || shape.size > 8 || facts.by_value.is_some()) {
            return Ok(None);
        }
        let object = self.allocate_local(8 * extra().count() as u128, 16)?;
        for (((shape, span), _), offset) in extra().zip((0..).step_by(8)) {
            let handle = self.memory.objects[object].root;
            self.write_lane(Place { handle, object, offset }, shape.lanes[0].0, args[span.start]);
        }
        Ok(Some(self.memory.start_of(object)))
    }
}
