//! Floating-point values: constants as numbers, and the numbers that any value may be.

mod possible;
mod set;

use irmill_ir::{AttrKind, Func, Inst, Intrinsic, Module, TypeId, Value};

pub use possible::possible;
pub use set::{Classes, Floats};

use crate::fold::{float_from_double, float_to_double};

/// A constant that is exactly some `double`, or a vector that repeats one.
pub fn number(module: &Module, value: Value) -> Option<f64> {
    if !value.is_const() {
        return None;
    }
    let kind = module.types.scalar_kind(module.constant_type(value));
    if kind.is_float() && module.is_zero(value) {
        return Some(0.0);
    }
    float_to_double(kind, module.scalar_bits(module.splat_lane(value).unwrap_or(value))?)
}

/// `None` unless the type, which may be a vector, holds the number exactly.
pub fn constant(module: &mut Module, ty: TypeId, number: f64) -> Option<Value> {
    let lane = module.types.scalar(ty);
    let bits = float_from_double(module.types.kind(lane), number)?;
    let lane = module.scalar_from_bits(lane, bits);
    Some(module.splat(ty, lane))
}

/// Whether the function computes as IEEE 754 does by default: it rounds to nearest, and keeps subnormal numbers.
pub fn is_ieee(func: &Func) -> bool {
    let attrs = func.module.attrs.of_function(func.global().attrs);
    let keeps_subnormals =
        |key| func.module.string_attr(attrs, key).is_none_or(|mode| matches!(mode, b"ieee" | b"ieee,ieee"));
    !func.has_attr(AttrKind::StrictFp) && ["denormal-fp-math", "denormal-fp-math-f32"].into_iter().all(keeps_subnormals)
}

/// For a plain call of an intrinsic that is no [`Intrinsic`], its name without `llvm.` and the types at its end.
pub fn intrinsic_name<'f>(func: &'f Func, call: Inst) -> Option<&'f [u8]> {
    if func.intrinsic(call) != Intrinsic::Other {
        return None;
    }
    let name =
        func.module.strings.get(func.module.global(func.operand(call, 0).as_global()?).name).strip_prefix(b"llvm.")?;
    let is_type = |word: &&[u8]| word.iter().any(u8::is_ascii_digit);
    let length: usize = name
        .split(|&letter| letter == b'.')
        .enumerate()
        .take_while(|(index, word)| *index == 0 || !is_type(word))
        .map(|(_, word)| word.len() + 1)
        .sum();
    Some(&name[..length - 1])
}

/// The operand and the classes of a call of `llvm.is.fpclass`.
pub fn class_test(func: &Func, call: Inst) -> Option<(Value, Classes)> {
    let (b"is.fpclass", &[_, tested, classes]) = (intrinsic_name(func, call)?, func.operands(call)) else {
        return None;
    };
    Some((tested, Classes::from_bits_truncate(func.as_int(classes)?.unsigned() as u16)))
}
