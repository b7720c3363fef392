//! Finds a constant or an existing value that can stand for an instruction. It never makes an instruction.

use irmill_analysis::fold::{fold, load_constant};
use irmill_analysis::poison::{is_never_poison, is_well_defined, poison_implies};
use irmill_analysis::solver::Solver;
use irmill_ir::{DomTree, Func, Head, Inst, Opcode, Predicate, Value};

/// Simplifies an instruction that need not exist. A phi is left to [`simplify_phi`].
#[inline]
pub fn simplify(func: &mut Func, head: Head, operands: &[Value]) -> Option<Value> {
    let is_pure_call = || operands[0].as_global().is_some_and(|callee| func.module.intrinsic(callee).is_pure());
    if !(head.op.is_pure() || head.op == Opcode::Call && is_pure_call()) {
        return None;
    }
    simplify_by_hand(func, head, operands).or_else(|| crate::rules::simplify(func, head, operands))
}

/// What no declared rule does, for a pure operation.
#[inline]
pub(crate) fn simplify_by_hand(func: &mut Func, head: Head, operands: &[Value]) -> Option<Value> {
    // These three are all there are of most operations, and are tested with no branch on their number.
    let samples = [operands[0], operands[operands.len() / 2], operands[operands.len() - 1]];
    let may_be_undefined = samples.iter().fold(operands.len() > 3, |any, sample| any | sample.as_pooled().is_some());
    if samples.iter().fold(true, |all, sample| all & sample.is_const())
        && operands.iter().all(|operand| operand.is_const())
        && let Some(folded) = fold(func.module, head, operands)
    {
        return Some(folded);
    }
    if may_be_undefined
        && operands.iter().any(|&operand| func.module.is_undef_or_poison(operand))
        && let Some(folded) = with_undefined_operand(func, head, operands)
    {
        return Some(folded);
    }
    match head.op {
        Opcode::Gep => simplify_gep(func, head, operands),
        Opcode::Select => simplify_select(func, operands),
        Opcode::ICmp => simplify_pointer_compare(func, head, operands),
        Opcode::Freeze => Some(operands[0]).filter(|&value| is_well_defined(func, value)),
        Opcode::BitCast | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::FPTrunc | Opcode::FNeg => {
            undone(func, head, operands[0])
        }
        Opcode::ExtractValue => inserted_member(func, operands),
        Opcode::InsertValue => rebuilt_aggregate(func, head, operands),
        Opcode::ExtractElement | Opcode::InsertElement if is_past_last_lane(func, operands) => {
            Some(func.module.poison(head.ty))
        }
        Opcode::ExtractElement => inserted_lane(func, operands[0], func.as_int(operands[1])?.to_u64()?),
        _ => None,
    }
}

/// Simplifies an instruction in a reachable block.
#[inline]
pub fn simplify_inst(func: &mut Func, dom: &DomTree, inst: Inst) -> Option<Value> {
    let head = func.head(inst);
    match head.op {
        Opcode::Phi => simplify_phi(func, Some(dom), inst),
        Opcode::Load if head.is_simple_access() && func.operand(inst, 0).is_const() => {
            let pointer = func.operand(inst, 0);
            load_constant(func, pointer, head.ty)
        }
        op if op.is_pure() || func.intrinsic(inst).is_pure() => {
            let operands = func.copy_operands(inst);
            simplify(func, head, &operands).filter(|&simpler| simpler != inst.value())
        }
        _ => None,
    }
}

/// The one value that a phi is given. Entries that are undef or poison are passed over if `dom` shows that the value
/// is available without them.
pub fn simplify_phi(func: &mut Func, dom: Option<&DomTree>, phi: Inst) -> Option<Value> {
    let (mut common, mut undef, mut poison) = (None, false, false);
    for (value, _) in func.incoming(phi).filter(|&(value, _)| value != phi.value()) {
        if func.module.is_undef_or_poison(value) {
            *(if func.module.is_poison(value) { &mut poison } else { &mut undef }) = true;
        } else if *common.get_or_insert(value) != value {
            return None;
        }
    }
    let (ty, block) = (func.head(phi).ty, func.block_of(phi));
    let Some(value) = common else { return Some(if undef { func.module.undef(ty) } else { func.module.poison(ty) }) };
    let Some(def) = value.as_inst() else { return (!undef || is_never_poison(func, value)).then_some(value) };
    // In unreachable code a phi can be given a later value of its own block.
    let dominates = || dom.is_some_and(|dom| dom.is_available(func, value, phi));
    let available = func.block_of(def) != block && (!(undef || poison) || dominates());
    (available && (!undef || is_never_poison(func, value))).then_some(value)
}

fn with_undefined_operand(func: &mut Func, head: Head, operands: &[Value]) -> Option<Value> {
    let poisoning = match head.op {
        Opcode::Select => &operands[..1],
        Opcode::FNeg => operands,
        Opcode::Call => return call_with_undefined_argument(func, head, operands),
        Opcode::InsertElement if func.module.is_poison(operands[1]) => return Some(operands[0]),
        Opcode::InsertElement => &operands[2..],
        op if op.is_binary()
            || op.is_cast()
            || op.is_compare()
            || matches!(op, Opcode::Gep | Opcode::ExtractElement) =>
        {
            operands
        }
        _ => return None,
    };
    if poisoning.iter().any(|&operand| func.module.is_poison(operand)) {
        return Some(func.module.poison(head.ty));
    }
    // The undef operand is free to be whatever gives the simplest result.
    match head.op {
        Opcode::Add | Opcode::Sub | Opcode::Xor | Opcode::Trunc | Opcode::BitCast => Some(func.module.undef(head.ty)),
        Opcode::IntToPtr | Opcode::PtrToInt => Some(func.module.zero(head.ty)),
        Opcode::And | Opcode::Mul | Opcode::ZExt | Opcode::SExt => Some(func.module.zero(head.ty)),
        Opcode::Or => Some(func.module.int(head.ty, -1)),
        Opcode::ICmp => Some(func.module.int(head.ty, head.predicate().holds_when_equal().into())),
        Opcode::FCmp => Some(func.module.int(head.ty, (head.predicate() as u8 & Predicate::Uno as u8 != 0).into())),
        Opcode::FNeg
        | Opcode::FPExt
        | Opcode::FPTrunc
        | Opcode::SIToFP
        | Opcode::UIToFP
        | Opcode::FPToSI
        | Opcode::FPToUI => Some(func.module.zero(head.ty)),
        op if op.is_shift() || op.is_int_division() => Some(func.module.zero(head.ty)),
        Opcode::Select if func.module.is_undef_or_poison(operands[0]) => Some(operands[2]),
        _ => None,
    }
}

/// Poison goes through every pure intrinsic. Undef is chosen so that the result is a constant or the other argument.
fn call_with_undefined_argument(func: &mut Func, head: Head, operands: &[Value]) -> Option<Value> {
    use irmill_ir::Intrinsic::*;
    let (intrinsic, args) = (func.module.intrinsic(operands[0].as_global()?), &operands[1..]);
    if args.iter().any(|&arg| func.module.is_poison(arg)) {
        return Some(func.module.poison(head.ty));
    }
    match intrinsic {
        SMax | SMin | UMax | UMin => Some(args[usize::from(func.module.is_undef_or_poison(args[0]))]),
        Fshl | Fshr if func.module.is_undef_or_poison(args[2]) => Some(args[usize::from(intrinsic == Fshr)]),
        UAddSat | SAddSat => Some(func.module.int(head.ty, -1)),
        Abs | Ctpop | Ctlz | Cttz | Bswap | BitReverse | USubSat | SSubSat | SCmp | UCmp | Fabs | FpToSiSat
        | FpToUiSat | SSubWithOverflow | USubWithOverflow | SMulWithOverflow | UMulWithOverflow => {
            Some(func.module.zero(head.ty))
        }
        _ => Option::None,
    }
}

fn simplify_gep(func: &Func, head: Head, operands: &[Value]) -> Option<Value> {
    let stays = operands[1..].iter().rev().all(|&index| func.module.is_zero(index));
    Some(operands[0]).filter(|&base| stays && func.ty(base) == head.ty)
}

fn simplify_select(func: &Func, operands: &[Value]) -> Option<Value> {
    let &[condition, if_true, if_false] = operands else { return None };
    if let Some(truth) = func.module.as_splat_int(condition) {
        return Some(if truth.is_one() { if_true } else { if_false });
    }
    if let Some(compare) = func.def(condition, Opcode::ICmp).filter(|_| if_true.is_const() || if_false.is_const()) {
        // Null stands for any pointer that equals it.
        let ([tested, null], predicate) = (func.leading(compare), func.head(compare).predicate());
        let arms = if predicate == Predicate::Eq { [if_false, if_true] } else { [if_true, if_false] };
        if predicate.is_equality() && func.module.is_zero(null) && (arms == [tested, null] || arms == [null, tested]) {
            return Some(arms[0]);
        }
    }
    let gives_way = |arm: Value, other: Value| {
        arm == other
            || func.module.is_poison(arm)
            || func.module.is_undef_or_poison(arm) && poison_implies(func, other, condition)
    };
    [(if_true, if_false), (if_false, if_true)]
        .into_iter()
        .find(|&(arm, other)| gives_way(arm, other))
        .map(|(_, other)| other)
}

fn simplify_pointer_compare(func: &Func, head: Head, operands: &[Value]) -> Option<Value> {
    let &[left, right] = operands else { return None };
    let predicate = head.predicate();
    if !func.module.types.is_ptr(func.ty(left)) {
        return None;
    }
    if right.is_const() && (func.module.is_zero(right) || func.module.is_zero(left)) {
        return Solver::new(func).compare(predicate, left, right).map(Value::bool);
    }
    let [(left, left_offset), (right, right_offset)] =
        [left, right].map(|side| irmill_analysis::pointers::base_and_offset(func, side));
    let equal = (left == right).then_some(left_offset == right_offset)?;
    (equal || predicate.is_equality())
        .then(|| Value::bool(if equal { predicate.holds_when_equal() } else { predicate == Predicate::Ne }))
}

/// The operand of a cast or negation that this one undoes.
fn undone(func: &Func, head: Head, operand: Value) -> Option<Value> {
    let types = &func.module.types;
    let inverse = match head.op {
        Opcode::BitCast if func.ty(operand) == head.ty => return Some(operand),
        Opcode::PtrToInt if types.scalar_bits(head.ty) <= types.scalar_bits(func.ty(operand)) => Opcode::IntToPtr,
        Opcode::IntToPtr
            if types.scalar_bits(head.ty) <= types.scalar_bits(func.ty(operand))
                && types.layout().is_integral(types.space(head.ty)) =>
        {
            Opcode::PtrToInt
        }
        Opcode::PtrToInt | Opcode::IntToPtr => return None,
        Opcode::FPTrunc => Opcode::FPExt,
        op => op,
    };
    Some(func.operand(func.def(operand, inverse)?, 0)).filter(|&source| func.ty(source) == head.ty)
}

fn is_past_last_lane(func: &Func, operands: &[Value]) -> bool {
    let (lanes, index) = (func.module.types.lanes(func.ty(operands[0])), func.as_int(operands[operands.len() - 1]));
    lanes.zip(index).is_some_and(|(lanes, index)| index.unsigned() >= lanes.into())
}

/// How many inserts a search for one member goes through.
const MAX_INSERTS: usize = 32;

fn inserted_member(func: &mut Func, operands: &[Value]) -> Option<Value> {
    let (mut whole, path) = (operands[0], &operands[1..]);
    for _ in 0..MAX_INSERTS {
        if whole.is_const() {
            return path
                .iter()
                .try_fold(whole, |whole, &index| func.module.member(whole, func.as_int(index)?.to_u64()?));
        }
        let &[rest, member, ref inserted_at @ ..] = func.operands(func.def(whole, Opcode::InsertValue)?) else {
            return None;
        };
        if inserted_at.iter().zip(path).all(|(ours, theirs)| ours == theirs) {
            return (inserted_at.len() == path.len()).then_some(member);
        }
        whole = rest;
    }
    None
}

/// The aggregate that a chain of inserts has copied member by member.
fn rebuilt_aggregate(func: &Func, head: Head, operands: &[Value]) -> Option<Value> {
    if func.module.is_poison(operands[1]) {
        return Some(operands[0]);
    }
    let source = func.operand(func.def(operands[1], Opcode::ExtractValue)?, 0);
    let count = func.module.types.member_count(head.ty).filter(|&count| count <= 8 && func.ty(source) == head.ty)?;
    let (mut insert, mut copied) = (operands, 0u32);
    for _ in 0..count {
        let &[rest, member, index] = insert else { return None };
        func.def(member, Opcode::ExtractValue).filter(|&extract| func.operands(extract) == [source, index])?;
        copied |= 1 << func.as_int(index)?.unsigned();
        if rest == source || func.module.is_poison(rest) || u64::from(copied.count_ones()) == count {
            return Some(source);
        }
        insert = func.operands(func.def(rest, Opcode::InsertValue)?);
    }
    None
}

/// The scalar in one lane of a vector, as far as inserts and shuffles show it.
pub(crate) fn inserted_lane(func: &mut Func, mut vector: Value, mut lane: u64) -> Option<Value> {
    for _ in 0..MAX_INSERTS {
        let Some(inst) = vector.as_inst() else { return func.module.member(vector, lane) };
        match (func.op(inst), func.operands(inst)) {
            (Opcode::InsertElement, &[_, scalar, index]) if func.as_int(index)?.to_u64()? == lane => {
                return Some(scalar);
            }
            (Opcode::InsertElement, &[rest, ..]) => vector = rest,
            (Opcode::ShuffleVector, &[left, right, mask]) => {
                let each = u64::from(func.module.types.lanes(func.ty(left))?);
                let index = func.module.member(mask, lane)?;
                let index = func.as_int(index)?.to_u64()?;
                (vector, lane) = (if index < each { left } else { right }, index % each);
            }
            _ => return None,
        }
    }
    None
}
