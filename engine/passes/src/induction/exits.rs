//! What a loop leaves behind: closed forms for its results, and for the exit that it takes.

use irmill_analysis::evolution::{Counts, Expr};
use irmill_analysis::loops::Loop;
use irmill_ir::{Block, Func, Inst, Opcode, Predicate, Use, Value};
use smallvec::SmallVec;

use super::{Expander, Induction};
use crate::edit::Builder;
use crate::loops::deletion::{has_no_effects, is_finite, sole_outcome};

/// The most instructions that are spent to be rid of a loop.
const MAX_CLOSED_FORM_COST: usize = 48;
/// The most results of one loop that are described.
const MAX_RESULTS: usize = 32;

impl Induction<'_, '_> {
    /// Replaces the loop's results by closed forms: all of them if that leaves the loop with nothing to do, in which
    /// case this returns true, and otherwise those that cost nothing.
    pub(super) fn rewrite_exits(&mut self, func: &mut Func, id: Loop) -> bool {
        let loops = self.loops.clone();
        let Some(preheader) = loops.preheader(func, id).filter(|_| loops.is_shallow(id)) else { return false };
        let is_outside = |func: &Func, user| !loops.contains(id, func.block_of(user));
        let is_result = |inst: &Inst| func.users(inst.value()).any(|user| is_outside(func, user));
        let results: SmallVec<[Inst; 4]> = loops.insts(func, id).filter(is_result).collect();
        // A form is of use if it removes the loop, or costs nothing, which takes a constant count or an induction.
        let is_stepped = |&inst: &Inst| matches!(func.op(inst), Opcode::Phi | Opcode::Add | Opcode::Sub | Opcode::Gep);
        let has_one_exit = || loops.exits(func, id).nth(1).is_none();
        let may_pay = || has_no_effects(func, &loops, id) || results.iter().any(is_stepped) && has_one_exit();
        if !self.cx.heat(func).is_short && !may_pay() {
            return false;
        }
        let counts = self.evolution.counts(func, id);
        if let Some(exit) = counts.exits.iter().find(|exit| exit.max == Some(0)) {
            self.set_exit_test(func, id, exit.block, Value::TRUE);
        }
        if counts.exact.is_none() {
            return false;
        }
        let mut forms: Vec<(Inst, Expr)> = Vec::new();
        for &inst in results.iter().take(MAX_RESULTS) {
            let form = self.evolution.seen_from(func, inst.into(), preheader);
            forms.extend(form.filter(|&form| self.evolution.is_invariant(form, id)).map(|form| (inst, form)));
        }
        let is_idle = forms.len() == results.len()
            && has_no_effects(func, &loops, id)
            && is_finite(func, &mut self.evolution, id);
        if forms.is_empty() && !is_idle {
            return false;
        }
        let Some(shared) = Expander::in_preheader(func, &mut self.evolution, id) else { return false };
        let mut plans = Vec::new();
        for (inst, form) in forms {
            let mut expander = shared.clone();
            expander.trust(func, &mut self.evolution, inst.into());
            expander.freeze_repeats(&self.evolution, form);
            plans.push((inst, form, expander.cost(func, &self.evolution, form), expander));
        }
        let mut is_closed = is_idle && plans.iter().map(|plan| plan.2).sum::<usize>() <= MAX_CLOSED_FORM_COST;
        for (inst, form, cost, mut expander) in plans {
            let Some(value) =
                (is_closed || cost == 0).then(|| expander.expand(func, &mut self.evolution, form)).flatten()
            else {
                is_closed = false;
                continue;
            };
            let slots: SmallVec<[Use; 4]> =
                func.uses(inst.into()).filter(|&slot| is_outside(func, func.user(slot))).collect();
            slots.into_iter().for_each(|slot| func.set_use(slot, value));
            self.orphans.push(inst.into());
            self.cx.count("exit values");
        }
        is_closed
            && (sole_outcome(func, &loops, id).is_some() || self.predict_exit(func, id, &counts, shared).is_some())
    }

    /// Makes an idle loop take, in its first iteration, the exit that it would take in its last.
    fn predict_exit(&mut self, func: &mut Func, id: Loop, counts: &Counts, mut expander: Expander) -> Option<()> {
        let (total, (last, earlier)) = (counts.exact?, counts.exits.split_last()?);
        let (width, end) = (self.evolution.width(total), func.terminator(self.loops.preheader(func, id)?));
        if counts.max == Some(0) || expander.cost(func, &self.evolution, total) > MAX_CLOSED_FORM_COST {
            return None;
        }
        let (total, mut tests) = (expander.expand(func, &mut self.evolution, total)?, Vec::new());
        for exit in earlier {
            let count = self.evolution.resize(exit.exact?, false, width, &[]);
            let count = expander.expand(func, &mut self.evolution, count)?;
            tests.push((exit.block, Builder::new(func, end).compare(Predicate::Eq, count, total)));
        }
        for (block, leaves) in tests.into_iter().chain([(last.block, Value::TRUE)]) {
            self.set_exit_test(func, id, block, leaves);
        }
        Some(())
    }

    /// Makes a block leave the loop when `leaves` holds.
    fn set_exit_test(&mut self, func: &mut Func, id: Loop, block: Block, leaves: Value) {
        let Some((old, [if_true, _])) = func.branch(block) else { return };
        let branch = func.terminator(block);
        let new = if self.loops.contains(id, if_true) { Builder::new(func, branch).not(leaves) } else { leaves };
        if new != old {
            func.set_operand(branch, 0, new);
            self.orphans.push(old);
            self.cx.count("exits decided");
        }
    }
}
