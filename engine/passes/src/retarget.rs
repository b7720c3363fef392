//! `retarget`: lets functions use a later processor of x86-64, as if they had been compiled for it.
//!
//! AVX changes the registers in which wide vectors are passed. A function that takes, returns or passes one is left as
//! it is, so both sides of every such call stay in agreement, with other modules too.

use irmill_ir::{Attr, AttrList, Body, Bump, GlobalId, Module};

use crate::Context;
use crate::features::{Features, LEVEL_NAMES, has_wide_vector, level_features, passes_wide_vector, processor_has_avx2};

/// Those that LLVM 22 knows.
#[rustfmt::skip]
pub const PROCESSORS: &[&str] = &[
    "alderlake", "amdfam10", "arrowlake", "arrowlake-s", "athlon-fx", "athlon64", "athlon64-sse3", "atom",
    "barcelona", "bdver1", "bdver2", "bdver3", "bdver4", "bonnell", "broadwell", "btver1", "btver2", "cannonlake",
    "cascadelake", "clearwaterforest", "cooperlake", "core-avx-i", "core-avx2", "core2", "corei7", "corei7-avx",
    "diamondrapids", "emeraldrapids", "goldmont", "goldmont-plus", "gracemont", "grandridge", "graniterapids",
    "graniterapids-d", "haswell", "icelake-client", "icelake-server", "ivybridge", "k8", "k8-sse3", "knl", "knm",
    "lunarlake", "meteorlake", "nehalem", "nocona", "novalake", "opteron", "opteron-sse3", "pantherlake", "penryn",
    "raptorlake", "rocketlake", "sandybridge", "sapphirerapids", "sierraforest", "silvermont", "skx", "skylake",
    "skylake-avx512", "slm", "tigerlake", "tremont", "westmere", "wildcatlake", "x86-64", "x86-64-v2", "x86-64-v3",
    "x86-64-v4", "znver1", "znver2", "znver3", "znver4", "znver5",
];

/// The highest level of x86-64 that this machine runs.
pub fn native_processor() -> &'static str {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt)*) => { true $(&& std::arch::is_x86_feature_detected!($feature))* };
        }
        if has!("cmpxchg16b" "popcnt" "sse4.2" "ssse3") {
            return match has!("avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe" "xsave") {
                true if has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl") => "x86-64-v4",
                true => "x86-64-v3",
                false => "x86-64-v2",
            };
        }
    }
    "x86-64"
}

pub fn retarget(module: &mut Module, cx: &mut Context) {
    let name = cx.step.parameters.last().map_or(LEVEL_NAMES[2], |&(name, _)| name);
    let own_level = LEVEL_NAMES.iter().position(|&level| level == name);
    let level = own_level.unwrap_or(if processor_has_avx2(name) { 2 } else { 0 });
    // A function that names only a level loses nothing by taking the name of a processor that has it.
    let takes_name = |module: &Module, id| {
        let stated =
            module.string_attr(module.attrs.of_function(module.global(id).attrs), "target-cpu").unwrap_or_default();
        stated.is_empty() || LEVEL_NAMES[..=level].iter().any(|name| name.as_bytes() == stated)
    };
    let is_x86_64 = module.strings.get(module.triple).starts_with(b"x86_64");
    for id in module.definitions().collect::<Vec<_>>() {
        cx.count(match () {
            () if !is_x86_64 => "left: not x86-64",
            () if (own_level.is_some() || !takes_name(module, id))
                && Features::of(module, module.attrs.of_function(module.global(id).attrs)).has_level(level) =>
            {
                "left: has it"
            }
            () if crosses_calls_wide(module, id) => "left: passes wide vectors",
            () => raise(module, id, name, level),
        });
    }
}

fn crosses_calls_wide(module: &Module, id: GlobalId) -> bool {
    let arena = Bump::new();
    let body = Body::thaw(module, id, &arena);
    has_wide_vector(&module.types, module.global(id).value_type)
        || body.insts_by_row().any(|inst| passes_wide_vector(module, &body, inst))
}

/// A named processor may have features that no level has, so it stays and is given more. Features that the function
/// turns off stay off.
fn raise(module: &mut Module, id: GlobalId, name: &str, level: usize) -> &'static str {
    let own = module.attrs.of_function(module.global(id).attrs);
    let attr = |key| String::from_utf8_lossy(module.string_attr(own, key).unwrap_or_default());
    let processor = attr("target-cpu");
    let (key, value) = if processor.is_empty() || LEVEL_NAMES.contains(&&*processor) {
        ("target-cpu", name.to_owned())
    } else {
        let (added, stated) = (level_features(level).map(|feature| format!("+{feature}")), attr("target-features"));
        ("target-features", added.chain(stated.split_terminator(',').map(str::to_owned)).collect::<Vec<_>>().join(","))
    };
    let attr = Attr::with_strings(module.strings.add(key.as_bytes()), module.strings.add(value.as_bytes()));
    module.edit_attrs(id, AttrList::FUNCTION, |attrs| attrs.push(attr));
    "retargeted"
}
