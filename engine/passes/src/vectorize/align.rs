//! `align-globals`: starts each large variable at a cache line, so that vectors which walk it do not straddle two.

use irmill_ir::{Align, GlobalId, GlobalKind, Linkage, Module, StrId, ThreadLocal};

use crate::Context;

const LINE_BYTES: u64 = 64;
/// The smallest variable for which the padding is worth it.
const MIN_BYTES: u64 = 16 * LINE_BYTES;

pub fn align_globals(module: &mut Module, cx: &mut Context) {
    let line = Align::of_offset(LINE_BYTES);
    let suits = |&id: &GlobalId| {
        let global = module.global(id);
        // Another definition may take the place of a weak or exported one, and sections may be packed on purpose.
        let is_ours = matches!(global.linkage, Linkage::Internal | Linkage::Private)
            || global.linkage == Linkage::External && global.dso_local;
        is_ours
            && global.init.get().is_some()
            && (global.section, global.thread_local) == (StrId::EMPTY, ThreadLocal::No)
            && global.comdat == Default::default()
            && !global.is_constant
            && module.types.store_size(global.value_type).is_some_and(|bytes| bytes >= MIN_BYTES)
            && global.align().unwrap_or_else(|| module.types.align(global.value_type)) < line
    };
    for id in module.globals_of(GlobalKind::Variable).filter(suits).collect::<Vec<_>>() {
        module.global_mut(id).align_code = line.0 + 1;
        cx.count("aligned");
    }
}
