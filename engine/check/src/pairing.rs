//! Which functions can be judged alone. An optimizer that sees all calls of an internal function may change what the
//! function takes and returns, and rely on what its callers pass.

use irmill_ir::{Body, Bump, Global, GlobalId, Linkage, Module, Opcode, Value};

use crate::code::Prototype;
use crate::facts::Contract;
use crate::program::Program;
use crate::symbols::Side;
use crate::value::Lane;

/// How the functions of the optimized module are used.
pub struct Callers {
    /// By global.
    uses: Vec<Uses>,
    /// Whether anything shows that functions were optimized together.
    is_interprocedural: bool,
}

#[derive(Clone, Default)]
struct Uses {
    is_address_taken: bool,
    /// For each parameter, the constants that calls pass; `None` once a call passes anything else.
    args: Vec<Option<Vec<Value>>>,
    callers: Vec<GlobalId>,
    returns_nothing_defined: bool,
    is_passed_poison: bool,
    /// Whether it was called before and is not now, so that its calls no longer show what it may rely on.
    lost_its_calls: bool,
}

/// Whether a module need not keep a definition that it does not use.
pub fn is_discardable(global: &Global) -> bool {
    global.linkage.is_local()
        || matches!(global.linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally)
}

impl Callers {
    pub fn new(program: &Program) -> Self {
        let (after, mut arena) = (program.module(Side::After), Bump::new());
        let mut uses = vec![Uses::default(); after.global_count()];
        let mut seen = vec![false; after.constant_count()];
        let mut mentioned: Vec<Value> = after.order.iter().map(|&id| after.global(id).init).collect();
        for id in after.definitions() {
            arena.reset();
            note_uses(after, &Body::thaw(after, id, &arena), &mut uses, &mut mentioned);
        }
        while let Some(value) = mentioned.pop() {
            if let Some(id) = value.as_global() {
                uses[id.index()].is_address_taken = true;
            } else if value.as_pooled().is_some_and(|id| !std::mem::replace(&mut seen[id as usize], true)) {
                mentioned.extend(after.constant_parts(value));
            }
        }
        let before = program.module(Side::Before);
        for id in before.definitions().flat_map(|id| before.references(id)).filter_map(Value::as_global) {
            if let Some(id) = program.symbols.of(Side::Before, id).ids[Side::After as usize] {
                let has_params = after.types.parts(after.global(id).value_type).len() > 1;
                uses[id.index()].lost_its_calls = has_params && uses[id.index()].args.is_empty();
            }
        }
        let is_interprocedural = program.module(Side::Before).definitions().any(|id| has_new_interface(program, id));
        Self { uses, is_interprocedural }
    }

    fn of_hidden(&self, program: &Program, id: GlobalId) -> Option<&Uses> {
        let is_local = program.module(Side::After).global(id).linkage.is_local();
        Some(&self.uses[id.index()]).filter(|uses| is_local && !uses.is_address_taken)
    }

    /// Whether a difference in this function of the optimized module may be one that its callers cannot see.
    pub fn may_be_specialized(&self, program: &Program, id: GlobalId) -> bool {
        self.of_hidden(program, id).is_some() && (self.is_interprocedural || !self.keeps_its_meaning(id))
    }

    /// Whether the function still takes all of its arguments into account, and gives its result.
    pub fn keeps_its_meaning(&self, id: GlobalId) -> bool {
        let uses = &self.uses[id.index()];
        !(uses.returns_nothing_defined || uses.is_passed_poison || uses.lost_its_calls)
    }

    /// The other functions that call it. Those come first that may be given any arguments.
    pub fn of(&self, program: &Program, id: GlobalId) -> Vec<GlobalId> {
        let mut callers = self.uses[id.index()].callers.clone();
        callers.dedup();
        callers.retain(|&caller| caller != id);
        callers.sort_by_key(|&caller| self.may_be_specialized(program, caller));
        callers
    }

    /// The values of a parameter, if all calls are known and pass constants.
    pub fn constant_args(&self, program: &Program, id: GlobalId, param: usize) -> Option<Vec<Vec<Lane>>> {
        let reader = program.reader(Side::After);
        let lanes = |&value: &Value| {
            let mut lanes = Vec::new();
            reader.lanes(value, &mut lanes).map(|()| lanes).filter(|lanes| lanes.iter().all(|lane| lane.is_defined()))
        };
        self.of_hidden(program, id)?.args.get(param)?.as_ref()?.iter().map(lanes).collect()
    }
}

/// The constants of one parameter that are kept.
const MOST_CONSTANTS: usize = 32;

fn note_uses(module: &Module, body: &Body, uses: &mut [Uses], mentioned: &mut Vec<Value>) {
    let mut results =
        body.all_insts().filter(|&inst| body.op(inst) == Opcode::Ret).flat_map(|inst| body.operands(inst)).peekable();
    uses[body.id().index()].returns_nothing_defined =
        results.peek().is_some() && results.all(|&result| module.is_undef_or_poison(result));
    for inst in body.all_insts() {
        let mut operands = body.operands(inst);
        if let Some(call) = body.op(inst).is_call().then(|| body.call_in(module, inst))
            && let Some(callee) = call.function
        {
            uses[callee.index()].is_passed_poison |= call.args.iter().any(|&arg| module.is_poison(arg));
            uses[callee.index()].callers.push(body.id());
            let known = &mut uses[callee.index()].args;
            known.resize(known.len().max(call.args.len()), Some(Vec::new()));
            for (known, arg) in known.iter_mut().zip(call.args) {
                match known {
                    Some(constants) if arg.is_const() => {
                        constants.extend(
                            Some(arg).filter(|arg| constants.len() < MOST_CONSTANTS && !constants.contains(arg)),
                        );
                    }
                    _ => *known = None,
                }
            }
            operands = &operands[1..];
        }
        mentioned.extend(operands.iter().filter(|value| value.as_global().is_some() || value.as_pooled().is_some()));
    }
}

fn has_new_interface(program: &Program, id: GlobalId) -> bool {
    let interface = |side| {
        let id =
            program.symbols.of(Side::Before, id).ids[side as usize].filter(|&id| program.module(side).has_body(id))?;
        let (global, code) = (program.module(side).global(id), program.code(side, id));
        // Passes that see one function alone add attributes to its result too.
        let (Prototype { convention, digest, .. }, Contract { traits, params, .. }) = (&code.prototype, &code.contract);
        Some((global.linkage, global.unnamed_addr, convention, digest, traits, params))
    };
    interface(Side::Before) != interface(Side::After)
}
