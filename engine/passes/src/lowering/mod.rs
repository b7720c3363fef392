//! `lower-expect` and `lower-constant-intrinsics`: the intrinsics that only speak to the optimizer are answered.

mod object_size;

use irmill_ir::metadata::Draft;
use irmill_ir::{AttachmentKind, Const, Func, Inst, Intrinsic, Md, MdId, Opcode, Predicate, TypeId, Value};
use smallvec::SmallVec;

use crate::Context;

/// The weights of the way that `expect` names, and of any other.
const WEIGHTS: [u32; 2] = [2000, 1];
/// How many comparisons, casts and negations are followed from an `expect` to its branch.
const MAX_STEPS: usize = 16;

fn calls_of(func: &Func, intrinsics: [Intrinsic; 2]) -> Vec<Inst> {
    if !intrinsics.iter().any(|&intrinsic| func.module.declares(intrinsic)) {
        return Vec::new();
    }
    func.calls().filter(|&inst| intrinsics.contains(&func.intrinsic(inst))).collect()
}

pub fn lower_expectations(func: &mut Func, cx: &mut Context) {
    for call in calls_of(func, [Intrinsic::Expect, Intrinsic::ExpectWithProbability]) {
        let ([_, value, expected], weights) = (func.leading(call), weights_of(func, call));
        let mut work: SmallVec<[(Inst, Value); 4]> = smallvec::smallvec![(call, expected)];
        for _ in 0..MAX_STEPS {
            let Some((inst, expected)) = work.pop().filter(|&(_, expected)| func.as_int(expected).is_some()) else {
                break;
            };
            for user in
                func.users(inst.into()).filter(|&user| func.operand(user, 0) == inst.value()).collect::<Vec<_>>()
            {
                match func.op(user) {
                    Opcode::CondBr | Opcode::Switch | Opcode::Select => {
                        weigh(func, user, expected, weights);
                        cx.count("weighted");
                    }
                    _ => work.extend(expected_result(func, user, expected).map(|result| (user, result))),
                }
            }
        }
        // In unreachable code it may be given its own result.
        let value = if value == call.value() { expected } else { value };
        if value != call.value() {
            func.replace(call, value);
            cx.count("lowered");
        }
    }
}

fn weights_of(func: &Func, call: Inst) -> [u32; 2] {
    let Some(bits) = func.operands(call).get(3).and_then(|&probability| func.module.scalar_bits(probability)) else {
        return WEIGHTS;
    };
    let probability = f64::from_bits(bits as u64).clamp(0.0, 1.0);
    [probability, 1.0 - probability].map(|share| (share * f64::from(1 << 24)) as u32 + 1)
}

/// What an instruction yields if its first operand is as expected.
fn expected_result(func: &mut Func, inst: Inst, expected: Value) -> Option<Value> {
    let (head, mut operands) = (func.head(inst), SmallVec::<[Value; 2]>::from_slice(func.operands(inst)));
    operands[0] = expected;
    let passes_on = match head.op {
        Opcode::ICmp => matches!(head.predicate(), Predicate::Eq | Predicate::Ne),
        op => matches!(op, Opcode::Xor | Opcode::ZExt | Opcode::SExt | Opcode::Trunc),
    };
    (passes_on && operands.iter().all(|operand| operand.is_const()))
        .then(|| irmill_analysis::fold::fold(func.module, head, &operands))?
}

fn weigh(func: &mut Func, choice: Inst, expected: Value, [likely, unlikely]: [u32; 2]) {
    let (ways, taken) = match func.op(choice) {
        Opcode::Switch => (
            1 + func.cases(choice).len(),
            func.cases(choice).position(|(case, _)| case == expected).map_or(0, |case| case + 1),
        ),
        _ => (2, usize::from(expected != Value::TRUE)),
    };
    let [likely, unlikely] = [likely, unlikely].map(|weight| {
        let weight = func.module.int(TypeId::I32, weight.into());
        func.module.metadata.add(Draft::value(weight))
    });
    let metadata = &mut func.module.metadata;
    let mut members: Vec<MdId> =
        ["branch_weights", "expected"].map(|text| metadata.add(Draft::string(text.as_bytes()))).into();
    members.extend((0..ways).map(|way| if way == taken { likely } else { unlikely }));
    let weights = metadata.add(Md::tuple(&members));
    func.attach(choice, AttachmentKind::PROF, weights);
}

pub fn lower_questions(func: &mut Func, cx: &mut Context) {
    const QUESTIONS: [Intrinsic; 2] = [Intrinsic::IsConstant, Intrinsic::ObjectSize];
    if calls_of(func, QUESTIONS).is_empty() {
        return;
    }
    // Then every cycle of values has a phi.
    cx.remove_unreachable(func);
    // A size is a constant once it is answered.
    let mut calls = calls_of(func, QUESTIONS);
    calls.sort_by_key(|&call| func.intrinsic(call) == Intrinsic::IsConstant);
    for call in calls {
        let (subject, intrinsic) = (func.operand(call, 1), func.intrinsic(call));
        let answer = match intrinsic {
            Intrinsic::IsConstant => Value::bool(is_manifest(func, subject)),
            _ => object_size::answer(func, call),
        };
        func.replace(call, answer);
        cx.count(intrinsic.name());
    }
}

/// Whether a value is a constant that does not wait for the linker.
fn is_manifest(func: &Func, value: Value) -> bool {
    match func.module.constant(value) {
        Some(Const::Aggregate(members)) => members.iter().all(|&member| is_manifest(func, member)),
        constant => {
            matches!(constant, Some(Const::Int(_) | Const::WideInt(_) | Const::Float(_) | Const::Zero | Const::Data(_)))
        }
    }
}
