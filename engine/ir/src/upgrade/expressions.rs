//! Constant expressions that LLVM 22 has only as instructions. Each use gets its own copy, named as LLVM names it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::UpgradeError;
use crate::metadata::Draft;
use crate::{Block, Body, Bump, Const, Head, Inst, MdId, Module, Opcode, StrId, TypeId, Value};

/// Whether constant expressions can no longer have this opcode.
pub fn is_retired(op: Opcode) -> bool {
    !op.is_constant_expression()
}

/// Whether an expression only gave a typed pointer another type, so that it is now its first operand.
pub fn is_pointer_cast(module: &Module, head: Head, operands: &[Value]) -> bool {
    matches!(head.op, Opcode::BitCast | Opcode::Gep)
        && module.types.is_ptr(head.ty)
        && module.constant_type(operands[0]) == head.ty
        && operands[1..].iter().all(|&index| module.types.is_int(module.constant_type(index)) && module.is_zero(index))
}

/// Turns retired expressions into instructions; in debug information they become poison. A reader calls this if it made
/// any, before [`module`](super::module). It recurses on constants, whose depth readers limit.
pub fn retired_expressions(module: &mut Module) -> Result<(), UpgradeError> {
    let mut tainted = Tainted(Vec::with_capacity(module.constant_count()));
    for constant in (0..module.constant_count() as u32).map(Value::pooled) {
        let itself = matches!(module.constant(constant), Some(Const::Expr(expr)) if is_retired(expr.head.op));
        tainted.0.push(itself || module.constant_parts(constant).iter().any(|&part| tainted.has(part)));
    }
    if let Some(&id) = module.order.iter().find(|&&id| module.held_constants(id).iter().any(|&link| tainted.has(link)))
    {
        let name = module.strings.lossy(module.global(id).name);
        return Err(UpgradeError(format!("global {name:?} needs a constant expression that LLVM 22 no longer has")));
    }
    for id in (0..module.metadata.count()).map(MdId::new) {
        if let Some(value) = module.metadata.get(id).as_value().filter(|&value| tainted.has(value)) {
            let poison = tainted.hidden(module, value);
            module.metadata.define(id, Draft::value(poison));
        }
    }
    let (mut arena, mut budget) = (Bump::new(), (1 << 20) + 16 * module.instruction_count());
    for id in module.definitions().collect::<Vec<_>>() {
        arena.reset();
        let body = Body::thaw(module, id, &arena);
        let mut expander = Expander::new(module, body, &tainted);
        expander.function(&mut budget)?;
        expander.body.freeze(expander.module);
    }
    (0..).zip(tainted.0).filter(|&(_, is_tainted)| is_tainted).for_each(|(id, _)| module.discard_constant(id));
    Ok(())
}

/// By pooled constant: whether it is or contains a retired expression.
struct Tainted(Vec<bool>);

impl Tainted {
    fn has(&self, value: Value) -> bool {
        value.as_pooled().is_some_and(|id| self.0.get(id as usize) == Some(&true))
    }

    fn hidden(&self, module: &mut Module, value: Value) -> Value {
        if self.has(value) { module.poison(module.constant_type(value)) } else { value }
    }
}

struct Expander<'a> {
    module: &'a mut Module,
    body: Body<'a>,
    tainted: &'a Tainted,
    names: FxHashSet<StrId>,
    last_suffix: u32,
    /// For each edge into a phi that needed instructions, the jump that ends their block.
    edges: FxHashMap<(Block, Block), Inst>,
}

impl<'a> Expander<'a> {
    fn new(module: &'a mut Module, body: Body<'a>, tainted: &'a Tainted) -> Self {
        let locals = body.args().chain(body.all_insts().map(Value::from)).chain(body.blocks().map(Value::from));
        let names = locals.map(|value| body.name(value)).collect();
        Self { module, body, tainted, names, last_suffix: 0, edges: FxHashMap::default() }
    }

    fn function(&mut self, budget: &mut usize) -> Result<(), UpgradeError> {
        for inst in (self.body.args().len()..self.body.rows()).map(Inst::new) {
            let (op, count) = (self.body.op(inst), self.body.operands(inst).len());
            // LLVM meets the first operand of these last.
            let shift = usize::from(matches!(op, Opcode::Store | Opcode::Select));
            for index in (0..count).map(|index| (index + shift) % count) {
                let (constant, rows) = (self.body.operand(inst, index), self.body.rows());
                if self.tainted.has(constant) {
                    match op {
                        Opcode::Phi => self.incoming(inst, index),
                        _ => {
                            let value = self.expand(constant, inst, &mut FxHashMap::default());
                            self.body.set_operand(inst, index, value);
                        }
                    }
                    let too_many = || UpgradeError("old constant expressions expand to too many instructions".into());
                    *budget = budget.checked_sub(self.body.rows() - rows).ok_or_else(too_many)?;
                }
            }
        }
        self.reroute_edges();
        self.hide_in_records();
        Ok(())
    }

    /// Computes a phi's operand in a new block on its edge.
    fn incoming(&mut self, phi: Inst, index: usize) {
        let (from, to) = (self.body.target(phi, index + 1), self.body.block_of(phi));
        let jump = self.edges.get(&(from, to)).copied().unwrap_or_else(|| {
            let block = self.body.add_block_before(to);
            self.name(block.into(), "phi.constexpr");
            self.body.append_jump(block, to)
        });
        self.edges.insert((from, to), jump);
        let value = self.expand(self.body.operand(phi, index), jump, &mut FxHashMap::default());
        for later in (index..self.body.operands(phi).len()).step_by(2) {
            if self.body.target(phi, later + 1) == from {
                self.body.set_operand(phi, later, value);
            }
        }
    }

    /// The edges are independent of each other, so their order does not show in the result.
    fn reroute_edges(&mut self) {
        for ((from, to), jump) in std::mem::take(&mut self.edges) {
            let through = self.body.block_of(jump);
            self.body.replace_operand(self.body.terminator(from), to.into(), through.into());
            // Several edges between the two blocks have become one.
            let mut seen = false;
            for phi in self.body.phis(to).collect::<Vec<_>>() {
                let mut operands = Vec::new();
                for (value, block) in self.body.incoming(phi) {
                    if block != from || !std::mem::replace(&mut seen, true) {
                        operands.extend([value, if block == from { through } else { block }.into()]);
                    }
                }
                self.body.redefine(phi, self.body.head(phi), &operands);
                seen = false;
            }
        }
    }

    fn hide_in_records(&mut self) {
        for id in self.body.all_records().map(|(id, _)| id).collect::<Vec<_>>() {
            self.body.map_record(id, |value| self.tainted.hidden(self.module, value));
        }
    }

    fn expand(&mut self, constant: Value, before: Inst, made: &mut FxHashMap<Value, Value>) -> Value {
        if !self.tainted.has(constant) {
            return constant;
        }
        if let Some(&value) = made.get(&constant) {
            return value;
        }
        let mut parts = self.module.constant_parts(constant).to_vec();
        for part in &mut parts {
            *part = self.expand(*part, before, made);
        }
        let ty = self.module.constant_type(constant);
        let value = match self.module.constant(constant) {
            Some(Const::Expr(expr)) => self.emit(before, expr.head, &parts, "constexpr"),
            _ => {
                let op = if self.module.types.is_vector(ty) { Opcode::InsertElement } else { Opcode::InsertValue };
                (0..).zip(parts).fold(self.module.poison(ty), |whole, (index, part)| {
                    let index = self.module.int(TypeId::I32, index);
                    self.emit(before, Head::new(op, ty), &[whole, part, index], "constexpr.ins")
                })
            }
        };
        made.insert(constant, value);
        value
    }

    fn emit(&mut self, before: Inst, head: Head, operands: &[Value], name: &str) -> Value {
        let inst = self.body.create(head, operands);
        self.body.place_before(inst, before);
        self.name(inst.into(), name);
        inst.into()
    }

    fn name(&mut self, value: Value, stem: &str) {
        let mut name = self.module.strings.add(stem.as_bytes());
        while !self.names.insert(name) {
            self.last_suffix += 1;
            name = self.module.strings.add(format!("{stem}{}", self.last_suffix).as_bytes());
        }
        self.body.set_name(value, name);
    }
}
