//! Whether a loop's instructions and branches suit vectors at all. See [`Shape`].

use irmill_analysis::evolution::{Evolution, Expr};
use irmill_analysis::floats::class_test;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::{is_sanitized, is_swift_error};
use irmill_ir::{Block, DomTree, Func, Inst, Intrinsic, Opcode, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::assumptions::Assumptions;
use super::exits::Exits;
use crate::library::guard::Checked;
use crate::loops::form::is_dedicated_exit;
use crate::vectorize::expansions::is_expandable;
use crate::vectorize::graph::Op;
use crate::vectorize::target::{lane_bits, lane_bytes};
use crate::vectorize::{Reason, require};

/// The most instructions in a loop. It also bounds how deep the graph's builder recurses.
const MAX_INSTS: usize = 400;
/// The most cases in a switch that becomes masks.
const MAX_CASES: usize = 16;
/// The most blocks behind a [`Guard`].
const MAX_GUARDED: usize = 8;

pub const CALL: Reason = "the loop has a call";
pub const ODD_TYPE: Reason = "a value has a type that no lane has";
pub const OWN_STACK: Reason = "each iteration has stack memory of its own";
pub const TANGLED: Reason = "the loop's control flow is tangled";

const UNCOUNTED_NEST: Reason = "the outer loop's trip count is unknown";
pub const DIVERGENT: Reason = "the outer loop's iterations branch differently";

/// A branch round some blocks that give no value to the rest. They run under a mask if any lane would.
#[derive(Clone, Copy)]
pub struct Guard {
    pub block: Block,
    /// The first of those blocks, which dominates the others.
    pub first: Block,
}

impl Guard {
    fn of(func: &Func, dom: &DomTree, block: Block) -> Option<Self> {
        let (_, [if_true, if_false]) = func.branch(block)?;
        let skips_to = |&[first, join]: &[Block; 2]| {
            let stays = |&inner: &Block| func.successors(inner).all(|to| to == join || dom.dominates(first, to));
            func.sole_predecessor(first).is_some()
                && func.first_phi(first).or(func.first_phi(join)).is_none()
                && dom.subtree(first).len() <= MAX_GUARDED
                && dom.subtree(first).iter().all(|inner| stays(inner) && func.successors(*inner).next().is_some())
        };
        [[if_true, if_false], [if_false, if_true]].into_iter().find(skips_to).map(|[first, _]| Self { block, first })
    }
}

pub struct Shape {
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    /// Where the vector loop goes on to if it leaves nothing undone. Without it, the scalar loop always ends the work.
    pub exit: Option<Block>,
    /// Whether the iteration that [`count`](Self::count) numbers may end before its latch.
    pub has_side_exits: bool,
    /// See [`Exits::tested`].
    pub tested_exits: SmallVec<[Block; 2]>,
    /// Calls that may set `errno`. The scalar loop takes over if a lane's would.
    pub checked_calls: SmallVec<[Inst; 2]>,
    /// Whether it holds other loops. Its branches then stay branches, and only [`Guard`]s make masks.
    pub is_nest: bool,
    /// Whether it declares alias scopes, which then say nothing of different iterations.
    pub declares_scopes: bool,
    /// All but the terminators and hints, each after its operands unless it is a phi.
    pub insts: Vec<Inst>,
    /// In a nest, the branches that lanes may take differently.
    pub guards: SmallVec<[Guard; 1]>,
    /// The blocks that only some lanes run.
    masked: SmallVec<[Block; 4]>,
    /// The instructions whose results may differ from one iteration to the next.
    varying: FxHashSet<Inst>,
    /// See [`Exits::count`].
    pub count: Expr,
    pub max_count: Option<u64>,
}

impl Shape {
    pub fn of(
        func: &mut Func,
        evolution: &mut Evolution,
        assumptions: &mut Assumptions,
        Survey { id, insts, checked_calls, declares_scopes }: Survey,
    ) -> Result<Self, Reason> {
        let (dom, loops) = (evolution.dom().clone(), evolution.loops().clone());
        let (preheader, latch) = loops.preheader(func, id).zip(loops.latch(func, id)).ok_or(TANGLED)?;
        require(!loops.holds_irreducible_cycle(func, &dom, id), TANGLED)?;
        let (is_nest, varying) = (!loops.is_innermost(id), find_varying(func, &loops, id, &insts));
        let diverges = |&block: &Block| {
            let condition = func.branch(block).and_then(|(condition, _)| condition.as_inst());
            block != latch && condition.is_some_and(|condition| varying.contains(&condition))
        };
        let guard = |&block: &Block| {
            let home = loops.innermost(block).filter(|&home| !loops.is_exiting(func, home, block))?;
            Guard::of(func, &dom, block)
                .filter(|guard| dom.subtree(guard.first).iter().all(|&inner| loops.contains(home, inner)))
        };
        let divergent = loops.blocks(id).iter().filter(|block| is_nest && diverges(block));
        let guards: SmallVec<[Guard; 1]> = divergent.map(guard).collect::<Option<_>>().ok_or(DIVERGENT)?;
        let is_guarded = |block| guards.iter().any(|guard| dom.dominates(guard.first, block));
        require(!guards.iter().any(|guard| is_guarded(guard.block)), DIVERGENT)?;
        let counts = evolution.counts(func, id);
        require(!counts.exits.is_empty(), "the loop never ends")?;
        let Exits { count, is_exact, tested } = Exits::of(func, evolution, assumptions, id);
        require(!is_nest || tested.is_empty(), UNCOUNTED_NEST)?;
        let only_exit = match loops.exits(func, id).collect::<SmallVec<[_; 4]>>()[..] {
            [(from, to)] if from == latch && tested.is_empty() => Some(to),
            _ => None,
        };
        require(!is_nest || only_exit.is_some(), DIVERGENT)?;
        let exit =
            only_exit.filter(|&to| is_exact && checked_calls.is_empty() && is_dedicated_exit(func, &loops, id, to));
        let is_masked = |&block: &Block| if is_nest { is_guarded(block) } else { !dom.dominates(block, latch) };
        let masked = loops.blocks(id).iter().copied().filter(is_masked).collect();
        Ok(Self {
            id,
            preheader,
            header: loops.header(id),
            latch,
            exit,
            has_side_exits: only_exit.is_none(),
            tested_exits: tested,
            checked_calls,
            is_nest,
            declares_scopes,
            insts,
            guards,
            masked,
            varying,
            count,
            max_count: counts.max,
        })
    }

    /// Whether lanes may hold different values, given that no store of the loop changes what they all load.
    pub fn varies(&self, value: Value) -> bool {
        value.as_inst().is_some_and(|inst| self.varying.contains(&inst))
    }

    /// Whether each vector iteration starts with a test that may hand over to the scalar loop.
    pub fn has_test(&self) -> bool {
        !self.tested_exits.is_empty() || !self.checked_calls.is_empty()
    }

    /// Whether the vector loop can leave an iteration that is sure to run to its end.
    pub fn may_read_ahead(&self, func: &Func) -> bool {
        self.tested_exits.is_empty() && !is_sanitized(func)
    }

    pub fn is_masked(&self, block: Block) -> bool {
        self.masked.contains(&block)
    }

    /// Whether every way from the header to the latch leads through one of these blocks, as through an arm of a branch.
    pub fn always_passes(&self, func: &Func, blocks: &[Block]) -> bool {
        if blocks.iter().any(|&block| !self.is_masked(block)) {
            return true;
        }
        let (mut avoiding, mut next) = (SmallVec::<[Block; 8]>::from_slice(&[self.latch]), 0);
        while let Some(&block) = avoiding.get(next).filter(|&&block| block != self.header) {
            for from in func.predecessors(block).filter(|from| !blocks.contains(from)) {
                avoiding.extend((!avoiding.contains(&from)).then_some(from));
            }
            next += 1;
        }
        next == avoiding.len()
    }

    /// The values with which a header phi enters the loop, and comes round.
    pub fn entry_and_next(&self, func: &Func, phi: Inst) -> [Value; 2] {
        [self.preheader, self.latch].map(|from| func.incoming_from(phi, from).expect("an entry for the edge"))
    }
}

/// Whether an iteration means the same without an instruction. The markers of a slot's lifetime are needed.
pub fn is_mere_hint(func: &Func, inst: Inst) -> bool {
    matches!(func.intrinsic(inst), Intrinsic::Assume | Intrinsic::NoAliasScopeDecl)
}

/// Whether a loop's value is used after it.
pub fn is_used_after(func: &Func, loops: &Loops, id: Loop, inst: Inst) -> bool {
    func.users(inst.into()).any(|user| !loops.contains(id, func.block_of(user)))
}

/// The part of a [`Shape`] that one look at each instruction gives.
pub struct Survey {
    id: Loop,
    insts: Vec<Inst>,
    checked_calls: SmallVec<[Inst; 2]>,
    declares_scopes: bool,
}

impl Survey {
    /// Of the obstacles, a call is named first, since it is the hardest to remove.
    pub fn of(func: &Func, loops: &Loops, id: Loop) -> Result<Self, Reason> {
        let mut survey =
            Self { id, insts: Vec::with_capacity(32), checked_calls: SmallVec::new(), declares_scopes: false };
        let mut obstacle = None;
        for (seen, inst) in loops.insts(func, id).enumerate() {
            require(seen < MAX_INSTS, obstacle.unwrap_or("the loop is too large"))?;
            match is_computation(func, inst) {
                Ok(true) => {
                    survey.insts.push(inst);
                    survey.checked_calls.extend(Checked::of(func, inst).map(|_| inst));
                }
                Ok(false) => survey.declares_scopes |= func.intrinsic(inst) == Intrinsic::NoAliasScopeDecl,
                Err(CALL) => return Err(CALL),
                Err(reason) => _ = obstacle.get_or_insert(reason),
            }
        }
        obstacle.map_or(Ok(()), Err)?;
        if !loops.is_innermost(id) {
            let latch = loops.latch(func, id).ok_or(TANGLED)?;
            let has_switch = loops.blocks(id).iter().any(|&block| func.op(func.terminator(block)) == Opcode::Switch);
            require(!has_switch && loops.exits(func, id).all(|(from, _)| from == latch), DIVERGENT)?;
            require(survey.checked_calls.is_empty(), CALL)?;
        }
        Ok(survey)
    }
}

/// The instructions whose results may differ from one iteration to the next.
fn find_varying(func: &Func, loops: &Loops, id: Loop, insts: &[Inst]) -> FxHashSet<Inst> {
    let is_source = |&inst: &Inst| {
        func.op(inst) == Opcode::Phi && (loops.is_innermost(id) || func.block_of(inst) == loops.header(id))
    };
    let mut work: SmallVec<[Inst; 16]> = insts.iter().copied().filter(is_source).collect();
    let mut varying = FxHashSet::with_capacity_and_hasher(insts.len(), Default::default());
    while let Some(inst) = work.pop() {
        if varying.insert(inst) {
            work.extend(func.users(inst.into()).filter(|&user| loops.contains(id, func.block_of(user))));
        }
    }
    varying
}

/// Lets the slots whose lives start or end in a loop last as long as the function, if no call is in the way of vectors.
pub fn prolong_slots(func: &mut Func, loops: &Loops, id: Loop) -> bool {
    let calls: SmallVec<[Inst; 8]> = loops.insts(func, id).filter(|&inst| func.op(inst).is_call()).collect();
    let is_marker = |inst: &Inst| func.intrinsic(*inst).is_lifetime();
    if is_sanitized(func) || !calls.iter().all(|call| is_marker(call) || is_computation(func, *call).is_ok()) {
        return false;
    }
    let slots =
        calls.into_iter().filter(is_marker).filter_map(|marker| func.def(func.operand(marker, 1), Opcode::Alloca));
    // All of a slot's markers go, since one without the others would end its life or clear it.
    let mut markers: Vec<Inst> = slots.flat_map(|slot| func.users(slot.into())).filter(is_marker).collect();
    markers.sort_unstable();
    markers.dedup();
    markers.into_iter().for_each(|marker| func.erase(marker));
    true
}

/// Whether a vector loop has to do what this instruction does, if it can.
fn is_computation(func: &Func, inst: Inst) -> Result<bool, Reason> {
    let head = func.head(inst);
    match head.op {
        Opcode::Br | Opcode::CondBr => return Ok(false),
        Opcode::Switch => {
            require(lane_bits(func.ty(func.operand(inst, 0))) > 0, ODD_TYPE)?;
            return require(func.cases(inst).len() <= MAX_CASES, "the loop has a large switch").map(|()| false);
        }
        Opcode::Phi => require(lane_bits(head.ty) > 0, ODD_TYPE)?,
        Opcode::Load | Opcode::Store => {
            require(head.is_simple_access(), "an access is volatile or atomic")?;
            let is_plain = |(pointer, ty)| {
                lane_bits(func.ty(pointer)) > 0 && lane_bytes(ty).is_some() && !is_swift_error(func, pointer)
            };
            require(func.access(inst).is_some_and(is_plain), ODD_TYPE)?;
        }
        _ if Op::lanewise(func, inst).is_some() || is_expandable(func, inst) => {}
        Opcode::Call if let Some((tested, _)) = class_test(func, inst) => {
            require(lane_bits(func.ty(tested)) > 0, ODD_TYPE)?
        }
        Opcode::Call => match func.intrinsic(inst) {
            _ if is_mere_hint(func, inst) => return Ok(false),
            kind if kind.is_lifetime() => return Err(OWN_STACK),
            kind if kind != Intrinsic::None && func.module.types.is_vector(head.ty) => return Err(ODD_TYPE),
            _ => require(Checked::of(func, inst).is_some(), CALL)?,
        },
        op if op.is_call() => return Err(CALL),
        op if op.is_pure() && op != Opcode::FRem => return Err(ODD_TYPE),
        _ => return Err("an operation has no vector form"),
    }
    Ok(true)
}
