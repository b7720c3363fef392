//! Calls that compute, and at most set `errno`. A second such call can go if the first has left `errno` as it would.

use irmill_analysis::alias::{Alias, Location};
use irmill_ir::{Flags, Func, Inst, MemoryEffects};

use super::fold::library_name;

/// The earlier call that this one repeats. `writes` are the instructions that may have written memory, latest first.
pub fn repeated_call(func: &Func, alias: &mut Alias, call: Inst, writes: impl Iterator<Item = Inst>) -> Option<Inst> {
    if func.effects(call) != MemoryEffects::ERRNO.and(MemoryEffects::WRITE) {
        return None;
    }
    let essence = |inst| (func.head(inst).with_flags(Flags::NONE), func.operands(inst));
    for write in writes.take_while(|&write| func.is_placed(write)) {
        if essence(write) == essence(call) {
            return Some(write);
        }
        let is_harmless = match Location::of(func, write) {
            Some(stored) => func.head(write).is_simple_access() && !alias.may_write(func, call, stored),
            None if func.intrinsic(write).is_lifetime() => true,
            // Whichever of them fails, `errno` ends up the same.
            None => has_only_domain_errors(func, write) && has_only_domain_errors(func, call),
        };
        if !is_harmless {
            break;
        }
    }
    None
}

/// C leaves it open whether an underflow sets `errno`, so that need not count.
fn has_only_domain_errors(func: &Func, inst: Inst) -> bool {
    let name = func.op(inst).is_call().then(|| library_name(func, inst)).flatten().unwrap_or_default();
    matches!(name.strip_suffix(b"f").unwrap_or(name), b"sin" | b"cos" | b"sqrt" | b"asin" | b"acos")
}
