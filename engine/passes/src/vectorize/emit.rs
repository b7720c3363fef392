//! From a graph to instructions. See [`emit`].

use irmill_ir::{AttachmentKind, Const, Func, Head, Inst, Intrinsic, Opcode, TypeId, Value};
use smallvec::{SmallVec, smallvec};

use super::graph::{Graph, Memory, Node, NodeId, Op, Place};
use crate::edit::Builder;

type Values = SmallVec<[Value; 8]>;

/// Makes the graph's live nodes, each before the instruction that `locate` gives for its place, and returns their
/// values by node. Phis get their operands last, so any cycle can be made.
pub fn emit(func: &mut Func, graph: &Graph, locate: &impl Fn(Place) -> Inst) -> Vec<Value> {
    let (live, mut values) = (graph.live(), vec![Value::NONE; graph.len()]);
    let mut work: Vec<NodeId> = live.iter().rev().copied().collect();
    while let Some(&id) = work.last() {
        let node = &graph[id];
        let inputs = if matches!(node.op, Op::Phi(_)) { &[] } else { &node.inputs[..] };
        if let Some(&missing) = inputs.iter().find(|input| values[input.index()].is_none()) {
            work.push(missing);
            continue;
        }
        work.pop();
        if values[id.index()].is_none() {
            let (inputs, first_new): (Values, _) = (inputs.iter().map(|id| values[id.index()]).collect(), func.rows());
            values[id.index()] = make(&mut Builder::new(func, locate(node.place)), node, &inputs);
            if let Some(location) = node.location.get() {
                (first_new..func.rows()).for_each(|row| func.notes_mut(Inst::new(row)).location = location);
            }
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
    let module = &mut *builder.func.module;
    let ty = if node.lanes == 1 { node.lane } else { module.types.vector(node.lane, node.lanes) };
    match node.op {
        Op::Value(value) => value,
        Op::Pending => unreachable!("a value was not supplied"),
        Op::Const(bits) => module.scalar_from_bits(ty, bits.into()),
        Op::LaneNumbers => {
            let numbers: Values = (0..node.lanes).map(|lane| module.int(node.lane, lane.into())).collect();
            module.add_constant(ty, Const::Aggregate(&numbers))
        }
        Op::Same => inputs[0],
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
        Op::Phi(_) => {
            let block = builder.func.block_of(builder.before);
            builder.func.add_phi(block, ty).into()
        }
    }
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
