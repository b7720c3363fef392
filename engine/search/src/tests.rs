//! The circuits against the constant folder, and the proof against guesses that are known to be wrong.

use irmill_analysis::floats::Classes;
use irmill_ir::{Flags, Intrinsic, Opcode, Predicate};

use crate::circuit::{Meaning, constant};
use crate::diagram::{Bit, Diagram};
use crate::proof::{Outcome, Prover};
use crate::samples::{apply, breaks, special_floats};
use crate::{Cone, Effort, Form, Input, Kind, Node, Op, Sort, shorten};

fn assert_agrees(node: &Node, args: [u64; 3]) {
    let clean =
        |bits| Meaning { bits: constant(bits, node.from.width.into()), poison: Bit::FALSE, undefined: Bit::FALSE };
    let meaning = Diagram::new(1).meaning(node, &args.map(clean).iter().take(node.args().count()).collect::<Vec<_>>());
    let value = apply(node.op, node.sort, node.from, args);
    let is_broken = breaks(node, args, value);
    assert_eq!(meaning.poison == Bit::TRUE || meaning.undefined == Bit::TRUE, is_broken, "{node:?} on {args:?}");
    assert!(is_broken || meaning.bits == constant(value, node.sort.width.into()), "{node:?} on {args:?}");
}

#[test]
fn integer_circuits_agree_with_the_folder() {
    use {Intrinsic::*, Opcode::*};
    let mut rng = fastrand::Rng::with_seed(1);
    for width in [1, 2, 3, 4, 7, 16, 33, 64] {
        let sort = Sort::int(width);
        let mut nodes = Vec::new();
        let mut add = |op, to, arity, flags: &[Flags]| {
            for &flags in flags.iter().chain([&Flags::NONE]) {
                let mut node = Node::new(op, to, sort, &[0, 1, 2][..arity]);
                node.flags = flags;
                nodes.push(node);
            }
        };
        [Add, Sub, Mul, Shl]
            .into_iter()
            .for_each(|op| add(Op::Plain(op), sort, 2, &[Flags::NUW, Flags::NSW, Flags::NO_WRAP]));
        [UDiv, SDiv, LShr, AShr].into_iter().for_each(|op| add(Op::Plain(op), sort, 2, &[Flags::EXACT]));
        [URem, SRem, And, Xor].into_iter().for_each(|op| add(Op::Plain(op), sort, 2, &[]));
        add(Op::Plain(Or), sort, 2, &[Flags::DISJOINT]);
        add(Op::Plain(Opcode::Trunc), Sort::int(width.div_ceil(2)), 1, &[Flags::NUW, Flags::NSW]);
        add(Op::Plain(ZExt), Sort::int(64), 1, &[Flags::NNEG]);
        add(Op::Plain(SExt), Sort::int(64), 1, &[]);
        Predicate::ALL[16..]
            .iter()
            .for_each(|&predicate| add(Op::Compare(predicate), Sort::BOOL, 2, &[Flags::SAMESIGN]));
        [UMin, UMax, SMin, SMax, UAddSat, USubSat, SAddSat, SSubSat]
            .into_iter()
            .for_each(|call| add(Op::Call(call), sort, 2, &[]));
        [Abs, Ctlz, Cttz].into_iter().for_each(|call| add(Op::Call(call), sort, 1, &[Flags::NSW]));
        [Ctpop, BitReverse, if width % 16 == 0 { Bswap } else { Ctpop }]
            .into_iter()
            .for_each(|call| add(Op::Call(call), sort, 1, &[]));
        [Fshl, Fshr].into_iter().for_each(|call| add(Op::Call(call), sort, 3, &[]));
        [SCmp, UCmp].into_iter().for_each(|call| add(Op::Call(call), Sort::int(8), 2, &[]));
        for (op, flag) in [Add, Sub, Mul].into_iter().flat_map(|op| [(op, Flags::NUW), (op, Flags::NSW)]) {
            add(Op::Overflows(op, flag), Sort::BOOL, 3, &[]);
        }
        for node in &nodes {
            for case in 0..256 {
                let mut draw = || {
                    (sort.signed(rng.u64(..))
                        >> rng.u8(..width).max(rng.u8(..width)).min(if case % 4 == 0 { 0 } else { 63 }))
                        as u64
                };
                let args = if width <= 4 { [case, case >> 4, draw()] } else { [draw(), draw(), draw()] };
                assert_agrees(node, args.map(|bits| bits & sort.mask()));
            }
        }
    }
}

#[test]
fn float_circuits_agree_with_the_processor() {
    let sort = Sort { width: 32, kind: Kind::Float(23) };
    for (a, b) in special_floats(sort).flat_map(|a| special_floats(sort).map(move |b| (a, b))) {
        let order = f32::from_bits(a as u32).partial_cmp(&f32::from_bits(b as u32));
        let order = order.map_or(Predicate::Uno, |order| {
            [Predicate::Olt, Predicate::Oeq, Predicate::Ogt][(order as i8 + 1) as usize]
        });
        for (&predicate, flags) in
            Predicate::ALL[..16].iter().zip([Flags::NONE, Flags::NNAN, Flags::NONE, Flags::NINF].into_iter().cycle())
        {
            let mut node = Node::new(Op::Compare(predicate), Sort::BOOL, sort, &[0, 1]);
            assert_eq!(apply(node.op, node.sort, sort, [a, b, 0]), u64::from(predicate as u8 & order as u8 != 0));
            assert_agrees(&node, [a, b, 0]);
            node.flags = flags;
            assert_agrees(&node, [a, b, 0]);
        }
        assert_agrees(&Node::new(Op::Call(Intrinsic::CopySign), sort, sort, &[0, 1]), [a, b, 0]);
        Classes::all()
            .iter()
            .for_each(|class| assert_agrees(&Node::new(Op::IsClass(class), Sort::BOOL, sort, &[0]), [a, 0, 0]));
    }
}

/// A cone over two inputs of a sort, which are nodes 0 and 1.
fn cone(sort: Sort, input: Input, operations: &[Node]) -> Cone {
    let nodes = [0, 1].map(|input| Node::leaf(Op::Input(input), sort)).into_iter().chain(operations.iter().copied());
    let removable = operations.iter().enumerate().map(|(at, node)| u32::from(!node.is_leaf()) << (at + 2)).sum();
    Cone { nodes: nodes.collect(), inputs: [input; 2][..].into(), removable, given: [0; 2] }
}

#[test]
fn a_form_may_not_read_undef_twice() {
    let sort = Sort::int(8);
    let operations = [Node::leaf(Op::Constant(1), sort), Node::new(Op::Plain(Opcode::Shl), sort, sort, &[0, 2])];
    let doubled =
        Form { nodes: vec![Node::new(Op::Plain(Opcode::Add), sort, sort, &[0, 0])], result: 4, ..Form::default() };
    for may_be_undef in [false, true] {
        let cone = cone(sort, Input { may_be_undef, ..Input::ANY }, &operations);
        assert_eq!(matches!(Prover::new(&cone, 10_000).judge(&doubled), Outcome::Proved(_)), !may_be_undef);
    }
}

#[test]
fn a_form_may_not_let_poison_through() {
    let sort = Sort::BOOL;
    let cone = cone(
        sort,
        Input::ANY,
        &[Node::leaf(Op::Constant(0), sort), Node::new(Op::Plain(Opcode::Select), sort, sort, &[0, 1, 2])],
    );
    let bitwise =
        Form { nodes: vec![Node::new(Op::Plain(Opcode::And), sort, sort, &[1, 0])], result: 4, ..Form::default() };
    let Outcome::Proved(form) = Prover::new(&cone, 10_000).judge(&bitwise) else {
        panic!("the select itself is a variant")
    };
    let last = form.nodes[form.result - 4];
    assert_eq!((last.op, last.args().next()), (Op::Plain(Opcode::Select), Some(0)));
}

/// Whether a node is poison, and else its value.
fn run(nodes: &[Node], at: usize, inputs: [u64; 2]) -> Option<u64> {
    let node = &nodes[at];
    let arg = |index: usize| node.args().nth(index).map_or(Some(0), |arg| run(nodes, arg, inputs));
    match node.op {
        Op::Input(input) => Some(inputs[usize::from(input)]),
        Op::Plain(Opcode::Select) => arg(2 - arg(0)? as usize),
        _ => {
            let args = [arg(0)?, arg(1)?, arg(2)?];
            Some(apply(node.op, node.sort, node.from, args)).filter(|&value| !breaks(node, args, value))
        }
    }
}

#[test]
fn forms_of_random_cones_are_right_on_all_inputs() {
    use Opcode::*;
    let (mut rng, sort, mut found) = (fastrand::Rng::with_seed(2), Sort::int(5), 0);
    for _ in 0..600 {
        let mut operations =
            vec![Node::leaf(Op::Constant(rng.u64(..32)), sort), Node::leaf(Op::Constant(rng.u64(..5)), sort)];
        for at in [4, 6, 8] {
            let (op, flag) = rng
                .choice([
                    (Add, Flags::NSW),
                    (Sub, Flags::NUW),
                    (Shl, Flags::NUW),
                    (LShr, Flags::EXACT),
                    (Or, Flags::DISJOINT),
                    (And, Flags::NONE),
                    (Xor, Flags::NONE),
                    (Mul, Flags::NSW),
                ])
                .unwrap();
            let mut binary = Node::new(Op::Plain(op), sort, sort, &[if at == 4 { 0 } else { at - 2 }, rng.usize(..4)]);
            binary.flags = if rng.bool() { flag } else { Flags::NONE };
            let predicate = Predicate::ALL[rng.usize(16..26)];
            operations.extend([binary, Node::new(Op::Compare(predicate), Sort::BOOL, sort, &[at, rng.usize(..4)])]);
        }
        operations.push(Node::new(Op::Plain(Select), sort, Sort::BOOL, &[5 + 2 * rng.usize(..3), 8, rng.usize(..5)]));
        let cone = cone(sort, Input::ANY, &operations);
        let Some(form) = shorten(&cone, Effort::Thorough) else { continue };
        let mut after = [&cone.nodes[..], &form.nodes].concat();
        crate::cone::members(form.stripped.into()).for_each(|at| after[at].flags = Flags::NONE);
        for inputs in (0..1024).map(|both| [both % 32, both / 32]) {
            let wanted = run(&cone.nodes, cone.root(), inputs);
            assert!(wanted.is_none() || run(&after, form.result, inputs) == wanted, "{cone:?}\n{form:?}\n{inputs:?}");
        }
        found += 1;
    }
    assert!(found > 300, "only {found} forms were found");
}
