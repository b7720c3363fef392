//! Keeps the [tape](crate::tape) of a run.

use irmill_ir::Opcode;

use super::Machine;
use super::execute::Frame;
use crate::address::Class;
use crate::cell::Cell;
use crate::code::{Edge, GepIndex, Kind};
use crate::tape::{Decision, MODEST, Operation, splice};
use crate::value::{Lane, Scalar, Term, signed};

impl<'p> Machine<'p> {
    /// The result of an operation, with its term. `widths` are those of the operands and of the result.
    #[inline]
    pub(super) fn derived(
        &mut self,
        operation: Operation,
        widths: [u32; 2],
        operands: &[Lane],
        mut result: Lane,
    ) -> Lane {
        if operands.iter().any(|operand| operand.term != Term::NONE) {
            result.term = self.tape.record(operation, widths, operands, result, &self.world.draws);
        }
        result
    }

    /// Notes that the operation at this position has branched on `condition`.
    #[inline]
    pub(super) fn decide(&mut self, frame: Frame, position: usize, condition: Lane) {
        if frame.is_subject || condition.term != Term::NONE {
            let decision = Decision {
                node: 0,
                function: frame.code.id,
                position: position as u32,
                is_of_subject: frame.is_subject,
            };
            self.tape.decide(condition, decision, &self.world.draws);
        }
    }

    /// Notes which operand of an operation that has stopped the run is most likely at fault.
    pub(super) fn blame(&mut self, frame: Frame<'p>, kind: &Kind) {
        let operand = match kind {
            Kind::Load(access) | Kind::Store(access, _) | Kind::Update(access, ..) => self.get(frame, access.pointer),
            Kind::Branch(slot, _) | Kind::Switch(slot, ..) | Kind::Binary(_, _, _, [_, slot]) => self.get(frame, *slot),
            Kind::Call(site) => {
                let params = site.args.iter().zip(&site.prototype.params);
                let args = params.filter_map(|(&slot, shape)| Some((shape.lanes.first()?.0, self.get(frame, slot))));
                let is_odd = |(scalar, lane): &(Scalar, Lane)| match scalar.is_ptr() {
                    true => lane.bits == 0,
                    false => lane.is_poison() || lane.bits >= MODEST,
                };
                let callee = (Scalar::PTR, self.get(frame, site.callee));
                args.chain([callee])
                    .filter(is_odd)
                    .map(|(_, lane)| lane)
                    .find(|lane| lane.term != Term::NONE)
                    .unwrap_or_default()
            }
            _ => return,
        };
        let remedy = match kind {
            Kind::Load(access) | Kind::Store(access, _) if Class::of(operand.address()).is_some() => {
                Some(operand.address().next_multiple_of(access.align)).filter(|&aligned| aligned != operand.address())
            }
            _ => None,
        };
        self.tape.blame(operand, remedy, &self.world.draws);
    }

    /// Notes that the run is about to stop, and would not if `lane` had this value.
    pub(super) fn note_remedy(&mut self, lane: Lane, value: u64) {
        self.tape.blame(lane, Some(value), &self.world.draws);
    }

    /// Lets later trials draw `bound` where `lane` was drawn. A few bounds that are no constants will do.
    pub(super) fn note_comparison(&mut self, lane: Lane, bound: u128, is_constant: bool) {
        if let Some(draw) = self.tape.draw_behind(lane.term) {
            self.world.note_comparison(draw, bound, is_constant);
        }
    }

    pub(super) fn note_cases(&mut self, value: Lane, cases: &[(u128, Edge)]) {
        for _ in 0..if self.is_source() && value.term != Term::NONE { cases.len().min(4) } else { 0 } {
            self.run.picks += 1;
            self.note_comparison(value, cases[self.world.rng(self.run.picks).usize(..cases.len())].0, true);
        }
    }

    /// The term of the address that a `getelementptr` gives. `operands` are its base and its indices.
    pub(super) fn address_term(&mut self, operands: &[Lane], indices: &[GepIndex]) -> Term {
        if operands.iter().all(|operand| operand.term == Term::NONE) {
            return Term::NONE;
        }
        let mut address = operands[0];
        for (step, &index) in indices.iter().zip(&operands[1..]) {
            let mut offset = Lane { bits: (signed(index.bits, step.width) as u64).into(), ..index };
            if offset.bits != index.bits || step.width < 64 {
                offset = self.derived(Operation::Resize(Opcode::SExt), [step.width, 64], &[index], offset);
            }
            if step.scale != 1 {
                let product = Lane::new(offset.address().wrapping_mul(step.scale).into());
                offset = self.derived(
                    Operation::Binary(Opcode::Mul),
                    [64; 2],
                    &[offset, Lane::new(step.scale.into())],
                    product,
                );
            }
            let sum = Lane::new(address.address().wrapping_add(offset.address()).into());
            address = self.derived(Operation::Binary(Opcode::Add), [64; 2], &[address, offset], sum);
        }
        address.term
    }

    /// The term of a lane that was read from these cells, which may hold parts of several lanes that were stored.
    pub(super) fn term_of_cells(&mut self, cells: &[Cell], lane: Lane) -> Term {
        let source = |cell: &Cell| match *cell {
            Cell::Known { term, position, .. } => (term, position),
            Cell::Input(_) => (Term::NONE, 0),
        };
        let (first, _) = source(&cells[0]);
        if cells.iter().all(|cell| source(cell).0 == first) && source(&cells[0]).1 == 0 {
            let value = self.tape.value(first, &self.world.draws);
            if value.is_none_or(|value| value == lane.address()) {
                return first;
            }
        }
        let (mut whole, mut to) = (Lane::new(lane.bits), 0);
        for run in cells.chunk_by(|one, next| source(one).0 == source(next).0).take_while(|_| cells.len() <= 8) {
            let (term, position) = source(&run[0]);
            let field @ [from, _, len] = [8 * position, to, 8 * run.len() as u8];
            let value = self.tape.value(term, &self.world.draws);
            if let Some(value) =
                value.filter(|&value| from < 64 && splice(lane.address(), value, field) == lane.address())
            {
                let piece = Lane { term, ..Lane::new(value.into()) };
                whole = self.derived(
                    Operation::Splice { from, to, len },
                    [64, 8 * cells.len() as u32],
                    &[whole, piece],
                    whole,
                );
            }
            to += len;
        }
        whole.term
    }
}
