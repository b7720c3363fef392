//! What each block does to memory, in order, so that a search passes over all other instructions for free.

use std::ops::Range;

use irmill_analysis::alias::Location;
use irmill_analysis::pointers::base_and_offset;
use irmill_ir::{Block, Func, Inst, Intrinsic, MemoryEffects, Opcode, Value};

use crate::Context;

/// A run of bytes at a constant distance from a pointer.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Bytes {
    pub base: Value,
    pub offset: i64,
    pub size: i64,
}

impl Bytes {
    /// `None` for a size so large that sums of offsets could overflow.
    #[inline]
    pub fn at(func: &Func, pointer: Value, size: u64) -> Option<Self> {
        let (base, offset) = base_and_offset(func, pointer);
        (size < 1 << 32 && offset.unsigned_abs() < 1 << 40).then_some(Self { base, offset, size: size as i64 })
    }

    /// What a `memcpy`, `memmove` or `memset` of constant length touches through its first or second argument.
    pub fn of_argument(func: &Func, call: Inst, index: usize) -> Option<Self> {
        Self::at(func, func.operand(call, 1 + index), func.as_int(func.operand(call, 3))?.to_u64()?)
    }

    #[inline]
    pub fn end(self) -> i64 {
        self.offset + self.size
    }

    #[inline]
    pub fn covers(self, other: Self) -> bool {
        self.base == other.base && self.offset <= other.offset && other.end() <= self.end()
    }

    /// Both have the same base.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.offset < other.end() && other.offset < self.end()
    }

    /// For alias queries, where no value holds the address. The base alone may lie outside the object.
    pub fn location(self) -> Location {
        Location::new(self.base, (self.offset == 0).then_some(self.size as u64))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Load,
    Store,
    /// A `memset` of constant length.
    Fill,
    /// A `memcpy` or `memmove` of constant length. Its bytes are those that it writes.
    Copy,
    /// The start or end of the lifetime of the slot at the base.
    Lifetime,
    /// Anything else that may write. It has no bytes.
    Writer,
    /// Anything else that may read or unwind. It has no bytes.
    Observer,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    /// It may have been erased since.
    pub inst: Inst,
    pub kind: Kind,
    pub bytes: Bytes,
}

impl Access {
    #[inline]
    fn of(func: &Func, inst: Inst) -> Option<Self> {
        let head = func.head(inst);
        let with = |kind, bytes: Option<Bytes>| Some(Self { inst, kind, bytes: bytes? });
        let plain = match head.op {
            op if op.is_pure() => return None,
            Opcode::Phi | Opcode::Br | Opcode::CondBr | Opcode::Alloca => return None,
            Opcode::Load | Opcode::Store if head.is_simple_access() => {
                let (pointer, ty) = func.access(inst)?;
                let bytes = func.module.types.store_size(ty).and_then(|size| Bytes::at(func, pointer, size));
                with(if head.op == Opcode::Load { Kind::Load } else { Kind::Store }, bytes)
            }
            Opcode::Call => match func.intrinsic(inst) {
                intrinsic if intrinsic.is_lifetime() => with(Kind::Lifetime, Bytes::at(func, func.operand(inst, 1), 0)),
                intrinsic if intrinsic.is_hint() || intrinsic.is_pure() => return None,
                intrinsic if intrinsic.is_bulk_memory() && !func.call(inst).is_volatile() => {
                    let kind = if intrinsic == Intrinsic::Memset { Kind::Fill } else { Kind::Copy };
                    with(kind, Bytes::of_argument(func, inst, 0))
                }
                _ => None,
            },
            _ => None,
        };
        plain.or_else(|| {
            let effects = func.effects(inst);
            let kind = if effects.and(MemoryEffects::VISIBLE).writes() { Kind::Writer } else { Kind::Observer };
            let matters = effects != MemoryEffects::NONE || func.may_unwind_past(inst);
            with(kind, matters.then(Bytes::default))
        })
    }

    #[inline]
    pub fn writes_bytes(self) -> bool {
        matches!(self.kind, Kind::Store | Kind::Fill | Kind::Copy)
    }
}

pub(super) struct Accesses {
    pub list: Vec<Access>,
    /// By block, its part of the list.
    blocks: Vec<[u32; 2]>,
    /// Whether an alias scope may be declared anew in each round of a cycle.
    pub has_varying_scopes: bool,
}

impl Accesses {
    pub fn new(func: &Func, cx: &mut Context) -> Self {
        let (mut list, mut blocks) = (Vec::with_capacity(func.rows() / 4), vec![[0, 0]; func.block_rows()]);
        let (dom, mut has_varying_scopes) = (cx.dom(func), false);
        for &block in dom.preorder() {
            let start = list.len() as u32;
            for inst in func.insts(block) {
                match Access::of(func, inst) {
                    Some(access) => list.push(access),
                    None if func.intrinsic(inst) == Intrinsic::NoAliasScopeDecl && !has_varying_scopes => {
                        has_varying_scopes = may_repeat(func, cx, block);
                    }
                    None => {}
                }
            }
            blocks[block.index()] = [start, list.len() as u32];
        }
        Self { list, blocks, has_varying_scopes }
    }

    #[inline]
    pub fn of(&self, block: Block) -> Range<usize> {
        let [start, end] = self.blocks[block.index()];
        start as usize..end as usize
    }

    /// Describes an access anew, after its operands have changed.
    pub fn refresh(&mut self, func: &Func, index: usize) {
        let access = &mut self.list[index];
        *access = Access::of(func, access.inst).unwrap_or(*access);
    }
}

/// Whether a block may run more than once in a call.
pub(super) fn may_repeat(func: &Func, cx: &mut Context, block: Block) -> bool {
    cx.dom(func).has_cycle() && {
        let loops = cx.loops(func);
        loops.has_irreducible_cycle() || loops.innermost(block).is_some()
    }
}

/// Counts addresses inexactly, to tell at once that an access has none like it to search for.
pub(super) struct Census(Vec<u8>);

impl Census {
    pub fn new(accesses: usize) -> Self {
        Self(vec![0; (8 * accesses).next_power_of_two()])
    }

    #[inline]
    fn slot(&self, base: Value, offset: i64) -> usize {
        let key = u64::from(base.0) << 32 ^ offset as u64;
        let mixed = key.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & (self.0.len() - 1)
    }

    /// A fill or copy counts for all offsets from its base.
    #[inline]
    pub fn add(&mut self, Access { kind, bytes, .. }: Access) {
        let slot = self.slot(bytes.base, if matches!(kind, Kind::Fill | Kind::Copy) { i64::MIN } else { bytes.offset });
        self.0[slot] = self.0[slot].saturating_add(1);
    }

    /// Whether a load or store that was added may have company.
    #[inline]
    pub fn has_other(&self, bytes: Bytes) -> bool {
        self.0[self.slot(bytes.base, bytes.offset)] > 1 || self.0[self.slot(bytes.base, i64::MIN)] > 0
    }
}
