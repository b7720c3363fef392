//! One function: its structure first, then each instruction's operands, their dominance, and what it carries.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;

use super::attrs::check_attachment;
use super::control::Edges;
use super::operations::{check_flags, check_operation};
use super::{Check, VerifyError, require};
use crate::{Attachments, Block, Body, DebugRecord, DomTree, Inst, MdId, MdKind, Module, Opcode, RecordKind, StrId};
use crate::{TypeId, Value, ValueKind, printable};

/// Tables that are reused from one function to the next.
#[derive(Default)]
pub struct Scratch {
    /// The types of the operands of the instruction in hand.
    pub types: Vec<TypeId>,
    /// By row, whether the walk has passed the instruction.
    seen: Vec<bool>,
    /// By block, while a phi is checked: its edges that still lack an entry, and the value of its entries.
    pub entries: Vec<(u32, Value)>,
    /// By signature, whether its attributes are known to be right.
    pub sound_signatures: Vec<bool>,
    words: FxHashSet<u32>,
}

impl Scratch {
    /// An empty set for about this many words. It is shrunk, or one large use would make every later one slow.
    pub fn word_set(&mut self, len: usize) -> &mut FxHashSet<u32> {
        self.words.clear();
        self.words.shrink_to(4 * len.max(256));
        &mut self.words
    }
}

pub struct Verifier<'a> {
    pub module: &'a Module,
    pub body: &'a Body<'a>,
    pub scratch: &'a mut Scratch,
    /// Most functions need neither of these.
    pub edges: OnceCell<Edges>,
    dom: OnceCell<DomTree>,
}

pub fn verify(module: &Module, body: &Body, scratch: &mut Scratch) -> Result<(), VerifyError> {
    scratch.seen.clear();
    scratch.seen.resize(body.rows(), false);
    let mut verifier = Verifier { module, body, scratch, edges: OnceCell::new(), dom: OnceCell::new() };
    if body.blocks().next().is_none() {
        return Err(VerifyError::of_global(module, body.id(), "a function needs a block"));
    }
    for block in body.blocks() {
        verifier.check_block(block).map_err(|rule| verifier.error(block, body.last(block), rule))?;
    }
    let mut has_names = body.args().any(|arg| body.name(arg) != StrId::EMPTY);
    for block in body.blocks() {
        has_names |= body.name(block.into()) != StrId::EMPTY;
        for inst in body.insts(block) {
            verifier.check_instruction(block, inst).map_err(|rule| verifier.error(block, Some(inst), rule))?;
            verifier.scratch.seen[inst.index()] = true;
            has_names |= body.notes(inst).name != StrId::EMPTY;
        }
    }
    if has_names { verifier.check_names() } else { Ok(()) }
}

impl Verifier<'_> {
    /// What the control-flow graph needs in order to be walked.
    fn check_block(&self, block: Block) -> Check {
        let last = self.body.last(block).filter(|&last| self.body.op(last).is_terminator());
        last.ok_or("a block must end in a terminator")?;
        self.body.successors(block).try_for_each(|target| {
            require(self.has_block(target), "a target is not part of the function")?;
            require(target != self.body.entry(), "the entry block cannot be a target")
        })
    }

    pub fn has_block(&self, block: Block) -> bool {
        block.index() < self.body.block_rows() && self.body.has_block(block)
    }

    #[inline]
    fn check_instruction(&mut self, block: Block, inst: Inst) -> Check {
        let (body, module) = (self.body, self.module);
        let (head, operands) = (body.head(inst), body.operands(inst));
        self.scratch.types.clear();
        for &operand in operands {
            let ty = match operand.kind() {
                ValueKind::Inst(def) => {
                    require(
                        def.index() < body.rows() && body.is_placed(def),
                        "an operand is not part of the function",
                    )?;
                    let is_at_hand = self.scratch.seen[def.index()] && body.block_of(def) == block;
                    let dominates = is_at_hand || head.op == Opcode::Phi || self.is_available_on_entry(def, block);
                    require(dominates, "an operand is not defined on every path to this use")?;
                    require(body.head(def).ty != TypeId::VOID, "an operand yields no value")?;
                    body.head(def).ty
                }
                ValueKind::Arg(index) if index >= body.args().len() => return Err("an argument does not exist"),
                ValueKind::None => return Err("an operand is missing"),
                _ => body.type_in(module, operand),
            };
            self.scratch.types.push(ty);
        }
        require(!matches!(head.ty, TypeId::LABEL | TypeId::METADATA), "an instruction cannot yield this type")?;
        check_flags(&module.types, head)?;
        match head.op {
            Opcode::Call => self.check_call(inst)?,
            Opcode::Phi => self.check_phi(block, inst)?,
            op if op.is_terminator() => self.check_terminator(block, inst)?,
            op if op.is_pad() => self.check_pad(block, inst)?,
            op => {
                let is_void = matches!(op, Opcode::Store | Opcode::Fence);
                require(is_void == (head.ty == TypeId::VOID), "the result's type is wrong")?;
                check_operation(module, head, operands, &self.scratch.types)?;
            }
        }
        self.check_notes(inst)
    }

    /// Whether `def` has run whenever `block` starts.
    #[inline]
    fn is_available_on_entry(&self, def: Inst, block: Block) -> bool {
        let home = self.body.block_of(def);
        let is_plain = !matches!(self.body.op(def), Opcode::Invoke | Opcode::CallBr);
        if is_plain && home == self.body.entry() {
            return block != home;
        }
        let dom = self.dom.get_or_init(|| DomTree::new(self.body));
        let dominates = block != home && dom.dominates(home, block);
        !dom.is_reachable(block) || dominates && (is_plain || self.follows_normal_edge(dom, def, block))
    }

    fn follows_normal_edge(&self, dom: &DomTree, call: Inst, block: Block) -> bool {
        let home = self.body.block_of(call);
        let Some(normal) = self.body.successors(home).next() else { return false };
        let enters = |&&other: &&Block| dom.is_reachable(other) && !dom.dominates(normal, other);
        // The edges of a `callbr` all carry its result.
        self.body.op(call) == Opcode::CallBr
            || dom.dominates(normal, block) && self.predecessors(normal).iter().filter(enters).eq([&home])
    }

    /// Whether `def` has run whenever the edge is taken.
    pub fn is_available_on_edge(&self, def: Inst, from: Block, to: Block) -> bool {
        let is_at_hand = self.body.block_of(def) == from
            && (self.body.op(def) != Opcode::Invoke || self.body.successors(from).next() == Some(to));
        is_at_hand || self.is_available_on_entry(def, from)
    }

    #[inline]
    fn check_notes(&self, inst: Inst) -> Check {
        let (notes, head) = (self.body.notes(inst), self.body.head(inst));
        require(
            notes.location == MdId::NULL || self.is_a(notes.location, MdKind::Location),
            "`!dbg` must be a location",
        )?;
        if notes.attachments != Attachments::NONE {
            let choices = match head.op {
                Opcode::Select => Some(2),
                Opcode::CondBr | Opcode::Switch | Opcode::IndirectBr => {
                    Some(self.body.successors(self.body.block_of(inst)).count())
                }
                _ => None,
            };
            for &attachment in self.module.metadata.attachments(notes.attachments) {
                check_attachment(self.module, head, choices, attachment)?;
            }
        }
        if self.body.has_records() {
            for (_, record) in self.body.records(inst) {
                require(head.op != Opcode::Phi, "a debug record cannot stand before a phi")?;
                require(self.is_sound(record), "a debug record before it has a node of the wrong kind")?;
            }
        }
        Ok(())
    }

    #[inline]
    fn is_a(&self, node: MdId, kind: MdKind) -> bool {
        self.module.metadata.get(node).kind == kind
    }

    fn is_sound(&self, record: &DebugRecord) -> bool {
        let is_value = |value: Value| !value.is_none() && value.as_block().is_none();
        let has_variable = || {
            self.is_a(record.variable, MdKind::LocalVariable)
                && self.is_a(record.expression, MdKind::Expression)
                && record.list.map_or(is_value(record.value), |list| {
                    self.body.record_list(list).iter().all(|&value| is_value(value))
                })
        };
        let has_address = || {
            self.is_a(record.assign_id, MdKind::AssignId)
                && self.is_a(record.address_expression, MdKind::Expression)
                && is_value(record.address)
        };
        self.is_a(record.location, MdKind::Location)
            && match record.kind {
                RecordKind::Label => self.is_a(record.variable, MdKind::Label),
                RecordKind::Assign => has_variable() && has_address(),
                _ => has_variable(),
            }
    }

    fn check_names(&mut self) -> Result<(), VerifyError> {
        let body = self.body;
        let insts = body.insts_by_row().filter(|&inst| body.head(inst).ty != TypeId::VOID).map(Value::from);
        let mut names = body.args().chain(body.blocks().map(Value::from)).chain(insts).map(|value| body.name(value));
        let seen = self.scratch.word_set(body.rows());
        let Some(name) = names.find(|&name| name != StrId::EMPTY && !seen.insert(name.0)) else {
            return Ok(());
        };
        let rule = format!("two values are named %{}", printable(self.module.strings.get(name)));
        Err(VerifyError::of_global(self.module, body.id(), &rule))
    }

    #[cold]
    fn error(&self, block: Block, inst: Option<Inst>, rule: &str) -> VerifyError {
        let (body, module) = (self.body, self.module);
        let mut place = format!("{}, block {}", module.global_name(body.id()), self.local_name(block.into()));
        if let Some(inst) = inst {
            let head = body.head(inst);
            let opcode = if head.op == Opcode::CondBr { Opcode::Br } else { head.op }.name();
            place += &match head.ty {
                TypeId::VOID => format!(
                    ", `{opcode}` (instruction {})",
                    body.insts(block).take_while(|&other| other != inst).count() + 1
                ),
                ty => format!(", `{} = {opcode}` of type `{}`", self.local_name(inst.into()), module.type_name(ty)),
            };
        }
        let instruction = body.all_insts().position(|other| Some(other) == inst);
        VerifyError { global: Some(body.id()), instruction, ..VerifyError::new(format!("{place}: {rule}")) }
    }

    /// As the printer spells it.
    fn local_name(&self, value: Value) -> String {
        let body = self.body;
        let results = |block| body.insts(block).filter(|&inst| body.head(inst).ty != TypeId::VOID).map(Value::from);
        let locals =
            body.args().chain(body.blocks().flat_map(|block| [block.value()].into_iter().chain(results(block))));
        match self.module.strings.get(body.name(value)) {
            [] => format!(
                "%{}",
                locals.filter(|&other| body.name(other) == StrId::EMPTY).take_while(|&other| other != value).count()
            ),
            name => format!("%{}", printable(name)),
        }
    }
}
