//! Replaces the loads and stores of variables by SSA values.
//!
//! One walk over the function settles every load that follows a store in its block. The rest take the definition that
//! reaches them, which is quickly found where the only store dominates them all.

use irmill_analysis::pointers::underlying_object;
use irmill_ir::{Block, DomTree, Func, Inst, Intrinsic, Opcode, Value};
use smallvec::SmallVec;

use super::Variable;
use super::debug::Declarations;
use super::reaching::Reaching;

const END: u32 = u32::MAX;

/// A load with no store before it in its block, or a block's last store or `lifetime.start`.
#[derive(Clone, Copy)]
struct Event {
    inst: Inst,
    next: u32,
}

#[derive(Clone, Copy)]
struct State {
    /// The heads of two lists of events, latest first.
    loads: u32,
    definitions: u32,
    /// The block of the latest definition.
    defined_in: Block,
}

/// Says whether the address of some other slot was stored in a variable, and may not escape any more.
pub(super) fn promote(
    func: &mut Func,
    dom: &DomTree,
    variables: &[Variable],
    declarations: &mut Declarations,
    reaching: &mut Reaching,
) -> bool {
    let mut promotion = Promotion {
        variables,
        numbers: vec![END; func.rows()],
        states: vec![State { loads: END, definitions: END, defined_in: Block(END) }; variables.len()],
        events: Vec::with_capacity(func.rows() / 4),
        frees_slot: false,
    };
    for (number, variable) in (0..).zip(variables) {
        promotion.numbers[variable.alloca.index()] = number;
    }
    for &block in dom.reverse_postorder() {
        promotion.scan(func, block, declarations);
    }
    let mut replacements = Vec::new();
    for (&variable, &state) in variables.iter().zip(&promotion.states) {
        if promotion.find_values(func, dom, variable, state, reaching, &mut replacements) {
            reaching.phis.iter().for_each(|&phi| declarations.describe_phi(func, variable.alloca, phi));
        }
        // A load's value may be an earlier load of the same variable. The latest come first, so that one still stands.
        replacements.drain(..).for_each(|(load, value)| func.replace(load, value));
        promotion.list(state.definitions).for_each(|definition| func.erase(definition));
        declarations.forget(func, variable.alloca);
        func.erase(variable.alloca);
    }
    promotion.frees_slot
}

struct Promotion<'a> {
    variables: &'a [Variable],
    /// By row, which variable an `alloca` is.
    numbers: Vec<u32>,
    states: Vec<State>,
    events: Vec<Event>,
    frees_slot: bool,
}

impl Promotion<'_> {
    fn list(&self, head: u32) -> impl Iterator<Item = Inst> + Clone {
        std::iter::successors(self.events.get(head as usize), |event| self.events.get(event.next as usize))
            .map(|event| event.inst)
    }

    fn scan(&mut self, func: &mut Func, block: Block, declarations: &Declarations) {
        let mut next = func.first(block);
        while let Some(inst) = next {
            next = func.next(inst);
            let op = func.op(inst);
            if !matches!(op, Opcode::Load | Opcode::Store | Opcode::Call) {
                continue;
            }
            // The pointer is the last operand of all three.
            let pointer = func.operands(inst).last().and_then(|pointer| pointer.row());
            let Some(number) =
                pointer.map(|row| self.numbers[row] as usize).filter(|&number| number < self.states.len())
            else {
                continue;
            };
            let (variable, state) = (self.variables[number], &mut self.states[number]);
            let earlier = (state.defined_in == block).then(|| &mut self.events[state.definitions as usize].inst);
            if op == Opcode::Store {
                let value = func.operand(inst, 0);
                self.frees_slot = self.frees_slot
                    || func.module.types.is_ptr(variable.ty)
                        && func.op_of(underlying_object(func, value)) == Opcode::Alloca;
                declarations.describe_store(func, variable.alloca, inst);
            }
            match (op, earlier) {
                (Opcode::Call, _) if func.intrinsic(inst) == Intrinsic::LifetimeEnd => func.erase(inst),
                (Opcode::Load, Some(&mut definition)) => {
                    let value = defined_value(func, variable, definition);
                    func.replace(inst, value);
                }
                (_, Some(definition)) => func.erase(std::mem::replace(definition, inst)),
                (_, None) => {
                    let head = if op == Opcode::Load { &mut state.loads } else { &mut state.definitions };
                    let next = std::mem::replace(head, self.events.len() as u32);
                    self.events.push(Event { inst, next });
                    state.defined_in = if op == Opcode::Load { state.defined_in } else { block };
                }
            }
        }
    }

    /// Lists each remaining load with its value. Says whether that may have made phis.
    fn find_values(
        &self,
        func: &mut Func,
        dom: &DomTree,
        variable: Variable,
        state: State,
        reaching: &mut Reaching,
        found: &mut Vec<(Inst, Value)>,
    ) -> bool {
        let loads = self.list(state.loads);
        if state.loads == END {
            return false;
        }
        // A `lifetime.start` leaves the variable undefined, and an older value will do for that.
        let mut stores = self.list(state.definitions).filter(|&definition| func.op(definition) == Opcode::Store);
        if let (Some(store), None) = (stores.next(), stores.next()) {
            let home = func.block_of(store);
            if loads.clone().map(|load| func.block_of(load)).all(|block| block != home && dom.dominates(home, block)) {
                found.extend(loads.map(|load| (load, func.operand(store, 0))));
                return false;
            }
        }
        drop(stores);
        let definitions: SmallVec<[(Block, Value); 8]> = self
            .list(state.definitions)
            .map(|definition| (func.block_of(definition), defined_value(func, variable, definition)))
            .collect();
        reaching.start(func, variable.ty, &definitions);
        for load in loads {
            let block = func.block_of(load);
            found.push((load, reaching.value_at_start(func, block)));
        }
        true
    }
}

#[inline]
fn defined_value(func: &mut Func, variable: Variable, definition: Inst) -> Value {
    if func.op(definition) == Opcode::Store { func.operand(definition, 0) } else { func.module.undef(variable.ty) }
}
