//! Proves that a form may stand for a cone's root: wherever all that is known holds, and the root is neither undefined
//! nor poison, the form is the same value. A form divides by safe constants only, so it is never undefined.

use irmill_ir::{Flags, Intrinsic, Opcode};
use smallvec::SmallVec;

use crate::circuit::Meaning;
use crate::cone::{Cone, Form, Node, Op, Sort, members};
use crate::diagram::{Bit, Diagram};

/// How many values the uses of one undef input may see, and how many ways the root's uses may choose among them.
const MAX_COPIES: usize = 4;
const MAX_CHOICES: usize = 81;

pub enum Outcome {
    /// The guess, or a variant of it that makes less poison.
    Proved(Form),
    /// With the values of the inputs for which it differs.
    Refuted(Vec<Vec<u64>>),
    /// It has the right values, but not for poison or undef.
    Rejected,
    TooHard,
}

pub struct Prover<'c> {
    cone: &'c Cone,
    diagram: Diagram,
    /// By input, the level of its lowest bit.
    levels: Vec<u32>,
    /// By node.
    source: Vec<Meaning>,
    /// All that is known.
    premise: Bit,
}

/// Diagrams stay small if bits that meet have nearby levels, and what chooses between bits is decided first.
fn levels(cone: &Cone) -> Vec<u32> {
    const MIDDLE: i32 = 1 << 11;
    let (mut offsets, mut levels, amounts) = ([None; crate::MAX_NODES], vec![0; cone.inputs.len()], cone.amounts());
    for (at, node) in cone.nodes.iter().enumerate().rev() {
        let offset = offsets[at].unwrap_or(MIDDLE);
        let width = i32::from(node.sort.width);
        let amount =
            node.amount().and_then(|amount| cone.nodes[amount].constant()).map(|amount| (amount % width as u64) as i32);
        let moves = match (node.op, amount) {
            (Op::Input(input), _) => {
                let chooses = amounts >> at & 1 != 0 || node.sort == Sort::BOOL;
                levels[usize::from(input)] = if chooses { 2 * MIDDLE as u32 } else { offset as u32 };
                continue;
            }
            (Op::Plain(Opcode::Shl) | Op::Call(Intrinsic::Fshl), Some(amount)) => [amount, amount - width, 0],
            (Op::Call(Intrinsic::Fshr), Some(amount)) => [width - amount, -amount, 0],
            (_, Some(amount)) => [-amount, 0, 0],
            _ => [0; 3],
        };
        node.args().zip(moves).for_each(|(arg, moved)| _ = offsets[arg].get_or_insert(offset + moved));
    }
    levels
}

fn variable(level: u32, input: usize, copy: usize) -> u32 {
    (level * crate::MAX_NODES as u32 + input as u32) * MAX_COPIES as u32 + copy as u32 + 1
}

/// The level of the variables that say which inputs are poison.
const POISON_LEVEL: u32 = 1 << 13;

impl<'c> Prover<'c> {
    pub fn new(cone: &'c Cone, steps: u32) -> Self {
        let mut prover =
            Self { cone, diagram: Diagram::new(steps), levels: levels(cone), source: Vec::new(), premise: Bit::TRUE };
        for node in &cone.nodes {
            let meaning = match node.op {
                Op::Input(input) => prover.input(input.into(), node.sort, 0),
                _ => prover
                    .diagram
                    .meaning(node, &node.args().map(|arg| &prover.source[arg]).collect::<SmallVec<[_; 3]>>()),
            };
            prover.source.push(meaning);
        }
        for (at, truth) in cone.givens() {
            let Meaning { bits, poison, .. } = &prover.source[at];
            let fails = prover.diagram.or(*poison, if truth { !bits[0] } else { bits[0] });
            prover.premise = prover.diagram.and(prover.premise, !fails);
        }
        prover
    }

    /// One of the values that an input is seen to have. What is known of it joins the premise.
    fn input(&mut self, index: usize, sort: Sort, copy: usize) -> Meaning {
        let (input, diagram) = (&self.cone.inputs[index], &mut self.diagram);
        let bit = |position: u8| match (input.zeros >> position & 1, input.ones >> position & 1) {
            (1, _) => Bit::FALSE,
            (_, 1) => Bit::TRUE,
            _ => diagram.variable(variable(self.levels[index] + u32::from(position), index, copy)),
        };
        let bits: Vec<Bit> = (0..sort.width).map(bit).collect();
        let poison = if input.may_be_poison { diagram.variable(variable(POISON_LEVEL, index, 0)) } else { Bit::FALSE };
        let conforms = diagram.conforms(input, sort, &bits);
        let conforms = diagram.or(poison, conforms);
        self.premise = diagram.and(self.premise, conforms);
        Meaning { bits, poison, undefined: Bit::FALSE }
    }

    pub fn judge(&mut self, guess: &Form) -> Outcome {
        let outcome = self.find_outcome(guess);
        if self.diagram.steps_left == 0 { Outcome::TooHard } else { outcome }
    }

    fn find_outcome(&mut self, guess: &Form) -> Outcome {
        let (root, target) = (self.source[self.cone.root()].clone(), self.target(guess));
        let is_free = self.diagram.or(root.poison, root.undefined);
        let care = self.diagram.and(self.premise, !is_free);
        let inputs = self.cone.nodes.iter().zip(&self.source).filter(|(node, _)| node.is_leaf());
        let has_poison = self.diagram.any(inputs.map(|(_, input)| input.poison));
        let mut differs_in_poison = false;
        // Bit by bit, since the diagram of all differences may be far larger than any of them.
        for position in (0..root.bits.len()).rev() {
            let difference = self.difference(&root, &target, position);
            let wrong = self.diagram.and(care, difference);
            match self.diagram.and(wrong, !has_poison) {
                Bit::FALSE => differs_in_poison |= wrong != Bit::FALSE,
                wrong => return Outcome::Refuted([false, true].map(|preferred| self.example(wrong, preferred)).into()),
            }
        }
        for form in variants(self.cone, guess).filter(|_| !differs_in_poison) {
            let poison = self.target(&form).poison;
            if self.diagram.and(care, poison) == Bit::FALSE && self.holds_for_undef(&form) {
                return Outcome::Proved(form);
            }
        }
        Outcome::Rejected
    }

    fn difference(&mut self, root: &Meaning, target: &Meaning, position: usize) -> Bit {
        let differs = self.diagram.xor(root.bits[position], target.bits[position]);
        if !self.cone.ignores_zero_sign() || position + 1 < root.bits.len() {
            return differs;
        }
        let is_zero = self.diagram.equals(&root.bits[..position], 0);
        self.diagram.and(differs, !is_zero)
    }

    /// The inputs for which a function holds, with as many bits as can be at the preferred value.
    fn example(&self, holds: Bit, preferred: bool) -> Vec<u64> {
        let (exceptions, mut values) = (self.diagram.exceptions(holds, preferred), vec![0; self.cone.inputs.len()]);
        for node in &self.cone.nodes {
            let Op::Input(index) = node.op else { continue };
            let (index, input) = (usize::from(index), &self.cone.inputs[usize::from(index)]);
            let is_set =
                |&position: &u32| exceptions.contains(&variable(self.levels[index] + position, index, 0)) != preferred;
            let bits = (0..node.sort.width.into()).filter(is_set).fold(0, |bits, position| bits | 1 << position);
            values[index] = bits & !input.zeros | input.ones;
        }
        values
    }

    /// The cone's nodes as the form leaves them, and then its own.
    fn nodes_of(&self, form: &Form) -> Vec<Node> {
        let mut nodes = [&self.cone.nodes[..], &form.nodes].concat();
        members(form.stripped.into()).for_each(|at| nodes[at].flags = Flags::NONE);
        nodes
    }

    fn target(&mut self, form: &Form) -> Meaning {
        let first_changed = (form.stripped.trailing_zeros() as usize).min(self.source.len());
        let mut meanings = self.source[..first_changed].to_vec();
        for (at, node) in self.nodes_of(form).iter().enumerate().skip(first_changed) {
            let meaning = match node.op {
                Op::Input(_) => self.source[at].clone(),
                _ => self.diagram.meaning(node, &node.args().map(|arg| &meanings[arg]).collect::<SmallVec<[_; 3]>>()),
            };
            meanings.push(meaning);
        }
        meanings.swap_remove(form.result)
    }

    /// A node's meaning if each use of an input sees the copy that `choose` names.
    fn unfolded(&mut self, nodes: &[Node], at: usize, choose: &mut dyn FnMut(usize) -> usize) -> Meaning {
        let node = &nodes[at];
        if let Op::Input(input) = node.op {
            return self.input(input.into(), node.sort, choose(input.into()));
        }
        let args: SmallVec<[Meaning; 3]> = node.args().map(|arg| self.unfolded(nodes, arg, choose)).collect();
        self.diagram.meaning(node, &args.iter().collect::<SmallVec<[_; 3]>>())
    }

    /// Each use of an undef input may see another value. Whichever the form's uses see, the root's must be able to
    /// choose among those so as to allow the result. With one use in the form, that is what has been proved already.
    fn holds_for_undef(&mut self, form: &Form) -> bool {
        let (cone, nodes) = (self.cone, self.nodes_of(form));
        let mut copies = uses_of_inputs(cone, &nodes, form.result);
        copies
            .iter_mut()
            .zip(&cone.inputs)
            .for_each(|(count, input)| *count = if input.may_be_undef { *count.max(&mut 1) } else { 1 });
        if copies.iter().all(|&count| count == 1) {
            return true;
        }
        let uses = uses_of_inputs(cone, &nodes, cone.root());
        if copies.iter().any(|&count| count > MAX_COPIES) || uses.iter().sum::<usize>() > crate::MAX_NODES {
            return false;
        }
        let mut seen = vec![0; copies.len()];
        let target = self.unfolded(&nodes, form.result, &mut |input| {
            seen[input] += 1;
            (seen[input] - 1) % copies[input]
        });
        let choices = copies
            .iter()
            .zip(&uses)
            .fold(1usize, |all, (copies, &uses)| all.saturating_mul(copies.saturating_pow(uses as u32)));
        let mut unexplained = self.premise;
        for mut choice in 0..choices.min(MAX_CHOICES) {
            let root = self.unfolded(&cone.nodes, cone.root(), &mut |input| {
                let rest = choice / copies[input];
                std::mem::replace(&mut choice, rest) % copies[input]
            });
            let differences: Vec<Bit> =
                (0..root.bits.len()).map(|position| self.difference(&root, &target, position)).collect();
            let (is_wrong, is_free) = (
                self.diagram.any(differences.into_iter().chain([target.poison])),
                self.diagram.or(root.poison, root.undefined),
            );
            let is_wrong = self.diagram.and(is_wrong, !is_free);
            unexplained = self.diagram.and(unexplained, is_wrong);
            if unexplained == Bit::FALSE {
                return true;
            }
        }
        false
    }
}

/// By input, the number of paths to it from a node.
fn uses_of_inputs(cone: &Cone, nodes: &[Node], top: usize) -> Vec<usize> {
    let (mut paths, mut uses) = (vec![0usize; top + 1], vec![0; cone.inputs.len()]);
    paths[top] = 1;
    for (at, node) in nodes[..=top].iter().enumerate().rev() {
        node.args().for_each(|arg| paths[arg] = paths[arg].saturating_add(paths[at]));
        if let Op::Input(input) = node.op {
            uses[usize::from(input)] = paths[at];
        }
    }
    uses
}

/// The guess, and forms with the same values that are poison less often: without flags, and with selects in the place
/// of `and` and `or` of bools.
fn variants(cone: &Cone, guess: &Form) -> impl Iterator<Item = Form> {
    let is_gate = |node: &Node| node.sort == Sort::BOOL && matches!(node.op, Op::Plain(Opcode::And | Opcode::Or));
    let gates = guess.nodes.iter().filter(|node| is_gate(node)).count().min(3);
    let reused = guess.find_reused(cone);
    let with_flags = |flags: Flags| {
        members(reused.into()).filter(|&at| cone.nodes[at].flags.intersects(flags)).fold(0, |set, at| set | 1 << at)
    };
    // Any zero will do for an operation with `nsz`, which no proof here follows.
    let (loose, flagged) = (with_flags(Flags::NSZ), with_flags(Flags::all()));
    (0..2 * 3usize.pow(gates as u32)).map(move |variant| {
        let (keeps_flags, mut ways) = (variant % 2 == 0, variant / 2);
        // `false` and `true` come first, for the selects.
        let (first, bools) = (cone.nodes.len(), [0, 1].map(|truth| Node::leaf(Op::Constant(truth), Sort::BOOL)));
        let moved = |at: usize| if at < first { at } else { at + 2 };
        let rewritten = guess.nodes.iter().map(|node| {
            let node = Node {
                flags: if keeps_flags { node.flags & Flags::POISON } else { Flags::NONE },
                ..node.map_args(moved)
            };
            if !is_gate(&node) {
                return node;
            }
            let ([left, right, _], way) = (node.padded_args(), ways % 3);
            let [condition, other] = if way == 1 { [left, right] } else { [right, left] };
            let args = if node.op == Op::Plain(Opcode::And) {
                [condition, other, first]
            } else {
                [condition, first + 1, other]
            };
            ways /= 3;
            if way == 0 { node } else { Node::new(Op::Plain(Opcode::Select), Sort::BOOL, Sort::BOOL, &args) }
        });
        Form {
            nodes: bools.into_iter().chain(rewritten).collect(),
            result: moved(guess.result),
            reused,
            stripped: if keeps_flags { loose } else { flagged },
        }
    })
}
