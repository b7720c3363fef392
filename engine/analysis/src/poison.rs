//! Where poison and undef can come from, and where they go.

use irmill_ir::{AttachmentKind, AttrKind, Const, Flags, Func, Inst, Intrinsic, Opcode, Value};
use smallvec::SmallVec;

const DEPTH: u32 = 4;
const MAX_WEB: usize = 12;

/// The value may still be undef.
pub fn is_never_poison(func: &Func, value: Value) -> bool {
    is_clean(func, value, true, DEPTH)
}

/// Neither poison nor undef, in any bit.
pub fn is_well_defined(func: &Func, value: Value) -> bool {
    is_clean(func, value, false, DEPTH)
}

/// Whether all uses of an integer see the same number, or poison, as those of a counter do.
pub fn is_never_undef(func: &Func, value: Value) -> bool {
    let (mut web, mut visited) = (SmallVec::<[Value; MAX_WEB]>::from_slice(&[value]), 0);
    while let Some(&value) = web.get(visited) {
        visited += 1;
        if is_well_defined(func, value) {
            continue;
        }
        let passes_on = |op: Opcode| op.is_int_binary() || op.is_cast() || op == Opcode::Phi;
        let Some(inst) = value.as_inst().filter(|&inst| passes_on(func.op(inst))) else { return false };
        for &source in func.operands(inst).iter().filter(|source| source.as_block().is_none()) {
            if web.len() == MAX_WEB {
                return false;
            }
            web.extend((!web.contains(&source)).then_some(source));
        }
    }
    true
}

fn is_clean(func: &Func, value: Value, allow_undef: bool, depth: u32) -> bool {
    let all = |values: &[Value]| {
        depth > 0 && values.len() <= 64 && values.iter().all(|&value| is_clean(func, value, allow_undef, depth - 1))
    };
    if let Some(index) = value.as_arg() {
        return [AttrKind::NoUndef, AttrKind::Dereferenceable]
            .into_iter()
            .any(|kind| func.arg_attr(index, kind).is_some());
    }
    let Some(inst) = value.as_inst() else {
        return match func.module.constant(value) {
            Some(Const::Undef) => allow_undef,
            Some(Const::Poison | Const::Expr(_)) => false,
            Some(Const::Aggregate(members)) => all(members),
            _ => true,
        };
    };
    match func.op(inst) {
        Opcode::Freeze | Opcode::Alloca => true,
        Opcode::Load => func.attached(inst, AttachmentKind::NOUNDEF).is_some(),
        op if op.is_call() && func.call(inst).result_attr(AttrKind::NoUndef).is_some() => true,
        _ => func.operands(inst).len() <= 6 && !can_create_poison(func, inst) && all(func.operands(inst)),
    }
}

/// Whether the result can be poison or undef even though no operand is.
pub fn can_create_poison(func: &Func, inst: Inst) -> bool {
    let head = func.head(inst);
    let index_below = |operand: usize, limit: Option<u32>| {
        func.module
            .as_splat_int(func.operand(inst, operand))
            .zip(limit)
            .is_some_and(|(index, limit)| index.unsigned() < limit.into())
    };
    let lanes = || func.module.types.lanes(func.ty(func.operand(inst, 0)));
    head.flags.intersects(Flags::POISON)
        || match head.op {
            op if op.is_shift() => !index_below(1, Some(func.module.types.scalar_bits(head.ty))),
            Opcode::ExtractElement => !index_below(1, lanes()),
            Opcode::InsertElement => !index_below(2, lanes()),
            Opcode::FPToSI | Opcode::FPToUI | Opcode::AddrSpaceCast | Opcode::ShuffleVector => true,
            Opcode::Phi => false,
            Opcode::Call => {
                let intrinsic = func.intrinsic(inst);
                let bare = func.call(inst).signature.attrs == irmill_ir::AttrList::EMPTY
                    && func.attached(inst, AttachmentKind::RANGE).is_none();
                let flagged = matches!(intrinsic, Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz)
                    && func.operand(inst, 2) != Value::FALSE;
                !intrinsic.is_pure() || !bare || flagged
            }
            op => !op.is_pure(),
        }
}

/// The operands whose poison makes the result poison, lane for lane.
pub fn poisoning_operands<'a>(func: &'a Func, inst: Inst) -> &'a [Value] {
    let operands = func.operands(inst);
    match func.op(inst) {
        Opcode::Select => &operands[..1],
        Opcode::BitCast => &[],
        Opcode::Call if func.intrinsic(inst).is_min_max() => &operands[1..],
        op if op.is_binary() || op.is_cast() || op.is_compare() || matches!(op, Opcode::Gep | Opcode::FNeg) => operands,
        _ => &[],
    }
}

/// Whether `effect` is poison whenever `cause` is, lane for lane.
pub fn poison_implies(func: &Func, cause: Value, effect: Value) -> bool {
    implies_within(func, cause, effect, 2)
}

fn implies_within(func: &Func, cause: Value, effect: Value, depth: u32) -> bool {
    if flows_into(func, cause, effect, 3) || is_never_poison(func, cause) {
        return true;
    }
    // Then its poison can only come from an operand, in the same lane.
    let lanewise =
        |inst| poisoning_operands(func, inst).len() == func.operands(inst).len() || func.op(inst) == Opcode::Select;
    cause.as_inst().is_some_and(|inst| {
        depth > 0
            && lanewise(inst)
            && !can_create_poison(func, inst)
            && func.operands(inst).iter().all(|&operand| implies_within(func, operand, effect, depth - 1))
    })
}

fn flows_into(func: &Func, cause: Value, effect: Value, depth: u32) -> bool {
    let inputs = effect.as_inst().filter(|_| depth > 0).map_or(&[][..], |inst| poisoning_operands(func, inst));
    cause == effect || inputs.iter().any(|&operand| flows_into(func, cause, operand, depth - 1))
}
