//! The instructions that can do two iterations' work on vectors of twice the lanes. See [`Form`].

use irmill_ir::{Func, Inst, Intrinsic, Opcode, TypeKind, Value};

use crate::vectorize::graph::works_by_lane;

pub const HALF_BITS: u32 = 128;

/// Intrinsics of SSE, and those of AVX that do the same in each half of a register.
const WIDER: [(&str, &str); 30] = [
    ("sse.max.ps", "avx.max.ps.256"),
    ("sse.min.ps", "avx.min.ps.256"),
    ("sse2.cvtps2dq", "avx.cvt.ps2dq.256"),
    ("sse2.cvttps2dq", "avx.cvtt.ps2dq.256"),
    ("sse2.max.pd", "avx.max.pd.256"),
    ("sse2.min.pd", "avx.min.pd.256"),
    ("sse2.packssdw.128", "avx2.packssdw"),
    ("sse2.packsswb.128", "avx2.packsswb"),
    ("sse2.packuswb.128", "avx2.packuswb"),
    ("sse2.pavg.b", "avx2.pavg.b"),
    ("sse2.pavg.w", "avx2.pavg.w"),
    ("sse2.pmadd.wd", "avx2.pmadd.wd"),
    ("sse2.pmulh.w", "avx2.pmulh.w"),
    ("sse2.pmulhu.w", "avx2.pmulhu.w"),
    ("sse2.psad.bw", "avx2.psad.bw"),
    ("sse2.pslli.d", "avx2.pslli.d"),
    ("sse2.pslli.q", "avx2.pslli.q"),
    ("sse2.pslli.w", "avx2.pslli.w"),
    ("sse2.psrai.d", "avx2.psrai.d"),
    ("sse2.psrai.w", "avx2.psrai.w"),
    ("sse2.psrli.d", "avx2.psrli.d"),
    ("sse2.psrli.q", "avx2.psrli.q"),
    ("sse2.psrli.w", "avx2.psrli.w"),
    ("sse41.packusdw", "avx2.packusdw"),
    ("sse41.pblendvb", "avx2.pblendvb"),
    ("ssse3.phadd.d.128", "avx2.phadd.d"),
    ("ssse3.phadd.w.128", "avx2.phadd.w"),
    ("ssse3.pmadd.ub.sw.128", "avx2.pmadd.ub.sw"),
    ("ssse3.pmul.hr.sw.128", "avx2.pmul.hr.sw"),
    ("ssse3.pshuf.b.128", "avx2.pshuf.b"),
];

/// How an instruction is widened. The first iteration has the lower half of each vector, and scalar operands serve
/// both.
#[derive(Clone, Copy)]
pub enum Form {
    /// The same instruction. For a load or store, the two iterations' bytes must be adjacent.
    Same,
    Shuffle,
    Generic(Intrinsic),
    /// What follows `llvm.x86.` in the name.
    Native(&'static str),
}

impl Form {
    pub fn of(func: &Func, inst: Inst) -> Option<Self> {
        let (op, operands) = (func.op(inst), func.operands(inst));
        let is_short_vector = |value| vector_bits(func, value).is_some_and(|bits| bits <= 2 * HALF_BITS);
        let is_shared = |value: Value| value.as_inst().is_none_or(|input| func.block_of(input) != func.block_of(inst));
        let suits = |&operand: &Value| {
            is_short_vector(operand) || is_shared(operand) && !func.module.types.is_vector(func.ty(operand))
        };
        match op {
            // The lanes of a mask are not whole bytes in memory.
            Opcode::Load | Opcode::Store => {
                let value = if op == Opcode::Load { inst.into() } else { operands[0] };
                (is_short_vector(value) && func.module.types.scalar_bits(func.ty(value)).is_multiple_of(8))
                    .then_some(Self::Same)
            }
            Opcode::ShuffleVector => {
                [inst.into(), operands[0]].into_iter().all(is_short_vector).then_some(Self::Shuffle)
            }
            _ if !is_short_vector(inst.into()) || !operands.iter().all(suits) => None,
            Opcode::Call if works_by_lane(func.intrinsic(inst)) => Some(Self::Generic(func.intrinsic(inst))),
            Opcode::Call => {
                let name = func
                    .module
                    .strings
                    .get(func.module.global(func.call(inst).function?).name)
                    .strip_prefix(b"llvm.x86.")?;
                WIDER.iter().find(|(narrow, _)| narrow.as_bytes() == name).map(|&(_, wide)| Self::Native(wide))
            }
            Opcode::Select | Opcode::Freeze | Opcode::FNeg => Some(Self::Same),
            _ => ((op.is_binary() || op.is_compare() || op.is_cast()) && is_short_vector(operands[0]))
                .then_some(Self::Same),
        }
    }
}

/// The size of a value, if it is a vector of a fixed number of integers or floats.
pub fn vector_bits(func: &Func, value: Value) -> Option<u32> {
    let (types, ty) = (&func.module.types, func.ty(value));
    (types.kind(ty) == TypeKind::Vector && !types.is_ptr(types.scalar(ty))).then(|| types.bits(ty) as u32)
}

/// Whether a call is to an intrinsic that is sure to return, with nothing attached.
pub fn is_intrinsic(func: &Func, call: Inst) -> bool {
    func.intrinsic(call) != Intrinsic::None && func.always_continues(call) && !func.call(call).has_bundles()
}
