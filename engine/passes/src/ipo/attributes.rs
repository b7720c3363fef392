//! `function-attrs`: states what a function's body shows, so that its callers need not assume the worst.

use irmill_analysis::alias::{Alias, argument_effects, is_identified, objects_behind};
use irmill_analysis::pointers::null_is_invalid;
use irmill_analysis::solver::Solver;
use irmill_ir::{
    Attr, AttrKind, AttrList, AttrSet, Captures, Func, Inst, MemoryEffects, Opcode, Predicate, TypeKind, Value,
};
use smallvec::{SmallVec, smallvec};

use crate::Context;

/// How many uses of a parameter are followed before it is taken to be captured.
const MAX_USES: usize = 512;

/// `forceattrs`: gives each function the attributes that the pass's parameters name.
pub fn force_attributes(module: &mut irmill_ir::Module, cx: &mut Context) {
    let kinds = [AttrKind::OptSize, AttrKind::MinSize].into_iter().filter(|kind| cx.has_parameter(kind.name()));
    let attrs: Vec<Attr> = kinds.map(Attr::flag).collect();
    let is_open = |&id: &_| super::may_optimize(module, id) && !module.has_attr(id, AttrKind::OptDebug);
    for id in module.definitions().filter(is_open).collect::<Vec<_>>() {
        module.edit_attrs(id, AttrList::FUNCTION, |own| own.extend(&attrs));
        cx.count("functions");
    }
}

pub fn infer_attributes(func: &mut Func, cx: &mut Context) {
    if !super::is_exact(func.module, func.id()) {
        return;
    }
    let behaviour = Behaviour::of(func);
    let only_reads = !behaviour.effects.writes() && func.has_attr(AttrKind::MustProgress);
    let flags = [
        (AttrKind::NoUnwind, !behaviour.may_unwind),
        (AttrKind::WillReturn, only_reads || !behaviour.may_stop && !cx.dom(func).has_cycle()),
        (AttrKind::NoReturn, behaviour.results.is_empty()),
    ];
    let mut own: SmallVec<[Attr; 4]> =
        flags.into_iter().filter(|&(_, holds)| holds).map(|(kind, _)| Attr::flag(kind)).collect();
    let effects = behaviour.effects.and(func.module.attrs.memory(func.global().attrs));
    own.extend((effects != MemoryEffects::ANY).then_some(Attr::with_int(AttrKind::Memory, effects.0.into())));
    let mut sets = SmallVec::<[AttrSet; 8]>::from_slice(func.module.attrs.list(func.global().attrs));
    sets.resize(sets.len().max(AttrList::FIRST_PARAM + func.args().len()), AttrSet::EMPTY);
    state(func, cx, &mut sets[AttrList::FUNCTION], &own, &[]);

    let of_result = describe_result(func, &behaviour.results);
    state(func, cx, &mut sets[AttrList::RESULT], &of_result, &[]);
    for (index, arg) in func.args().enumerate() {
        if func.module.types.is_ptr(func.ty(arg)) {
            let attrs = describe_parameter(func, index);
            let writes_none = |attr: &Attr| matches!(attr.kind(), AttrKind::ReadOnly | AttrKind::ReadNone);
            let is_unwritten = !effects.and(MemoryEffects::ARGUMENTS).writes() || attrs.iter().any(writes_none);
            state(
                func,
                cx,
                &mut sets[AttrList::FIRST_PARAM + index],
                &attrs,
                if is_unwritten { &[AttrKind::Writable] } else { &[] },
            );
        }
    }
    let id = func.id();
    func.module.global_mut(id).attrs = func.module.attrs.add_list(&sets);
}

/// Adds attributes to a set, and takes away those that they contradict.
fn state(func: &mut Func, cx: &mut Context, set: &mut AttrSet, attrs: &[Attr], contradicted: &[AttrKind]) {
    let table = &mut func.module.attrs;
    let new: SmallVec<[Attr; 4]> =
        attrs.iter().copied().filter(|&attr| table.find(*set, attr.kind()) != Some(attr)).collect();
    if !new.is_empty() || contradicted.iter().any(|&kind| table.has(*set, kind)) {
        new.iter().for_each(|attr| cx.count(attr.kind().name()));
        let kept = table.set(*set).iter().copied().filter(|attr| !contradicted.contains(&attr.kind()));
        let all: SmallVec<[Attr; 24]> = kept.chain(new).collect();
        *set = table.add_set(&all);
    }
}

struct Behaviour {
    effects: MemoryEffects,
    may_unwind: bool,
    /// Whether a call or access may never finish.
    may_stop: bool,
    /// What each `ret` gives, or `Value::NONE`.
    results: SmallVec<[Value; 2]>,
}

impl Behaviour {
    fn of(func: &Func) -> Self {
        let mut this = Self { effects: MemoryEffects::NONE, may_unwind: false, may_stop: false, results: smallvec![] };
        let mut self_calls = SmallVec::<[Inst; 4]>::new();
        for inst in func.insts_by_row() {
            match func.op(inst) {
                op if op.is_pure() => {}
                Opcode::Ret => this.results.push(func.operands(inst).first().copied().unwrap_or_default()),
                Opcode::Resume | Opcode::CleanupRet | Opcode::CatchSwitch => this.may_unwind = true,
                op if op.is_call() && func.call(inst).function == Some(func.id()) && !func.call(inst).has_bundles() => {
                    self_calls.push(inst);
                }
                op if op.is_call() => {
                    let call = func.call(inst);
                    this.may_unwind |= call.may_unwind() && !func.catches_all(inst);
                    this.may_stop |= !call.will_return() || call.is_volatile();
                    this.add_call(func, inst, call.effects());
                }
                _ => match func.access(inst).filter(|_| func.head(inst).is_simple_access()) {
                    Some((pointer, _)) => this.add_access(func, pointer, func.effects(inst)),
                    None => {
                        this.effects = this.effects.or(func.effects(inst));
                        this.may_stop |= !func.op(inst).is_terminator() && !func.always_continues(inst);
                    }
                },
            }
        }
        // A self-call does what the rest does, but to other arguments, which may be copied for it.
        this.may_stop |= !self_calls.is_empty();
        for inst in self_calls {
            this.add_call(func, inst, this.effects.or(MemoryEffects::ARGUMENTS.and(MemoryEffects::READ)));
        }
        this
    }

    fn add_call(&mut self, func: &Func, inst: Inst, effects: MemoryEffects) {
        let (call, others) = (func.call(inst), effects.without(MemoryEffects::ARGUMENTS));
        // What a callee reaches by itself may be what an argument of ours points to.
        self.effects =
            self.effects.or(others).or(others.and(MemoryEffects::OTHER).anywhere().and(MemoryEffects::ARGUMENTS));
        let through_arguments = effects.and(MemoryEffects::ARGUMENTS).anywhere();
        for (index, &arg) in call.args.iter().enumerate() {
            if self.effects != MemoryEffects::ANY && func.module.types.scalar_kind(func.ty(arg)) == TypeKind::Ptr {
                self.add_access(func, arg, through_arguments.and(argument_effects(&call, index)));
            }
        }
    }

    /// `how` is `NONE`, `READ`, `WRITE` or `ANY`.
    fn add_access(&mut self, func: &Func, pointer: Value, how: MemoryEffects) {
        if how.and(MemoryEffects::VISIBLE).without(self.effects) == MemoryEffects::NONE {
            return;
        }
        for object in objects_behind(func, pointer) {
            let places = match object.as_global() {
                Some(id) if func.module.global(id).is_constant => MemoryEffects::NONE,
                _ if func.op_of(object) == Opcode::Alloca => MemoryEffects::NONE,
                _ if object.as_arg().is_some() => MemoryEffects::ARGUMENTS,
                _ if is_identified(func, object) => MemoryEffects::GLOBAL,
                _ => MemoryEffects::VISIBLE,
            };
            self.effects = self.effects.or(how.and(places));
        }
    }
}

fn describe_result(func: &mut Func, results: &[Value]) -> SmallVec<[Attr; 2]> {
    let Some(ty) = results.first().and_then(|first| first.get()).map(|first| func.ty(first)) else {
        return smallvec![];
    };
    if !func.module.types.is_ptr(ty) {
        return smallvec![];
    }
    let (null, mut alias) = (func.module.zero(ty), Alias::new());
    let is_non_null =
        results.iter().all(|&result| Solver::new(func).compare(Predicate::Ne, result, null) == Some(true));
    let is_fresh = results.iter().flat_map(|&result| objects_behind(func, result)).all(|object| {
        object == null && null_is_invalid(func, null) || func.op_of(object).is_call() && alias.is_private(func, object)
    });
    let facts = [(AttrKind::NonNull, is_non_null), (AttrKind::NoAlias, is_fresh)];
    facts.into_iter().filter(|&(_, holds)| holds).map(|(kind, _)| Attr::flag(kind)).collect()
}

fn describe_parameter(func: &Func, index: usize) -> SmallVec<[Attr; 2]> {
    let has = |kind| func.arg_attr(index, kind).is_some();
    let is_special = [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError, AttrKind::Initializes].map(has);
    let Some((captures, effects)) = follow_parameter(func, index).filter(|_| is_special == [false; 4]) else {
        return smallvec![];
    };
    let stated = func.arg_attr(index, AttrKind::Captures).map_or(u64::MAX, Attr::int);
    let mut attrs = smallvec![Attr::with_int(AttrKind::Captures, captures.as_int() & stated)];
    let access = match (effects.reads(), effects.writes()) {
        (false, false) => AttrKind::ReadNone,
        (true, false) => AttrKind::ReadOnly,
        (false, true) => AttrKind::WriteOnly,
        (true, true) => return attrs,
    };
    let is_stated = [AttrKind::ReadNone, AttrKind::ReadOnly, AttrKind::WriteOnly].into_iter().any(has);
    attrs.extend((!is_stated).then_some(Attr::flag(access)));
    attrs
}

/// What is learnt of a parameter's address, and what is done through it. `None` if a pointer to it may be kept.
fn follow_parameter(func: &Func, index: usize) -> Option<(Captures, MemoryEffects)> {
    let (mut captures, mut effects) = (Captures::NONE, MemoryEffects::NONE);
    let mut derived: SmallVec<[Value; 16]> = smallvec![Value::arg(index)];
    let (mut next, mut steps) = (0, 0..MAX_USES);
    while let Some(&pointer) = derived.get(next) {
        next += 1;
        for slot in func.uses(pointer) {
            steps.next()?;
            let (user, position) = (func.user(slot), func.operand_index(slot));
            match (func.op(user), position) {
                (Opcode::Load, 0) | (Opcode::Store, 1) if func.head(user).is_simple_access() => {
                    effects = effects.or(func.effects(user));
                }
                (Opcode::Gep, 0) if func.module.types.is_ptr(func.head(user).ty) => derived.push(user.into()),
                (Opcode::Phi | Opcode::Select, _) => {
                    derived.extend((!derived.contains(&user.into())).then_some(user.into()))
                }
                (Opcode::ICmp, _) => captures = Captures::ADDRESS,
                (op, 1..) if op.is_call() && position <= func.call(user).args.len() => {
                    let call = func.call(user);
                    if call.function == Some(func.id())
                        && position - 1 == index
                        && call.arg_attr(index, AttrKind::ByVal).is_none()
                    {
                        continue;
                    }
                    let inner = Some(call.captures(position - 1))
                        .filter(|inner| !inner.keeps_pointer() && !call.is_volatile())?;
                    captures = if inner == Captures::NONE { captures } else { Captures::ADDRESS };
                    let through = call.effects().and(MemoryEffects::ARGUMENTS).anywhere();
                    effects = effects.or(through.and(argument_effects(&call, position - 1)));
                }
                _ => return None,
            }
        }
    }
    Some((captures, effects))
}
