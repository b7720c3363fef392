//! Passes that reshape loops, and the canonical form that they share. Each pass walks all loops of a function with
//! one dominator tree and one loop forest.

mod chosen;
pub(crate) mod copy;
pub mod deletion;
pub mod flatten;
pub mod form;
pub mod forward;
pub mod glance;
pub mod hints;
pub mod idiom;
pub mod licm;
mod partial;
pub mod peel;
pub mod rotate;
mod simulate;
pub mod split;
pub mod unroll;
pub mod unswitch;

use irmill_ir::{Attachments, Body, DomTree, Head, Inst, Value};

/// How many users of an operand are searched for a twin.
const MAX_TWIN_USERS: usize = 24;

/// A pure instruction that is available before `at` and can stand for the given one: it has no flag that this lacks.
pub fn find_twin(body: &Body, dom: &DomTree, head: Head, operands: &[Value], at: Inst) -> Option<Inst> {
    let &rarest =
        operands.iter().filter(|operand| !operand.is_const()).min_by_key(|&&operand| body.use_count(operand))?;
    body.users(rarest).take(MAX_TWIN_USERS).find(|&other| {
        let flags = body.flags(other);
        body.head(other) == head.with_flags(flags)
            && head.flags.contains(flags)
            && body.operands(other) == operands
            && body.notes(other).attachments == Attachments::NONE
            && body.is_placed(other)
            && dom.is_available(body, other.into(), at)
    })
}
