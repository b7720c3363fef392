//! A loop whose iterations are straight-line code and inner loops of one block. See [`Body`].

use irmill_analysis::evolution::{Evolution, Expr, Node};
use irmill_analysis::loops::Loop;
use irmill_ir::{Block, Func, Inst, Intrinsic, Opcode, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::MIN_COUNT;
use crate::loops::form::is_dedicated_exit;

/// The most instructions in a loop. It also bounds how deep the making of a value recurses.
const MAX_INSTS: usize = 200;
const MAX_ACCESSES: usize = 32;

pub struct Inner {
    pub id: Loop,
    pub block: Block,
    /// Its back edges in 64 bits, in the first iteration of the outer loop.
    pub count: Expr,
    /// How many more it has in each further one: none, or in a triangle one or minus one.
    pub slope: i128,
}

pub struct Body {
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
    pub exit: Block,
    /// Its back edges, in 64 bits.
    pub count: Expr,
    pub inners: Vec<Inner>,
    /// The invariant conditions that lead into the inner loops, with their outcomes.
    pub guards: Vec<(Value, bool)>,
    /// The header phis, of inner loops too, that move by a step that is known before the loop.
    pub inductions: Vec<(Inst, Expr)>,
    /// In order, all that an iteration does under those conditions, but for what is derived.
    pub insts: Vec<Inst>,
    /// The inductions, and the pure instructions that follow from them alone.
    derived: FxHashSet<Inst>,
    /// For each phi that only merges ways, its value on the one that is taken.
    merges: FxHashMap<Value, Value>,
}

impl Body {
    pub fn of(func: &Func, evolution: &mut Evolution, id: Loop) -> Option<Self> {
        let loops = evolution.loops().clone();
        let is_plain = |(seen, inst): (usize, Inst)| match func.op(inst) {
            _ if seen >= MAX_INSTS => false,
            Opcode::Load | Opcode::Store => func.head(inst).is_simple_access(),
            Opcode::Call => {
                func.intrinsic(inst).is_pure() && !func.call(inst).has_bundles()
                    || func.intrinsic(inst) == Intrinsic::Assume
            }
            op => op.is_pure() || matches!(op, Opcode::Phi | Opcode::Br | Opcode::CondBr),
        };
        if !loops.insts(func, id).enumerate().all(is_plain) {
            return None;
        }
        let (preheader, latch) = loops.preheader(func, id).zip(loops.latch(func, id))?;
        let [(from, exit)] = loops.exits(func, id).collect::<Vec<_>>()[..] else { return None };
        if from != latch || !is_dedicated_exit(func, &loops, id, exit) {
            return None;
        }
        let (header, count) = (loops.header(id), long_count(func, evolution, id)?);
        let (inners, guards, inductions, insts, derived, merges) = Default::default();
        let mut body =
            Self { id, preheader, header, latch, exit, count, inners, guards, inductions, insts, derived, merges };
        let (mut from, mut block) = (preheader, header);
        for _ in loops.blocks(id) {
            body.add_block(func, evolution, from, block)?;
            if block == latch {
                let accesses = body.insts.iter().filter(|&&inst| func.access(inst).is_some()).count();
                return (accesses <= MAX_ACCESSES && body.inners.len() + 1 == loops.nest(id).count()).then_some(body);
            }
            (from, block) = (block, body.next_block(func, evolution, block)?);
        }
        None
    }

    fn next_block(&mut self, func: &Func, evolution: &mut Evolution, block: Block) -> Option<Block> {
        let loops = evolution.loops().clone();
        let Some((condition, targets)) = func.branch(block) else { return func.jump_target(block) };
        if let Some(id) = loops.innermost(block).filter(|&id| id != self.id) {
            let count = long_count(func, evolution, id).filter(|_| loops.blocks(id).len() == 1)?;
            let count = without_clamp(evolution, count, self.id).unwrap_or(count);
            let (count, slope) = match evolution.as_affine(count, self.id) {
                Some(side) => (side.start, evolution.as_const(side.step)?.signed()),
                None => (count, 0),
            };
            if !evolution.is_invariant(count, self.id) || slope.abs() > 1 {
                return None;
            }
            self.inners.push(Inner { id, block, count, slope });
            return targets.into_iter().find(|&target| target != block);
        }
        let leads_in = |&target: &Block| {
            func.sole_predecessor(target).is_some()
                && func.jump_target(target).is_some_and(|next| next != self.header && loops.headed_by(next).is_some())
        };
        let taken = targets.iter().position(leads_in).filter(|_| loops.is_invariant(func, self.id, condition))?;
        self.guards.push((condition, taken == 0));
        Some(targets[taken])
    }

    fn add_block(&mut self, func: &Func, evolution: &mut Evolution, from: Block, block: Block) -> Option<()> {
        let loops = evolution.loops().clone();
        for inst in func.insts(block).filter(|&inst| !func.op(inst).is_terminator() && !func.intrinsic(inst).is_hint())
        {
            let is_derived = |this: &Self, value: Value| {
                let value = this.resolve(value);
                loops.is_invariant(func, this.id, value)
                    || value.as_inst().is_some_and(|def| this.derived.contains(&def))
            };
            let is_derived = match (func.op(inst), loops.headed_by(block)) {
                (Opcode::Phi, None) => {
                    self.merges.insert(inst.into(), self.resolve(func.incoming_from(inst, from)?));
                    continue;
                }
                (Opcode::Phi, Some(id)) => {
                    let step = evolution.affine(func, inst.into(), id).map(|recurrence| recurrence.step);
                    let step = step.filter(|&step| {
                        evolution.is_invariant(step, self.id)
                            && is_derived(self, func.incoming_from(inst, from).unwrap_or_default())
                    });
                    self.inductions.extend(step.map(|step| (inst, step)));
                    step.is_some()
                }
                // Each `freeze` may choose anew.
                (op, _) => {
                    op.is_pure()
                        && op != Opcode::Freeze
                        && func.operands(inst).iter().all(|&operand| is_derived(self, operand))
                }
            };
            if is_derived {
                self.derived.insert(inst);
            } else {
                self.insts.push(inst);
            }
        }
        Some(())
    }

    /// Looks through the phis that only merge ways.
    pub fn resolve(&self, value: Value) -> Value {
        self.merges.get(&value).copied().unwrap_or(value)
    }

    pub fn is_derived(&self, inst: Inst) -> bool {
        self.derived.contains(&inst)
    }

    /// The inner loop that an instruction is in.
    pub fn inner_of(&self, func: &Func, inst: Inst) -> Option<usize> {
        self.inners.iter().position(|inner| inner.block == func.block_of(inst))
    }

    /// The values with which a header phi enters its loop, and comes round.
    pub fn entry_and_next(&self, func: &Func, phi: Inst) -> [Value; 2] {
        let latch = if func.block_of(phi) == self.header { self.latch } else { func.block_of(phi) };
        [false, true].map(|comes_round| {
            let (value, _) = func.incoming(phi).find(|&(_, from)| (from == latch) == comes_round).expect("two edges");
            self.resolve(value)
        })
    }
}

/// A loop's back edges, if they are not known to be few.
fn long_count(func: &Func, evolution: &mut Evolution, id: Loop) -> Option<Expr> {
    let (counts, guards) = (evolution.counts(func, id), evolution.guards(func, id));
    let count = counts.exact.filter(|_| counts.max.is_none_or(|max| max >= MIN_COUNT))?;
    Some(evolution.resize(count, false, 64, &guards))
}

/// `end - start` for `max(start, end) - start`, as in `for (j = i; j < n; j++)`. They are the same while that is not
/// negative, which the checks of a triangle see to.
fn without_clamp(evolution: &mut Evolution, count: Expr, outer: Loop) -> Option<Expr> {
    let Node::Sum(terms) = evolution.node(count).clone() else { return None };
    terms.iter().find_map(|&term| {
        let Node::Extreme(Intrinsic::UMax | Intrinsic::SMax, left, right) = *evolution.node(term) else { return None };
        let (start, end) = if evolution.is_invariant(left, outer) { (right, left) } else { (left, right) };
        let side = evolution
            .as_affine(start, outer)
            .filter(|side| evolution.as_const(side.step).is_some_and(|step| step.is_one()))?;
        let are_natural = [side.start, end].iter().all(|&bound| evolution.interval(bound, true, &[]).low >= 0);
        (are_natural && evolution.sub(term, start) == count).then(|| evolution.sub(end, start))
    })
}
