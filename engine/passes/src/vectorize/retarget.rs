//! Lets a module's functions use a later level of x86-64. See [`retarget`].

use std::str::FromStr;

use irmill_ir::{Attr, AttrKind, AttrList, Body, Bump, GlobalId, Intrinsic, Module, TypeId};
use rustc_hash::FxHashSet;

use super::target::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TargetCpu {
    V2,
    V3,
    V4,
}

/// Each level, its name, and the features that it adds to the one before.
const LEVELS: [(TargetCpu, &str, &str); 3] = [
    (TargetCpu::V2, "x86-64-v2", "+crc32,+cx16,+popcnt,+sahf,+sse3,+sse4.1,+sse4.2,+ssse3"),
    (TargetCpu::V3, "x86-64-v3", "+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+movbe,+xsave"),
    (TargetCpu::V4, "x86-64-v4", "+avx512bw,+avx512cd,+avx512dq,+avx512f,+avx512vl"),
];

impl FromStr for TargetCpu {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let level = LEVELS.iter().find(|level| level.1 == name).map(|level| level.0);
        level.ok_or_else(|| {
            format!("unknown processor `{}`; the choices are x86-64-v2, x86-64-v3 and x86-64-v4", name.escape_debug())
        })
    }
}

impl TargetCpu {
    pub fn name(self) -> &'static str {
        LEVELS[self as usize].1
    }
}

/// How many of a module's defined functions were treated in each way. The rest had all the features already.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Retargeted {
    pub changed: u64,
    /// Left alone, since wider registers would change how they take or pass a vector.
    pub pass_wide_vectors: u64,
    /// Left alone, since they are not for x86-64 or have SSE2 turned off.
    pub other_target: u64,
}

/// Adds a level's features to every defined function whose calls that leaves as they are. None is taken away.
pub fn retarget(module: &mut Module, cpu: TargetCpu) -> Retargeted {
    let (pinned, mut counts) = (pinned(module, cpu), Retargeted::default());
    for id in module.definitions().collect::<Vec<_>>() {
        if Target::of_global(module, id).is_err() {
            counts.other_target += 1;
        } else if pinned.contains(&id) {
            counts.pass_wide_vectors += 1;
        } else {
            counts.changed += u64::from(add_features(module, id, cpu));
        }
    }
    counts
}

/// The functions that would take or pass a value in other registers, and those that such a one is forced into.
fn pinned(module: &Module, cpu: TargetCpu) -> FxHashSet<GlobalId> {
    let (new_bits, mut work, mut forced) = (128 << cpu as u32, Vec::new(), Vec::new());
    let mut arena = Bump::new();
    for id in module.definitions() {
        let old_bits = if Target::of_global(module, id).is_ok_and(|target| target.has_avx2) { 256 } else { 128 };
        if old_bits >= new_bits {
            continue;
        }
        let mut passed = vec![module.global(id).value_type];
        arena.reset();
        let body = Body::thaw(module, id, &arena);
        for inst in body.insts_by_row().filter(|&inst| body.op(inst).is_call()) {
            let call = body.call_in(module, inst);
            forced.extend(call.function.filter(|_| call.has(AttrKind::AlwaysInline)).map(|callee| (callee, id)));
            if call.intrinsic() == Intrinsic::None {
                passed.push(body.head(inst).ty);
                passed.extend(call.args.iter().map(|&arg| body.type_in(module, arg)));
            }
        }
        work.extend(holds_wide_vector(module, passed, old_bits).then_some(id));
    }
    forced.sort();
    let mut pinned = FxHashSet::default();
    while let Some(id) = work.pop() {
        if pinned.insert(id) {
            let callers = forced[forced.partition_point(|edge| edge.0 < id)..].iter().take_while(|edge| edge.0 == id);
            work.extend(callers.map(|edge| edge.1));
        }
    }
    pinned
}

/// Whether a vector among these types and their parts needs more than one register of this width, or is a mask.
fn holds_wide_vector(module: &Module, mut work: Vec<TypeId>, bits: u64) -> bool {
    let (types, mut seen) = (&module.types, FxHashSet::default());
    while let Some(ty) = work.pop() {
        if let Some(lanes) = types.lanes(ty) {
            let lane = u64::from(types.scalar_bits(ty));
            if lane < 8 || lane.next_power_of_two() * u64::from(lanes).next_power_of_two() > bits {
                return true;
            }
        } else if seen.insert(ty) {
            work.extend_from_slice(types.parts(ty));
        }
    }
    false
}

/// A processor that is named for its make stays, since it may have more than the level. Says whether anything changed.
fn add_features(module: &mut Module, id: GlobalId, cpu: TargetCpu) -> bool {
    let set = module.attrs.of_function(module.global(id).attrs);
    let [old_cpu, old_features] =
        ["target-cpu", "target-features"].map(|key| module.string_attr(set, key).unwrap_or_default());
    let old_level = LEVELS.iter().find(|level| level.1.as_bytes() == old_cpu).map(|level| level.0);
    let is_lower = old_level.map_or(matches!(old_cpu, b"" | b"x86-64" | b"generic"), |level| level < cpu);
    let mut features: Vec<&[u8]> =
        old_features.split(|&byte| byte == b',').filter(|feature| !feature.is_empty()).collect();
    let wanted = || LEVELS[..=cpu as usize].iter().flat_map(|level| level.2.split(',')).map(str::as_bytes);
    let before = features.len();
    features.retain(|feature| !(feature[0] == b'-' && wanted().any(|wanted| wanted[1..] == feature[1..])));
    let lacking: Vec<&[u8]> = wanted().filter(|wanted| !features.contains(wanted)).collect();
    if features.len() == before && !is_lower && (old_level.is_some() || lacking.is_empty()) {
        return false;
    }
    features.extend(lacking);
    let values = [if is_lower { cpu.name().as_bytes() } else { old_cpu }.to_vec(), features.join(&b',')];
    for (key, value) in ["target-cpu", "target-features"].into_iter().zip(values) {
        let (key, value) = (module.strings.add(key.as_bytes()), module.strings.add(&value));
        module.edit_attrs(id, AttrList::FUNCTION, |attrs| {
            attrs.retain(|attr| attr.kind() != AttrKind::String || attr.strings()[0] != key);
            attrs.push(Attr::with_strings(key, value));
        });
    }
    true
}
