//! `heap-elision`: heap blocks whose address does not escape. One that is never read goes with all that writes it, and
//! a small one moves to the stack, where `sroa` takes it apart. A block that is cleared at once comes from `calloc`.
//!
//! C, C++ and Rust all let an allocation be left out and be taken to succeed.

use irmill_analysis::pointers::{is_sanitized, null_is_invalid};
use irmill_ir::{Align, AttrKind, Func, Head, Inst, Intrinsic, Opcode, Predicate, TailKind, Type, TypeId, Value};
use rustc_hash::FxHashSet;

use super::fold::library_name;
use crate::Context;
use crate::edit::cfg::drop_unwind_edge;
use crate::edit::{Builder, bulk_call, erase_if_dead};

/// The bytes of one block, and of all in a function, that move to the stack.
const MAX_BLOCK_BYTES: u64 = 256;
const MAX_FRAME_BYTES: u64 = 512;
const MAX_USES: usize = 256;
/// How many instructions may stand between an allocation and the fill that clears it.
const MAX_DISTANCE: usize = 16;
/// What `malloc` and `new` align to, at most.
const USUAL_ALIGN: u64 = 16;
/// The bits of `allockind`.
const ALLOCATES: u64 = 1;
const REALLOCATES: u64 = 2;
const FREES: u64 = 4;
const UNINITIALIZED: u64 = 8;
const ZEROED: u64 = 16;

pub fn elide_blocks(func: &mut Func, cx: &mut Context) {
    let returns_pointer = |&call: &Inst| func.head(call).ty == TypeId::PTR && func.op(call) != Opcode::CallBr;
    let mut allocations: Vec<Allocation> =
        func.calls().filter(returns_pointer).filter_map(|call| Allocation::of(func, call)).collect();
    // A sanitizer is to see each block, and a frame that is entered twice or split could not hold one.
    if allocations.is_empty()
        || is_sanitized(func)
        || func.has_attr(AttrKind::PresplitCoroutine)
        || func.calls_returns_twice()
    {
        return;
    }
    // A deep recursion has no stack to spare.
    let is_recursive = func.calls().any(|call| func.operand(call, 0) == func.id().into());
    let has_room = !is_recursive && func.module.types.layout().alloca_space == 0;
    let (cfg_before, mut room) = (func.cfg_epoch(), MAX_FRAME_BYTES);
    // A later block may hold the only pointer to an earlier one.
    while let Some(Allocation { call, .. }) = allocations.pop() {
        let Some(allocation) = func.is_placed(call).then(|| Allocation::of(func, call)).flatten() else { continue };
        let size = allocation.size.filter(|&size| has_room && size <= MAX_BLOCK_BYTES.min(room));
        match (Uses::of(func, &allocation), size) {
            (Some(uses), _) if !uses.is_read && (!uses.is_measured || !uses.writes.is_empty()) => {
                uses.remove_unread(func, call);
                cx.count("unread blocks");
            }
            (Some(uses), Some(size)) if uses.reallocations.is_empty() && allocation.align.is_some() => {
                uses.move_to_stack(func, &allocation, size);
                room -= size;
                cx.count("moved to the stack");
            }
            _ => cx.count_many("calloc", usize::from(merge_with_fill(func, call).is_some())),
        }
    }
    if func.cfg_epoch() != cfg_before {
        cx.remove_unreachable(func);
    }
}

#[derive(PartialEq)]
enum Family {
    Malloc,
    New,
    /// By its `"alloc-family"`.
    Named(Vec<u8>),
}

/// The family of a call that manages memory, and its `allockind`.
fn role(func: &Func, inst: Inst) -> Option<(Family, u64)> {
    let call = func.call(inst);
    let callee = func.module.global(call.function?);
    if call.has_bundles() || func.op(inst) == Opcode::Call && func.head(inst).tail() == TailKind::MustTail {
        return None;
    }
    // Only a `new` or `delete` expression is marked so. A direct call of the operator must be made.
    let is_builtin = call.has(AttrKind::Builtin) || !call.has(AttrKind::NoBuiltin);
    match func.module.strings.get(callee.name) {
        _ if !is_builtin => None,
        name if is_operator(name, [b"_Znw", b"_Zna"], &["", "RKSt9nothrow_t", "St11align_val_t"]) => {
            Some((Family::New, ALLOCATES | UNINITIALIZED))
        }
        [b'_', b'Z', b'd', b'l' | b'a', b'P', b'v', rest @ ..] => {
            matches!(rest, b"" | b"m" | b"j" | b"St11align_val_t" | b"mSt11align_val_t").then_some((Family::New, FREES))
        }
        b"malloc" | b"calloc" | b"aligned_alloc" | b"realloc" | b"free" => Some((
            Family::Malloc,
            match library_name(func, inst)? {
                b"malloc" | b"aligned_alloc" => ALLOCATES | UNINITIALIZED,
                b"calloc" => ALLOCATES | ZEROED,
                b"realloc" => REALLOCATES,
                _ => FREES,
            },
        )),
        _ => {
            let kind = call.attr(AttrKind::AllocKind)?.int();
            let name = func.module.string_attr(func.module.attrs.of_function(callee.attrs), "alloc-family")?;
            let takes_first = kind & ALLOCATES != 0 || call.arg_attr(0, AttrKind::AllocPtr).is_some();
            takes_first.then(|| (Family::Named(name.to_vec()), kind))
        }
    }
}

/// Whether a mangled name is one of the stems, then a size, and then one of the further parameters.
fn is_operator(name: &[u8], stems: [&[u8; 4]; 2], further: &[&str]) -> bool {
    let rest = stems.iter().find_map(|stem| name.strip_prefix(*stem));
    matches!(rest, Some([b'm' | b'j', rest @ ..]) if further.iter().any(|known| known.as_bytes() == rest))
}

struct Allocation {
    call: Inst,
    family: Family,
    size: Option<u64>,
    /// `None` if it is not a constant.
    align: Option<Align>,
    is_zeroed: bool,
}

impl Allocation {
    fn of(func: &Func, inst: Inst) -> Option<Self> {
        let (family, kind) =
            role(func, inst).filter(|&(_, kind)| kind & ALLOCATES != 0 && kind & (UNINITIALIZED | ZEROED) != 0)?;
        let call = func.call(inst);
        let number = |index: usize| func.as_int(*call.args.get(index)?)?.to_u64();
        let name = func.module.strings.get(func.module.global(call.function?).name);
        let (size, align_at) = match (&family, name) {
            (Family::Malloc, b"calloc") => {
                (number(0).zip(number(1)).and_then(|(count, size)| count.checked_mul(size)), None)
            }
            (Family::Malloc, b"aligned_alloc") => (number(1), Some(0)),
            (Family::Malloc | Family::New, _) => (number(0), name.ends_with(b"align_val_t").then_some(1)),
            (Family::Named(_), _) => {
                let stated =
                    call.attr(AttrKind::AllocSize).map(|attr| attr.int()).filter(|&both| both as u32 == u32::MAX);
                let align_at = (0..call.args.len()).find(|&index| call.arg_attr(index, AttrKind::AllocAlign).is_some());
                (stated.and_then(|both| number((both >> 32) as usize)), align_at)
            }
        };
        let stated = call.result_attr(AttrKind::Align).map_or(1, |attr| attr.int());
        let asked = align_at.map_or(Some(1), number).filter(|align| align.is_power_of_two());
        // An alignment that is not valid makes the call fail.
        if align_at.is_some() && asked.is_none() && family == Family::Malloc {
            return None;
        }
        let align = asked
            .map(|asked| asked.max(stated).max(USUAL_ALIGN))
            .filter(|&align| align <= 64)
            .and_then(Align::from_bytes);
        Some(Self { call: inst, family, size, align, is_zeroed: kind & ZEROED != 0 })
    }
}

/// All that is done with a block.
#[derive(Default)]
struct Uses {
    /// What points into it, each after what it is made from.
    pointers: Vec<Inst>,
    writes: Vec<Inst>,
    frees: Vec<Inst>,
    reallocations: Vec<Inst>,
    null_tests: Vec<Inst>,
    /// The other calls that are given it.
    calls: Vec<Inst>,
    is_read: bool,
    /// Whether pointers into it are compared or subtracted.
    is_measured: bool,
}

impl Uses {
    /// `None` if the address may escape, or may meet a pointer to something else.
    fn of(func: &Func, allocation: &Allocation) -> Option<Self> {
        let mut uses = Self { pointers: vec![allocation.call], ..Self::default() };
        let (mut seen, mut steps, mut next) = (FxHashSet::from_iter([allocation.call.value()]), 0..MAX_USES, 0);
        // These must turn out to point into the block too.
        let mut partners = Vec::new();
        while let Some(&pointer) = uses.pointers.get(next) {
            for slot in func.uses(pointer.into()) {
                steps.next()?;
                let (user, index) = (func.user(slot), func.operand_index(slot));
                let is_derived = uses.note(func, allocation, (user, index), &mut partners)?;
                if is_derived && seen.insert(user.into()) {
                    uses.pointers.push(user);
                }
            }
            next += 1;
        }
        // So no phi carries a pointer from one run of the allocation to the next.
        partners.iter().all(|partner| seen.contains(partner)).then_some(uses)
    }

    /// Says whether the user points into the block as well.
    fn note(
        &mut self,
        func: &Func,
        allocation: &Allocation,
        (user, index): (Inst, usize),
        partners: &mut Vec<Value>,
    ) -> Option<bool> {
        let head = func.head(user);
        match head.op {
            Opcode::Gep if head.ty == TypeId::PTR => return Some(true),
            Opcode::Phi => partners.extend(func.incoming(user).take(MAX_USES).map(|(value, _)| value)),
            Opcode::Select => partners.extend(&func.operands(user)[1..]),
            Opcode::Load if head.is_simple_access() => self.is_read = true,
            Opcode::Store if index == 1 && head.is_simple_access() => self.writes.push(user),
            Opcode::ICmp => {
                let (pointer, other) = (func.operand(user, index), func.operand(user, 1 - index));
                let is_start =
                    pointer == allocation.call.into() || self.reallocations.iter().any(|call| pointer == call.value());
                if is_start
                    && head.predicate().is_equality()
                    && func.module.is_zero(other)
                    && null_is_invalid(func, other)
                {
                    self.null_tests.push(user);
                } else {
                    self.is_measured = true;
                    partners.push(other);
                }
            }
            Opcode::PtrToInt => {
                self.is_measured = true;
                for difference in func.users(user.into()).take(MAX_USES) {
                    func.def(difference.into(), Opcode::Sub)?;
                    for side in func.leading::<2>(difference) {
                        partners.push(func.operand(func.def(side, Opcode::PtrToInt)?, 0));
                    }
                }
                if func.use_count(user.into()) > MAX_USES {
                    return None;
                }
            }
            Opcode::Call | Opcode::Invoke if (1..=func.call(user).args.len()).contains(&index) => {
                return self.note_call(func, allocation, user, index - 1);
            }
            _ => return None,
        }
        if head.op == Opcode::Phi && func.incoming(user).len() > MAX_USES {
            return None;
        }
        Some(matches!(head.op, Opcode::Phi | Opcode::Select))
    }

    fn note_call(&mut self, func: &Func, allocation: &Allocation, inst: Inst, arg: usize) -> Option<bool> {
        let call = func.call(inst);
        if let Some((family, kind)) = role(func, inst) {
            let list = if kind & FREES != 0 { &mut self.frees } else { &mut self.reallocations };
            list.push(inst);
            return (family == allocation.family && arg == 0 && kind & (FREES | REALLOCATES) != 0)
                .then_some(kind & FREES == 0);
        }
        let intrinsic = func.intrinsic(inst);
        if intrinsic.is_bulk_memory() && !call.is_volatile() && arg == 0 {
            self.writes.push(inst);
            return Some(false);
        }
        // A callee that writes memory might free the block.
        let is_harmless = intrinsic.is_bulk_memory() || !call.effects().writes() || call.has(AttrKind::NoFree);
        let is_pinned = func.op(inst) == Opcode::Call && func.head(inst).tail() == TailKind::MustTail;
        if !is_harmless || call.may_capture(arg) || call.is_volatile() || intrinsic.is_lifetime() || is_pinned {
            return None;
        }
        self.is_read = true;
        self.calls.push(inst);
        Some(false)
    }

    fn settle_null_tests(&self, func: &mut Func) {
        for &test in &self.null_tests {
            let is_true = func.head(test).predicate() == Predicate::Ne;
            func.replace(test, Value::bool(is_true));
        }
    }

    /// A block whose pointers still bound a loop stays until that loop is deleted.
    fn remove_unread(&self, func: &mut Func, call: Inst) {
        let mut doomed = self.writes.clone();
        if !self.is_measured {
            self.settle_null_tests(func);
            doomed.extend(self.frees.iter().chain(&self.pointers[1..]).chain([&call]));
        }
        let poison = func.module.poison(TypeId::PTR);
        let mut orphans = Vec::new();
        for inst in doomed {
            orphans.extend_from_slice(func.operands(inst));
            remove(func, inst, poison);
        }
        orphans.into_iter().for_each(|value| erase_if_dead(func, value));
    }

    fn move_to_stack(&self, func: &mut Func, allocation: &Allocation, size: u64) {
        self.settle_null_tests(func);
        let ty = func.module.types.add(Type::Array { element: TypeId::I8, len: size.max(1) });
        let head =
            Head::new(Opcode::Alloca, TypeId::PTR).with_element(ty).with_align(allocation.align.unwrap_or(Align::ONE));
        let first = func.first_non_phi(func.entry());
        let slot = func.insert(first, head, &[Value::index(1)]).value();
        if allocation.is_zeroed {
            let [zero, size] =
                [(TypeId::I8, 0), (TypeId::I64, size)].map(|(ty, number)| func.module.int(ty, number.into()));
            let (head, operands) = bulk_call(func, Intrinsic::Memset, [slot, zero, size]);
            func.insert(allocation.call, head, &operands);
        }
        // A `tail` call may not be given its caller's stack.
        for &inst in self.writes.iter().chain(&self.calls) {
            if func.op(inst) == Opcode::Call && func.head(inst).tail() == TailKind::Tail {
                func.set_tail(inst, TailKind::None);
            }
        }
        self.frees.iter().chain([&allocation.call]).for_each(|&inst| remove(func, inst, slot));
    }
}

fn remove(func: &mut Func, inst: Inst, replacement: Value) {
    if !func.is_placed(inst) {
        return;
    }
    if func.op(inst) == Opcode::Invoke {
        drop_unwind_edge(func, inst);
    }
    if func.use_count(inst.into()) > 0 {
        func.replace_uses(inst.into(), replacement);
    }
    func.erase(inst);
}

/// `malloc`, and a fill with zeros of all its bytes, right after it or after the test for null.
fn merge_with_fill(func: &mut Func, call: Inst) -> Option<()> {
    if func.op(call) != Opcode::Call || library_name(func, call)? != b"malloc" {
        return None;
    }
    let size = func.operand(call, 1);
    let onward = |&inst: &Inst| {
        let Some((condition, targets)) = func.branch(func.block_of(inst)).filter(|_| func.op(inst).is_terminator())
        else {
            return func.next(inst);
        };
        let test = func.def(condition, Opcode::ICmp).filter(|&test| func.head(test).predicate().is_equality())?;
        let ([tested, null], target) =
            (func.leading(test), targets[usize::from(func.head(test).predicate() == Predicate::Eq)]);
        func.first(target)
            .filter(|_| tested == call.into() && func.module.is_zero(null) && func.sole_predecessor(target).is_some())
    };
    let fill = std::iter::successors(onward(&call), onward).take(MAX_DISTANCE).find(|&inst| func.may_write(inst))?;
    if func.intrinsic(fill) != Intrinsic::Memset || func.call(fill).is_volatile() {
        return None;
    }
    let [_, to, byte, length] = func.leading(fill);
    if to != call.into() || !func.module.is_zero(byte) || length != size {
        return None;
    }
    let one = func.module.int(func.ty(size), 1);
    let cleared = super::call(&mut Builder::new(func, call), "calloc", &[one, size])?;
    func.erase(fill);
    func.replace(call, cleared);
    Some(())
}
