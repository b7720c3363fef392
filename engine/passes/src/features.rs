//! The processor features that a function's `target-cpu` and `target-features` give it.

use std::collections::BTreeSet;

use irmill_ir::{AttrSet, Body, Inst, Intrinsic, Module, Opcode, TypeId, Types};
use smallvec::{SmallVec, smallvec};

/// How the names of the processors with AVX2 begin.
#[rustfmt::skip]
const AVX2_PROCESSORS: &[&str] = &[
    "x86-64-v3", "x86-64-v4", "znver", "bdver4", "core-avx2", "haswell", "broadwell", "skylake", "skx", "knl", "knm",
    "gracemont", "grandridge", "sierraforest", "clearwaterforest",
];
/// How the names of Intel's later ones end, a `-client` or `-server` aside.
const AVX2_FAMILIES: &[&str] = &["lake", "rapids"];

pub const LEVEL_NAMES: [&str; 3] = ["x86-64", "x86-64-v2", "x86-64-v3"];
/// What each level of x86-64 adds to the one before.
const LEVELS: [&str; 3] = [
    "cmov,cx8,fxsr,mmx,sse,sse2,x87",
    "cx16,sahf,popcnt,crc32,sse3,sse4.1,sse4.2,ssse3",
    "avx,avx2,bmi,bmi2,f16c,fma,lzcnt,movbe,xsave",
];

/// `level` is a position in [`LEVEL_NAMES`].
pub fn level_features(level: usize) -> impl Iterator<Item = &'static str> {
    LEVELS[..=level].iter().flat_map(|level| level.split(','))
}

/// Whether a type is or holds a vector whose registers in a call depend on the features.
pub fn has_wide_vector(types: &Types, ty: TypeId) -> bool {
    if ty == TypeId::VOID || types.scalar_bits(ty) > 0 && !types.is_vector(ty) {
        return false;
    }
    let (mut work, mut steps): (SmallVec<[TypeId; 8]>, _) = (smallvec![ty], 0..1024);
    while let Some(ty) = work.pop() {
        if steps.next().is_none() || types.is_vector(ty) && (types.bits(ty) > 128 || types.scalar_bits(ty) == 1) {
            return true;
        }
        work.extend_from_slice(types.parts(ty));
    }
    false
}

/// Whether an instruction hands such a vector to another function, or takes one from it.
pub fn passes_wide_vector(module: &Module, body: &Body, inst: Inst) -> bool {
    let args = match body.op(inst) {
        Opcode::VaArg => &[],
        op if op.is_call() && body.call_in(module, inst).intrinsic() == Intrinsic::None => {
            body.call_in(module, inst).args
        }
        _ => return false,
    };
    let mut types = args.iter().map(|&arg| body.type_in(module, arg)).chain([body.head(inst).ty]);
    types.any(|ty| has_wide_vector(&module.types, ty))
}

pub fn processor_has_avx2(name: &str) -> bool {
    let stem = name.split('-').next().unwrap_or_default();
    AVX2_PROCESSORS.iter().any(|start| name.starts_with(start)) || AVX2_FAMILIES.iter().any(|end| stem.ends_with(end))
}

pub struct Features<'m> {
    /// `None` if `on` holds all that the processor has.
    processor: Option<&'m str>,
    on: BTreeSet<&'m str>,
    off: BTreeSet<&'m str>,
    /// On other targets a feature may be a mode, so having more of them is no safer.
    is_x86_64: bool,
}

impl<'m> Features<'m> {
    pub fn of(module: &'m Module, attrs: AttrSet) -> Self {
        let attr = |key| str::from_utf8(module.string_attr(attrs, key).unwrap_or_default()).unwrap_or_default();
        let (name, is_x86_64) = (attr("target-cpu"), module.strings.get(module.triple).starts_with(b"x86_64"));
        let level = LEVEL_NAMES.iter().position(|&level| level == name).or(name.is_empty().then_some(0));
        let known = level.unwrap_or(if processor_has_avx2(name) { 2 } else { 0 });
        let on = level_features(known).filter(|_| is_x86_64).collect();
        let mut features = Self { processor: level.is_none().then_some(name), on, off: BTreeSet::new(), is_x86_64 };
        for (sign, feature) in attr("target-features").split(',').filter_map(|entry| entry.split_at_checked(1)) {
            let (into, from) =
                if sign == "+" { (&mut features.on, &mut features.off) } else { (&mut features.off, &mut features.on) };
            into.insert(feature);
            from.remove(feature);
        }
        features
    }

    pub fn has_level(&self, level: usize) -> bool {
        level_features(level).all(|feature| self.on.contains(feature) || self.off.contains(feature))
    }

    pub fn passes_vectors_like(&self, other: &Self) -> bool {
        let vector_features = |features: &Self| -> Vec<_> {
            [&features.on, &features.off]
                .map(|set| set.iter().filter(|name| name.starts_with("avx")).copied().collect::<Vec<_>>())
                .into()
        };
        self.processor == other.processor && vector_features(self) == vector_features(other)
    }

    /// The width of the widest registers that vectors are passed in. `None` if that is not known.
    pub fn vector_bits(&self) -> Option<u32> {
        let has = |stem: &str| self.on.iter().any(|name| name.starts_with(stem));
        let bits = if has("avx512") {
            512
        } else if has("avx") {
            256
        } else {
            128
        };
        self.is_x86_64.then_some(bits)
    }

    /// Whether code made for `other` can be compiled with these features.
    pub fn covers(&self, other: &Self) -> bool {
        let has_processor = other.processor.is_none() || other.processor == self.processor;
        match self.is_x86_64 {
            true => {
                has_processor
                    && other.on.is_subset(&self.on)
                    && self.off.is_subset(&other.off)
                    && !other.on.contains("soft-float")
            }
            false => has_processor && (&other.on, &other.off) == (&self.on, &self.off),
        }
    }
}
