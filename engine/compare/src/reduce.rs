//! Shrinks a module while it still shows something. The entry point is [`reduce`].
//!
//! Every candidate is valid, and no edit brings in undef, poison or null, or a path that can only end in undefined
//! behaviour or not at all. Edits of one kind are tried many at a time, and in ever smaller groups.

use irmill_analysis::pointers::underlying_object;
use irmill_ir::{Align, Bump, DomTree, Func, Global, GlobalId, GlobalKind, Head, Inst, Module, Opcode, TypeId, Value};
use irmill_passes::edit::{cfg, erase_with_operands};
use irmill_passes::{Optimizer, Pipeline};

use crate::extract::{extract, extract_all};

/// How many candidates are tried.
const MOST_TRIALS: usize = 400;
/// Passes keep a function's meaning, and shrink unoptimized code faster than any edit.
const SHORTCUTS: [&str; 6] =
    ["strip-debug", "sroa,dce", "inline,globaldce", "sroa,early-cse,dce", "simplifycfg", "instcombine,adce"];

#[derive(Clone, Copy, PartialEq)]
enum Edit {
    /// Makes a declaration of a callee.
    Declare,
    /// Makes a branch always go its first or last way.
    Branch { goes_last: bool },
    /// Erases what is only there for its effect.
    Effect,
    /// Puts a value that is at hand in an instruction's place.
    Bypass,
    /// Puts an unknown value there.
    Input,
}

const EDITS: [Edit; 6] = [
    Edit::Declare,
    Edit::Branch { goes_last: false },
    Edit::Branch { goes_last: true },
    Edit::Effect,
    Edit::Bypass,
    Edit::Input,
];

/// A function, and the position of an instruction in it.
type Site = (GlobalId, usize);

struct Reducer<'a> {
    module: Module,
    root: GlobalId,
    shows: &'a mut dyn FnMut(&Module) -> bool,
    trials: usize,
}

/// A small part of `input` around the function `root` of which `shows` holds. `None` if it does not hold of the whole.
pub fn reduce(input: &Module, root: GlobalId, shows: &mut dyn FnMut(&Module) -> bool) -> Option<Module> {
    let parts = [false, true].into_iter().map(|with_callees| extract(input, root, with_callees));
    let Some(module) = parts.filter(|part| irmill_ir::verify(part).is_ok()).find(|part| shows(part)) else {
        return shows(input).then(|| with_callers(input, root, shows));
    };
    let mut reducer = Reducer { module, root, shows, trials: 0 };
    loop {
        let size = reducer.module.instruction_count();
        SHORTCUTS.into_iter().for_each(|passes| reducer.try_passes(passes));
        EDITS.into_iter().for_each(|edit| reducer.try_edits(edit));
        if reducer.module.instruction_count() == size {
            return Some(reducer.module);
        }
    }
}

/// For what depends on the function's callers: as few whole functions as still show it.
fn with_callers(input: &Module, root: GlobalId, shows: &mut dyn FnMut(&Module) -> bool) -> Module {
    let part = |kept: &[GlobalId]| {
        let mut part = extract_all(input, &[kept, &[root]].concat(), false);
        let (function, original) = (part.global_mut(root), input.global(root));
        (function.linkage, function.comdat) = (original.linkage, original.comdat);
        part
    };
    let mut kept: Vec<GlobalId> = input.definitions().filter(|&id| id != root).collect();
    let (mut best, mut chunk, mut trials) = (input.clone(), kept.len().div_ceil(2), 0);
    while chunk > 0 {
        let mut start = 0;
        while start < kept.len() && trials < MOST_TRIALS {
            let fewer = [&kept[..start], &kept[kept.len().min(start + chunk)..]].concat();
            let candidate = part(&fewer);
            trials += 1;
            if irmill_ir::verify(&candidate).is_ok() && shows(&candidate) {
                (kept, best) = (fewer, candidate);
            } else {
                start += chunk;
            }
        }
        chunk /= 2;
    }
    best
}

impl Reducer<'_> {
    fn accept(&mut self, candidate: &Module, may_be_as_large: bool) -> bool {
        if !candidate.has_body(self.root) {
            return false;
        }
        let candidate = extract(candidate, self.root, true);
        let is_smaller = candidate.instruction_count() < self.module.instruction_count() + usize::from(may_be_as_large);
        if !is_smaller || self.trials == MOST_TRIALS || irmill_ir::verify(&candidate).is_err() {
            return false;
        }
        self.trials += 1;
        (self.shows)(&candidate).then(|| self.module = candidate).is_some()
    }

    fn try_passes(&mut self, passes: &str) {
        let (mut candidate, pipeline) = (self.module.clone(), Pipeline::parse(passes).expect("known passes"));
        if Optimizer::default().run(&pipeline, &mut candidate).is_ok() {
            self.accept(&candidate, passes == "strip-debug" && self.trials == 0);
        }
    }

    fn sites(&mut self, edit: Edit) -> Vec<Site> {
        let (mut sites, arena) = (Vec::new(), Bump::new());
        for id in self.module.definitions().collect::<Vec<_>>() {
            let func = Func::thaw(&mut self.module, id, &arena);
            let fitting = func.all_insts().enumerate().filter(|&(at, inst)| {
                if edit == Edit::Declare { at == 0 && id != self.root } else { applies(&func, inst, edit) }
            });
            sites.extend(fitting.map(|(at, _)| (id, at)));
        }
        sites
    }

    fn try_edits(&mut self, edit: Edit) {
        let mut chunk = self.sites(edit).len().div_ceil(2);
        while chunk > 0 && self.trials < MOST_TRIALS {
            // From the end, so that uses go before what they use.
            let (mut sites, mut kept) = (self.sites(edit), 0);
            while let Some(end @ 1..) = sites.len().checked_sub(kept).filter(|_| self.trials < MOST_TRIALS) {
                if edited(&self.module, edit, &sites[end.saturating_sub(chunk)..end])
                    .is_some_and(|candidate| self.accept(&candidate, false))
                {
                    sites = self.sites(edit);
                } else {
                    kept += chunk;
                }
            }
            chunk /= 2;
        }
    }
}

/// An operand, or else an argument, of an instruction's own type.
fn stand_in(func: &Func, inst: Inst) -> Option<Value> {
    let operands = if func.op(inst) == Opcode::Phi { &[] } else { func.operands(inst) };
    operands
        .iter()
        .copied()
        .filter(|operand| operand.row().is_some())
        .chain(func.args())
        .find(|&value| func.ty(value) == func.ty(inst))
}

fn applies(func: &Func, inst: Inst, edit: Edit) -> bool {
    let (op, is_used) = (func.op(inst), func.use_count(inst.into()) > 0);
    let is_last_call = || func.next(inst).is_some_and(|next| func.op(next) == Opcode::Unreachable);
    let is_value = is_used && !op.is_terminator() && !op.is_pad() && op != Opcode::Alloca;
    // A slot that is read must have been written.
    let fills_slot = || {
        func.operands(inst).iter().any(|&operand| {
            func.def(underlying_object(func, operand), Opcode::Alloca)
                .is_some_and(|slot| is_read(func, slot.into(), inst, 3))
        })
    };
    match edit {
        Edit::Branch { goes_last } => {
            matches!(op, Opcode::CondBr | Opcode::Switch) || op == Opcode::Invoke && !goes_last
        }
        Edit::Effect => {
            !is_used
                && !op.is_terminator()
                && !op.is_pad()
                && !is_last_call()
                && (func.intrinsic(inst).is_lifetime() || !fills_slot())
        }
        Edit::Bypass => is_value && stand_in(func, inst).is_some(),
        Edit::Input => {
            is_value
                && func.module.types.is_sized(func.ty(inst))
                && func.operands(inst).iter().any(|operand| operand.as_inst().is_some())
        }
        Edit::Declare => false,
    }
}

/// Whether anything but `writer` may read through a pointer.
fn is_read(func: &Func, pointer: Value, writer: Inst, depth: u32) -> bool {
    func.users(pointer).any(|user| match func.op(user) {
        Opcode::Gep if depth > 0 => is_read(func, user.into(), writer, depth - 1),
        Opcode::Store => func.operand(user, 0) == pointer && user != writer,
        _ => user != writer && !func.intrinsic(user).is_lifetime(),
    })
}

fn edited(module: &Module, edit: Edit, sites: &[Site]) -> Option<Module> {
    let (mut module, arena) = (module.clone(), Bump::new());
    for sites in sites.chunk_by(|first, second| first.0 == second.0) {
        if edit == Edit::Declare {
            module.frozen(sites[0].0).taken_blocks().is_empty().then(|| module.drop_definition(sites[0].0))?;
            continue;
        }
        let mut func = Func::thaw(&mut module, sites[0].0, &arena);
        let (insts, could_end): (Vec<Inst>, _) = (func.all_insts().collect(), can_always_end(&func));
        for inst in sites.iter().rev().map(|&(_, at)| insts[at]) {
            if func.is_placed(inst) && applies(&func, inst, edit) {
                apply(&mut func, inst, edit);
            }
        }
        let dom = DomTree::new(&func);
        cfg::remove_unreachable(&mut func, &dom);
        if could_end && !can_always_end(&func) {
            return None;
        }
        func.freeze();
    }
    Some(module)
}

fn apply(func: &mut Func, inst: Inst, edit: Edit) {
    let (block, ty) = (func.block_of(inst), func.ty(inst));
    let value = match edit {
        Edit::Branch { .. } if func.op(inst) == Opcode::Invoke => return cfg::drop_unwind_edge(func, inst),
        Edit::Branch { goes_last } => {
            let target = if goes_last { func.successors(block).next_back() } else { func.successors(block).next() };
            let condition = func.operand(inst, 0);
            target.into_iter().for_each(|target| cfg::keep_only_edge(func, block, target));
            return irmill_passes::edit::erase_if_dead(func, condition);
        }
        Edit::Bypass => stand_in(func, inst),
        Edit::Input => Some(unknown(func, ty)),
        Edit::Effect | Edit::Declare => None,
    };
    value.into_iter().for_each(|value| func.replace_uses(inst.into(), value));
    erase_with_operands(func, inst);
}

/// What a new outside variable holds when the function starts.
fn unknown(func: &mut Func, ty: TypeId) -> Value {
    let name = format!("input{}", func.module.global_count());
    let name = func.module.strings.add(name.as_bytes());
    let variable = func.module.add_global(Global { ty: TypeId::PTR, ..Global::new(GlobalKind::Variable, name, ty) });
    let first = func.first_non_phi(func.entry());
    func.insert(first, Head::new(Opcode::Load, ty).with_align(Align::ONE), &[variable.into()]).into()
}

/// Whether a return or a call that ends the program lies ahead of each block, but for those that are only
/// `unreachable`.
fn can_always_end(func: &Func) -> bool {
    let is_end = |block| {
        func.successors(block).next().is_none()
            && (func.op(func.terminator(block)) != Opcode::Unreachable || func.insts(block).nth(1).is_some())
    };
    let (mut can_end, mut work) =
        (vec![false; func.block_rows()], func.blocks().filter(|&block| is_end(block)).collect::<Vec<_>>());
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut can_end[block.index()], true) {
            work.extend(func.predecessors(block));
        }
    }
    func.blocks()
        .all(|block| can_end[block.index()] || block != func.entry() && func.successors(block).next().is_none())
}
