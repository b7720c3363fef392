//! Stack slots that are only loaded and stored whole are kept in the frame, which makes unoptimized code quick to run.

use irmill_ir::{Body, Inst, Intrinsic, Module, Opcode, TypeId, Value};

use super::Lowering;
use crate::code::Kind;
use crate::value::Lane;

/// How the row of an `alloca` is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Local {
    /// As memory; also every row that is no `alloca`.
    Memory,
    /// As memory that is dead until `lifetime.start`.
    Scoped,
    /// As a value of this type.
    Register(TypeId),
}

pub fn intrinsic(module: &Module, body: &Body, inst: Inst) -> Intrinsic {
    let callee = body.op(inst).is_call().then(|| body.operand(inst, 0).as_global()).flatten();
    callee.map_or(Intrinsic::None, |id| module.intrinsic(id))
}

pub fn find_locals(module: &Module, body: &Body) -> Vec<Local> {
    let (mut in_memory, mut is_scoped) = (vec![false; body.rows()], vec![false; body.rows()]);
    for inst in body.all_insts() {
        let (head, intrinsic) = (body.head(inst), intrinsic(module, body, inst));
        for (position, &operand) in body.operands(inst).iter().enumerate() {
            let Some(alloca) = body.def(operand, Opcode::Alloca) else { continue };
            let slot = body.head(alloca);
            let moves = |ty| ty == slot.element() && head.is_simple_access() && head.align() <= slot.align();
            is_scoped[alloca.index()] |= intrinsic == Intrinsic::LifetimeStart;
            in_memory[alloca.index()] |= !match head.op {
                Opcode::Load => moves(head.ty),
                Opcode::Store => position == 1 && moves(body.type_in(module, body.operand(inst, 0))),
                op => op == Opcode::Call && intrinsic.is_lifetime(),
            };
        }
    }
    let mut locals = vec![Local::Memory; body.rows()];
    for inst in body.all_insts().filter(|&inst| body.op(inst) == Opcode::Alloca) {
        let is_single = module.scalar_bits(body.operand(inst, 0)) == Some(1);
        if is_single && !in_memory[inst.index()] {
            locals[inst.index()] = Local::Register(body.head(inst).element());
        } else if is_scoped[inst.index()] {
            locals[inst.index()] = Local::Scoped;
        }
    }
    locals
}

impl Lowering<'_> {
    /// Lowers an instruction that works on a slot in the frame, and says whether it was one.
    pub(super) fn register_access(&mut self, inst: Inst) -> Option<bool> {
        let (body, intrinsic) = (self.body, intrinsic(self.reader.module, self.body, inst));
        let pointer = match body.op(inst) {
            Opcode::Alloca => inst.value(),
            Opcode::Load => body.operand(inst, 0),
            Opcode::Store => body.operand(inst, 1),
            Opcode::Call if intrinsic.is_lifetime() => body.operands(inst).last().copied().unwrap_or(Value::NONE),
            _ => Value::NONE,
        };
        let Some(Local::Register(ty)) = pointer.row().map(|row| self.locals[row]) else { return Some(false) };
        let (register, shape) = (self.slot(pointer)?, self.reader.shape(ty)?);
        let lanes = shape.lanes.len() as u32;
        let (to, from) = match body.op(inst) {
            Opcode::Load => (self.slot(inst.value())?, register),
            Opcode::Store => (register, self.operand(inst, 0)?),
            _ if intrinsic == Intrinsic::LifetimeEnd => {
                (register, self.add_constants(shape.scalars().map(|_| Lane::POISON)))
            }
            _ => (register, self.add_constants(shape.scalars().map(|scalar| Lane::undef(scalar.width)))),
        };
        self.push(inst, Kind::Copy(from), to, lanes);
        let facts = self.attached_facts(inst);
        if facts.restricts() || facts.needs_definition() {
            self.push(inst, Kind::Enforce(shape, Box::new(facts)), to, lanes);
        }
        Some(true)
    }
}
