//! Removes a stack slot that is copied whole, by letting the other side of the copy stand for it.

use irmill_analysis::alias::{Alias, Location, is_constant_memory, may_change_type};
use irmill_analysis::pointers::{alloca_size, is_dereferenceable, is_sanitized, stated_align, underlying_object};
use irmill_ir::{Align, AttachmentKind, AttrKind, Block, DomTree, Flags, Func, Inst, Intrinsic, MdId, Opcode, Value};
use smallvec::{SmallVec, smallvec};

use crate::Context;
use crate::edit::{Builder, erase_with_operands};
use crate::library::is_library_function;
use crate::memory::accesses::{Bytes, may_repeat};
use crate::memory::dse::Ends;

/// How many uses of a slot are looked at, and how many instructions or blocks are searched.
const MAX_STEPS: usize = 96;

type Insts = SmallVec<[Inst; 8]>;

/// All that is done with a slot whose address nothing keeps or compares.
#[derive(Default)]
struct Uses {
    readers: Insts,
    writers: Insts,
    markers: Insts,
    addresses: Insts,
}

impl Uses {
    /// The copy is left out.
    fn of(func: &Func, slot: Inst, copy: Inst) -> Option<Self> {
        let (mut uses, mut work, mut steps): (_, Insts, _) = (Self::default(), smallvec![slot], 0);
        while let Some(pointer) = work.pop() {
            for operand in func.uses(pointer.into()) {
                let (user, index) = (func.user(operand), func.operand_index(operand));
                let head = func.head(user);
                steps += 1;
                let list = match (head.op, index) {
                    _ if steps > MAX_STEPS => return None,
                    _ if user == copy => continue,
                    (Opcode::Gep, 0) if func.module.types.is_ptr(head.ty) => {
                        work.push(user);
                        &mut uses.addresses
                    }
                    (Opcode::Load, _) if head.is_simple_access() => &mut uses.readers,
                    (Opcode::Store, 1) if head.is_simple_access() => &mut uses.writers,
                    _ if func.intrinsic(user).is_lifetime() => &mut uses.markers,
                    (Opcode::Call | Opcode::Invoke, 1..) => {
                        let call = Some(func.call(user)).filter(|call| index <= call.args.len())?;
                        if call.may_capture(index - 1) || call.is_volatile() {
                            return None;
                        }
                        let has = |kind| call.arg_attr(index - 1, kind).is_some();
                        let only_reads = has(AttrKind::ReadOnly)
                            || has(AttrKind::ByVal)
                            || call.intrinsic().is_bulk_memory() && index == 2;
                        if only_reads { &mut uses.readers } else { &mut uses.writers }
                    }
                    _ => return None,
                };
                list.push(user);
            }
        }
        Some(uses)
    }

    fn accesses(&self) -> impl Iterator<Item = Inst> + Clone {
        self.readers.iter().chain(&self.writers).copied()
    }

    /// Whether a callee, whose tags cannot be taken away, may access the slot as a type that the copy has changed.
    fn hide_types(&self, func: &Func, slot: Inst, copy: Inst) -> bool {
        let is_handed_over = |access: Inst| {
            let is_call = func.op(access).is_call() && !func.intrinsic(access).is_bulk_memory();
            is_call && {
                let call = func.call(access);
                let is_slot = |index: usize| underlying_object(func, call.args[index]) == slot.value();
                // The C library is never inlined.
                !call.function.is_some_and(|id| is_library_function(func.module, id))
                    && (0..call.args.len())
                        .any(|index| is_slot(index) && call.arg_attr(index, AttrKind::ByVal).is_none())
            }
        };
        may_change_type(func, copy) && self.accesses().any(is_handed_over)
    }

    /// Two slots have become one, so what was said of their types, scopes and lifetimes is void.
    fn forget(&self, func: &mut Func) {
        use AttachmentKind as Kind;
        for access in self.accesses() {
            for kind in [Kind::TBAA, Kind::TBAA_STRUCT, Kind::ALIAS_SCOPE, Kind::NOALIAS, Kind::INVARIANT_LOAD] {
                func.attach(access, kind, MdId::NULL);
            }
        }
        self.markers.iter().for_each(|&marker| func.erase(marker));
    }
}

fn as_slot(func: &Func, pointer: Value) -> Option<Inst> {
    func.def(pointer, Opcode::Alloca).filter(|&slot| {
        func.block_of(slot) == func.entry() && func.flags(slot) == Flags::NONE && alloca_size(func, slot).is_some()
    })
}

/// The slot that is all of one side of a copy, and the bytes on the other side.
type Sides = (Inst, Bytes);

fn sides(func: &Func, copy: Inst, index: usize) -> Option<Sides> {
    let (slot, other) = (as_slot(func, func.operand(copy, 1 + index))?, Bytes::of_argument(func, copy, 1 - index)?);
    let fits = alloca_size(func, slot) == Some(other.size as u64) && func.ty(other.base) == func.ty(slot);
    (fits && underlying_object(func, other.base) != slot.value() && !is_sanitized(func)).then_some((slot, other))
}

/// Lets the source of a copy stand for the slot that it fills.
pub(super) fn use_source(func: &mut Func, dom: &DomTree, alias: &mut Alias, copy: Inst) -> Option<&'static str> {
    let sides = sides(func, copy, 0)?;
    share_constant(func, copy, sides)
        .or_else(|| share_source(func, dom, copy, sides))
        .or_else(|| read_source(func, alias, copy, sides))
}

/// The same, for a source that is constant.
pub(crate) fn use_constant_source(func: &mut Func, copy: Inst) -> Option<&'static str> {
    share_constant(func, copy, sides(func, copy, 0)?)
}

/// Whether the bytes have an alignment, or are in a slot that can be given it.
fn can_align(func: &Func, bytes: Bytes, align: Align) -> bool {
    Align::of_offset(bytes.offset as u64) >= align
        && (as_slot(func, bytes.base).is_some() || stated_align(func, bytes.base) >= align)
}

/// Erases a slot and its copy, and lets other bytes stand for it from `before` on.
fn substitute(func: &mut Func, slot: Inst, bytes: Bytes, before: Inst, copy: Inst) {
    if let Some(other) = as_slot(func, bytes.base) {
        let (head, align) = (func.head(other), func.head(slot).align());
        func.set_head(other, head.with_align(head.align().max(align)));
    }
    let pointer = Builder::new(func, before).offset_by(bytes.base, bytes.offset, Flags::INBOUNDS | Flags::NSW);
    func.replace(slot, pointer);
    erase_with_operands(func, copy);
}

/// Lets constant memory stand for the slot that it is copied into, if nothing else writes that.
fn share_constant(func: &mut Func, copy: Inst, (slot, source): Sides) -> Option<&'static str> {
    let is_fixed = source.base.as_inst().is_none()
        && is_constant_memory(func, source.base)
        && is_dereferenceable(func, func.operand(copy, 2), source.size as u64, Align::ONE);
    let uses = is_fixed.then(|| Uses::of(func, slot, copy))??;
    // A load says what alignment it counts on. A callee may count on all that the slot has.
    let counted_on = |&reader: &Inst| func.head(if func.op(reader) == Opcode::Load { reader } else { slot }).align();
    let needed = uses.readers.iter().map(counted_on).max().unwrap_or(Align::ONE);
    if !can_align(func, source, needed) {
        return None;
    }
    // An argument that is constant here was written by the caller, which this may be inlined into.
    if !uses.writers.is_empty() || source.base.as_arg().is_some() && uses.hide_types(func, slot, copy) {
        return None;
    }
    uses.forget(func);
    substitute(func, slot, source, slot, copy);
    Some("slots of constants")
}

/// Lets one slot stand for another that it is copied into, if the two never have to hold different things.
fn share_source(func: &mut Func, dom: &DomTree, copy: Inst, (slot, source): Sides) -> Option<&'static str> {
    let origin = as_slot(func, source.base).filter(|_| can_align(func, source, func.head(slot).align()))?;
    let uses = Uses::of(func, slot, copy)?;
    let theirs = Uses::of(func, origin, copy)?;
    let follows_copy = |inst| dom.is_available(func, copy.into(), inst);
    // A write of the source that the copy does not dominate cannot reach a use of the slot without passing the copy.
    let can_share = uses.accesses().all(follows_copy)
        && !theirs.writers.iter().copied().any(follows_copy)
        && (uses.writers.is_empty() || is_dead_after(func, dom, &theirs, copy))
        // Tags mislead only if accesses to both slots keep them.
        && !(uses.hide_types(func, slot, copy) && theirs.hide_types(func, origin, copy));
    can_share.then(|| [&uses, &theirs].map(|uses| uses.forget(func)))?;
    if func.comes_before(slot, origin) {
        func.place_before(origin, slot);
    }
    substitute(func, slot, source, slot, copy);
    Some("slots merged")
}

/// Lets the source stand for a slot that is only read, soon after the copy and before the source can change.
fn read_source(func: &mut Func, alias: &mut Alias, copy: Inst, (slot, source): Sides) -> Option<&'static str> {
    let pointer = func.operand(copy, 2);
    let is_aligned = func.call(copy).arg_align(1) >= func.head(slot).align();
    let uses = is_aligned
        .then(|| Uses::of(func, slot, copy))?
        .filter(|uses| uses.writers.is_empty() && !uses.hide_types(func, slot, copy))?;
    let is_below = |&inst: &Inst| func.block_of(inst) == func.block_of(copy) && func.comes_before(copy, inst);
    if !uses.readers.iter().chain(&uses.addresses).all(is_below) {
        return None;
    }
    let last = uses.accesses().max_by_key(|&reader| func.rank(reader))?;
    let location = Location::new(pointer, Some(source.size as u64));
    // A callee gets its own copy of a `byval` argument before it can write anything.
    let is_copied = |index| func.call(last).arg_attr(index, AttrKind::ByVal).is_some();
    let takes_copy = func.op(last).is_call()
        && (func.call(last).args.iter().enumerate())
            .all(|(index, &arg)| underlying_object(func, arg) != slot.value() || is_copied(index));
    let span = func.insts_after(copy).take(MAX_STEPS);
    span.take_while(|&inst| inst == last && takes_copy || !alias.may_write(func, inst, location))
        .find(|&inst| inst == last)?;
    uses.forget(func);
    func.replace(slot, pointer);
    func.erase(copy);
    Some("slots read at their source")
}

/// Whether no access of a slot follows a copy within the same lifetime.
fn is_dead_after(func: &Func, dom: &DomTree, uses: &Uses, copy: Inst) -> bool {
    let place = |inst| (dom.position(func.block_of(inst)), func.rank(inst));
    if !dom.has_cycle() && uses.accesses().all(|access| place(access) < place(copy)) {
        return true;
    }
    let mut blocks: SmallVec<[Block; 16]> = smallvec![func.block_of(copy)];
    let mut next = 0;
    while let Some(&block) = blocks.get(next) {
        let is_ahead = |&inst: &Inst| func.block_of(inst) == block && (next > 0 || func.comes_before(copy, inst));
        let first = |insts: &mut dyn Iterator<Item = Inst>| insts.filter(is_ahead).map(|inst| func.rank(inst)).min();
        let (access, marker) = (first(&mut uses.accesses()), first(&mut uses.markers.iter().copied()));
        if access.is_some_and(|access| marker.is_none_or(|marker| access < marker)) {
            return false;
        }
        // Coming round to the copy, its own read counts.
        if next > 0 && block == blocks[0] && marker.is_none_or(|marker| func.rank(copy) < marker) {
            return false;
        }
        for successor in func.successors(block).filter(|_| marker.is_none()) {
            if blocks.len() > MAX_STEPS / 2 {
                return false;
            }
            if !blocks[1..].contains(&successor) {
                blocks.push(successor);
            }
        }
        next += 1;
    }
    true
}

/// Where a slot is filled and then copied away within one block, fills the destination instead.
pub(super) fn build_in_place(func: &mut Func, cx: &mut Context, alias: &mut Alias, copy: Inst) -> Option<&'static str> {
    let ((slot, destination), block) = (sides(func, copy, 1)?, func.block_of(copy));
    let align = func.head(slot).align();
    let is_aligned = can_align(func, destination, align) || func.call(copy).arg_align(0) >= align;
    let uses = is_aligned.then(|| Uses::of(func, slot, copy))?.filter(|uses| !uses.hide_types(func, slot, copy))?;
    let is_above = |inst| func.block_of(inst) == block && func.comes_before(inst, copy);
    if !uses.accesses().all(is_above) {
        return None;
    }
    let first = uses.accesses().min_by_key(|&access| func.rank(access))?;
    let starts_afresh = uses.markers.iter().any(|&marker| is_above(marker) && func.comes_before(marker, first));
    let stays_alive = !uses.markers.iter().any(|&marker| is_above(marker) && func.comes_before(first, marker));
    let dom = cx.dom(func);
    let is_fresh = stays_alive && (starts_afresh || !may_repeat(func, cx, block));
    if !is_fresh || !dom.is_available(func, destination.base, first) {
        return None;
    }
    // The addresses in the slot are computed anew before its first access.
    let can_move = |&address: &Inst| {
        func.operand(address, 0) == slot.value()
            && func.operands(address)[1..].iter().all(|index| index.is_const())
            && func.users(address.into()).all(is_above)
    };
    if !uses.addresses.iter().all(can_move) {
        return None;
    }

    let (pointer, object) = (func.operand(copy, 1), underlying_object(func, destination.base));
    let (location, mut start) = (Location::new(pointer, Some(destination.size as u64)), None);
    let can_write_early = Ends::of(func, object).on_unwind
        && is_dereferenceable(func, pointer, destination.size as u64, Align::ONE)
        && object.as_arg().is_none_or(|index| {
            [AttrKind::Writable, AttrKind::StructRet].into_iter().any(|kind| func.arg_attr(index, kind).is_some())
        });
    let span = func.insts_from(first).take_while(|&inst| inst != copy);
    for (distance, inst) in span.enumerate() {
        let intrinsic = func.intrinsic(inst);
        if intrinsic == Intrinsic::LifetimeStart && func.operand(inst, 1) == object && start.is_none() {
            start = Some(inst);
            continue;
        }
        // A call may not come back, and may let another thread see the destination.
        let is_opaque = !func.always_continues(inst)
            || func.op(inst) == Opcode::Call && matches!(intrinsic, Intrinsic::None | Intrinsic::Other);
        if distance > MAX_STEPS
            || is_opaque && !(can_write_early && alias.is_private(func, pointer))
            || alias.may_access(func, inst, location)
        {
            return None;
        }
    }
    if let Some(start) = start {
        func.place_before(start, first);
    }
    uses.addresses.iter().for_each(|&address| func.place_before(address, first));
    uses.forget(func);
    substitute(func, slot, destination, uses.addresses.first().copied().unwrap_or(first), copy);
    Some("slots built in place")
}
