//! Changes an input so that a node of a [`Tape`] gets another value while the branches before it go as they did. The
//! entry point is [`Solver::solve`].
//!
//! It is a local search. A move pushes the wanted value down to some draws, through the inverse of each operation on
//! the way, and the next move does the same for a branch that this has upset. A wrong answer only wastes a trial.

use fastrand::Rng;
use irmill_ir::{Opcode, Predicate, TypeKind};
use smallvec::{SmallVec, smallvec};

use crate::address::{Class, region};
use crate::ops::ints;
use crate::tape::{Decision, MODEST, Node, Operation, Tape, splice};
use crate::value::{mask, sign_bit, signed};
use crate::world::Draw;

const RESTARTS: u32 = 4;
const MOVES: u32 = 5;
/// The nodes that one move goes through.
const LONGEST_MOVE: u32 = 400;
/// The draws that are swept, and the nodes that are evaluated for each.
const SWEPT_DRAWS: usize = 3;
const LONGEST_SWEEP: u64 = 6_000;
/// How many nodes are evaluated in the time of one step of the interpreter.
const NODES_PER_STEP: u64 = 24;

pub struct Solver<'a> {
    tape: &'a Tape,
    /// By node, for the present `draws`.
    values: Vec<u64>,
    draws: Vec<Draw>,
    rng: &'a mut Rng,
    /// Whether a move has met what cannot be evaluated, so that only a run can show what it did.
    has_guessed: bool,
    nodes_seen: u64,
}

impl<'a> Solver<'a> {
    pub fn new(tape: &'a Tape, rng: &'a mut Rng) -> Self {
        Self { tape, values: Vec::new(), draws: Vec::new(), rng, has_guessed: false, nodes_seen: 0 }
    }

    pub fn steps(&self) -> u64 {
        self.nodes_seen / NODES_PER_STEP
    }

    /// If the `earlier` branches cannot all be kept, it may give an input that upsets some: other paths may lead there
    /// too.
    pub fn solve(&mut self, start: &[Draw], goal: u16, wanted: u64, earlier: &[Decision]) -> Option<Vec<Draw>> {
        let nodes = &self.tape.nodes[..=earlier.iter().map(|decision| decision.node).fold(goal, u16::max).into()];
        let mut fallback = None;
        for _ in 0..RESTARTS {
            start.clone_into(&mut self.draws);
            self.values.clear();
            self.values.extend(nodes.iter().map(|node| node.value));
            let mut broken = (goal, wanted);
            for _ in 0..MOVES {
                self.make_move(broken);
                if std::mem::take(&mut self.has_guessed) {
                    return Some(std::mem::take(&mut self.draws));
                }
                self.evaluate(nodes);
                if self.values[usize::from(goal)] != wanted {
                    broken = (goal, wanted);
                    continue;
                }
                let mut kept = earlier.iter().map(|decision| (decision.node, nodes[usize::from(decision.node)].value));
                match kept.find(|&(node, value)| self.values[usize::from(node)] != value) {
                    Some(upset) => broken = upset,
                    None => return Some(std::mem::take(&mut self.draws)),
                }
                fallback.get_or_insert_with(|| self.draws.clone());
            }
        }
        self.sweep(start, nodes, (goal, wanted), earlier).or(fallback.filter(|_| self.rng.bool()))
    }

    /// Tries many values for one draw at a time. That meets several conditions on one number, such as a bound and a
    /// remainder, between which the moves go back and forth.
    fn sweep(
        &mut self,
        start: &[Draw],
        nodes: &[Node],
        (goal, wanted): (u16, u64),
        earlier: &[Decision],
    ) -> Option<Vec<Draw>> {
        let mut behind = self.tape.draws_behind(goal);
        behind.retain(|&draw| start[draw].scalar.kind == TypeKind::Int);
        self.rng.shuffle(&mut behind);
        behind.into_iter().take(SWEPT_DRAWS).find_map(|index| {
            let mut is_moved = vec![false; nodes.len()];
            for (position, node) in nodes.iter().enumerate() {
                is_moved[position] = node.operation == Operation::Input(index as u32)
                    || node.operands.iter().any(|&operand| is_moved[usize::from(operand)]);
            }
            // Each node that changes, with the value that it must have.
            let mut needs = vec![None; nodes.len()];
            earlier.iter().for_each(|one| needs[usize::from(one.node)] = Some(nodes[usize::from(one.node)].value));
            needs[usize::from(goal)] = Some(wanted);
            let moved = Vec::from_iter((0..nodes.len()).filter(|&position| is_moved[position]));
            self.values.clear();
            self.values.extend(nodes.iter().map(|node| node.value));
            self.nodes_seen += nodes.len() as u64;
            let (own, all, last_node) = (start[index].bits as u64, mask(start[index].scalar.width), self.nodes_seen);
            let (offset, near) =
                (self.rng.u64(..8), (1..=8).flat_map(|by| [own.wrapping_add(by), own.wrapping_sub(by)]));
            let powers = (6..64).flat_map(|shift| [1 << shift, (1 << shift) - 1, own | 1 << shift]);
            let candidates = (0..64).map(|small| (small + offset) % 64).chain(near).chain(powers).chain(64..256);
            for bits in candidates.filter(|&bits| u128::from(bits) <= all) {
                let mut holds = |&position: &usize| {
                    let node = &nodes[position];
                    self.nodes_seen += 1;
                    self.values[position] = match node.operation {
                        Operation::Input(_) => bits,
                        _ => node.evaluate(node.operands.map(|operand| self.values[usize::from(operand)])),
                    };
                    needs[position].is_none_or(|needed| needed == self.values[position])
                };
                if moved.iter().all(&mut holds) {
                    let mut draws = start.to_vec();
                    draws[index].bits = bits.into();
                    return Some(draws);
                }
                if self.nodes_seen > last_node + LONGEST_SWEEP {
                    break;
                }
            }
            None
        })
    }

    fn evaluate(&mut self, nodes: &[Node]) {
        self.nodes_seen += nodes.len() as u64;
        for (index, node) in nodes.iter().enumerate() {
            let operands = node.operands.map(|operand| self.values[usize::from(operand)]);
            self.values[index] = match node.operation {
                Operation::Input(draw) => self.draws[draw as usize].bits as u64,
                _ if operands == node.operands.map(|operand| nodes[usize::from(operand)].value) => node.value,
                _ => node.evaluate(operands),
            };
        }
    }

    fn is_free(&self, node: u16) -> bool {
        self.tape.nodes[usize::from(node)].operation != Operation::Constant
    }

    /// The positions of the operands that depend on the input.
    fn free_operands(&self, node: &Node) -> SmallVec<[usize; 3]> {
        (0..3).filter(|&position| self.is_free(node.operands[position])).collect()
    }

    fn make_move(&mut self, broken: (u16, u64)) {
        let mut work: SmallVec<[(u16, u64); 8]> = smallvec![broken];
        for _ in 0..LONGEST_MOVE {
            let Some((index, wanted)) = work.pop() else { break };
            let node = self.tape.nodes[usize::from(index)];
            let operands = node.operands.map(|operand| self.values[usize::from(operand)]);
            self.nodes_seen += NODES_PER_STEP / 2;
            match node.operation {
                _ if self.values[usize::from(index)] == wanted => {}
                Operation::Constant => {}
                Operation::Input(draw) => self.set(draw as usize, wanted),
                Operation::Opaque => self.guess(node),
                _ => {
                    let changes = self.changes(&node, operands, wanted);
                    work.extend(changes.into_iter().map(|(position, value)| (node.operands[position], value)));
                }
            }
        }
    }

    fn set(&mut self, index: usize, wanted: u64) {
        let old = self.draws[index].bits as u64;
        let draw = &mut self.draws[index];
        draw.bits = match Class::of(wanted) {
            _ if !draw.scalar.is_ptr() => u128::from(wanted) & mask(draw.scalar.width),
            Some(Class::Shared | Class::Global) => wanted.into(),
            None if wanted == 0 && draw.may_be_null => 0,
            // Any address will do that is not null.
            _ if draw.bits == 0 => Class::Shared.address(self.rng.u64(..)).into(),
            _ => draw.bits,
        };
        // Two pointers that are read one after the other may be the ends of an array, which then moves as a whole.
        let (distance, beside) =
            ((draw.bits as u64).wrapping_sub(old), index.wrapping_add_signed([-1, 1][self.rng.usize(..2)]));
        if draw.scalar.is_ptr()
            && Class::of(draw.bits as u64) == Some(Class::Shared)
            && self.rng.bool()
            && let Some(other) = self.draws.get_mut(beside)
            && other.scalar.is_ptr()
            && old != 0
            && region(other.bits as u64) == region(old)
        {
            other.bits = (other.bits as u64).wrapping_add(distance).into();
        }
    }

    /// Changes one of the draws that a node depends on, blindly.
    fn guess(&mut self, mut node: Node) {
        let compared = self.values[usize::from(node.operands[1])];
        for depth in 0..LONGEST_MOVE {
            if let Operation::Input(draw) = node.operation {
                let draw = &mut self.draws[draw as usize];
                match draw.scalar.kind {
                    TypeKind::Int => draw.bits = (self.rng.u128(..256) >> self.rng.u32(..3)) & mask(draw.scalar.width),
                    kind if kind.is_float() && depth == 1 && self.rng.u32(..3) == 0 => draw.bits = compared.into(),
                    _ => draw.must_redraw = true,
                }
                self.has_guessed = true;
                return;
            }
            // An entry of a table is found by its index, which comes last.
            let mut free = self.free_operands(&node);
            free.drain(..usize::from(free.len() > 1 && node.operation == Operation::Binary(Opcode::Add)));
            let Some(position) = self.rng.choice(free) else { return };
            node = self.tape.nodes[usize::from(node.operands[position])];
        }
    }

    /// New values for some operands, by position, that bring a node to the wanted value or nearer to it.
    fn changes(&mut self, node: &Node, operands: [u64; 3], wanted: u64) -> SmallVec<[(usize, u64); 3]> {
        let ([a, b, _], free) = (operands, self.free_operands(node));
        let each = |change: &dyn Fn(u64) -> u64| free.iter().map(|&at| (at, change(operands[at]))).collect();
        match node.operation {
            // Both operands must have the bits that are wanted of an `and`, and lack those not wanted of an `or`.
            Operation::Binary(Opcode::And) if a & b & !wanted == 0 && free.len() == 2 => each(&|bits| bits | wanted),
            Operation::Binary(Opcode::Or) if wanted & !(a | b) == 0 && free.len() == 2 => each(&|bits| bits & wanted),
            Operation::Splice { from, to, len } => {
                smallvec![(0, splice(wanted, a, [to, to, len])), (1, splice(b, wanted, [to, from, len]))]
            }
            Operation::Select => {
                let (taken, other) = if a == 1 { (1, 2) } else { (2, 1) };
                let may_turn = self.is_free(node.operands[0]);
                if may_turn && (operands[other] == wanted || !free.contains(&taken) || self.rng.u32(..4) == 0) {
                    smallvec![(0, a ^ 1), (other, wanted)]
                } else {
                    smallvec![(taken, wanted)]
                }
            }
            _ => {
                let candidate = |&position: &usize| {
                    let mut changed = operands;
                    changed[position] =
                        self.inverse(node, position, operands, wanted) & mask(node.widths[0].into()) as u64;
                    let is_right = node.evaluate(changed) == wanted;
                    let is_likely = is_plausible(operands[position], changed[position], node.widths[0].into());
                    (
                        4 * u32::from(is_right) + 3 * u32::from(is_likely) + self.rng.u32(..4),
                        position,
                        changed[position],
                    )
                };
                free.iter().map(candidate).max().map(|(_, position, value)| (position, value)).into_iter().collect()
            }
        }
    }

    /// A value for one operand with which the node may give `wanted`.
    fn inverse(&mut self, node: &Node, position: usize, operands: [u64; 3], wanted: u64) -> u64 {
        let (own, other, width) = (operands[position], operands[usize::from(position == 0)], u32::from(node.widths[0]));
        let (is_left, shift) = (position == 0, other as u32 % 64);
        let as_signed = |bits: u64| signed(bits.into(), width) as i64;
        match node.operation {
            Operation::Compare(predicate) => {
                let predicate = if wanted == 1 { predicate } else { predicate.inverse() };
                self.satisfying(if is_left { predicate } else { predicate.swapped() }, other, width)
            }
            Operation::Resize(Opcode::Trunc) => splice(own, wanted, [0, 0, node.widths[1]]),
            Operation::Binary(op) => match op {
                Opcode::Add => wanted.wrapping_sub(other),
                Opcode::Sub if is_left => wanted.wrapping_add(other),
                Opcode::Sub => other.wrapping_sub(wanted),
                Opcode::Xor => wanted ^ other,
                Opcode::Mul => {
                    let (wanted, other) = (as_signed(wanted), as_signed(other));
                    let rounds_up = wanted.checked_rem(other).is_some_and(|rest| rest != 0) && self.rng.bool();
                    (wanted.checked_div(other).unwrap_or(1) as u64).wrapping_add(rounds_up.into())
                }
                // What is wanted may only be a value that is not zero, or one beyond some bound.
                Opcode::And if wanted & !other != 0 && wanted & other == own & other => {
                    own | other & other.wrapping_neg() | wanted
                }
                Opcode::And => own & !other | wanted & other,
                Opcode::Or => own & other | wanted & !other,
                Opcode::Shl if is_left => ((as_signed(wanted) >> shift) as u64).max((wanted != 0).into()),
                Opcode::LShr | Opcode::AShr if is_left => wanted << shift | own & !(u64::MAX << shift),
                Opcode::UDiv | Opcode::SDiv if is_left => wanted.wrapping_mul(other),
                Opcode::URem | Opcode::SRem if is_left => {
                    own.wrapping_sub(own.checked_rem(other).unwrap_or(0)).wrapping_add(wanted)
                }
                _ => self.tried(node, position, operands, wanted),
            },
            Operation::Resize(_) => wanted,
            _ => self.tried(node, position, operands, wanted),
        }
    }

    /// The same, by trying likely values.
    fn tried(&mut self, node: &Node, position: usize, mut operands: [u64; 3], wanted: u64) -> u64 {
        let (other, width) = (operands[usize::from(position == 0)], u32::from(node.widths[0]));
        let (all, top) = (mask(width) as u64, sign_bit(width) as u64);
        let known =
            [wanted, wanted.wrapping_add(other), other, wanted.swap_bytes() >> (64 - width), 0, 1, all, top, top - 1];
        let shifts = (0..u64::from(width)).flat_map(|shift| [shift, 1 << shift]);
        let is_right = |&value: &u64| {
            operands[position] = value & all;
            node.evaluate(operands) == wanted
        };
        self.nodes_seen += u64::from(width);
        known.into_iter().chain(shifts).find(is_right).unwrap_or(wanted)
    }

    /// A value that stands in this relation to `bound`. Most are at the edge, where faults are.
    fn satisfying(&mut self, predicate: Predicate, bound: u64, width: u32) -> u64 {
        let unit = if Class::of(bound).is_some() { [1, 8, 8, 16, 24, 32][self.rng.usize(..6)] } else { 1 };
        let beyond = [0, 0, 0, 1, self.rng.u64(..8), self.rng.u64(..48)][self.rng.usize(..6)];
        let holds = |&value: &u64| ints::holds(predicate, width, u128::from(value) & mask(width), bound.into());
        let near = [beyond, beyond + 1, 0, 1].map(|distance| distance * unit);
        let mut candidates =
            near.into_iter().flat_map(|distance| [bound.wrapping_add(distance), bound.wrapping_sub(distance)]);
        match predicate {
            Predicate::Eq => bound,
            Predicate::Ult | Predicate::Ule if self.rng.u32(..4) == 0 && unit == 1 => self.rng.u64(..=bound.min(8)) / 2,
            _ => candidates.find(holds).unwrap_or(bound),
        }
    }
}

/// Whether an address stays an address, and a modest number stays modest.
fn is_plausible(old: u64, new: u64, width: u32) -> bool {
    let is_modest = |bits: u64| signed(bits.into(), width).unsigned_abs() < MODEST;
    is_modest(new) || (!is_modest(old) && Class::of(old) == Class::of(new))
}
