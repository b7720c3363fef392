//! Counts the iterations of a loop whose test has no closed form, by running the constants that it depends on.

use irmill_analysis::fold::{fold, load_constant};
use irmill_analysis::solver::Solver;
use irmill_ir::{Block, Func, Inst, Opcode, TypeId, Value};
use smallvec::SmallVec;

use super::copy::{Frame, Values};

/// The most instructions that a test may depend on, and the most iterations that are run.
const MAX_INSTS: usize = 12;
const MAX_TRIPS: u64 = 32;

/// The back edges that are taken before `exiting`, which runs in every iteration, leaves the loop.
pub(super) fn count_back_edges(func: &mut Func, frame: Frame, exiting: Block) -> Option<u64> {
    let (condition, targets) = func.branch(exiting)?;
    let mut slice = SmallVec::<[Inst; MAX_INSTS]>::from_slice(&[condition.as_inst()?]);
    let mut next = 0;
    while let Some(&inst) = slice.get(next) {
        let (op, block) = (func.op(inst), func.block_of(inst));
        let is_known = op.is_pure()
            || op == Opcode::Phi && block == frame.header
            || op == Opcode::Load && func.head(inst).is_simple_access();
        if !is_known || frame.loops.innermost(block) != Some(frame.id) || slice.len() > MAX_INSTS {
            return None;
        }
        for operand in func.operands(inst).iter().filter(|operand| operand.row().is_some()) {
            let def = operand.as_inst()?;
            slice.extend((!slice.contains(&def)).then_some(def));
        }
        next += 1;
    }
    slice.sort_by_key(|&inst| (frame.blocks().iter().position(|&block| block == func.block_of(inst)), func.rank(inst)));
    let (mut values, mut from) = (Values::from_elem(Value::NONE, slice.len()), frame.preheader(func));
    let read = |values: &Values, value: Value| {
        slice.iter().position(|inst| inst.value() == value).map_or(value, |position| values[position])
    };
    for count in 0..MAX_TRIPS {
        let earlier = values.clone();
        for (position, &inst) in slice.iter().enumerate() {
            let head = func.head(inst);
            values[position] = if head.op == Opcode::Phi {
                Some(read(&earlier, func.incoming_from(inst, from)?)).filter(|value| value.is_const())?
            } else {
                let operands: Values = func.operands(inst).iter().map(|&operand| read(&values, operand)).collect();
                match head.op {
                    Opcode::Load => load_constant(func, operands[0], head.ty)?,
                    // The copies may come to choose another value.
                    Opcode::Freeze if func.module.is_undef_or_poison(operands[0]) => return None,
                    // Only the solver knows that the address of a global is not null.
                    Opcode::ICmp if func.ty(operands[0]) == TypeId::PTR => {
                        fold(func.module, head, &operands).or_else(|| {
                            Solver::new(func).compare(head.predicate(), operands[0], operands[1]).map(Value::bool)
                        })?
                    }
                    _ => fold(func.module, head, &operands)?,
                }
            };
        }
        let truth = func.as_int(read(&values, condition))?;
        if !frame.contains(targets[usize::from(truth.is_zero())]) {
            return Some(count);
        }
        from = frame.latch;
    }
    None
}
