//! Whether two accesses can touch the same memory, and what an instruction does to a location. See [`Alias`].

mod escape;
mod objects;
mod offsets;
mod tags;

use irmill_ir::{AttachmentKind, AttrKind, Call, Func, Inst, Intrinsic, MemoryEffects, Opcode, Ordering, TailKind};
use irmill_ir::{GlobalId, MdId, TypeKind, Value};
use rustc_hash::FxHashMap;

use crate::pointers::underlying_object;
pub use objects::{is_identified, objects_behind};
pub use offsets::Address;
pub use tags::Tags;

/// The bytes that an access touches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub pointer: Value,
    /// `None` stands for any part of the object, before the pointer or after it.
    pub size: Option<u64>,
    pub tags: Tags,
}

impl Location {
    pub fn new(pointer: Value, size: Option<u64>) -> Self {
        Self { pointer, size, tags: Tags::default() }
    }

    /// What a `load` or `store` touches.
    #[inline]
    pub fn of(func: &Func, inst: Inst) -> Option<Self> {
        let (pointer, ty) = func.access(inst)?;
        Some(Self { pointer, size: func.module.types.store_size(ty), tags: Tags::of(func, inst) })
    }

    /// Whatever the access may touch in any iteration of a loop around it.
    pub fn in_any_iteration(self) -> Self {
        Self { size: None, tags: self.tags.without_scopes(), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    No,
    Maybe,
    /// The very same bytes.
    Exact,
}

/// Answers alias queries for one function. An SSA value is taken to be the same at both accesses; where a back edge may
/// lie between them, see [`Location::in_any_iteration`]. What is remembered holds until an object newly escapes.
///
/// A store may give memory a new type. So type tags prove only that a load, if it runs, does not read an earlier store,
/// and only [`may_clobber`](Self::may_clobber), [`may_observe`](Self::may_observe) and
/// [`types_differ`](Self::types_differ) use them.
#[derive(Default)]
pub struct Alias {
    escapes: FxHashMap<Value, bool>,
    /// For heap blocks that escape.
    aftermaths: FxHashMap<Value, Option<escape::Aftermath>>,
    calls_returns_twice: Option<bool>,
}

impl Alias {
    pub fn new() -> Self {
        Self::default()
    }

    #[inline]
    pub fn may_overlap(&mut self, func: &Func, first: Location, second: Location) -> bool {
        self.overlap(func, first, second) != Overlap::No
    }

    pub fn overlap(&mut self, func: &Func, first: Location, second: Location) -> Overlap {
        let objects = [first, second].map(|location| underlying_object(func, location.pointer));
        if objects[0] != objects[1] {
            let is_apart = objects.iter().all(|&object| func.op_of(object) == Opcode::Alloca)
                || first.tags.exclude_by_scope(func, second.tags)
                || self.are_distinct(func, objects, [first.size, second.size]);
            return if is_apart { Overlap::No } else { Overlap::Maybe };
        }
        match offsets::overlap(func, first, second) {
            Overlap::Maybe if first.tags.exclude_by_scope(func, second.tags) => Overlap::No,
            by_address => by_address,
        }
    }

    /// Whether a load with one of these tags never reads what a store with the other has left.
    #[inline]
    pub fn types_differ(&mut self, func: &Func, first: Tags, second: Tags) -> bool {
        let types = [first.tbaa, second.tbaa];
        let differ = types[0] != types[1] && !types.contains(&MdId::NULL);
        differ && func.module.metadata.tags_exclude(types, || first.exclude_by_type(func, second))
    }

    /// Whether an instruction may change what a later load reads.
    #[inline]
    pub fn may_clobber(&mut self, func: &Func, earlier: Inst, load: Location) -> bool {
        !self.is_of_other_type(func, earlier, load) && self.may_write(func, earlier, load)
    }

    /// Whether an instruction may read what an earlier store has left.
    #[inline]
    pub fn may_observe(&mut self, func: &Func, later: Inst, store: Location) -> bool {
        !self.is_of_other_type(func, later, store) && self.may_read(func, later, store)
    }

    fn is_of_other_type(&mut self, func: &Func, inst: Inst, location: Location) -> bool {
        if location.tags.tbaa == MdId::NULL || !self.types_differ(func, Tags::of(func, inst), location.tags) {
            return false;
        }
        match Location::of(func, inst) {
            // An ordered access brings in other threads' work. Programs that plainly pun a type are taken at their
            // word.
            Some(own) => {
                func.head(inst).atomic().ordering <= Ordering::Unordered
                    && (underlying_object(func, own.pointer) != underlying_object(func, location.pointer)
                        || offsets::overlap(func, own, location) != Overlap::Exact)
            }
            None => func.op(inst).is_call() && !func.call(inst).is_volatile(),
        }
    }

    /// Whether an instruction may change the bytes at a location, or synchronize with a thread that does.
    #[inline]
    pub fn may_write(&mut self, func: &Func, inst: Inst, location: Location) -> bool {
        self.may_touch(func, inst, location, MemoryEffects::WRITE) && !is_constant_memory(func, location.pointer)
    }

    #[inline]
    pub fn may_read(&mut self, func: &Func, inst: Inst, location: Location) -> bool {
        self.may_touch(func, inst, location, MemoryEffects::READ)
    }

    /// Whether an instruction may read or write a location.
    #[inline]
    pub fn may_access(&mut self, func: &Func, inst: Inst, location: Location) -> bool {
        self.may_touch(func, inst, location, MemoryEffects::ANY)
    }

    /// `how` is `READ`, `WRITE` or `ANY`.
    fn may_touch(&mut self, func: &Func, inst: Inst, location: Location, how: MemoryEffects) -> bool {
        let intrinsic = func.intrinsic(inst);
        if intrinsic.is_lifetime() {
            return self.may_overlap(func, Location::new(func.operand(inst, 1), None), location);
        }
        if intrinsic.is_bulk_memory() && func.operands(inst).get(4..) == Some(&[Value::FALSE]) {
            let [_, to, from, length] = func.leading(inst);
            let (size, tags) = (func.as_int(length).and_then(|size| size.to_u64()), Tags::of(func, inst));
            let mut touches = |pointer| self.may_overlap(func, Location { pointer, size, tags }, location);
            return how.writes() && touches(to) || how.reads() && intrinsic != Intrinsic::Memset && touches(from);
        }
        let (head, effects) = (func.head(inst), func.effects(inst).and(how));
        if effects == MemoryEffects::NONE {
            return false;
        }
        match head.op {
            Opcode::Load | Opcode::Store => {
                let synchronizes = head.atomic().ordering > Ordering::Unordered;
                Location::of(func, inst).is_none_or(|own| self.may_overlap(func, own, location))
                    || synchronizes && !self.is_private(func, location.pointer)
            }
            Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::Fence => !self.is_private(func, location.pointer),
            op if op.is_call() => self.call_may_touch(func, inst, location, effects),
            _ => true,
        }
    }

    fn call_may_touch(&mut self, func: &Func, inst: Inst, location: Location, effects: MemoryEffects) -> bool {
        let call = func.call(inst);
        if call.has(AttrKind::ReturnsTwice) || call.intrinsic() == Intrinsic::StackRestore {
            return true;
        }
        if effects.and(MemoryEffects::VISIBLE) == MemoryEffects::NONE
            || Tags::of(func, inst).exclude_by_scope(func, location.tags)
        {
            return false;
        }
        let spares_stack = func.op(inst) == Opcode::Call && func.head(inst).tail() == TailKind::Tail;
        let shared = if may_be_errno(location) {
            MemoryEffects::GLOBAL
        } else {
            MemoryEffects::GLOBAL.without(MemoryEffects::ERRNO)
        };
        let mut is_spared = || {
            spares_stack && func.op_of(underlying_object(func, location.pointer)) == Opcode::Alloca
                || spares_variable(func, &call, location.pointer, effects)
                || self.is_private_at(func, location.pointer, Some(inst))
        };
        if effects.and(shared) != MemoryEffects::NONE && !is_spared() {
            return true;
        }
        let through_arguments = effects.and(MemoryEffects::ARGUMENTS);
        call.args.iter().enumerate().any(|(index, &arg)| {
            let (types, ty) = (&func.module.types, func.ty(arg));
            types.scalar_kind(ty) == TypeKind::Ptr
                && (types.is_vector(ty) || self.may_overlap(func, Location::new(arg, None), location))
                && through_arguments.and(argument_effects(&call, index)) != MemoryEffects::NONE
        })
    }
}

/// Whether a pointer is into an unexposed variable on which neither the callee nor what it calls has these effects.
fn spares_variable(func: &Func, call: &Call, pointer: Value, effects: MemoryEffects) -> bool {
    let module = &*func.module;
    let Some(touched) = call.function.and_then(|callee| module.unexposed.touched.get(callee.index())) else {
        return false;
    };
    let touched = touched[usize::from(!effects.reads())];
    let is_spared = |id: GlobalId| module.is_unexposed(id) && touched & module.unexposed.touched[id.index()][0] == 0;
    touched != u64::MAX && !call.has_bundles() && underlying_object(func, pointer).as_global().is_some_and(is_spared)
}

/// An access that is wider than an `int` is not one of `errno`.
fn may_be_errno(location: Location) -> bool {
    location.size.is_none_or(|size| size <= 4)
}

/// What a callee may do through one of its pointer arguments.
pub fn argument_effects(call: &Call, index: usize) -> MemoryEffects {
    let has = |kind| call.arg_attr(index, kind).is_some();
    match call.intrinsic().is_bulk_memory() {
        true if index == 0 => MemoryEffects::WRITE,
        true => MemoryEffects::READ,
        _ if has(AttrKind::ByVal) || has(AttrKind::ReadOnly) => MemoryEffects::READ,
        _ if has(AttrKind::ReadNone) => MemoryEffects::NONE,
        _ if has(AttrKind::WriteOnly) => MemoryEffects::WRITE,
        _ => MemoryEffects::ANY,
    }
}

/// Whether a `memcpy` or `memmove` may be there to let bytes be read as another type. Front ends tag the copies that
/// stay within one type.
pub fn may_change_type(func: &Func, copy: Inst) -> bool {
    func.module.metadata.has_type_tags()
        && [AttachmentKind::TBAA, AttachmentKind::TBAA_STRUCT].iter().all(|&kind| func.attached(copy, kind).is_none())
}

/// Whether the memory behind a pointer stays as it is for as long as the function runs.
pub fn is_constant_memory(func: &Func, pointer: Value) -> bool {
    let object = underlying_object(func, pointer);
    match (object.as_global(), object.as_arg()) {
        (Some(id), _) => func.module.global(id).is_constant,
        (_, Some(index)) => {
            [AttrKind::NoAlias, AttrKind::ReadOnly].iter().all(|&kind| func.arg_attr(index, kind).is_some())
        }
        _ => false,
    }
}

/// Whether a load gives the same value wherever it may run.
pub fn is_invariant_load(func: &Func, load: Inst) -> bool {
    func.attached(load, AttachmentKind::INVARIANT_LOAD).is_some() || is_constant_memory(func, func.operand(load, 0))
}
