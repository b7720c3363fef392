//! `indvars`, and the other users of scalar evolution.

mod exits;
mod expand;
mod floats;
mod narrow;
mod print;
mod steady;
mod trailing;
mod users;
mod widen;

use std::rc::Rc;

use irmill_analysis::evolution::{Evolution, entry_and_next};
use irmill_analysis::loops::{Loop, Loops};

use irmill_analysis::poison::poison_implies;
use irmill_ir::{DomTree, Flags, Func, Inst, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::Context;
use crate::edit::erase_if_dead;
use crate::loops::form::canonical_loops;
pub use expand::Expander;
pub(crate) use narrow::NarrowCounter;
pub use print::print_evolution;

/// The state of `indvars` in one function. Nothing is erased before the end, so one evolution serves all loops.
struct Induction<'c, 'a> {
    cx: &'c mut Context<'a>,
    dom: Rc<DomTree>,
    loops: Rc<Loops>,
    evolution: Evolution,
    /// Values that may have lost their last use.
    orphans: Vec<Value>,
}

pub fn simplify_induction(func: &mut Func, cx: &mut Context) {
    let Some((dom, loops)) = canonical_loops(func, cx) else { return };
    loops.all().for_each(|id| cx.count_many("trailing phis", trailing::merge(func, &loops, id)));
    loops.all().for_each(|id| cx.count_many("phis settled", steady::settle_phis(func, &loops, id)));
    cx.count_many("float counters", loops.all().filter_map(|id| floats::count_in_integers(func, &loops, id)).count());
    let narrow = loops.all().filter_map(|id| narrow::rule_out_wrapping(func, &dom, &loops, id));
    cx.count_many("narrow counters", narrow.count());
    let (evolution, heat) = (Evolution::new(dom.clone(), loops.clone()), cx.heat(func));
    let mut pass = Induction { cx, dom, loops: loops.clone(), evolution, orphans: Vec::new() };
    // From the outside in, so that a nest with a closed form is taken whole.
    let mut is_closed = vec![false; loops.len()];
    for id in loops.all().filter(|&id| heat.is_hot_loop(id)) {
        is_closed[id.index()] =
            loops.parent(id).is_some_and(|parent| is_closed[parent.index()]) || pass.rewrite_exits(func, id);
    }
    for id in loops
        .inside_out()
        .into_iter()
        .filter(|&id| !is_closed[id.index()] && loops.is_shallow(id) && heat.is_hot_loop(id))
    {
        pass.merge_congruent(func, id);
        pass.check_first_only(func, id);
        let mut widened = false;
        for phi in func.phis(loops.header(id)).collect::<SmallVec<[Inst; 8]>>() {
            if users::has_work(func, &loops, id, phi) && pass.evolution.affine(func, phi.into(), id).is_some() {
                let extensions = pass.simplify_users(func, id, phi);
                widened |= pass.widen(func, id, phi, &extensions).is_some();
            }
        }
        if widened {
            pass.merge_congruent(func, id);
        }
    }
    for value in pass.orphans {
        erase_if_dead(func, value);
    }
}

impl Induction<'_, '_> {
    fn replace(&mut self, func: &mut Func, inst: Inst, with: Value) {
        func.replace_uses(inst.into(), with);
        self.orphans.push(inst.into());
    }

    /// The flags of whichever step every iteration is sure to branch on. Breaking one would be undefined behaviour.
    fn sure_flags(&self, func: &Func, id: Loop, steps: [Inst; 2]) -> Flags {
        let header = self.loops.header(id);
        let runs_through =
            self.loops.blocks(id).len() == 1 && func.insts(header).all(|inst| func.always_continues(inst));
        let test = func.branch(header).filter(|_| runs_through).map(|(condition, _)| condition);
        let tested = steps.into_iter().find(|&step| test.is_some_and(|test| poison_implies(func, step.into(), test)));
        tested.map_or(Flags::NONE, |step| func.flags(step) & Flags::NO_WRAP)
    }

    /// Merges header phis that start alike and are advanced alike.
    fn merge_congruent(&mut self, func: &mut Func, id: Loop) {
        let phis: SmallVec<[Inst; 8]> = func.phis(self.loops.header(id)).collect();
        if phis.len() < 2 {
            return;
        }
        let mut seen = FxHashMap::default();
        for phi in phis {
            let Some((first, next)) = entry_and_next(func, &self.loops, phi, id) else { continue };
            let Some(next) = next.as_inst().filter(|&next| func.op(next).is_pure() && func.use_count(phi.into()) > 0)
            else {
                continue;
            };
            let (head, &[source, step]) = (func.head(next), func.operands(next)) else { continue };
            if source != phi.into() || step == source {
                continue;
            }
            let (kept, kept_next) = *seen.entry((first, head.with_flags(Flags::NONE), step)).or_insert((phi, next));
            if kept != phi && head.flags.intersection(Flags::FAST) == func.flags(kept_next).intersection(Flags::FAST) {
                let sure = self.sure_flags(func, id, [kept_next, next]);
                func.merge_facts(kept_next, next);
                let common = func.flags(kept_next);
                func.set_flags(kept_next, common | sure);
                func.merge_facts(kept, phi);
                self.replace(func, phi, kept.into());
                if self.dom.is_available(func, kept_next.into(), next) {
                    self.replace(func, next, kept_next.into());
                }
                self.cx.count("merged");
            }
        }
    }
}
