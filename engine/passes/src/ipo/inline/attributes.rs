//! Whether a callee's code means the same in a caller, and what the caller's attributes must give up to take it.

use irmill_ir::{Attr, AttrKind, AttrList, AttrSet, Func, GlobalId, Inst, Intrinsic, Module, Opcode, StrId};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Summary, bundles};
use crate::features::Features;
use crate::instrument::{ENTRY_HOOK, EXIT_HOOK};

pub const OTHER_FEATURES: &str = "left: other target features";

/// Attributes that both functions have, or neither.
const SHARED: &[AttrKind] = &[
    AttrKind::SanitizeAddress,
    AttrKind::SanitizeHwaddress,
    AttrKind::SanitizeMemory,
    AttrKind::SanitizeMemtag,
    AttrKind::SanitizeThread,
    AttrKind::SanitizeType,
    AttrKind::SanitizeNumericalStability,
    AttrKind::SanitizeRealtime,
    AttrKind::SanitizeRealtimeBlocking,
    AttrKind::SanitizeAllocToken,
    AttrKind::SafeStack,
    AttrKind::ShadowCallStack,
    AttrKind::NoProfile,
    AttrKind::StrictFp,
];
const SHARED_STRINGS: &[&str] = &[
    "use-soft-float",
    "sign-return-address",
    "sign-return-address-key",
    "branch-protection-pauth-lr",
    "use-sample-profile",
];
/// Attributes that give a function an entry or exit of its own.
const OWN_ENTRIES: &[&str] = &[ENTRY_HOOK, EXIT_HOOK, "interrupt", "loader-replaceable"];
/// Promises about floats, which the caller keeps only if the callee made them too.
const PROMISES: &[&str] = &[
    "no-nans-fp-math",
    "no-infs-fp-math",
    "no-signed-zeros-fp-math",
    "unsafe-fp-math",
    "approx-func-fp-math",
    "less-precise-fpmad",
];
/// Demands on code generation, which the caller takes on.
const DEMANDS: &[AttrKind] =
    &[AttrKind::NoImplicitFloat, AttrKind::SpeculativeLoadHardening, AttrKind::NullPointerIsValid];
const DEMAND_STRINGS: &[&str] = &["no-jump-tables", "profile-sample-accurate"];
/// From the weakest up.
const STACK_PROTECTORS: [AttrKind; 3] = [AttrKind::Ssp, AttrKind::SspStrong, AttrKind::SspReq];
const PROBE: &str = "probe-stack";
const PROBE_SIZE: &str = "stack-probe-size";
const VECTOR_WIDTH: &str = "min-legal-vector-width";

/// What has been worked out for pairs of a caller's and a callee's attributes. A module has few.
#[derive(Default)]
pub struct Pairings {
    /// With the most stack that the caller takes from a callee.
    verdicts: FxHashMap<[AttrSet; 2], Result<Option<u64>, &'static str>>,
    /// The pairs in which the caller has nothing to give up.
    settled: FxHashSet<[AttrSet; 2]>,
}

impl Pairings {
    pub fn verdict(
        &mut self,
        module: &Module,
        caller: GlobalId,
        callee: GlobalId,
    ) -> Result<Option<u64>, &'static str> {
        let sets @ [ours, _] = [caller, callee].map(|id| own(module, id));
        let verdict = || compare_sets(module, sets).map(|()| number(module, ours, "inline-max-stacksize"));
        *self.verdicts.entry(sets).or_insert_with(verdict)
    }
}

fn own(module: &Module, id: GlobalId) -> AttrSet {
    module.attrs.of_function(module.global(id).attrs)
}

fn key(module: &Module, attr: Attr) -> &[u8] {
    module.strings.get(if attr.kind() == AttrKind::String { attr.strings()[0] } else { StrId::EMPTY })
}

fn is_among(module: &Module, attr: Attr, keys: &[&str]) -> bool {
    keys.iter().any(|name| key(module, attr) == name.as_bytes())
}

fn number(module: &Module, set: AttrSet, key: &str) -> Option<u64> {
    str::from_utf8(module.string_attr(set, key)?).ok()?.parse().ok()
}

/// The error is a counter's name. The front end answers for the features, modes and sanitizers of a forced callee.
pub fn check(
    func: &Func,
    call: Inst,
    id: GlobalId,
    summary: &Summary,
    is_forced: bool,
    memory: &mut Pairings,
) -> Result<(), &'static str> {
    let module = &*func.module;
    if !unwinds_alike(func, call, id, summary, is_forced) {
        return Err("left: another way of unwinding");
    }
    // Convergent operations either all name a token, or none does.
    let has_token = bundles::operands(func, call, bundles::CONVERGENCE).is_some();
    let uses_tokens = || {
        [Intrinsic::ConvergenceEntry, Intrinsic::ConvergenceAnchor]
            .iter()
            .any(|&kind| func.calls_of(kind).next().is_some())
    };
    if summary.takes_token && !has_token || !is_forced && summary.is_convergent && uses_tokens() {
        return Err("left: a special kind of call");
    }
    let site = func.call(call);
    let is_foreign_copy = |index: usize| {
        site.arg_attr(index, AttrKind::ByVal).is_some()
            && module.types.space(func.ty(site.args[index])) != module.types.layout().alloca_space
    };
    if site.some_value_has(AttrKind::ByVal) && (0..site.args.len()).any(is_foreign_copy) {
        return Err("left: a special kind of call");
    }
    let sets = [own(module, func.id()), own(module, id)];
    if summary.passes_vectors
        && let [ours, theirs] = sets.map(|set| Features::of(module, set))
        && !ours.passes_vectors_like(&theirs)
        && !(is_forced && ours.vector_bits().is_some() && ours.vector_bits() == theirs.vector_bits())
    {
        return Err(OTHER_FEATURES);
    }
    if is_forced {
        return Ok(());
    }
    match memory.verdict(module, func.id(), id)? {
        Some(most) if summary.stack > most => Err("left: too much stack"),
        _ => Ok(()),
    }
}

fn compare_sets(module: &Module, sets @ [ours, theirs]: [AttrSet; 2]) -> Result<(), &'static str> {
    let is_mode = |&attr: &Attr| key(module, attr).starts_with(b"aarch64_");
    if module.attrs.set(theirs).iter().any(|attr| is_mode(attr) || is_among(module, *attr, OWN_ENTRIES)) {
        return Err("left: incompatible attributes");
    }
    if ours == theirs {
        return Ok(());
    }
    let only_theirs = || module.attrs.set(theirs).iter().filter(|attr| !module.attrs.set(ours).contains(attr));
    let only_ours = || module.attrs.set(ours).iter().filter(|attr| !module.attrs.set(theirs).contains(attr));
    let differences = || only_theirs().chain(only_ours());
    let bars_builtin =
        |attr| key(module, attr).starts_with(b"no-builtin") && module.string_attr(ours, "no-builtins").is_none();
    if differences()
        .any(|&attr| SHARED.contains(&attr.kind()) || is_among(module, attr, SHARED_STRINGS) || is_mode(&attr))
        || only_theirs().any(|&attr| bars_builtin(attr) || attr.kind() == AttrKind::NullPointerIsValid)
        || differences().any(|&attr| key(module, attr).starts_with(b"denormal-")) && !denormals_agree(module, sets)
    {
        return Err("left: incompatible attributes");
    }
    if differences().any(|&attr| is_among(module, attr, &["target-cpu", "target-features"])) {
        let [ours, theirs] = sets.map(|set| Features::of(module, set));
        if !ours.covers(&theirs) {
            return Err(OTHER_FEATURES);
        }
    }
    Ok(())
}

fn unwinds_alike(func: &Func, call: Inst, id: GlobalId, summary: &Summary, is_forced: bool) -> bool {
    let (caller, callee) = (func.global(), func.module.global(id));
    let suits = |pad: Inst| match func.op(pad) {
        Opcode::LandingPad => !summary.has_funclets && summary.exception_type.is_none_or(|ty| ty == func.head(pad).ty),
        _ => summary.exception_type.is_none(),
    };
    func.unwind_target(call).is_none_or(|pad| suits(func.first_non_phi(pad)))
        && callee.personality.get().zip(caller.personality.get()).is_none_or(|(theirs, ours)| theirs == ours)
        && (callee.gc == caller.gc || [callee.gc, caller.gc].contains(&StrId::EMPTY))
        && (is_forced || !func.may_contain(Opcode::CatchSwitch) && !func.may_contain(Opcode::CleanupPad))
}

/// Whether the callee treats denormal results and inputs as the caller does, or is ready for any treatment.
fn denormals_agree(module: &Module, sets: [AttrSet; 2]) -> bool {
    let modes = |set, key| {
        let text = module.string_attr(set, key).or(module.string_attr(set, "denormal-fp-math")).unwrap_or(b"ieee");
        let text = str::from_utf8(text).unwrap_or_default();
        <[&str; 2]>::from(text.split_once(',').unwrap_or((text, text)))
    };
    ["denormal-fp-math", "denormal-fp-math-f32"].into_iter().all(|key| {
        let [ours, theirs] = sets.map(|set| modes(set, key));
        ours.into_iter().zip(theirs).all(|(ours, theirs)| ours == theirs || theirs == "dynamic")
    })
}

/// Readies the caller for the callee's code.
pub fn absorb(func: &mut Func, callee: GlobalId, memory: &mut Pairings) {
    let (id, module) = (func.id(), &mut *func.module);
    if module.global(id).personality.is_none() {
        module.global_mut(id).personality = module.global(callee).personality;
    }
    if module.global(id).gc == StrId::EMPTY {
        module.global_mut(id).gc = module.global(callee).gc;
    }
    let sets @ [ours, theirs] = [own(module, id), own(module, callee)];
    if ours == theirs || memory.settled.contains(&sets) {
        return;
    }
    let attrs = merged(module, sets);
    if attrs == module.attrs.set(ours) {
        memory.settled.insert(sets);
    } else {
        module.edit_attrs(id, AttrList::FUNCTION, |own| *own = attrs);
    }
}

/// Of two attributes with one name, the later counts.
fn merged(module: &Module, sets @ [ours, theirs]: [AttrSet; 2]) -> Vec<Attr> {
    let (before, given) = (module.attrs.set(ours), module.attrs.set(theirs));
    let mut attrs = before.to_vec();
    // A callee that is sure to return makes progress, whether it says so or not.
    let may_spin = !module.attrs.has(theirs, AttrKind::WillReturn);
    attrs.retain(|&attr| {
        given.contains(&attr)
            || !(is_among(module, attr, PROMISES) || may_spin && attr.kind() == AttrKind::MustProgress)
    });
    let numbers = |key| sets.map(|set| number(module, set, key));
    let is_demand = |&attr: &Attr| match attr.kind() {
        AttrKind::String => match str::from_utf8(key(module, attr)).unwrap_or_default() {
            PROBE => module.string_attr(ours, PROBE).is_none(),
            PROBE_SIZE => matches!(numbers(PROBE_SIZE), [ours, Some(theirs)] if ours.is_none_or(|ours| theirs < ours)),
            VECTOR_WIDTH => matches!(numbers(VECTOR_WIDTH), [Some(ours), Some(theirs)] if ours < theirs),
            name => DEMAND_STRINGS.contains(&name) && module.strings.get(attr.strings()[1]) == b"true",
        },
        kind => DEMANDS.contains(&kind),
    };
    attrs.extend(given.iter().filter(|attr| !before.contains(attr)).copied().filter(is_demand));
    // Without the attribute, any width may be needed.
    if module.string_attr(theirs, VECTOR_WIDTH).is_none() {
        attrs.retain(|&attr| !is_among(module, attr, &[VECTOR_WIDTH]));
    }
    let levels = sets.map(|set| STACK_PROTECTORS.iter().rposition(|&kind| module.attrs.has(set, kind)));
    if let [Some(ours), Some(theirs)] = levels
        && ours < theirs
    {
        attrs.retain(|attr| !STACK_PROTECTORS.contains(&attr.kind()));
        attrs.push(Attr::flag(STACK_PROTECTORS[theirs]));
    }
    attrs
}
