//! The vector registers that a function may use.

use irmill_ir::{AttrKind, Func, TypeId};

use crate::Restriction;
use crate::features::processor_has_avx2;

#[derive(Clone, Copy)]
pub struct Target {
    /// The width of a register.
    pub bits: u32,
    /// Without AVX2, only SSE2 is counted on.
    pub has_avx2: bool,
}

impl Target {
    pub fn of(func: &Func) -> Result<Self, Restriction> {
        let module = &*func.module;
        let triple = module.strings.get(module.triple);
        let is_x86_64 = triple.starts_with(b"x86_64") || triple.starts_with(b"amd64");
        if !is_x86_64 || module.types.index_bits(TypeId::PTR) != 64 {
            return Err(Restriction::OtherTarget);
        }
        let attrs = module.attrs.of_function(func.global().attrs);
        let attr = |key| module.string_attr(attrs, key).unwrap_or_default();
        let mut has_avx2 = str::from_utf8(attr("target-cpu")).is_ok_and(processor_has_avx2);
        let mut has_vectors = attr("use-soft-float") != b"true" && !func.has_attr(AttrKind::NoImplicitFloat);
        for feature in attr("target-features").split(|&byte| byte == b',') {
            match feature {
                b"+avx2" | b"+avx512f" => has_avx2 = true,
                b"-avx2" | b"-avx" | b"-sse4.2" | b"-sse4.1" | b"-ssse3" | b"-sse3" => has_avx2 = false,
                b"-sse2" | b"-sse" | b"+soft-float" => has_vectors = false,
                _ => {}
            }
        }
        let bits = if has_avx2 && attr("prefer-vector-width") != b"128" { 256 } else { 128 };
        has_vectors.then_some(Self { bits, has_avx2 }).ok_or(Restriction::NoVectorRegisters)
    }

    pub fn restriction(self) -> Option<Restriction> {
        (self.bits < 256).then_some(if self.has_avx2 { Restriction::Prefers128Bits } else { Restriction::NoAvx2 })
    }
}

/// The bits in a type that vectors can be made of, or zero.
#[inline]
pub fn lane_bits(ty: TypeId) -> u32 {
    match ty {
        TypeId::I1 => 1,
        TypeId::I8 => 8,
        TypeId::I16 => 16,
        TypeId::I32 | TypeId::FLOAT => 32,
        TypeId::I64 | TypeId::DOUBLE | TypeId::PTR => 64,
        _ => 0,
    }
}

/// The bytes in a type that can be loaded and stored as a lane.
#[inline]
pub fn lane_bytes(ty: TypeId) -> Option<i64> {
    Some(i64::from(lane_bits(ty) / 8)).filter(|&bytes| bytes > 0)
}

#[inline]
pub fn is_float(ty: TypeId) -> bool {
    matches!(ty, TypeId::FLOAT | TypeId::DOUBLE)
}

/// A number as a constant of the graph holds it.
pub fn float_bits(ty: TypeId, number: f64) -> u64 {
    if ty == TypeId::FLOAT { (number as f32).to_bits().into() } else { number.to_bits() }
}
