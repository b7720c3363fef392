//! Floating-point constants as numbers.

use irmill_ir::{Module, TypeId, Value};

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
