//! `sccp`: takes every value for a constant and every block for dead until shown otherwise, and so finds the constants
//! that only hold round a loop, or because a branch is never taken.

use irmill_analysis::fold::{fold, load_constant};
use irmill_ir::{Block, Func, Inst, Opcode, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::Context;
use crate::edit::cfg::{decided_target, keep_only_edge, remove_blocks};

/// A phi with more entries is not followed, since each new edge would cost a pass over them.
const MAX_PHI_ENTRIES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Known {
    /// No value has reached it yet.
    Nothing,
    Constant(Value),
    Varying,
}

impl Known {
    /// Allows for one more value, and says whether that changed anything.
    pub fn meet(&mut self, other: Self) -> bool {
        let met = match (*self, other) {
            (same, Self::Nothing) | (Self::Nothing, same) => same,
            (one, other) if one == other => one,
            _ => Self::Varying,
        };
        std::mem::replace(self, met) != met
    }

    pub fn constant(self) -> Option<Value> {
        if let Self::Constant(value) = self { Some(value) } else { None }
    }
}

struct Solver {
    /// By row.
    known: Vec<Known>,
    /// By block.
    reached: Vec<bool>,
    edges: FxHashSet<(Block, Block)>,
    work: Vec<Inst>,
}

pub fn propagate_constants(func: &mut Func, cx: &mut Context) {
    let mut known = vec![Known::Nothing; func.rows()];
    known[..func.args().len()].fill(Known::Varying);
    let mut solver =
        Solver { known, reached: vec![false; func.block_rows()], edges: FxHashSet::default(), work: Vec::new() };
    solver.reach(func, func.entry());
    while let Some(inst) = solver.work.pop() {
        solver.visit(func, inst);
    }
    for inst in (func.args().len()..func.rows()).map(Inst::new) {
        if let Some(constant) = solver.known[inst.index()].constant() {
            func.replace(inst, constant);
            cx.count("constants");
        }
    }
    for block in func.blocks().filter(|block| solver.reached[block.index()]).collect::<Vec<_>>() {
        let last = func.terminator(block);
        if let Some(target) =
            func.operands(last).first().and_then(|&condition| decided_target(func.module, func, last, condition))
        {
            keep_only_edge(func, block, target);
            cx.count("branches");
        }
    }
    cx.count_many("dead blocks", remove_blocks(func, |block| !solver.reached[block.index()]));
}

impl Solver {
    fn of(&self, value: Value) -> Known {
        value.row().map_or(Known::Constant(value), |row| self.known[row])
    }

    fn reach(&mut self, func: &Func, block: Block) {
        if !std::mem::replace(&mut self.reached[block.index()], true) {
            self.work.extend(func.insts_backwards(block));
        } else {
            self.work.extend(func.phis(block).filter(|phi| self.known[phi.index()] != Known::Varying));
        }
    }

    fn visit(&mut self, func: &mut Func, inst: Inst) {
        if func.op(inst).is_terminator() {
            self.follow_edges(func, inst);
        }
        if self.known[inst.index()] != Known::Varying {
            let value = self.evaluate(func, inst);
            if self.known[inst.index()].meet(value) {
                self.work.extend(func.users(inst.into()).filter(|&user| self.reached[func.block_of(user).index()]));
            }
        }
    }

    fn follow_edges(&mut self, func: &Func, last: Inst) {
        let is_choice = matches!(func.op(last), Opcode::CondBr | Opcode::Switch);
        let only = match if is_choice { self.of(func.operand(last, 0)) } else { Known::Varying } {
            Known::Nothing => return,
            Known::Constant(condition) => decided_target(func.module, func, last, condition),
            Known::Varying => None,
        };
        let block = func.block_of(last);
        for next in func.successors(block).filter(|&next| only.is_none_or(|only| only == next)) {
            if func.first_phi(next).is_none() || self.edges.insert((block, next)) {
                self.reach(func, next);
            }
        }
    }

    fn evaluate(&self, func: &mut Func, inst: Inst) -> Known {
        let (head, mut met) = (func.head(inst), Known::Nothing);
        match head.op {
            Opcode::Phi if func.incoming(inst).len() <= MAX_PHI_ENTRIES => {
                let taken = func.incoming(inst).filter(|&(_, from)| self.edges.contains(&(from, func.block_of(inst))));
                taken.for_each(|(value, _)| _ = met.meet(self.of(value)));
                return met;
            }
            Opcode::Select => {
                let [condition, if_true, if_false] = func.leading(inst).map(|operand| self.of(operand));
                for (arm, unless) in [(if_true, Value::FALSE), (if_false, Value::TRUE)] {
                    if condition != Known::Nothing && condition != Known::Constant(unless) {
                        met.meet(arm);
                    }
                }
                return met;
            }
            Opcode::Load if head.is_simple_access() => {}
            op if op.is_pure() || func.intrinsic(inst).is_pure() => {}
            _ => return Known::Varying,
        }
        let mut operands = SmallVec::<[Value; 4]>::new();
        for &operand in func.operands(inst) {
            match self.of(operand) {
                Known::Constant(constant) => operands.push(constant),
                other => return other,
            }
        }
        let folded = match head.op {
            Opcode::Load => load_constant(func, operands[0], head.ty),
            _ => fold(func.module, head, &operands),
        };
        folded.map_or(Known::Varying, Known::Constant)
    }
}
