//! What one run computed from its input, and which way each branch went. The [solver](crate::solver) works back along
//! this record to find an input that goes another way. No verdict depends on it.

use irmill_ir::{Flags, GlobalId, Intrinsic, Opcode, Predicate};

use crate::ops::ints;
use crate::value::{Lane, Term, mask};
use crate::world::Draw;

/// What a run does after this many nodes, or decisions, is not recorded.
const MOST_NODES: usize = 12_000;
const MOST_DECISIONS: usize = 3_000;
/// A number below this may be a count or an index.
pub const MODEST: u128 = 1 << 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Constant,
    /// The draw with this index.
    Input(u32),
    Binary(Opcode),
    Compare(Predicate),
    Resize(Opcode),
    Intrinsic(Intrinsic),
    /// Whether the operation overflows, on signed numbers if the flag is set.
    Overflow(Opcode, bool),
    Select,
    /// The first operand, with `len` of its bits from `to` on replaced by those of the second from `from` on.
    Splice {
        from: u8,
        to: u8,
        len: u8,
    },
    /// It depends on its operands in a way that is not recorded, as a float or an entry of a table does.
    Opaque,
}

#[derive(Clone, Copy)]
pub struct Node {
    pub operation: Operation,
    /// Of the operands and of the result.
    pub widths: [u8; 2],
    /// Earlier nodes. Those that it does not have are node 0.
    pub operands: [u16; 3],
    pub value: u64,
}

/// A branch that was taken.
#[derive(Clone, Copy)]
pub struct Decision {
    /// The node of its condition, which is 0 if that does not depend on the input.
    pub node: u16,
    pub function: GlobalId,
    /// Of its operation in that function.
    pub position: u32,
    pub is_of_subject: bool,
}

#[derive(Clone, Default)]
pub struct Tape {
    /// Node 0 is a constant.
    pub nodes: Vec<Node>,
    pub decisions: Vec<Decision>,
    /// The numbers of the edges that the function under test took.
    pub edges: Vec<u32>,
    /// The node of the operand at which the run was stopped, or 0.
    pub culprit: u16,
    /// A value of that operand with which the run would have gone on, if one is known.
    pub remedy: Option<u64>,
}

impl Node {
    fn leaf(operation: Operation, value: u64) -> Self {
        Self { operation, widths: [64; 2], operands: [0; 3], value }
    }

    /// Its value for other operands. Poison and undefined behaviour count as zero.
    pub fn evaluate(&self, operands: [u64; 3]) -> u64 {
        let (widths @ [width, _], [a, b, c]) = (self.widths.map(u32::from), operands);
        // A term may stand for a narrower value than its node has.
        let lanes @ [left, right, _] = operands.map(|bits| Lane::new(u128::from(bits) & mask(width)));
        match self.operation {
            Operation::Constant | Operation::Input(_) | Operation::Opaque => self.value,
            Operation::Binary(op) => ints::binary(op, Flags::NONE, width, left, right).map_or(0, Lane::address),
            Operation::Compare(predicate) => ints::holds(predicate, width, left.bits, right.bits).into(),
            Operation::Resize(op) => ints::resize(op, Flags::NONE, widths, left).address(),
            Operation::Intrinsic(intrinsic) => ints::intrinsic(intrinsic, widths, &lanes).address(),
            Operation::Overflow(op, is_signed) => ints::overflows(op, is_signed, width, left.bits, right.bits).into(),
            Operation::Select => [c, b][a as usize & 1],
            Operation::Splice { from, to, len } => splice(a, b, [from, to, len]),
        }
    }
}

pub fn splice(whole: u64, piece: u64, [from, to, len]: [u8; 3]) -> u64 {
    let field = mask(len.into()) as u64;
    whole & !(field << to) | (piece >> from & field) << to
}

impl Tape {
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.nodes.push(Node::leaf(Operation::Constant, 0));
        self.decisions.clear();
        self.edges.clear();
        (self.culprit, self.remedy) = (0, None);
    }

    /// What a term stands for. A lane that has kept a term through a change has another value than this.
    pub fn value(&self, term: Term, draws: &[Draw]) -> Option<u64> {
        match term.draw() {
            Some(index) => draws.get(index).map(|draw| draw.bits as u64),
            None => self.nodes.get(term.node()?).map(|node| node.value),
        }
    }

    /// The draw that a term is, or is a part of.
    pub fn draw_behind(&self, term: Term) -> Option<usize> {
        let Some(mut index) = term.node() else { return term.draw() };
        for _ in 0..4 {
            let node = self.nodes.get(index)?;
            match node.operation {
                Operation::Input(draw) => return Some(draw as usize),
                Operation::Resize(_) | Operation::Binary(Opcode::And) => index = node.operands[0].into(),
                _ => break,
            }
        }
        None
    }

    /// The term of `result`, which `operation` made of these operands.
    pub fn record(
        &mut self,
        mut operation: Operation,
        widths: [u32; 2],
        operands: &[Lane],
        result: Lane,
        draws: &[Draw],
    ) -> Term {
        if self.nodes.len() >= MOST_NODES || widths.iter().any(|&width| width > 64) {
            return Term::NONE;
        }
        if !result.is_defined() {
            // Poison keeps the term of the operation that made it.
            match operands.iter().find(|operand| !operand.is_defined()) {
                Some(source) => return source.term,
                None => operation = Operation::Opaque,
            }
        }
        let mut nodes = [0; 3];
        for (node, &operand) in nodes.iter_mut().zip(operands) {
            *node = self.node_of(operand, draws);
        }
        let widths = widths.map(|width| width as u8);
        Term::of_node(self.push(Node { operation, widths, operands: nodes, value: result.address() }).into())
    }

    pub fn decide(&mut self, condition: Lane, decision: Decision, draws: &[Draw]) {
        if self.decisions.len() < MOST_DECISIONS {
            let is_recorded = condition.term != Term::NONE && self.nodes.len() < MOST_NODES;
            let node = if is_recorded { self.node_of(condition, draws) } else { 0 };
            self.decisions.push(Decision { node, ..decision });
        }
    }

    pub fn blame(&mut self, operand: Lane, remedy: Option<u64>, draws: &[Draw]) {
        if self.culprit == 0 && operand.term != Term::NONE && self.nodes.len() < MOST_NODES {
            (self.culprit, self.remedy) = (self.node_of(operand, draws), remedy.filter(|_| operand.is_defined()));
        }
    }

    fn node_of(&mut self, lane: Lane, draws: &[Draw]) -> u16 {
        let value = lane.address();
        match (lane.term.draw(), lane.term.node()) {
            _ if self.value(lane.term, draws) != Some(value) && value == 0 => 0,
            _ if self.value(lane.term, draws) != Some(value) => self.push(Node::leaf(Operation::Constant, value)),
            (Some(draw), _) => self.push(Node::leaf(Operation::Input(draw as u32), value)),
            (_, node) => node.unwrap_or(0) as u16,
        }
    }

    fn push(&mut self, node: Node) -> u16 {
        self.nodes.push(node);
        self.nodes.len() as u16 - 1
    }

    /// The draws that a node depends on.
    pub fn draws_behind(&self, node: u16) -> Vec<usize> {
        self.draws_behind_all([node])
    }

    /// The draws that some branch depended on.
    pub fn decisive_draws(&self) -> Vec<usize> {
        self.draws_behind_all(self.decisions.iter().map(|decision| decision.node))
    }

    fn draws_behind_all(&self, roots: impl IntoIterator<Item = u16>) -> Vec<usize> {
        let (mut is_needed, mut draws) = (vec![false; self.nodes.len()], Vec::new());
        roots.into_iter().for_each(|root| is_needed[usize::from(root)] = true);
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if is_needed[index] {
                node.operands.iter().for_each(|&operand| is_needed[usize::from(operand)] = true);
                if let Operation::Input(draw) = node.operation {
                    draws.push(draw as usize);
                }
            }
        }
        draws.sort_unstable();
        draws.dedup();
        draws
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_operand_is_cut_to_the_width_of_its_user() {
        let remainder = Node { widths: [8; 2], ..Node::leaf(Operation::Binary(Opcode::SRem), 0) };
        assert_eq!(remainder.evaluate([7, 0x105, 0]), 2);
        assert_eq!(remainder.evaluate([7, 0x100, 0]), 0);
    }
}
