//! What the inliner needs to know of a callee, whoever calls it. It holds no id that a task can have made, so
//! it means the same in every fork of the module.

use irmill_analysis::pointers::{alloca_size, as_gep, gep_offset, is_static_alloca};
use irmill_ir::{AttrKind, Block, Const, DomTree, Flags, Func, Inst, Intrinsic, Opcode, TailKind, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use super::cost::{self, Estimate, INSTRUCTION};
use super::order::Order;
use super::scopes::Restrictions;
use crate::features::passes_wide_vector;

#[derive(Default)]
pub struct Summary {
    /// Why it can never be inlined, as a counter's name.
    pub obstacle: Option<&'static str>,
    /// Why it is inlined only where that is forced.
    pub drawback: Option<&'static str>,
    /// With nothing known of the arguments.
    pub estimate: Estimate,
    pub order: Order,
    /// For each parameter, the cost that goes away if it is given a stack slot.
    pub slot_savings: SmallVec<[i32; 6]>,
    /// A bit for each parameter that may decide a branch.
    pub deciding_args: u64,
    /// A bit for each parameter that it calls.
    pub called_args: u64,
    /// The bytes in its fixed slots.
    pub stack: u64,
    pub has_dynamic_stack: bool,
    /// Whether it has a loop, or a call that returns. Its own call is then little of the time that it takes.
    pub is_busy: bool,
    /// Whether each of its branches only decides whether to give up, as a bounds check does.
    pub has_one_way: bool,
    pub has_irreducible_cycle: bool,
    /// Whether it makes a call whose registers depend on the target's features.
    pub passes_vectors: bool,
    /// The type of its landing pads and of what it resumes.
    pub exception_type: Option<TypeId>,
    pub restrictions: Restrictions,
    /// Whether it has convergent operations.
    pub is_convergent: bool,
    /// Whether it starts, resumes or destroys one.
    pub handles_coroutine: bool,
    /// Whether it takes a convergence token from its caller.
    pub takes_token: bool,
    pub has_funclets: bool,
}

impl Summary {
    pub fn of(func: &mut Func, dom: &DomTree) -> Self {
        let mut summary = Self::default();
        let is_special = |index| {
            [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError]
                .into_iter()
                .any(|kind| func.arg_attr(index, kind).is_some())
        };
        if (0..func.args().len()).any(is_special) || func.has_attr(AttrKind::Naked) {
            summary.drawback = Some(OWN_FRAME);
        }
        if func.has_attr(AttrKind::PresplitCoroutine) || !func.module.frozen(func.id()).taken_blocks().is_empty() {
            summary.obstacle = Some(OWN_FRAME);
        }
        use Opcode::{Alloca, CatchSwitch, CleanupPad, IndirectBr, LandingPad, Resume};
        let special = func.insts_of([Alloca, LandingPad, Resume, IndirectBr, CatchSwitch, CleanupPad]);
        special.for_each(|inst| summary.note(func, inst));
        func.calls().for_each(|inst| summary.note_call(func, inst));
        if summary.obstacle.is_some() {
            return summary;
        }
        summary.has_irreducible_cycle = dom.closing_edges().iter().any(|&[from, to]| !dom.dominates(to, from));
        summary.is_busy |= dom.has_cycle();
        let goes_on = |&block: &Block| func.op(func.terminator(block)) != Opcode::Unreachable;
        summary.has_one_way =
            dom.preorder().iter().all(|&block| func.successors(block).filter(goes_on).nth(1).is_none());
        summary.estimate = cost::estimate_alone(func, dom);
        summary.order = Order::once_frozen(func, dom);
        summary.slot_savings = func.args().map(|arg| slot_savings(func, arg).unwrap_or(0)).collect();
        summary.deciding_args = if summary.estimate.has_branch { deciding_args(func, dom) } else { 0 };
        summary.restrictions = Restrictions::of(func, dom.has_cycle());
        summary
    }

    fn note(&mut self, func: &Func, inst: Inst) {
        let head = func.head(inst);
        if head.op == Opcode::Alloca && head.flags != Flags::NONE {
            self.drawback = Some(OWN_FRAME);
        }
        match head.op {
            Opcode::Alloca => match alloca_size(func, inst).filter(|_| is_static_alloca(func, inst)) {
                Some(bytes) => self.stack = self.stack.saturating_add(bytes),
                None => self.has_dynamic_stack = true,
            },
            Opcode::LandingPad => self.exception_type = Some(head.ty),
            Opcode::Resume => self.exception_type = Some(func.ty(func.operand(inst, 0))),
            Opcode::IndirectBr => self.obstacle = Some(SPECIAL_FLOW),
            Opcode::CatchSwitch | Opcode::CleanupPad => (self.drawback, self.has_funclets) = (Some(SPECIAL_FLOW), true),
            _ => {}
        }
    }

    fn note_call(&mut self, func: &Func, inst: Inst) {
        if func.intrinsic(inst).is_lifetime() {
            return;
        }
        let (call, head) = (func.call(inst), func.head(inst));
        let is_among = |stems: &[&str]| {
            let name = call.function.map_or(&[][..], |id| func.module.strings.get(func.module.global(id).name));
            call.intrinsic() == Intrinsic::Other && stems.iter().any(|stem| name.starts_with(stem.as_bytes()))
        };
        let returns_twice = call.has(AttrKind::ReturnsTwice);
        if call.intrinsic() == Intrinsic::LocalEscape
            || is_among(FRAME_INTRINSICS)
            || returns_twice && !func.has_attr(AttrKind::ReturnsTwice)
        {
            self.obstacle = Some(OWN_FRAME);
        } else if call.callee == func.id().value() {
            self.obstacle = Some("left: recursive");
        } else if returns_twice
            || call.has(AttrKind::NoDuplicate)
            || call.intrinsic().is_convergence_control()
            || is_among(RUNTIME_INTRINSICS)
            || head.op == Opcode::Call && head.tail() == TailKind::MustTail
        {
            self.drawback = Some(OWN_FRAME);
        }
        self.is_busy = self.is_busy || call.intrinsic() == Intrinsic::None && !call.has(AttrKind::NoReturn);
        self.handles_coroutine |= is_among(&["llvm.coro.begin", "llvm.coro.subfn.addr"]);
        self.called_args |= call.callee.as_arg().map_or(0, |index| 1u64.unbounded_shl(index as u32));
        self.is_convergent |= call.has(AttrKind::Convergent);
        self.takes_token |= call.intrinsic() == Intrinsic::ConvergenceEntry;
        let is_asm = matches!(func.module.constant(call.callee), Some(Const::InlineAsm(_)));
        self.passes_vectors |= !is_asm && passes_wide_vector(func.module, func, inst);
    }
}

const OWN_FRAME: &str = "left: needs its own frame";
const SPECIAL_FLOW: &str = "left: special control flow";

/// Intrinsics whose meaning is bound to the function that they stand in.
const FRAME_INTRINSICS: &[&str] = &["llvm.va_start", "llvm.icall.branch.funnel", "llvm.experimental.deoptimize"];
/// Intrinsics through which a runtime sees the function that they stand in.
const RUNTIME_INTRINSICS: &[&str] =
    &["llvm.experimental.guard", "llvm.gcroot", "llvm.eh.sjlj", "llvm.eh.return", "llvm.eh.unwind.init"];

/// `None` if a slot that the parameter points to could not be promoted.
fn slot_savings(func: &Func, arg: Value) -> Option<i32> {
    if !func.module.types.is_ptr(func.ty(arg)) {
        return None;
    }
    let (mut saved, mut work): (i32, SmallVec<[Value; 8]>) = (0, smallvec![arg]);
    while let Some(pointer) = work.pop() {
        for slot in func.uses(pointer) {
            let user = func.user(slot);
            match (func.op(user), func.operand_index(slot)) {
                (Opcode::Load, 0) | (Opcode::Store, 1) if func.head(user).is_simple_access() => saved += INSTRUCTION,
                (Opcode::Gep, 0) => {
                    let (head, operands) = as_gep(func, user.into())?;
                    gep_offset(func, head, operands)?;
                    work.push(user.into());
                }
                (Opcode::ICmp, _) => {}
                _ if func.intrinsic(user).is_bulk_memory() && func.operand(user, 3).is_const() => {}
                _ => return None,
            }
        }
    }
    Some(saved)
}

fn deciding_args(func: &Func, dom: &DomTree) -> u64 {
    // By row, the parameters that could make it a constant.
    let mut sources = vec![0; func.rows()];
    (0..func.args().len() as u32).zip(&mut sources).for_each(|(index, bits)| *bits = 1u64.unbounded_shl(index));
    let mut deciding = 0;
    for inst in dom.reverse_postorder().iter().flat_map(|&block| func.insts(block)) {
        let of_operands = func.operands(inst).iter().filter_map(|operand| Some(sources[operand.row()?]));
        let any = of_operands.clone().fold(0, |all, one| all | one);
        match func.op(inst) {
            Opcode::CondBr | Opcode::Switch => deciding |= any,
            Opcode::Select | Opcode::And | Opcode::Or | Opcode::Mul | Opcode::Phi => sources[inst.index()] = any,
            op if op.is_pure() || func.intrinsic(inst) != Intrinsic::None => {
                sources[inst.index()] = if of_operands.clone().all(|one| one != 0) { any } else { 0 };
            }
            _ => {}
        }
    }
    deciding
}
