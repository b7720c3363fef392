//! Integer arithmetic, with its poison.

use irmill_ir::{Const, Flags, Head, Int, Intrinsic, Module, Opcode, Predicate, TypeId, Value};

/// `None` if the result is poison, or the operation is undefined.
#[inline]
pub fn int_binary(op: Opcode, flags: Flags, left: Int, right: Int) -> Option<Int> {
    let unless = |flag: Flags, broken: bool| (!(broken && flags.contains(flag))).then_some(());
    let wrapping = |unsigned: Option<Int>, signed: Option<Int>, result: Int| {
        unless(Flags::NUW, unsigned.is_none()).and(unless(Flags::NSW, signed.is_none())).and(Some(result))
    };
    let exact = |result: Int, undone: Int| unless(Flags::EXACT, undone != left).and(Some(result));
    match op {
        Opcode::Add => wrapping(left.add_unsigned(right), left.add_signed(right), left + right),
        Opcode::Sub => wrapping(left.sub_unsigned(right), left.sub_signed(right), left - right),
        Opcode::Mul if !flags.intersects(Flags::NO_WRAP) => Some(left * right),
        Opcode::Mul => wrapping(left.mul_unsigned(right), left.mul_signed(right), left * right),
        Opcode::UDiv => left.udiv(right).and_then(|quotient| exact(quotient, quotient * right)),
        Opcode::SDiv => left.sdiv(right).and_then(|quotient| exact(quotient, quotient * right)),
        Opcode::URem => left.urem(right),
        Opcode::SRem => left.srem(right),
        Opcode::Shl => {
            let amount = right.shift_amount()?;
            let result = left.shift_left(amount);
            let undone_by = |undone: Int| (undone == left).then_some(result);
            wrapping(undone_by(result.lshr(amount)), undone_by(result.ashr(amount)), result)
        }
        Opcode::LShr | Opcode::AShr => {
            let amount = right.shift_amount()?;
            let result = if op == Opcode::LShr { left.lshr(amount) } else { left.ashr(amount) };
            exact(result, result.shift_left(amount))
        }
        Opcode::And => Some(left & right),
        Opcode::Or => unless(Flags::DISJOINT, !(left & right).is_zero()).and(Some(left | right)),
        Opcode::Xor => Some(left ^ right),
        _ => unreachable!("{op:?} is no integer operation"),
    }
}

/// The result of an intrinsic that yields an integer like its first argument. Where a flag argument would make the
/// result poison, this is the result without the flag.
pub fn int_intrinsic(intrinsic: Intrinsic, args: &[Int]) -> Option<Int> {
    let pick = |predicate: Predicate| Some(if predicate.holds(args[0], args[1]) { args[0] } else { args[1] });
    let (&first, width) = (args.first()?, args.first()?.width());
    let saturated = if first.is_negative() { Int::signed_min(width) } else { Int::signed_max(width) };
    let count = |count: u32| Some(first.with(count.into()));
    match intrinsic {
        Intrinsic::UMin => pick(Predicate::Ult),
        Intrinsic::UMax => pick(Predicate::Ugt),
        Intrinsic::SMin => pick(Predicate::Slt),
        Intrinsic::SMax => pick(Predicate::Sgt),
        Intrinsic::Abs => Some(if first.is_negative() { -first } else { first }),
        Intrinsic::Ctpop => count(first.count_ones()),
        Intrinsic::Ctlz => count(first.leading_zeros()),
        Intrinsic::Cttz => count(first.trailing_zeros()),
        Intrinsic::Bswap => Some(Int::new(width, first.unsigned().swap_bytes() >> (128 - width))),
        Intrinsic::BitReverse => Some(Int::new(width, first.unsigned().reverse_bits() >> (128 - width))),
        Intrinsic::Fshl | Intrinsic::Fshr => {
            let amount = (args[2].unsigned() % u128::from(width)) as u32;
            let left = if intrinsic == Intrinsic::Fshl { amount } else { width - amount };
            Some(first.shift_left(left) | args[1].lshr(width - left))
        }
        Intrinsic::UAddSat => Some(first.add_unsigned(args[1]).unwrap_or(first.with(-1))),
        Intrinsic::USubSat => Some(first.sub_unsigned(args[1]).unwrap_or(first.with(0))),
        Intrinsic::SAddSat => Some(first.add_signed(args[1]).unwrap_or(saturated)),
        Intrinsic::SSubSat => Some(first.sub_signed(args[1]).unwrap_or(saturated)),
        _ => None,
    }
}

pub(super) fn fold(module: &mut Module, head: Head, operands: &[Value]) -> Option<Value> {
    let first = module.as_int(operands[0])?;
    let result = match head.op {
        Opcode::ICmp => return Some(Value::bool(head.predicate().holds(first, module.as_int(operands[1])?))),
        Opcode::Trunc | Opcode::ZExt => Some(first.zext(module.types.int_width(head.ty)?)),
        Opcode::SExt => Some(first.sext(module.types.int_width(head.ty)?)),
        // Any value refines poison. Programs that overflow expect the one that the machine would give.
        op if op.is_int_binary() => int_binary(op, Flags::NONE, first, module.as_int(operands[1])?),
        _ => return None,
    };
    Some(match result {
        Some(int) => module.int_value(head.ty, int),
        None => module.poison(head.ty),
    })
}

pub(super) fn fold_call(module: &mut Module, intrinsic: Intrinsic, ty: TypeId, args: &[Value]) -> Option<Value> {
    let args = args.iter().map(|&arg| module.as_int(arg)).collect::<Option<smallvec::SmallVec<[Int; 3]>>>()?;
    if let Some((op, flag)) = intrinsic.checked_operation() {
        let result = module.int_value(module.types.member(ty, 0)?, int_binary(op, Flags::NONE, args[0], args[1])?);
        let overflowed = Value::bool(int_binary(op, flag, args[0], args[1]).is_none());
        return Some(module.add_constant(ty, Const::Aggregate(&[result, overflowed])));
    }
    let order = match intrinsic {
        Intrinsic::UCmp => args[0].unsigned().cmp(&args[1].unsigned()),
        Intrinsic::SCmp => args[0].signed().cmp(&args[1].signed()),
        _ => return int_intrinsic(intrinsic, &args).map(|result| module.int_value(ty, result)),
    };
    Some(module.int(ty, order as i128))
}

pub(super) fn fold_reduction(module: &mut Module, ty: TypeId, operands: &[Value]) -> Option<Value> {
    let (&[callee, vector], binary) = (operands, |op, a, b| int_binary(op, Flags::NONE, a, b)) else { return None };
    let intrinsic = module.intrinsic(callee.as_global()?);
    let step = |a: Int, b: Int| match intrinsic {
        Intrinsic::ReduceAdd => binary(Opcode::Add, a, b),
        Intrinsic::ReduceMul => binary(Opcode::Mul, a, b),
        Intrinsic::ReduceAnd => binary(Opcode::And, a, b),
        Intrinsic::ReduceOr => binary(Opcode::Or, a, b),
        Intrinsic::ReduceXor => binary(Opcode::Xor, a, b),
        Intrinsic::ReduceSMax => int_intrinsic(Intrinsic::SMax, &[a, b]),
        Intrinsic::ReduceSMin => int_intrinsic(Intrinsic::SMin, &[a, b]),
        Intrinsic::ReduceUMax => int_intrinsic(Intrinsic::UMax, &[a, b]),
        Intrinsic::ReduceUMin => int_intrinsic(Intrinsic::UMin, &[a, b]),
        _ => None,
    };
    let zero = Int::zero(module.types.int_width(ty)?);
    step(zero, zero)?;
    let count = module.types.lanes(module.constant_type(vector)).filter(|&count| count <= super::MAX_LANES)?;
    let mut lanes = (0..count).map(|lane| {
        let lane = module.member(vector, lane.into())?;
        module.as_int(lane).or(module.is_undef_or_poison(lane).then_some(zero))
    });
    let first = lanes.next()??;
    let result = lanes.try_fold(first, |all, lane| step(all, lane?))?;
    Some(module.int_value(ty, result))
}
