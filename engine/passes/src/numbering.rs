//! Value numbering along the dominator tree, shared by `early-cse` and `instcombine`: equal computations, conditions
//! that a branch or assumption has settled, and loads of what is known to be in memory.

use std::hash::{Hash, Hasher};

use hashbrown::HashTable;
use irmill_analysis::alias::{Alias, Location, Tags};
use irmill_analysis::pointers::base_and_offset;
use irmill_ir::{
    AttachmentKind, AttrKind, Block, DomTree, Flags, Func, Inst, Intrinsic, MdId, MemoryEffects, Opcode, TypeId, Value,
    spread,
};
use rustc_hash::{FxHashMap, FxHasher};

use crate::library::errno::repeated_call;

/// How many writes a load is followed back past.
const MAX_WRITES: usize = 8;
/// A block with more edges into it starts with nothing known of memory.
const MAX_MERGED: usize = 4;

/// A state of memory: an index into `Numbering::writes`.
type Version = u32;
const UNSEEN: Version = u32::MAX;

/// A base and offset, as an index into `Numbering::contents`.
type Address = u32;

/// What is known to be at an address.
#[derive(Clone, Copy)]
struct Content {
    /// The load that read it, or the store that wrote it.
    access: Inst,
    version: Version,
}

enum Undo {
    Truth { row: u32, is_shared: bool },
    Content(Address, Option<Content>),
}

/// What became of an instruction.
pub(crate) enum Found {
    Nothing,
    /// It yields this earlier value.
    Equal(Value),
    /// It has no effect.
    Redundant,
    /// It makes this earlier store of its block pointless.
    Overwrites(Inst),
}

/// Blocks must be entered in the tree's preorder, and their instructions shown in order.
pub(crate) struct Numbering<'a> {
    dom: &'a DomTree,
    block: Block,
    /// An entry that does not dominate the current block never will again, so this needs no scopes.
    computations: HashTable<(u32, Inst, Version)>,
    /// By row, the truth of a condition.
    truths: Vec<Option<bool>>,
    /// How many of those conditions have a use besides the one that settled them.
    shared_truths: usize,
    addresses: FxHashMap<(Value, i64), Address>,
    contents: Vec<Option<Content>>,
    undo: Vec<Undo>,
    /// The length of `undo` at each open block, outermost first.
    scopes: Vec<usize>,
    /// For each version, the write that made it and the version before. `None` where that is not known.
    writes: Vec<Option<(Inst, Version)>>,
    version: Version,
    /// By block.
    final_versions: Vec<Version>,
    /// The block's latest store, if nothing can have seen it yet.
    unseen_store: Option<Inst>,
    alias: Alias,
}

impl<'a> Numbering<'a> {
    pub fn new(func: &Func, dom: &'a DomTree) -> Self {
        Self {
            dom,
            block: func.entry(),
            computations: HashTable::with_capacity(func.rows().min(1 << 14) * 3 / 8),
            truths: vec![None; func.rows()],
            shared_truths: 0,
            addresses: FxHashMap::with_capacity_and_hasher(func.rows().min(1 << 14) / 6, Default::default()),
            contents: Vec::with_capacity(func.rows() / 8),
            undo: Vec::with_capacity(func.rows().min(256) / 4),
            scopes: Vec::with_capacity(func.block_count().min(64)),
            writes: Vec::with_capacity(func.rows() / 4),
            version: UNSEEN,
            final_versions: vec![UNSEEN; func.block_rows()],
            unseen_store: None,
            alias: Alias::new(),
        }
    }

    pub fn enter(&mut self, func: &Func, block: Block) {
        self.final_versions[self.block.index()] = self.version;
        (self.block, self.unseen_store) = (block, None);
        let depth = self.dom.depth(block) as usize;
        if let Some(&kept) = self.scopes.get(depth) {
            for undo in self.undo.drain(kept..).rev() {
                match undo {
                    Undo::Truth { row, is_shared } => {
                        self.truths[row as usize] = None;
                        self.shared_truths -= usize::from(is_shared);
                    }
                    Undo::Content(address, earlier) => self.contents[address as usize] = earlier,
                }
            }
        }
        self.scopes.truncate(depth);
        self.scopes.push(self.undo.len());

        let sole = func.sole_predecessor(block);
        let shared = match sole {
            Some(from) => Some(self.final_versions[from.index()]),
            None => {
                let mut versions = func.predecessors(block).map(|from| self.final_versions[from.index()]);
                let first = versions.next().filter(|_| func.predecessor_count(block) <= MAX_MERGED);
                first.filter(|&first| versions.all(|other| other == first))
            }
        };
        match shared.filter(|&version| version != UNSEEN) {
            Some(version) => self.version = version,
            None => self.advance(None),
        }
        if let Some((condition, targets)) = sole.and_then(|from| func.branch(from)) {
            self.record_truth(func, condition, targets[0] == block);
        }
    }

    fn advance(&mut self, write: Option<Inst>) {
        self.writes.push(write.map(|write| (write, self.version)));
        self.version = self.writes.len() as Version - 1;
    }

    fn record_truth(&mut self, func: &Func, condition: Value, truth: bool) {
        if let Some(row) = condition.row().filter(|&row| self.truths.get(row) == Some(&None)) {
            let is_shared = !func.has_one_use(condition);
            self.truths[row] = Some(truth);
            self.shared_truths += usize::from(is_shared);
            self.undo.push(Undo::Truth { row: row as u32, is_shared });
        }
    }

    /// Replaces the operands that are settled conditions by their truth.
    #[inline]
    pub fn apply_truths(&self, func: &mut Func, inst: Inst) {
        if self.shared_truths > 0 && takes_conditions(func, inst) {
            for index in 0..func.operands(inst).len().min(3) {
                if let Some(truth) = self.truth(func.operand(inst, index)) {
                    func.set_operand(inst, index, Value::bool(truth));
                }
            }
        }
    }

    fn truth(&self, condition: Value) -> Option<bool> {
        *self.truths.get(condition.row()?)?
    }

    /// Takes note of an instruction. If it is found equal to another, that one has been readied to stand for it.
    #[inline]
    pub fn visit(&mut self, func: &mut Func, inst: Inst) -> Found {
        let head = func.head(inst);
        match head.op {
            op if op.is_pure() => self.computation(func, inst, UNSEEN),
            Opcode::Phi | Opcode::Alloca | Opcode::Br | Opcode::CondBr | Opcode::Switch | Opcode::Ret => Found::Nothing,
            Opcode::Load if head.is_simple_access() => self.load(func, inst),
            Opcode::Store if head.is_simple_access() => self.store(func, inst),
            Opcode::Call if func.intrinsic(inst) == Intrinsic::Assume => {
                let condition = func.operand(inst, 1);
                self.record_truth(func, condition, true);
                if condition == Value::TRUE && !func.call(inst).has_bundles() {
                    Found::Redundant
                } else {
                    Found::Nothing
                }
            }
            Opcode::Call if func.intrinsic(inst).is_lifetime() => {
                self.unseen_store = None;
                self.advance(Some(inst));
                Found::Nothing
            }
            _ => self.other(func, inst),
        }
    }

    fn other(&mut self, func: &mut Func, inst: Inst) -> Found {
        let effects = func.effects(inst);
        if !func.intrinsic(inst).is_pure() {
            self.unseen_store = None;
        }
        let repeats = || {
            let call = func.call(inst);
            let bound_to_place =
                [AttrKind::Convergent, AttrKind::NoMerge, AttrKind::StrictFp].into_iter().any(|kind| call.has(kind));
            !bound_to_place && func.head(inst).tail() != irmill_ir::TailKind::MustTail
        };
        if effects.and(MemoryEffects::VISIBLE).writes() {
            if func.op(inst) == Opcode::Call
                && let writes = earlier_writes(&self.writes, self.version).map(|(write, _)| write).take(MAX_WRITES)
                && let Some(earlier) = repeated_call(func, &mut self.alias, inst, writes).filter(|_| repeats())
            {
                func.merge_facts(earlier, inst);
                return if func.ty(inst) == TypeId::VOID { Found::Redundant } else { Found::Equal(earlier.into()) };
            }
            self.advance(Some(inst));
        }
        let reads_only_visible = effects.and(MemoryEffects::VISIBLE.and(MemoryEffects::READ)) == effects;
        if func.op(inst) == Opcode::Call
            && reads_only_visible
            && !matches!(func.head(inst).ty, TypeId::VOID | TypeId::TOKEN)
            && repeats()
        {
            return self.computation(func, inst, if effects.reads() { self.version } else { UNSEEN });
        }
        Found::Nothing
    }

    #[inline]
    fn computation(&mut self, func: &mut Func, inst: Inst, version: Version) -> Found {
        let (head, operands) = (func.head(inst).with_flags(Flags::NONE), func.operands(inst));
        // Swapping the first two operands, and a predicate with them, leaves the hash as it is.
        let ([first, second, third], mut hasher) = (func.padded(inst), FxHasher::default());
        (head.op, head.ty, first.min(second), first.max(second), third).hash(&mut hasher);
        operands.iter().skip(3).for_each(|operand| operand.hash(&mut hasher));
        let hash = hasher.finish() as u32;
        let swapped = || match head.op {
            op if op.is_compare() => Some(irmill_ir::Head::compare(head.predicate().swapped(), head.ty)),
            op => op.is_commutative().then_some(head),
        };
        let is_same = |&(other_hash, other, _): &(u32, Inst, Version)| {
            other_hash == hash && {
                let (other_head, theirs) = (func.head(other).with_flags(Flags::NONE), func.operands(other));
                other_head == head && theirs == operands || Some(other_head) == swapped() && theirs == [second, first]
            }
        };
        let entry = self.computations.entry(spread(hash), is_same, |&(hash, ..)| spread(hash));
        let slot = entry.or_insert((hash, inst, version)).into_mut();
        let (_, earlier, earlier_version) = *slot;
        if earlier != inst
            && earlier_version == version
            && func.is_placed(earlier)
            && self.dom.dominates(func.block_of(earlier), self.block)
            && !would_weaken_counter(func, earlier, inst)
        {
            func.merge_facts(earlier, inst);
            return Found::Equal(self.truth(earlier.into()).map_or(earlier.into(), Value::bool));
        }
        *slot = (hash, inst, version);
        Found::Nothing
    }

    /// The earlier access whose value is still in the bytes that `inst` accesses, as the same type.
    #[inline]
    fn content(&mut self, func: &Func, inst: Inst, address: Address, ty: TypeId) -> Option<Inst> {
        let Content { access, version } = self.contents[address as usize]?;
        if !func.is_placed(access) || func.access(access)?.1 != ty {
            return None;
        }
        if version == self.version
            || func.attached(inst, AttachmentKind::INVARIANT_LOAD).is_some() && func.op(access) == Opcode::Load
        {
            return Some(access);
        }
        // A store may change the type of the bytes, so its tags say nothing of the writes before it.
        let location = Location::of(func, inst)?;
        let location =
            if func.op(inst) == Opcode::Load { location } else { Location::new(location.pointer, location.size) };
        let chain = earlier_writes(&self.writes, self.version);
        let count = chain.clone().take(MAX_WRITES).position(|(_, before)| before == version)?;
        let disturbs =
            |(write, _): (Inst, Version)| !func.is_placed(write) || self.alias.may_clobber(func, write, location);
        (!chain.take(count + 1).any(disturbs)).then_some(access)
    }

    #[inline]
    fn address(&mut self, func: &Func, pointer: Value) -> Address {
        *self.addresses.entry(base_and_offset(func, pointer)).or_insert_with(|| {
            self.contents.push(None);
            self.contents.len() as Address - 1
        })
    }

    fn remember(&mut self, address: Address, access: Inst) {
        let earlier = self.contents[address as usize].replace(Content { access, version: self.version });
        self.undo.push(Undo::Content(address, earlier));
    }

    fn load(&mut self, func: &mut Func, load: Inst) -> Found {
        let address = self.address(func, func.operand(load, 0));
        let Some(access) = self.content(func, load, address, func.head(load).ty) else {
            self.unseen_store = None;
            self.remember(address, load);
            return Found::Nothing;
        };
        if self.contents[address as usize].is_some_and(|content| content.version != self.version)
            && func.attached(load, AttachmentKind::INVARIANT_LOAD).is_none()
        {
            self.remember(address, access);
        }
        weaken_for_reuse(func, access, load);
        let value = moved_value(func, access);
        Found::Equal(self.truth(value).map_or(value, Value::bool))
    }

    fn store(&mut self, func: &mut Func, store: Inst) -> Found {
        let [value, pointer] = func.leading(store);
        let (address, ty) = (self.address(func, pointer), func.ty(value));
        let holds_it = self.contents[address as usize].is_some_and(|Content { access, .. }| {
            moved_value(func, access) == value && keeps_type(func, access, store)
        });
        if holds_it && self.content(func, store, address, ty).is_some() {
            return Found::Redundant;
        }
        let overwritten = self
            .unseen_store
            .replace(store)
            .filter(|&earlier| func.is_placed(earlier) && func.access(earlier) == Some((pointer, ty)));
        self.advance(Some(store));
        self.remember(address, store);
        overwritten.map_or(Found::Nothing, Found::Overwrites)
    }
}

/// The writes that led to a version, latest first, each with the version before it.
#[inline]
fn earlier_writes(
    writes: &[Option<(Inst, Version)>],
    version: Version,
) -> impl Iterator<Item = (Inst, Version)> + Clone {
    std::iter::successors(writes[version as usize], |&(_, before)| writes[before as usize])
}

fn takes_conditions(func: &Func, inst: Inst) -> bool {
    match func.op(inst) {
        Opcode::CondBr | Opcode::Select | Opcode::ZExt | Opcode::SExt | Opcode::Ret => true,
        Opcode::Call => func.intrinsic(inst) == Intrinsic::Assume,
        op => op.is_bitwise() && func.head(inst).ty == TypeId::I1,
    }
}

/// Whether the step of a loop's counter would lose a flag by standing for a like sum. Its range rests on those flags.
#[inline]
fn would_weaken_counter(func: &Func, step: Inst, sum: Inst) -> bool {
    !func.flags(sum).contains(func.flags(step))
        && func.op(step) == Opcode::Add
        && func.def(func.operand(step, 0), Opcode::Phi).is_some_and(|phi| func.operands(phi).contains(&step.into()))
}

/// Without `noundef`, what an earlier load claims may make it poison where the load that it will stand for is not.
#[inline]
pub(crate) fn weaken_for_reuse(func: &mut Func, earlier: Inst, load: Inst) {
    if func.attached(earlier, AttachmentKind::NOUNDEF).is_none()
        && POISONING_CLAIMS.iter().any(|&kind| func.attached(earlier, kind).is_some())
    {
        func.merge_facts(earlier, load);
    }
}

/// Before a load is replaced by values that other loads may come to reuse, without their knowing of its claims.
pub(crate) fn drop_poisoning_claims(func: &mut Func, load: Inst) {
    if func.attached(load, AttachmentKind::NOUNDEF).is_none() {
        POISONING_CLAIMS.into_iter().for_each(|kind| func.attach(load, kind, MdId::NULL));
    }
}

/// What makes a load yield poison when it is untrue, unless the load has `!noundef`.
const POISONING_CLAIMS: [AttachmentKind; 3] = [AttachmentKind::RANGE, AttachmentKind::NONNULL, AttachmentKind::ALIGN];

/// Whether later loads may rely on an earlier access as they would on `store`. A store of the same bytes can still give
/// them another type, as placement `new` does.
fn keeps_type(func: &Func, earlier: Inst, store: Inst) -> bool {
    let tag = |access| func.attached(access, AttachmentKind::TBAA);
    match func.op(earlier) {
        Opcode::Store => tag(earlier) == tag(store) || tag(earlier).is_none(),
        // Only a typed load shows what type the bytes have.
        _ => {
            tag(earlier) == tag(store)
                && !(func.module.metadata.has_type_tags() && Tags::of(func, store).is_untyped(func))
        }
    }
}

/// What a load yields or a store writes.
fn moved_value(func: &Func, access: Inst) -> Value {
    if func.op(access) == Opcode::Load { access.into() } else { func.operand(access, 0) }
}

impl Found {
    /// Makes the change, and gives the name of its counter.
    #[inline]
    pub fn apply(self, func: &mut Func, inst: Inst) -> Option<&'static str> {
        let (erased, counter) = match self {
            Self::Nothing => return None,
            Self::Equal(value) => {
                func.replace_uses(inst.into(), value);
                (inst, if func.op(inst) == Opcode::Load { "loads forwarded" } else { "values reused" })
            }
            Self::Redundant => (inst, "redundant effects"),
            Self::Overwrites(store) => (store, "dead stores"),
        };
        crate::edit::erase_with_operands(func, erased);
        Some(counter)
    }
}
