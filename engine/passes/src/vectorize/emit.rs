//! From a graph to instructions. See [`emit`].

use irmill_ir::{
    Align, AttachmentKind, Block, Const, Flags, Func, Head, Inst, Intrinsic, Md, Opcode, Predicate, TypeId, Value,
};
use smallvec::{SmallVec, smallvec};

use super::graph::{Graph, Memory, Node, NodeId, Op, Place};
use super::target::lane_bytes;
use crate::edit::cfg::move_tail;
use crate::edit::{Builder, constant_array};

type Values = SmallVec<[Value; 8]>;

/// Makes the graph's live nodes, each before the instruction that `locate` gives for its place, and returns their
/// values by node. Phis get their operands last, so any cycle can be made.
pub fn emit(func: &mut Func, graph: &Graph, locate: &impl Fn(Place) -> Inst) -> Vec<Value> {
    let (live, mut values) = (graph.schedule(), vec![Value::NONE; graph.len()]);
    for &id in &live {
        let node = &graph[id];
        let inputs = if matches!(node.op, Op::Phi(_)) { &[] } else { &node.inputs[..] };
        let (inputs, first_new): (Values, _) = (inputs.iter().map(|id| values[id.index()]).collect(), func.rows());
        values[id.index()] = make(&mut Builder::new(func, locate(node.place)), node, &inputs);
        if let Some(location) = node.location.get() {
            (first_new..func.rows()).for_each(|row| func.notes_mut(Inst::new(row)).location = location);
        }
    }
    for id in live {
        let (Op::Phi(sources), Some(phi)) = (&graph[id].op, values[id.index()].as_inst()) else { continue };
        for (&source, input) in sources.iter().zip(&graph[id].inputs) {
            let from = func.block_of(locate(source));
            func.add_incoming(phi, values[input.index()], from);
        }
    }
    values
}

fn make(builder: &mut Builder, node: &Node, inputs: &[Value]) -> Value {
    let input_type = inputs.first().map_or(TypeId::VOID, |&input| builder.func.ty(input));
    let module = &mut *builder.func.module;
    let ty = if node.lanes == 1 { node.lane } else { module.types.vector(node.lane, node.lanes) };
    match node.op {
        Op::Value(value) => value,
        Op::Pending => unreachable!("a value was not supplied"),
        Op::Const(bits) => module.scalar_from_bits(ty, bits.into()),
        Op::Spare => {
            let (head, one) = (Head::new(Opcode::Alloca, TypeId::PTR).with_element(TypeId::I64), Value::index(1));
            let top = builder.func.first_non_phi(builder.func.entry());
            builder.func.insert(top, head.with_align(Align::of_offset(8)), &[one]).into()
        }
        Op::Same => inputs[0],
        Op::IsClass(classes) => builder.is_class(inputs[0], classes),
        // The code generator would branch on a lane's condition to get at the address sooner.
        Op::Apply(head) if head.op == Opcode::Select && ty == TypeId::PTR => {
            let (nothing, select) =
                (module.metadata.add(Md::tuple(&[])), builder.func.insert(builder.before, head.with_type(ty), inputs));
            builder.func.attach(select, AttachmentKind::UNPREDICTABLE, nothing);
            select.into()
        }
        Op::Apply(head) => put(builder, head.with_type(ty), inputs),
        Op::Call(kind, flags) => {
            let mut types = inputs.iter().map(|&input| builder.func.ty(input));
            let overload = types.find(|&ty| builder.func.module.types.is_vector(ty)).unwrap_or(ty);
            let (head, callee) = builder.func.intrinsic_head(kind, &[overload], ty, inputs);
            let operands: Values = [callee].into_iter().chain(inputs.iter().copied()).collect();
            put(builder, head.with_flags(flags), &operands)
        }
        Op::Splat if inputs[0].is_const() => module.splat(ty, inputs[0]),
        Op::Splat => {
            let first = build(builder, node, ty, inputs);
            shuffle(builder, ty, &[first], (0..node.lanes).map(|_| 0))
        }
        Op::Build => build(builder, node, ty, inputs),
        Op::Extract(lane) => extract(builder.func, builder.before, inputs[0], lane),
        Op::Count if module.types.scalar(input_type) == TypeId::I8 => {
            let words = module.types.shaped_like(input_type, TypeId::I32);
            let terms = put(builder, Head::new(Opcode::ZExt, words), inputs);
            let sum = builder.call(Intrinsic::ReduceAdd, &[words], TypeId::I32, &[terms]);
            builder.resize(sum, ty, false)
        }
        Op::SetLanes => {
            let order =
                |bits: u32| (0..8).rev().filter(|lane| bits >> lane & 1 != 0).fold(0, |order, lane| order << 8 | lane);
            let orders: Vec<Value> = (0..256).map(|bits| module.int(TypeId::I64, order(bits))).collect();
            let (table, bytes) = (constant_array(module, TypeId::I64, &orders), module.types.vector(TypeId::I8, 8));
            let bits = put(builder, Head::new(Opcode::BitCast, TypeId::I8), inputs);
            let row = builder.resize(bits, TypeId::I64, false);
            let address = put(builder, Head::new(Opcode::Gep, TypeId::PTR).with_element(TypeId::I64), &[table, row]);
            let order = builder.load(bytes, address, Align::ONE);
            put(builder, Head::new(Opcode::ZExt, ty), &[order.into()])
        }
        Op::Count => {
            let lanes = builder.func.module.types.lanes(builder.func.ty(inputs[0])).expect("a mask");
            let bits = builder.func.module.types.int(lanes);
            let bits = put(builder, Head::new(Opcode::BitCast, bits), inputs);
            let bits = builder.resize(bits, TypeId::I64, false);
            let count = builder.intrinsic(Intrinsic::Ctpop, &[bits]);
            builder.resize(count, ty, false)
        }
        // The code generator makes one shuffle of this.
        Op::Lookup => {
            let entry = |lane| {
                let index = extract(builder.func, builder.before, inputs[1], lane);
                put(builder, Head::new(Opcode::ExtractElement, node.lane), &[inputs[0], index])
            };
            let entries: Values = (0..node.lanes).map(entry).collect();
            build(builder, node, ty, &entries)
        }
        Op::Shuffle(ref mask) => shuffle(builder, ty, inputs, mask.iter().map(|&lane| lane.into())),
        Op::Load(memory) => match *inputs {
            [address, mask] => {
                let rest = module.poison(ty);
                builder.call(Intrinsic::MaskedLoad, &[ty, TypeId::PTR], ty, &[address, mask, rest])
            }
            _ => access(builder, Head::new(Opcode::Load, ty), inputs, memory),
        },
        Op::Store(memory) => match inputs {
            [_, _, _] => builder.call(Intrinsic::MaskedStore, &[ty, TypeId::PTR], TypeId::VOID, inputs),
            _ => access(builder, Head::new(Opcode::Store, TypeId::VOID), inputs, memory),
        },
        // The mask's bits mark the place for `expand_store`.
        Op::StoreEach(..) => {
            let bits = module.types.int(node.lanes);
            builder.func.insert(builder.before, Head::new(Opcode::BitCast, bits), &inputs[2..]).into()
        }
        Op::Phi(_) => {
            let block = builder.func.block_of(builder.before);
            builder.func.add_phi(block, ty).into()
        }
    }
}

/// Makes the loop of an [`Op::StoreEach`], once the block that it stands in has its edges. Returns the loop's block.
pub fn expand_store(func: &mut Func, graph: &Graph, id: NodeId, values: &[Value]) -> Option<Block> {
    let Op::StoreEach(memory, stride) = graph[id].op else { return None };
    let mark = values[id.index()].as_inst()?;
    let (top, after, location) = (func.block_of(mark), func.next(mark)?, func.notes(mark).location);
    let each = func.add_block_after(top);
    let rest = func.add_block_after(each);
    move_tail(func, after, rest);
    let [enter, repeat] = [top, each].map(|block| func.append_jump(block, rest));
    let branch_on = |builder: &mut Builder, bits| {
        let none = builder.int(TypeId::I64, 0);
        let operands = [builder.compare(Predicate::Eq, bits, none), rest.value(), each.value()];
        builder.func.redefine(builder.before, Head::new(Opcode::CondBr, TypeId::VOID), &operands);
    };
    [enter, repeat].into_iter().for_each(|jump| func.notes_mut(jump).location = location);
    let mut builder = Builder::new(func, enter);
    let all = builder.resize(mark.into(), TypeId::I64, false);
    branch_on(&mut builder, all);
    let [stored, first] = [0, 1].map(|index| graph[id].inputs[index]);
    let is_run = graph[stored].lanes > 1 && graph[first].lanes == 1 && lane_bytes(graph[stored].lane) == Some(stride);
    let operands = [stored, first].map(|input| values[input.index()]);
    let way_in = if is_run { store_if_full(func, mark, [each, rest], operands, memory) } else { top };

    let left = func.add_phi(each, TypeId::I64);
    func.add_incoming(left, all, way_in);
    let mut builder = Builder::new(func, repeat);
    let lane = builder.intrinsic(Intrinsic::Cttz, &[left.into(), Value::TRUE]);
    let [value, mut address] = [0, 1].map(|index| graph[id].inputs[index]).map(|input| match graph[input].lanes {
        1 => values[input.index()],
        _ => put(&mut builder, Head::new(Opcode::ExtractElement, graph[input].lane), &[values[input.index()], lane]),
    });
    if stride != 0 {
        let bytes = builder.binary_by(Opcode::Mul, Flags::NONE, lane, stride.into());
        address = builder.offset(address, bytes, Flags::NONE);
    }
    access(&mut builder, Head::new(Opcode::Store, TypeId::VOID), &[value, address], memory);
    let minus_one = builder.int(TypeId::I64, -1);
    let lower = put(&mut builder, Head::new(Opcode::Add, TypeId::I64), &[left.into(), minus_one]);
    let others = put(&mut builder, Head::new(Opcode::And, TypeId::I64), &[left.into(), lower]);
    builder.func.add_incoming(left, others, each);
    branch_on(&mut builder, others);
    Some(each)
}

/// Lets one store stand for the loop over the lanes where all are set, as in the opaque part of a sprite. Returns the
/// block that now leads to that loop.
fn store_if_full(func: &mut Func, bits: Inst, [each, rest]: [Block; 2], operands: [Value; 2], memory: Memory) -> Block {
    let (test, whole) = (func.add_block_before(each), func.add_block_before(each));
    let enter = func.terminator(func.block_of(bits));
    func.replace_operand(enter, each.into(), test.into());
    let [choose, leave] = [(test, each), (whole, rest)].map(|(from, to)| func.append_jump(from, to));
    [choose, leave].into_iter().for_each(|jump| func.notes_mut(jump).location = func.notes(bits).location);
    let (ty, mut builder) = (func.ty(bits), Builder::new(func, choose));
    let full = builder.int(ty, -1);
    let ways = [builder.compare(Predicate::Eq, bits.into(), full), whole.into(), each.into()];
    func.redefine(choose, Head::new(Opcode::CondBr, TypeId::VOID), &ways);
    access(&mut Builder::new(func, leave), Head::new(Opcode::Store, TypeId::VOID), &operands, memory);
    test
}

/// Only constants are folded: looking through an operand could find a scalar that is on its way out.
fn put(builder: &mut Builder, head: Head, operands: &[Value]) -> Value {
    match operands.iter().all(|operand| operand.is_const()) {
        true => builder.emit(head, operands),
        false => builder.func.insert(builder.before, head, operands).into(),
    }
}

fn access(builder: &mut Builder, head: Head, operands: &[Value], memory: Memory) -> Value {
    let inst = builder.func.insert(builder.before, head.with_align(memory.align), operands);
    builder.func.attach(inst, AttachmentKind::TBAA, memory.type_tag);
    inst.into()
}

/// A vector whose first lanes are these, and whose others are poison.
fn build(builder: &mut Builder, node: &Node, ty: TypeId, scalars: &[Value]) -> Value {
    let mut constants: Values = smallvec![builder.func.module.poison(node.lane); node.lanes as usize];
    constants
        .iter_mut()
        .zip(scalars)
        .filter(|(_, scalar)| scalar.is_const())
        .for_each(|(lane, &scalar)| *lane = scalar);
    let start = builder.func.module.add_constant(ty, Const::Aggregate(&constants));
    (0..).zip(scalars).filter(|(_, scalar)| !scalar.is_const()).fold(start, |vector, (lane, &scalar)| {
        let lane = builder.int(TypeId::I64, lane);
        put(builder, Head::new(Opcode::InsertElement, ty), &[vector, scalar, lane])
    })
}

pub fn extract(func: &mut Func, before: Inst, vector: Value, lane: u32) -> Value {
    let (ty, lane) = (func.module.types.scalar(func.ty(vector)), func.module.int(TypeId::I64, lane.into()));
    func.insert(before, Head::new(Opcode::ExtractElement, ty), &[vector, lane]).into()
}

fn shuffle(builder: &mut Builder, ty: TypeId, inputs: &[Value], mask: impl Iterator<Item = u32>) -> Value {
    let (mask, input_type): (Values, _) = (mask.map(Value::index).collect(), builder.func.ty(inputs[0]));
    let module = &mut *builder.func.module;
    let mask_type = module.types.vector(TypeId::I32, mask.len() as u32);
    let mask = module.add_constant(mask_type, Const::Aggregate(&mask));
    let second = inputs.get(1).copied().unwrap_or_else(|| module.poison(input_type));
    put(builder, Head::new(Opcode::ShuffleVector, ty), &[inputs[0], second, mask])
}
