//! Makes the instructions of a form.

use irmill_ir::{AttachmentKind, AttrList, Const, Flags, Func, Head, Inst, Intrinsic, MdId, Opcode, TypeId, Value};
use irmill_search::{Form, Kind, Node, Op, Sort};
use smallvec::SmallVec;

use super::cone::Extractor;
use crate::edit::Builder;

/// The value that stands for `root`. There is one form for all lanes, or one for each.
pub fn build(func: &mut Func, extractor: &Extractor, root: Inst, forms: &[Form]) -> Value {
    let (form, mut values) = (&forms[0], extractor.values.clone());
    for (at, inst) in values.iter().enumerate().filter_map(|(at, value)| Some((at, value.as_inst()?))) {
        if form.reused >> at & 1 != 0 && extractor.is_operation(inst) {
            make_plain(func, inst, form.stripped >> at & 1 != 0);
        }
    }
    let type_of = |func: &mut Func, sort: Sort| match extractor.types.iter().find(|&&(known, _)| known == sort) {
        Some(&(_, ty)) => ty,
        None => {
            let shape = func.head(root).ty;
            func.module.types.shaped_like(shape, TypeId::I1)
        }
    };
    for (at, node) in form.nodes.iter().enumerate() {
        let ty = type_of(func, node.sort);
        let args: SmallVec<[Value; 3]> = node.args().map(|arg| values[arg]).collect();
        values.push(match node.constant() {
            Some(_) if node.sort.kind == Kind::Opaque => func.module.zero(ty),
            Some(_) => constant(func, ty, forms.iter().filter_map(|form| form.nodes[at].constant())),
            None => operation(&mut Builder::new(func, root), node, ty, &args),
        });
    }
    values[form.result]
}

/// Takes from an instruction the ways to be poison that the proof did not allow for.
fn make_plain(func: &mut Func, inst: Inst, loses_flags: bool) {
    let mut head = func.head(inst);
    if head.op == Opcode::Call {
        head = head.with_signature(func.module.signature_with_attrs(head.signature(), AttrList::EMPTY));
        func.attach(inst, AttachmentKind::RANGE, MdId::NULL);
        if loses_flags && matches!(func.intrinsic(inst), Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz) {
            func.set_operand(inst, 2, Value::FALSE);
        }
    }
    func.set_head(inst, if loses_flags { head.with_flags(Flags::NONE) } else { head });
}

fn constant(func: &mut Func, ty: TypeId, lanes: impl Iterator<Item = u64>) -> Value {
    let scalar = func.module.types.scalar(ty);
    match &lanes.map(|bits| func.module.scalar_from_bits(scalar, bits.into())).collect::<SmallVec<[Value; 4]>>()[..] {
        &[lane] => func.module.splat(ty, lane),
        lanes => func.module.add_constant(ty, Const::Aggregate(lanes)),
    }
}

fn operation(builder: &mut Builder, node: &Node, ty: TypeId, args: &[Value]) -> Value {
    match node.op {
        Op::Plain(op) => builder.emit(Head::new(op, ty).with_flags(node.flags), args),
        Op::Compare(predicate) => builder.emit(Head::compare(predicate, ty).with_flags(node.flags), args),
        Op::IsClass(classes) => builder.is_class(args[0], classes),
        Op::Call(intrinsic @ (Intrinsic::Abs | Intrinsic::Ctlz | Intrinsic::Cttz)) => {
            builder.intrinsic(intrinsic, &[args[0], Value::bool(node.flags.contains(Flags::NSW))])
        }
        Op::Call(intrinsic @ (Intrinsic::SCmp | Intrinsic::UCmp)) => {
            builder.call(intrinsic, &[ty, builder.func.ty(args[0])], ty, args)
        }
        Op::Call(intrinsic) => builder.intrinsic(intrinsic, args),
        op => unreachable!("no form makes {op:?}"),
    }
}
