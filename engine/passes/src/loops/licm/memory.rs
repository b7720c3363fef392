//! What one loop does to memory.

use irmill_analysis::alias::{Alias, Location};
use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Func, Inst, Intrinsic, MemoryEffects, Opcode};

/// The alias queries that a loop is given for each of its accesses.
const QUERIES_PER_ACCESS: usize = 32;

/// The lists are filled by the first question that needs them.
pub(super) struct Memory<'a> {
    unsurveyed: Option<(&'a Loops, Loop)>,
    pub alias: &'a mut Alias,
    /// Simple loads and stores, in the order of the loop's blocks. Some may have been erased or hoisted since.
    pub accesses: Vec<Inst>,
    /// Calls and everything else that touches memory. These are asked first, since they mostly settle a question.
    others: Vec<Inst>,
    writers: Vec<Inst>,
    /// Whether the loop may be left other than by an edge.
    pub may_stop: bool,
    pub declares_scopes: bool,
    queries_left: usize,
}

impl<'a> Memory<'a> {
    pub fn new(loops: &'a Loops, id: Loop, alias: &'a mut Alias) -> Self {
        let (accesses, others, writers, may_stop, declares_scopes) = Default::default();
        let unsurveyed = Some((loops, id));
        Self { unsurveyed, alias, accesses, others, writers, may_stop, declares_scopes, queries_left: 0 }
    }

    pub fn survey(&mut self, func: &Func) {
        let Some((loops, id)) = self.unsurveyed.take() else { return };
        let Self { accesses, others, writers, may_stop, declares_scopes, .. } = self;
        for inst in loops.insts(func, id) {
            let head = func.head(inst);
            if head.op.is_pure() || matches!(head.op, Opcode::Phi | Opcode::Br | Opcode::CondBr) {
                continue;
            }
            if matches!(head.op, Opcode::Load | Opcode::Store) && head.is_simple_access() {
                accesses.push(inst);
                continue;
            }
            let intrinsic = func.intrinsic(inst);
            *declares_scopes |= intrinsic == Intrinsic::NoAliasScopeDecl;
            *may_stop |= head.op.is_call() && !func.call(inst).will_return()
                || head.op == Opcode::Call && func.call(inst).may_unwind()
                || matches!(head.op, Opcode::CatchSwitch | Opcode::CleanupRet);
            let effects = func.effects(inst);
            if effects != MemoryEffects::NONE && !matches!(intrinsic, Intrinsic::Assume | Intrinsic::NoAliasScopeDecl) {
                others.push(inst);
                writers.extend(effects.writes().then_some(inst));
            }
        }
        writers.extend(accesses.iter().filter(|&&inst| func.op(inst) == Opcode::Store));
        self.queries_left = QUERIES_PER_ACCESS * (accesses.len() + others.len());
    }

    pub fn is_read_only(&mut self, func: &Func) -> bool {
        self.survey(func);
        self.writers.is_empty()
    }

    /// What a load or store at an invariant address touches.
    pub fn location(&self, func: &Func, access: Inst) -> Location {
        let location = Location::of(func, access).expect("a load or store");
        if self.declares_scopes { Location { tags: location.tags.without_scopes(), ..location } } else { location }
    }

    /// Whether nothing in the loop changes what a load at an invariant address reads.
    pub fn keeps(&mut self, func: &Func, load: Inst) -> bool {
        self.survey(func);
        let location = self.location(func, load);
        let mut writers = self.writers.iter().filter(|&&inst| func.is_placed(inst));
        writers.all(|&inst| spend(&mut self.queries_left) && !self.alias.may_clobber(func, inst, location))
    }

    /// What the loop does to a location besides the accesses that `is_own` picks. `None` if it may change what they
    /// load.
    pub fn rivals(&mut self, func: &Func, location: Location, is_own: impl Fn(Inst) -> bool) -> Option<Rivals> {
        let mut rivals = Rivals { may_read: false, writes: Vec::new() };
        for &inst in self.others.iter().chain(&self.accesses).filter(|&&inst| func.is_placed(inst) && !is_own(inst)) {
            if !spend(&mut self.queries_left) {
                return None;
            }
            if self.alias.may_write(func, inst, location) {
                if self.alias.may_clobber(func, inst, location) {
                    return None;
                }
                rivals.writes.push(inst);
            }
            rivals.may_read = rivals.may_read || self.alias.may_observe(func, inst, location);
        }
        Some(rivals)
    }

    pub fn writers<'f>(&'f self, func: &'f Func) -> impl Iterator<Item = Inst> {
        self.writers.iter().copied().filter(|&inst| func.is_placed(inst))
    }
}

pub(super) struct Rivals {
    pub may_read: bool,
    /// Writes of another type. No load of the location sees them, but one of them may have the last word.
    pub writes: Vec<Inst>,
}

fn spend(budget: &mut usize) -> bool {
    *budget = budget.saturating_sub(1);
    *budget > 0
}
