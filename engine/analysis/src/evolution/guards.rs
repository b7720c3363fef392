//! What the branches before and in a loop say about its values.

use std::rc::Rc;

use irmill_ir::{Block, Flags, Func, Inst, Opcode, Predicate, Value};
use smallvec::{SmallVec, smallvec};

use super::{Evolution, Expr, Exprs, Fact};
use crate::loops::Loop;
use crate::solver::implied_parts;

/// How many dominators of a loop's header are looked at for guards.
const MAX_GUARD_BLOCKS: usize = 8;
const MAX_GUARDS: usize = 8;
/// The most operations in one condition that are looked into.
const MAX_CONDITION_PARTS: usize = 8;

/// Conditions that each have a known truth whenever `condition` is `truth`, and all have it only then.
pub fn conjuncts(func: &Func, condition: Value, truth: bool) -> SmallVec<[(Value, bool); 4]> {
    let (mut work, mut found): (SmallVec<[_; 4]>, _) = (smallvec![(condition, truth)], SmallVec::new());
    let mut steps = 0;
    while let Some((condition, truth)) = work.pop() {
        steps += 1;
        match implied_parts(func, condition, truth) {
            parts if parts.is_empty() || steps > MAX_CONDITION_PARTS => found.push((condition, truth)),
            parts => work.extend(parts.into_iter().rev()),
        }
    }
    found
}

/// The comparison that holds when an `icmp` has this truth.
pub(super) fn comparison(func: &Func, compare: Inst, truth: bool) -> Predicate {
    let predicate = func.head(compare).predicate();
    if truth { predicate } else { predicate.inverse() }
}

impl Evolution {
    /// Comparisons of invariants that hold whenever the loop runs.
    pub fn guards(&mut self, func: &Func, id: Loop) -> Rc<[Fact]> {
        if let Some(guards) = &self.guards[id.index()] {
            return Rc::clone(guards);
        }
        self.guards[id.index()] = Some(Rc::new([]));
        let (dom, header, mut facts) = (Rc::clone(&self.dom), self.loops.header(id), Vec::new());
        for block in std::iter::successors(Some(header), |&block| dom.parent(block)).take(MAX_GUARD_BLOCKS) {
            // The test that ended an earlier loop says little, and is costly to describe.
            let still_runs =
                |&fork: &Block| self.loops.innermost(fork).is_none_or(|id| self.loops.contains(id, header));
            if let Some(fork) = dom.parent(block).filter(still_runs)
                && let Some((condition, targets)) = func.branch(fork)
                && (func.predecessor_count(block) == 1
                    || block == header && dom.edge_dominates(func, fork, block, block))
            {
                self.add_facts(func, condition, targets[0] == block, header, &mut facts);
            }
            if facts.len() >= MAX_GUARDS {
                break;
            }
        }
        Rc::clone(self.guards[id.index()].insert(facts.into()))
    }

    fn add_facts(&mut self, func: &Func, condition: Value, truth: bool, block: Block, facts: &mut Vec<Fact>) {
        for (condition, truth) in conjuncts(func, condition, truth) {
            let Some(compare) = func.def(condition, Opcode::ICmp) else { continue };
            let (predicate, [left, right]) = (comparison(func, compare, truth), func.leading(compare));
            let Some(width) = Self::width_of(func, left).filter(|_| !func.module.is_undef_or_poison(right)) else {
                continue;
            };
            if func.module.types.is_ptr(func.ty(left)) && right.is_const() {
                continue;
            }
            // Extensions go through instructions by their flags, so the wide fact does not follow from the narrow one.
            let is_symbolic =
                !right.is_const() || left.as_inst().is_some_and(|inst| func.flags(inst).intersects(Flags::NO_WRAP));
            let wide = Some(Exprs::MAX_WIDTH).filter(|&wide| wide > width && is_symbolic);
            for width in wide.into_iter().chain([width]) {
                let mut extend = |value| self.extended(func, value, predicate.is_signed(), width, block);
                facts.extend(extend(left).zip(extend(right)).map(|(left, right)| Fact::new(predicate, left, right)));
            }
        }
    }

    /// The outcome of an `icmp` in a loop, if it is the same in every iteration and can be proved.
    pub fn decide(&mut self, func: &Func, compare: Inst) -> Option<bool> {
        let id = self.loops.innermost(func.block_of(compare))?;
        let (left, right) = (self.operand(func, compare, 0)?, self.operand(func, compare, 1)?);
        let sides = [self.address(left), self.address(right)];
        self.decide_between(func, compare, id, sides).or_else(|| {
            // The loop's tests speak of a counter that was widened. Extending both signs keeps either order.
            let operands: [Value; 2] = func.leading(compare);
            let unmoved = |value| func.def(value, Opcode::Add).map_or(value, |add| func.operand(add, 0));
            let cut = operands.into_iter().find_map(|value| func.def(unmoved(value), Opcode::Trunc))?;
            let width = func.module.types.int_width(func.ty(func.operand(cut, 0))).filter(|&width| width <= 64)?;
            let [left, right] = operands.map(|value| self.extended(func, value, true, width, func.block_of(compare)));
            self.decide_between(func, compare, id, [left?, right?])
        })
    }

    fn decide_between(&mut self, func: &Func, compare: Inst, id: Loop, [left, right]: [Expr; 2]) -> Option<bool> {
        let (counts, guards) = (self.counts(func, id), self.guards(func, id));
        let by_bounds =
            [true, false].into_iter().find(|&truth| self.holds(comparison(func, compare, truth), left, right, &guards));
        if by_bounds.is_some() {
            return by_bounds;
        }
        // By induction: it holds at the start, and the tests on the way to the back edge show it for the next
        // iteration.
        let mut unroll = |expr| match self.as_affine(expr, id) {
            Some(recurrence) => Some((recurrence.start, self.add(expr, recurrence.step))),
            None => self.is_invariant(expr, id).then_some((expr, expr)),
        };
        let ((left_start, left_next), (right_start, right_next)) = (unroll(left)?, unroll(right)?);
        [true, false].into_iter().find(|&truth| {
            let predicate = comparison(func, compare, truth);
            self.holds(predicate, left_start, right_start, &guards)
                && (counts.max == Some(0) || self.holds(predicate, left_next, right_next, &counts.continuing))
        })
    }
}
