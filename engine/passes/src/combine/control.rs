//! The conditions of branches and switches. The edges stay as they are.

use irmill_ir::{Func, Inst, Int, Opcode, Value};

use super::{Folded, in_place};
use crate::edit::cfg::swap_arms;
use crate::edit::erase_if_dead;

pub(super) fn fold_branch(func: &mut Func, branch: Inst) -> Folded {
    let condition = func.operand(branch, 0);
    let negation = func.def(condition, Opcode::Xor).filter(|&xor| func.operand(xor, 1) == Value::TRUE)?;
    let inner = func.operand(negation, 0);
    func.set_operand(branch, 0, inner);
    swap_arms(func, branch);
    erase_if_dead(func, condition);
    in_place("negated branches")
}

/// Switches on what was extended or offset, with the cases adjusted.
pub(super) fn fold_switch(func: &mut Func, switch: Inst) -> Folded {
    let inst = func
        .operand(switch, 0)
        .as_inst()
        .filter(|&inst| matches!(func.op(inst), Opcode::Add | Opcode::ZExt | Opcode::SExt))?;
    let source = func.operand(inst, 0);
    let (ty, op) = (func.ty(source), func.op(inst));
    let width = func.module.types.int_width(ty).filter(|&width| op == Opcode::Add || width >= 8)?;
    let undo = |case: Int| match op {
        Opcode::Add => Some(case - func.as_int(func.operand(inst, 1))?),
        Opcode::ZExt => Some(case.zext(width)).filter(|narrow| narrow.zext(case.width()) == case),
        _ => Some(case.zext(width)).filter(|narrow| narrow.sext(case.width()) == case),
    };
    let cases = func.cases(switch).map(|(case, _)| undo(func.as_int(case)?)).collect::<Option<Vec<Int>>>()?;
    for (index, case) in cases.into_iter().enumerate() {
        let case = func.module.int_value(ty, case);
        func.set_operand(switch, 2 + 2 * index, case);
    }
    func.set_operand(switch, 0, source);
    erase_if_dead(func, inst.into());
    in_place("switch conditions")
}
