//! Text spells narrow floats as the `double` of the same value. These conversions are exact, also for NaNs.

use irmill_ir::TypeKind;

const FRACTION: u32 = 52;

/// The `double` with the value of a `float`.
pub fn widen(bits: u32) -> u64 {
    let float = f32::from_bits(bits);
    if float.is_nan() {
        return u64::from(bits >> 31) << 63 | 0x7ff << FRACTION | u64::from(bits & 0x7f_ffff) << 29;
    }
    f64::from(float).to_bits()
}

/// The bits of the `half`, `bfloat`, `float` or `double` that has exactly this value, if there is one.
pub fn narrow(double: u64, kind: TypeKind) -> Option<u64> {
    let (exponent_bits, fraction_bits) = match kind {
        TypeKind::Half => (5, 10),
        TypeKind::BFloat => (8, 7),
        TypeKind::Float => (8, 23),
        _ => return (kind == TypeKind::Double).then_some(double),
    };
    let (exponent, fraction) = ((double >> FRACTION & 0x7ff) as i64, double & ((1 << FRACTION) - 1));
    let (top, dropped) = ((1 << exponent_bits) - 1, FRACTION - fraction_bits);
    let (exponent, fraction, dropped) = match (exponent, exponent - 1023 + top / 2) {
        (0, _) => (0, fraction, 63),
        (0x7ff, _) => (top, fraction, dropped),
        (_, biased @ ..=0) => (0, fraction | 1 << FRACTION, (dropped + (1 - biased) as u32).min(63)),
        (_, biased) if biased < top => (biased, fraction, dropped),
        _ => return None,
    };
    let sign = double >> 63 << exponent_bits;
    (fraction.trailing_zeros() >= dropped).then_some((sign | exponent as u64) << fraction_bits | fraction >> dropped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_float_comes_back() {
        for bits in (0..=u32::MAX).step_by(65_521).chain([1, 0x7f80_0001, 0x7f80_0000, 0x8000_0000, 0x7f_ffff]) {
            assert_eq!(narrow(widen(bits), TypeKind::Float), Some(bits.into()));
        }
    }

    #[test]
    fn inexact_values_are_refused() {
        assert_eq!(narrow(0.1f64.to_bits(), TypeKind::Float), None);
        assert_eq!(narrow(65536f64.to_bits(), TypeKind::Half), None);
        assert_eq!(narrow(65504f64.to_bits(), TypeKind::Half), Some(0x7bff));
        assert_eq!(narrow(2f64.powi(-24).to_bits(), TypeKind::Half), Some(1));
        assert_eq!(narrow(2f64.powi(-25).to_bits(), TypeKind::Half), None);
    }
}
