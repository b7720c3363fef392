//! The signatures of the intrinsics that passes know by name.

use super::operations::same_shape;
use crate::{Intrinsic, TypeId, TypeKind, Types};

pub fn has_right_type(types: &Types, intrinsic: Intrinsic, function_type: TypeId) -> bool {
    use Intrinsic::*;
    const BOOL: TypeId = TypeId::I1;
    let Some((ret, params, variadic)) = types.signature(function_type) else { return false };
    let ints = |ty| types.scalar_kind(ty) == TypeKind::Int;
    let floats = |ty| types.scalar_kind(ty).is_float();
    let like_result = |count: usize| params.len() == count && params.iter().all(|&param| param == ret);
    let is_mask = |mask, data| types.scalar(mask) == BOOL && same_shape(types, mask, data);
    let is_address = |address, data| match intrinsic {
        MaskedLoad | MaskedStore => types.is_ptr(address),
        _ => types.scalar_kind(address) == TypeKind::Ptr && same_shape(types, address, data),
    };
    let reduces = |vector| types.is_vector(vector) && types.scalar(vector) == ret;
    let is_void = ret == TypeId::VOID;
    variadic == (intrinsic == LocalEscape)
        && match (intrinsic, params) {
            (Abs | Ctlz | Cttz, &[value, BOOL]) => ints(ret) && value == ret,
            (SMax | SMin | UMax | UMin | SAddSat | UAddSat | SSubSat | USubSat | Expect, _) => {
                ints(ret) && like_result(2)
            }
            (SCmp | UCmp, &[left, right]) => {
                left == right && ints(left) && ints(ret) && types.scalar_bits(ret) > 1 && same_shape(types, left, ret)
            }
            (Ctpop | BitReverse, _) => ints(ret) && like_result(1),
            (Bswap, _) => ints(ret) && like_result(1) && types.scalar_bits(ret).is_multiple_of(16),
            (Fshl | Fshr, _) => ints(ret) && like_result(3),
            (_, &[left, right]) if (SAddWithOverflow..=UMulWithOverflow).contains(&intrinsic) => {
                let pairs = matches!(*types.parts(ret), [value, flag] if value == left && is_mask(flag, left));
                left == right && ints(left) && types.is_aggregate(ret) && pairs
            }
            (Fabs | Sqrt | Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven, _) => {
                floats(ret) && like_result(1)
            }
            (MinNum | MaxNum | Minimum | Maximum | CopySign, _) => floats(ret) && like_result(2),
            (Fma | FMulAdd, _) => floats(ret) && like_result(3),
            (FpToSiSat | FpToUiSat, &[value]) => floats(value) && ints(ret) && same_shape(types, value, ret),
            (_, &[vector]) if (ReduceAdd..=ReduceUMin).contains(&intrinsic) => ints(ret) && reduces(vector),
            (ReduceFAdd | ReduceFMul, &[start, vector]) => floats(ret) && start == ret && reduces(vector),
            (ReduceFMax | ReduceFMin, &[vector]) => floats(ret) && reduces(vector),
            (ExpectWithProbability, &[value, expected, TypeId::DOUBLE]) => ints(ret) && value == ret && expected == ret,
            (IsConstant, [_]) => ret == BOOL,
            (ObjectSize, &[pointer, BOOL, BOOL, BOOL]) => types.is_int(ret) && types.is_ptr(pointer),
            (Assume, [BOOL]) | (NoAliasScopeDecl, [TypeId::METADATA]) | (LocalEscape | Trap, []) => is_void,
            (LifetimeStart | LifetimeEnd | StackRestore, &[pointer]) => is_void && types.is_ptr(pointer),
            (ConvergenceEntry | ConvergenceLoop | ConvergenceAnchor, []) => ret == TypeId::TOKEN,
            (StackSave, []) => types.is_ptr(ret),
            (Memcpy | Memmove | Memset, &[target, source, len, BOOL]) => {
                let has_source = if intrinsic == Memset { source == TypeId::I8 } else { types.is_ptr(source) };
                is_void && types.is_ptr(target) && has_source && types.is_int(len)
            }
            (MaskedLoad | MaskedGather, &[address, mask, rest]) => {
                types.is_vector(ret) && is_address(address, ret) && is_mask(mask, ret) && rest == ret
            }
            (MaskedStore | MaskedScatter, &[data, address, mask]) => {
                is_void && types.is_vector(data) && is_address(address, data) && is_mask(mask, data)
            }
            _ => false,
        }
}

/// The position from which all arguments must be constant numbers.
pub fn first_immediate(intrinsic: Intrinsic) -> Option<usize> {
    match intrinsic {
        Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz | Intrinsic::ObjectSize => Some(1),
        Intrinsic::ExpectWithProbability => Some(2),
        Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset => Some(3),
        _ => None,
    }
}
