//! Inlines the small calls of loops, and takes that back unless a loop can then be vectorized. See [`with_calls_inlined`].

use std::ops::Range;
use std::sync::LazyLock;

use irmill_analysis::evolution::Evolution;
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{AttrKind, Func, GlobalId, Inst, Intrinsic, Module, Opcode};

use crate::edit::cfg::remove_unreachable;
use crate::ipo::inline::inline_call;
use crate::pipeline::Pipeline;
use crate::{Context, Run, Stats};

/// The most instructions that are inlined into one loop. Its callees may not have been optimized yet.
const MAX_INLINED: usize = 400;
const MAX_DEPTH: u32 = 4;
/// The most instructions that a function may have had, since all of it is tidied up again.
const MAX_ROWS: usize = 1000;
const TIDY_UP: &str = "sroa,early-cse,simplifycfg,instcombine,simplifycfg,licm";

/// The calls of an innermost, counted loop, if all of them are small enough to be inlined.
pub fn small_calls(func: &Func, evolution: &mut Evolution, loops: &Loops, id: Loop) -> Option<Vec<Inst>> {
    let is_sparing = func.has_attr(AttrKind::OptSize) || func.has_attr(AttrKind::MinSize);
    (loops.is_innermost(id) && func.rows() <= MAX_ROWS && !is_sparing).then_some(())?;
    let (mut calls, mut budget) = (Vec::new(), MAX_INLINED);
    for inst in loops.insts(func, id).filter(|&inst| func.op(inst).is_call() && func.intrinsic(inst) == Intrinsic::None)
    {
        let callee = func.call(inst).function.filter(|_| func.op(inst) == Opcode::Call)?;
        spend_on(func.module, callee, MAX_DEPTH, &mut budget)?;
        calls.push(inst);
    }
    (!calls.is_empty() && evolution.counts(func, id).exact.is_some()).then_some(calls)
}

/// Takes the size of a function and its callees from the budget, if they hold nothing that is sure to stop a vector loop.
fn spend_on(module: &Module, id: GlobalId, depth: u32, budget: &mut usize) -> Option<()> {
    (module.has_body(id) && !module.has_attr(id, AttrKind::NoInline)).then_some(())?;
    *budget = budget.checked_sub(module.frozen(id).instruction_count())?;
    let mut block = 0;
    for (head, operands) in module.frozen_insts(id) {
        match head.op {
            _ if module.types.is_vector(head.ty) => return None,
            Opcode::Call => match module.call(head, operands) {
                call if call.intrinsic() == Intrinsic::None => {
                    spend_on(module, call.function?, depth.checked_sub(1)?, budget)?
                }
                call => (call.intrinsic() != Intrinsic::Other).then_some(())?,
            },
            Opcode::Br | Opcode::CondBr | Opcode::Switch | Opcode::Ret | Opcode::Unreachable => {
                operands.iter().filter_map(|operand| operand.as_block()).all(|to| to.index() > block).then_some(())?;
                block += 1;
            }
            op => (!op.is_terminator()).then_some(())?,
        }
    }
    Some(())
}

/// Inlines the calls, and gives `attempt` the rows of the instructions that came of it. If that finds nothing to
/// return, the function is put back as it was.
pub fn with_calls_inlined<T>(
    func: &mut Func,
    cx: &mut Context,
    mut calls: Vec<Inst>,
    attempt: impl FnOnce(&mut Func, &mut Context, Range<usize>) -> Option<T>,
) -> Option<T> {
    let count = Some(calls.len()).filter(|&count| count > 0)?;
    let (body, global) = (func.body.clone(), *func.global());
    while let Some(call) = calls.pop() {
        calls.extend(func.is_placed(call).then(|| inline_call(func, call)).flatten().into_iter().flatten());
    }
    let inlined = body.rows()..func.rows();
    tidy_up(func);
    let outcome = attempt(func, cx, inlined);
    if outcome.is_some() {
        cx.count_many("calls inlined", count);
    } else {
        *func.module.global_mut(body.id()) = global;
        func.body = body;
        // The epochs of the attempt will come again.
        cx.start_function();
    }
    outcome
}

/// What these passes count is left out of the statistics, since it may be taken back.
fn tidy_up(func: &mut Func) {
    static PIPELINE: LazyLock<Pipeline> = LazyLock::new(|| Pipeline::parse(TIDY_UP).expect("known passes"));
    let mut stats = Stats::default();
    let mut cx = Context::new(&mut stats, &PIPELINE.steps[0]);
    let dom = cx.dom(func);
    remove_unreachable(func, &dom);
    for step in &PIPELINE.steps {
        let Run::Function(run) = step.pass().run else { unreachable!("a function pass") };
        cx.step = step;
        run(func, &mut cx);
    }
}
