//! Whether a callee's code means the same in a caller, and what the caller's attributes must give up to take it.

use irmill_ir::{Attr, AttrKind, AttrList, AttrSet, Func, GlobalId, Inst, Module, Opcode, StrId};

use super::Summary;
use crate::features::Features;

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
];
const SHARED_STRINGS: &[&str] = &[
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "use-soft-float",
    "sign-return-address",
    "sign-return-address-key",
    "use-sample-profile",
];
/// Prefixes of the attributes that make a function's code run in a mode or with a hook of its own.
const OWN_MODES: &[&str] = &["aarch64_", "instrument-function-entry", "instrument-function-exit", "interrupt"];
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
const DEMAND_STRINGS: &[&str] = &["probe-stack", "stack-probe-size", "no-jump-tables"];
/// From the weakest up.
const STACK_PROTECTORS: [AttrKind; 3] = [AttrKind::Ssp, AttrKind::SspStrong, AttrKind::SspReq];
const VECTOR_WIDTH: &str = "min-legal-vector-width";

fn own(module: &Module, id: GlobalId) -> AttrSet {
    module.attrs.of_function(module.global(id).attrs)
}

fn key(module: &Module, attr: Attr) -> &[u8] {
    module.strings.get(if attr.kind() == AttrKind::String { attr.strings()[0] } else { StrId::EMPTY })
}

fn is_among(module: &Module, attr: Attr, keys: &[&str]) -> bool {
    keys.iter().any(|name| key(module, attr) == name.as_bytes())
}

/// The error is a counter's name. The front end answers for the features and sanitizers of a forced callee.
pub fn check(func: &Func, call: Inst, id: GlobalId, summary: &Summary, is_forced: bool) -> Result<(), &'static str> {
    let module = &*func.module;
    let (caller, callee) = (func.global(), module.global(id));
    let pad = func.successors(func.block_of(call)).next_back().filter(|_| func.op(call) == Opcode::Invoke);
    let suits = |pad: Inst| {
        func.op(pad) == Opcode::LandingPad && summary.exception_type.is_none_or(|ty| ty == func.head(pad).ty)
    };
    if pad.is_some_and(|pad| !suits(func.first_non_phi(pad)))
        || callee.personality.get().zip(caller.personality.get()).is_some_and(|(theirs, ours)| theirs != ours)
        || callee.gc != caller.gc
        || func.may_contain(Opcode::CatchSwitch)
        || func.may_contain(Opcode::CleanupPad)
    {
        return Err("left: another way of unwinding");
    }
    let sets @ [ours, theirs] = [own(module, func.id()), own(module, id)];
    let differs = |kind| module.attrs.has(ours, kind) != module.attrs.has(theirs, kind);
    let is_mode = |&attr: &Attr| OWN_MODES.iter().any(|mode| key(module, attr).starts_with(mode.as_bytes()));
    let is_bound = [AttrKind::Naked, AttrKind::PresplitCoroutine].iter().any(|&kind| module.has_attr(id, kind));
    if is_bound || differs(AttrKind::StrictFp) {
        return Err("left: incompatible attributes");
    }
    let features = || sets.map(|set| Features::of(module, set));
    if summary.passes_vectors
        && let [ours, theirs] = features()
        && !ours.passes_vectors_like(&theirs)
    {
        return Err("left: other target features");
    }
    if is_forced || ours == theirs && !module.attrs.set(theirs).iter().any(is_mode) {
        return Ok(());
    }
    let only_theirs = || module.attrs.set(theirs).iter().filter(|attr| !module.attrs.set(ours).contains(attr));
    let only_ours = || module.attrs.set(ours).iter().filter(|attr| !module.attrs.set(theirs).contains(attr));
    let differences = || only_theirs().chain(only_ours());
    if SHARED.iter().copied().any(differs)
        || differences().any(|&attr| is_among(module, attr, SHARED_STRINGS) || is_mode(&attr))
        || only_theirs()
            .any(|&attr| key(module, attr).starts_with(b"no-builtin") || attr.kind() == AttrKind::NullPointerIsValid)
        || module.attrs.set(theirs).iter().any(is_mode)
    {
        return Err("left: incompatible attributes");
    }
    if differences().any(|&attr| is_among(module, attr, &["target-cpu", "target-features"])) {
        let [ours, theirs] = features();
        if !ours.covers(&theirs) {
            return Err("left: other target features");
        }
    }
    Ok(())
}

/// Readies the caller for the callee's code.
pub fn absorb(func: &mut Func, callee: GlobalId, has_cycle: bool) {
    let (id, module) = (func.id(), &mut *func.module);
    if module.global(id).personality.is_none() {
        module.global_mut(id).personality = module.global(callee).personality;
    }
    let sets @ [ours, theirs] = [own(module, id), own(module, callee)];
    if ours == theirs {
        return;
    }
    let (before, given) = (module.attrs.set(ours), module.attrs.set(theirs));
    let mut attrs = before.to_vec();
    // A loop of the callee's may be allowed to run for ever.
    let may_spin = has_cycle && !module.attrs.has(theirs, AttrKind::WillReturn);
    attrs.retain(|&attr| {
        given.contains(&attr)
            || !(is_among(module, attr, PROMISES) || may_spin && attr.kind() == AttrKind::MustProgress)
    });
    let is_demand = |&attr: &Attr| DEMANDS.contains(&attr.kind()) || is_among(module, attr, DEMAND_STRINGS);
    attrs.extend(given.iter().filter(|attr| !before.contains(attr)).copied().filter(is_demand));

    let levels = sets.map(|set| STACK_PROTECTORS.iter().rposition(|&kind| module.attrs.has(set, kind)));
    if let [Some(ours), Some(theirs)] = levels
        && ours < theirs
    {
        attrs.retain(|attr| attr.kind() != STACK_PROTECTORS[ours]);
        attrs.push(Attr::flag(STACK_PROTECTORS[theirs]));
    }
    // Without the attribute, any width may be needed.
    let width = |set| str::from_utf8(module.string_attr(set, VECTOR_WIDTH)?).ok()?.parse::<u32>().ok();
    if width(ours).is_some_and(|ours| width(theirs).is_none_or(|theirs| ours < theirs)) {
        attrs.retain(|&attr| !is_among(module, attr, &[VECTOR_WIDTH]));
        attrs.extend(given.iter().filter(|&&attr| is_among(module, attr, &[VECTOR_WIDTH])));
    }
    if attrs != before {
        module.edit_attrs(id, AttrList::FUNCTION, |own| *own = attrs);
    }
}
