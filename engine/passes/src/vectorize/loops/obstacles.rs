//! The commonest reasons why an inner loop stays scalar, found before any analysis is spent on it.

use irmill_analysis::evolution::entry_and_next;
use irmill_analysis::loops::{Loop, Loops};
use irmill_analysis::pointers::{readable_bytes, underlying_object};
use irmill_ir::{Func, Inst, Opcode, Value};

use super::carried::NO_PATTERN;
use super::hoisting::MAY_FAULT;
use crate::loops::glance::starting_object;
use crate::vectorize::{Reason, require};

/// How many levels of operations are looked through, from a test to a load and from a load to a phi.
const MAX_DEPTH: u32 = 3;

/// Refuses a walk along a list, and a search through memory of unknown size.
pub fn check(func: &Func, loops: &Loops, id: Loop) -> Result<(), Reason> {
    let scan = Scan { func, loops, id };
    require(!func.phis(loops.header(id)).any(|phi| scan.follows_links(phi)), NO_PATTERN)?;
    let is_blind_search = loops.exits(func, id).any(|(from, to)| {
        func.op(func.first_non_phi(to)) != Opcode::Unreachable
            && scan.reads_unbounded(func.operand(func.terminator(from), 0), MAX_DEPTH)
    });
    require(!is_blind_search, MAY_FAULT)
}

/// Whether anything in a loop is multiplied or advanced by a variable, as an address with an unknown stride is.
pub fn may_have_unknown_stride(func: &Func, loops: &Loops, id: Loop) -> bool {
    let is_variable = |&value: &Value| !value.is_const() && loops.is_invariant(func, id, value);
    let steps = |inst: Inst| {
        let is_header_phi = |user: Inst| func.op(user) == Opcode::Phi && func.block_of(user) == loops.header(id);
        func.users(inst.into()).any(is_header_phi)
    };
    loops.insts(func, id).any(|inst| match func.op(inst) {
        Opcode::Mul => func.operands(inst).iter().any(is_variable),
        Opcode::Add | Opcode::Sub | Opcode::Gep => func.operands(inst).iter().any(is_variable) && steps(inst),
        _ => false,
    })
}

struct Scan<'s, 'a> {
    func: &'s Func<'a>,
    loops: &'s Loops,
    id: Loop,
}

impl Scan<'_, '_> {
    fn inside(&self, value: Value) -> Option<Inst> {
        value.as_inst().filter(|_| !self.loops.is_invariant(self.func, self.id, value))
    }

    /// The load that gives a header phi its next value.
    fn reload_of(&self, phi: Inst) -> Option<Inst> {
        self.func.def(entry_and_next(self.func, self.loops, phi, self.id)?.1, Opcode::Load)
    }

    fn follows_links(&self, phi: Inst) -> bool {
        self.reload_of(phi).is_some_and(|load| underlying_object(self.func, self.func.operand(load, 0)) == phi.value())
    }

    fn any_input(&self, inst: Inst, depth: u32, test: fn(&Self, Value, u32) -> bool) -> bool {
        let is_transparent = self.func.op(inst).is_pure() || self.func.op(inst) == Opcode::Load;
        depth > 0 && is_transparent && self.func.operands(inst).iter().any(|&input| test(self, input, depth - 1))
    }

    /// Whether a value comes from a load that moves through an object of unknown size.
    fn reads_unbounded(&self, value: Value, depth: u32) -> bool {
        let Some(inst) = self.inside(value) else { return false };
        let is_unbounded = |pointer| {
            self.moves(pointer, MAX_DEPTH)
                && readable_bytes(self.func, starting_object(self.func, self.loops, pointer)).is_none()
        };
        self.func.op(inst) == Opcode::Load && is_unbounded(self.func.operand(inst, 0))
            || self.any_input(inst, depth, Self::reads_unbounded)
    }

    /// A phi that is loaded anew each time may stay as it is.
    fn moves(&self, value: Value, depth: u32) -> bool {
        self.inside(value).is_some_and(|inst| match self.func.op(inst) {
            Opcode::Phi => self.func.block_of(inst) == self.loops.header(self.id) && self.reload_of(inst).is_none(),
            _ => self.any_input(inst, depth, Self::moves),
        })
    }
}
