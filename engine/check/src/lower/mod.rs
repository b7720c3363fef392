//! Lowers a function to [`Code`]; the entry point is [`function`]. What the machine cannot run becomes an operation
//! that stops it, so that the other paths can still be judged.

mod calls;
mod constants;
mod slots;

use std::rc::Rc;

use irmill_ir::{AttachmentKind, Block, Body, Bump, Flags, GepStep, GlobalId, Inst, Opcode, TypeId, Value};
use rustc_hash::FxHashMap;

pub use self::constants::{DEEPEST, Reader, Tables, initializer};
use self::slots::{Local, find_locals};
use crate::code::{Access, Code, Edge, GepIndex, Kind, Op, Slot, Stepped};
use crate::facts::{Contract, Facts};
use crate::value::{Lane, Scalar, Shape};

const UNSUPPORTED_TYPE: &str = "a type or constant that the checker does not know";

struct Lowering<'a> {
    reader: Reader<'a>,
    body: &'a Body<'a>,
    /// By row. `None` for a value of a type that is not supported.
    slots: Vec<Option<Slot>>,
    locals: Vec<Local>,
    constants: Vec<Lane>,
    constant_slots: FxHashMap<Value, Slot>,
    ops: Vec<Op>,
    edges: Vec<u32>,
    edge_numbers: FxHashMap<[Block; 2], u32>,
}

pub fn function(reader: Reader, id: GlobalId) -> Code {
    let (arena, module) = (Bump::new(), reader.module);
    let (body, global) = (Body::thaw(module, id, &arena), module.global(id));
    let locals = find_locals(module, &body);
    let (mut slots, mut frame_lanes) = (vec![None; body.rows()], 0);
    for (row, value) in
        body.args().chain(body.all_insts().map(Value::from)).filter_map(|value| Some((value.row()?, value)))
    {
        let ty = if let Local::Register(ty) = locals[row] { ty } else { body.type_in(module, value) };
        if let Some(shape) = reader.shape(ty) {
            slots[row] = Some(Slot(frame_lanes));
            frame_lanes += shape.lanes.len() as u32;
        }
    }
    let (constants, constant_slots, ops, edges, edge_numbers) = Default::default();
    let mut lowering =
        Lowering { reader, body: &body, slots, locals, constants, constant_slots, ops, edges, edge_numbers };

    let params: Vec<TypeId> = body.args().map(|arg| body.type_in(module, arg)).collect();
    let prototype = reader.prototype(global.value_type, &params, global.calling_convention);
    let mut starts = Vec::new();
    for block in body.blocks().take_while(|_| prototype.is_some()) {
        starts.push(lowering.ops.len() as u32);
        for inst in body.insts(block) {
            if lowering.instruction(inst).is_none() {
                lowering.push(inst, Kind::Unsupported(UNSUPPORTED_TYPE), Slot(0), 0);
            }
        }
    }
    if prototype.is_none() {
        starts.push(0);
        lowering.push(body.terminator(body.entry()), Kind::Unsupported(UNSUPPORTED_TYPE), Slot(0), 0);
    }
    let Lowering { ops, constants, edges, .. } = lowering;
    let (contract, first_site) =
        (Contract::new(module, global.attrs, params.len()), reader.tables.new_sites(params.len()));
    Code {
        side: reader.side,
        id,
        ops,
        constants,
        frame_lanes,
        starts,
        edges,
        prototype: prototype.unwrap_or_default(),
        contract,
        first_site,
    }
}

impl Lowering<'_> {
    fn push(&mut self, inst: Inst, kind: Kind, to: Slot, lanes: u32) {
        self.ops.push(Op { kind, to, lanes, inst });
    }

    fn ty(&self, value: Value) -> TypeId {
        self.body.type_in(self.reader.module, value)
    }

    fn shape(&self, value: Value) -> Option<Rc<Shape>> {
        self.reader.shape(self.ty(value))
    }

    fn lane_count(&self, ty: TypeId) -> Option<u32> {
        Some(self.reader.shape(ty)?.lanes.len() as u32)
    }

    fn scalar(&self, value: Value) -> Option<Scalar> {
        self.reader.scalar(self.ty(value))
    }

    fn add_constants(&mut self, lanes: impl IntoIterator<Item = Lane>) -> Slot {
        let slot = Slot(Slot::CONSTANT | self.constants.len() as u32);
        self.constants.extend(lanes);
        slot
    }

    fn slot(&mut self, value: Value) -> Option<Slot> {
        if let Some(row) = value.row() {
            return self.slots[row];
        }
        if let Some(&slot) = self.constant_slots.get(&value) {
            return Some(slot);
        }
        let slot = self.add_constants([]);
        self.reader.lanes(value, &mut self.constants)?;
        self.constant_slots.insert(value, slot);
        Some(slot)
    }

    fn stepped(&mut self, value: Value) -> Option<Stepped> {
        Some(Stepped { slot: self.slot(value)?, stride: self.reader.module.types.is_vector(self.ty(value)).into() })
    }

    fn operand(&mut self, inst: Inst, index: usize) -> Option<Slot> {
        self.slot(self.body.operand(inst, index))
    }

    fn pair(&mut self, inst: Inst, first: usize) -> Option<[Slot; 2]> {
        Some([self.operand(inst, first)?, self.operand(inst, first + 1)?])
    }

    fn instruction(&mut self, inst: Inst) -> Option<()> {
        let (body, module) = (self.body, self.reader.module);
        let (head, operands) = (body.head(inst), body.operands(inst));
        if self.register_access(inst)? {
            return Some(());
        }
        let (to, mut lanes) = (self.slot(inst.value())?, self.lane_count(head.ty)?);
        let kind = match head.op {
            Opcode::Phi | Opcode::Fence => None,
            op if op.is_binary() => Some(Kind::Binary(op, head.flags, self.scalar(operands[0])?, self.pair(inst, 0)?)),
            op if op.is_compare() => {
                Some(Kind::Compare(head.predicate(), head.flags, self.scalar(operands[0])?, self.pair(inst, 0)?))
            }
            op if op.is_cast() => {
                let (scalars, from) =
                    ([self.scalar(operands[0])?, self.reader.scalar(head.ty)?], self.operand(inst, 0)?);
                Some(match op {
                    Opcode::BitCast if scalars[0].width == scalars[1].width => Kind::Copy(from),
                    Opcode::BitCast if module.types.layout().big_endian => Kind::Unsupported("big-endian data"),
                    Opcode::BitCast => Kind::Repack(scalars.map(|scalar| scalar.width), from),
                    Opcode::AddrSpaceCast => Kind::Unsupported("a cast between address spaces"),
                    _ => Kind::Cast(op, head.flags, scalars, from),
                })
            }
            op if op.is_call() => return self.call(inst, to, lanes),
            op if op.is_terminator() => {
                lanes =
                    if op == Opcode::Ret && !operands.is_empty() { self.lane_count(self.ty(operands[0]))? } else { 0 };
                Some(self.terminator(inst)?)
            }
            Opcode::Alloca | Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
                Some(self.memory(inst)?)
            }
            _ => Some(self.computation(inst, lanes)?),
        };
        self.ops.extend(kind.map(|kind| Op { kind, to, lanes, inst }));
        let flags = match head.op {
            Opcode::Phi | Opcode::Select | Opcode::FNeg => head.flags & Flags::FAST,
            _ => Flags::NONE,
        };
        if !flags.is_empty() {
            self.push(inst, Kind::Constrain(flags, self.reader.scalar(head.ty)?), to, lanes);
        }
        Some(())
    }

    fn computation(&mut self, inst: Inst, lanes: u32) -> Option<Kind> {
        let (body, module) = (self.body, self.reader.module);
        let (head, operands) = (body.head(inst), body.operands(inst));
        Some(match head.op {
            Opcode::FNeg => Kind::Negate(self.scalar(operands[0])?, self.operand(inst, 0)?),
            Opcode::Freeze => Kind::Freeze(self.shape(operands[0])?, self.operand(inst, 0)?),
            Opcode::Select => {
                let Stepped { slot: condition, stride } = self.stepped(operands[0])?;
                let width = self.shape(operands[1])?.scalars().map(|scalar| scalar.width).max().unwrap_or(1);
                Kind::Select { condition, is_per_lane: stride != 0, arms: self.pair(inst, 1)?, width }
            }
            Opcode::ExtractElement => {
                let [vector, index] = self.pair(inst, 0)?;
                Kind::Extract { vector, len: self.lane_count(self.ty(operands[0]))?, index }
            }
            Opcode::InsertElement => {
                let [lane, index] = self.pair(inst, 1)?;
                Kind::Insert { vector: self.operand(inst, 0)?, lane, index }
            }
            Opcode::ShuffleVector => {
                let ([left, right], len) = (self.pair(inst, 0)?, self.lane_count(self.ty(operands[0]))?);
                let (poison, mut picks) = (self.add_constants([Lane::POISON]), Vec::new());
                self.reader.lanes(operands[2], &mut picks)?;
                let source = |pick: &Lane| match pick.bits as u32 {
                    _ if !pick.is_defined() => poison,
                    lane if lane < len => left.plus(lane),
                    lane => right.plus(lane - len),
                };
                Kind::Gather(picks.iter().map(source).collect())
            }
            Opcode::ExtractValue => {
                Kind::Copy(self.operand(inst, 0)?.plus(self.first_lane(operands[0], &operands[1..])?))
            }
            Opcode::InsertValue => {
                let ([whole, part], first) = (self.pair(inst, 0)?, self.first_lane(operands[0], &operands[2..])?);
                let inner = first..first + self.lane_count(self.ty(operands[1]))?;
                let source = |lane| if inner.contains(&lane) { part.plus(lane - first) } else { whole.plus(lane) };
                Kind::Gather((0..lanes).map(source).collect())
            }
            Opcode::Gep => {
                let mut indices = Vec::new();
                for step in module.gep_steps(head.element(), &operands[1..]) {
                    let (index, scale) = match step? {
                        GepStep::Field(0) => continue,
                        GepStep::Field(offset) => (Value::index(1), offset),
                        GepStep::Scaled(index, _) if module.is_zero(index) => continue,
                        GepStep::Scaled(index, scale) => (index, scale),
                    };
                    indices.push(GepIndex { index: self.stepped(index)?, width: self.scalar(index)?.width, scale });
                }
                Kind::Gep(head.flags, self.stepped(operands[0])?, indices.into())
            }
            Opcode::LandingPad if lanes == 2 => Kind::Land,
            Opcode::VaArg => Kind::Unsupported("`va_arg`"),
            _ => Kind::Unsupported("a kind of exception handling that the checker does not know"),
        })
    }

    /// Where the member with these indices starts among an aggregate's lanes.
    fn first_lane(&self, aggregate: Value, indices: &[Value]) -> Option<u32> {
        let (module, mut ty, mut first) = (self.reader.module, self.ty(aggregate), 0);
        self.reader.shape(ty)?;
        for &index in indices {
            let index = module.scalar_bits(index)? as u64;
            for earlier in 0..index.min(1 << 10) {
                first += self.lane_count(module.types.member(ty, earlier)?)?;
            }
            ty = module.types.member(ty, index)?;
        }
        Some(first)
    }

    fn memory(&mut self, inst: Inst) -> Option<Kind> {
        let (body, module) = (self.body, self.reader.module);
        let (head, operands) = (body.head(inst), body.operands(inst));
        let (pointer, moved) = match head.op {
            _ if module.types.layout().big_endian => return Some(Kind::Unsupported("big-endian data")),
            Opcode::Alloca => {
                let (size, align) = (module.types.alloc_size(head.element())?, head.align().bytes());
                let starts_dead = self.locals[inst.index()] == Local::Scoped;
                return Some(Kind::Alloca { size, count: self.operand(inst, 0)?, align, starts_dead });
            }
            Opcode::Load => (operands[0], inst.value()),
            Opcode::Store => (operands[1], operands[0]),
            _ => (operands[0], operands[1]),
        };
        let attachments = body.notes(inst).attachments;
        let access = Box::new(Access {
            pointer: self.slot(pointer)?,
            shape: self.shape(moved).filter(|shape| !shape.is_packed)?,
            align: head.align().bytes(),
            is_volatile: head.flags.contains(Flags::VOLATILE),
            is_invariant: module.metadata.attached(attachments, AttachmentKind::INVARIANT_LOAD).is_some(),
            facts: self.attached_facts(inst),
            attachments,
            site: self.reader.tables.new_sites(1),
        });
        Some(match head.op {
            Opcode::Load => Kind::Load(access),
            Opcode::Store => Kind::Store(access, self.operand(inst, 0)?),
            Opcode::AtomicRmw => Kind::Update(access, head.atomic().operation, self.operand(inst, 1)?),
            _ => Kind::Exchange(access, self.pair(inst, 1)?),
        })
    }

    fn attached_facts(&self, inst: Inst) -> Facts {
        let mut facts = Facts::default();
        facts.attach(self.reader.module, self.body.notes(inst).attachments);
        facts
    }

    fn terminator(&mut self, inst: Inst) -> Option<Kind> {
        let (body, module) = (self.body, self.reader.module);
        let target = |index| body.target(inst, index);
        Some(match body.op(inst) {
            Opcode::Ret if body.operands(inst).is_empty() => Kind::Return(Slot(0)),
            Opcode::Ret => Kind::Return(self.operand(inst, 0)?),
            Opcode::Br => Kind::Jump(self.edge(inst, target(0))?),
            Opcode::CondBr => Kind::Branch(
                self.operand(inst, 0)?,
                Box::new([self.edge(inst, target(1))?, self.edge(inst, target(2))?]),
            ),
            Opcode::Switch => {
                let case = |(case, block)| Some((module.scalar_bits(case)?, self.edge(inst, block)?));
                let mut cases = body.cases(inst).map(case).collect::<Option<Box<_>>>()?;
                cases.sort_by_key(|&(case, _)| case);
                Kind::Switch(self.operand(inst, 0)?, cases, Some(Box::new(self.edge(inst, target(1))?)))
            }
            Opcode::IndirectBr => {
                let taken = module.frozen(body.id()).taken_blocks().iter().map(|&block| Block(block)).enumerate();
                let listed = taken.filter(|(_, block)| body.operands(inst).contains(&block.value()));
                let case = |(slot, block)| Some((self.reader.block_address(body.id(), slot), self.edge(inst, block)?));
                let cases = listed.map(case).collect::<Option<_>>()?;
                Kind::Switch(self.operand(inst, 0)?, cases, None)
            }
            Opcode::Resume if self.lane_count(self.ty(body.operand(inst, 0)))? == 2 => {
                Kind::Resume(self.operand(inst, 0)?)
            }
            Opcode::Unreachable => Kind::Unreachable,
            _ => Kind::Unsupported("a kind of exception handling that the checker does not know"),
        })
    }

    fn edge(&mut self, from: Inst, block: Block) -> Option<Edge> {
        let (body, mut moves) = (self.body, Vec::new());
        for phi in body.phis(block) {
            let (to, from) = (self.slot(phi.value())?, self.slot(body.incoming_from(phi, body.block_of(from))?)?);
            moves.extend((0..self.lane_count(body.head(phi).ty)?).map(|lane| (to.plus(lane), from.plus(lane))));
        }
        let number = *self.edge_numbers.entry([body.block_of(from), block]).or_insert_with(|| {
            self.edges.push(block.0);
            self.edges.len() as u32 - 1
        });
        Some(Edge { number, block: block.0, moves: moves.into() })
    }
}
