//! `separate-fields`: moves the fields of a stack slot that lie beside an indexed array into a slot of their own, which
//! `sroa` can then promote. The counters of a queue, or of an array's iterator, are such fields.

use std::ops::Range;

use irmill_analysis::pointers::{alloca_size, as_gep, base_and_offset, is_sanitized, is_static_alloca};
use irmill_analysis::solver::{Guards, Solver};
use irmill_ir::{Align, Flags, Func, GepStep, Inst, Intrinsic, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use crate::Context;
use crate::edit::{Builder, bulk_call, erase_if_dead, set_pointer_aligns};
use crate::sroa::debug::Declarations;

/// How many uses of a slot are looked at.
const MAX_USES: usize = 96;
/// No sum of offsets this small can wrap.
const MAX_OFFSET: i128 = 1 << 40;

/// An access at a constant offset, and which of its operands is the address.
struct Fixed {
    inst: Inst,
    operand: usize,
    bytes: Range<i64>,
}

/// All that is done with a slot whose address goes nowhere else.
#[derive(Default)]
struct Uses {
    fixed: Vec<Fixed>,
    indexed: SmallVec<[Inst; 4]>,
    markers: SmallVec<[Inst; 4]>,
}

pub fn separate_fields(func: &mut Func, cx: &mut Context) {
    let slots =
        func.insts_of([Opcode::Alloca]).filter(|&slot| is_static_alloca(func, slot) && func.ty(slot) == TypeId::PTR);
    let is_mixed = |(_, uses): &(Inst, Uses)| !uses.indexed.is_empty() && !uses.fixed.is_empty();
    let mixed: Vec<_> = slots.filter_map(|slot| Some((slot, Uses::of(func, slot)?))).filter(is_mixed).collect();
    if mixed.is_empty() || is_sanitized(func) || func.module.types.index_bits(TypeId::PTR) != 64 {
        return;
    }
    let dom = cx.dom(func);
    let (guards, mut declarations) = (Guards::new(func, &dom), Declarations::of(func));
    for (slot, _) in mixed {
        // A copy between two slots may have been cut up by now.
        if let Some(uses) = Uses::of(func, slot)
            && uses.indexed.iter().all(|&access| dom.is_reachable(func.block_of(access)))
            && let Some(array) = uses.array(func, &guards, slot)
        {
            // A debugger would show the old slot's stale bytes for the fields that have moved.
            declarations.forget(func, slot);
            uses.separate(func, slot, &array);
            cx.count("slots separated");
        }
    }
}

impl Uses {
    fn of(func: &Func, slot: Inst) -> Option<Self> {
        let (mut uses, mut work, mut steps): (_, SmallVec<[Inst; 8]>, _) = (Self::default(), smallvec![slot], 0);
        while let Some(pointer) = work.pop() {
            for operand in func.uses(pointer.into()) {
                let (inst, operand) = (func.user(operand), func.operand_index(operand));
                let (head, intrinsic) = (func.head(inst), func.intrinsic(inst));
                steps += 1;
                let size = match (head.op, operand) {
                    _ if steps > MAX_USES => return None,
                    (Opcode::Gep, 0) if head.ty == TypeId::PTR => {
                        work.push(inst);
                        continue;
                    }
                    _ if intrinsic.is_lifetime() => {
                        uses.markers.push(inst);
                        continue;
                    }
                    (Opcode::Load, 0) | (Opcode::Store, 1) if head.is_simple_access() => {
                        func.module.types.store_size(func.access(inst)?.1)?
                    }
                    _ if matches!(intrinsic, Intrinsic::Memcpy | Intrinsic::Memset)
                        && !func.call(inst).is_volatile() =>
                    {
                        let is_first_side = uses.fixed.iter().all(|other| other.inst != inst);
                        func.as_int(func.operand(inst, 3))?.to_u64().filter(|_| is_first_side)?
                    }
                    _ => return None,
                };
                match base_and_offset(func, pointer.into()) {
                    (base, start) if base == slot.into() => {
                        uses.fixed.push(Fixed { inst, operand, bytes: start..start.checked_add_unsigned(size)? });
                    }
                    _ if head.op == Opcode::Call => return None,
                    _ => uses.indexed.push(inst),
                }
            }
        }
        Some(uses)
    }

    /// The bytes that must stay together: all that an indexed access can reach, and the loads and stores that reach
    /// into those. `None` if no load lies outside them.
    fn array(&self, func: &Func, guards: &Guards, slot: Inst) -> Option<Range<i64>> {
        let size = alloca_size(func, slot).filter(|&size| i128::from(size) < MAX_OFFSET)? as i64;
        let mut array = Range { start: size, end: 0 };
        for &access in &self.indexed {
            let [low, high] = reach(func, &Solver::new(func).at(guards, access), access, slot, size)?;
            array = array.start.min(low)..array.end.max(high);
        }
        let single = || self.fixed.iter().filter(|fixed| func.op(fixed.inst) != Opcode::Call);
        let is_astride = |array: &Range<i64>, bytes: &Range<i64>| {
            overlap(array, bytes) && (bytes.start < array.start || bytes.end > array.end)
        };
        while let Some(Fixed { bytes, .. }) = single().find(|fixed| is_astride(&array, &fixed.bytes)) {
            array = array.start.min(bytes.start)..array.end.max(bytes.end);
        }
        let frees_load = single().any(|fixed| func.op(fixed.inst) == Opcode::Load && !overlap(&array, &fixed.bytes));
        Some(array).filter(|array| frees_load && !array.is_empty())
    }

    /// Each byte is kept in one of the two slots, at the offset that it had, and all its accesses go there.
    fn separate(self, func: &mut Func, slot: Inst, array: &Range<i64>) {
        let fields = func.duplicate(slot, |operand| operand);
        func.place_before(fields, slot);
        for marker in self.markers {
            let twin = func.duplicate(marker, |operand| if operand == slot.into() { fields.into() } else { operand });
            func.place_before(twin, marker);
        }
        for Fixed { inst, operand, bytes } in self.fixed {
            let old = func.operand(inst, operand);
            if !overlap(array, &bytes) {
                let address = Builder::new(func, inst).offset_by(fields.into(), bytes.start, Flags::NONE);
                func.set_operand(inst, operand, address);
            } else if bytes.start < array.start || bytes.end > array.end {
                let cuts = [bytes.start, array.start.max(bytes.start), array.end.min(bytes.end), bytes.end];
                for (piece, home) in
                    cuts.windows(2).zip([fields, slot, fields]).filter(|(piece, _)| piece[0] < piece[1])
                {
                    add_piece(func, inst, operand, home.into(), piece[0]..piece[1], piece[0] - bytes.start);
                }
                func.erase(inst);
            }
            erase_if_dead(func, old);
        }
    }
}

fn overlap(one: &Range<i64>, other: &Range<i64>) -> bool {
    one.start < other.end && other.start < one.end
}

/// The first byte of a slot that an access may touch, and the one after the last. Touching any outside it is undefined.
fn reach(func: &Func, solver: &Solver, access: Inst, slot: Inst, size: i64) -> Option<[i64; 2]> {
    let (mut pointer, ty) = func.access(access)?;
    let [mut low, mut high] = [0, i128::from(func.module.types.store_size(ty)?)];
    while pointer != slot.into() {
        let (head, operands) = as_gep(func, pointer)?;
        for step in func.module.gep_steps(head.element(), &operands[1..]) {
            let [least, most] = match step? {
                GepStep::Field(offset) => [i128::from(offset); 2],
                GepStep::Scaled(index, scale) => {
                    let bounds = solver.range(index).filter(|range| !range.is_empty())?.bounds(true);
                    // With these flags, a step backwards or out of the slot gives poison.
                    let goes_forward = head.flags.contains(Flags::INBOUNDS | Flags::NUW);
                    let offsets = bounds.map(|bound| bound * i128::from(scale));
                    if goes_forward { offsets.map(|offset| offset.clamp(0, size.into())) } else { offsets }
                }
            };
            if least < -MAX_OFFSET || most > MAX_OFFSET {
                return None;
            }
            (low, high) = (low + least, high + most);
        }
        pointer = operands[0];
    }
    Some([low, high].map(|end| end.clamp(0, size.into()) as i64))
}

/// Repeats a part of a copy or fill, which starts `skipped` bytes in, with these bytes of `home` as the given operand.
fn add_piece(func: &mut Func, whole: Inst, operand: usize, home: Value, bytes: Range<i64>, skipped: i64) {
    let (intrinsic, [_, to, source, length]) = (func.intrinsic(whole), func.leading(whole));
    let copies = intrinsic == Intrinsic::Memcpy;
    let aligns: [Align; 2] = [0, 1].map(|index| func.call(whole).arg_align(index).at_offset(skipped as u64));
    let mut builder = Builder::new(func, whole);
    let mut side = |index: usize, value: Value| match () {
        () if index == operand => builder.offset_by(home, bytes.start, Flags::NONE),
        () if index == 1 || copies => builder.offset_by(value, skipped, Flags::NONE),
        () => value,
    };
    let (to, source) = (side(1, to), side(2, source));
    let ty = func.ty(length);
    let length = func.module.int(ty, (bytes.end - bytes.start).into());
    let (head, operands) = bulk_call(func, intrinsic, [to, source, length]);
    let piece = func.insert(whole, head, &operands);
    set_pointer_aligns(func, piece, [Some(aligns[0]), copies.then_some(aligns[1])]);
}
