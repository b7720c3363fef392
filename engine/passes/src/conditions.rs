//! The parameters that make any function pass skip the functions with nothing to gain, as in `gvn<if-loops>`.

use irmill_ir::{Func, Opcode};

use crate::Context;
use crate::ipo::inline::{calls_local_object, has_listed_callee, will_be_weighed, will_vanish};
use crate::loops::glance::has_tiny_loop;
use crate::memory::has_inner_buffer;

/// The most instructions in a function that unrolling may yet make small.
const MAX_WITH_LOOPS: usize = 300;

pub struct Condition {
    pub name: &'static str,
    /// The functions that it lets through.
    pub summary: &'static str,
    /// Whether those are few.
    pub(crate) is_rare: bool,
    pub(crate) holds: fn(&Func, &mut Context) -> bool,
}

/// The cheaper tests come first.
pub static CONDITIONS: &[Condition] = &[
    Condition {
        name: "if-reshaped",
        summary: "Those in which a loop has changed its shape, or a call was inlined late",
        is_rare: true,
        holds: |_, cx| cx.is_reshaped,
    },
    Condition {
        name: "if-loops",
        summary: "Those with a hot loop",
        is_rare: false,
        holds: |func, cx| cx.has_cycle(func) && cx.heat(func).has_hot_loop(),
    },
    Condition {
        name: "if-kept",
        summary: "Those that may outlast inlining",
        is_rare: false,
        holds: |func, cx| !will_vanish(func, cx),
    },
    Condition {
        name: "if-recursive",
        summary: "Beside inline, those that call themselves",
        is_rare: true,
        holds: |func, cx| cx.callees.graph.callees(func.id()).contains(&func.id()),
    },
    Condition {
        name: "if-virtual",
        summary: "Beside inline, those that make an object and call a function through it",
        is_rare: true,
        holds: |func, cx| calls_local_object(func, cx),
    },
    Condition {
        name: "if-listed",
        summary: "Beside inline, those that call the functions of a known list",
        is_rare: true,
        holds: |func, cx| has_listed_callee(func, cx),
    },
    Condition {
        name: "if-tiny-loops",
        summary: "Beside inline, those that have a loop of a few iterations, and may be inlined",
        is_rare: true,
        holds: |func, cx| {
            cx.has_cycle(func) && will_be_weighed(func, cx, MAX_WITH_LOOPS) && has_tiny_loop(func, &cx.dom(func))
        },
    },
    Condition {
        name: "if-buffered",
        summary: "Those with a loop that makes a short string",
        is_rare: true,
        holds: has_inner_buffer,
    },
    Condition {
        name: "if-decided",
        summary: "Those with a branch on a constant",
        is_rare: true,
        holds: |func, _| func.insts_of([Opcode::CondBr]).any(|jump| func.operand(jump, 0).is_const()),
    },
];
