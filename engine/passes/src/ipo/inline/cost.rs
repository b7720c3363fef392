//! How much code a copy of a function makes, once what its arguments decide is folded.

use irmill_analysis::fold::fold;
use irmill_analysis::pointers::base_and_offset;
use irmill_ir::{AttrKind, Block, Body, DomTree, Func, Inst, Intrinsic, Module, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use super::Summary;
use super::order::Order;
use crate::edit::cfg::decided_target;

pub const INSTRUCTION: i32 = 5;
/// What a call costs beyond its instructions: the registers that it clobbers, and what it hides.
const CALL: i32 = 25;
/// What is gained where a call through a pointer becomes one of a known body, which may be inlined in turn.
const CALLBACK: i32 = 300;
/// A threshold this low is about size, and earns no bonus.
const NO_BONUS: i32 = 45;

#[derive(Clone, Copy, Default)]
pub struct Estimate {
    pub cost: i32,
    pub has_branch: bool,
    insts: u32,
    vector_insts: u32,
}

impl Estimate {
    fn count(&mut self, walk: &Walk, inst: Inst) {
        self.insts += 1;
        self.vector_insts += u32::from(walk.module.types.is_vector(walk.body.head(inst).ty));
    }

    /// Straight code and vector code gain more from their surroundings, and so may cost more.
    pub fn fits(self, threshold: i32, credit: i32) -> bool {
        let straight = if self.has_branch { 0 } else { 50 };
        let vector = [10, 2].map(|share| if self.vector_insts * share > self.insts { 75 } else { 0 });
        let percent = if threshold > NO_BONUS { 100 + straight + vector[0] + vector[1] } else { 100 };
        self.cost - credit < (threshold * percent / 100).max(1)
    }
}

/// The cost past which no estimate fits.
pub fn most_allowed(threshold: i32, credit: i32) -> i32 {
    3 * threshold + credit
}

fn call_cost(args: usize) -> i32 {
    CALL + INSTRUCTION * (1 + args as i32)
}

pub fn is_slot(func: &Func, pointer: Value) -> bool {
    pointer.as_inst().is_some() && func.op_of(base_and_offset(func, pointer).0) == Opcode::Alloca
}

/// What goes away with the call: itself, and the accesses to stack slots that can then be promoted.
pub fn credit(func: &Func, call: Inst, summary: &Summary) -> i32 {
    let args = func.call(call).args;
    let slots = args.iter().zip(&summary.slot_savings).filter(|&(&arg, &saved)| saved > 0 && is_slot(func, arg));
    call_cost(args.len()) + slots.map(|(_, saved)| saved).sum::<i32>()
}

/// What a callee may cost on top of a threshold, because it is handed a function to call.
pub fn callback_bonus(func: &Func, call: Inst, summary: &Summary, threshold: i32) -> i32 {
    let is_callback = |(index, arg): (u32, &Value)| {
        summary.called_args.unbounded_shr(index) & 1 != 0 && arg.as_global().is_some_and(|id| func.module.has_body(id))
    };
    let applies = summary.called_args != 0 && threshold > NO_BONUS && !func.has_attr(AttrKind::OptSize);
    if applies && (0..).zip(func.call(call).args).any(is_callback) { CALLBACK } else { 0 }
}

/// For each parameter a constant, any other value for a pointer that is not null, or `Value::NONE`. `None` if none of
/// them decides a branch and `any_helps` is not set.
pub fn known_arguments(func: &Func, call: Inst, summary: &Summary, any_helps: bool) -> Option<SmallVec<[Value; 8]>> {
    let args = &func.call(call).args[..summary.slot_savings.len()];
    let known = |&arg: &Value| if arg.is_const() || is_slot(func, arg) { arg } else { Value::NONE };
    let known: SmallVec<[Value; 8]> = args.iter().map(known).collect();
    let helps = |(index, arg): (u32, &Value)| {
        any_helps && arg.is_const() || !arg.is_none() && summary.deciding_args.unbounded_shr(index) & 1 != 0
    };
    (0..).zip(&known).any(helps).then_some(known)
}

/// With nothing known of the arguments. A finished function has nothing left to fold but its questions.
pub fn estimate_alone(func: &mut Func, dom: &DomTree) -> Estimate {
    if func.calls_of(Intrinsic::IsConstant).next().is_some() {
        return estimate(func.module, &func.body, &Order::of(&func.body, dom), &[], i32::MAX);
    }
    let (walk, mut total) = (Walk { module: func.module, body: &func.body, known: Vec::new() }, Estimate::default());
    for inst in walk.body.insts_by_row() {
        total.count(&walk, inst);
        total.cost += walk.cost(inst);
        total.has_branch |= matches!(walk.body.op(inst), Opcode::CondBr | Opcode::Switch | Opcode::Invoke);
    }
    total
}

/// Stops early once the cost is past `limit`. See [`known_arguments`] for `args`.
pub fn estimate(module: &mut Module, body: &Body, order: &Order, args: &[Value], limit: i32) -> Estimate {
    let mut walk = Walk { module, body, known: vec![Value::NONE; body.rows()] };
    walk.known[..args.len()].copy_from_slice(args);
    // By block: whether it is reached, and the one way on that it takes.
    let mut reached = vec![(false, None); body.block_rows()];
    reached[body.entry().index()].0 = true;
    let mut total = Estimate::default();
    for &block in order.blocks() {
        if !reached[block.index()].0 {
            continue;
        }
        for inst in body.insts(block) {
            let is_taken = |from: Block| {
                let (is_reached, only) = reached[from.index()];
                order.goes_back(from, block) || is_reached && only.is_none_or(|only| only == block)
            };
            walk.known[inst.index()] = walk.evaluate(inst, is_taken).unwrap_or_default();
            total.count(&walk, inst);
            if !walk.known[inst.index()].is_const() {
                total.cost += walk.cost(inst);
            }
        }
        let last = body.terminator(block);
        let only = walk.decided_target(last);
        reached[block.index()].1 = only;
        total.has_branch |= only.is_none() && body.successors(block).nth(1).is_some();
        for next in body.successors(block).filter(|&next| only.is_none_or(|only| only == next)) {
            reached[next.index()].0 = true;
        }
        if total.cost > limit {
            break;
        }
    }
    total
}

struct Walk<'w> {
    module: &'w mut Module,
    body: &'w Body<'w>,
    /// By row, in the form of [`known_arguments`].
    known: Vec<Value>,
}

impl Walk<'_> {
    fn value(&self, value: Value) -> Value {
        value.row().map_or(value, |row| self.known.get(row).copied().unwrap_or_default())
    }

    fn intrinsic(&self, inst: Inst) -> Intrinsic {
        let callee = self.body.op(inst).is_call().then(|| self.body.operand(inst, 0).as_global()).flatten();
        callee.map_or(Intrinsic::None, |id| self.module.intrinsic(id))
    }

    fn decided_target(&self, terminator: Inst) -> Option<Block> {
        decided_target(self.module, self.body, terminator, self.value(*self.body.operands(terminator).first()?))
    }

    fn evaluate(&mut self, inst: Inst, is_taken: impl Fn(Block) -> bool) -> Option<Value> {
        let (head, intrinsic) = (self.body.head(inst), self.intrinsic(inst));
        if head.op == Opcode::Phi {
            let taken = self.body.incoming(inst).filter(|&(_, from)| is_taken(from));
            let mut values = taken.map(|(value, _)| self.value(value));
            return values.next().filter(|&first| values.all(|other| other == first));
        }
        if !(head.op.is_pure() || intrinsic.is_pure() || intrinsic == Intrinsic::IsConstant) {
            return None;
        }
        let operands: SmallVec<[Value; 4]> = self.body.operands(inst).iter().map(|&value| self.value(value)).collect();
        let is_address = |value: Value| value.row().is_some() || value.as_global().is_some();
        match (head.op, &operands[..]) {
            (Opcode::Call, &[_, value]) if intrinsic == Intrinsic::IsConstant => Some(Value::bool(value.is_const())),
            (Opcode::Select, &[Value::TRUE, chosen, _] | &[Value::FALSE, _, chosen]) => Some(chosen),
            (Opcode::Select, &[_, one, other]) if one == other => Some(one),
            (Opcode::ICmp, &[pointer, null]) if is_address(pointer) && self.module.is_zero(null) => {
                head.predicate().is_equality().then(|| Value::bool(head.predicate() == Predicate::Ne))
            }
            _ if operands.iter().all(|operand| operand.is_const()) => fold(self.module, head, &operands),
            (Opcode::And | Opcode::Mul, _) => operands.iter().copied().find(|&operand| self.module.is_zero(operand)),
            (Opcode::Or, _) => operands.iter().copied().find(|&operand| operand == Value::TRUE),
            (Opcode::Gep, &[base, ..]) if base.row().is_some() => Some(base),
            _ => None,
        }
    }

    fn cost(&self, inst: Inst) -> i32 {
        let (body, head) = (self.body, self.body.head(inst));
        let unless = |is_free: bool| if is_free { 0 } else { INSTRUCTION };
        match head.op {
            Opcode::Br | Opcode::Ret | Opcode::Unreachable | Opcode::Phi | Opcode::Alloca => 0,
            Opcode::BitCast | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::Freeze | Opcode::ExtractValue => 0,
            Opcode::Trunc => unless(self.module.types.is_int(head.ty)),
            Opcode::ZExt | Opcode::SExt => {
                let source = body.operand(inst, 0);
                let is_implicit = head.op == Opcode::ZExt && body.type_in(self.module, source) == TypeId::I32;
                unless(is_implicit || body.op_of(source) == Opcode::Load)
            }
            Opcode::Gep => {
                let variable = body.operands(inst)[1..].iter().filter(|&&index| !self.value(index).is_const()).count();
                let is_scaled = || matches!(self.module.types.alloc_size(head.element()), Some(1 | 2 | 4 | 8));
                unless(variable == 0 || variable == 1 && is_scaled())
            }
            Opcode::CondBr | Opcode::Switch if self.decided_target(inst).is_some() => 0,
            Opcode::Switch => match body.cases(inst).len() as i32 {
                cases @ ..=3 => 2 * INSTRUCTION * cases,
                cases => INSTRUCTION * (4 + cases),
            },
            op if op.is_call() => match self.intrinsic(inst) {
                Intrinsic::None => call_cost(body.call_in(self.module, inst).args.len()),
                Intrinsic::Expect | Intrinsic::ExpectWithProbability | Intrinsic::ObjectSize => 0,
                // Mostly its condition serves it alone, and makes no code either.
                Intrinsic::Assume => -unless(body.op_of(body.operand(inst, 1)) != Opcode::ICmp),
                intrinsic => unless(intrinsic.is_hint()),
            },
            _ => INSTRUCTION,
        }
    }
}
