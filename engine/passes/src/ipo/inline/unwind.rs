//! Inlining at an `invoke`: whatever would have unwound out of the callee goes to the invoke's landing pad.

use irmill_ir::{
    AttachmentKind, Block, Const, Flags, Func, Head, Inst, Intrinsic, MdId, Opcode, TailKind, TypeId, Value,
};
use smallvec::SmallVec;

use super::funclets::Caught;
use crate::edit::cfg::{drop_unwind_edge, move_tail};

const UNWINDING_INTRINSICS: &[&str] = &[
    "llvm.coro.resume",
    "llvm.coro.destroy",
    "llvm.coro.await.suspend",
    "llvm.experimental.gc.statepoint",
    "llvm.experimental.patchpoint",
    "llvm.wasm.throw",
    "llvm.wasm.rethrow",
];

pub struct Unwinding {
    pad: Block,
    /// The pad's phis, each with its value for the invoke.
    entries: SmallVec<[(Inst, Value); 4]>,
}

impl Unwinding {
    /// Makes an `invoke` a plain call. `None` if it is one already.
    pub fn take_from(func: &mut Func, invoke: Inst) -> Option<Self> {
        let block = func.block_of(invoke);
        let pad = func.unwind_target(invoke)?;
        let entries = func.phis(pad).map(|phi| (phi, func.incoming_from(phi, block).expect("an entry"))).collect();
        drop_unwind_edge(func, invoke);
        Some(Self { pad, entries })
    }

    /// Applies to the instructions from row `first` on.
    pub fn catch_from(self, func: &mut Func, first: usize) {
        let outer = func.first_non_phi(self.pad);
        let mut resumes = SmallVec::<[Inst; 2]>::new();
        let caught =
            if func.op(outer) == Opcode::LandingPad { Caught::default() } else { Caught::from_row(func, first) };
        for inst in (first..func.rows()).map(Inst::new) {
            match func.op(inst) {
                _ if !func.is_placed(inst) || caught.holds(func, inst) => {}
                Opcode::Call if may_unwind(func, inst) => self.make_invoke(func, inst),
                Opcode::CleanupRet if func.operands(inst).len() == 1 => self.add_edge(func, inst),
                Opcode::CatchSwitch if !func.flags(inst).contains(Flags::UNWINDS_TO_BLOCK) => {
                    func.set_flags(inst, Flags::UNWINDS_TO_BLOCK);
                    self.add_edge(func, inst);
                }
                Opcode::Resume => resumes.push(inst),
                Opcode::LandingPad => {
                    let clauses = SmallVec::<[Value; 4]>::from_slice(func.operands(outer));
                    func.push_operands(inst, &clauses);
                    let flags = func.flags(inst) | func.flags(outer) & Flags::CLEANUP;
                    func.set_flags(inst, flags);
                }
                _ => {}
            }
        }
        if !resumes.is_empty() {
            self.join_resumes(func, outer, &resumes);
        }
    }

    fn make_invoke(&self, func: &mut Func, call: Inst) {
        let rest = func.block_of(call);
        func.split_after(call);
        let mut head = func.head(call).with_tail(TailKind::None);
        head.op = Opcode::Invoke;
        func.set_head(call, head);
        func.push_operands(call, &[rest.into()]);
        func.attach(call, AttachmentKind::PROF, MdId::NULL);
        self.add_edge(func, call);
    }

    fn add_edge(&self, func: &mut Func, terminator: Inst) {
        let block = func.block_of(terminator);
        func.push_operands(terminator, &[self.pad.into()]);
        self.entries.iter().for_each(|&(phi, value)| func.add_incoming(phi, value, block));
    }

    /// An exception that the callee has landed already joins in just after the outer `landingpad`.
    fn join_resumes(&self, func: &mut Func, outer: Inst, resumes: &[Inst]) {
        let join = func.add_block_after(self.pad);
        move_tail(func, func.next(outer).expect("a block ends in a terminator"), join);
        func.append_jump(self.pad, join);
        let landed = self.entries.iter().map(|&(phi, value)| (phi, Some(value))).chain([(outer, None)]);
        let mut merges = SmallVec::<[(Inst, Inst); 4]>::new();
        for (inst, value) in landed {
            let ty = func.head(inst).ty;
            let merged = func.add_phi(join, ty);
            for &resume in resumes {
                let (value, from) = (value.unwrap_or(func.operand(resume, 0)), func.block_of(resume));
                func.add_incoming(merged, value, from);
            }
            merges.push((inst, merged));
        }
        // Only now, since round a loop those entries may themselves be values of the pad.
        for (inst, merged) in merges {
            func.replace_uses(inst.into(), merged.into());
            func.add_incoming(merged, inst.into(), self.pad);
        }
        resumes.iter().for_each(|&resume| func.redefine(resume, Head::new(Opcode::Br, TypeId::VOID), &[join.into()]));
    }
}

fn may_unwind(func: &Func, inst: Inst) -> bool {
    let call = func.call(inst);
    let is_invokable = |id| {
        let name = func.module.strings.get(func.module.global(id).name);
        UNWINDING_INTRINSICS.iter().any(|stem| name.starts_with(stem.as_bytes()))
    };
    call.may_unwind()
        && (call.intrinsic() == Intrinsic::None || call.function.is_some_and(is_invokable))
        && !matches!(func.module.constant(call.callee), Some(Const::InlineAsm(asm)) if !asm.unwinds)
}
