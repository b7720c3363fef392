//! Scalar promotion: a location that a loop stores to is read once before it and, where that is safe, written once
//! after it.

use irmill_analysis::alias::{Location, Tags};
use irmill_analysis::pointers::{is_dereferenceable, is_sanitized, is_swift_error, underlying_object};
use irmill_ir::{AttachmentKind, AttrKind, Block, Func, Inst, MdId, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{MAX_EXITS, Mover};
use crate::Context;
use crate::edit::{Builder, SsaBuilder, erase_if_dead};
use crate::loops::form::{exit_blocks, is_dedicated_exit};

/// The most stores that are done again at one exit.
const MAX_REPEATS: usize = 4;

/// All accesses of the loop through one invariant pointer, in the order of its blocks.
struct Variable<'a> {
    accesses: &'a [Inst],
    location: Location,
    /// Where it is written back. `None` if the stores stay in the loop.
    exits: Option<Vec<Exit>>,
}

struct Exit {
    block: Block,
    /// The stores that came after the variable's on the way here and may have hit it. They are done again.
    repeats: Vec<Inst>,
}

impl Mover<'_> {
    /// Says whether anything was promoted.
    pub(super) fn promote(&mut self, func: &mut Func, cx: &mut Context, ssa: &mut SsaBuilder) -> bool {
        let (loops, id) = (self.loops, self.id);
        let pointer = |func: &Func, access| func.access(access).map_or(Value::NONE, |(pointer, _)| pointer);
        self.memory.survey(func);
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

    fn variable<'v>(&mut self, func: &Func, accesses: &'v [Inst], exits: &[Block]) -> Option<Variable<'v>> {
        let is_store = |&inst: &Inst| func.op(inst) == Opcode::Store;
        let stores = || accesses.iter().copied().filter(is_store);
        let (pointer, ty) = func.access(stores().next()?)?;
        let mut location = self.memory.location(func, accesses[0]);
        for &access in accesses {
            if func.access(access) != Some((pointer, ty)) {
                return None;
            }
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
        if !is_readable {
            return None;
        }
        let own: FxHashSet<Inst> = accesses.iter().copied().collect();
        let is_own = |inst| own.contains(&inst);
        let rivals = self.memory.rivals(func, location, is_own)?;

        // A store on a path that had none could race with another thread, or hit memory that is read-only.
        let precedes_exits = |store| exits.iter().all(|&exit| self.dom.dominates(func.block_of(store), exit));
        let is_writable = || {
            object.as_arg().is_some_and(|index| func.arg_attr(index, AttrKind::Writable).is_some())
                && location.size.is_some_and(|size| is_dereferenceable(func, pointer, size, align))
        };
        let can_sink = !rivals.may_read
            && (1..=MAX_EXITS).contains(&exits.len())
            && exits.iter().all(|&exit| is_dedicated_exit(func, self.loops, self.id, exit))
            && (alloca.is_some() || !self.memory.may_stop)
            && (stores().any(|store| self.is_sure_to_run(func, store) || precedes_exits(store))
                || (alloca.is_some() || is_writable()) && self.memory.alias.is_private(func, pointer));
        let exit = |&block: &Block| Some(Exit { block, repeats: self.repeats(func, accesses, &rivals.writes, block)? });
        let exits = if can_sink { exits.iter().map(exit).collect() } else { None };
        (exits.is_some() || !accesses.iter().all(is_store)).then_some(Variable { accesses, location, exits })
    }

    /// What must follow the write-back at an exit, given the writes of other types. `None` if that is not known.
    ///
    /// A write before the variable's last access does not count: a store has overwritten it, and a load shows that it
    /// went elsewhere.
    fn repeats(&self, func: &Func, accesses: &[Inst], rivals: &[Inst], exit: Block) -> Option<Vec<Inst>> {
        if rivals.is_empty() {
            return Some(Vec::new());
        }
        let moment = |inst| (self.dom.position(func.block_of(inst)), func.rank(inst));
        let end = func.predecessors(exit).map(|from| moment(func.terminator(from))).max()?;
        let runs_once = |inst| {
            self.loops.innermost(func.block_of(inst)) == Some(self.id) && self.dom.dominates(func.block_of(inst), exit)
        };
        let last =
            accesses.iter().copied().filter(|&access| moment(access) < end).max_by_key(|&access| moment(access))?;
        if !runs_once(last) || self.loops.holds_irreducible_cycle(func, self.dom, self.id) {
            return None;
        }
        let rest = moment(last)..end;
        let Some(first) = rivals.iter().map(|&rival| moment(rival)).filter(|when| rest.contains(when)).min() else {
            return Some(Vec::new());
        };
        // Doing a store again could undo any later one.
        let mut repeats: Vec<Inst> =
            self.memory.writers(func).filter(|&inst| (first..end).contains(&moment(inst))).collect();
        repeats.sort_by_key(|&inst| moment(inst));
        let can_repeat =
            |&inst: &Inst| func.op(inst) == Opcode::Store && func.head(inst).is_simple_access() && runs_once(inst);
        (repeats.len() <= MAX_REPEATS && repeats.iter().all(can_repeat)).then_some(repeats)
    }

    fn rewrite(&self, func: &mut Func, ssa: &mut SsaBuilder, variable: &Variable) {
        let Variable { accesses, location, ref exits } = *variable;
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
        // A store that may not have run says nothing of the type.
        let has_stored = |&access: &Inst| func.op(access) == Opcode::Store && self.is_sure_to_run(func, access);
        let tag = if accesses.iter().any(has_stored) { tag } else { MdId::NULL };
        for &Exit { block: exit, ref repeats } in exits.iter().flatten() {
            let (value, before) =
                (ssa.value_at_start(func, exit), func.insertion_point(exit).expect("a dedicated exit"));
            let store = Builder::new(func, before).store(value, pointer, align);
            func.attach(store, AttachmentKind::TBAA, tag);
            for &repeated in repeats {
                let ([value, pointer], align) = (func.leading(repeated), func.head(repeated).align());
                let again = Builder::new(func, before).store(value, pointer, align);
                func.attach(again, AttachmentKind::TBAA, Tags::of(func, repeated).tbaa);
            }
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
