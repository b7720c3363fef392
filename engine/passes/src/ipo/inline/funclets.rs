//! Inlining under Windows' and WebAssembly's exception handling, where handlers are funclets that nest. All ways to
//! unwind out of one funclet must lead to the same place.

use std::iter::successors;

use irmill_ir::{AttrKind, Flags, Func, Head, Inst, Intrinsic, Opcode, TypeId, Value};
use rustc_hash::FxHashSet;

use super::bundles::{self, FUNCLET};

/// The pad of the funclet that an instruction names as its own, or a pad as its parent.
fn parent(func: &Func, inst: Inst) -> Option<Inst> {
    match func.op(inst) {
        op if op.is_call() => bundles::operands(func, inst, FUNCLET)?.first()?.as_inst(),
        Opcode::CatchSwitch | Opcode::CatchPad | Opcode::CleanupPad | Opcode::CleanupRet => {
            func.operand(inst, 0).as_inst()
        }
        _ => None,
    }
}

/// The pads around an instruction, innermost first. A cycle of them can occur only in unreachable code.
fn ancestors(func: &Func, inst: Inst) -> impl Iterator<Item = Inst> {
    successors(parent(func, inst), |&pad| parent(func, pad)).take(func.block_rows())
}

fn unwind_pad(func: &Func, inst: Inst) -> Option<Inst> {
    let has_edge = match func.op(inst) {
        Opcode::CatchSwitch => func.flags(inst).contains(Flags::UNWINDS_TO_BLOCK),
        op => op == Opcode::Invoke || op == Opcode::CleanupRet && func.operands(inst).len() == 2,
    };
    has_edge.then(|| Some(func.first_non_phi(func.operands(inst).last()?.as_block()?)))?
}

/// The funclets that are known to unwind to a pad, and so never to the caller.
#[derive(Default)]
pub struct Caught(FxHashSet<Inst>);

impl Caught {
    /// As the instructions from row `first` on show.
    pub fn from_row(func: &Func, first: usize) -> Self {
        let mut caught = Self::default();
        for inst in (first..func.rows()).map(Inst::new).filter(|&inst| func.is_placed(inst)) {
            let Some(pad) = unwind_pad(func, inst) else { continue };
            caught.0.extend((func.op(inst) == Opcode::CatchSwitch).then_some(inst));
            caught.0.extend(ancestors(func, inst).take_while(|&left| Some(left) != parent(func, pad)));
        }
        caught
    }

    /// Whether unwinding from here to the caller would be undefined.
    pub fn holds(&self, func: &Func, inst: Inst) -> bool {
        !self.0.is_empty() && ancestors(func, inst).any(|pad| self.0.contains(&pad))
    }
}

/// Puts the instructions from row `first` on into the funclet of the call that they came from. With `is_caught`, that
/// call cannot unwind.
pub fn nest(func: &mut Func, first: usize, funclet: Value, is_caught: bool) {
    for inst in (first..func.rows()).map(Inst::new) {
        match func.op(inst) {
            _ if !func.is_placed(inst) => {}
            Opcode::CatchSwitch | Opcode::CleanupPad if parent(func, inst).is_none() => {
                func.set_operand(inst, 0, funclet)
            }
            Opcode::CleanupRet if is_caught && func.operands(inst).len() == 1 => {
                func.redefine(inst, Head::new(Opcode::Unreachable, TypeId::VOID), &[]);
            }
            op if op.is_call() && parent(func, inst).is_none() && !makes_no_call(func, inst) => {
                bundles::prepend(func, inst, FUNCLET, &[funclet]);
            }
            _ => {}
        }
    }
}

fn makes_no_call(func: &Func, inst: Inst) -> bool {
    let call = func.call(inst);
    let is_of_runtime = |id| func.module.strings.get(func.module.global(id).name).starts_with(b"llvm.objc.");
    match call.intrinsic() {
        Intrinsic::None => false,
        Intrinsic::Other => call.has(AttrKind::NoUnwind) && !call.function.is_some_and(is_of_runtime),
        _ => true,
    }
}
