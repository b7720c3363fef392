//! Telling objects apart: by where they are made, by their size, and by whether their address ever gets out.

use irmill_ir::{AttrKind, Func, GlobalKind, Inst, Opcode, Value};
use smallvec::{SmallVec, smallvec};

use super::Alias;
use crate::pointers::{null_is_invalid, object_size, underlying_object};

/// How many phis, selects and objects are looked at to find what a pointer may point into.
const MAX_SOURCES: usize = 12;

/// Whether this is an object that no other identified object overlaps.
#[inline]
pub fn is_identified(func: &Func, object: Value) -> bool {
    match object.as_global() {
        Some(id) => matches!(func.module.global(id).kind, GlobalKind::Variable | GlobalKind::Function),
        None => is_local(func, object),
    }
}

/// Whether the function starts out with the only pointer through which the object may be changed.
fn is_local(func: &Func, object: Value) -> bool {
    match (object.as_arg(), object.as_inst()) {
        (Some(index), _) => {
            [AttrKind::NoAlias, AttrKind::ByVal].iter().any(|&kind| func.arg_attr(index, kind).is_some())
        }
        (_, Some(inst)) if func.op(inst).is_call() => func.call(inst).result_attr(AttrKind::NoAlias).is_some(),
        _ => func.op_of(object) == Opcode::Alloca,
    }
}

/// The objects that a pointer may lead into. Where there are too many, one of them is a phi, select or offset.
pub fn objects_behind(func: &Func, pointer: Value) -> SmallVec<[Value; MAX_SOURCES]> {
    sources(func, underlying_object(func, pointer))
}

#[inline]
fn is_merge(func: &Func, value: Value) -> bool {
    matches!(func.op_of(value), Opcode::Phi | Opcode::Select)
}

/// The objects behind an object that may be a phi or select.
fn sources(func: &Func, object: Value) -> SmallVec<[Value; MAX_SOURCES]> {
    let merges = |value| is_merge(func, value);
    let mut found: SmallVec<[Value; MAX_SOURCES]> = smallvec![object];
    let mut next = 0;
    while let Some(&value) = found.get(next) {
        next += 1;
        let Some(inst) = value.as_inst().filter(|_| merges(value)) else { continue };
        let arms = &func.operands(inst)[usize::from(func.op(inst) == Opcode::Select)..];
        if arms.len() > 2 * MAX_SOURCES {
            return smallvec![object];
        }
        for source in arms.iter().filter(|arm| arm.as_block().is_none()).map(|&arm| underlying_object(func, arm)) {
            if !found.contains(&source) {
                if found.len() == MAX_SOURCES {
                    return smallvec![object];
                }
                found.push(source);
            }
        }
    }
    found.retain(|value| !merges(*value));
    found
}

/// The same without null, through which nothing is accessed. An empty `std::vector` has it for its block.
fn accessible_sources(func: &Func, object: Value) -> SmallVec<[Value; MAX_SOURCES]> {
    let mut found = sources(func, object);
    found.retain(|&mut source| !(source.is_const() && func.module.is_zero(source) && null_is_invalid(func, source)));
    found
}

impl Alias {
    /// Whether accesses of these sizes, into two underlying objects, are sure to be apart.
    pub(super) fn are_distinct(&mut self, func: &Func, objects: [Value; 2], sizes: [Option<u64>; 2]) -> bool {
        let mut are_apart = |first, second| {
            first != second
                && (self.excludes(func, first, second, sizes[1]) || self.excludes(func, second, first, sizes[0]))
        };
        if !objects.iter().any(|&object| is_merge(func, object)) {
            return are_apart(objects[0], objects[1]);
        }
        let [firsts, seconds] = objects.map(|object| accessible_sources(func, object));
        firsts.iter().all(|&first| seconds.iter().all(|&second| are_apart(first, second)))
    }

    /// Whether an access of `size` bytes through `other` cannot be one into `object`.
    fn excludes(&mut self, func: &Func, object: Value, other: Value, size: Option<u64>) -> bool {
        if !is_identified(func, object) {
            return false;
        }
        if is_identified(func, other) || object_size(func, object).is_some_and(|room| Some(room) < size) {
            return true;
        }
        let op = func.op_of(other);
        if let Some(variable) = object.as_global() {
            // A pass may hand the address to a function of the library, which may return it.
            let is_own = |call| op.is_call() && func.call(call).function.is_some_and(|id| func.module.has_body(id));
            return func.module.is_unexposed(variable)
                && (other.as_arg().is_some() || op == Opcode::Load || other.as_inst().is_some_and(is_own));
        }
        let comes_from_outside = matches!(op, Opcode::Load | Opcode::IntToPtr | Opcode::ExtractValue) || op.is_call();
        // A pure instruction has no fixed place before the escape.
        let made_at = other.as_inst().filter(|_| !op.is_pure());
        is_local(func, object)
            && (other.row().is_none()
                || other.as_arg().is_some()
                || comes_from_outside && !self.has_escaped(func, object, made_at))
    }

    /// Whether the pointer is into an object that nothing but this function's own pointers can reach.
    pub fn is_private(&mut self, func: &Func, pointer: Value) -> bool {
        self.is_private_at(func, pointer, None)
    }

    /// The same, as of when an instruction runs if one is given.
    pub(super) fn is_private_at(&mut self, func: &Func, pointer: Value, at: Option<Inst>) -> bool {
        let object = underlying_object(func, pointer);
        let mut is_own = |object| is_local(func, object) && !self.has_escaped(func, object, at);
        if is_merge(func, object) { accessible_sources(func, object).into_iter().all(is_own) } else { is_own(object) }
    }
}
