//! What happens between a recursive call and the return that follows it.

use irmill_analysis::alias::Location;
use irmill_analysis::pointers::{is_speculatable_load, underlying_object};
use irmill_analysis::solver::value_range;
use irmill_ir::{Block, Func, GlobalKind, Inst, Intrinsic, Opcode, Predicate, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::accumulator::Step;

/// The most instructions between a call and its return.
const MAX_REST: usize = 48;
/// The most writers in a function whose loads are moved above its recursive calls.
const MAX_WRITERS: usize = 32;

/// How the returned value comes from the call's.
#[derive(Clone)]
pub(super) enum Outcome {
    /// By these steps, of which there may be none.
    Combined(SmallVec<[Step; 2]>),
    /// It does not, and is this value.
    Ignored(Value),
}

impl Outcome {
    pub fn steps(&self) -> &[Step] {
        if let Self::Combined(steps) = self { steps } else { &[] }
    }
}

/// A recursive call that can become a jump.
pub(super) struct Site {
    pub call: Inst,
    /// The instructions after it that do not use its result, in order. A phi comes with the value that it takes.
    rest: Vec<(Inst, Option<Value>)>,
    pub outcome: Outcome,
}

impl Site {
    /// Copies what follows the call to before it, and gives the outcome in terms of the copies.
    pub fn hoist_rest(&self, func: &mut Func, arguments: &FxHashMap<Value, Value>) -> Outcome {
        let mut copies = FxHashMap::default();
        let mapped =
            |copies: &FxHashMap<Value, Value>, value| *copies.get(&value).or(arguments.get(&value)).unwrap_or(&value);
        for &(inst, taken) in &self.rest {
            let copy = taken.map(|value| mapped(&copies, value)).unwrap_or_else(|| {
                let copy = func.duplicate(inst, |operand| mapped(&copies, operand));
                func.place_before(copy, self.call);
                func.forget_context(copy);
                copy.into()
            });
            copies.insert(inst.value(), copy);
        }
        match &self.outcome {
            Outcome::Combined(steps) => Outcome::Combined(
                steps.iter().map(|&step| Step { operand: mapped(&copies, step.operand), ..step }).collect(),
            ),
            Outcome::Ignored(value) => Outcome::Ignored(mapped(&copies, *value)),
        }
    }
}

/// What the function does, its calls of itself aside.
struct Behaviour {
    /// Recursion without end is not reckoned with, since it exhausts the stack.
    returns: bool,
    writers: Vec<Inst>,
}

pub(super) struct Tracer {
    has_cycle: bool,
    behaviour: Option<Behaviour>,
    returns_bits: Option<bool>,
    /// The entries of the phis that have been passed, since many calls may share a wide one.
    entries: FxHashMap<(Inst, Block), Value>,
}

fn is_self_call(func: &Func, inst: Inst) -> bool {
    func.op(inst) == Opcode::Call && func.call(inst).function == Some(func.id()) && !func.call(inst).has_bundles()
}

impl Tracer {
    pub fn new(has_cycle: bool) -> Self {
        Self { has_cycle, behaviour: None, returns_bits: None, entries: FxHashMap::default() }
    }

    /// Follows the straight path from a call to a return.
    pub fn trace(&mut self, func: &Func, call: Inst) -> Option<Site> {
        // A wrapper that only passes its arguments on stands for a builtin of its own name.
        let is_builtin = crate::library::has_known_name(func.module, func.id());
        if is_builtin && func.first(func.entry()) == Some(call) && func.call(call).args.iter().copied().eq(func.args())
        {
            return None;
        }
        // The values that come from the call's result, each with the steps that lead to it.
        let mut derived = vec![(call.value(), SmallVec::<[Step; 2]>::new())];
        let (mut rest, mut inst, mut from) = (Vec::new(), func.next(call)?, func.block_of(call));
        // The values that say whether the call's result is other than zero.
        let mut tests = SmallVec::<[Value; 2]>::new();
        let mut seen = SmallVec::<[Block; 4]>::from_slice(&[from]);
        for _ in 0..MAX_REST {
            let steps_to = |value| derived.iter().find(|(other, _)| *other == value).map(|(_, steps)| steps.clone());
            let mut sources = func
                .operands(inst)
                .iter()
                .enumerate()
                .filter_map(|(index, &operand)| Some((index, steps_to(operand)?)));
            match func.op(inst) {
                Opcode::Ret => {
                    let value = func.operands(inst).first().copied().unwrap_or(call.into());
                    return Some(Site {
                        call,
                        rest,
                        outcome: steps_to(value).map_or(Outcome::Ignored(value), Outcome::Combined),
                    });
                }
                Opcode::Br => {
                    let target = Some(func.target(inst, 0)).filter(|target| !seen.contains(target))?;
                    seen.push(target);
                    (from, inst) = (func.block_of(inst), func.first(target)?);
                    continue;
                }
                Opcode::Phi => {
                    let value = self.entry(func, inst, from);
                    match steps_to(value) {
                        Some(steps) => derived.push((inst.into(), steps)),
                        None if tests.contains(&value) => tests.push(inst.into()),
                        None => rest.push((inst, Some(value))),
                    }
                }
                Opcode::ICmp if self.is_truth_of(func, inst, call) => tests.push(inst.into()),
                // A result that is zero or one is its own truth.
                Opcode::ZExt if tests.contains(&func.operand(inst, 0)) && func.ty(inst) == func.ty(call) => {
                    derived.push((inst.into(), SmallVec::new()));
                }
                _ if func.operands(inst).iter().any(|operand| tests.contains(operand)) => return None,
                _ if func.intrinsic(inst) == Intrinsic::Assume => {}
                _ => match (sources.next(), sources.next()) {
                    (None, _) if self.can_precede_call(func, inst) => rest.push((inst, None)),
                    (Some((index, mut steps)), None) => {
                        steps.push(Step::of(func, inst, index)?);
                        derived.push((inst.into(), steps));
                    }
                    _ => return None,
                },
            }
            inst = func.next(inst)?;
        }
        None
    }

    /// Whether a compare is `call != 0` in a function that returns only zero or one, as C's predicates do.
    fn is_truth_of(&mut self, func: &Func, compare: Inst, call: Inst) -> bool {
        let [left, right] = func.leading(compare);
        let is_bit = |ret| value_range(func, func.operand(ret, 0)).is_some_and(|range| range.bounds(false)[1] <= 1);
        (func.head(compare).predicate(), left) == (Predicate::Ne, call.into())
            && func.module.is_zero(right)
            && *self.returns_bits.get_or_insert_with(|| func.insts_of([Opcode::Ret]).all(is_bit))
    }

    fn entry(&mut self, func: &Func, phi: Inst, from: Block) -> Value {
        if !self.entries.contains_key(&(phi, from)) {
            self.entries.extend(func.incoming(phi).map(|(value, from)| ((phi, from), value)));
        }
        self.entries[&(phi, from)]
    }

    fn can_precede_call(&mut self, func: &Func, inst: Inst) -> bool {
        if func.intrinsic(inst) == Intrinsic::LifetimeEnd || func.is_speculatable(inst) && !is_self_call(func, inst) {
            return true;
        }
        let is_load = func.op(inst) == Opcode::Load && func.head(inst).is_simple_access();
        if !is_load && !func.op(inst).is_pure() {
            return false;
        }
        // A `tail` call cannot reach this level's stack.
        if is_load
            && is_speculatable_load(func, inst)
            && func.op_of(underlying_object(func, func.operand(inst, 0))) == Opcode::Alloca
        {
            return true;
        }
        let Behaviour { returns, writers } = self.behaviour.get_or_insert_with(|| {
            let others = func.all_insts().filter(|&inst| !is_self_call(func, inst));
            let goes_on =
                |inst| func.always_continues(inst) || matches!(func.op(inst), Opcode::Ret | Opcode::Unreachable);
            let writers =
                others.clone().filter(|&inst| func.may_write(inst) && !func.intrinsic(inst).is_hint()).collect();
            Behaviour { returns: !self.has_cycle && others.clone().all(goes_on), writers }
        });
        if !is_load {
            return *returns;
        }
        (*returns || is_speculatable_load(func, inst))
            && (underlying_object(func, func.operand(inst, 0))
                .as_global()
                .is_some_and(|id| func.module.global(id).is_constant)
                || writers.len() <= MAX_WRITERS && writers.iter().all(|&writer| spares(func, writer, inst)))
    }
}

/// Whether a writer at a deeper level leaves alone what a load reads. Their pointers cannot be compared as values.
fn spares(func: &Func, writer: Inst, load: Inst) -> bool {
    let (Some(written), Some(read)) = (Location::of(func, writer), Location::of(func, load)) else { return false };
    let [target, source] = [written, read].map(|location| underlying_object(func, location.pointer));
    let is_variable =
        |object: Value| object.as_global().is_some_and(|id| func.module.global(id).kind == GlobalKind::Variable);
    func.head(writer).is_simple_access()
        && (func.op_of(target) == Opcode::Alloca
            || target != source && is_variable(target) && is_variable(source)
            || written.tags.exclude_by_type(func, read.tags))
}
