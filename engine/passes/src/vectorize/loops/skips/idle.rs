//! A way through a loop's body on which nothing happens but counting. See [`IdleWay`].

use irmill_analysis::frequency::edge_share;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::gep_offset;
use irmill_ir::{Block, Func, Inst, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use crate::vectorize::loops::shape::is_mere_hint;
use crate::vectorize::target::lane_bits;

/// The most instructions that are looked at, on all the ways that are tried.
const MAX_STEPS: usize = 48;
/// How many levels of operations may lie between a comparison and the record that it is with.
const MAX_DEPTH: u32 = 3;
/// A way that is stated to be taken less often is not the usual one.
const MIN_SHARE: f32 = 0.5;

/// How far a header phi moves in an idle iteration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Still,
    Bytes(i64),
    /// An invariant is added.
    By(Value),
}

/// A condition, and its outcome in an idle iteration.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Test {
    pub condition: Value,
    pub outcome: bool,
    /// The block, if the other outcome leaves the loop.
    pub exit: Option<Block>,
}

/// Blocks without effects that lead from the header to the latch.
pub struct IdleWay {
    blocks: SmallVec<[Block; 4]>,
    pub tests: SmallVec<[Test; 4]>,
    /// One for each header phi.
    pub steps: SmallVec<[(Inst, Step); 4]>,
}

impl IdleWay {
    pub fn of(func: &Func, loops: &Loops, id: Loop, latch: Block) -> Option<Self> {
        let mut way = Self { blocks: SmallVec::new(), tests: SmallVec::new(), steps: SmallVec::new() };
        way.extend(func, loops, (id, latch), loops.header(id), &mut { MAX_STEPS })?;
        Some(way)
    }

    /// Goes on through a block. If that leads nowhere, the caller takes back what was added.
    fn extend(
        &mut self,
        func: &Func,
        loops: &Loops,
        (id, latch): (Loop, Block),
        block: Block,
        budget: &mut usize,
    ) -> Option<()> {
        if !loops.contains(id, block) || self.blocks.contains(&block) {
            return None;
        }
        for inst in func.insts(block) {
            *budget = budget.checked_sub(1)?;
            if !func.op(inst).is_terminator() && func.has_effects(inst) && !is_mere_hint(func, inst) {
                return None;
            }
        }
        self.blocks.push(block);
        let Some((condition, targets)) = func.branch(block) else {
            return self.extend(func, loops, (id, latch), func.jump_target(block)?, budget);
        };
        let (passed, tested) = (self.blocks.len(), self.tests.len());
        let sides = if targets[1] == latch { [1, 0] } else { [0, 1] };
        sides.into_iter().filter(|&side| loops.contains(id, targets[side])).find_map(|side| {
            self.blocks.truncate(passed);
            self.tests.truncate(tested);
            let exit = Some(block).filter(|_| !loops.contains(id, targets[1 - side]));
            self.tests.push(Test { condition, outcome: side == 0, exit });
            if block == latch {
                return exit.and_then(|_| self.find_steps(func, loops, id));
            }
            let is_usual = exit.is_some() || edge_share(func, block, targets[side]) >= MIN_SHARE;
            is_usual.then(|| self.extend(func, loops, (id, latch), targets[side], budget))?
        })
    }

    /// Looks through the phis that merge this way with others.
    pub fn resolve(&self, func: &Func, mut value: Value) -> Value {
        for pair in self.blocks.windows(2).rev() {
            if let Some(phi) = func.def(value, Opcode::Phi).filter(|&phi| func.block_of(phi) == pair[1]) {
                value = func.incoming_from(phi, pair[0]).expect("an entry for the edge");
            }
        }
        value
    }

    fn find_steps(&mut self, func: &Func, loops: &Loops, id: Loop) -> Option<()> {
        let (header, latch) = (self.blocks[0], *self.blocks.last()?);
        let mut choices = SmallVec::<[Test; 2]>::new();
        self.steps.clear();
        for phi in func.phis(header) {
            let next = self.resolve(func, func.incoming_from(phi, latch)?);
            let is_own = |value| self.resolve(func, value) == phi.value();
            let step = match next.as_inst().map(|inst| (inst, func.op(inst), func.operands(inst))) {
                _ if next == phi.value() || self.tests.iter().any(|test| test.equates(func, [next, phi.into()])) => {
                    Step::Still
                }
                Some((_, Opcode::Add, &[own, by]))
                    if is_own(own) && loops.is_invariant(func, id, by) && lane_bits(func.ty(by)) > 0 =>
                {
                    Step::By(by)
                }
                Some((gep, Opcode::Gep, operands)) if is_own(operands[0]) && func.ty(gep) == TypeId::PTR => {
                    Step::Bytes(gep_offset(func, func.head(gep), operands)?)
                }
                Some((_, Opcode::Select, &[condition, first, second])) if is_own(first) || is_own(second) => {
                    choices.push(Test { condition, outcome: is_own(first), exit: None });
                    Step::Still
                }
                _ => return None,
            };
            self.steps.push((phi, step));
        }
        // A select costs less than a branch that is mispredicted, unless it keeps a record, which is seldom broken.
        if !choices.iter().all(|choice| self.depends_on_state(func, choice.condition, MAX_DEPTH)) {
            return None;
        }
        choices.dedup();
        self.tests.extend(choices);
        let forks = || self.tests.iter().filter(|test| test.exit.is_none());
        (forks().next().is_some() && forks().all(|test| test.may_be_usual(func))).then_some(())
    }

    fn depends_on_state(&self, func: &Func, value: Value, depth: u32) -> bool {
        value.as_inst().is_some_and(|inst| {
            let below = |&input: &Value| self.depends_on_state(func, input, depth - 1);
            self.steps.contains(&(inst, Step::Still))
                || depth > 0 && func.op(inst).is_pure() && func.operands(inst).iter().any(below)
        })
    }
}

impl Test {
    /// A negative or large integer marks a special case, so a way that only those take is not worth a scan.
    fn may_be_usual(self, func: &Func) -> bool {
        let Some(compare) = func.def(self.condition, Opcode::ICmp) else { return true };
        let (predicate, bound) = (func.head(compare).predicate(), func.as_int(func.operand(compare, 1)));
        bound.is_none_or(|bound| match if self.outcome { predicate } else { predicate.inverse() } {
            Predicate::Ugt | Predicate::Uge => false,
            Predicate::Sgt | Predicate::Sge => bound.signed() <= 0,
            Predicate::Slt => bound.signed() > 0,
            Predicate::Sle => bound.signed() >= 0,
            _ => true,
        })
    }

    /// Whether two integers are equal in an idle iteration. Equal pointers may still differ in what they can reach.
    fn equates(self, func: &Func, [first, second]: [Value; 2]) -> bool {
        func.def(self.condition, Opcode::ICmp).is_some_and(|compare| {
            func.head(compare).predicate() == if self.outcome { Predicate::Eq } else { Predicate::Ne }
                && [[first, second], [second, first]].contains(&func.leading(compare))
                && func.module.types.is_int(func.ty(first))
        })
    }
}
