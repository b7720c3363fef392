//! What `!llvm.loop` says to the vectorizer, and what the vectorizer leaves there.

use irmill_analysis::loops::{Loop, Loops};
use irmill_ir::{Block, Func, MdId, Value};

use crate::loops::hints;
use crate::vectorize::{Reason, require};

const IS_VECTORIZED: &str = "llvm.loop.isvectorized";
/// The most lanes that a hint can ask for.
const MAX_LANES: u32 = 64;

#[derive(Clone, Copy)]
pub struct Hints {
    /// Whether the loop is to be vectorized whatever it costs.
    pub is_forced: bool,
    pub lanes: Option<u32>,
    pub interleave: Option<u32>,
}

/// What the pass's parameters say of loops that have no hint of their own.
#[derive(Clone, Copy, Default)]
pub struct Defaults {
    is_forced_only: bool,
    lanes: Option<u32>,
    interleave: Option<u32>,
}

impl Defaults {
    pub fn of(cx: &crate::Context) -> Self {
        let [lanes, interleave] = ["width=", "interleave="].map(|name| cx.number(name).map(i32::unsigned_abs));
        let interleave = interleave.or(cx.has_parameter("interleave-forced-only").then_some(1));
        Self { is_forced_only: cx.has_parameter("vectorize-forced-only"), lanes, interleave }
    }
}

impl Hints {
    pub fn of(func: &Func, loops: &Loops, id: Loop, defaults: Defaults) -> Result<Self, Reason> {
        let number = |name| hints::number(func, loops, id, name);
        require(number(IS_VECTORIZED).unwrap_or(0) == 0, "the loop is already vectorized")?;
        let enable = number("llvm.loop.vectorize.enable");
        let lanes = number("llvm.loop.vectorize.width").filter(|lanes| lanes.is_power_of_two() && *lanes <= MAX_LANES);
        let is_forced = enable == Some(1) || lanes.is_some();
        let is_off = enable == Some(0) || lanes == Some(1);
        let is_unasked = !is_forced && loops.property(func, id, "llvm.loop.disable_nonforced").is_some();
        require(!is_off && !is_unasked, "a hint turns vectorization off")?;
        require(
            is_forced || !defaults.is_forced_only && defaults.lanes != Some(1),
            "a setting turns vectorization off",
        )?;
        let (is_forced, lanes) = (is_forced || defaults.lanes.is_some(), lanes.or(defaults.lanes));
        let interleave = number("llvm.loop.interleave.count").filter(|count| count.is_power_of_two() && *count <= 8);
        Ok(Self { is_forced, lanes, interleave: interleave.or(defaults.interleave) })
    }
}

/// Gives a latch a new `!llvm.loop` node, which says that the loop is done with and keeps what `old` says to other
/// passes.
pub fn mark_vectorized(func: &mut Func, latch: Block, old: Option<MdId>) {
    let spent = ["llvm.loop.vectorize.", "llvm.loop.interleave.", IS_VECTORIZED];
    hints::rewrite_hints(func, latch, old, &spent, IS_VECTORIZED, Some(Value::index(1)));
}

/// Likewise for a loop that stays scalar behind a scan. It may still be unrolled.
pub fn mark_scanned(func: &mut Func, latch: Block, old: Option<MdId>) {
    hints::rewrite_hints(func, latch, old, &["llvm.loop.vectorize."], "llvm.loop.vectorize.enable", Some(Value::FALSE));
}
