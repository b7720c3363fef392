//! `globalopt`: a local variable that is never changed becomes a constant, one that is never read loses its stores, and
//! a call through an alias goes straight to the function. A field that is never written keeps its initial value.
//! `recompute-globalsaa` finds the variables that only their own names lead to.

use irmill_analysis::fold::read_constant;
use irmill_analysis::pointers::{as_gep, base_and_offset};
use irmill_ir::{
    Bump, Const, ConstantWalk, Func, GlobalId, GlobalKind, Inst, Module, Opcode, StrId, Type, TypeKind, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{dead, may_optimize};
use crate::Context;
use crate::edit::erase_with_operands;

/// How many constant offsets are looked through.
const MAX_DEPTH: usize = 8;
/// How many phis and selects of addresses are followed in one function.
const MAX_MERGES: usize = 256;
/// How many written fields of a struct are told apart.
const MAX_SPANS: usize = 32;

#[derive(Clone, Copy, Default)]
struct Usage {
    /// Whether it is a local variable, and each use of its address so far is an access or a comparison.
    is_followed: bool,
    is_read: bool,
    /// Whether a store gives it other than its initial value.
    is_changed: bool,
    /// Whether it is a struct, and all writes so far are in [`Usages::written`].
    has_known_writes: bool,
}

#[derive(Default)]
struct Usages {
    by_global: Vec<Usage>,
    /// A function, a variable that it accesses, and whether that is a write.
    accesses: Vec<(GlobalId, GlobalId, bool)>,
    /// The loads and stores that may go, each with its function and variable: all stores, and the loads of fields.
    candidates: Vec<(GlobalId, Inst, GlobalId, Option<Span>)>,
    /// For each struct that is written only at constant offsets, those bytes.
    written: FxHashMap<GlobalId, SmallVec<[Span; 4]>>,
}

/// Bytes of a variable, from the first to just beyond the last.
type Span = [u64; 2];

pub fn find_unexposed(module: &mut Module, cx: &mut Context) {
    let usages = Usages::of(module);
    module.unexposed.variables = usages.by_global.iter().map(|usage| usage.is_followed).collect();
    let count = module.unexposed.variables.iter().filter(|&&is_unexposed| is_unexposed).count();
    if count > 0 {
        module.unexposed.touched = super::touched::summarize(module, &usages.accesses);
    }
    cx.count_many("unexposed variables", count);
}

pub fn optimize_globals(module: &mut Module, cx: &mut Context) {
    let (mut usages, mut arena) = (Usages::of(module), Bump::new());
    let mut edits = std::mem::take(&mut usages.candidates);
    edits.retain(|&(_, _, variable, read)| match read {
        Some(span) => usages.is_never_written(variable, span),
        None => usages.is_idle(module, variable),
    });
    for of_function in edits.chunk_by(|one, next| one.0 == next.0) {
        arena.reset();
        let mut func = Func::thaw(module, of_function[0].0, &arena);
        // Loads come first, since a store takes its operands with it.
        for (load, variable, [offset, _]) in of_function.iter().filter_map(|edit| Some((edit.1, edit.2, edit.3?))) {
            let (init, ty) = (func.module.global(variable).init, func.ty(load));
            if let Some(value) = read_constant(func.module, init, offset, ty) {
                func.replace(load, value);
                cx.count("loads of unchanged fields");
            }
        }
        for &(_, store, ..) in of_function.iter().filter(|edit| edit.3.is_none()) {
            erase_with_operands(&mut func, store);
            cx.count("stores");
        }
        func.freeze();
    }
    let mut has_news = false;
    for id in
        (0..usages.by_global.len()).map(GlobalId::new).filter(|&id| usages.is_idle(module, id)).collect::<Vec<_>>()
    {
        module.global_mut(id).is_constant = true;
        cx.count("made constant");
        has_news = true;
    }
    if has_news {
        module.mark_all_dirty();
    }
    call_through_aliases(module, cx, &mut arena);
}

/// The global that a constant is, or is an offset into.
#[inline]
pub(super) fn variable_behind(module: &Module, mut value: Value) -> Option<GlobalId> {
    for _ in 0..MAX_DEPTH {
        if value.as_pooled().is_none() {
            return value.as_global();
        }
        let Const::Expr(expr) = module.constant(value)? else { return None };
        let is_offset =
            expr.head.op == Opcode::Gep && expr.operands[1..].iter().all(|&index| module.as_int(index).is_some());
        value = is_offset.then_some(expr.operands[0])?;
    }
    None
}

impl Usages {
    fn of(module: &mut Module) -> Self {
        let (mut usages, mut arena) = (Self::new(module), Bump::new());
        if !usages.by_global.iter().any(|usage| usage.is_followed) {
            return usages;
        }
        let mut walk = ConstantWalk::new(module);
        let held = module.order.iter().flat_map(|&id| module.held_constants(id));
        held.for_each(|value| usages.give_up_on(module, &mut walk, value));
        dead::named_by_metadata(module, &mut walk)
            .into_iter()
            .for_each(|id| usages.by_global[id.index()].is_followed = false);
        for id in module.definitions().collect::<Vec<_>>() {
            let mut is_involved = false;
            for &operand in module.frozen(id).table_operands() {
                match variable_behind(module, operand) {
                    Some(variable) => is_involved |= usages.by_global[variable.index()].is_followed,
                    None => usages.give_up_on(module, &mut walk, operand),
                }
            }
            if is_involved {
                arena.reset();
                usages.add_function(&Func::thaw(module, id, &arena));
            }
        }
        usages
    }

    fn new(module: &Module) -> Self {
        let mut usages = vec![Usage::default(); module.global_count()];
        for id in module.globals_of(GlobalKind::Variable) {
            let global = module.global(id);
            usages[id.index()].is_followed = global.linkage.is_local()
                && !global.is_constant
                && global.section == StrId::EMPTY
                && global.definitive_init().is_some();
            usages[id.index()].has_known_writes = module.types.kind(global.value_type) == TypeKind::Struct;
        }
        Self { by_global: usages, ..Self::default() }
    }

    #[inline]
    fn give_up_on(&mut self, module: &Module, walk: &mut ConstantWalk, value: Value) {
        walk.visit(module, value, |id| self.by_global[id.index()].is_followed = false);
    }

    /// Whether no store to it makes a difference. An unread pointer does: it keeps a leak checker quiet.
    fn is_idle(&self, module: &Module, id: GlobalId) -> bool {
        let Usage { is_followed, is_read, is_changed, .. } = self.by_global[id.index()];
        let holds_numbers = || {
            let (types, mut ty) = (&module.types, module.global(id).value_type);
            while let Type::Array { element, .. } = types.get(ty) {
                ty = element;
            }
            types.scalar_bits(ty) > 0 && types.scalar_kind(ty) != TypeKind::Ptr
        };
        is_followed && (!is_changed || !is_read && holds_numbers())
    }

    /// Whether these bytes keep their initial value, in a struct that does not as a whole.
    fn is_never_written(&self, id: GlobalId, [start, end]: Span) -> bool {
        let Usage { is_followed, is_changed, has_known_writes, .. } = self.by_global[id.index()];
        let is_apart = |&[first, beyond]: &Span| beyond <= start || end <= first;
        is_followed && is_changed && has_known_writes && self.written[&id].iter().all(is_apart)
    }

    /// For a load or store, or a call that is given the address.
    fn add_access(&mut self, func: &Func, access: Inst, variable: GlobalId, is_write: bool) {
        self.accesses.push((func.id(), variable, is_write));
        let has_known_writes = &mut self.by_global[variable.index()].has_known_writes;
        let span = func.access(access).filter(|_| *has_known_writes).and_then(|(pointer, ty)| {
            let (base, offset) = base_and_offset(func, pointer);
            let start = u64::try_from(offset).ok().filter(|_| base == variable.into())?;
            Some([start, start + func.module.types.store_size(ty)?])
        });
        match span {
            Some(span) if is_write => {
                let written = self.written.entry(variable).or_default();
                written.extend((!written.contains(&span)).then_some(span));
                *has_known_writes = written.len() <= MAX_SPANS;
            }
            Some(_) if may_optimize(func.module, func.id()) => {
                self.candidates.push((func.id(), access, variable, span))
            }
            _ => *has_known_writes &= !is_write,
        }
    }

    fn add_function(&mut self, func: &Func) {
        // Each comes with whether the pointer is sure to be into the variable.
        let (mut uses, mut merges) = (Vec::new(), FxHashSet::default());
        for inst in func.insts_by_row() {
            let variables =
                func.operands(inst).iter().map(|&operand| variable_behind(func.module, operand)).enumerate();
            uses.extend(variables.filter_map(|(index, variable)| Some((inst, index, variable?, true))));
        }
        while let Some((user, index, variable, is_sure)) = uses.pop() {
            if self.by_global[variable.index()].is_followed
                && matches!(func.op(user), Opcode::Load | Opcode::Store | Opcode::Call)
            {
                self.add_access(func, user, variable, index == 1);
            }
            let usage = &mut self.by_global[variable.index()];
            let further = |is_sure| {
                func.uses(user.into()).map(move |slot| (func.user(slot), func.operand_index(slot), variable, is_sure))
            };
            let is_bulk = || func.intrinsic(user).is_bulk_memory() && !func.call(user).is_volatile();
            match (func.op(user), index) {
                _ if !usage.is_followed => {}
                (Opcode::Load | Opcode::Store, _) if !func.head(user).is_simple_access() => usage.is_followed = false,
                (Opcode::Load, 0) => usage.is_read = true,
                (Opcode::Call, 2) if is_bulk() => usage.is_read = true,
                (Opcode::Store, 1) if is_sure && may_optimize(func.module, func.id()) => {
                    usage.is_changed |= func.leading(user) != [func.module.global(variable).init, variable.into()];
                    self.candidates.push((func.id(), user, variable, None));
                }
                // These writes stay, so the variable counts as needed.
                (Opcode::Store, 1) => (usage.is_changed, usage.is_read) = (true, true),
                (Opcode::Call, 1) if is_bulk() => (usage.is_changed, usage.is_read) = (true, true),
                (Opcode::Gep, 0) if as_gep(func, user.into()).is_some() => uses.extend(further(is_sure)),
                (Opcode::Phi | Opcode::Select, _) if merges.len() < MAX_MERGES => {
                    uses.extend(merges.insert((user, variable)).then(|| further(false)).into_iter().flatten());
                }
                (Opcode::ICmp, _) => {}
                _ => usage.is_followed = false,
            }
        }
    }
}

/// C++ makes one of each pair of constructors an alias, which would hide it from the inliner.
fn call_through_aliases(module: &mut Module, cx: &mut Context, arena: &mut Bump) {
    if module.globals_of(GlobalKind::Alias).next().is_none() {
        return;
    }
    let resolve = |module: &Module, callee: Value| {
        let alias = callee.as_global().filter(|&id| module.global(id).kind == GlobalKind::Alias)?;
        let target = module.global(alias).init.as_global().filter(|&id| module.has_body(id))?;
        // A local name in a comdat goes when the linker drops that comdat.
        let is_nameable =
            !module.global(target).linkage.is_local() || module.global(target).comdat == Default::default();
        // The alias names this very body, whatever the loader binds the target's name to, and the reverse.
        let binds_here = |id| !module.is_interposable(id) && !module.global(id).is_preemptible();
        (is_nameable && binds_here(alias) && binds_here(target)).then_some(target)
    };
    for id in module.definitions().filter(|&id| may_optimize(module, id)).collect::<Vec<_>>() {
        if module.frozen(id).table_operands().iter().any(|&operand| resolve(module, operand).is_some()) {
            arena.reset();
            let mut func = Func::thaw(module, id, arena);
            for call in func.calls().collect::<Vec<_>>() {
                if let Some(target) = resolve(func.module, func.operand(call, 0)) {
                    func.set_operand(call, 0, target.into());
                    cx.count("calls through aliases");
                }
            }
            func.freeze();
        }
    }
}
