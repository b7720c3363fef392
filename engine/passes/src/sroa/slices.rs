//! Finds every access to a slot and the bytes that it covers.

use irmill_analysis::pointers::{alloca_size, gep_offset, underlying_object};
use irmill_ir::{Flags, Func, Head, Inst, Intrinsic, Opcode, TypeId, TypeKind, Value};
use smallvec::SmallVec;

use crate::edit::Builder;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Load(TypeId),
    Store(TypeId),
    Fill,
    CopyIn,
    CopyOut,
}

impl Access {
    pub fn ty(self) -> Option<TypeId> {
        match self {
            Self::Load(ty) | Self::Store(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn reads(self) -> bool {
        matches!(self, Self::Load(_) | Self::CopyOut)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Slice {
    pub inst: Inst,
    pub access: Access,
    pub start: u64,
    pub end: u64,
}

#[derive(Default)]
pub(super) struct Slices {
    pub size: u64,
    pub accesses: Vec<Slice>,
    /// The slot's `lifetime` markers, and the `getelementptr`s on the way to its accesses.
    pub scaffolding: Vec<Inst>,
    pointers: Vec<(Value, u64)>,
    /// The stores of pointers into the slot.
    leaks: Vec<Inst>,
}

/// How many stores of a slot's own address are searched for a load.
const MAX_LEAKS: usize = 16;
/// An aggregate with more scalars than this is not loaded or stored one by one.
const MAX_SCALARS: usize = 64;

impl Slices {
    /// `None` if the slot's address escapes, or the place of some access is not known.
    pub fn collect(&mut self, func: &mut Func, alloca: Inst) -> Option<()> {
        self.scan(func, alloca)?;
        // An object may hold its own address, as a short string does. That lets nothing out if it is never read.
        if !self.leaks.is_empty() {
            self.leaks.iter().all(|&store| self.is_unread(store)).then_some(())?;
            self.leaks.iter().for_each(|&store| func.erase(store));
            self.scan(func, alloca)?;
        }
        let is_aggregate = |slice: &&Slice| slice.access.ty().is_some_and(|ty| func.module.types.is_aggregate(ty));
        let aggregates: SmallVec<[Slice; 2]> = self.accesses.iter().filter(is_aggregate).copied().collect();
        if !aggregates.is_empty() {
            aggregates.iter().try_for_each(|slice| unpack(func, slice.inst))?;
            self.scan(func, alloca)?;
        }
        Some(())
    }

    fn is_unread(&self, store: Inst) -> bool {
        let is_apart = |own: &Slice, other: &Slice| other.end <= own.start || own.end <= other.start;
        let own = self.accesses.iter().find(|slice| slice.inst == store).filter(|_| self.leaks.len() <= MAX_LEAKS);
        own.is_some_and(|own| self.accesses.iter().all(|other| !other.access.reads() || is_apart(own, other)))
    }

    pub fn has_typed_access(&self) -> bool {
        self.accesses.iter().any(|slice| slice.access.ty().is_some())
    }

    fn scan(&mut self, func: &Func, alloca: Inst) -> Option<()> {
        self.accesses.clear();
        self.scaffolding.clear();
        self.pointers.clear();
        self.leaks.clear();
        self.size = alloca_size(func, alloca)?;
        self.pointers.push((alloca.into(), 0));
        while let Some((pointer, start)) = self.pointers.pop() {
            for slot in func.uses(pointer) {
                let inst = func.user(slot);
                let head = func.head(inst);
                if head.op == Opcode::Gep && func.module.types.is_ptr(head.ty) {
                    let offset = gep_offset(func, head, func.operands(inst))?;
                    self.pointers.push((inst.into(), start.checked_add_signed(offset)?));
                    self.scaffolding.push(inst);
                } else if func.intrinsic(inst).is_lifetime() {
                    self.scaffolding.push(inst);
                } else if head.op == Opcode::Store && func.operand_index(slot) == 0 {
                    (underlying_object(func, func.operand(inst, 1)) == alloca.value())
                        .then(|| self.leaks.push(inst))?;
                } else {
                    let (access, size) = classify(func, inst, func.operand_index(slot))?;
                    let end = start.checked_add(size).filter(|&end| end <= self.size)?;
                    self.accesses.push(Slice { inst, access, start, end });
                }
            }
        }
        // A copy within one slot would be cut differently at its two ends.
        self.accesses.sort_unstable_by_key(|slice| slice.inst);
        self.accesses.windows(2).all(|pair| pair[0].inst != pair[1].inst).then_some(())
    }
}

/// What an instruction does through one of its operands, and to how many bytes.
fn classify(func: &Func, inst: Inst, operand: usize) -> Option<(Access, u64)> {
    let (head, types) = (func.head(inst), &func.module.types);
    let access = match (head.op, func.intrinsic(inst), operand) {
        (Opcode::Load, ..) if head.is_simple_access() => Access::Load(head.ty),
        (Opcode::Store, _, 1) if head.is_simple_access() => Access::Store(func.ty(func.operand(inst, 0))),
        (_, Intrinsic::Memset, 1) => Access::Fill,
        (_, Intrinsic::Memcpy | Intrinsic::Memmove, 1) => Access::CopyIn,
        (_, Intrinsic::Memcpy | Intrinsic::Memmove, 2) => Access::CopyOut,
        _ => return None,
    };
    let size = match access.ty() {
        Some(ty) if types.scalar_kind(ty) == TypeKind::Ptr && !types.layout().is_integral(types.space(ty)) => {
            return None;
        }
        Some(ty) => types.store_size(ty)?,
        None if func.call(inst).is_volatile() || func.call(inst).has_bundles() => return None,
        None => func.as_int(func.operand(inst, 3))?.to_u64()?,
    };
    Some((access, size))
}

/// A scalar inside an aggregate: its type, its byte offset and the indices that lead to it.
type Leaf = (TypeId, u64, SmallVec<[Value; 4]>);

fn leaves(func: &Func, (ty, offset, path): Leaf, found: &mut Vec<Leaf>) -> Option<()> {
    let types = &func.module.types;
    if !types.is_aggregate(ty) {
        found.push((ty, offset, path));
        return (found.len() <= MAX_SCALARS).then_some(());
    }
    for index in 0..types.member_count(ty).filter(|&count| count <= MAX_SCALARS as u64)? {
        let member = types.member(ty, index)?;
        let start =
            types.field_offsets(ty).map_or(index * types.alloc_size(member)?, |offsets| offsets[index as usize]);
        let path = path.iter().copied().chain([Value::index(index as u32)]).collect();
        if types.alloc_size(member)? > 0 {
            leaves(func, (member, offset + start, path), found)?;
        }
    }
    Some(())
}

/// Replaces a plain load or store of an aggregate by one for each scalar in it.
fn unpack(func: &mut Func, inst: Inst) -> Option<()> {
    let ((pointer, ty), head) = (func.access(inst)?, func.head(inst));
    let mut scalars = Vec::new();
    leaves(func, (ty, 0, SmallVec::new()), &mut scalars)?;
    let mut whole = if head.op == Opcode::Load { func.module.poison(ty) } else { func.operand(inst, 0) };
    let mut builder = Builder::new(func, inst);
    for (scalar, offset, path) in scalars {
        let (address, align) = (
            builder.offset_by(pointer, offset as i64, Flags::INBOUNDS | Flags::NO_WRAP),
            head.align().at_offset(offset),
        );
        if head.op == Opcode::Load {
            let member = builder.load(scalar, address, align);
            whole = builder.emit(Head::new(Opcode::InsertValue, ty), &[&[whole, member.into()], &path[..]].concat());
        } else {
            let member = builder.emit(Head::new(Opcode::ExtractValue, scalar), &[&[whole], &path[..]].concat());
            builder.store(member, address, align);
        }
    }
    if head.op == Opcode::Load {
        func.replace_uses(inst.into(), whole);
    }
    func.erase(inst);
    Some(())
}
