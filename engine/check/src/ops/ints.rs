//! Integer operations.

use irmill_ir::{Flags, Intrinsic, Opcode, Predicate};

use super::blurred;
use crate::value::{Lane, State, Step, Stop, mask, sign_bit, signed};

/// Whether `add`, `sub` or `mul` overflows, on signed or on unsigned numbers.
pub fn overflows(op: Opcode, is_signed: bool, width: u32, left: u128, right: u128) -> bool {
    if is_signed {
        let (left, right) = (signed(left, width), signed(right, width));
        let exact = match op {
            Opcode::Add => left.checked_add(right),
            Opcode::Sub => left.checked_sub(right),
            _ => left.checked_mul(right),
        };
        return exact.is_none_or(|exact| signed(exact as u128, width) != exact);
    }
    let exact = match op {
        Opcode::Add => left.checked_add(right),
        Opcode::Sub => left.checked_sub(right),
        _ => left.checked_mul(right),
    };
    exact.is_none_or(|exact| exact > mask(width))
}

fn wrapping(op: Opcode, left: u128, right: u128) -> u128 {
    match op {
        Opcode::Add => left.wrapping_add(right),
        Opcode::Sub => left.wrapping_sub(right),
        _ => left.wrapping_mul(right),
    }
}

fn shifted(op: Opcode, width: u32, bits: u128, amount: u128) -> u128 {
    match op {
        Opcode::Shl => bits << amount & mask(width),
        Opcode::LShr => bits >> amount,
        _ => (signed(bits, width) >> amount) as u128 & mask(width),
    }
}

pub fn binary(op: Opcode, flags: Flags, width: u32, left: Lane, right: Lane) -> Step<Lane> {
    if op.is_int_division() {
        check_division(op, width, left, right)?;
    }
    if !left.is_defined() || !right.is_defined() {
        return Ok(partly_known(op, flags, width, left, right));
    }
    let (a, b, has) = (left.bits, right.bits, |flag| flags.contains(flag));
    let (bits, is_poison) = match op {
        Opcode::Add | Opcode::Sub | Opcode::Mul => {
            let breaks = |flag| has(flag) && overflows(op, flag == Flags::NSW, width, a, b);
            (wrapping(op, a, b), breaks(Flags::NUW) || breaks(Flags::NSW))
        }
        Opcode::UDiv => (a / b, has(Flags::EXACT) && a % b != 0),
        Opcode::URem => (a % b, false),
        Opcode::SDiv => {
            let (a, b) = (signed(a, width), signed(b, width));
            ((a / b) as u128, has(Flags::EXACT) && a % b != 0)
        }
        Opcode::SRem => ((signed(a, width) % signed(b, width)) as u128, false),
        Opcode::And => (a & b, false),
        Opcode::Or => (a | b, has(Flags::DISJOINT) && a & b != 0),
        Opcode::Xor => (a ^ b, false),
        _ if b >= width.into() => (0, true),
        _ => {
            let result = shifted(op, width, a, b);
            let loses = |flag, back| has(flag) && shifted(back, width, result, b) != a;
            (
                result,
                loses(Flags::NUW, Opcode::LShr) || loses(Flags::NSW, Opcode::AShr) || loses(Flags::EXACT, Opcode::Shl),
            )
        }
    };
    Ok(Lane::new(bits & mask(width)).poison_if(is_poison))
}

fn check_division(op: Opcode, width: u32, left: Lane, right: Lane) -> Step {
    let may_be = |lane: Lane, bits| lane.allows(Lane::new(bits));
    if right.is_poison() {
        return Err(Stop::Undefined("a division by poison"));
    }
    if may_be(right, 0) {
        return Err(Stop::Undefined("a division by zero"));
    }
    if matches!(op, Opcode::SDiv | Opcode::SRem) && may_be(right, mask(width)) && may_be(left, sign_bit(width)) {
        return Err(Stop::Undefined("a division that overflows"));
    }
    Ok(())
}

fn partly_known(op: Opcode, flags: Flags, width: u32, left: Lane, right: Lane) -> Lane {
    let state = left.state.max(right.state);
    let [(left_ones, left_maybe), (right_ones, right_maybe)] =
        [left, right].map(|lane| (lane.bits & !lane.unknown, lane.bits | lane.unknown));
    let between = |ones: u128, maybe: u128| Lane::partial(ones, maybe & !ones, state);
    match op {
        Opcode::And => between(left_ones & right_ones, left_maybe & right_maybe),
        Opcode::Or => between(left_ones | right_ones, left_maybe | right_maybe)
            .poison_if(flags.contains(Flags::DISJOINT) && left_maybe & right_maybe != 0),
        Opcode::Xor => Lane::partial(left.bits ^ right.bits, left.unknown | right.unknown, state),
        _ if op.is_shift() && right_maybe >= width.into() => Lane::POISON,
        _ if op.is_shift() && right.is_defined() => {
            let widest = binary(op, flags, width, Lane::new(left_maybe), right).is_ok_and(|lane| !lane.is_poison());
            let sign_is_known =
                !flags.contains(Flags::NSW) || left.unknown >> (u128::from(width) - 1 - right.bits) == 0;
            let [bits, unknown] = [left.bits, left.unknown].map(|bits| shifted(op, width, bits, right.bits));
            Lane::partial(bits, unknown, state).poison_if(!widest || !sign_is_known)
        }
        _ => Lane::partial(0, mask(width), state).poison_if(!flags.is_empty()),
    }
}

pub fn holds(predicate: Predicate, width: u32, left: u128, right: u128) -> bool {
    match predicate {
        Predicate::Eq => left == right,
        Predicate::Ne => left != right,
        Predicate::Ugt => left > right,
        Predicate::Uge => left >= right,
        Predicate::Ult => left < right,
        Predicate::Ule => left <= right,
        Predicate::Sgt => signed(left, width) > signed(right, width),
        Predicate::Sge => signed(left, width) >= signed(right, width),
        Predicate::Slt => signed(left, width) < signed(right, width),
        _ => signed(left, width) <= signed(right, width),
    }
}

pub fn compare(predicate: Predicate, flags: Flags, width: u32, left: Lane, right: Lane) -> Lane {
    let same_sign = flags.contains(Flags::SAMESIGN);
    blurred(&[left, right], 1, same_sign).unwrap_or_else(|| {
        let result = Lane::new(holds(predicate, width, left.bits, right.bits).into());
        result.poison_if(same_sign && (left.bits ^ right.bits) & sign_bit(width) != 0)
    })
}

/// `trunc`, the extensions, and the casts between pointers and integers.
pub fn resize(op: Opcode, flags: Flags, [from, to]: [u32; 2], lane: Lane) -> Lane {
    let convert = |bits| (if op == Opcode::SExt { signed(bits, from) as u128 } else { bits }) & mask(to);
    let (bits, maybe) = (convert(lane.bits), lane.bits | lane.unknown);
    let is_poison = (flags.contains(Flags::NNEG) && maybe & sign_bit(from) != 0)
        || (flags.contains(Flags::NUW) && maybe > mask(to))
        || (flags.contains(Flags::NSW)
            && (signed(bits, to) != signed(lane.bits, from) || lane.unknown >> (to - 1) != 0));
    Lane::partial(bits, convert(lane.unknown), lane.state).poison_if(is_poison)
}

/// One lane of an intrinsic on integers of `from` bits that gives one of `to` bits.
pub fn intrinsic(intrinsic: Intrinsic, [from, to]: [u32; 2], args: &[Lane]) -> Lane {
    let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(0, |lane| lane.bits));
    let has_poison_flag = matches!(intrinsic, Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz) && b == 1;
    if let Some(lane) = blurred(args, to, has_poison_flag) {
        return lane;
    }
    let is_less = |predicate| holds(predicate, from, a, b);
    let saturating = |op, is_signed| match (overflows(op, is_signed, from, a, b), is_signed) {
        (false, _) => wrapping(op, a, b),
        (true, true) => sign_bit(from) - u128::from(signed(a, from) >= 0),
        (true, false) => mask(from) * u128::from(op == Opcode::Add),
    };
    let funnel = |left: u32| a.unbounded_shl(left) | b.unbounded_shr(from - left);
    let bits = match intrinsic {
        Intrinsic::Abs if has_poison_flag && a == sign_bit(from) => return Lane::POISON,
        Intrinsic::Ctlz | Intrinsic::Cttz if has_poison_flag && a == 0 => return Lane::POISON,
        Intrinsic::Abs => signed(a, from).unsigned_abs(),
        Intrinsic::SMax => [a, b][usize::from(is_less(Predicate::Slt))],
        Intrinsic::SMin => [b, a][usize::from(is_less(Predicate::Slt))],
        Intrinsic::UMax => a.max(b),
        Intrinsic::UMin => a.min(b),
        Intrinsic::SCmp => signed(a, from).cmp(&signed(b, from)) as i128 as u128,
        Intrinsic::UCmp => a.cmp(&b) as i128 as u128,
        Intrinsic::Ctpop => a.count_ones().into(),
        Intrinsic::Ctlz => (a.leading_zeros() - (128 - from)).into(),
        Intrinsic::Cttz => a.trailing_zeros().min(from).into(),
        Intrinsic::Bswap => a.swap_bytes() >> (128 - from),
        Intrinsic::BitReverse => a.reverse_bits() >> (128 - from),
        Intrinsic::Fshl => funnel((c % u128::from(from)) as u32),
        Intrinsic::Fshr => funnel(from - (c % u128::from(from)) as u32),
        Intrinsic::SAddSat => saturating(Opcode::Add, true),
        Intrinsic::UAddSat => saturating(Opcode::Add, false),
        Intrinsic::SSubSat => saturating(Opcode::Sub, true),
        Intrinsic::USubSat => saturating(Opcode::Sub, false),
        _ => return Lane::partial(0, mask(to), State::Loose),
    };
    Lane::new(bits & mask(to))
}
