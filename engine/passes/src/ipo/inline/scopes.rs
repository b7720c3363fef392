//! Alias scopes. A `noalias` parameter promises something for one call, so each copy of the callee gets a scope for
//! it, and its own copies of the scopes that the callee had.

use irmill_analysis::alias::{Alias, is_identified, objects_behind};
use irmill_analysis::pointers::underlying_object;
use irmill_ir::{AttachmentKind, Attachments, AttrKind, Func, Inst, Intrinsic, Md, MdId, MemoryEffects, Opcode};
use irmill_ir::{TypeId, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::edit::Builder;

/// A list of scopes that is this long gains no more.
const MAX_LIST: usize = 16;
/// A callee without a loop needs this many accesses for scopes to be worth their bulk.
const MIN_ACCESSES: usize = 8;

/// How a function's accesses stand to its `noalias` parameters. Each parameter is one bit of a mask.
#[derive(Default)]
pub struct Restrictions {
    params: SmallVec<[usize; 8]>,
    /// By frozen row: the parameters that it goes through, if it goes through nothing else; and those that it keeps
    /// clear of.
    masks: Vec<[u8; 2]>,
    /// The parameters that keep a write apart from another access.
    useful: u8,
}

impl Restrictions {
    pub fn of(func: &Func, has_cycle: bool) -> Self {
        let is_restricted = |&index: &usize| {
            func.arg_attr(index, AttrKind::NoAlias).is_some() && func.arg_attr(index, AttrKind::ByVal).is_none()
        };
        let params: SmallVec<[usize; 8]> = (0..func.args().len()).filter(is_restricted).take(8).collect();
        if params.is_empty() || !has_cycle && func.rows() < MIN_ACCESSES {
            return Self::default();
        }
        let is_access = |&inst: &Inst| {
            !func.op(inst).is_call()
                || !func.intrinsic(inst).is_hint()
                    && func.effects(inst).and(MemoryEffects::VISIBLE) != MemoryEffects::NONE
        };
        let accesses = func.insts_of([Opcode::Load, Opcode::Store, Opcode::Call, Opcode::Invoke]).filter(is_access);
        let accesses: SmallVec<[Inst; 32]> = accesses.collect();
        if !has_cycle && accesses.len() < MIN_ACCESSES {
            return Self::default();
        }
        let mut this = Self { params, masks: vec![[0; 2]; func.rows()], useful: 0 };
        let (mut alias, mut seen, mut written) = (Alias::new(), [0; 2], [0; 2]);
        let private = this.mask(|param| alias.is_private(func, param));
        for inst in accesses {
            let masks = this.masks_of(func, inst, private).unwrap_or_default();
            this.masks[inst.index()] = masks;
            let writes = func.may_write(inst);
            for side in 0..2 {
                seen[side] |= masks[side];
                written[side] |= if writes { masks[side] } else { 0 };
            }
        }
        this.useful = seen[0] & written[1] | written[0] & seen[1];
        if this.useful == 0 {
            return Self::default();
        }
        // Callers see the rows as freezing numbers them.
        let rows = (0..func.args().len()).chain(func.all_insts().map(Inst::index));
        this.masks = rows.map(|row| this.masks[row]).collect();
        this
    }

    fn mask(&self, mut holds: impl FnMut(Value) -> bool) -> u8 {
        self.params.iter().rev().fold(0, |mask, &index| mask << 1 | u8::from(holds(Value::arg(index))))
    }

    fn all(&self) -> u8 {
        !u8::MAX.unbounded_shl(self.params.len() as u32)
    }

    /// `private` holds the parameters that no pointer in memory can be derived from.
    fn masks_of(&self, func: &Func, inst: Inst, private: u8) -> Option<[u8; 2]> {
        let is_call = func.op(inst).is_call();
        // Nearly all are loads and stores straight through a parameter, or into a slot.
        if let Some((pointer, _)) = func.access(inst).filter(|_| func.head(inst).is_simple_access())
            && let object = underlying_object(func, pointer)
            && matches!(func.op_of(object), Opcode::None | Opcode::Alloca | Opcode::Load)
        {
            let through = self.mask(|param| param == object);
            return Some([through, !through & if func.op_of(object) == Opcode::Load { private } else { self.all() }]);
        }
        let pointers: SmallVec<[Value; 4]> = match func.access(inst) {
            Some((pointer, _)) if func.head(inst).is_simple_access() => [pointer].into_iter().collect(),
            None if is_call && !func.call(inst).has_bundles() => {
                let is_pointer = |&arg: &Value| func.module.types.scalar_kind(func.ty(arg)) == TypeKind::Ptr;
                func.call(inst).args.iter().copied().filter(is_pointer).collect()
            }
            _ => return None,
        };
        let mut is_open = is_call && func.effects(inst).and(MemoryEffects::GLOBAL) != MemoryEffects::NONE;
        let mut is_mixed = is_call && func.effects(inst).without(MemoryEffects::ARGUMENTS) != MemoryEffects::NONE;
        let mut through = 0;
        for object in pointers.into_iter().flat_map(|pointer| objects_behind(func, pointer)) {
            let own = self.mask(|param| param == object);
            (through, is_mixed) = (through | own, is_mixed || own == 0);
            match func.op_of(object) {
                Opcode::None => {}
                _ if is_identified(func, object) => {}
                Opcode::Load | Opcode::Call | Opcode::Invoke => is_open = true,
                _ => return None,
            }
        }
        Some([if is_mixed { 0 } else { through }, !through & if is_open { private } else { self.all() }])
    }
}

/// The scopes of one copy of a callee.
#[derive(Default)]
pub struct Scopes {
    /// The scope for each bit of `declared`.
    fresh: [MdId; 8],
    declared: u8,
    /// The copy of each of the callee's own domains and scopes.
    copies: FxHashMap<MdId, MdId>,
    /// The copy of each of its lists, or of none, with the fresh scopes of a mask added.
    lists: FxHashMap<(MdId, u8), MdId>,
}

impl Scopes {
    /// Starts a scope, before the call, for each parameter that is worth one.
    pub fn declare(func: &mut Func, call: Inst, restrictions: &Restrictions) -> Self {
        let mut scopes = Self { declared: restrictions.useful, ..Self::default() };
        if scopes.declared == 0 {
            return scopes;
        }
        let domain = func.module.metadata.add_self_named(&[]);
        for bit in (0..8).filter(|bit| restrictions.useful >> bit & 1 != 0) {
            scopes.fresh[bit] = func.module.metadata.add_self_named(&[domain]);
            let list = scopes.renew(func, MdId::NULL, 1 << bit);
            Builder::new(func, call).call(Intrinsic::NoAliasScopeDecl, &[], TypeId::VOID, &[list.into()]);
        }
        scopes
    }

    #[inline]
    pub fn applied_to(&self, restrictions: &Restrictions, original: Inst) -> [u8; 2] {
        match restrictions.masks.get(original.index()) {
            // An access through two parameters cannot be said to go through one.
            Some(&[through, clear]) => [if through & !self.declared == 0 { through } else { 0 }, clear & self.declared],
            None => [0; 2],
        }
    }

    /// This copy's version of one of the callee's lists of scopes, with the fresh scopes that `mask` names.
    pub fn renew(&mut self, func: &mut Func, list: MdId, mask: u8) -> MdId {
        let metadata = &mut func.module.metadata;
        let old = metadata.get(list).refs;
        let mask = if old.len() < MAX_LIST { mask } else { 0 };
        if old.is_empty() && mask == 0 {
            return list;
        }
        let key = (if old.is_empty() { MdId::NULL } else { list }, mask);
        *self.lists.entry(key).or_insert_with(|| {
            let mut members = SmallVec::<[MdId; MAX_LIST]>::from_slice(metadata.get(list).refs);
            for scope in &mut members {
                *scope = self.copies.get(scope).copied().unwrap_or_else(|| {
                    let domain = metadata.get(*scope).refs.get(1).copied().unwrap_or_default();
                    let domain = *self.copies.entry(domain).or_insert_with(|| metadata.add_self_named(&[]));
                    *self.copies.entry(*scope).or_insert(metadata.add_self_named(&[domain]))
                });
            }
            members.extend((0..8).filter(|bit| mask >> bit & 1 != 0).map(|bit| self.fresh[bit]));
            // Its members are this copy's alone, so no equal list exists.
            metadata.push(Md::tuple(&members))
        })
    }
}

/// Erases the declarations of scopes that no longer keep two accesses apart, and says how many there were.
pub fn erase_unused_scopes(func: &mut Func) -> usize {
    let mut declarations: Vec<Inst> = func.calls_of(Intrinsic::NoAliasScopeDecl).collect();
    if declarations.is_empty() {
        return 0;
    }
    let metadata = &func.module.metadata;
    let (mut seen, [mut entered, mut avoided]) = (FxHashSet::default(), <[FxHashSet<&MdId>; 2]>::default());
    let lists = func.insts_by_row().map(|inst| func.notes(inst).attachments);
    for list in lists.filter(|&list| list != Attachments::NONE && seen.insert(list)) {
        for (scopes, kind) in [(&mut entered, AttachmentKind::ALIAS_SCOPE), (&mut avoided, AttachmentKind::NOALIAS)] {
            scopes.extend(metadata.attached(list, kind).into_iter().flat_map(|list| metadata.get(list).refs));
        }
    }
    declarations.retain(|&inst| {
        let list = metadata.get(func.operand(inst, 1).as_meta().unwrap_or_default());
        !list.refs.iter().any(|scope| entered.contains(scope) && avoided.contains(scope))
    });
    declarations.iter().for_each(|&inst| func.erase(inst));
    declarations.len()
}

/// Erases declarations, and every claim not to alias their scopes, so that the code around them may be put in a row.
pub fn give_up_scopes(func: &mut Func, declarations: &[Inst]) {
    let declared = |&inst: &Inst| func.module.metadata.get(func.operand(inst, 1).as_meta().unwrap_or_default()).refs;
    let scopes: FxHashSet<MdId> = declarations.iter().flat_map(declared).copied().collect();
    if scopes.is_empty() {
        return;
    }
    let claim = |inst| Some((inst, func.attached(inst, AttachmentKind::NOALIAS)?));
    let mut shortened = FxHashMap::default();
    for (inst, list) in func.insts_by_row().filter_map(claim).collect::<Vec<_>>() {
        let metadata = &mut func.module.metadata;
        let rest = *shortened.entry(list).or_insert_with(|| {
            let kept: Vec<MdId> = metadata.get(list).refs.iter().copied().filter(|one| !scopes.contains(one)).collect();
            if kept.is_empty() { MdId::NULL } else { metadata.add(Md::tuple(&kept)) }
        });
        func.attach(inst, AttachmentKind::NOALIAS, rest);
    }
    declarations.iter().for_each(|&inst| func.erase(inst));
}
