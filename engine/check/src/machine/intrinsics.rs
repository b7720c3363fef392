//! The functions that the machine runs itself: LLVM's intrinsics here, and those of the C library in `library`.

use irmill_ir::{Flags, Intrinsic, Opcode};
use smallvec::smallvec;

use super::access::{Place, Purpose};
use super::events::FOREIGN_SELECTOR;
use super::{Machine, decisive};
use crate::builtins::Builtin;
use crate::cell::Cell;
use crate::code::CallSite;
use crate::facts::Facts;
use crate::memory::{Fill, Storage};
use crate::ops::{self, floats, ints, x86};
use crate::tape::Operation;
use crate::value::{Lane, Lanes, Scalar, Shape, Step, Stop};

/// The size of a `va_list` on x86-64.
const VA_LIST_BYTES: u64 = 24;

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn call_builtin(
        &mut self,
        builtin: &Builtin,
        address: u64,
        site: &CallSite,
        args: &[Lane],
    ) -> Step<Lanes> {
        let result = &site.prototype.result;
        match *builtin {
            Builtin::Intrinsic(intrinsic) => self.intrinsic(intrinsic, site, args),
            Builtin::Library(ref function) => self.library(function, site, args),
            Builtin::Transparent => Ok(args.iter().take(result.lanes.len()).copied().collect()),
            Builtin::StackSave => Ok(smallvec![Lane::default()]),
            Builtin::FirstActiveLane => {
                let (lanes, none_is_poison) = (&args[..args.len() - 1], args[args.len() - 1].bits == 1);
                let first = lanes.iter().position(|lane| lane.bits != 0 || !lane.is_defined()).unwrap_or(lanes.len());
                let count = Lane::new(first as u128)
                    .poison_if(lanes.get(first).map_or(none_is_poison, |lane| !lane.is_defined()));
                Ok(smallvec![count])
            }
            Builtin::Reverse => Ok(args.iter().rev().copied().collect()),
            Builtin::X86(instruction) => self.x86(instruction, site, args),
            Builtin::Opaque if self.is_source() => {
                self.trace.queried.insert(address);
                let is_poison = args.iter().any(|arg| arg.is_poison());
                Ok(result.scalars().map(|scalar| ops::loose(scalar.width).poison_if(is_poison)).collect())
            }
            // The source has shown that nothing depends on what this returns.
            Builtin::Opaque if self.trace.queried.contains(&address) => {
                Ok(result.scalars().map(|_| Lane::default()).collect())
            }
            Builtin::IsFpClass => Ok(self.lanewise(site, args, |[from, _], args| {
                let (classes, asked) = (floats::classes(from, args[0]), args[1].bits as u32);
                let answer = Lane::new((classes & asked != 0).into());
                if args[0].is_poison() || (classes & asked != 0 && classes & !asked != 0) {
                    ops::blurred(args, 1, false).unwrap_or(answer)
                } else {
                    answer
                }
            })),
            Builtin::PtrMask => Ok(self.lanewise(site, args, |_, args| {
                ops::blurred(args, 64, false).unwrap_or(Lane { bits: args[0].bits & args[1].bits, ..args[0] })
            })),
            Builtin::TypeIdFor => Ok(smallvec![Lane::new(FOREIGN_SELECTOR + (args[0].bits >> 32 & 0x7fff_ffff))]),
            Builtin::VaStart => {
                let area = self.run.limits.variadic.ok_or(Stop::Unknown("an aggregate that is passed for `...`"))?;
                let place = self.reach(args[0], VA_LIST_BYTES, Purpose::Write, None)?;
                // The offsets say that all registers are used up.
                for (offset, lane) in [(0, Lane::new(176 << 32 | 48)), (8, area), (16, Lane::default())] {
                    self.write_lane(Place { offset: place.offset + offset, ..place }, Scalar::PTR, lane);
                }
                Ok(Lanes::new())
            }
            Builtin::VaCopy => {
                self.move_bytes([args[0], args[1], Lane::new(VA_LIST_BYTES.into())], true).map(|()| Lanes::new())
            }
            Builtin::Opaque | Builtin::Unsupported => Err(Stop::Unknown("an intrinsic that the checker does not know")),
        }
    }

    /// Which lanes a poisoned one reaches is not specified. So it spoils all in the source, and none in the target.
    fn x86(&mut self, instruction: x86::Instruction, site: &CallSite, args: &[Lane]) -> Step<Lanes> {
        let (prototype, unknown) = (&site.prototype, Stop::Unknown("an intrinsic that the checker does not know"));
        let width = |shape: &Shape| shape.scalars().next().map(|scalar| scalar.width).ok_or(unknown);
        let widths = [width(prototype.params.first().ok_or(unknown)?)?, width(&prototype.result)?];
        let blurred = ops::blurred(args, widths[1], false).filter(|_| self.is_source());
        let operands =
            Vec::from_iter(prototype.spans().map(|(_, span)| args[span].iter().map(|arg| arg.bits).collect()));
        let lane = |lane| blurred.or_else(|| instruction.lane(lane, widths, &operands).map(Lane::new)).ok_or(unknown);
        (0..prototype.result.lanes.len()).map(lane).collect()
    }

    /// Applies `compute` to each lane. It is given the types of the first operand and of the result.
    pub(super) fn lanewise(
        &mut self,
        site: &CallSite,
        args: &[Lane],
        compute: impl Fn([Scalar; 2], &[Lane]) -> Lane,
    ) -> Lanes {
        self.lanewise_as(Operation::Opaque, site, args, compute)
    }

    fn lanewise_as(
        &mut self,
        operation: Operation,
        site: &CallSite,
        args: &[Lane],
        compute: impl Fn([Scalar; 2], &[Lane]) -> Lane,
    ) -> Lanes {
        let prototype = &site.prototype;
        let mut result = Lanes::new();
        for (lane, to) in prototype.result.scalars().enumerate() {
            let of_lane =
                |(_, span): (_, std::ops::Range<usize>)| args.get((span.start + lane).min(span.end.checked_sub(1)?));
            let operands: Lanes =
                prototype.spans().filter_map(of_lane).map(|&arg| self.resolve_unknown_bits(arg)).collect();
            let from = prototype.params[0].lanes[0].0;
            let lane = self.resolve_unknown_bits(compute([from, to], &operands));
            result.push(self.derived(operation, [from.width, to.width], &operands, lane));
        }
        result
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, site: &CallSite, args: &[Lane]) -> Step<Lanes> {
        match intrinsic {
            Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => {
                let handle = args.last().and_then(|pointer| pointer.origin.handle());
                let object = handle.map(|handle| self.memory.handles[handle].object);
                if let Some(index) = object.filter(|&object| self.memory.objects[object].storage == Storage::Stack) {
                    self.memory.refill(index, Fill::Undef);
                    let object = &mut self.memory.objects[index];
                    (object.is_alive, object.has_escaped) = (intrinsic == Intrinsic::LifetimeStart, false);
                }
            }
            Intrinsic::Assume if decisive(args[0], "an `assume` of undef or poison")? == 0 => {
                self.note_remedy(args[0], 1);
                return Err(Stop::Undefined("an `assume` that is false"));
            }
            Intrinsic::Assume => {}
            Intrinsic::IsConstant if self.is_source() => return Ok(smallvec![self.freeze(Lane::POISON, 1)]),
            Intrinsic::IsConstant => return Ok(smallvec![Lane::new(0)]),
            Intrinsic::Memcpy | Intrinsic::Memmove => {
                self.move_bytes([args[0], args[1], args[2]], intrinsic == Intrinsic::Memmove)?;
                if args[3].bits == 1 {
                    self.transfer_volatile(Some(args[1]), args[0], args[2])?;
                }
            }
            Intrinsic::Memset => {
                self.set_bytes([args[0], args[1], args[2]])?;
                if args[3].bits == 1 {
                    self.transfer_volatile(None, args[0], args[2])?;
                }
            }
            Intrinsic::MaskedLoad | Intrinsic::MaskedGather | Intrinsic::MaskedStore | Intrinsic::MaskedScatter => {
                return self.masked(intrinsic, site, args);
            }
            _ => return self.arithmetic(intrinsic, site, args),
        }
        Ok(Lanes::new())
    }

    fn arithmetic(&mut self, intrinsic: Intrinsic, site: &CallSite, args: &[Lane]) -> Step<Lanes> {
        let scalar = site.prototype.params[0].lanes[0].0;
        if let Some((op, flag)) = intrinsic.checked_operation() {
            let args: Lanes = args.iter().map(|&arg| self.resolve_unknown_bits(arg)).collect();
            let (left, right) = args.split_at(args.len() / 2);
            let (mut values, mut overflows, is_signed) = (Lanes::new(), Lanes::new(), flag == Flags::NSW);
            for pair @ [left, right] in left.iter().zip(right).map(|(&left, &right)| [left, right]) {
                values.push(self.binary(op, Flags::NONE, scalar, pair)?);
                let exact = Lane::new(ints::overflows(op, is_signed, scalar.width, left.bits, right.bits).into());
                let overflow = ops::blurred(&pair, 1, false).unwrap_or(exact);
                overflows.push(self.derived(Operation::Overflow(op, is_signed), [scalar.width, 1], &pair, overflow));
            }
            values.append(&mut overflows);
            return Ok(values);
        }
        let compute = |intrinsic, [from, to]: [Scalar; 2], args: &[Lane]| match from.kind.is_float() {
            true => floats::intrinsic(intrinsic, site.flags, [from, to], args),
            false => ints::intrinsic(intrinsic, [from.width, to.width], args),
        };
        let (op, step) = match intrinsic {
            Intrinsic::ReduceAdd => (Opcode::Add, Intrinsic::None),
            Intrinsic::ReduceMul => (Opcode::Mul, Intrinsic::None),
            Intrinsic::ReduceAnd => (Opcode::And, Intrinsic::None),
            Intrinsic::ReduceOr => (Opcode::Or, Intrinsic::None),
            Intrinsic::ReduceXor => (Opcode::Xor, Intrinsic::None),
            Intrinsic::ReduceFAdd => (Opcode::FAdd, Intrinsic::None),
            Intrinsic::ReduceFMul => (Opcode::FMul, Intrinsic::None),
            Intrinsic::ReduceSMax => (Opcode::None, Intrinsic::SMax),
            Intrinsic::ReduceSMin => (Opcode::None, Intrinsic::SMin),
            Intrinsic::ReduceUMax => (Opcode::None, Intrinsic::UMax),
            Intrinsic::ReduceUMin => (Opcode::None, Intrinsic::UMin),
            Intrinsic::ReduceFMax => (Opcode::None, Intrinsic::MaxNum),
            Intrinsic::ReduceFMin => (Opcode::None, Intrinsic::MinNum),
            _ => {
                let operation =
                    if scalar.kind.is_float() { Operation::Opaque } else { Operation::Intrinsic(intrinsic) };
                return Ok(self.lanewise_as(operation, site, args, |scalars, args| compute(intrinsic, scalars, args)));
            }
        };
        let mut total = self.resolve_unknown_bits(args[0]);
        for &lane in &args[1..] {
            let pair = [total, self.resolve_unknown_bits(lane)];
            total = match op {
                Opcode::None => self.resolve_unknown_bits(compute(step, [scalar; 2], &pair)),
                _ => self.binary(op, site.flags, scalar, pair)?,
            };
        }
        Ok(smallvec![total])
    }

    /// The alignment is an attribute of the pointer, which is poison by now if it is not kept.
    fn masked(&mut self, intrinsic: Intrinsic, site: &CallSite, args: &[Lane]) -> Step<Lanes> {
        let is_load = matches!(intrinsic, Intrinsic::MaskedLoad | Intrinsic::MaskedGather);
        let params: Vec<_> = site.prototype.spans().map(|(shape, span)| (shape, &args[span])).collect();
        let ((shape, values), (_, pointers), (_, mask)) = match params[..] {
            [pointers, mask, values] if is_load && !values.0.is_packed => (values, pointers, mask),
            [values, pointers, mask] if !is_load && !values.0.is_packed => (values, pointers, mask),
            _ => return Err(Stop::Unknown("a masked access of a form that the checker does not know")),
        };
        let mut result = Lanes::from_slice(if is_load { values } else { &[] });
        for (lane, &(scalar, offset)) in shape.lanes.iter().enumerate() {
            if decisive(self.resolve_unknown_bits(mask[lane]), "a mask that is undef or poison")? == 0 {
                continue;
            }
            let pointer = match pointers {
                &[first] => Lane { bits: first.address().wrapping_add(offset).into(), ..first },
                _ => pointers[lane],
            };
            let place =
                self.reach(pointer, scalar.bytes() as u64, if is_load { Purpose::Read } else { Purpose::Write }, None)?;
            match is_load {
                true => result[lane] = self.read_lane(place, scalar, &Facts::default(), site.site),
                false => self.write_lane(place, scalar, values[lane]),
            }
        }
        Ok(result)
    }

    pub(super) fn move_bytes(&mut self, [to, from, len]: [Lane; 3], may_overlap: bool) -> Step {
        let len = decisive(len, "a length that is undef or poison")? as u64;
        if len == 0 {
            return Ok(());
        }
        let (from, to) = (self.reach(from, len, Purpose::Read, None)?, self.reach(to, len, Purpose::Write, None)?);
        if !may_overlap && to.object == from.object && (1..len).contains(&to.offset.abs_diff(from.offset)) {
            return Err(Stop::Undefined("a `memcpy` whose ranges overlap"));
        }
        self.copy(to, from, len)
    }

    pub(super) fn set_bytes(&mut self, [to, byte, len]: [Lane; 3]) -> Step {
        let (len, mut cell) = (decisive(len, "a length that is undef or poison")? as u64, [Cell::ZERO]);
        if len == 0 {
            return Ok(());
        }
        Cell::encode(byte, &mut cell);
        let place = self.reach(to, len, Purpose::Write, None)?;
        self.fill(place, len, cell[0])
    }
}
