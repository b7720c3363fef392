//! `retarget`: lets functions use a later level of x86-64, as if they had been compiled for it.
//!
//! AVX changes the registers in which wide vectors are passed. A function that takes, returns or passes one is left as
//! it is, so both sides of every such call stay in agreement, with other modules too.

use irmill_ir::{Attr, AttrList, Body, Bump, GlobalId, Module};

use crate::Context;
use crate::features::{Features, LEVEL_NAMES, has_wide_vector, level_features, passes_wide_vector};

pub fn retarget(module: &mut Module, cx: &mut Context) {
    let level = LEVEL_NAMES.iter().rposition(|name| cx.has_parameter(name)).unwrap_or(LEVEL_NAMES.len() - 1);
    let is_x86_64 = module.strings.get(module.triple).starts_with(b"x86_64");
    for id in module.definitions().collect::<Vec<_>>() {
        cx.count(match () {
            () if !is_x86_64 => "left: not x86-64",
            () if Features::of(module, module.attrs.of_function(module.global(id).attrs)).has_level(level) => {
                "left: has it"
            }
            () if crosses_calls_wide(module, id) => "left: passes wide vectors",
            () => raise(module, id, level),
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
fn raise(module: &mut Module, id: GlobalId, level: usize) -> &'static str {
    let own = module.attrs.of_function(module.global(id).attrs);
    let attr = |key| String::from_utf8_lossy(module.string_attr(own, key).unwrap_or_default());
    let processor = attr("target-cpu");
    let (key, value) = if processor.is_empty() || LEVEL_NAMES.contains(&&*processor) {
        ("target-cpu", LEVEL_NAMES[level].to_owned())
    } else {
        let (added, stated) = (level_features(level).map(|feature| format!("+{feature}")), attr("target-features"));
        ("target-features", added.chain(stated.split_terminator(',').map(str::to_owned)).collect::<Vec<_>>().join(","))
    };
    let attr = Attr::with_strings(module.strings.add(key.as_bytes()), module.strings.add(value.as_bytes()));
    module.edit_attrs(id, AttrList::FUNCTION, |attrs| attrs.push(attr));
    "retargeted"
}
