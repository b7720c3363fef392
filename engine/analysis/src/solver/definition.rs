//! The range that a value has by the way it is defined.

use irmill_ir::{AttachmentKind, AttrKind, Const, Flags, GepStep, GlobalKind, Inst, Int, Intrinsic, Linkage, Opcode};
use irmill_ir::{Predicate, Value, little_endian};

use smallvec::SmallVec;

use super::{Solver, Term};
use crate::pointers::{as_gep, null_is_invalid};
use crate::range::{Range, stated_range};

/// Past this many entries, a phi tells nothing.
const MAX_INCOMING: usize = 8;
/// How many definitions deep its entries are looked into.
const ENTRY_DEPTH: u32 = 2;
/// How many phis and selects may pass constants among each other.
const MAX_WEB: usize = 6;
/// The most entries in a table whose extremes are looked for.
const MAX_ENTRIES: usize = 80;
/// How many operations may lie between a phi of pointers and its next value.
const MAX_ADVANCES: u32 = 4;
/// How many uses of a pointer are searched for an access that shows that it is not null.
const MAX_USES: usize = 12;

impl Solver<'_> {
    pub(super) fn by_definition(&self, term: Term, width: u32, depth: u32) -> Range {
        let func = self.func;
        if func.module.types.is_ptr(func.ty(term.value)) {
            if func.module.is_zero(term.value) {
                return Range::exactly(Int::zero(width));
            }
            if self.is_non_null(term, depth) {
                return Range::non_zero(width);
            }
        }
        let computed = term
            .value
            .as_inst()
            .filter(|_| depth > 0)
            .and_then(|inst| self.computed(inst, term.time, width, depth - 1));
        computed.or_else(|| stated_range(func, term.value)).unwrap_or(Range::full(width))
    }

    fn computed(&self, inst: Inst, time: usize, width: u32, depth: u32) -> Option<Range> {
        let (head, operands) = (self.func.head(inst), self.func.operands(inst));
        let term = |index: usize| self.term(operands[index], time);
        let of = |index: usize| self.range_of(term(index), depth);
        match head.op {
            Opcode::And if let Some(mask) = self.func.as_int(operands[1]) => {
                let bits = self.tested_bits(term(0), width);
                let [low, high] = [bits.ones, bits.possible()].map(|bound| (bound & mask).unsigned() as u64);
                Some(
                    of(0)?
                        .binary(head.op, head.flags, Range::exactly(mask))
                        .intersection(Range::between(width, low, high)),
                )
            }
            // As in the midpoint of a binary search, whose ends are known to be in order.
            Opcode::Sub
                if head.flags.contains(Flags::NSW)
                    && self.relation(term(0), term(1), false).decides(Predicate::Sge) == Some(true) =>
            {
                let non_negative = Range::allowed(Predicate::Sge, Range::exactly(Int::zero(width)));
                Some(of(0)?.binary(head.op, head.flags, of(1)?).intersection(non_negative))
            }
            op if op.is_int_binary() => Some(of(0)?.binary(op, head.flags, of(1)?)),
            Opcode::ZExt if head.flags.contains(Flags::NNEG) => {
                let source = of(0)?;
                let non_negative = Range::allowed(Predicate::Sge, Range::exactly(Int::zero(source.width())));
                Some(source.intersection(non_negative).resize(width, false))
            }
            Opcode::ZExt | Opcode::SExt | Opcode::Trunc => Some(of(0)?.resize(width, head.op == Opcode::SExt)),
            Opcode::PtrToInt | Opcode::IntToPtr => of(0).filter(|range| range.width() == width),
            Opcode::ICmp => Some(Range::of_bool(self.compare_terms(head.predicate(), term(0), term(1), depth))),
            Opcode::Select => match of(0)?.single() {
                Some(truth) => of(if truth.is_one() { 1 } else { 2 }),
                None => {
                    Some(self.arm(term(0), true, term(1), depth)?.union(self.arm(term(0), false, term(2), depth)?))
                }
            },
            Opcode::Load => self.among_entries(inst, width),
            Opcode::Phi => self.of_phi(inst, width, depth),
            Opcode::Call => {
                let hull = |signed: bool, pick: fn(i128, i128) -> i128| {
                    let (left, right) = (of(1)?.bounds(signed), of(2)?.bounds(signed));
                    Some(Range::wrapping(width, pick(left[0], right[0]), pick(left[1], right[1])))
                };
                match self.func.intrinsic(inst) {
                    Intrinsic::UMin => hull(false, i128::min),
                    Intrinsic::UMax => hull(false, i128::max),
                    Intrinsic::SMin => hull(true, i128::min),
                    Intrinsic::SMax => hull(true, i128::max),
                    Intrinsic::Abs => {
                        let [low, high] = of(1)?.bounds(true);
                        let limit = (1 << (width - 1)) - i128::from(operands[2] == Value::TRUE);
                        Some(Range::wrapping(width, 0, low.abs().max(high.abs()).min(limit)))
                    }
                    Intrinsic::Ctpop | Intrinsic::Ctlz | Intrinsic::Cttz => Some(Range::wrapping(
                        width,
                        0,
                        i128::from(width) - i128::from(operands.get(2) == Some(&Value::TRUE)),
                    )),
                    Intrinsic::SCmp | Intrinsic::UCmp => Some(Range::wrapping(width, -1, 1)),
                    Intrinsic::Expect => of(1),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The range of an arm of a select, narrowed by the condition that chooses it.
    fn arm(&self, condition: Term, truth: bool, arm: Term, depth: u32) -> Option<Range> {
        let range = self.range_of(arm, depth)?;
        let fact = super::Fact::Truth { condition: condition.value, truth };
        // An undef arm may differ from what the condition saw.
        let narrowed = (!arm.value.is_const()).then(|| self.allowed_by(fact, condition.time, arm, 0)).flatten();
        let narrowed = narrowed.filter(|_| crate::poison::is_well_defined(self.func, arm.value));
        Some(narrowed.map_or(range, |allowed| range.intersection(allowed)))
    }

    /// For a load from a small constant table.
    fn among_entries(&self, load: Inst, width: u32) -> Option<Range> {
        let (module, head) = (&*self.func.module, self.func.head(load));
        let (gep, operands) = as_gep(self.func, self.func.operand(load, 0))?;
        let table = operands[0].as_global().filter(|&id| module.global(id).is_constant && head.is_simple_access())?;
        let Const::Data(bytes) = module.constant(module.definitive_init(table)?)? else { return None };
        let size = module.data_element_size(head.ty).filter(|size| bytes.len() <= MAX_ENTRIES * size)?;
        let keeps_to_entries = |step| matches!(step, Some(GepStep::Scaled(_, scale)) if scale % size as u64 == 0);
        if !module.gep_steps(gep.element(), &operands[1..]).all(keeps_to_entries) || module.types.layout().big_endian {
            return None;
        }
        let entries = bytes.chunks_exact(size).map(|entry| little_endian(entry) as u64);
        Some(Range::between(width, entries.clone().min()?, entries.max()?)).filter(|range| !range.is_full())
    }

    fn of_phi(&self, phi: Inst, width: u32, depth: u32) -> Option<Range> {
        let merges = self.place.map(|(guards, _)| &guards.merges);
        if let Some(known) = merges.and_then(|merges| merges.borrow().get(&phi).copied()) {
            return known;
        }
        // Only a look of full depth is kept. It has steps of its own, so that no earlier question cuts it short.
        let merges = merges.filter(|_| depth >= ENTRY_DEPTH);
        let steps = merges.map(|_| self.steps.take());
        let range = match (self.merged(phi, width, depth), self.among_constants(phi, width)) {
            (Some(merged), Some(constants)) => Some(merged.intersection(constants)),
            (merged, constants) => merged.or(constants),
        };
        if let Some((merges, steps)) = merges.zip(steps) {
            merges.borrow_mut().insert(phi, range);
            self.steps.set(steps);
        }
        range
    }

    /// For a flag or a state: a phi that only constants enter, through phis and selects that may lead round a loop.
    fn among_constants(&self, phi: Inst, width: u32) -> Option<Range> {
        let func = self.func;
        let (mut web, mut next) = (SmallVec::<[Inst; MAX_WEB]>::from_slice(&[phi]), 0);
        let mut constants = SmallVec::<[[u64; 2]; 8]>::new();
        while let Some(&member) = web.get(next) {
            next += 1;
            let operands = &func.operands(member)[usize::from(func.op(member) == Opcode::Select)..];
            if operands.len() > 2 * MAX_INCOMING || !func.is_placed(member) {
                return None;
            }
            for &source in operands.iter().filter(|source| source.as_block().is_none()) {
                match source.as_inst().map(|inst| (inst, func.op(inst))) {
                    Some((inst, _)) if web.contains(&inst) => {}
                    Some((inst, Opcode::Phi | Opcode::Select)) if web.len() < MAX_WEB => web.push(inst),
                    _ => constants.push([func.as_int(source)?.unsigned() as u64; 2]),
                }
            }
        }
        (web.len() > 1).then(|| Range::covering(width, constants))
    }

    /// The union of what a phi that is not on the path is given. Each entry is judged on its own edge.
    fn merged(&self, phi: Inst, width: u32, depth: u32) -> Option<Range> {
        let func = self.func;
        if func.incoming(phi).len() > MAX_INCOMING || !func.is_placed(phi) {
            return None;
        }
        let (mut range, mut climb, mut advances) = (Range::empty(width), None, false);
        for (value, from) in func.incoming(phi) {
            if let Some(add) = func.def(value, Opcode::Add).filter(|&add| func.operand(add, 0) == phi.value())
                && func.as_int(func.operand(add, 1)).is_some_and(|step| !step.is_negative())
                && func.flags(add).intersects(Flags::NO_WRAP)
            {
                climb = Some(climb.unwrap_or(Flags::NO_WRAP) & func.flags(add));
                continue;
            }
            if func.module.types.is_ptr(func.ty(phi)) && self.is_advanced_from(value, phi, MAX_ADVANCES) {
                advances = true;
                continue;
            }
            let mut solver = Solver::new(func);
            if let Some((guards, _)) = self.place.filter(|_| !value.is_const()) {
                solver = solver.at(guards, func.terminator(from)).leaving(from, func.block_of(phi));
            }
            solver.steps.set(self.steps.get());
            range = range.union(solver.range_at(value, 0, depth.min(ENTRY_DEPTH))?);
            self.steps.set(solver.steps.get());
            if range.is_full() {
                return None;
            }
        }
        if advances {
            return (!range.contains(0)).then(|| Range::non_zero(width));
        }
        let Some(flags) = climb else { return Some(range) };
        let above =
            |flag, predicate| if flags.contains(flag) { Range::allowed(predicate, range) } else { Range::full(width) };
        Some(above(Flags::NUW, Predicate::Uge).intersection(above(Flags::NSW, Predicate::Sge)))
    }

    /// Whether a pointer is made from a phi by steps that cannot lead to null.
    fn is_advanced_from(&self, pointer: Value, phi: Inst, depth: u32) -> bool {
        let func = self.func;
        let Some(inst) = pointer.as_inst().filter(|_| depth > 0) else { return false };
        let sources = match (func.op(inst), func.operands(inst)) {
            _ if inst == phi => return true,
            (Opcode::Gep, operands) if self.avoids_null(func.flags(inst), pointer) => &operands[..1],
            (Opcode::Select, operands) => &operands[1..],
            (Opcode::Phi, operands @ ([_, _] | [_, _, _, _])) => operands,
            _ => return false,
        };
        sources.iter().all(|&source| source.as_block().is_some() || self.is_advanced_from(source, phi, depth - 1))
    }

    /// Whether a `getelementptr` with these flags is null only if its base is.
    fn avoids_null(&self, flags: Flags, pointer: Value) -> bool {
        flags.contains(Flags::NUW) || flags.contains(Flags::INBOUNDS) && null_is_invalid(self.func, pointer)
    }

    fn is_non_null(&self, term: Term, depth: u32) -> bool {
        let (func, value) = (self.func, term.value);
        let no_object_at_null = null_is_invalid(func, value);
        let stated = |has: &dyn Fn(AttrKind) -> bool| {
            has(AttrKind::NonNull)
                || no_object_at_null && [AttrKind::Dereferenceable, AttrKind::ByVal].into_iter().any(has)
        };
        if let Some((head, operands)) = as_gep(func, value)
            && self.avoids_null(head.flags, value)
            && depth > 0
            && self.range_at(operands[0], term.time, depth - 1).is_some_and(|base| !base.contains(0))
        {
            return true;
        }
        let by_origin = match (value.as_arg(), value.as_global(), value.as_inst()) {
            (Some(index), ..) => stated(&|kind| func.arg_attr(index, kind).is_some()),
            (_, Some(id), _) => {
                let global = func.module.global(id);
                let is_object = matches!(global.kind, GlobalKind::Variable | GlobalKind::Function);
                let metadata = &func.module.metadata;
                let mut attached = metadata.attachments(global.attachments).iter();
                let is_absolute = attached.any(|one| metadata.attachment_name(one.kind) == b"absolute_symbol");
                no_object_at_null && is_object && global.linkage != Linkage::ExternWeak && !is_absolute
            }
            (.., Some(inst)) => match func.op(inst) {
                Opcode::Alloca => no_object_at_null,
                Opcode::Load => func.attached(inst, AttachmentKind::NONNULL).is_some(),
                op => op.is_call() && stated(&|kind| func.call(inst).result_attr(kind).is_some()),
            },
            _ => false,
        };
        by_origin || no_object_at_null && term.time == 0 && self.was_accessed(value)
    }

    /// Whether a load or store through the pointer has run before the place in question.
    fn was_accessed(&self, pointer: Value) -> bool {
        let (func, Some((guards, at))) = (self.func, self.place) else { return false };
        let accesses = |pointer: Value, user: Inst| {
            func.access(user).is_some_and(|(address, _)| address == pointer)
                && func.head(user).is_simple_access()
                && guards.dom.is_available(func, user.into(), at)
        };
        func.users(pointer).take(MAX_USES).any(|user| match func.op(user) {
            Opcode::Gep if func.flags(user).contains(Flags::INBOUNDS) => {
                func.users(user.into()).take(2).any(|access| accesses(user.into(), access))
            }
            _ => accesses(pointer, user),
        })
    }
}
