//! Scalar promotion: a location that a loop stores to is read once before it and, where that is safe, written once
//! after it.

use irmill_analysis::alias::{Location, Tags};
use irmill_analysis::pointers::{is_dereferenceable, is_sanitized, is_swift_error, underlying_object};
use irmill_ir::{AttachmentKind, Block, Func, Inst, MdId, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{MAX_EXITS, Mover};
use crate::Context;
use crate::edit::{Builder, SsaBuilder, erase_if_dead};
use crate::loops::form::{exit_blocks, is_dedicated_exit};

/// All accesses of the loop through one invariant pointer, in the order of its blocks.
struct Variable<'a> {
    accesses: &'a [Inst],
    location: Location,
    /// Where it is written back. `None` if the stores stay in the loop.
    exits: Option<&'a [Block]>,
}

impl Mover<'_> {
    /// Says whether anything was promoted.
    pub(super) fn promote(&mut self, func: &mut Func, cx: &mut Context, ssa: &mut SsaBuilder) -> bool {
        let (loops, id) = (self.loops, self.id);
        let pointer = |func: &Func, access| func.access(access).map_or(Value::NONE, |(pointer, _)| pointer);
        self.memory.accesses.retain(|&inst| func.is_placed(inst) && loops.contains(id, func.block_of(inst)));
        let is_fixed = |&inst: &Inst| loops.is_invariant(func, id, pointer(func, inst));
        if !self.memory.accesses.iter().any(|inst| func.op(*inst) == Opcode::Store && is_fixed(inst)) {
            return false;
        }
        let mut fixed: Vec<Inst> = self.memory.accesses.iter().copied().filter(is_fixed).collect();
        fixed.sort_by_key(|&access| pointer(func, access));
        let groups: Vec<&[Inst]> = fixed.chunk_by(|&a, &b| pointer(func, a) == pointer(func, b)).collect();
        let (exits, before) = (exit_blocks(func, loops, id), func.epoch());
        for accesses in groups {
            if let Some(variable) = self.variable(func, accesses, &exits) {
                cx.count(if variable.exits.is_some() { "promoted" } else { "loads promoted" });
                self.rewrite(func, ssa, &variable);
            }
        }
        func.epoch() != before
    }

    fn variable<'v>(&mut self, func: &Func, accesses: &'v [Inst], exits: &'v [Block]) -> Option<Variable<'v>> {
        let is_store = |&inst: &Inst| func.op(inst) == Opcode::Store;
        let stores = || accesses.iter().copied().filter(is_store);
        let (pointer, ty) = func.access(stores().next()?)?;
        let mut location = self.memory.location(func, accesses[0]);
        for &access in accesses {
            (func.access(access) == Some((pointer, ty))).then_some(())?;
            if self.memory.location(func, access).tags != location.tags {
                location.tags = Tags::default();
            }
        }
        let object = underlying_object(func, pointer);
        let alloca = func.def(object, Opcode::Alloca);
        if is_swift_error(func, object) {
            return None;
        }
        let align = accesses.iter().map(|&access| func.head(access).align()).min()?;
        let is_readable = accesses.iter().any(|&access| self.is_sure_to_run(func, access))
            || is_dereferenceable(func, pointer, location.size?, align) && !is_sanitized(func);
        is_readable.then_some(())?;
        let own: FxHashSet<Inst> = accesses.iter().copied().collect();
        let is_own = |inst| own.contains(&inst);
        let [is_unwritten, is_untouched] = self.memory.exclusive_use(func, location, is_own);
        is_unwritten.then_some(())?;

        // A store on a path that had none could race with another thread, or hit memory that is read-only.
        let precedes_exits = |store| exits.iter().all(|&exit| self.dom.dominates(func.block_of(store), exit));
        let can_sink = is_untouched
            && (1..=MAX_EXITS).contains(&exits.len())
            && exits.iter().all(|&exit| is_dedicated_exit(func, self.loops, self.id, exit))
            && (alloca.is_some() || !self.memory.may_stop)
            && (stores().any(|store| self.is_sure_to_run(func, store) || precedes_exits(store))
                || alloca.is_some() && self.memory.alias.is_private(func, pointer));
        (can_sink || !accesses.iter().all(is_store)).then_some(Variable {
            accesses,
            location,
            exits: can_sink.then_some(exits),
        })
    }

    fn rewrite(&self, func: &mut Func, ssa: &mut SsaBuilder, variable: &Variable) {
        let Variable { accesses, location, exits } = *variable;
        let (pointer, ty) = func.access(accesses[0]).expect("a load or store");
        let align = accesses.iter().map(|&access| func.head(access).align()).min().expect("an access");
        let is_sure = accesses.iter().any(|&access| self.is_sure_to_run(func, access));
        let tag = if is_sure { location.tags.tbaa } else { MdId::NULL };
        let end = func.terminator(self.preheader);
        let initial = Builder::new(func, end).load(ty, pointer, align);
        func.attach(initial, AttachmentKind::TBAA, tag);
        ssa.start(func, ty);
        ssa.define(self.preheader, initial.into());
        for &store in accesses.iter().filter(|&&access| func.op(access) == Opcode::Store) {
            ssa.define(func.block_of(store), func.operand(store, 0));
        }
        for &exit in exits.unwrap_or_default() {
            let (value, before) =
                (ssa.value_at_start(func, exit), func.insertion_point(exit).expect("a dedicated exit"));
            let store = Builder::new(func, before).store(value, pointer, align);
            func.attach(store, AttachmentKind::TBAA, tag);
        }

        // A stored value may be a load that is replaced too, so all values are found before any is.
        let (mut loaded, mut current) = (Vec::new(), None);
        for &access in accesses {
            let block = func.block_of(access);
            match current.filter(|&(home, _)| home == block) {
                _ if func.op(access) == Opcode::Store => current = Some((block, func.operand(access, 0))),
                Some((_, value)) => loaded.push((access, value)),
                None => loaded.push((access, ssa.value_at_start(func, block))),
            }
        }
        let mut replaced = FxHashMap::default();
        for (load, value) in loaded {
            let value = replaced.get(&value).copied().unwrap_or(value);
            replaced.insert(load.value(), value);
            func.replace(load, value);
        }
        for &store in accesses {
            if exits.is_some() && func.is_placed(store) {
                func.erase(store);
            }
        }
        erase_if_dead(func, initial.into());
    }
}
