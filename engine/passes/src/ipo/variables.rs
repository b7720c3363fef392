//! `globalopt`: a local variable that is never changed becomes a constant, one that is never read loses its stores, and
//! a call through an alias goes straight to the function. `recompute-globalsaa` finds the variables that only their
//! own names lead to.

use irmill_analysis::pointers::as_gep;
use irmill_ir::{Bump, Const, ConstantWalk, Func, GlobalId, GlobalKind, Inst, Module, Opcode, StrId, TypeKind, Value};
use rustc_hash::FxHashSet;

use super::{dead, may_optimize};
use crate::Context;
use crate::edit::erase_with_operands;

/// How many constant offsets are looked through.
const MAX_DEPTH: usize = 8;
/// How many phis and selects of addresses are followed in one function.
const MAX_MERGES: usize = 256;

#[derive(Clone, Copy, Default)]
struct Usage {
    /// Whether it is a local variable, and each use of its address so far is an access or a comparison.
    is_followed: bool,
    is_read: bool,
    /// Whether a store gives it other than its initial value.
    is_changed: bool,
}

/// By global.
struct Usages(Vec<Usage>);

pub fn find_unexposed(module: &mut Module, cx: &mut Context) {
    module.unexposed = Usages::of(module, &mut Vec::new()).0.iter().map(|usage| usage.is_followed).collect();
    cx.count_many("unexposed variables", module.unexposed.iter().filter(|&&is_unexposed| is_unexposed).count());
}

pub fn optimize_globals(module: &mut Module, cx: &mut Context) {
    let (mut stores, mut arena) = (Vec::new(), Bump::new());
    let usages = Usages::of(module, &mut stores);
    stores.retain(|&(_, _, variable)| usages.is_idle(module, variable));
    for of_function in stores.chunk_by(|one, next| one.0 == next.0) {
        arena.reset();
        let mut func = Func::thaw(module, of_function[0].0, &arena);
        of_function.iter().for_each(|&(_, store, _)| erase_with_operands(&mut func, store));
        func.freeze();
    }
    cx.count_many("stores", stores.len());
    let mut has_news = false;
    for id in (0..usages.0.len()).map(GlobalId::new).filter(|&id| usages.is_idle(module, id)).collect::<Vec<_>>() {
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
    /// Adds each store to a followed variable to `stores`, with its function and the variable.
    fn of(module: &mut Module, stores: &mut Vec<(GlobalId, Inst, GlobalId)>) -> Self {
        let (mut usages, mut arena) = (Self::new(module), Bump::new());
        if !usages.0.iter().any(|usage| usage.is_followed) {
            return usages;
        }
        let mut walk = ConstantWalk::new(module);
        let held = module.order.iter().flat_map(|&id| module.held_constants(id));
        held.for_each(|value| usages.give_up_on(module, &mut walk, value));
        dead::named_by_metadata(module, &mut walk).into_iter().for_each(|id| usages.0[id.index()].is_followed = false);
        for id in module.definitions().collect::<Vec<_>>() {
            let mut is_involved = false;
            for &operand in module.frozen(id).table_operands() {
                match variable_behind(module, operand) {
                    Some(variable) => is_involved |= usages.0[variable.index()].is_followed,
                    None => usages.give_up_on(module, &mut walk, operand),
                }
            }
            if is_involved {
                arena.reset();
                usages.add_function(&Func::thaw(module, id, &arena), stores);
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
        }
        Self(usages)
    }

    #[inline]
    fn give_up_on(&mut self, module: &Module, walk: &mut ConstantWalk, value: Value) {
        walk.visit(module, value, |id| self.0[id.index()].is_followed = false);
    }

    /// Whether no store to it makes a difference. An unread pointer does: it keeps a leak checker quiet.
    fn is_idle(&self, module: &Module, id: GlobalId) -> bool {
        let Usage { is_followed, is_read, is_changed, .. } = self.0[id.index()];
        let is_number = || {
            module.types.scalar_bits(module.global(id).value_type) > 0
                && module.types.scalar_kind(module.global(id).value_type) != TypeKind::Ptr
        };
        is_followed && (!is_changed || !is_read && is_number())
    }

    fn add_function(&mut self, func: &Func, stores: &mut Vec<(GlobalId, Inst, GlobalId)>) {
        // Each comes with whether the pointer is sure to be into the variable.
        let (mut uses, mut merges) = (Vec::new(), FxHashSet::default());
        for inst in func.insts_by_row() {
            let variables =
                func.operands(inst).iter().map(|&operand| variable_behind(func.module, operand)).enumerate();
            uses.extend(variables.filter_map(|(index, variable)| Some((inst, index, variable?, true))));
        }
        while let Some((user, index, variable, is_sure)) = uses.pop() {
            let usage = &mut self.0[variable.index()];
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
                    stores.push((func.id(), user, variable));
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
